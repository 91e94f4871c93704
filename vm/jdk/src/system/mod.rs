//! The process as Java sees it: clocks, memory, properties, signals and the end.

mod cgroup;
mod chaining;
pub mod crash;
pub mod exit;
pub mod faults;
pub mod machine;
mod mapped_files;
pub mod out_of_memory;
pub mod properties;
pub mod signals;
mod traps;

use std::sync::atomic::AtomicI64;

use ijen_runtime::{Collection, Handle, JResult, Thread, vm};

use crate::natives::{Natives, natives, no, nothing};
use crate::{java, jni, library};

pub const NATIVES: Natives = natives! {
    "java/lang/System" {
        "currentTimeMillis" => |_: &mut Thread| nanos_since_epoch() / 1_000_000,
        "nanoTime" => |_: &mut Thread| nano_time(),
    }
    "java/lang/Runtime" {
        "availableProcessors" => |_: &mut Thread| processors(),
        "maxMemory" => |_: &mut Thread| vm().heap.max() as i64,
        "totalMemory" => |_: &mut Thread| vm().heap.committed() as i64,
        "freeMemory" => |_: &mut Thread| vm().heap.committed().saturating_sub(vm().heap.used()) as i64,
        "gc" => collect,
    }
    "java/lang/Shutdown" {
        "beforeHalt" => nothing,
        "halt0" => |thread: &mut Thread, status: i32| -> () { exit::halt(thread, status) },
    }
    "java/lang/String" {
        "intern" => |thread: &mut Thread, this: Handle| thread.intern(this),
    }
    "java/lang/Float" {
        "floatToRawIntBits" => |_: &mut Thread, value: f32| value.to_bits() as i32,
        "intBitsToFloat" => |_: &mut Thread, bits: i32| f32::from_bits(bits as u32),
    }
    "java/lang/Double" {
        "doubleToRawLongBits" => |_: &mut Thread, value: f64| value.to_bits() as i64,
        "longBitsToDouble" => |_: &mut Thread, bits: i64| f64::from_bits(bits as u64),
    }
    "jdk/internal/util/SystemProps$Raw" {
        "vmProperties" => properties::as_array,
    }
    "jdk/internal/misc/VM" {
        "initialize" => nothing,
        "getNanoTimeAdjustment" => nanos_after,
        "getRuntimeArguments" => arguments,
    }
    "jdk/internal/misc/Unsafe" {
        "getLoadAverage0" => load_averages,
    }
    "sun/management/VMManagementImpl" {
        "getVmArguments0" => arguments,
    }
    "jdk/internal/misc/PreviewFeatures" {
        "isPreviewEnabled" => |_: &mut Thread| library().config.enable_preview,
    }
    "jdk/internal/misc/CDS" {
        "initializeFromArchive" => nothing,
        // Unless this is zero, it replaces the clock as the source of the order of `Set.of` and `Map.of`.
        "getRandomSeedForDumping" => |_: &mut Thread| i64::from(library().config.repeatable) * 0x011E_17C0_FFEE,
        "needsClassInitBarrier0" => no,
    }
    "jdk/internal/perf/Perf" {
        "createLong" => new_counter,
        "createByteArray" => new_byte_counter,
        "highResCounter" => |_: &mut Thread| vm().uptime().as_nanos() as i64,
        "highResFrequency" => |_: &mut Thread| 1_000_000_000_i64,
    }
    "jdk/internal/vm/VMSupport" {
        "getVMTemporaryDirectory" => |thread: &mut Thread| thread.new_string("/tmp"),
        "initAgentProperties" => |_: &mut Thread, properties: Handle| properties,
    }
    "jdk/internal/vm/vector/VectorSupport" {
        "registerNatives" => |_: &mut Thread| 0,
        // The library's answer when no compiler vectorizes its calls.
        "getMaxLaneCount" => |_: &mut Thread| -1,
        "getCPUFeatures" => |thread: &mut Thread| thread.new_string(""),
    }
    "jdk/internal/platform/CgroupMetrics" {
        "isUseContainerSupport" => |_: &mut Thread| library().config.container_support,
        "isContainerized0" => |_: &mut Thread| machine::is_containerized(&library().config),
    }
};

pub fn nano_time() -> i64 {
    read_clock(libc::CLOCK_MONOTONIC).expect("Linux has a monotonic clock")
}

/// In nanoseconds.
pub fn read_clock(clock: libc::clockid_t) -> Option<i64> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes the time.
    (unsafe { libc::clock_gettime(clock, &mut time) } == 0).then(|| time.tv_sec * 1_000_000_000 + time.tv_nsec)
}

pub fn nanos_since_epoch() -> i64 {
    read_clock(libc::CLOCK_REALTIME).expect("Linux has a real-time clock")
}

/// The time since `seconds` after the epoch, or -1 if they are too far apart.
fn nanos_after(_: &mut Thread, seconds: i64) -> i64 {
    let nanos = i128::from(nanos_since_epoch()) - i128::from(seconds) * 1_000_000_000;
    if (nanos / 1_000_000_000).abs() < 1 << 32 { nanos as i64 } else { -1 }
}

pub fn processors() -> i32 {
    machine::processors(&library().config) as i32
}

fn load_averages(_: &mut Thread, _unsafe: Handle, array: Handle, count: i32) -> i32 {
    let mut averages = [0.0; 3];
    // SAFETY: there is room for as many as are asked for.
    let count = unsafe { libc::getloadavg(averages.as_mut_ptr(), count.min(3)) };
    array.write_elements(0, &averages[..count.max(0) as usize]);
    count
}

fn collect(thread: &mut Thread) {
    if library().config.explicit_gc {
        thread.collect(Collection::Full);
    }
}

fn arguments(thread: &mut Thread) -> JResult<Handle> {
    java::strings(thread, &library().config.arguments)
}

/// Counters live until the end, and no other process can read them.
fn new_counter(thread: &mut Thread, _: Handle, _name: Handle, _: i32, _units: i32, value: i64) -> JResult<Handle> {
    jni::direct_buffer(thread, Box::leak(Box::new(AtomicI64::new(value))).as_ptr() as i64, 8)
}

fn new_byte_counter(
    thread: &mut Thread,
    _: Handle,
    _name: Handle,
    _: i32,
    _units: i32,
    value: Handle,
    size: i32,
) -> JResult<Handle> {
    let mut bytes = value.elements::<u8>(thread).to_vec();
    bytes.resize(size.max(0) as usize, 0);
    jni::direct_buffer(thread, bytes.leak().as_mut_ptr() as i64, size.into())
}
