//! Machine code that belongs to no method or instruction.

mod c_calls;
mod call;
mod continuation;
mod elementary;
mod exit;
mod method_handles;
mod natives;

use std::mem::offset_of;
use std::sync::LazyLock;

use ijen_abi::{TYPE_PROFILE_WIDTH, ThreadHeader, TypeProfile, region};

pub use c_calls::c_call_stub;
pub use call::call;
pub use continuation::replace_frames;
pub use elementary::elementary_entry;
pub use exit::{Convention, DeoptimizationStub, Deoptimizer, OnException, deoptimization_stub, exit_stub};
pub use method_handles::{Linker, link_method_handle};
pub use natives::accelerate;

use crate::code::STUB_SPACE;
use crate::emitter::METHOD;
use crate::interpreter::{self, Top};
use crate::masm::Width::{W32, W64};
use crate::masm::*;
use crate::method;
use crate::ops::callee_entry;
use crate::slow_paths::SlowPath;

/// Addresses, but for the region offset of the tables.
pub struct Stubs {
    pub dispatch_tables: u32,
    /// By [`SlowPath`].
    pub slow_paths: [usize; SlowPath::ALL.len()],
    /// By [`Top`]: what a dispatch table holds until the handler is generated.
    pub missing_handler: [usize; Top::ALL.len()],
    /// Goes on in the interpreter as the frame's header says, with the operand stack in its slots.
    pub interpret: usize,
    /// Calls the level 4 code in the thread's `result` on top of the frame, and returns from the frame with its result.
    pub enter_osr: usize,
    /// Throws the pending exception from the frame.
    pub rethrow: usize,
    pub record_type: usize,
    pub entry_return: usize,
    call: usize,
    replace_frames: usize,
    unwind: usize,
}

static STUBS: LazyLock<Stubs> = LazyLock::new(generate);

#[inline]
pub fn stubs() -> &'static Stubs {
    &STUBS
}

pub fn install(masm: Masm) -> Installed {
    masm.install(&STUB_SPACE).unwrap_or_else(|| out_of_stub_space())
}

/// Stubs are made per shape of signature and kept for good, so only some hundred thousand shapes get here.
pub fn out_of_stub_space() -> ! {
    let size = region::STUB_CODE.len() >> 20;
    ijen_runtime::warn(format_args!("the program's kinds of signatures need more than {size} MiB of stubs"));
    std::process::exit(1)
}

fn generate() -> Stubs {
    let mut first = Masm::new(256);
    link(&mut first);
    assert_eq!(region::offset(install(first).address()) as usize, region::STUB_CODE.start);
    let tables = STUB_SPACE.allocate(interpreter::DISPATCH_TABLES_SIZE).expect("the stub space is empty");
    let dispatch_tables = region::offset(tables.as_ptr() as usize);

    let mut masm = Masm::new(4096);
    let unwind = exit::unwind(&mut masm);
    let slow_paths = SlowPath::ALL.map(|path| exit::slow_path(&mut masm, path, unwind));
    let missing_handler = Top::ALL.map(|top| missing_handler(&mut masm, top));
    let interpret = masm.here();
    interpreter::restore_registers(&mut masm);
    interpreter::dispatch(&mut masm, interpreter::dispatch_table(dispatch_tables, Top::InMemory), 0);
    let enter_osr = enter_osr(&mut masm);
    let rethrow = masm.here();
    masm.call(slow_paths[SlowPath::Rethrow as usize]);
    let record_type = record_type(&mut masm);
    let replace_frames = continuation::generate(&mut masm, unwind);
    let (call, entry_return) = call::generate(&mut masm);

    let installed = install(masm);
    let address = |label| region::address(installed.offset(label));
    Stubs {
        dispatch_tables,
        slow_paths: slow_paths.map(address),
        missing_handler: missing_handler.map(address),
        interpret: address(interpret),
        enter_osr: address(enter_osr),
        rethrow: address(rethrow),
        record_type: address(record_type),
        entry_return: address(entry_return),
        call: address(call),
        replace_frames: address(replace_frames),
        unwind: address(unwind),
    }
}

/// Emits `body` between code that saves and code that restores these registers, keeping the stack aligned.
fn preserving(masm: &mut Masm, regs: &[Reg], floats: u8, body: impl FnOnce(&mut Masm)) {
    let float_size = 16 * i32::from(floats);
    let size = float_size + 8 * regs.len().next_multiple_of(2) as i32;
    let saved = regs.iter().zip((float_size..).step_by(8)).map(|(&reg, at)| (reg, Address::at(STACK_POINTER, at)));
    let vectors = (0..floats).map(|number| (FloatReg(number), Address::at(STACK_POINTER, 16 * i32::from(number))));
    masm.subtract(W64, STACK_POINTER, size);
    saved.clone().for_each(|(reg, at)| masm.store(W64, at, reg));
    vectors.clone().for_each(|(reg, at)| masm.store_vector(at, reg));
    body(masm);
    vectors.for_each(|(reg, at)| masm.load_vector(reg, at));
    saved.for_each(|(reg, at)| masm.load(W64, reg, at));
    masm.add(W64, STACK_POINTER, size);
}

/// What every entry cell holds at first.
fn link(masm: &mut Masm) {
    masm.enter_frame();
    preserving(masm, &ARGUMENTS, FLOAT_ARGUMENT_COUNT, |masm| masm.call_function(method::link as *const () as usize));
    masm.leave_frame();
    masm.restore_region();
    masm.jump_through(callee_entry());
}

fn missing_handler(masm: &mut Masm, top: Top) -> Label {
    let start = masm.here();
    preserving(masm, &[RESULT], 1, |masm| {
        masm.load(W32, ARGUMENTS[0], SCRATCH);
        masm.load(W32, ARGUMENTS[1], top as i32);
        masm.call_function(interpreter::generate_handler as *const () as usize);
        masm.load(W64, SCRATCH, RESULT);
    });
    masm.jump_indirect(SCRATCH);
    start
}

fn enter_osr(masm: &mut Masm) -> Label {
    let start = masm.here();
    masm.load(W32, CALLEE, Address::header(METHOD));
    masm.load(W64, ARGUMENTS[1], FRAME_POINTER);
    masm.call_indirect(Address::thread(offset_of!(ThreadHeader, result)));
    masm.leave_frame();
    masm.ret();
    start
}

/// Counts [`PROFILED_CLASS`] in the profile that [`SCRATCH`] names. Keeps all temporaries.
fn record_type(masm: &mut Masm) -> Label {
    /// Once in this many misses, the class takes a row that has been counted fewer times than the second. Otherwise
    /// the classes that a library method meets while the VM boots would keep out those of the program.
    const EVICTION_PERIOD: u32 = 64;
    const FEW: i32 = 16;
    let rows: [_; TYPE_PROFILE_WIDTH] = std::array::from_fn(|row| {
        let cells = [offset_of!(TypeProfile, classes), offset_of!(TypeProfile, counts)];
        (cells.map(|array| Address::meta(SCRATCH, array + 4 * row)), masm.label())
    });
    let (start, done) = (masm.here(), masm.label());
    for ([class, count], take) in rows {
        let (found, next) = (masm.label(), masm.label());
        masm.branch(Test::Equal, W32, class, PROFILED_CLASS, found);
        masm.branch(Test::NotEqual, W32, class, 0, next);
        masm.bind(take);
        masm.store(W32, class, PROFILED_CLASS);
        masm.store(W32, count, 0);
        masm.bind(found);
        masm.add(W32, count, 1);
        masm.ret();
        masm.bind(next);
    }
    let others = Address::meta(SCRATCH, offset_of!(TypeProfile, others));
    masm.add(W32, others, 1);
    masm.branch_if_any_bit(others, EVICTION_PERIOD - 1, done);
    for ([_, count], take) in rows {
        masm.branch(Test::Below, W32, count, FEW, take);
    }
    masm.bind(done);
    masm.ret();
    start
}
