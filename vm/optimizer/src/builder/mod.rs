//! Turns bytecode into a graph by abstract interpretation. A callee is inlined by parsing it in the middle of its
//! caller, with the arguments as they are known there.

mod base_cases;
mod calls;
mod exceptions;
mod flow;
mod frame;
mod inlining;
mod instructions;
mod intrinsics;
mod objects;
mod plan;
mod profile;

pub use inlining::try_inline;

use std::cell::OnceCell;

use ijen_classfile::analysis::{Flow, Locking, MethodView};
use ijen_classfile::{BasicType, Instruction, MethodDescriptor, decode};

use crate::compilation::Compilation;
use crate::emit::{Emitter, Label, LoopHeader};
use crate::ir::*;
use crate::{MethodInfo, Runtime, Site};
use base_cases::Detour;
use frame::Frame;
use plan::Plan;

/// What is known of a method whatever its caller.
pub struct Analysis<'a> {
    id: MethodId,
    info: MethodInfo<'a>,
    code: MethodView<'a>,
    flow: Flow,
    locking: Locking,
    /// For an entry at the first instruction.
    plan: OnceCell<Plan>,
}

impl<'a> Analysis<'a> {
    pub fn new(runtime: &'a dyn Runtime, id: MethodId) -> Option<Self> {
        let info = runtime.method(id);
        let code = info.code?;
        let flow = Flow::new(code);
        let locking = Locking::new(code, &flow)?;
        Some(Analysis { id, info, code, flow, locking, plan: OnceCell::new() })
    }

    fn entry_plan(&self, compilation: &Compilation) -> &Plan {
        self.plan.get_or_init(|| Plan::new(compilation, self, 0))
    }

    fn instructions(&self, block: usize) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        let (code, block) = (self.code.bytecode, &self.flow.blocks()[block]);
        let (mut bci, end) = (block.start, block.end);
        std::iter::from_fn(move || {
            let instruction;
            (instruction, bci) = (bci < end).then(|| decode(code, bci))?;
            Some(instruction)
        })
    }

    /// How many locks are held before an instruction.
    fn locks_at(&self, bci: u32) -> usize {
        usize::from(self.info.access.is_synchronized()) + self.locking.depth(bci)
    }

    fn return_type(&self) -> BasicType {
        MethodDescriptor(self.info.descriptor).return_type().basic_type()
    }
}

/// The frames that a method is inlined into.
#[derive(Clone, Copy, Default)]
pub struct Caller {
    pub state: Option<State>,
    /// Whether one of them has a handler or a lock, so that an exception cannot just leave the compiled code.
    pub catches: bool,
}

/// Parses one activation of one method.
struct Parser<'p, 'a> {
    e: &'p mut Emitter<'a>,
    compilation: &'a Compilation<'a>,
    runtime: &'a dyn Runtime,
    method: &'p Analysis<'a>,
    plan: &'p Plan,
    caller: Caller,
    frame: Frame,
    /// The current node of the plan.
    node: Block,
    /// By node, the paths that wait for it.
    labels: Vec<Label>,
    /// By loop of the plan, once it is entered.
    headers: Vec<Option<LoopHeader>>,
    /// Each path brings the result and, in a synchronized method, the lock.
    returns: Label,
    /// Each path brings the exception and, in a synchronized method, the lock.
    unwinds: Label,
    detour: Option<Detour<'p>>,
}

/// Builds the graph of a method, entered by a call or at the loop header `osr_bci`.
pub fn build<'a>(compilation: &'a Compilation<'a>, method: &Analysis<'a>, osr_bci: Option<u32>) -> Graph {
    let mut e = Emitter::new(compilation, method.id, Entry::Call);
    let (result, _) = match osr_bci {
        None => {
            let args = parameters(&mut e, method);
            parse(&mut e, method, &args, Caller::default())
        }
        Some(bci) => {
            let plan = Plan::new(compilation, method, bci);
            let mut parser = Parser::new(&mut e, method, &plan, Caller::default());
            parser.take_over_frame(bci);
            parser.run(bci)
        }
    };
    e.finish(Exit::Return((method.return_type() != BasicType::Void).then_some(result)));
    e.graph
}

fn parameters(e: &mut Emitter, method: &Analysis) -> Vec<Value> {
    let (compilation, holder) = (e.compilation, method.info.holder);
    let receiver = (!method.code.is_static).then(|| (Type::Ref, Stamp { non_null: true, ..compilation.bound(holder) }));
    let declared = MethodDescriptor(method.info.descriptor).parameters();
    let declared = declared.map(|ty| (ty.kind().into(), compilation.declared(holder, ty)));
    receiver.into_iter().chain(declared).map(|(ty, stamp)| e.entry_param(ty, stamp)).collect()
}

/// Parses a method from its start. Continues where it has returned, with the result, and gives the paths on which it
/// throws to a caller that catches, each with the exception.
fn parse<'a>(e: &mut Emitter<'a>, method: &Analysis<'a>, args: &[Value], caller: Caller) -> (Value, Label) {
    let plan = method.entry_plan(e.compilation);
    let mut parser = Parser::new(e, method, plan, caller);
    parser.receive(args);
    parser.run(0)
}

impl<'p, 'a> Parser<'p, 'a> {
    fn new(e: &'p mut Emitter<'a>, method: &'p Analysis<'a>, plan: &'p Plan, caller: Caller) -> Self {
        Parser {
            compilation: e.compilation,
            runtime: e.compilation.runtime,
            e,
            method,
            plan,
            caller,
            frame: Frame::new(method.code.max_locals),
            node: Block::ENTRY,
            labels: plan.cfg.order.iter().map(|_| Label::default()).collect(),
            headers: plan.cfg.loops.iter().map(|_| None).collect(),
            returns: Label::default(),
            unwinds: Label::default(),
            detour: None,
        }
    }

    fn site(&self) -> Site {
        Site { method: self.method.id, bci: self.frame.bci }
    }

    fn may_speculate(&self, reason: Reason) -> bool {
        self.compilation.may_speculate(self.site(), reason)
    }

    fn receive(&mut self, args: &[Value]) {
        let mut local = 0;
        for &arg in args {
            self.frame.locals[local] = arg;
            local += self.e.graph[arg].ty.slots();
        }
        if self.method.info.access.is_synchronized() {
            let lock = match self.method.code.is_static {
                true => self.e.constant(Constant::Object(self.runtime.mirror(self.method.info.holder))),
                false => args[0],
            };
            self.lock(lock, Continuation::Reexecute);
        }
    }

    /// Makes the live slots of a template frame the parameters of the graph.
    fn take_over_frame(&mut self, bci: u32) {
        let mut slots = Vec::new();
        let mut param = |slot: OsrSlot, ty: Type, stamp: Stamp| {
            slots.push(slot);
            self.e.entry_param(ty, stamp)
        };
        let keeps_receiver =
            !self.method.code.is_static && !plan::assigned_locals(self.method, 0..self.method.flow.blocks().len())[0];
        let receiver = Stamp { non_null: true, ..self.compilation.bound(self.method.info.holder) };
        for (local, kind) in self.method.flow.live_locals(bci) {
            let stamp = if local == 0 && keeps_receiver { receiver } else { Stamp::default() };
            self.frame.locals[usize::from(local)] = param(OsrSlot::Local(local), kind.into(), stamp);
        }
        for (index, slot) in (0..).zip(self.method.flow.stack_at(bci)) {
            let value = slot.kind().map(|kind| param(OsrSlot::Stack(index), kind.into(), Stamp::default()));
            self.frame.stack.push(value.unwrap_or(Value::DEAD));
        }
        for index in 0..self.method.locks_at(bci) as u16 {
            self.frame.locks.push(param(OsrSlot::Lock(index), Type::Ref, Stamp::NON_NULL));
        }
        self.e.graph.entry = Entry::Osr { bci, slots };
    }

    /// Parses every block, and then the two ways out of the method.
    fn run(mut self, start: u32) -> (Value, Label) {
        self.goto(start);
        self.parse_blocks();
        let mut thrown = Label::default();
        let (unwinds, returns) = (std::mem::take(&mut self.unwinds), std::mem::take(&mut self.returns));
        if let Some(exception) = self.leave(unwinds) {
            match self.caller.catches {
                true => self.e.jump(&mut thrown, &[exception]),
                false => self.e.finish(Exit::Throw(exception)),
            }
        }
        let result = self.leave(returns).unwrap_or_else(|| self.e.zero(self.method.return_type().into()));
        (result, thrown)
    }

    fn leave(&mut self, label: Label) -> Option<Value> {
        let values = self.e.bind(label)?;
        if let Some(&lock) = values.get(1) {
            self.e.op(Op::MonitorExit, Type::Void, &[lock]);
        }
        Some(values[0])
    }
}
