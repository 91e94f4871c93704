//! The text of constants, and the listing of the pool.

use crate::Printer;
use crate::page::{put, say};
use ijen_classfile::{Constant, MemberRef, Tag, mutf8};
use std::borrow::Cow;
use std::fmt::{Display, Formatter, LowerExp, Result, Write, from_fn};

/// Text as Java would encode it for output, with `?` for half a surrogate pair.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes)
        .map_or_else(|_| char::decode_utf16(mutf8::utf16(bytes)).map(|each| each.unwrap_or('?')).collect(), Cow::from)
}

pub fn dotted(name: &[u8]) -> String {
    text(name).replace('/', ".")
}

/// The letter of a character's escape in Java source.
pub fn escape_letter(character: char) -> Option<char> {
    "\u{8}\t\n\u{c}\r\"'\\".chars().zip("btnfr\"'\\".chars()).find(|pair| pair.0 == character).map(|pair| pair.1)
}

fn escaped(f: &mut Formatter, bytes: &[u8]) -> Result {
    let text = text(bytes);
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\'' | b'\\')) {
        return f.write_str(&text);
    }
    text.chars().try_for_each(|character| match escape_letter(character) {
        Some(letter) => write!(f, "\\{letter}"),
        None if character.is_control() => write!(f, "\\u{:04x}", character as u32),
        None => f.write_char(character),
    })
}

/// A name, in quotes unless it is made of identifiers.
fn name(bytes: &[u8]) -> impl Display {
    from_fn(move |f| {
        let (text, mut previous) = (text(bytes), '/');
        let is_plain = text.chars().all(|each| {
            let is_first = std::mem::replace(&mut previous, each) == '/';
            each.is_alphabetic() || matches!(each, '_' | '$') || (!is_first && (each.is_numeric() || each == '/'))
        });
        if is_plain && !text.is_empty() {
            return f.write_str(&text);
        }
        write!(f, "\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\t', "\\t"))
    })
}

/// As `Double.toString` and `Float.toString` give it.
fn real<T: LowerExp + Into<f64> + Copy + std::fmt::Debug>(value: T) -> String {
    let magnitude = value.into().abs();
    if !magnitude.is_finite() {
        return format!("{value:?}").replace("inf", "Infinity");
    }
    if magnitude == 0.0 || (1e-3..1e7).contains(&magnitude) {
        return format!("{value:?}");
    }
    let shortest = format!("{value:e}");
    if shortest.contains('.') { shortest } else { format!("{value:.1e}") }.replace('e', "E")
}

impl<'a> Printer<'a> {
    /// An entry's value. A member of this class is shown without the class if `is_relative`.
    fn value_of(&self, index: u16, is_relative: bool) -> impl Display + use<'a> {
        let (pool, this) = (self.pool, self.class.this_class);
        let member = move |f: &mut Formatter, member: MemberRef| {
            if !is_relative || member.class != this {
                write!(f, "{}.", name(pool.class_name(member.class)))?;
            }
            write!(f, "{}:", name(member.name))?;
            escaped(f, member.descriptor)
        };
        from_fn(move |f| match pool.get(index) {
            Constant::Invalid => write!(f, "#{index}"),
            Constant::Utf8(text) | Constant::String(text) | Constant::MethodType(text) => escaped(f, text),
            Constant::Integer(value) => write!(f, "{value}"),
            Constant::Long(value) => write!(f, "{value}l"),
            Constant::Float(value) => write!(f, "{}f", real(value)),
            Constant::Double(value) => write!(f, "{}d", real(value)),
            Constant::Class(text) | Constant::Module(text) | Constant::Package(text) => name(text).fmt(f),
            Constant::Fieldref(target) | Constant::Methodref(target) | Constant::InterfaceMethodref(target) => {
                member(f, target)
            }
            Constant::NameAndType(pair) => write!(f, "{}:", name(pair.name)).and(escaped(f, pair.descriptor)),
            Constant::MethodHandle { kind, reference } => {
                let target = pool.member_ref(reference);
                write!(f, "REF_{} {}.{}:", kind.name(), name(pool.class_name(target.class)), name(target.name))?;
                escaped(f, target.descriptor)
            }
            Constant::Dynamic(site) | Constant::InvokeDynamic(site) => {
                write!(f, "#{}:{}:", site.bootstrap, name(site.name)).and(escaped(f, site.descriptor))
            }
        })
    }

    pub fn value(&self, index: u16) -> impl Display + use<'a> {
        self.value_of(index, false)
    }

    /// An entry's kind and value, as in the comment after an instruction.
    pub fn described(&self, index: u16) -> impl Display + use<'a> {
        let (tag, value) = (self.pool.tag(index), self.value_of(index, true));
        let kind = match tag {
            Tag::Integer => "int",
            Tag::Float => "float",
            Tag::Long => "long",
            Tag::Double => "double",
            Tag::Class => "class",
            Tag::Fieldref => "Field",
            Tag::Methodref => "Method",
            Tag::InterfaceMethodref => "InterfaceMethod",
            _ => "",
        };
        from_fn(move |f| if kind.is_empty() { write!(f, "{tag:?} {value}") } else { write!(f, "{kind} {value}") })
    }

    /// The text that an entry holds or names, unescaped.
    pub fn raw(&self, index: u16) -> Cow<'a, str> {
        match self.pool.get(index) {
            Constant::Utf8(name) | Constant::Class(name) | Constant::Module(name) | Constant::Package(name) => {
                text(name)
            }
            _ => self.value(index).to_string().into(),
        }
    }

    /// Ends the line, with an entry's text as its comment unless the index is 0.
    pub fn end_with_value(&mut self, index: u16) {
        if index != 0 {
            self.page.comment();
            put!(self, "{}", self.raw(index));
        }
        self.page.end_line();
    }

    pub fn constant_pool(&mut self) {
        say!(self, "Constant pool:");
        self.page.depth += 1;
        let (pool, width) = (self.pool, self.pool.count().to_string().len() + 1);
        for index in (1..pool.count()).filter(|&index| pool.tag(index) != Tag::Invalid) {
            let kind = match pool.tag(index) {
                // The JDK's tool has no names for these.
                Tag::Module | Tag::Package => "Unknown".into(),
                tag => format!("{tag:?}"),
            };
            put!(self, "{:>width$} = {kind:18} ", format!("#{index}"));
            let operand = |position| pool.operand(index, position);
            match pool.get(index) {
                Constant::Utf8(_)
                | Constant::Integer(_)
                | Constant::Float(_)
                | Constant::Long(_)
                | Constant::Double(_) => {
                    say!(self, "{}", self.value(index));
                    continue;
                }
                Constant::Fieldref(_) | Constant::Methodref(_) | Constant::InterfaceMethodref(_) => {
                    put!(self, "#{}.#{}", operand(0), operand(1))
                }
                Constant::NameAndType(_) | Constant::Dynamic(_) | Constant::InvokeDynamic(_) => {
                    put!(self, "#{}:#{}", operand(0), operand(1))
                }
                Constant::MethodHandle { kind, reference } => put!(self, "{}:#{reference}", kind as u8),
                _ => put!(self, "#{}", operand(0)),
            }
            self.page.comment();
            say!(self, "{}{}", if pool.tag(index) == Tag::MethodType { " " } else { "" }, self.value(index));
        }
        self.page.depth -= 1;
    }
}
