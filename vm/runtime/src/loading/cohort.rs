//! The classes that are unloaded together, and all that is stored for them.
//!
//! A cohort is the classes of one loader, or one hidden class that is not tied to its loader. It lives as long as its
//! *anchor*: the `ClassLoader`, or the hidden class's mirror. An object keeps its class's mirror alive, a mirror its
//! anchor, and an anchor the cohort's constant slots. Those hold the cohort's mirrors, and the mirrors of the classes
//! that it refers to. So ordinary tracing decides what can be unloaded.

use std::sync::Arc;

use ijen_abi::{ObjectKind, Ref};
use ijen_classfile::analysis::Flow;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::resolve::Sites;
use crate::{Arena, BootField, ClassRef, ConstantSlot, Handle, JResult, MethodRef, Thread, Weak};

static LOADER_CONSTANTS: BootField = BootField::new("java/lang/ClassLoader", "vmconstants");
static MIRROR_CONSTANTS: BootField = BootField::new("java/lang/Class", "vmconstants");

#[derive(Default)]
pub struct Cohort {
    /// Later cohorts have larger ids. A loader has that of its cohort.
    pub(crate) id: u32,
    /// `None` for the JDK's own loaders, which are never unloaded.
    pub(crate) anchor: Option<Weak>,
    arena: Arena,
    /// Arrays included.
    pub(crate) classes: Mutex<Vec<ClassRef>>,
    constants: Mutex<Constants>,
    pub(crate) sites: Mutex<Sites>,
    pub(crate) flows: Mutex<FxHashMap<MethodRef, Arc<Flow>>>,
}

/// A chain of pinned arrays. The first element of each is the one before it.
#[derive(Default)]
struct Constants {
    newest: Ref,
    length: usize,
    used: usize,
}

impl Cohort {
    pub(super) fn new(id: u32, anchor: Option<Handle>) -> Cohort {
        Cohort { id, anchor: anchor.map(Weak::new), ..Cohort::default() }
    }

    pub fn id(&self) -> u32 {
        self.id
    }

    pub fn arena(&self) -> &Arena {
        &self.arena
    }

    pub fn is_permanent(&self) -> bool {
        self.anchor.is_none()
    }

    /// The pinned objects of a permanent cohort, which has no anchor to hold them.
    pub(crate) fn visit_roots(&self, visit: &mut dyn FnMut(Ref)) {
        if self.is_permanent() {
            visit(self.constants.lock().newest);
            self.classes.lock().iter().for_each(|class| visit(class.header.mirror));
        }
    }

    /// Fails with the length of the array that is full.
    fn take_slot(&self) -> Result<ConstantSlot, usize> {
        let constants = &mut *self.constants.lock();
        if constants.used == constants.length {
            return Err(constants.length);
        }
        constants.used += 1;
        Ok(ConstantSlot::in_array(constants.newest, constants.used - 1))
    }

    fn add_slots(&self, thread: &Thread, array: Handle) {
        let anchor = self.anchor.as_ref().map(|anchor| anchor.handle().expect("a cohort in use is alive"));
        let is_mirror = |anchor: Handle| anchor.class().header.layout.kind == ObjectKind::Mirror;
        let field = anchor.map(|anchor| if is_mirror(anchor) { &MIRROR_CONSTANTS } else { &LOADER_CONSTANTS }.offset());
        let constants = &mut *self.constants.lock();
        // SAFETY: the array does not move, and lives as long as the cohort.
        array.set_element(0, unsafe { thread.root(constants.newest) });
        (constants.newest, constants.length, constants.used) = (array.current(), array.length(), 1);
        if let Some((anchor, field)) = anchor.zip(field) {
            anchor.set_ref(field, Some(array));
        }
    }
}

impl Thread {
    /// A new slot that holds `value` for as long as the cohort lives.
    pub fn new_constant_slot(&mut self, cohort: &Cohort, value: Option<Handle>) -> JResult<ConstantSlot> {
        loop {
            match cohort.take_slot() {
                Ok(slot) => {
                    slot.set(value);
                    return Ok(slot);
                }
                Err(length) => {
                    let array = self.new_pinned_array((2 * length + 3).clamp(5, 509))?;
                    cohort.add_slots(self, array);
                }
            }
        }
    }

    /// Keeps `class` loaded for as long as the cohort lives.
    pub(crate) fn keep_loaded(&mut self, cohort: &Cohort, class: ClassRef) -> JResult<()> {
        if !class.is_permanent {
            self.new_constant_slot(cohort, Some(self.local(class.mirror())))?;
        }
        Ok(())
    }
}
