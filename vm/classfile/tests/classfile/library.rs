//! Every stage, on the classes of `java.base`.

use crate::{LIBRARY, Loader, parse};
use ijen_classfile::analysis::{Flow, Locking, MethodView, Slot};
use ijen_classfile::symbolic::{self, Class, Op};
use ijen_classfile::{ClassFile, FrameType, mutf8, stack_map_entries, verify};

fn classes(step: usize) -> impl Iterator<Item = ClassFile<'static>> {
    LIBRARY.values().step_by(step).map(|bytes| parse(bytes))
}

fn assert_verifies(class: &ClassFile) {
    assert_eq!(verify(class, class.name(), &mut Loader(class, false)), Ok(()), "{}", mutf8::to_str(class.name()));
}

#[test]
fn verifies() {
    classes(1).for_each(|class| assert_verifies(&class));
}

#[test]
fn text_round_trips() {
    for class in classes(5) {
        let read = Class::read(&class).unwrap();
        let written = read.write(&mut Loader(&class, false)).unwrap();
        assert!(symbolic::assemble(&read.to_string()).unwrap()[0].1 == written, "{}", read.name);
        assert_verifies(&parse(&written));
    }
}

#[test]
fn computed_frames_verify() {
    for class in classes(3) {
        let mut read = Class::read(&class).unwrap();
        for method in &mut read.methods {
            method.limits = None;
            method.code.retain(|op| !matches!(op, Op::Frame(_)));
        }
        assert_verifies(&parse(&read.write(&mut Loader(&class, false)).unwrap()));
    }
}

#[test]
fn stacks_match_the_declared_frames_and_locking_is_structured() {
    for class in classes(1) {
        for method in &class.methods {
            let Some(view) = MethodView::of(class.pool(), method) else { continue };
            let place = format!("{}.{}", mutf8::to_str(class.name()), mutf8::to_str(method.name));
            let flow = Flow::new(view);
            assert!(Locking::new(view, &flow).is_some(), "{place}");
            for entry in method.code.as_ref().unwrap().stack_map.into_iter().flat_map(stack_map_entries) {
                let entry = entry.unwrap();
                let declared = entry.frame.stack.iter().flat_map(|entry| match entry {
                    FrameType::Int => &[Slot::Int][..],
                    FrameType::Float => &[Slot::Float],
                    FrameType::Long => &[Slot::Long, Slot::Second],
                    FrameType::Double => &[Slot::Double, Slot::Second],
                    _ => &[Slot::Reference],
                });
                assert!(declared.eq(&flow.stack_at(entry.bci)), "{place} at {}", entry.bci);
            }
        }
    }
}
