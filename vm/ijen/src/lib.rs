//! A Java 25 virtual machine with a tiered JIT.
