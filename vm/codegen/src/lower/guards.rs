//! Guards, and the traps through which code deoptimizes.
//!
//! A trap costs Cranelift far less than a call. A conditional one needs no block of its own either, but then the frame
//! state must be at home before the test.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{self as clif, InstBuilder, TrapCode};
use ijen_optimizer::ir::{Continuation, Node, Reason, State, Type, Value};

use super::Lowering;
use super::emitter::MEMORY;
use super::homes::Copies;
use super::sites::state_of;
use crate::{Landing, Returned};

const DEOPTIMIZE: TrapCode = TrapCode::unwrap_user(2);

/// Outside loops, a guard stores up to this many values before its test. Later guards and calls mostly want them too.
const MAX_EARLY_STORES: usize = 2;
/// More values than there are registers get spilled anyway, and storing them at each exit would take quadratic time.
const MAX_LATE_STORES: usize = 30;

impl Lowering<'_> {
    pub(super) fn guard(&mut self, expected: bool, reason: Reason, node: &Node) {
        self.deoptimize_if(Some(reason), state_of(node), |this| this.test(node.args[0], !expected));
        self.count_down(state_of(node));
    }

    /// Deoptimizes without cause once a counter of the environment runs out, if it has one for this state.
    pub(super) fn count_down(&mut self, state: State) {
        if self.graph[state].continuation != Continuation::Reexecute {
            return;
        }
        let Some(counter) = self.environment.countdown(self.instruction_of(state)) else { return };
        self.deoptimize_if(None, state, |this| {
            let address = this.out.long(counter.as_ptr() as i64);
            let left = this.out.ins().load(I32, MEMORY, address, 0);
            let left = this.out.ins().iadd_imm_s(left, -1);
            this.out.ins().store(MEMORY, left, address, 0);
            this.out.ins().icmp_imm_u(IntCC::Equal, left, 0)
        });
    }

    fn deoptimize_if(&mut self, reason: Option<Reason>, state: State, fails: impl FnOnce(&mut Self) -> clif::Value) {
        let mut away: Vec<Value> =
            self.state_values(state).filter(|&value| !self.homes.copies(value).at_home).collect();
        away.sort_unstable();
        away.dedup();
        let allowed = match self.cfg.loops_around(self.block).next() {
            _ if self.graph[self.block].is_cold() => usize::MAX,
            Some(_) => 0,
            None => MAX_EARLY_STORES,
        };
        if away.len() <= allowed || away.len() > MAX_LATE_STORES {
            away.into_iter().for_each(|value| _ = self.send_home(value));
            let condition = fails(self);
            let trap = self.out.ins().trapnz(condition, DEOPTIMIZE);
            return self.record_trap(trap, reason, state);
        }
        let (condition, exit) = (fails(self), self.out.new_block(true));
        self.out.branch_if(condition, exit, &[]);
        let next = self.out.current();
        self.out.switch_to(exit);
        self.deoptimize(reason, state);
        self.out.switch_to(next);
    }

    /// Ends the current block, and leaves the copies of the values as they were.
    pub(super) fn deoptimize(&mut self, reason: Option<Reason>, state: State) {
        let stored: Vec<Value> = self.state_values(state).filter(|&value| self.send_home(value)).collect();
        for value in stored {
            self.homes.set(value, Copies { at_home: false, ..self.homes.copies(value) });
        }
        let trap = self.out.ins().trap(DEOPTIMIZE);
        self.record_trap(trap, reason, state);
    }

    fn record_trap(&mut self, trap: clif::Inst, reason: Option<Reason>, state: State) {
        // The deoptimizer takes the references out of the frame before anything can move them.
        let scope = self.scope(state);
        let site = self.add_site(Some(scope), &[], Landing::Drop, Returned::Register(Type::Void));
        self.tables.code.sites[site.0 as usize].reason = reason;
        self.mark_site(trap, site);
    }
}
