//! Reads the text form. Whether the graph makes sense is for the verifier to say.

use std::str::FromStr;

use rustc_hash::FxHashMap;

use super::ParseError;
use super::words::Tokens;
use crate::ir::*;

type Result<T> = std::result::Result<T, ParseError>;

struct Parser<'t> {
    tokens: Tokens<'t>,
    graph: Graph,
    values: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
    states: FxHashMap<State, State>,
}

impl FromStr for Graph {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Graph> {
        let mut tokens = Tokens::new(text);
        tokens.expect("graph")?;
        let graph = Graph::new(tokens.read()?, Entry::Call);
        let blocks = FxHashMap::from_iter([(Block::ENTRY, Block::ENTRY)]);
        let mut parser = Parser { tokens, graph, values: FxHashMap::default(), blocks, states: FxHashMap::default() };
        if !parser.tokens.eat("call") {
            parser.tokens.expect("osr")?;
            parser.graph.entry =
                Entry::Osr { bci: parser.tokens.read()?, slots: parser.list(|parser| parser.tokens.read())? };
        }
        while !parser.tokens.peek().is_empty() {
            parser.block()?;
        }
        Ok(parser.graph)
    }
}

impl Parser<'_> {
    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.tokens.expect("(")?;
        std::iter::from_fn(|| (!self.tokens.eat(")")).then(|| item(self))).collect()
    }

    /// A name that is never defined stands for a virtual object.
    fn name(&mut self) -> Result<Value> {
        let name = self.tokens.read()?;
        Ok(*self.values.entry(name).or_insert_with(|| self.graph.add_node(Op::Virtual, Type::Ref, &[], None)))
    }

    fn value(&mut self) -> Result<Value> {
        if self.tokens.is_at_name("v") { self.name() } else { Ok(self.graph.constant(self.tokens.read()?)) }
    }

    fn definition(&mut self) -> Result<Value> {
        let value = self.name()?;
        let (ty, stamp) = (self.tokens.read()?, self.tokens.read()?);
        self.graph[value] = Node { op: Op::Param, ty, args: Args::new(), state: None, stamp };
        Ok(value)
    }

    fn block_name(&mut self) -> Result<Block> {
        let name = self.tokens.read()?;
        Ok(*self.blocks.entry(name).or_insert_with(|| self.graph.add_block(0.0)))
    }

    fn state_name(&mut self) -> Result<State> {
        let unknown = self.tokens.error("a state that is defined above");
        self.states.get(&self.tokens.read()?).copied().ok_or(unknown)
    }

    fn block(&mut self) -> Result<()> {
        let block = self.block_name()?;
        let (params, frequency, mut nodes) = (self.list(Self::definition)?, self.tokens.read()?, Vec::new());
        loop {
            if self.tokens.is_at_name("s") {
                self.state()?;
            } else if self.tokens.is_at_name("v") {
                nodes.push(self.node()?);
            } else {
                self.graph[block] = BlockData { params, nodes, exit: self.exit()?, frequency };
                return Ok(());
            }
        }
    }

    fn node(&mut self) -> Result<Value> {
        let value = self.definition()?;
        self.tokens.expect("=")?;
        let (op, args): (Op, _) = (self.tokens.read()?, self.list(Self::value)?);
        let state = op.needs_state().then(|| self.state_name()).transpose()?;
        self.graph[value] = Node { op, args: args.into(), state, ..self.graph[value] };
        Ok(value)
    }

    fn state(&mut self) -> Result<()> {
        let name = self.tokens.read()?;
        let (method, bci, continuation) = (self.tokens.read()?, self.tokens.read()?, self.tokens.read()?);
        let parent = (!self.tokens.eat("none")).then(|| self.state_name()).transpose()?;
        let parts = [self.list(Self::value)?, self.list(Self::value)?, self.list(Self::value)?];
        let untaken_locks = if self.tokens.eat("untaken") { self.tokens.read()? } else { 0 };
        let objects = self.list(|parser| {
            let (name, class, length) = (parser.name()?, parser.tokens.read()?, parser.tokens.read()?);
            let fields = parser.list(|parser| {
                Ok(VirtualField { offset: parser.tokens.read()?, ty: parser.tokens.read()?, value: parser.value()? })
            })?;
            Ok(VirtualObject { name, class, length, fields })
        })?;
        let (locals, stack, slots) = (parts[0].len() as u16, parts[1].len() as u16, parts.concat());
        let state = self.graph.add_state(FrameState {
            method,
            bci,
            continuation,
            parent,
            slots,
            locals,
            stack,
            untaken_locks,
            objects,
        });
        self.states.insert(name, state);
        Ok(())
    }

    fn exit(&mut self) -> Result<Exit> {
        let (kind, malformed) = (self.tokens.peek(), self.tokens.error("a node, a state or an exit with its operands"));
        if !self.tokens.eat(kind) || self.tokens.peek() != "(" {
            return Err(malformed);
        }
        let args = self.list(Self::value)?;
        Ok(match (kind, &args[..]) {
            ("jump", _) => Exit::Jump(self.block_name()?, args.into()),
            ("branch", &[condition]) => Exit::Branch {
                condition,
                yes: self.block_name()?,
                no: self.block_name()?,
                probability: self.tokens.read()?,
            },
            ("switch", &[key]) => {
                let cases = self.list(|parser| Ok((parser.tokens.read()?, parser.block_name()?)))?;
                Exit::Switch { key, cases, default: self.block_name()? }
            }
            ("try", []) => Exit::Try { normal: self.block_name()?, handler: self.block_name()? },
            ("return", [] | [_]) => Exit::Return(args.first().copied()),
            ("throw", &[exception]) => Exit::Throw(exception),
            ("deoptimize", []) => Exit::Deoptimize(self.tokens.read()?, self.state_name()?),
            ("unreachable", []) => Exit::Unreachable,
            _ => return Err(malformed),
        })
    }
}
