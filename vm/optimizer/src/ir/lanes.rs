//! The body of a vector loop that the back end runs as a routine of its own, in vectors wider than Cranelift's.

use std::sync::{LazyLock, Mutex};

use ijen_classfile::BasicType;
use rustc_hash::FxHashSet;

use super::{Binary, Type, Unary};

/// In bytes.
pub const WIDE_VECTOR_SIZE: usize = 32;
/// Programs and their routines are shared by all compilations and never freed, so there is a limit.
const MAX_PROGRAMS: usize = 1024;

/// One vector. An operand is the index of an earlier step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// From the array with this index.
    Load(u8),
    /// To the array with this index, of a step.
    Store(u8, u8),
    /// The next scalar in every lane.
    Splat,
    /// The next scalar as the right operand of shifts.
    Count,
    /// `Sqrt`, or `Abs` of integers.
    Unary(Unary, u8),
    Binary(Binary, u8, u8),
    /// Combines the second step, of every round, into the first, which is a `Splat`. Its lanes combined are the result.
    Reduce(Binary, u8, u8),
    /// The result is the sum of these `int` lanes as a `long`.
    SumWide(u8),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Program {
    pub element: BasicType,
    pub steps: Vec<Step>,
    /// The bytes to go through in each array, a positive multiple of the vector's. Then each array with an offset,
    /// and then the bits of the scalars.
    pub operands: Vec<Type>,
}

impl Program {
    /// Each step has a register.
    pub const MAX_STEPS: usize = 15;
    pub const MAX_ARRAYS: usize = 5;

    /// `None` if a limit is exceeded.
    pub fn intern(element: BasicType, steps: Vec<Step>) -> Option<&'static Program> {
        static ALL: LazyLock<Mutex<FxHashSet<&'static Program>>> = LazyLock::new(Mutex::default);
        let arrays = steps.iter().filter_map(|step| match *step {
            Step::Load(array) | Step::Store(array, _) => Some(usize::from(array) + 1),
            _ => None,
        });
        let arrays = arrays.max().filter(|&arrays| arrays <= Self::MAX_ARRAYS && steps.len() <= Self::MAX_STEPS)?;
        let scalars = steps.iter().filter(|step| matches!(step, Step::Splat | Step::Count)).count();
        let operands = [vec![Type::I64], [Type::Ref, Type::I64].repeat(arrays), vec![Type::I64; scalars]].concat();
        let (program, mut all) = (Program { element, steps, operands }, ALL.lock().ok()?);
        if all.len() < MAX_PROGRAMS && !all.contains(&program) {
            let program = Box::leak(Box::new(program));
            all.insert(program);
            return Some(program);
        }
        all.get(&program).copied()
    }

    pub fn writes(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Store(..)))
    }
}
