//! Reads the attributes of the class itself.

use super::attributes::{Known, Owner};
use super::{Parsed, Parser, ensure, flags, format_error};
use crate::reader::Reader;
use crate::{Access, BootstrapMethod, EnclosingMethod, InnerClass, RecordComponent, Tag};

impl<'a> Parser<'a, '_> {
    pub(super) fn class_attributes(&mut self, reader: &mut Reader<'a>) -> Parsed {
        let mut nest_attribute = None;
        let is_synthetic;
        (self.class.metadata, is_synthetic) = self.attributes(reader, Owner::Class, |parser, known, body| {
            if matches!(known, Known::NestHost | Known::NestMembers)
                && let Some(earlier) = nest_attribute.replace(known)
            {
                return Err(parser.malformed(format_args!("Conflicting {earlier:?} and {known:?} attributes")));
            }
            parser.class_attribute(known, body)
        })?;
        if is_synthetic {
            self.class.access = self.class.access | Access::SYNTHETIC;
        }
        ensure!(
            self,
            self.bootstraps_needed <= self.class.bootstrap_methods.len(),
            "Missing BootstrapMethods attribute"
        );
        Ok(())
    }

    fn class_attribute(&mut self, known: Known, body: &mut Reader<'a>) -> Parsed {
        match known {
            Known::SourceFile => {
                let index = body.u16()?;
                ensure!(self, self.is(index, Tag::Utf8), "Invalid SourceFile attribute at constant pool index {index}");
                self.class.source_file = Some(index);
            }
            Known::InnerClasses => self.inner_classes(body)?,
            Known::EnclosingMethod => {
                let (class, method) = (body.u16()?, body.u16()?);
                ensure!(self, class != 0, "Invalid class index in EnclosingMethod attribute");
                ensure!(
                    self,
                    self.is(class, Tag::Class),
                    "Invalid or out-of-bounds class index in EnclosingMethod attribute"
                );
                let is_method = method == 0 || self.is(method, Tag::NameAndType);
                ensure!(self, is_method, "Invalid or out-of-bounds method index in EnclosingMethod attribute");
                self.class.enclosing_method = Some(EnclosingMethod { class, method });
            }
            Known::BootstrapMethods => {
                let count = body.u16()?;
                ensure!(self, self.bootstraps_needed <= count.into(), "Short length on BootstrapMethods");
                (0..count).try_for_each(|_| self.bootstrap_method(body))?
            }
            Known::NestHost => {
                let index = body.u16()?;
                ensure!(self, self.is(index, Tag::Class), "Nest-host class_info_index {index} has bad constant type");
                self.class.nest_host = Some(index);
            }
            Known::NestMembers => {
                self.class.nest_members = self
                    .class_list(body, |index| format!("Nest member class_info_index {index} has bad constant type"))?
            }
            Known::PermittedSubclasses => {
                if self.class.access.is_final() {
                    return Err(format_error(format!(
                        "PermittedSubclasses attribute in final class file {}",
                        self.name()
                    )));
                }
                self.class.permitted_subclasses = Some(self.class_list(body, |index| {
                    format!("Permitted subclass class_info_index {index} has bad constant type")
                })?);
            }
            _ => {
                self.class.record_components =
                    Some((0..body.u16()?).map(|_| self.record_component(body)).collect::<Parsed<_>>()?)
            }
        }
        Ok(())
    }

    fn inner_classes(&mut self, body: &mut Reader<'a>) -> Parsed {
        self.class.inner_classes = body.table()?;
        for InnerClass { inner, outer, name, access } in self.class.inner_classes.iter() {
            ensure!(self, self.is(inner, Tag::Class), "inner_class_info_index {inner} has bad constant type");
            ensure!(
                self,
                outer == 0 || self.is(outer, Tag::Class),
                "outer_class_info_index {outer} has bad constant type"
            );
            let in_array = outer != 0 && self.class.class_name(outer).starts_with(b"[");
            ensure!(self, !in_array, "Outer class is an array class");
            ensure!(self, name == 0 || self.is(name, Tag::Utf8), "inner_name_index {name} has bad constant type");
            ensure!(self, inner != outer, "Class is both outer and inner class");
            self.class_flags(access, flags::INNER_CLASS)?;
        }
        if self.since(49) {
            ensure!(
                self,
                self.duplicate(self.class.inner_classes.iter()).is_none(),
                "Duplicate entry in InnerClasses attribute"
            );
        } else {
            body.take_rest();
        }
        Ok(())
    }

    fn bootstrap_method(&mut self, body: &mut Reader<'a>) -> Parsed {
        let (method, arguments) = (body.u16()?, body.table::<u16>()?);
        ensure!(self, self.is(method, Tag::MethodHandle), "bootstrap_method_index {method} has bad constant type");
        for index in arguments.iter() {
            ensure!(
                self,
                self.class.pool().loadable_kind(index).is_some(),
                "argument_index {index} has bad constant type"
            );
        }
        self.class.bootstrap_methods.push(BootstrapMethod { method, arguments });
        Ok(())
    }

    fn record_component(&mut self, body: &mut Reader<'a>) -> Parsed<RecordComponent<'a>> {
        let (name_index, name) = self.member_text(body, "name in Record attribute")?;
        self.check_field_name(name)?;
        let (descriptor_index, descriptor) = self.member_text(body, "descriptor in Record attribute")?;
        self.check_field_descriptor(name, descriptor)?;
        let (metadata, _) = self.attributes(body, Owner::RecordComponent, |_, _, _| Ok(()))?;
        Ok(RecordComponent { name_index, descriptor_index, metadata })
    }
}
