//! Checks that every reference points at an object, and that the cards and object starts are right.

use std::ops::Range;

use ijen_abi::Ref;
use ijen_abi::region::METADATA;

use crate::Roots;
use crate::bitmap::Bitmap;
use crate::cards::{self, CARD_SIZE};
use crate::object::{Object, address_of, class_id_at, objects_in};
use crate::space::Spaces;

struct Verifier<'a> {
    spaces: &'a Spaces,
    /// The parts that can be walked, and those that cannot: eden, and islands.
    walkable: [Range<usize>; 3],
    traced: Vec<Range<usize>>,
    /// The first word of every object in the former, and of those met so far in the latter.
    objects: &'a mut Bitmap,
    unscanned: Vec<Object>,
}

/// # Safety
/// The world is stopped and `scratch` is clear, as it will be afterwards.
pub unsafe fn verify(spaces: &Spaces, scratch: &mut Bitmap, roots: &mut dyn Roots) {
    let walkable = [spaces.pinned.range(), spaces.old.range(), spaces.survivors.start..spaces.survivors.top];
    let islands = spaces.young().into_iter().flat_map(|space| space.islands().iter().cloned());
    let traced = std::iter::once(spaces.eden.start..spaces.eden.top).chain(islands).collect();
    let mut verifier = Verifier { spaces, walkable: walkable.clone(), traced, objects: scratch, unscanned: Vec::new() };
    for range in &walkable {
        let mut address = range.start;
        while address < range.end {
            address += verifier.enter(address, range.end);
        }
    }
    roots.strong(&mut |slot| verifier.check(slot.get(), || format!("the root at {slot:p}")));
    roots.weak(&mut |slot| verifier.check(slot.get(), || format!("the weak root at {slot:p}")));
    roots.pinned(&mut |object| verifier.check(object, || "a pinned root".to_owned()));
    for range in &walkable {
        // SAFETY: the walk above checked every header.
        unsafe { objects_in(range.clone()) }.for_each(|object| verifier.scan(object));
    }
    while let Some(object) = verifier.unscanned.pop() {
        verifier.scan(object);
    }
    spaces.movable().iter().chain([&spaces.pinned.range()]).for_each(|range| scratch.clear(range));
}

/// The object at an address in a space that ends at `end`, if it looks like one.
fn plausible_object(address: usize, end: usize) -> Option<Object> {
    // SAFETY: the address is in a space, and the class is read only if it is in the mapped metadata.
    unsafe {
        let class = class_id_at(address) as usize;
        let object = (METADATA.contains(&class) && class.is_multiple_of(4)).then(|| Object::at(address))?;
        (object.size() > 0 && object.size() <= end - address).then_some(object)
    }
}

impl Verifier<'_> {
    /// Notes the object or gap at `address`, and returns its size.
    fn enter(&mut self, address: usize, end: usize) -> usize {
        // SAFETY: the address is in a space.
        let header = unsafe { *(address as *const u64) };
        if header == 0 {
            return size_of::<u64>();
        }
        let Some(object) = plausible_object(address, end) else {
            panic!("heap verification: the object at {address:#x} has the damaged header {header:#018x}")
        };
        self.objects.set(object.reference());
        if address < self.spaces.young_start() {
            for card in (address.next_multiple_of(CARD_SIZE)..address + object.size()).step_by(CARD_SIZE) {
                let start = self.spaces.starts.walk_start(card);
                assert!(start == address, "heap verification: card {card:#x} starts at {start:#x}, not {address:#x}");
            }
        }
        object.size()
    }

    #[inline]
    fn is_sound(&mut self, target: Ref) -> bool {
        let address = target.address();
        if target.is_null() || self.walkable.iter().any(|range| range.contains(&address)) {
            return target.is_null() || self.objects.get(target);
        }
        let Some(range) = self.traced.iter().find(|range| range.contains(&address)) else { return false };
        !self.objects.set(target) || plausible_object(address, range.end).map(|o| self.unscanned.push(o)).is_some()
    }

    #[inline]
    fn check(&mut self, target: Ref, holder: impl Fn() -> String) {
        let Spaces { old, survivors, eden, .. } = self.spaces;
        assert!(
            self.is_sound(target),
            "heap verification: {} holds {:#x}, but no object is at {:#x} (old {:x?}, survivors {:x?}, eden {:x?})",
            holder(),
            target.0,
            target.address(),
            old.range(),
            survivors.range(),
            eden.range()
        );
    }

    fn scan(&mut self, object: Object) {
        let young_start = self.spaces.young_start();
        let address = object.address();
        // SAFETY: the object's header has been checked.
        let class = unsafe { class_id_at(address) };
        object.for_each_slot(|slot| {
            let (target, offset) = (slot.get(), address_of(slot) - address);
            let holder = || format!("offset {offset} of the object at {address:#x} (class {class:#x})");
            self.check(target, holder);
            if address < young_start && target.address() >= young_start && !cards::is_dirty(address_of(slot)) {
                panic!("heap verification: {} was written without a barrier", holder());
            }
        });
    }
}
