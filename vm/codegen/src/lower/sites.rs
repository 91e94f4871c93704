//! Recording call sites and frame states, and the exits that failed guards take.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{self as clif, InstBuilder, SourceLoc};
use ijen_faults::planted;
use ijen_optimizer::ir::{Constant, Continuation, Graph, Node, Op, Reason, State, Type, Value, VirtualField};

use super::Lowering;
use super::emitter::MEMORY;
use super::homes::Copies;
use crate::{Code, FORCED, Landing, Location, Removed, Returned, Routine, Scope, ScopeId, Site};

pub struct Tables {
    pub code: Code,
    /// By state.
    scopes: Vec<Option<ScopeId>>,
    /// By value, an index into the code's locations.
    locations: Vec<Option<u32>>,
    /// An exit that the next guard with this state can share.
    pub last_exit: Option<(State, clif::Block)>,
}

impl Tables {
    pub fn new(graph: &Graph) -> Tables {
        Tables {
            code: Code::default(),
            scopes: vec![None; graph.state_count()],
            locations: vec![None; graph.value_count()],
            last_exit: None,
        }
    }
}

/// A site before it has a call.
#[derive(Clone, Copy)]
pub struct SiteId(u32);

pub fn state_of(node: &Node) -> State {
    node.state.expect("safepoints and guards have a state")
}

impl<'a> Lowering<'a> {
    fn state_values(&self, state: State) -> impl Iterator<Item = Value> + use<'a> {
        let uses = self.uses;
        self.graph.chain(state).flat_map(move |state| uses.of_state(state))
    }

    pub(super) fn instruction_of(&self, state: State) -> ijen_optimizer::Site {
        ijen_optimizer::Site { method: self.graph[state].method, bci: self.graph[state].bci }
    }

    /// Prepares the frame for a call that may collect, throw or return into a deoptimization.
    pub(super) fn safepoint(&mut self, node: &Node, landing: Landing, returned: Returned) -> SiteId {
        let state = state_of(node);
        let mut references = self.vacate(matches!(returned, Returned::Register(_)));
        for value in self.state_values(state) {
            self.send_home(value);
            if self.graph[value].ty == Type::Ref {
                references.push(value);
            }
        }
        let scope = self.scope(state);
        self.add_site(Some(scope), &references, landing, returned)
    }

    pub(super) fn add_site(
        &mut self,
        scope: Option<ScopeId>,
        references: &[Value],
        landing: Landing,
        returned: Returned,
    ) -> SiteId {
        let mut homes: Vec<u32> = references.iter().map(|&value| self.home(value)).collect();
        homes.sort_unstable();
        homes.dedup();
        if planted("root-maps.level4-keeps-four") {
            homes.truncate(4);
        }
        let code = &mut self.tables.code;
        let start = code.lists.len() as u32;
        code.lists.extend(homes);
        code.sites.push(Site {
            return_offset: 0,
            scope,
            landing,
            returned,
            references: start..code.lists.len() as u32,
        });
        SiteId(code.sites.len() as u32 - 1)
    }

    pub(super) fn mark_site(&mut self, call: clif::Inst, site: SiteId) {
        self.out.function().set_srcloc(call, SourceLoc::new(site.0));
    }

    /// A value never changes its home, so one record of a state serves wherever its values are at home.
    fn scope(&mut self, state: State) -> ScopeId {
        if let Some(known) = self.tables.scopes[state.index()] {
            return known;
        }
        let frame = &self.graph[state];
        let removed = frame.objects.iter().map(|object| {
            let fields = object.fields.iter().map(|field| VirtualField {
                offset: field.offset,
                ty: field.ty,
                value: self.location(field.value),
            });
            Removed { name: object.name.0, class: object.class, length: object.length, fields: fields.collect() }
        });
        let scope = Scope {
            method: frame.method,
            bci: frame.bci,
            continuation: Some(frame.continuation),
            removed: removed.collect(),
            parent: frame.parent.map(|parent| self.scope(parent)),
            slots: self.list_locations(&frame.slots),
            locals: frame.locals,
            stack: frame.stack,
        };
        let id = self.add_scope(scope);
        self.tables.scopes[state.index()] = Some(id);
        id
    }

    pub(super) fn add_scope(&mut self, scope: Scope) -> ScopeId {
        self.tables.code.scopes.push(scope);
        ScopeId(self.tables.code.scopes.len() as u32 - 1)
    }

    pub(super) fn list_locations(&mut self, values: &[Value]) -> std::ops::Range<u32> {
        let start = self.tables.code.lists.len() as u32;
        for &value in values {
            let index = self.tables.locations[value.index()].unwrap_or_else(|| {
                let location = self.location(value);
                self.tables.code.locations.push(location);
                self.tables.code.locations.len() as u32 - 1
            });
            self.tables.locations[value.index()] = Some(index);
            self.tables.code.lists.push(index);
        }
        start..self.tables.code.lists.len() as u32
    }

    fn location(&mut self, value: Value) -> Location {
        match self.graph[value].op {
            Op::Const(constant) => {
                if let Constant::Object(object) = constant {
                    // Asking for its place is what keeps an object.
                    self.environment.object_place(object);
                }
                Location::Constant(constant)
            }
            Op::Virtual => Location::Removed(value.0),
            _ => match self.uses.split(value) {
                (base, 0) => Location::Home(self.home(base), self.graph[value].ty),
                (base, offset) => Location::Sum(self.home(base), offset),
            },
        }
    }

    pub(super) fn guard(&mut self, expected: bool, reason: Reason, node: &Node) {
        let fails = self.test(node.args[0], !expected);
        self.deoptimize_if(fails, reason as u32, state_of(node));
        self.count_down(state_of(node));
    }

    /// Deoptimizes without cause once a counter of the environment runs out, if it has one for this state.
    pub(super) fn count_down(&mut self, state: State) {
        if self.graph[state].continuation != Continuation::Reexecute {
            return;
        }
        let Some(counter) = self.environment.countdown(self.instruction_of(state)) else { return };
        let address = self.out.long(counter.as_ptr() as i64);
        let left = self.out.ins().load(I32, MEMORY, address, 0);
        let left = self.out.ins().iadd_imm_s(left, -1);
        self.out.ins().store(MEMORY, left, address, 0);
        let has_run_out = self.out.ins().icmp_imm_u(IntCC::Equal, left, 0);
        self.deoptimize_if(has_run_out, FORCED, state);
    }

    /// The guards of one instruction share the cold block that stores its state.
    fn deoptimize_if(&mut self, condition: clif::Value, reason: u32, state: State) {
        let exit = self.out.new_block(true);
        self.out.branch_if(condition, exit, &[]);
        let next = self.out.current();
        self.out.switch_to(exit);
        let reason = self.out.int(reason);
        match self.tables.last_exit {
            Some((last, shared)) if last == state => self.out.jump(shared, &[reason]),
            _ if self.is_guarded_again(state) => {
                let shared = self.out.new_block(true);
                self.out.jump(shared, &[reason]);
                self.out.switch_to(shared);
                let reason = self.out.add_param(shared, I32);
                self.deoptimize(reason, state);
                self.tables.last_exit = Some((state, shared));
            }
            _ => self.deoptimize(reason, state),
        }
        self.out.switch_to(next);
    }

    fn is_guarded_again(&self, state: State) -> bool {
        let done = self.position - self.liveness.blocks[self.block.index()].start;
        let mut later = self.graph[self.block].nodes[done as usize..].iter().map(|&node| &self.graph[node]);
        later
            .find(|node| node.state.is_some())
            .is_some_and(|node| node.state == Some(state) && matches!(node.op, Op::Guard(..)))
    }

    /// Ends the current block, and leaves the copies of the values as they were.
    pub(super) fn deoptimize(&mut self, reason: clif::Value, state: State) {
        let stored: Vec<Value> = self.state_values(state).filter(|&value| self.send_home(value)).collect();
        for value in stored {
            self.homes.set(value, Copies { at_home: false, ..self.homes.copies(value) });
        }
        // The deoptimizer takes the references out of the frame before anything can move them.
        let scope = self.scope(state);
        let site = self.add_site(Some(scope), &[], Landing::Drop, Returned::Register(Type::Void));
        self.call_routine(Routine::Deoptimize, &[reason], None, Some(site));
        self.out.unreachable();
    }
}
