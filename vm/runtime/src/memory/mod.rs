//! Rust's access to the heap and to the metadata arenas.

mod allocate;
mod arena;
mod code_constants;
mod collect;
mod handle;
mod history;
mod jni_locals;
mod roots;
mod strings;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64};

use parking_lot::Mutex;

pub use arena::Arena;
pub use code_constants::CodeConstants;
pub use handle::{Handle, Primitive, Raw};
pub use history::{Collected, Series};
pub(crate) use jni_locals::JniLocals;
pub(crate) use roots::Slots;
pub use roots::{ConstantSlot, Global, Weak};

use crate::errors::SpareErrors;

#[derive(Default)]
pub(crate) struct Memory {
    strong: Mutex<roots::Slab>,
    weak: Mutex<roots::Slab>,
    interned: Mutex<strings::Interned>,
    pending_references: collect::PendingReferences,
    pub(crate) code_constants: code_constants::Held,
    pub(crate) root_maps: Mutex<crate::stack::RootMaps>,
    pub(crate) spare_errors: OnceLock<SpareErrors>,
    collections: AtomicU64,
    history: Mutex<history::History>,
    stressed: AtomicBool,
}

impl Memory {
    pub(crate) fn forget_root_maps(&self, world: &crate::World) {
        world.threads().for_each(|thread| drop(thread.root_maps.take()));
        *self.root_maps.lock() = Default::default();
    }
}
