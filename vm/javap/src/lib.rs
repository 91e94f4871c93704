//! Prints class files as the JDK's `javap` does.

#![forbid(unsafe_code)]

mod annotations;
mod attributes;
mod code;
mod constants;
mod declarations;
mod modules;
mod page;
mod signatures;

use ijen_classfile::{ClassError, ClassFile, ConstantPool, StackMapError, Truncated};
use page::Page;

/// The least visible members to show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Visibility {
    Private,
    #[default]
    Package,
    Protected,
    Public,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub visibility: Visibility,
    /// `-c`
    pub code: bool,
    /// `-l`
    pub lines: bool,
    /// `-s`
    pub descriptors: bool,
    /// `-constants`
    pub constants: bool,
    /// `-v`
    pub verbose: bool,
}

impl Options {
    /// Applies one of `javap`'s flags, and says whether it was one.
    pub fn set(&mut self, flag: &str) -> bool {
        match flag {
            "-c" => self.code = true,
            "-l" => self.lines = true,
            "-s" => self.descriptors = true,
            "-constants" => self.constants = true,
            "-v" | "-verbose" => (self.verbose, self.descriptors) = (true, true),
            "-p" | "-private" => self.visibility = Visibility::Private,
            "-package" => self.visibility = Visibility::Package,
            "-protected" => self.visibility = Visibility::Protected,
            "-public" => self.visibility = Visibility::Public,
            _ => return false,
        }
        true
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}", .0.message)]
    Class(#[from] ClassError),
    #[error(transparent)]
    StackMap(#[from] StackMapError),
    #[error("malformed {0}")]
    Malformed(&'static str),
}

impl From<Truncated> for Error {
    fn from(_: Truncated) -> Error {
        Error::Malformed("attribute")
    }
}

type Printed<T = ()> = Result<T, Error>;

/// How deep signatures and annotations may nest.
const MAX_NESTING: usize = 256;

struct Printer<'a> {
    class: &'a ClassFile<'a>,
    pool: ConstantPool<'a>,
    options: Options,
    page: Page,
}

/// The listing of a class file. `origin` says where it came from, for the heading of a verbose listing.
pub fn listing(bytes: &[u8], origin: &str, options: Options) -> Result<String, Error> {
    let class = ClassFile::parse_for_display(bytes)?;
    let mut printer = Printer { class: &class, pool: class.pool(), options, page: Page::default() };
    printer.class_file(origin)?;
    Ok(printer.page.finish())
}

/// The instruction at `bci` of one of a class's methods, on one line and without its index.
pub fn instruction(class: &ClassFile, bytecode: &[u8], bci: u32) -> Option<String> {
    let mut printer = Printer { class, pool: class.pool(), options: Options::default(), page: Page::default() };
    printer.instruction(bci, bytecode.get(bci as usize..)?, ijen_classfile::try_decode(bytecode, bci)?.0);
    Some(printer.page.finish().split_whitespace().skip(1).collect::<Vec<_>>().join(" "))
}
