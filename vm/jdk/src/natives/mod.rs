//! The native methods that the VM implements, and how any native method finds its code.

pub mod binding;
mod declare;

pub(crate) use declare::natives;
pub use declare::{Native, NativeFunction, Natives, Typed, no, nothing, yes};

use crate::{foreign, loading, management, system, threads};

/// A class may appear in several tables. Their rows come before the JDK's libraries.
const TABLES: &[Natives] = &[
    foreign::NATIVES,
    management::NATIVES,
    management::MEMORY_NATIVES,
    management::THREAD_NATIVES,
    loading::NATIVES,
    loading::modules::NATIVES,
    system::NATIVES,
    system::signals::NATIVES,
    threads::daemons::NATIVES,
    threads::natives::NATIVES,
];
