//! Searches and conversions of strings, hashes, checksums, Base64, sorting, and the product of big integers.

use ijen_abi::Intrinsic;
use ijen_classfile::BasicType;

use super::pieces::Progress;
use crate::builder::Parser;
use crate::emit::Label;
use crate::ir::*;

/// A kernel never polls, so the library partitions a longer array until the parts have at most this many elements.
const MAX_SORTED: i32 = 1 << 15;
/// A search for fewer bytes than this ends soon, whatever a piece of the text holds.
const SHORT_PART: i64 = 256;
/// For fewer, the library's loop is faster.
const MIN_BASE64_GROUPS: i32 = 12;

impl Parser<'_, '_> {
    pub(super) fn kernel_intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value], slow: &mut Label) -> Option<Value> {
        let zero = self.e.int(0);
        Some(match (intrinsic, args) {
            (Intrinsic::CountPositives, &[bytes, from, count]) => {
                let bytes = self.slice(BasicType::Byte, bytes, from, count, slow);
                self.in_pieces(Kernel::CountPositives, (bytes[2], 1), zero, |parser, piece| {
                    let operands = parser.piece_of(&bytes, 1, piece);
                    let positives = parser.e.op(Op::Kernel(Kernel::CountPositives), Type::I32, &operands);
                    parser.counted_in(piece, positives, 1)
                })
            }
            (Intrinsic::IndexOfByte, &[text, byte, from, end]) => {
                let count = self.e.binary(Binary::Sub, end, from);
                let text = self.slice(BasicType::Byte, text, from, count, slow);
                self.find(Kernel::FindByte, text, &[byte], from)
            }
            (Intrinsic::IndexOfBytes, &[text, end, part, length, from]) => {
                let (count, is_empty) = (self.e.binary(Binary::Sub, end, from), self.e.is_zero(length));
                self.require(is_empty, false, slow);
                let text = self.slice(BasicType::Byte, text, from, count, slow);
                let part = self.slice(BasicType::Byte, part, zero, length, slow);
                // At worst it compares the whole part at each place, and the pieces bound only the places.
                let long_parts = self.e.binary_with(Binary::Div, part[2], SHORT_PART);
                let work = self.e.binary(Binary::Mul, text[2], long_parts);
                self.divert_if_long(work, 1, slow);
                self.find(Kernel::FindBytes, text, &part, from)
            }
            (Intrinsic::MultiplyToLen, &[x, x_length, y, y_length, product]) => {
                self.multiply([x, x_length], [y, y_length], product, slow)
            }
            (Intrinsic::SquareToLen, &[x, length, product, _]) => {
                self.multiply([x, length], [x, length], product, slow)
            }
            (Intrinsic::VectorizedHashCode, &[array, from, count, hash, code]) => {
                // The codes are those of `newarray`, and that of `boolean` stands for unsigned bytes.
                let (hashed, element) = match (self.e.graph.as_integer(code)?, self.e.component(array)?.0) {
                    (4, BasicType::Byte) => (BasicType::Boolean, BasicType::Byte),
                    (5, ty @ BasicType::Char)
                    | (8, ty @ BasicType::Byte)
                    | (9, ty @ BasicType::Short)
                    | (10, ty @ BasicType::Int) => (ty, ty),
                    _ => return None,
                };
                self.digest(Kernel::Hash(hashed), element, [hash, array, from, count], slow)
            }
            (Intrinsic::Crc32, &[checksum, bytes, from, count]) => {
                self.digest(Kernel::Crc32, BasicType::Byte, [checksum, bytes, from, count], slow)
            }
            (Intrinsic::Crc32Byte, _) => self.e.op(Op::Kernel(Kernel::Crc32Byte), Type::I32, args),
            (Intrinsic::Crc32c, &[checksum, bytes, from, end]) => {
                let count = self.e.binary(Binary::Sub, end, from);
                self.digest(Kernel::Crc32c, BasicType::Byte, [checksum, bytes, from, count], slow)
            }
            (Intrinsic::SortInts | Intrinsic::SortLongs, &[parallel_sorter, array, _, from, end]) => {
                let element = if intrinsic == Intrinsic::SortInts { BasicType::Int } else { BasicType::Long };
                let (count, most) = (self.e.binary(Binary::Sub, end, from), self.e.int(MAX_SORTED));
                let (is_serial, is_long) = (self.e.is_zero(parallel_sorter), self.e.compare(Relation::Lt, most, count));
                self.divert(is_serial, false, slow);
                self.divert(is_long, true, slow);
                let elements = self.slice(element, array, from, count, slow);
                self.e.op(Op::Kernel(Kernel::Sort(element)), Type::Void, &elements)
            }
            (Intrinsic::Inflate, &[bytes, from, chars, to, count]) => {
                let bytes = self.slice(BasicType::Byte, bytes, from, count, slow);
                let chars = self.slice(BasicType::Char, chars, to, count, slow);
                self.convert(Kernel::Inflate, [(&bytes, 1), (&chars, 2)], chars[2], &[], None)
            }
            (Intrinsic::Compress | Intrinsic::EncodeAscii, &[chars, from, bytes, to, count]) => {
                let chars = self.slice(BasicType::Char, chars, from, count, slow);
                let bytes = self.slice(BasicType::Byte, bytes, to, count, slow);
                let mask = self.e.int(if intrinsic == Intrinsic::Compress { 0xff } else { 0x7f });
                self.convert(Kernel::Compress, [(&chars, 2), (&bytes, 1)], bytes[2], &[mask], Some(1))
            }
            (Intrinsic::EncodeBase64, &[_, bytes, from, end, text, to, is_url]) => {
                let operands = self.base64_groups([(bytes, from, 3), (text, to, 4)], end, slow);
                let sides = [(&operands[..2], 3), (&operands[2..4], 4)];
                self.convert(Kernel::EncodeBase64, sides, operands[4], &[is_url], None)
            }
            (Intrinsic::DecodeBase64, &[_, text, from, end, bytes, to, is_url, is_mime]) => {
                // Each line break would cost a failed attempt.
                self.divert(is_mime, true, slow);
                // The caller finishes what is left. The last group may be padded, and so have no room for three bytes.
                let end = self.e.binary_with(Binary::Sub, end, 4);
                let operands = self.base64_groups([(text, from, 4), (bytes, to, 3)], end, slow);
                let sides = [(&operands[..2], 4), (&operands[2..4], 3)];
                self.convert(Kernel::DecodeBase64, sides, operands[4], &[is_url], Some(3))
            }
            _ => return None,
        })
    }

    /// Source and target are each an array, a start and the size of a group. Gives both, and the groups before `end`.
    fn base64_groups(&mut self, sides: [(Value, Value, i64); 2], end: Value, slow: &mut Label) -> [Value; 5] {
        let [(source, from, size), (target, ..)] = sides;
        let (count, fewest) = (self.e.binary(Binary::Sub, end, from), self.e.int(MIN_BASE64_GROUPS));
        let groups = self.e.binary_with(Binary::Div, count, size);
        let (is_short, overlap) =
            (self.e.compare(Relation::Lt, groups, fewest), self.e.compare(Relation::Eq, source, target));
        self.divert(is_short, true, slow);
        self.divert(overlap, true, slow);
        let [source, target] = sides.map(|(array, start, size)| {
            let count = self.e.binary_with(Binary::Mul, groups, size);
            self.slice(BasicType::Byte, array, start, count, slow)
        });
        [source[0], source[1], target[0], target[1], self.e.widen(groups)]
    }

    /// The operands by which a kernel gets a part of an array, which is checked to be there.
    fn slice(&mut self, element: BasicType, array: Value, from: Value, count: Value, slow: &mut Label) -> [Value; 3] {
        self.require_non_null(array, slow);
        self.require_range(array, from, count, slow);
        [array, self.byte_offset(element, from), self.e.widen(count)]
    }

    fn digest(
        &mut self,
        kernel: Kernel,
        element: BasicType,
        [initial, array, from, count]: [Value; 4],
        slow: &mut Label,
    ) -> Value {
        let elements = self.slice(element, array, from, count, slow);
        self.in_pieces(kernel, (elements[2], element.size()), initial, |parser, piece| {
            let [array, offset, count] = parser.piece_of(&elements, element.size(), piece);
            let result = parser.e.op(Op::Kernel(kernel), Type::I32, &[array, offset, count, piece.so_far]);
            Progress { result, is_final: None }
        })
    }

    /// Runs a kernel from one array into another. Each side has its operands and the size of an element. A kernel that
    /// can stop early gives the elements that it has done, times `scale`.
    fn convert(
        &mut self,
        kernel: Kernel,
        sides: [(&[Value], usize); 2],
        count: Value,
        more: &[Value],
        scale: Option<i64>,
    ) -> Value {
        let (zero, widest) = (self.e.int(0), sides[0].1.max(sides[1].1));
        let done = self.in_pieces(kernel, (count, widest), zero, |parser, piece| {
            let [source, target] = sides.map(|(whole, size)| parser.piece_of(whole, size, piece));
            let ty = if scale.is_some() { Type::I32 } else { Type::Void };
            let done = parser.e.op(Op::Kernel(kernel), ty, &[&source[..2], &target, more].concat());
            scale.map_or(Progress { result: zero, is_final: None }, |scale| parser.counted_in(piece, done, scale))
        });
        if scale.is_some() { done } else { Value::DEAD }
    }

    /// `wanted` is a byte, or the operands of a run of them.
    fn find(&mut self, kernel: Kernel, text: [Value; 3], wanted: &[Value], from: Value) -> Value {
        let none = self.e.int(-1);
        let found = self.in_pieces(kernel, (text[2], 1), none, |parser, piece| {
            let mut operands = parser.piece_of(&text, 1, piece);
            if let (&[_, _, length], true) = (wanted, piece.count != text[2]) {
                // A match may start in this piece and end in the next.
                let reach = parser.e.binary(Binary::Add, piece.count, length);
                let left = parser.e.binary(Binary::Sub, text[2], piece.start);
                operands[2] = parser.e.binary(Binary::Min, reach, left);
            }
            let found = parser.e.op(Op::Kernel(kernel), Type::I32, &[&operands, wanted].concat());
            parser.found_in(piece, found)
        });
        let (is_missing, index) = (self.e.is_negative(found), self.e.binary(Binary::Add, found, from));
        self.e.select(is_missing, found, index)
    }

    /// Each factor is an array and a length.
    fn multiply(&mut self, x: [Value; 2], y: [Value; 2], product: Value, slow: &mut Label) -> Value {
        let (zero, length) = (self.e.int(0), self.e.binary(Binary::Add, x[1], y[1]));
        let slices =
            [x, y, [product, length]].map(|[array, length]| self.slice(BasicType::Int, array, zero, length, slow));
        let word_products = self.e.binary(Binary::Mul, slices[0][2], slices[1][2]);
        self.divert_if_long(word_products, 1, slow);
        self.e.op(Op::Kernel(Kernel::Multiply), Type::Void, slices.as_flattened());
        product
    }
}
