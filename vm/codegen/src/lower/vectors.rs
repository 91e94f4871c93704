//! Operations on 128-bit vectors, which are held as bytes whatever their lanes.

use cranelift_codegen::ir::types::{F32, F64, I8X16};
use cranelift_codegen::ir::{self as clif, Endianness, InstBuilder, MemFlagsData};
use ijen_classfile::BasicType;
use ijen_optimizer::ir::{Access, Node, Place, VECTOR_SIZE, Value, Vector};

use super::Lowering;
use super::arithmetic::{binary_instruction, unary_instruction};
use super::emitter::MEMORY;
use super::memory::{Address, bits_type};

const LANE_ORDER: MemFlagsData = MemFlagsData::new().with_endianness(Endianness::Little);

impl Lowering<'_> {
    pub(super) fn vector(&mut self, op: Vector, element: BasicType, node: &Node) -> Option<clif::Value> {
        let lane = match element {
            BasicType::Float => F32,
            BasicType::Double => F64,
            _ => bits_type(element),
        };
        let ty = lane.by(VECTOR_SIZE as u32 / lane.bytes()).expect("a vector type");
        let result = match op {
            Vector::Load | Vector::Store => {
                let Address { base, displacement } = self.address_of(Access::plain(Place::Element, element), node);
                let Some(&stored) = node.args.get(2) else {
                    return Some(self.out.ins().load(I8X16, MEMORY, base, displacement));
                };
                let stored = self.value(stored);
                self.out.ins().store(MEMORY, stored, base, displacement);
                return None;
            }
            Vector::Extract(index) => {
                let vector = self.lanes(node.args[0], ty);
                return Some(self.out.ins().extractlane(vector, index as u8));
            }
            Vector::Splat => {
                let scalar =
                    if lane.is_float() { self.value(node.args[0]) } else { self.bits_of(node.args[0], element) };
                self.out.ins().splat(ty, scalar)
            }
            Vector::Unary(op) => {
                let x = self.lanes(node.args[0], ty);
                unary_instruction(self.out.ins(), op, lane.is_float(), x)
            }
            Vector::Binary(op) => {
                let x = self.lanes(node.args[0], ty);
                let y = if op.is_shift() { self.value(node.args[1]) } else { self.lanes(node.args[1], ty) };
                binary_instruction(self.out.ins(), op, lane.is_float(), x, y)
            }
        };
        Some(self.out.ins().bitcast(I8X16, LANE_ORDER, result))
    }

    fn lanes(&mut self, vector: Value, ty: clif::Type) -> clif::Value {
        let bytes = self.value(vector);
        self.out.ins().bitcast(ty, LANE_ORDER, bytes)
    }
}
