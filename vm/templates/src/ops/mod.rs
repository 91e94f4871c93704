//! The templates, one file per family of instructions.

mod allocation;
mod arithmetic;
mod arrays;
mod branches;
mod calls;
mod fields;
mod frames;
pub mod intrinsics;
mod locals;
mod locks;
mod types;

use std::mem::offset_of;

use ijen_abi::{ClassHeader, InitState};

pub use calls::{callee_entry, find_itable};
pub use frames::{Prologue, store_arguments};

use crate::emitter::{Emitter, Source, Value};
use crate::masm::Test;
use crate::masm::Width::{W8, W32};
use crate::slow_paths::SlowPath;
use crate::step::{GUARDED_CLASS, Op, Step};

impl Op {
    pub fn is_unresolved(&self) -> bool {
        matches!(self, Op::Unresolved { .. })
    }

    /// Whether the code after the template can be reached from it.
    pub fn falls_through(&self) -> bool {
        !matches!(
            self,
            Op::Unresolved { .. } | Op::FarCall(_) | Op::Goto { .. } | Op::Switch { .. } | Op::Return(..) | Op::Throw
        )
    }
}

impl<S: Source> Emitter<S> {
    pub fn emit(&mut self, step: &Step) {
        if step.guarded {
            self.initialize(self.argument(GUARDED_CLASS));
            self.stack.release();
        }
        match step.op {
            Op::Nop => {}
            Op::Unresolved { passes_null } => {
                self.flush();
                let tested = passes_null.then(|| S::slot(self.stack.floor - 1));
                S::resolve(self, tested);
            }
            Op::FarCall(_) => unreachable!("only the interpreter has opcodes to run out of"),
            Op::Literal(width, bits) => self.push(width, Value::Constant(bits)),
            Op::Constant(width) => self.constant(width),
            Op::Load(width) => self.push(width, Value::Local(self.source.argument(0), width)),
            Op::Store(width) => self.store_local(width),
            Op::Increment => self.increment(),
            Op::Stack(op) => self.shuffle(op),
            Op::Binary(kind, op) if kind.is_floating() => self.float_binary(kind, op),
            Op::Binary(kind, op) => self.integer_binary(kind, op),
            Op::Negate(kind) => self.negate(kind),
            Op::Convert(from, to) => self.convert(from, to),
            Op::Compare(kind, nan) => self.compare(kind, nan),
            Op::If { operands, condition, edge } => self.branch(operands, condition, edge),
            Op::Goto { edge } => S::goto(self, edge),
            Op::Switch { table } => self.switch(table),
            Op::Return(ty, locking) => self.return_value(ty, locking),
            Op::ArrayLength => self.array_length(),
            Op::ArrayLoad(ty) => self.array_load(ty),
            Op::ArrayStore(ty) => self.array_store(ty),
            Op::Get { ty, is_static } => self.get_field(ty, is_static),
            Op::Put { ty, is_static, volatile } => self.put_field(ty, is_static, volatile),
            Op::Invoke { dispatch, ref shape, result } => self.invoke(dispatch, shape, result),
            Op::Skip { receiver, slots } => self.skip_call(receiver, slots),
            Op::Construct { slots } => self.construct(slots),
            Op::Intrinsic(intrinsic, ty) => self.intrinsic(intrinsic, ty),
            Op::New { inline } => self.new_instance(inline),
            Op::NewArray(element) => self.new_array(element),
            Op::NewMultiArray { dimensions } => self.new_multi_array(dimensions),
            Op::CheckCast(supertype) => self.check_cast(supertype),
            Op::InstanceOf(supertype) => self.instance_of(supertype),
            Op::Throw => {
                let exception = self.pop(W32);
                self.throw(SlowPath::Throw, &[exception]);
            }
            Op::MonitorEnter => self.monitor_enter(),
            Op::MonitorExit => self.monitor_exit(),
        }
        self.stack.release();
    }

    /// JVMS 5.5, for a site that was resolved while its class was being initialized.
    fn initialize(&mut self, class: Value) {
        self.flush();
        let state = self.metadata(class, offset_of!(ClassHeader, state));
        let done = self.masm.label();
        let pending = self.cold(|e| {
            e.call_runtime(SlowPath::Initialize, &[class]);
            e.masm.jump(done);
        });
        self.masm.branch(Test::NotEqual, W8, state, InitState::Initialized as i32, pending);
        self.masm.bind(done);
    }
}
