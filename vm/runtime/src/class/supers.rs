//! The tables that make every subtype check take constant time: a display, and a perfect hash of the rest.

use std::sync::atomic::{AtomicU8, AtomicU32};

use ijen_abi::{ClassHeader, DISPLAY_DEPTH, InitState, Layout, Ref, SecondarySuper, region};

use crate::{Arena, Class, ClassRef};

impl Class {
    /// Whether an instance of this class is one of `other`.
    #[inline]
    pub fn is_subtype_of(&self, other: ClassRef) -> bool {
        match self.header.display.get(other.header.depth as usize) {
            Some(&id) => id == other.id(),
            // SAFETY: the slot lies in the table, and its class never changes.
            None => unsafe { (*self.secondary_slot(other)).class == other.id() },
        }
    }

    #[inline]
    pub(super) fn secondary_slot(&self, other: ClassRef) -> *mut SecondarySuper {
        let table = region::address(self.header.secondary_supers) as *mut SecondarySuper;
        let distance = SecondarySuper::group(other.id()) | self.header.secondary_groups;
        // SAFETY: the multipliers lie just below the table.
        let multiplier = unsafe { table.byte_offset(distance as isize).cast::<u32>().read() };
        table.wrapping_add((other.id().wrapping_mul(multiplier) >> self.header.secondary_shift) as usize)
    }

    pub(super) fn is_secondary(&self) -> bool {
        self.header.depth as usize == DISPLAY_DEPTH
    }
}

/// `parent` is the type whose display the class extends; `secondary` are its other supertypes.
pub(super) fn new_header(
    arena: &Arena,
    id: u32,
    layout: Layout,
    parent: Option<ClassRef>,
    is_interface_like: bool,
    secondary: &[ClassRef],
) -> ClassHeader {
    let mut display = parent.map_or([0; DISPLAY_DEPTH], |parent| parent.header.display);
    let depth = parent.map_or(0, |parent| parent.header.depth as usize + 1);
    let depth = if is_interface_like { DISPLAY_DEPTH } else { depth.min(DISPLAY_DEPTH) };
    let mut ids: Vec<u32> = secondary.iter().map(|class| class.id()).collect();
    match display.get_mut(depth) {
        Some(slot) => *slot = id,
        None => ids.push(id),
    }
    let hash = PerfectHash::of(&ids);
    let slots = hash.slots.iter().flat_map(|&class| [class, 0]);
    let words: Vec<u32> = hash.multipliers.iter().copied().chain(slots).collect();
    let multiplier_bytes = size_of_val(&hash.multipliers[..]) as u32;
    ClassHeader {
        layout,
        display,
        depth: depth as u32,
        superclass: parent.filter(|_| !is_interface_like).map_or(0, |parent| parent.id()),
        secondary_supers: arena.copy(&words).start() + multiplier_bytes,
        secondary_groups: -(multiplier_bytes as i32),
        secondary_shift: hash.shift,
        component: 0,
        array_class: AtomicU32::new(0),
        mirror: Ref::NULL,
        state: AtomicU8::new(InitState::Loaded as u8),
        has_finalizer: false,
    }
}

/// Distinct ids, each in a slot of its own. It takes room in proportion to their number.
struct PerfectHash {
    /// By group.
    multipliers: Vec<u32>,
    /// An id, or zero.
    slots: Vec<u32>,
    shift: u32,
}

impl PerfectHash {
    const SLOTS_PER_GROUP: usize = 4;
    const TRIES_PER_GROUP: usize = 64;

    fn of(ids: &[u32]) -> PerfectHash {
        let smallest = ids.len().next_power_of_two().ilog2().max(1);
        let found = (smallest..u32::BITS).find_map(|bits| PerfectHash::with_size(ids, bits));
        found.expect("a large enough table separates distinct ids")
    }

    fn with_size(ids: &[u32], bits: u32) -> Option<PerfectHash> {
        // Two multipliers keep the slots above them aligned.
        let groups = ((1 << bits) / Self::SLOTS_PER_GROUP).max(2);
        let mut hash = PerfectHash { multipliers: vec![0; groups], slots: vec![0; 1 << bits], shift: u32::BITS - bits };
        let mut ids = ids.to_vec();
        ids.sort_unstable_by_key(|&id| group_index(id, groups));
        let mut members: Vec<&[u32]> =
            ids.chunk_by(|&a, &b| group_index(a, groups) == group_index(b, groups)).collect();
        // The large groups are the hard ones to place, so they get the empty table.
        members.sort_by_key(|group| std::cmp::Reverse(group.len()));
        for group in members {
            let next = |multiplier: &u32| Some(multiplier.wrapping_mul(0x2C92_77B5).wrapping_add(0xAC56_4B06) | 1);
            let mut candidates = std::iter::successors(Some(0x85EB_CA6B), next).take(Self::TRIES_PER_GROUP);
            let multiplier = candidates.find(|&multiplier| hash.try_place(group, multiplier))?;
            hash.multipliers[group_index(group[0], groups)] = multiplier;
        }
        Some(hash)
    }

    /// Places all of the ids or none.
    fn try_place(&mut self, ids: &[u32], multiplier: u32) -> bool {
        let shift = self.shift;
        let slot_of = |id: u32| (id.wrapping_mul(multiplier) >> shift) as usize;
        for (placed, &id) in ids.iter().enumerate() {
            if self.slots[slot_of(id)] != 0 {
                ids[..placed].iter().for_each(|&id| self.slots[slot_of(id)] = 0);
                return false;
            }
            self.slots[slot_of(id)] = id;
        }
        true
    }
}

fn group_index(id: u32, groups: usize) -> usize {
    (SecondarySuper::group(id) as usize >> SecondarySuper::GROUP_SCALE) % groups
}

/// The classes in order, each once.
pub(super) fn distinct(classes: impl IntoIterator<Item = ClassRef>) -> Vec<ClassRef> {
    let mut seen = rustc_hash::FxHashSet::default();
    classes.into_iter().filter(|&class| seen.insert(class)).collect()
}

#[cfg(test)]
mod tests {
    use super::{PerfectHash, group_index};

    #[test]
    fn every_id_gets_a_slot_of_its_own_in_a_table_of_linear_size() {
        let spacings: [fn(u32) -> u32; 3] =
            [|index| 8 * index * (index + 31), |index| 4096 * index, |index| 264 * index];
        for (count, spacing) in [0, 1, 2, 7, 40, 300, 5000].into_iter().flat_map(|count| spacings.map(|it| (count, it)))
        {
            let ids: Vec<u32> = (0..count).map(|index| 0x1800_0000 + spacing(index)).collect();
            let PerfectHash { multipliers, slots, shift } = PerfectHash::of(&ids);
            let slot_of = |id: u32| id.wrapping_mul(multipliers[group_index(id, multipliers.len())]) >> shift;
            assert!(ids.iter().all(|&id| slots[slot_of(id) as usize] == id));
            assert_eq!(slots.iter().filter(|&&id| id != 0).count(), ids.len());
            assert!(slots.len() <= 4 * ids.len().max(1), "{} slots for {count} ids", slots.len());
        }
    }
}
