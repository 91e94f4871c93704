//! Where a method's branch and type counts lie.

use std::sync::atomic::{AtomicU8, AtomicU32, Ordering};

use ijen_abi::{BranchProfile, MetaSlice, TypeProfile};
use ijen_classfile::{Instruction, InvokeKind, decode, instructions};

use crate::Method;

#[derive(Clone, Copy)]
struct Site {
    bci: u32,
    first_cell: u32,
}

/// One run of cells per profiled instruction, laid out as `ijen_abi` says.
pub struct Profile {
    bytecode: MetaSlice<u8>,
    sites: MetaSlice<Site>,
    cells: MetaSlice<AtomicU32>,
    /// The highest [`Heat`] so far.
    heat: AtomicU8,
    /// What that was when the archive was last saved.
    saved_heat: AtomicU8,
}

/// How far the executor's policy has taken a method.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Heat {
    Warm,
    /// To the end of its profiling window.
    Profiled,
    Optimized,
}

#[derive(PartialEq)]
enum SiteKind {
    Branch,
    Type,
    Switch { cases: usize },
}

impl SiteKind {
    fn of(instruction: Instruction) -> Option<SiteKind> {
        use Instruction::*;
        match instruction {
            If(..) | IfIntCompare(..) | IfRefCompare(..) | IfNull(..) => Some(SiteKind::Branch),
            Invoke(InvokeKind::Virtual | InvokeKind::Interface, _)
            | CheckCast(_)
            | InstanceOf(_)
            | ArrayStore(ijen_classfile::BasicType::Reference) => Some(SiteKind::Type),
            Switch(switch) => Some(SiteKind::Switch { cases: switch.case_count() }),
            _ => None,
        }
    }

    fn cells(&self) -> usize {
        match self {
            SiteKind::Branch => size_of::<BranchProfile>() / 4,
            SiteKind::Type => size_of::<TypeProfile>() / 4,
            SiteKind::Switch { cases } => cases + 1,
        }
    }
}

impl Profile {
    fn site(&self, bci: u32) -> Option<(SiteKind, &'static [AtomicU32])> {
        let site = self.sites[self.sites.binary_search_by_key(&bci, |site| site.bci).ok()?];
        let kind = SiteKind::of(decode(&self.bytecode, bci).0)?;
        let cells = &self.cells.as_slice()[site.first_cell as usize..][..kind.cells()];
        Some((kind, cells))
    }

    /// The region offset of the cells of the instruction at `bci`, for generated code.
    pub fn offset(&self, bci: u32) -> Option<u32> {
        let site = self.sites[self.sites.binary_search_by_key(&bci, |site| site.bci).ok()?];
        Some(self.cells.start() + 4 * site.first_cell)
    }

    pub fn branch(&self, bci: u32) -> Option<&'static BranchProfile> {
        let (kind, cells) = self.site(bci)?;
        // SAFETY: the struct is this many `AtomicU32`s.
        (kind == SiteKind::Branch).then(|| unsafe { &*cells.as_ptr().cast() })
    }

    pub fn types(&self, bci: u32) -> Option<&'static TypeProfile> {
        let (kind, cells) = self.site(bci)?;
        // SAFETY: the struct is this many `AtomicU32`s.
        (kind == SiteKind::Type).then(|| unsafe { &*cells.as_ptr().cast() })
    }

    /// One count per case, then the default's.
    pub fn switch(&self, bci: u32) -> Option<&'static [AtomicU32]> {
        self.site(bci).filter(|(kind, _)| matches!(kind, SiteKind::Switch { .. })).map(|(_, cells)| cells)
    }

    /// The count of the busiest branch, case or receiver.
    pub fn largest_count(&self) -> u32 {
        let counts = |site: &Site| match (self.types(site.bci), self.site(site.bci)) {
            (Some(types), _) => &types.counts[..],
            (None, cells) => cells.map_or(&[][..], |(_, cells)| cells),
        };
        self.sites.iter().flat_map(counts).map(|count| count.load(Ordering::Relaxed)).max().unwrap_or(0)
    }

    /// The instructions that have cells.
    pub fn bcis(&self) -> impl Iterator<Item = u32> {
        self.sites.iter().map(|site| site.bci)
    }

    pub fn record_heat(&self, heat: Heat) {
        self.heat.fetch_max(heat as u8, Ordering::Relaxed);
    }

    /// How far earlier runs have taken the method.
    pub fn saved_heat(&self) -> Heat {
        [Heat::Warm, Heat::Profiled, Heat::Optimized][usize::from(self.saved_heat.load(Ordering::Relaxed))]
    }

    /// Starts afresh if a class id that the next run will not know has been counted: without it, the rest would mislead.
    pub(crate) fn prepare_for_saving(&self, is_lost: impl Fn(u32) -> bool) {
        let classes = self.bcis().filter_map(|bci| self.types(bci)).flat_map(|types| &types.classes);
        if classes.map(|class| class.load(Ordering::Relaxed)).any(|class| class != 0 && is_lost(class)) {
            self.cells.iter().for_each(|cell| cell.store(0, Ordering::Relaxed));
            self.heat.store(Heat::Warm as u8, Ordering::Relaxed);
        }
        self.saved_heat.store(self.heat.load(Ordering::Relaxed), Ordering::Relaxed);
    }

    /// Frees the rows of the type profiles whose class ids are gone.
    pub(crate) fn forget_classes(&self, is_gone: impl Fn(u32) -> bool) {
        for types in self.bcis().filter_map(|bci| self.types(bci)) {
            for (class, count) in types.classes.iter().zip(&types.counts) {
                if is_gone(class.load(Ordering::Relaxed)) {
                    class.store(0, Ordering::Relaxed);
                    count.store(0, Ordering::Relaxed);
                }
            }
        }
    }
}

impl Method {
    pub fn profile(&self) -> Option<&'static Profile> {
        self.profile.load().map(|profile| profile.get())
    }

    pub fn profile_or_new(&self) -> &'static Profile {
        self.profile().unwrap_or_else(|| {
            let (mut sites, mut cells) = (Vec::new(), 0);
            for (bci, instruction) in instructions(self.bytecode()) {
                if let Some(kind) = SiteKind::of(instruction) {
                    sites.push(Site { bci, first_cell: cells as u32 });
                    cells += kind.cells();
                }
            }
            let arena = self.holder().lasting_arena();
            let (sites, cells) = (arena.copy(&sites), arena.cells(cells));
            let profile =
                Profile { bytecode: self.body().bytecode, sites, cells, heat: 0.into(), saved_heat: 0.into() };
            self.profile.publish(arena.put(profile)).get()
        })
    }
}
