//! The macro-assembler: the operations that templates are written in, and their x86-64 instructions.
//!
//! Operations may overwrite the flags and the registers that [`TEMPORARIES`] leaves out; moves, loads and stores do
//! neither. A 32-bit result clears the upper half of its register.

mod control;
mod encode;
mod float;
mod integer;
mod operand;

use dynasmrt::{AssemblyOffset, DynasmApi};
use ijen_abi::region;

pub use control::Test;
pub use operand::*;

use crate::code::Space;

/// Straight-line code, its slow paths, and theirs.
const SECTIONS: usize = 3;
/// The section of places that are region offsets already.
const OUTSIDE: u8 = SECTIONS as u8;
const UNBOUND: Place = Place { section: u8::MAX, offset: 0 };

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Label(u32);

#[derive(Clone, Copy)]
struct Place {
    section: u8,
    offset: u32,
}

/// Four bytes that name a label.
struct Reference {
    at: Place,
    label: Label,
    /// The distance from the end of the four bytes; otherwise a region offset.
    relative: bool,
}

pub struct Masm {
    /// The current section, whose entry in `parked` is empty meanwhile.
    code: Vec<u8>,
    section: u8,
    parked: [Vec<u8>; SECTIONS],
    labels: Vec<Place>,
    references: Vec<Reference>,
}

/// Code at its final address.
pub struct Installed {
    starts: [u32; SECTIONS + 1],
    labels: Vec<Place>,
    pub size: usize,
}

impl Masm {
    pub fn new(expected_size: usize) -> Masm {
        Masm {
            code: Vec::with_capacity(expected_size),
            section: 0,
            parked: [Vec::new(), Vec::with_capacity(expected_size / 2), Vec::new()],
            labels: Vec::with_capacity(expected_size / 16),
            references: Vec::with_capacity(expected_size / 16),
        }
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(UNBOUND);
        Label(self.labels.len() as u32 - 1)
    }

    /// A label for code that is installed already.
    pub fn label_at(&mut self, address: usize) -> Label {
        self.labels.push(Place { section: OUTSIDE, offset: region::offset(address) });
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.place();
    }

    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    /// Sends what follows out of line, until [`Masm::end_cold`], and labels its start.
    pub fn begin_cold(&mut self) -> Label {
        self.switch_section(self.section + 1);
        self.here()
    }

    pub fn end_cold(&mut self) {
        self.switch_section(self.section - 1);
    }

    pub fn cold(&mut self, emit: impl FnOnce(&mut Masm)) -> Label {
        let start = self.begin_cold();
        emit(self);
        self.end_cold();
        start
    }

    fn switch_section(&mut self, section: u8) {
        let next = std::mem::take(&mut self.parked[usize::from(section)]);
        self.parked[usize::from(self.section)] = std::mem::replace(&mut self.code, next);
        self.section = section;
    }

    fn place(&self) -> Place {
        Place { section: self.section, offset: self.code.len() as u32 }
    }

    fn refer(&mut self, label: Label, relative: bool) {
        self.references.push(Reference { at: self.place(), label, relative });
        self.code.extend_from_slice(&[0; 4]);
    }

    /// A table entry: the label's region offset.
    pub fn label_offset(&mut self, label: Label) {
        self.refer(label, false);
    }

    /// Copies the code into `space`; `None` when that is full.
    pub fn install(mut self, space: &Space) -> Option<Installed> {
        let mut starts = [0; SECTIONS + 1];
        for (start, section) in starts.iter_mut().zip(&self.parked).skip(1) {
            *start = self.code.len() as u32;
            self.code.extend_from_slice(section);
        }
        let memory = space.allocate(self.code.len())?;
        let origin = region::offset(memory.as_ptr() as usize);
        starts[..SECTIONS].iter_mut().for_each(|start| *start += origin);
        let installed = Installed { starts, labels: self.labels, size: self.code.len() };
        for reference in &self.references {
            let (at, target) = (installed.locate(reference.at), installed.offset(reference.label));
            let value = if reference.relative { target.wrapping_sub(at + 4) } else { target };
            self.code[(at - origin) as usize..][..4].copy_from_slice(&value.to_le_bytes());
        }
        memory.copy_from_slice(&self.code);
        Some(installed)
    }
}

impl Installed {
    /// In region offsets.
    pub fn range(&self) -> std::ops::Range<usize> {
        self.starts[0] as usize..self.starts[0] as usize + self.size
    }

    pub fn address(&self) -> usize {
        region::address(self.starts[0])
    }

    pub fn offset(&self, label: Label) -> u32 {
        self.locate(self.labels[label.0 as usize])
    }

    fn locate(&self, place: Place) -> u32 {
        self.starts[usize::from(place.section)] + place.offset
    }
}

impl DynasmApi for Masm {
    fn offset(&self) -> AssemblyOffset {
        AssemblyOffset(self.code.len())
    }

    fn push(&mut self, byte: u8) {
        self.code.push(byte);
    }

    fn align(&mut self, alignment: usize, with: u8) {
        self.code.resize(self.code.len().next_multiple_of(alignment), with);
    }
}

impl Extend<u8> for Masm {
    fn extend<T: IntoIterator<Item = u8>>(&mut self, bytes: T) {
        self.code.extend(bytes);
    }
}

impl<'a> Extend<&'a u8> for Masm {
    fn extend<T: IntoIterator<Item = &'a u8>>(&mut self, bytes: T) {
        self.code.extend(bytes);
    }
}

/// Assembles instructions whose operands are known when the VM is built.
macro_rules! x64 {
    ($masm:expr; $($instructions:tt)*) => {{
        #[allow(unused_imports)]
        use dynasmrt::DynasmApi;
        dynasmrt::dynasm!($masm; .arch x64; $($instructions)*)
    }};
}
pub(crate) use x64;
