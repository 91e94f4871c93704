//! The stubs through which Java code calls C: JNI methods and foreign functions.
//!
//! A stub has a template frame, as any native method does. Its slots are roots, so their addresses serve as `jobject`s.

use std::mem::offset_of;
use std::sync::LazyLock;

use ijen_abi::{ClassHeader, MethodHeader, ThreadHeader, region};
use ijen_classfile::{BasicType, BinaryOp, Kind};
use ijen_runtime::{CCall, Downcall, JniCall, Place, Thread, ThreadState};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{install, preserving};
use crate::interpreter::enter_native_frame;
use crate::masm::Width::{W8, W32, W64};
use crate::masm::*;
use crate::slow_paths::SlowPath;
use crate::step::Shape;

/// C preserves these three.
const FUNCTION: Reg = Reg(13);
const CAPTURED_STATE: Reg = Reg(12);
const RETURN_BUFFER: Reg = Reg(3);

/// The slots after the arguments. The first two look to the walker like the start of an exit frame.
const RETURN_ADDRESS: i32 = 0;
const EXIT_FRAME: i32 = 1;
const HANDLE_MARK: i32 = 2;
const MIRROR: i32 = 3;
const OWN_SLOTS: usize = 4;

/// Equal calls share a stub, which is kept for good.
pub fn c_call_stub(call: CCall) -> usize {
    static STUBS: LazyLock<Mutex<FxHashMap<CCall, usize>>> = LazyLock::new(Mutex::default);
    *STUBS.lock().entry(call).or_insert_with_key(|call| match call {
        CCall::Jni(call) => jni(call),
        CCall::Foreign(call) => downcall(call),
    })
}

fn jni(call: &JniCall) -> usize {
    let (mut integers, mut floats, mut stacked) = (1 + usize::from(call.is_static)..ARGUMENTS.len(), 0.., 0..);
    let mut place_of = |ty: BasicType| {
        let register = match ty {
            BasicType::Float | BasicType::Double => {
                floats.next().filter(|&n| n < FLOAT_ARGUMENT_COUNT.into()).map(Place::Float)
            }
            _ => integers.next().map(Place::Integer),
        };
        register.or_else(|| stacked.next().map(Place::Stack)).expect("the stack has no end")
    };
    let arguments: Vec<_> = call.arguments.iter().map(|&ty| (ty, place_of(ty))).collect();
    let mut stub = Stub::enter(&arguments);
    if call.is_static {
        // A mirror never moves, and the frame keeps it alive.
        stub.masm.load(W32, RAX, Address::meta(CALLEE, offset_of!(MethodHeader, holder)));
        stub.masm.store(W32, stub.own(MIRROR), Address::meta(RAX, offset_of!(ClassHeader, mirror)));
        stub.masm.load_address(ARGUMENTS[1], stub.own(MIRROR));
    }
    stub.move_arguments(&arguments, |masm, to, slot| masm.load_address(to, Address::slot(slot)), |_, _, _| {});
    let environment = Address::thread(ThreadState::JNI_TABLE_OFFSET);
    stub.masm.load_constant(RAX, call.table as i64);
    stub.masm.store(W64, environment, RAX);
    stub.masm.load_address(ARGUMENTS[0], environment);
    stub.masm.load_constant(FUNCTION, call.function as i64);
    stub.suspend();
    stub.masm.call_indirect(FUNCTION);
    stub.resume();
    stub.leave(call.result)
}

fn downcall(call: &Downcall) -> usize {
    let entry_point = (BasicType::Reference, Place::Nowhere);
    let mut stub = Stub::enter(&[&call.arguments[..], &[entry_point]].concat());
    stub.move_arguments(
        &call.arguments,
        |masm, to, _| masm.load_address(to, Address::field(to, 0)),
        |masm, to, slot| masm.add(W64, to, Address::slot(slot + 1)),
    );
    if !call.is_critical {
        stub.suspend();
    }
    // A variadic function wants an upper bound on the vector registers in use.
    stub.masm.load(W32, RAX, i32::from(FLOAT_ARGUMENT_COUNT));
    stub.masm.call_indirect(FUNCTION);
    let has = |wanted| call.arguments.iter().any(|&(_, place)| place == wanted);
    for (place, word) in Place::in_return_buffer(&call.results).filter(|_| has(Place::ReturnBuffer)) {
        let to = Address::at(RETURN_BUFFER, 8 * word as i32);
        match place {
            Place::Integer(index) => stub.masm.store(W64, to, [RAX, RDX][index]),
            Place::Float(index) => stub.masm.store_float(W64, to, FloatReg(index as u8)),
            _ => unreachable!("results come in registers"),
        }
    }
    if has(Place::CapturedState) {
        preserving(&mut stub.masm, &[RESULT], 1, |masm| {
            masm.call_function(errno as *const () as usize);
            masm.store(W32, Address::at(CAPTURED_STATE, 0), RESULT);
        });
    }
    if !call.is_critical {
        stub.resume();
    }
    stub.leave(call.result)
}

extern "C" fn errno() -> i32 {
    std::io::Error::last_os_error().raw_os_error().unwrap_or(0)
}

extern "C" fn await_world(header: &ThreadHeader) {
    // SAFETY: the stub passes its own thread.
    unsafe { Thread::from_header(header) }.resume();
}

struct Stub {
    masm: Masm,
    argument_slots: i32,
}

impl Stub {
    fn enter(arguments: &[(BasicType, Place)]) -> Stub {
        let kind = |ty: BasicType| ty.kind().filter(|&kind| kind != Kind::Reference).unwrap_or(Kind::Int);
        let shape = Shape(arguments.iter().map(|&(ty, _)| kind(ty)).collect());
        let stack_end = |&(_, place): &(_, Place)| if let Place::Stack(index) = place { index + 1 } else { 0 };
        let stacked = arguments.iter().map(stack_end).max().unwrap_or(0);
        Stub { masm: enter_native_frame(&shape, OWN_SLOTS + stacked), argument_slots: shape.slots() as i32 }
    }

    fn own(&self, slot: i32) -> Address {
        Address::slot(self.argument_slots + slot)
    }

    /// The two functions are given a register that holds a reference, and its slot. `if_object` is skipped for null.
    fn move_arguments(
        &mut self,
        arguments: &[(BasicType, Place)],
        if_object: fn(&mut Masm, Reg, i32),
        finally: fn(&mut Masm, Reg, i32),
    ) {
        let (masm, mut next_slot) = (&mut self.masm, 0);
        for &(ty, place) in arguments {
            let (slot, width) = (next_slot, if ty.slots() == 2 { W64 } else { W32 });
            next_slot += ty.slots() as i32;
            let to = match place {
                Place::Integer(index) => ARGUMENTS[index],
                Place::Function => FUNCTION,
                Place::ReturnBuffer => RETURN_BUFFER,
                Place::CapturedState => CAPTURED_STATE,
                Place::Stack(_) => RAX,
                Place::Float(index) => {
                    masm.load_float(width, FloatReg(index as u8), Address::slot(slot));
                    continue;
                }
                Place::Nowhere => continue,
            };
            if ty == BasicType::Reference {
                let null = masm.label();
                masm.load(W32, to, Address::slot(slot));
                masm.branch(Test::Equal, W32, to, 0, null);
                if_object(masm, to, slot);
                masm.bind(null);
                finally(masm, to, slot);
            } else if width == W32 {
                masm.load_signed(W32, to, Address::slot(slot));
            } else {
                masm.load(W64, to, Address::slot(slot));
            }
            if let Place::Stack(index) = place {
                masm.store(W64, Address::at(STACK_POINTER, 8 * index as i32), to);
            }
        }
    }

    /// As [`Thread::suspend`].
    fn suspend(&mut self) {
        let [return_address, exit_frame, mark] = [RETURN_ADDRESS, EXIT_FRAME, HANDLE_MARK].map(|slot| self.own(slot));
        let masm = &mut self.masm;
        masm.store(W64, mark, Address::thread(ThreadState::HANDLE_MARK_OFFSET));
        masm.load_constant(RAX, region::address(region::STUB_CODE.start as u32) as i64);
        masm.store(W64, return_address, RAX);
        masm.store(W64, exit_frame, FRAME_POINTER);
        masm.load_address(RAX, exit_frame);
        masm.store(W64, Address::thread(offset_of!(ThreadHeader, exit_frame)), RAX);
        masm.store(W8, Address::thread(ThreadState::RUNNING_OFFSET), 0);
    }

    /// As [`Thread::resume`]: whoever stops the world sets the limit before it looks whether the thread runs.
    fn resume(&mut self) {
        let (mark, masm) = (self.own(HANDLE_MARK), &mut self.masm);
        let running = masm.label();
        let wait = masm.cold(|masm| {
            preserving(masm, &[RESULT], 1, |masm| {
                masm.load(W64, ARGUMENTS[0], THREAD);
                masm.call_function(await_world as *const () as usize);
            });
            masm.jump(running);
        });
        let throw = masm.cold(|masm| masm.call_stub(SlowPath::Rethrow.stub()));
        x64!(masm; mov ecx, 1; xchg BYTE [r15 + ThreadState::RUNNING_OFFSET as i32], cl);
        masm.branch(Test::Below, W64, STACK_POINTER, Address::thread(offset_of!(ThreadHeader, stack_limit)), wait);
        masm.bind(running);
        masm.store(W64, Address::thread(ThreadState::HANDLE_MARK_OFFSET), mark);
        masm.branch(Test::NotEqual, W32, Address::thread(offset_of!(ThreadHeader, exception)), 0, throw);
    }

    fn leave(self, result: BasicType) -> usize {
        let mut masm = self.masm;
        match result {
            BasicType::Void | BasicType::Long | BasicType::Float | BasicType::Double => {}
            BasicType::Boolean => masm.set_if(Test::NotEqual, W8, RESULT, 0, RESULT),
            BasicType::Reference => {
                let null = masm.label();
                // The low bits of a `jobject` are its kind.
                masm.binary(BinaryOp::And, W64, RESULT, !3);
                masm.branch(Test::Equal, W64, RESULT, 0, null);
                masm.load(W32, RESULT, Address::at(RESULT, 0));
                masm.bind(null);
            }
            _ => masm.load_typed(result, RESULT, RESULT),
        }
        masm.leave_frame();
        masm.ret();
        install(masm).address()
    }
}
