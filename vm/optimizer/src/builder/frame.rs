//! The abstract frame, which holds a value in each slot, and the frame states that are taken from it.

use smallvec::SmallVec;

use super::Parser;
use crate::ir::*;

pub(super) struct Frame {
    pub bci: u32,
    pub locals: Vec<Value>,
    pub stack: Vec<Value>,
    pub locks: Vec<Value>,
    /// The slots that the current instruction has popped, the top one first.
    popped: SmallVec<[Value; 8]>,
    /// The states of the current instruction so far, by continuation.
    states: [Option<State>; 2],
}

impl Frame {
    pub fn new(max_locals: u16) -> Frame {
        let locals = vec![Value::DEAD; max_locals.into()];
        Frame { bci: 0, locals, stack: Vec::new(), locks: Vec::new(), popped: SmallVec::new(), states: [None; 2] }
    }

    pub fn start_instruction(&mut self, bci: u32) {
        (self.bci, self.states) = (bci, [None; 2]);
        self.popped.clear();
    }

    pub fn pop_slot(&mut self) -> Value {
        let value = self.stack.pop().expect("verified code does not underflow");
        self.popped.push(value);
        value
    }
}

impl Parser<'_, '_> {
    /// An instruction pushes last, after taking any state.
    pub(super) fn push(&mut self, value: Value) {
        let slots = self.e.graph[value].ty.slots();
        self.frame.stack.extend([value, Value::DEAD].into_iter().take(slots));
    }

    pub(super) fn pop(&mut self, ty: impl Into<Type>) -> Value {
        if ty.into().slots() == 2 {
            self.frame.pop_slot();
        }
        self.frame.pop_slot()
    }

    /// The frame as it arrives at an instruction: the locals that are live there, the stack and the locks.
    pub(super) fn slots_for(&self, bci: u32, stack: &[Value]) -> Vec<Value> {
        let mut slots = Vec::with_capacity(self.frame.locals.len() + stack.len() + self.frame.locks.len());
        slots.resize(self.frame.locals.len(), Value::DEAD);
        for (local, _) in self.method.flow.live_locals(bci) {
            slots[usize::from(local)] = self.frame.locals[usize::from(local)];
        }
        slots.extend(stack);
        slots.extend(&self.frame.locks);
        slots
    }

    /// The reverse of `slots_for`.
    pub(super) fn load_slots(&mut self, bci: u32, slots: &[Value]) {
        let (locals, rest) = slots.split_at(self.frame.locals.len());
        let (stack, locks) = rest.split_at(self.method.flow.stack_depth(bci));
        self.frame.locals.copy_from_slice(locals);
        stack.clone_into(&mut self.frame.stack);
        locks.clone_into(&mut self.frame.locks);
        self.frame.start_instruction(bci);
    }

    pub(super) fn state_with(&mut self, continuation: Continuation, stack: &[Value]) -> State {
        let (mut slots, all) = (self.slots_for(self.frame.bci, stack), self.frame.locals.len());
        let locals = slots[..all].iter().rposition(|&value| value != Value::DEAD).map_or(0, |last| last + 1);
        slots.drain(locals..all);
        self.e.graph.add_state(FrameState {
            method: self.method.id,
            bci: self.frame.bci,
            continuation,
            parent: self.caller.state,
            slots,
            locals: locals as u16,
            stack: stack.len() as u16,
            untaken_locks: 0,
            // Objects that were removed before this method was inlined cannot change while it runs.
            objects: self.caller.state.map_or(Vec::new(), |caller| self.e.graph[caller].objects.clone()),
        })
    }

    /// The state of the current instruction, whose operands have been popped.
    pub(super) fn state(&mut self, continuation: Continuation) -> State {
        if continuation == Continuation::Rethrow {
            return self.state_with(continuation, &[]);
        }
        if let Some(state) = self.frame.states[continuation as usize] {
            return state;
        }
        let mut stack: SmallVec<[Value; 16]> = SmallVec::from_slice(&self.frame.stack);
        if continuation == Continuation::Reexecute {
            stack.extend(self.frame.popped.iter().rev().copied());
        }
        let state = self.state_with(continuation, &stack);
        self.frame.states[continuation as usize] = Some(state);
        state
    }

    /// Emits an operation after which the current instruction can still start over.
    pub(super) fn restartable(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let state = self.state(Continuation::Reexecute);
        self.e.emit(op, ty, args, Some(state), Stamp::default())
    }

    pub(super) fn guard(&mut self, condition: Value, holds: bool, reason: Reason) {
        if self.e.known(condition) != Some(holds) {
            let state = self.state(Continuation::Reexecute);
            self.e.guard(condition, holds, reason, state);
        }
    }

    pub(super) fn deoptimize(&mut self, reason: Reason) {
        let state = self.state(Continuation::Reexecute);
        self.e.finish(Exit::Deoptimize(reason, state));
    }

    pub(super) fn lock(&mut self, object: Value, continuation: Continuation) {
        self.frame.locks.push(object);
        let state = self.state_with(continuation, &self.frame.stack.clone());
        self.e.emit(Op::MonitorEnter, Type::Void, &[object], Some(state), Stamp::default());
    }
}
