//! Copies a graph through the emitter, which applies all its simplifications again with what is known by now. A call
//! whose receiver has become known is inlined on the way.

mod duplicate;
mod hoist;
mod idle_loops;
mod induction;
mod lower;
mod polls;
mod range_checks;
mod thread_jumps;
mod unroll;
mod vectorize;
mod wide_vectors;

pub(super) use duplicate::Duplicates;

use super::Pass;
use super::dead_code::use_counts;
use crate::builder::{Caller, try_inline};
use crate::compilation::{Compilation, Rewrite};
use crate::emit::{Effects, Emitter, Label, LoopHeader};
use crate::ir::*;
use duplicate::Change;

/// What a copy does besides simplifying.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    Simplify,
    /// Moves invariant loads and checks, and range checks, out of loops.
    Loops,
    /// Leaves only what the back end knows, and unrolls or vectorizes loops.
    Lower,
}

struct Copier<'g, 'a> {
    old: &'g Graph,
    cfg: &'g Cfg,
    e: Emitter<'a>,
    goal: Goal,
    duplicates: Duplicates,
    /// By old value. A node that has one before its block is copied was moved out of its loop.
    values: Vec<Option<Value>>,
    states: Vec<Option<State>>,
    /// By old block. The paths to a handler bring the exception.
    labels: Vec<Label>,
    /// By old loop.
    headers: Vec<Option<LoopHeader>>,
    unpolled: Vec<bool>,
    /// By old value, when lowering.
    uses: Vec<u32>,
    /// The object that was allocated last, while no safepoint has followed in this block.
    youngest: Option<Value>,
    /// The stores since then.
    written: Effects,
}

pub(super) fn simplify<'a>(
    compilation: &'a Compilation<'a>,
    old: &Graph,
    cfg: &Cfg,
    goal: Goal,
    duplicates: Duplicates,
) -> Graph {
    let mut copier = Copier {
        old,
        cfg,
        e: Emitter::for_copy(compilation, old),
        goal,
        duplicates,
        values: vec![None; old.value_count()],
        states: vec![None; old.state_count()],
        labels: (0..old.block_count()).map(|_| Label::default()).collect(),
        headers: cfg.loops.iter().map(|_| None).collect(),
        unpolled: vec![false; cfg.loops.len()],
        uses: if goal == Goal::Lower { use_counts(old, cfg) } else { Vec::new() },
        youngest: None,
        written: Effects::default(),
    };
    for &param in &old[Block::ENTRY].params {
        copier.values[param.index()] = Some(copier.e.entry_param(old[param].ty, old[param].stamp));
    }
    for block in copier.duplicates.order(cfg) {
        if let Some(junction) = copier.duplicates.junction(block) {
            copier.split(junction);
        } else if block == Block::ENTRY || copier.enter(block) {
            copier.copy_block(block);
        }
    }
    copier.e.graph
}

impl Copier<'_, '_> {
    /// The copy of a value, if there is one yet.
    fn copied(&mut self, value: Value) -> Option<Value> {
        if self.values[value.index()].is_none() {
            self.values[value.index()] = Some(match self.old[value].op {
                Op::Const(constant) => self.e.constant(constant),
                Op::Virtual => self.e.graph.add_node(Op::Virtual, Type::Ref, &[], None),
                _ => return None,
            });
        }
        self.values[value.index()]
    }

    fn value(&mut self, value: Value) -> Value {
        self.copied(value).expect("a definition dominates its uses")
    }

    fn args(&mut self, values: &[Value]) -> Args {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn state(&mut self, state: State) -> State {
        if let Some(copy) = self.states[state.index()] {
            return copy;
        }
        let parent = self.old[state].parent.map(|parent| self.state(parent));
        let copy = self.copy_frame(state, parent);
        self.states[state.index()] = Some(copy);
        copy
    }

    fn copy_frame(&mut self, state: State, parent: Option<State>) -> State {
        let mut frame = FrameState { parent, ..self.old[state].clone() };
        frame.values_mut().for_each(|value| *value = self.value(*value));
        frame.objects.iter_mut().for_each(|object| object.name = self.value(object.name));
        self.e.graph.add_state(frame)
    }

    fn define(&mut self, old: &[Value], new: &[Value]) {
        old.iter().zip(new).for_each(|(old, new)| self.values[old.index()] = Some(*new));
    }

    /// Goes on where the paths to a block meet, and gives their arguments.
    fn bind(&mut self, block: Block) -> Option<Vec<Value>> {
        let mut values = self.e.bind(std::mem::take(&mut self.labels[block.index()]))?;
        self.receive_outputs(block, &mut values);
        Some(values)
    }

    /// Starts a block, unless no path reaches it any more.
    fn enter(&mut self, block: Block) -> bool {
        let Some(mut values) = self.bind(block) else { return false };
        let data = &self.old[block];
        if let Some(index) = self.cfg.loop_at(block) {
            match self.duplicates.change(index) {
                Some(Change::Unswitch(condition)) => self.unswitch(index, condition, &values),
                Some(Change::Peel) => values = self.peel(index, values).unwrap_or_default(),
                None => {}
            }
            if self.e.is_reachable() {
                self.enter_loop(index, &mut values);
            }
            if !self.e.is_reachable() {
                return false;
            }
        }
        let catches = data.nodes.first().is_some_and(|&first| self.old[first].op == Op::Caught);
        self.define(if catches { &data.nodes[..1] } else { &data.params }, &values);
        self.youngest = None;
        self.e.is_reachable()
    }

    fn enter_loop(&mut self, index: usize, values: &mut [Value]) {
        let (old, body) = (self.old, &self.cfg.loops[index]);
        let mut effects = Effects::default();
        body.blocks.iter().flat_map(|&block| &old[block].nodes).for_each(|&node| effects.add(old[node].op));
        let mut trips = trips(old, self.cfg, index);

        let counters = induction::counters(old, self.cfg, index);
        if self.goal != Goal::Simplify && self.unroll_fully(index, values, &counters).is_some() {
            return;
        }
        if self.goal == Goal::Loops {
            self.hoist(index, values, &effects, &counters, trips);
        }
        if self.goal == Goal::Lower {
            self.drop_poll_if_short(index, values, &counters, trips);
            trips = match self.skip_idle_iterations(index, values) {
                Some(()) => 1.0,
                None => self.main_loop(index, values, &effects, &counters, trips).unwrap_or(trips),
            };
        }
        let ranges: Vec<_> =
            counters.iter().map(|counter| self.counter_range(counter, values[counter.position])).collect();
        let stamps: Vec<_> =
            (0..values.len()).map(|position| self.carried_stamp(body.header, position, values[position])).collect();
        self.headers[index] = self.e.enter_loop(values, |_| true, &effects, trips);
        if self.headers[index].is_some() {
            counters
                .iter()
                .zip(ranges)
                .for_each(|(counter, range)| self.e.define_range(values[counter.position], range));
            values.iter().zip(stamps).for_each(|(&param, stamp)| self.e.graph[param].stamp = stamp);
        }
    }

    /// What holds of a loop's parameter in every iteration.
    fn carried_stamp(&self, header: Block, position: usize, initial: Value) -> Stamp {
        let carried = self.cfg.back_edges(header).map(|from| self.old.jump_args(from)[position]);
        let changed = carried.filter(|&arg| arg != self.old[header].params[position]);
        changed.fold(self.e.stamp(initial), |stamp, arg| self.e.union(stamp, self.old[arg].stamp))
    }

    fn copy_block(&mut self, block: Block) {
        self.copy_nodes(block, 0);
        if self.e.is_reachable() {
            self.copy_exit(block);
        }
    }

    fn copy_nodes(&mut self, block: Block, skipped: usize) {
        for (position, &value) in self.old[block].nodes.iter().enumerate().skip(skipped) {
            let is_done = self.values[value.index()].is_some();
            if self.old[value].op == Op::Poll && !self.needs_poll(block) || self.is_lowered_at_use(block, position) {
                continue;
            } else if !is_done {
                self.values[value.index()] = Some(self.copy_node(block, value));
            } else if let Op::Guard(holds, _) = self.old[value].op {
                let condition = self.value(self.old[value].args[0]);
                self.e.assume(condition, holds);
            }
            if !self.e.is_reachable() {
                return;
            }
        }
    }

    /// A poll outlives its loop when the back edges turn out to be dead.
    fn needs_poll(&self, block: Block) -> bool {
        let polled = self.cfg.loops_around(block).next().filter(|&index| !self.unpolled[index]);
        let header = polled.map(|index| self.cfg.loops[index].header);
        header.is_some_and(|header| header == block || header_poll(self.old, header).is_none())
    }

    fn copy_node(&mut self, block: Block, value: Value) -> Value {
        if self.goal == Goal::Lower
            && let Some(lowered) = self.lower(value)
        {
            return lowered;
        }
        let node = &self.old[value];
        let args = self.args(&node.args);
        match (node.op, node.state) {
            (Op::Guard(holds, reason), Some(state)) => {
                if self.e.known(args[0]) != Some(holds) {
                    let state = self.state(state);
                    self.e.guard(args[0], holds, reason, state);
                }
                Value::DEAD
            }
            (Op::Call(callee, on_throw), Some(state)) => self.copy_call(block, node, callee, on_throw, &args, state),
            (op, state) => {
                let state = state.map(|state| self.state(state));
                let copy = self.e.emit(op, node.ty, &args, state, node.stamp);
                if op.is_safepoint() {
                    (self.youngest, self.written) = ((op == Op::New).then_some(copy), Effects::default());
                }
                copy
            }
        }
    }

    fn copy_call(
        &mut self,
        block: Block,
        node: &Node,
        callee: Callee,
        on_throw: OnThrow,
        args: &[Value],
        state: State,
    ) -> Value {
        let (compilation, state) = (self.e.compilation, self.state(state));
        let selected = self.select(callee, args).filter(|_| compilation.runs(Pass::LateInline));
        let caller = Caller { state: Some(state), catches: on_throw != OnThrow::Unwind };
        let to_inline = selected.filter(|_| self.goal != Goal::Lower);
        let inlined = to_inline.and_then(|method| try_inline(&mut self.e, method, args, caller).ok());
        self.youngest = None;
        let handler = match self.old[block].exit {
            Exit::Try { handler, .. } if on_throw == OnThrow::Catch => Some(handler),
            _ => None,
        };
        let (result, thrown) = match inlined {
            Some(outcome) => {
                compilation.count(Rewrite::InlinedLate);
                outcome
            }
            None => {
                let op = Op::Call(selected.map_or(callee, Callee::Direct), on_throw);
                let result = self.e.emit(op, node.ty, args, Some(state), node.stamp);
                let share =
                    |handler: Block| self.old[handler].frequency / self.old[block].frequency.max(f32::MIN_POSITIVE);
                (result, handler.map_or(Label::default(), |handler| self.e.catch(share(handler).min(1.0))))
            }
        };
        match handler {
            Some(handler) => {
                let returned = self.e.suspend();
                if let Some(exception) = self.e.bind(thrown) {
                    self.goto(handler, &exception);
                }
                self.e.resume(returned);
            }
            None => self.deoptimize_thrown(thrown, state),
        }
        result
    }

    /// The method that a virtual call reaches, if its receiver's class is known.
    fn select(&self, callee: Callee, args: &[Value]) -> Option<MethodId> {
        let (Callee::Virtual(method) | Callee::Interface(method)) = callee else { return None };
        let (runtime, stamp) = (self.e.compilation.runtime, self.e.stamp(args[0]));
        let class = stamp.class.filter(|_| stamp.exact)?;
        runtime.is_subclass(class, runtime.method(method).holder).then(|| runtime.select(class, method))?
    }

    /// Throws the exceptions of an inlined method in template frames, as the call to it would have.
    fn deoptimize_thrown(&mut self, thrown: Label, call: State) {
        let returned = self.e.suspend();
        if let Some(exception) = self.e.bind(thrown) {
            let mut frame = self.e.graph[call].clone();
            let stack = usize::from(frame.locals)..usize::from(frame.locals) + usize::from(frame.stack);
            frame.slots.splice(stack, exception);
            let state = self.e.graph.add_state(FrameState { continuation: Continuation::Rethrow, stack: 1, ..frame });
            self.e.finish(Exit::Deoptimize(Reason::Exception, state));
        }
        self.e.resume(returned);
    }

    fn goto(&mut self, target: Block, values: &[Value]) {
        match self.cfg.loop_at(target).and_then(|index| self.headers[index].as_ref()) {
            Some(header) => self.e.repeat(header, values),
            None if self.e.is_reachable() => {
                let outputs = self.duplicates.carried_to(self.cfg, target);
                let outputs = outputs.map(|output| self.values[output.index()].expect("it dominates the target"));
                let values: Args = values.iter().copied().chain(outputs).collect();
                self.e.jump(&mut self.labels[target.index()], &values);
            }
            None => {}
        }
    }

    fn copy_exit(&mut self, block: Block) {
        match self.old[block].exit {
            Exit::Jump(target, ref args) => {
                let (args, next) = (self.args(args), &self.old[target]);
                // An epilogue is hardly longer than a jump to one.
                if let (Goal::Lower, [], Exit::Return(result)) = (self.goal, &next.nodes[..], &next.exit) {
                    self.define(&next.params, &args);
                    let result = result.map(|result| self.value(result));
                    return self.e.finish(Exit::Return(result));
                }
                self.goto(target, &args);
            }
            Exit::Branch { condition, yes, no, probability } => {
                let condition = self.branch_condition(condition, yes, no);
                let probability = match self.duplicates.junction(block) {
                    Some(_) => self.remaining_probability(yes, no, probability),
                    None => probability,
                };
                let other = self.e.branch(condition, true, probability);
                self.goto(yes, &[]);
                self.e.resume(other);
                self.goto(no, &[]);
            }
            Exit::Switch { key, ref cases, default } => {
                let (key, targets) = (self.value(key), self.old[block].exit.successors());
                let index = |target: Block| targets.partition_point(|&other| other < target);
                let cases: Vec<_> = cases.iter().map(|&(key, target)| (key, index(target))).collect();
                let total = self.old[block].frequency.max(f32::MIN_POSITIVE);
                let shares: Vec<_> =
                    targets.iter().map(|&target| (self.old[target].frequency / total).min(1.0)).collect();
                for (path, &target) in self.e.switch(key, &cases, index(default), &shares).into_iter().zip(&targets) {
                    self.e.resume(path);
                    self.goto(target, &[]);
                }
            }
            Exit::Try { normal, .. } => self.goto(normal, &[]),
            Exit::Deoptimize(reason, state) => {
                let state = self.state(state);
                self.e.finish(Exit::Deoptimize(reason, state));
            }
            ref leaves => {
                let mut exit = leaves.clone();
                exit.args_mut().iter_mut().for_each(|value| *value = self.value(*value));
                self.e.finish(exit);
            }
        }
    }
}

/// How often a loop's header runs for each entry.
pub(super) fn trips(graph: &Graph, cfg: &Cfg, index: usize) -> f32 {
    let header = cfg.loops[index].header;
    let entering = cfg.predecessors(header).iter().filter(|&&from| !cfg.loop_contains(index, from));
    let entries: f32 = entering.map(|&from| graph[from].frequency).sum();
    if entries > 0.0 { graph[header].frequency / entries } else { 1.0 }
}

/// In nodes and exits.
fn loop_size(graph: &Graph, cfg: &Cfg, index: usize) -> usize {
    cfg.loops[index].blocks.iter().map(|&block| graph[block].nodes.len() + 1).sum()
}

/// The poll that a loop starts with, whose state is that of the start of an iteration.
pub(super) fn header_poll(graph: &Graph, header: Block) -> Option<State> {
    graph[header].nodes.first().filter(|&&first| graph[first].op == Op::Poll).and_then(|&poll| graph[poll].state)
}
