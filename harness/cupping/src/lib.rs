//! A differential fuzzer for JVM compilers.
//!
//! A case goes through the stages in this order, and [`campaign`] takes it through them:
//! [`generate`] or [`case`], [`build`], [`engine`], [`compare`], [`triage`], [`report`].

pub mod bench;
pub mod build;
pub mod campaign;
pub mod case;
pub mod cli;
pub mod compare;
mod console;
pub mod engine;
pub mod export;
pub mod generate;
mod interrupt;
pub mod process;
mod random;
pub mod report;
pub mod triage;
