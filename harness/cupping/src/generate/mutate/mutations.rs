//! The table of mutations of one method. Most leave the program's meaning alone, and change when and how it is compiled.

use ijen_classfile::symbolic::{Constant, Member, Op};
use ijen_classfile::{Kind, Opcode};

use super::body::Body;
use super::code::{self, call, int, load, store};
use super::opcodes::substitutes;
use super::splice::{self, Donor};
use crate::random::Random;

/// One try at a mutation. The verifier has the last word on it.
pub struct Attempt<'a> {
    pub body: Body,
    pub random: &'a mut Random,
    /// Where in the method all mutations of a mutant gather, in thousandths, so that their optimizations meet.
    pub focus: usize,
    pub donor: Option<&'a Donor>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Kept,
    /// The program prints more, or computes something else.
    Changed,
}

pub struct Mutation {
    pub name: &'static str,
    pub weight: usize,
    pub meaning: Meaning,
    pub apply: fn(&mut Attempt) -> Option<()>,
}

const fn row(name: &'static str, weight: usize, meaning: Meaning, apply: fn(&mut Attempt) -> Option<()>) -> Mutation {
    Mutation { name, weight, meaning, apply }
}

pub const MUTATIONS: &[Mutation] = &[
    row("late-value", 14, Meaning::Kept, late_value),
    row("disturbance", 6, Meaning::Kept, disturbance),
    row("cold-path", 8, Meaning::Kept, cold_path),
    row("short-loop", 6, Meaning::Kept, short_loop),
    row("one-trip", 8, Meaning::Kept, |attempt| looped(attempt, 1)),
    row("two-ways", 6, Meaning::Kept, two_ways),
    row("rethrow", 4, Meaning::Kept, rethrow),
    row("lock", 4, Meaning::Kept, lock),
    row("observe", 6, Meaning::Changed, observe),
    row("opcode", 12, Meaning::Changed, opcode),
    row("constant", 10, Meaning::Changed, constant),
    row("condition", 4, Meaning::Changed, condition),
    row("repeat", 4, Meaning::Changed, |attempt| {
        let trips = attempt.random.one_of([2, 3, 9]);
        looped(attempt, trips)
    }),
    row("unroll", 4, Meaning::Changed, unroll),
    row("splice", 12, Meaning::Changed, splice::splice),
];

/// A number passes through a method that gives it back, so a constant folds late or never.
fn late_value(Attempt { body, random, focus, .. }: &mut Attempt) -> Option<()> {
    let point = body.point(random, *focus, |point, _| point.top.is_some_and(|top| top != Kind::Reference))?;
    let name = random.one_of(["inlined", "afterLoop", "afterLoop", "boxed", "held", "opaque"]);
    let ops = match point.top? {
        Kind::Int => vec![Op::Plain(Opcode::I2l), call(name, "(J)J"), Op::Plain(Opcode::L2i)],
        Kind::Long => vec![call(name, "(J)J")],
        Kind::Float => vec![Op::Plain(Opcode::F2d), call(name, "(D)D"), Op::Plain(Opcode::D2f)],
        _ => vec![call(name, "(D)D")],
    };
    body.insert(&point, ops);
    Some(())
}

fn harmless_call(random: &mut Random) -> Op {
    call(random.one_of(["lock", "allocate", "fence", "recover"]), "()V")
}

fn disturbance(Attempt { body, random, focus, .. }: &mut Attempt) -> Option<()> {
    let point = body.point(random, *focus, |_, _| true)?;
    body.insert(&point, vec![harmless_call(random)]);
    Some(())
}

/// `for (int i = 0; i < limit; i++) ops`
fn counted_loop(body: &mut Body, limit: Vec<Op>, ops: Vec<Op>) -> Option<Vec<Op>> {
    let (counter, head, done) = (body.add_locals(1)?, body.label(), body.label());
    let start = vec![int(0), store(Kind::Int, counter), Op::Label(head), load(Kind::Int, counter)];
    let step = Op::Increment { local: counter, delta: 1, wide: false };
    let back = vec![step, Op::Jump(Opcode::Goto, head), Op::Label(done)];
    Some([start, limit, vec![Op::Jump(Opcode::IfIcmpge, done)], ops, back].concat())
}

/// A path that is first taken when the method has been compiled. Some have a loop that is long enough for OSR.
fn cold_path(Attempt { body, random, focus, .. }: &mut Attempt) -> Option<()> {
    let (point, skip) = (body.point(random, *focus, |_, _| true)?, body.label());
    let tick = int(random.one_of([30, 100, 1000, 15_000]));
    let cold = match random.percent(50) {
        true => counted_loop(body, vec![int(20_000)], vec![call("tick", "()I"), Op::Plain(Opcode::Pop)])?,
        false => vec![harmless_call(random)],
    };
    let test = vec![call("tick", "()I"), tick, Op::Jump(Opcode::IfIcmpne, skip)];
    body.insert(&point, [test, cold, vec![Op::Label(skip)]].concat());
    Some(())
}

/// A loop that an optimizer removes, and which until then hides one side from the other.
fn short_loop(Attempt { body, random, focus, .. }: &mut Attempt) -> Option<()> {
    let point = body.point(random, *focus, |_, _| true)?;
    let ops = counted_loop(body, vec![int(random.one_of([1, 2, 5, 20]))], Vec::new())?;
    body.insert(&point, ops);
    Some(())
}

fn looped(Attempt { body, random, focus, .. }: &mut Attempt, trips: i32) -> Option<()> {
    let region = body.region(random, *focus)?;
    let mut limit = vec![int(trips)];
    if random.percent(50) {
        limit.extend([call("one", "()I"), Op::Plain(Opcode::Imul)]);
    }
    // The verifier cannot know that the loop runs. Statements that first set a local pass only if a copy follows.
    let (statements, is_peeled) = (body.own_copy(&region), trips > 1 && random.percent(50));
    let mut ops = counted_loop(body, limit, statements)?;
    if is_peeled {
        ops.extend(body.own_copy(&region));
    }
    body.replace(&region, ops);
    Some(())
}

/// The same statements in both arms of a branch, which makes a merge and a chance to unswitch.
fn two_ways(Attempt { body, random, focus, .. }: &mut Attempt) -> Option<()> {
    let region = body.region(random, *focus)?;
    let (otherwise, done) = (body.label(), body.label());
    let mut ints = body.live_locals(&region.start);
    ints.retain(|&(_, kind)| kind == Kind::Int);
    let value = match random.pick(&ints).filter(|_| random.percent(60)) {
        Some(&(local, _)) => load(Kind::Int, local),
        None => call("tick", "()I"),
    };
    let test = vec![value, int(random.one_of([1, 4, 64])), Op::Plain(Opcode::Iand), Op::Jump(Opcode::Ifeq, otherwise)];
    let between = vec![Op::Jump(Opcode::Goto, done), Op::Label(otherwise)];
    let ops = [test, body.own_copy(&region), between, body.own_copy(&region), vec![Op::Label(done)]].concat();
    body.replace(&region, ops);
    Some(())
}

fn rethrow(Attempt { body, random, focus, .. }: &mut Attempt) -> Option<()> {
    let region = body.region(random, *focus)?;
    let (statements, handling) = (body.own_copy(&region), vec![harmless_call(random), Op::Plain(Opcode::Athrow)]);
    let ops = body.guarded(statements, None, Vec::new(), handling);
    body.replace(&region, ops);
    Some(())
}

/// `synchronized (new Object())` around statements.
fn lock(Attempt { body, random, focus, .. }: &mut Attempt) -> Option<()> {
    let region = body.region(random, *focus).filter(|region| body.is_closed(region))?;
    let lock = body.add_locals(1)?;
    let enter = vec![
        Op::Class(Opcode::New, "java/lang/Object".into()),
        Op::Plain(Opcode::Dup),
        Op::Member(Opcode::Invokespecial, Member::new("java/lang/Object", "<init>", "()V")),
        Op::Plain(Opcode::Dup),
        store(Kind::Reference, lock),
        Op::Plain(Opcode::Monitorenter),
    ];
    let exit = vec![load(Kind::Reference, lock), Op::Plain(Opcode::Monitorexit)];
    let (statements, handling) = (body.own_copy(&region), [exit.clone(), vec![Op::Plain(Opcode::Athrow)]].concat());
    let locked = body.guarded(statements, None, exit, handling);
    body.replace(&region, [enter, locked].concat());
    Some(())
}

/// A program that checks itself looks at few of its values.
fn observe(Attempt { body, random, focus, .. }: &mut Attempt) -> Option<()> {
    let keeps_a_value = |op: &Op| match op {
        Op::Plain(opcode) | Op::Local { opcode, .. } | Op::Member(opcode, _) => {
            ["store", "return", "put"].iter().any(|word| opcode.name().contains(word))
        }
        _ => false,
    };
    let point = body.point(random, *focus, |point, op| point.top.is_some() && keeps_a_value(op))?;
    let dup = Op::Plain(if point.top?.slots() == 2 { Opcode::Dup2 } else { Opcode::Dup });
    body.insert(&point, [vec![dup], code::observe(point.top?)?].concat());
    Some(())
}

fn opcode(Attempt { body, random, focus, .. }: &mut Attempt) -> Option<()> {
    let others = |op: &Op| if let Op::Plain(opcode) = op { substitutes(*opcode) } else { Vec::new() };
    let point = body.point(random, *focus, |_, op| !others(op).is_empty())?;
    let op = &mut body.method.code[point.index];
    *op = Op::Plain(*random.pick(&others(op))?);
    Some(())
}

/// A whole number that an instruction pushes, and whether it is a `long`.
fn whole_number(op: &Op) -> Option<(i64, bool)> {
    match *op {
        Op::Push(_, value) => Some((value.into(), false)),
        Op::Ldc(_, Constant::Int(value)) => Some((value.into(), false)),
        Op::Ldc(_, Constant::Long(value)) => Some((value, true)),
        Op::Plain(opcode) => {
            let (prefix, value) = opcode.name().split_once("const_")?;
            Some((value.replace('m', "-").parse().ok().filter(|_| "il".contains(prefix))?, prefix == "l"))
        }
        _ => None,
    }
}

fn constant(Attempt { body, random, focus, .. }: &mut Attempt) -> Option<()> {
    let point = body.point(random, *focus, |_, op| whole_number(op).is_some())?;
    let (old, is_long) = whole_number(&body.method.code[point.index])?;
    // A far value mostly makes a loop endless, unless it goes straight into arithmetic.
    let is_operand = matches!(body.method.code.get(point.index + 1), Some(Op::Plain(next)) if super::computes(*next));
    let new = if is_operand && random.percent(50) {
        let power = 1i64 << random.below(if is_long { 64 } else { 32 });
        power.wrapping_sub(random.one_of([0, 1])).wrapping_mul(random.one_of([1, -1]))
    } else {
        random.one_of([old.wrapping_add(1), old.wrapping_sub(1), old / 2, old.wrapping_mul(2)])
    };
    body.method.code[point.index] = if is_long { Op::Ldc(Opcode::Ldc2W, Constant::Long(new)) } else { int(new as i32) };
    Some(())
}

/// `<` becomes `<=` and so on.
fn condition(Attempt { body, random, focus, .. }: &mut Attempt) -> Option<()> {
    let neighbour = |op: &Op| {
        let Op::Jump(opcode, target) = *op else { return None };
        let (stem, test) = opcode.name().split_at(opcode.name().len() - 2);
        let (_, other) =
            [("lt", "le"), ("le", "lt"), ("gt", "ge"), ("ge", "gt")].into_iter().find(|pair| pair.0 == test)?;
        Some(Op::Jump(Opcode::from_name(&format!("{stem}{other}"))?, target))
    };
    let point = body.point(random, *focus, |_, op| neighbour(op).is_some())?;
    body.method.code[point.index] = neighbour(&body.method.code[point.index])?;
    Some(())
}

fn unroll(Attempt { body, random, focus, .. }: &mut Attempt) -> Option<()> {
    let region = body.region(random, *focus)?;
    let ops = (0..random.one_of([2, 2, 3, 4])).flat_map(|_| body.own_copy(&region)).collect();
    body.replace(&region, ops);
    Some(())
}
