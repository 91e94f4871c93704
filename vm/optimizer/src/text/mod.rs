//! The text form of a graph, which [`Display`] writes and [`FromStr`] reads back.
//!
//! ```text
//! graph m1 call
//! b0 (v1 ref {non-null c7} v2 i32) 1
//!   v3 i32 = load field 12 c7 mutable int plain (v1)
//!   v4 i32 = compare lt (v3 int 0)
//!   s0 m1 5 reexecute none (v1 v2) (v3) () ()
//!   v5 void = guard false unreached (v4) s0
//!   return (v2)
//! ```
//!
//! A block has its parameters and its frequency. Constants stand where they are used. A state has its method, bytecode
//! index, continuation and parent, then its locals, stack, locks and virtual objects. Values, blocks and states are
//! numbered as they are printed, so equal graphs print alike. `#` starts a comment.
//!
//! [`Display`]: std::fmt::Display
//! [`FromStr`]: std::str::FromStr

mod parse;
mod print;
mod words;

/// Text that is no graph.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: expected {expected}, found `{found}`")]
pub struct ParseError {
    pub line: usize,
    pub expected: &'static str,
    pub found: String,
}
