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
        let index = other.id().wrapping_mul(self.header.secondary_multiplier) >> self.header.secondary_shift;
        (region::address(self.header.secondary_supers) as *mut SecondarySuper).wrapping_add(index as usize)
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
    let (table, secondary_multiplier, secondary_shift) = perfect_hash(&ids);
    ClassHeader {
        layout,
        display,
        depth: depth as u32,
        superclass: parent.filter(|_| !is_interface_like).map_or(0, |parent| parent.id()),
        secondary_supers: arena.copy(&table).start(),
        secondary_multiplier,
        secondary_shift,
        component: 0,
        array_class: AtomicU32::new(0),
        mirror: Ref::NULL,
        state: AtomicU8::new(InitState::Loaded as u8),
        has_finalizer: false,
    }
}

/// Tries multipliers until the distinct `ids` do not collide, doubling the table now and then.
fn perfect_hash(ids: &[u32]) -> (Vec<SecondarySuper>, u32, u32) {
    const TRIES_PER_SIZE: u32 = 64;
    let mut multiplier = 0x9E37_79B9_u32;
    for bits in ids.len().next_power_of_two().ilog2().max(1)..u32::BITS {
        let (mut table, shift) = (vec![SecondarySuper::default(); 1 << bits], u32::BITS - bits);
        for _ in 0..TRIES_PER_SIZE {
            let claim =
                |&id: &u32| std::mem::replace(&mut table[(id.wrapping_mul(multiplier) >> shift) as usize].class, id);
            if ids.iter().map(claim).all(|before| before == 0) {
                return (table, multiplier, shift);
            }
            table.fill(SecondarySuper::default());
            multiplier = multiplier.wrapping_mul(0x2C92_77B5).wrapping_add(0xAC56_4B06) | 1;
        }
    }
    unreachable!("a large enough table separates distinct ids")
}

/// The classes in order, each once.
pub(super) fn distinct(classes: impl IntoIterator<Item = ClassRef>) -> Vec<ClassRef> {
    let mut seen = rustc_hash::FxHashSet::default();
    classes.into_iter().filter(|&class| seen.insert(class)).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_id_gets_a_slot_of_its_own() {
        for count in [0, 1, 2, 7, 40, 300] {
            let ids: Vec<u32> = (0..count).map(|index| 0x1800_0000 + 8 * index * (index + 31)).collect();
            let (table, multiplier, shift) = super::perfect_hash(&ids);
            assert!(ids.iter().all(|&id| table[(id.wrapping_mul(multiplier) >> shift) as usize].class == id));
            assert_eq!(table.iter().filter(|slot| slot.class != 0).count(), ids.len());
        }
    }
}
