//! The names of the C functions that implement native methods (JNI specification, chapter 2).

use std::fmt::Write;

use ijen_classfile::{MethodDescriptor, mutf8};

/// The short name, then the one that tells overloads apart.
pub fn names(class: &[u8], method: &[u8], descriptor: &[u8]) -> [String; 2] {
    let mut short = String::from("Java_");
    escape(&mut short, class);
    short.push('_');
    escape(&mut short, method);
    let mut long = format!("{short}__");
    MethodDescriptor(descriptor).parameters().for_each(|parameter| escape(&mut long, parameter.0));
    [short, long]
}

fn escape(name: &mut String, text: &[u8]) {
    for unit in mutf8::utf16(text) {
        match u8::try_from(unit) {
            Ok(b'/') => name.push('_'),
            Ok(b'_') => name.push_str("_1"),
            Ok(b';') => name.push_str("_2"),
            Ok(b'[') => name.push_str("_3"),
            Ok(plain) if plain.is_ascii_alphanumeric() => name.push(char::from(plain)),
            _ => _ = write!(name, "_0{unit:04x}"),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn escapes_what_c_cannot_spell() {
        let names = super::names("p/A$é".as_bytes(), b"f_g", b"(I[Lq/B;)V");
        assert_eq!(names, ["Java_p_A_00024_000e9_f_1g", "Java_p_A_00024_000e9_f_1g__I_3Lq_B_2"]);
    }
}
