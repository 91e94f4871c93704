//! Class files as input for OpenJDK's asmtools, which jtreg runs on each `.jasm` and `.jcod` file of a test.
//!
//! The output keeps to what asmtools 7 and 8 both read. It is no relative of our own `.jasm` syntax.

mod jasm;
mod obstacles;

use ijen_classfile::symbolic::Class;
use ijen_classfile::{ClassFile, ParseOptions};

use super::quoted;

const BYTES_PER_LINE: usize = 16;

/// The extension and the text of a file from which asmtools makes the class `name`: `jasm` wherever that can say all
/// that the class does, and else `jcod`.
pub fn print(name: &str, bytes: &[u8]) -> (&'static str, String) {
    match expressible(name, bytes) {
        Ok(class) => ("jasm", jasm::class(&class)),
        Err(obstacle) => ("jcod", jcod(name, bytes, &obstacle)),
    }
}

fn expressible(name: &str, bytes: &[u8]) -> Result<Class, String> {
    let options = ParseOptions { preview_enabled: true, ..ParseOptions::default() };
    // The second parse keeps what a JVM has to ignore, since the bug may be that it does not.
    let file = ClassFile::parse(bytes, options).and_then(|_| ClassFile::parse_for_display(bytes));
    let file = file.map_err(|error| format!("a malformed class ({error})"))?;
    let class = Class::read(&file).map_err(|error| format!("malformed code ({error})"))?;
    obstacles::find(name, &file, &class).map_or(Ok(class), |obstacle| Err(obstacle.to_owned()))
}

/// The very bytes, under a listing for people.
fn jcod(name: &str, bytes: &[u8], obstacle: &str) -> String {
    let listing = ijen_classfile::disassemble(bytes).unwrap_or_default();
    let comment = format!("This class is given as bytes, since jasm cannot express {obstacle}.\n\n{listing}");
    // asmtools 7 reads a Unicode escape even in a comment.
    let comment = comment.replace("\\u", "\\ u").replace(|letter: char| letter != '\n' && letter.is_control(), "?");
    let mut text: String =
        comment.trim_end().lines().map(|line| format!("// {line}").trim_end().to_owned() + "\n").collect();
    text += &format!("\nfile {} {{\n", quoted(format!("{name}.class").encode_utf16()));
    for line in bytes.chunks(BYTES_PER_LINE) {
        let numbers: Vec<String> = line.iter().map(|byte| format!("0x{byte:02X}")).collect();
        text += &format!("    {};\n", numbers.join(" "));
    }
    text + "}\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(text: &str) -> Vec<(&'static str, String)> {
        ijen_classfile::assemble(text).unwrap().iter().map(|(name, bytes)| print(name, bytes)).collect()
    }

    /// From `sample.asmtools`, asmtools 7.0 and 8.1 make the classes of `sample.jasm`.
    #[test]
    fn a_sample_of_everything_prints_as_asmtools_reads_it() {
        let texts: Vec<String> = printed(include_str!("sample.jasm")).into_iter().map(|(_, text)| text).collect();
        assert_eq!(texts.join("\n"), include_str!("sample.asmtools"));
    }

    #[test]
    fn a_distant_frame_has_the_extended_form() {
        let text = format!("class A\nmethod static f ()V\niconst_0\nifeq far\n{}far: return", "nop\n".repeat(60));
        assert!(printed(&text)[0].1.contains("L64:\n        stack_frame_type same_ex;"));
    }

    #[test]
    fn handlers_that_jasm_would_reorder_are_kept_as_bytes() {
        let method = "class A\nmethod static f ()V\na: nop\nb: nop\nc: return\nfirst: athrow\nsecond: athrow";
        assert_eq!(printed(&format!("{method}\ncatch any a b second\ncatch any b c first"))[0].0, "jasm");
        let [(extension, text)] = &printed(&format!("{method}\ncatch any a c second\ncatch any b c first"))[..] else {
            panic!("there is one class")
        };
        assert_eq!(*extension, "jcod");
        assert!(text.contains("the order of its exception table") && text.contains("//     athrow"), "{text}");
    }

    #[test]
    fn a_malformed_class_is_kept_as_bytes() {
        let (extension, text) = print("p/A", &[0xca, 0xfe, 0, 1]);
        assert_eq!(extension, "jcod");
        assert!(text.ends_with("\nfile \"p/A.class\" {\n    0xCA 0xFE 0x00 0x01;\n}\n"), "{text}");
    }
}
