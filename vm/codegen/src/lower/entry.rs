//! The start of the code: its signature, its parameters and the stack check. Also polls, which read the same limit.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, Signature};
use cranelift_codegen::isa::CallConv;
use ijen_abi::frame::{HEADER_OFFSET, TemplateHeader, slot_offset};
use ijen_abi::{LockEntry, ThreadHeader};
use ijen_optimizer::ir::{Block, Entry, Exit, Node, Op, OsrSlot, State, Type, Value};

use super::Lowering;
use super::emitter::{MEMORY, parameter, passed_type, register_type};
use super::homes::Copies;
use super::sites::state_of;
use crate::{Landing, Returned, Routine, Scope};

/// Template frames of up to this many bytes fit into the zone below the stack limit, so nothing tests for their room.
const UNCHECKED_BYTES: u32 = 4096;

impl Lowering<'_> {
    pub(super) fn prologue(&mut self) {
        let graph = self.graph;
        let result = self.cfg.order.iter().find_map(|&block| match graph[block].exit {
            Exit::Return(value) => value,
            _ => None,
        });
        let mut signature = Signature::new(CallConv::Winch);
        signature.returns.extend(result.map(|value| parameter(register_type(graph[value].ty))));
        self.out.function().signature = signature;

        self.add_argument(I32);
        let params = &graph[Block::ENTRY].params;
        let registers: Vec<clif::Value> = match &graph.entry {
            Entry::Call => params.iter().map(|&param| self.argument(graph[param].ty)).collect(),
            Entry::Osr { slots, .. } => {
                let frame = self.add_argument(I64);
                slots.iter().zip(params).map(|(&slot, &param)| self.take_over(frame, slot, graph[param].ty)).collect()
            }
        };
        for (&param, register) in params.iter().zip(registers) {
            self.homes.set(param, Copies { register: Some(register), at_home: false });
        }
        if graph.entry == Entry::Call {
            self.check_stack();
        }
    }

    fn add_argument(&mut self, ty: clif::Type) -> clif::Value {
        self.out.function().signature.params.push(parameter(ty));
        self.out.add_param(self.out.current(), ty)
    }

    fn argument(&mut self, ty: Type) -> clif::Value {
        let passed = self.add_argument(passed_type(ty).expect("parameters have a type"));
        self.received(passed, ty)
    }

    /// Loads a value from the template frame that this code replaces.
    fn take_over(&mut self, frame: clif::Value, slot: OsrSlot, ty: Type) -> clif::Value {
        let max_locals = self.environment.method_header(self.graph.method).max_locals;
        let (address, offset) = match slot {
            OsrSlot::Local(index) => (frame, slot_offset(index.into())),
            OsrSlot::Stack(index) => (frame, slot_offset(u32::from(max_locals) + u32::from(index))),
            OsrSlot::Lock(index) => {
                let base =
                    self.out.ins().uload32(MEMORY, frame, HEADER_OFFSET + offset_of!(TemplateHeader, lock_base) as i32);
                let bottom = self.out.load_thread(offset_of!(ThreadHeader, lock_bottom));
                (self.out.ins().iadd(bottom, base), i32::from(index) * size_of::<LockEntry>() as i32)
            }
        };
        if ty == Type::Ref {
            let compressed = self.out.ins().uload32(MEMORY, address, offset);
            self.out.decompress(compressed)
        } else {
            self.out.ins().load(register_type(ty), MEMORY, address, offset)
        }
    }

    /// The most stack that the template frames of one state take.
    fn deoptimized_size(&self) -> u32 {
        let frame_size = |state: State| {
            let method = self.environment.method_header(self.graph[state].method);
            slot_offset(u32::from(method.max_locals) + u32::from(method.max_stack) + 4).unsigned_abs()
        };
        let states = self.cfg.order.iter().flat_map(|&block| self.graph.states_in(block));
        states.map(|state| self.graph.chain(state).map(frame_size).sum()).max().unwrap_or(0)
    }

    fn check_stack(&mut self) {
        let graph = self.graph;
        let spare = Some(self.deoptimized_size()).filter(|&bytes| bytes > UNCHECKED_BYTES).unwrap_or(0);
        let mut nodes = self.cfg.order.iter().flat_map(|&block| &graph[block].nodes);
        if spare == 0 && !nodes.any(|&node| matches!(graph[node].op, Op::Call(..) | Op::Poll)) {
            return;
        }
        let (lowest, slow) = (self.out.ins().get_stack_pointer(I64), self.out.new_block(true));
        let lowest = if spare == 0 { lowest } else { self.out.ins().iadd_imm_s(lowest, -i64::from(spare)) };
        let limit = self.out.load_thread(offset_of!(ThreadHeader, stack_limit));
        self.out.branch_on(IntCC::UnsignedLessThan, lowest, limit, slow);
        self.rejoin(slow, None, |this| {
            let params = &graph[Block::ENTRY].params;
            this.vacate(false);
            let mut locals = Vec::new();
            for &param in params {
                this.send_home(param);
                locals.extend(&[param, Value::DEAD][..graph[param].ty.slots()]);
            }
            let scope = Scope {
                method: graph.method,
                bci: 0,
                continuation: None,
                parent: None,
                removed: Box::default(),
                slots: this.list_locations(&locals),
                locals: locals.len() as u16,
                stack: 0,
                untaken_locks: 0,
            };
            let scope = this.add_scope(scope);
            locals.retain(|&local| graph[local].ty == Type::Ref);
            let site = this.add_site(Some(scope), &locals, Landing::Drop, Returned::Thread(Type::Void));
            this.call_routine(Routine::CheckStack, &[lowest], None, Some(site))
        });
    }

    pub(super) fn poll(&mut self, node: &Node) {
        self.count_down(state_of(node));
        let limit = self.out.load_thread(offset_of!(ThreadHeader, stack_limit));
        let (request, slow) = (self.out.long(usize::MAX as i64), self.out.new_block(true));
        self.out.branch_on(IntCC::Equal, limit, request, slow);
        self.rejoin(slow, None, |this| this.slow_path(Routine::Poll, &[], node));
    }
}
