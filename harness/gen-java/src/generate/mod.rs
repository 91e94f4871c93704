//! Builds a program top-down, declaring fields, methods and classes only when a statement needs them, so that all code
//! runs.
//!
//! This file holds the generator's state and its random choices; `shapes` and `table` list what it can write.

mod arrays;
mod containers;
mod control;
mod courses;
mod data_types;
mod edges;
mod exceptions;
mod frames;
mod functions;
mod hierarchies;
mod initialization;
mod kernels;
mod literals;
mod locks;
mod loops;
mod methods;
mod objects;
mod operands;
mod operations;
mod policy;
mod program;
mod ranges;
mod references;
mod scope;
mod shapes;
mod table;
mod tangles;
mod threads;
mod types;
mod values;

use std::collections::BTreeSet;
use std::rc::Rc;

use arbitrary::Unstructured;

pub use self::program::case;
use self::scope::{Frame, Var};
pub use self::shapes::{Topic, shape_names};
pub use self::table::TABLE;
use crate::Options;
use crate::expr::{Expr, Prim};
use crate::tree::Member;

/// The most steps that one construct may take in one call of a test method, counting the loops around it.
const STEP_LIMIT: u32 = 800;

struct Generator<'a, 'data> {
    input: &'a mut Unstructured<'data>,
    options: Options,
    policy: policy::Policy,
    used_shapes: BTreeSet<&'static str>,
    names: u32,
    statements: usize,

    members: Vec<Member>,
    statics: Vec<Var>,
    /// Filled arrays that operations read, each with its least length.
    shared_tables: Vec<(Expr, i32)>,
    helpers: Vec<Rc<methods::Helper>>,
    node_classes: Vec<Rc<objects::NodeClass>>,
    hierarchy: Option<Rc<hierarchies::Hierarchy>>,
    enumeration: Option<Rc<data_types::Enumeration>>,
    sealed: Option<Rc<data_types::Sealed>>,

    frame: Frame,
    /// How often the code being written runs in one call of the test method.
    weight: u32,
    /// An estimate of the steps taken so far, from which a method learns its cost.
    steps: u32,
    /// [`STEP_LIMIT`], except while a costly construct is being written.
    step_limit: u32,
    /// How many unfinished operations of the table lead here.
    open_operations: u32,
    /// Whether a class initializer leads here. One that waits for other threads may wait forever.
    in_initializer: bool,
}

impl Generator<'_, '_> {
    fn range(&mut self, low: i32, high: i32) -> i32 {
        self.input.int_in_range(low..=high).unwrap_or(low)
    }

    /// A count that is mostly from `low` to `usual`, and now and then up to `most`. Compilers change their ways at some size.
    fn count_up_to(&mut self, low: i32, usual: i32, most: i32) -> i32 {
        if self.percent(10) { self.range(usual, most) } else { self.range(low, usual) }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.range(0, bound as i32 - 1) as usize
    }

    /// False once the input has run out.
    fn percent(&mut self, chance: i32) -> bool {
        self.range(0, 255) >= 256 - chance * 256 / 100
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    fn pick_if_any<T: Clone>(&mut self, options: &[T]) -> Option<T> {
        (!options.is_empty()).then(|| self.pick(options))
    }

    fn weighted(&mut self, weights: &[u32]) -> usize {
        let mut ticket = self.below(weights.iter().sum::<u32>() as usize) as u32;
        weights.iter().position(|&weight| ticket.checked_sub(weight).map(|rest| ticket = rest).is_none()).unwrap_or(0)
    }

    fn prim(&mut self) -> Prim {
        let prims = self.policy.prims.clone();
        self.pick(&prims)
    }

    fn numeric(&mut self) -> Prim {
        Some(self.prim()).filter(|&prim| prim != Prim::Boolean).unwrap_or(Prim::Int)
    }

    fn integral(&mut self) -> Prim {
        Some(self.numeric()).filter(|prim| !prim.is_floating()).unwrap_or(Prim::Long)
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn since(&self, release: u8) -> bool {
        self.options.release >= release
    }

    /// Books `steps` for each run of the current code, unless that would make the program slow.
    fn afford(&mut self, steps: u32) -> Option<()> {
        (steps * self.weight <= self.step_limit).then(|| self.steps += steps * self.weight)
    }

    fn with_step_limit<R>(&mut self, limit: u32, write: impl FnOnce(&mut Self) -> R) -> R {
        let usual = std::mem::replace(&mut self.step_limit, limit);
        let result = write(self);
        self.step_limit = usual;
        result
    }

    fn has_member(&self, name: &str) -> bool {
        self.members.iter().any(|member| member.name() == Some(name))
    }

    /// Adds a support routine, once.
    fn support(&mut self, name: &str, text: &str) {
        if !self.has_member(name) {
            self.members.push(Member::Fixed { name: name.into(), text: text.into() });
        }
    }
}
