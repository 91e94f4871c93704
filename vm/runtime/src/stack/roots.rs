//! Which slots of a frame hold references.

use std::cell::Cell;

use ijen_abi::Ref;
use ijen_abi::object::REF_SHIFT;
use ijen_classfile::analysis::Slot;
use ijen_classfile::{BasicType, Instruction, InvokeKind, MethodDescriptor, decode};
use rustc_hash::FxHashMap;

use super::{Frame, TemplateFrame};
use crate::{MethodRef, vm};

/// The references before one instruction. Those in locals count even if they will not be read again, as in HotSpot's
/// interpreter: many a `main` holds a file lock or a weakly registered listener in just that way.
struct RootMap {
    /// Ascending.
    slots: Box<[u32]>,
    /// The first slot of the arguments, if the instruction is a call.
    arguments: u32,
}

impl RootMap {
    fn new(method: MethodRef, bci: u32) -> RootMap {
        let (view, max_locals) = (method.view(), u32::from(method.header.max_locals));
        let flow = method.flow();
        let stack = flow.stack_at(bci);
        let operands = (max_locals..).zip(&stack).filter(|(_, slot)| **slot == Slot::Reference).map(|(index, _)| index);
        let parameter_slots = |index| MethodDescriptor(view.pool.descriptor(index)).parameter_slots();
        let argument_slots = match decode(view.bytecode, bci).0 {
            Instruction::Invoke(kind, index) => parameter_slots(index) + usize::from(kind != InvokeKind::Static),
            Instruction::InvokeDynamic(index) => parameter_slots(index),
            _ => 0,
        };
        RootMap {
            slots: flow.reference_locals(view, bci).map(u32::from).chain(operands).collect(),
            arguments: max_locals + (stack.len() - argument_slots) as u32,
        }
    }
}

/// A slot of a frame that holds a reference.
#[derive(Clone, Copy)]
pub(crate) struct FrameRoot {
    pub(super) address: usize,
    /// It holds the object's offset in the region, as optimized code has it, rather than a [`Ref`].
    pub(super) is_wide: bool,
}

impl FrameRoot {
    #[inline]
    pub(crate) fn visit(self, visit: impl FnOnce(&Cell<Ref>)) {
        // SAFETY: the slot is one of a waiting frame, and a `Ref` is the low half of its slot.
        let (narrow, wide) = unsafe { (&*(self.address as *const Cell<Ref>), &*(self.address as *const Cell<u64>)) };
        if !self.is_wide {
            return visit(narrow);
        }
        let reference = Cell::new(Ref((wide.get() >> REF_SHIFT) as u32));
        visit(&reference);
        wide.set(u64::from(reference.get().0) << REF_SHIFT);
    }
}

/// The maps that have been needed so far.
#[derive(Default)]
pub(crate) struct RootMaps(FxHashMap<(MethodRef, u32), RootMap>);

impl Frame {
    /// The pinned objects that must live as long as the frame, and that might not otherwise.
    pub(crate) fn visit_pinned(self, visit: &mut dyn FnMut(Ref)) {
        match self.template().map(|frame| frame.method().holder()) {
            Some(class) if class.is_permanent => {}
            Some(class) => visit(class.header.mirror),
            None => vm().code.find(self.pc).pinned().iter().copied().for_each(visit),
        }
    }

    pub(crate) fn visit_roots(self, maps: &mut RootMaps, visit: &mut impl FnMut(FrameRoot)) {
        match self.template() {
            Some(frame) => self.visit_template(frame, maps, |slot| {
                visit(FrameRoot { address: frame.slot(slot).as_ptr() as usize, is_wide: false })
            }),
            None => vm().code.find(self.pc).references(self.pc, &mut |offset| {
                visit(FrameRoot { address: self.fp.wrapping_add_signed(offset as isize), is_wide: true })
            }),
        }
    }

    fn visit_template(self, frame: TemplateFrame, maps: &mut RootMaps, mut visit: impl FnMut(u32)) {
        let method = frame.method();
        let Some(bci) = frame.bci() else {
            let mut slot = 0;
            for argument in method.argument_types() {
                if argument == BasicType::Reference {
                    visit(slot);
                }
                slot += argument.slots() as u32;
            }
            return;
        };
        let map = maps.0.entry((method, bci)).or_insert_with(|| RootMap::new(method, bci));
        let end = match (frame.is_throwing(), self.calls_java) {
            (true, _) => method.header.max_locals.into(),
            (false, true) => map.arguments,
            (false, false) => u32::MAX,
        };
        map.slots.iter().take_while(|&&slot| slot < end).for_each(|&slot| visit(slot));
    }
}
