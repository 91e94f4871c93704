//! The common beans of `java.lang.management`.

mod collector;
mod flags;
mod memory;
mod notifications;
mod thread_info;

use std::sync::LazyLock;

use ijen_runtime::{BootField, Contention, Handle, JResult, Thread, Topic, vm};

use crate::jni::env::Env;
use crate::natives::{Natives, natives, yes};
use crate::{java, system, threads};

pub use collector::NATIVES as COLLECTOR_NATIVES;
pub use flags::{NATIVES as FLAG_NATIVES, OptionValue, Origin, VmOption, changed_switch};
pub use memory::NATIVES as MEMORY_NATIVES;
pub use notifications::NATIVES as NOTIFICATION_NATIVES;
pub use thread_info::NATIVES as THREAD_NATIVES;

const MANAGEMENT: &str = "sun/management/VMManagementImpl";

/// What the beans show of the launcher and the compilers, which this crate does not know.
pub trait Introspection: Send + Sync {
    fn options(&self) -> Vec<VmOption>;

    /// The bytes of compiled code, and the most that there may be.
    fn code_cache(&self) -> (usize, usize);
}

pub const NATIVES: Natives = natives! {
    "sun/management/VMManagementImpl" {
        "initOptionalSupportFields" => declare_support,
        "isThreadContentionMonitoringEnabled" => |_: &mut Thread| Contention::is_timed(),
        "isThreadCpuTimeEnabled" => yes,
        "isThreadAllocatedMemoryEnabled" => yes,
        "getTotalClassCount" => |_: &mut Thread| (vm().class_count() + vm().unloaded_class_count()) as i64,
        "getUnloadedClassCount" => |_: &mut Thread| vm().unloaded_class_count() as i64,
        "getVerboseClass" => |_: &mut Thread| Topic::ClassLoad.is_verbose(),
        "getVerboseGC" => |_: &mut Thread| Topic::Gc.is_verbose(),
        "getProcessId" => |_: &mut Thread| std::process::id() as i32,
        "getStartupTime" => |_: &mut Thread| *START_TIME,
        "getUptime0" => |_: &mut Thread| uptime(),
        "getTotalThreadCount" => |_: &mut Thread| threads::counts().started as i64,
        "getLiveThreadCount" => |_: &mut Thread| threads::counts().live as i32,
        "getPeakThreadCount" => |_: &mut Thread| threads::counts().peak as i32,
        "getDaemonThreadCount" => daemon_count,
    }
    "sun/management/ClassLoadingImpl" {
        "setVerboseClass" => |_: &mut Thread, is_on: bool| {
            Topic::ClassLoad.set_verbose(is_on);
            Topic::ClassUnload.set_verbose(is_on);
        },
    }
    "jdk/internal/perf/Perf" {
        "attach0" => no_shared_counters,
    }
};

/// In milliseconds since the epoch.
static START_TIME: LazyLock<i64> = LazyLock::new(|| system::nanos_since_epoch() / 1_000_000 - uptime());

fn uptime() -> i64 {
    vm().uptime().as_millis() as i64
}

fn daemon_count(_: &mut Thread) -> i32 {
    let counts = threads::counts();
    (counts.live - counts.non_daemon) as i32
}

fn declare_support(thread: &mut Thread) -> JResult<()> {
    let statics = java::load(thread, MANAGEMENT)?.get().mirror();
    let supported = [
        "threadContentionMonitoringSupport",
        "currentThreadCpuTimeSupport",
        "otherThreadCpuTimeSupport",
        "objectMonitorUsageSupport",
        "synchronizerUsageSupport",
        "threadAllocatedMemorySupport",
    ];
    for field in supported {
        statics.set(BootField::new(MANAGEMENT, field).offset(), 1_u8);
    }
    Ok(())
}

fn no_shared_counters(thread: &mut Thread) -> JResult<Handle> {
    Err(thread.throw(ijen_runtime::errors::ILLEGAL_ARGUMENT, "ijen shares no performance counters"))
}

/// The table of functions that `libmanagement` asks for when it loads. It reaches them only through natives that are
/// not bound here, so all but the version throw.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetManagement() -> &'static [extern "C" fn(Env) -> usize; 64] {
    extern "C" fn version(_: Env) -> usize {
        0x2004_0000
    }
    extern "C" fn unsupported(env: Env) -> usize {
        let message = "ijen does not implement this management operation";
        env.enter::<usize>(|thread| Err(thread.throw("java/lang/UnsupportedOperationException", message)))
    }
    &const {
        let mut table: [extern "C" fn(Env) -> usize; 64] = [unsupported; 64];
        table[2] = version;
        table
    }
}
