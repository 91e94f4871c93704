//! Compilation policies, queues, OSR and deoptimization.

mod options;
mod statistics;

pub use options::{CompileCommand, Directive, Options};
pub use statistics::Statistics;
