//! The operations. Each comment starts with the operands in brackets.
//!
//! No operation checks its operands: a guard or branch before it has. Only these leave straight-line execution:
//!
//! | Operation | Collects | Throws | Deoptimizes |
//! |---|---|---|---|
//! | `Guard` | no | no | when it fails |
//! | `Poll`, `New`, `NewArray`, `MonitorEnter` | on the slow path | by deoptimizing with the exception pending | when the slow path finds the code invalidated |
//! | `Call` | yes | as its [`OnThrow`] says | when it returns into invalidated code |

use ijen_classfile::BasicType;

use super::{ClassId, Constant, MethodId, Program, Type};

pub const LOWEST_CACHED: i64 = -128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// In no block: make it where it is used.
    Const(Constant),
    /// A block's parameter.
    Param,
    /// In no block: the name of a removed object in frame states.
    Virtual,

    /// `[x]`
    Unary(Unary),
    /// `[x, y]`, both of the result's type, except that a shift or rotation count is `I32` and taken modulo the width.
    Binary(Binary),
    /// `[x, y]` of one type, to 0 or 1.
    Compare(Relation),
    /// `[condition, if_true, if_false]`
    Select,
    /// `[x, y, z]`: `x * y + z`, rounded once.
    MultiplyAdd,
    /// On lanes of this type.
    Vector(Vector, BasicType),

    /// `[object]` to its class id.
    ClassOf,
    /// `[array]`
    ArrayLength,
    /// `[class id]`: a constant word of the class's header.
    ClassWord(ClassWord),
    /// `[class id, superclass id]` to 0 or 1. Either may be a constant, and the second mostly is.
    IsSubclass,

    /// `[address operands]`. Small integers are extended as their Java type demands.
    Load(Access),
    /// `[address operands, value]`. Small integers are truncated. A reference store marks the slot's card.
    Store(Access),
    /// `[address operands, value]`: a reference store into an object so young that no card needs marking.
    InitializingStore(Access),
    /// `[address operands, value]`, or `[address operands, expected, value]`, to the value found. A full fence. Marks
    /// the card for a reference.
    Atomic(Atomic, Access),
    /// `[]`: keeps memory accesses on their side. Only a `Volatile` fence orders earlier stores before later loads.
    Fence(Order),
    /// `[]`: the reference at this offset in the thread header.
    LoadThread(u32),
    /// `[object]`: does nothing, but the object stays reachable until here.
    KeepAlive,
    /// A call of a routine that neither collects nor throws.
    Kernel(Kernel),

    /// `[class id]` of an initialized, concrete class, to a zeroed instance.
    New,
    /// `[array class id, length]`, the length not negative, to a zeroed array of such elements.
    NewArray(BasicType),
    /// `[object]`. Its state already holds the lock.
    MonitorEnter,
    /// `[object]`, which is the top of the lock stack. Not a safepoint.
    MonitorExit,
    /// `[]`: tests the thread's stack limit.
    Poll,
    /// `[condition]`: deoptimizes unless the condition is as given. Failing without cause is always harmless.
    Guard(bool, Reason),
    /// `[arguments]`
    Call(Callee, OnThrow),
    /// `[]`: takes the pending exception out of the thread.
    Caught,

    /// `[]`: offers escape analysis a state to allocate with. Dropped before the back end.
    Checkpoint,
    /// `[x, y]`: -1, 0 or 1, and the given result for NaN. Lowered before the back end.
    Compare3(i32),
    /// `[object, class id]` to 0 or 1, and the given result for null. Lowered before the back end.
    InstanceOf(bool),
    /// `[class id, value, cache]`: `Integer.valueOf` or `Long.valueOf`, given the class's array of boxes from
    /// [`LOWEST_CACHED`] up. Lowered before the back end.
    Box,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Neg,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    /// To the nearest integer, ties to even.
    Rint,
    /// Like the next two, this gives the type of its operand.
    LeadingZeros,
    TrailingZeros,
    BitCount,
    ReverseBytes,
    /// `I32` to `I32`: sign-extends the low 8 bits.
    ToByte,
    ToShort,
    /// To the node's type as Java converts: sign-extending, truncating, rounding or saturating.
    Convert,
    /// `I32` to `I64`.
    ZeroExtend,
    /// The same bits, between an integer and a float of one width.
    Reinterpret,
}

/// Java's arithmetic. An integer divisor is not zero, and `MIN / -1` wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    /// Of integers only; see [`Kernel::Remainder`].
    Rem,
    MulHigh,
    UnsignedMulHigh,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Ushr,
    RotateLeft,
    /// Signed, or as `Math.min` for floats.
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Vector {
    /// `[array, index]`
    Load,
    /// `[array, index, vector]`
    Store,
    /// `[scalar]`, truncated, in every lane.
    Splat,
    /// `[vector]` to the lane with this index.
    Extract(u32),
    Unary(Unary),
    /// A shift count is a scalar.
    Binary(Binary),
}

impl Vector {
    pub fn result(self, element: BasicType) -> Type {
        match self {
            Vector::Store => Type::Void,
            Vector::Extract(_) => element.into(),
            _ => Type::Vector,
        }
    }
}

/// False if an operand is NaN. References have only `Eq`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Eq,
    Lt,
    /// Of floats only.
    Le,
    /// Unsigned less than.
    Below,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ClassWord {
    /// A `Ref`.
    Mirror,
    /// The id of the component class; zero unless the class is an array class.
    Component,
    /// The id of the class of arrays of this class; zero if it does not exist yet.
    ArrayClass,
    /// The id of what `Class.getSuperclass` gives, or zero.
    Superclass,
    /// One or zero.
    HasFinalizer,
}

/// A read or write of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub place: Place,
    /// A `Boolean` is zero-extended.
    pub ty: BasicType,
    pub order: Order,
}

/// An address, and the operands that it is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// `[object]`: at this offset, in a field that this class declares.
    Field(u32, ClassId, Trust),
    /// `[]`: at this offset in the region.
    Static(u32, Trust),
    /// `[array, index]`, the `I32` index within bounds.
    Element,
    /// `[object, offset]`, the offset an `I64` in bytes. With a null object it is an offset in the region.
    Offset,
    /// `[object, offset]` likewise, but with a null object the offset is an absolute address.
    Unsafe,
    /// As `Unsafe`, where the object is null or an array of primitives, so that no field is there.
    Buffer,
}

impl Place {
    pub fn operands(self) -> usize {
        match self {
            Place::Static(..) => 0,
            Place::Field(..) => 1,
            Place::Element | Place::Offset | Place::Unsafe | Place::Buffer => 2,
        }
    }
}

/// How far the optimizer may rely on a field not changing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trust {
    Mutable,
    /// Only a constructor writes it: not reflection, and not the VM.
    Final,
    /// `@Stable`: constant once it is not zero, and so are the elements of an array in it.
    Stable,
    /// `CallSite.target`, which only the VM changes, after it has discarded the code that depends on it.
    CallSiteTarget,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Plain,
    /// An acquiring load or releasing store: it really happens, and no access moves across it.
    Ordered,
    /// As `Ordered`, and a store is followed by a full fence.
    Volatile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    CompareExchange,
    Exchange,
    Add,
}

/// A leaf routine. Each `Ref` operand is followed by an `I64` byte offset, and the two are passed as one pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kernel {
    /// `[x, y]`: the `%` of `F64` values.
    Remainder,
    /// `[from, to, I64 bytes]`: copies primitives, which may overlap, without tearing an element.
    Copy,
    /// `[from, to, I64 bytes]`: the same for references, and marks the cards.
    CopyReferences,
    /// `[left, right, I64 bytes]` to the `I64` index of the first byte that differs, or -1.
    Mismatch,
    /// `[bytes, I64 count]` to how many come before the first negative one.
    CountPositives,
    /// `[bytes, I64 count, byte]` to the index of its first occurrence, or -1.
    FindByte,
    /// `[bytes, I64 count, other bytes, I64 count]` likewise, the other bytes not empty.
    FindBytes,
    /// `[x, I64 length, y, I64 length, product, I64 length]`, all unsigned `int`s with the most significant first.
    Multiply,
    /// `[elements, I64 count, hash]` to the hash continued as by `Arrays.hashCode`. `Boolean` means unsigned bytes.
    Hash(BasicType),
    /// `[bytes, chars, I64 count]`: zero-extends.
    Inflate,
    /// `[chars, bytes, I64 count, mask]`: copies until a char has a bit outside the mask, and gives how many it did.
    Compress,
    /// `[bytes, text, I64 groups, is for URLs]`: turns each three bytes into four symbols, in another array.
    EncodeBase64,
    /// `[text, bytes, I64 groups, is for URLs]`: the reverse, up to a group with anything else. Gives the bytes written.
    DecodeBase64,
    /// `[bytes, I64 count, checksum]` to the checksum continued.
    Crc32,
    /// Likewise by Castagnoli's polynomial, with the bits of both checksums inverted.
    Crc32c,
    /// `[checksum, byte]`
    Crc32Byte,
    /// `[elements, I64 count]`, which are `int`s or `long`s.
    Sort(BasicType),
    /// A strip of a vector loop, to the `I64` bits of its reduction if it has one.
    Lanes(&'static Program),
}

/// What a call calls. A receiver is never null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    /// Through the method's entry cell.
    Direct(MethodId),
    /// Through the receiver's vtable.
    Virtual(MethodId),
    /// Through the receiver's itable for the method's holder, or `IncompatibleClassChangeError` if it has none.
    Interface(MethodId),
    /// `[word, arguments]`: completes the invoke instruction of the state, given the word from [`Callee::Link`]. It
    /// checks the receiver's class, selects the method and passes the appendix, if there is one.
    Linked,
    /// `[]`: resolves the instruction of the state, and initializes a class if that instruction does. The result is
    /// - for `ldc`, the constant;
    /// - for a field instruction, the `I64` offset in the object, or for a static field in the region;
    /// - for an invoke, an `I64` word of the back end's choice;
    /// - else the id of the class, which for `anewarray` is the array class.
    Link,
    /// `[array class id, lengths]`, outermost first. Checks the lengths.
    NewMultiArray,
    /// Makes and throws an exception, and never returns.
    Raise(Exception),
}

/// An exception that an instruction throws by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Exception {
    /// `[]`
    NullPointer,
    /// `[]`
    DivisionByZero,
    /// `[index, length]`
    IndexOutOfBounds,
    /// `[length]`
    NegativeArraySize,
    /// `[object, class id]`
    ClassCast,
    /// `[value]`
    ArrayStore,
}

/// What happens when a call throws.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OnThrow {
    /// No frame of the state has a handler or a lock: drop the compiled frame.
    Unwind,
    /// Go to the handler of the block's [`Exit::Try`](super::Exit::Try).
    Catch,
    /// Deoptimize with the exception pending, and record a failure for [`Reason::Exception`].
    Deoptimize,
}

/// The speculation that a deoptimization disproves. The runtime records it for the innermost frame's method and
/// bytecode index, and the next compilation does without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    NullCheck,
    BoundsCheck,
    DivisionByZero,
    NegativeArraySize,
    ClassCast,
    ArrayStore,
    /// An object had a class, or was null, against the profile.
    TypeProfile,
    /// A branch went where the profile had never seen it go.
    Unreached,
    Unresolved,
    Exception,
    /// The arguments were outside what an intrinsic handles.
    Intrinsic,
    /// A check that every iteration makes failed before the loop.
    LoopPredicate,
    /// A check that most iterations make failed before the loop.
    ProfilePredicate,
    /// An index would have left its array, had the loop run to its limit.
    RangePredicate,
    /// A loop without a poll had more trips ahead than that allows.
    LongLoop,
}

impl Reason {
    pub const ALL: [Reason; 15] = [
        Reason::NullCheck,
        Reason::BoundsCheck,
        Reason::DivisionByZero,
        Reason::NegativeArraySize,
        Reason::ClassCast,
        Reason::ArrayStore,
        Reason::TypeProfile,
        Reason::Unreached,
        Reason::Unresolved,
        Reason::Exception,
        Reason::Intrinsic,
        Reason::LoopPredicate,
        Reason::ProfilePredicate,
        Reason::RangePredicate,
        Reason::LongLoop,
    ];
}

impl Op {
    /// What a store and a load of this type do to an `I32`: an operation, and its second operand if it has one.
    pub fn narrowing(ty: BasicType) -> Option<(Op, Option<i32>)> {
        match ty {
            BasicType::Boolean => Some((Op::Binary(Binary::And), Some(0xff))),
            BasicType::Char => Some((Op::Binary(Binary::And), Some(0xffff))),
            BasicType::Byte => Some((Op::Unary(Unary::ToByte), None)),
            BasicType::Short => Some((Op::Unary(Unary::ToShort), None)),
            _ => None,
        }
    }

    /// Whether the collector may run in it.
    pub fn is_safepoint(self) -> bool {
        matches!(self, Op::New | Op::NewArray(_) | Op::Box | Op::MonitorEnter | Op::Poll | Op::Call(..))
    }

    pub fn needs_state(self) -> bool {
        self.is_safepoint() || matches!(self, Op::Guard(..) | Op::Checkpoint)
    }

    /// Whether the result depends on the operands alone. It may still rely on a check that comes before it.
    pub fn is_pure(self) -> bool {
        use Op::*;
        matches!(
            self,
            Unary(_)
                | Binary(_)
                | Compare(_)
                | Select
                | MultiplyAdd
                | ClassOf
                | ArrayLength
                | ClassWord(
                    self::ClassWord::Mirror
                        | self::ClassWord::Superclass
                        | self::ClassWord::Component
                        | self::ClassWord::HasFinalizer
                )
                | IsSubclass
                | Compare3(_)
                | InstanceOf(_)
                | Kernel(self::Kernel::Remainder)
        )
    }

    /// Whether it can be dropped when nothing uses its result.
    pub fn is_removable(self) -> bool {
        match self {
            Op::Load(access) => access.order == Order::Plain,
            Op::Param | Op::Box | Op::LoadThread(_) | Op::ClassWord(_) => true,
            Op::Kernel(kernel) => !kernel.writes(),
            _ => self.is_pure(),
        }
    }
}

impl Binary {
    /// Whether the right operand is a count of bits.
    pub fn is_shift(self) -> bool {
        matches!(self, Binary::Shl | Binary::Shr | Binary::Ushr | Binary::RotateLeft)
    }

    pub fn is_division(self) -> bool {
        matches!(self, Binary::Div | Binary::Rem)
    }
}

impl Access {
    pub fn plain(place: Place, ty: BasicType) -> Access {
        Access { place, ty, order: Order::Plain }
    }
}

impl Kernel {
    /// Whether it changes array elements.
    pub fn writes(self) -> bool {
        match self {
            Kernel::Lanes(program) => program.writes(),
            _ => matches!(self, Kernel::Compress | Kernel::DecodeBase64) || self.signature().1 == Type::Void,
        }
    }

    /// The types of the operands and of the result.
    pub fn signature(self) -> (&'static [Type], Type) {
        use Type::{F64, I32, I64, Ref, Void};
        match self {
            Kernel::Remainder => (&[F64, F64], F64),
            Kernel::Copy | Kernel::CopyReferences => (&[Ref, I64, Ref, I64, I64], Void),
            Kernel::Mismatch => (&[Ref, I64, Ref, I64, I64], I64),
            Kernel::CountPositives => (&[Ref, I64, I64], I32),
            Kernel::Sort(_) => (&[Ref, I64, I64], Void),
            Kernel::Crc32Byte => (&[I32, I32], I32),
            Kernel::Lanes(program) => (&program.operands, I64),
            Kernel::Inflate => (&[Ref, I64, Ref, I64, I64], Void),
            Kernel::EncodeBase64 => (&[Ref, I64, Ref, I64, I64, I32], Void),
            Kernel::Compress | Kernel::DecodeBase64 => (&[Ref, I64, Ref, I64, I64, I32], I32),
            Kernel::FindByte | Kernel::Hash(_) | Kernel::Crc32 | Kernel::Crc32c => (&[Ref, I64, I64, I32], I32),
            Kernel::FindBytes => (&[Ref, I64, I64, Ref, I64, I64], I32),
            Kernel::Multiply => (&[Ref, I64, I64, Ref, I64, I64, Ref, I64, I64], Void),
        }
    }
}
