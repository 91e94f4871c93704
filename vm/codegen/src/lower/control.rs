//! The exits of blocks: branches, switches, returns and throws.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, JumpTableData};
use ijen_optimizer::ir::{Block, Exit, Type};

use super::Lowering;
use crate::{Landing, Returned, Routine};

/// A jump table takes at least this many runs of keys, and at most this many entries for each.
const TABLE_RUNS: usize = 12;
const TABLE_SPREAD: i64 = 8;

/// Consecutive keys that go to one block.
#[derive(Clone, Copy)]
struct Run {
    first: i32,
    last: i32,
    target: Block,
}

impl Lowering<'_> {
    pub(super) fn exit(&mut self) {
        match self.graph[self.block].exit {
            Exit::Jump(target, ref args) => self.jump(target, args),
            Exit::Branch { condition, yes, no, probability } => {
                let (likely, unlikely) = if probability >= 0.5 { (yes, no) } else { (no, yes) };
                let is_unlikely = self.test(condition, unlikely == yes);
                let (likely, unlikely) = (self.branch_target(likely), self.branch_target(unlikely));
                self.out.ins().brif(is_unlikely, unlikely, &[], likely, &[]);
            }
            Exit::Switch { key, ref cases, default } => {
                let key = self.value(key);
                self.switch(key, cases, default);
            }
            // The call has led to the handler already.
            Exit::Try { normal, .. } => self.jump(normal, &[]),
            Exit::Return(value) => {
                let result = value.map(|value| self.passed(value));
                self.out.ins().return_(result.as_slice());
            }
            Exit::Throw(exception) => {
                let exception = self.passed(exception);
                let site = self.add_site(None, &[], Landing::Drop, Returned::Register(Type::Void));
                self.call_routine(Routine::Throw, &[exception], None, Some(site));
                self.out.unreachable();
            }
            Exit::Deoptimize(reason, state) => self.deoptimize(Some(reason), state),
            Exit::Unreachable => self.out.unreachable(),
        }
    }

    fn switch(&mut self, key: clif::Value, cases: &[(i32, Block)], default: Block) {
        let mut runs: Vec<Run> = Vec::new();
        for &(case, target) in cases.iter().filter(|case| case.1 != default) {
            match runs.last_mut() {
                Some(run) if run.target == target && run.last + 1 == case => run.last = case,
                _ => runs.push(Run { first: case, last: case, target }),
            }
        }
        // A case that takes most of the executions is tested before all others.
        let frequency = self.graph[self.block].frequency;
        let is_alone = |run: &Run| runs.iter().filter(|other| other.target == run.target).count() == 1;
        let dominant = runs.iter().position(|run| self.graph[run.target].frequency > 0.6 * frequency);
        if let Some(index) = dominant.filter(|&index| is_alone(&runs[index])) {
            self.test_run(key, runs.remove(index));
        }
        self.search(key, &runs, default);
    }

    fn test_run(&mut self, key: clif::Value, run: Run) {
        let is_inside = if run.first == run.last {
            self.out.ins().icmp_imm_s(IntCC::Equal, key, i64::from(run.first))
        } else {
            let (distance, length) = (self.distance(key, run.first), self.out.int(run.last.abs_diff(run.first)));
            self.out.ins().icmp(IntCC::UnsignedLessThanOrEqual, distance, length)
        };
        let target = self.branch_target(run.target);
        self.out.branch_if(is_inside, target, &[]);
    }

    fn distance(&mut self, key: clif::Value, first: i32) -> clif::Value {
        if first == 0 {
            return key;
        }
        let first = self.out.int(first as u32);
        self.out.ins().isub(key, first)
    }

    fn search(&mut self, key: clif::Value, runs: &[Run], default: Block) {
        if runs.len() <= 3 {
            let mut runs = runs.to_vec();
            runs.sort_by(|a, b| self.graph[b.target].frequency.total_cmp(&self.graph[a.target].frequency));
            runs.into_iter().for_each(|run| self.test_run(key, run));
            let default = self.branch_target(default);
            return self.out.jump(default, &[]);
        }
        let (first, last) = (runs[0].first, runs[runs.len() - 1].last);
        if runs.len() >= TABLE_RUNS && i64::from(last) - i64::from(first) < TABLE_SPREAD * runs.len() as i64 {
            return self.jump_table(key, runs, default);
        }
        let (low, high) = runs.split_at(runs.len() / 2);
        let (pivot, upper) = (self.out.int(high[0].first as u32), self.out.next_block());
        self.out.branch_on(IntCC::SignedGreaterThanOrEqual, key, pivot, upper);
        self.search(key, low, default);
        self.out.switch_to(upper);
        self.search(key, high, default);
    }

    fn jump_table(&mut self, key: clif::Value, runs: &[Run], default: Block) {
        let call = |this: &mut Self, target: Block| {
            let block = this.branch_target(target);
            this.out.function().dfg.block_call(block, &[])
        };
        let first = runs[0].first;
        let mut entries = Vec::new();
        for run in runs {
            while entries.len() <= run.last.abs_diff(first) as usize {
                let is_gap = entries.len() < run.first.abs_diff(first) as usize;
                entries.push(call(self, if is_gap { default } else { run.target }));
            }
        }
        let data = JumpTableData::new(call(self, default), &entries);
        let (table, index) = (self.out.function().create_jump_table(data), self.distance(key, first));
        self.out.ins().br_table(index, table);
    }
}
