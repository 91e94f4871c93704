//! The "Exception Details" of a `VerifyError`, laid out as HotSpot does, since tools that generate code show them.

use super::execute::Machine;
use super::frame::Frame;
use super::types::{Type, Types};
use crate::{FrameShape, FrameType, Method, Opcode, StackMapEntry, mutf8, stack_map_entries};

#[derive(Debug)]
pub(crate) struct Reason {
    pub text: String,
    /// Whether to show the frame that the instruction started with.
    shows_frame: bool,
    other_frames: String,
}

impl Reason {
    pub(super) fn plain(text: impl Into<String>) -> Reason {
        Reason { text: text.into(), shows_frame: false, other_frames: String::new() }
    }

    pub(super) fn with_frame(text: impl Into<String>) -> Reason {
        Reason { shows_frame: true, ..Reason::plain(text) }
    }

    pub(super) fn showing(mut self, frame: String) -> Reason {
        self.other_frames += &frame;
        self
    }
}

impl Types<'_> {
    /// The name of one slot, which for a second half depends on the slot before it.
    pub fn display_slot(&self, slots: &[Type], index: usize) -> String {
        match slots.get(index) {
            Some(Type::Second) => format!("{}_2nd", self.display(slots[index - 1])),
            slot => self.display(slot.copied().unwrap_or(Type::Top)),
        }
    }

    pub fn display_frame(&self, title: &str, bci: u32, frame: &Frame) -> String {
        let list = |slots: &[Type]| {
            let names: Vec<_> = (0..slots.len()).map(|index| format!(" {}", self.display_slot(slots, index))).collect();
            format!("{{{} }}", names.join(","))
        };
        let flags = if frame.this_uninitialized { " flagThisUninit" } else { "" };
        let (locals, stack) = (list(&frame.locals), list(&frame.stack));
        format!(
            "  {title} Frame:\n    bci: @{bci}\n    flags: {{{flags} }}\n    locals: {locals}\n    stack: {stack}\n"
        )
    }
}

impl Machine<'_, '_> {
    /// For a machine at the entry of a method that fails at `bci`.
    pub fn details(&mut self, method: &Method, bci: u32, reason: Option<Reason>) -> String {
        let (class, code) = (self.class.expect("only a class is verified"), method.code.as_ref().expect("code failed"));
        let reason = reason.unwrap_or_else(|| Reason::plain("Error exists in the bytecode"));
        let [class, name, descriptor] = [class.name(), method.name, method.descriptor].map(mutf8::to_str);
        let opcode = code
            .bytecode
            .get(bci as usize)
            .map_or("<invalid>", |&byte| Opcode::from_byte(byte).map_or("<illegal>", Opcode::name));
        let mut text = format!(
            "Exception Details:\n  Location:\n    {class}.{name}{descriptor} @{bci}: {opcode}\n  Reason:\n    {}\n",
            reason.text
        );
        if reason.shows_frame && self.check(code, Some(bci)).is_ok() {
            text += &self.types.display_frame("Current", bci, &self.frame);
        }
        text += &reason.other_frames;
        let rows = code.bytecode.chunks(16).enumerate().map(|(row, bytes)| {
            let pair = |pair: &[u8]| pair.iter().fold(" ".to_owned(), |text, byte| format!("{text}{byte:02x}"));
            format!("{:07x}:{:40}", 16 * row, bytes.chunks(2).map(pair).collect::<String>())
        });
        let ends_row = code.bytecode.len() % 16 == 0;
        text += &section("Bytecode", rows.chain(ends_row.then(|| format!("{:07x}:{:40}", code.bytecode.len(), ""))));
        let handlers =
            code.handlers.iter().map(|row| format!("bci [{}, {}] => handler: {}", row.start, row.end, row.handler));
        text += &section("Exception Handler Table", handlers);
        let entries = code.stack_map.into_iter().flat_map(stack_map_entries).flatten();
        text + &section("Stackmap Table", entries.map(|entry| display_entry(&entry)))
    }
}

fn section(title: &str, lines: impl Iterator<Item = String>) -> String {
    let lines: String = lines.map(|line| format!("    {line}\n")).collect();
    if lines.is_empty() { lines } else { format!("  {title}:\n{lines}") }
}

fn display_entry(StackMapEntry { tag, bci, frame, .. }: &StackMapEntry) -> String {
    let name = |entry: &FrameType| match *entry {
        FrameType::Object(index) => format!("Object[#{index}]"),
        FrameType::Uninitialized(new) => format!("Uninitialized[#{new}]"),
        FrameType::Int => "Integer".to_owned(),
        plain => format!("{plain:?}"),
    };
    let [locals, stack] = [&frame.locals, &frame.stack].map(|list| list.iter().map(name).collect::<Vec<_>>().join(","));
    match (frame.shape, tag) {
        (FrameShape::Same, ..64) => format!("same_frame(@{bci})"),
        (FrameShape::Same, ..128) => format!("same_locals_1_stack_item_frame(@{bci},{stack})"),
        (FrameShape::Same, 247) => format!("same_locals_1_stack_item_extended(@{bci},{stack})"),
        (FrameShape::Same, _) => format!("same_frame_extended(@{bci})"),
        (FrameShape::Chop(count), _) => format!("chop_frame(@{bci},{count})"),
        (FrameShape::Append, _) => format!("append_frame(@{bci},{locals})"),
        (FrameShape::Full, _) => format!("full_frame(@{bci},{{{locals}}},{{{stack}}})"),
    }
}
