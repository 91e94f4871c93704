//! Finished machine code, with the tables that describe its frame at every call.

use std::ops::Range;

use ijen_optimizer::ir::{ClassId, Constant, Continuation, MethodId, Reason, Type, VirtualField};

/// The bytes that each home takes.
pub(crate) const HOME_SIZE: u32 = 8;

/// One method's code and tables.
#[derive(Default)]
pub struct Code {
    /// The addresses of the instructions. The first is the entry.
    pub range: Range<usize>,
    /// How far the stack pointer is below the frame pointer.
    pub frame_size: u32,
    /// Where the first home lies, relative to the frame pointer.
    pub(crate) homes_offset: i32,
    /// Sorted by return address.
    pub(crate) sites: Vec<Site>,
    pub(crate) scopes: Vec<Scope>,
    /// The runs that sites and scopes name: of homes and of indices into `locations`.
    pub(crate) lists: Vec<u32>,
    pub(crate) locations: Vec<Location>,
}

/// A call during which the frame may be looked at, or a trap that deoptimizes it.
#[derive(Clone, Debug)]
pub struct Site {
    /// The end of the instruction, relative to the start of the code.
    pub return_offset: u32,
    /// The innermost method. There is none while an exception leaves the frame.
    pub scope: Option<ScopeId>,
    pub landing: Landing,
    pub returned: Returned,
    /// What a trap stands for. One without a reason follows a countdown.
    pub reason: Option<Reason>,
    pub(crate) references: Range<u32>,
}

/// What becomes of a frame when its call throws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Landing {
    Drop,
    Deoptimize,
    /// It goes on here, relative to the start of the code.
    Pad(u32),
}

/// Where the result of a call is when it returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Returned {
    Register(Type),
    Thread(Type),
}

/// Names a [`Scope`] of one piece of code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScopeId(pub(crate) u32);

/// One template frame that an optimized frame stands for.
#[derive(Clone, Debug)]
pub struct Scope {
    pub method: MethodId,
    pub bci: u32,
    /// How an innermost scope goes on. `None` in the prologue, before a synchronized method has its lock.
    pub continuation: Option<Continuation>,
    pub parent: Option<ScopeId>,
    /// The objects that an innermost scope and its parents refer to but that were never allocated.
    pub removed: Box<[Removed]>,
    /// The locals, then the stack, then the objects of the locks, oldest first.
    pub(crate) slots: Range<u32>,
    pub(crate) locals: u16,
    pub(crate) stack: u16,
    /// A bit for each lock on a real object that the code did not take, the oldest lowest.
    pub untaken_locks: u32,
}

/// An object that escape analysis removed.
#[derive(Clone, Debug)]
pub struct Removed {
    /// What [`Location::Removed`] calls it.
    pub name: u32,
    pub class: ClassId,
    pub length: Option<u32>,
    pub fields: Box<[VirtualField<Location>]>,
}

/// Where deoptimization finds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Constant(Constant),
    /// See [`Code::home_offset`].
    Home(u32, Type),
    /// The `I32` in a home, plus a constant.
    Sum(u32, i32),
    Removed(u32),
}

impl Code {
    pub fn site_at(&self, return_address: usize) -> Option<&Site> {
        let offset = u32::try_from(return_address.checked_sub(self.range.start)?).ok()?;
        self.sites.binary_search_by_key(&offset, |site| site.return_offset).ok().map(|index| &self.sites[index])
    }

    /// Where a home lies, relative to the frame pointer.
    pub fn home_offset(&self, home: u32) -> i32 {
        self.homes_offset + (home * HOME_SIZE) as i32
    }

    /// The offsets from the frame pointer of the live references, each a 64-bit offset in the region.
    pub fn references(&self, site: &Site) -> impl Iterator<Item = i32> {
        self.list(&site.references).iter().map(|&home| self.home_offset(home))
    }

    /// The frames at a site, innermost first.
    pub fn scopes(&self, site: &Site) -> impl Iterator<Item = &Scope> {
        let scope = |id: Option<ScopeId>| id.map(|id| &self.scopes[id.0 as usize]);
        std::iter::successors(scope(site.scope), move |inner| scope(inner.parent))
    }

    /// The locals, the stack and the locks of a scope. Locals past the end are dead.
    pub fn slots(&self, scope: &Scope) -> [Vec<Location>; 3] {
        let (locals, rest) = self.list(&scope.slots).split_at(scope.locals.into());
        let (stack, locks) = rest.split_at(scope.stack.into());
        [locals, stack, locks].map(|part| part.iter().map(|&index| self.locations[index as usize]).collect())
    }

    fn list(&self, range: &Range<u32>) -> &[u32] {
        &self.lists[range.start as usize..range.end as usize]
    }
}
