//! Writes a `Code` attribute, computing its limits and frames unless the method states them.

use super::pool::PoolBuilder;
use super::write::{AttributeList, table};
use super::{Class, Label, Limits, Method, Op};
use crate::analysis::MethodView;
use crate::layout::{Layout, Positions};
use crate::parse::names;
use crate::verify::{FIRST_VERSION_WITH_FRAMES, Inferred, infer_frames};
use crate::{
    Classes, FrameType, Handler, Instruction, LineNumber, MethodDescriptor, Opcode, Row, StackMapFrame, Table, Tag,
};

pub(super) fn write(
    class: &Class,
    method: &Method,
    pool: &mut PoolBuilder,
    classes: &mut dyn Classes,
) -> Result<Vec<u8>, String> {
    let mut layout = Layout::default();
    for (index, op) in method.code.iter().enumerate() {
        emit(op, mark(index), pool, &mut layout);
    }
    let (bytecode, positions) = layout.finish()?;
    let position = |label| positions.of(label).map(|bci| bci as u16);
    let mut handlers = Vec::new();
    for catch in &method.catches {
        let (start, end, handler) = (position(catch.start)?, position(catch.end)?, position(catch.handler)?);
        if start != end {
            handlers.push(Handler {
                start,
                end,
                handler,
                catch_type: catch.class.as_ref().map_or(0, |name| pool.class(name)),
            });
        }
    }
    let handlers = table(handlers.into_iter());
    let (limits, frames) = match method.limits {
        Some(limits) => (limits, listed_frames(method, &positions, pool)?),
        None => {
            check_computable(method)?;
            let view = MethodView {
                pool: pool.view()?,
                bytecode: &bytecode,
                handlers: Table::from_bytes(&handlers[2..]),
                max_locals: max_locals(method, &bytecode)?,
                max_stack: u16::MAX,
                descriptor: &method.descriptor,
                is_static: method.access.is_static(),
            };
            let has_frames = class.major_version >= FIRST_VERSION_WITH_FRAMES && !has_subroutines(class, method)?;
            let inferred =
                infer_frames(&class.name, class.superclass.as_deref(), &method.name, view, classes, has_frames)?;
            let limits = Limits { stack: inferred.max_stack, locals: view.max_locals };
            (limits, if has_frames { compress(&inferred, pool)? } else { Vec::new() })
        }
    };
    let mut attributes = AttributeList::default();
    let mut lines = Vec::new();
    for (index, op) in method.code.iter().enumerate() {
        if let Op::Line(line) = *op {
            lines.push(LineNumber { start: position(mark(index))?, line });
        }
    }
    if !lines.is_empty() {
        attributes.add(pool, "LineNumberTable", &table(lines.into_iter()));
    }
    if !frames.is_empty() {
        attributes.add(pool, "StackMapTable", &crate::stack_map::encode(&frames));
    }
    let mut out =
        [&limits.stack.to_be_bytes()[..], &limits.locals.to_be_bytes(), &(bytecode.len() as u32).to_be_bytes()]
            .concat();
    out.extend(bytecode);
    out.extend(handlers);
    attributes.write(&mut out);
    Ok(out)
}

/// A label for the op at `index`, clear of the method's own.
fn mark(index: usize) -> Label {
    Label(u32::MAX - index as u32)
}

fn emit(op: &Op, mark: Label, pool: &mut PoolBuilder, layout: &mut Layout) {
    let mut indexed = |opcode: Opcode, index: u16, rest: &[u8]| {
        layout.bytes.push(opcode as u8);
        index.write(&mut layout.bytes);
        layout.bytes.extend(rest);
    };
    match *op {
        Op::Label(label) => layout.place(label),
        Op::Line(_) | Op::Frame(_) => layout.place(mark),
        Op::Raw(ref bytes) => layout.bytes.extend(bytes),
        Op::Plain(opcode) => layout.bytes.push(opcode as u8),
        Op::Push(Opcode::Bipush, value @ -128..128) => layout.bytes.extend([Opcode::Bipush as u8, value as u8]),
        Op::Push(_, value) => indexed(Opcode::Sipush, value as u16, &[]),
        Op::Local { opcode, local: local @ ..256, wide: false } => layout.bytes.extend([opcode as u8, local as u8]),
        Op::Local { opcode, local, .. } => {
            layout.bytes.extend([Opcode::Wide as u8, opcode as u8]);
            local.write(&mut layout.bytes);
        }
        Op::Increment { local: local @ ..256, delta: delta @ -128..128, wide: false } => {
            layout.bytes.extend([Opcode::Iinc as u8, local as u8, delta as u8]);
        }
        Op::Increment { local, delta, .. } => {
            layout.bytes.extend(
                [[Opcode::Wide as u8, Opcode::Iinc as u8], local.to_be_bytes(), delta.to_be_bytes()].as_flattened(),
            );
        }
        Op::Ldc(opcode, ref constant) => match (opcode, pool.constant(constant)) {
            (Opcode::Ldc, index @ ..256) => layout.bytes.extend([opcode as u8, index as u8]),
            (Opcode::Ldc, index) => indexed(Opcode::LdcW, index, &[]),
            (_, index) => indexed(opcode, index, &[]),
        },
        Op::Jump(opcode, target) => layout.jump(opcode, target),
        Op::TableSwitch { low, ref targets, default } => {
            layout.switch(Some(low), targets.iter().map(|&to| (0, to)).collect(), default)
        }
        Op::LookupSwitch { ref cases, default } => layout.switch(None, cases.clone(), default),
        Op::Member(Opcode::Invokeinterface, ref member) => {
            let slots = names::method_descriptor_slots(&member.descriptor, false).unwrap_or(0);
            indexed(Opcode::Invokeinterface, pool.member(member), &[(slots + 1) as u8, 0]);
        }
        Op::Member(opcode, ref member) => indexed(opcode, pool.member(member), &[]),
        Op::InvokeDynamic(ref site) => indexed(Opcode::Invokedynamic, pool.dynamic(Tag::InvokeDynamic, site), &[0, 0]),
        Op::Class(opcode, ref name) => indexed(opcode, pool.class(name), &[]),
        Op::NewArray(element) => layout.bytes.extend([Opcode::Newarray as u8, element as u8]),
        Op::NewMultiArray(ref name, dimensions) => indexed(Opcode::Multianewarray, pool.class(name), &[dimensions]),
    }
}

/// Inference takes descriptors and class names on trust, as it can after parsing.
fn check_computable(method: &Method) -> Result<(), String> {
    let check =
        |is_valid: bool, text: &super::Text| if is_valid { Ok(()) } else { Err(format!("`{text}` is malformed")) };
    let class = |name: &super::Text| check(names::check_class_name(name, false).is_ok(), name);
    let descriptor = |text: &super::Text, of_method: bool| match of_method {
        true => check(names::method_descriptor_slots(text, false).is_ok(), text),
        false => check(names::check_field_descriptor(text, false).is_ok(), text),
    };
    descriptor(&method.descriptor, true)?;
    method.catches.iter().filter_map(|catch| catch.class.as_ref()).try_for_each(class)?;
    method.code.iter().try_for_each(|op| match op {
        Op::Frame(_) | Op::Raw(_) => Err("a method with `frame` or `bytes` must state its `limits`".into()),
        Op::Member(_, member) => {
            class(&member.owner).and(descriptor(&member.descriptor, member.descriptor.starts_with(b"(")))
        }
        Op::InvokeDynamic(site) => descriptor(&site.descriptor, true),
        Op::Ldc(_, super::Constant::Dynamic(constant)) => descriptor(&constant.descriptor, false),
        Op::Class(_, name) | Op::NewMultiArray(name, _) => class(name),
        _ => Ok(()),
    })
}

fn has_subroutines(class: &Class, method: &Method) -> Result<bool, String> {
    let found = method.code.iter().any(|op| matches!(op, Op::Jump(Opcode::Jsr | Opcode::JsrW, _)));
    if found && class.major_version > FIRST_VERSION_WITH_FRAMES {
        Err("`jsr` needs version 50 or lower".into())
    } else {
        Ok(found)
    }
}

fn max_locals(method: &Method, bytecode: &[u8]) -> Result<u16, String> {
    let mut count = MethodDescriptor(&method.descriptor).parameter_slots() + usize::from(!method.access.is_static());
    let mut bci = 0;
    while let Some((instruction, next)) = crate::try_decode(bytecode, bci) {
        count = count.max(match instruction {
            Instruction::Load(kind, local) | Instruction::Store(kind, local) => usize::from(local) + kind.slots(),
            Instruction::Increment { local, .. } | Instruction::Ret(local) => usize::from(local) + 1,
            _ => 0,
        });
        bci = next;
    }
    match bytecode {
        [] => Err("there are no instructions".into()),
        _ => count.try_into().map_err(|_| "there are more than 65535 locals".into()),
    }
}

fn listed_frames(
    method: &Method,
    positions: &Positions,
    pool: &mut PoolBuilder,
) -> Result<Vec<(u32, StackMapFrame)>, String> {
    let mut frames = Vec::new();
    for (index, op) in method.code.iter().enumerate() {
        if let Op::Frame(frame) = op {
            let frame = frame.try_map(|entry| {
                entry.try_map(|name| Ok(pool.class(name)), |&new| positions.of(new).map(|bci| bci as u16))
            })?;
            frames.push((positions.of(mark(index))?, frame));
        }
    }
    Ok(frames)
}

fn compress(inferred: &Inferred, pool: &mut PoolBuilder) -> Result<Vec<(u32, StackMapFrame)>, String> {
    let mut previous = &inferred.entry_locals[..];
    let mut intern =
        |entry: &FrameType<Vec<u8>>| entry.try_map(|name| Ok::<_, String>(pool.class(name)), |&bci| Ok(bci));
    let frames = inferred.frames.iter().map(|(bci, locals, stack)| {
        Ok((
            *bci,
            StackMapFrame::between(std::mem::replace(&mut previous, locals), locals, stack).try_map(&mut intern)?,
        ))
    });
    frames.collect()
}
