//! Reads the constant pool and checks its cross-references, names and descriptors.

use super::names::Flaw;
use super::{Parsed, Parser, ensure, format_error, names};
use crate::reader::{Reader, u16_at};
use crate::{Constant, NameAndType, ReferenceKind, Tag, mutf8};

impl Parser<'_, '_> {
    /// Returns the tag of an entry that only a module may have. What is wrong with it depends on the class's flags.
    pub(super) fn pool(&mut self, reader: &mut Reader) -> Parsed<Option<u8>> {
        let count = usize::from(reader.u16()?);
        ensure!(self, count > 0, "Illegal constant pool size 0");
        let (mut offsets, mut module_tag) = (Vec::with_capacity(count.min(reader.rest.len())), None);
        offsets.push(0);
        while offsets.len() < count {
            offsets.push((self.class.bytes.len() - reader.rest.len()) as u32);
            let byte = reader.u8()?;
            let (size, first_version) = match Tag::from_byte(byte) {
                Tag::Utf8 => {
                    let length = reader.u16()?;
                    let text = reader.take(length.into())?;
                    ensure!(
                        self,
                        self.options.trusted || mutf8::is_valid(text, !self.since(48)),
                        "Illegal UTF8 string in constant pool"
                    );
                    continue;
                }
                Tag::Class | Tag::String => (2, 0),
                Tag::Integer
                | Tag::Float
                | Tag::Fieldref
                | Tag::Methodref
                | Tag::InterfaceMethodref
                | Tag::NameAndType => (4, 0),
                Tag::Long | Tag::Double => {
                    ensure!(self, offsets.len() < count, "Invalid constant pool entry {}", count - 1);
                    offsets.push(0);
                    (8, 0)
                }
                Tag::MethodHandle => (3, 51),
                Tag::MethodType => (2, 51),
                Tag::InvokeDynamic => (4, 51),
                Tag::Dynamic => (4, 55),
                Tag::Module | Tag::Package if self.since(53) => {
                    module_tag.get_or_insert(byte);
                    (2, 0)
                }
                _ => return Err(self.malformed(format_args!("Unknown constant tag {byte}"))),
            };
            ensure!(self, self.since(first_version), "Class file version does not support constant tag {byte}");
            reader.take(size)?;
        }
        self.class.pool_offsets = offsets;
        if !self.options.trusted {
            (1..count as u16).try_for_each(|index| self.check_references(index))?;
            (1..count as u16).try_for_each(|index| self.check_spelling(index))?;
        }
        Ok(module_tag)
    }

    #[inline]
    fn check_references(&mut self, index: u16) -> Parsed {
        let pool = self.class.pool();
        let expect = |position, tag| {
            let target = pool.operand(index, position);
            ensure!(self, pool.tag(target) == tag, "Invalid constant pool index {target}");
            Ok(())
        };
        match pool.tag(index) {
            Tag::Class | Tag::String | Tag::MethodType | Tag::Module | Tag::Package => expect(0, Tag::Utf8),
            Tag::Fieldref | Tag::Methodref | Tag::InterfaceMethodref => {
                expect(0, Tag::Class).and_then(|()| expect(1, Tag::NameAndType))
            }
            Tag::NameAndType => expect(0, Tag::Utf8).and_then(|()| expect(1, Tag::Utf8)),
            Tag::Dynamic | Tag::InvokeDynamic => {
                let outcome = expect(1, Tag::NameAndType);
                self.bootstraps_needed = self.bootstraps_needed.max(usize::from(pool.operand(index, 0)) + 1);
                outcome
            }
            Tag::MethodHandle => self.check_handle(index),
            _ => Ok(()),
        }
    }

    fn check_handle(&self, index: u16) -> Parsed {
        use ReferenceKind::*;
        let body = self.class.pool().body(index);
        let target = u16_at(body, 1);
        let (is_valid, expected) = match ReferenceKind::from_byte(body[0]) {
            Some(GetField | GetStatic | PutField | PutStatic) => (self.is(target, Tag::Fieldref), "a field"),
            Some(InvokeStatic | InvokeSpecial) if self.since(52) && self.is(target, Tag::InterfaceMethodref) => {
                return Ok(());
            }
            Some(InvokeInterface) => (self.is(target, Tag::InterfaceMethodref), "an interface method"),
            Some(_) => (self.is(target, Tag::Methodref), "a method"),
            None => return Err(self.malformed(format_args!("Bad method handle kind at constant pool index {index}"))),
        };
        if is_valid {
            return Ok(());
        }
        Err(format_error(format!(
            "Invalid constant pool index {target} in class file {} (not {expected})",
            self.name()
        )))
    }

    fn check_spelling(&self, index: u16) -> Parsed {
        let pool = self.class.pool();
        let name_index = |member| pool.operand(pool.operand(member, 1), 0);
        match pool.get(index) {
            Constant::Class(name) => {
                if let Err(flaw) = names::check_class_name(name, !self.since(49)) {
                    self.name_the_flaw(flaw)?;
                    return Err(self.malformed(format_args!("Illegal class name \"{}\"", mutf8::to_str(name))));
                }
            }
            Constant::NameAndType(NameAndType { name, descriptor }) if name.is_empty() || descriptor.is_empty() => {
                let (empty, class) = (pool.operand(index, descriptor.is_empty().into()), self.name());
                return Err(format_error(format!(
                    "Illegal zero length constant pool entry at {empty} in class {class}"
                )));
            }
            Constant::NameAndType(NameAndType { name, descriptor }) if descriptor.starts_with(b"(") => {
                self.check_method_name(name)?;
                self.check_method_descriptor(name, descriptor)?;
            }
            Constant::NameAndType(NameAndType { name, descriptor }) => {
                self.check_field_name(name)?;
                self.check_field_descriptor(name, descriptor)?;
            }
            Constant::Fieldref(_) | Constant::Dynamic(_) if pool.descriptor(index).starts_with(b"(") => {
                let what = if pool.tag(index) == Tag::Dynamic { "CONSTANT_Dynamic" } else { "Field" };
                return self.illegal_signature(what, pool.member_ref(index).name, pool.descriptor(index));
            }
            Constant::Methodref(_) | Constant::InterfaceMethodref(_) | Constant::InvokeDynamic(_)
                if !pool.descriptor(index).starts_with(b"(") =>
            {
                return self.illegal_signature("Method", pool.member_ref(index).name, pool.descriptor(index));
            }
            Constant::Methodref(method) if method.name.starts_with(b"<") => {
                ensure!(self, method.name == b"<init>", "Bad method name at constant pool index {}", name_index(index));
                if !method.descriptor.ends_with(b"V") {
                    return self.illegal_signature("Method", method.name, method.descriptor);
                }
            }
            Constant::MethodHandle { kind, reference } if kind as u8 >= ReferenceKind::InvokeVirtual as u8 => {
                let constructs = pool.member_ref(reference).name == b"<init>";
                let matches =
                    kind == ReferenceKind::InvokeInterface || constructs == (kind == ReferenceKind::NewInvokeSpecial);
                let what = if constructs { "method" } else { "constructor" };
                ensure!(self, matches, "Bad {what} name at constant pool index {}", name_index(reference));
            }
            Constant::MethodType(descriptor) => _ = self.check_method_descriptor(b"type", descriptor)?,
            _ => {}
        }
        Ok(())
    }

    #[cold]
    fn illegal_name(&self, what: &str, name: &[u8]) -> Parsed {
        Err(format_error(format!("Illegal {what} name \"{}\" in class {}", mutf8::to_str(name), self.name())))
    }

    #[cold]
    pub(super) fn illegal_signature<T>(&self, what: &str, name: &[u8], descriptor: &[u8]) -> Parsed<T> {
        let (name, descriptor) = (mutf8::to_str(name), mutf8::to_str(descriptor));
        Err(format_error(format!("{what} \"{name}\" in class {} has illegal signature \"{descriptor}\"", self.name())))
    }

    pub(super) fn check_field_name(&self, name: &[u8]) -> Parsed {
        if self.options.trusted || names::is_field_name(name, !self.since(49)) {
            Ok(())
        } else {
            self.illegal_name("field", name)
        }
    }

    pub(super) fn check_method_name(&self, name: &[u8]) -> Parsed {
        if self.options.trusted || names::is_method_name(name, !self.since(49)) {
            Ok(())
        } else {
            self.illegal_name("method", name)
        }
    }

    /// Fails for the flaws that have a message of their own.
    #[cold]
    fn name_the_flaw(&self, flaw: Flaw) -> Parsed {
        let message = match flaw {
            Flaw::Syntax => return Ok(()),
            Flaw::ClassInDescriptor => "Class name is empty or contains illegal character in descriptor",
            Flaw::TooManyDimensions => "Array type descriptor has more than 255 dimensions",
        };
        Err(self.malformed(format_args!("{message}")))
    }

    pub(super) fn check_field_descriptor(&self, name: &[u8], descriptor: &[u8]) -> Parsed {
        if self.options.trusted {
            return Ok(());
        }
        names::check_field_descriptor(descriptor, !self.since(49)).or_else(|flaw| {
            self.name_the_flaw(flaw)?;
            self.illegal_signature("Field", name, descriptor)
        })
    }

    /// Returns the slots of the parameters.
    pub(super) fn check_method_descriptor(&self, name: &[u8], descriptor: &[u8]) -> Parsed<usize> {
        names::method_descriptor_slots(descriptor, !self.since(49)).or_else(|flaw| {
            self.name_the_flaw(flaw)?;
            self.illegal_signature("Method", name, descriptor)
        })
    }
}
