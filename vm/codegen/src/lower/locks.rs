//! Thin locks, by the protocol of [`LockEntry`].

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder};
use ijen_abi::object::{CONTENDED, LOCKED, STATUS_OFFSET};
use ijen_abi::{LockEntry, ThreadHeader};
use ijen_optimizer::ir::Node;

use super::Lowering;
use super::emitter::MEMORY;
use crate::Routine;

const ENTRY_SIZE: i32 = size_of::<LockEntry>() as i32;
const LOCK_TOP: usize = offset_of!(ThreadHeader, lock_top);

impl Lowering<'_> {
    pub(super) fn monitor_enter(&mut self, node: &Node) {
        let [object] = self.operands(node);
        let compressed = self.out.compress(object);
        let (slow, locked, push) = (self.out.new_block(true), self.out.next_block(), self.out.next_block());
        let top = self.out.load_thread(LOCK_TOP);
        let limit = self.out.load_thread(offset_of!(ThreadHeader, lock_limit));
        self.out.branch_on(IntCC::UnsignedGreaterThanOrEqual, top, limit, slow);
        self.flip_lock_bit(object, LOCKED, locked, slow);
        self.out.jump(push, &[compressed]);

        self.out.switch_to(locked);
        let newest = self.out.ins().uload32(MEMORY, top, offset_of!(LockEntry, object) as i32 - ENTRY_SIZE);
        self.out.branch_on(IntCC::NotEqual, newest, compressed, slow);
        let recursive = self.out.ins().bor_imm_u(newest, 1 << (8 * offset_of!(LockEntry, recursive)));
        self.out.jump(push, &[recursive]);

        self.out.switch_to(push);
        let entry = self.out.add_param(push, I64);
        self.out.ins().store(MEMORY, entry, top, 0);
        self.move_lock_top(top, ENTRY_SIZE);
        self.rejoin(slow, None, |this| this.slow_path(Routine::MonitorEnter, &[compressed], node));
    }

    pub(super) fn monitor_exit(&mut self, node: &Node) {
        let [object] = self.operands(node);
        let (slow, pop) = (self.out.new_block(true), self.out.next_block());
        let top = self.out.load_thread(LOCK_TOP);
        let recursive = self.out.ins().load(I32, MEMORY, top, offset_of!(LockEntry, recursive) as i32 - ENTRY_SIZE);
        self.out.branch_if(recursive, pop, &[]);
        self.flip_lock_bit(object, CONTENDED, slow, slow);
        self.out.jump(pop, &[]);
        self.out.switch_to(pop);
        self.move_lock_top(top, -ENTRY_SIZE);
        self.rejoin(slow, None, |this| {
            let compressed = this.out.compress(object);
            this.call_routine(Routine::MonitorExit, &[compressed], None, None)
        });
    }

    /// Flips `LOCKED`, unless the status has the bit `obstacle` or another thread changes it meanwhile.
    fn flip_lock_bit(&mut self, object: clif::Value, obstacle: u32, hindered: clif::Block, raced: clif::Block) {
        let status = self.out.load_int(object, STATUS_OFFSET as i32);
        let is_hindered = self.out.ins().band_imm_u(status, i64::from(obstacle));
        self.out.branch_if(is_hindered, hindered, &[]);
        let address = self.out.address(object);
        let pointer = self.out.ins().iadd_imm_u(address, i64::from(STATUS_OFFSET));
        let flipped = self.out.ins().bxor_imm_u(status, i64::from(LOCKED));
        let found = self.out.ins().atomic_cas(MEMORY, pointer, status, flipped);
        self.out.branch_on(IntCC::NotEqual, found, status, raced);
    }

    fn move_lock_top(&mut self, top: clif::Value, bytes: i32) {
        let moved = self.out.ins().iadd_imm_s(top, i64::from(bytes));
        self.out.store_thread(moved, LOCK_TOP);
    }
}
