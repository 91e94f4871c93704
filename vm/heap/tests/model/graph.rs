//! Random programs run on the heap and on a plain graph side by side, and the two must stay the same.

use std::collections::{HashMap, HashSet};

use ijen_abi::object::{HASH_SHIFT, STATUS_OFFSET, reference::REFERENT_OFFSET};
use ijen_abi::{ObjectKind, Ref};
use ijen_heap::Collection;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::vm::{ROOTS, Vm, data_words, load, store, word, writable_slots};

#[derive(Clone, Debug)]
enum Step {
    New { root: usize, kind: ObjectKind, length: u32, referent: usize },
    Store { holder: usize, slot: usize, value: usize },
    Load { holder: usize, slot: usize, root: usize },
    Drop { root: usize },
    Watch { root: usize },
    Litter { kibibytes: u32 },
    Collect(Collection),
}

fn step() -> impl Strategy<Value = Step> {
    use ObjectKind::*;
    let kinds = vec![Instance, Instance, PrimitiveArray, ObjectArray, Mirror, SoftReference, WeakReference];
    let length = prop_oneof![12 => 0..12u32, 4 => 100..400u32, 1 => 5_000..30_000u32];
    let collections = [
        [Collection::Young; 8].as_slice(),
        &[Collection::YoungPromotingAll, Collection::Full, Collection::FullClearingSoft],
    ]
    .concat();
    prop_oneof![
        12 => (0..ROOTS, prop::sample::select(kinds), length, 0..ROOTS)
            .prop_map(|(root, kind, length, referent)| Step::New { root, kind, length, referent }),
        16 => (0..ROOTS, 0..30_000usize, 0..ROOTS).prop_map(|(holder, slot, value)| Step::Store { holder, slot, value }),
        3 => (0..ROOTS, 0..30_000usize, 0..ROOTS).prop_map(|(holder, slot, root)| Step::Load { holder, slot, root }),
        1 => (0..ROOTS).prop_map(|root| Step::Drop { root }),
        1 => (0..ROOTS).prop_map(|root| Step::Watch { root }),
        1 => (1..200u32).prop_map(|kibibytes| Step::Litter { kibibytes }),
        3 => prop::sample::select(collections).prop_map(Step::Collect),
    ]
}

struct Node {
    kind: ObjectKind,
    length: u32,
    slots: Vec<(u32, Option<usize>)>,
    referent: Option<usize>,
}

/// An object's hash bits hold the index of its node.
fn identity(object: Ref) -> Option<usize> {
    (!object.is_null()).then(|| (word(object, STATUS_OFFSET).get() >> HASH_SHIFT) as usize)
}

#[derive(Default)]
struct Graph {
    nodes: Vec<Node>,
    roots: [Option<usize>; ROOTS],
    watched: [Option<usize>; ROOTS],
}

impl Graph {
    fn run(&mut self, vm: &mut Vm, step: &Step) {
        match *step {
            Step::New { root, kind, length, referent } => {
                let Some(object) = vm.allocate(kind, length) else { return };
                let id = self.nodes.len();
                word(object, STATUS_OFFSET).set((id as u32) << HASH_SHIFT);
                data_words(kind, length).into_iter().for_each(|offset| word(object, offset).set(!offset ^ id as u32));
                let slots = writable_slots(kind, length).into_iter().map(|offset| (offset, None)).collect();
                let mut node = Node { kind, length, slots, referent: None };
                if matches!(kind, ObjectKind::SoftReference | ObjectKind::WeakReference) {
                    store(object, REFERENT_OFFSET, vm.root(referent));
                    node.referent = self.roots[referent];
                } else if let Some((offset, value)) = node.slots.last_mut() {
                    // A new object needs no barrier.
                    word(object, *offset).set(vm.root(referent).0);
                    *value = self.roots[referent];
                }
                self.nodes.push(node);
                self.roots[root] = Some(id);
                vm.set_root(root, object);
            }
            Step::Store { holder, slot, value } => {
                let node = self.roots[value];
                if let Some((offset, content)) = self.slot(holder, slot) {
                    store(vm.root(holder), *offset, vm.root(value));
                    *content = node;
                }
            }
            Step::Load { holder, slot, root } => {
                if let Some(&mut (offset, content)) = self.slot(holder, slot) {
                    vm.set_root(root, load(vm.root(holder), offset));
                    self.roots[root] = content;
                }
            }
            Step::Drop { root } => {
                vm.set_root(root, Ref::NULL);
                self.roots[root] = None;
            }
            Step::Watch { root } => {
                vm.roots.weak[root].set(vm.root(root));
                self.watched[root] = self.roots[root];
            }
            Step::Litter { kibibytes } => drop(vm.allocate(ObjectKind::PrimitiveArray, kibibytes * 256)),
            Step::Collect(collection) => vm.collect(collection, 0),
        }
    }

    fn slot(&mut self, root: usize, index: usize) -> Option<&mut (u32, Option<usize>)> {
        let slots = &mut self.nodes[self.roots[root]?].slots;
        let index = index.checked_rem(slots.len())?;
        slots.get_mut(index)
    }

    fn reachable(&self, through_soft: bool) -> HashSet<usize> {
        let mut reached = HashSet::new();
        let mut stack: Vec<usize> = self.roots.iter().flatten().copied().collect();
        while let Some(id) = stack.pop() {
            if reached.insert(id) {
                let node = &self.nodes[id];
                stack.extend(node.slots.iter().filter_map(|slot| slot.1));
                stack.extend(node.referent.filter(|_| through_soft && node.kind == ObjectKind::SoftReference));
            }
        }
        reached
    }

    /// Compares the heap with the graph. A reference may be cleared only if its referent is not in `alive`, and after a
    /// full collection it must be.
    fn compare(&mut self, vm: &mut Vm, alive: &HashSet<usize>, full: bool) {
        let pending: HashSet<Ref> = vm.take_pending().into_iter().collect();
        let follow_weakly = |expected: &mut Option<usize>, actual: Ref| {
            let is_dead = expected.is_some_and(|id| !alive.contains(&id));
            if is_dead && (full || actual.is_null()) {
                *expected = None;
            }
            (*expected, actual)
        };
        let mut stack: Vec<_> = (0..ROOTS).map(|root| (self.roots[root], vm.root(root))).collect();
        stack.extend((0..ROOTS).map(|root| follow_weakly(&mut self.watched[root], vm.roots.weak[root].get())));
        let mut places = HashMap::new();
        while let Some((expected, object)) = stack.pop() {
            assert_eq!(identity(object), expected);
            let Some(id) = expected else { continue };
            if let Some(place) = places.insert(id, object) {
                assert_eq!(place, object, "an object was copied twice");
                continue;
            }
            let node = &mut self.nodes[id];
            for offset in data_words(node.kind, node.length) {
                assert_eq!(word(object, offset).get(), !offset ^ id as u32);
            }
            stack.extend(node.slots.iter().map(|&(offset, content)| (content, load(object, offset))));
            if node.referent.is_some() {
                stack.push(follow_weakly(&mut node.referent, load(object, REFERENT_OFFSET)));
                assert_eq!(pending.contains(&object), node.referent.is_none());
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn collections_preserve_the_object_graph(steps in prop::collection::vec(step(), 0..800), zero_base: bool, workers in 1..4_usize) {
        let (mut vm, mut graph) = (Vm::with_workers(1 << 20, zero_base, workers), Graph::default());
        for step in &steps {
            let alive = graph.reachable(!matches!(step, Step::Collect(Collection::FullClearingSoft)));
            graph.run(&mut vm, step);
            if let Some(report) = vm.reports.pop() {
                let total = report.after.total();
                prop_assert!(total.used <= total.committed && total.committed <= vm.heap.max());
                // The object that an allocation made after its collection is alive too.
                let alive = alive.union(&graph.reachable(false)).copied().collect();
                graph.compare(&mut vm, &alive, report.full);
            }
        }
    }
}
