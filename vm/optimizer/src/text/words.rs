//! How operations and their parts are spelled: a variant's name in kebab case, then its fields.

use ijen_classfile::BasicType;

use super::ParseError;
use crate::ir::*;

const BRACKETS: [char; 4] = ['(', ')', '{', '}'];

/// The words and brackets of a text, each with its line.
pub(super) struct Tokens<'t> {
    /// Last to first.
    rest: Vec<(usize, &'t str)>,
    last_line: usize,
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str) -> Self {
        let mut rest = Vec::new();
        for (line, content) in (1..).zip(text.lines()) {
            let code = content.split('#').next().unwrap_or_default();
            for piece in code.split_whitespace().flat_map(|word| word.split_inclusive(BRACKETS)) {
                let (word, bracket) = piece.split_at(piece.trim_end_matches(BRACKETS).len());
                rest.extend([word, bracket].into_iter().filter(|token| !token.is_empty()).map(|token| (line, token)));
            }
        }
        rest.reverse();
        Tokens { rest, last_line: text.lines().count() }
    }

    /// Empty at the end.
    pub fn peek(&self) -> &'t str {
        self.rest.last().map_or("", |token| token.1)
    }

    pub fn error(&self, expected: &'static str) -> ParseError {
        let (line, found) = self.rest.last().copied().unwrap_or((self.last_line, "the end"));
        ParseError { line, expected, found: found.to_owned() }
    }

    /// Takes the next token if it is this one.
    pub fn eat(&mut self, token: &str) -> bool {
        self.rest.pop_if(|next| next.1 == token).is_some()
    }

    pub fn expect(&mut self, token: &'static str) -> Result<(), ParseError> {
        if self.eat(token) { Ok(()) } else { Err(self.error(token)) }
    }

    /// Whether the next token is a prefix and a number.
    pub fn is_at_name(&self, prefix: &str) -> bool {
        self.peek().strip_prefix(prefix).is_some_and(|digits| digits.parse::<u32>().is_ok())
    }

    fn convert<T>(&mut self, expected: &'static str, from: impl Fn(&str) -> Option<T>) -> Result<T, ParseError> {
        let value = from(self.peek()).ok_or_else(|| self.error(expected))?;
        self.rest.pop();
        Ok(value)
    }

    pub fn read<T: Words>(&mut self) -> Result<T, ParseError> {
        T::read(self)
    }
}

pub(super) trait Words: Sized {
    /// Writes each word after a space.
    fn write(&self, out: &mut String);
    fn read(tokens: &mut Tokens) -> Result<Self, ParseError>;
}

fn kebab_case(name: &str) -> String {
    let mut text = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !text.is_empty() {
            text.push('-');
        }
        text.push(letter.to_ascii_lowercase());
    }
    text
}

macro_rules! literals {
    ($($ty:ty: $prefix:literal $wrap:expr,)*) => {$(
        impl Words for $ty {
            fn write(&self, out: &mut String) {
                out.push_str(&format!(" {self}"));
            }

            fn read(tokens: &mut Tokens) -> Result<Self, ParseError> {
                tokens.convert(stringify!($ty), |token| token.strip_prefix($prefix)?.parse().ok().map($wrap))
            }
        }
    )*};
}

use std::convert::identity;
literals! {
    bool: "" identity, u16: "" identity, u32: "" identity, u64: "" identity, i32: "" identity, i64: "" identity,
    u8: "" identity, f32: "" identity, ClassId: "c" ClassId, MethodId: "m" MethodId, ObjectId: "o" ObjectId, Value: "v" Value,
    Block: "b" Block, State: "s" State,
}

macro_rules! enums {
    ($($ty:ident: $($variant:ident $(($($field:ident),*))?),*;)*) => {$(
        impl Words for $ty {
            fn write(&self, out: &mut String) {
                out.push(' ');
                match self {
                    $($ty::$variant $(($($field),*))? => {
                        out.push_str(&kebab_case(stringify!($variant)));
                        $($($field.write(out);)*)?
                    })*
                }
            }

            fn read(tokens: &mut Tokens) -> Result<Self, ParseError> {
                $(if tokens.eat(&kebab_case(stringify!($variant))) {
                    $($(let $field = tokens.read()?;)*)?
                    return Ok($ty::$variant $(($($field),*))?);
                })*
                Err(tokens.error(stringify!($ty)))
            }
        }
    )*};
}

enums! {
    Op: Const(a), Param, Virtual, Unary(a), Binary(a), Compare(a), Select, MultiplyAdd, Vector(a, b), ClassOf,
        ArrayLength,
        ClassWord(a), IsSubclass, Load(a), Store(a), InitializingStore(a), Atomic(a, b), Fence(a), LoadThread(a),
        KeepAlive, Kernel(a), New, NewArray(a), MonitorEnter, MonitorExit, Poll, Guard(a, b), Call(a, b), Caught,
        Checkpoint, Compare3(a), InstanceOf(a), Box;
    Unary: Neg, Abs, Sqrt, Floor, Ceil, Rint, LeadingZeros, TrailingZeros, BitCount, ReverseBytes, ToByte, ToShort,
        Convert, ZeroExtend, Reinterpret;
    Binary: Add, Sub, Mul, Div, Rem, MulHigh, UnsignedMulHigh, And, Or, Xor, Shl, Shr, Ushr, RotateLeft, Min, Max;
    Vector: Load, Store, Splat, Extract(a), Unary(a), Binary(a);
    Relation: Eq, Lt, Le, Below;
    ClassWord: Mirror, Component, ArrayClass, Superclass, HasFinalizer;
    Place: Field(a, b, c), Static(a, b), Element, Offset, Unsafe, Buffer;
    Trust: Mutable, Final, Stable, CallSiteTarget;
    Order: Plain, Ordered, Volatile;
    Atomic: CompareExchange, Exchange, Add;
    Kernel: Remainder, Copy, CopyReferences, Mismatch, CountPositives, FindByte, FindBytes, Multiply, Hash(a), Inflate,
        Compress, EncodeBase64, DecodeBase64, Crc32, Crc32c, Crc32Byte, Sort(a), Lanes(a);
    Step: Load(a), Store(a, b), Splat, Count, Unary(a, b), Binary(a, b, c), Reduce(a, b, c), SumWide(a);
    Callee: Direct(a), Virtual(a), Interface(a), Linked, Link, NewMultiArray, Raise(a);
    Exception: NullPointer, DivisionByZero, IndexOutOfBounds, NegativeArraySize, ClassCast, ArrayStore;
    OnThrow: Unwind, Catch, Deoptimize;
    Reason: NullCheck, BoundsCheck, DivisionByZero, NegativeArraySize, ClassCast, ArrayStore, TypeProfile, Unreached,
        Unresolved, Exception, Intrinsic, LoopPredicate, ProfilePredicate, RangePredicate, LongLoop;
    Type: I32, I64, F32, F64, Ref, Vector, Void;
    Constant: Int(a), Long(a), Float(a), Double(a), Null, Object(a), Dead;
    BasicType: Boolean, Char, Float, Double, Byte, Short, Int, Long, Reference, Void;
    Continuation: Reexecute, Resume, Rethrow;
    OsrSlot: Local(a), Stack(a), Lock(a);
}

impl Words for Access {
    fn write(&self, out: &mut String) {
        self.place.write(out);
        self.ty.write(out);
        self.order.write(out);
    }

    fn read(tokens: &mut Tokens) -> Result<Self, ParseError> {
        Ok(Access { place: tokens.read()?, ty: tokens.read()?, order: tokens.read()? })
    }
}

impl Words for &'static Program {
    fn write(&self, out: &mut String) {
        self.element.write(out);
        out.push_str(" {");
        self.steps.iter().for_each(|step| step.write(out));
        out.push_str(" }");
    }

    fn read(tokens: &mut Tokens) -> Result<Self, ParseError> {
        let (element, mut steps) = (tokens.read()?, Vec::new());
        tokens.expect("{")?;
        while !tokens.eat("}") {
            steps.push(tokens.read()?);
        }
        Program::intern(element, steps).ok_or_else(|| tokens.error("a program within the limits"))
    }
}

impl<T: Words> Words for Option<T> {
    fn write(&self, out: &mut String) {
        match self {
            Some(value) => value.write(out),
            None => out.push_str(" none"),
        }
    }

    fn read(tokens: &mut Tokens) -> Result<Self, ParseError> {
        if tokens.eat("none") { Ok(None) } else { tokens.read().map(Some) }
    }
}

/// A stamp that says nothing is left out.
impl Words for Stamp {
    fn write(&self, out: &mut String) {
        let class = self.class.map(|class| class.to_string());
        let words = [self.non_null.then_some("non-null"), self.exact.then_some("exact"), class.as_deref()];
        if *self != Stamp::default() {
            out.push_str(&format!(" {{{}}}", words.into_iter().flatten().collect::<Vec<_>>().join(" ")));
        }
    }

    fn read(tokens: &mut Tokens) -> Result<Self, ParseError> {
        if !tokens.eat("{") {
            return Ok(Stamp::default());
        }
        let (non_null, exact) = (tokens.eat("non-null"), tokens.eat("exact"));
        let class = tokens.is_at_name("c").then(|| tokens.read()).transpose()?;
        tokens.expect("}")?;
        Ok(Stamp { non_null, class, exact })
    }
}

impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&kebab_case(&format!("{self:?}")))
    }
}
