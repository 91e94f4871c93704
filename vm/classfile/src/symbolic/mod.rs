//! Classes with names in place of pool indices and labels in place of offsets: easy to build, edit and print.
//!
//! [`Class::write`] makes a class file and [`Class::read`] takes one apart; [`parse`] and `Display` do the same for the
//! text form. Annotations, local variable tables and unknown attributes are not represented.

mod code;
mod hierarchy;
mod pool;
mod read;
mod text;
mod write;

pub use crate::layout::Label;
pub use hierarchy::Hierarchy;
pub use text::parse;

use crate::{Access, BasicType, ClassFile, FrameType, Opcode, ReferenceKind, StackMapFrame, mutf8};
use std::borrow::Cow;
use std::fmt;

/// Why text could not be assembled, or a class not written or read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

/// Assembles the classes of a `.jasm` text into their internal names and class files.
pub fn assemble(text: &str) -> Result<Vec<(String, Vec<u8>)>, Error> {
    write_all(&parse(text)?)
}

/// Writes classes that may refer to each other.
pub fn write_all(classes: &[Class]) -> Result<Vec<(String, Vec<u8>)>, Error> {
    classes.iter().map(|class| Ok((class.name.to_string(), class.write(&mut Hierarchy(classes))?))).collect()
}

/// The text form of a class file.
pub fn disassemble(bytes: &[u8]) -> Result<String, Error> {
    let class = ClassFile::parse_for_display(bytes).map_err(|error| Error(error.to_string()))?;
    Ok(Class::read(&class)?.to_string())
}

/// A name, a descriptor or a string, in modified UTF-8.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Text(Cow<'static, [u8]>);

impl std::ops::Deref for Text {
    type Target = [u8];
    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl From<&'static str> for Text {
    fn from(text: &'static str) -> Text {
        Text(mutf8::from_str(text))
    }
}

impl From<String> for Text {
    fn from(text: String) -> Text {
        mutf8::from_str(&text)[..].into()
    }
}

impl From<&[u8]> for Text {
    fn from(bytes: &[u8]) -> Text {
        Text(bytes.to_vec().into())
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        mutf8::to_str(self).fmt(f)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        mutf8::to_str(self).fmt(f)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Class {
    pub major_version: u16,
    pub minor_version: u16,
    pub access: Access,
    pub name: Text,
    pub superclass: Option<Text>,
    pub interfaces: Vec<Text>,
    pub fields: Vec<Field>,
    pub methods: Vec<Method>,
    pub source_file: Option<Text>,
    pub signature: Option<Text>,
    pub nest_host: Option<Text>,
    pub nest_members: Vec<Text>,
    pub permitted_subclasses: Vec<Text>,
    pub inner_classes: Vec<InnerClass>,
    /// The enclosing class, with the name and descriptor of the enclosing method if there is one.
    pub enclosing: Option<(Text, Option<(Text, Text)>)>,
    /// The name and descriptor of each component.
    pub record: Option<Vec<(Text, Text)>>,
}

impl Class {
    /// An empty class of the newest version that extends `Object`.
    pub fn new(access: Access, name: impl Into<Text>) -> Class {
        let (major_version, superclass) = (crate::MAX_MAJOR_VERSION, Some("java/lang/Object".into()));
        Class { major_version, access, name: name.into(), superclass, ..Class::default() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct InnerClass {
    pub access: Access,
    pub inner: Text,
    pub outer: Option<Text>,
    pub simple_name: Option<Text>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Field {
    pub access: Access,
    pub name: Text,
    pub descriptor: Text,
    pub value: Option<Constant>,
    pub signature: Option<Text>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Method {
    pub access: Access,
    pub name: Text,
    pub descriptor: Text,
    pub exceptions: Vec<Text>,
    pub signature: Option<Text>,
    /// Empty for a method without code.
    pub code: Vec<Op>,
    pub catches: Vec<Catch>,
    /// With limits the code is written unchecked, with the frames it lists. Without, limits and frames are computed.
    pub limits: Option<Limits>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub stack: u16,
    pub locals: u16,
}

/// A row of the exception table. One whose range is empty is left out.
#[derive(Clone, Debug, PartialEq)]
pub struct Catch {
    /// `None` catches everything.
    pub class: Option<Text>,
    pub start: Label,
    pub end: Label,
    pub handler: Label,
}

/// An instruction, or a mark between instructions. Operands that do not fit their opcode select its wide form.
#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Label(Label),
    Line(u16),
    Frame(Box<StackMapFrame<FrameType<Text, Label>>>),
    /// Bytes copied into the code as they are.
    Raw(Vec<u8>),
    /// An instruction without operands.
    Plain(Opcode),
    /// `bipush` and `sipush`.
    Push(Opcode, i16),
    /// The loads and stores with an operand, and `ret`.
    Local {
        opcode: Opcode,
        local: u16,
        wide: bool,
    },
    Increment {
        local: u16,
        delta: i16,
        wide: bool,
    },
    /// `ldc`, `ldc_w` and `ldc2_w`.
    Ldc(Opcode, Constant),
    Jump(Opcode, Label),
    TableSwitch {
        low: i32,
        targets: Vec<Label>,
        default: Label,
    },
    LookupSwitch {
        cases: Vec<(i32, Label)>,
        default: Label,
    },
    /// Field accesses and calls.
    Member(Opcode, Member),
    InvokeDynamic(Box<Dynamic>),
    /// `new`, `anewarray`, `checkcast` and `instanceof`.
    Class(Opcode, Text),
    NewArray(BasicType),
    NewMultiArray(Text, u8),
}

/// A field, or a method if the descriptor starts with `(`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub owner: Text,
    pub name: Text,
    pub descriptor: Text,
    /// Selects `InterfaceMethodref`.
    pub in_interface: bool,
}

impl Member {
    pub fn new(owner: impl Into<Text>, name: impl Into<Text>, descriptor: impl Into<Text>) -> Member {
        Member { owner: owner.into(), name: name.into(), descriptor: descriptor.into(), in_interface: false }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Handle {
    pub kind: ReferenceKind,
    pub member: Member,
}

/// A dynamic constant or call site.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dynamic {
    pub name: Text,
    pub descriptor: Text,
    pub bootstrap: Handle,
    pub arguments: Vec<Constant>,
}

/// A loadable constant. Floating-point values are kept as bits, so that every NaN survives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Constant {
    Int(i32),
    Long(i64),
    Float(u32),
    Double(u64),
    String(Text),
    Class(Text),
    MethodType(Text),
    Handle(Box<Handle>),
    Dynamic(Box<Dynamic>),
}

/// How deep dynamic constants may nest in a class that is read or parsed.
const MAX_NESTING: usize = 64;
