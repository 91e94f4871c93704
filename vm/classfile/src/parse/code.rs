//! Reads a `Code` attribute. The instructions themselves are left to the verifier.

use super::attributes::{Known, Owner};
use super::{Parsed, Parser, ensure, format_error};
use crate::reader::Reader;
use crate::{BasicType, Code, LineNumber, LocalVariable, Table, Tag, mutf8};
use std::borrow::Cow;

/// Adds the rows of one more attribute of the same name.
fn concatenate<'a>(rows: &mut Cow<'a, [u8]>, more: &'a [u8]) {
    if rows.is_empty() { *rows = more.into() } else { rows.to_mut().extend(more) }
}

impl<'a> Parser<'a, '_> {
    pub(super) fn code(&mut self, reader: &mut Reader<'a>, argument_slots: usize) -> Parsed<Code<'a>> {
        let mut code = Code { max_stack: reader.u16()?, max_locals: reader.u16()?, ..Code::default() };
        let length = reader.u32()?;
        ensure!(self, argument_slots <= code.max_locals.into(), "Arguments can't fit into locals");
        ensure!(self, (1..=65535).contains(&length), "Invalid method Code length {length}");
        code.bytecode = reader.take(length as usize)?;
        code.handlers = reader.table()?;
        for row in code.handlers.iter() {
            ensure!(self, row.start < row.end && u32::from(row.end) <= length, "Illegal exception table range");
            ensure!(self, u32::from(row.handler) < length, "Illegal exception table handler");
            let is_class = row.catch_type == 0 || self.is(row.catch_type, Tag::Class);
            ensure!(self, is_class, "Catch type in exception table has bad constant type");
        }
        let mut generic_variables = Cow::default();
        let (metadata, _) = self.attributes(reader, Owner::Code, |parser, known, body| {
            match known {
                Known::LineNumberTable => {
                    let lines = body.table::<LineNumber>()?;
                    let in_range = parser.options.trusted || lines.iter().all(|row| u32::from(row.start) < length);
                    ensure!(parser, in_range, "Invalid pc in LineNumberTable");
                    concatenate(&mut code.line_number_bytes, lines.as_bytes());
                }
                Known::LocalVariableTable => {
                    concatenate(&mut code.local_variable_bytes, body.table::<LocalVariable>()?.as_bytes())
                }
                Known::LocalVariableTypeTable => {
                    concatenate(&mut generic_variables, body.table::<LocalVariable>()?.as_bytes())
                }
                _ => code.stack_map = Some(body.take_rest()),
            }
            Ok(())
        })?;
        code.attributes = metadata.attributes;
        if !self.options.trusted {
            self.check_variables(&code, Table::from_bytes(&generic_variables))?;
        }
        Ok(code)
    }

    fn check_variables(&self, code: &Code, generic: Table<LocalVariable>) -> Parsed {
        let plain = code.local_variables();
        plain.iter().try_for_each(|row| self.check_variable(code, row, Known::LocalVariableTable))?;
        generic.iter().try_for_each(|row| self.check_variable(code, row, Known::LocalVariableTypeTable))?;
        if plain.is_empty() || !self.since(49) {
            return Ok(());
        }
        let key = |row| LocalVariable { descriptor: 0, ..row };
        let name = |row: LocalVariable| mutf8::to_str(self.class.utf8(row.name));
        for (rows, attribute) in [(plain, Known::LocalVariableTable), (generic, Known::LocalVariableTypeTable)] {
            if let Some(row) = self.duplicate(rows.iter().map(key)) {
                return Err(
                    self.malformed(format_args!("Duplicated {attribute:?} attribute entry for '{}'", name(row)))
                );
            }
        }
        if !generic.is_empty() {
            let declared: rustc_hash::FxHashSet<_> = plain.iter().map(key).collect();
            if let Some(row) = generic.iter().find(|&row| !declared.contains(&key(row))) {
                let (name, class) = (name(row), self.name());
                return Err(format_error(format!(
                    "LVTT entry for '{name}' in class file {class} does not match any LVT entry"
                )));
            }
        }
        Ok(())
    }

    fn check_variable(&self, code: &Code, row: LocalVariable, attribute: Known) -> Parsed {
        let LocalVariable { start, length, name, descriptor, slot } = row;
        ensure!(self, usize::from(start) < code.bytecode.len(), "Invalid start_pc {start} in {attribute:?}");
        ensure!(
            self,
            usize::from(start) + usize::from(length) <= code.bytecode.len(),
            "Invalid length {length} in {attribute:?}"
        );
        ensure!(self, self.is(name, Tag::Utf8), "Name index {name} in {attribute:?} has bad constant type");
        ensure!(
            self,
            self.is(descriptor, Tag::Utf8),
            "Signature index {descriptor} in {attribute:?} has bad constant type"
        );
        let (name, descriptor) = (self.class.utf8(name), self.class.utf8(descriptor));
        self.check_field_name(name)?;
        let slots = match attribute {
            Known::LocalVariableTable => {
                self.check_field_descriptor(name, descriptor).map(|()| BasicType::of(descriptor).slots())?
            }
            _ => 1,
        };
        ensure!(self, usize::from(slot) + slots <= code.max_locals.into(), "Invalid index {slot} in {attribute:?}");
        Ok(())
    }
}
