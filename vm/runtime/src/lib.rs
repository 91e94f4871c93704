//! Loading, linking, threads, monitors, frames and exceptions.
//!
//! The runtime knows no compiler and no library class beyond those the specification names. It calls upward only
//! through [`Executor`] and [`Library`]. Whatever can collect takes `&mut Thread`.

pub mod assumptions;
mod c_call;
mod class;
pub mod errors;
mod float_control;
mod invoke;
pub mod loading;
pub mod log;
mod memory;
mod profile;
pub mod resolve;
mod stack;
mod threads;
mod value;
mod vm;

pub use c_call::{CCall, Downcall, JniCall, Place};
pub use class::{Class, ClassRef, Field, FieldFlags, FieldRef, Method, MethodFlags, MethodRef, Name, Padding};
pub use errors::{JResult, Raise, Thrown};
pub use float_control::keeping_arithmetic;
pub use invoke::{Arguments, invoke_native};
pub use loading::{BootClass, BootField, BootMethod, Cohort, Loader, Module, Unloaded};
pub use log::{Topic, log, log_error, warn};
pub use memory::{Arena, CodeConstants, Collected, ConstantSlot, Global, Handle, Primitive, Raw, Series, Weak};
pub use profile::{Heat, Profile};
pub use stack::{Activation, Catch, Frame, Frames, Landing, OptimizedCode, Pinned, TemplateFrame, unwind};
pub use threads::{Contention, RESERVED_STACK, Tally, Thread, ThreadState, ThreadStatus, World};
pub use value::Value;
pub use vm::{BootClassFile, Config, Executor, HotLoop, HotMethod, Library, Linked, Vm, vm};

pub use ijen_heap::{Collection, open_addresses};
