//! The harness as its users meet it, and through it the VM: the tests run the `cupping` command.

mod faulty_jvm;
mod help;
mod inputs;
mod properties;
mod reporting;
mod suites;
mod support;
mod survival;
