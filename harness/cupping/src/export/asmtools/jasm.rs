//! From a class that was read from a file to the syntax of asmtools' `jasm`. Line numbers are left out.

use ijen_classfile::symbolic::{Class, Constant, Dynamic, Field, Handle, InnerClass, Label, Member, Method, Op, Text};
use ijen_classfile::{
    Access, FIELD_FLAGS, FlagNames, FrameShape, FrameType, METHOD_FLAGS, MethodDescriptor, Opcode, ReferenceKind,
    StackMapFrame, mutf8,
};

/// A class with any other flag is written as `.jcod`.
pub const CLASS_FLAGS: &FlagNames = &[
    ("super", Access::SUPER),
    ("public", Access::PUBLIC),
    ("private", Access::PRIVATE),
    ("protected", Access::PROTECTED),
    ("static", Access::STATIC),
    ("final", Access::FINAL),
    ("abstract", Access::ABSTRACT),
    ("synthetic", Access::SYNTHETIC),
    ("enum", Access::ENUM),
    ("interface", Access::INTERFACE),
];

/// In the order of `FrameType::PLAIN`.
const FRAME_TYPES: [&str; 7] = ["bogus", "int", "float", "double", "long", "null", "this"];

/// The words that mean something to asmtools, besides the flags.
const KEYWORDS: &str = "Asciz BootstrapMethod Component Dynamic Field Inf Infinity InnerClass InterfaceMethod \
    InvokeDynamic Method MethodHandle MethodType Module NaN NameAndType NestHost NestMembers Package \
    PermittedSubclasses Preload Record Signature SourceDebugExtension SourceFile String Utf8 annotation bits boolean \
    byte char class const default deprecated double exports extends false float implements import int locals long \
    mandated module of open opens package permits_value primitive provides requires short stack super_class \
    this_class throws to transitive true uses value version void with";

/// Older classes are verified without frames.
const FIRST_VERSION_WITH_FRAMES: u16 = 50;
/// The short forms of a frame reach this far from the one before.
const SHORT_FRAME_DISTANCE: u32 = 64;

fn quoted(text: &Text) -> String {
    crate::export::quoted(mutf8::utf16(text))
}

/// A name, quoted if it could be taken for anything else.
fn name(text: &Text) -> String {
    let plain = text.to_string();
    let flags = [CLASS_FLAGS, FIELD_FLAGS, METHOD_FLAGS].into_iter().flatten().map(|(flag, _)| *flag);
    let is_plain = text.first().is_some_and(u8::is_ascii_alphabetic)
        && text.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_$/".contains(byte))
        && !plain.contains("//")
        && flags.chain(KEYWORDS.split(' ')).all(|keyword| keyword != plain);
    if is_plain { plain } else { quoted(text) }
}

fn list<T>(items: &[T], print: impl Fn(&T) -> String) -> String {
    items.iter().map(print).collect::<Vec<_>>().join(", ")
}

/// The names between two texts, or nothing if there are none.
fn clause(before: &str, names: &[Text], after: &str) -> String {
    if names.is_empty() { String::new() } else { format!("{before}{}{after}", list(names, name)) }
}

/// Each flag followed by a space.
fn flags(access: Access, names: &FlagNames) -> String {
    names.iter().filter(|(_, flag)| access.0 & flag.0 != 0).map(|(name, _)| format!("{name} ")).collect()
}

pub fn class(class: &Class) -> String {
    let keyword = if class.access.is_interface() { "" } else { "class " };
    let mut text = format!("{}{keyword}{}", flags(class.access, CLASS_FLAGS), name(&class.name));
    if class.superclass.as_deref() != Some(b"java/lang/Object") {
        text += &clause(" extends ", class.superclass.as_slice(), "");
    }
    text += &clause(" implements ", &class.interfaces, "");
    text += &format!(" version {}:{} {{\n", class.major_version, class.minor_version);
    text += &clause("    NestHost ", class.nest_host.as_slice(), ";\n");
    text += &clause("    NestMembers ", &class.nest_members, ";\n");
    text += &clause("    PermittedSubclasses ", &class.permitted_subclasses, ";\n");
    text.extend(class.inner_classes.iter().map(inner_class));
    text.extend(class.fields.iter().map(field));
    let has_frames = class.major_version >= FIRST_VERSION_WITH_FRAMES;
    text.extend(class.methods.iter().map(|each| method(each, has_frames)));
    text + "}\n"
}

fn inner_class(row: &InnerClass) -> String {
    let simple_name = row.simple_name.as_ref().map(|simple| format!("{simple}=")).unwrap_or_default();
    let outer = clause(" of class ", row.outer.as_slice(), "");
    format!("    {}InnerClass {simple_name}class {}{outer};\n", flags(row.access, CLASS_FLAGS), name(&row.inner))
}

fn field(field: &Field) -> String {
    let value = field.value.as_ref().map(|value| format!(" = {}", constant(value))).unwrap_or_default();
    format!("    {}Field {}{value};\n", flags(field.access, FIELD_FLAGS), typed_name(&field.name, &field.descriptor))
}

fn method(method: &Method, has_frames: bool) -> String {
    let mut text = format!(
        "\n    {}Method {}{}",
        flags(method.access, METHOD_FLAGS),
        typed_name(&method.name, &method.descriptor),
        clause(" throws ", &method.exceptions, "")
    );
    let Some(limits) = method.limits else { return text + ";\n" };
    text += &format!(" stack {} locals {} {{\n", limits.stack, limits.locals);
    // Only a label tells the index in the code, which is its number.
    let (mut index, mut index_of_last_frame) = (None, Some(0));
    for op in &method.code {
        let statements = match op {
            Op::Label(label) => {
                index = Some(label.0);
                text += &format!("    {label}:\n");
                handler_marks(method, *label)
            }
            Op::Frame(entry) if has_frames => {
                let is_near =
                    index.zip(index_of_last_frame).is_some_and(|(now, last)| now - last < SHORT_FRAME_DISTANCE);
                index_of_last_frame = index;
                frame(entry, is_near)
            }
            Op::Frame(_) | Op::Line(_) => continue,
            _ => {
                index = None;
                vec![instruction(op)]
            }
        };
        text.extend(statements.iter().map(|statement| format!("        {statement};\n")));
    }
    text + "    }\n"
}

/// Each row of the exception table is a range with a name of its own.
fn handler_marks(method: &Method, label: Label) -> Vec<String> {
    let rows = || method.catches.iter().enumerate();
    let ends = rows().filter(|(_, row)| row.end == label).map(|(number, _)| format!("endtry t{number}"));
    let starts = rows().filter(|(_, row)| row.start == label).map(|(number, _)| format!("try t{number}"));
    let handlers = rows().filter(|(_, row)| row.handler == label);
    let handlers =
        handlers.map(|(number, row)| format!("catch t{number} {}", row.class.as_ref().map_or("#0".to_owned(), name)));
    ends.chain(handlers).chain(starts).collect()
}

fn frame(frame: &StackMapFrame<FrameType<Text, Label>>, is_near: bool) -> Vec<String> {
    let extended = if is_near { "" } else { "_ex" };
    let shape = match frame.shape {
        FrameShape::Same if frame.stack.is_empty() => format!("same{extended}"),
        FrameShape::Same => format!("stack1{extended}"),
        FrameShape::Chop(count) => format!("chop{count}"),
        FrameShape::Append => "append".to_owned(),
        FrameShape::Full => "full".to_owned(),
    };
    let entry = |entry: &FrameType<Text, Label>| match entry {
        FrameType::Object(class) => format!("class {}", name(class)),
        FrameType::Uninitialized(new) => format!("at {new}"),
        plain => FRAME_TYPES[usize::from(plain.tag())].to_owned(),
    };
    let mut statements = vec![format!("stack_frame_type {shape}")];
    for (keyword, entries) in [("locals_map", &frame.locals), ("stack_map", &frame.stack)] {
        if !entries.is_empty() {
            statements.push(format!("{keyword} {}", list(entries, entry)));
        }
    }
    statements
}

fn instruction(op: &Op) -> String {
    let suffix = |wide: bool| if wide { "_w" } else { "" };
    match op {
        Op::Plain(opcode) => opcode.name().to_owned(),
        Op::Push(opcode, value) => format!("{} {value}", opcode.name()),
        Op::Local { opcode, local, wide } => format!("{}{} {local}", opcode.name(), suffix(*wide)),
        Op::Increment { local, delta, wide } => format!("iinc{} {local}, {delta}", suffix(*wide)),
        Op::Ldc(opcode, value) => format!("{} {}", opcode.name(), constant(value)),
        Op::Jump(opcode, target) => format!("{} {target}", opcode.name()),
        Op::TableSwitch { low, targets, default } => {
            switch("tableswitch", (*low..=i32::MAX).zip(targets.iter().copied()), *default)
        }
        Op::LookupSwitch { cases, default } => switch("lookupswitch", cases.iter().copied(), *default),
        Op::Member(Opcode::Invokeinterface, target) => {
            let slots = 1 + MethodDescriptor(&target.descriptor).parameter_slots();
            format!("invokeinterface {}, {slots}", member(target))
        }
        Op::Member(opcode, target) => format!("{} {}", opcode.name(), member(target)),
        Op::InvokeDynamic(site) => format!("invokedynamic InvokeDynamic {}", dynamic(site, needs_braces(site))),
        Op::Class(opcode, class) => format!("{} class {}", opcode.name(), name(class)),
        Op::NewArray(element) => format!("newarray {}", element.name()),
        Op::NewMultiArray(class, dimensions) => format!("multianewarray class {}, {dimensions}", name(class)),
        Op::Label(_) | Op::Line(_) | Op::Frame(_) | Op::Raw(_) => unreachable!("no instruction of a class file"),
    }
}

fn switch(mnemonic: &str, cases: impl Iterator<Item = (i32, Label)>, default: Label) -> String {
    let cases: String = cases.map(|(key, target)| format!("            {key}: {target};\n")).collect();
    format!("{mnemonic} {{\n{cases}            default: {default}\n        }}")
}

fn typed_name(member: &Text, descriptor: &Text) -> String {
    format!("{}:{}", name(member), quoted(descriptor))
}

fn untagged_member(member: &Member) -> String {
    format!("{}.{}", name(&member.owner), typed_name(&member.name, &member.descriptor))
}

fn member(member: &Member) -> String {
    let tag = match member.in_interface {
        true => "InterfaceMethod",
        false if member.descriptor.starts_with(b"(") => "Method",
        false => "Field",
    };
    format!("{tag} {}", untagged_member(member))
}

fn handle(handle: &Handle) -> String {
    // Only these kinds leave open what the member is, and asmtools 7 takes a tag on no other.
    let target = match handle.kind {
        ReferenceKind::InvokeStatic | ReferenceKind::InvokeSpecial => member(&handle.member),
        _ => untagged_member(&handle.member),
    };
    format!("REF_{}:{target}", handle.kind.name())
}

/// Without braces, bootstrap arguments run to the end of the statement.
pub fn needs_braces(dynamic: &Dynamic) -> bool {
    dynamic.arguments.iter().any(|argument| matches!(argument, Constant::Dynamic(_)))
}

fn dynamic(site: &Dynamic, in_braces: bool) -> String {
    let head = format!("{}:{}", handle(&site.bootstrap), typed_name(&site.name, &site.descriptor));
    let arguments = list(&site.arguments, |argument| match argument {
        Constant::Dynamic(nested) => format!("Dynamic {}", dynamic(nested, true)),
        other => constant(other),
    });
    if in_braces { format!("{head} {{ {arguments} }}") } else { format!("{head} {arguments}").trim_end().to_owned() }
}

fn constant(constant: &Constant) -> String {
    match constant {
        Constant::Int(value) => format!("int {value}"),
        Constant::Long(value) => format!("long {value}l"),
        Constant::Float(bits) if f32::from_bits(*bits).is_finite() => format!("float {:?}f", f32::from_bits(*bits)),
        Constant::Double(bits) if f64::from_bits(*bits).is_finite() => format!("double {:?}d", f64::from_bits(*bits)),
        Constant::Float(bits) => format!("float bits {bits:#x}"),
        Constant::Double(bits) => format!("double bits {bits:#x}l"),
        Constant::String(text) => format!("String {}", quoted(text)),
        Constant::Class(class) => format!("class {}", name(class)),
        Constant::MethodType(descriptor) => format!("MethodType {}", quoted(descriptor)),
        Constant::Handle(target) => format!("MethodHandle {}", handle(target)),
        Constant::Dynamic(value) => format!("Dynamic {}", dynamic(value, needs_braces(value))),
    }
}
