//! The class, its fields and its methods, as they would be declared.

use crate::constants::{dotted, escape_letter, text};
use crate::page::{put, say};
use crate::signatures::{OBJECT, Signature};
use crate::{Printed, Printer, Visibility};
use ijen_classfile::{Access, Constant, Field, Method, mutf8};

/// The names of the flags from bit 0 up; `-` has none.
const CLASS_FLAGS: &str = "PUBLIC - - - FINAL SUPER - - - INTERFACE ABSTRACT - SYNTHETIC ANNOTATION ENUM MODULE";
const FIELD_FLAGS: &str = "PUBLIC PRIVATE PROTECTED STATIC FINAL - VOLATILE TRANSIENT - - - - SYNTHETIC - ENUM";
const METHOD_FLAGS: &str =
    "PUBLIC PRIVATE PROTECTED STATIC FINAL SYNCHRONIZED BRIDGE VARARGS NATIVE - ABSTRACT STRICT SYNTHETIC";

/// The same for the flags that are keywords.
pub const CLASS_MODIFIERS: &str = "public private protected static final - - - - - abstract";
const FIELD_MODIFIERS: &str = "public private protected static final - volatile transient";
const METHOD_MODIFIERS: &str = "public private protected static final synchronized - - native - abstract strictfp";

pub fn flag_names(bits: u16, names: &'static str) -> impl Iterator<Item = &'static str> {
    names.split(' ').enumerate().filter(move |&(bit, name)| bits >> bit & 1 != 0 && name != "-").map(|(_, name)| name)
}

fn unnamed_flags(access: Access, names: &'static str) -> u16 {
    (0..16).map(|bit| access.0 & 1 << bit).filter(|&flag| flag_names(flag, names).next().is_none()).sum()
}

/// Each keyword followed by a space. An interface is not called abstract.
pub fn modifiers(access: Access, names: &'static str) -> String {
    let bits = if access.is_interface() { access.0 & !Access::ABSTRACT.0 } else { access.0 };
    flag_names(bits, names).flat_map(|name| [name, " "]).collect()
}

impl<'a> Printer<'a> {
    pub fn class_file(&mut self, origin: &str) -> Printed {
        let (class, verbose) = (self.class, self.options.verbose);
        if verbose {
            say!(self, "Classfile {origin}\n  size {} bytes", class.bytes.len());
        }
        if let Some(source) = class.source_file {
            say!(self, "{}Compiled from \"{}\"", if verbose { "  " } else { "" }, self.raw(source));
        }
        let module = class.metadata.attributes.find(self.pool, b"Module").filter(|_| class.access.is_module());
        match module {
            Some(body) => self.module_heading(body)?,
            None => self.class_heading()?,
        }
        if verbose {
            self.summary();
            self.constant_pool();
        }
        say!(self, "{}{{", if verbose { "" } else { " " });
        self.page.depth += 1;
        module.filter(|_| !verbose).map_or(Ok(()), |body| self.module_directives(body))?;
        class.fields.iter().try_for_each(|field| self.field(field))?;
        class.methods.iter().try_for_each(|method| self.method(method))?;
        self.page.depth -= 1;
        if !class.methods.is_empty() {
            self.page.drop_blank_line();
        }
        say!(self, "}}");
        if verbose { self.attributes(class.metadata.attributes, None) } else { Ok(()) }
    }

    fn class_heading(&mut self) -> Printed {
        let (class, is_interface) = (self.class, self.class.access.is_interface());
        let kind = if is_interface { "interface" } else { "class" };
        let access = self.class_access();
        put!(self, "{}{kind} {}", modifiers(access, CLASS_MODIFIERS), dotted(class.name()));
        let (superclass, interfaces, separator) = match class.metadata.signature {
            Some(index) => {
                let mut signature = Signature::new(class.utf8(index), self.options.verbose);
                put!(self, "{}", signature.type_parameters()?);
                let superclass = Some(signature.java_type()?).filter(|name| self.options.verbose || name != OBJECT);
                (superclass, signature.remaining_types()?, ", ")
            }
            None => {
                let interfaces = class.interfaces.iter().map(|index| dotted(class.class_name(index))).collect();
                (class.super_name().map(dotted).filter(|name| name != OBJECT), interfaces, ",")
            }
        };
        if let Some(superclass) = superclass.filter(|_| !is_interface) {
            put!(self, " extends {superclass}");
        }
        if !interfaces.is_empty() {
            put!(self, " {} {}", if is_interface { "extends" } else { "implements" }, interfaces.join(separator));
        }
        Ok(())
    }

    /// The class's flags, after a complaint about any that a class cannot have.
    fn class_access(&mut self) -> Access {
        let stray = unnamed_flags(self.class.access, CLASS_FLAGS);
        if stray != 0 {
            let (depth, release) = (std::mem::take(&mut self.page.depth), self.class.major_version - 44);
            say!(
                self,
                "Error: Access Flags: Unmatched bit position {stray:#x} for location CLASS for class file format RELEASE_{release}"
            );
            self.page.depth = depth;
        }
        Access(self.class.access.0 & !stray)
    }

    fn summary(&mut self) {
        let class = self.class;
        self.page.end_line();
        self.page.depth += 1;
        say!(self, "minor version: {}\nmajor version: {}", class.minor_version, class.major_version);
        self.class_access();
        self.flags(class.access, CLASS_FLAGS);
        for (label, index) in [("this_class", class.this_class), ("super_class", class.super_class.unwrap_or(0))] {
            put!(self, "{label}: #{index}");
            self.end_with_value(index);
        }
        put!(self, "interfaces: {}, fields: {}, ", class.interfaces.len(), class.fields.len());
        say!(self, "methods: {}, attributes: {}", class.methods.len(), class.metadata.attributes.iter().count());
        self.page.depth -= 1;
    }

    fn flags(&mut self, access: Access, names: &'static str) {
        let stray = Some(unnamed_flags(access, names)).filter(|&bits| bits != 0).map(|bits| format!("{bits:#x}"));
        let names: Vec<String> = flag_names(access.0, names).map(|name| format!("ACC_{name}")).chain(stray).collect();
        say!(self, "flags: ({:#06x}) {}", access.0, names.join(", "));
    }

    pub fn shows(&self, access: Access) -> bool {
        let levels = [
            (access.is_public(), Visibility::Public),
            (access.is_protected(), Visibility::Protected),
            (access.is_private(), Visibility::Private),
        ];
        levels.iter().find(|level| level.0).map_or(Visibility::Package, |level| level.1) >= self.options.visibility
    }

    pub fn signature(&self, generic: Option<u16>, descriptor: &'a [u8]) -> Signature<'a> {
        Signature::new(generic.map_or(descriptor, |index| self.pool.utf8(index)), self.options.verbose)
    }

    fn field(&mut self, field: &Field<'a>) -> Printed {
        if !self.shows(field.access) {
            return Ok(());
        }
        let java_type = self.signature(field.metadata.signature, field.descriptor).java_type()?;
        put!(self, "{}{java_type} {}", modifiers(field.access, FIELD_MODIFIERS), text(field.name));
        if let Some(index) = field.constant_value.filter(|_| self.options.constants) {
            match (field.descriptor, self.pool.get(index)) {
                (b"Z", Constant::Integer(value)) => put!(self, " = {}", value == 1),
                (b"C", Constant::Integer(value)) => put!(self, " = {}", literal([value as u16].into_iter(), '\'')),
                (_, Constant::String(string)) => put!(self, " = {}", literal(mutf8::utf16(string), '"')),
                _ => put!(self, " = {}", self.value(index)),
            }
        }
        self.begin_details(field.descriptor, field.access, FIELD_FLAGS);
        if self.options.verbose {
            self.attributes(field.metadata.attributes, None)?;
        }
        self.end_details(self.options.verbose);
        Ok(())
    }

    fn method(&mut self, method: &Method<'a>) -> Printed {
        if !self.shows(method.access) {
            return Ok(());
        }
        let mut signature = self.signature(method.metadata.signature, method.descriptor).method()?;
        let has_receiver_and_body =
            !method.access.is_abstract() && !method.access.is_static() && !method.access.is_private();
        let is_default = self.class.access.is_interface() && has_receiver_and_body && self.class.major_version >= 52;
        put!(self, "{}{}", modifiers(method.access, METHOD_MODIFIERS), if is_default { "default " } else { "" });
        if !signature.type_parameters.is_empty() {
            put!(self, "{} ", signature.type_parameters);
        }
        if let Some(last) =
            signature.parameters.last_mut().filter(|last| method.access.is_varargs() && last.ends_with("[]"))
        {
            last.replace_range(last.len() - 2.., "...");
        }
        let parameters = signature.parameters.join(", ");
        match method.name {
            b"<clinit>" => put!(self, "{{}}"),
            b"<init>" => put!(self, "{}({parameters})", dotted(self.class.name())),
            name => put!(self, "{} {}({parameters})", signature.result, text(name)),
        }
        if signature.throws.is_empty() {
            signature.throws = method.exceptions.iter().map(|index| dotted(self.pool.class_name(index))).collect();
        }
        if !method.exceptions.is_empty() {
            put!(self, " throws {}", signature.throws.join(", "));
        }
        self.begin_details(method.descriptor, method.access, METHOD_FLAGS);
        match &method.code {
            _ if self.options.verbose => self.attributes(method.metadata.attributes, Some(method))?,
            Some(code) if self.options.code => self.code(method, code)?,
            _ => {}
        }
        self.end_details(self.options.descriptors);
        Ok(())
    }

    fn begin_details(&mut self, descriptor: &[u8], access: Access, flag_names: &'static str) {
        say!(self, ";");
        self.page.depth += 1;
        if self.options.descriptors {
            say!(self, "descriptor: {}", text(descriptor));
        }
        if self.options.verbose {
            self.flags(access, flag_names);
        }
    }

    fn end_details(&mut self, is_long: bool) {
        self.page.depth -= 1;
        if self.options.code || self.options.lines || is_long {
            self.page.end_line();
        }
    }
}

/// A character or string literal in ASCII.
fn literal(units: impl Iterator<Item = u16>, quote: char) -> String {
    let escape = |unit: u16| match char::from_u32(unit.into()) {
        Some(other @ ('"' | '\'')) if other != quote => other.into(),
        Some(special) if escape_letter(special).is_some() => ['\\'].into_iter().chain(escape_letter(special)).collect(),
        Some(plain @ ' '..='~') => plain.into(),
        _ => format!("\\u{unit:04x}"),
    };
    format!("{quote}{}{quote}", units.map(escape).collect::<String>())
}
