//! The verifier never panics, and the analyses that trust it cope with whatever it accepts.

#![no_main]

use ijen_classfile::analysis::{Flow, Locking, MethodView};
use ijen_classfile::{ClassFile, Classes, LoadFailed, ParseOptions, inline_subroutines, instructions, verify};

/// Every class exists and is a `Throwable`, which lets the most code through.
struct Lenient;

impl Classes for Lenient {
    fn is_interface(&mut self, _: &[u8]) -> Result<bool, LoadFailed> {
        Ok(false)
    }

    fn is_subclass(&mut self, name: &[u8], superclass: &[u8]) -> Result<bool, LoadFailed> {
        Ok(name == superclass || self.superclasses(name)?.iter().any(|class| class == superclass))
    }

    fn superclasses(&mut self, name: &[u8]) -> Result<Vec<Vec<u8>>, LoadFailed> {
        let chain = [b"java/lang/Throwable".to_vec(), b"java/lang/Object".to_vec()];
        let above = chain.iter().position(|class| class == name).map_or(0, |position| position + 1);
        Ok(chain[above..].to_vec())
    }

    fn is_protected_elsewhere(&mut self, _: &[u8], _: &[u8], _: &[u8]) -> Result<bool, LoadFailed> {
        Ok(false)
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(class) = ClassFile::parse(bytes, ParseOptions::default()) else { return };
    if verify(&class, class.name(), &mut Lenient).is_err() {
        return;
    }
    for method in &class.methods {
        let inlined = inline_subroutines(&class, method);
        let Some(method) = MethodView::of(class.pool(), method) else { continue };
        let method = match &inlined {
            Some(code) => MethodView { bytecode: &code.bytecode, handlers: code.handlers(), ..method },
            None => method,
        };
        let flow = Flow::new(method);
        std::hint::black_box(Locking::new(method, &flow));
        for (bci, _) in instructions(method.bytecode).filter(|&(bci, _)| flow.is_reachable(bci)) {
            assert!(flow.stack_depth(bci) <= usize::from(method.max_stack));
            assert!(flow.live_locals(bci).all(|(local, _)| local < method.max_locals));
        }
    }
});
