//! Frameless entries for the common cases of hot native methods. Any other case goes on to the ordinary entry.

use ijen_abi::object::{self, ARRAY_LENGTH_OFFSET, CLASS_OFFSET, HASH_SHIFT, STATUS_OFFSET, reference};
use ijen_abi::{BYTES_PER_POLL, ClassHeader, Intrinsic, ObjectKind, Ref, ThreadHeader, region};
use ijen_classfile::BinaryOp;

use super::{install, preserving};
use crate::masm::Width::W32;
use crate::masm::*;

/// `None` if the intrinsic has no such entry.
pub fn accelerate(intrinsic: Intrinsic, ordinary_entry: usize) -> Option<usize> {
    let emit: fn(&mut Masm, Label) = match intrinsic {
        Intrinsic::HashCode | Intrinsic::IdentityHashCode => identity_hash,
        Intrinsic::RefersTo => refers_to,
        Intrinsic::ArrayCopy => array_copy,
        Intrinsic::ScopedValueCache => |masm, _| masm.load(W32, RESULT, scoped_value_cache()),
        Intrinsic::SetScopedValueCache => |masm, _| masm.store(W32, scoped_value_cache(), ARGUMENTS[1]),
        Intrinsic::LetEscape | Intrinsic::NotifyDebugger => |_, _| {},
        _ => return None,
    };
    let mut masm = Masm::new(256);
    let ordinary = masm.label_at(ordinary_entry);
    masm.restore_region();
    emit(&mut masm, ordinary);
    masm.ret();
    Some(install(masm).address())
}

fn scoped_value_cache() -> Address {
    Address::thread(std::mem::offset_of!(ThreadHeader, scoped_value_cache))
}

fn identity_hash(masm: &mut Masm, ordinary: Label) {
    masm.branch(Test::Equal, W32, ARGUMENTS[1], 0, ordinary);
    masm.load(W32, RESULT, Address::field(ARGUMENTS[1], STATUS_OFFSET));
    masm.binary(BinaryOp::Ushr, W32, RESULT, HASH_SHIFT as i32);
    masm.branch(Test::Equal, W32, RESULT, 0, ordinary);
}

fn refers_to(masm: &mut Masm, _: Label) {
    masm.set_if(Test::Equal, W32, Address::field(ARGUMENTS[1], reference::REFERENT_OFFSET), ARGUMENTS[2], RESULT);
}

fn array_copy(masm: &mut Masm, ordinary: Label) {
    masm.enter_frame();
    preserving(masm, &ARGUMENTS, 0, |masm| masm.call_function(copy_within_class as *const () as usize));
    masm.leave_frame();
    masm.branch(Test::Equal, W32, RESULT, 0, ordinary);
}

/// Copies if the ranges are valid, need no poll and lie in arrays of one class, and answers whether it did.
extern "C" fn copy_within_class(_method: u32, from: Ref, from_index: i32, to: Ref, to_index: i32, length: i32) -> u32 {
    if from.is_null() || to.is_null() || (from_index | to_index | length) < 0 {
        return 0;
    }
    // SAFETY: the references are valid and nothing collects here; a length is read only from an array, and the copy
    // stays within both.
    unsafe {
        let word = |object: Ref, offset: u32| ((object.address() + offset as usize) as *const u32).read();
        let layout = &(*(region::address(word(from, CLASS_OFFSET)) as *const ClassHeader)).layout;
        let fits = |array, index: i32| index as u32 + length as u32 <= word(array, ARRAY_LENGTH_OFFSET);
        let is_array = matches!(layout.kind, ObjectKind::PrimitiveArray | ObjectKind::ObjectArray);
        if !is_array
            || (length as usize) << layout.element_shift > BYTES_PER_POLL
            || word(from, CLASS_OFFSET) != word(to, CLASS_OFFSET)
            || !fits(from, from_index)
            || !fits(to, to_index)
        {
            return 0;
        }
        let shift = layout.element_shift;
        let element =
            |array: Ref, index| array.address() + object::array_base(shift) as usize + ((index as usize) << shift);
        let (source, target, bytes) = (element(from, from_index), element(to, to_index), (length as usize) << shift);
        std::ptr::copy(source as *const u8, target as *mut u8, bytes);
        if layout.kind == ObjectKind::ObjectArray && bytes != 0 {
            ijen_heap::mark_cards(target, bytes);
        }
    }
    1
}
