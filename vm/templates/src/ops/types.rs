//! Casts, type tests and type profiles.

use std::mem::offset_of;

use ijen_abi::object::CLASS_OFFSET;
use ijen_abi::{ClassHeader, DISPLAY_DEPTH, SecondarySuper, TypeProfile};
use ijen_classfile::BinaryOp;

use crate::emitter::{Argument, Emitter, Source, Value};
use crate::masm::Width::{W32, W64};
use crate::masm::*;
use crate::slow_paths::SlowPath;
use crate::step::Supertype;
use crate::stubs::stubs;

/// The only [`SecondarySuper`] of `class` that can be `supertype`. Overwrites `spare`, which the address uses.
pub(super) fn secondary_super(masm: &mut Masm, class: Reg, supertype: Operand, spare: Reg) -> Address {
    if let Operand::Immediate(id) = supertype {
        masm.load(W32, spare, SecondarySuper::group(id as u32));
    } else {
        masm.load(W32, spare, SecondarySuper::GROUP_MULTIPLIER as i32);
        masm.binary(BinaryOp::Mul, W32, spare, supertype);
        masm.binary(BinaryOp::Ushr, W32, spare, SecondarySuper::GROUP_SHIFT as i32);
        masm.binary(BinaryOp::Shl, W32, spare, SecondarySuper::GROUP_SCALE as i32);
    }
    masm.binary(BinaryOp::Or, W32, spare, Address::meta(class, offset_of!(ClassHeader, secondary_groups)));
    masm.add(W32, spare, Address::meta(class, offset_of!(ClassHeader, secondary_supers)));
    masm.load(W32, spare, Address::meta(spare, 0));
    masm.binary(BinaryOp::Mul, W32, spare, supertype);
    masm.binary(BinaryOp::Ushr, W32, spare, Address::meta(class, offset_of!(ClassHeader, secondary_shift)));
    masm.binary(BinaryOp::Shl, W32, spare, size_of::<SecondarySuper>().ilog2() as i32);
    masm.add(W32, spare, Address::meta(class, offset_of!(ClassHeader, secondary_supers)));
    Address::meta(spare, 0)
}

impl<S: Source> Emitter<S> {
    pub(super) fn check_cast(&mut self, supertype: Supertype) {
        let value = self.pop(W32);
        let object = self.reg(value, W32);
        let (class, spare) = (self.temporary(), self.temporary());
        let target = self.argument_operand(0);
        let done = self.masm.label();
        let mismatch = self.thrower(SlowPath::ThrowCast, &[Value::Reg(object), self.argument(0)]);
        self.load_class_unless_null(class, object, done);
        let entry = self.supertype_entry(supertype, class, target, spare);
        self.masm.branch(Test::NotEqual, W32, entry, target, mismatch);
        self.masm.bind(done);
        let is_known_local = matches!(value, Value::Local(Argument::Known(_), _));
        self.push(W32, if is_known_local { value } else { Value::Reg(object) });
    }

    pub(super) fn instance_of(&mut self, supertype: Supertype) {
        let object = self.pop(W32);
        // Null is also the answer for null.
        let result = self.own(object, W32);
        let (class, spare) = (self.temporary(), self.temporary());
        let target = self.argument_operand(0);
        let done = self.masm.label();
        self.load_class_unless_null(class, result, done);
        let entry = self.supertype_entry(supertype, class, target, spare);
        self.masm.set_if(Test::Equal, W32, entry, target, result);
        self.masm.bind(done);
        self.push(W32, Value::Reg(result));
    }

    /// The word that equals `target` exactly if that is a supertype of `class`.
    fn supertype_entry(&mut self, supertype: Supertype, class: Reg, target: Operand, spare: Reg) -> Address {
        match (supertype, self.argument(1)) {
            (Supertype::Secondary, _) => {
                secondary_super(&mut self.masm, class, target, spare).plus(offset_of!(SecondarySuper, class) as i32)
            }
            (Supertype::Primary, Value::Constant(offset)) => Address::meta(class, offset as usize),
            (Supertype::Primary, offset) => {
                self.load_into(spare, offset, W32);
                self.masm.add(W32, spare, class);
                Address::meta(spare, 0)
            }
        }
    }

    /// Jumps unless `target`, of which nothing is known, is a supertype of `class`.
    pub(super) fn test_any_supertype(&mut self, class: Reg, target: Reg, spare: Reg, mismatch: Label) {
        // A secondary supertype's depth leads just past the display, to a word that is no class's id.
        const { assert!(offset_of!(ClassHeader, depth) == offset_of!(ClassHeader, display) + 4 * DISPLAY_DEPTH) };
        let depth = Address::meta(target, offset_of!(ClassHeader, depth));
        let done = self.masm.label();
        let not_in_display = self.masm.cold(|masm| {
            masm.branch(Test::NotEqual, W32, depth, DISPLAY_DEPTH as i32, mismatch);
            let entry = secondary_super(masm, class, target.into(), spare);
            masm.branch(Test::NotEqual, W32, entry.plus(offset_of!(SecondarySuper, class) as i32), target, mismatch);
            masm.jump(done);
        });
        self.masm.load(W32, spare, depth);
        self.masm.load_address(spare, Address::at(class, 0).indexed(spare, W32.shift()));
        let entry = Address::meta(spare, offset_of!(ClassHeader, display));
        self.masm.branch(Test::NotEqual, W32, entry, target, not_in_display);
        self.masm.bind(done);
    }

    /// Loads and profiles the class of `object`, or jumps to `null`.
    pub(super) fn load_class_unless_null(&mut self, class: Reg, object: Reg, null: Label) {
        let on_null = match self.source.profiles() {
            true => self.cold(|e| {
                e.profile_null();
                e.masm.jump(null);
            }),
            false => null,
        };
        self.masm.branch(Test::Equal, W32, object, 0, on_null);
        self.load_class(class, object);
    }

    pub(super) fn profile_null(&mut self) {
        if self.source.profiles() {
            let null_seen = self.profile_cell(offset_of!(TypeProfile, null_seen));
            self.masm.store(W32, null_seen, 1);
        }
    }

    /// Loads and profiles the class of an object.
    pub(super) fn load_class(&mut self, class: Reg, object: Reg) {
        self.masm.load(W32, class, Address::field(object, CLASS_OFFSET));
        if !self.source.profiles() {
            return;
        }
        let done = self.masm.label();
        let other = self.cold(|e| {
            let profile = S::profile(e);
            e.load_into(SCRATCH, profile, W32);
            e.masm.load(W64, PROFILED_CLASS, class);
            e.masm.call_stub(stubs().record_type);
            e.masm.jump(done);
        });
        let profile = self.profile_cell(0);
        self.masm.branch(Test::NotEqual, W32, profile.plus(offset_of!(TypeProfile, classes) as i32), class, other);
        self.masm.add(W32, profile.plus(offset_of!(TypeProfile, counts) as i32), 1);
        self.masm.bind(done);
    }
}
