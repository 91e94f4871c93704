//! Loads, stores, atomic operations, fences and the write barrier.
//!
//! Cranelift keeps accesses in order, and on x86-64 every load acquires and every store releases.

use std::mem::offset_of;

use cranelift_codegen::ir::types::{F32, F64, I8, I8X16, I16, I32, I64};
use cranelift_codegen::ir::{self as clif, AtomicRmwOp, InstBuilder, MemFlagsData};
use cranelift_codegen::isa::CallConv;
use ijen_abi::ThreadHeader;
use ijen_abi::object::array_base;
use ijen_abi::region::{self, CARD_SHIFT, CARDS, DIRTY_CARD};
use ijen_classfile::BasicType;
use ijen_optimizer::ir::{Access, Atomic, Constant, Kernel, Node, Order, Place, Type, Value};

use super::Lowering;
use super::emitter::{MEMORY, Values, passed_type};
use crate::kernels;

/// A copy of a constant number of bytes up to this needs no call.
const MAX_INLINE_COPY: i64 = 64;

/// A place in memory, in the form that folds into an instruction.
#[derive(Clone, Copy)]
pub struct Address {
    pub base: clif::Value,
    pub displacement: i32,
}

/// The integer type of a value's bits in memory.
pub fn bits_type(ty: BasicType) -> clif::Type {
    match ty {
        BasicType::Boolean | BasicType::Byte => I8,
        BasicType::Char | BasicType::Short => I16,
        BasicType::Long | BasicType::Double => I64,
        _ => I32,
    }
}

pub fn element_shift(ty: BasicType) -> u8 {
    bits_type(ty).bytes().ilog2() as u8
}

impl Lowering<'_> {
    pub(super) fn address_of(&mut self, access: Access, node: &Node) -> Address {
        let (offset, displacement) = match access.place {
            Place::Static(offset, _) => (self.out.long(offset.into()), 0),
            Place::Field(offset, ..) => (self.value(node.args[0]), offset as i32),
            Place::Element => return self.element_address(element_shift(access.ty), node.args[0], node.args[1]),
            Place::Offset => {
                let [object, offset] = self.operands(node);
                (self.out.ins().iadd(object, offset), 0)
            }
            Place::Unsafe | Place::Buffer => {
                return Address { base: self.unsafe_address(node.args[0], node.args[1]), displacement: 0 };
            }
        };
        Address { base: self.out.address(offset), displacement }
    }

    fn element_address(&mut self, shift: u8, array: Value, index: Value) -> Address {
        let (array, first) = (self.value(array), array_base(shift) as i32);
        let array = self.out.address(array);
        if let Some(index) = self.graph.as_integer(index).filter(|index| (0..1 << 20).contains(index)) {
            return Address { base: array, displacement: first + ((index as i32) << shift) };
        }
        let (index, offset) = self.uses.split(index);
        let index = self.value(index);
        let index = match self.homes.extended {
            Some((narrow, wide)) if narrow == index => wide,
            _ if offset == 0 => self.homes.extended.insert((index, self.out.widen(index))).1,
            // Without its offset, the index may be negative.
            _ => self.homes.extended.insert((index, self.out.ins().sextend(I64, index))).1,
        };
        let scaled = if shift == 0 { index } else { self.out.ins().ishl_imm_u(index, i64::from(shift)) };
        // Cranelift folds the shift of the first operand, and the array is mostly at hand in full.
        Address { base: self.out.ins().iadd(scaled, array), displacement: first + (offset << shift) }
    }

    /// The address at an offset in an object, or with a null object the offset itself.
    fn unsafe_address(&mut self, object: Value, offset: Value) -> clif::Value {
        let (object, offset) = (self.value(object), self.value(offset));
        let mut start = self.out.address(object);
        if region::base() != 0 {
            start = self.out.ins().select(object, start, object);
        }
        self.out.ins().iadd(start, offset)
    }

    fn pointer(&mut self, address: Address) -> clif::Value {
        let Address { base, displacement } = address;
        if displacement == 0 { base } else { self.out.ins().iadd_imm_s(base, i64::from(displacement)) }
    }

    pub(super) fn load(&mut self, access: Access, node: &Node) -> clif::Value {
        let Address { base, displacement } = self.address_of(access, node);
        let ins = self.out.ins();
        match access.ty {
            BasicType::Boolean => ins.uload8(I32, MEMORY, base, displacement),
            BasicType::Byte => ins.sload8(I32, MEMORY, base, displacement),
            BasicType::Char => ins.uload16(I32, MEMORY, base, displacement),
            BasicType::Short => ins.sload16(I32, MEMORY, base, displacement),
            BasicType::Float => ins.load(F32, MEMORY, base, displacement),
            BasicType::Double => ins.load(F64, MEMORY, base, displacement),
            BasicType::Reference => {
                let compressed = ins.uload32(MEMORY, base, displacement);
                self.out.decompress(compressed)
            }
            _ => ins.load(bits_type(access.ty), MEMORY, base, displacement),
        }
    }

    pub(super) fn store(&mut self, access: Access, node: &Node, needs_barrier: bool) {
        let address = self.address_of(access, node);
        let stored = node.args[access.place.operands()];
        if access.order == Order::Volatile {
            // An exchange is a full fence, and a cheaper one than `mfence`.
            let (pointer, bits) = (self.pointer(address), self.bits_of(stored, access.ty));
            self.out.ins().atomic_rmw(bits_type(access.ty), MEMORY, AtomicRmwOp::Xchg, pointer, bits);
        } else {
            let value =
                if self.graph[stored].ty.is_float() { self.value(stored) } else { self.bits_of(stored, access.ty) };
            self.out.ins().store(MEMORY, value, address.base, address.displacement);
        }
        if needs_barrier {
            self.mark_card(address, stored);
        }
    }

    pub(super) fn atomic(&mut self, op: Atomic, access: Access, node: &Node) -> clif::Value {
        let address = self.address_of(access, node);
        let stored = node.args[node.args.len() - 1];
        let (pointer, bits, ty) = (self.pointer(address), self.bits_of(stored, access.ty), bits_type(access.ty));
        let found = match op {
            Atomic::CompareExchange => {
                let expected = self.bits_of(node.args[access.place.operands()], access.ty);
                self.out.ins().atomic_cas(MEMORY, pointer, expected, bits)
            }
            Atomic::Exchange => self.out.ins().atomic_rmw(ty, MEMORY, AtomicRmwOp::Xchg, pointer, bits),
            Atomic::Add => self.out.ins().atomic_rmw(ty, MEMORY, AtomicRmwOp::Add, pointer, bits),
        };
        self.mark_card(address, stored);
        match access.ty {
            BasicType::Boolean | BasicType::Char => self.out.ins().uextend(I32, found),
            BasicType::Byte | BasicType::Short => self.out.ins().sextend(I32, found),
            BasicType::Float => self.out.ins().bitcast(F32, MemFlagsData::new(), found),
            BasicType::Double => self.out.ins().bitcast(F64, MemFlagsData::new(), found),
            BasicType::Reference => self.out.decompress(found),
            _ => found,
        }
    }

    /// The integer that memory holds for a value.
    pub(super) fn bits_of(&mut self, value: Value, ty: BasicType) -> clif::Value {
        let (passed, wanted) = (self.passed(value), bits_type(ty));
        if let Some(bits) = self.out.known(passed).filter(|_| wanted != I64) {
            return self.out.ins().iconst(wanted, bits & ((1 << wanted.bits()) - 1));
        }
        match self.out.type_of(passed) {
            found if found == wanted => passed,
            F32 | F64 => self.out.ins().bitcast(wanted, MemFlagsData::new(), passed),
            _ => self.out.ins().ireduce(wanted, passed),
        }
    }

    fn mark_card(&mut self, slot: Address, stored: Value) {
        if self.graph[stored].ty == Type::Ref && self.graph.as_constant(stored) != Some(Constant::Null) {
            self.dirty_card(slot);
        }
    }

    fn dirty_card(&mut self, slot: Address) {
        let pointer = self.pointer(slot);
        let offset = self.out.offset(pointer);
        let card = self.out.ins().ushr_imm_u(offset, i64::from(CARD_SHIFT));
        let (card, dirty) = (self.out.address(card), self.out.ins().iconst(I8, i64::from(DIRTY_CARD)));
        self.out.ins().store(MEMORY, dirty, card, CARDS.start as i32);
    }

    pub(super) fn fence(&mut self, order: Order) {
        if order == Order::Volatile {
            // Any locked instruction is a full fence, and a cheaper one than `mfence`.
            let thread = self.out.ins().get_pinned_reg(I64);
            let own_word = self.out.ins().iadd_imm_u(thread, offset_of!(ThreadHeader, result) as i64);
            let zero = self.out.int(0);
            self.out.ins().atomic_rmw(I32, MEMORY, AtomicRmwOp::Add, own_word, zero);
        }
    }

    pub(super) fn thread_reference(&mut self, offset: usize) -> clif::Value {
        let thread = self.out.ins().get_pinned_reg(I64);
        let compressed = self.out.ins().uload32(MEMORY, thread, offset as i32);
        self.out.decompress(compressed)
    }

    /// Moves the widest pieces that fit, the last overlapping the one before. All are loaded before any is stored.
    fn copy_inline(&mut self, from: clif::Value, to: clif::Value, bytes: i32, marks_cards: bool) {
        let ty = [I8X16, I64, I32, I16].into_iter().find(|ty| ty.bytes() as i32 <= bytes).unwrap_or(I8);
        let last = bytes - ty.bytes() as i32;
        let offsets = (0..last).step_by(ty.bytes() as usize).chain([last]);
        let pieces: Values = offsets.clone().map(|offset| self.out.ins().load(ty, MEMORY, from, offset)).collect();
        for (piece, offset) in pieces.into_iter().zip(offsets) {
            self.out.ins().store(MEMORY, piece, to, offset);
        }
        if marks_cards {
            self.dirty_card(Address { base: to, displacement: 0 });
            self.dirty_card(Address { base: to, displacement: bytes - 1 });
        }
    }

    pub(super) fn kernel(&mut self, kernel: Kernel, node: &Node) -> Option<clif::Value> {
        let mut args = Values::new();
        let mut operands = node.args.iter().copied();
        while let Some(operand) = operands.next() {
            args.push(match self.graph[operand].ty {
                Type::Ref => self.unsafe_address(operand, operands.next().expect("an offset follows each object")),
                _ => self.value(operand),
            });
        }
        if matches!(kernel, Kernel::Copy | Kernel::CopyReferences)
            && let Some(bytes @ 1..=MAX_INLINE_COPY) = self.out.known(args[2])
        {
            self.copy_inline(args[0], args[1], bytes as i32, kernel == Kernel::CopyReferences);
            return None;
        }
        let signature = self.out.signature(CallConv::SystemV, &args, passed_type(node.ty));
        let address = self.out.long(kernels::address(kernel, is_x86_feature_detected!("avx2")) as i64);
        let call = self.out.ins().call_indirect(signature, address, &args);
        self.out.result_of(call)
    }
}
