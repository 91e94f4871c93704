//! The attributes of `module-info.class` (JVMS 4.7.25 to 4.7.27, and those that the JDK's tools add).

use crate::declarations::flag_names;
use crate::page::{put, say};
use crate::{Printed, Printer};
use ijen_classfile::{Reader, Table};

const MODULE_FLAGS: &str = "- - - - - OPEN - - - - - - SYNTHETIC - - MANDATED";
const DIRECTIVE_FLAGS: &str = "- - - - - TRANSITIVE STATIC_PHASE - - - - - SYNTHETIC - - MANDATED";
const RESOLUTION_FLAGS: &str = "DO_NOT_RESOLVE_BY_DEFAULT WARN_DEPRECATED WARN_DEPRECATED_FOR_REMOVAL WARN_INCUBATING";

/// In the order of their tables, each with the word before its targets.
const KEYWORDS: [(&str, &str); 5] =
    [("requires", ""), ("exports", "to"), ("opens", "to"), ("uses", ""), ("provides", "with")];

/// A row of one of the tables, or the module itself.
struct Directive<'a> {
    subject: u16,
    flags: Option<u16>,
    version: Option<u16>,
    targets: Table<'a, u16>,
}

impl<'a> Directive<'a> {
    fn read(reader: &mut Reader<'a>, (keyword, preposition): (&str, &str)) -> Printed<Self> {
        Ok(Directive {
            subject: reader.u16()?,
            flags: (!matches!(keyword, "uses" | "provides")).then(|| reader.u16()).transpose()?,
            version: (keyword == "requires").then(|| reader.u16()).transpose()?,
            targets: if preposition.is_empty() { Table::default() } else { reader.table()? },
        })
    }

    /// The module's own name, flags and version are laid out like a requirement.
    fn heading(reader: &mut Reader<'a>) -> Printed<Self> {
        Directive::read(reader, KEYWORDS[0])
    }
}

impl Printer<'_> {
    pub fn module_heading(&mut self, body: &[u8]) -> Printed {
        let module = Directive::heading(&mut Reader::new(body))?;
        let is_open = flag_names(module.flags.unwrap_or(0), MODULE_FLAGS).any(|flag| flag == "OPEN");
        put!(self, "{}module {}", if is_open { "open " } else { "" }, self.raw(module.subject));
        module
            .version
            .into_iter()
            .filter(|&version| version != 0)
            .for_each(|version| put!(self, "@{}", self.raw(version)));
        Ok(())
    }

    pub fn module_directives(&mut self, body: &[u8]) -> Printed {
        let reader = &mut Reader::new(body);
        Directive::heading(reader)?;
        for (keyword, preposition) in KEYWORDS {
            for _ in 0..reader.u16()? {
                let directive = Directive::read(reader, (keyword, preposition))?;
                let mut words: Vec<_> =
                    flag_names(directive.flags.unwrap_or(0), "- - - - - transitive static").collect();
                words.reverse();
                words.extend((keyword == "provides").then_some(""));
                let name = |index| self.raw(index).replace('/', ".");
                let targets: Vec<String> = directive.targets.iter().map(name).collect();
                put!(
                    self,
                    "{keyword} {}{}",
                    words.iter().flat_map(|word| [word, " "]).collect::<String>(),
                    self.raw(directive.subject).replace('/', ".")
                );
                if !targets.is_empty() {
                    put!(self, " {preposition}\n  {}", targets.join(",\n  "));
                }
                say!(self, ";");
            }
        }
        Ok(())
    }

    /// Returns whether `name` is that of a module attribute.
    pub fn module_attribute(&mut self, name: &str, reader: &mut Reader) -> Printed<bool> {
        match name {
            "Module" => self.section(name, |this| this.module_tables(reader))?,
            "ModuleHashes" => self.section(name, |this| this.module_hashes(reader))?,
            "ModuleMainClass" => self.name_line("ModuleMainClass: ", reader.u16()?),
            "ModuleTarget" => {
                self.section(name, |this| Ok(reader.u16().map(|index| this.name_line("target_platform: ", index))?))?
            }
            "ModulePackages" => self.section(name, |this| {
                reader.table()?.iter().for_each(|package| this.name_line("", package));
                Ok(())
            })?,
            "ModuleResolution" => self.section(name, |this| {
                let flags = reader.u16()?;
                put!(this, "{flags:x}");
                this.page.comment();
                flag_names(flags, RESOLUTION_FLAGS).for_each(|flag| put!(this, " {flag}"));
                this.page.end_line();
                Ok(())
            })?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn name_line(&mut self, label: &str, index: u16) {
        put!(self, "{label}#{index}");
        self.page.comment();
        say!(self, "{}", self.raw(index).replace('/', "."));
    }

    fn count_line(&mut self, reader: &mut Reader, label: &str) -> Printed<u16> {
        let count = reader.u16()?;
        put!(self, "{count}");
        self.page.comment();
        say!(self, "{label}");
        Ok(count)
    }

    fn module_tables(&mut self, reader: &mut Reader) -> Printed {
        self.directive_rows(&Directive::heading(reader)?, MODULE_FLAGS, "");
        for (keyword, preposition) in KEYWORDS {
            let count = self.count_line(reader, keyword)?;
            self.page.depth += 1;
            for _ in 0..count {
                self.directive_rows(&Directive::read(reader, (keyword, preposition))?, DIRECTIVE_FLAGS, preposition);
            }
            self.page.depth -= 1;
        }
        Ok(())
    }

    fn directive_rows(&mut self, directive: &Directive, flags: &'static str, preposition: &str) {
        put!(self, "#{}", directive.subject);
        directive.flags.into_iter().for_each(|bits| put!(self, ",{bits:x}"));
        self.page.comment();
        put!(self, "{}", self.value(directive.subject));
        flag_names(directive.flags.unwrap_or(0), flags).for_each(|flag| put!(self, " ACC_{flag}"));
        if !directive.targets.is_empty() {
            put!(self, " {preposition} ... {}", directive.targets.len());
        }
        self.page.end_line();
        if let Some(version) = directive.version {
            put!(self, "#{version}");
            self.end_with_value(version);
        }
        self.page.depth += 1;
        for target in directive.targets.iter() {
            put!(self, "#{target}");
            self.page.comment();
            say!(self, "... {preposition} {}", self.value(target));
        }
        self.page.depth -= 1;
    }

    fn module_hashes(&mut self, reader: &mut Reader) -> Printed {
        self.name_line("algorithm: ", reader.u16()?);
        for _ in 0..self.count_line(reader, "hashes")? {
            self.name_line("", reader.u16()?);
            let length = reader.u16()?;
            let hash: String = reader.take(length.into())?.iter().map(|byte| format!("{byte:02x}")).collect();
            say!(self, "hash_length: {length}\nhash: [{hash}]");
        }
        Ok(())
    }
}
