//! Puts a vector loop before a counted loop that maps arrays or reduces them to integers.
//!
//! The vector loop has no safepoint, so no frame state ever holds a vector. A loop around it polls between strips, and
//! the original loop does the rest.

use ijen_classfile::BasicType;
use rustc_hash::FxHashMap;

use super::Copier;
use super::induction::Counter;
use super::wide_vectors::WideLoop;
use crate::Pass;
use crate::compilation::Rewrite;
use crate::emit::Effects;
use crate::ir::*;

/// Iterations between two polls.
const STRIP: i64 = 1 << 13;
/// With fewer bytes in an array than this, wide vectors do not pay for their call.
const MIN_WIDE_BYTES: usize = 384;
const MAX_COPIES: usize = 4;
/// In nodes, over all copies.
const MAX_SIZE: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The counter plus invariants.
    Index,
    Lanes,
    /// `int` lanes as `long`, which only wide vectors can sum.
    Widened,
    /// The next value of the parameter at this position, which nothing else in the loop uses.
    Reduction(usize),
}

pub(super) struct Plan {
    pub element: BasicType,
    pub roles: FxHashMap<Value, Role>,
    /// Arrays that must not be the same one, because one is written at another index than the other is accessed at.
    distinct: Vec<[Value; 2]>,
}

/// Whether a vector operation gives the low bits of the scalar one, and the machine has it.
fn has_lanes(op: Op, element: BasicType) -> bool {
    use Binary::*;
    let (is_float, size) = (Type::from(element).is_float(), element.size());
    match op {
        Op::Binary(Add | Sub | And | Or | Xor) => true,
        Op::Binary(Mul) => is_float || matches!(size, 2 | 4),
        Op::Binary(Div) => is_float,
        Op::Binary(Min | Max | Shr) => element == BasicType::Int,
        Op::Binary(Shl | Ushr) => size >= 4,
        Op::Unary(Unary::Neg) => true,
        Op::Unary(Unary::Abs | Unary::Sqrt) => is_float || element == BasicType::Int,
        Op::Unary(Unary::ToByte) => size == 1,
        Op::Unary(Unary::ToShort) => size <= 2,
        _ => false,
    }
}

impl Copier<'_, '_> {
    fn plan_vectors(&mut self, header: Block, body: Block, counter: &Counter) -> Option<Plan> {
        let old = self.old;
        let accesses: Vec<(Access, &Node)> = (old[body].nodes.iter().map(|&node| &old[node]))
            .filter_map(
                |node| if let Op::Load(access) | Op::Store(access) = node.op { Some((access, node)) } else { None },
            )
            .collect();
        let element = accesses.first()?.0.ty;
        let is_uniform = accesses.iter().all(|access| access.0 == Access::plain(Place::Element, element));
        (is_uniform && element != BasicType::Reference).then_some(())?;

        let mut roles = FxHashMap::from_iter([(counter.value, Role::Index)]);
        for &value in &old[body].nodes {
            let node = &old[value];
            // An invariant has no role.
            let mut operands = Vec::new();
            let mut reduced = None;
            for &arg in &node.args {
                match old[header].params.iter().position(|&param| param == arg && param != counter.value) {
                    Some(position) => reduced.replace(position).is_none().then_some(())?,
                    None if self.copied(arg).is_some() => operands.push(None),
                    None => operands.push(Some(*roles.get(&arg)?)),
                }
            }
            let (index, lanes) = (Some(Role::Index), Some(Role::Lanes));
            let is_lanewise = has_lanes(node.op, element) && node.ty == element.into();
            let role = match (node.op, reduced) {
                (
                    Op::Binary(Binary::Add | Binary::And | Binary::Or | Binary::Xor | Binary::Min | Binary::Max),
                    Some(position),
                ) => {
                    let is_exact = node.ty.is_integer() && element.size() >= 4;
                    let is_wide_sum = node.op == Op::Binary(Binary::Add) && operands == [Some(Role::Widened)];
                    ((is_lanewise && is_exact && operands == [lanes] || is_wide_sum)
                        && old.jump_args(body)[position] == value)
                        .then_some(Role::Reduction(position))?
                }
                (_, Some(_)) => return None,
                (Op::Binary(Binary::Add), _) if operands == [None, index] => Role::Index,
                (Op::Binary(Binary::Add | Binary::Sub), _) if operands == [index, None] => Role::Index,
                (Op::Unary(Unary::Convert), _)
                    if (element, node.ty) == (BasicType::Int, Type::I64) && operands == [lanes] =>
                {
                    Role::Widened
                }
                (Op::Load(_), _) if operands == [None, index] => Role::Lanes,
                (Op::Store(_), _) if operands == [None, index, lanes] || operands == [None, index, None] => Role::Lanes,
                (Op::Binary(binary), _) if binary.is_shift() => {
                    (is_lanewise && operands == [lanes, None]).then_some(Role::Lanes)?
                }
                _ => (is_lanewise && operands.iter().all(|&role| role.is_none() || role == lanes))
                    .then_some(Role::Lanes)?,
            };
            roles.insert(value, role);
        }
        let reductions = roles.values().filter(|role| matches!(role, Role::Reduction(_))).count();
        (1 + reductions == old[header].params.len()).then_some(())?;

        let mut distinct = Vec::new();
        for (_, store) in accesses.iter().filter(|access| matches!(access.1.op, Op::Store(_))) {
            let others = accesses.iter().filter(|other| other.1.args[1] != store.args[1]);
            distinct.extend(others.map(|other| [store.args[0], other.1.args[0]]));
        }
        distinct.iter().all(|[a, b]| a != b).then_some(Plan { element, roles, distinct })
    }

    /// Emits the vector loop if it can, and leaves in `values` what the original loop starts with. Gives the trips
    /// that are left for it.
    pub(super) fn vectorize(
        &mut self,
        index: usize,
        values: &mut [Value],
        effects: &Effects,
        counter: &Counter,
        trips: f32,
    ) -> Option<f32> {
        let old = self.old;
        let &[header, body] = &self.cfg.loops[index].blocks[..] else { return None };
        (counter.step == 1 && old[header].nodes.len() == 2).then_some(())?;
        let plan = self.plan_vectors(header, body, counter)?;
        let lanes = VECTOR_SIZE / plan.element.size();
        let most = (MAX_SIZE / old[body].nodes.len()).min(trips as usize / (4 * lanes)).clamp(1, MAX_COPIES);
        let (compilation, mut width) = (self.e.compilation, lanes << most.ilog2());
        (trips >= 2.0 * width as f32 && compilation.runs(Pass::Vectorize)).then_some(())?;
        let is_long = trips as usize * plan.element.size() >= MIN_WIDE_BYTES;
        let wide = (is_long && compilation.options.wide_vectors && compilation.runs(Pass::WideVectors))
            .then(|| WideLoop::new(old, body, &plan))
            .flatten();
        if wide.is_some() {
            compilation.count(Rewrite::WideVectorLoop);
            width = WIDE_VECTOR_SIZE / plan.element.size();
        } else if plan.roles.values().any(|&role| role == Role::Widened) {
            return None;
        }
        compilation.count(Rewrite::VectorizedLoop);

        let mut limit = self.main_limit(counter, width);
        for pair in &plan.distinct {
            let (arrays, never) = (self.args(pair), self.e.int(i32::MIN));
            let overlap = self.e.compare(Relation::Eq, arrays[0], arrays[1]);
            limit = self.e.select(overlap, never, limit);
        }
        let (strips, rest) = self.enter_main_loop(header, values, effects, counter, limit, 2.0)?;
        let (start, wide_limit) = (self.e.widen(values[counter.position]), self.e.widen(limit));
        let end = self.e.binary_with(Binary::Add, start, STRIP);
        let end = self.e.binary(Binary::Min, end, wide_limit);
        let end = self.e.unary(Unary::Convert, Type::I32, end);
        let after = match wide {
            Some(wide) => self.emit_wide_strip(body, &plan, &wide, values, counter, end),
            None => self.emit_strip(body, &plan, values, effects, counter, (end, width, trips)),
        };
        self.e.repeat(&strips, &after);
        self.forget_iteration(index);
        self.e.resume(rest);
        if plan.distinct.is_empty() {
            self.drop_poll_of_rest(index, counter);
        }
        Some(width as f32 / 2.0)
    }

    fn vector(&mut self, op: Vector, element: BasicType, args: &[Value]) -> Value {
        self.e.op(Op::Vector(op, element), op.result(element), args)
    }

    /// Runs `width` iterations at a time until the counter reaches `end`. Gives the scalar parameters after that.
    fn emit_strip(
        &mut self,
        body: Block,
        plan: &Plan,
        scalars: &[Value],
        effects: &Effects,
        counter: &Counter,
        (end, width, trips): (Value, usize, f32),
    ) -> Vec<Value> {
        let (old, element) = (self.old, plan.element);
        let lanes = VECTOR_SIZE / element.size();
        let mut vectors = FxHashMap::default();
        let mut carried = scalars.to_vec();
        let mut reductions = Vec::new();
        for &value in &old[body].nodes {
            let node = &old[value];
            let operands = match (plan.roles[&value], node.op) {
                (Role::Reduction(position), Op::Binary(binary)) => {
                    // The other operations may see the initial value any number of times.
                    let counts_once = matches!(binary, Binary::Add | Binary::Xor);
                    let initial = if counts_once { self.e.zero(node.ty) } else { scalars[position] };
                    carried[position] = self.vector(Vector::Splat, element, &[initial]);
                    reductions.push((position, binary));
                    continue;
                }
                (Role::Lanes, Op::Store(_)) => &node.args[2..],
                (Role::Lanes, Op::Binary(binary)) if !binary.is_shift() => &node.args[..],
                (Role::Lanes, Op::Unary(_)) => &node.args[..],
                _ => continue,
            };
            for &invariant in operands.iter().filter(|arg| !plan.roles.contains_key(arg)) {
                let scalar = self.value(invariant);
                vectors.insert(invariant, self.vector(Vector::Splat, element, &[scalar]));
            }
        }

        let rounds = trips / width as f32;
        let Some(inner) = self.e.enter_loop(&mut carried, |_| true, effects, rounds) else { return carried };
        let first = carried[counter.position];

        for offset in (0..width).step_by(lanes) {
            self.values[counter.value.index()] = Some(self.e.binary_with(Binary::Add, first, offset as i64));
            old[body].nodes.iter().for_each(|&value| self.emit_lanes(body, value, plan, &mut vectors, &mut carried));
        }
        carried[counter.position] = self.e.binary_with(Binary::Add, first, width as i64);
        let goes_on = self.e.compare(Relation::Lt, carried[counter.position], end);
        let done = self.e.branch(goes_on, true, 1.0 - 1.0 / rounds);
        self.e.repeat(&inner, &carried);
        self.e.resume(done);
        for (position, binary) in reductions {
            let vector = carried[position];
            carried[position] = (0..lanes as u32).fold(scalars[position], |result, lane| {
                let lane = self.vector(Vector::Extract(lane), element, &[vector]);
                self.e.binary(binary, result, lane)
            });
        }
        carried
    }

    fn emit_lanes(
        &mut self,
        body: Block,
        value: Value,
        plan: &Plan,
        vectors: &mut FxHashMap<Value, Value>,
        carried: &mut [Value],
    ) {
        let node = &self.old[value];
        let (op, args): (Vector, Args) = match (plan.roles[&value], node.op) {
            (Role::Index, _) => return self.values[value.index()] = Some(self.copy_node(body, value)),
            (Role::Reduction(position), Op::Binary(binary)) => {
                let lanes =
                    node.args.iter().find_map(|arg| vectors.get(arg)).expect("a reduction has a vector operand");
                return carried[position] =
                    self.vector(Vector::Binary(binary), plan.element, &[carried[position], *lanes]);
            }
            (_, Op::Load(_)) => (Vector::Load, self.args(&node.args)),
            (_, Op::Store(_)) => {
                (Vector::Store, self.args(&node.args[..2]).into_iter().chain([vectors[&node.args[2]]]).collect())
            }
            (_, Op::Unary(Unary::ToByte | Unary::ToShort)) => {
                vectors.insert(value, vectors[&node.args[0]]);
                return;
            }
            (_, Op::Unary(unary)) => (Vector::Unary(unary), Args::from_slice(&[vectors[&node.args[0]]])),
            (_, Op::Binary(binary)) => {
                let right = if binary.is_shift() { self.value(node.args[1]) } else { vectors[&node.args[1]] };
                (Vector::Binary(binary), Args::from_slice(&[vectors[&node.args[0]], right]))
            }
            _ => unreachable!("the plan has no other nodes"),
        };
        vectors.insert(value, self.vector(op, plan.element, &args));
    }
}
