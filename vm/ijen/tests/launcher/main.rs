//! Runs `ijen` and `java` on the same command lines and compares what they do.

mod cache;
mod commands;
mod native_code;
mod policy;
mod process;
mod support;
mod views;
