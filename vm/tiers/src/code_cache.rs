//! Keeps compiled code within `-XX:ReservedCodeCacheSize`.
//!
//! A *sweep* stops the world and frees the code that no frame runs and no call leads to. When the cache is more than
//! half full, it also makes every method *dormant*: its entry cell goes back to the link stub, and the next call restores
//! it. A method that is still dormant at the next sweep is cold, and loses its code. So hot code pays for no counter.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use ijen_abi::region;
use ijen_runtime::{Frame, MethodRef, TemplateFrame, Thread, Unloaded};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine::tiers;
use crate::events::Retirement;
use crate::log;
use crate::optimized::{self, Installed};
use crate::progress::{Phase, Progress};

const LINK_STUB: u32 = region::STUB_CODE.start as u32;
/// Below this, superseded code is not worth stopping the world for.
const FIRST_SWEEP: usize = 16 << 20;
/// A full cache turns this many compilations away before it is swept, which gives hot methods time to wake. The number
/// doubles after each sweep that leaves the cache full.
const PATIENCE: u64 = 32;

#[derive(Default)]
struct Pace {
    used_after_sweep: usize,
    refusals: u64,
    vain_sweeps: u32,
    history: History,
}

/// For `-XX:+PrintCodeCache`.
#[derive(Clone, Copy, Default)]
pub struct History {
    /// The most bytes that method code and level 4 code have each had.
    pub peaks: [usize; 2],
    /// How often the cache has filled up.
    pub times_full: u32,
    pub is_full: bool,
}

/// Which compilations the cache has room for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Room {
    None,
    OptimizedOnly,
    All,
}

impl Room {
    fn now(limit: usize) -> Room {
        match segment_bytes() {
            [profiled, optimized] if profiled + optimized >= limit => Room::None,
            [profiled, _] if profiled >= method_code_limit(limit) => Room::OptimizedOnly,
            _ => Room::All,
        }
    }
}

/// Method code leaves a quarter of the cache, so that warm methods cannot keep a hot one from level 4.
pub fn method_code_limit(limit: usize) -> usize {
    limit / 4 * 3
}

#[derive(Default)]
pub struct CodeCache {
    pace: Mutex<Pace>,
    /// What the entry cell of each dormant method held.
    dormant: Mutex<FxHashMap<MethodRef, u32>>,
}

/// The bytes of method code and of level 4 code.
pub fn segment_bytes() -> [usize; 2] {
    [ijen_templates::method_code_bytes(), optimized::code_bytes()]
}

pub fn used_bytes() -> usize {
    segment_bytes().iter().sum()
}

/// What some frame is running.
#[derive(Default)]
struct Running {
    /// With a frame of any level: OSR code returns to the method code that called it.
    methods: FxHashSet<MethodRef>,
    optimized: FxHashSet<u64>,
}

impl Running {
    fn of(frames: &[Frame]) -> Running {
        let mut running = Running::default();
        for frame in frames {
            let code = frame.is_optimized().then(|| Installed::at(frame.pc));
            running.optimized.extend(code.map(|code| code.id));
            running.methods.extend(code.map(|code| code.method).or(frame.template().map(TemplateFrame::method)));
        }
        running
    }
}

impl CodeCache {
    /// Which compilations may start. Sweeps first if that is due.
    pub fn room(&self, thread: &mut Thread, limit: usize) -> Room {
        if self.claim_sweep(limit) {
            // SAFETY: the world is stopped, and these are all its frames.
            thread.with_all_frames(|frames| unsafe { self.sweep(&Running::of(frames), limit) });
        }
        let (room, history) = (Room::now(limit), &mut self.pace.lock().history);
        if !std::mem::replace(&mut history.is_full, room != Room::All) && history.is_full {
            history.times_full += 1;
            tiers().regime().views.filled_up();
            if history.times_full == 1 {
                log::warn("CodeCache is full. Compilation waits for room; see -XX:ReservedCodeCacheSize.");
            }
        }
        room
    }

    /// Brings the peaks up to date, which is needed only before code is freed.
    pub fn history(&self) -> History {
        let (now, history) = (segment_bytes(), &mut self.pace.lock().history);
        history.peaks = [0, 1].map(|segment| history.peaks[segment].max(now[segment]));
        *history
    }

    fn claim_sweep(&self, limit: usize) -> bool {
        let (pace, used, is_full) = (&mut *self.pace.lock(), used_bytes(), Room::now(limit) != Room::All);
        let last = pace.used_after_sweep.min(used);
        pace.refusals += u64::from(is_full);
        let is_due = match is_full {
            true => pace.refusals > PATIENCE << pace.vain_sweeps.min(16),
            false => used >= (2 * last).max(FIRST_SWEEP).min((last + limit / 4).max(limit / 2)),
        };
        (pace.used_after_sweep, pace.refusals) = if is_due { (used, 0) } else { (last, pace.refusals) };
        is_due
    }

    /// # Safety
    /// The world is stopped, and `running` covers all its frames.
    unsafe fn sweep(&self, running: &Running, limit: usize) {
        self.history();
        let views = &tiers().regime().views;
        let is_pressed = used_bytes() > limit / 2;
        for (method, entry) in std::mem::take(&mut *self.dormant.lock()) {
            if running.methods.contains(&method) {
                let _ = method.header.entry.compare_exchange(LINK_STUB, entry, AcqRel, Acquire);
            }
        }
        let entry_of = |method: MethodRef| method.header.entry.load(Acquire);
        let mut kept = Vec::new();
        let is_unused = |code: &Installed| {
            let is_wanted = match code.osr_bci {
                Some(_) => code.is_entrant() && !is_pressed,
                None => entry_of(code.method) == region::offset(code.entry()),
            };
            kept.extend(is_wanted.then_some(code.method));
            !is_wanted && !running.optimized.contains(&code.id)
        };
        // SAFETY: no frame runs what is freed, and no entry cell leads to it.
        let freed = unsafe {
            let optimized = optimized::free_where(Retirement::Cold, is_unused);
            optimized
                + ijen_templates::free_method_code(|method| {
                    if running.methods.contains(&method) || region::TEMPLATE_CODE.contains(&(entry_of(method) as usize))
                    {
                        kept.push(method);
                        return false;
                    }
                    if entry_of(method) == LINK_STUB {
                        Progress(method).set_phase(Phase::Cold);
                    }
                    views.method_code_retired(method, Retirement::Cold);
                    true
                })
        };
        if used_bytes() > limit / 2 {
            let compiled = kept.into_iter().filter(|&method| entry_of(method) as usize >= region::TEMPLATE_CODE.start);
            let lull = |method: MethodRef| (method, method.header.entry.swap(LINK_STUB, Release));
            self.dormant.lock().extend(compiled.map(lull));
        }
        let pace = &mut *self.pace.lock();
        pace.used_after_sweep = used_bytes();
        pace.vain_sweeps = if Room::now(limit) == Room::All { 0 } else { pace.vain_sweeps + 1 };
        views.swept(pace.used_after_sweep);
        tiers().statistics.lock().reclaimed += freed as u64;
    }

    /// For a method that is called through the link stub. Returns whether it was dormant.
    pub fn wake(&self, method: MethodRef) -> bool {
        // The lock is held until the cell is written, so that code which is being retired cannot come back.
        let mut dormant = self.dormant.lock();
        let entry = dormant.remove(&method);
        entry.map(|entry| method.header.entry.compare_exchange(LINK_STUB, entry, AcqRel, Acquire)).is_some()
    }

    pub fn unload(&self, unloaded: &Unloaded) {
        self.history();
        self.dormant.lock().retain(|method, _| !unloaded.contains(method.holder()));
        optimized::unload(unloaded);
        let is_gone = |method: MethodRef| {
            let retire = || tiers().regime().views.method_code_retired(method, Retirement::Unloaded);
            unloaded.contains(method.holder()).then(retire).is_some()
        };
        // SAFETY: a method that has a frame or can be called is not unloaded.
        unsafe { ijen_templates::free_method_code(is_gone) };
    }
}
