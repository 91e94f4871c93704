//! What each instruction does. Objects, arrays and calls have files of their own.

use ijen_classfile::{BasicType, BinaryOp, CompareOp, Condition, Instruction, Kind};
use smallvec::SmallVec;

use super::Parser;
use crate::ir::*;

impl Parser<'_, '_> {
    pub(super) fn execute(&mut self, instruction: Instruction) {
        if let Some(result) = self.evaluate(instruction) {
            self.push(result);
        }
    }

    /// Pops the operands and gives what is to be pushed.
    fn evaluate(&mut self, instruction: Instruction) -> Option<Value> {
        use Instruction as I;
        Some(match instruction {
            I::ConstNull => self.e.constant(Constant::Null),
            I::ConstInt(value) => self.e.int(value),
            I::ConstLong(value) => self.e.constant(Constant::Long(value)),
            I::ConstFloat(value) => self.e.constant(Constant::Float(value.to_bits())),
            I::ConstDouble(value) => self.e.constant(Constant::Double(value.to_bits())),
            I::Ldc(index) => self.load_constant(index),
            I::Load(_, local) => self.frame.locals[usize::from(local)],
            I::Binary(kind, op) => self.arithmetic(kind, op),
            I::Negate(kind) => {
                let x = self.pop(kind);
                self.e.unary(Unary::Neg, kind.into(), x)
            }
            I::Convert { from, to } => {
                let x = self.pop(from);
                if to.kind() == Some(from) { self.e.narrow(to, x) } else { self.e.unary(Unary::Convert, to.into(), x) }
            }
            I::Compare(kind, nan) => {
                let (y, x) = (self.pop(kind), self.pop(kind));
                self.e.op(Op::Compare3(if nan == CompareOp::NanIsLess { -1 } else { 1 }), Type::I32, &[x, y])
            }
            I::ArrayLoad(ty) => self.array_load(ty),
            I::ArrayLength => {
                let array = self.pop(Type::Ref);
                self.null_check(array);
                self.e.array_length(array)
            }
            I::GetStatic(index) => self.get_field(index, true),
            I::GetField(index) => self.get_field(index, false),
            I::Invoke(kind, index) => self.invoke(Some(kind), index),
            I::InvokeDynamic(index) => self.invoke(None, index),
            I::New(index) => self.new_instance(index),
            I::NewArray(ty) => self.new_primitive_array(ty),
            I::NewRefArray(index) => self.new_reference_array(index),
            I::NewMultiArray { class, dimensions } => self.new_multi_array(class, dimensions),
            I::CheckCast(index) => self.check_cast(index),
            I::InstanceOf(index) => self.instance_of(index),
            _ => {
                self.perform(instruction);
                return None;
            }
        })
    }

    /// The instructions that compute no value.
    fn perform(&mut self, instruction: Instruction) {
        use Instruction as I;
        match instruction {
            I::Nop => {}
            I::Store(kind, local) => self.frame.locals[usize::from(local)] = self.pop(kind),
            I::Increment { local, delta } => {
                let local = &mut self.frame.locals[usize::from(local)];
                *local = self.e.binary_with(Binary::Add, *local, delta.into());
            }
            I::Stack(op) => {
                let (pops, pushes) = op.shuffle();
                let popped: SmallVec<[Value; 4]> = self.frame.stack.drain(self.frame.stack.len() - pops..).collect();
                self.frame.stack.extend(pushes.iter().map(|&index| popped[index]));
            }
            I::If(condition, target) | I::IfNull(condition, target) => {
                let x = self.frame.pop_slot();
                let zero = self.e.zero(self.e.graph[x].ty);
                self.compare_and_branch(condition, x, zero, target);
            }
            I::IfIntCompare(condition, target) | I::IfRefCompare(condition, target) => {
                let (y, x) = (self.frame.pop_slot(), self.frame.pop_slot());
                self.compare_and_branch(condition, x, y, target);
            }
            I::Goto(target) => self.goto(target),
            I::Switch(switch) => self.switch(switch),
            I::Return(kind) => self.return_value(kind),
            I::Throw => {
                let exception = self.pop(Type::Ref);
                self.null_check(exception);
                self.throw(exception);
            }
            I::ArrayStore(ty) => self.array_store(ty),
            I::PutStatic(index) => self.put_field(index, true),
            I::PutField(index) => self.put_field(index, false),
            I::MonitorEnter => {
                let object = self.pop(Type::Ref);
                self.null_check(object);
                self.lock(object, Continuation::Resume);
            }
            I::MonitorExit => {
                let object = self.pop(Type::Ref);
                self.frame.locks.pop();
                self.e.op(Op::MonitorExit, Type::Void, &[object]);
            }
            _ => unreachable!("{instruction:?} computes a value or is removed at link time"),
        }
    }

    fn load_constant(&mut self, index: u16) -> Value {
        use ijen_classfile::Constant as Entry;
        let pool = self.method.code.pool;
        let constant = match pool.get(index) {
            Entry::Integer(value) => Some(Constant::Int(value)),
            Entry::Long(value) => Some(Constant::Long(value)),
            Entry::Float(value) => Some(Constant::Float(value.to_bits())),
            Entry::Double(value) => Some(Constant::Double(value.to_bits())),
            _ => self.runtime.resolved_constant(self.method.id, index),
        };
        match constant {
            Some(constant) => self.e.constant(constant),
            None => self.link(pool.loadable_kind(index).expect("verified code loads constants").into()),
        }
    }

    fn arithmetic(&mut self, kind: Kind, op: BinaryOp) -> Value {
        use Binary::*;
        let binary = [Add, Sub, Mul, Div, Rem, Shl, Shr, Ushr, And, Or, Xor][op as usize];
        let (y, x) = (self.pop(if op.is_shift() { Kind::Int } else { kind }), self.pop(kind));
        if kind.is_floating() && binary == Rem {
            return self.float_remainder(x, y);
        }
        if !kind.is_floating() && binary.is_division() {
            let is_zero = self.e.is_zero(y);
            self.check(is_zero, false, Exception::DivisionByZero, &[]);
        }
        self.e.binary(binary, x, y)
    }

    /// A remainder is exact, so that of floats can be taken as doubles.
    fn float_remainder(&mut self, x: Value, y: Value) -> Value {
        if self.e.graph[x].ty == Type::F64 {
            return self.e.op(Op::Kernel(Kernel::Remainder), Type::F64, &[x, y]);
        }
        let [x, y] = [x, y].map(|operand| self.e.unary(Unary::Convert, Type::F64, operand));
        let remainder = self.float_remainder(x, y);
        self.e.unary(Unary::Convert, Type::F32, remainder)
    }

    fn compare_and_branch(&mut self, condition: Condition, x: Value, y: Value, target: u32) {
        let test = match condition {
            Condition::Eq | Condition::Ne => self.e.compare(Relation::Eq, x, y),
            Condition::Lt | Condition::Ge => self.e.compare(Relation::Lt, x, y),
            Condition::Gt | Condition::Le => self.e.compare(Relation::Lt, y, x),
        };
        self.branch(test, matches!(condition, Condition::Eq | Condition::Lt | Condition::Gt), target);
    }

    fn return_value(&mut self, kind: Option<Kind>) {
        let result = kind.map_or(Value::DEAD, |kind| self.pop(kind));
        let result = self.narrow(self.method.return_type(), result);
        let values: SmallVec<[Value; 2]> = [result].into_iter().chain(self.frame.locks.iter().copied()).collect();
        if self.caller.state.is_none() && self.frame.locks.is_empty() {
            self.e.finish(Exit::Return(kind.map(|_| result)));
        } else {
            self.e.jump(&mut self.returns, &values);
        }
    }

    /// Narrows a value as `ireturn` and the field instructions do (JVMS 6.5).
    pub(super) fn narrow(&mut self, ty: BasicType, value: Value) -> Value {
        if ty == BasicType::Boolean { self.e.binary_with(Binary::And, value, 1) } else { self.e.narrow(ty, value) }
    }
}
