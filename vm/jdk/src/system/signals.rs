//! Signals that Java code handles. The C handler only notes the signal; a dispatcher thread calls the library.
//!
//! Boot asks for handlers, but none is installed before [`start`], so a VM that is going to be forked has no such thread.

use std::ffi::c_int;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use ijen_runtime::{Handle, Thread};
use libc::{SIG_DFL, SIG_IGN, SIGHUP, SIGINT, SIGQUIT, SIGTERM, sighandler_t};
use parking_lot::Mutex;

use crate::natives::{Natives, natives};
use crate::{java, jni, library, threads};

/// How the library names its own handler, beside `SIG_DFL` and `SIG_IGN`.
const JAVA_HANDLER: sighandler_t = 2;
const REFUSED: i64 = -1;
const TERMINATION: [c_int; 3] = [SIGHUP, SIGINT, SIGTERM];

/// By number, from one.
const NAMES: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP \
    TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";

/// One bit per signal that has arrived, and a futex that changes whenever one does.
static ARRIVED: AtomicU64 = AtomicU64::new(0);
static ARRIVALS: AtomicU32 = AtomicU32::new(0);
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
    NAMES.split(' ').position(|known| known == name).map_or(-1, |index| index as i32 + 1)
}

fn raise(_: &mut Thread, signal: i32) {
    // SAFETY: `raise` has no preconditions.
    unsafe { libc::raise(signal) };
}

/// Returns the previous handler.
fn handle(_: &mut Thread, signal: i32, handler: i64) -> i64 {
    let is_termination = TERMINATION.contains(&signal);
    if signal == SIGQUIT
        || super::crash::SIGNALS.contains(&signal)
        || is_termination && !library().config.handle_signals
    {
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

/// Makes a closed pipe or a full quota an I/O error. A handler, unlike `SIG_IGN`, is not passed on to subprocesses.
pub fn survive_failed_writes() {
    extern "C" fn ignore(_: c_int) {}
    for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
        set_handler(signal, Some(ignore as *const () as sighandler_t));
    }
}

/// Starts the dispatcher and installs the handlers that boot asked for.
pub fn start() {
    let Some(mut signals) = POSTPONED.lock().take() else { return };
    if library().config.handle_signals {
        signals.push(SIGQUIT);
    }
    let dispatcher = std::thread::Builder::new().name("Signal Dispatcher".into()).stack_size(4 << 20);
    if dispatcher.spawn(dispatch).is_ok() {
        signals.into_iter().for_each(|signal| _ = set_handler(signal, Some(note as *const () as sighandler_t)));
    }
}

extern "C" fn note(signal: c_int) {
    ARRIVED.fetch_or(1 << (signal & 63), Ordering::SeqCst);
    ARRIVALS.fetch_add(1, Ordering::SeqCst);
    futex(libc::FUTEX_WAKE, 1);
}

fn futex(operation: c_int, value: u32) {
    // SAFETY: the word is a static, and a null time-out means none.
    unsafe { libc::syscall(libc::SYS_futex, ARRIVALS.as_ptr(), operation | libc::FUTEX_PRIVATE_FLAG, value, 0_usize) };
}

fn next_signals() -> impl Iterator<Item = c_int> {
    loop {
        let arrivals = ARRIVALS.load(Ordering::SeqCst);
        match ARRIVED.swap(0, Ordering::SeqCst) {
            0 => futex(libc::FUTEX_WAIT, arrivals),
            arrived => return (1..64).filter(move |signal| arrived >> signal & 1 != 0),
        }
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
