//! The harness as its users meet it, and through it the VM: the tests run the `cupping` command.

mod breeding;
mod calibrate;
mod drawn_flags;
mod export;
mod faulty_jvm;
mod grouping;
mod help;
mod inputs;
mod jtreg;
mod layers;
mod nights;
mod own_flags;
mod page;
mod properties;
mod reporting;
mod starting;
mod suites;
mod support;
mod survival;
