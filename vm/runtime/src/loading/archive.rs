//! The arena that outlives the process, for the classes of the JDK's three loaders.
//!
//! It lies at the same offsets in every run, so saving and restoring it are plain copies. A restored class is *dormant*:
//! no loader knows it until one is about to define the very same class, which `class/revive.rs` then takes instead.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use ijen_abi::{InitState, Meta, MetaSlice, region};
use ijen_heap::HUGE_PAGE;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::loader::Role;
use crate::{Arena, Class, ClassRef, Loader, MethodRef, Name, Thread, vm};

/// The rest is for what the classes that are already in still need.
const FULL_AT: usize = (region::ARCHIVE.end - region::ARCHIVE.start) / 4 * 3;
/// Saving pays once this share of the entries is new.
const ENTRIES_PER_NEW_ONE: usize = 64;

#[derive(Clone, Copy)]
struct Listed {
    role: Role,
    class: ClassRef,
}

/// The last thing in a saved archive.
#[repr(align(8))]
struct Contents {
    classes: MetaSlice<Listed>,
    stand_ins: MetaSlice<MethodRef>,
    notes: MetaSlice<[Name; 2]>,
}

#[derive(Default)]
struct Index {
    /// A later class supersedes an earlier one of its name.
    classes: Vec<Listed>,
    dormant: FxHashMap<(Role, &'static [u8]), ClassRef>,
    /// The methods in dispatch tables that no class declares.
    stand_ins: Vec<MethodRef>,
    notes: Vec<[Name; 2]>,
    notes_by_key: FxHashMap<&'static [u8], Name>,
    /// How many of the entries a file has.
    saved: usize,
    /// How many classes this run has defined or revived.
    used: usize,
}

impl Index {
    fn entries(&self) -> usize {
        self.classes.len() + self.notes.len()
    }
}

/// What is best done with the archive's file.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Upkeep {
    Keep,
    Save,
    /// Most of it is for classes that have been replaced or are no longer used.
    Discard,
}

pub struct Archive {
    is_open: AtomicBool,
    arena: Arena,
    index: Mutex<Index>,
}

impl Archive {
    pub(crate) fn new() -> Archive {
        Archive { is_open: false.into(), arena: Arena::over(region::ARCHIVE), index: Mutex::default() }
    }

    /// Starts archiving, before any class is loaded. `restore` is given zeroed room and returns how much it has filled.
    ///
    /// # Safety
    /// It fills in nothing, or what this build saved with this JDK and the same rules for parsing and verifying.
    pub unsafe fn open(&self, restore: impl FnOnce(&mut [u8]) -> usize) {
        assert!(!self.is_open.swap(true, Ordering::Relaxed), "an archive is opened once");
        let start = region::address(region::ARCHIVE.start as u32);
        if !ijen_heap::open_offsets(region::ARCHIVE) {
            return;
        }
        // SAFETY: the range is open, and nothing has been allocated in it. The arena opens what it needs again.
        let length = unsafe {
            let length = restore(std::slice::from_raw_parts_mut(start as *mut u8, region::ARCHIVE.len()));
            let unused = region::ARCHIVE.start + length.next_multiple_of(HUGE_PAGE)..region::ARCHIVE.end;
            ijen_heap::close_offsets(unused);
            length
        };
        let Some(offset) = length.checked_sub(size_of::<Contents>()) else { return };
        let first = self.arena.allocate(length);
        // SAFETY: promised by the caller.
        let contents = unsafe { Meta::<Contents>::from_id(first + offset as u32) }.expect("not at zero");
        let index = &mut *self.index.lock();
        (index.classes, index.notes) = (contents.classes.to_vec(), contents.notes.to_vec());
        index.stand_ins = contents.stand_ins.to_vec();
        index.saved = index.entries();
        index.notes_by_key.extend(index.notes.iter().map(|&[key, value]| (key.as_slice(), value)));
        index.dormant.extend(index.classes.iter().map(|&Listed { role, class }| {
            // A profile may name the class before it is revived.
            class.header.state.store(InitState::Loaded as u8, Ordering::Relaxed);
            ((role, class.name.as_slice()), class)
        }));
        index.stand_ins.iter().for_each(|method| method.forget_last_run());
    }

    /// Whether the class or member with this id has it in later runs too, and never means another.
    #[inline]
    pub fn holds(id: u32) -> bool {
        region::ARCHIVE.contains(&(id as usize))
    }

    /// `None` if the archive is not in use or is full.
    pub(crate) fn arena_with_room(&self) -> Option<&Arena> {
        let has_room = || self.arena.used_of_range(region::ARCHIVE).is_some_and(|used| used < FULL_AT);
        (self.is_open.load(Ordering::Relaxed) && has_room()).then_some(&self.arena)
    }

    pub(crate) fn dormant(&self, loader: &Loader, name: &[u8]) -> Option<ClassRef> {
        let dormant: &FxHashMap<(Role, &[u8]), ClassRef> = &self.index.lock().dormant;
        dormant.get(&(loader.role()?, name)).copied()
    }

    /// Only one thread gets a dormant class.
    pub(crate) fn claim(&self, loader: &Loader, class: ClassRef) -> bool {
        let index = &mut *self.index.lock();
        let is_claimed = loader.role().and_then(|role| index.dormant.remove(&(role, class.name.as_slice()))).is_some();
        index.used += usize::from(is_claimed);
        is_claimed
    }

    /// For a class that has just been defined from its class file.
    pub(crate) fn list(&self, class: ClassRef) {
        if let Some(role) = class.loader().role().filter(|_| Archive::holds(class.id())) {
            let index = &mut *self.index.lock();
            index.classes.push(Listed { role, class });
            index.used += 1;
        }
    }

    pub(crate) fn list_stand_in(&self, method: MethodRef) {
        if Archive::holds(method.id()) {
            self.index.lock().stand_ins.push(method);
        }
    }

    /// What the library has noted under `key`, in this run or an earlier one.
    pub fn note(&self, key: &[u8]) -> Option<&'static [u8]> {
        self.index.lock().notes_by_key.get(key).map(|value| value.as_slice())
    }

    pub fn add_note(&self, key: &[u8], value: &[u8]) {
        let Some(arena) = self.arena_with_room() else { return };
        let (index, [key, value]) = (&mut *self.index.lock(), [key, value].map(|bytes| arena.copy(bytes)));
        index.notes.push([key, value]);
        index.notes_by_key.insert(key.as_slice(), value);
    }

    pub fn upkeep(&self) -> Upkeep {
        let index = self.index.lock();
        match index.entries() - index.saved {
            new if new * ENTRIES_PER_NEW_ONE <= index.saved => Upkeep::Keep,
            _ if index.classes.len() > 2 * index.used => Upkeep::Discard,
            _ => Upkeep::Save,
        }
    }
}

impl Class {
    /// Where what belongs to the class in every run is kept.
    pub(crate) fn lasting_arena(&self) -> &'static Arena {
        if Archive::holds(self.link().id()) { &vm().archive.arena } else { self.cohort().arena() }
    }
}

impl Thread {
    /// Shows `write` the archive's bytes, unless it has overflowed.
    pub fn save_archive(&mut self, write: impl FnOnce(&mut dyn io::Read)) {
        self.stop_the_world(|_| {
            let (arena, index) = (&vm().archive.arena, &mut *vm().archive.index.lock());
            let linked = index.classes.iter().filter(|listed| listed.class.state() > InitState::Loaded);
            let methods = linked.flat_map(|listed| listed.class.methods.as_slice());
            for profile in methods.filter_map(|method| method.profile()) {
                profile.prepare_for_saving(|class| !Archive::holds(class));
            }
            let (classes, stand_ins) = (arena.copy(&index.classes), arena.copy(&index.stand_ins));
            let contents = arena.put(Contents { classes, stand_ins, notes: arena.copy(&index.notes) });
            index.saved = index.entries();
            if arena.used_of_range(region::ARCHIVE).is_some() {
                write(&mut Bytes(region::ARCHIVE.start..contents.id() as usize + size_of::<Contents>()));
            }
        });
    }
}

/// Reads these offsets of the region.
struct Bytes(std::ops::Range<usize>);

impl io::Read for Bytes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.0.len());
        // SAFETY: the range is mapped. Compiler threads may still write to it, but only what reviving resets.
        unsafe { buffer.as_mut_ptr().copy_from(region::address(self.0.start as u32) as *const u8, length) };
        self.0.start += length;
        Ok(length)
    }
}
