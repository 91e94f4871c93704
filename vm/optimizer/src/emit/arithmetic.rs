//! Constant folding and algebraic identities.
//!
//! Hardly any identity of floating-point operations holds for both NaN and -0.0.

use ijen_classfile::BasicType;

use super::{Emitter, Range};
use crate::ir::*;

impl Emitter<'_> {
    /// The operands of a value that is the given operation.
    pub fn operands(&self, value: Value, op: Op) -> Option<(Value, Value)> {
        let node = &self.graph[value];
        (node.op == op).then(|| (node.args[0], node.args[node.args.len() - 1]))
    }

    /// What a store and a load of this type make of an `I32`.
    pub fn narrow(&mut self, ty: BasicType, value: Value) -> Value {
        let Some((op, mask)) = Op::narrowing(ty) else { return value };
        let args: Args = [value].into_iter().chain(mask.map(|mask| self.int(mask))).collect();
        self.op(op, Type::I32, &args)
    }

    pub(super) fn fold_unary(&mut self, unary: Unary, ty: Type, x: Value) -> Option<Value> {
        if let Some(constant) = self.graph.as_constant(x) {
            return evaluate_unary(unary, ty, constant).map(|result| self.constant(result));
        }
        let undone =
            self.operands(x, Op::Unary(unary)).map(|inner| inner.0).filter(|&inner| self.graph[inner].ty == ty);
        match unary {
            Unary::ToByte => self.range(x).within(Range::stored(BasicType::Byte)).then_some(x),
            Unary::ToShort => self.range(x).within(Range::stored(BasicType::Short)).then_some(x),
            Unary::Abs if ty.is_integer() => (self.range(x).low >= 0).then_some(x),
            Unary::Neg | Unary::Reinterpret | Unary::ReverseBytes => undone,
            Unary::Convert if ty == Type::I32 && self.graph[x].ty == Type::I64 => undone,
            _ => None,
        }
    }

    pub(super) fn fold_binary(&mut self, binary: Binary, ty: Type, x: Value, y: Value) -> Option<Value> {
        use Binary::*;
        if let (Some(x), Some(y)) = (self.graph.as_constant(x), self.graph.as_constant(y)) {
            return evaluate_binary(binary, x, y).map(|result| self.constant(result));
        }
        if ty.is_float() {
            let reciprocal = exact_reciprocal(self.graph.as_constant(y).filter(|_| binary == Div)?)?;
            let reciprocal = self.constant(reciprocal);
            return Some(self.binary(Mul, x, reciprocal));
        }
        if matches!(binary, Add | Mul | And | Or | Xor | Min | Max) && self.should_swap(x, y) {
            return Some(self.binary(binary, y, x));
        }
        let (left, right) = (self.range(x), self.range(y));
        match binary {
            Sub | Xor if x == y => Some(self.zero(ty)),
            And | Or | Min | Max if x == y => Some(x),
            Min | Max if left.high <= right.low => Some(if binary == Min { x } else { y }),
            Min | Max if right.high <= left.low => Some(if binary == Min { y } else { x }),
            _ => self.fold_with_constant(binary, ty, x, self.graph.as_integer(y)?),
        }
    }

    /// The canonical order of commuting operands has the older one first and a constant last.
    pub(super) fn should_swap(&self, x: Value, y: Value) -> bool {
        (self.graph.as_constant(x).is_some(), x) > (self.graph.as_constant(y).is_some(), y)
    }

    fn fold_with_constant(&mut self, binary: Binary, ty: Type, x: Value, y: i64) -> Option<Value> {
        use Binary::*;
        let (range, count) = (self.range(x), y & i64::from(ty.bits() - 1));
        let is_power_of_two = |value: i64| value > 0 && value.count_ones() == 1;
        match (binary, y) {
            (Add | Sub | Or | Xor | Shl | Shr | Ushr | RotateLeft, 0) | (Mul | Div, 1) | (And, -1) => Some(x),
            (Mul | And, 0) | (Rem, 1 | -1) => Some(self.zero(ty)),
            (Mul | Div, -1) => Some(self.unary(Unary::Neg, ty, x)),
            (Sub, _) => Some(self.binary_with(Add, x, y.wrapping_neg())),
            (Shl | Shr | Ushr | RotateLeft, _) if count != y => Some(self.binary_with(binary, x, count)),
            (And, _) if is_power_of_two(y.wrapping_add(1)) && range.within(Range::new(0, y)) => Some(x),
            (Div, _) if is_power_of_two(y) && range.low >= 0 => Some(self.binary_with(Shr, x, y.ilog2().into())),
            (Rem, _) if is_power_of_two(y) && range.low >= 0 => Some(self.binary_with(And, x, y - 1)),
            // Two steps of a hash or a random number generator need not wait for each other.
            (Mul, _)
                if let Some((product, added)) = self.operands(x, Op::Binary(Add))
                    && let Some(added) = self.graph.as_integer(added)
                    && self
                        .operands(product, Op::Binary(Mul))
                        .is_some_and(|(_, by)| self.graph.as_integer(by).is_some()) =>
            {
                let product = self.binary_with(Mul, product, y);
                Some(self.binary_with(Add, product, added.wrapping_mul(y)))
            }
            (Add | Mul | And | Or | Xor, _) => {
                let (inner, first) = self.operands(x, Op::Binary(binary))?;
                let both = evaluate_binary(binary, self.graph.as_constant(first)?, Constant::wrapping(ty, y))?;
                let both = self.constant(both);
                Some(self.binary(binary, inner, both))
            }
            _ => None,
        }
    }

    pub(super) fn fold_compare(&mut self, relation: Relation, x: Value, y: Value) -> Option<Value> {
        if self.graph[x].ty.is_float() {
            let [x, y] = [x, y].map(|value| self.graph.as_constant(value).and_then(as_double));
            if relation == Relation::Lt && (x == Some(f64::INFINITY) || y == Some(f64::NEG_INFINITY)) {
                return Some(self.int(0));
            }
            let (x, y) = (x?, y?);
            let holds = [x == y, x < y, x <= y][relation as usize];
            return Some(self.int(holds.into()));
        }
        if let Some(holds) = self.decide(relation, x, y) {
            return Some(self.int(holds.into()));
        }
        if relation == Relation::Eq && self.should_swap(x, y) {
            return Some(self.compare(relation, y, x));
        }
        match (relation, self.graph.as_integer(x), self.graph.as_integer(y)) {
            (Relation::Eq, _, Some(bit)) if self.graph[x].ty == Type::I32 && self.range(x) == Range::BOOLEAN => {
                Some(if bit == 1 { x } else { self.not(x) })
            }
            (Relation::Eq, _, Some(0)) => self.three_way(x).map(|(x, y, _)| self.compare(Relation::Eq, x, y)),
            (Relation::Lt, _, Some(0)) => self.three_way(x).map(|(x, y, nan)| self.less(x, y, nan < 0)),
            (Relation::Lt, Some(0), _) => self.three_way(y).map(|(x, y, nan)| self.less(y, x, nan > 0)),
            _ => None,
        }
    }

    fn three_way(&self, value: Value) -> Option<(Value, Value, i32)> {
        let node = &self.graph[value];
        let Op::Compare3(nan) = node.op else { return None };
        Some((node.args[0], node.args[1], nan))
    }

    /// `x < y`, with the given outcome for NaN.
    pub fn less(&mut self, x: Value, y: Value, if_nan: bool) -> Value {
        if if_nan && self.graph[x].ty.is_float() {
            let at_least = self.compare(Relation::Le, y, x);
            self.not(at_least)
        } else {
            self.compare(Relation::Lt, x, y)
        }
    }

    /// The outcome of an integer comparison, from ranges and from related comparisons.
    pub fn decide(&self, relation: Relation, x: Value, y: Value) -> Option<bool> {
        let (left, right) = (self.range(x), self.range(y));
        let earlier = |relation, x, y| self.known(self.find(Op::Compare(relation), Type::I32, &[x, y])?);
        let unsigned_is_signed = left.low >= 0 && right.low >= 0;
        match relation {
            _ if x == y => Some(relation == Relation::Eq),
            Relation::Eq if left.intersection(right).is_none() => Some(false),
            Relation::Eq => (left.low == left.high && left == right).then_some(true),
            Relation::Below if !unsigned_is_signed => (left.high < 0 && right.low >= 0).then_some(false),
            _ if left.high < right.low => Some(true),
            _ if left.low >= right.high => Some(false),
            Relation::Below => earlier(Relation::Lt, x, y).or_else(|| self.is_reduced_by(x, y).then_some(true)),
            _ if unsigned_is_signed => earlier(Relation::Below, x, y),
            _ => None,
        }
    }

    /// Whether a non-negative `x` is `y - c`, `h % y` or `h & (y - 1)` for a positive `y`, and so below it.
    fn is_reduced_by(&self, x: Value, y: Value) -> bool {
        let is_less = |value| {
            let difference = self.operands(value, Op::Binary(Binary::Add));
            difference.is_some_and(|(base, step)| base == y && self.graph.as_integer(step).is_some_and(|step| step < 0))
        };
        let is_mask = |value| is_less(value) && self.range(value).low >= 0;
        is_less(x)
            || self.operands(x, Op::Binary(Binary::And)).is_some_and(|(a, b)| is_mask(a) || is_mask(b))
            || self.operands(x, Op::Binary(Binary::Rem)).is_some_and(|(_, divisor)| divisor == y)
    }

    pub(super) fn fold_select(&mut self, ty: Type, condition: Value, yes: Value, no: Value) -> Option<Value> {
        if let Some(holds) = self.known(condition).or((yes == no).then_some(true)) {
            return Some(if holds { yes } else { no });
        }
        if let (inner, false) = self.strip_negation(condition, true) {
            return Some(self.select(inner, no, yes));
        }
        if ty != Type::I32 || !self.range(condition).within(Range::BOOLEAN) {
            return None;
        }
        match (self.graph.as_integer(yes)?, self.graph.as_integer(no)?) {
            (1, 0) => Some(condition),
            (0, 1) => Some(self.not(condition)),
            _ => None,
        }
    }
}

fn as_double(constant: Constant) -> Option<f64> {
    match constant {
        Constant::Float(bits) => Some(f32::from_bits(bits).into()),
        Constant::Double(bits) => Some(f64::from_bits(bits)),
        _ => None,
    }
}

/// That of a power of two, if both are normal numbers even as floats.
fn exact_reciprocal(constant: Constant) -> Option<Constant> {
    let value = as_double(constant)?;
    let is_power_of_two = value.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1;
    (is_power_of_two && (1e-30..1e30).contains(&value.abs())).then(|| from_double(constant.ty(), 1.0 / value))?
}

/// A NaN is left to the machine, which decides its bits. Rounding a double result to float is exact for the basic
/// operations, since a double has more than twice the precision.
fn from_double(ty: Type, value: f64) -> Option<Constant> {
    let constant = match ty {
        Type::F32 => Constant::Float((value as f32).to_bits()),
        _ => Constant::Double(value.to_bits()),
    };
    (!value.is_nan()).then_some(constant)
}

fn evaluate_unary(unary: Unary, ty: Type, constant: Constant) -> Option<Constant> {
    use Constant::*;
    let result = match (unary, constant, ty) {
        (Unary::Reinterpret, Int(x), _) => Float(x as u32),
        (Unary::Reinterpret, Long(x), _) => Double(x as u64),
        (Unary::Reinterpret, Float(bits), _) => Int(bits as i32),
        (Unary::Reinterpret, Double(bits), _) => Long(bits as i64),
        (Unary::Convert, Int(_) | Long(_), Type::F32) => Float((constant.integer()? as f32).to_bits()),
        (Unary::Convert, Int(_) | Long(_), Type::F64) => Double((constant.integer()? as f64).to_bits()),
        (Unary::Convert, Float(_) | Double(_), Type::I32) => Int(as_double(constant)? as i32),
        (Unary::Convert, Float(_) | Double(_), Type::I64) => Long(as_double(constant)? as i64),
        (_, Float(_) | Double(_), _) => {
            let x = as_double(constant)?;
            let result = match unary {
                Unary::Neg => -x,
                Unary::Abs => x.abs(),
                Unary::Sqrt => x.sqrt(),
                Unary::Convert => x,
                _ => return None,
            };
            from_double(ty, result)?
        }
        _ => {
            let x = constant.integer()?;
            let result = match unary {
                Unary::Neg => x.wrapping_neg(),
                Unary::Abs => x.wrapping_abs(),
                Unary::ToByte => (x as i8).into(),
                Unary::ToShort => (x as i16).into(),
                Unary::ZeroExtend => (x as u32).into(),
                Unary::Convert => x,
                Unary::TrailingZeros => x.trailing_zeros().min(ty.bits()).into(),
                Unary::LeadingZeros => (x << (64 - ty.bits())).leading_zeros().min(ty.bits()).into(),
                _ => return None,
            };
            Constant::wrapping(ty, result)
        }
    };
    Some(result)
}

fn evaluate_binary(binary: Binary, x: Constant, y: Constant) -> Option<Constant> {
    use Binary::*;
    let ty = x.ty();
    if ty.is_float() {
        let (x, y) = (as_double(x)?, as_double(y)?);
        return from_double(ty, *[x + y, x - y, x * y, x / y].get(binary as usize)?);
    }
    let (x, y) = (x.integer()?, y.integer()?);
    let count = y as u32 & (ty.bits() - 1);
    let unsigned = x as u64 & (u64::MAX >> (64 - ty.bits()));
    let result = match binary {
        Add => x.wrapping_add(y),
        Sub => x.wrapping_sub(y),
        Mul => x.wrapping_mul(y),
        Div if y != 0 => x.wrapping_div(y),
        Rem if y != 0 => x.wrapping_rem(y),
        And => x & y,
        Or => x | y,
        Xor => x ^ y,
        Shl => x << count,
        Shr => x >> count,
        Ushr => (unsigned >> count) as i64,
        Min => x.min(y),
        Max => x.max(y),
        _ => return None,
    };
    Some(Constant::wrapping(ty, result))
}
