//! The life of level 4 code: installed, then retired from new calls, and perhaps invalidated under its running frames.

use std::any::Any;
use std::collections::hash_map::Entry;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use ijen_abi::object::REF_SHIFT;
use ijen_abi::{Ref, region};
use ijen_codegen::{Code, Location, Site};
use ijen_optimizer::ir::{Constant, Type};
use ijen_runtime::assumptions::Assumption;
use ijen_runtime::{Activation, Frame, Landing, MethodRef, OptimizedCode, Thread, Unloaded, vm};
use parking_lot::RwLock;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::environment::Holdings;
use super::{Bailout, code_space, deoptimize, failures, method_of};
use crate::events::{self, Retirement};
use crate::views::Listing;

/// The result of one compilation.
pub struct Installed {
    pub id: u64,
    pub method: MethodRef,
    pub osr_bci: Option<u32>,
    /// How often the optimizer applied each of its rewrites.
    pub rewrites: Vec<(&'static str, u32)>,
    pub(super) code: Code,
    pub(super) holdings: Holdings,
    is_entrant: AtomicBool,
    is_invalid: AtomicBool,
}

#[derive(Default)]
struct Registry {
    by_id: FxHashMap<u64, &'static Installed>,
    code_bytes: usize,
    /// The entrant code for each method and loop.
    by_entry: FxHashMap<(MethodRef, Option<u32>), &'static Installed>,
}

static REGISTRY: LazyLock<RwLock<Registry>> = LazyLock::new(RwLock::default);

impl Installed {
    pub(super) fn new(
        id: u64,
        method: MethodRef,
        osr_bci: Option<u32>,
        code: Code,
        holdings: Holdings,
        rewrites: Vec<(&'static str, u32)>,
    ) -> Installed {
        Installed {
            id,
            method,
            osr_bci,
            rewrites,
            code,
            holdings,
            is_entrant: AtomicBool::new(true),
            is_invalid: AtomicBool::new(false),
        }
    }

    pub(super) fn install(self, thread: &Thread, assumptions: &[Assumption]) -> Result<&'static Installed, Bailout> {
        vm().code.lazy_deoptimization.get_or_init(|| deoptimize::stub().returned_to);
        vm().code.eager_deoptimization.get_or_init(|| deoptimize::stub().called);
        let installed = vm().assumptions.commit(thread, self.id, assumptions, || {
            let installed: &'static Installed = Box::leak(Box::new(self));
            vm().code.register(&installed.code.range, Box::new(Tables(installed)));
            if let Some(constants) = &installed.holdings.constants {
                constants.depend_on(&installed.holdings.classes);
            }
            let registry = &mut *REGISTRY.write();
            registry.by_id.insert(installed.id, installed);
            registry.code_bytes += installed.size();
            registry.by_entry.insert((installed.method, installed.osr_bci), installed);
            if installed.osr_bci.is_none() {
                installed.method.header.entry.store(region::offset(installed.entry()), Ordering::Release);
            }
            installed
        });
        installed.ok_or(Bailout::Outdated)
    }

    /// The code that a return address lies in.
    pub fn at(pc: usize) -> &'static Installed {
        let code: &dyn Any = vm().code.find(pc);
        code.downcast_ref::<Tables>().expect("all optimized code is installed here").0
    }

    pub fn entry(&self) -> usize {
        self.code.range.start
    }

    /// In bytes of machine code.
    pub fn size(&self) -> usize {
        self.code.range.len()
    }

    /// Level 4 code knows its bytecode only at calls and at the exits of guards.
    pub(crate) fn listing(&self, with_positions: bool) -> Listing {
        let calls = (1..=if with_positions { self.size() } else { 0 }).filter_map(|offset| {
            let scopes = self.code.scopes(self.code.site_at(self.entry() + offset)?);
            Some((
                self.entry() + offset - 1,
                scopes.map(|scope| Activation { method: method_of(scope.method), bci: scope.bci }).collect(),
            ))
        });
        Listing { range: self.code.range.clone(), positions: calls.collect() }
    }

    /// Whether new calls or loops may still enter it.
    pub fn is_entrant(&self) -> bool {
        self.is_entrant.load(Ordering::Acquire)
    }

    /// Lets no more calls or loops in. The frames that run the code go on.
    pub fn retire(&self, why: Retirement) {
        if self.is_entrant.swap(false, Ordering::AcqRel) {
            if let Entry::Occupied(current) = REGISTRY.write().by_entry.entry((self.method, self.osr_bci))
                && current.get().id == self.id
            {
                current.remove();
            }
            events::on_retired(self, why);
            if let Some(constants) = &self.holdings.constants {
                constants.release();
            }
        }
    }

    pub(super) fn home(&self, fp: usize, home: u32) -> u64 {
        // SAFETY: the home lies in the frame.
        unsafe { *(fp.wrapping_add_signed(self.code.home_offset(home) as isize) as *const u64) }
    }

    /// Null unless the location holds an object that exists.
    pub(super) fn reference(&self, fp: usize, location: Location) -> Ref {
        match location {
            Location::Constant(Constant::Object(object)) => self.holdings.objects.reference(object),
            Location::Home(home, Type::Ref) => Ref((self.home(fp, home) >> REF_SHIFT) as u32),
            _ => Ref::NULL,
        }
    }

    pub(super) fn site(&self, pc: usize) -> &Site {
        self.code.site_at(pc).unwrap_or_else(|| panic!("{:?} has no call or trap that ends at {pc:#x}", self.method))
    }
}

impl Drop for Installed {
    fn drop(&mut self) {
        // SAFETY: code is dropped only if it was never installed, or by `free_where`.
        unsafe { code_space().free(&self.code.range) };
    }
}

/// The size of the code that calls of a method go to.
pub(super) fn size_of_entry(method: MethodRef) -> Option<usize> {
    REGISTRY.read().by_entry.get(&(method, None)).map(|installed| installed.size())
}

/// The bytes of all level 4 code.
pub fn code_bytes() -> usize {
    REGISTRY.read().code_bytes
}

/// Retires and frees the chosen code. Returns how many compilations that was.
///
/// # Safety
/// The world is stopped, and no frame runs any of the chosen code.
pub unsafe fn free_where(why: Retirement, mut is_chosen: impl FnMut(&Installed) -> bool) -> usize {
    let mut chosen: Vec<&Installed> = REGISTRY.read().by_id.values().copied().filter(|code| is_chosen(code)).collect();
    chosen.sort_unstable_by_key(|installed| installed.id);
    let ids: Vec<u64> = chosen.iter().map(|installed| installed.id).collect();
    vm().assumptions.forget(&ids);
    for installed in chosen {
        installed.retire(why);
        // SAFETY: promised by the caller.
        unsafe { vm().code.unregister(&installed.code.range) };
        let registry = &mut *REGISTRY.write();
        registry.by_id.remove(&installed.id);
        registry.code_bytes -= installed.size();
        // SAFETY: `install` leaked the box, and the last tables that named it no longer do.
        drop(unsafe { Box::from_raw(std::ptr::from_ref(installed).cast_mut()) });
    }
    ids.len()
}

/// Frees the code that relies on classes which are being unloaded.
pub fn unload(unloaded: &Unloaded) {
    let relies = |installed: &Installed| installed.holdings.classes.iter().any(|&class| unloaded.contains(class));
    // SAFETY: classes are unloaded with the world stopped, and a frame keeps its code's classes loaded.
    unsafe { free_where(Retirement::Unloaded, relies) };
    failures::unload(unloaded);
}

/// What the frame walker reads.
struct Tables(&'static Installed);

impl OptimizedCode for Tables {
    fn root(&self) -> MethodRef {
        self.0.method
    }

    fn references(&self, pc: usize, visit: &mut dyn FnMut(i32)) {
        self.0.code.references(self.0.site(pc)).for_each(visit);
    }

    fn activations(&self, pc: usize) -> SmallVec<[Activation; 4]> {
        let scopes = self.0.code.scopes(self.0.site(pc));
        scopes.map(|scope| Activation { method: method_of(scope.method), bci: scope.bci }).collect()
    }

    fn reference_local(&self, frame: Frame, depth: usize, local: u32) -> Ref {
        let code = &self.0.code;
        let scope = code.scopes(self.0.site(frame.pc)).nth(depth).expect("the frame has that many activations");
        code.slots(scope)[0].get(local as usize).map_or(Ref::NULL, |&location| self.0.reference(frame.fp, location))
    }

    fn is_invalid(&self) -> bool {
        self.0.is_invalid.load(Ordering::Relaxed)
    }

    fn pinned(&self) -> &[Ref] {
        &self.0.holdings.pinned
    }

    fn landing(&self, pc: usize) -> Landing {
        match self.0.site(pc).landing {
            ijen_codegen::Landing::Drop => Landing::None,
            ijen_codegen::Landing::Deoptimize => Landing::Deoptimize,
            ijen_codegen::Landing::Pad(offset) => Landing::Pad(self.0.entry() + offset as usize),
        }
    }
}

/// The address of the code that can take over a template frame at a loop header.
pub fn osr_entry(method: MethodRef, bci: u32) -> Option<usize> {
    REGISTRY.read().by_entry.get(&(method, Some(bci))).map(|installed| installed.entry())
}

/// Retires this code, and makes each frame that runs it deoptimize as soon as it is returned to.
pub fn invalidate(thread: &mut Thread, ids: &[u64]) {
    let stub = deoptimize::stub().returned_to;
    thread.stop_the_world(|world| {
        let invalid: Vec<&Installed> = ids.iter().filter_map(|id| REGISTRY.read().by_id.get(id).copied()).collect();
        for installed in &invalid {
            installed.is_invalid.store(true, Ordering::Relaxed);
            installed.retire(Retirement::Invalidated);
        }
        for thread in world.threads() {
            let is_invalid = |pc| invalid.iter().any(|installed| installed.code.range.contains(&pc));
            thread.frames().filter(|frame| is_invalid(frame.pc)).for_each(|frame| thread.redirect_return(frame, stub));
        }
    });
}

/// Makes one of the thread's own frames deoptimize as soon as it is returned to, and leaves its code in place.
pub fn deoptimize_on_return(thread: &Thread, frame: Frame) {
    thread.redirect_return(frame, deoptimize::stub().returned_to);
}

/// Those of the thread's innermost `depth` frames that run level 4 code and are not about to deoptimize.
pub fn valid_frames(thread: &Thread, depth: usize) -> SmallVec<[Frame; 4]> {
    let is_valid = |frame: &Frame| frame.is_optimized() && thread.redirected_return(frame.fp).is_none();
    thread.frames().take(depth).filter(is_valid).collect()
}
