//! What threads are doing at one instant: their frames, the locks they hold and what they wait for.

use ijen_abi::Ref;
use ijen_runtime::{Activation, BootField, Frame, Handle, JResult, Thread, ThreadState, ThreadStatus};
use rustc_hash::FxHashMap;

use super::{THREAD, name_of, state_of, status_of};
use crate::{java, traces};

const VIRTUAL_THREAD: &str = "java/lang/VirtualThread";
pub const SYNCHRONIZER: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";

static CARRIER: BootField = BootField::new(VIRTUAL_THREAD, "carrierThread");
static CONTINUATION: BootField = BootField::new(VIRTUAL_THREAD, "cont");
static PARK_BLOCKER: BootField = BootField::new(THREAD, "parkBlocker");
pub static SYNCHRONIZER_OWNER: BootField = BootField::new(SYNCHRONIZER, "exclusiveOwnerThread");

/// In the order of the library's `ThreadSnapshot.BlockerLockType`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Waits {
    Parked,
    ToLock,
    ForNotification,
}

#[derive(Clone, Copy)]
pub struct Blocker {
    pub how: Waits,
    pub object: Handle,
    pub owner: Option<Handle>,
}

pub struct Snapshot {
    pub thread: Handle,
    /// The bits of a [`ThreadStatus`].
    pub status: i32,
    /// Without hidden frames. Empty if the thread is not alive.
    pub stack: Vec<Activation>,
    /// Innermost first, each with the index of the frame that took it, where that is known.
    pub monitors: Vec<(Handle, Option<usize>)>,
    pub blocker: Option<Blocker>,
}

pub fn take(thread: &mut Thread, java_threads: &[Handle]) -> Vec<Snapshot> {
    // Nothing may be loaded while the world is stopped.
    if java_threads.iter().any(|&java| is_virtual(java)) {
        let _ = (CARRIER.offset(), CONTINUATION.offset());
    }
    let _ = (PARK_BLOCKER.offset(), SYNCHRONIZER_OWNER.offset());
    // SAFETY: the copy only makes handles, and only while the world is stopped.
    let own = unsafe { Thread::from_header(&thread.header) };
    thread.stop_the_world(|world| {
        let sides = world.threads().flat_map(|state| [Side::carrier(state), Side::current(state)]);
        let owners = sides.flat_map(|side| side.held().map(move |(_, lock)| (lock, side.java_thread())));
        let stopped = Stopped { own: &own, owners: owners.collect() };
        java_threads.iter().map(|&java| stopped.snapshot(java)).collect()
    })
}

fn is_virtual(java_thread: Handle) -> bool {
    java_thread.class().extends_boot_class(VIRTUAL_THREAD)
}

/// The part of a thread's record that belongs to one `java.lang.Thread`. A carrier shares its record with its guest.
#[derive(Clone, Copy)]
struct Side {
    state: &'static ThreadState,
    /// This is a carrier's side, and a virtual thread is running on it.
    has_guest: bool,
}

impl Side {
    fn carrier(state: &'static ThreadState) -> Side {
        Side { state, has_guest: state.carrier_lock_count().is_some() }
    }

    fn current(state: &'static ThreadState) -> Side {
        Side { state, has_guest: false }
    }

    fn java_thread(self) -> Ref {
        let header = &self.state.header;
        if self.has_guest { header.carrier_thread.get() } else { header.current_thread.get() }
    }

    fn frames(self) -> Vec<Frame> {
        if self.has_guest { self.state.carrier_frames().collect() } else { self.state.own_frames().collect() }
    }

    /// Its entries of the lock stack from the top, then what C code holds, which has no index. A monitor that is being
    /// waited on stays among them without being owned.
    fn held(self) -> impl Iterator<Item = (Option<usize>, Ref)> {
        let Side { state, has_guest } = self;
        let boundary = state.carrier_lock_count().unwrap_or(0);
        let indices = if has_guest { 0..boundary } else { boundary..state.lock_count() };
        let entries = indices.rev().map(|index| (Some(index), state.locked_object(index).get()));
        let of_c_code = if has_guest { Vec::new() } else { state.jni_locks() };
        let all = entries.chain(of_c_code.into_iter().map(|lock| (None, lock)));
        all.filter(|&(_, lock)| lock != state.pending_monitor().get())
    }
}

struct Stopped<'a> {
    own: &'a Thread,
    /// From each monitor to the `java.lang.Thread` that owns it.
    owners: FxHashMap<Ref, Ref>,
}

impl Stopped<'_> {
    fn handle(&self, reference: Ref) -> Option<Handle> {
        // SAFETY: every reference here was read from a root after the world had stopped.
        unsafe { self.own.root(reference) }
    }

    fn snapshot(&self, java: Handle) -> Snapshot {
        let own = self.own;
        let carrier = if is_virtual(java) { java.get_ref(own, CARRIER.offset()) } else { Some(java) };
        let side = match carrier.and_then(state_of) {
            Some(state) if is_virtual(java) => {
                Some(Side::current(state)).filter(|side| side.java_thread() == java.raw(own).reference())
            }
            state => state.map(Side::carrier),
        };
        let mut stack: Vec<Activation> = match (side, carrier) {
            (Some(side), _) => side.frames().into_iter().flat_map(Frame::started_activations).collect(),
            (None, None) => {
                java.get_ref(own, CONTINUATION.offset()).map_or(Vec::new(), |it| own.frozen_activations(it))
            }
            (None, Some(_)) => Vec::new(),
        };
        stack.retain(|activation| !traces::is_hidden(activation.method));
        // Their classes must stay loaded after the thread has moved on.
        stack.iter().for_each(|activation| _ = own.local(activation.method.holder().mirror()));
        let status = carrier.map_or(ThreadStatus::Parked as i32, |carrier| status_of(own, carrier));
        let monitors = side.map_or(Vec::new(), |side| self.monitors(side));
        let (status, blocker) = match side.filter(|side| side.has_guest) {
            // A carrier counts as waiting for its guest.
            Some(side) => {
                let guest = self.handle(Side::current(side.state).java_thread());
                let blocker = guest.map(|object| Blocker { how: Waits::ForNotification, object, owner: guest });
                (ThreadStatus::Waiting as i32, blocker)
            }
            None => (status, self.blocker(java, side.map(|side| side.state), status)),
        };
        Snapshot { thread: java, status, stack, monitors, blocker }
    }

    fn blocker(&self, java: Handle, state: Option<&ThreadState>, status: i32) -> Option<Blocker> {
        if let Some(monitor) = state.map(|state| state.pending_monitor().get()).filter(|monitor| !monitor.is_null()) {
            let how = if status == ThreadStatus::Blocked as i32 { Waits::ToLock } else { Waits::ForNotification };
            let owner = self.owners.get(&monitor).and_then(|&owner| self.handle(owner));
            return Some(Blocker { how, object: self.handle(monitor)?, owner });
        }
        let is_parked = [ThreadStatus::Parked, ThreadStatus::ParkedTimed].iter().any(|&parked| parked as i32 == status);
        let object = java.get_ref(self.own, PARK_BLOCKER.offset()).filter(|_| is_parked)?;
        let synchronizer = Some(object).filter(|object| object.class().extends_boot_class(SYNCHRONIZER));
        let owner = synchronizer.and_then(|synchronizer| synchronizer.get_ref(self.own, SYNCHRONIZER_OWNER.offset()));
        Some(Blocker { how: Waits::Parked, object, owner })
    }

    /// A template frame records where its entries start. Optimized frames do not, so a stretch of the lock stack has a
    /// known frame only if one method alone in that stretch of frames takes locks.
    fn monitors(&self, side: Side) -> Vec<(Handle, Option<usize>)> {
        let mut stretches = Vec::new();
        let (mut depth, mut candidates) = (0, Vec::new());
        for frame in side.frames().into_iter().filter(|_| side.state.lock_count() > 0) {
            for Activation { method, .. } in frame.activations() {
                candidates.extend(method.uses_locks().then_some(depth));
                depth += usize::from(!traces::is_hidden(method));
            }
            if let Some(frame) = frame.template().filter(|frame| frame.bci().is_some() && frame.method().uses_locks()) {
                stretches.push((frame.lock_base(), std::mem::take(&mut candidates)));
            }
        }
        stretches.push((0, candidates));
        let frame_of = |index| match &stretches.iter().find(|(base, _)| *base <= index)?.1[..] {
            &[only] => Some(only),
            _ => None,
        };
        side.held().filter_map(|(index, lock)| Some((self.handle(lock)?, index.and_then(frame_of)))).collect()
    }
}

/// The library's own `ThreadSnapshot`, for `HotSpotDiagnosticMXBean.dumpThreads`.
pub fn for_library(thread: &mut Thread, java_thread: Handle) -> JResult<Handle> {
    const SNAPSHOT: &str = "jdk/internal/vm/ThreadSnapshot";
    const LOCK: &str = "jdk/internal/vm/ThreadSnapshot$ThreadLock";
    let offset = |class, field| BootField::new(class, field).offset();

    let snapshot = take(thread, &[java_thread]).remove(0);
    let object = java::construct(thread, SNAPSHOT, "()V", &[])?;
    object.set(offset(SNAPSHOT, "threadStatus"), snapshot.status);
    object.set_ref(offset(SNAPSHOT, "name"), Some(thread.new_string(&name_of(thread, java_thread))?));
    object.set_ref(offset(SNAPSHOT, "stackTrace"), Some(traces::elements(thread, &snapshot.stack)?));
    let locks = java::array(thread, LOCK, &snapshot.monitors, |thread, &(monitor, depth)| {
        let lock = java::construct(thread, LOCK, "()V", &[])?;
        lock.set(offset(LOCK, "depth"), depth.unwrap_or(0) as i32);
        lock.set_ref(offset(LOCK, "obj"), Some(monitor));
        Ok(Some(lock))
    })?;
    object.set_ref(offset(SNAPSHOT, "locks"), Some(locks));
    if let Some(blocker) = snapshot.blocker {
        object.set(offset(SNAPSHOT, "blockerTypeOrdinal"), blocker.how as i32);
        object.set_ref(offset(SNAPSHOT, "blockerObject"), Some(blocker.object));
    }
    Ok(object)
}
