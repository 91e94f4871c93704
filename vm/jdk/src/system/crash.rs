//! The report that the VM prints when it crashes or panics. The process then aborts.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering};

use ijen_abi::region;
use ijen_runtime::{Frame, Thread, vm};

use crate::library;
use crate::threads::dump::place;

pub const SIGNALS: [c_int; 5] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP];
const SIGNAL_NAMES: [&str; 5] = ["SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGTRAP"];
const MAX_FRAMES: usize = 50;

const REGISTERS: [&str; 16] =
    ["r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "rdi", "rsi", "rbp", "rbx", "rdx", "rax", "rcx", "rsp"];

pub fn install() {
    std::panic::set_hook(Box::new(|panic| report(&format!("The VM {panic}"), None, Backtrace::capture)));
    super::traps::unblock();
    for signal in SIGNALS {
        // SAFETY: an action of all zeros is valid, and the handler has the signature that `SA_SIGINFO` calls for.
        unsafe {
            let (sa_sigaction, sa_flags) = (on_signal as *const () as usize, libc::SA_SIGINFO | libc::SA_NODEFER);
            let action = libc::sigaction { sa_sigaction, sa_flags, ..std::mem::zeroed() };
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

extern "C" fn on_signal(signal: c_int, info: &libc::siginfo_t, context: &mut libc::ucontext_t) {
    if super::traps::redirect(signal, context) || super::mapped_files::recover(signal, info, context) {
        return;
    }
    let name = SIGNALS.iter().position(|&known| known == signal).map_or("A signal", |index| SIGNAL_NAMES[index]);
    let registers = context.uc_mcontext.gregs.map(|register| register as usize);
    let (fp, pc) = (registers[libc::REG_RBP as usize], registers[libc::REG_RIP as usize]);
    let areas = [
        (region::STUB_CODE, "the interpreter or a stub"),
        (region::TEMPLATE_CODE, "code of levels 1-3"),
        (region::OPTIMIZED_CODE, "level 4 code"),
    ];
    let area =
        areas.into_iter().find(|(range, _)| range.contains(&pc.wrapping_sub(region::base()))).map(|(_, area)| area);
    // SAFETY: these signals come with an address.
    let address: *mut c_void = unsafe { info.si_addr() };
    let mut what = format!("{name} in {}\npc={pc:#x}, address={address:p}", area.unwrap_or("Rust or C code"));
    for (index, (name, value)) in REGISTERS.iter().zip(registers).enumerate() {
        what += &format!("{}{name}={value:#x}", if index % 8 == 0 { "\n" } else { " " });
    }
    report(&what, area.map(|_| [fp, pc]), if area.is_some() { Backtrace::disabled } else { Backtrace::force_capture })
}

/// Prints line by line, since walking a broken stack may crash again. `in_java` is the frame pointer and the program
/// counter of generated code that was running.
fn report(what: &str, in_java: Option<[usize; 2]>, backtrace: fn() -> Backtrace) -> ! {
    static REPORTING: AtomicBool = AtomicBool::new(false);
    if REPORTING.swap(true, Ordering::SeqCst) {
        std::process::abort();
    }
    eprintln!("# A fatal error has been detected in ijen {}:", env!("CARGO_PKG_VERSION"));
    what.lines().for_each(|line| eprintln!("#  {line}"));
    eprintln!("# Options: {}", library().config.arguments.join(" "));
    let backtrace = backtrace();
    if backtrace.status() == BacktraceStatus::Captured {
        eprintln!("# Native frames:\n{backtrace}");
    }
    // SAFETY: nothing else runs on this thread any more.
    if let Some(thread) = unsafe { Thread::current() } {
        // To the walker, the pair looks like the start of a callee's frame.
        in_java.iter().for_each(|pair| thread.header.exit_frame.set(pair.as_ptr() as usize));
        eprintln!("# Java frames:");
        let frames = thread.frames().take(MAX_FRAMES).enumerate();
        frames.for_each(|(depth, frame)| print_frame(frame, depth > 0 || in_java.is_none()));
    }
    std::process::abort()
}

fn print_frame(frame: Frame, is_at_call: bool) {
    let level = match frame {
        _ if frame.is_optimized() => "level 4",
        _ if frame.is_interpreted() => "level 0",
        _ => "level 1-3",
    };
    // Optimized code knows what it has inlined only at its calls.
    if frame.is_optimized() && !is_at_call {
        return eprintln!("#  [{level}] {:?}, or a method inlined in it", vm().code.find(frame.pc).root());
    }
    for activation in frame.activations() {
        eprintln!("#  [{level}] {} @ {}", place(activation), activation.bci);
    }
}
