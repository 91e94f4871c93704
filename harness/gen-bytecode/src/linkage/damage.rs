//! Copies of one generated method, each with a small change, in classes that are linked and never run.

use super::{probe, string};
use crate::draw::Draw;
use crate::{build, link, ops};
use ijen_classfile::symbolic::{self, Class, Label, Limits, Method, Op};
use ijen_classfile::{Access, ClassFile, FrameType, Opcode};

const LINKS: &str = "links";

pub fn classes(mut draw: Draw, release: u8) -> Vec<Class> {
    let (program, _) = build::program(draw.borrowed(), release);
    let mut classes = link::classes(&program);
    let home = classes
        .iter()
        .position(|class| class.methods.iter().any(|method| method.name.starts_with(b"test")))
        .unwrap_or(0);
    let bytes = classes[home].write(&mut symbolic::Hierarchy(&classes)).expect("generated classes can be written");
    // Reading the class back gives its methods explicit frames and limits, which the writer then leaves unchecked.
    let explicit = ClassFile::parse_for_display(&bytes)
        .ok()
        .and_then(|class| Class::read(&class).ok())
        .expect("generated classes can be read");
    // Only the hierarchy matters to verification, and `Main` is about to be replaced.
    classes.retain(|class| *class.name != *b"Main");
    classes.iter_mut().for_each(|class| class.methods.clear());
    let mut probes = Class::new(Access::PUBLIC | Access::SUPER, "Linker");
    for number in 0..8 {
        let mut copy = Class::new(Access::SUPER, format!("Copy{number}"));
        copy.major_version = if draw.percent(25) { draw.pick(&[49, 50, 51]) } else { explicit.major_version };
        copy.methods.push(draw.pick(&explicit.methods));
        if copy.methods[0].code.len() < 2000 {
            (0..draw.between(1, 2)).for_each(|_| damage(&mut draw, &mut copy.methods[0]));
            probes.methods.push(probe(
                number,
                vec![ops::class(Opcode::New, copy.name.clone()), Op::Plain(Opcode::Pop), string(LINKS.into())],
            ));
            classes.push(copy);
        }
    }
    classes.push(probes);
    classes
}

/// What a probe should print if HotSpot has verified its class and then thrown a plain `LinkageError`. It does that
/// when it maps the references of a method in which a dead `jsr` would return with the wrong stack.
pub(super) fn past_verification(classes: &[Class], probe: &Method, reference: &str) -> Option<String> {
    let Some(Op::Class(Opcode::New, name)) = probe.code.first() else { return None };
    let mut code = classes
        .iter()
        .filter(|class| class.name == *name)
        .flat_map(|class| &class.methods)
        .flat_map(|method| &method.code);
    let has_subroutine = code.any(|op| matches!(op, Op::Jump(Opcode::Jsr | Opcode::JsrW, _)));
    (has_subroutine && reference == "java.lang.LinkageError").then(|| LINKS.to_owned())
}

fn damage(draw: &mut Draw, method: &mut Method) {
    let labels: Vec<Label> =
        method.code.iter().filter_map(|op| if let Op::Label(label) = op { Some(*label) } else { None }).collect();
    let relabel = |draw: &mut Draw, label: &mut Label| *label = draw.pick_any(&labels).unwrap_or(*label);
    let (at, other) = (draw.below(method.code.len()), draw.below(method.code.len()));
    let is_instruction = |op: &Op| !matches!(op, Op::Label(_) | Op::Frame(_));
    match (draw.below(12), &mut method.limits) {
        (0, Some(Limits { stack, locals })) => {
            let limit = if draw.percent(50) { stack } else { locals };
            *limit = limit.saturating_sub(1);
        }
        (1, _) if !method.catches.is_empty() => {
            let index = draw.below(method.catches.len());
            let catch = &mut method.catches[index];
            match draw.below(4) {
                0 => catch.class = Some(draw.pick(&["java/lang/String", "java/lang/Error", "Missing"]).into()),
                1 => relabel(draw, &mut catch.start),
                2 => relabel(draw, &mut catch.end),
                _ => relabel(draw, &mut catch.handler),
            }
        }
        (2, _) if is_instruction(&method.code[at]) => method.code[at] = Op::Plain(Opcode::Nop),
        (3, _) if is_instruction(&method.code[other]) => method.code.insert(at, method.code[other].clone()),
        (4, _) => method.code.insert(at, Op::Plain(ops::nth(Opcode::Pop, draw.below(9)))),
        _ => damage_op(draw, &mut method.code[at], relabel),
    }
}

fn damage_op(draw: &mut Draw, op: &mut Op, relabel: impl Fn(&mut Draw, &mut Label)) {
    let class = |draw: &mut Draw| {
        draw.pick(&["java/lang/Object", "Base", "Left", "Shape", "[I", "[LBase;", "java/lang/Cloneable", "Missing"])
            .into()
    };
    match op {
        // Neighbours in the table mostly differ in one type or one slot.
        Op::Plain(opcode)
        | Op::Member(opcode, _)
        | Op::Class(opcode, _)
        | Op::Local { opcode, .. }
        | Op::Ldc(opcode, _)
            if draw.percent(70) =>
        {
            let neighbour = Opcode::from_byte((*opcode as u8).wrapping_add_signed(draw.between(-4, 4) as i8));
            let family = |opcode: Opcode| {
                (
                    opcode.length(),
                    opcode.can_throw() || opcode.length() == Some(1),
                    opcode.effect().is_none() && opcode.can_throw(),
                )
            };
            *opcode = neighbour
                .filter(|&other| family(other) == family(*opcode) && other != Opcode::Newarray)
                .unwrap_or(*opcode);
        }
        Op::Local { local, .. } | Op::Increment { local, .. } => {
            *local = local.saturating_add_signed(draw.between(-2, 2) as i16)
        }
        Op::Jump(_, label) | Op::TableSwitch { default: label, .. } | Op::LookupSwitch { default: label, .. } => {
            relabel(draw, label)
        }
        Op::Class(_, name) | Op::NewMultiArray(name, _) => *name = class(draw),
        Op::Member(_, member) => member.owner = class(draw),
        Op::Frame(frame) => {
            let entries = frame.locals.len() + frame.stack.len();
            let new = if draw.percent(50) { FrameType::Object(class(draw)) } else { draw.pick(&FrameType::PLAIN) };
            if let Some(entry) = frame.locals.iter_mut().chain(&mut frame.stack).nth(draw.below(entries.max(1))) {
                *entry = new;
            }
        }
        _ => {}
    }
}
