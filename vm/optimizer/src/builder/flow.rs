//! Control flow: the walk over the plan, jumps, branches, switches and the dispatcher.

use ijen_classfile::analysis::Slot;
use ijen_classfile::{Switch, decode};

use super::Parser;
use super::profile::Outcomes;
use crate::Pass;
use crate::compilation::Rewrite;
use crate::emit::Effects;
use crate::ir::*;

/// How often a branch must have run before the way that it never went is cut, unless it runs in most calls.
const ENOUGH_SAMPLES: u64 = 32;
/// In objects.
const MAX_CHAIN: usize = 8;

impl Parser<'_, '_> {
    pub(super) fn parse_blocks(&mut self) {
        self.plan.cfg.order[1..].iter().for_each(|&node| _ = self.parse_node(node));
    }

    /// `None` if no path leads there.
    fn parse_node(&mut self, node: Block) -> Option<()> {
        let plan = self.plan;
        let mut slots = self.start_node(node)?;
        let (looping, dispatched) = (plan.cfg.loop_at(node), plan.routes.dispatched_by(node));
        if let Some(index) = looping {
            slots = self.follow_chain(index, slots)?;
            let (assigned, trips) = (&plan.loops[index].assigned, plan.loops[index].trips);
            let fixed = slots.len() - self.fixed_locks(node);
            let varies = |at: usize| dispatched.is_some() || at < fixed && assigned.get(at) != Some(&false);
            let effects = Effects::unknown(self.method.info.name == b"<init>");
            self.headers[index] = self.e.enter_loop(&mut slots, varies, &effects, trips);
        }
        match dispatched {
            Some(targets) => self.dispatch_block(targets, &slots),
            None => self.parse_block(plan.routes.block(node), &slots, looping.is_some()),
        }
        Some(())
    }

    fn start_node(&mut self, node: Block) -> Option<Vec<Value>> {
        self.node = node;
        self.e.bind(std::mem::take(&mut self.labels[self.plan.cfg.position(node)]))
    }

    /// Parses the iterations of a loop one by one while its cursor is at a new object or null, so that their calls have known
    /// receivers. This is how a stream finds its stages. Gives the slots of the next iteration, if there is one.
    fn follow_chain(&mut self, index: usize, mut slots: Vec<Value>) -> Option<Vec<Value>> {
        let (nodes, cursor) = (&self.plan.cfg.loops[index].blocks, self.plan.loops[index].cursor);
        for _ in 0..MAX_CHAIN {
            let link = cursor.map(|local| self.e.graph[slots[usize::from(local)]].op);
            if !matches!(link, Some(Op::New | Op::Const(Constant::Null))) || !self.compilation.runs(Pass::Unroll) {
                break;
            }
            self.compilation.count(Rewrite::FollowedChain);
            self.parse_block(self.plan.routes.block(nodes[0]), &slots, false);
            nodes[1..].iter().for_each(|&node| _ = self.parse_node(node));
            // The loop has not been entered yet, so its back edges have gathered at its label.
            slots = self.start_node(nodes[0])?;
        }
        Some(slots)
    }

    /// How many of the last slots at a node are locks that no instruction can release.
    fn fixed_locks(&self, node: Block) -> usize {
        let is_plain = !self.method.flow.has_monitors() && self.plan.routes.dispatched_by(node).is_none();
        usize::from(is_plain && self.method.info.access.is_synchronized())
    }

    fn parse_block(&mut self, block: usize, slots: &[Value], polls: bool) {
        let block = &self.method.flow.blocks()[block];
        let mut bci = block.start;
        self.load_slots(bci, slots);
        if polls {
            self.restartable(Op::Poll, Type::Void, &[]);
        }
        let mut calls = self.e.calls;
        while bci < block.end && self.e.is_reachable() {
            let (instruction, next) = decode(self.method.code.bytecode, bci);
            self.frame.start_instruction(bci);
            // An object that waits for the results of calls can be allocated after them, where it needs no barriers.
            if std::mem::replace(&mut calls, self.e.calls) != self.e.calls
                && self.frame.stack.iter().any(|&value| self.e.graph[value].op == Op::New)
            {
                self.restartable(Op::Checkpoint, Type::Void, &[]);
            }
            self.execute(instruction);
            bci = next;
        }
        self.goto(bci);
    }

    pub(super) fn goto(&mut self, bci: u32) {
        let stack = std::mem::take(&mut self.frame.stack);
        self.goto_with(bci, &stack);
        self.frame.stack = stack;
    }

    /// Ends the current path with a jump that brings the given stack.
    pub(super) fn goto_with(&mut self, bci: u32, stack: &[Value]) {
        if !self.e.is_reachable() {
            return;
        }
        if let Some(detour) = &mut self.detour
            && (detour.branch, detour.target) == (self.frame.bci, bci)
        {
            return self.e.jump(detour.label, &[]);
        }
        let block = self.method.flow.block_index(bci);
        let node = self.plan.routes.target(self.node, block);
        let mut slots = self.slots_for(bci, stack);
        let on_stack = slots[self.frame.locals.len()..][..stack.len()].iter_mut().rev();
        for (value, _) in on_stack.zip(self.method.flow.stack_from_top(bci)).filter(|pair| pair.1 == Slot::Dead) {
            *value = Value::DEAD;
        }
        if let Some(targets) = self.plan.routes.dispatched_by(node) {
            slots = self.pack(targets, block, &slots);
        }
        match self.plan.cfg.loop_at(node).and_then(|index| self.headers[index].as_ref()) {
            Some(header) => self.e.repeat(header, &slots),
            None => self.e.jump(&mut self.labels[self.plan.cfg.position(node)], &slots),
        }
    }

    /// The position and type of each live slot at a block.
    fn live_slots(&self, block: usize) -> impl Iterator<Item = (usize, Type)> + use<> {
        let bci = self.method.flow.blocks()[block].start;
        let state = self.method.flow.state_at(bci);
        let locks = std::iter::repeat_n(Slot::Reference, self.method.locks_at(bci));
        let slots = state.locals.into_iter().chain(state.stack).chain(locks);
        slots.enumerate().filter_map(|(at, slot)| Some((at, slot.kind()?.into())))
    }

    /// The values that the dispatcher carries, after which comes the index of the target. Targets may keep different
    /// types in one slot.
    fn dispatched_slots(&self, targets: &[usize]) -> Vec<(usize, Type)> {
        let mut slots: Vec<_> = targets.iter().flat_map(|&target| self.live_slots(target)).collect();
        slots.sort_unstable();
        slots.dedup();
        slots
    }

    fn pack(&mut self, targets: &[usize], target: usize, slots: &[Value]) -> Vec<Value> {
        let mut packed = Vec::new();
        for (at, ty) in self.dispatched_slots(targets) {
            let value = slots.get(at).copied().filter(|&value| self.e.graph[value].ty == ty);
            packed.push(value.unwrap_or_else(|| self.e.zero(ty)));
        }
        packed.push(self.e.int(targets.partition_point(|&other| other < target) as i32));
        packed
    }

    fn dispatch_block(&mut self, targets: &[usize], packed: &[Value]) {
        let layout = self.dispatched_slots(targets);
        let cases: Vec<_> = (1..targets.len()).map(|index| (index as i32, index)).collect();
        let paths = self.e.switch(packed[layout.len()], &cases, 0, &vec![1.0 / targets.len() as f32; targets.len()]);
        for (&target, path) in targets.iter().zip(paths) {
            let bci = self.method.flow.blocks()[target].start;
            self.e.resume(path);
            if self.method.locking.rules_out(bci) {
                self.e.finish(Exit::Unreachable);
                continue;
            }
            let count = self.frame.locals.len() + self.method.flow.stack_depth(bci) + self.method.locks_at(bci);
            let mut slots = vec![Value::DEAD; count];
            for slot in self.live_slots(target) {
                slots[slot.0] = packed[layout.partition_point(|&other| other < slot)];
            }
            self.load_slots(bci, &slots);
            self.restartable(Op::Poll, Type::Void, &[]);
            self.goto(bci);
        }
    }

    fn may_prune(&self, outcomes: &Outcomes) -> bool {
        (outcomes.total >= ENOUGH_SAMPLES || self.caller.state.is_none() && self.e.frequency() >= 0.5)
            && self.may_speculate(Reason::Unreached)
            && self.compilation.runs(Pass::Prune)
    }

    /// Jumps if the condition is `holds`, and else goes on.
    pub(super) fn branch(&mut self, condition: Value, holds: bool, target: u32) {
        let mut probability = 0.5;
        if self.e.known(condition).is_none() {
            let outcomes = Outcomes::at(self.compilation, self.method, self.frame.bci, 2);
            probability = outcomes.probability(0);
            if (outcomes.never(0) || outcomes.never(1)) && self.may_prune(&outcomes) {
                self.compilation.count(Rewrite::PrunedBranch);
                let is_taken = outcomes.never(1);
                self.guard(condition, holds == is_taken, Reason::Unreached);
                if is_taken {
                    self.goto(target);
                }
                return;
            }
        }
        let not_taken = self.e.branch(condition, holds, probability);
        self.goto(target);
        self.e.resume(not_taken);
    }

    pub(super) fn switch(&mut self, switch: Switch) {
        let key = self.pop(Type::I32);
        if let Some(key) = self.e.graph.as_integer(key) {
            return self.goto(switch.target(key as i32));
        }
        let outcomes = Outcomes::at(self.compilation, self.method, self.frame.bci, switch.case_count() + 1);
        let bcis: Vec<u32> = switch.cases().map(|case| case.1).chain([switch.default]).collect();
        let mut targets = bcis.clone();
        targets.sort_unstable();
        targets.dedup();
        let mut indices: Vec<usize> = bcis.iter().map(|bci| targets.partition_point(|other| other < bci)).collect();

        // The targets that were never reached become one more, which deoptimizes.
        let (mut shares, mut seen) = (vec![0.0; targets.len() + 1], vec![false; targets.len()]);
        for (outcome, &index) in indices.iter().enumerate() {
            shares[index] += outcomes.probability(outcome);
            seen[index] |= !outcomes.never(outcome);
        }
        if seen.contains(&false) && self.may_prune(&outcomes) {
            self.compilation.count(Rewrite::PrunedBranch);
            indices.iter_mut().filter(|index| !seen[**index]).for_each(|index| *index = targets.len());
        }
        let cases: Vec<_> = switch.cases().map(|case| case.0).zip(indices.iter().copied()).collect();
        for (index, path) in self.e.switch(key, &cases, indices[cases.len()], &shares).into_iter().enumerate() {
            match (self.e.resume(path), targets.get(index)) {
                (true, Some(&bci)) => self.goto(bci),
                (true, None) => self.deoptimize(Reason::Unreached),
                (false, _) => {}
            }
        }
    }
}
