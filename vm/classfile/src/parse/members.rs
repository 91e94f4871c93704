//! Reads fields and methods.

use super::attributes::{Known, Owner};
use super::{Parsed, Parser, ensure};
use crate::reader::Reader;
use crate::{Access, Field, Method, MethodParameter, Row, Table, Tag, mutf8};

/// The smallest field or method, which bounds what a count can make us allocate.
const MEMBER_SIZE: usize = 8;

impl<'a> Parser<'a, '_> {
    /// The index and text of a name or descriptor.
    pub(super) fn member_text(&self, reader: &mut Reader, what: &str) -> Parsed<(u16, &'a [u8])> {
        let index = reader.u16()?;
        let verdict = if what.starts_with("method") { "Illegal" } else { "Invalid" };
        ensure!(self, self.is(index, Tag::Utf8), "{verdict} constant pool index {index} for {what}");
        Ok((index, self.class.utf8(index)))
    }

    fn check_distinct(&self, what: &str, members: impl ExactSizeIterator<Item = [&'a [u8]; 2]>) -> Parsed {
        let Some([name, descriptor]) = self.duplicate(members).map(|member| member.map(mutf8::to_str)) else {
            return Ok(());
        };
        Err(self.malformed(format_args!("Duplicate {what} name \"{name}\" with signature \"{descriptor}\"")))
    }

    pub(super) fn fields(&mut self, reader: &mut Reader<'a>) -> Parsed {
        let count = usize::from(reader.u16()?);
        self.class.fields.reserve_exact(count.min(reader.rest.len() / MEMBER_SIZE));
        for _ in 0..count {
            let field = self.field(reader)?;
            self.class.fields.push(field);
        }
        self.check_distinct("field", self.class.fields.iter().map(|field| [field.name, field.descriptor]))
    }

    fn field(&mut self, reader: &mut Reader<'a>) -> Parsed<Field<'a>> {
        let access = self.field_flags(Access(reader.u16()?))?;
        let (name_index, name) = self.member_text(reader, "field name")?;
        self.check_field_name(name)?;
        let (descriptor_index, descriptor) = self.member_text(reader, "field signature")?;
        self.check_field_descriptor(name, descriptor)?;
        let mut constant_value = None;
        let owner = if access.is_static() || self.for_display { Owner::StaticField } else { Owner::Field };
        let (metadata, is_synthetic) = self.attributes(reader, owner, |parser, _, body| {
            let index = *constant_value.insert(body.u16()?);
            let in_pool = (1..parser.class.pool_offsets.len()).contains(&index.into());
            ensure!(parser, in_pool, "Bad initial value index {index} in ConstantValue attribute");
            ensure!(parser, !descriptor.starts_with(b"["), "Unable to set initial value {index}");
            let tag = match descriptor {
                b"J" => Tag::Long,
                b"F" => Tag::Float,
                b"D" => Tag::Double,
                [_] => Tag::Integer,
                _ => {
                    let is_string = descriptor == b"Ljava/lang/String;" && parser.is(index, Tag::String);
                    ensure!(parser, is_string, "Bad string initial value");
                    Tag::String
                }
            };
            ensure!(parser, parser.is(index, tag), "Inconsistent constant value type");
            Ok(())
        })?;
        let access = if is_synthetic { access | Access::SYNTHETIC } else { access };
        Ok(Field { access, name_index, descriptor_index, name, descriptor, constant_value, metadata })
    }

    pub(super) fn methods(&mut self, reader: &mut Reader<'a>) -> Parsed {
        let count = usize::from(reader.u16()?);
        self.class.methods.reserve_exact(count.min(reader.rest.len() / MEMBER_SIZE));
        for _ in 0..count {
            let method = self.method(reader)?;
            self.class.methods.push(method);
        }
        self.check_distinct("method", self.class.methods.iter().map(|method| [method.name, method.descriptor]))
    }

    fn method(&mut self, reader: &mut Reader<'a>) -> Parsed<Method<'a>> {
        let written = Access(reader.u16()?);
        let (name_index, name) = self.member_text(reader, "method name")?;
        self.check_method_name(name)?;
        let (descriptor_index, descriptor) = self.member_text(reader, "method signature")?;
        let access = self.method_flags(written, name)?;
        let argument_slots = if self.options.trusted { 0 } else { self.argument_slots(access, name, descriptor)? };
        let has_body = !access.is_abstract() && !access.is_native();
        let mut method = Method { access, name_index, descriptor_index, name, descriptor, ..Method::default() };
        let is_synthetic;
        (method.metadata, is_synthetic) = self.attributes(reader, Owner::Method, |parser, known, body| {
            match known {
                Known::Code => {
                    ensure!(parser, has_body, "Code attribute in native or abstract methods");
                    method.code = Some(parser.code(body, argument_slots)?);
                }
                Known::Exceptions => {
                    method.exceptions = parser
                        .class_list(body, |index| format!("Exception name has bad type at constant pool {index}"))?
                }
                Known::MethodParameters => {
                    let count = usize::from(body.u8()?);
                    method.parameters = Some(Table::from_bytes(body.take(count * MethodParameter::SIZE)?));
                }
                Known::AnnotationDefault => method.annotation_default = Some(body.take_rest()),
                _ => method.parameter_annotations = Some(body.take_rest()),
            }
            Ok(())
        })?;
        ensure!(
            self,
            method.code.is_some() == has_body,
            "Absent Code attribute in method that is not native or abstract"
        );
        if is_synthetic {
            method.access = access | Access::SYNTHETIC;
        }
        Ok(method)
    }

    fn argument_slots(&self, access: Access, name: &[u8], descriptor: &[u8]) -> Parsed<usize> {
        let slots = self.check_method_descriptor(name, descriptor)? + usize::from(!access.is_static());
        if (name.starts_with(b"<") && !descriptor.ends_with(b"V"))
            || (name == b"<clinit>" && self.since(51) && descriptor != b"()V")
        {
            return self.illegal_signature("Method", name, descriptor);
        }
        ensure!(self, slots <= 255, "Too many arguments in method signature");
        Ok(slots)
    }

    pub(super) fn class_list(&self, body: &mut Reader<'a>, complaint: fn(u16) -> String) -> Parsed<Table<'a, u16>> {
        let classes: Table<u16> = body.table()?;
        for index in classes.iter() {
            ensure!(self, self.is(index, Tag::Class), "{}", complaint(index));
        }
        Ok(classes)
    }
}
