//! What a compilation can do for someone who watches it: note where each instruction's code is, and trace it.

use std::sync::OnceLock;

use ijen_runtime::{TemplateFrame, Thread};

use super::source::Constants;
use crate::emitter::Emitter;
use crate::masm::Label;
use crate::slow_paths::SlowPath;

/// Is called before the instruction at an index, with the frame's operands in their slots.
pub type Tracer = fn(&mut Thread, TemplateFrame, u32);

pub(crate) static TRACER: OnceLock<Tracer> = OnceLock::new();

#[derive(Default)]
pub struct Watch {
    /// A process has one tracer.
    pub tracer: Option<Tracer>,
    /// If present, receives the address and index of each instruction.
    pub positions: Option<Vec<(usize, u32)>>,
    marks: Vec<(Label, u32)>,
}

impl Watch {
    pub fn new(tracer: Option<Tracer>, notes_positions: bool) -> Watch {
        Watch { tracer, positions: notes_positions.then(Vec::new), marks: Vec::new() }
    }

    pub(super) fn before_instruction(&mut self, e: &mut Emitter<Constants>) {
        if self.positions.is_some() {
            self.marks.push((e.masm.here(), e.source.bci));
        }
        if let Some(tracer) = self.tracer {
            TRACER.get_or_init(|| tracer);
            e.flush();
            e.call_runtime(SlowPath::Trace, &[]);
        }
    }

    pub(super) fn installed(&mut self, address_of: impl Fn(Label) -> usize) {
        if let Some(positions) = &mut self.positions {
            positions.extend(self.marks.drain(..).map(|(label, bci)| (address_of(label), bci)));
        }
    }
}
