//! Finds the handler of the pending exception.
//!
//! The search may load classes and so collect. No frame is given up until it is over, so the walker sees the same stack
//! throughout.

use std::sync::atomic::Ordering;

use super::{Frame, Landing, Step, TemplateFrame};
use crate::resolve::peek_class;
use crate::{ClassRef, Thread, vm};

/// Where execution goes on. The exception stays in the thread until the code there takes it.
#[derive(Clone, Copy, Debug)]
pub enum Catch {
    Template {
        frame: TemplateFrame,
        handler: u32,
    },
    /// The address is a landing pad or the lazy deoptimization stub.
    Optimized {
        fp: usize,
        sp: usize,
        address: usize,
    },
    /// Back to the Rust code that called Java.
    Entry {
        fp: usize,
    },
}

/// Releases the locks of the frames that it leaves behind.
pub fn unwind(thread: &mut Thread) -> Catch {
    let mut frames = thread.state().frames();
    loop {
        let (fp, catch) = match frames.step().expect("Java code is called through an entry frame") {
            Step::Entry { fp } => (fp, Some(Catch::Entry { fp })),
            Step::Java(frame) => match frame.template() {
                Some(template) => (frame.fp, thread.scope(|thread| catch_in_template(thread, template))),
                None => (frame.fp, catch_in_optimized(thread, frame)),
            },
        };
        if let Some(catch) = catch {
            thread.forget_redirected_returns(..fp);
            return catch;
        }
    }
}

fn catch_in_optimized(thread: &Thread, frame: Frame) -> Option<Catch> {
    let address = match vm().code.find(frame.pc).landing(frame.pc) {
        Landing::None => return None,
        Landing::Pad(address) if thread.redirected_return(frame.fp).is_none() => address,
        _ => {
            let stub = *vm().code.lazy_deoptimization.get().expect("the stub exists before optimized code does");
            thread.redirect_return(frame, stub);
            stub
        }
    };
    Some(Catch::Optimized { fp: frame.fp, sp: frame.sp, address })
}

fn catch_in_template(thread: &mut Thread, frame: TemplateFrame) -> Option<Catch> {
    let (method, bci) = (frame.method(), frame.bci()?);
    method.exception_seen.store(true, Ordering::Relaxed);
    let mut covering = method.handlers().iter().filter(|handler| handler.covers(bci));
    if let Some(handler) = covering.find(|handler| catches(thread, method.holder(), handler.catch_type)) {
        return Some(Catch::Template { frame, handler: handler.handler.into() });
    }
    if method.uses_locks() {
        // An unbalanced frame throws `IllegalMonitorStateException` instead.
        let _ = thread.leave_locks(frame);
    }
    None
}

/// If the catch type fails to resolve, that error takes the exception's place for the handlers that follow.
fn catches(thread: &mut Thread, from: ClassRef, catch_type: u16) -> bool {
    if catch_type == 0 {
        return true;
    }
    let exception = thread.pending_exception().expect("an exception is being thrown");
    let class = peek_class(from, catch_type).or_else(|| {
        thread.header.exception.take();
        let class = thread.with_extra_stack(|thread| thread.resolve_class(from, catch_type)).ok()?;
        thread.throw_object(exception);
        Some(class)
    });
    class.is_some_and(|class| exception.is_instance(class))
}
