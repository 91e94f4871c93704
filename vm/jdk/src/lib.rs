//! What the JDK's class library and native libraries expect of a VM.
pub mod image;
