//! A kernel never polls, so a long range goes to it in pieces, and the world can stop between them.

use ijen_abi::BYTES_PER_POLL;
use ijen_classfile::BasicType;

use crate::builder::Parser;
use crate::emit::{Effects, Label};
use crate::ir::*;

/// A part of a range, in elements.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    /// An `I64`, as is `count`.
    pub start: Value,
    pub count: Value,
    /// The result for the pieces before this one.
    pub so_far: Value,
}

pub(super) struct Progress {
    /// For the range up to the end of the piece.
    pub result: Value,
    /// A condition under which that is the result for the whole range.
    pub is_final: Option<Value>,
}

impl Parser<'_, '_> {
    /// Whether `count` elements, an `I64`, need a poll. Until a guard has failed here, they are taken not to.
    fn is_long(&mut self, count: Value, element_size: usize) -> Value {
        let most = self.e.integer(Type::I64, (BYTES_PER_POLL / element_size) as i64);
        let is_long = self.e.compare(Relation::Lt, most, count);
        if self.e.known(is_long).is_none() && self.may_speculate(Reason::LongLoop) {
            self.guard(is_long, false, Reason::LongLoop);
        }
        is_long
    }

    /// Leaves a long range to the real method, which polls.
    pub(super) fn divert_if_long(&mut self, count: Value, element_size: usize, slow: &mut Label) {
        let is_long = self.is_long(count, element_size);
        if self.e.known(is_long) != Some(false) {
            self.divert(is_long, true, slow);
        }
    }

    /// Runs `step` on the pieces of a range of `count` elements. A poll may start the whole call over, so that must do no
    /// harm.
    pub(super) fn in_pieces(
        &mut self,
        kernel: Kernel,
        (count, element_size): (Value, usize),
        initial: Value,
        step: impl Fn(&mut Self, Piece) -> Progress,
    ) -> Value {
        let (is_long, start) = (self.is_long(count, element_size), self.e.integer(Type::I64, 0));
        if self.e.known(is_long) == Some(false) {
            return step(self, Piece { start, count, so_far: initial }).result;
        }
        let (mut carried, mut effects, mut done) = ([start, initial], Effects::default(), Label::default());
        effects.add(Op::Kernel(kernel));
        let Some(header) = self.e.enter_loop(&mut carried, |_| true, &effects, 2.0) else { return initial };
        self.restartable(Op::Poll, Type::Void, &[]);
        let [start, so_far] = carried;
        let left = self.e.binary(Binary::Sub, count, start);
        let length = self.e.binary_with(Binary::Min, left, (BYTES_PER_POLL / element_size) as i64);
        let Progress { result, is_final } = step(self, Piece { start, count: length, so_far });
        let is_last = self.e.compare(Relation::Eq, length, left);
        for condition in is_final.into_iter().chain([is_last]) {
            let rest = self.e.branch(condition, true, 0.4);
            self.e.jump(&mut done, &[result]);
            self.e.resume(rest);
        }
        let next = self.e.binary(Binary::Add, start, length);
        self.e.repeat(&header, &[next, result]);
        self.e.bind(done).map_or(initial, |values| values[0])
    }

    /// The operands by which a kernel gets a piece, given those of the whole range: an array and a byte offset.
    pub(super) fn piece_of(&mut self, whole: &[Value], element_size: usize, piece: Piece) -> [Value; 3] {
        let distance = self.e.binary_with(Binary::Mul, piece.start, element_size as i64);
        [whole[0], self.e.binary(Binary::Add, whole[1], distance), piece.count]
    }

    /// For a kernel that gives the index of what it has found in a piece, or a negative number.
    pub(super) fn found_in(&mut self, piece: Piece, found: Value) -> Progress {
        let ty = self.e.graph[found].ty;
        let start = if ty == Type::I64 { piece.start } else { self.e.unary(Unary::Convert, ty, piece.start) };
        let (is_missing, index) = (self.e.is_negative(found), self.e.binary(Binary::Add, found, start));
        let result = if index == found { found } else { self.e.select(is_missing, found, index) };
        Progress { result, is_final: Some(self.e.is_zero(is_missing)) }
    }

    /// For a kernel that gives how many elements of a piece it has done, times `scale`.
    pub(super) fn counted_in(&mut self, piece: Piece, done: Value, scale: i64) -> Progress {
        let all = self.e.binary_with(Binary::Mul, piece.count, scale);
        let all = self.e.unary(Unary::Convert, Type::I32, all);
        let has_stopped = self.e.compare(Relation::Lt, done, all);
        Progress { result: self.e.binary(Binary::Add, piece.so_far, done), is_final: Some(has_stopped) }
    }

    /// The `I64` index of the first of `bytes` bytes that differs, or -1. Each side is an object and a byte offset.
    pub(super) fn mismatch(&mut self, sides: [[Value; 2]; 2], bytes: Value) -> Value {
        let none = self.e.integer(Type::I64, -1);
        self.in_pieces(Kernel::Mismatch, (bytes, BasicType::Byte.size()), none, |parser, piece| {
            let [left, right] = sides.map(|side| parser.piece_of(&side, 1, piece));
            let found = parser.e.op(Op::Kernel(Kernel::Mismatch), Type::I64, &[&left[..2], &right].concat());
            parser.found_in(piece, found)
        })
    }
}
