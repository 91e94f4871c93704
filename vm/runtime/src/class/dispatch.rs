//! Method selection (JVMS 5.4.6), worked out ahead into vtables and itables.
//!
//! A class's vtable has a slot for every virtual method, those it only inherits from interfaces included. An itable is
//! a rearrangement of it.

use ijen_abi::{ClassHeader, Meta};
use ijen_classfile::Access;

use super::{member, package_of};

use crate::{Arena, Class, ClassRef, Method, MethodFlags, MethodRef, vm};

/// What a vtable slot holds while its class does not exist yet.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    /// An index into the class's own methods.
    Own(usize),
    Inherited(MethodRef),
}

/// The class whose vtable is being built.
pub(super) struct Subclass<'a> {
    pub(super) name: &'a [u8],
    pub(super) loader: u32,
    pub(super) major_version: u16,
    pub(super) superclass: Option<ClassRef>,
    pub(super) interfaces: &'a [ClassRef],
    pub(super) arena: &'a Arena,
}

fn is_package_private(access: Access) -> bool {
    !access.is_public() && !access.is_protected()
}

impl Subclass<'_> {
    /// The methods that have held `slot` in the superclasses, nearest first.
    fn occupants(&self, slot: usize) -> impl Iterator<Item = MethodRef> {
        let ancestors = self.superclass.into_iter().flat_map(|class| class.ancestry());
        ancestors.map_while(move |class| class.vtable_entry(slot))
    }

    /// JVMS 5.4.5. Overriding any method that has held a slot takes the slot over. Before Java 7, only the
    /// method that holds it now counts.
    fn overrides(&self, slot: usize) -> bool {
        let same_package = |class: ClassRef| class.loader == self.loader && class.package() == package_of(self.name);
        let mut counted = self.occupants(slot).take(if self.major_version < 51 { 1 } else { usize::MAX });
        counted.any(|method| !is_package_private(method.access) || same_package(method.holder()))
    }

    /// Also sets the methods' dispatch indices.
    pub(super) fn vtable(&self, methods: &mut [Method]) -> Vec<Slot> {
        let inherited: Vec<MethodRef> = self.superclass.into_iter().flat_map(|class| class.get().vtable()).collect();
        let mut hashes: Vec<u32> = inherited.iter().map(|method| method.hash).collect();
        let mut slots: Vec<Slot> = inherited.iter().copied().map(Slot::Inherited).collect();
        for (index, method) in methods.iter_mut().enumerate().filter(|(_, method)| method.is_virtual()) {
            for slot in matching(&hashes[..inherited.len()], method.hash) {
                if !inherited[slot].has_signature_of(method) || !self.overrides(slot) {
                    continue;
                }

                slots[slot] = Slot::Own(index);
                // A slot serves this method only if nothing can take it over without overriding this method too.
                if !is_package_private(method.access) || self.occupants(slot).all(|old| is_package_private(old.access))
                {
                    method.header.dispatch_index = slot as i32;
                }
            }
            if method.header.dispatch_index < 0 {
                method.header.dispatch_index = slots.len() as i32;
                slots.push(Slot::Own(index));
                hashes.push(method.hash);
            }
        }
        self.add_interface_methods(methods, &mut slots, &mut hashes);
        slots
    }

    /// Only the methods of interfaces that the superclass lacks can change what is selected.
    fn add_interface_methods(&self, own: &[Method], slots: &mut Vec<Slot>, hashes: &mut Vec<u32>) {
        let is_new = |interface: &&ClassRef| !self.superclass.is_some_and(|class| class.is_subtype_of(**interface));
        let declared = self.interfaces.iter().filter(is_new).flat_map(|interface| interface.methods.links());
        for method in declared.filter(|method| method.is_virtual()) {
            let found = matching(hashes, method.hash).rfind(|&slot| match slots[slot] {
                Slot::Own(index) => own[index].has_signature_of(&method),
                Slot::Inherited(other) => other.has_signature_of(&method),
            });
            let select = || Slot::Inherited(self.select_default(method));
            match found.map(|slot| (slot, slots[slot])) {
                None => {
                    slots.push(select());
                    hashes.push(method.hash);
                }
                Some((slot, Slot::Inherited(other))) if other.holder().is_interface() => slots[slot] = select(),
                Some(_) => {}
            }
        }
    }

    fn select_default(&self, method: MethodRef) -> MethodRef {
        let candidates = maximally_specific(self.interfaces, &method.name, &method.descriptor);
        let mut defaults = candidates.iter().filter(|candidate| !candidate.access.is_abstract());
        match (defaults.next(), defaults.next()) {
            (Some(&only), None) => only,
            (Some(&first), Some(_)) => throwing_stand_in(self.arena, first, MethodFlags::CONFLICT),
            (None, _) => candidates[0],
        }
    }
}

fn matching(hashes: &[u32], hash: u32) -> impl DoubleEndedIterator<Item = usize> {
    // Most methods override nothing, and this test is vectorized.
    let hashes = if hashes.contains(&hash) { hashes } else { &[] };
    (0..hashes.len()).filter(move |&slot| hashes[slot] == hash)
}

/// Package-private methods can give one signature several slots. An interface call selects the lowest declaration.
fn nearest(slots: impl Iterator<Item = (usize, MethodRef)>) -> Option<(usize, MethodRef)> {
    let is_lower = |one: ClassRef, other: ClassRef| !one.is_interface() && one != other && one.is_subtype_of(other);
    slots.reduce(|best, next| if is_lower(best.1.holder(), next.1.holder()) { best } else { next })
}

fn throwing_stand_in(arena: &Arena, like: MethodRef, reason: MethodFlags) -> MethodRef {
    let mut method =
        Method::bodiless(like.header.holder, like.name, like.descriptor, Access::PUBLIC | Access::ABSTRACT);
    method.flags = reason;
    let method = arena.put(method);
    vm().archive.list_stand_in(method);
    method
}

/// JVMS 5.4.3.3
fn maximally_specific(interfaces: &[ClassRef], name: &[u8], descriptor: &[u8]) -> Vec<MethodRef> {
    let hash = member::hash(name, descriptor);
    let declared = interfaces.iter().filter_map(|interface| interface.declared_method_hashed(hash, name, descriptor));
    let all: Vec<MethodRef> = declared.filter(|method| method.is_virtual()).collect();
    let is_overridden =
        |method: MethodRef| all.iter().any(|&by| by != method && by.holder().is_subtype_of(method.holder()));
    all.iter().copied().filter(|&method| !is_overridden(method)).collect()
}

impl Class {
    pub fn maximally_specific(&self, name: &[u8], descriptor: &[u8]) -> Vec<MethodRef> {
        maximally_specific(&self.all_interfaces, name, descriptor)
    }

    /// A final method that the class overrides. Taking over the slot of one that it cannot access is no fault.
    pub(super) fn overridden_final_method(&self) -> Option<MethodRef> {
        let is_accessible =
            |method: &MethodRef| !is_package_private(method.access) || method.holder().same_package(self);
        let own_slots = self.vtable().enumerate().filter(|(_, method)| method.holder() == self.link());
        let mut earlier =
            own_slots.flat_map(|(slot, _)| self.ancestry().skip(1).map_while(move |class| class.vtable_entry(slot)));
        earlier.find(|method| method.access.is_final() && is_accessible(method))
    }

    /// For a class that nobody else has seen yet.
    pub(super) fn fill_vtable(&self, entries: impl Iterator<Item = MethodRef>) {
        for (slot, method) in entries.take(self.vtable_length as usize).enumerate() {
            // SAFETY: the class was placed above room for its vtable.
            unsafe { self.vtable_cell(slot).write(method) };
        }
    }

    fn vtable_cell(&self, slot: usize) -> *mut MethodRef {
        self.link().address().wrapping_add_signed(ClassHeader::vtable_offset(slot as u32) as isize) as *mut MethodRef
    }

    #[inline]
    pub fn vtable_entry(&self, slot: usize) -> Option<MethodRef> {
        // SAFETY: the vtable lies below the class and never changes.
        (slot < self.vtable_length as usize).then(|| unsafe { self.vtable_cell(slot).read() })
    }

    pub(crate) fn vtable(&self) -> impl DoubleEndedIterator<Item = MethodRef> + ExactSizeIterator {
        (0..self.vtable_length as usize).map(|slot| self.vtable_entry(slot).expect("the slot is in range"))
    }

    /// An abstract method of this class that dispatches through `slot`, for a virtual call of a method that the class
    /// has only from an interface. The itable will not do for that: it refuses an override that is not public.
    pub fn slot_method(&self, like: MethodRef, slot: u32) -> MethodRef {
        let mut method =
            Method::bodiless(self.link().id(), like.name, like.descriptor, Access::PUBLIC | Access::ABSTRACT);
        method.header.dispatch_index = slot as i32;
        self.cohort().arena().put(method)
    }

    /// The slot through which instances of this class dispatch `method`, which may be an interface's.
    pub fn vtable_index(&self, method: MethodRef) -> Option<u32> {
        if !method.holder().is_interface() {
            return method.header.dispatch_index.try_into().ok();
        }
        let candidates = self.vtable().enumerate().filter(|(_, entry)| entry.has_signature_of(&method));
        nearest(candidates).map(|(slot, _)| slot as u32)
    }

    /// What an instance of this class runs for a call of `method`; `None` if it does not have the method's class. Where
    /// selection fails, the result is an abstract method that throws the error.
    pub fn select(&self, method: MethodRef) -> Option<MethodRef> {
        let holder = method.holder();
        if !self.is_subtype_of(holder) {
            return None;
        }
        let Ok(index) = usize::try_from(method.header.dispatch_index) else { return Some(method) };
        if !holder.is_interface() {
            return self.vtable_entry(index);
        }
        // SAFETY: the class has the interface, so the slot is the interface's; its itable has an entry per method.
        let linked = unsafe {
            let itable = Meta::<MethodRef>::from_id((*self.secondary_slot(holder)).itable);
            itable.map(|itable| (itable.address() as *const MethodRef).add(index).read())
        };
        linked.or_else(|| self.vtable_entry(self.vtable_index(method)? as usize))
    }

    /// Racing threads write equal tables. A revived class may have them all.
    pub(super) fn build_itables(&self) {
        // SAFETY: each slot is that of one of the class's interfaces.
        if self.interfaces().all(|interface| unsafe { (*self.secondary_slot(interface)).itable } != 0) {
            return;
        }
        let (arena, vtable) = (self.lasting_arena(), self.vtable().collect::<Vec<_>>());
        let hashes: Vec<u32> = vtable.iter().map(|method| method.hash).collect();
        let select = |method: MethodRef| {
            let candidates = matching(&hashes, method.hash)
                .map(|slot| (slot, vtable[slot]))
                .filter(|(_, entry)| entry.has_signature_of(&method));
            let (_, selected) = nearest(candidates).expect("the vtable has every interface method");
            if selected.access.is_public() {
                selected
            } else {
                throwing_stand_in(arena, selected, MethodFlags::NOT_PUBLIC)
            }
        };
        for interface in self.interfaces() {
            let entries: Vec<MethodRef> =
                interface.methods.links().filter(|method| method.is_virtual()).map(select).collect();
            // SAFETY: the slot is the interface's, and no instance exists to dispatch through it until a table is in.
            unsafe { (*self.secondary_slot(interface)).itable = arena.copy(&entries).start() };
        }
    }
}
