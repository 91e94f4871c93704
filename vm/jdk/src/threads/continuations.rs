//! The natives behind virtual threads.

use ijen_runtime::{Handle, JResult, Thread};

use crate::natives::{Natives, natives, nothing, yes};

pub const NATIVES: Natives = natives! {
    "jdk/internal/vm/ContinuationSupport" {
        "isSupported0" => yes,
    }
    "jdk/internal/vm/Continuation" {
        "enterSpecial" => Thread::run_continuation,
        "doYield" => yield_continuation,
        "pin" => |thread: &mut Thread| thread.change_pins(1),
        "unpin" => |thread: &mut Thread| thread.change_pins(-1),
        "isPinned0" => |thread: &mut Thread, _scope: Option<Handle>| thread.why_pinned().map_or(0, |why| why as i32),
    }
    "java/lang/VirtualThread" {
        "takeVirtualThreadListToUnblock" => Thread::take_unblocked,
        "postPinnedEvent" => nothing,
        "notifyJvmtiStart" => nothing,
        "notifyJvmtiEnd" => nothing,
        "notifyJvmtiMount" => nothing,
        "notifyJvmtiUnmount" => nothing,
        "notifyJvmtiDisableSuspend" => nothing,
    }
};

fn yield_continuation(thread: &mut Thread) -> JResult<i32> {
    // SAFETY: the frames that lead to a native of the VM's own have nothing to drop.
    unsafe { thread.yield_continuation() }.map(|why| why as i32)
}
