//! Turns instructions and labels into bytes, widening the jumps that do not reach.

use crate::Opcode;

/// A position in code, numbered within its method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label(pub u32);

enum Piece {
    Label(Label),
    Jump { opcode: Opcode, target: Label, is_far: bool },
    Switch { low: Option<i32>, cases: Vec<(i32, Label)>, default: Label },
}

pub(crate) const MAX_CODE_LENGTH: usize = 65535;

#[derive(Default)]
pub(crate) struct Layout {
    /// The instructions that do not depend on their position.
    pub bytes: Vec<u8>,
    /// The rest, each with the length that `bytes` had when it was added.
    pieces: Vec<(usize, Piece)>,
}

/// Where the labels ended up.
#[derive(Default)]
pub(crate) struct Positions(rustc_hash::FxHashMap<Label, u32>);

impl Positions {
    pub fn of(&self, label: Label) -> Result<u32, String> {
        self.0.get(&label).copied().ok_or_else(|| format!("label L{} is never placed", label.0))
    }
}

impl Layout {
    pub fn place(&mut self, label: Label) {
        self.pieces.push((self.bytes.len(), Piece::Label(label)));
    }

    pub fn jump(&mut self, opcode: Opcode, target: Label) {
        let is_far = matches!(opcode, Opcode::GotoW | Opcode::JsrW);
        self.pieces.push((self.bytes.len(), Piece::Jump { opcode, target, is_far }));
    }

    /// A `tableswitch` if there is a `low` key, and otherwise a `lookupswitch`.
    pub fn switch(&mut self, low: Option<i32>, cases: Vec<(i32, Label)>, default: Label) {
        self.pieces.push((self.bytes.len(), Piece::Switch { low, cases, default }));
    }

    pub fn finish(mut self) -> Result<(Vec<u8>, Positions), String> {
        loop {
            let (mut code, mut copied) = (Vec::with_capacity(self.bytes.len() + 3 * self.pieces.len()), 0);
            let mut positions = Positions::default();
            // Piece, instruction index, operand index and target of each offset to fill in.
            let mut offsets = Vec::new();
            for (index, (at, piece)) in self.pieces.iter().enumerate() {
                code.extend(&self.bytes[std::mem::replace(&mut copied, *at)..*at]);
                piece.emit(&mut code, &mut positions, |from, operand, target| {
                    offsets.push((index, from, operand, target))
                });
            }
            code.extend(&self.bytes[copied..]);
            if code.len() > MAX_CODE_LENGTH {
                return Err(format!("the code is {} bytes long, and the limit is {MAX_CODE_LENGTH}", code.len()));
            }
            let mut all_reach = true;
            for (index, from, operand, target) in offsets {
                let offset = positions.of(target)? as i32 - from as i32;
                match (&mut self.pieces[index].1, i16::try_from(offset)) {
                    (Piece::Jump { is_far: false, .. }, Ok(near)) => {
                        code[operand..][..2].copy_from_slice(&near.to_be_bytes())
                    }
                    (Piece::Jump { is_far: is_far @ false, .. }, Err(_)) => (*is_far, all_reach) = (true, false),
                    _ => code[operand..][..4].copy_from_slice(&offset.to_be_bytes()),
                }
            }
            if all_reach {
                return Ok((code, positions));
            }
        }
    }
}

impl Piece {
    fn emit(&self, code: &mut Vec<u8>, positions: &mut Positions, mut offset: impl FnMut(usize, usize, Label)) {
        let start = code.len();
        match *self {
            Piece::Label(label) => _ = positions.0.insert(label, start as u32),
            Piece::Jump { opcode, target, is_far: false } => {
                code.extend([opcode as u8, 0, 0]);
                offset(start, start + 1, target);
            }
            Piece::Jump { opcode, target, is_far: true } => {
                // A conditional jump becomes its opposite, over a `goto_w`. Opposites are neighbours in the table.
                match opcode {
                    Opcode::Goto | Opcode::GotoW | Opcode::Jsr | Opcode::JsrW => {}
                    Opcode::Ifnull | Opcode::Ifnonnull => code.extend([opcode as u8 ^ 1, 0, 8]),
                    _ => code.extend([((opcode as u8 + 1) ^ 1) - 1, 0, 8]),
                }
                let far = if matches!(opcode, Opcode::Jsr | Opcode::JsrW) { Opcode::JsrW } else { Opcode::GotoW };
                offset(code.len(), code.len() + 1, target);
                code.extend([far as u8, 0, 0, 0, 0]);
            }
            Piece::Switch { low, ref cases, default } => {
                code.push(if low.is_some() { Opcode::Tableswitch } else { Opcode::Lookupswitch } as u8);
                code.resize(code.len().next_multiple_of(4), 0);
                let mut target = |code: &mut Vec<u8>, label| {
                    offset(start, code.len(), label);
                    code.extend([0; 4]);
                };
                target(code, default);
                let count = cases.len() as i32;
                code.extend(low.iter().flat_map(|low| low.to_be_bytes()));
                code.extend(low.map_or(count, |low| low.wrapping_add(count - 1)).to_be_bytes());
                for &(key, label) in cases {
                    if low.is_none() {
                        code.extend(key.to_be_bytes());
                    }
                    target(code, label);
                }
            }
        }
    }
}
