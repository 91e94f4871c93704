//! The thread dump that `SIGQUIT` prints.

use std::fmt::Write;

use ijen_classfile::mutf8;
use ijen_runtime::{Activation, Thread, ThreadStatus};

use super::{id_of, is_daemon, live, name_of, state_of, status_of};

const STATES: [(ThreadStatus, &str); 6] = [
    (ThreadStatus::Sleeping, "TIMED_WAITING (sleeping)"),
    (ThreadStatus::Waiting, "WAITING (on object monitor)"),
    (ThreadStatus::WaitingTimed, "TIMED_WAITING (on object monitor)"),
    (ThreadStatus::Parked, "WAITING (parking)"),
    (ThreadStatus::ParkedTimed, "TIMED_WAITING (parking)"),
    (ThreadStatus::Blocked, "BLOCKED (on object monitor)"),
];

pub fn all(thread: &mut Thread) -> String {
    let java_threads = live(thread);
    let stacks: Vec<Vec<Activation>> = thread.stop_the_world(|_| {
        java_threads.iter().map(|&java| state_of(java).iter().flat_map(|state| state.activations()).collect()).collect()
    });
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
