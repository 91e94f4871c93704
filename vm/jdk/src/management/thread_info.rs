//! The thread bean: snapshots of threads, deadlocks, CPU times and allocation.

use ijen_classfile::BasicType;
use ijen_runtime::{Contention, Handle, JResult, Tally, Thread, Value};

use crate::natives::{Natives, natives, nothing};
use crate::threads::snapshot::{self, SYNCHRONIZER, SYNCHRONIZER_OWNER, Snapshot, Waits};
use crate::threads::{self, THREAD};
use crate::{java, traces};

const INFO: &str = "java/lang/management/ThreadInfo";
const OBJECT: &str = "java/lang/Object";

pub const NATIVES: Natives = natives! {
    "sun/management/ThreadImpl" {
        "getThreadInfo1" => fill_infos,
        "dumpThreads0" => infos,
        "findMonitorDeadlockedThreads0" => |thread: &mut Thread| deadlocked(thread, &[Waits::ToLock]),
        "findDeadlockedThreads0" => |thread: &mut Thread| deadlocked(thread, &[Waits::ToLock, Waits::Parked]),
        "resetPeakThreadCount0" => |_: &mut Thread| threads::reset_peak(),
        "setThreadContentionMonitoringEnabled0" => |_: &mut Thread, is_on: bool| Contention::set_timed(is_on),
        "resetContentionTimes0" => reset_contention_times,
        "setThreadCpuTimeEnabled0" => nothing,
        "setThreadAllocatedMemoryEnabled0" => nothing,
        "getThreadTotalCpuTime0" => total_time,
        "getThreadUserCpuTime0" => user_time,
        "getThreadAllocatedMemory0" => allocated,
        "getThreadTotalCpuTime1" => |thread: &mut Thread, ids: Handle, out: Handle| each(thread, ids, out, total_time),
        "getThreadUserCpuTime1" => |thread: &mut Thread, ids: Handle, out: Handle| each(thread, ids, out, user_time),
        "getThreadAllocatedMemory1" => |thread: &mut Thread, ids: Handle, out: Handle| each(thread, ids, out, allocated),
        "getTotalThreadAllocatedMemory" => allocated_by_all,
    }
};

fn by_id(thread: &Thread, id: i64) -> Option<Handle> {
    threads::live(thread).into_iter().find(|&java| threads::id_of(java) == id)
}

/// One for each id, or for each thread if there are none. A negative depth means no limit.
fn infos(thread: &mut Thread, ids: Option<Handle>, monitors: bool, synchronizers: bool, depth: i32) -> JResult<Handle> {
    let synchronizer = java::load(thread, SYNCHRONIZER)?;
    let synchronizers = if synchronizers { thread.instances_of(synchronizer) } else { Vec::new() };
    let live = threads::live(thread);
    let all = snapshot::take(thread, &live);
    let with_id = |id: &i64| all.iter().find(|snapshot| threads::id_of(snapshot.thread) == *id);
    let chosen: Vec<_> = match ids {
        Some(ids) => ids.elements(thread).iter().map(with_id).collect(),
        None => all.iter().map(Some).collect(),
    };
    java::array(thread, INFO, &chosen, |thread, snapshot| {
        snapshot.map(|snapshot| info(thread, snapshot, depth as usize, monitors, &synchronizers)).transpose()
    })
}

fn info(thread: &mut Thread, of: &Snapshot, depth: usize, monitors: bool, synchronizers: &[Handle]) -> JResult<Handle> {
    let stack = &of.stack[..of.stack.len().min(depth)];
    let monitors = if monitors { &of.monitors[..] } else { &[] };
    let frame = |frame: Option<usize>| frame.filter(|&frame| frame < stack.len()).map_or(-1, |frame| frame as i32);
    let frames: Vec<i32> = monitors.iter().map(|monitor| frame(monitor.1)).collect();
    let is_owned = |lock: &&Handle| Handle::same(lock.get_ref(thread, SYNCHRONIZER_OWNER.offset()), Some(of.thread));
    let owned: Vec<Handle> = synchronizers.iter().filter(is_owned).copied().collect();

    let (blocker, owner) = (of.blocker.map(|blocker| blocker.object), of.blocker.and_then(|blocker| blocker.owner));
    let mut arguments = vec![of.thread.into(), of.status.into(), blocker.into(), owner.into()];
    let contention = threads::state_of(of.thread).map(|state| state.contention()).unwrap_or_default();
    for Tally { count, time } in [contention.blocked, contention.waited] {
        let millis = if Contention::is_timed() { time.as_millis() as i64 } else { -1 };
        arguments.extend([count as i64, millis].map(Value::Long));
    }
    let arrays = [
        traces::elements(thread, stack)?,
        java::array(thread, OBJECT, monitors, |_, monitor| Ok(Some(monitor.0)))?,
        thread.new_primitive_array(BasicType::Int, &frames)?,
        java::array(thread, OBJECT, &owned, |_, &lock| Ok(Some(lock)))?,
    ];
    arguments.extend(arrays.map(Value::from));
    let descriptor = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ\
        [Ljava/lang/StackTraceElement;[Ljava/lang/Object;[I[Ljava/lang/Object;)V";
    java::construct(thread, INFO, descriptor, &arguments)
}

/// The library only ever asks this for all threads.
fn reset_contention_times(thread: &mut Thread) {
    threads::live(thread).into_iter().filter_map(threads::state_of).for_each(|state| state.reset_contention_times());
}

fn fill_infos(thread: &mut Thread, ids: Handle, max_depth: i32, result: Handle) -> JResult<()> {
    let infos = infos(thread, Some(ids), false, false, max_depth)?;
    (0..infos.length()).for_each(|index| result.set_element(index, infos.element(thread, index)));
    Ok(())
}

/// The threads in cycles of these kinds of waiting.
fn deadlocked(thread: &mut Thread, kinds: &[Waits]) -> JResult<Option<Handle>> {
    let live = threads::live(thread);
    let owner = |snapshot: &Snapshot| {
        let owner = snapshot.blocker.filter(|blocker| kinds.contains(&blocker.how))?.owner?;
        live.iter().position(|java| java.is(owner))
    };
    let owners: Vec<_> = snapshot::take(thread, &live).iter().map(owner).collect();
    let chain = |start: usize| std::iter::successors(owners[start], |&at| owners[at]).take(live.len());
    let stuck: Vec<usize> = (0..live.len()).filter(|&start| chain(start).any(|at| at == start)).collect();
    let array = java::array(thread, THREAD, &stuck, |_, &index| Ok(Some(live[index])))?;
    Ok((!stuck.is_empty()).then_some(array))
}

// In what follows, the id zero is the calling thread, and -1 is the answer for a thread that is not alive.

fn each(thread: &mut Thread, ids: Handle, results: Handle, measure: fn(&mut Thread, i64) -> i64) {
    for index in 0..ids.length() {
        let id = ids.elements::<i64>(thread)[index];
        results.write_elements(index, &[thread.scope(|thread| measure(thread, id))]);
    }
}

fn total_time(thread: &mut Thread, id: i64) -> i64 {
    cpu_time(thread, id, 6)
}

fn user_time(thread: &mut Thread, id: i64) -> i64 {
    cpu_time(thread, id, 5)
}

/// Linux names a thread's clock by the complement of its id and three bits of `kind`.
fn cpu_time(thread: &mut Thread, id: i64, kind: i32) -> i64 {
    let os_thread = if id == 0 { Some(Some(0)) } else { by_id(thread, id).map(threads::os_thread_of) };
    let read = |os_thread: i32| crate::system::read_clock(!os_thread << 3 | kind).unwrap_or(-1);
    os_thread.map_or(-1, |os_thread| os_thread.map_or(0, read))
}

fn allocated(thread: &mut Thread, id: i64) -> i64 {
    if id == 0 {
        return thread.allocated_bytes() as i64;
    }
    let Some(java) = by_id(thread, id) else { return -1 };
    thread.stop_the_world(|_| threads::state_of(java).map_or(0, |state| state.allocated_bytes() as i64))
}

fn allocated_by_all(thread: &mut Thread) -> i64 {
    let live = threads::live(thread);
    thread.stop_the_world(|_| {
        let by_live: usize =
            live.iter().filter_map(|&java| threads::state_of(java)).map(|it| it.allocated_bytes()).sum();
        (by_live + threads::counts().allocated_by_ended) as i64
    })
}
