//! Which combinations of access flags are legal, by class file version.

use super::{Parsed, Parser, ensure, format_error};
use crate::{Access, ClassError, ErrorKind, mutf8};

// The flags that have a meaning in each place.
pub(super) const CLASS: u16 = 0x7631;
pub(super) const INNER_CLASS: u16 = 0x763f;
const FIELD: u16 = 0x50df;
const METHOD: u16 = 0x1dff;

fn has_two_visibilities(flags: Access) -> bool {
    (flags.0 & (Access::PUBLIC | Access::PRIVATE | Access::PROTECTED).0).count_ones() > 1
}

impl Parser<'_, '_> {
    pub(super) fn class_flags(&self, written: Access, meaningful: u16) -> Parsed<Access> {
        if self.for_display {
            return Ok(written);
        }
        if written.is_module() && self.since(53) {
            let message = format!("{} is not a class because access_flag ACC_MODULE is set", self.name());
            return Err(ClassError::new(ErrorKind::NoClassDefFound, message));
        }
        let mut flags = Access(written.0 & meaningful);
        if flags.is_interface() && !self.since(50) {
            flags = flags | Access::ABSTRACT;
        }
        let is_illegal = (flags.is_abstract() && flags.is_final())
            || match flags.is_interface() {
                true => !flags.is_abstract() || (self.since(49) && (flags.is_super() || flags.is_enum())),
                false => self.since(49) && flags.is_annotation(),
            };
        if is_illegal && !self.options.trusted {
            return Err(format_error(format!("Illegal class modifiers in class {}: 0x{:X}", self.name(), flags.0)));
        }
        Ok(flags)
    }

    pub(super) fn field_flags(&self, written: Access) -> Parsed<Access> {
        let flags = Access(written.0 & FIELD);
        let is_illegal = if self.class.access.is_interface() {
            let ignored = Access::SYNTHETIC.0 | if self.since(49) { 0 } else { Access::ENUM.0 };
            Access(flags.0 & !ignored) != Access::PUBLIC | Access::STATIC | Access::FINAL
        } else {
            has_two_visibilities(flags) || (flags.is_final() && flags.is_volatile())
        };
        match (self.for_display, is_illegal && !self.options.trusted) {
            (true, _) => Ok(written),
            (_, true) => {
                Err(format_error(format!("Illegal field modifiers in class {}: 0x{:X}", self.name(), flags.0)))
            }
            _ => Ok(flags),
        }
    }

    pub(super) fn method_flags(&self, written: Access, name: &[u8]) -> Parsed<Access> {
        let (flags, is_constructor) = (Access(written.0 & METHOD), name == b"<init>");
        if self.for_display {
            return Ok(written);
        }
        if name == b"<clinit>" {
            ensure!(self, flags.is_static() || !self.since(51), "Method <clinit> is not static");
            return Ok(Access::STATIC);
        }
        if !self.options.trusted && self.is_illegal_method(flags, is_constructor) {
            let (method, class) = (mutf8::to_str(name), self.name());
            return Err(format_error(format!(
                "Method {method} in class {class} has illegal modifiers: 0x{:X}",
                written.0
            )));
        }
        if is_constructor && self.class.access.is_interface() {
            return Err(format_error(format!(
                "Interface cannot have a method named <init>, class file {}",
                self.name()
            )));
        }
        Ok(flags)
    }

    fn is_illegal_method(&self, flags: Access, is_constructor: bool) -> bool {
        let any = |some: Access| flags.0 & some.0 != 0;
        let is_strict = flags.is_strict() && !self.since(61);
        let needs_body = Access::PRIVATE | Access::STATIC | Access::FINAL | Access::NATIVE;
        if !self.class.access.is_interface() {
            let not_on_constructors =
                Access::STATIC | Access::FINAL | Access::SYNCHRONIZED | Access::NATIVE | Access::ABSTRACT;
            has_two_visibilities(flags)
                || (is_constructor && (any(not_on_constructors) || (self.since(49) && flags.is_bridge())))
                || (flags.is_abstract()
                    && (any(needs_body) || (self.since(49) && (flags.is_synchronized() || is_strict))))
        } else if self.since(52) {
            flags.is_public() == flags.is_private()
                || any(Access::PROTECTED | Access::NATIVE | Access::FINAL | Access::SYNCHRONIZED)
                || (flags.is_abstract() && (any(needs_body) || is_strict))
        } else {
            !flags.is_public()
                || !flags.is_abstract()
                || any(Access::STATIC | Access::FINAL | Access::NATIVE)
                || (self.since(49) && any(Access::PRIVATE | Access::PROTECTED | Access::SYNCHRONIZED | Access::STRICT))
        }
    }
}
