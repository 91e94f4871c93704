use crate::parse;
use ijen_classfile::analysis::Slot::*;
use ijen_classfile::analysis::{Flow, Locking, MethodView};
use ijen_classfile::assemble;

/// Analyses a static method, whose lines are separated by `|`.
fn analyse(descriptor: &str, code: &str) -> (Flow, Option<Locking>) {
    let classes = assemble(&format!("class T\nmethod static m {descriptor}\n{}", code.replace('|', "\n"))).unwrap();
    let class = parse(&classes[0].1);
    let view = MethodView::of(class.pool(), &class.methods[0]).unwrap();
    let flow = Flow::new(view);
    let locking = Locking::new(view, &flow);
    (flow, locking)
}

#[test]
fn a_reused_slot_has_the_kind_of_its_next_read() {
    let (flow, _) = analyse("(J)F", "lload_0 | l2f | fstore_1 | nop | fload_1 | freturn");
    assert_eq!(flow.locals_at(0)[..], [Long, Second]);
    assert_eq!(flow.locals_at(2)[..], [Dead, Dead]);
    assert_eq!(flow.locals_at(3)[..], [Dead, Float]);
    assert_eq!(flow.stack_at(1)[..], [Long, Second]);
}

#[test]
fn a_handler_keeps_a_local_alive_across_a_store() {
    let (flow, _) =
        analyse("(I)I", "a: iconst_1 | istore_0 | b: iconst_0 | ireturn | h: iload_0 | ireturn | catch any a b h");
    assert_eq!([0, 1, 2].map(|bci| flow.locals_at(bci)[0]), [Int, Int, Dead]);
    assert_eq!(flow.stack_at(4)[..], [Reference]);
}

#[test]
fn liveness_goes_round_an_irreducible_loop() {
    let (flow, _) = analyse("(II)V", "iload_0 | ifeq b | a: iload_1 | pop | b: iload_0 | ifne a | return");
    assert_eq!(flow.locals_at(6)[..], [Int, Int]);
    assert_eq!(flow.blocks().iter().filter(|block| block.is_loop_header).count(), 1);
    assert!(flow.block_at(4).is_back_edge_target);
}

#[test]
fn paths_that_disagree_leave_a_dead_stack_slot() {
    let (flow, _) =
        analyse("(I)V", "iconst_0 | a: iload_0 | ifeq b | return | b: goto c | c: return | fconst_0 | goto a");
    assert_eq!(flow.stack_at(1)[..], [Int]);
    assert!(!flow.is_reachable(10));
    let (flow, _) = analyse("(I)V", "aconst_null | iload_0 | ifeq a | pop | iconst_0 | a: return");
    assert_eq!(flow.stack_at(7)[..], [Dead]);
}

#[test]
fn locking_must_nest() {
    let depth = |code| analyse("(Ljava/lang/Object;Ljava/lang/Object;)V", code).1.map(|locking| locking.max_depth());
    let twice = "aload_0 | dup | monitorenter | aload_0 | monitorenter | aload_0 | monitorexit | monitorexit | return";
    // The second `monitorenter` can throw while the first lock is held.
    assert_eq!(depth(twice), None);
    let guarded = "aload_0 | monitorenter | a: aload_1 | monitorenter | b: aload_1 | monitorexit | aload_0 | monitorexit \
                   | return | h: aload_0 | monitorexit | athrow | catch any a b h";
    assert_eq!(depth(guarded), Some(2));
    assert_eq!(depth("aload_0 | monitorenter | aload_1 | monitorexit | return"), None);
    assert_eq!(depth("aload_0 | monitorenter | aload_1 | astore_0 | aload_0 | monitorexit | return"), None);
    assert_eq!(depth("aload_0 | monitorenter | return"), None);
    assert_eq!(depth("a: aload_0 | monitorenter | goto a"), None);
}
