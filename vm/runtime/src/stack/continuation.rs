//! Continuations: a run of Java frames that leaves the stack and comes back later, perhaps on another thread's.
//!
//! Frames hold no address of the stack but their chain of frame pointers, so they move as plain words. Off the stack
//! they are two ordinary arrays in a `StackChunk`, one of words and one of references, and the collector needs to know
//! nothing of them. Rust and C frames cannot move: a continuation that has called through one is pinned.

use std::cell::Cell;

use ijen_abi::frame::{self, TemplateHeader};
use ijen_abi::{LockEntry, Ref};
use ijen_classfile::BasicType;
use smallvec::SmallVec;

use super::roots::FrameRoot;
use super::{Activation, Frame, Step, TemplateFrame};
use crate::errors::ILLEGAL_STATE;
use crate::loading::known::OBJECT;
use crate::threads::Ticket;
use crate::{BootField, BootMethod, ClassRef, Handle, JResult, Loader, Thread, ThreadState, vm};

const CONTINUATION: &str = "jdk/internal/vm/Continuation";
const CHUNK: &str = "jdk/internal/vm/StackChunk";

static ENTER: BootMethod = BootMethod::new(CONTINUATION, "enter", "(Ljdk/internal/vm/Continuation;Z)V");
static YIELD: BootMethod = BootMethod::new(CONTINUATION, "doYield", "()I");
static TAIL: BootField = BootField::new(CONTINUATION, "tail");
static WORDS: BootField = BootField::new(CHUNK, "vmwords");
/// The subject of the [`Resumption`], the locked objects, the frames' references in the order of the walk, and last the
/// pinned objects that their code needs.
static REFERENCES: BootField = BootField::new(CHUNK, "vmreferences");
/// The library calls a chunk empty while this is zero.
static FILL: BootField = BootField::new(CHUNK, "bottom");

/// What precedes the frames among the words. After them comes the place of each root: its distance from the top, plus
/// one if it is wide.
const TOP: usize = 0;
const RESUMPTION: usize = 1;
const TICKET: usize = 2;
const LOCK_BASE: usize = 3;
const LOCK_COUNT: usize = 4;
const ROOT_COUNT: usize = 5;
/// The four words below the exit frame's pointer, where a stub keeps the registers that its caller expects back.
const REGISTERS: usize = 6;
const PREAMBLE: usize = 10;

/// Why a continuation cannot leave the stack, by the library's numbers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Pinned {
    CriticalSection = 2,
    Native = 3,
}

/// What is left to do for the call into the runtime that the frames were waiting in.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Resumption {
    Return,
    EnterMonitor,
    /// Leave the wait set, then take the monitor again.
    EndWait,
    /// Take the monitor again after a notification.
    Reenter,
    /// Take the monitor again, then throw if interrupted.
    ReenterUnnotified,
}

/// A continuation that is on a thread's stack.
#[derive(Clone, Copy)]
pub(crate) struct Mounted {
    continuation: Handle,
    is_virtual_thread: bool,
    /// How many entry frames lie at or beyond its own.
    entries: usize,
    lock_base: usize,
    pins: u32,
    /// Its frames have yet to be put back.
    is_thawing: bool,
}

/// A copy of the innermost continuation's frames, which are still on the stack.
pub(crate) struct Captured {
    chunk: Handle,
    /// The frame pointer of the outermost frame.
    bottom: usize,
}

/// A chunk's words up to the end of the frames, and the places of the roots.
fn split(words: &[u64]) -> (&[u64], &[u64]) {
    words.split_at(words.len() - words[ROOT_COUNT] as usize)
}

/// The frames in `words`, the first of which is an exit frame that lay at `top`, as if they lay where `words` does.
/// Replaced frames are included.
fn frames_in(words: &[u64], top: usize) -> impl Iterator<Item = Frame> {
    let start = words.as_ptr() as usize;
    let callees = std::iter::successors(Some(0), move |&callee| Some((*words.get(callee)? as usize - top) / 8));
    callees.take_while(|&callee| callee < words.len()).map(move |callee| {
        let fp = start + (words[callee] as usize - top);
        Frame { fp, sp: start + 8 * callee + 16, pc: words[callee + 1] as usize, calls_java: callee != 0 }
    })
}

/// `None` until a continuation has left a stack.
pub(crate) fn chunk_class() -> Option<ClassRef> {
    Loader::boot().find_initiated(CHUNK.as_bytes()).filter(|class| class.is_initialized())
}

/// The frames in an object, if it is a chunk that holds some. They are good until the next collection.
pub(crate) fn frames_of_chunk(object: Ref, chunk_class: ClassRef) -> Vec<Frame> {
    let object = Cell::new(object);
    // SAFETY: nothing collects while these handles and the words are in use.
    unsafe {
        let Some(chunk) = Handle::from_slot(&object).filter(|it| it.class() == chunk_class) else { return Vec::new() };
        let words = Cell::new(Ref(chunk.get(WORDS.offset())));
        let Some(words) = Handle::from_slot(&words).map(|words| &*words.primitives::<u64>()) else { return Vec::new() };
        frames_in(&split(words).0[PREAMBLE..], words[TOP] as usize).collect()
    }
}

impl ThreadState {
    fn innermost(&self) -> Option<Mounted> {
        self.continuations.borrow().last().copied()
    }

    /// The frames down to the nearest entry frame.
    fn frames_of_call(&self) -> impl Iterator<Item = Frame> {
        let mut frames = self.frames();
        std::iter::from_fn(move || match frames.step()? {
            Step::Java(frame) => Some(frame),
            Step::Entry { .. } => None,
        })
    }

    pub fn why_pinned(&self) -> Option<Pinned> {
        match self.innermost()? {
            mounted if mounted.pins > 0 => Some(Pinned::CriticalSection),
            _ if self.has_jni_locks() => Some(Pinned::Native),
            mounted => (mounted.entries != self.outer_exit_frames.borrow().len()).then_some(Pinned::Native),
        }
    }

    /// Whether a virtual thread is running that could give up its carrier now.
    pub(crate) fn can_unmount(&self) -> bool {
        let is_current = self.header.current_thread.get() != self.header.carrier_thread.get();
        is_current && self.innermost().is_some_and(|mounted| mounted.is_virtual_thread) && self.why_pinned().is_none()
    }

    /// The continuation of the virtual thread that is running.
    fn guest(&self) -> Option<Mounted> {
        let is_current = self.header.current_thread.get() != self.header.carrier_thread.get();
        let mounted = self.continuations.borrow().iter().rfind(|mounted| mounted.is_virtual_thread).copied();
        mounted.filter(|_| is_current)
    }

    /// How many entry frames lie beyond the frames of the virtual thread that is running.
    pub(super) fn carrier_entries(&self) -> Option<usize> {
        self.guest().map(|mounted| mounted.entries - 1)
    }

    /// If a virtual thread is running, how many entries of the lock stack are its carrier's.
    pub fn carrier_lock_count(&self) -> Option<usize> {
        self.guest().map(|mounted| mounted.lock_base)
    }
}

impl Thread {
    /// Runs a continuation until it ends or yields.
    pub fn run_continuation(&mut self, continuation: Handle, is_started: bool, is_virtual_thread: bool) -> JResult<()> {
        let (entries, lock_base) = (self.outer_exit_frames.borrow().len() + 1, self.lock_count());
        let mounted = Mounted { continuation, is_virtual_thread, entries, lock_base, pins: 0, is_thawing: is_started };
        self.continuations.borrow_mut().push(mounted);
        let had_jni_locks = self.has_jni_locks();
        // The frames will take the place of this call's frame.
        let outcome = match is_started {
            true => self.call(YIELD.get(), &[]),
            false => self.call(ENTER.get(), &[continuation.into(), false.into()]),
        };
        self.continuations.borrow_mut().pop();
        if is_virtual_thread && !had_jni_locks {
            // They would have pinned it, so it has ended without releasing them.
            self.release_jni_locks();
        }
        outcome.map(drop)
    }

    /// `Continuation.pin` and `unpin`.
    pub fn change_pins(&mut self, change: i32) -> JResult<()> {
        let Some(pins) = self.innermost().map(|mounted| mounted.pins.checked_add_signed(change)) else { return Ok(()) };
        let pins =
            pins.ok_or_else(|| self.throw(ILLEGAL_STATE, if change < 0 { "Not pinned" } else { "Pin overflow" }))?;
        self.continuations.borrow_mut().last_mut().expect("one is mounted").pins = pins;
        Ok(())
    }

    /// `Continuation.doYield`. It returns only if the continuation is pinned; on resumption its caller sees zero.
    ///
    /// # Safety
    /// The Rust frames between here and Java code may be abandoned, so they must have nothing to drop.
    pub unsafe fn yield_continuation(&mut self) -> JResult<Pinned> {
        let mounted = self.innermost().ok_or_else(|| self.throw(ILLEGAL_STATE, "no continuation is mounted"))?;
        if mounted.is_thawing {
            self.continuations.borrow_mut().last_mut().expect("one is mounted").is_thawing = false;
            let chunk = mounted.continuation.get_ref(self, TAIL.offset()).expect("a started continuation has a chunk");
            let words = chunk.get_ref(self, WORDS.offset()).expect("a chunk has words");
            let bottom = self.frames().next().expect("the native has a frame").fp;
            // SAFETY: the frame at `bottom` was called from an entry frame, like the one that these words end in.
            unsafe { vm().executor().replace_frames(self, bottom, &split(words.elements(self)).0[REGISTERS..]) }
        }
        if let Some(pinned) = self.why_pinned() {
            return Ok(pinned);
        }
        let captured = self.capture(None)?;
        // SAFETY: promised by the caller.
        unsafe { self.unmount(captured, Resumption::Return, Ticket::default()) }
    }

    /// The continuation must not be pinned.
    pub(crate) fn capture(&mut self, subject: Option<Handle>) -> JResult<Captured> {
        let lock_base = self.innermost().expect("a continuation is mounted").lock_base;
        let (top, locks) = (self.header.exit_frame.get(), lock_base..self.lock_count());
        let (mut bottom, mut pinned, mut roots) = (top, Vec::new(), SmallVec::<[FrameRoot; 32]>::new());
        for frame in self.frames_of_call() {
            frame.visit_pinned(&mut |object| pinned.push(object));
            frame.visit_roots(&mut self.root_maps.borrow_mut(), &mut |root| roots.push(root));
            bottom = frame.fp;
        }
        pinned.dedup();
        // SAFETY: each frame starts with its caller's frame pointer and return address.
        while let [fp, pc] = unsafe { *(bottom as *const [usize; 2]) }
            && pc != vm().executor().entry_return_address()
        {
            bottom = fp;
        }
        let chunk = self.new_instance(WORDS.get().holder())?;
        let references = self.new_array_of(OBJECT.get(), 1 + locks.len() + roots.len() + pinned.len())?;
        let frames_end = PREAMBLE + (bottom - top) / 8;
        let words = self.new_array_of(crate::Class::primitive(BasicType::Long), frames_end + roots.len())?;

        words.write_elements(0, &[top, 0, 0, lock_base, locks.len(), roots.len()].map(|word| word as u64));
        let start = top - 8 * (PREAMBLE - REGISTERS);
        // SAFETY: this part of the stack is waiting.
        words.write_elements(REGISTERS, unsafe {
            std::slice::from_raw_parts(start as *const u64, (bottom - start) / 8)
        });
        references.set_element(0, subject);
        let mut index = 0;
        let mut save = |slot: &Cell<_>| {
            index += 1;
            // SAFETY: the slot is a root.
            references.set_element(index, unsafe { Handle::from_slot(slot) });
        };
        locks.for_each(|lock| save(self.locked_object(lock)));
        for (at, root) in (frames_end..).zip(roots) {
            root.visit(&mut save);
            words.write_elements(at, &[(root.address - top) as u64 + u64::from(root.is_wide)]);
        }
        if self.redirected_returns.borrow().range(..=bottom).next().is_some() {
            // A redirected return is found again from the state of its code.
            for frame in self.frames_of_call() {
                words.write_elements(PREAMBLE + (frame.sp - 8 - top) / 8, &[frame.pc as u64]);
            }
        }
        pinned.into_iter().for_each(|object| save(&Cell::new(object)));
        chunk.set_ref(WORDS.offset(), Some(words));
        chunk.set_ref(REFERENCES.offset(), Some(references));
        chunk.set(FILL.offset(), 1_i32);
        Ok(Captured { chunk, bottom })
    }

    /// Returns from the call that ran the continuation. Its locks go with it, still taken.
    ///
    /// # Safety
    /// As for [`Thread::yield_continuation`].
    pub(crate) unsafe fn unmount(
        &mut self,
        Captured { chunk, bottom }: Captured,
        then: Resumption,
        ticket: Ticket,
    ) -> ! {
        let mounted = self.innermost().expect("a continuation is mounted");
        let words = chunk.get_ref(self, WORDS.offset()).expect("a chunk has words");
        words.write_elements(RESUMPTION, &[then as u64]);
        words.write_elements(TICKET, &[ticket.0]);
        mounted.continuation.set_ref(TAIL.offset(), Some(chunk));
        self.reserve_locks(mounted.lock_base);
        self.forget_redirected_returns(..=bottom);
        // SAFETY: the frame at `bottom` returns to the entry frame.
        unsafe { vm().executor().replace_frames(self, bottom, &[]) }
    }

    /// What [`crate::Executor::replace_frames`] calls once the words are on the stack, below the exit frame they start
    /// with. It makes frames of them again and completes the call that they wait in.
    ///
    /// # Safety
    /// As for [`Thread::yield_continuation`].
    pub unsafe fn finish_thaw(&mut self) -> JResult<()> {
        let mark = self.handle_mark();
        let mounted = self.innermost().expect("a continuation is mounted");
        let chunk = mounted.continuation.get_ref(self, TAIL.offset()).expect("a started continuation has a chunk");
        let [words, references] =
            [&WORDS, &REFERENCES].map(|field| chunk.get_ref(self, field.offset()).expect("it is full"));
        let (frames, roots) = split(words.elements(self));
        let (preamble, frames) = frames.split_at(PREAMBLE);
        self.relocate(frames, preamble[TOP] as usize, preamble[LOCK_BASE] as usize);

        let mut saved = (0..).map(|index| references.element(self, index));
        let subject = saved.next().flatten();
        saved.by_ref().take(preamble[LOCK_COUNT] as usize).flatten().for_each(|object| self.push_lock(object));
        use Resumption::*;
        let then = [Return, EnterMonitor, EndWait, Reenter, ReenterUnnotified][preamble[RESUMPTION] as usize];
        let ticket = Ticket(preamble[TICKET]);
        let top = self.header.exit_frame.get();
        for (&place, object) in roots.iter().zip(saved) {
            let root = FrameRoot { address: top + (place & !1) as usize, is_wide: place & 1 != 0 };
            root.visit(|slot| slot.set(object.map_or(Ref::NULL, Handle::current)));
        }
        [&WORDS, &REFERENCES].into_iter().for_each(|field| chunk.set_ref(field.offset(), None));
        chunk.set(FILL.offset(), 0_i32);
        // SAFETY: promised by the caller.
        let outcome = subject.map_or(Ok(()), |monitor| unsafe { self.resume_in_monitor(monitor, then, ticket) });
        self.release_handles(mark);
        outcome
    }

    /// Corrects the frame pointers, lock bases and returns in the copy of `words` that lies at the exit frame.
    fn relocate(&self, words: &[u64], old_top: usize, old_lock_base: usize) {
        let top = self.header.exit_frame.get();
        let lock_shift = (self.lock_count().wrapping_sub(old_lock_base).wrapping_mul(size_of::<LockEntry>())) as u32;
        let moved = |address: usize| address - words.as_ptr() as usize + top;
        for frame in frames_in(words, old_top) {
            let frame = Frame { fp: moved(frame.fp), sp: moved(frame.sp), ..frame };
            // SAFETY: the callee's frame starts with this frame's pointer, and a template frame has a header.
            unsafe {
                *((frame.sp - 16) as *mut usize) = frame.fp;
                if !frame.is_optimized() {
                    let header =
                        &mut *(frame.fp.wrapping_add_signed(frame::HEADER_OFFSET as isize) as *mut TemplateHeader);
                    header.lock_base = header.lock_base.wrapping_add(lock_shift);
                }
            }
            // Optimized code that called the runtime expects its registers back, and they were not kept.
            if frame.is_optimized() && (!frame.calls_java || vm().code.find(frame.pc).is_invalid()) {
                self.redirect_return(frame, *vm().code.lazy_deoptimization.get().expect("optimized code exists"));
            }
        }
    }

    /// The methods in progress in a continuation that is off the stack, innermost first. Handles keep their classes loaded.
    pub fn frozen_activations(&self, continuation: Handle) -> Vec<Activation> {
        let chunk = continuation.get_ref(self, TAIL.offset());
        let Some(words) = chunk.and_then(|chunk| chunk.get_ref(self, WORDS.offset())) else { return Vec::new() };
        let words = words.elements::<u64>(self);
        let frames = frames_in(&split(words).0[PREAMBLE..], words[TOP] as usize);
        let frames = frames.filter(|frame| !frame.template().is_some_and(TemplateFrame::is_replaced));
        let activations = frames.flat_map(Frame::activations).filter(|at| at.method != YIELD.get());
        activations.inspect(|at| _ = self.local(at.method.holder().mirror())).collect()
    }
}
