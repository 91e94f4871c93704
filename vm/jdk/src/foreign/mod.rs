//! The foreign function API. The library works out where each argument goes; the VM moves it there and back.

mod downcall;
mod upcall;

use ijen_runtime::{BootField, Handle, MethodFlags, Place, Thread, ThreadState, vm};

use crate::natives::{Natives, natives, yes};

const STORAGE: &str = "jdk/internal/foreign/abi/VMStorage";
static KIND: BootField = BootField::new(STORAGE, "type");
static INDEX: BootField = BootField::new(STORAGE, "indexOrOffset");

/// The numbers of `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`.
const INTEGER_ARGUMENTS: [i32; 6] = [7, 6, 2, 1, 8, 9];
/// The numbers of `rax` and `rdx`.
const INTEGER_RESULTS: [i32; 2] = [0, 2];

pub const NATIVES: Natives = natives! {
    "jdk/internal/vm/ForeignLinkerSupport" {
        "isSupported0" => yes,
    }
    "jdk/internal/foreign/abi/NativeEntryPoint" {
        "makeDowncallStub" => downcall::make,
        // Equal calls share a stub, which stays.
        "freeDowncallStub0" => yes,
    }
    "jdk/internal/foreign/abi/UpcallLinker" {
        "makeUpcallStub" => upcall::make,
    }
    "jdk/internal/foreign/abi/UpcallStubs" {
        "freeUpcallStub0" => upcall::free,
    }
    "jdk/internal/misc/ScopedMemoryAccess" {
        "closeScope0" => await_accesses,
    }
};

/// Reads an array of `VMStorage`s, whose integer registers are among `integers`.
fn places(thread: &Thread, storages: Option<Handle>, integers: &[i32]) -> Vec<Place> {
    let place = |storage: Handle| match (storage.get::<u8>(KIND.offset()), storage.get::<i32>(INDEX.offset())) {
        (0, number) => integers.iter().position(|&known| known == number).map_or(Place::Nowhere, Place::Integer),
        (1, number) => Place::Float(number as usize),
        (3, offset) => Place::Stack(offset as usize / 8),
        (4, 0) => Place::Function,
        (4, 1) => Place::ReturnBuffer,
        (4, 2) => Place::CapturedState,
        (kind, index) => panic!("the library uses storage {index} of kind {kind}, which System V does not have"),
    };
    let storages =
        storages.into_iter().flat_map(|array| (0..array.length()).map(move |index| array.element(thread, index)));
    storages.map(|storage| storage.map_or(Place::Nowhere, place)).collect()
}

/// A shared arena has been marked closed. Waits until each thread has been seen outside any access to a segment, since
/// one that is inside may have checked the mark before it was set.
fn await_accesses(thread: &mut Thread) {
    let is_inside = |state: &ThreadState| state.activations().any(|at| at.method.flags.has(MethodFlags::SCOPED));
    let mut inside: Option<Vec<u32>> = None;
    while inside.as_ref().is_none_or(|inside| !inside.is_empty()) {
        let was_inside = |state: &ThreadState| inside.as_ref().is_none_or(|inside| inside.contains(&state.id()));
        inside = Some(thread.stop_the_world(|world| {
            world.threads().for_each(leave_optimized_code);
            world.threads().filter(|state| was_inside(state) && is_inside(state)).map(ThreadState::id).collect()
        }));
        thread.suspended(std::thread::yield_now);
    }
}

/// Optimized code may check the mark once before a whole loop, though never across a call.
fn leave_optimized_code(state: &ThreadState) {
    let innermost = state.frames().next().filter(|frame| frame.is_optimized());
    if let Some((frame, &stub)) = innermost.zip(vm().code.lazy_deoptimization.get()) {
        state.redirect_return(frame, stub);
    }
}
