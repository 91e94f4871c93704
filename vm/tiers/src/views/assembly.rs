//! `-XX:+PrintAssembly`: machine code with the bytecode that it came from.

use std::fmt::Write;

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};

use super::{Listing, instruction};
use crate::log::Task;

pub fn text(task: Task, Listing { range, mut positions }: Listing) -> String {
    let place = task.osr_bci.map(|bci| format!(" @ {bci}")).unwrap_or_default();
    let mut text = format!(
        "Compiled method {} at level {}: {}{place}, {} bytes\n",
        task.id,
        task.level,
        task.method.external_name(),
        range.len()
    );
    // SAFETY: the code was installed just now, and the thread that compiled it has not let it be reclaimed since.
    let bytes = unsafe { std::slice::from_raw_parts(range.start as *const u8, range.len()) };
    let mut formatter = IntelFormatter::new();
    let style = formatter.options_mut();
    style.set_hex_prefix("0x");
    style.set_hex_suffix("");
    style.set_uppercase_hex(false);
    style.set_branch_leading_zeros(false);
    style.set_space_after_operand_separator(true);
    style.set_first_operand_char_index(8);
    positions.sort_by_key(|position| position.0);
    let mut positions = positions.into_iter().peekable();
    for machine in Decoder::with_ip(64, bytes, range.start as u64, DecoderOptions::NONE) {
        while let Some((_, chain)) = positions.next_if(|position| position.0 < machine.next_ip() as usize) {
            for (depth, at) in chain.iter().enumerate() {
                let what = if depth == 0 { instruction(at.method, at.bci) } else { "(inlined here)".into() };
                let _ = writeln!(text, "  ; {}::{} @ {}  {what}", at.method.holder(), at.method.name_text(), at.bci);
            }
        }
        let _ = write!(text, "  {:#x}  ", machine.ip());
        formatter.format(&machine, &mut text);
        text.push('\n');
    }
    text
}
