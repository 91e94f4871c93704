//! The heap objects that one compilation treats as constants.

use std::cell::Cell;

use ijen_abi::{ObjectKind, Ref, region};
use ijen_codegen::ObjectPlace;
use ijen_optimizer::ir::ObjectId;
use ijen_runtime::{ClassRef, CodeConstants, ConstantSlot, Global, Handle, JResult, Thread};

/// What keeps an object alive.
enum Root {
    Mirror(ClassRef),
    Slot(ConstantSlot),
    /// Most objects are only looked at. Those that the code refers to get a slot later.
    Global(Global),
}

impl Root {
    fn handle(&self) -> Handle {
        match self {
            Root::Mirror(class) => class.mirror(),
            Root::Slot(slot) => slot.get().expect("a constant is not null"),
            Root::Global(global) => global.handle(),
        }
    }

    fn place(&self) -> Option<ObjectPlace> {
        match self {
            Root::Mirror(class) => Some(ObjectPlace::Pinned(region::offset(class.header.mirror.address()))),
            Root::Slot(slot) => Some(ObjectPlace::Slot(slot.offset())),
            Root::Global(_) => None,
        }
    }
}

/// Only [`Objects::class`] and [`Objects::slot`] may be called while the thread is suspended.
#[derive(Default)]
pub struct Objects {
    roots: Vec<(Root, ClassRef)>,
    /// With a slot for each of the `roots`.
    constants: Option<CodeConstants>,
}

impl Objects {
    /// `slot` is one that already holds the object for good.
    pub fn id_of(&mut self, object: Handle, slot: Option<ConstantSlot>) -> ObjectId {
        let index = self.roots.iter().position(|(root, _)| root.handle().is(object)).unwrap_or_else(|| {
            let root = match object.class().header.layout.kind {
                ObjectKind::Mirror => Root::Mirror(object.mirrored_class()),
                _ => slot.map_or_else(|| Root::Global(Global::new(object)), Root::Slot),
            };
            self.roots.push((root, object.class()));
            self.roots.len() - 1
        });
        ObjectId(index as u32)
    }

    pub fn handle(&self, object: ObjectId) -> Handle {
        self.roots[object.index()].0.handle()
    }

    pub fn class(&self, object: ObjectId) -> ClassRef {
        self.roots[object.index()].1
    }

    pub fn slot(&self, object: ObjectId) -> Option<ConstantSlot> {
        if let Root::Slot(slot) = self.roots[object.index()].0 { Some(slot) } else { None }
    }

    /// Where code can find the object. No object may be added after this.
    pub fn place(&mut self, thread: &mut Thread, object: ObjectId) -> JResult<ObjectPlace> {
        let count = self.roots.len();
        let root = &mut self.roots[object.index()].0;
        if let Root::Global(global) = root {
            let constants = match &mut self.constants {
                Some(constants) => constants,
                none => none.insert(CodeConstants::new(thread, count)?),
            };
            *root = Root::Slot(constants.put(object.index(), global.handle()));
        }
        Ok(root.place().expect("the object has a lasting root"))
    }

    /// The classes of the objects, and those that mirrors stand for.
    pub fn classes(&self) -> impl Iterator<Item = ClassRef> {
        self.roots.iter().map(|(root, class)| if let Root::Mirror(mirrored) = root { *mirrored } else { *class })
    }

    pub fn into_places(self) -> (Places, Option<CodeConstants>) {
        (Places(self.roots.iter().map(|(root, _)| root.place()).collect()), self.constants)
    }
}

/// The constants that finished code can refer to.
pub struct Places(Box<[Option<ObjectPlace>]>);

impl Places {
    /// Good until the next collection.
    pub fn reference(&self, object: ObjectId) -> Ref {
        match self.0[object.index()].expect("the back end has asked for the object's place") {
            ObjectPlace::Pinned(offset) => Ref::from_address(region::address(offset)),
            // SAFETY: the slot lives as long as a frame runs the code.
            ObjectPlace::Slot(offset) => unsafe { (*(region::address(offset) as *const Cell<Ref>)).get() },
        }
    }
}
