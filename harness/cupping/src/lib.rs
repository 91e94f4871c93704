//! A differential fuzzer for JVM compilers.
//!
//! A case goes through the stages in this order, and [`campaign`] takes it through them:
//! [`generate`] or [`case`], [`build`], [`engine`], [`compare`], [`triage`], [`report`].
//! A module uses only those before it; `tests/cupping/layers.rs` has the whole order.

pub mod bench;
pub mod build;
pub mod calibrate;
pub mod campaign;
pub mod case;
pub mod cli;
pub mod compare;
mod console;
pub mod engine;
pub mod export;
mod freedoms;
pub mod generate;
mod interrupt;
mod mode;
pub mod process;
mod random;
pub mod report;
mod store;
pub mod triage;
