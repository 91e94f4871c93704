//! The constant pool (JVMS 4.4), as a view over the class file's bytes.

use crate::reader::{i32_at, u16_at};

/// The kind of a pool entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Tag {
    /// Index 0, the slot after a long or a double, or an index past the end.
    Invalid = 0,
    Utf8 = 1,
    Integer = 3,
    Float = 4,
    Long = 5,
    Double = 6,
    Class = 7,
    String = 8,
    Fieldref = 9,
    Methodref = 10,
    InterfaceMethodref = 11,
    NameAndType = 12,
    MethodHandle = 15,
    MethodType = 16,
    Dynamic = 17,
    InvokeDynamic = 18,
    Module = 19,
    Package = 20,
}

impl Tag {
    #[inline]
    pub(crate) fn from_byte(byte: u8) -> Tag {
        use Tag::*;
        #[rustfmt::skip]
        const TAGS: [Tag; 21] = [
            Invalid, Utf8, Invalid, Integer, Float, Long, Double, Class, String, Fieldref, Methodref, InterfaceMethodref,
            NameAndType, Invalid, Invalid, MethodHandle, MethodType, Dynamic, InvokeDynamic, Module, Package,
        ];
        TAGS.get(usize::from(byte)).copied().unwrap_or(Invalid)
    }
}

/// What a method handle does with its member (JVMS 5.4.3.5).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum ReferenceKind {
    GetField = 1,
    GetStatic,
    PutField,
    PutStatic,
    InvokeVirtual,
    InvokeStatic,
    InvokeSpecial,
    NewInvokeSpecial,
    InvokeInterface,
}

impl ReferenceKind {
    pub fn from_byte(byte: u8) -> Option<ReferenceKind> {
        use ReferenceKind::*;
        [
            GetField,
            GetStatic,
            PutField,
            PutStatic,
            InvokeVirtual,
            InvokeStatic,
            InvokeSpecial,
            NewInvokeSpecial,
            InvokeInterface,
        ]
        .get(usize::from(byte.wrapping_sub(1)))
        .copied()
    }

    /// As the specification has it after `REF_`.
    pub fn name(self) -> &'static str {
        match self {
            ReferenceKind::GetField => "getField",
            ReferenceKind::GetStatic => "getStatic",
            ReferenceKind::PutField => "putField",
            ReferenceKind::PutStatic => "putStatic",
            ReferenceKind::InvokeVirtual => "invokeVirtual",
            ReferenceKind::InvokeStatic => "invokeStatic",
            ReferenceKind::InvokeSpecial => "invokeSpecial",
            ReferenceKind::NewInvokeSpecial => "newInvokeSpecial",
            ReferenceKind::InvokeInterface => "invokeInterface",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NameAndType<'a> {
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

/// A field, method or interface method reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemberRef<'a> {
    /// The pool index of the class.
    pub class: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

/// A dynamic constant or call site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DynamicRef<'a> {
    /// An index into the class's bootstrap methods.
    pub bootstrap: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

/// A pool entry with its names looked up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant<'a> {
    Invalid,
    Utf8(&'a [u8]),
    Integer(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    Class(&'a [u8]),
    String(&'a [u8]),
    Fieldref(MemberRef<'a>),
    Methodref(MemberRef<'a>),
    InterfaceMethodref(MemberRef<'a>),
    NameAndType(NameAndType<'a>),
    /// `reference` is the pool index of the member.
    MethodHandle {
        kind: ReferenceKind,
        reference: u16,
    },
    MethodType(&'a [u8]),
    Dynamic(DynamicRef<'a>),
    InvokeDynamic(DynamicRef<'a>),
    Module(&'a [u8]),
    Package(&'a [u8]),
}

/// A parsed pool. `tag` and `get` take any index; the typed accessors need an entry with the matching tag.
#[derive(Clone, Copy, Debug, Default)]
pub struct ConstantPool<'a> {
    bytes: &'a [u8],
    offsets: &'a [u32],
}

impl<'a> ConstantPool<'a> {
    /// Rebuilds the view from a class file and its `ClassFile::pool_offsets`.
    #[inline]
    pub fn from_parts(bytes: &'a [u8], offsets: &'a [u32]) -> Self {
        ConstantPool { bytes, offsets }
    }

    /// One more than the highest index.
    #[inline]
    pub fn count(self) -> u16 {
        self.offsets.len() as u16
    }

    #[inline]
    pub fn tag(self, index: u16) -> Tag {
        // Unusable entries have offset 0, where the magic number's first byte is no tag.
        self.offsets.get(usize::from(index)).map_or(Tag::Invalid, |&at| Tag::from_byte(self.bytes[at as usize]))
    }

    /// The bytes from just after an entry's tag.
    #[inline]
    pub(crate) fn body(self, index: u16) -> &'a [u8] {
        &self.bytes[self.offsets[usize::from(index)] as usize + 1..]
    }

    /// The first or second 16-bit operand of an entry, such as the name and type index (1) of a member reference.
    #[inline]
    pub fn operand(self, index: u16, position: usize) -> u16 {
        u16_at(self.body(index), 2 * position)
    }

    #[inline]
    pub fn utf8(self, index: u16) -> &'a [u8] {
        debug_assert_eq!(self.tag(index), Tag::Utf8);
        let body = self.body(index);
        &body[2..2 + usize::from(u16_at(body, 0))]
    }

    #[inline]
    pub fn class_name(self, index: u16) -> &'a [u8] {
        self.utf8(self.operand(index, 0))
    }

    #[inline]
    pub fn name_and_type(self, index: u16) -> NameAndType<'a> {
        NameAndType { name: self.utf8(self.operand(index, 0)), descriptor: self.utf8(self.operand(index, 1)) }
    }

    #[inline]
    pub fn member_ref(self, index: u16) -> MemberRef<'a> {
        let NameAndType { name, descriptor } = self.name_and_type(self.operand(index, 1));
        MemberRef { class: self.operand(index, 0), name, descriptor }
    }

    #[inline]
    pub fn dynamic_ref(self, index: u16) -> DynamicRef<'a> {
        let MemberRef { class: bootstrap, name, descriptor } = self.member_ref(index);
        DynamicRef { bootstrap, name, descriptor }
    }

    /// The descriptor of a member reference, dynamic constant or call site.
    #[inline]
    pub fn descriptor(self, index: u16) -> &'a [u8] {
        self.utf8(self.operand(self.operand(index, 1), 1))
    }

    /// What `ldc` pushes for an entry; `None` if it cannot be loaded.
    pub fn loadable_kind(self, index: u16) -> Option<crate::Kind> {
        use crate::Kind;
        match self.tag(index) {
            Tag::Integer => Some(Kind::Int),
            Tag::Float => Some(Kind::Float),
            Tag::Long => Some(Kind::Long),
            Tag::Double => Some(Kind::Double),
            Tag::Class | Tag::String | Tag::MethodHandle | Tag::MethodType => Some(Kind::Reference),
            Tag::Dynamic => crate::BasicType::of(self.descriptor(index)).kind(),
            _ => None,
        }
    }

    pub fn get(self, index: u16) -> Constant<'a> {
        let word = |at| i32_at(self.body(index), at);
        let long = || i64::from(word(0)) << 32 | i64::from(word(4) as u32);
        let text = || self.utf8(self.operand(index, 0));
        match self.tag(index) {
            Tag::Invalid => Constant::Invalid,
            Tag::Utf8 => Constant::Utf8(self.utf8(index)),
            Tag::Integer => Constant::Integer(word(0)),
            Tag::Float => Constant::Float(f32::from_bits(word(0) as u32)),
            Tag::Long => Constant::Long(long()),
            Tag::Double => Constant::Double(f64::from_bits(long() as u64)),
            Tag::Class => Constant::Class(text()),
            Tag::String => Constant::String(text()),
            Tag::Fieldref => Constant::Fieldref(self.member_ref(index)),
            Tag::Methodref => Constant::Methodref(self.member_ref(index)),
            Tag::InterfaceMethodref => Constant::InterfaceMethodref(self.member_ref(index)),
            Tag::NameAndType => Constant::NameAndType(self.name_and_type(index)),
            Tag::MethodHandle => {
                let body = self.body(index);
                let kind = ReferenceKind::from_byte(body[0]).expect("checked by the parser");
                Constant::MethodHandle { kind, reference: u16_at(body, 1) }
            }
            Tag::MethodType => Constant::MethodType(text()),
            Tag::Dynamic => Constant::Dynamic(self.dynamic_ref(index)),
            Tag::InvokeDynamic => Constant::InvokeDynamic(self.dynamic_ref(index)),
            Tag::Module => Constant::Module(text()),
            Tag::Package => Constant::Package(text()),
        }
    }
}
