//! Signal chaining: a signal that is not the VM's goes on to the handler that the VM's own has displaced.
//!
//! That handler was there before the VM, or a library has asked for it later while the JDK's `libjsig` was preloaded.
//! `libjsig` intercepts `sigaction`, and keeps what others install for the VM's signals instead of installing it.

use std::ffi::{CStr, c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use libc::{SIG_DFL, SIG_IGN, sigaction, sighandler_t, siginfo_t, ucontext_t};

/// By signal. The actions are never freed, since a handler may be reading them.
static DISPLACED: [AtomicPtr<sigaction>; 32] = [const { AtomicPtr::new(std::ptr::null_mut()) }; 32];
/// `JVM_get_signal_action` of `libjsig`.
static KEPT_BY_LIBJSIG: OnceLock<extern "C" fn(c_int) -> *mut sigaction> = OnceLock::new();

/// The signals that get handlers in `install` are the VM's from then on. This works only once.
pub fn claim_signals(install: impl FnOnce()) {
    // SAFETY: the names are C strings.
    let find = |name: &CStr| Some(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }).filter(|it| !it.is_null());
    let Some(begin) = find(c"JVM_begin_signal_setting") else { return install() };
    let (Some(end), Some(get)) = (find(c"JVM_end_signal_setting"), find(c"JVM_get_signal_action")) else {
        return install();
    };
    // SAFETY: these are the signatures that `libjsig` gives the three functions.
    let [begin, end] = unsafe {
        KEPT_BY_LIBJSIG.get_or_init(|| std::mem::transmute::<*mut c_void, extern "C" fn(c_int) -> *mut sigaction>(get));
        [begin, end].map(|function| std::mem::transmute::<*mut c_void, extern "C" fn()>(function))
    };
    begin();
    install();
    end();
}

/// Whether `action` calls a function that somebody has chosen for the signal.
pub fn is_user_handler(signal: c_int, action: &sigaction) -> bool {
    unsafe extern "C" {
        // The linker puts these around the code of the program.
        static __ehdr_start: u8;
        static etext: u8;
    }
    // Rust's standard library watches for stack overflows, and answers any other fault by removing the handler.
    let own_code = &raw const __ehdr_start as sighandler_t..&raw const etext as sighandler_t;
    let is_of_rust = matches!(signal, libc::SIGSEGV | libc::SIGBUS) && own_code.contains(&action.sa_sigaction);
    !matches!(action.sa_sigaction, SIG_DFL | SIG_IGN) && !is_of_rust
}

pub fn remember(signal: c_int, displaced: sigaction) {
    if is_user_handler(signal, &displaced) {
        DISPLACED[signal as usize].store(Box::into_raw(Box::new(displaced)), Ordering::Release);
    }
}

/// Calls the chained handler as the kernel would. Returns whether there is one.
pub fn forward(signal: c_int, info: &mut siginfo_t, context: &mut ucontext_t) -> bool {
    let kept = KEPT_BY_LIBJSIG.get().map(|get| get(signal)).filter(|action| !action.is_null());
    let place = kept.unwrap_or_else(|| DISPLACED[signal as usize].load(Ordering::Acquire));
    // SAFETY: both `libjsig` and this module keep their actions for ever.
    let Some(mut action) = (unsafe { place.as_ref() }).copied() else { return false };
    if !is_user_handler(signal, &action) {
        // To ignore a real fault would only repeat it.
        return action.sa_sigaction == SIG_IGN && was_sent(info);
    }
    // SAFETY: the flags of the action say which signature its handler has.
    unsafe {
        if action.sa_flags & libc::SA_RESETHAND != 0 {
            (*place).sa_sigaction = SIG_DFL;
        }
        if action.sa_flags & libc::SA_NODEFER == 0 {
            libc::sigaddset(&mut action.sa_mask, signal);
        }
        // The return from the VM's handler restores the mask.
        libc::pthread_sigmask(libc::SIG_BLOCK, &action.sa_mask, std::ptr::null_mut());
        if action.sa_flags & libc::SA_SIGINFO != 0 {
            std::mem::transmute::<sighandler_t, Handler>(action.sa_sigaction)(signal, info, context);
        } else {
            std::mem::transmute::<sighandler_t, extern "C" fn(c_int)>(action.sa_sigaction)(signal);
        }
    }
    true
}

/// The signature that `SA_SIGINFO` calls for.
pub type Handler = extern "C" fn(c_int, &mut siginfo_t, &mut ucontext_t);

/// Whether the signal comes from `kill` or `raise`, and not from an instruction.
pub fn was_sent(info: &siginfo_t) -> bool {
    info.si_code <= 0
}
