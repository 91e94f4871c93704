//! What the builder and the passes share during one compilation.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use ijen_classfile::FieldType;
use rustc_hash::FxHashMap;

use crate::builder::Analysis;
use crate::ir::{Access, ClassId, MethodId, ObjectId, Place, Reason, Stamp};
use crate::{Options, Pass, Runtime, Site};

/// Defines an enum whose variants have names for flags and statistics.
macro_rules! named {
    ($(#[$doc:meta])* $names:ident: $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        $(#[$doc])*
        pub const $names: &[&str] = &[$($text,)*];
    };
}
pub(crate) use named;

named! {
    /// The transformations that a compilation counts, so that tests and fuzzers can tell that they happened.
    REWRITE_NAMES: Rewrite {
        Folded = "folded",
        ConstantLoad = "constant-load",
        Numbered = "numbered",
        DecidedBranch = "decided-branch",
        RedundantLoad = "redundant-load",
        RemovedStore = "removed-store",
        Selected = "selected",
        PrunedBranch = "pruned-branch",
        Inlined = "inlined",
        InlinedLate = "inlined-late",
        ExactReceiver = "exact-receiver",
        UniqueMethod = "unique-method",
        GuardedReceiver = "guarded-receiver",
        FurtherReceiver = "further-receiver",
        BaseCase = "base-case",
        MethodHandle = "method-handle",
        ConstantCallSite = "constant-call-site",
        Intrinsic = "intrinsic",
        IrreducibleLoop = "irreducible-loop",
        LinkedSite = "linked-site",
        UnmadeException = "unmade-exception",
        ThreadedJump = "threaded-jump",
        RemovedAllocation = "removed-allocation",
        SunkAllocation = "sunk-allocation",
        RemovedLock = "removed-lock",
        ElidedLock = "elided-lock",
        CoarsenedLock = "coarsened-lock",
        RemovedZeroing = "removed-zeroing",
        RemovedBarrier = "removed-barrier",
        HoistedGuard = "hoisted-guard",
        HoistedLoad = "hoisted-load",
        RemovedRangeCheck = "removed-range-check",
        StridedRangeCheck = "strided-range-check",
        PeeledLoop = "peeled-loop",
        UnswitchedLoop = "unswitched-loop",
        RemovedPoll = "removed-poll",
        SkippedLoop = "skipped-loop",
        UnrolledLoop = "unrolled-loop",
        FollowedChain = "followed-chain",
        VectorizedLoop = "vectorized-loop",
        WideVectorLoop = "wide-vector-loop",
        RotatedLoop = "rotated-loop",
    }
}

pub(crate) struct Compilation<'a> {
    pub runtime: &'a dyn Runtime,
    pub options: &'a Options,
    /// Whether the compiled method has a profile. Without one, nothing is left to a guard.
    pub speculates: bool,
    /// The arrays that were found in `@Stable` fields.
    pub stable_arrays: RefCell<Vec<ObjectId>>,
    rewrites: [Cell<u32>; REWRITE_NAMES.len()],
    switches: [Cell<Option<bool>>; crate::PASS_NAMES.len()],
    analyses: RefCell<FxHashMap<MethodId, Option<Rc<Analysis<'a>>>>>,
}

impl<'a> Compilation<'a> {
    pub fn new(runtime: &'a dyn Runtime, options: &'a Options, method: MethodId) -> Self {
        Compilation {
            runtime,
            options,
            speculates: runtime.is_profiled(method),
            stable_arrays: RefCell::default(),
            rewrites: std::array::from_fn(|_| Cell::new(0)),
            switches: std::array::from_fn(|_| Cell::new(None)),
            analyses: RefCell::default(),
        }
    }

    /// Whether a pass is switched on. The runtime is asked once, when the pass first has something to do.
    pub fn runs(&self, pass: Pass) -> bool {
        let switch = &self.switches[pass as usize];
        let runs = switch.get().unwrap_or_else(|| self.runtime.should_run(crate::PASS_NAMES[pass as usize]));
        switch.set(Some(runs));
        runs
    }

    pub fn count(&self, rewrite: Rewrite) {
        self.rewrites[rewrite as usize].update(|count| count + 1);
    }

    pub fn count_of(&self, rewrite: Rewrite) -> u32 {
        self.rewrites[rewrite as usize].get()
    }

    pub fn rewrites(&self) -> Vec<(&'static str, u32)> {
        REWRITE_NAMES.iter().copied().zip(self.rewrites.iter().map(Cell::get)).filter(|row| row.1 > 0).collect()
    }

    pub fn may_speculate(&self, site: Site, reason: Reason) -> bool {
        self.speculates && !self.runtime.has_failed(site, reason)
    }

    /// `None` for a method without code or with unstructured locking.
    pub fn analysis(&self, method: MethodId) -> Option<Rc<Analysis<'a>>> {
        let mut analyses = self.analyses.borrow_mut();
        analyses.entry(method).or_insert_with(|| Analysis::new(self.runtime, method).map(Rc::new)).clone()
    }

    /// What a descriptor in the class `from` promises. The verifier does not check interfaces, so they promise nothing.
    pub fn declared(&self, from: ClassId, ty: FieldType) -> Stamp {
        let class = ty.class_name().and_then(|name| self.runtime.class_named(from, name));
        match class {
            Some(class) if !self.runtime.class(self.innermost_element(class)).access.is_interface() => {
                self.bound(class)
            }
            _ => Stamp::default(),
        }
    }

    /// The one field of a box class.
    pub fn boxed_field(&self, class: ClassId) -> Option<Access> {
        let field = self.runtime.field_at(class, ijen_abi::object::HEADER_SIZE)?;
        Some(Access::plain(Place::Field(field.offset, class, field.trust), field.ty.basic_type()))
    }

    /// The stamp of null or an instance of the class.
    pub fn bound(&self, class: ClassId) -> Stamp {
        Stamp { non_null: false, class: Some(class), exact: self.is_final(class) }
    }

    /// Whether a class can have no subtype.
    pub fn is_final(&self, class: ClassId) -> bool {
        self.runtime.class(self.innermost_element(class)).access.is_final()
            || matches!(self.runtime.class(class).name, [b'[', .., last] if *last != b';')
    }

    fn innermost_element(&self, class: ClassId) -> ClassId {
        self.runtime.class(class).component.map_or(class, |(_, component)| self.innermost_element(component))
    }

    /// Whether no object can be an instance of both. Only classes that are neither interfaces nor arrays of them have
    /// a single line of ancestors.
    pub fn are_disjoint(&self, a: ClassId, b: ClassId) -> bool {
        let is_interface = |class| self.runtime.class(self.innermost_element(class)).access.is_interface();
        !is_interface(a) && !is_interface(b) && !self.runtime.is_subclass(a, b) && !self.runtime.is_subclass(b, a)
    }
}
