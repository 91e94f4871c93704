//! The code of a method, with what each instruction finds on the stack and in the locals.

use std::ops::Range;

use ijen_classfile::analysis::{Flow, MethodView};
use ijen_classfile::symbolic::{Catch, Class, Label, Method, Op};
use ijen_classfile::{ClassFile, Kind, Opcode};

use crate::case::classes;
use crate::random::Random;

/// How many instructions away from the focus a mutation mostly is.
const NEAR: usize = 12;
/// The most statements in a region.
const LONGEST_REGION: usize = 12;

/// The place just before an instruction.
#[derive(Clone)]
pub struct Point {
    /// The instruction's position among the ops. Its labels are before that.
    pub index: usize,
    /// The value on top of the stack, if there is any.
    pub top: Option<Kind>,
    bci: u32,
}

pub struct Body {
    /// Without frames or limits, which are computed anew.
    pub method: Method,
    points: Vec<Point>,
    flow: Flow,
    locals: u16,
    next_label: u32,
}

/// Whole statements that are entered only at their start.
pub struct Region {
    ops: Range<usize>,
    pub start: Point,
    pub end: Point,
}

impl Body {
    pub fn of(file: &ClassFile, class: &Class, method: usize) -> Option<Body> {
        let (raw, mut method) = (&file.methods[method], class.methods[method].clone());
        let view = MethodView::of(file.pool(), raw)?;
        let flow = Flow::new(view);
        method.limits = None;
        method.code.retain(|op| !matches!(op, Op::Frame(_)));
        let instructions = (0..method.code.len()).filter(|&index| !is_mark(&method.code[index]));
        let point = |(index, (bci, _)): (usize, (usize, Opcode))| {
            let bci = bci as u32;
            flow.is_reachable(bci).then(|| Point {
                index,
                top: flow.stack_from_top(bci).find_map(|slot| slot.kind()),
                bci,
            })
        };
        let points = instructions.zip(classes::opcodes(raw.code.as_ref()?)).filter_map(point).collect();
        // The labels that were read are indices in the code.
        Some(Body { method, points, flow, locals: view.max_locals, next_label: 1 << 16 })
    }

    pub fn label(&mut self) -> Label {
        self.next_label += 1;
        Label(self.next_label)
    }

    /// The first of `count` unused locals.
    pub fn add_locals(&mut self, count: u16) -> Option<u16> {
        let first = self.locals;
        self.locals = first.checked_add(count)?;
        Some(first)
    }

    pub fn locals(&self) -> u16 {
        self.locals
    }

    pub fn live_locals(&self, point: &Point) -> Vec<(u16, Kind)> {
        self.flow.live_locals(point.bci).collect()
    }

    /// A point that passes the test, mostly near `focus`, which is a position in thousandths of the method.
    pub fn point(&self, random: &mut Random, focus: usize, test: impl Fn(&Point, &Op) -> bool) -> Option<Point> {
        let centre = focus * self.method.code.len() / 1000;
        let fitting: Vec<&Point> = self.points.iter().filter(|it| test(it, &self.method.code[it.index])).collect();
        let weight = |point: &&Point| 1 + 1000 / (1 + point.index.abs_diff(centre) / NEAR).pow(2);
        random.weighted(&fitting, weight).map(|&point| point.clone())
    }

    pub fn insert(&mut self, point: &Point, ops: Vec<Op>) {
        self.method.code.splice(point.index..point.index, ops);
    }

    pub fn region(&self, random: &mut Random, focus: usize) -> Option<Region> {
        let start = self.point(random, focus, |point, _| point.top.is_none())?;
        let ends = self.points.iter().filter(|point| point.index > start.index && point.top.is_none());
        let region = |end: &Point| Region {
            ops: self.first_mark(&start)..self.first_mark(end),
            start: start.clone(),
            end: end.clone(),
        };
        let mut regions: Vec<Region> =
            ends.take(4 * LONGEST_REGION).map(region).filter(|it| self.is_whole(it)).collect();
        regions.truncate(LONGEST_REGION);
        (!regions.is_empty()).then(|| regions.swap_remove(random.below(regions.len())))
    }

    fn first_mark(&self, point: &Point) -> usize {
        point.index - self.method.code[..point.index].iter().rev().take_while(|op| is_mark(op)).count()
    }

    fn labels(&self, ops: Range<usize>) -> Vec<Label> {
        self.method.code[ops]
            .iter()
            .filter_map(|op| if let Op::Label(label) = op { Some(*label) } else { None })
            .collect()
    }

    fn is_whole(&self, region: &Region) -> bool {
        let inner = self.labels(region.start.index..region.ops.end);
        let outside = self.method.code[..region.ops.start].iter().chain(&self.method.code[region.ops.end..]);
        let of_handlers = self.method.catches.iter().flat_map(|catch| [catch.start, catch.end, catch.handler]);
        !outside.flat_map(targets).chain(of_handlers).any(|label| inner.contains(&label))
    }

    /// Whether it can be left only at its end or by an exception.
    pub fn is_closed(&self, region: &Region) -> bool {
        let own = self.labels(region.ops.start..region.end.index);
        let stays = |op: &Op| match op {
            Op::Plain(opcode) => !opcode.name().ends_with("return") && !opcode.name().starts_with("monitor"),
            op => targets(op).iter().all(|label| own.contains(label)),
        };
        self.method.code[region.ops.clone()].iter().all(stays)
    }

    /// The region's code with labels of its own, which `label` supplies. Jumps to its start or its end stay inside.
    pub fn copy(&self, region: &Region, mut label: impl FnMut() -> Label) -> Vec<Op> {
        let own = self.labels(region.ops.start..region.end.index);
        let fresh: Vec<Label> = own.iter().map(|_| label()).collect();
        let rename = |old: &mut Label| *old = own.iter().position(|it| it == old).map_or(*old, |at| fresh[at]);
        let mut ops = self.method.code[region.ops.start..region.end.index].to_vec();
        for op in &mut ops {
            if let Op::Label(label) = op {
                rename(label);
            }
            targets_mut(op).into_iter().for_each(rename);
        }
        ops
    }

    pub fn own_copy(&mut self, region: &Region) -> Vec<Op> {
        let mut next = self.next_label;
        let ops = self.copy(region, || {
            next += 1;
            Label(next)
        });
        self.next_label = next;
        ops
    }

    /// Jumps from outside to the region's start lead to `ops`.
    pub fn replace(&mut self, region: &Region, ops: Vec<Op>) {
        self.method.code.splice(region.start.index..region.ops.end, ops);
    }

    /// `ops` with a handler that comes before those around them. It starts with the exception on the stack.
    pub fn guarded(&mut self, ops: Vec<Op>, class: Option<&'static str>, after: Vec<Op>, handling: Vec<Op>) -> Vec<Op> {
        let [start, end, handler, done] = [(); 4].map(|()| self.label());
        self.method.catches.insert(0, Catch { class: class.map(Into::into), start, end, handler });
        let skip = vec![Op::Jump(Opcode::Goto, done), Op::Label(handler)];
        [vec![Op::Label(start)], ops, vec![Op::Label(end)], after, skip, handling, vec![Op::Label(done)]].concat()
    }
}

fn is_mark(op: &Op) -> bool {
    matches!(op, Op::Label(_) | Op::Line(_))
}

fn targets(op: &Op) -> Vec<Label> {
    match op {
        Op::Jump(..) | Op::TableSwitch { .. } | Op::LookupSwitch { .. } => {
            targets_mut(&mut op.clone()).into_iter().map(|label| *label).collect()
        }
        _ => Vec::new(),
    }
}

fn targets_mut(op: &mut Op) -> Vec<&mut Label> {
    match op {
        Op::Jump(_, target) => vec![target],
        Op::TableSwitch { targets, default, .. } => targets.iter_mut().chain([default]).collect(),
        Op::LookupSwitch { cases, default } => cases.iter_mut().map(|(_, target)| target).chain([default]).collect(),
        _ => Vec::new(),
    }
}
