//! Expands the operations that the back end does not know, and drops the barriers and the zero stores
//! of new objects.

use ijen_classfile::BasicType;

use super::{Copier, Goal};
use crate::Pass;
use crate::compilation::Rewrite;
use crate::emit::{Label, Range};
use crate::ir::*;

/// How likely an object is taken to be null where it has been.
const NULL: f32 = 0.2;

impl Copier<'_, '_> {
    /// `None` if the node stays as it is.
    pub(super) fn lower(&mut self, value: Value) -> Option<Value> {
        let node = &self.old[value];
        if self.youngest.is_some() {
            if self.is_zeroing(node) && self.e.compilation.runs(Pass::Zeroing) {
                self.e.compilation.count(Rewrite::RemovedZeroing);
                return Some(Value::DEAD);
            }
            self.written.add(node.op);
        }
        match node.op {
            Op::Checkpoint => Some(Value::DEAD),
            Op::Store(Access { order: Order::Volatile, .. }) => {
                self.e.take_over_fence();
                None
            }
            Op::Binary(binary @ (Binary::Div | Binary::Rem)) if node.ty == Type::I32 => {
                self.lower_division(binary, node)
            }
            Op::Compare3(nan) => {
                let (x, y) = (self.value(node.args[0]), self.value(node.args[1]));
                let (greater, less) = (self.e.less(y, x, nan > 0), self.e.less(x, y, nan < 0));
                Some(self.e.binary(Binary::Sub, greater, less))
            }
            Op::InstanceOf(if_null) => {
                let (mut done, if_null) = (Label::default(), self.e.int(if_null.into()));
                let test = self.test_unless_null(node, |copier| copier.e.jump(&mut done, &[if_null]));
                self.e.jump(&mut done, &[test]);
                Some(self.e.bind(done)?[0])
            }
            Op::Box => self.lower_box(node),
            Op::Guard(holds, reason) if self.copied(node.args[0]).is_none() => {
                let (test, state) = (&self.old[node.args[0]], self.state(node.state?));
                let mut done = Label::default();
                if test.op != Op::InstanceOf(holds) {
                    let object = self.value(test.args[0]);
                    let is_null = self.e.is_zero(object);
                    self.e.guard(is_null, false, reason, state);
                }
                let test = self.test_unless_null(test, |copier| copier.e.jump(&mut done, &[]));
                self.e.guard(test, holds, reason, state);
                self.e.jump(&mut done, &[]);
                self.e.bind(done);
                Some(Value::DEAD)
            }
            Op::Guard(holds, reason) => self.lower_guard(node, holds, reason),
            Op::Store(access @ Access { place: Place::Field(..), ty: BasicType::Reference, order: Order::Plain }) => {
                let args = self.args(&node.args);
                let needs_no_card = self.youngest == Some(args[0]) || self.e.is_null(args[1]);
                (needs_no_card && self.e.compilation.runs(Pass::Barriers)).then(|| {
                    self.e.compilation.count(Rewrite::RemovedBarrier);
                    self.e.op(Op::InitializingStore(access), Type::Void, &args)
                })
            }
            _ => None,
        }
    }

    /// Whether a node stores zero in a field that is still as the allocation left it.
    fn is_zeroing(&mut self, node: &Node) -> bool {
        let Op::Store(access @ Access { place: Place::Field(..), order: Order::Plain, .. }) = node.op else {
            return false;
        };
        let (object, stored) = (self.value(node.args[0]), self.value(node.args[1]));
        self.youngest == Some(object)
            && self.e.graph.as_constant(stored) == Some(Constant::zero(access.ty.into()))
            && !self.written.may_write(access)
    }

    /// A dividend that is not negative needs one product and no correction, which the back end cannot know.
    fn lower_division(&mut self, binary: Binary, node: &Node) -> Option<Value> {
        let (x, divisor) = (self.value(node.args[0]), self.value(node.args[1]));
        let divisor = self.e.graph.as_integer(divisor).filter(|&divisor| divisor > 2 && self.e.range(x).low >= 0)?;
        self.e.compilation.runs(Pass::Fold).then_some(())?;
        // Granlund and Montgomery, theorem 4.2, for 31 bits.
        let shift = 32 + (divisor - 1).ilog2();
        let wide = self.e.unary(Unary::ZeroExtend, Type::I64, x);
        let product = self.e.binary_with(Binary::Mul, wide, (1_u64 << shift).div_ceil(divisor as u64) as i64);
        let quotient = self.e.binary_with(Binary::Ushr, product, shift.into());
        let quotient = self.e.unary(Unary::Convert, Type::I32, quotient);
        if binary == Binary::Div {
            return Some(quotient);
        }
        let multiple = self.e.binary_with(Binary::Mul, quotient, divisor);
        let remainder = self.e.binary(Binary::Sub, x, multiple);
        self.e.narrow_range(remainder, Range::new(0, divisor - 1));
        Some(remainder)
    }

    /// A pruned branch has its operand on the stack, which is often a condition that only this state needs as a value.
    /// The guard then becomes a branch to a block that works that value out.
    fn lower_guard(&mut self, node: &Node, holds: bool, reason: Reason) -> Option<Value> {
        let (condition, state) = (self.value(node.args[0]), self.state(node.state?));
        let frame = &self.e.graph[state];
        let top = usize::from(frame.locals) + usize::from(frame.stack.checked_sub(1)?);
        (reason == Reason::Unreached && self.is_condition(frame.slots[top])).then_some(())?;
        let mut frame = frame.clone();
        let passed = self.e.branch(condition, !holds, 0.0);
        if let Some(block) = self.e.current() {
            frame.slots[top] = self.recompute(block, frame.slots[top]);
            let state = self.e.graph.add_state(frame);
            self.e.finish(Exit::Deoptimize(reason, state));
        }
        self.e.resume(passed);
        Some(Value::DEAD)
    }

    /// Whether a value is made of nothing but comparisons.
    fn is_condition(&self, value: Value) -> bool {
        let node = &self.e.graph[value];
        let is_test = |value: Value| matches!(self.e.graph[value].op, Op::Compare(_) | Op::IsSubclass);
        let is_test = |value: Value| {
            is_test(value) || self.e.operands(value, Op::Binary(Binary::Xor)).is_some_and(|(x, _)| is_test(x))
        };
        is_test(value) || node.op == Op::Binary(Binary::Sub) && node.args.iter().all(|&arg| is_test(arg))
    }

    /// A condition as a constant, or as new nodes in the current block.
    fn recompute(&mut self, block: Block, value: Value) -> Value {
        if !self.is_condition(value) {
            return value;
        }
        let (range, node) = (self.e.range(value), self.e.graph[value].clone());
        if range.low == range.high {
            return self.e.integer(Type::I32, range.low);
        }
        let recomputes_operands = matches!(node.op, Op::Binary(_));
        let args: Args =
            node.args.iter().map(|&arg| if recomputes_operands { self.recompute(block, arg) } else { arg }).collect();
        self.e.graph.append(block, node.op, node.ty, &args, None)
    }

    fn lower_box(&mut self, node: &Node) -> Option<Value> {
        let (&[class, value, cache], state) = (&self.args(&node.args)[..], self.state(node.state?)) else {
            return None;
        };
        let (ty, field) = (self.e.graph[value].ty, self.e.compilation.boxed_field(self.e.as_class(class)?)?);
        let (mut index, mut length) =
            (self.e.binary_with(Binary::Sub, value, LOWEST_CACHED), self.e.array_length(cache));
        if ty == Type::I64 {
            length = self.e.widen(length);
        }
        let is_cached = self.e.compare(Relation::Below, index, length);
        let (mut done, uncached) = (Label::default(), self.e.branch(is_cached, true, 0.5));
        if ty == Type::I64 {
            index = self.e.unary(Unary::Convert, Type::I32, index);
        }
        let element = Op::Load(Access::plain(Place::Element, BasicType::Reference));
        let cached = self.e.emit(element, Type::Ref, &[cache, index], None, node.stamp);
        self.e.jump(&mut done, &[cached]);
        self.e.resume(uncached);
        let allocated = self.e.emit(Op::New, Type::Ref, &[class], Some(state), node.stamp);
        self.e.op(Op::Store(field), Type::Void, &[allocated, value]);
        self.e.jump(&mut done, &[allocated]);
        self.youngest = None;
        Some(self.e.bind(done)?[0])
    }

    /// Whether a node is a type test that only the next guard or branch uses, which then needs no boolean.
    pub(super) fn is_lowered_at_use(&self, block: Block, position: usize) -> bool {
        let data = &self.old[block];
        let value = data.nodes[position];
        if self.goal != Goal::Lower || !matches!(self.old[value].op, Op::InstanceOf(_)) || self.uses[value.index()] != 1
        {
            return false;
        }
        match data.nodes.get(position + 1).map(|&next| &self.old[next]) {
            Some(next) => matches!(next.op, Op::Guard(..)) && next.args[0] == value,
            None => matches!(data.exit, Exit::Branch { condition, .. } if condition == value),
        }
    }

    /// The copy of a branch's condition. If that is a type test, null has gone its way already.
    pub(super) fn branch_condition(&mut self, condition: Value, yes: Block, no: Block) -> Value {
        self.copied(condition).unwrap_or_else(|| {
            let test = &self.old[condition];
            self.test_unless_null(test, |copier| {
                copier.goto(if test.op == Op::InstanceOf(true) { yes } else { no }, &[])
            })
        })
    }

    /// Lets `if_null` end the path where the object of a type test is null, and tests its class on the other.
    fn test_unless_null(&mut self, test: &Node, if_null: impl FnOnce(&mut Self)) -> Value {
        let (object, class) = (self.value(test.args[0]), self.value(test.args[1]));
        if !self.e.stamp(object).non_null {
            let is_null = self.e.is_zero(object);
            let other = self.e.branch(is_null, true, NULL);
            if_null(self);
            self.e.resume(other);
        }
        if self.e.as_class(class).is_some_and(|class| self.e.is_within(object, class)) {
            return self.e.int(1);
        }
        let actual = self.e.class_of(object);
        self.e.op(Op::IsSubclass, Type::I32, &[actual, class])
    }
}
