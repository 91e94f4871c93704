//! `java.lang.Object`.

use std::time::Duration;

use ijen_runtime::errors::ILLEGAL_ARGUMENT;
use ijen_runtime::loading::known::CLONEABLE;
use ijen_runtime::{Handle, JResult, Thread};

use super::{Natives, natives};

pub const NATIVES: Natives = natives! {
    "java/lang/Object" {
        "<init>" => |thread: &mut Thread, this: Handle| thread.register_if_finalizable(this),
        "getClass" => |_: &mut Thread, this: Handle| this.class(),
        "hashCode" => |thread: &mut Thread, this: Handle| thread.identity_hash(this),
        "clone" => clone,
        "notify" => |thread: &mut Thread, this: Handle| thread.monitor_notify(this, false),
        "notifyAll" => |thread: &mut Thread, this: Handle| thread.monitor_notify(this, true),
        "wait0" => wait,
    }
    "java/lang/System" {
        "identityHashCode" => |thread: &mut Thread, object: Option<Handle>| {
            object.map_or(0, |object| thread.identity_hash(object))
        },
    }
};

fn clone(thread: &mut Thread, this: Handle) -> JResult<Handle> {
    if !this.is_instance(CLONEABLE.get()) {
        return Err(thread.throw("java/lang/CloneNotSupportedException", this.class()));
    }
    thread.clone_object(this)
}

fn wait(thread: &mut Thread, this: Handle, millis: i64) -> JResult<()> {
    let millis = u64::try_from(millis).map_err(|_| thread.throw(ILLEGAL_ARGUMENT, "timeout value is negative"))?;
    // SAFETY: the frames that lead to a native of the VM's own have nothing to drop.
    unsafe { thread.monitor_wait_or_unmount(this, (millis > 0).then(|| Duration::from_millis(millis))) }
}
