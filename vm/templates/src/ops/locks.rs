//! Monitors, by the protocol of [`LockEntry`].

use std::mem::offset_of;

use ijen_abi::object::{CONTENDED, LOCKED, STATUS_OFFSET};
use ijen_abi::{LockEntry, ThreadHeader};
use ijen_classfile::BinaryOp;

use crate::emitter::{Emitter, LOCK_BASE, Source, Value};
use crate::masm::Width::{W32, W64};
use crate::masm::*;
use crate::slow_paths::SlowPath;
use crate::step::Locking;

const ENTRY_SIZE: i32 = size_of::<LockEntry>() as i32;
const OBJECT: i32 = offset_of!(LockEntry, object) as i32;
const RECURSIVE: i32 = offset_of!(LockEntry, recursive) as i32;

fn lock_top() -> Address {
    Address::thread(offset_of!(ThreadHeader, lock_top))
}

impl<S: Source> Emitter<S> {
    pub(super) fn monitor_enter(&mut self) {
        let object = self.pop_monitor();
        self.lock(object, |e| S::record_position(e, 0));
    }

    pub(super) fn monitor_exit(&mut self) {
        let object = self.pop_monitor();
        let top = self.temporary();
        let done = self.masm.label();
        let slow = self.cold(|e| {
            e.call_runtime(SlowPath::FrameMonitorExit, &[Value::Reg(object)]);
            e.masm.jump(done);
        });
        self.load_lock_depth(top);
        self.masm.branch(Test::BelowOrEqual, W32, top, Address::header(LOCK_BASE), slow);
        self.masm.load(W64, top, lock_top());
        self.masm.branch(Test::NotEqual, W32, Address::at(top, OBJECT - ENTRY_SIZE), object, slow);
        self.unlock_top(top, object, slow);
        self.masm.bind(done);
    }

    /// The object stays in its slot, where the collector expects it during a slow path.
    fn pop_monitor(&mut self) -> Reg {
        let object = self.non_null(self.peek(0));
        self.flush();
        self.discard(1);
        object
    }

    pub(super) fn lock(&mut self, object: Reg, record_position: impl FnOnce(&mut Self)) {
        let top = self.temporary();
        let (push, done) = (self.masm.label(), self.masm.label());
        let slow = self.cold(|e| {
            record_position(e);
            e.call_stub(SlowPath::MonitorEnter, &[Value::Reg(object)]);
            e.reload_copies();
            e.masm.jump(done);
        });
        let recursive = self.masm.cold(|masm| {
            masm.store(W32, Address::at(top, RECURSIVE), 1);
            masm.jump(push);
        });
        self.masm.load(W64, top, lock_top());
        self.masm.branch(Test::AboveOrEqual, W64, top, Address::thread(offset_of!(ThreadHeader, lock_limit)), slow);
        self.masm.branch(Test::Equal, W32, Address::at(top, OBJECT - ENTRY_SIZE), object, recursive);
        self.masm.set_bit_or_jump(Address::field(object, STATUS_OFFSET), LOCKED, slow);
        self.masm.store(W32, Address::at(top, RECURSIVE), 0);
        self.masm.bind(push);
        self.masm.store(W32, Address::at(top, OBJECT), object);
        self.masm.add(W64, lock_top(), ENTRY_SIZE);
        self.masm.bind(done);
    }

    /// Releases the entry below `top`, which holds `object`. Nothing may be pending on the operand stack.
    fn unlock_top(&mut self, top: Reg, object: Reg, slow: Label) {
        let (status, unlocked) = (self.temporary(), self.temporary());
        let (word, pop) = (Address::field(object, STATUS_OFFSET), self.masm.label());
        self.masm.branch(Test::NotEqual, W32, Address::at(top, RECURSIVE - ENTRY_SIZE), 0, pop);
        self.masm.load(W32, status, word);
        self.masm.branch_if_any_bit(status, CONTENDED, slow);
        self.masm.load(W32, unlocked, status);
        self.masm.binary(BinaryOp::And, W32, unlocked, !LOCKED as i32);
        self.masm.compare_and_exchange(W32, word, status, unlocked, unlocked);
        self.masm.branch(Test::NotEqual, W32, unlocked, status, slow);
        self.masm.bind(pop);
        self.masm.subtract(W64, lock_top(), ENTRY_SIZE);
    }

    pub(super) fn load_lock_depth(&mut self, depth: Reg) {
        self.masm.load(W64, depth, lock_top());
        self.masm.subtract(W64, depth, Address::thread(offset_of!(ThreadHeader, lock_bottom)));
    }

    /// Before a return: releases a synchronized method's lock, and checks that the frame holds no other.
    pub(super) fn release_frame_locks(&mut self, locking: Locking) {
        self.flush();
        let (top, object) = (self.temporary(), self.temporary());
        let done = self.masm.label();
        let slow = self.cold(|e| {
            e.call_runtime(SlowPath::ReleaseFrameLocks, &[]);
            e.masm.jump(done);
        });
        self.load_lock_depth(top);
        if locking != Locking::Blocks {
            self.masm.subtract(W32, top, ENTRY_SIZE);
        }
        self.masm.branch(Test::NotEqual, W32, top, Address::header(LOCK_BASE), slow);
        if locking != Locking::Blocks {
            self.masm.load(W64, top, lock_top());
            self.masm.load(W32, object, Address::at(top, OBJECT - ENTRY_SIZE));
            self.unlock_top(top, object, slow);
        }
        self.masm.bind(done);
        self.stack.release();
    }
}
