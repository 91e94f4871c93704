//! The heap, driven by a mock VM.

mod graph;
mod vm;

use ijen_abi::ObjectKind::{
    FinalReference, Instance, Mirror, ObjectArray, PhantomReference, PrimitiveArray, SoftReference, WeakReference,
};
use ijen_abi::Ref;
use ijen_abi::object::array_base;
use ijen_abi::object::reference::{NEXT_OFFSET, REFERENT_OFFSET, TIMESTAMP_OFFSET};
use ijen_heap::{Collection, Config, Heap, MAX_HEAP_BYTES, ReserveError};
use vm::{Vm, load, store, word, writable_slots};

const MIB: usize = 1 << 20;

#[test]
fn a_finalizable_object_loses_weak_references_first_and_phantom_ones_last() {
    for collection in [Collection::Young, Collection::Full] {
        let mut vm = Vm::new(16 * MIB, true);
        let object = vm.allocate(Instance, 0).unwrap();
        vm.roots.weak[0].set(object);
        for (root, kind) in [WeakReference, FinalReference, PhantomReference].into_iter().enumerate() {
            let reference = vm.allocate(kind, 0).unwrap();
            store(reference, REFERENT_OFFSET, object);
            vm.set_root(root, reference);
        }
        vm.collect(collection, 0);
        assert_eq!(vm.take_pending(), [vm.root(1), vm.root(0)]);
        assert_eq!(load(vm.root(1), NEXT_OFFSET), vm.root(1));

        vm.collect(collection, 0);
        let object = vm.roots.weak[0].get();
        assert!(vm.take_pending().is_empty() && !object.is_null());
        assert_eq!([0, 1, 2].map(|root| load(vm.root(root), REFERENT_OFFSET)), [Ref::NULL, object, object]);

        store(vm.root(1), REFERENT_OFFSET, Ref::NULL);
        vm.collect(collection, 0);
        assert_eq!(vm.take_pending(), [vm.root(2)]);
        assert!(load(vm.root(2), REFERENT_OFFSET).is_null() && vm.roots.weak[0].get().is_null());
    }
}

#[test]
fn the_live_set_can_fill_the_maximum_and_the_heap_recovers() {
    let mut vm = Vm::new(8 * MIB, true);
    while let Some(node) = vm.allocate(Instance, 0) {
        store(node, 8, vm.root(0));
        vm.set_root(0, node);
    }
    assert_eq!(vm.heap.used(), 8 * MIB);
    assert!(vm.reports.len() < 20);
    assert!(vm.heap.allocate_old(8).is_none());
    vm.set_root(0, Ref::NULL);
    assert!(vm.allocate(PrimitiveArray, 2 * MIB as u32 - 3).is_some());
}

#[test]
fn a_small_live_set_keeps_the_heap_small() {
    let mut vm = Vm::new(MAX_HEAP_BYTES, true);
    for round in 0..3000 {
        let array = vm.allocate(PrimitiveArray, if round % 50 == 0 { 3 << 20 } else { 1 << 16 }).unwrap();
        vm.set_root(0, array);
    }
    let most = vm.reports.iter().map(|report| report.after.total().committed).max().unwrap();
    assert!(most < 128 * MIB, "{most} bytes for 12 MiB of live objects");
}

#[test]
fn workers_that_race_for_objects_agree_on_one_copy() {
    const SLOTS: u32 = 1 << 20;
    const SHARED: u32 = 1 << 14;
    let element = |index: u32| array_base(2) + 4 * index;
    let mut vm = Vm::with_workers(256 * MIB, true, 4);
    let table = vm.allocate(ObjectArray, SLOTS).unwrap();
    vm.set_root(0, table);
    vm.collect(Collection::Full, 0);
    for round in 0..6 {
        for index in 0..SHARED {
            let length = if index % 100 == 0 { 1000 } else { 1 + index % 20 };
            let array = vm.allocate(PrimitiveArray, length).unwrap();
            word(array, element(0)).set(round + index);
            (index..SLOTS).step_by(SHARED as usize).for_each(|slot| store(vm.root(0), element(slot), array));
        }
        for collection in [Collection::Young, if round % 2 == 0 { Collection::Young } else { Collection::Full }] {
            vm.collect(collection, 0);
            let at = |slot: u32| load(vm.root(0), element(slot));
            assert!((0..SLOTS).all(|slot| at(slot) == at(slot % SHARED)));
            assert!((0..SHARED).all(|index| word(at(index), element(0)).get() == round + index));
        }
    }
}

#[test]
fn dead_pinned_objects_make_room_and_live_ones_stay() {
    let mut vm = Vm::new(MIB, true);
    let [dead, live] = [300, 2].map(|slots| vm.allocate(Mirror, slots).unwrap());
    vm.set_root(0, live);
    vm.collect(Collection::Full, 0);
    assert_eq!((vm.root(0), vm.allocate(Mirror, 100)), (live, Some(dead)));
}

#[test]
fn a_full_collection_clears_the_soft_references_that_have_not_been_read() {
    let mut vm = Vm::new(MIB, true);
    vm.collect(Collection::Young, 0);
    for (root, last_read) in [0, vm.reports[0].clock].into_iter().enumerate() {
        let [reference, referent] = [SoftReference, Instance].map(|kind| vm.allocate(kind, 0).unwrap());
        store(reference, REFERENT_OFFSET, referent);
        word(reference, TIMESTAMP_OFFSET).set(last_read as u32);
        vm.set_root(root, reference);
    }
    vm.collect(Collection::Full, 0);
    assert_eq!(vm.take_pending(), [vm.root(0)]);
}

#[test]
fn a_dependent_lives_only_while_its_owner_does_and_does_not_keep_it_alive() {
    let mut vm = Vm::new(MIB, true);
    let [owner, dependent, last] = [1; 3].map(|slots| vm.allocate(Mirror, slots).unwrap());
    store(dependent, writable_slots(Mirror, 1)[0], owner);
    vm.roots.dependents = vec![(dependent, last), (owner, dependent)];
    vm.set_root(0, owner);
    vm.roots.weak[0].set(last);
    vm.collect(Collection::Full, 0);
    assert_eq!(vm.roots.weak[0].get(), last);
    vm.set_root(0, Ref::NULL);
    vm.collect(Collection::Full, 0);
    assert!(vm.roots.weak[0].get().is_null());
}

#[test]
fn immovable_arrays_stay_in_every_space_and_move_again_afterwards() {
    const HELD: usize = 8;
    let (element, mut dice) = (|index: usize| array_base(2) + 4 * index as u32, 1_usize);
    let mut roll = move |sides: usize| {
        dice = dice.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (dice >> 33) % sides
    };
    for workers in [1, 3] {
        let mut vm = Vm::with_workers(24 * MIB, true, workers);
        let table = vm.allocate(ObjectArray, HELD as u32).unwrap();
        vm.set_root(0, table);
        let mut tags = [0; HELD];
        for step in 1..4000 {
            let index = roll(HELD);
            let held = load(vm.root(0), element(index));
            match roll(16) {
                0 => vm.collect([Collection::Young, Collection::Young, Collection::Full][roll(3)], 0),
                1..3 if !held.is_null() && vm.roots.immovable.len() < 4 => vm.roots.immovable.push(held),
                3 if !vm.roots.immovable.is_empty() => _ = vm.roots.immovable.remove(0),
                4..7 => {
                    let array = vm.allocate(PrimitiveArray, 1 + [9, 900, 90_000][roll(3)]).unwrap();
                    word(array, element(0)).set(step);
                    store(vm.root(0), element(index), array);
                    tags[index] = step;
                }
                _ => _ = vm.allocate(PrimitiveArray, roll(30_000) as u32).unwrap(),
            }
            let table = (0..HELD).map(|index| load(vm.root(0), element(index)));
            assert!(table.zip(tags).all(|(array, tag)| tag == 0 || word(array, element(0)).get() == tag));
            assert!(vm.roots.immovable.iter().all(|&array| word(array, element(0)).get() != 0));
        }
        vm.roots.immovable.clear();
        vm.collect(Collection::Full, 0);
        assert!(vm.heap.used() < HELD * 4 * 90_100);
    }
}

#[test]
fn the_overdraft_is_for_those_who_ask_for_it() {
    let mut vm = Vm::new(MIB, true);
    while let Some(node) = vm.allocate(Instance, 0) {
        store(node, 8, vm.root(0));
        vm.set_root(0, node);
    }
    assert!(vm.heap.overdraw(64).is_some() && vm.heap.overdraw(64 * MIB).is_none());
    assert!(vm.allocate(Instance, 0).is_none());
}

#[test]
#[should_panic(expected = "was written without a barrier")]
fn the_verifier_sees_a_missing_barrier() {
    let mut vm = Vm::new(MIB, true);
    let holder = vm.allocate(Instance, 0).unwrap();
    vm.set_root(0, holder);
    vm.collect(Collection::Full, 0);
    let young = vm.allocate(Instance, 0).unwrap();
    word(vm.root(0), 8).set(young.0);
    vm.verify();
}

#[test]
#[should_panic(expected = "but no object is at")]
fn the_verifier_sees_a_stale_reference() {
    let mut vm = Vm::new(MIB, true);
    let forgotten = vm.allocate(Instance, 0).unwrap();
    vm.collect(Collection::Young, 0);
    vm.set_root(0, forgotten);
    vm.verify();
}

#[test]
fn a_heap_that_references_cannot_reach_is_refused() {
    let config = Config { max_bytes: 64 << 30, initial_bytes: 0, workers: None, processors: 1, soft_lifetime: 0 };
    let refusal = Heap::new(config).err();
    assert!(matches!(refusal, Some(ReserveError::TooLarge(_))));
}
