//! Writes the text form.

use std::fmt;

use rustc_hash::FxHashMap;

use super::words::Words;
use crate::ir::*;

struct Printer<'g> {
    graph: &'g Graph,
    cfg: Cfg,
    out: String,
    values: FxHashMap<Value, Value>,
    states: FxHashMap<State, State>,
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (cfg, out) = (Cfg::new(self), String::from("graph"));
        let mut printer = Printer { graph: self, cfg, out, values: FxHashMap::default(), states: FxHashMap::default() };
        printer.graph();
        writeln!(f, "{}", printer.out.replace("\n ", "\n").replace("( ", "("))
    }
}

impl Printer<'_> {
    fn put(&mut self, words: impl Words) {
        words.write(&mut self.out);
    }

    fn text(&mut self, text: &str) {
        self.out.push_str(text);
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut put: impl FnMut(&mut Self, T)) {
        self.text(" (");
        items.into_iter().for_each(|item| put(self, item));
        self.text(")");
    }

    fn value(&mut self, value: Value) {
        if let Some(constant) = self.graph.as_constant(value) {
            return self.put(constant);
        }
        let next = Value(self.values.len() as u32 + 1);
        let name = *self.values.entry(value).or_insert(next);
        self.put(name);
    }

    fn values(&mut self, values: &[Value]) {
        self.list(values, |printer, &value| printer.value(value));
    }

    fn definition(&mut self, value: Value) {
        self.value(value);
        self.put(self.graph[value].ty);
        self.put(self.graph[value].stamp);
    }

    fn block_name(&mut self, block: Block) {
        self.put(Block(self.cfg.position(block) as u32));
    }

    fn graph(&mut self) {
        let graph = self.graph;
        self.put(graph.method);
        match &graph.entry {
            Entry::Call => self.text(" call"),
            Entry::Osr { bci, slots } => {
                self.text(" osr");
                self.put(*bci);
                self.list(slots, |printer, &slot| printer.put(slot));
            }
        }
        for block in self.cfg.order.clone() {
            self.text("\n");
            self.block_name(block);
            self.list(&graph[block].params, |printer, &param| printer.definition(param));
            self.put(graph[block].frequency);
            graph[block].nodes.iter().for_each(|&node| self.node(node));
            self.exit(&graph[block].exit);
        }
    }

    fn node(&mut self, value: Value) {
        let node = &self.graph[value];
        let state = node.state.map(|state| self.state(state));
        self.text("\n  ");
        self.definition(value);
        self.text(" =");
        self.put(node.op);
        self.values(&node.args);
        state.into_iter().for_each(|state| self.put(state));
    }

    /// Prints a state on a line of its own if it is new, and gives its name.
    fn state(&mut self, state: State) -> State {
        if let Some(&name) = self.states.get(&state) {
            return name;
        }
        let frame = &self.graph[state];
        let parent = frame.parent.map(|parent| self.state(parent));
        let name = State(self.states.len() as u32);
        self.states.insert(state, name);
        self.text("\n  ");
        self.put(name);
        self.put(frame.method);
        self.put(frame.bci);
        self.put(frame.continuation);
        self.put(parent);
        let (locals, rest) = frame.slots.split_at(frame.locals.into());
        for part in [locals, &rest[..frame.stack.into()], frame.locks()] {
            self.values(part);
        }
        if frame.untaken_locks != 0 {
            self.text(" untaken");
            self.put(frame.untaken_locks);
        }
        self.list(&frame.objects, |printer, object| {
            printer.value(object.name);
            printer.put(object.class);
            printer.put(object.length);
            printer.list(&object.fields, |printer, field| {
                printer.put(field.offset);
                printer.put(field.ty);
                printer.value(field.value);
            });
        });
        name
    }

    fn exit(&mut self, exit: &Exit) {
        let state = exit.state().map(|state| self.state(state));
        self.text("\n   ");
        self.text(match exit {
            Exit::Jump(..) => "jump",
            Exit::Branch { .. } => "branch",
            Exit::Switch { .. } => "switch",
            Exit::Try { .. } => "try",
            Exit::Return(_) => "return",
            Exit::Throw(_) => "throw",
            Exit::Deoptimize(..) => "deoptimize",
            Exit::Unreachable => "unreachable",
        });
        self.values(exit.args());
        match *exit {
            Exit::Jump(target, _) => self.block_name(target),
            Exit::Branch { yes, no, probability, .. } => {
                self.block_name(yes);
                self.block_name(no);
                self.put(probability);
            }
            Exit::Switch { ref cases, default, .. } => {
                self.list(cases, |printer, &(key, target)| {
                    printer.put(key);
                    printer.block_name(target);
                });
                self.block_name(default);
            }
            Exit::Try { normal, handler } => [normal, handler].into_iter().for_each(|target| self.block_name(target)),
            Exit::Deoptimize(reason, _) => {
                self.put(reason);
                self.put(state);
            }
            Exit::Return(_) | Exit::Throw(_) | Exit::Unreachable => {}
        }
    }
}
