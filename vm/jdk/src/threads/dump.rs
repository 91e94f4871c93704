//! The stacks of other threads.

use ijen_classfile::mutf8;
use ijen_runtime::{Activation, Handle, JResult, Thread, ThreadStatus};

use super::snapshot::{self, Snapshot, Waits};
use super::{id_of, is_daemon, live, name_of};
use crate::{java, traces};

const STATES: [(ThreadStatus, &str); 6] = [
    (ThreadStatus::Sleeping, "TIMED_WAITING (sleeping)"),
    (ThreadStatus::Waiting, "WAITING (on object monitor)"),
    (ThreadStatus::WaitingTimed, "TIMED_WAITING (on object monitor)"),
    (ThreadStatus::Parked, "WAITING (parking)"),
    (ThreadStatus::ParkedTimed, "TIMED_WAITING (parking)"),
    (ThreadStatus::Blocked, "BLOCKED (on object monitor)"),
];

pub fn stack_trace(thread: &mut Thread, java_thread: Handle) -> JResult<Handle> {
    let mut stack = snapshot::take(thread, &[java_thread]).remove(0).stack;
    stack.truncate(traces::max_depth());
    traces::elements(thread, &stack)
}

pub fn stack_traces(thread: &mut Thread, array: Handle) -> JResult<Handle> {
    let java_threads: Vec<_> = (0..array.length()).filter_map(|index| array.element(thread, index)).collect();
    let snapshots = snapshot::take(thread, &java_threads);
    java::array(thread, "[Ljava/lang/StackTraceElement;", &snapshots, |thread, snapshot| {
        traces::elements(thread, &snapshot.stack).map(Some)
    })
}

/// The dump that `SIGQUIT` prints.
pub fn all(thread: &mut Thread) -> String {
    let java_threads = live(thread);
    let snapshots = snapshot::take(thread, &java_threads);
    let mut lines = vec![format!("Full thread dump ijen ({}):", env!("CARGO_PKG_VERSION"))];
    lines.extend(snapshots.iter().flat_map(|snapshot| describe(thread, snapshot)));
    lines.join("\n") + "\n"
}

fn describe(thread: &Thread, snapshot: &Snapshot) -> Vec<String> {
    let java = snapshot.thread;
    let state =
        STATES.iter().find(|(known, _)| *known as i32 == snapshot.status).map_or("RUNNABLE", |(_, state)| state);
    let daemon = if is_daemon(thread, java) { " daemon" } else { "" };
    let lock = |verb, object: Handle| {
        format!("\t- {verb} <{:#010x}> (a {})", thread.identity_hash(object), object.class().get())
    };

    let mut lines = vec![format!("\n\"{}\" #{}{daemon}", name_of(thread, java), id_of(java))];
    lines.push(format!("   java.lang.Thread.State: {state}"));
    for (depth, &activation) in snapshot.stack.iter().enumerate() {
        lines.push(format!("\tat {}", place(activation)));
        lines.extend(snapshot.blocker.filter(|_| depth == 0).map(|blocker| match blocker.how {
            Waits::Parked => lock("parking to wait for ", blocker.object),
            Waits::ToLock => lock("waiting to lock", blocker.object),
            Waits::ForNotification => lock("waiting on", blocker.object),
        }));
        let taken_here = snapshot.monitors.iter().filter(|(_, frame)| frame.unwrap_or(0) == depth);
        lines.extend(taken_here.map(|&(monitor, _)| lock("locked", monitor)));
    }
    lines
}

/// As in a stack trace: `p.C.m(C.java:7)`.
pub fn place(Activation { method, bci }: Activation) -> String {
    let class = method.holder().get();
    let source = match (class.source_file.map(|file| mutf8::to_str(file.as_slice())), method.line_at(bci)) {
        _ if method.declared_access().is_native() => "Native Method".into(),
        (Some(file), Some(line)) => format!("{file}:{line}").into(),
        (file, _) => file.unwrap_or("Unknown Source".into()),
    };
    format!("{class}.{}({source})", method.name_text())
}
