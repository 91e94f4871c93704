//! Runs `ijen` and `java` on the same command lines and compares what they do.

mod beans;
mod cache;
mod commands;
mod flags;
mod footprint;
mod limits;
mod logs;
mod native_code;
mod policy;
mod process;
mod signals;
mod support;
mod views;
