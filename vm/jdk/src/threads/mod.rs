//! The lives of platform threads: from `Thread.start`, or from attaching, to the end that `join` waits for.

pub mod continuations;
pub mod daemons;
pub mod dump;
pub mod natives;
pub mod snapshot;

use std::collections::BTreeMap;
use std::io;
use std::sync::mpsc;

use ijen_runtime::{BootField, Global, Handle, JResult, RESERVED_STACK, Thread, ThreadState, ThreadStatus, Value};
use parking_lot::{Condvar, Mutex};

use crate::{c, java, library};

pub const THREAD: &str = "java/lang/Thread";
const HOLDER_CLASS: &str = "java/lang/Thread$FieldHolder";

/// Zero unless the thread is alive; then [`NOT_RUNNING`] or the address of its [`ThreadState`].
static RECORD: BootField = BootField::new(THREAD, "eetop");
static ID: BootField = BootField::new(THREAD, "tid");
static NAME: BootField = BootField::new(THREAD, "name");
static HOLDER: BootField = BootField::new(THREAD, "holder");
static STACK_SIZE: BootField = BootField::new(HOLDER_CLASS, "stackSize");
static DAEMON: BootField = BootField::new(HOLDER_CLASS, "daemon");
static STATUS: BootField = BootField::new(HOLDER_CLASS, "threadStatus");

/// Alive, but with no OS thread yet.
const NOT_RUNNING: u64 = 1;
/// Less than this would not get a thread as far as its `run` method.
const MIN_STACK_SIZE: usize = 136 << 10;

/// The threads that are alive, by id.
static LIVE: Mutex<BTreeMap<i64, Global>> = Mutex::new(BTreeMap::new());
static COUNTS: Mutex<Counts> =
    Mutex::new(Counts { live: 0, non_daemon: 0, peak: 0, started: 0, allocated_by_ended: 0 });
static THREAD_ENDED: Condvar = Condvar::new();

#[derive(Clone, Copy)]
pub struct Counts {
    pub live: usize,
    pub non_daemon: usize,
    pub peak: usize,
    pub started: usize,
    /// In bytes.
    pub allocated_by_ended: usize,
}

pub fn counts() -> Counts {
    *COUNTS.lock()
}

pub fn reset_peak() {
    let counts = &mut *COUNTS.lock();
    counts.peak = counts.live;
}

/// The kernel's id of the thread.
pub fn os_thread_of(java_thread: Handle) -> Option<i32> {
    state_of(java_thread).map(|state| state.os_thread.get())
}

/// The record of a `java.lang.Thread` that has an OS thread.
pub fn state_of(java_thread: Handle) -> Option<&'static ThreadState> {
    let address = java_thread.get::<u64>(RECORD.offset());
    // SAFETY: only `bind` stores an address, and records are never freed.
    (address > NOT_RUNNING).then(|| unsafe { &*(address as *const ThreadState) })
}

pub fn id_of(java_thread: Handle) -> i64 {
    java_thread.get(ID.offset())
}

pub fn name_of(thread: &Thread, java_thread: Handle) -> String {
    java_thread.get_ref(thread, NAME.offset()).map(Handle::to_rust_string).unwrap_or_default()
}

pub fn is_daemon(thread: &Thread, java_thread: Handle) -> bool {
    holder(thread, java_thread).get::<u8>(DAEMON.offset()) != 0
}

/// The bits of a [`ThreadStatus`].
pub fn status_of(thread: &Thread, java_thread: Handle) -> i32 {
    holder(thread, java_thread).get(STATUS.offset())
}

/// In the order of their ids.
pub fn live(thread: &Thread) -> Vec<Handle> {
    LIVE.lock().values().map(|object| thread.local(object.handle())).collect()
}

fn holder(thread: &Thread, java_thread: Handle) -> Handle {
    java_thread.get_ref(thread, HOLDER.offset()).expect("a platform thread has a field holder")
}

fn bind(thread: &Thread, java_thread: Handle) {
    // SAFETY: `gettid` has no preconditions.
    thread.os_thread.set(unsafe { libc::gettid() });
    thread.header.carrier_thread.take();
    thread.set_java_thread(java_thread);
    java_thread.set(RECORD.offset(), std::ptr::from_ref(thread.state()) as u64);
}

fn register(thread: &Thread, java_thread: Handle, status: ThreadStatus) {
    holder(thread, java_thread).set(STATUS.offset(), status as i32);
    LIVE.lock().insert(id_of(java_thread), Global::new(java_thread));
    let counts = &mut *COUNTS.lock();
    counts.live += 1;
    counts.started += 1;
    counts.non_daemon += usize::from(!is_daemon(thread, java_thread));
    counts.peak = counts.peak.max(counts.live);
}

fn unregister(thread: &Thread, java_thread: Handle) {
    LIVE.lock().remove(&id_of(java_thread));
    let counts = &mut *COUNTS.lock();
    counts.live -= 1;
    counts.non_daemon -= usize::from(!is_daemon(thread, java_thread));
    THREAD_ENDED.notify_all();
}

/// `Thread.start0`
fn start(thread: &mut Thread, java_thread: Handle) -> JResult<()> {
    java_thread.set(RECORD.offset(), NOT_RUNNING);
    if daemons::defer(thread, java_thread) {
        register(thread, java_thread, ThreadStatus::Waiting);
        return Ok(());
    }
    register(thread, java_thread, ThreadStatus::Runnable);
    spawn(thread, java_thread).map_err(|_| {
        unregister(thread, java_thread);
        java_thread.set(RECORD.offset(), 0_u64);
        holder(thread, java_thread).set(STATUS.offset(), 0_i32);
        // The flags that act when memory runs out are about the VM's own, as in HotSpot.
        thread.throw(
            ijen_runtime::errors::OUT_OF_MEMORY,
            "unable to create native thread: possibly out of memory or process/resource limits reached",
        )
    })
}

/// Returns once the new thread has its record, so that no `unpark` or `interrupt` can miss it.
fn spawn(thread: &mut Thread, java_thread: Handle) -> io::Result<()> {
    let stack_size = match holder(thread, java_thread).get::<i64>(STACK_SIZE.offset()) {
        ..=0 => library().config.stack_size,
        asked => (asked as usize).max(MIN_STACK_SIZE),
    };
    let object = Global::new(java_thread);
    let (attached, has_attached) = mpsc::sync_channel::<()>(0);
    c::thread::spawn(&name_of(thread, java_thread), stack_size.saturating_add(RESERVED_STACK), move || {
        let mut thread = Thread::attach(stack_size);
        let java_thread = thread.local(object.handle());
        drop(object);
        bind(&thread, java_thread);
        thread.set_status(ThreadStatus::Runnable);
        drop(attached);
        let outcome = java::call(&mut thread, THREAD, "run()V", &[java_thread.into()]);
        end(&mut thread, outcome.map(drop));
        thread.detach();
    })?;
    let _ = thread.suspended(|| has_attached.recv());
    Ok(())
}

/// Gives an attached thread its `java.lang.Thread`. With no group it joins the main thread's.
pub fn adopt(thread: &mut Thread, group: Option<Handle>, name: Option<Handle>, daemon: bool) -> JResult<()> {
    let class = java::initialize(thread, THREAD)?;
    let java_thread = thread.allocate_instance(class)?;
    bind(thread, java_thread);
    let group = Value::from(group.or_else(|| library().main_group.get().map(Global::handle)));
    match name {
        Some(name) => {
            let constructor = "<init>(Ljava/lang/ThreadGroup;Ljava/lang/String;)V";
            java::call(thread, THREAD, constructor, &[java_thread.into(), group, name.into()])?
        }
        None => {
            let constructor = "<init>(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V";
            java::call(thread, THREAD, constructor, &[java_thread.into(), group, Value::NULL])?
        }
    };
    holder(thread, java_thread).set(DAEMON.offset(), u8::from(daemon));
    register(thread, java_thread, ThreadStatus::Runnable);
    Ok(())
}

/// Reports an uncaught exception, lets the library clean up, and wakes whoever has joined the thread.
pub fn end(thread: &mut Thread, outcome: JResult<()>) {
    let java_thread = thread.carrier_thread().expect("the thread has been given its object");
    if let Err(thrown) = outcome {
        let arguments = [java_thread.into(), thread.catch(thrown).into()];
        if let Err(thrown) = java::call(thread, THREAD, "dispatchUncaughtException(Ljava/lang/Throwable;)V", &arguments)
        {
            let (class, name) = (thread.catch(thrown).class(), name_of(thread, java_thread));
            ijen_runtime::log_error(format_args!(
                "\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{name}\""
            ));
        }
    }
    if let Err(thrown) = java::call(thread, THREAD, "exit()V", &[java_thread.into()]) {
        thread.catch(thrown);
    }
    let notified = thread.synchronized(java_thread, |thread| {
        thread.set_status(ThreadStatus::Terminated);
        java_thread.set(RECORD.offset(), 0_u64);
        unregister(thread, java_thread);
        COUNTS.lock().allocated_by_ended += thread.allocated_bytes();
        thread.monitor_notify(java_thread, true)
    });
    notified.expect("the thread holds the lock");
}

/// Blocks until only `remaining` threads are left that are not daemons.
pub fn await_non_daemons(thread: &mut Thread, remaining: usize) {
    thread.suspended(|| THREAD_ENDED.wait_while(&mut COUNTS.lock(), |counts| counts.non_daemon > remaining));
}
