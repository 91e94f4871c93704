//! Optimizer IR to machine code through Cranelift.
