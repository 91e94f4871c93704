//! Class files with one byte changed get the verdict that the real `java` gives them.

use crate::{JDK, LIBRARY, Loader, parse};
use ijen_classfile::analysis::{Flow, Locking, MethodView};
use ijen_classfile::{ClassFile, ParseOptions, Tag, VerifyFailure, disassemble, inline_subroutines, verify};
use std::process::Command;

const MISSING: &str = "java.lang.NoClassDefFoundError";

fn verdict(name: &[u8], bytes: &[u8]) -> String {
    let class = match ClassFile::parse(bytes, ParseOptions { name: Some(name), ..ParseOptions::default() }) {
        Ok(class) => class,
        Err(error) => return error.to_string(),
    };
    // A VM inlines subroutines before it verifies.
    class.methods.iter().for_each(|method| _ = inline_subroutines(&class, method));
    if class.access.is_interface() && class.interfaces.is_empty() && class.super_name() != Some(b"java/lang/Object") {
        return "java.lang.ClassFormatError".into();
    }
    if !class.interfaces.iter().chain(class.super_class).all(|index| LIBRARY.contains_key(class.class_name(index))) {
        return MISSING.into();
    }
    match verify(&class, class.name(), &mut Loader(&class, true)) {
        Err(VerifyFailure::LoadFailed) => return MISSING.into(),
        Err(VerifyFailure::Rejected(error)) => return error.to_string(),
        Ok(()) => {}
    }
    // Whatever verifies must be fit for analysis.
    for method in &class.methods {
        let Some(view) = MethodView::of(class.pool(), method) else { continue };
        let inlined = inline_subroutines(&class, method);
        let view = inlined.as_ref().map_or(view, |code| MethodView {
            bytecode: &code.bytecode,
            handlers: code.handlers(),
            ..view
        });
        let flow = Flow::new(view);
        flow.blocks().iter().filter(|block| block.is_reachable).for_each(|block| _ = flow.state_at(block.start));
        Locking::new(view, &flow);
    }
    "links".into()
}

/// Small classes that another loader may define. Some are relabelled as old versions, which are verified by inference.
fn originals() -> Vec<(&'static [u8], Vec<u8>)> {
    let suitable = LIBRARY.iter().filter(|(name, bytes)| {
        let class = parse(bytes);
        let is_standalone = class.super_name() == Some(b"java/lang/Object") && class.interfaces.is_empty();
        is_standalone
            && name.starts_with(b"sun/")
            && bytes.len() < 6000
            && class.fields.iter().all(|field| !field.access.is_public())
    });
    let relabelled = suitable.zip([69, 49, 69, 50, 69, 46].into_iter().cycle()).map(|((name, bytes), version)| {
        let class = parse(bytes);
        let mut bytes = bytes.clone();
        if (1..class.pool().count()).all(|index| class.pool().tag(index) != Tag::MethodHandle) {
            bytes[7] = version;
        }
        (&name[..], bytes)
    });
    relabelled.collect()
}

#[test]
fn one_changed_byte_gets_the_verdict_of_java() {
    let mut state = 0x2545_f491_4f6c_dd1du64;
    let mut random = |bound: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    };
    let (originals, mut input, mut ours) = (originals(), Vec::new(), Vec::new());
    for _ in 0..20_000 {
        let (name, mut bytes) = originals[random(originals.len())].clone();
        // Most of a class file is text, so half of the changes go to its last third, where the code is.
        let at = bytes.len() - 1 - if random(2) == 0 { random(bytes.len()) } else { random(bytes.len() / 3) };
        bytes[at] = if random(2) == 0 { random(256) as u8 } else { bytes[at] ^ 1 << random(8) };
        ours.push((verdict(name, &bytes), name, at, bytes[7]));
        _ = disassemble(&bytes);
        input.extend([&(name.len() as u16).to_be_bytes(), name, &(bytes.len() as u32).to_be_bytes(), &bytes].concat());
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, input).unwrap();
    let driver = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/classfile/Link.java");
    let output =
        Command::new(JDK.tool("java")).args(["-XX:TieredStopAtLevel=1", driver]).arg(file.path()).output().unwrap();
    let theirs = String::from_utf8(output.stdout).unwrap();
    assert_eq!(theirs.lines().count(), ours.len(), "{}", String::from_utf8_lossy(&output.stderr));
    let class = |verdict: &str| verdict.split(':').next().map(str::to_owned);
    let differences: Vec<String> = std::iter::zip(&ours, theirs.lines())
        // Whether a supertype can be inherited from is for the runtime to say.
        .filter(|(_, theirs)| !theirs.contains("IncompatibleClassChangeError"))
        .filter(|((ours, ..), theirs)| class(ours) != class(theirs))
        .map(|((ours, name, at, version), theirs)| {
            format!("{} v{version} at {at}: {ours:.200?} but {theirs:.200}", name.escape_ascii())
        })
        .collect();
    assert!(differences.len() <= ours.len() / 1000, "{}\n{}", differences.len(), differences.join("\n"));
}
