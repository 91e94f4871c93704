//! Object headers, type tests and allocation.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder};
use ijen_abi::object::{ALIGNMENT, ARRAY_LENGTH_OFFSET, CLASS_OFFSET, array_base, array_size};
use ijen_abi::{ClassHeader, DISPLAY_DEPTH, SecondarySuper, ThreadHeader};
use ijen_classfile::BasicType;
use ijen_optimizer::ir::{ClassId, ClassWord, Node, Value};

use super::Lowering;
use super::emitter::{MEMORY, Values};
use super::memory::element_shift;
use crate::Routine;

const DISPLAY: i32 = offset_of!(ClassHeader, display) as i32;
const TLAB_TOP: i32 = offset_of!(ThreadHeader, tlab.top) as i32;
const TLAB_END: i32 = offset_of!(ThreadHeader, tlab.end) as i32;

impl<'a> Lowering<'a> {
    fn constant_class(&self, class: Value) -> Option<&'a ClassHeader> {
        // Zero stands for a class that does not exist, in code that a guard keeps from running.
        let id = self.graph.as_integer(class).filter(|&id| id != 0)?;
        Some(self.environment.class_header(ClassId(id as u32)))
    }

    pub(super) fn class_of(&mut self, node: &Node) -> clif::Value {
        let [object] = self.operands(node);
        // Loaded as a word, it can serve as an address too.
        let class = self.out.load_word(object, CLASS_OFFSET as i32);
        self.out.ins().ireduce(I32, class)
    }

    pub(super) fn array_length(&mut self, node: &Node) -> clif::Value {
        let [array] = self.operands(node);
        self.out.load_int(array, ARRAY_LENGTH_OFFSET as i32)
    }

    pub(super) fn class_word(&mut self, word: ClassWord, node: &Node) -> clif::Value {
        let [class] = self.operands(node);
        match word {
            ClassWord::Component => self.out.load_int(class, offset_of!(ClassHeader, component) as i32),
            ClassWord::Superclass => self.out.load_int(class, offset_of!(ClassHeader, superclass) as i32),
            ClassWord::ArrayClass => self.out.load_int(class, offset_of!(ClassHeader, array_class) as i32),
            ClassWord::HasFinalizer => {
                let address = self.out.address(class);
                self.out.ins().uload8(I32, MEMORY, address, offset_of!(ClassHeader, has_finalizer) as i32)
            }
            ClassWord::Mirror => {
                let compressed = self.out.load_word(class, offset_of!(ClassHeader, mirror) as i32);
                self.out.decompress(compressed)
            }
        }
    }

    pub(super) fn is_subclass(&mut self, node: &Node) -> clif::Value {
        let [class, wanted] = self.operands(node);
        let holds = match self.constant_class(node.args[1]).map(|header| header.depth) {
            Some(depth) if (depth as usize) < DISPLAY_DEPTH => {
                let found = self.out.load_int(class, DISPLAY + 4 * depth as i32);
                self.out.ins().icmp(IntCC::Equal, found, wanted)
            }
            Some(_) => self.find_secondary(class, wanted).1,
            None => {
                // A class is only ever in the display or only ever in the table, so both can be asked.
                let depth = self.out.load_int(wanted, offset_of!(ClassHeader, depth) as i32);
                let depth = self.out.ins().band_imm_u(depth, DISPLAY_DEPTH as i64 - 1);
                let entry = self.element(class, depth, size_of::<u32>());
                let found = self.out.load_int(entry, DISPLAY);
                let is_primary = self.out.ins().icmp(IntCC::Equal, found, wanted);
                let is_secondary = self.find_secondary(class, wanted).1;
                self.out.ins().bor(is_primary, is_secondary)
            }
        };
        self.out.ins().uextend(I32, holds)
    }

    /// The region offset of an element of a table.
    fn element(&mut self, table: clif::Value, index: clif::Value, size: usize) -> clif::Value {
        let (table, index) = (self.out.widen(table), self.out.widen(index));
        let scaled = self.out.ins().ishl_imm_u(index, i64::from(size.ilog2()));
        self.out.ins().iadd(table, scaled)
    }

    /// The one [`SecondarySuper`] of `class` that can be for `wanted`, and whether it is.
    pub(super) fn find_secondary(&mut self, class: clif::Value, wanted: clif::Value) -> (clif::Value, clif::Value) {
        let class = self.out.widen(class);
        let table = self.out.load_word(class, offset_of!(ClassHeader, secondary_supers) as i32);
        let multiplier = self.secondary_multiplier(class, table, wanted);
        let hash = self.out.ins().imul(multiplier, wanted);
        let shift = self.out.load_int(class, offset_of!(ClassHeader, secondary_shift) as i32);
        let index = self.out.ins().ushr(hash, shift);
        let entry = self.element(table, index, size_of::<SecondarySuper>());
        let found = self.out.load_int(entry, offset_of!(SecondarySuper, class) as i32);
        (entry, self.out.ins().icmp(IntCC::Equal, found, wanted))
    }

    fn secondary_multiplier(&mut self, class: clif::Value, table: clif::Value, wanted: clif::Value) -> clif::Value {
        let group = match self.out.known(wanted) {
            Some(id) => self.out.int(SecondarySuper::group(id as u32) as u32),
            None => {
                let mixed = self.out.ins().imul_imm_u(wanted, i64::from(SecondarySuper::GROUP_MULTIPLIER));
                let group = self.out.ins().ushr_imm_u(mixed, i64::from(SecondarySuper::GROUP_SHIFT));
                self.out.ins().ishl_imm_u(group, i64::from(SecondarySuper::GROUP_SCALE))
            }
        };
        let groups = self.out.load_int(class, offset_of!(ClassHeader, secondary_groups) as i32);
        let distance = self.out.ins().bor(group, groups);
        let table = self.out.ins().ireduce(clif::types::I32, table);
        let place = self.out.ins().iadd(table, distance);
        let place = self.out.widen(place);
        self.out.load_int(place, 0)
    }

    pub(super) fn new_instance(&mut self, node: &Node) -> clif::Value {
        let [class] = self.operands(node);
        let size = match self.constant_class(node.args[0]) {
            Some(header) => self.out.long(header.layout.instance_size.into()),
            None => self.out.load_word(class, offset_of!(ClassHeader, layout.instance_size) as i32),
        };
        self.allocate(size, &[(class, CLASS_OFFSET)], Routine::New, node)
    }

    pub(super) fn new_array(&mut self, element: BasicType, node: &Node) -> clif::Value {
        let [class, length] = self.operands(node);
        let shift = element_shift(element);
        let size = match self.graph.as_integer(node.args[1]) {
            Some(length) => self.out.long(array_size(shift, length as u32 as usize) as i64),
            None => {
                let length = self.out.widen(length);
                let bytes = self.out.ins().ishl_imm_u(length, i64::from(shift));
                let padded = self.out.ins().iadd_imm_u(bytes, i64::from(array_base(shift)) + ALIGNMENT as i64 - 1);
                self.out.ins().band_imm_s(padded, -(ALIGNMENT as i64))
            }
        };
        self.allocate(size, &[(class, CLASS_OFFSET), (length, ARRAY_LENGTH_OFFSET)], Routine::NewArray, node)
    }

    /// Takes zeroed bytes from the thread's buffer and writes the header, whose words are the routine's arguments too.
    fn allocate(
        &mut self,
        size: clif::Value,
        header: &[(clif::Value, u32)],
        routine: Routine,
        node: &Node,
    ) -> clif::Value {
        let slow = self.out.new_block(true);
        let thread = self.out.ins().get_pinned_reg(I64);
        let top = self.out.ins().load(I64, MEMORY, thread, TLAB_TOP);
        let next = self.out.ins().iadd(top, size);
        let end = self.out.ins().load(I64, MEMORY, thread, TLAB_END);
        self.out.branch_on(IntCC::UnsignedGreaterThan, next, end, slow);
        self.out.ins().store(MEMORY, next, thread, TLAB_TOP);
        for &(word, offset) in header {
            self.out.ins().store(MEMORY, word, top, offset as i32);
        }
        let object = self.out.offset(top);
        let object = self.rejoin(slow, Some(object), |this| {
            // A constant is made anew, since the fast path needs it in no register.
            let args =
                header.iter().map(|&(word, _)| this.out.known(word).map_or(word, |bits| this.out.int(bits as u32)));
            let args: Values = args.collect();
            this.slow_path(routine, &args, node)
        });
        object.expect("both paths have a result")
    }
}
