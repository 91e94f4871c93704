//! Compilation policies, queues, OSR and deoptimization.
//!
//! A method's code counts its budgets down and calls [`Tiers`] when one runs out. `Tiers` asks the `policy` what to do,
//! and does it: template code is compiled on the spot, level 4 through the `queue`.

mod advice;
mod code_cache;
mod compile;
mod engine;
mod events;
mod log;
mod optimized;
mod options;
mod policy;
mod progress;
mod queue;
mod statistics;
mod views;

pub use code_cache::used_bytes as code_bytes;
pub use engine::Tiers;
pub use ijen_optimizer::PASS_NAMES;
pub use options::{CompileCommand, Directive, Options};
pub use statistics::Statistics;
pub use views::{Event, ViewOptions};
