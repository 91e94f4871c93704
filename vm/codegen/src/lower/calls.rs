//! Calls of Java methods and of the runtime.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{
    self as clif, BlockArg, ExceptionTableData, ExceptionTableItem, InstBuilder, MemFlagsData, StackSlotData,
    StackSlotKind,
};
use cranelift_codegen::isa::CallConv;
use ijen_abi::frame::SLOT_SIZE;
use ijen_abi::object::CLASS_OFFSET;
use ijen_abi::{ClassHeader, MethodHeader, SecondarySuper, ThreadHeader};
use ijen_optimizer::ir::{Callee, Exit, MethodId, Node, OnThrow, Type, Value};

use super::Lowering;
use super::emitter::{MEMORY, Values, passed_type};
use super::sites::{SiteId, state_of};
use crate::{Landing, LinkCell, Returned, Routine};

#[derive(Clone, Copy)]
enum Target {
    /// The region offset of a stub.
    Near(u32),
    Address(clif::Value),
}

impl Lowering<'_> {
    /// A value as it is passed or returned.
    pub(super) fn passed(&mut self, value: Value) -> clif::Value {
        let register = self.value(value);
        if self.graph[value].ty == Type::Ref { self.out.compress(register) } else { register }
    }

    pub(super) fn received(&mut self, passed: clif::Value, ty: Type) -> clif::Value {
        if ty == Type::Ref { self.out.decompress(passed) } else { passed }
    }

    fn routine(&self, routine: Routine) -> Target {
        Target::Near(self.environment.stub(routine))
    }

    /// Calls a routine without regard to the live values.
    pub(super) fn call_routine(
        &mut self,
        routine: Routine,
        args: &[clif::Value],
        result: Option<clif::Type>,
        site: Option<SiteId>,
    ) -> Option<clif::Value> {
        let convention = if routine.preserves_registers() { CallConv::PreserveAll } else { CallConv::Winch };
        let signature = self.out.signature(convention, args, result);
        let stub = self.out.stub(self.environment.stub(routine), signature);
        let call = self.out.ins().call(stub, args);
        if let Some(site) = site {
            self.mark_site(call, site);
        }
        self.out.result_of(call)
    }

    /// Does the work of a node through a routine that keeps the registers. The result, if any, is a reference.
    pub(super) fn slow_path(&mut self, routine: Routine, args: &[clif::Value], node: &Node) -> Option<clif::Value> {
        let site = self.safepoint(node, Landing::Deoptimize, Returned::Thread(node.ty));
        self.call_routine(routine, args, None, Some(site));
        (node.ty == Type::Ref).then(|| self.thread_reference(offset_of!(ThreadHeader, result)))
    }

    pub(super) fn call(&mut self, callee: Callee, on_throw: OnThrow, node: &Node) -> Option<clif::Value> {
        let mut args: Values = node.args.iter().map(|&arg| self.passed(arg)).collect();
        let (first, target) = match callee {
            Callee::Link => return self.link(on_throw, node),
            Callee::Raise(exception) => (None, self.routine(Routine::Raise(exception))),
            Callee::NewMultiArray => {
                let lengths = args.drain(1..).collect::<Values>();
                args.extend([self.out.int(lengths.len() as u32), self.store_lengths(&lengths)]);
                (None, self.routine(Routine::NewMultiArray))
            }
            Callee::Direct(method) => {
                let id = self.out.long(method.0.into());
                (Some(id), Target::Address(self.entry_of(id)))
            }
            Callee::Virtual(method) => {
                let index = self.environment.method_header(method).dispatch_index as u32;
                let class = self.receiver_class(node);
                let id = self.out.load_word(class, ClassHeader::vtable_offset(index));
                (Some(id), Target::Address(self.entry_of(id)))
            }
            Callee::Interface(method) => self.dispatch_interface(method, node),
            Callee::Linked => {
                let cell = args.remove(0);
                let appendix = self.out.ins().uload32(MEMORY, cell, offset_of!(LinkCell, appendix) as i32);
                // The caller pops, so a callee without an appendix does not mind getting one.
                args.push(self.out.load_word(appendix, 0));
                self.dispatch_linked(cell, args[0])
            }
        };
        args.insert_many(0, first);
        let result = self.invoke(target, &args, passed_type(node.ty), on_throw, node);
        result.map(|result| self.received(result, node.ty))
    }

    /// The call of a node, which spoils all registers.
    fn invoke(
        &mut self,
        target: Target,
        args: &[clif::Value],
        result: Option<clif::Type>,
        on_throw: OnThrow,
        node: &Node,
    ) -> Option<clif::Value> {
        let landing = if on_throw == OnThrow::Unwind { Landing::Drop } else { Landing::Deoptimize };
        let site = self.safepoint(node, landing, Returned::Register(node.ty));
        let signature = self.out.signature(CallConv::Winch, args, result);
        let (call, result) = match (on_throw, &self.graph[self.block].exit) {
            (OnThrow::Catch, &Exit::Try { handler, .. }) => {
                let (pad, next) = (self.branch_target(handler), self.out.next_block());
                let dfg = &mut self.out.function().dfg;
                let normal = dfg.block_call(next, result.map(|_| BlockArg::TryCallRet(0)).as_slice());
                let handlers = [ExceptionTableItem::Default(dfg.block_call(pad, &[]))];
                let table = dfg.exception_tables.push(ExceptionTableData::new(signature, normal, handlers));
                let call = match target {
                    Target::Near(offset) => {
                        let stub = self.out.stub(offset, signature);
                        self.out.ins().try_call(stub, args, table)
                    }
                    Target::Address(address) => self.out.ins().try_call_indirect(address, args, table),
                };
                self.out.switch_to(next);
                (call, result.map(|ty| self.out.add_param(next, ty)))
            }
            _ => {
                let call = match target {
                    Target::Near(offset) => {
                        let stub = self.out.stub(offset, signature);
                        self.out.ins().call(stub, args)
                    }
                    Target::Address(address) => self.out.ins().call_indirect(signature, address, args),
                };
                (call, self.out.result_of(call))
            }
        };
        self.mark_site(call, site);
        result
    }

    fn store_lengths(&mut self, lengths: &[clif::Value]) -> clif::Value {
        let data = StackSlotData::new(StackSlotKind::ExplicitSlot, SLOT_SIZE as u32 * lengths.len() as u32, 3);
        let slot = self.out.function().create_sized_stack_slot(data);
        let address = self.out.ins().stack_addr(I64, slot, SLOT_SIZE * (lengths.len() as i32 - 1));
        for (index, &length) in lengths.iter().enumerate() {
            self.out.ins().store(MEMORY, length, address, -SLOT_SIZE * index as i32);
        }
        address
    }

    fn entry_of(&mut self, method: clif::Value) -> clif::Value {
        let entry = self.out.load_word(method, offset_of!(MethodHeader, entry) as i32);
        self.out.address(entry)
    }

    fn receiver_class(&mut self, node: &Node) -> clif::Value {
        let [receiver] = self.operands(node);
        self.out.load_word(receiver, CLASS_OFFSET as i32)
    }

    fn dispatch_interface(&mut self, method: MethodId, node: &Node) -> (Option<clif::Value>, Target) {
        let header = self.environment.method_header(method);
        let (class, interface) = (self.receiver_class(node), self.out.int(header.holder));
        let (entry, implements) = self.find_secondary(class, interface);
        let (rejected, is_rejected) = (self.out.new_block(true), self.out.holds(implements, false));
        self.out.branch_if(is_rejected, rejected, &[]);
        let itable = self.out.load_word(entry, offset_of!(SecondarySuper, itable) as i32);
        let id = self.out.load_word(itable, 4 * header.dispatch_index);
        self.enter_or_reject(id, rejected, |this| this.out.long(header.holder.into()))
    }

    fn dispatch_linked(&mut self, cell: clif::Value, first: clif::Value) -> (Option<clif::Value>, Target) {
        let (rejected, selected) = (self.out.new_block(true), self.out.next_block());
        let fixed = self.out.ins().uload32(MEMORY, cell, offset_of!(LinkCell, target) as i32);
        self.out.branch_if(fixed, selected, &[fixed]);
        // Only a call with a receiver, which is passed as an `I64`, gets here.
        let receiver = if self.out.type_of(first) == I64 { first } else { fixed };
        let id = self.call_routine(Routine::Select, &[cell, receiver], Some(I64), None).expect("it has a result");
        let is_rejected = self.out.ins().icmp_imm_u(IntCC::Equal, id, 0);
        self.out.branch_if(is_rejected, rejected, &[]);
        self.out.jump(selected, &[id]);
        self.out.switch_to(selected);
        let id = self.out.add_param(selected, I64);
        let required = offset_of!(LinkCell, required_class) as i32;
        self.enter_or_reject(id, rejected, |this| this.out.ins().uload32(MEMORY, cell, required))
    }

    /// Lets one call site serve both the method `id` and, coming from `rejected`, the routine that throws.
    fn enter_or_reject(
        &mut self,
        id: clif::Value,
        rejected: clif::Block,
        required_class: impl FnOnce(&mut Self) -> clif::Value,
    ) -> (Option<clif::Value>, Target) {
        let (entry, joined) = (self.entry_of(id), self.out.next_block());
        self.out.jump(joined, &[id, entry]);
        self.out.switch_to(rejected);
        let class = required_class(self);
        let stub = self.out.long(self.environment.stub(Routine::RejectReceiver).into());
        let stub = self.out.address(stub);
        self.out.jump(joined, &[class, stub]);
        self.out.switch_to(joined);
        (Some(self.out.add_param(joined, I64)), Target::Address(self.out.add_param(joined, I64)))
    }

    /// Reads what an instruction resolved to from its cell, and asks the runtime only while that is empty.
    fn link(&mut self, on_throw: OnThrow, node: &Node) -> Option<clif::Value> {
        let cell = std::ptr::from_ref(self.environment.link_cell(self.instruction_of(state_of(node))));
        let address = self.out.long(cell as i64);
        let word = self.out.ins().load(I64, MEMORY, address, offset_of!(LinkCell, word) as i32);
        let (slow, is_empty) = (self.out.new_block(true), self.out.ins().icmp_imm_u(IntCC::Equal, word, 0));
        self.out.branch_if(is_empty, slow, &[]);
        let word = self.rejoin(slow, Some(word), |this| {
            this.invoke(this.routine(Routine::Link), &[address], Some(I64), on_throw, node)
        })?;
        Some(match node.ty {
            Type::Void | Type::Vector => return None,
            Type::I64 => word,
            Type::I32 => self.out.ins().ireduce(I32, word),
            Type::F64 => self.out.ins().bitcast(clif::types::F64, MemFlagsData::new(), word),
            Type::F32 => {
                let bits = self.out.ins().ireduce(I32, word);
                self.out.ins().bitcast(clif::types::F32, MemFlagsData::new(), bits)
            }
            Type::Ref => {
                let compressed = self.out.load_word(word, 0);
                self.out.decompress(compressed)
            }
        })
    }
}
