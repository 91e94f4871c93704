//! The layouts that Rust and generated code share.
