//! Tests of the graphs that the optimizer gives. That they compute the right results is for `jtests` and the fuzzer.

mod cases;
mod library;
mod text;
mod world;
