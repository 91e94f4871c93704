//! The shape of a graph's control flow: block order, predecessors, dominators and loops.

use smallvec::SmallVec;

use super::{Block, Graph};

/// A dominator tree that grows leaf by leaf and answers queries in logarithmic time.
#[derive(Clone, Debug)]
pub struct Dominators {
    links: Vec<Link>,
}

#[derive(Clone, Copy, Debug)]
struct Link {
    parent: Block,
    /// A farther ancestor, spaced as in a skew-binary random access list.
    skip: Block,
    depth: u32,
}

const ROOT: Link = Link { parent: Block::ENTRY, skip: Block::ENTRY, depth: 0 };

impl Default for Dominators {
    fn default() -> Dominators {
        Dominators { links: vec![ROOT] }
    }
}

impl Dominators {
    /// Adds a block below its immediate dominator.
    pub fn insert(&mut self, block: Block, parent: Block) {
        let above = self.link(parent);
        let far = self.link(above.skip);
        let skip = if above.depth - far.depth == far.depth - self.link(far.skip).depth { far.skip } else { parent };
        if self.links.len() <= block.index() {
            self.links.resize(block.index() + 1, ROOT);
        }
        self.links[block.index()] = Link { parent, skip, depth: above.depth + 1 };
    }

    fn link(&self, block: Block) -> Link {
        self.links[block.index()]
    }

    /// The immediate dominator. The entry is its own.
    pub fn parent(&self, block: Block) -> Block {
        self.link(block).parent
    }

    fn ancestor(&self, mut block: Block, depth: u32) -> Block {
        while self.link(block).depth > depth {
            let link = self.link(block);
            block = if self.link(link.skip).depth >= depth { link.skip } else { link.parent };
        }
        block
    }

    /// Whether every path to `below` passes through `above`, which may be the same block.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        self.ancestor(below, self.link(above).depth) == above
    }

    /// The lowest block that dominates both.
    pub fn common(&self, a: Block, b: Block) -> Block {
        let depth = self.link(a).depth.min(self.link(b).depth);
        let (mut a, mut b) = (self.ancestor(a, depth), self.ancestor(b, depth));
        while a != b {
            let (left, right) = (self.link(a), self.link(b));
            (a, b) = if left.skip == right.skip { (left.parent, right.parent) } else { (left.skip, right.skip) };
        }
        a
    }
}

/// A natural loop.
#[derive(Clone, Debug)]
pub struct Loop {
    pub header: Block,
    /// In reverse postorder, so the header first. Includes the blocks of inner loops.
    pub blocks: Vec<Block>,
    /// The enclosing loop, as an index into [`Cfg::loops`].
    pub parent: Option<usize>,
    pub is_innermost: bool,
}

/// A snapshot of the reachable control flow. Changing an exit makes it stale.
#[derive(Clone, Debug)]
pub struct Cfg {
    /// The reachable blocks in reverse postorder: only back edges point to an earlier one.
    pub order: Vec<Block>,
    pub dominators: Dominators,
    /// An inner loop comes before the loops around it.
    pub loops: Vec<Loop>,
    /// If not, there are no `loops` and the dominators are wrong.
    pub is_reducible: bool,
    position: Vec<u32>,
    predecessors: Vec<SmallVec<[Block; 2]>>,
    innermost: Vec<Option<usize>>,
}

const UNREACHED: u32 = u32::MAX;

impl Cfg {
    /// Orders the blocks so that the more frequent successor comes right after its predecessor.
    pub fn new(graph: &Graph) -> Cfg {
        Cfg::of(graph.block_count(), |block| {
            let mut successors = graph[block].exit.successors();
            successors.sort_by(|&a, &b| graph[b].frequency.total_cmp(&graph[a].frequency));
            successors
        })
    }

    /// The shape of any graph of `count` blocks, given the distinct successors of each, the preferred one first.
    pub fn of(count: usize, successors: impl Fn(Block) -> SmallVec<[Block; 4]>) -> Cfg {
        let mut cfg = Cfg {
            order: reverse_postorder(count, &successors),
            is_reducible: true,
            dominators: Dominators::default(),
            loops: Vec::new(),
            position: vec![UNREACHED; count],
            predecessors: vec![SmallVec::new(); count],
            innermost: vec![None; count],
        };
        for (position, &block) in cfg.order.iter().enumerate() {
            cfg.position[block.index()] = position as u32;
            // Only forward edges are recorded by now, and in a reducible graph they decide dominance.
            let forward = cfg.predecessors[block.index()].iter().copied();
            if let Some(parent) = forward.reduce(|a, b| cfg.dominators.common(a, b)) {
                cfg.dominators.insert(block, parent);
            }
            for successor in successors(block) {
                cfg.predecessors[successor.index()].push(block);
                let is_retreating = cfg.position[successor.index()] != UNREACHED;
                cfg.is_reducible &= !is_retreating || cfg.dominators.dominates(successor, block);
            }
        }
        if cfg.is_reducible {
            cfg.find_loops();
        }
        cfg
    }

    fn find_loops(&mut self) {
        for &header in self.order.iter().rev() {
            let mut work: Vec<Block> = self.back_edges(header).collect();
            if work.is_empty() {
                continue;
            }
            let index = self.loops.len();
            self.loops.push(Loop { header, blocks: Vec::new(), parent: None, is_innermost: true });
            self.innermost[header.index()] = Some(index);
            while let Some(block) = work.pop() {
                let entered_at = match self.loops_around(block).last() {
                    Some(outermost) if outermost == index => continue,
                    Some(inner) => {
                        self.loops[inner].parent = Some(index);
                        self.loops[index].is_innermost = false;
                        self.loops[inner].header
                    }
                    None => {
                        self.innermost[block.index()] = Some(index);
                        block
                    }
                };
                work.extend(&self.predecessors[entered_at.index()]);
            }
        }
        for &block in &self.order {
            let mut next = self.innermost[block.index()];
            while let Some(index) = next {
                self.loops[index].blocks.push(block);
                next = self.loops[index].parent;
            }
        }
    }

    /// The index of a reachable block in [`Cfg::order`].
    pub fn position(&self, block: Block) -> usize {
        self.position[block.index()] as usize
    }

    /// In reverse postorder, so back edges last.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block.index()]
    }

    /// The blocks that jump back to a loop header; none for any other block.
    pub fn back_edges(&self, header: Block) -> impl Iterator<Item = Block> {
        self.predecessors(header).iter().copied().filter(move |&from| self.position(from) >= self.position(header))
    }

    /// The loops that contain a block, innermost first.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = usize> {
        std::iter::successors(self.innermost.get(block.index()).copied().flatten(), |&index| self.loops[index].parent)
    }

    /// The loop whose header this is.
    pub fn loop_at(&self, header: Block) -> Option<usize> {
        self.innermost[header.index()].filter(|&index| self.loops[index].header == header)
    }

    pub fn loop_contains(&self, index: usize, block: Block) -> bool {
        self.loops_around(block).any(|around| around == index)
    }
}

fn reverse_postorder(count: usize, successors: &impl Fn(Block) -> SmallVec<[Block; 4]>) -> Vec<Block> {
    let pending = |block: Block| (block, successors(block));
    let mut seen = vec![false; count];
    seen[Block::ENTRY.index()] = true;
    let mut order = Vec::new();
    let mut stack = vec![pending(Block::ENTRY)];
    while let Some((block, successors)) = stack.last_mut() {
        match successors.pop() {
            Some(next) if std::mem::replace(&mut seen[next.index()], true) => {}
            Some(next) => stack.push(pending(next)),
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
