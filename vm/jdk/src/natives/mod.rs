//! The native methods that the VM implements, and how any native method finds its code.

mod arraycopy;
pub mod binding;
mod declare;
mod object;
mod unsafe_classes;
mod unsafe_memory;

pub(crate) use declare::natives;
pub use declare::{Native, NativeFunction, Natives, Parameter, Typed, no, nothing, yes};

use crate::{cache, cryptography, foreign, invoke, loading, management, reflect, system, threads, traces};

/// A class may appear in several tables. Their rows come before the JDK's libraries.
const TABLES: &[Natives] = &[
    arraycopy::NATIVES,
    object::NATIVES,
    unsafe_classes::NATIVES,
    unsafe_memory::NATIVES,
    cache::class_files::NATIVES,
    cache::forms::NATIVES,
    cache::lambdas::NATIVES,
    cryptography::NATIVES,
    invoke::member_name::NATIVES,
    reflect::array::NATIVES,
    reflect::call::NATIVES,
    reflect::class::NATIVES,
    reflect::members::NATIVES,
    reflect::nesting::NATIVES,
    reflect::pool::NATIVES,
    traces::NATIVES,
    traces::walker::NATIVES,
    foreign::NATIVES,
    management::NATIVES,
    management::COLLECTOR_NATIVES,
    management::FLAG_NATIVES,
    management::MEMORY_NATIVES,
    management::NOTIFICATION_NATIVES,
    management::THREAD_NATIVES,
    loading::NATIVES,
    loading::modules::NATIVES,
    system::NATIVES,
    system::signals::NATIVES,
    threads::continuations::NATIVES,
    threads::daemons::NATIVES,
    threads::natives::NATIVES,
];
