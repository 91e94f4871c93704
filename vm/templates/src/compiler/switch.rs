//! Switches in method code: a jump table or a tree of comparisons.

use ijen_classfile::{Instruction, decode};

use super::source::Constants;
use crate::emitter::Emitter;
use crate::masm::Width::W32;
use crate::masm::*;

/// Up to this many cases are compared one by one.
const FEW_CASES: usize = 3;

impl Emitter<Constants> {
    pub(super) fn emit_switch(&mut self, key: Reg) {
        let bci = self.source.bci;
        let Instruction::Switch(switch) = decode(self.source.method.bytecode(), bci).0 else {
            unreachable!("only a switch has this template");
        };
        let profile = self.source.profile_at(bci);
        let counter = |case: usize| profile.map(|profile| profile + 4 * case as u32);
        let cases: Vec<(i32, Label)> = switch
            .cases()
            .enumerate()
            .map(|(case, (key, target))| (key, self.edge_to(target, counter(case))))
            .collect();
        let default = self.edge_to(switch.default, counter(cases.len()));
        match switch.low {
            Some(low) if cases.len() > FEW_CASES => {
                let table = self.masm.cold(|masm| cases.iter().for_each(|case| masm.label_offset(case.1)));
                let entry = self.temporary();
                self.masm.subtract(W32, key, low);
                self.masm.branch(Test::AboveOrEqual, W32, key, cases.len() as i32, default);
                self.masm.load_label(entry, table);
                self.masm.load_address(entry, Address::at(entry, 0).indexed(key, W32.shift()));
                self.masm.jump_through(Address::meta(entry, 0));
            }
            _ => search(&mut self.masm, key, &cases, default),
        }
    }
}

fn search(masm: &mut Masm, key: Reg, cases: &[(i32, Label)], default: Label) {
    if cases.len() <= FEW_CASES {
        cases.iter().for_each(|&(value, target)| masm.branch(Test::Equal, W32, key, value, target));
        return masm.jump(default);
    }
    let (lower, upper) = cases.split_at(cases.len() / 2);
    let in_upper = masm.label();
    masm.branch(Test::GreaterOrEqual, W32, key, upper[0].0, in_upper);
    search(masm, key, lower, default);
    masm.bind(in_upper);
    search(masm, key, upper, default);
}
