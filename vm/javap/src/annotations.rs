//! Annotations (JVMS 4.7.16 to 4.7.22). Each is shown twice: with pool indices, and resolved.

use crate::page::{put, say};
use crate::signatures::Signature;
use crate::{Error, MAX_NESTING, Printed, Printer};
use ijen_classfile::{Constant, Reader};

const MALFORMED: Error = Error::Malformed("annotation");

/// A range of target types: the first one's number, their names, and their operands with the size of each.
type Targets = (u8, &'static str, &'static [(&'static str, usize)]);

const TARGETS: [Targets; 11] = [
    (0x00, "CLASS_TYPE_PARAMETER METHOD_TYPE_PARAMETER", &[("param_index", 1)]),
    (0x10, "CLASS_EXTENDS", &[("type_index", 2)]),
    (0x11, "CLASS_TYPE_PARAMETER_BOUND METHOD_TYPE_PARAMETER_BOUND", &[("param_index", 1), ("bound_index", 1)]),
    (0x13, "FIELD METHOD_RETURN METHOD_RECEIVER", &[]),
    (0x16, "METHOD_FORMAL_PARAMETER", &[("param_index", 1)]),
    (0x17, "THROWS", &[("type_index", 2)]),
    (0x40, "LOCAL_VARIABLE RESOURCE_VARIABLE", &[]),
    (0x42, "EXCEPTION_PARAMETER", &[("exception_index", 2)]),
    (0x43, "INSTANCEOF NEW CONSTRUCTOR_REFERENCE METHOD_REFERENCE", &[("offset", 2)]),
    (
        0x47,
        "CAST CONSTRUCTOR_INVOCATION_TYPE_ARGUMENT METHOD_INVOCATION_TYPE_ARGUMENT",
        &[("offset", 2), ("type_index", 1)],
    ),
    (0x4a, "CONSTRUCTOR_REFERENCE_TYPE_ARGUMENT METHOD_REFERENCE_TYPE_ARGUMENT", &[("offset", 2), ("type_index", 1)]),
];

/// Where a type annotation applies.
fn target(reader: &mut Reader) -> Printed<String> {
    let tag = reader.u8()?;
    let known =
        |(first, names, operands): &Targets| Some((names.split(' ').nth(tag.checked_sub(*first)?.into())?, *operands));
    let (name, operands) = TARGETS.iter().find_map(known).ok_or(MALFORMED)?;
    let mut text = format!(": {name}");
    for (label, size) in operands {
        text += &format!(", {label}={}", if *size == 1 { reader.u8()?.into() } else { reader.u16()? });
    }
    if name.ends_with("VARIABLE") {
        let count = reader.u16()?;
        let range = |_| Ok(format!("start_pc={}, length={}, index={}", reader.u16()?, reader.u16()?, reader.u16()?));
        text += &format!(", {{{}}}", (0..count).map(range).collect::<Printed<Vec<_>>>()?.join("; "));
    }
    let length = usize::from(reader.u8()?);
    let step = |step: &[u8]| match ["ARRAY", "INNER_TYPE", "WILDCARD"].get(usize::from(step[0])) {
        Some(&name) => name.to_owned(),
        None => format!("TYPE_ARGUMENT({})", step[1]),
    };
    if length > 0 {
        text +=
            &format!(", location=[{}]", reader.take(2 * length)?.chunks(2).map(step).collect::<Vec<_>>().join(", "));
    }
    Ok(text)
}

impl Printer<'_> {
    /// Returns whether `name` is that of an annotation attribute.
    pub fn annotation_attribute(&mut self, name: &str, reader: &mut Reader) -> Printed<bool> {
        match name.strip_prefix("RuntimeVisible").or(name.strip_prefix("RuntimeInvisible")).unwrap_or(name) {
            kind @ ("Annotations" | "TypeAnnotations") if kind != name => {
                self.section(name, |this| this.annotations(reader, kind == "TypeAnnotations"))?;
            }
            kind @ "ParameterAnnotations" if kind != name => self.section(name, |this| {
                (0..reader.u8()?).try_for_each(|number| {
                    this.section(&format!("parameter {number}"), |this| this.annotations(reader, false))
                })
            })?,
            "AnnotationDefault" => self.section(name, |this| {
                put!(this, "default_value: ");
                this.twice(reader, "", Self::element)
            })?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn annotations(&mut self, reader: &mut Reader, have_targets: bool) -> Printed {
        for number in 0..reader.u16()? {
            let target = if have_targets { target(reader)? } else { String::new() };
            put!(self, "{number}: ");
            self.twice(reader, &target, Self::annotation)?;
        }
        Ok(())
    }

    fn twice(
        &mut self,
        reader: &mut Reader,
        suffix: &str,
        show: fn(&mut Self, &mut Reader, bool, usize) -> Printed,
    ) -> Printed {
        show(self, &mut { *reader }, false, 0)?;
        say!(self, "{suffix}");
        self.page.depth += 1;
        show(self, reader, true, 0)?;
        self.page.end_line();
        self.page.depth -= 1;
        Ok(())
    }

    fn annotation(&mut self, reader: &mut Reader, resolved: bool, depth: usize) -> Printed {
        let (descriptor, count) = (reader.u16()?, reader.u16()?);
        if !resolved {
            put!(self, "#{descriptor}(");
            for number in 0..count {
                put!(self, "{}#{}=", if number == 0 { "" } else { "," }, reader.u16()?);
                self.element(reader, false, depth + 1)?;
            }
            put!(self, ")");
            return Ok(());
        }
        put!(self, "{}", Signature::new(self.raw(descriptor).as_bytes(), true).java_type()?);
        if count > 0 {
            say!(self, "(");
            self.page.depth += 1;
            for _ in 0..count {
                put!(self, "{}=", self.raw(reader.u16()?));
                self.element(reader, true, depth + 1)?;
                self.page.end_line();
            }
            self.page.depth -= 1;
            put!(self, ")");
        }
        Ok(())
    }

    fn element(&mut self, reader: &mut Reader, resolved: bool, depth: usize) -> Printed {
        let tag = char::from(reader.u8()?);
        if depth > MAX_NESTING {
            return Err(MALFORMED);
        }
        if tag == '@' {
            put!(self, "@");
            return self.annotation(reader, resolved, depth);
        }
        let operand = reader.u16()?;
        match (tag, self.pool.get(operand)) {
            ('[', _) => {
                put!(self, "[");
                for number in 0..operand {
                    put!(self, "{}", if number == 0 { "" } else { "," });
                    self.element(reader, resolved, depth + 1)?;
                }
                put!(self, "]");
            }
            ('e', _) if resolved => put!(self, "{}.{}", self.raw(operand), self.raw(reader.u16()?)),
            ('e', _) => put!(self, "e#{operand}.#{}", reader.u16()?),
            _ if !resolved => put!(self, "{tag}#{operand}"),
            ('B', _) => put!(self, "(byte) {}", self.value(operand)),
            ('S', _) => put!(self, "(short) {}", self.value(operand)),
            ('C', Constant::Integer(unit)) => put!(self, "'{}'", char::from_u32(unit as u16 as u32).unwrap_or('?')),
            ('Z', Constant::Integer(value)) => put!(self, "{}", value != 0),
            ('s', _) => put!(self, "\"{}\"", self.value(operand)),
            ('c', _) => put!(self, "class {}", self.raw(operand)),
            _ => put!(self, "{}", self.value(operand)),
        }
        Ok(())
    }
}
