//! The threads that process references. The library starts them at boot, but they get OS threads only when a collection
//! first leaves them work, so that a booted VM can be forked and a short run never pays for them.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use ijen_abi::object::reference::REFERENT_OFFSET;
use ijen_runtime::{BootField, Global, Handle, JResult, Thread, ThreadState, Weak};
use parking_lot::Mutex;

use super::{HOLDER_CLASS, holder, spawn, state_of};
use crate::natives::{Natives, natives, nothing};
use crate::{java, library};

static TASK: BootField = BootField::new(HOLDER_CLASS, "task");

/// How long a repeatable run waits for the daemons. A finalizer may never end, or need a class that the waiting thread is
/// initializing.
const PATIENCE: Duration = Duration::from_millis(100);

static DAEMONS: Mutex<Daemons> =
    Mutex::new(Daemons { all: Vec::new(), deferred: Vec::new(), started: false, held: false });
static HANDLER: OnceLock<&'static ThreadState> = OnceLock::new();

struct Daemons {
    all: Vec<Weak>,
    deferred: Vec<Global>,
    started: bool,
    /// Work does not start them.
    held: bool,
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
    if is_daemon {
        daemons.all.retain(|daemon| !daemon.is_cleared());
        daemons.all.push(Weak::new(java_thread));
    }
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
        daemons.started = true;
        std::mem::take(&mut daemons.deferred)
    };
    HANDLER.get().into_iter().for_each(|handler| handler.unpark());
    for daemon in deferred {
        if spawn(thread, daemon.handle()).is_err() {
            DAEMONS.lock().deferred.push(daemon);
        }
        await_idle(thread);
    }
    await_idle(thread);
}

/// In a repeatable run the program stands still while the daemons work, so their effects come at the same point.
fn await_idle(thread: &mut Thread) {
    if !library().config.repeatable {
        return;
    }
    let daemons: Vec<_> = DAEMONS.lock().all.iter().filter_map(|daemon| state_of(daemon.upgrade(thread)?)).collect();
    if daemons.iter().any(|&daemon| std::ptr::eq(daemon, thread.state())) {
        return;
    }
    let deadline = Instant::now() + PATIENCE;
    thread.suspended(|| {
        // Twice over, since one may wake another that has just been looked at.
        while !daemons.iter().chain(&daemons).all(|daemon| daemon.is_asleep()) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_micros(20));
        }
    });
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
    if DAEMONS.lock().started {
        HANDLER.get_or_init(|| thread.state());
    }
    while !thread.has_pending_references() {
        thread.park(None);
        // Takes away an interrupt, which would end every later park at once.
        if let Err(thrown) = thread.sleep(Duration::ZERO) {
            thread.catch(thrown);
        }
    }
}
