//! A differential fuzzer for JVM compilers.
