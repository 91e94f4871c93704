//! What the back end asks of the VM, and the routines that its code calls.

use std::sync::atomic::{AtomicI32, AtomicU32, AtomicU64};

use ijen_abi::{ClassHeader, MethodHeader};
use ijen_optimizer::Site;
use ijen_optimizer::ir::{ClassId, Exception, MethodId, ObjectId};

/// The VM, as one compilation's back end sees it. Whatever it hands out lives as long as the code.
pub trait Environment {
    fn class_header(&self, class: ClassId) -> &ClassHeader;
    fn method_header(&self, method: MethodId) -> &MethodHeader;
    fn object_place(&self, object: ObjectId) -> ObjectPlace;
    /// The region offset of a routine's stub.
    fn stub(&self, routine: Routine) -> u32;
    /// A new, empty cell for an unresolved instruction.
    fn link_cell(&self, site: Site) -> &LinkCell;
    /// A counter, if the guard or poll at this instruction is to deoptimize when the counter runs down to zero.
    fn countdown(&self, site: Site) -> Option<&AtomicI32>;
}

/// Where code finds a constant object.
#[derive(Clone, Copy, Debug)]
pub enum ObjectPlace {
    /// It lies at this region offset and never moves.
    Pinned(u32),
    /// The slot at this region offset refers to it.
    Slot(u32),
}

/// A way into the runtime. Each comment starts with the arguments; references are passed compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    /// `[address]`: stops for a safepoint, and throws unless the stack may grow down to that address.
    CheckStack,
    /// `[]`: stops for a safepoint.
    Poll,
    /// `[class id]`
    New,
    /// `[array class id, length]`
    NewArray,
    /// `[object]`
    MonitorEnter,
    /// `[object]`: neither collects nor throws.
    MonitorExit,
    /// `[array class id, number of lengths, address of the first]`. The others follow below it, as in an operand stack.
    NewMultiArray,
    /// `[cell]`: resolves an instruction and returns the word for its [`LinkCell`].
    Link,
    /// `[cell, receiver]` to the id of the method to call, or zero if the receiver is not of the required class.
    /// Neither collects nor throws.
    Select,
    /// `[class id, receiver]`: throws, as the receiver is not of that class.
    RejectReceiver,
    /// Takes the operands of the exception.
    Raise(Exception),
    /// `[exception]`
    Throw,
}

impl Routine {
    /// Whether its stub keeps every register and leaves any result in the thread. The others are called as Java is.
    pub fn preserves_registers(self) -> bool {
        use Routine::*;
        matches!(self, CheckStack | Poll | New | NewArray | MonitorEnter | MonitorExit)
    }
}

/// What an instruction that was unresolved at compile time has resolved to since.
#[derive(Default)]
#[repr(C)]
pub struct LinkCell {
    /// Zero until the instruction needs the runtime no more. Then the bits of the result; but for an `ldc` of a
    /// reference the region offset of a slot that holds it, and for an invoke the address of this cell.
    pub word: AtomicU64,
    /// The method that an invoke calls, or zero if [`Routine::Select`] must decide.
    pub target: AtomicU32,
    /// The class that an invoke requires of its receiver, or zero.
    pub required_class: AtomicU32,
    /// The region offset of the slot with an invoke's appendix. Without one, of any readable word.
    pub appendix: AtomicU32,
}
