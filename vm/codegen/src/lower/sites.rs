//! Recording call sites and frame states.

use cranelift_codegen::ir::{self as clif, SourceLoc};
use ijen_optimizer::ir::{Constant, Graph, Node, Op, State, Type, Value, VirtualField};

use super::Lowering;
use crate::{Code, Landing, Location, Removed, Returned, Scope, ScopeId, Site};

pub struct Tables {
    pub code: Code,
    /// By state.
    scopes: Vec<Option<ScopeId>>,
    /// By value, an index into the code's locations.
    locations: Vec<Option<u32>>,
}

impl Tables {
    pub fn new(graph: &Graph) -> Tables {
        Tables {
            code: Code::default(),
            scopes: vec![None; graph.state_count()],
            locations: vec![None; graph.value_count()],
        }
    }
}

/// A site before it has a call.
#[derive(Clone, Copy)]
pub struct SiteId(pub u32);

pub fn state_of(node: &Node) -> State {
    node.state.expect("safepoints and guards have a state")
}

impl<'a> Lowering<'a> {
    pub(super) fn state_values(&self, state: State) -> impl Iterator<Item = Value> + use<'a> {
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
        let code = &mut self.tables.code;
        let start = code.lists.len() as u32;
        code.lists.extend(homes);
        code.sites.push(Site {
            return_offset: 0,
            scope,
            landing,
            returned,
            reason: None,
            references: start..code.lists.len() as u32,
        });
        SiteId(code.sites.len() as u32 - 1)
    }

    pub(super) fn mark_site(&mut self, call: clif::Inst, site: SiteId) {
        self.out.function().set_srcloc(call, SourceLoc::new(site.0));
    }

    /// A value never changes its home, so one record of a state serves wherever its values are at home.
    pub(super) fn scope(&mut self, state: State) -> ScopeId {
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
            untaken_locks: frame.untaken_locks,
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
}
