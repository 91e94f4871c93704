//! A Java 25 virtual machine with a tiered JIT.

pub use ijen_home::{Jdk, JdkError};
pub mod options;
