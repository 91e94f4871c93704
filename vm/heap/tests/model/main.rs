//! The heap, driven by a mock VM.

mod graph;
mod vm;

use ijen_abi::ObjectKind::{
    FinalReference, Instance, Mirror, ObjectArray, PhantomReference, PrimitiveArray, WeakReference,
};
use ijen_abi::Ref;
use ijen_abi::object::array_base;
use ijen_abi::object::reference::{NEXT_OFFSET, REFERENT_OFFSET};
use ijen_heap::{Collection, Config, Heap, MAX_HEAP_BYTES, ReserveError};
use vm::{Vm, load, store, word};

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
    let most = vm.reports.iter().map(|report| report.committed).max().unwrap();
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
    let refusal = Heap::new(Config { max_bytes: 64 << 30, initial_bytes: 0, workers: None, processors: 1 }).err();
    assert!(matches!(refusal, Some(ReserveError::TooLarge(_))));
}
