//! The collector's bean: its counts, the details of a collection, and notifications.

use ijen_runtime::{Collected, Handle, JResult, Thread, Value, vm};

use super::memory::{Pool, Usage};
use crate::java;
use crate::natives::{Natives, natives, nothing};

pub const NAME: &str = "Generational";
const EXTENDED: &str = "com/sun/management/internal/GarbageCollectorExtImpl";

pub const NATIVES: Natives = natives! {
    "sun/management/GarbageCollectorImpl" {
        "getCollectionCount" => |_: &mut Thread| vm().collections() as i64,
        "getCollectionTime" => |_: &mut Thread| vm().time_in_collections().as_millis() as i64,
    }
    "com/sun/management/internal/GcInfoBuilder" {
        "getNumGcExtAttributes" => |_: &mut Thread| 0,
        "fillGcAttributeInfo" => nothing,
        "getLastGcInfo0" => |thread: &mut Thread, builder: Handle| {
            vm().last_collection().map(|last| details(thread, builder.into(), last)).transpose()
        },
    }
};

/// The bean is of the extended kind if the program has the module `jdk.management`.
pub fn class(thread: &mut Thread) -> &'static str {
    let is_extended = java::load(thread, EXTENDED).map_err(|thrown| thread.catch(thrown)).is_ok();
    if is_extended { EXTENDED } else { "sun/management/GarbageCollectorImpl" }
}

/// A `GcInfo`. It has an entry for every pool, and those outside the heap show their present use.
fn details(thread: &mut Thread, builder: Value, collected: Collected) -> JResult<Handle> {
    let mut by_pool = |used| {
        let usage = |thread: &mut Thread, &pool: &Pool| {
            let usage = if pool == Pool::Heap { Usage::of_heap(used, collected.heap.committed) } else { pool.usage() };
            usage.to_java(thread).map(Some)
        };
        java::array(thread, "java/lang/management/MemoryUsage", &Pool::ALL, usage).map(Value::from)
    };
    let [before, after] = [by_pool(collected.heap.used_before)?, by_pool(collected.heap.used_after)?];
    let [start, end] = [collected.start, collected.end].map(|time| Value::Long(time.as_millis() as i64));
    let attributes = java::strings(thread, &[""; 0])?.into();
    let arguments = [builder, Value::Long(collected.number as i64 + 1), start, end, before, after, attributes];
    let descriptor = "(Lcom/sun/management/internal/GcInfoBuilder;JJJ\
        [Ljava/lang/management/MemoryUsage;[Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V";
    java::construct(thread, "com/sun/management/GcInfo", descriptor, &arguments)
}

pub fn notify(thread: &mut Thread, collected: Collected) -> JResult<()> {
    let bean = Value::from(Pool::Heap.manager(thread)?);
    let builder =
        java::call(thread, EXTENDED, "getGcInfoBuilder()Lcom/sun/management/internal/GcInfoBuilder;", &[bean])?;
    let action = if collected.heap.full { "end of major GC" } else { "end of minor GC" };
    let arguments = [
        bean,
        Value::Long(*super::START_TIME + collected.end.as_millis() as i64),
        thread.new_string(NAME)?.into(),
        thread.new_string(action)?.into(),
        thread.new_string(collected.cause)?.into(),
        details(thread, builder, collected)?.into(),
    ];
    let send =
        "createGCNotification(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V";
    java::call(thread, EXTENDED, send, &arguments).map(drop)
}
