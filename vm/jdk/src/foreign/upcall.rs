//! Calls from C to Java, through function pointers made at run time.

use std::arch::naked_asm;
use std::mem::offset_of;

use ijen_classfile::BasicType;
use ijen_runtime::resolve::polymorphic_stub;
use ijen_runtime::{BootField, Global, Handle, JResult, MethodRef, Place, Thread, Value};
use memmap2::{Mmap, MmapMut};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{INTEGER_ARGUMENTS, INTEGER_RESULTS, places};
use crate::c::call::Registers;
use crate::jni::env::Env;
use crate::{c, java, jni, system};

const HANDLE: &str = "java/lang/invoke/MethodHandle";
const REGISTERS: &str = "jdk/internal/foreign/abi/UpcallLinker$CallRegs";
static ARGUMENTS: BootField = BootField::new(REGISTERS, "argRegs");
static RESULTS: BootField = BootField::new(REGISTERS, "retRegs");

/// By the address of the code.
static STUBS: Mutex<Option<FxHashMap<usize, Stub>>> = Mutex::new(None);

type Stub = (Mmap, Box<Target>);

struct Target {
    handle: Global,
    /// `invokeBasic` at the handle's type.
    invoker: MethodRef,
    arguments: Vec<(Place, BasicType)>,
    results: Vec<Place>,
}

pub fn make(thread: &mut Thread, handle: Handle, _abi: Handle, registers: Handle) -> JResult<i64> {
    let of = java::call(thread, HANDLE, "type()Ljava/lang/invoke/MethodType;", &[handle.into()])?;
    let descriptor =
        java::call(thread, "java/lang/invoke/MethodType", "toMethodDescriptorString()Ljava/lang/String;", &[of])?;
    let invoke_basic = java::method(thread, HANDLE, "invokeBasic([Ljava/lang/Object;)Ljava/lang/Object;")?;
    let invoker = polymorphic_stub(invoke_basic, &thread.non_null(descriptor.object())?.to_mutf8());
    let arguments = places(thread, registers.get_ref(thread, ARGUMENTS.offset()), &INTEGER_ARGUMENTS);
    let target = Box::new(Target {
        handle: Global::new(handle),
        invoker,
        arguments: arguments.into_iter().zip(invoker.argument_types().skip(1)).collect(),
        results: places(thread, registers.get_ref(thread, RESULTS.offset()), &INTEGER_RESULTS),
    });
    // The library takes zero for lack of memory.
    let Ok(code) = thunk(&target) else { return Ok(0) };
    let address = code.as_ptr() as usize;
    STUBS.lock().get_or_insert_default().insert(address, (code, target));
    Ok(address as i64)
}

pub fn free(_: &mut Thread, address: i64) -> bool {
    STUBS.lock().get_or_insert_default().remove(&(address as usize)).is_some()
}

/// `mov r10, target; mov r11, entry; jmp r11`
fn thunk(target: &Target) -> std::io::Result<Mmap> {
    let [target, entry] = [std::ptr::from_ref(target) as usize, entry as *const () as usize].map(usize::to_le_bytes);
    let code = [&[0x49, 0xBA][..], &target, &[0x49, 0xBB], &entry, &[0x41, 0xFF, 0xE3]].concat();
    let mut page = MmapMut::map_anon(code.len())?;
    page.copy_from_slice(&code);
    page.make_exec()
}

#[unsafe(naked)]
unsafe extern "C" fn entry() {
    naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        "sub rsp, {size}",
        "mov [rsp], rdi",
        "mov [rsp + 8], rsi",
        "mov [rsp + 16], rdx",
        "mov [rsp + 24], rcx",
        "mov [rsp + 32], r8",
        "mov [rsp + 40], r9",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movq qword ptr [rsp + {floats} + 8 * \\n], xmm\\n",
        ".endr",
        "mov rdi, r10",
        "mov rsi, rsp",
        "lea rdx, [rbp + 16]",
        "call {enter}",
        "mov rax, [rsp]",
        "mov rdx, [rsp + 8]",
        "movq xmm0, qword ptr [rsp + {floats}]",
        "movq xmm1, qword ptr [rsp + {floats} + 8]",
        "leave",
        "ret",
        size = const size_of::<Registers>().next_multiple_of(16),
        floats = const offset_of!(Registers, floats),
        enter = sym enter,
    )
}

extern "C" fn enter(target: &Target, registers: &mut Registers, stack: *const u64) {
    // SAFETY: C code is running, so the thread has been lent to it.
    let thread = unsafe { Thread::current() }.unwrap_or_else(|| {
        c::thread::detach_at_exit();
        jni::attach_current(true, |_| (None, None)).expect("a thread can be attached for an upcall")
    });
    Env::of(&thread).enter(|thread| {
        let mut return_buffer = [0_u64; 4];
        let mut arguments: SmallVec<[Value; 8]> = smallvec![Value::from(target.handle.handle())];
        for &(place, of) in &target.arguments {
            let bits = match place {
                Place::Integer(index) => registers.integers[index],
                Place::Float(index) => registers.floats[index],
                // SAFETY: the caller has put an argument there.
                Place::Stack(index) => unsafe { stack.add(index).read() },
                _ => return_buffer.as_mut_ptr() as u64,
            };
            // SAFETY: the library has checked that the handle takes primitives only.
            arguments.push(unsafe { Value::from_bits(thread, of, bits) });
        }
        // The library ends the program if the target throws, so this is an overflow on the way there.
        let result = thread.call(target.invoker, &arguments).unwrap_or_else(|thrown| {
            ijen_runtime::log_error(format_args!(
                "Uncaught exception in an upcall: {}",
                thread.describe_exception(thread.catch(thrown))
            ));
            system::exit::halt(thread, 1)
        });
        for (place, offset) in Place::in_return_buffer(&target.results) {
            let bits = if target.results.len() == 1 { result.to_bits() } else { return_buffer[offset] };
            match place {
                Place::Integer(index) => registers.integers[index] = bits,
                Place::Float(index) => registers.floats[index] = bits,
                _ => unreachable!("results go in registers"),
            }
        }
        Ok(())
    });
}
