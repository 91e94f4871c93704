//! The thread bean: snapshots of threads, deadlocks on monitors, and CPU times.

use ijen_runtime::{Activation, Handle, JResult, Thread, ThreadStatus, Value};

use crate::natives::{Natives, natives, nothing};
use crate::threads::{self, THREAD};
use crate::{java, traces};

const INFO: &str = "java/lang/management/ThreadInfo";

pub const NATIVES: Natives = natives! {
    "sun/management/ThreadImpl" {
        "getThreadInfo1" => fill_infos,
        "dumpThreads0" => dump,
        "findMonitorDeadlockedThreads0" => deadlocked,
        "findDeadlockedThreads0" => deadlocked,
        "resetPeakThreadCount0" => |_: &mut Thread| threads::reset_peak(),
        "setThreadCpuTimeEnabled0" => nothing,
        "getThreadTotalCpuTime0" => |thread: &mut Thread, id: i64| cpu_time(thread, id, Clock::Total),
        "getThreadUserCpuTime0" => |thread: &mut Thread, id: i64| cpu_time(thread, id, Clock::User),
        "getThreadTotalCpuTime1" => |thread: &mut Thread, ids: Handle, times: Handle| cpu_times(thread, ids, times, Clock::Total),
        "getThreadUserCpuTime1" => |thread: &mut Thread, ids: Handle, times: Handle| cpu_times(thread, ids, times, Clock::User),
    }
};

struct Snapshot {
    thread: Handle,
    status: i32,
    /// The monitor that the thread is blocked or waiting on, and the index of its owner's snapshot.
    monitor: Option<Handle>,
    owner: Option<usize>,
    stack: Vec<Activation>,
}

/// Of all live threads, at one instant.
fn snapshots(thread: &mut Thread, max_depth: usize) -> Vec<Snapshot> {
    let live = threads::live(thread);
    // SAFETY: the copy only makes handles, and only while the world is stopped.
    let own = unsafe { Thread::from_header(&thread.header) };
    thread.stop_the_world(|_| {
        let states: Vec<_> = live.iter().map(|&java| threads::state_of(java)).collect();
        let snapshot = |(&java, state): (&Handle, &Option<&ijen_runtime::ThreadState>)| {
            let pending = state.map(|state| state.pending_monitor().get()).filter(|monitor| !monitor.is_null());
            // A waiting thread keeps the monitor on its lock stack without owning it.
            let owns = |other: &ijen_runtime::ThreadState| {
                Some(other.pending_monitor().get()) != pending
                    && (0..other.lock_count()).any(|index| Some(other.locked_object(index).get()) == pending)
            };
            Snapshot {
                thread: java,
                status: threads::status_of(&own, java),
                // SAFETY: the cell is a root.
                monitor: pending.and_then(|monitor| unsafe { own.root(monitor) }),
                owner: states.iter().position(|other| other.is_some_and(owns)),
                stack: state.iter().flat_map(|state| state.activations_for(&own)).take(max_depth).collect(),
            }
        };
        live.iter().zip(&states).map(snapshot).collect()
    })
}

/// One for each id, or for each thread if there are none. A negative depth means no limit.
fn infos(thread: &mut Thread, ids: Option<Handle>, max_depth: i32) -> JResult<Handle> {
    let all = snapshots(thread, max_depth as usize);
    let by_id = |id: &i64| all.iter().find(|snapshot| threads::id_of(snapshot.thread) == *id);
    let chosen: Vec<_> =
        ids.map_or_else(|| all.iter().map(Some).collect(), |ids| ids.elements(thread).iter().map(by_id).collect());
    java::array(thread, INFO, &chosen, |thread, snapshot| {
        let Some(snapshot) = snapshot else { return Ok(None) };
        let owner = snapshot.owner.map(|index| all[index].thread);
        let head = [snapshot.thread.into(), snapshot.status.into(), snapshot.monitor.into(), owner.into()];
        let counts_and_times = [0, -1, 0, -1].map(Value::Long);
        let arguments = [&head[..], &counts_and_times, &[traces::elements(thread, &snapshot.stack)?.into()]].concat();
        let descriptor = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;)V";
        java::construct(thread, INFO, descriptor, &arguments).map(Some)
    })
}

fn fill_infos(thread: &mut Thread, ids: Handle, max_depth: i32, result: Handle) -> JResult<()> {
    let infos = infos(thread, Some(ids), max_depth)?;
    (0..infos.length()).for_each(|index| result.set_element(index, infos.element(thread, index)));
    Ok(())
}

fn dump(thread: &mut Thread, ids: Option<Handle>, _monitors: bool, _locks: bool, max_depth: i32) -> JResult<Handle> {
    infos(thread, ids, max_depth)
}

fn deadlocked(thread: &mut Thread) -> JResult<Option<Handle>> {
    let all = snapshots(thread, 0);
    let blocker = |&index: &usize| all[index].owner.filter(|_| all[index].status == ThreadStatus::Blocked as i32);
    let is_in_cycle =
        |&start: &usize| std::iter::successors(blocker(&start), blocker).take(all.len()).any(|at| at == start);
    let stuck: Vec<usize> = (0..all.len()).filter(is_in_cycle).collect();
    let array = java::array(thread, THREAD, &stuck, |_, &index| Ok(Some(all[index].thread)))?;
    Ok((!stuck.is_empty()).then_some(array))
}

/// The low bits of the id of a thread's clock in Linux.
#[derive(Clone, Copy)]
enum Clock {
    User = 5,
    Total = 6,
}

/// Zero is the calling thread, and -1 the answer for a thread that is not alive.
fn cpu_time(thread: &mut Thread, id: i64, clock: Clock) -> i64 {
    let os_thread = match id {
        0 => Some(0),
        id => match threads::live(thread).into_iter().find(|&java| threads::id_of(java) == id) {
            Some(java) => threads::os_thread_of(java),
            None => return -1,
        },
    };
    os_thread.map_or(0, |os_thread| crate::system::read_clock(!os_thread << 3 | clock as i32).unwrap_or(-1))
}

fn cpu_times(thread: &mut Thread, ids: Handle, times: Handle, clock: Clock) {
    for index in 0..ids.length() {
        let id = ids.elements::<i64>(thread)[index];
        times.write_elements(index, &[cpu_time(thread, id, clock)]);
    }
}
