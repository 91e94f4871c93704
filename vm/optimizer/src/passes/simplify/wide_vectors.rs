//! Turns the body of a vector loop into a [`Program`], and a strip of that loop into one call of it.

use ijen_classfile::BasicType;
use rustc_hash::FxHashMap;

use super::Copier;
use super::induction::Counter;
use super::vectorize::{Plan, Role};
use crate::emit::element_offset;
use crate::ir::*;

/// What a `Splat` or `Count` step gets.
#[derive(Clone, Copy)]
enum Scalar {
    Invariant(Value),
    Count(Value),
    Bits(i64),
    /// The initial value of the parameter at this position.
    Carried(usize),
}

pub(super) struct WideLoop {
    program: &'static Program,
    /// Each with its index.
    arrays: Vec<[Value; 2]>,
    scalars: Vec<Scalar>,
    /// The position of the parameter, and what combines it with the result.
    reduction: Option<(usize, Binary)>,
}

#[derive(Default)]
struct Writer {
    steps: Vec<Step>,
    arrays: Vec<[Value; 2]>,
    scalars: Vec<Scalar>,
    /// By old value, its step.
    vectors: FxHashMap<Value, u8>,
}

impl Writer {
    fn step(&mut self, step: Step) -> u8 {
        self.steps.push(step);
        (self.steps.len() - 1) as u8
    }

    fn scalar(&mut self, scalar: Scalar) -> u8 {
        self.scalars.push(scalar);
        self.step(if let Scalar::Count(_) = scalar { Step::Count } else { Step::Splat })
    }

    fn vector(&mut self, value: Value) -> u8 {
        let step = self.vectors.get(&value).copied().unwrap_or_else(|| self.scalar(Scalar::Invariant(value)));
        self.vectors.insert(value, step);
        step
    }

    fn array(&mut self, args: &[Value]) -> u8 {
        self.arrays.iter().position(|array| args.starts_with(array)).unwrap_or_else(|| {
            self.arrays.push([args[0], args[1]]);
            self.arrays.len() - 1
        }) as u8
    }

    fn lanes(&mut self, Node { op, args, ty, .. }: &Node) -> u8 {
        let sign = if *ty == Type::F32 { i32::MIN.into() } else { i64::MIN };
        let step = match *op {
            Op::Load(_) => Step::Load(self.array(args)),
            Op::Store(_) => Step::Store(self.array(args), self.vector(args[2])),
            Op::Unary(Unary::ToByte | Unary::ToShort | Unary::Convert) => return self.vector(args[0]),
            Op::Unary(Unary::Neg) if ty.is_float() => {
                Step::Binary(Binary::Xor, self.vector(args[0]), self.scalar(Scalar::Bits(sign)))
            }
            Op::Unary(Unary::Abs) if ty.is_float() => {
                Step::Binary(Binary::And, self.vector(args[0]), self.scalar(Scalar::Bits(!sign)))
            }
            Op::Unary(Unary::Neg) => Step::Binary(Binary::Sub, self.scalar(Scalar::Bits(0)), self.vector(args[0])),
            Op::Unary(unary) => Step::Unary(unary, self.vector(args[0])),
            Op::Binary(binary) if binary.is_shift() => {
                Step::Binary(binary, self.vector(args[0]), self.scalar(Scalar::Count(args[1])))
            }
            Op::Binary(binary) => Step::Binary(binary, self.vector(args[0]), self.vector(args[1])),
            _ => unreachable!("the plan has no other nodes"),
        };
        self.step(step)
    }
}

impl WideLoop {
    /// `None` if the body needs too many registers, or has several reductions.
    pub fn new(graph: &Graph, body: Block, plan: &Plan) -> Option<WideLoop> {
        let (mut writer, mut reduction) = (Writer::default(), None);
        for &value in &graph[body].nodes {
            let node = &graph[value];
            match (plan.roles[&value], node.op) {
                (Role::Index, _) => {}
                (Role::Reduction(position), Op::Binary(binary)) => {
                    reduction.replace((position, binary)).is_none().then_some(())?;
                    let lanes = *node.args.iter().find_map(|arg| writer.vectors.get(arg))?;
                    let step = match binary {
                        _ if node.ty != plan.element.into() => Step::SumWide(lanes),
                        Binary::Add | Binary::Xor => Step::Reduce(binary, writer.scalar(Scalar::Bits(0)), lanes),
                        _ => Step::Reduce(binary, writer.scalar(Scalar::Carried(position)), lanes),
                    };
                    writer.step(step);
                }
                _ => {
                    let step = writer.lanes(node);
                    writer.vectors.insert(value, step);
                }
            }
        }
        let Writer { steps, arrays, scalars, .. } = writer;
        Some(WideLoop { program: Program::intern(plan.element, steps)?, arrays, scalars, reduction })
    }
}

impl Copier<'_, '_> {
    /// Runs whole vectors until the counter reaches `end`. Gives the scalar parameters after that.
    pub(super) fn emit_wide_strip(
        &mut self,
        body: Block,
        plan: &Plan,
        wide: &WideLoop,
        scalars: &[Value],
        counter: &Counter,
        end: Value,
    ) -> Vec<Value> {
        for &value in self.old[body].nodes.iter().filter(|value| plan.roles[value] == Role::Index) {
            self.values[value.index()] = Some(self.copy_node(body, value));
        }
        let (first, lanes) = (scalars[counter.position], (WIDE_VECTOR_SIZE / plan.element.size()) as i64);
        let count = self.e.binary(Binary::Sub, end, first);
        let count = self.e.binary_with(Binary::Add, count, lanes - 1);
        let count = self.e.binary_with(Binary::And, count, -lanes);

        let mut args = vec![self.bytes(plan.element, count)];
        for &[array, index] in &wide.arrays {
            let index = self.value(index);
            let offset = self.bytes(plan.element, index);
            args.extend([
                self.value(array),
                self.e.binary_with(Binary::Add, offset, element_offset(plan.element, 0).into()),
            ]);
        }
        args.extend(wide.scalars.iter().map(|&scalar| self.scalar_bits(scalar, plan.element, scalars)));
        let mut result = self.e.op(Op::Kernel(Kernel::Lanes(wide.program)), Type::I64, &args);

        let mut carried = scalars.to_vec();
        carried[counter.position] = self.e.binary(Binary::Add, first, count);
        if let Some((position, binary)) = wide.reduction {
            if self.e.graph[scalars[position]].ty == Type::I32 {
                result = self.e.unary(Unary::Convert, Type::I32, result);
            }
            carried[position] = self.e.binary(binary, scalars[position], result);
        }
        carried
    }

    fn bytes(&mut self, element: BasicType, count: Value) -> Value {
        let count = self.e.widen(count);
        self.e.binary_with(Binary::Mul, count, element.size() as i64)
    }

    fn scalar_bits(&mut self, scalar: Scalar, element: BasicType, carried: &[Value]) -> Value {
        let value = match scalar {
            Scalar::Bits(bits) => self.e.integer(Type::I64, bits),
            Scalar::Invariant(value) => self.value(value),
            Scalar::Carried(position) => carried[position],
            Scalar::Count(count) => {
                let count = self.value(count);
                self.e.binary_with(Binary::And, count, 8 * element.size() as i64 - 1)
            }
        };
        let bits = match self.e.graph[value].ty {
            Type::F32 => self.e.unary(Unary::Reinterpret, Type::I32, value),
            Type::F64 => self.e.unary(Unary::Reinterpret, Type::I64, value),
            _ => value,
        };
        if self.e.graph[bits].ty == Type::I32 { self.e.widen(bits) } else { bits }
    }
}
