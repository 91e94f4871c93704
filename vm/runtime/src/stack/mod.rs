//! The one frame walker, which serves the collector, exceptions, stack traces and deoptimization.

mod code;
pub(crate) mod continuation;
mod roots;
mod template;
mod unwind;

use std::ops::Range;

use ijen_abi::{Ref, region};
use smallvec::SmallVec;

pub use code::{CodeTable, Landing, OptimizedCode};
pub use continuation::Pinned;
pub(crate) use continuation::{Mounted, Resumption};
pub(crate) use roots::RootMaps;
pub use template::TemplateFrame;
pub use unwind::{Catch, unwind};

use crate::{MethodRef, ThreadState, vm};

/// One Java method in progress. An optimized frame holds one for each method inlined at its current call.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Activation {
    pub method: MethodRef,
    pub bci: u32,
}

/// A frame of Java code. It is valid until its thread returns to it.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub fp: usize,
    /// The stack pointer at the call that the frame is waiting in.
    pub sp: usize,
    /// That call's true return address.
    pub pc: usize,
    /// Whether the callee is a Java method, as opposed to the runtime.
    pub calls_java: bool,
}

fn contains(range: Range<usize>, pc: usize) -> bool {
    range.contains(&pc.wrapping_sub(region::base()))
}

impl Frame {
    #[inline]
    pub fn is_optimized(self) -> bool {
        contains(region::OPTIMIZED_CODE, self.pc)
    }

    #[inline]
    pub fn template(self) -> Option<TemplateFrame> {
        // SAFETY: every Java frame that is not optimized has the template layout.
        (!self.is_optimized()).then(|| unsafe { TemplateFrame::at(self.fp) })
    }

    /// Whether a template frame runs the interpreter, or has no bytecode.
    pub fn is_interpreted(self) -> bool {
        contains(region::STUB_CODE, self.pc)
    }

    /// A call of an abstract method has a frame, but never started.
    pub fn started_activations(self) -> impl Iterator<Item = Activation> {
        self.activations().into_iter().filter(|activation| !activation.method.access.is_abstract())
    }

    /// A reference argument of the activation at `depth`, which the method must keep alive and never assign.
    pub fn reference_argument(self, depth: usize, local: u32) -> Ref {
        match self.template() {
            Some(frame) => frame.reference_slot(local).get(),
            None => vm().code.find(self.pc).reference_local(self, depth, local),
        }
    }

    /// Innermost first.
    pub fn activations(self) -> SmallVec<[Activation; 4]> {
        match self.template() {
            Some(frame) => smallvec::smallvec![Activation { method: frame.method(), bci: frame.bci().unwrap_or(0) }],
            None => vm().code.find(self.pc).activations(self.pc),
        }
    }
}

/// The frames of a thread that is in the runtime, innermost first.
#[derive(Clone)]
pub struct Frames<'a> {
    thread: &'a ThreadState,
    /// The frame pointer of the next frame's callee, or zero at the end.
    callee: usize,
    calls_java: bool,
    /// How many entry frames lie beyond.
    entries_left: usize,
    entry_return_address: usize,
}

enum Step {
    Java(Frame),
    Entry { fp: usize },
}

impl Frames<'_> {
    #[inline(always)]
    fn step(&mut self) -> Option<Step> {
        while self.callee != 0 {
            // SAFETY: every frame starts with its caller's frame pointer and return address.
            let [fp, pc] = unsafe { *(self.callee as *const [usize; 2]) };
            if pc == self.entry_return_address {
                self.entries_left -= 1;
                (self.callee, self.calls_java) = (self.thread.outer_exit_frames.borrow()[self.entries_left], false);
                return Some(Step::Entry { fp });
            }
            let pc = self.thread.redirected_return(fp).unwrap_or(pc);
            let frame = Frame { fp, sp: self.callee + 16, pc, calls_java: self.calls_java };
            (self.callee, self.calls_java) = (fp, true);
            if !frame.template().is_some_and(TemplateFrame::is_replaced) {
                return Some(Step::Java(frame));
            }
        }
        None
    }
}

impl Iterator for Frames<'_> {
    type Item = Frame;

    #[inline]
    fn next(&mut self) -> Option<Frame> {
        loop {
            if let Step::Java(frame) = self.step()? {
                return Some(frame);
            }
        }
    }
}

impl ThreadState {
    /// For the calling thread, or for any while the world is stopped.
    pub fn frames(&self) -> Frames<'_> {
        Frames {
            thread: self,
            callee: self.header.exit_frame.get(),
            calls_java: false,
            entries_left: self.outer_exit_frames.borrow().len(),
            entry_return_address: vm().executor().entry_return_address(),
        }
    }

    /// Those of the current `java.lang.Thread`: a virtual thread's do not include its carrier's.
    pub fn own_frames(&self) -> impl Iterator<Item = Frame> {
        let (mut frames, carrier) = (self.frames(), self.carrier_entries());
        std::iter::from_fn(move || frames.next().filter(|_| carrier.is_none_or(|depth| frames.entries_left > depth)))
    }

    /// Those of the platform thread, which leave out those of a virtual thread that it carries.
    pub fn carrier_frames(&self) -> impl Iterator<Item = Frame> {
        self.frames().skip(self.carrier_entries().map_or(0, |_| self.own_frames().count()))
    }

    /// Those of the current `java.lang.Thread`, innermost first.
    pub fn activations(&self) -> impl Iterator<Item = Activation> {
        self.own_frames().flat_map(Frame::started_activations)
    }

    /// Makes an optimized frame's callee return to `stub`. The walker goes on seeing the true address.
    pub fn redirect_return(&self, frame: Frame, stub: usize) {
        self.redirected_returns.borrow_mut().entry(frame.fp).or_insert(frame.pc);
        // SAFETY: the return address lies just below the stack pointer of the call.
        unsafe { *((frame.sp - 8) as *mut usize) = stub };
    }

    /// The true return address into the frame, if it has been redirected.
    #[inline]
    pub fn redirected_return(&self, fp: usize) -> Option<usize> {
        self.redirected_returns.borrow().get(&fp).copied()
    }

    /// To be called when a redirected frame goes away.
    pub fn forget_redirected_return(&self, fp: usize) -> Option<usize> {
        self.redirected_returns.borrow_mut().remove(&fp)
    }

    /// The same for all frames in a part of the stack. Its time does not grow with the frames that stay.
    fn forget_redirected_returns(&self, frames: impl std::ops::RangeBounds<usize>) {
        self.redirected_returns.borrow_mut().extract_if(frames, |_, _| true).for_each(drop);
    }
}
