//! The threads that process references. The library starts them at boot, but they get OS threads only when a collection
//! first leaves them work, so that a booted VM can be forked and a short run never pays for them.

use ijen_abi::object::reference::REFERENT_OFFSET;
use ijen_runtime::{BootField, Global, Handle, JResult, Thread, ThreadStatus};
use parking_lot::{Condvar, Mutex};

use super::{HOLDER_CLASS, holder, spawn};
use crate::natives::{Natives, natives, nothing};
use crate::{java, library};

static TASK: BootField = BootField::new(HOLDER_CLASS, "task");

static DAEMONS: Mutex<Daemons> = Mutex::new(Daemons { deferred: Vec::new(), started: false, held: false, work: false });
static WORK_ARRIVED: Condvar = Condvar::new();

struct Daemons {
    deferred: Vec<Global>,
    started: bool,
    /// Work does not start them.
    held: bool,
    /// A collection has left references since the handler last looked.
    work: bool,
}

pub const NATIVES: Natives = natives! {
    "java/lang/ref/Reference" {
        "waitForReferencePendingList" => await_work,
        "hasReferencePendingList" => has_work,
        "getAndClearReferencePendingList" => |thread: &mut Thread| thread.take_pending_references(),
        "refersTo0" => refers_to,
        "clear0" => clear,
    }
    "java/lang/ref/PhantomReference" {
        "refersTo0" => refers_to,
        "clear0" => clear,
    }
    "java/lang/ref/Finalizer" {
        "isFinalizationEnabled" => |_: &mut Thread| library().config.finalization,
        "reportComplete" => nothing,
    }
};

fn refers_to(thread: &mut Thread, this: Handle, object: Option<Handle>) -> bool {
    Handle::same(this.get_ref(thread, REFERENT_OFFSET), object)
}

fn clear(_: &mut Thread, this: Handle) {
    this.set_ref(REFERENT_OFFSET, None);
}

/// Takes over a thread that is being started if it is one of these and has nothing to do yet.
pub(super) fn defer(thread: &Thread, java_thread: Handle) -> bool {
    let is_daemon = match &*java_thread.class().name {
        b"java/lang/ref/Reference$ReferenceHandler" | b"java/lang/ref/Finalizer$FinalizerThread" => true,
        b"jdk/internal/misc/InnocuousThread" => holder(thread, java_thread)
            .get_ref(thread, TASK.offset())
            .is_some_and(|task| &*task.class().name == b"jdk/internal/ref/CleanerImpl"),
        _ => false,
    };
    let mut daemons = DAEMONS.lock();
    let is_deferred = is_daemon && !daemons.started;
    if is_deferred {
        daemons.deferred.push(Global::new(java_thread));
    }
    is_deferred
}

/// Sets the daemons to work on the pending references.
pub fn wake(thread: &mut Thread) {
    let deferred = {
        let mut daemons = DAEMONS.lock();
        if daemons.held {
            return;
        }
        (daemons.started, daemons.work) = (true, true);
        std::mem::take(&mut daemons.deferred)
    };
    WORK_ARRIVED.notify_all();
    for daemon in deferred {
        if spawn(thread, daemon.handle()).is_err() {
            DAEMONS.lock().deferred.push(daemon);
        }
    }
}

/// Runs `body` without starting a daemon, then does the reference handler's work on this thread.
pub fn hold<T>(thread: &mut Thread, body: impl FnOnce(&mut Thread) -> JResult<T>) -> JResult<T> {
    DAEMONS.lock().held = true;
    let result = body(thread).and_then(|result| {
        while thread.has_pending_references() && !DAEMONS.lock().started {
            java::call(thread, "java/lang/ref/Reference", "processPendingReferences()V", &[])?;
        }
        Ok(result)
    });
    DAEMONS.lock().held = false;
    result
}

/// The caller is about to wait for the handler, so the handler must know of the work.
fn has_work(thread: &mut Thread) -> bool {
    let has_work = thread.has_pending_references();
    if has_work {
        wake(thread);
    }
    has_work
}

fn await_work(thread: &mut Thread) {
    while !thread.has_pending_references() {
        thread.set_status(ThreadStatus::Waiting);
        thread.suspended(|| WORK_ARRIVED.wait_while(&mut DAEMONS.lock(), |daemons| !std::mem::take(&mut daemons.work)));
        thread.set_status(ThreadStatus::Runnable);
    }
}
