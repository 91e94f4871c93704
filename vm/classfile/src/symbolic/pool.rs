//! Builds a constant pool and the bootstrap methods it refers to, each entry once.

use super::{Constant, Dynamic, Handle, Member};
use crate::{ConstantPool, Tag};
use rustc_hash::FxHashMap;

pub(super) struct PoolBuilder {
    /// The entries, after one byte that is no tag and that unusable indices point to.
    bytes: Vec<u8>,
    offsets: Vec<u32>,
    indices: FxHashMap<Box<[u8]>, u16>,
    /// The encoded rows of `BootstrapMethods`.
    pub bootstraps: Vec<Vec<u8>>,
    /// Set once a limit of the format is exceeded; the indices handed out from then on mean nothing.
    overflow: Option<&'static str>,
}

impl PoolBuilder {
    pub fn new() -> PoolBuilder {
        PoolBuilder {
            bytes: vec![0],
            offsets: vec![0],
            indices: FxHashMap::default(),
            bootstraps: Vec::new(),
            overflow: None,
        }
    }

    pub fn view(&self) -> Result<ConstantPool<'_>, String> {
        self.overflow.map_or(Ok(ConstantPool::from_parts(&self.bytes, &self.offsets)), |limit| Err(limit.into()))
    }

    pub fn write(&self, out: &mut Vec<u8>) -> Result<(), String> {
        out.extend(self.view()?.count().to_be_bytes());
        out.extend(&self.bytes[1..]);
        Ok(())
    }

    fn entry(&mut self, tag: Tag, parts: [&[u8]; 2]) -> u16 {
        let start = self.bytes.len();
        self.bytes.push(tag as u8);
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
        if let Some(&index) = self.indices.get(&self.bytes[start..]) {
            self.bytes.truncate(start);
            return index;
        }
        let index = self.offsets.len() as u16;
        self.indices.insert(self.bytes[start..].into(), index);
        self.offsets.push(start as u32);
        self.offsets.extend(matches!(tag, Tag::Long | Tag::Double).then_some(0));
        if self.offsets.len() > u16::MAX.into() {
            self.overflow = Some("the constant pool has more than 65534 entries");
        }
        index
    }

    fn pair(&mut self, tag: Tag, first: u16, second: u16) -> u16 {
        self.entry(tag, [&first.to_be_bytes(), &second.to_be_bytes()])
    }

    fn named(&mut self, tag: Tag, text: &[u8]) -> u16 {
        let index = self.utf8(text);
        self.entry(tag, [&index.to_be_bytes(), &[]])
    }

    pub fn utf8(&mut self, text: &[u8]) -> u16 {
        if text.len() > u16::MAX.into() {
            self.overflow = Some("a name or string is longer than 65535 bytes");
        }
        self.entry(Tag::Utf8, [&(text.len() as u16).to_be_bytes(), text])
    }

    pub fn class(&mut self, name: &[u8]) -> u16 {
        self.named(Tag::Class, name)
    }

    pub fn name_and_type(&mut self, name: &[u8], descriptor: &[u8]) -> u16 {
        let (name, descriptor) = (self.utf8(name), self.utf8(descriptor));
        self.pair(Tag::NameAndType, name, descriptor)
    }

    pub fn member(&mut self, member: &Member) -> u16 {
        let tag = match (member.descriptor.starts_with(b"("), member.in_interface) {
            (false, _) => Tag::Fieldref,
            (true, false) => Tag::Methodref,
            (true, true) => Tag::InterfaceMethodref,
        };
        let (owner, name_and_type) = (self.class(&member.owner), self.name_and_type(&member.name, &member.descriptor));
        self.pair(tag, owner, name_and_type)
    }

    fn handle(&mut self, handle: &Handle) -> u16 {
        let member = self.member(&handle.member);
        self.entry(Tag::MethodHandle, [&[handle.kind as u8], &member.to_be_bytes()])
    }

    pub fn dynamic(&mut self, tag: Tag, dynamic: &Dynamic) -> u16 {
        let mut words = vec![self.handle(&dynamic.bootstrap), dynamic.arguments.len() as u16];
        words.extend(dynamic.arguments.iter().map(|argument| self.constant(argument)));
        let row: Vec<u8> = words.into_iter().flat_map(u16::to_be_bytes).collect();
        let bootstrap = self.bootstraps.iter().position(|known| *known == row).unwrap_or_else(|| {
            self.bootstraps.push(row);
            self.bootstraps.len() - 1
        });
        let name_and_type = self.name_and_type(&dynamic.name, &dynamic.descriptor);
        self.pair(tag, bootstrap as u16, name_and_type)
    }

    pub fn constant(&mut self, constant: &Constant) -> u16 {
        match constant {
            Constant::Int(value) => self.entry(Tag::Integer, [&value.to_be_bytes(), &[]]),
            Constant::Long(value) => self.entry(Tag::Long, [&value.to_be_bytes(), &[]]),
            Constant::Float(bits) => self.entry(Tag::Float, [&bits.to_be_bytes(), &[]]),
            Constant::Double(bits) => self.entry(Tag::Double, [&bits.to_be_bytes(), &[]]),
            Constant::String(text) => self.named(Tag::String, text),
            Constant::Class(name) => self.class(name),
            Constant::MethodType(descriptor) => self.named(Tag::MethodType, descriptor),
            Constant::Handle(handle) => self.handle(handle),
            Constant::Dynamic(dynamic) => self.dynamic(Tag::Dynamic, dynamic),
        }
    }
}
