//! Where a recursion is inlined no deeper, its base case still is. Half the calls of a walk over a tree end in one.

use ijen_classfile::{Instruction, InvokeKind};

use super::calls::Invocation;
use super::inlining::BUDGET;
use super::plan::exits;
use super::{Analysis, Caller, Parser};
use crate::Pass;
use crate::compilation::{Compilation, Rewrite};
use crate::emit::Label;
use crate::ir::*;

const MIN_SHARE: f32 = 0.2;

/// The way out of a method's first test that is not inlined. The real method starts over there.
pub(super) struct Detour<'p> {
    pub branch: u32,
    pub target: u32,
    pub label: &'p mut Label,
}

impl Parser<'_, '_> {
    pub(super) fn inline_base_case(&mut self, method: MethodId, call: Invocation, caller: Caller) -> Option<Value> {
        let compilation = self.compilation;
        (compilation.speculates && self.e.frequency() > 0.0 && self.e.graph.value_count() < BUDGET).then_some(())?;
        let callee = compilation.analysis(method)?;
        let (branch, target) = general_case(compilation, &callee).filter(|_| compilation.runs(Pass::BaseCases))?;
        compilation.count(Rewrite::BaseCase);

        let (mut general, mut done) = (Label::default(), Label::default());
        let mut parser = Parser::new(self.e, &callee, callee.entry_plan(compilation), caller);
        parser.detour = Some(Detour { branch, target, label: &mut general });
        parser.receive(call.args);
        let (result, thrown) = parser.run(0);
        self.catch_from(thrown);
        self.e.jump(&mut done, &[result]);
        if self.e.bind(general).is_some() {
            let result = self.call_out_of_line(Callee::Direct(method), method, call);
            self.e.jump(&mut done, &[result]);
        }
        Some(self.e.bind(done).map_or_else(|| self.e.zero(call.result), |values| values[0]))
    }
}

/// The branch that ends a first block without effects, and the target to which it goes unless the method soon returns.
fn general_case(compilation: &Compilation, method: &Analysis) -> Option<(u32, u32)> {
    use Instruction::*;
    let first = &method.flow.blocks()[0];
    let can_repeat = method.instructions(0).all(|instruction| {
        matches!(instruction, ConstNull | ConstInt(_) | ConstLong(_) | Load(..) | Store(..) | GetField(_) | ArrayLength)
            || matches!(
                instruction,
                Binary(..) | Compare(..) | If(..) | IfIntCompare(..) | IfRefCompare(..) | IfNull(..)
            )
    });
    (can_repeat && !first.is_loop_header && !method.info.access.is_synchronized()).then_some(())?;
    let [one, other] = exits(compilation, method, 0)[..] else { return None };
    let is_base = |(bci, share): (u32, f32)| share >= MIN_SHARE && returns_soon(compilation, method, bci);
    (is_base(one) != is_base(other)).then(|| (first.last, if is_base(one) { other.0 } else { one.0 }))
}

/// Whether a few instructions lead to a return, with no branch and no call but of constructors.
fn returns_soon(compilation: &Compilation, method: &Analysis, bci: u32) -> bool {
    let (mut block, mut size) = (method.flow.block_index(bci), 0);
    loop {
        size += method.flow.blocks()[block].end - method.flow.blocks()[block].start;
        let calls = |instruction| matches!(instruction, Instruction::Invoke(kind, _) if kind != InvokeKind::Special);
        if size > compilation.options.max_inline_size || method.instructions(block).any(calls) {
            return false;
        }
        match method.flow.successors(block) {
            [] => return true,
            &[next] => block = next as usize,
            _ => return false,
        }
    }
}
