//! `Unsafe`'s accesses, and the characters of UTF-16 strings.

use ijen_abi::Intrinsic;
use ijen_classfile::{BasicType, MethodDescriptor};

use crate::builder::Parser;
use crate::builder::calls::Invocation;
use crate::emit::element_offset;
use crate::ir::*;

impl Parser<'_, '_> {
    pub(super) fn memory_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        method: MethodId,
        call: Invocation,
    ) -> Option<Value> {
        use Intrinsic as I;
        let (op, order, operands): (fn(Access) -> Op, _, _) = match intrinsic {
            // As in HotSpot, a loop that says it is waiting reads even a plain field again.
            I::OrderingFence | I::OnSpinWait => return Some(self.e.op(Op::Fence(Order::Ordered), Type::Void, &[])),
            I::FullFence => return Some(self.e.op(Op::Fence(Order::Volatile), Type::Void, &[])),
            I::GetChar | I::PutChar => return Some(self.utf16_char(call)),
            I::UnsafeGet => (Op::Load, Order::Plain, 0),
            I::UnsafeGetVolatile => (Op::Load, Order::Volatile, 0),
            I::UnsafePut => (Op::Store, Order::Plain, 1),
            I::UnsafePutRelease => (Op::Store, Order::Ordered, 1),
            I::UnsafePutVolatile => (Op::Store, Order::Volatile, 1),
            I::GetAndAdd => (|access| Op::Atomic(Atomic::Add, access), Order::Volatile, 1),
            I::GetAndSet => (|access| Op::Atomic(Atomic::Exchange, access), Order::Volatile, 1),
            I::CompareAndSet | I::CompareAndExchange => {
                (|access| Op::Atomic(Atomic::CompareExchange, access), Order::Volatile, 2)
            }
            _ => return None,
        };
        // The overloads with an address or a byte order are written in Java on top of these.
        let &[_, object, offset, ref values @ ..] = call.args else { return None };
        if self.e.graph[object].ty != Type::Ref || values.len() != operands {
            return None;
        }
        let descriptor = MethodDescriptor(self.runtime.method(method).descriptor);
        let ty = descriptor.parameters().nth(2).unwrap_or(descriptor.return_type()).basic_type();
        let (access, mut args, stamp) = self.locate(object, offset, ty, order);
        args.extend(values.iter().copied());
        let found_type = if call.result == Type::Void { Type::Void } else { ty.into() };
        let found = self.e.emit(op(access), found_type, &args, None, stamp);
        Some(match intrinsic {
            I::CompareAndSet => self.e.compare(Relation::Eq, found, values[0]),
            I::UnsafeGet | I::UnsafeGetVolatile if ty == BasicType::Boolean => {
                let is_false = self.e.is_zero(found);
                self.e.not(is_false)
            }
            _ => found,
        })
    }

    /// The most precise place for an object and an offset.
    fn locate(&mut self, object: Value, offset: Value, ty: BasicType, order: Order) -> (Access, Args, Stamp) {
        let stamp = self.e.stamp(object);
        let constant = self.e.graph.as_integer(offset).and_then(|offset| u32::try_from(offset).ok());
        if let (true, Some(class), Some(offset)) = (stamp.non_null, stamp.class, constant)
            && let Some(field) = self.runtime.field_at(class, offset).filter(|field| field.ty.basic_type() == ty)
        {
            let place = self.field_access(&field, false).place;
            return (Access { place, ty, order }, Args::from_slice(&[object]), Stamp::default());
        }
        let place = match self.e.component(object) {
            Some((element, _)) if element != BasicType::Reference => Place::Buffer,
            _ if self.e.is_null(object) => Place::Buffer,
            _ if stamp.non_null => Place::Offset,
            _ => Place::Unsafe,
        };
        (Access { place, ty, order }, Args::from_slice(&[object, offset]), Stamp::default())
    }

    /// `StringUTF16.getChar` and `putChar`, whose callers have checked the index.
    fn utf16_char(&mut self, call: Invocation) -> Value {
        self.null_check(call.args[0]);
        let index = self.e.widen(call.args[1]);
        let bytes = self.e.binary_with(Binary::Shl, index, 1);
        let mut args = Args::from_slice(call.args);
        args[1] = self.e.binary_with(Binary::Add, bytes, element_offset(BasicType::Byte, 0).into());
        let op = if call.result == Type::Void { Op::Store } else { Op::Load };
        self.e.op(op(Access::plain(Place::Buffer, BasicType::Char)), call.result, &args)
    }
}
