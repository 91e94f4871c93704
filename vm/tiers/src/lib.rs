//! Compilation policies, queues, OSR and deoptimization.
