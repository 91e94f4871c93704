//! Which objects another thread could reach, by Steensgaard's analysis: references that may be equal are in one set,
//! and each set has one other for all that its objects refer to.

use crate::Runtime;
use crate::ir::*;

/// The set of all that comes from or goes to the outside. It refers to itself.
const SHARED: u32 = Value::DEAD.0;

pub(super) struct Sharing {
    /// A forest over the values, and then over the sets that no value is in yet.
    parents: Vec<u32>,
    /// By root.
    contents: Vec<Option<u32>>,
}

impl Sharing {
    pub fn new(runtime: &dyn Runtime, graph: &Graph, cfg: &Cfg) -> Sharing {
        let count = graph.value_count();
        let mut sharing = Sharing { parents: (0..count as u32).collect(), contents: vec![None; count] };
        sharing.contents[SHARED as usize] = Some(SHARED);
        graph[Block::ENTRY].params.iter().for_each(|&param| sharing.add(graph, param, SHARED));
        for &block in &cfg.order {
            graph[block].nodes.iter().for_each(|&node| sharing.node(runtime, graph, node));
            // What is returned or thrown is shared only after the code has released its locks.
            if let Exit::Jump(target, args) = &graph[block].exit {
                args.iter().zip(&graph[*target].params).for_each(|(&arg, param)| sharing.add(graph, arg, param.0));
            }
        }
        sharing
    }

    pub fn is_private(&mut self, graph: &Graph, object: Value) -> bool {
        graph.as_constant(object).is_none() && self.root(object.0) != self.root(SHARED)
    }

    fn node(&mut self, runtime: &dyn Runtime, graph: &Graph, value: Value) {
        let Node { op, ref args, ty, .. } = graph[value];
        let is_inside = |access: Access| matches!(access.place, Place::Field(..) | Place::Element);
        match op {
            Op::Load(access) | Op::Store(access) if Type::from(access.ty) != Type::Ref => {}
            Op::Load(access) | Op::Store(access) if is_inside(access) => {
                let contents = self.contents_of(graph, args[0]);
                self.add(graph, if ty == Type::Ref { value } else { args[args.len() - 1] }, contents);
            }
            Op::Kernel(Kernel::CopyReferences) => {
                let (from, to) = (self.contents_of(graph, args[0]), self.contents_of(graph, args[2]));
                self.unite(from, to);
            }
            Op::Select => args[1..].iter().for_each(|&arg| self.add(graph, arg, value.0)),
            // The collector hands a `Reference` to whichever thread reads its queue.
            Op::New if graph.as_integer(args[0]).is_some_and(|id| !runtime.class(ClassId(id as u32)).is_tracked) => {}
            Op::NewArray(_) | Op::Kernel(_) | Op::MonitorEnter | Op::MonitorExit | Op::KeepAlive => {}
            _ if op.is_pure() && ty != Type::Ref => {}
            _ => args.iter().chain([&value]).for_each(|&shared| self.add(graph, shared, SHARED)),
        }
    }

    fn add(&mut self, graph: &Graph, value: Value, set: u32) {
        match graph[value].op {
            _ if graph[value].ty != Type::Ref => {}
            Op::Const(Constant::Null) => {}
            Op::Const(_) => self.unite(SHARED, set),
            _ => self.unite(value.0, set),
        }
    }

    fn contents_of(&mut self, graph: &Graph, object: Value) -> u32 {
        let root = self.root(if graph.as_constant(object).is_some() { SHARED } else { object.0 }) as usize;
        self.contents[root].unwrap_or_else(|| {
            let set = self.parents.len() as u32;
            self.parents.push(set);
            self.contents.push(None);
            *self.contents[root].insert(set)
        })
    }

    fn root(&mut self, mut set: u32) -> u32 {
        while self.parents[set as usize] != set {
            self.parents[set as usize] = self.parents[self.parents[set as usize] as usize];
            set = self.parents[set as usize];
        }
        set
    }

    fn unite(&mut self, a: u32, b: u32) {
        let mut next = Some((a, b));
        while let Some((a, b)) = next {
            let (a, b) = (self.root(a) as usize, self.root(b) as usize);
            next = self.contents[a].zip(self.contents[b]).filter(|_| a != b);
            self.parents[a] = b as u32;
            self.contents[b] = self.contents[b].or(self.contents[a]);
        }
    }
}
