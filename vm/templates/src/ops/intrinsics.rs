//! Library methods whose calls are replaced by a few instructions.

use std::mem::offset_of;

use ijen_abi::object::array_base;
use ijen_abi::{ClassHeader, Intrinsic, ThreadHeader};
use ijen_classfile::{BasicType, MethodDescriptor};
use smallvec::SmallVec;

use super::fields::stack_width;
use crate::emitter::{Emitter, Source, Value};
use crate::masm::Width::{W32, W64};
use crate::masm::*;
use crate::step::Op;

/// The template for calls of an intrinsic with this descriptor, if it has one.
pub fn template_for(intrinsic: Intrinsic, descriptor: &[u8]) -> Option<Op> {
    use BasicType::{Boolean, Int, Long, Reference};
    use Intrinsic::*;
    let descriptor = MethodDescriptor(descriptor);
    let parameters: SmallVec<[BasicType; 4]> = descriptor.parameters().map(|ty| ty.basic_type()).collect();
    let result = descriptor.return_type().basic_type();
    let ty = match (intrinsic, &parameters[..]) {
        (GetClass | CurrentThread | CurrentCarrierThread | StrictSqrt | GetChar | OrderingFence | FullFence, _)
        | (FloatToRawIntBits | IntBitsToFloat | DoubleToRawLongBits | LongBitsToDouble, _)
        | (Min | Max, [Int | Long, _])
        | (UnsafeGet | UnsafeGetVolatile, [Reference, Long]) => result,
        (UnsafePut | UnsafePutVolatile | UnsafePutRelease, &[Reference, Long, ty])
        | (CompareAndSet | CompareAndExchange, &[Reference, Long, ty, _]) => ty,
        _ => return None,
    };
    // Booleans would need normalizing.
    (ty != Boolean).then_some(Op::Intrinsic(intrinsic, ty))
}

impl<S: Source> Emitter<S> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, ty: BasicType) {
        use Intrinsic::*;
        match intrinsic {
            GetClass => self.get_class(),
            CurrentThread => self.push_loaded(ty, Address::thread(offset_of!(ThreadHeader, current_thread)), None),
            CurrentCarrierThread => {
                self.push_loaded(ty, Address::thread(offset_of!(ThreadHeader, carrier_thread)), None)
            }
            FloatToRawIntBits | DoubleToRawLongBits => self.raw_bits(stack_width(ty)),
            // Templates take a floating-point value wherever its bits are.
            IntBitsToFloat | LongBitsToDouble => {}
            StrictSqrt => self.square_root(),
            Min => self.choose(Test::Less, stack_width(ty)),
            Max => self.choose(Test::Greater, stack_width(ty)),
            GetChar => self.get_char(),
            UnsafeGet | UnsafeGetVolatile => {
                let address = self.pop_unsafe_address();
                self.push_loaded(ty, Address::at(address, 0), Some(address));
            }
            UnsafePut | UnsafePutRelease | UnsafePutVolatile => {
                let value = self.pop(stack_width(ty));
                let address = self.pop_unsafe_address();
                self.store_with_barrier(ty, Address::at(address, 0), value);
            }
            CompareAndSet | CompareAndExchange => self.compare_and_exchange(ty, intrinsic == CompareAndSet),
            OrderingFence | FullFence => self.skip_call(true, 1),
            _ => unreachable!("{intrinsic:?} has no template"),
        }
        if matches!(intrinsic, UnsafePutVolatile | FullFence) {
            self.masm.fence();
        }
    }

    fn get_class(&mut self) {
        let object = self.pop(W32);
        let (object, class) = (self.non_null(object), self.temporary());
        self.load_class(class, object);
        self.push_loaded(BasicType::Reference, Address::meta(class, offset_of!(ClassHeader, mirror)), Some(class));
    }

    fn raw_bits(&mut self, width: Width) {
        let value = self.pop(width);
        let bits = self.own(value, width);
        if width == W32 {
            self.masm.load_typed(BasicType::Int, bits, bits);
        }
        self.push(width, Value::Reg(bits));
    }

    fn square_root(&mut self) {
        let value = self.pop(W64);
        let reg = self.own_float(value, W64);
        self.masm.square_root(reg);
        self.push(W64, Value::Float(reg));
    }

    /// The second operand if `test` holds between it and the first, else the first.
    fn choose(&mut self, test: Test, width: Width) {
        let (second, first) = (self.pop(width), self.pop(width));
        let (result, second) = (self.own(first, width), self.reg(second, width));
        self.masm.move_if(test, width, (second.into(), result.into()), result, second);
        self.push(width, Value::Reg(result));
    }

    /// The library has checked the bounds.
    fn get_char(&mut self) {
        let (index, bytes) = (self.pop(W32), self.pop(W32));
        let (bytes, index) = (self.reg(bytes, W32), self.reg(index, W32));
        let address = self.masm.element(bytes, index, 1, array_base(0));
        self.push_loaded(BasicType::Char, address, Some(bytes));
    }

    /// Pops an offset, an object or null, and the `Unsafe` itself.
    fn pop_unsafe_address(&mut self) -> Reg {
        let (offset, object) = (self.pop(W64), self.pop(W32));
        self.skip_call(true, 1);
        let address = self.temporary();
        self.load_into(address, object, W32);
        self.masm.decompress(address);
        let offset = self.operand(offset, W64);
        self.masm.add(W64, address, offset);
        address
    }

    fn compare_and_exchange(&mut self, ty: BasicType, answers_success: bool) {
        // With the operands in their slots there are registers enough.
        self.flush();
        let width = stack_width(ty);
        let (new, expected) = (self.pop(width), self.pop(width));
        let slot = Address::at(self.pop_unsafe_address(), 0);
        let (expected, found) = (self.reg(expected, width), self.own(new, width));
        self.masm.compare_and_exchange(width, slot, expected, found, found);
        if ty == BasicType::Reference {
            self.masm.mark_card(slot);
        }
        if answers_success {
            self.masm.set_if(Test::Equal, width, found, expected, found);
        }
        self.push(if answers_success { W32 } else { width }, Value::Reg(found));
    }
}
