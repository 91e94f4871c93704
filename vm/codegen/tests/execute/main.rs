//! Runs compiled graphs without a VM: pins the calling convention and checks the tables of frames.

mod kernels;
mod machine;

use std::cell::{Cell, RefCell};

use ijen_codegen::{Code, Landing, Location};
use ijen_optimizer::ir::*;
use machine::Machine;

fn state(graph: &mut Graph, bci: u32, slots: &[Value]) -> State {
    graph.add_state(FrameState {
        method: graph.method,
        bci,
        continuation: Continuation::Reexecute,
        parent: None,
        slots: slots.to_vec(),
        locals: slots.len() as u16,
        stack: 0,
        untaken_locks: 0,
        objects: Vec::new(),
    })
}

/// Cranelift does not promise to keep `CallConv::Winch` as it is, and the templates are written against it.
#[test]
fn arguments_go_where_system_v_puts_them() {
    #[rustfmt::skip]
    extern "C" fn callee(
        _method: u64, a: u64, b: u64, c: u64, d: u64, e: u64,
        x0: f64, x1: f64, x2: f64, x3: f64, x4: f64, x5: f64, x6: f64, x7: f64,
        first: u64, second: f64, third: u64, fourth: u64,
    ) -> u64 {
        // The upper halves of the 32-bit arguments have been cleared.
        assert_eq!([a, b, c, d, e, first, third, fourth], [0xffff_fffe, 2, 3, 4, 5, 0xffff_fffa, u64::MAX, 9]);
        assert_eq!([x0, x1, x2, x3, x4, x5, x6, x7, second], [0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5]);
        1 << 40
    }

    let machine = Machine::new();
    let mut graph = Graph::new(machine.method(0), Entry::Call);
    let in_registers = [Type::I32, Type::I64, Type::Ref, Type::I32, Type::I64].into_iter().chain([Type::F64; 8]);
    let types = in_registers.chain([Type::I32, Type::F64, Type::I64, Type::Ref]);
    let params: Vec<Value> = types.map(|ty| graph.add_param(Block::ENTRY, ty)).collect();
    let call = Op::Call(Callee::Direct(machine.method(callee as *const () as usize)), OnThrow::Unwind);
    let state = state(&mut graph, 0, &[]);
    let result = graph.append(Block::ENTRY, call, Type::I64, &params, Some(state));
    graph[Block::ENTRY].exit = Exit::Return(Some(result));

    let floats = std::array::from_fn(|index| index as f64 + 0.5);
    let on_stack = [-6_i64 as u64, 8.5_f64.to_bits(), u64::MAX, 9];
    assert_eq!(machine.run(&machine.compile(&graph), [-2_i64 as u64, 2, 3, 4, 5], floats, on_stack), 1 << 40);
}

thread_local! {
    static RUNNING: RefCell<Code> = RefCell::default();
    static CALLS: Cell<u64> = const { Cell::new(0) };
}

/// Checks the frame state of its caller, and moves every live reference up by one.
extern "C" fn move_references(frame: usize, return_address: usize) {
    RUNNING.with_borrow(|code| {
        let site = code.site_at(return_address).expect("the call has a site");
        assert_eq!(site.landing, Landing::Drop);
        let scope = code.scopes(site).next().expect("the site has a scope");
        let [locals, ..] = code.slots(scope);
        let [Location::Home(home, Type::I32), Location::Constant(Constant::Int(1))] = locals[..] else {
            panic!("{locals:?}")
        };
        let slot = |offset: i32| frame.wrapping_add_signed(offset as isize);
        // SAFETY: the tables describe this frame.
        unsafe {
            assert_eq!(u64::from(*(slot(code.home_offset(home)) as *const u32)), 4 * CALLS.get());
            code.references(site).for_each(|offset| *(slot(offset) as *mut u64) += 8);
        }
        CALLS.set(CALLS.get() + 1);
    });
}

#[unsafe(naked)]
extern "C" fn collecting_callee() {
    std::arch::naked_asm!("mov rdi, rbp", "mov rsi, [rsp]", "jmp {}", sym move_references);
}

/// `for (i = 0; i < 10; i++) if (i % 4 == 0) callee(); return object;`
#[test]
fn a_reference_follows_its_object_through_a_rare_call_in_a_loop() {
    let machine = Machine::new();
    let mut graph = Graph::new(machine.method(0), Entry::Call);
    let object = graph.add_param(Block::ENTRY, Type::Ref);
    let [zero, one, three, ten] = [0, 1, 3, 10].map(|value| graph.constant(Constant::Int(value)));
    let [header, rare, common, latch, again, done] = [10.0, 0.1, 9.9, 10.0, 9.0, 1.0].map(|f| graph.add_block(f));
    let index = graph.add_param(header, Type::I32);
    graph[Block::ENTRY].exit = Exit::Jump(header, [zero][..].into());

    let null = graph.constant(Constant::Null);
    let is_null = graph.append(header, Op::Compare(Relation::Eq), Type::I32, &[object, null], None);
    let state = state(&mut graph, 7, &[index, one]);
    graph.append(header, Op::Guard(false, Reason::NullCheck), Type::Void, &[is_null], Some(state));
    let condition = graph.append(header, Op::Binary(Binary::And), Type::I32, &[index, three], None);
    graph[header].exit = Exit::Branch { condition, yes: common, no: rare, probability: 0.99 };
    let call = Op::Call(Callee::Direct(machine.method(collecting_callee as *const () as usize)), OnThrow::Unwind);
    graph.append(rare, call, Type::Void, &[], Some(state));
    graph[rare].exit = Exit::Jump(latch, Args::new());
    graph[common].exit = Exit::Jump(latch, Args::new());

    let next = graph.append(latch, Op::Binary(Binary::Add), Type::I32, &[index, one], None);
    let condition = graph.append(latch, Op::Compare(Relation::Lt), Type::I32, &[next, ten], None);
    graph[latch].exit = Exit::Branch { condition, yes: again, no: done, probability: 0.9 };
    graph[again].exit = Exit::Jump(header, [next][..].into());
    graph[done].exit = Exit::Return(Some(object));

    RUNNING.set(machine.compile(&graph));
    assert_eq!(RUNNING.with_borrow(|code| machine.run(code, [0xf000_0000, 0, 0, 0, 0], [0.0; 8], [0; 4])), 0xf000_0003);
}

#[test]
fn switches_find_the_case_of_every_key() {
    let dense: Vec<i32> = (-5..20).filter(|key| key % 7 != 0).collect();
    let sparse = vec![i32::MIN, -1000, -1, 0, 1, 2, 77, 1 << 20, i32::MAX - 1, i32::MAX];
    let at_the_top = (i32::MAX - 20..=i32::MAX).collect();
    for keys in [dense, sparse, at_the_top] {
        let machine = Machine::new();
        let mut graph = Graph::new(machine.method(0), Entry::Call);
        let key = graph.add_param(Block::ENTRY, Type::I32);
        let targets: Vec<Block> = (0..6).map(|_| graph.add_block(0.1)).collect();
        for (number, &block) in (0..).zip(&targets) {
            graph[block].exit = Exit::Return(Some(graph.constant(Constant::Int(number))));
        }
        let number_of = |key: i32| keys.iter().position(|&case| case == key).map_or(5, |index| index / 2 % 5);
        let cases = keys.iter().map(|&key| (key, targets[number_of(key)])).collect();
        graph[Block::ENTRY].exit = Exit::Switch { key, cases, default: targets[5] };

        let code = machine.compile(&graph);
        for key in keys.iter().flat_map(|key| [key.wrapping_sub(1), *key, key.wrapping_add(1)]) {
            let found = machine.run(&code, [u64::from(key as u32), 0, 0, 0, 0], [0.0; 8], [0; 4]);
            assert_eq!(found, number_of(key) as u64, "key {key}");
        }
    }
}

#[test]
fn arithmetic_with_a_constant_is_javas() {
    let edges = [0, 1, 2, 3, 5, 7, 9, 10, 31, 33, 64, 641, 1000, 1 << 30, (1 << 31) - 1, 1 << 31, 1 << 62, i64::MAX];
    let edges: Vec<i64> = edges.into_iter().flat_map(|edge| [edge, -edge, !edge]).collect();
    type Expected = fn(i64, i64) -> i64;
    let operations: [(Binary, Expected); 3] =
        [(Binary::Mul, i64::wrapping_mul), (Binary::Div, i64::wrapping_div), (Binary::Rem, i64::wrapping_rem)];
    let machine = Machine::new();
    for (ty, (op, expected)) in [Type::I32, Type::I64].into_iter().flat_map(|ty| operations.map(|op| (ty, op))) {
        let narrow = |value: i64| Constant::wrapping(ty, value).integer().unwrap();
        for y in edges.iter().copied().map(narrow).filter(|&y| y != 0) {
            let mut graph = Graph::new(machine.method(0), Entry::Call);
            let args = [graph.add_param(Block::ENTRY, ty), graph.constant(Constant::wrapping(ty, y))];
            graph[Block::ENTRY].exit = Exit::Return(Some(graph.append(Block::ENTRY, Op::Binary(op), ty, &args, None)));
            let code = machine.compile(&graph);
            for x in edges.iter().copied().map(narrow) {
                let found = machine.run(&code, [x as u64, 0, 0, 0, 0], [0.0; 8], [0; 4]) as i64;
                assert_eq!(narrow(found), narrow(expected(x, y)), "{op:?} of {ty:?} {x} and {y}");
            }
        }
    }
}

#[test]
fn each_guard_has_a_trap_with_its_reason() {
    let machine = Machine::new();
    let mut graph = Graph::new(machine.method(0), Entry::Call);
    let params: Vec<Value> = (0..5).map(|_| graph.add_param(Block::ENTRY, Type::I32)).collect();
    // The first stores its one value before the test, and the second its many in a block of its own.
    for (count, reason) in [(1, Reason::NullCheck), (5, Reason::ClassCast)] {
        let state = state(&mut graph, count as u32, &params[..count]);
        graph.append(Block::ENTRY, Op::Guard(true, reason), Type::Void, &[params[count - 1]], Some(state));
    }
    graph[Block::ENTRY].exit = Exit::Return(Some(params[0]));

    let code = machine.compile(&graph);
    let mut traps: Vec<_> = (code.range.start + 2..=code.range.end)
        .filter_map(|end| {
            let site = code.site_at(end)?;
            // SAFETY: the bytes are part of the code.
            assert_eq!(unsafe { *((end - 2) as *const [u8; 2]) }, [0x0f, 0x0b]);
            Some((code.scopes(site).next()?.bci, site.reason?))
        })
        .collect();
    traps.sort_by_key(|trap| trap.0);
    assert_eq!(traps, [(1, Reason::NullCheck), (5, Reason::ClassCast)]);
    assert_eq!(machine.run(&code, [7, 1, 1, 1, 1], [0.0; 8], [0; 4]), 7);
}
