//! A Java 25 virtual machine with a tiered JIT: the launcher, and the VM as a library.
//!
//! An executable that boots the VM must call `ijen_link::pose_as_libjvm` from its build script.

mod javap;
mod launcher;
mod library;
mod options;
mod output;
mod vm;

pub use ijen_home::{Jdk, JdkError};
pub use ijen_jdk::Jar;
pub use ijen_tiers::{Event, PASS_NAMES, Statistics};
pub use launcher::main;
pub use library::Library;
pub use options::OptionError;
pub use vm::{Error, Vm};
