//! New objects and arrays, from the thread's allocation buffer while that lasts.

use std::mem::offset_of;

use ijen_abi::object::{ALIGNMENT, ARRAY_LENGTH_OFFSET, CLASS_OFFSET, array_base};
use ijen_abi::{ClassHeader, ThreadHeader};
use ijen_classfile::{BinaryOp, Kind};

use crate::emitter::{Emitter, Source, Value};
use crate::masm::Width::{W8, W32, W64};
use crate::masm::*;
use crate::slow_paths::SlowPath;

impl<S: Source> Emitter<S> {
    pub(super) fn new_instance(&mut self, inline: bool) {
        self.flush();
        let class = self.argument(1);
        if !inline {
            self.call_runtime(SlowPath::NewInstance, &[class]);
            return self.push_result(Kind::Reference);
        }
        let (object, end) = (self.temporary(), self.temporary());
        self.load_into(end, self.argument(0), W32);
        self.allocate(object, end, class, None);
    }

    pub(super) fn construct(&mut self, slots: u8) {
        self.flush();
        self.discard(usize::from(slots) - 1);
        let object = self.pop(W32);
        let (object, class, done) = (self.reg(object, W32), self.temporary(), self.masm.label());
        let finalizable = self.cold(|e| {
            e.call_runtime(SlowPath::RegisterFinalizer, &[Value::Reg(object)]);
            e.masm.jump(done);
        });
        self.load_class(class, object);
        let has_finalizer = Address::meta(class, offset_of!(ClassHeader, has_finalizer));
        self.masm.branch(Test::NotEqual, W8, has_finalizer, 0, finalizable);
        self.masm.bind(done);
    }

    pub(super) fn new_array(&mut self, element: Width) {
        let length = self.pop(W32);
        self.flush();
        let length = self.reg(length, W32);
        let (object, end) = (self.temporary(), self.temporary());
        // A negative length reads as one of gigabytes, which no buffer has room for.
        let unaligned = array_base(element.shift()) as usize + ALIGNMENT - 1;
        let size = Address { base: None, index: Some(length), shift: element.shift(), offset: unaligned as i32 };
        self.masm.load_address(end, size);
        self.masm.binary(BinaryOp::And, W64, end, -(ALIGNMENT as i32));
        self.allocate(object, end, self.argument(0), Some(length));
    }

    /// Pushes the new object. `end` holds its size at first.
    fn allocate(&mut self, object: Reg, end: Reg, class: Value, length: Option<Reg>) {
        let top = Address::thread(offset_of!(ThreadHeader, tlab.top));
        let done = self.masm.label();
        let no_room = self.cold(|e| {
            match length {
                Some(length) => e.call_runtime(SlowPath::NewArray, &[class, Value::Reg(length)]),
                None => e.call_runtime(SlowPath::NewInstance, &[class]),
            }
            e.masm.load(W32, object, RESULT);
            e.masm.jump(done);
        });
        self.masm.load(W64, object, top);
        self.masm.add(W64, end, object);
        self.masm.branch(Test::Above, W64, end, Address::thread(offset_of!(ThreadHeader, tlab.end)), no_room);
        self.masm.store(W64, top, end);
        self.store_value(W32, Address::at(object, CLASS_OFFSET as i32), class);
        if let Some(length) = length {
            self.masm.store(W32, Address::at(object, ARRAY_LENGTH_OFFSET as i32), length);
        }
        self.masm.compress(object);
        self.masm.bind(done);
        self.push(W32, Value::Reg(object));
    }

    pub(super) fn new_multi_array(&mut self, dimensions: u8) {
        self.flush();
        self.discard(dimensions.into());
        let lengths = self.temporary();
        self.masm.load_address(lengths, S::slot(self.stack.floor));
        let arguments = [self.argument(0), Value::Constant(dimensions.into()), Value::Reg(lengths)];
        self.call_runtime(SlowPath::NewMultiArray, &arguments);
        self.push_result(Kind::Reference);
    }
}
