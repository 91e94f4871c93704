//! Closing a shared arena while other threads may be using its memory.

use std::time::Duration;

use ijen_abi::Ref;
use ijen_classfile::MethodDescriptor;
use ijen_runtime::{Frame, Handle, MethodFlags, MethodRef, Thread, ThreadState, vm};

const SESSION: &[u8] = b"Ljdk/internal/foreign/MemorySessionImpl;";
/// Between two looks at a thread that is still in an access, so that it gets time to finish.
const PAUSE: Duration = Duration::from_micros(200);

/// The session has been marked closed. Waits until each thread has been seen outside any access to it, since one that
/// is inside may have checked the mark before it was set.
pub fn await_accesses(thread: &mut Thread, _this: Handle, session: Handle) {
    let mut inside: Option<Vec<u32>> = None;
    loop {
        let was_inside = |state: &ThreadState| inside.as_ref().is_none_or(|inside| inside.contains(&state.id()));
        let still_inside: Vec<u32> = thread.stop_the_world(|world| {
            if inside.is_none() {
                world.threads().for_each(leave_optimized_code);
            }
            let session = world.reference(session);
            let is_inside = |state: &ThreadState| state.own_frames().any(|frame| accesses(frame, session));
            world.threads().filter(|state| was_inside(state) && is_inside(state)).map(ThreadState::id).collect()
        });
        if still_inside.is_empty() {
            return;
        }
        inside = Some(still_inside);
        thread.suspended(|| std::thread::sleep(PAUSE));
    }
}

/// A `@Scoped` method has the sessions that it uses as arguments, and keeps them alive to its end.
fn accesses(frame: Frame, session: Ref) -> bool {
    let activations = frame.activations();
    let mut scoped = activations.iter().enumerate().filter(|(_, at)| at.method.flags.has(MethodFlags::SCOPED));
    scoped.any(|(depth, at)| session_locals(at.method).any(|local| frame.reference_argument(depth, local) == session))
}

fn session_locals(method: MethodRef) -> impl Iterator<Item = u32> {
    let mut next = u32::from(!method.access.is_static());
    MethodDescriptor(method.descriptor.as_slice()).parameters().filter_map(move |parameter| {
        let local = next;
        next += parameter.basic_type().slots() as u32;
        (parameter.0 == SESSION).then_some(local)
    })
}

/// Optimized code may check the mark once before a whole loop, though never across a call.
fn leave_optimized_code(state: &ThreadState) {
    let innermost = state.frames().next().filter(|frame| frame.is_optimized());
    if let Some((frame, &stub)) = innermost.zip(vm().code.lazy_deoptimization.get()) {
        state.redirect_return(frame, stub);
    }
}
