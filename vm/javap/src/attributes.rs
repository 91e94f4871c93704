//! The attributes of a verbose listing. Each is decoded here, since a VM ignores some and accepts others unchecked.

use crate::declarations::{CLASS_MODIFIERS, flag_names, modifiers};
use crate::page::{put, say};
use crate::{Printed, Printer};
use ijen_classfile::{Attributes, InnerClass, LineNumber, LocalVariable, Method, MethodParameter, Reader, Row, Tag};

impl<'a> Printer<'a> {
    pub fn attributes(&mut self, attributes: Attributes<'a>, method: Option<&Method<'a>>) -> Printed {
        attributes.iter().try_for_each(|(name, body)| self.attribute(&self.raw(name), body, method))
    }

    /// A heading, and indented lines under it.
    pub fn section(&mut self, heading: &str, lines: impl FnOnce(&mut Self) -> Printed) -> Printed {
        say!(self, "{heading}:");
        self.page.depth += 1;
        lines(self)?;
        self.page.depth -= 1;
        Ok(())
    }

    fn rows<T: Row>(&mut self, heading: &str, reader: &mut Reader, mut row: impl FnMut(&mut Self, T)) -> Printed {
        let table = reader.table()?;
        self.section(heading, |this| {
            table.iter().for_each(|each| row(this, each));
            Ok(())
        })
    }

    pub fn attribute(&mut self, name: &str, body: &'a [u8], method: Option<&Method<'a>>) -> Printed {
        let reader = &mut Reader::new(body);
        match (name, method.and_then(|method| Some((method, method.code.as_ref()?)))) {
            ("Code", Some((method, code))) => self.code(method, code)?,
            ("StackMapTable", _) => self.stack_map(body)?,
            ("Deprecated" | "Synthetic", _) => say!(self, "{name}: true"),
            ("ConstantValue" | "NestHost", _) => say!(self, "{name}: {}", self.described(reader.u16()?)),
            ("SourceFile", _) => say!(self, "{name}: \"{}\"", self.raw(reader.u16()?)),
            ("SourceDebugExtension", _) => self.section(name, |this| {
                crate::constants::text(body)
                    .split(['\r', '\n'])
                    .filter(|line| !line.is_empty())
                    .for_each(|line| say!(this, "{line}"));
                Ok(())
            })?,
            ("Signature", _) => {
                let index = reader.u16()?;
                put!(self, "{name}: #{index}");
                self.page.comment();
                say!(self, "{}", self.raw(index));
            }
            ("EnclosingMethod", _) => self.enclosing_method(reader.u16()?, reader.u16()?),
            ("NestMembers" | "PermittedSubclasses", _) => {
                self.rows(name, reader, |this, class| say!(this, "{}", this.value(class)))?
            }
            ("Exceptions", _) => {
                let classes: Vec<String> =
                    reader.table()?.iter().map(|class| self.raw(class).replace('/', ".")).collect();
                say!(self, "{name}:\n  throws {}", classes.join(", "));
            }
            ("LineNumberTable", _) => {
                self.rows(name, reader, |this, row: LineNumber| say!(this, "line {}: {}", row.line, row.start))?
            }
            ("LocalVariableTable" | "LocalVariableTypeTable", _) => {
                say!(self, "{name}:\n  Start  Length  Slot  Name   Signature");
                for LocalVariable { start, length, name, descriptor, slot } in reader.table()?.iter() {
                    say!(
                        self,
                        "  {start:5} {length:7} {slot:5} {:>5}   {}",
                        self.value(name).to_string(),
                        self.value(descriptor)
                    );
                }
            }
            ("MethodParameters", _) => self.method_parameters(reader)?,
            ("InnerClasses", _) => self.inner_classes(reader)?,
            ("BootstrapMethods", _) => self.section(name, |this| this.bootstrap_methods(reader))?,
            ("Record", _) => self.section(name, Self::record_components)?,
            _ if self.annotation_attribute(name, reader)? || self.module_attribute(name, reader)? => {}
            _ => {
                say!(self, "  {name}: length = {:#X} (unknown attribute)", body.len());
                for line in body.chunks(16) {
                    say!(self, "   {}", line.iter().map(|byte| format!("{byte:02X}")).collect::<Vec<_>>().join(" "));
                }
            }
        }
        Ok(())
    }

    fn enclosing_method(&mut self, class: u16, method: u16) {
        put!(self, "EnclosingMethod: #{class}.#{method}");
        self.page.comment();
        put!(self, "{}", self.raw(class).replace('/', "."));
        if self.pool.tag(method) == Tag::NameAndType {
            put!(self, ".{}", self.raw(self.pool.operand(method, 0)));
        }
        self.page.end_line();
    }

    fn method_parameters(&mut self, reader: &mut Reader) -> Printed {
        say!(self, "MethodParameters:\n  {:31}Flags", "Name");
        for _ in 0..reader.u8()? {
            let MethodParameter { name, access } = MethodParameter::read(reader.take(MethodParameter::SIZE)?);
            let name = if name == 0 { "<no name>".into() } else { self.value(name).to_string() };
            let mut flags: Vec<_> =
                flag_names(access.0, "- - - - final - - - - - - - synthetic - - mandated").collect();
            flags.sort_unstable();
            say!(self, "  {name:31}{}", flags.join(" "));
        }
        Ok(())
    }

    fn inner_classes(&mut self, reader: &mut Reader) -> Printed {
        let rows: Vec<InnerClass> = reader.table::<InnerClass>()?.iter().filter(|row| self.shows(row.access)).collect();
        if rows.is_empty() {
            return Ok(());
        }
        self.section("InnerClasses", |this| {
            for InnerClass { inner, outer, name, access } in rows {
                let unless_zero = |index: u16, text: String| if index == 0 { String::new() } else { text };
                put!(this, "{}", modifiers(access, CLASS_MODIFIERS));
                put!(
                    this,
                    "{}#{inner}{};",
                    unless_zero(name, format!("#{name}= ")),
                    unless_zero(outer, format!(" of #{outer}"))
                );
                this.page.comment();
                put!(this, "{}{}", unless_zero(name, format!("{}=", this.raw(name))), this.described(inner));
                say!(this, "{}", unless_zero(outer, format!(" of {}", this.described(outer))));
            }
            Ok(())
        })
    }

    fn bootstrap_methods(&mut self, reader: &mut Reader) -> Printed {
        for number in 0..reader.u16()? {
            let method = reader.u16()?;
            say!(self, "{number}: #{method} {}", self.value(method));
            self.rows("  Method arguments", reader, |this, argument: u16| {
                say!(this, "  #{argument} {}", this.value(argument))
            })?;
        }
        Ok(())
    }

    fn record_components(&mut self) -> Printed {
        for component in self.class.record_components.iter().flatten() {
            let java_type =
                self.signature(component.metadata.signature, self.pool.utf8(component.descriptor_index)).java_type()?;
            say!(
                self,
                "{java_type} {};\n  descriptor: {}",
                self.raw(component.name_index),
                self.raw(component.descriptor_index)
            );
            self.page.depth += 1;
            self.attributes(component.metadata.attributes, None)?;
            self.page.depth -= 1;
            self.page.end_line();
        }
        Ok(())
    }
}
