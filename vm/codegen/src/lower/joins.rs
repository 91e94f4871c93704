//! Where control flow meets: agreeing on which values are in registers and which at home.
//!
//! A forward edge stays open until all edges to its block are known. The frequent ones then decide, and the others
//! load and store to match.

use cranelift_codegen::ir as clif;
use ijen_optimizer::ir::{Args, Block, Op, Type, Value};

use super::Lowering;
use super::emitter::{Values, register_type};
use super::homes::Copies;
use crate::uses::is_variable;

/// An edge that carries less than this share of the executions of its target has no say there.
const DECIDING_SHARE: f32 = 0.1;

#[derive(Clone)]
pub struct Edge {
    /// The unfinished block that the edge leaves from.
    tail: clif::Block,
    /// Of the values that are live in the target, in their order, then of the arguments.
    copies: Vec<(Value, Copies)>,
    args: Args,
    frequency: f32,
}

/// What an edge must establish.
#[derive(Clone)]
pub struct Plan {
    target: clif::Block,
    at_home: Vec<Value>,
    /// Passed before the arguments of the jump.
    in_registers: Vec<Value>,
}

impl Lowering<'_> {
    /// Leaves the edge from `tail` open, with the values where they are now.
    pub(super) fn add_edge(&mut self, tail: clif::Block, target: Block, args: &[Value]) {
        let live = self.liveness.blocks[target.index()].live.iter();
        let values = live.chain(args.iter().filter(|&&arg| is_variable(self.graph, arg)));
        let copies = values.map(|&value| (value, self.homes.copies(value))).collect();
        let frequency = self.graph[self.block].frequency;
        self.incoming[target.index()].push(Edge { tail, copies, args: args.into(), frequency });
    }

    /// The block that a branch names in order to reach `target`.
    pub(super) fn branch_target(&mut self, target: Block) -> clif::Block {
        if self.incoming[target.index()].is_empty() {
            let tail = self.out.new_block(self.is_out_of_line[target.index()]);
            self.add_edge(tail, target, &[]);
        }
        self.incoming[target.index()][0].tail
    }

    pub(super) fn jump(&mut self, target: Block, args: &[Value]) {
        match self.cfg.loop_at(target).and_then(|index| self.loop_plans[index].clone()) {
            Some(plan) => self.follow(&plan, args),
            None => self.add_edge(self.out.current(), target, args),
        }
    }

    /// Starts the current block.
    pub(super) fn join(&mut self) {
        let edges = std::mem::take(&mut self.incoming[self.block.index()]);
        match &edges[..] {
            [edge] if self.out.is_cold(edge.tail) == self.is_out_of_line[self.block.index()] => {
                self.reopen(edge);
                let args: Values = edge.args.iter().map(|&arg| self.value(arg)).collect();
                self.bind_params(&args);
            }
            _ => self.merge(&edges),
        }
        if let Some(index) = self.cfg.loop_at(self.block) {
            self.enter_loop(index);
        }
    }

    fn reopen(&mut self, edge: &Edge) {
        self.out.switch_to(edge.tail);
        self.homes.forget_constants();
        edge.copies.iter().for_each(|&(value, copies)| self.homes.set(value, copies));
    }

    fn bind_params(&mut self, registers: &[clif::Value]) {
        for (&param, &register) in self.graph[self.block].params.iter().zip(registers) {
            self.homes.set(param, Copies { register: Some(register), at_home: false });
        }
    }

    fn merge(&mut self, edges: &[Edge]) {
        let entry = &self.liveness.blocks[self.block.index()];
        let total: f32 = edges.iter().map(|edge| edge.frequency).sum();
        let threshold = total * DECIDING_SHARE.min(0.5 / edges.len() as f32);
        let deciding: Vec<&Edge> = edges.iter().filter(|edge| edge.frequency >= threshold).collect();

        let mut plan = self.new_plan();
        let mut agreed = Vec::with_capacity(entry.live.len());
        for (index, &value) in entry.live.iter().enumerate() {
            let first = edges[0].copies[index].1.register;
            let common = first.filter(|_| edges.iter().all(|edge| edge.copies[index].1.register == first));
            let mut copies =
                Copies { register: common, at_home: deciding.iter().all(|edge| edge.copies[index].1.at_home) };
            if common.is_none() {
                let is_loaded = deciding.iter().all(|edge| edge.copies[index].1.register.is_some());
                let votes = [is_loaded, !copies.at_home, entry.wanted.contains(&value)];
                if votes.into_iter().filter(|&vote| vote).count() >= 2 {
                    copies.register = Some(self.pass(&mut plan, value));
                } else {
                    copies.at_home = true;
                }
            }
            if copies.at_home {
                plan.at_home.push(value);
            }
            agreed.push(copies);
        }
        for edge in edges {
            self.reopen(edge);
            self.follow(&plan, &edge.args);
        }
        self.adopt(&plan, &agreed);
    }

    /// Before a loop, the values that only pass through it go home, and those that it uses into registers.
    fn enter_loop(&mut self, index: usize) {
        let (graph, entry) = (self.graph, &self.liveness.blocks[self.block.index()]);
        let ops =
            || self.cfg.loops[index].blocks.iter().flat_map(|&block| &graph[block].nodes).map(|&node| graph[node].op);
        let (has_safepoint, has_call) = (ops().any(Op::is_safepoint), ops().any(|op| matches!(op, Op::Call(..))));

        let mut plan = self.new_plan();
        let mut agreed = Vec::with_capacity(entry.live.len());
        for &value in &entry.live {
            let is_reloaded = has_call || (has_safepoint && graph[value].ty == Type::Ref);
            let register = (entry.wanted.contains(&value))
                .then(|| if is_reloaded { self.pass(&mut plan, value) } else { self.value(value) });
            let at_home = register.is_none() || has_call || self.homes.copies(value).at_home;
            if at_home {
                plan.at_home.push(value);
            }
            agreed.push(Copies { register, at_home });
        }
        self.follow(&plan, &graph[self.block].params);
        self.adopt(&plan, &agreed);
        self.loop_plans[index] = Some(plan);
    }

    fn new_plan(&mut self) -> Plan {
        let target = self.out.new_block(self.is_out_of_line[self.block.index()]);
        Plan { target, at_home: Vec::new(), in_registers: Vec::new() }
    }

    fn pass(&mut self, plan: &mut Plan, value: Value) -> clif::Value {
        plan.in_registers.push(value);
        self.out.add_param(plan.target, register_type(self.graph[value].ty))
    }

    fn follow(&mut self, plan: &Plan, args: &[Value]) {
        for &value in &plan.at_home {
            self.send_home(value);
        }
        let passed: Values = plan.in_registers.iter().chain(args).map(|&value| self.value(value)).collect();
        self.out.jump(plan.target, &passed);
    }

    /// Goes on in the target of a plan, with these copies of the live values.
    fn adopt(&mut self, plan: &Plan, agreed: &[Copies]) {
        self.out.switch_to(plan.target);
        self.homes.forget_constants();
        for (&value, &copies) in self.liveness.blocks[self.block.index()].live.iter().zip(agreed) {
            self.homes.set(value, copies);
        }
        let types = self.graph[self.block].params.iter().map(|&param| register_type(self.graph[param].ty));
        let registers: Values = types.map(|ty| self.out.add_param(plan.target, ty)).collect();
        self.bind_params(&registers);
    }
}
