use crate::{Loader, parse};
use ijen_classfile::{Opcode, assemble, disassemble, mutf8, verify};

#[test]
fn errors_name_their_line_or_method() {
    let error = |text: &str| assemble(&format!("class T\nmethod static m ()V\n{text}")).unwrap_err().to_string();
    assert_eq!(error("nop\ngoto away"), "line 4: label `away` is never placed");
    assert_eq!(error("bipush 128"), "line 3: expected a number that fits i8, found `128`");
    assert_eq!(error("iadd 1"), "line 3: expected the end of the line, found `1`");
    assert_eq!(error("ldc \"open"), "line 3: a string is not closed");
    assert_eq!(error("nop\npop\nreturn"), "T.m()V: at 1 (pop): Operand stack underflow: Attempt to pop empty stack.");
    assert_eq!(error("getstatic T f Q\nreturn"), "T.m()V: `Q` is malformed");
}

#[test]
fn a_byte_order_mark_and_carriage_returns_change_nothing() {
    let text = "class T // a comment\nmethod static m ()V\nreturn\n";
    assert_eq!(assemble(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap(), assemble(text).unwrap());
}

#[test]
fn awkward_constants_and_names_survive() {
    let text = r#"class "public"
        method static "a b" ()V
        ldc "\u0000\ud800 é 😀 // \" \\"
        ldc floatbits 0x7fc00001
        ldc -0.0f
        ldc2_w -infd
        ldc2_w -9223372036854775808L
        ldc dynamic _ I invokestatic interface B b ()I [ 1 class [I dynamic x J invokestatic B b ()J [ ] ]
        return"#;
    let bytes = &assemble(text).unwrap()[0].1;
    assert_eq!(assemble(&disassemble(bytes).unwrap()).unwrap()[0].1, *bytes);
    assert!(bytes.windows(5).any(|window| window == mutf8::from_utf16([0, 0xd800])));
}

#[test]
fn jumps_that_do_not_reach_are_widened() {
    let text =
        format!("class T\nmethod static m (I)V\na: iload_0\nifeq b\n{}goto a\nb: return", "nop\n".repeat(40_000));
    let classes = assemble(&text).unwrap();
    let class = parse(&classes[0].1);
    assert_eq!(class.methods[0].code.as_ref().unwrap().bytecode[1..5], [Opcode::Ifne as u8, 0, 8, Opcode::GotoW as u8]);
    assert_eq!(verify(&class, class.name(), &mut Loader(&class, false)), Ok(()));
}
