//! Where each live value is: in a register, in its home in the frame, or in both.
//!
//! A value is stored at most once on a path and loaded when it is next used. No register is live across a Java call,
//! so Cranelift's allocator never spills for one, and a call in a cold block costs the hot path nothing.

use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, InstBuilder, StackSlot, StackSlotData, StackSlotKind};
use ijen_optimizer::ir::{Constant, Graph, Node, ObjectId, Type, Value};

use super::Lowering;
use super::emitter::{Emitter, MEMORY, Values, register_type};
use crate::ObjectPlace;
use crate::code::HOME_SIZE;

/// The copies of a value at one point.
#[derive(Clone, Copy, Default)]
pub struct Copies {
    pub register: Option<clif::Value>,
    pub at_home: bool,
}

#[derive(Clone, Copy, Default)]
struct Tracked {
    copies: Copies,
    home: Option<u32>,
    /// The last positions in the current block at which the value is needed at all, and in a register.
    live_until: u32,
    wanted_until: u32,
}

pub struct Homes {
    slot: StackSlot,
    address: clif::Value,
    values: Vec<Tracked>,
    /// For each home, the position after which it is free.
    taken_until: Vec<u32>,
    /// The live values, and those that died since the list was last pruned.
    live: Vec<Value>,
    /// The constants that were loaded in this block since the last safepoint.
    objects: Vec<(ObjectId, clif::Value)>,
    /// The last index that was extended in that time, before and after.
    pub extended: Option<(clif::Value, clif::Value)>,
}

impl Homes {
    pub fn new(graph: &Graph, out: &mut Emitter) -> Homes {
        let data = StackSlotData::new(StackSlotKind::ExplicitSlot, 0, HOME_SIZE.ilog2() as u8);
        let slot = out.function().create_sized_stack_slot(data);
        Homes {
            slot,
            // It folds into every store and never takes a register.
            address: out.ins().stack_addr(I64, slot, 0),
            values: vec![Tracked::default(); graph.value_count()],
            taken_until: Vec::new(),
            live: Vec::new(),
            objects: Vec::new(),
            extended: None,
        }
    }

    pub fn finish(self, out: &mut Emitter) -> StackSlot {
        out.function().sized_stack_slots[self.slot].size = self.taken_until.len() as u32 * HOME_SIZE;
        self.slot
    }

    pub fn copies(&self, value: Value) -> Copies {
        self.values[value.index()].copies
    }

    pub fn set(&mut self, value: Value, copies: Copies) {
        self.values[value.index()].copies = copies;
    }

    pub fn forget_constants(&mut self) {
        self.objects.clear();
        self.extended = None;
    }
}

impl Lowering<'_> {
    /// Notes how long the values of the current block are needed.
    pub(super) fn start_tracking(&mut self) {
        let (data, entry) = (&self.graph[self.block], &self.liveness.blocks[self.block.index()]);
        let end = self.liveness.exit_position(self.graph, self.block);
        let values = &mut self.homes.values;
        for &(value, position) in &entry.last_uses {
            values[value.index()].live_until = position;
        }
        for (position, &node) in (entry.start + 1..).zip(&data.nodes) {
            self.uses.of_node(node).iter().for_each(|arg| values[arg.index()].wanted_until = position);
        }
        self.uses.of_exit(&data.exit).iter().for_each(|arg| values[arg.index()].wanted_until = end);
        for successor in data.exit.successors() {
            let next = &self.liveness.blocks[successor.index()];
            next.live.iter().for_each(|value| values[value.index()].live_until = end);
            next.wanted.iter().for_each(|value| values[value.index()].wanted_until = end);
        }
        self.homes.live.clear();
        self.homes.live.extend(entry.live.iter().chain(&data.params));
    }

    pub(super) fn define(&mut self, value: Value, register: clif::Value) {
        self.homes.set(value, Copies { register: Some(register), at_home: false });
        self.homes.live.push(value);
    }

    pub(super) fn is_needed(&self, value: Value) -> bool {
        self.homes.values[value.index()].live_until > self.position
    }

    /// The values that are needed after the current node.
    pub(super) fn survivors(&mut self) -> Vec<Value> {
        let Homes { live, values, .. } = &mut self.homes;
        live.retain(|value| values[value.index()].live_until > self.position);
        live.clone()
    }

    /// The value in a register.
    pub(super) fn value(&mut self, value: Value) -> clif::Value {
        if let Some(constant) = self.graph.as_constant(value) {
            return self.constant(constant);
        }
        let copies = self.homes.copies(value);
        copies.register.unwrap_or_else(|| {
            assert!(copies.at_home, "{value} is used where it is not live");
            let (ty, offset) = (register_type(self.graph[value].ty), self.home(value) * HOME_SIZE);
            // A load that Cranelift merges into its user takes the address in a register. As a continuation's frames move,
            // no such address may be live across a call, so each load has its own.
            let register = self.out.ins().stack_load(I64, ty, self.homes.slot, offset as i32);
            self.homes.set(value, Copies { register: Some(register), at_home: true });
            register
        })
    }

    pub(super) fn operands<const N: usize>(&mut self, node: &Node) -> [clif::Value; N] {
        std::array::from_fn(|index| self.value(node.args[index]))
    }

    fn constant(&mut self, constant: Constant) -> clif::Value {
        match constant {
            Constant::Int(value) => self.out.int(value as u32),
            Constant::Long(value) => self.out.long(value),
            Constant::Float(bits) => self.out.ins().f32const(Ieee32::with_bits(bits)),
            Constant::Double(bits) => self.out.ins().f64const(Ieee64::with_bits(bits)),
            Constant::Null => self.out.long(0),
            Constant::Object(object) => self.object(object),
            Constant::Dead => unreachable!("a dead value is used"),
        }
    }

    fn object(&mut self, object: ObjectId) -> clif::Value {
        if let Some(&(_, loaded)) = self.homes.objects.iter().rev().take(8).find(|known| known.0 == object) {
            return loaded;
        }
        match self.environment.object_place(object) {
            ObjectPlace::Pinned(offset) => self.out.long(offset.into()),
            ObjectPlace::Slot(offset) => {
                let slot = self.out.long(offset.into());
                let compressed = self.out.load_word(slot, 0);
                let loaded = self.out.decompress(compressed);
                self.homes.objects.push((object, loaded));
                loaded
            }
        }
    }

    /// The index of a value's home. It shares it only with values that are never live at the same time.
    pub(super) fn home(&mut self, value: Value) -> u32 {
        let Homes { values, taken_until, .. } = &mut self.homes;
        *values[value.index()].home.get_or_insert_with(|| {
            let (start, end) = self.liveness.spans[value.index()];
            let home = taken_until.iter().position(|&until| until < start).unwrap_or_else(|| {
                taken_until.push(0);
                taken_until.len() - 1
            });
            taken_until[home] = end;
            home as u32
        })
    }

    /// Makes sure that a value is at home, and tells whether that took a store.
    pub(super) fn send_home(&mut self, value: Value) -> bool {
        let Copies { register, at_home } = self.homes.copies(value);
        if !at_home {
            assert!(self.graph[value].ty != Type::Vector, "{value} is too wide for a home");
            let offset = self.home(value) * HOME_SIZE;
            let stored = register.unwrap_or_else(|| panic!("{value} is saved where it is not live"));
            self.out.ins().store(MEMORY, stored, self.homes.address, offset as i32);
            self.homes.set(value, Copies { register, at_home: true });
        }
        !at_home
    }

    /// Before a call that may collect, gives up the registers that it may spoil. Returns the surviving references.
    pub(super) fn vacate(&mut self, all_registers: bool) -> Vec<Value> {
        let mut survivors = self.survivors();
        for &value in &survivors {
            if all_registers || self.graph[value].ty == Type::Ref {
                self.send_home(value);
                self.homes.set(value, Copies { register: None, at_home: true });
            }
        }
        self.homes.forget_constants();
        survivors.retain(|&value| self.graph[value].ty == Type::Ref);
        survivors
    }

    /// Ends a fast path and writes the slow path in the cold block `slow`, which restores the registers that it
    /// vacates. Goes on where the two meet, with the result of either.
    pub(super) fn rejoin(
        &mut self,
        slow: clif::Block,
        fast_result: Option<clif::Value>,
        slow_path: impl FnOnce(&mut Self) -> Option<clif::Value>,
    ) -> Option<clif::Value> {
        let before: Vec<_> = self.survivors().into_iter().map(|value| (value, self.homes.copies(value))).collect();
        let (fast, joined) = (self.out.current(), self.out.next_block());
        self.out.switch_to(slow);
        let mut slow_args: Values = slow_path(self).into_iter().collect();
        let mut fast_args: Values = fast_result.into_iter().collect();
        let result = fast_result.map(|result| self.out.add_param(joined, self.out.type_of(result)));

        for (value, mut copies) in before {
            if let Some(register) = copies.register.filter(|_| self.homes.copies(value).register != copies.register) {
                let is_wanted = self.homes.values[value.index()].wanted_until > self.position;
                copies.register = (is_wanted || !copies.at_home).then(|| {
                    fast_args.push(register);
                    slow_args.push(self.value(value));
                    self.out.add_param(joined, self.out.type_of(register))
                });
            }
            self.homes.set(value, copies);
        }
        self.out.jump(joined, &slow_args);
        self.out.switch_to(fast);
        self.out.jump(joined, &fast_args);
        self.out.switch_to(joined);
        self.homes.forget_constants();
        result
    }
}
