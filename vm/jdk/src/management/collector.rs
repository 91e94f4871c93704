//! The collector's bean: its counts, the details of a collection, and notifications.

use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver};

use ijen_runtime::{Collected, Global, Handle, JResult, Thread, Value, vm};

use super::memory::{heap_usage, only};
use crate::natives::{Natives, natives, nothing};
use crate::{java, jni};

const NAME: &str = "Generational";
const EXTENDED: &str = "com/sun/management/internal/GarbageCollectorExtImpl";
/// Listeners that fall further behind miss collections.
const MAX_PENDING: usize = 1024;

static BEAN: OnceLock<Global> = OnceLock::new();

pub const NATIVES: Natives = natives! {
    "sun/management/GarbageCollectorImpl" {
        "getCollectionCount" => |_: &mut Thread| vm().collections() as i64,
        "getCollectionTime" => |_: &mut Thread| vm().time_in_collections().as_millis() as i64,
    }
    "com/sun/management/internal/GarbageCollectorExtImpl" {
        "setNotificationEnabled" => set_notifying,
    }
    "com/sun/management/internal/GcInfoBuilder" {
        "getNumGcExtAttributes" => |_: &mut Thread| 0,
        "fillGcAttributeInfo" => nothing,
        "getLastGcInfo0" => |thread: &mut Thread, builder: Handle| {
            vm().last_collection().map(|last| details(thread, builder.into(), last)).transpose()
        },
    }
};

/// An array of the one bean, which is the extended kind if the program has the module `jdk.management`.
pub fn managers(thread: &mut Thread) -> JResult<Handle> {
    only(thread, "java/lang/management/MemoryManagerMXBean", &BEAN, |thread| {
        let is_extended = java::load(thread, EXTENDED).map_err(|thrown| thread.catch(thrown)).is_ok();
        let class = if is_extended { EXTENDED } else { "sun/management/GarbageCollectorImpl" };
        let name = thread.new_string(NAME)?;
        java::construct(thread, class, "(Ljava/lang/String;)V", &[name.into()])
    })
}

/// A `GcInfo`
fn details(thread: &mut Thread, builder: Value, collected: Collected) -> JResult<Handle> {
    let mut by_pool = |used| {
        let usage = |thread: &mut Thread, &used: &usize| heap_usage(thread, used, collected.heap.committed).map(Some);
        java::array(thread, "java/lang/management/MemoryUsage", &[used], usage).map(Value::from)
    };
    let [before, after] = [by_pool(collected.heap.used_before)?, by_pool(collected.heap.used_after)?];
    let [start, end] = [collected.start, collected.end].map(|time| Value::Long(time.as_millis() as i64));
    let attributes = java::strings(thread, &[""; 0])?.into();
    let arguments = [builder, Value::Long(collected.number as i64 + 1), start, end, before, after, attributes];
    let descriptor = "(Lcom/sun/management/internal/GcInfoBuilder;JJJ\
        [Ljava/lang/management/MemoryUsage;[Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V";
    java::construct(thread, "com/sun/management/GcInfo", descriptor, &arguments)
}

fn set_notifying(thread: &mut Thread, _: Handle, _: Handle, is_on: bool) -> JResult<()> {
    let (listener, collections) = mpsc::sync_channel(MAX_PENDING);
    if is_on {
        let notifier = std::thread::Builder::new().stack_size(4 << 20).spawn(|| notify_of_each(collections));
        notifier.map_err(|_| thread.throw_out_of_memory("unable to create native thread"))?;
    }
    vm().set_collection_listener(is_on.then_some(listener));
    Ok(())
}

fn notify_of_each(collections: Receiver<Collected>) {
    let describe = |thread: &mut Thread| (None, thread.new_string("Notification Thread").ok());
    let Some(mut thread) = jni::attach_current(true, describe) else { return };
    for collected in collections {
        thread.resume();
        // A listener that throws must not keep later collections from the others.
        thread.scope(|thread| _ = notify(thread, collected).map_err(|thrown| thread.catch(thrown)));
        thread.suspend();
    }
    jni::detach_current();
}

fn notify(thread: &mut Thread, collected: Collected) -> JResult<()> {
    let bean = Value::from(BEAN.get().map(Global::handle));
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
