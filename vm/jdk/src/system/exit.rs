//! The orderly end of the process.

use ijen_runtime::{Arena, JResult, Thread, Topic, vm};
use parking_lot::Mutex;

use crate::{java, threads};

type Action = Box<dyn FnOnce(i32) + Send>;

static ACTIONS: Mutex<Vec<Action>> = Mutex::new(Vec::new());

/// Has `action` called with the exit status, after the shutdown hooks, however the program ends itself.
pub fn at_exit(action: impl FnOnce(i32) + Send + 'static) {
    ACTIONS.lock().push(Box::new(action));
}

/// `Runtime.halt`
pub fn halt(thread: &mut Thread, status: i32) -> ! {
    crate::cache::before_exit(thread);
    log_heap();
    thread.suspend();
    // The lock is never released, so a second thread that halts waits here for the end.
    let mut actions = ACTIONS.lock();
    actions.drain(..).for_each(|action| action(status));
    thread.end_the_world();
    std::process::exit(status)
}

fn log_heap() {
    if Topic::GcExit.is_on() {
        let [total, used, classes] = [vm().heap.committed(), vm().heap.used(), Arena::total_bytes()].map(|it| it >> 10);
        Topic::GcExit.log(format_args!("Heap total {total}K, used {used}K"));
        Topic::GcExit.log(format_args!("Metaspace used {classes}K"));
    }
}

/// Ends the process without hooks and without the exit handlers of C libraries, while other threads may still run.
pub fn at_once(status: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(status) }
}

/// Ends the main thread with `outcome`, waits for the other threads, runs the shutdown hooks and exits.
pub fn finish(thread: &mut Thread, outcome: JResult<()>) -> ! {
    let status = i32::from(outcome.is_err());
    threads::end(thread, outcome);
    // `main` has ended, for whoever has joined it, and the rest runs under another name. With no memory left for that,
    // the old object serves.
    let adopted = thread.new_string("DestroyJavaVM").and_then(|name| threads::adopt(thread, None, Some(name), false));
    let own_count = usize::from(adopted.map_err(|thrown| thread.catch(thrown)).is_ok());
    threads::await_non_daemons(thread, own_count);
    if let Err(thrown) = java::call(thread, "java/lang/Shutdown", "shutdown()V", &[]) {
        thread.catch(thrown);
    }
    halt(thread, status)
}
