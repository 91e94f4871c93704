//! `MethodHandle.invokeBasic` and the `linkTo` methods: frameless stubs that pick a callee and jump to it.

use std::mem::offset_of;

use ijen_abi::frame::ENTERING;
use ijen_abi::object::CLASS_OFFSET;
use ijen_abi::object::invoke::{DOWNCALL_STUB_OFFSET, FORM_OFFSET, VMENTRY_OFFSET, VMINDEX_OFFSET, VMTARGET_OFFSET};
use ijen_abi::{ClassHeader, Intrinsic, MethodHeader};
use ijen_classfile::BinaryOp;

use crate::convention::{Location, Locations, frame_bytes};
use crate::emitter::POSITION;
use crate::masm::Width::{W32, W64};
use crate::masm::*;
use crate::ops::{callee_entry, find_itable, store_arguments};
use crate::slow_paths::SlowPath;
use crate::step::Shape;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Linker {
    InvokeBasic,
    Static,
    Special,
    Virtual,
    Interface,
    Native,
}

impl Linker {
    pub fn of(intrinsic: Intrinsic) -> Option<Linker> {
        Some(match intrinsic {
            Intrinsic::InvokeBasic => Linker::InvokeBasic,
            Intrinsic::LinkToStatic => Linker::Static,
            Intrinsic::LinkToSpecial => Linker::Special,
            Intrinsic::LinkToVirtual => Linker::Virtual,
            Intrinsic::LinkToInterface => Linker::Interface,
            Intrinsic::LinkToNative => Linker::Native,
            _ => return None,
        })
    }
}

const RECEIVER: Reg = ARGUMENTS[1];
const MEMBER: Reg = RESULT;
const TARGET: Reg = Reg(10);
const CLASS: Reg = Reg(12);
const INTERFACE: Reg = Reg(13);
const TABLE: Reg = Reg(3);

/// The callee of a `linkTo` method does not see the last argument, a `MemberName`, and the caller pops it.
pub fn link_method_handle(masm: &mut Masm, linker: Linker, shape: &Shape) {
    masm.restore_region();
    if linker == Linker::InvokeBasic {
        masm.load(W32, MEMBER, Address::field(RECEIVER, FORM_OFFSET));
        masm.load(W32, MEMBER, Address::field(MEMBER, VMENTRY_OFFSET));
    } else {
        match Locations::of(&shape.0).last().expect("there is a member").2 {
            Location::Reg(reg) => masm.load(W32, MEMBER, reg),
            Location::Stack(index) => masm.load(W32, MEMBER, Address::at(STACK_POINTER, 8 + 8 * index as i32)),
            Location::Float(_) => unreachable!("the member is a reference"),
        }
    }
    if linker == Linker::Native {
        // The last argument is a `NativeEntryPoint`, and the stub builds the frame of this very method.
        return masm.jump_indirect(Address::field(MEMBER, DOWNCALL_STUB_OFFSET));
    }
    masm.load(W32, TARGET, Address::field(MEMBER, VMTARGET_OFFSET));
    if !matches!(linker, Linker::InvokeBasic | Linker::Static) {
        let null = thrower(masm, shape, SlowPath::ThrowNullPointer);
        masm.branch(Test::Equal, W32, RECEIVER, 0, null);
    }
    if matches!(linker, Linker::Virtual | Linker::Interface) {
        select_by_receiver(masm, linker, shape);
    }
    masm.load(W32, CALLEE, TARGET);
    masm.jump_through(callee_entry());
}

fn select_by_receiver(masm: &mut Masm, linker: Linker, shape: &Shape) {
    let (index, selected) = (MEMBER, masm.label());
    masm.load(W32, index, Address::field(MEMBER, VMINDEX_OFFSET));
    masm.branch(Test::Less, W32, index, 0, selected);
    masm.binary(BinaryOp::Shl, W32, index, W32.shift() as i32);
    masm.load(W32, CLASS, Address::field(RECEIVER, CLASS_OFFSET));
    if linker == Linker::Virtual {
        masm.subtract(W32, CLASS, index);
        masm.load(W32, TARGET, Address::meta(CLASS, 0).plus(ClassHeader::vtable_offset(0)));
    } else {
        let missing = masm.cold(|masm| {
            masm.load(W64, RCX, SCRATCH);
            throw(masm, shape, SlowPath::ThrowWrongReceiver);
        });
        masm.load(W32, INTERFACE, Address::meta(TARGET, offset_of!(MethodHeader, holder)));
        // The search overwrites an argument register.
        masm.load(W64, SCRATCH, RCX);
        find_itable(masm, TABLE, CLASS, INTERFACE.into(), missing);
        masm.load(W64, RCX, SCRATCH);
        masm.add(W32, TABLE, index);
        masm.load(W32, TARGET, Address::meta(TABLE, 0));
    }
    masm.bind(selected);
}

fn thrower(masm: &mut Masm, shape: &Shape, path: SlowPath) -> Label {
    masm.cold(|masm| throw(masm, shape, path))
}

/// Only a frame can throw, so the stub gets one like a native method's.
fn throw(masm: &mut Masm, shape: &Shape, path: SlowPath) {
    masm.enter_frame();
    masm.subtract(W64, STACK_POINTER, frame_bytes(shape.slots()) as i32);
    store_arguments(masm, shape);
    masm.store(W32, Address::header(POSITION), ENTERING as i32);
    masm.load(W32, ARGUMENTS[0], CLASS);
    masm.load(W32, ARGUMENTS[1], INTERFACE);
    masm.call_stub(path.stub());
}
