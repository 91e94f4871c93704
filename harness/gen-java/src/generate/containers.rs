//! Boxes, strings and collections, described by tables of how each is read and changed.

use std::rc::Rc;

use super::Generator;
use super::arrays::length;
use super::scope::{Holds, Var};
use crate::expr::Prim::{self, Boolean, Char, Int, Long};
use crate::expr::{Expr, Op, Type};
use crate::tree::Head;

/// One way to use an object that neither throws nor depends on identity hashes.
#[derive(Clone)]
pub struct Use {
    result: Prim,
    template: String,
    /// The operands after the object, as `Generator::operands` reads them.
    operands: &'static str,
    cost: u32,
}

impl Use {
    pub fn new(result: Prim, template: impl Into<String>, operands: &'static str, cost: u32) -> Use {
        Use { result, template: template.into(), operands, cost }
    }
}

pub struct Usage {
    pub reads: Vec<Use>,
    /// Reads without operands that together cover the whole state.
    pub digests: Vec<Use>,
}

impl Usage {
    pub fn contents(&self, object: &Expr) -> Vec<Expr> {
        self.digests.iter().map(|read| Expr::template(read.result, &read.template, [object.clone()])).collect()
    }
}

type Row = (Prim, &'static str, &'static str, u32);

fn uses(rows: &[Row]) -> Vec<Use> {
    rows.iter().map(|&(result, template, operands, cost)| Use::new(result, template, operands, cost)).collect()
}

/// Strings have at least four characters.
const STRING: &[Row] = &[
    (Int, "$.hashCode()", "", 100),
    (Int, "$.length()", "", 15),
    (Char, "$.charAt($)", "x", 30),
    (Int, "$.indexOf('0' + $)", "x", 100),
    (Int, "$.indexOf(\"1\", $)", "x", 150),
    (Int, "$.compareTo(\"ab12\")", "", 80),
    (Boolean, "$.equals(\"ab12\")", "", 40),
    (Int, "$.substring($).hashCode()", "x", 250),
    (Char, "$.toCharArray()[$]", "x", 150),
];

/// Type, initial value with its operands, and uses, of which the first is the digest.
const COLLECTIONS: &[(&str, &str, &str, &[Row])] = &[
    (
        "List<Integer>",
        "new ArrayList<>(Arrays.asList($, $, 3, 400))",
        "II",
        &[
            (Int, "$.hashCode()", "", 200),
            (Int, "(int) $.get($)", "x", 30),
            (Int, "(int) $.set($, $)", "xI", 50),
            (Boolean, "$.add($)", "I", 60),
        ],
    ),
    (
        "Map<Integer, Long>",
        "new HashMap<>()",
        "",
        &[
            (Int, "$.hashCode()", "", 300),
            (Boolean, "($.put($, $) == null)", "xJ", 150),
            (Boolean, "($.putIfAbsent($, $) == null)", "IJ", 150),
            (Long, "(long) $.getOrDefault($, 7L)", "x", 80),
        ],
    ),
    (
        "StringBuilder",
        "new StringBuilder(\"text\")",
        "",
        &[
            (Int, "$.toString().hashCode()", "", 300),
            (Int, "$.append($).length()", "I", 200),
            (Int, "$.append($).length()", "C", 100),
            (Char, "$.charAt($)", "x", 30),
        ],
    ),
    (
        "ByteBuffer",
        "ByteBuffer.allocate(12).putLong(2, $)",
        "J",
        &[
            (Int, "$.hashCode()", "", 300),
            (Long, "$.putInt($, $).getLong(1)", "xI", 150),
            (Char, "$.putLong($, $).getChar(3)", "xJ", 150),
            (Int, "$.getInt($)", "x", 80),
        ],
    ),
    (
        "AtomicLong",
        "new AtomicLong($)",
        "J",
        &[
            (Long, "$.get()", "", 10),
            (Long, "$.addAndGet($)", "J", 30),
            (Long, "$.getAndSet($)", "J", 30),
            (Long, "$.incrementAndGet()", "", 30),
        ],
    ),
];

impl Generator<'_, '_> {
    pub(super) fn use_opaque(&mut self, var: &Var, options: &[Use]) -> Option<Expr> {
        let chosen = self.pick_if_any(options)?;
        // The chance keeps uses in operands from nesting without end.
        (chosen.operands.is_empty() || self.percent(50)).then(|| self.afford(chosen.cost))??;
        Some(self.apply(var, &chosen))
    }

    fn apply(&mut self, var: &Var, chosen: &Use) -> Expr {
        let operands = [vec![var.expr.clone()], self.operands(chosen.operands, 0)].concat();
        // A template that starts with a cast is not a primary expression.
        let is_cast = chosen.template.starts_with("(int)") || chosen.template.starts_with("(long)");
        Expr::template(
            chosen.result,
            if is_cast { format!("({})", chosen.template) } else { chosen.template.clone() },
            operands,
        )
    }

    /// Declares an object and uses it once.
    pub(super) fn opaque(&mut self, initial: Expr, usage: Usage) -> Var {
        let first = self.pick(&usage.reads);
        let var = self.declare(initial, Holds::Opaque(Rc::new(usage)), false);
        let result = self.apply(&var, &first);
        self.observe(result);
        var
    }

    /// Arithmetic on a box, which unboxes, overflows and boxes again.
    pub(super) fn boxed(&mut self) -> Option<()> {
        self.afford(60)?;
        let prim = self.prim();
        let class = prim.wrapper();
        let initial = Expr::template(class, format!("{class}.valueOf($)"), [self.value(prim, 1)]);
        let unbox = Use::new(prim, format!("$.{}Value()", prim.keyword()), "", 5);
        let usage = Usage { reads: vec![unbox.clone(), Use::new(Int, "$.hashCode()", "", 15)], digests: vec![unbox] };
        let boxed = self.declare(initial, Holds::Opaque(Rc::new(usage)), true).expr;
        if prim >= Int {
            self.maybe_repeat(|g| {
                let step = g.value(prim, 1);
                let effect = boxed.assign(g.pick(&["+=", "-="]), step);
                g.eval(effect);
            });
        } else if prim != Boolean {
            self.eval(Expr::new(class, Op::Step { op: "++", prefix: false }, [boxed]));
        }
        Some(())
    }

    fn prefix(&mut self) -> Expr {
        Expr::literal(
            "String",
            self.pick(&["\"ab12\"", "\"caf\\u00e9\"", "\"\\u20ac100\"", "\"a longer text of 1 line \""]),
        )
    }

    pub(super) fn string(&mut self) -> Option<()> {
        self.afford(400)?;
        let (text, operands) = self.pick(&[
            ("$.concat(Integer.toString($))", "I"),
            ("$.concat(Long.toHexString($))", "J"),
            ("$.concat(String.valueOf($))", "C"),
            ("new StringBuilder($).append($).append($).toString()", "CI"),
        ]);
        let initial = Expr::template("String", text, [vec![self.prefix()], self.operands(operands, 1)].concat());
        self.opaque(initial, Usage { reads: uses(STRING), digests: uses(&STRING[..1]) });
        Some(())
    }

    pub(super) fn concatenation(&mut self) -> Option<()> {
        self.afford(400)?;
        let mut text = self.prefix();
        for _ in 0..self.range(1, 3) {
            let prim = self.integral();
            text = text.binary("+", self.value(prim, 1));
        }
        self.opaque(text, Usage { reads: uses(STRING), digests: uses(&STRING[..1]) });
        Some(())
    }

    pub(super) fn collection(&mut self) -> Option<()> {
        self.afford(400)?;
        let (ty, text, operands, rows) = self.pick(COLLECTIONS);
        let initial = Expr::template(ty, text, self.operands(operands, 1));
        let var = self.opaque(initial, Usage { reads: uses(&rows[1..]), digests: uses(&rows[..1]) });
        if ty.starts_with("List") && self.may_loop(24).is_some() && self.percent(50) {
            let element = self.variable(Int);
            let each = Var::new(element.expr(), Holds::Scalar);
            // A list that is changed while it is iterated would throw, so the loop goes over a copy.
            let of = Expr::template(Type::from(ty), "new ArrayList<>($.subList(0, 4))", [var.expr]);
            self.looped(Head::Each { element, of }, each.clone(), 4, |g| {
                g.observe_var(&each);
                g.effect();
            });
        }
        Some(())
    }

    /// Compares boxes by identity, at values on both sides of an end of the library's cache.
    pub(super) fn box_identity(&mut self) -> Option<()> {
        self.afford(60)?;
        let (prim, lowest) = (self.pick(&[Int, Long]), self.pick(&[126, -130]));
        let [left, right] = [(); 2].map(|()| {
            let value = self.entropy_bits().bounded(3, lowest).cast(prim);
            let boxed = Expr::template(prim.wrapper(), format!("{}.valueOf($)", prim.wrapper()), [value]);
            self.temporary(boxed)
        });
        let right = if self.percent(40) { self.any_condition().choose(left.clone(), right) } else { right };
        self.observe(left.binary("==", right));
        Some(())
    }

    /// Compares strings of many lengths that differ in at most one character.
    pub(super) fn similar_strings(&mut self) -> Option<()> {
        self.afford(600)?;
        let text = "\"a text of thirty-three characters\".substring($).toCharArray()";
        let start = self.small(31);
        let chars = self.temporary(Expr::template(Type::array(Char), text, [start]));
        let string = Expr::new("String", Op::New, [chars.clone()]);
        let before = self.temporary(string.clone());
        let changed = chars.clone().index(self.small(63).binary("%", length(&chars)));
        let change = self.small(1).binary("<<", Expr::int(self.pick(&[0, 7, 8])));
        self.eval(changed.assign("^=", change));
        let after = self.temporary(string);
        let equal = before.clone().invoke(Boolean, "equals", [after.clone()]);
        self.observe_all(vec![equal, before.invoke(Int, "compareTo", [after])]);
        Some(())
    }
}
