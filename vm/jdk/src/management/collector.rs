//! The collectors' beans: their counts, and the details of a collection.

use ijen_runtime::{Collected, Handle, JResult, Series, Thread, Value};

use super::memory::{Manager, Pool};
use crate::java;
use crate::natives::{Natives, natives, nothing};

const EXTENDED: &str = "com/sun/management/internal/GarbageCollectorExtImpl";

pub const NATIVES: Natives = natives! {
    "sun/management/GarbageCollectorImpl" {
        "getCollectionCount" => |_: &mut Thread, this: Handle| series(this).count as i64,
        "getCollectionTime" => |_: &mut Thread, this: Handle| series(this).paused.as_millis() as i64,
    }
    "com/sun/management/internal/GcInfoBuilder" {
        "getNumGcExtAttributes" => |_: &mut Thread| 0,
        "fillGcAttributeInfo" => nothing,
        "getLastGcInfo0" => |thread: &mut Thread, builder: Handle, bean: Handle| {
            let Series { count, last, .. } = series(bean);
            last.map(|last| details(thread, builder.into(), count, last)).transpose()
        },
    }
};

fn series(bean: Handle) -> Series {
    Manager::of(bean).series().unwrap_or_default()
}

/// A bean is of the extended kind if the program has the module `jdk.management`.
pub fn class(thread: &mut Thread) -> &'static str {
    let is_extended = java::load(thread, EXTENDED).map_err(|thrown| thread.catch(thrown)).is_ok();
    if is_extended { EXTENDED } else { "sun/management/GarbageCollectorImpl" }
}

/// A `GcInfo`, which has an entry for every pool. `id` counts the collections of this kind from one.
fn details(thread: &mut Thread, builder: Value, id: u64, collected: Collected) -> JResult<Handle> {
    let mut by_pool = |heap| {
        let usage = |thread: &mut Thread, pool: &Pool| pool.usage_with(heap).to_java(thread).map(Some);
        java::array(thread, "java/lang/management/MemoryUsage", &Pool::ALL, usage).map(Value::from)
    };
    let [before, after] = [by_pool(collected.before)?, by_pool(collected.after)?];
    let [start, end] = [collected.start, collected.end].map(|time| Value::Long(time.as_millis() as i64));
    let attributes = java::strings(thread, &[""; 0])?.into();
    let arguments = [builder, Value::Long(id as i64), start, end, before, after, attributes];
    let descriptor = "(Lcom/sun/management/internal/GcInfoBuilder;JJJ\
        [Ljava/lang/management/MemoryUsage;[Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V";
    java::construct(thread, "com/sun/management/GcInfo", descriptor, &arguments)
}

pub fn notify(thread: &mut Thread, id: u64, collected: Collected) -> JResult<()> {
    let collector = Manager::collector_of(&collected);
    let bean = Value::from(collector.bean(thread)?);
    let builder =
        java::call(thread, EXTENDED, "getGcInfoBuilder()Lcom/sun/management/internal/GcInfoBuilder;", &[bean])?;
    let action = if collected.is_full { "end of major GC" } else { "end of minor GC" };
    let arguments = [
        bean,
        Value::Long(*super::START_TIME + collected.end.as_millis() as i64),
        thread.new_string(collector.name())?.into(),
        thread.new_string(action)?.into(),
        thread.new_string(collected.cause)?.into(),
        details(thread, builder, id, collected)?.into(),
    ];
    let send =
        "createGCNotification(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V";
    java::call(thread, EXTENDED, send, &arguments).map(drop)
}
