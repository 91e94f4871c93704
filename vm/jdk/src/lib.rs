//! What the JDK's class library and native libraries expect of a VM.
mod config;
pub mod image;

pub use config::{Assertions, Config};
