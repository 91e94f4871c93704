//! The signals that the VM keeps for itself: faults, and failed writes.
//!
//! A fault is a failed guard, a truncated file or a chained handler's business. Any other is a crash.

use std::ffi::c_int;

use libc::{SIGBUS, SIGFPE, SIGILL, SIGPIPE, SIGSEGV, SIGTRAP, SIGXFSZ, siginfo_t, ucontext_t};

use super::{chaining, crash, mapped_files, signals, traps};
use crate::library;

pub const FAULTS: [c_int; 5] = [SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP];
/// These only make a closed pipe or a full quota an I/O error. A handler, unlike `SIG_IGN`, is not passed on to
/// subprocesses.
const FAILED_WRITES: [c_int; 2] = [SIGPIPE, SIGXFSZ];

pub fn install() {
    unblock();
    chaining::claim_signals(|| {
        FAULTS.into_iter().chain(FAILED_WRITES).for_each(take_over);
        signals::take_over_quit();
    });
}

fn take_over(signal: c_int) {
    // SAFETY: an action of all zeros is valid, and the handler has the signature that `SA_SIGINFO` calls for.
    unsafe {
        let mut displaced: libc::sigaction = std::mem::zeroed();
        if library().config.signals.keeps_user_handlers {
            libc::sigaction(signal, std::ptr::null(), &mut displaced);
            if chaining::is_user_handler(signal, &displaced) {
                return;
            }
        }
        let sa_sigaction = on_signal as chaining::Handler as libc::sighandler_t;
        let sa_flags = libc::SA_SIGINFO | libc::SA_NODEFER | libc::SA_RESTART;
        libc::sigaction(signal, &libc::sigaction { sa_sigaction, sa_flags, ..std::mem::zeroed() }, &mut displaced);
        chaining::remember(signal, displaced);
    }
}

/// For a thread that the VM did not start. It may have inherited any mask, and hands it on to the threads it starts.
pub fn unblock() {
    signals::unblock(&FAULTS);
}

extern "C" fn on_signal(signal: c_int, info: &mut siginfo_t, context: &mut ucontext_t) {
    JVM_handle_linux_signal(signal, info, context, 1);
}

/// Also for the handler of a program that runs with `-XX:+AllowUserSignalHandlers`. Returns whether the signal has been
/// dealt with.
#[unsafe(no_mangle)]
extern "C" fn JVM_handle_linux_signal(
    signal: c_int,
    info: &mut siginfo_t,
    context: &mut ucontext_t,
    aborts_otherwise: c_int,
) -> c_int {
    let is_own = if chaining::was_sent(info) {
        signals::take_sent_fault(signal)
    } else {
        traps::redirect(signal, context) || mapped_files::recover(signal, info, context)
    };
    let is_chainable = FAULTS.contains(&signal) || FAILED_WRITES.contains(&signal);
    let is_handled = is_own
        || is_chainable && !library().config.signals.without_chaining && chaining::forward(signal, info, context)
        || FAILED_WRITES.contains(&signal);
    if !is_handled && aborts_otherwise != 0 {
        crash::fatal_signal(signal, info, context);
    }
    is_handled.into()
}
