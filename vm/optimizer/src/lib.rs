//! Bytecode to SSA graph IR, and every optimization pass.
