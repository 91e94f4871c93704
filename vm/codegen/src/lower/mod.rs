//! One walk over a graph that writes the Cranelift function and the tables of its frame.

mod arithmetic;
mod calls;
mod constants;
mod control;
mod emitter;
mod entry;
mod guards;
mod homes;
mod joins;
mod locks;
mod memory;
mod objects;
mod sites;
mod vectors;

use cranelift_codegen::ir::{self as clif, InstBuilder, StackSlot};
use ijen_abi::ThreadHeader;
use ijen_optimizer::ir::{Block, Cfg, Graph, Op, Value};

use self::emitter::Emitter;
use self::homes::Homes;
use self::joins::{Edge, Plan};
use self::sites::Tables;
use crate::liveness::Liveness;
use crate::uses::Uses;
use crate::{Code, Environment};

struct Lowering<'a> {
    graph: &'a Graph,
    cfg: &'a Cfg,
    uses: &'a Uses<'a>,
    liveness: &'a Liveness,
    environment: &'a dyn Environment,
    out: Emitter<'a>,
    homes: Homes,
    tables: Tables,
    /// By block.
    is_out_of_line: Vec<bool>,
    block: Block,
    /// Of the node or exit at hand, as [`Liveness`] counts.
    position: u32,
    /// For each block, the forward edges that lead to it so far.
    incoming: Vec<Vec<Edge>>,
    /// For each loop, what its back edges must establish.
    loop_plans: Vec<Option<Plan>>,
}

/// Fills an empty function. Returns its tables, whose sites have no addresses yet, and the stack slot of its homes.
pub fn lower(graph: &Graph, environment: &dyn Environment, function: &mut clif::Function) -> (Code, StackSlot) {
    let cfg = Cfg::new(graph);
    let uses = Uses::new(graph, &cfg);
    let liveness = Liveness::new(graph, &cfg, &uses);
    let mut out = Emitter::new(function);
    let mut lowering = Lowering {
        graph,
        cfg: &cfg,
        uses: &uses,
        liveness: &liveness,
        environment,
        homes: Homes::new(graph, &mut out),
        out,
        tables: Tables::new(graph),
        is_out_of_line: crate::layout::out_of_line(graph, &cfg),
        block: Block::ENTRY,
        position: 0,
        incoming: vec![Vec::new(); graph.block_count()],
        loop_plans: vec![None; cfg.loops.len()],
    };
    for &block in &cfg.order {
        lowering.block(block);
    }
    (lowering.tables.code, lowering.homes.finish(&mut lowering.out))
}

impl Lowering<'_> {
    fn block(&mut self, block: Block) {
        self.block = block;
        self.position = self.liveness.blocks[block.index()].start;
        self.start_tracking();
        if block == Block::ENTRY {
            self.prologue();
        } else {
            self.join();
        }
        for &value in &self.graph[block].nodes {
            self.position += 1;
            if let Some(result) = self.node(value) {
                self.define(value, result);
            }
        }
        self.position += 1;
        self.exit();
    }

    fn node(&mut self, value: Value) -> Option<clif::Value> {
        let node = &self.graph[value];
        match node.op {
            _ if self.uses.may_fold(value) && !self.is_needed(value) => {}
            Op::Unary(op) => return Some(self.unary(op, node)),
            Op::Binary(op) => return Some(self.binary(op, node)),
            Op::Compare(_) => {
                let holds = self.test(value, true);
                return Some(self.out.ins().uextend(clif::types::I32, holds));
            }
            Op::Select => {
                let (condition, yes, no) =
                    (self.test(node.args[0], true), self.value(node.args[1]), self.value(node.args[2]));
                return Some(self.out.ins().select(condition, yes, no));
            }
            Op::MultiplyAdd => {
                let [x, y, z] = self.operands(node);
                return Some(self.out.ins().fma(x, y, z));
            }
            Op::Vector(op, element) => return self.vector(op, element, node),
            Op::ClassOf => return Some(self.class_of(node)),
            Op::ArrayLength => return Some(self.array_length(node)),
            Op::ClassWord(word) => return Some(self.class_word(word, node)),
            Op::IsSubclass => return Some(self.is_subclass(node)),
            Op::Load(access) => return Some(self.load(access, node)),
            Op::Atomic(op, access) => return Some(self.atomic(op, access, node)),
            Op::LoadThread(offset) => return Some(self.thread_reference(offset as usize)),
            Op::Kernel(kernel) => return self.kernel(kernel, node),
            Op::New => return Some(self.new_instance(node)),
            Op::NewArray(element) => return Some(self.new_array(element, node)),
            Op::Call(callee, on_throw) => return self.call(callee, on_throw, node),
            Op::Caught => {
                let offset = std::mem::offset_of!(ThreadHeader, exception);
                let (exception, null) = (self.thread_reference(offset), self.out.int(0));
                self.out.store_thread(null, offset);
                return Some(exception);
            }
            Op::Store(access) => self.store(access, node, true),
            Op::InitializingStore(access) => self.store(access, node, false),
            Op::Fence(order) => self.fence(order),
            Op::MonitorEnter => self.monitor_enter(node),
            Op::MonitorExit => self.monitor_exit(node),
            Op::Poll => self.poll(node),
            Op::Guard(expected, reason) => self.guard(expected, reason, node),
            Op::KeepAlive => {}
            Op::Const(_) | Op::Param | Op::Virtual | Op::Compare3(_) | Op::InstanceOf(_) | Op::Box | Op::Checkpoint => {
                unreachable!("{:?} in a block that reached the back end", node.op)
            }
        }
        None
    }
}
