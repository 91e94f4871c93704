//! From classes to text that parses back to the same class files.

use super::{CLASS_FLAGS, FIELD_FLAGS, FRAME_TYPES, FlagNames, KEYWORDS, METHOD_FLAGS};
use crate::symbolic::*;
use crate::{Access, FrameShape, FrameType, Opcode, ReferenceKind, mutf8};
use std::fmt::{Display, Formatter, Result, Write, from_fn};

fn quoted(text: &Text) -> impl Display {
    from_fn(move |f| {
        f.write_char('"')?;
        mutf8::utf16(text).try_for_each(|unit| match unit {
            10 => f.write_str("\\n"),
            34 | 92 => write!(f, "\\{}", unit as u8 as char),
            32..127 => f.write_char(unit as u8 as char),
            _ => write!(f, "\\u{unit:04x}"),
        })?;
        f.write_char('"')
    })
}

/// A name, quoted if it could be taken for anything else.
fn name(text: &Text) -> impl Display {
    let flags = [CLASS_FLAGS, FIELD_FLAGS, METHOD_FLAGS].into_iter().flatten().map(|(name, _)| name);
    let is_plain = !matches!(&text[..], [] | [b'"', ..] | [b'/', b'/', ..] | [b'0', b'x', ..])
        && text.iter().all(u8::is_ascii_graphic)
        && flags.chain(&KEYWORDS).chain(&FRAME_TYPES).all(|word| word.as_bytes() != &text[..]);
    from_fn(move |f| if is_plain { text.fmt(f) } else { quoted(text).fmt(f) })
}

fn name_or<'a>(text: &'a Option<Text>, keyword: &'a str) -> impl Display {
    from_fn(move |f| if let Some(text) = text { name(text).fmt(f) } else { f.write_str(keyword) })
}

/// Each flag followed by a space.
fn flags(access: Access, names: &'static FlagNames) -> impl Display {
    from_fn(move |f| {
        names.iter().filter(|(_, flag)| access.0 & flag.0 != 0).try_for_each(|(name, _)| write!(f, "{name} "))?;
        match names.iter().fold(access.0, |rest, (_, flag)| rest & !flag.0) {
            0 => Ok(()),
            unnamed => write!(f, "{unnamed:#06x} "),
        }
    })
}

fn member(member: &Member, implies_interface: bool) -> impl Display {
    let prefix = match (member.in_interface, implies_interface) {
        (true, false) => "interface ",
        (false, true) => "none ",
        _ => "",
    };
    from_fn(move |f| write!(f, "{prefix}{} {} {}", name(&member.owner), name(&member.name), name(&member.descriptor)))
}

/// A line of names after `keyword`, unless there are none.
fn list(f: &mut Formatter, keyword: &str, names: &[Text]) -> Result {
    if names.is_empty() {
        return Ok(());
    }
    f.write_str(keyword)?;
    names.iter().try_for_each(|each| write!(f, " {}", name(each)))?;
    writeln!(f)
}

impl Display for Class {
    fn fmt(&self, f: &mut Formatter) -> Result {
        writeln!(f, "class {}{}", flags(self.access, CLASS_FLAGS), name(&self.name))?;
        match self.minor_version {
            0 => writeln!(f, "  version {}", self.major_version)?,
            minor => writeln!(f, "  version {} {minor}", self.major_version)?,
        }
        if self.superclass.as_deref() != Some(b"java/lang/Object") {
            writeln!(f, "  extends {}", name_or(&self.superclass, "none"))?;
        }
        list(f, "  implements", &self.interfaces)?;
        list(f, "  source", self.source_file.as_slice())?;
        list(f, "  signature", self.signature.as_slice())?;
        list(f, "  nesthost", self.nest_host.as_slice())?;
        list(f, "  nestmembers", &self.nest_members)?;
        list(f, "  permits", &self.permitted_subclasses)?;
        for InnerClass { access, inner, outer, simple_name } in &self.inner_classes {
            let (outer, simple_name) = (name_or(outer, "none"), name_or(simple_name, "none"));
            writeln!(f, "  inner {}{} {outer} {simple_name}", flags(*access, CLASS_FLAGS), name(inner))?;
        }
        let mut pairs = |head: &dyn Display, pairs: &[(Text, Text)]| {
            write!(f, "  {head}")?;
            pairs.iter().try_for_each(|(first, second)| write!(f, " {} {}", name(first), name(second)))?;
            writeln!(f)
        };
        if let Some((class, method)) = &self.enclosing {
            pairs(&format_args!("enclosing {}", name(class)), method.as_slice())?;
        }
        if let Some(components) = &self.record {
            pairs(&"record", components)?;
        }
        for field in &self.fields {
            write!(f, "  field {}{} {}", flags(field.access, FIELD_FLAGS), name(&field.name), name(&field.descriptor))?;
            field.value.iter().try_for_each(|value| write!(f, " = {value}"))?;
            writeln!(f)?;
            list(f, "    signature", field.signature.as_slice())?;
        }
        self.methods.iter().try_for_each(|method| write!(f, "\n{method}"))
    }
}

impl Display for Method {
    fn fmt(&self, f: &mut Formatter) -> Result {
        writeln!(f, "  method {}{} {}", flags(self.access, METHOD_FLAGS), name(&self.name), name(&self.descriptor))?;
        list(f, "    throws", &self.exceptions)?;
        list(f, "    signature", self.signature.as_slice())?;
        if let Some(Limits { stack, locals }) = self.limits {
            writeln!(f, "    limits stack {stack} locals {locals}")?;
        }
        for op in &self.code {
            writeln!(f, "{}{op}", if matches!(op, Op::Label(_)) { "   " } else { "    " })?;
        }
        self.catches.iter().try_for_each(|Catch { class, start, end, handler }| {
            writeln!(f, "    catch {} {start} {end} {handler}", name_or(class, "any"))
        })
    }
}

impl Display for Label {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "L{}", self.0)
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let prefix = |wide: bool| if wide { "wide " } else { "" };
        match self {
            Op::Label(label) => write!(f, "{label}:"),
            Op::Line(line) => write!(f, "line {line}"),
            Op::Frame(frame) => {
                match frame.shape {
                    FrameShape::Same => f.write_str("frame same"),
                    FrameShape::Chop(count) => write!(f, "frame chop {count}"),
                    FrameShape::Append => f.write_str("frame append"),
                    FrameShape::Full => f.write_str("frame full"),
                }?;
                frame.locals.iter().try_for_each(|entry| frame_type(f, entry))?;
                f.write_str(if frame.stack.is_empty() { "" } else { " stack" })?;
                frame.stack.iter().try_for_each(|entry| frame_type(f, entry))
            }
            Op::Raw(bytes) => f.write_str("bytes").and(bytes.iter().try_for_each(|byte| write!(f, " {byte:#04x}"))),
            Op::Plain(opcode) => f.write_str(opcode.name()),
            Op::Push(Opcode::Bipush, value @ -128..128) => write!(f, "bipush {value}"),
            Op::Push(_, value) => write!(f, "sipush {value}"),
            Op::Local { opcode, local, wide } => write!(f, "{}{} {local}", prefix(*wide), opcode.name()),
            Op::Increment { local, delta, wide } => write!(f, "{}iinc {local} {delta}", prefix(*wide)),
            Op::Ldc(opcode, constant) => write!(f, "{} {constant}", opcode.name()),
            Op::Jump(opcode, target) => write!(f, "{} {target}", opcode.name()),
            Op::TableSwitch { low, targets, default } => {
                write!(f, "tableswitch {low}")?;
                targets.iter().try_for_each(|target| write!(f, " {target}"))?;
                write!(f, " default {default}")
            }
            Op::LookupSwitch { cases, default } => {
                f.write_str("lookupswitch")?;
                cases.iter().try_for_each(|(key, target)| write!(f, " {key} {target}"))?;
                write!(f, " default {default}")
            }
            Op::Member(opcode, target) => {
                write!(f, "{} {}", opcode.name(), member(target, *opcode == Opcode::Invokeinterface))
            }
            Op::InvokeDynamic(site) => write!(f, "invokedynamic {site}"),
            Op::Class(opcode, class) => write!(f, "{} {}", opcode.name(), name(class)),
            Op::NewArray(element) => write!(f, "newarray {}", element.name()),
            Op::NewMultiArray(class, dimensions) => write!(f, "multianewarray {} {dimensions}", name(class)),
        }
    }
}

fn frame_type(f: &mut Formatter, entry: &FrameType<Text, Label>) -> Result {
    match entry {
        FrameType::Object(class) => write!(f, " {}", name(class)),
        FrameType::Uninitialized(new) => write!(f, " uninitialized {new}"),
        plain => write!(f, " {}", FRAME_TYPES[usize::from(plain.tag())]),
    }
}

impl Display for Handle {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let target = member(&self.member, self.kind == ReferenceKind::InvokeInterface);
        write!(f, "{} {target}", self.kind.name().to_ascii_lowercase())
    }
}

impl Display for Dynamic {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "{} {} {} [", name(&self.name), name(&self.descriptor), self.bootstrap)?;
        self.arguments.iter().try_for_each(|argument| write!(f, " {argument}"))?;
        f.write_str(" ]")
    }
}

impl Display for Constant {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Constant::Int(value) => write!(f, "{value}"),
            Constant::Long(value) => write!(f, "{value}L"),
            Constant::Float(bits) if f32::from_bits(*bits).is_nan() => write!(f, "floatbits {bits:#x}"),
            Constant::Double(bits) if f64::from_bits(*bits).is_nan() => write!(f, "doublebits {bits:#x}"),
            Constant::Float(bits) => write!(f, "{:?}f", f32::from_bits(*bits)),
            Constant::Double(bits) => write!(f, "{:?}d", f64::from_bits(*bits)),
            Constant::String(text) => quoted(text).fmt(f),
            Constant::Class(class) => write!(f, "class {}", name(class)),
            Constant::MethodType(descriptor) => write!(f, "methodtype {}", name(descriptor)),
            Constant::Handle(handle) => write!(f, "handle {handle}"),
            Constant::Dynamic(dynamic) => write!(f, "dynamic {dynamic}"),
        }
    }
}
