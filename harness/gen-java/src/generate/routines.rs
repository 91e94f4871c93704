//! Library routines whose intrinsics lie a few calls deep, or need more than numbers as operands.

use super::Generator;
use crate::expr::Prim::{self, Boolean, Byte, Int, Long};
use crate::expr::{Expr, Op, Type};

/// Room for any start below 8 and any length below 64.
const TABLE_LENGTH: i32 = 72;

/// Calls on an array of bytes that give an `int`.
const ON_BYTES: &[&str] = &[
    "Arrays.hashCode(Base64.getEncoder().encode($))",
    "Arrays.hashCode(Base64.getUrlEncoder().withoutPadding().encode($))",
    "Arrays.hashCode(Base64.getDecoder().decode(Base64.getEncoder().encode($)))",
    "Arrays.hashCode(Base64.getUrlDecoder().decode(Base64.getUrlEncoder().encode($)))",
    "new String($, StandardCharsets.ISO_8859_1).getBytes(StandardCharsets.UTF_8).length",
    "new String($, StandardCharsets.US_ASCII).hashCode()",
    "java.lang.reflect.Array.getLength($)",
];

/// By shape.
pub const WAYS_TO_INTRINSICS: &[(&str, &[&str])] = &[
    ("byte-routine", &["java.util.Base64$Encoder::encode*", "java.util.Base64$Decoder::decode*"]),
    (
        "big-product",
        &["java.math.BigInteger::multiply", "java.math.BigInteger::square", "java.math.BigInteger::*ToLen"],
    ),
];

impl Generator<'_, '_> {
    /// A copy of any part of a table.
    fn some_elements(&mut self, prim: Prim) -> Expr {
        let table = self.static_array("static final", prim, TABLE_LENGTH);
        let (start, end) = (self.small(7), self.entropy_bits().bounded(63, 8));
        Expr::template(Type::array(prim), "Arrays.copyOfRange($, $, $)", [table, start, end])
    }

    pub(super) fn byte_routine(&mut self) -> Option<()> {
        self.afford(800)?;
        let call = self.pick(ON_BYTES);
        let bytes = self.some_elements(Byte);
        self.observe(Expr::template(Int, call, [bytes]));
        Some(())
    }

    /// A cyclic redundancy check of any part of an array.
    pub(super) fn redundancy_check(&mut self) -> Option<()> {
        self.afford(800)?;
        let class = if self.since(9) && self.percent(50) { "java.util.zip.CRC32C" } else { "java.util.zip.CRC32" };
        let (bytes, check) = (self.static_array("static final", Byte, TABLE_LENGTH), Expr::new(class, Op::New, []));
        let check = self.temporary(check);
        let update = check.clone().invoke(Type::Void, "update", [bytes, self.small(7), self.small(63)]);
        self.eval(update);
        let byte = self.value(Int, 1);
        self.eval(check.clone().invoke(Type::Void, "update", [byte]));
        self.observe(check.invoke(Long, "getValue", []));
        Some(())
    }

    pub(super) fn sorted_range(&mut self) -> Option<()> {
        self.afford(800)?;
        let prim = self.pick(&[Int, Long]);
        let table = self.static_array("static final", prim, TABLE_LENGTH);
        let copy = self.temporary(table.invoke(Type::array(prim), "clone", []));
        let (start, end) = (self.small(7), self.entropy_bits().bounded(31, 8));
        self.eval(Expr::template(Type::Void, "Arrays.sort($, $, $)", [copy.clone(), start, end]));
        self.observe(Expr::template(Int, "Arrays.hashCode($)", [copy]));
        Some(())
    }

    /// The shift makes some factors long enough for the routine that squares.
    pub(super) fn big_product(&mut self) -> Option<()> {
        self.afford(800)?;
        let [left, right] = [(); 2].map(|()| {
            let operands = [self.some_elements(Byte), self.small(511)];
            self.temporary(Expr::template("BigInteger", "new BigInteger($).shiftLeft($)", operands))
        });
        let right = self.pick(&[left.clone(), right]);
        self.observe(left.invoke("BigInteger", "multiply", [right]).invoke(Int, "hashCode", []));
        Some(())
    }

    /// Accesses of every ordering to one cell, which may or may not escape.
    pub(super) fn ordered_accesses(&mut self) -> Option<()> {
        self.afford(120)?;
        let (prim, class) = self.pick(&[
            (Int, "AtomicIntegerArray"),
            (Long, "AtomicLongArray"),
            (Int, "AtomicInteger"),
            (Long, "AtomicLong"),
        ]);
        let index = class.ends_with("Array").then(|| Expr::int(1));
        let cell = Expr::new(class, Op::New, index.iter().map(|_| Expr::int(2)).collect::<Vec<_>>());
        let cell =
            if self.percent(50) { self.temporary(cell) } else { self.static_member("static final", "CELL", cell) };
        let on_cell =
            |ty: Type, name, values: Vec<Expr>| cell.clone().invoke(ty, name, index.clone().into_iter().chain(values));
        for _ in 0..self.range(2, 4) {
            let value = self.leaf(prim);
            match self.below(if self.since(9) { 6 } else { 3 }) {
                0 => self.eval(on_cell(Type::Void, "set", vec![value])),
                1 => self.eval(on_cell(Type::Void, "lazySet", vec![value])),
                2 => self.observe(on_cell(prim.into(), "getAndSet", vec![value])),
                3 => {
                    let expected = on_cell(prim.into(), "getPlain", Vec::new()).binary("+", self.small(1));
                    self.observe(on_cell(prim.into(), "compareAndExchange", vec![expected, value]));
                }
                4 => self.eval(on_cell(Type::Void, "setPlain", vec![value])),
                _ => {
                    let fence = self.pick(&["VarHandle.fullFence", "VarHandle.releaseFence", "Thread.onSpinWait"]);
                    self.eval(Expr::template(Type::Void, format!("{fence}()"), []));
                }
            }
        }
        self.observe(on_cell(prim.into(), "get", Vec::new()));
        Some(())
    }

    /// Facts that hold of any object, whatever its identity hash and wherever the collector puts it.
    pub(super) fn identity_query(&mut self) -> Option<()> {
        self.afford(100)?;
        let object = Expr::new("Object", Op::New, []);
        let object = if self.percent(50) {
            self.temporary(object)
        } else {
            self.static_member("static final", "OBJECT", object)
        };
        let query = match self.below(3) {
            0 if self.since(16) => "new java.lang.ref.WeakReference<Object>($).refersTo($)",
            1 => "($ != Thread.currentThread() && $ != null)",
            _ => "(System.identityHashCode($) == $.hashCode())",
        };
        self.observe(Expr::template(Boolean, query, [object.clone(), object]));
        Some(())
    }
}
