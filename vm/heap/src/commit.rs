//! Commits the memory that the heap is about to grow into, on a processor that the program may be leaving idle.

use std::ops::Range;
use std::sync::{Arc, Weak};
use std::thread::Builder;

use crate::gang::HELPER_STACK;
use crate::mapping::{self, HUGE_PAGE};

/// Its thread ends at the next page when it is dropped. Nothing waits for that, since committing changes no contents.
pub struct Committer {
    _wanted: Arc<()>,
}

impl Committer {
    /// The program is filling eden meanwhile, so its pages come first, and from the far end.
    pub fn start(eden: Range<usize>, old: Range<usize>) -> Option<Committer> {
        let mut pages = eden.step_by(HUGE_PAGE).rev().chain(old.step_by(HUGE_PAGE)).peekable();
        pages.peek()?;
        let wanted = Arc::new(());
        let observer: Weak<()> = Arc::downgrade(&wanted);
        let commit = move || pages.take_while(|_| observer.strong_count() > 0).for_each(mapping::commit);
        Builder::new().name("committer".into()).stack_size(HELPER_STACK).spawn(commit).ok()?;
        Some(Committer { _wanted: wanted })
    }
}
