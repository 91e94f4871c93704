//! The intermediate representation: a scheduled SSA graph of blocks with parameters.
//!
//! The verifier holds every graph to these rules:
//!
//! - Control flow is reducible. The builder routes irreducible bytecode through a dispatching loop.
//! - Only [`Exit::Jump`] passes arguments. A block that any other exit names has one predecessor and no parameters.
//! - Constants belong to no block and may be used anywhere. Every other value dominates its uses.
//! - A node has a frame state exactly when it is a safepoint or can deoptimize: see [`Op::needs_state`].

mod cfg;
mod graph;
mod lanes;
mod op;
mod state;
mod types;

pub use cfg::{Cfg, Dominators, Loop};
pub use graph::{Args, Block, BlockData, Entry, Exit, Graph, Node, OsrSlot, Value};
pub use lanes::{Program, Step, WIDE_VECTOR_SIZE};
pub use op::*;
pub use state::{BOX_CACHE_OFFSET, Continuation, FrameState, State, VirtualField, VirtualObject};
pub use types::{ClassId, Constant, MethodId, ObjectId, Stamp, Type, VECTOR_SIZE};

/// Defines a 32-bit name.
macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// The position in a side table.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}{}", $prefix, self.0)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
}
use index_type;
