//! The stacks of other threads.

use std::fmt::Write;

use ijen_classfile::mutf8;
use ijen_runtime::{Activation, BootField, Handle, JResult, Thread, ThreadState, ThreadStatus};

use super::{id_of, is_daemon, live, name_of, state_of, status_of};
use crate::{java, traces};

const STATES: [(ThreadStatus, &str); 6] = [
    (ThreadStatus::Sleeping, "TIMED_WAITING (sleeping)"),
    (ThreadStatus::Waiting, "WAITING (on object monitor)"),
    (ThreadStatus::WaitingTimed, "TIMED_WAITING (on object monitor)"),
    (ThreadStatus::Parked, "WAITING (parking)"),
    (ThreadStatus::ParkedTimed, "TIMED_WAITING (parking)"),
    (ThreadStatus::Blocked, "BLOCKED (on object monitor)"),
];

static CARRIER: BootField = BootField::new("java/lang/VirtualThread", "carrierThread");

/// The frames of each thread at one instant. One that is not alive, or virtual and not mounted, has none.
fn stacks(thread: &mut Thread, java_threads: &[Handle]) -> Vec<Vec<Activation>> {
    // SAFETY: the copy only makes handles, and only while the world is stopped.
    let own = unsafe { Thread::from_header(&thread.header) };
    let stack = |&java: &Handle| {
        let is_virtual = *java.class().name == *b"java/lang/VirtualThread";
        let state = if is_virtual { java.get_ref(&own, CARRIER.offset()).and_then(state_of) } else { state_of(java) };
        let runs_it =
            |state: &&ThreadState| !is_virtual || state.header.current_thread.get() == java.raw(&own).reference();
        state.filter(runs_it).iter().flat_map(|state| state.activations_for(&own)).collect()
    };
    thread.stop_the_world(|_| java_threads.iter().map(stack).collect())
}

pub fn stack_trace(thread: &mut Thread, java_thread: Handle) -> JResult<Handle> {
    let stack = stacks(thread, &[java_thread]).concat();
    traces::elements(thread, &stack)
}

pub fn stack_traces(thread: &mut Thread, array: Handle) -> JResult<Handle> {
    let java_threads: Vec<_> = (0..array.length()).filter_map(|index| array.element(thread, index)).collect();
    let stacks = stacks(thread, &java_threads);
    java::array(thread, "[Ljava/lang/StackTraceElement;", &stacks, |thread, stack| {
        traces::elements(thread, stack).map(Some)
    })
}

/// The dump that `SIGQUIT` prints.
pub fn all(thread: &mut Thread) -> String {
    let java_threads = live(thread);
    let stacks = stacks(thread, &java_threads);
    let mut text = format!("Full thread dump ijen ({}):\n\n", env!("CARGO_PKG_VERSION"));
    for (java, stack) in java_threads.into_iter().zip(stacks) {
        let status = status_of(thread, java);
        let state = STATES.iter().find(|(known, _)| *known as i32 == status).map_or("RUNNABLE", |(_, state)| state);
        let daemon = if is_daemon(thread, java) { " daemon" } else { "" };
        let _ = writeln!(
            text,
            "\"{}\" #{}{daemon}\n   java.lang.Thread.State: {state}",
            name_of(thread, java),
            id_of(java)
        );
        stack.into_iter().for_each(|activation| _ = writeln!(text, "\tat {}", place(activation)));
        text.push('\n');
    }
    text
}

/// As in a stack trace: `p.C.m(C.java:7)`.
pub fn place(Activation { method, bci }: Activation) -> String {
    let class = method.holder().get();
    let source = match (class.source_file.map(|file| mutf8::to_str(file.as_slice())), method.line_at(bci)) {
        _ if method.access.is_native() => "Native Method".into(),
        (Some(file), Some(line)) => format!("{file}:{line}").into(),
        (file, _) => file.unwrap_or("Unknown Source".into()),
    };
    format!("{class}.{}({source})", method.name_text())
}
