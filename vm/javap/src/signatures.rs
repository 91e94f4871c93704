//! Generic signatures (JVMS 4.7.9.1) as Java source. A descriptor is a signature without generics.

use crate::constants::dotted;
use crate::{Error, MAX_NESTING, Printed};

const MALFORMED: Error = Error::Malformed("signature");
pub const OBJECT: &str = "java.lang.Object";

pub struct Signature<'a> {
    rest: &'a [u8],
    /// Shows a bound of `Object` too.
    verbose: bool,
}

#[derive(Default)]
pub struct MethodSignature {
    pub type_parameters: String,
    pub parameters: Vec<String>,
    pub result: String,
    pub throws: Vec<String>,
}

impl<'a> Signature<'a> {
    pub fn new(rest: &'a [u8], verbose: bool) -> Self {
        Signature { rest, verbose }
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    fn identifier(&mut self) -> Printed<String> {
        let length = self.rest.iter().position(|byte| b".;<>:".contains(byte)).ok_or(MALFORMED)?;
        Ok(dotted(self.rest.split_off(..length).ok_or(MALFORMED)?))
    }

    pub fn java_type(&mut self) -> Printed<String> {
        self.nested_type(0)
    }

    fn nested_type(&mut self, depth: usize) -> Printed<String> {
        let first = *self.rest.split_off_first().filter(|_| depth <= MAX_NESTING).ok_or(MALFORMED)?;
        Ok(match first {
            b'*' => "?".into(),
            b'+' => format!("? extends {}", self.nested_type(depth + 1)?),
            b'-' => format!("? super {}", self.nested_type(depth + 1)?),
            b'[' => self.nested_type(depth + 1)? + "[]",
            b'L' | b'T' => {
                let mut name = self.identifier()?;
                while !self.eat(b';') {
                    name += &if self.eat(b'<') {
                        format!("<{}>", self.types_until(b'>', depth + 1)?.join(", "))
                    } else if self.eat(b'.') {
                        format!(".{}", self.identifier()?)
                    } else {
                        return Err(MALFORMED);
                    };
                }
                name
            }
            letter => ijen_classfile::BasicType::from_letter(letter).ok_or(MALFORMED)?.name().into(),
        })
    }

    fn types_until(&mut self, end: u8, depth: usize) -> Printed<Vec<String>> {
        std::iter::from_fn(|| (!self.eat(end)).then(|| self.nested_type(depth))).collect()
    }

    /// With their angle brackets; empty if there are none.
    pub fn type_parameters(&mut self) -> Printed<String> {
        if !self.eat(b'<') {
            return Ok(String::new());
        }
        let mut parameters = Vec::new();
        while !self.eat(b'>') {
            let (name, mut bounds) = (self.identifier()?, Vec::new());
            if !self.rest.starts_with(b":") {
                return Err(MALFORMED);
            }
            while self.eat(b':') {
                if !self.rest.starts_with(b":") {
                    bounds.push(self.java_type()?);
                }
            }
            bounds.retain(|bound| self.verbose || bound != OBJECT);
            parameters.push(if bounds.is_empty() { name } else { format!("{name} extends {}", bounds.join(" & ")) });
        }
        Ok(format!("<{}>", parameters.join(", ")))
    }

    /// The types up to the end, each after an optional `^`.
    pub fn remaining_types(&mut self) -> Printed<Vec<String>> {
        std::iter::from_fn(|| (self.eat(b'^') || !self.rest.is_empty()).then(|| self.java_type())).collect()
    }

    pub fn method(mut self) -> Printed<MethodSignature> {
        let type_parameters = self.type_parameters()?;
        let parameters = if self.eat(b'(') { self.types_until(b')', 0)? } else { return Err(MALFORMED) };
        Ok(MethodSignature { type_parameters, parameters, result: self.java_type()?, throws: self.remaining_types()? })
    }
}
