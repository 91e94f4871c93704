//! Reads a class file and checks its format (JVMS 4.8), with HotSpot's errors.

mod attributes;
mod class_attributes;
mod code;
mod flags;
mod members;
pub(crate) mod names;
mod pool;

use crate::reader::Reader;
use crate::{Access, ClassError, ClassFile, ErrorKind, Tag, mutf8};
use std::borrow::Cow;
use std::hash::Hash;

/// The class file version of Java 25.
pub const MAX_MAJOR_VERSION: u16 = 69;
const PREVIEW_MINOR_VERSION: u16 = u16::MAX;

#[derive(Clone, Copy, Debug, Default)]
pub struct ParseOptions<'a> {
    /// Skips the checks of the pool, names, flags and duplicates; for classes of the boot loader.
    pub trusted: bool,
    pub preview_enabled: bool,
    /// The name the class was asked for by. Messages use it, and a class of another name is refused.
    pub name: Option<&'a [u8]>,
}

type Parsed<T = ()> = Result<T, ClassError>;

/// Returns a `ClassFormatError` that ends "in class file NAME" unless the condition holds.
macro_rules! ensure {
    ($parser:expr, $condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($parser.malformed(format_args!($($message)*)));
        }
    };
}
use ensure;

struct Parser<'a, 'o> {
    class: ClassFile<'a>,
    options: ParseOptions<'o>,
    /// Keeps flags as they are written, and accepts modules and future versions.
    for_display: bool,
    /// The number of bootstrap methods that the pool needs.
    bootstraps_needed: usize,
}

impl<'a> ClassFile<'a> {
    /// Parses a class for a VM. Flags that a VM ignores are cleared.
    pub fn parse(bytes: &'a [u8], options: ParseOptions) -> Parsed<ClassFile<'a>> {
        Parser::run(bytes, options, false)
    }

    /// For a malformed class: its name, and the interfaces that it lists before its first fault.
    pub fn parse_head(bytes: &'a [u8], options: ParseOptions) -> Parsed<(&'a [u8], Vec<&'a [u8]>)> {
        let reader = &mut Reader::new(bytes);
        let parser = Parser::head(reader, options, false)?;
        let interfaces = (0..reader.u16()?).map_while(|_| parser.interface(reader.u16().ok()?).ok());
        Ok((parser.class.name(), interfaces.collect()))
    }

    /// Parses only the class's own attributes once more, from the parts of a class that has been accepted.
    pub fn parse_attributes(bytes: &'a [u8], pool_offsets: &[u32], attributes: &'a [u8]) -> Parsed<ClassFile<'a>> {
        let class = ClassFile { bytes, pool_offsets: pool_offsets.to_vec(), ..ClassFile::default() };
        let options = ParseOptions { trusted: true, preview_enabled: true, name: None };
        let mut parser = Parser { class, options, for_display: false, bootstraps_needed: 0 };
        parser.version(&mut Reader::new(bytes))?;
        parser.class_attributes(&mut Reader::new(attributes))?;
        Ok(parser.class)
    }

    /// Parses a class or module of any version, with its flags as they are written.
    pub fn parse_for_display(bytes: &'a [u8]) -> Parsed<ClassFile<'a>> {
        Parser::run(bytes, ParseOptions::default(), true)
    }
}

impl<'a, 'o> Parser<'a, 'o> {
    fn head(reader: &mut Reader<'a>, options: ParseOptions<'o>, for_display: bool) -> Parsed<Self> {
        let class = ClassFile { bytes: reader.rest, ..ClassFile::default() };
        let mut parser = Parser { class, options, for_display, bootstraps_needed: 0 };
        parser.version(reader)?;
        let module_tag = parser.pool(reader)?;
        parser.identity(reader, module_tag)?;
        parser.superclass(reader)?;
        Ok(parser)
    }

    fn run(bytes: &'a [u8], options: ParseOptions<'o>, for_display: bool) -> Parsed<ClassFile<'a>> {
        let reader = &mut Reader::new(bytes);
        let mut parser = Parser::head(reader, options, for_display)?;
        parser.interfaces(reader)?;
        parser.fields(reader)?;
        parser.methods(reader)?;
        parser.class_attributes(reader)?;
        if !reader.rest.is_empty() {
            return Err(format_error(format!("Extra bytes at the end of class file {}", parser.name())));
        }
        Ok(parser.class)
    }

    fn version(&mut self, reader: &mut Reader) -> Parsed {
        let (magic, minor, major) = (reader.u32()?, reader.u16()?, reader.u16()?);
        ensure!(self, magic == 0xcafe_babe, "Incompatible magic value {magic}");
        (self.class.major_version, self.class.minor_version) = (major, minor);
        let name = self.name();
        let version = format_args!("(class file version {major}.{minor})");
        let message = match (major, minor) {
            (..45, _) => format!("{name} {version} was compiled with an invalid major version"),
            _ if self.for_display => return Ok(()),
            _ if major > MAX_MAJOR_VERSION => format!(
                "{name} has been compiled by a more recent version of the Java Runtime {version}, this version of the \
                 Java Runtime only recognizes class file versions up to {MAX_MAJOR_VERSION}.0"
            ),
            (..56, _) | (_, 0) => return Ok(()),
            (MAX_MAJOR_VERSION, PREVIEW_MINOR_VERSION) if self.options.preview_enabled => return Ok(()),
            (MAX_MAJOR_VERSION, PREVIEW_MINOR_VERSION) => {
                format!("Preview features are not enabled for {name} {version}. Try running with '--enable-preview'")
            }
            (_, PREVIEW_MINOR_VERSION) => format!(
                "{name} {version} was compiled with preview features that are unsupported. This version of the Java \
                 Runtime only recognizes preview features for class file version {MAX_MAJOR_VERSION}.{minor}"
            ),
            _ => format!("{name} {version} was compiled with an invalid non-zero minor version"),
        };
        Err(ClassError::new(ErrorKind::UnsupportedClassVersion, message))
    }

    fn identity(&mut self, reader: &mut Reader, module_tag: Option<u8>) -> Parsed {
        let (written, this) = (Access(reader.u16()?), reader.u16()?);
        self.class.access = self.class_flags(written, flags::CLASS)?;
        if let Some(tag) = module_tag {
            ensure!(self, self.for_display, "Unknown constant tag {tag}");
        }
        ensure!(self, self.is(this, Tag::Class), "Invalid this class index {this} in constant pool");
        let name = self.class.class_name(this);
        ensure!(self, !name.starts_with(b"["), "Bad class name");
        if self.options.name.is_some_and(|expected| expected != name) {
            let message = format!("{} (wrong name: {})", self.name(), mutf8::to_str(name));
            return Err(ClassError::new(ErrorKind::NoClassDefFound, message));
        }
        self.class.this_class = this;
        Ok(())
    }

    fn superclass(&mut self, reader: &mut Reader) -> Parsed {
        let index = reader.u16()?;
        if index != 0 || !(self.class.name() == b"java/lang/Object" || self.class.access.is_module()) {
            ensure!(self, self.is(index, Tag::Class), "Invalid superclass index {index}");
            ensure!(self, !self.class.class_name(index).starts_with(b"["), "Bad superclass name");
            self.class.super_class = Some(index);
        }
        Ok(())
    }

    fn interface(&self, index: u16) -> Parsed<&'a [u8]> {
        ensure!(self, self.is(index, Tag::Class), "Interface name has bad constant pool index {index}");
        let name = self.class.class_name(index);
        ensure!(self, !name.starts_with(b"["), "Bad interface name");
        Ok(name)
    }

    fn interfaces(&mut self, reader: &mut Reader<'a>) -> Parsed {
        self.class.interfaces = reader.table()?;
        self.class.interfaces.iter().try_for_each(|index| self.interface(index).map(drop))?;
        match self.duplicate(self.class.interfaces.iter().map(|index| self.class.class_name(index))) {
            Some(name) => Err(self.malformed(format_args!("Duplicate interface name \"{}\"", mutf8::to_str(name)))),
            None => Ok(()),
        }
    }

    /// The class's name for messages.
    fn name(&self) -> Cow<'_, str> {
        let known = (self.class.this_class != 0).then(|| self.class.name());
        mutf8::to_str(known.or(self.options.name).unwrap_or(b"<Unknown>"))
    }

    #[cold]
    fn malformed(&self, message: std::fmt::Arguments) -> ClassError {
        format_error(format!("{message} in class file {}", self.name()))
    }

    #[inline]
    fn is(&self, index: u16, tag: Tag) -> bool {
        self.class.pool().tag(index) == tag
    }

    #[inline]
    fn since(&self, major_version: u16) -> bool {
        self.class.major_version >= major_version
    }

    fn duplicate<T: Hash + Eq + Copy>(&self, mut items: impl ExactSizeIterator<Item = T>) -> Option<T> {
        if self.options.trusted || items.len() < 2 {
            return None;
        }
        let mut seen = rustc_hash::FxHashSet::with_capacity_and_hasher(items.len(), Default::default());
        items.find(|&item| !seen.insert(item))
    }
}

fn format_error(message: String) -> ClassError {
    ClassError::new(ErrorKind::ClassFormat, message)
}
