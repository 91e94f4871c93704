//! The foreign function API. The library works out where each argument goes; the VM moves it there and back.

mod closing;
mod downcall;
mod upcall;

use ijen_runtime::{BootField, Handle, Place, Thread};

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
        "closeScope0" => closing::await_accesses,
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
