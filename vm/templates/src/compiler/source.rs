//! Templates as parts of one method: arguments are constants, and branches are jumps.

use std::mem::offset_of;

use ijen_abi::BranchProfile;
use ijen_runtime::{MethodRef, Profile};

use super::Level;
use super::blocks::Blocks;
use crate::emitter::{Argument, Copies, Emitter, POSITION, Source, Value};
use crate::masm::Width::W32;
use crate::masm::*;
use crate::select::{self, Accessor};
use crate::step::{Arguments, Edge};

/// The method being compiled and its current step.
pub struct Constants {
    pub method: MethodRef,
    pub level: Level,
    profile: Option<&'static Profile>,
    pub blocks: Blocks,
    pub current_loop: Option<usize>,
    pub bci: u32,
    pub length: u8,
    pub arguments: Arguments,
}

impl Constants {
    pub fn new(method: MethodRef, level: Level) -> Constants {
        let profile = (level == Level::Profiling).then(|| method.profile_or_new());
        Constants {
            method,
            level,
            profile,
            blocks: Blocks::default(),
            current_loop: None,
            bci: 0,
            length: 0,
            arguments: [0; 4],
        }
    }

    pub fn profile_at(&self, bci: u32) -> Option<u32> {
        self.profile?.offset(bci)
    }
}

impl Emitter<Constants> {
    /// A label that leads to the block at `bci`, adding one to the `counter` on the way if there is one.
    pub(super) fn edge_to(&mut self, bci: u32, counter: Option<u32>) -> Label {
        let target = self.source.blocks.reach(bci, self.stack.depth()).label;
        let entered = self.source.blocks.loop_at(bci).filter(|&index| Some(index) != self.source.current_loop);
        let counter = self.source.blocks.offer_counter(bci, counter);
        self.detour(target, counter, entered)
    }

    /// A label that counts, loads the copies of a loop that is `entered`, and leads to `target`.
    pub(super) fn detour(&mut self, target: Label, counter: Option<u32>, entered: Option<usize>) -> Label {
        if counter.is_none() && entered.is_none() {
            return target;
        }
        self.cold(|e| {
            if let Some(counter) = counter {
                e.masm.add(W32, Address::region(counter), 1);
            }
            e.load_copies(&Copies::from(e.source.blocks.copies(entered)));
            e.masm.jump(target);
        })
    }
}

impl Source for Constants {
    const TEMPORARIES: u16 = TEMPORARIES;

    fn argument(&self, index: usize) -> Argument {
        Argument::Known(self.arguments[index])
    }

    fn slot(slot: i32) -> Address {
        Address::slot(slot)
    }

    fn record_position(e: &mut Emitter<Self>, flags: u32) {
        e.masm.store(W32, Address::header(POSITION), (e.source.bci | flags) as i32);
    }

    fn branch(e: &mut Emitter<Self>, _: Edge, branch: impl FnOnce(&mut Masm, Label)) {
        // The step may have begun with a comparison; the branch is its last three bytes.
        let profile = e.source.profile_at(e.source.bci + u32::from(e.source.length) - 3);
        let counter = |offset| profile.map(|profile| profile + offset as u32);
        let taken = e.edge_to(e.source.arguments[0] as u32, counter(offset_of!(BranchProfile, taken)));
        branch(&mut e.masm, taken);
        if let Some(counter) = counter(offset_of!(BranchProfile, not_taken)) {
            e.masm.add(W32, Address::region(counter), 1);
        }
    }

    fn goto(e: &mut Emitter<Self>, _: Edge) {
        e.flush();
        let target = e.edge_to(e.source.arguments[0] as u32, None);
        e.masm.jump(target);
    }

    fn switch(e: &mut Emitter<Self>, key: Reg, _: bool) {
        e.emit_switch(key);
    }

    fn resolve(e: &mut Emitter<Self>, unless_null: Option<Address>) {
        e.emit_unresolved_site(unless_null);
    }

    fn likely_accessor(&self) -> Option<Accessor> {
        select::likely_accessor(self.method, self.bci)
    }

    fn profiles(&self) -> bool {
        self.profile_at(self.bci).is_some()
    }

    fn profile(e: &mut Emitter<Self>) -> Value {
        Value::Constant(e.source.profile_at(e.source.bci).expect("the instruction profiles").into())
    }
}
