//! Keeps scoped values right when a stack overflow stops the library from undoing a binding.
//!
//! The thread then forgets its bindings, and the library asks for those of the innermost `runWith` still on the stack.

use ijen_abi::Ref;

use crate::{Activation, BootField, Frame, Handle, Thread};

static BINDINGS: BootField = BootField::new("java/lang/Thread", "scopedValueBindings");

/// The local of `runWith` that holds the bindings.
const BINDINGS_LOCAL: u32 = 1;

fn binds(Activation { method, .. }: &Activation) -> bool {
    let holders: [&[u8]; 2] = [b"java/lang/Thread", b"java/lang/ScopedValue$Carrier"];
    *method.name == *b"runWith" && method.holder().is_boot() && holders.contains(&&*method.holder().name)
}

impl Thread {
    pub(crate) fn forget_scoped_values(&mut self) {
        self.header.scoped_value_cache.set(Ref::NULL);
        self.java_thread().into_iter().for_each(|thread| thread.set_ref(BINDINGS.offset(), None));
    }

    pub fn find_scoped_values(&self) -> Option<Handle> {
        let in_frame = |frame: Frame| {
            let depth = frame.activations().iter().position(binds)?;
            Some(frame.reference_argument(depth, BINDINGS_LOCAL))
        };
        // SAFETY: `runWith` keeps the local alive while its operation runs.
        unsafe { self.root(self.own_frames().find_map(in_frame)?) }
    }
}
