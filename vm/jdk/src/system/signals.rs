//! Signals that Java code handles. The C handler only notes the signal; a dispatcher thread calls the library.
//!
//! Boot asks for the termination signals, but none is installed before [`start`], so a VM that is going to be forked has no such thread.

use std::ffi::c_int;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use ijen_runtime::{Handle, Thread};
use libc::{SIG_DFL, SIG_IGN, SIGBUS, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTRAP, sighandler_t};
use parking_lot::Mutex;

use super::faults::FAULTS;
use crate::natives::{Natives, natives};
use crate::{java, jni, library, threads};

/// How the library names its own handler, beside `SIG_DFL` and `SIG_IGN`.
const JAVA_HANDLER: sighandler_t = 2;
const REFUSED: i64 = -1;
const TERMINATION: [c_int; 3] = [SIGHUP, SIGINT, SIGTERM];

/// By number, from one.
const NAMES: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP \
    TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";
const SECOND_NAMES: [(&str, c_int); 2] = [("CLD", libc::SIGCHLD), ("POLL", libc::SIGIO)];

/// By signal, how often it has arrived and not been dispatched yet.
static PENDING: [AtomicU32; 32] = [const { AtomicU32::new(0) }; 32];
/// A futex that changes whenever a signal arrives.
static ARRIVALS: AtomicU32 = AtomicU32::new(0);
/// Java code may handle these faults when they are sent to the process. The VM's handler stays in place for real ones.
static SHARED_FAULTS: [(c_int, AtomicUsize); 2] =
    [(SIGBUS, AtomicUsize::new(SIG_DFL)), (SIGTRAP, AtomicUsize::new(SIG_DFL))];
/// The signals whose handlers wait for [`start`]; `None` after it.
static POSTPONED: Mutex<Option<Vec<c_int>>> = Mutex::new(Some(Vec::new()));

pub const NATIVES: Natives = natives! {
    "jdk/internal/misc/Signal" {
        "findSignal0" => number,
        "handle0" => handle,
        "raise0" => raise,
    }
};

fn number(_: &mut Thread, name: Handle) -> i32 {
    let name = name.to_rust_string();
    let mut all = NAMES.split(' ').zip(1..).chain(SECOND_NAMES);
    all.find(|&(known, _)| known == name).map_or(-1, |(_, signal)| signal)
}

/// Without `SIG`.
pub fn name(signal: c_int) -> Option<&'static str> {
    NAMES.split(' ').nth(usize::try_from(signal - 1).ok()?)
}

fn raise(_: &mut Thread, signal: i32) {
    // SAFETY: `raise` has no preconditions.
    unsafe { libc::raise(signal) };
}

/// Returns the previous handler.
fn handle(_: &mut Thread, signal: i32, handler: i64) -> i64 {
    if let Some(shared) = handler_of_shared_fault(signal) {
        start();
        return shared.swap(handler as sighandler_t, Ordering::SeqCst) as i64;
    }
    let is_termination = TERMINATION.contains(&signal);
    if signal == SIGQUIT || FAULTS.contains(&signal) || is_termination && library().config.signals.is_reduced {
        return REFUSED;
    }
    // As under `nohup`: what the parent process has chosen to ignore stays ignored.
    if is_termination && set_handler(signal, None) == Some(SIG_IGN) {
        return SIG_IGN as i64;
    }
    if !library().is_booted()
        && let Some(postponed) = &mut *POSTPONED.lock()
    {
        postponed.push(signal);
        return SIG_DFL as i64;
    }
    start();
    let noting = note as *const () as sighandler_t;
    match set_handler(signal, Some(if handler as sighandler_t == JAVA_HANDLER { noting } else { handler as _ })) {
        None => REFUSED,
        Some(previous) if previous == noting => JAVA_HANDLER as i64,
        Some(previous) => previous as i64,
    }
}

/// Returns the previous handler, or `None` if the system refuses.
fn set_handler(signal: c_int, handler: Option<sighandler_t>) -> Option<sighandler_t> {
    // SAFETY: an action of all zeros is valid, and every handler given here is one that the system gave or `note`.
    unsafe {
        let mut previous: libc::sigaction = std::mem::zeroed();
        let action =
            handler.map(|sa_sigaction| libc::sigaction { sa_sigaction, sa_flags: libc::SA_RESTART, ..previous });
        let action = action.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
        (libc::sigaction(signal, action, &mut previous) == 0).then_some(previous.sa_sigaction)
    }
}

fn handler_of_shared_fault(signal: c_int) -> Option<&'static AtomicUsize> {
    SHARED_FAULTS.iter().find(|(shared, _)| *shared == signal).map(|(_, handler)| handler)
}

/// Returns whether Java code has asked to handle or to ignore this fault.
pub fn take_sent_fault(signal: c_int) -> bool {
    let handler = handler_of_shared_fault(signal).map_or(SIG_DFL, |handler| handler.load(Ordering::SeqCst));
    if handler == JAVA_HANDLER {
        note(signal);
    }
    matches!(handler, JAVA_HANDLER | SIG_IGN)
}

/// A request for a dump that comes during boot waits for [`start`].
pub fn take_over_quit() {
    if !library().config.signals.is_reduced {
        set_handler(SIGQUIT, Some(note as *const () as sighandler_t));
    }
}

/// For the calling thread, and those that it starts from now on.
pub fn unblock(signals: &[c_int]) {
    // SAFETY: a set of all zeros is empty.
    unsafe {
        let mut set = std::mem::zeroed();
        signals.iter().for_each(|&signal| _ = libc::sigaddset(&mut set, signal));
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, std::ptr::null_mut());
    }
}

/// Starts the dispatcher and installs the handlers that boot asked for.
pub fn start() {
    let Some(mut signals) = POSTPONED.lock().take() else { return };
    let dispatcher = std::thread::Builder::new().name("Signal Dispatcher".into()).stack_size(4 << 20);
    if dispatcher.spawn(dispatch).is_ok() {
        signals.iter().for_each(|&signal| _ = set_handler(signal, Some(note as *const () as sighandler_t)));
    }
    // A parent that takes its own signals with `sigwait` leaves them blocked in its children.
    signals.extend((!library().config.signals.is_reduced).then_some(SIGQUIT));
    unblock(&signals);
}

extern "C" fn note(signal: c_int) {
    PENDING[signal as usize].fetch_add(1, Ordering::SeqCst);
    ARRIVALS.fetch_add(1, Ordering::SeqCst);
    futex(libc::FUTEX_WAKE, 1);
}

fn futex(operation: c_int, value: u32) {
    // SAFETY: the word is a static, and a null time-out means none.
    unsafe { libc::syscall(libc::SYS_futex, ARRIVALS.as_ptr(), operation | libc::FUTEX_PRIVATE_FLAG, value, 0_usize) };
}

/// Waits for signals, and takes one of each kind that is pending, so that a flood of one kind holds up no other.
fn next_signals() -> Vec<c_int> {
    let take_one = |count: &AtomicU32| count.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |it| it.checked_sub(1));
    loop {
        let arrivals = ARRIVALS.load(Ordering::SeqCst);
        let signals: Vec<c_int> =
            (0..).zip(&PENDING).filter(|(_, count)| take_one(count).is_ok()).map(|(signal, _)| signal).collect();
        if !signals.is_empty() {
            return signals;
        }
        futex(libc::FUTEX_WAIT, arrivals);
    }
}

fn dispatch() {
    let mut attached = None;
    for signal in std::iter::repeat_with(next_signals).flatten() {
        attached = attached
            .or_else(|| jni::attach_current(true, |thread| (None, thread.new_string("Signal Dispatcher").ok())));
        // With no memory left to run Java code, the program must still be possible to stop.
        let Some(thread) = &mut attached else { std::process::exit(128 + signal) };
        thread.resume();
        thread.scope(|thread| {
            if signal == SIGQUIT {
                ijen_runtime::log(threads::dump::all(thread));
            } else if let Err(thrown) = java::call(thread, "jdk/internal/misc/Signal", "dispatch(I)V", &[signal.into()])
            {
                let exception = thread.describe_exception(thread.catch(thrown));
                ijen_runtime::warn(format_args!("{exception} occurred dispatching signal {signal} to its handler"));
            }
        });
        thread.suspend();
    }
}
