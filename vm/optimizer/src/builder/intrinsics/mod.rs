//! Library methods that become operations. Each handles the common arguments and leaves the rest to the real method.

mod arrays;
mod kernels;
mod memory;
mod pieces;

use ijen_abi::Intrinsic;
use ijen_abi::ThreadHeader;
use ijen_abi::object::{HASH_SHIFT, STATUS_OFFSET, reference::REFERENT_OFFSET};
use ijen_classfile::{BasicType, Instruction, instructions};
use std::mem::offset_of;

use super::Parser;
use super::calls::Invocation;
use crate::Pass;
use crate::compilation::Rewrite;
use crate::emit::Label;
use crate::ir::*;

/// Larger objects are cloned by the runtime.
const MAX_CLONED_FIELDS: usize = 24;

impl Parser<'_, '_> {
    /// `None`, with nothing emitted, if the call is better left as it is.
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, method: MethodId, call: Invocation) -> Option<Value> {
        // The first is empty, so it must not be inlined as it is, and a call of the second would let every object escape.
        if !matches!(intrinsic, Intrinsic::ReachabilityFence | Intrinsic::ObjectInit)
            && !self.compilation.runs(Pass::Intrinsics)
        {
            return None;
        }
        let mut slow = Label::default();
        let result = self
            .arithmetic_intrinsic(intrinsic, call)
            .or_else(|| self.object_intrinsic(intrinsic, method, call, &mut slow))
            .or_else(|| self.array_intrinsic(intrinsic, call, &mut slow))
            .or_else(|| self.kernel_intrinsic(intrinsic, call.args, &mut slow))
            .or_else(|| self.memory_intrinsic(intrinsic, method, call))?;
        self.compilation.count(Rewrite::Intrinsic);
        let mut done = Label::default();
        self.e.jump(&mut done, &[result]);
        if self.e.bind(slow).is_some() {
            let result = self.call_out_of_line(Callee::Direct(method), method, call);
            self.e.jump(&mut done, &[result]);
        }
        Some(self.e.bind(done).map_or(result, |values| values[0]))
    }

    /// Goes on if the condition is `holds`. Otherwise the real method is called, so nothing may have been changed yet.
    fn require(&mut self, condition: Value, holds: bool, slow: &mut Label) {
        if self.may_speculate(Reason::Intrinsic) {
            self.guard(condition, holds, Reason::Intrinsic);
        } else {
            self.divert(condition, !holds, slow);
        }
    }

    fn divert(&mut self, condition: Value, holds: bool, to: &mut Label) {
        let usual = self.e.branch(condition, holds, 0.01);
        self.e.jump(to, &[]);
        self.e.resume(usual);
    }

    fn require_non_null(&mut self, object: Value, slow: &mut Label) {
        let is_null = self.e.is_zero(object);
        self.require(is_null, false, slow);
    }

    fn arithmetic_intrinsic(&mut self, intrinsic: Intrinsic, Invocation { args, result }: Invocation) -> Option<Value> {
        use Intrinsic as I;
        let op = match intrinsic {
            I::FloatToRawIntBits | I::IntBitsToFloat | I::DoubleToRawLongBits | I::LongBitsToDouble => {
                Op::Unary(Unary::Reinterpret)
            }
            I::StrictSqrt => Op::Unary(Unary::Sqrt),
            I::Abs => Op::Unary(Unary::Abs),
            I::Floor => Op::Unary(Unary::Floor),
            I::Ceil => Op::Unary(Unary::Ceil),
            I::Rint => Op::Unary(Unary::Rint),
            I::ReverseBytes => Op::Unary(Unary::ReverseBytes),
            I::Min => Op::Binary(Binary::Min),
            I::Max => Op::Binary(Binary::Max),
            I::MultiplyHigh => Op::Binary(Binary::MulHigh),
            I::UnsignedMultiplyHigh => Op::Binary(Binary::UnsignedMulHigh),
            I::RotateLeft => Op::Binary(Binary::RotateLeft),
            I::RotateRight => {
                let count = self.e.unary(Unary::Neg, Type::I32, args[1]);
                return Some(self.e.binary(Binary::RotateLeft, args[0], count));
            }
            I::Pow if self.e.graph.as_constant(args[1]) == Some(Constant::Double(2_f64.to_bits())) => {
                return Some(self.e.binary(Binary::Mul, args[0], args[0]));
            }
            I::Fma => Op::MultiplyAdd,
            I::LeadingZeros => return Some(self.count_bits(Unary::LeadingZeros, args[0])),
            I::TrailingZeros => return Some(self.count_bits(Unary::TrailingZeros, args[0])),
            I::BitCount => return Some(self.count_bits(Unary::BitCount, args[0])),
            _ => return None,
        };
        Some(self.e.op(op, result, args))
    }

    fn count_bits(&mut self, unary: Unary, x: Value) -> Value {
        let ty = self.e.graph[x].ty;
        let count = self.e.unary(unary, ty, x);
        if ty == Type::I32 { count } else { self.e.unary(Unary::Convert, Type::I32, count) }
    }

    fn object_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        method: MethodId,
        call: Invocation,
        slow: &mut Label,
    ) -> Option<Value> {
        use Intrinsic as I;
        let (args, holder) = (call.args, self.runtime.method(method).holder);
        Some(match intrinsic {
            I::ObjectInit => {
                let class = self.e.class_of(args[0]);
                let has_finalizer = self.e.op(Op::ClassWord(ClassWord::HasFinalizer), Type::I32, &[class]);
                if self.e.graph.as_integer(has_finalizer) == Some(1) {
                    return None;
                }
                self.require(has_finalizer, false, slow);
                self.e.zero(Type::Void)
            }
            I::GetClass => {
                let class = self.e.class_of(args[0]);
                self.e.op(Op::ClassWord(ClassWord::Mirror), Type::Ref, &[class])
            }
            I::HashCode | I::IdentityHashCode => {
                self.require_non_null(args[0], slow);
                let offset = self.e.integer(Type::I64, STATUS_OFFSET.into());
                let status =
                    self.e.op(Op::Load(Access::plain(Place::Offset, BasicType::Int)), Type::I32, &[args[0], offset]);
                let hash = self.e.binary_with(Binary::Ushr, status, HASH_SHIFT.into());
                let is_unset = self.e.is_zero(hash);
                self.divert(is_unset, true, slow);
                hash
            }
            I::IsInstance => {
                let class = self.e.class_of_mirror(args[0], holder);
                self.e.instance_of(args[1], class, false)
            }
            I::IsAssignableFrom => {
                self.require_non_null(args[1], slow);
                let classes = [args[1], args[0]].map(|mirror| self.e.class_of_mirror(mirror, holder));
                self.e.op(Op::IsSubclass, Type::I32, &classes)
            }
            I::GetSuperclass => {
                let class = self.e.class_of_mirror(args[0], holder);
                let superclass = self.e.op(Op::ClassWord(ClassWord::Superclass), Type::I32, &[class]);
                let (has_none, null, mut done) = (self.e.is_zero(superclass), self.e.zero(Type::Ref), Label::default());
                let has_one = self.e.branch(has_none, true, 0.2);
                self.e.jump(&mut done, &[null]);
                self.e.resume(has_one);
                let mirror = self.e.op(Op::ClassWord(ClassWord::Mirror), Type::Ref, &[superclass]);
                self.e.jump(&mut done, &[mirror]);
                self.e.bind(done).map_or(null, |values| values[0])
            }
            I::CurrentThread => self.load_thread(offset_of!(ThreadHeader, current_thread), holder),
            I::CurrentCarrierThread => self.load_thread(offset_of!(ThreadHeader, carrier_thread), holder),
            I::RefersTo => {
                let offset = self.e.integer(Type::I64, REFERENT_OFFSET.into());
                let access = Access { place: Place::Offset, ty: BasicType::Reference, order: Order::Ordered };
                let referent = self.e.op(Op::Load(access), Type::Ref, &[args[0], offset]);
                self.e.compare(Relation::Eq, referent, args[1])
            }
            I::ReachabilityFence => self.e.op(Op::KeepAlive, Type::Void, args),
            I::AllocateInstance => {
                let class = self.e.mirrored(args[1])?;
                self.e.as_class(class).filter(|&class| {
                    let info = self.runtime.class(class);
                    self.is_instantiable(class) && !info.is_tracked && info.name != b"java/lang/Class"
                })?;
                self.restartable(Op::New, Type::Ref, &[class])
            }
            I::ValueOf if self.e.graph[args[0]].ty.is_integer() => {
                let cache = self
                    .box_cache(method)
                    .filter(|_| self.is_instantiable(holder) && self.compilation.boxed_field(holder).is_some())?;
                let args = [self.e.class(holder), args[0], self.e.constant(cache)];
                self.restartable(Op::Box, Type::Ref, &args)
            }
            I::Clone => self.clone_instance(args[0], slow)?,
            I::GetCallerClass => {
                let caller = self.runtime.method(self.e.graph[self.caller.state?].method);
                // Reflection and method handles call on behalf of frames further down, which only the runtime knows.
                let name = self.runtime.class(caller.holder).name;
                let packages: [&[u8]; 3] = [b"java/lang/reflect/", b"java/lang/invoke/", b"jdk/internal/reflect/"];
                if caller.force_inline || packages.iter().any(|package| name.starts_with(package)) {
                    return None;
                }
                self.e.constant(Constant::Object(self.runtime.mirror(caller.holder)))
            }
            I::MultiplyExact => {
                let [low, high] = [Binary::Mul, Binary::MulHigh].map(|binary| self.e.binary(binary, args[0], args[1]));
                let sign = self.e.binary_with(Binary::Shr, low, 63);
                let fits = self.e.compare(Relation::Eq, high, sign);
                self.require(fits, true, slow);
                low
            }
            I::IsCompileConstant => self.e.int(self.e.graph.as_constant(args[0]).is_some().into()),
            I::ProfileBoolean => args[0],
            I::CheckIndex => {
                let (is_negative, is_below) =
                    (self.e.is_negative(args[1]), self.e.compare(Relation::Below, args[0], args[1]));
                self.require(is_negative, false, slow);
                self.require(is_below, true, slow);
                args[0]
            }
            _ => return None,
        })
    }

    /// Copies field by field, if the object is of just the class that it is known to have.
    fn clone_instance(&mut self, original: Value, slow: &mut Label) -> Option<Value> {
        let class = self.e.stamp(original).class.filter(|&class| self.is_instantiable(class))?;
        let (cloneable, fields) =
            (self.runtime.class_named(class, b"java/lang/Cloneable")?, self.runtime.instance_fields(class));
        if !self.runtime.is_subclass(class, cloneable)
            || self.runtime.class(class).is_tracked
            || self.runtime.class(class).has_finalizer
            || fields.len() > MAX_CLONED_FIELDS
        {
            return None;
        }
        let is_exact = self.e.has_class(original, class);
        self.require(is_exact, true, slow);
        let class = self.e.class(class);
        let copy = self.restartable(Op::New, Type::Ref, &[class]);
        for field in &fields {
            let access = self.field_access(field, false);
            let value = self.e.op(Op::Load(access), access.ty.into(), &[original]);
            self.e.op(Op::Store(access), Type::Void, &[copy, value]);
        }
        Some(copy)
    }

    /// The static array that `valueOf` reads, once it has.
    fn box_cache(&self, value_of: MethodId) -> Option<Constant> {
        let code = self.runtime.method(value_of).code?;
        let field = instructions(code.bytecode).find_map(|(_, instruction)| match instruction {
            Instruction::GetStatic(index) if code.pool.descriptor(index).starts_with(b"[") => Some(index),
            _ => None,
        });
        let field =
            self.runtime.resolved_field(value_of, field?, true, false).filter(|field| field.trust != Trust::Mutable)?;
        Some(self.runtime.read(None, field.offset, BasicType::Reference)).filter(|&cache| cache != Constant::Null)
    }

    fn load_thread(&mut self, offset: usize, thread_class: ClassId) -> Value {
        let stamp = Stamp { non_null: true, ..self.compilation.bound(thread_class) };
        self.e.emit(Op::LoadThread(offset as u32), Type::Ref, &[], None, stamp)
    }
}
