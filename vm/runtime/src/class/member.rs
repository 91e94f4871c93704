//! Fields and methods.

use std::borrow::Cow;
use std::fmt;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32};

use ijen_abi::{AtomicMeta, Intrinsic, Meta, MetaSlice, MethodHeader, region};
use ijen_classfile::analysis::{Flow, MethodView};
use ijen_classfile::{Access, BasicType, Handler, MethodDescriptor, Opcode, Table, instruction_length, mutf8};
use rustc_hash::FxBuildHasher;

use crate::{Arena, ClassRef, MethodRef, Name, Profile};

macro_rules! flags {
    ($name:ident { $($(#[$doc:meta])* $flag:ident = $bit:literal,)* }) => {
        #[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
        pub struct $name(u16);

        impl $name {
            $($(#[$doc])* pub const $flag: $name = $name(1 << $bit);)*

            #[inline]
            pub fn has(self, flag: $name) -> bool {
                self.0 & flag.0 != 0
            }

            pub(crate) fn with(self, flag: $name, on: bool) -> $name {
                $name(self.0 | if on { flag.0 } else { 0 })
            }
        }
    };
}

flags!(FieldFlags {
    STABLE = 0,
    /// Added by the VM, and invisible to Java code.
    INJECTED = 1,
});

flags!(MethodFlags {
    FORCE_INLINE = 0,
    DONT_INLINE = 1,
    /// Left out of stack traces.
    HIDDEN = 2,
    CALLER_SENSITIVE = 3,
    /// `@LambdaForm.Compiled`
    LAMBDA_FORM = 4,
    /// `@ScopedMemoryAccess.Scoped`
    SCOPED = 5,
    CHANGES_CURRENT_THREAD = 6,
    RESERVED_STACK_ACCESS = 7,
    /// Stands in a dispatch table for conflicting default methods.
    CONFLICT = 8,
    /// Stands in an itable for a method that is not public.
    NOT_PUBLIC = 9,
});

pub struct Field {
    pub(super) holder: u32,
    pub name: Name,
    pub descriptor: Name,
    pub access: Access,
    pub flags: FieldFlags,
    pub basic_type: BasicType,
    /// From the start of the object; for a static field, of its class's mirror.
    pub offset: u32,
    /// The position among the class's fields.
    pub index: u16,
    /// A pool index, or zero.
    pub(super) constant_value: u16,
}

impl Field {
    #[inline]
    pub fn holder(&self) -> ClassRef {
        // SAFETY: the field holds the id of a class.
        unsafe { Meta::from_id(self.holder) }.expect("a field has a class")
    }

    pub fn name_text(&self) -> Cow<'static, str> {
        mutf8::to_str(self.name.as_slice())
    }

    pub fn is_injected(&self) -> bool {
        self.flags.has(FieldFlags::INJECTED)
    }

    /// The region offset of a static field.
    pub fn static_offset(&self) -> u32 {
        region::offset(self.holder().header.mirror.address()) + self.offset
    }

    /// Whether reflection cannot change the field either.
    pub fn is_trusted_final(&self) -> bool {
        self.access.is_final() && (self.access.is_static() || self.holder().is_hidden || self.holder().is_record)
    }
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.holder(), self.name_text())
    }
}

/// The parts of a `Code` attribute that execution needs.
#[derive(Clone, Copy)]
pub struct Body {
    pub bytecode: MetaSlice<u8>,
    pub(super) handlers: MetaSlice<u8>,
    pub(super) line_numbers: MetaSlice<u8>,
}

impl Body {
    const NONE: Body = Body { bytecode: MetaSlice::EMPTY, handlers: MetaSlice::EMPTY, line_numbers: MetaSlice::EMPTY };
}

/// Without bytecode, `max_locals` is the number of argument slots.
#[repr(C)]
pub struct Method {
    pub header: MethodHeader,
    pub name: Name,
    pub descriptor: Name,
    pub access: Access,
    pub flags: MethodFlags,
    /// The position among the class's methods.
    pub index: u16,
    /// The receiver included.
    pub argument_slots: u16,
    pub return_type: BasicType,
    pub intrinsic: Option<Intrinsic>,
    /// Set once an exception has reached a template frame of the method.
    pub exception_seen: AtomicBool,
    /// For the library: where its side table has the native's binding. Zero at first.
    pub native: AtomicU32,
    /// For the executor's policy. Zero at first.
    pub tier_state: [AtomicU32; 4],
    pub(crate) hash: u32,
    pub(crate) profile: AtomicMeta<Profile>,
    pub(super) body: Body,
}

pub(crate) fn hash(name: &[u8], descriptor: &[u8]) -> u32 {
    FxBuildHasher.hash_one((name, descriptor)) as u32
}

impl Method {
    /// A method without bytecode or dispatch slot.
    pub(crate) fn bodiless(holder: u32, name: Name, descriptor: Name, access: Access) -> Method {
        let argument_slots =
            (MethodDescriptor(&descriptor).parameter_slots() + usize::from(!access.is_static())) as u16;
        Method {
            header: MethodHeader {
                entry: AtomicU32::new(region::STUB_CODE.start as u32),
                holder,
                dispatch_index: -1,
                call_budget: 0.into(),
                loop_budget: 0.into(),
                max_locals: argument_slots,
                max_stack: 0,
                interpreter_code: 0.into(),
                template_data: Default::default(),
            },
            name,
            descriptor,
            access,
            flags: MethodFlags::default(),
            index: 0,
            argument_slots,
            return_type: MethodDescriptor(&descriptor).return_type().basic_type(),
            intrinsic: None,
            exception_seen: false.into(),
            native: 0.into(),
            tier_state: Default::default(),
            hash: hash(&name, &descriptor),
            profile: AtomicMeta::default(),
            body: Body::NONE,
        }
    }

    #[inline]
    pub fn link(&self) -> MethodRef {
        // SAFETY: methods are handed out only from arenas.
        unsafe { Meta::from_id(region::offset(std::ptr::from_ref(self) as usize)) }.expect("not at zero")
    }

    #[inline]
    pub fn holder(&self) -> ClassRef {
        // SAFETY: the field holds the id of a class.
        unsafe { Meta::from_id(self.header.holder) }.expect("a method has a class")
    }

    pub(crate) fn body(&self) -> &Body {
        &self.body
    }

    /// Empty for a native or abstract method.
    #[inline]
    pub fn bytecode(&self) -> &'static [u8] {
        self.body.bytecode.as_slice()
    }

    pub fn handlers(&self) -> Table<'static, Handler> {
        Table::from_bytes(self.body.handlers.as_slice())
    }

    pub fn line_at(&self, bci: u32) -> Option<u16> {
        Table::<ijen_classfile::LineNumber>::from_bytes(&self.body.line_numbers).line_at(bci)
    }

    /// What the analyses read.
    pub fn view(&self) -> MethodView<'static> {
        MethodView {
            pool: self.holder().pool(),
            bytecode: self.bytecode(),
            handlers: self.handlers(),
            max_locals: self.header.max_locals,
            max_stack: self.header.max_stack,
            descriptor: self.descriptor.as_slice(),
            is_static: self.access.is_static(),
        }
    }

    /// The blocks, slot kinds and liveness of the bytecode, computed on first use.
    pub fn flow(&self) -> Arc<Flow> {
        let (flows, id) = (&self.holder().cohort().flows, self.link());
        let known = flows.lock().get(&id).cloned();
        known.unwrap_or_else(|| {
            let flow = Arc::new(Flow::new(self.view()));
            flows.lock().insert(id, flow.clone());
            flow
        })
    }

    /// The most metadata that running and profiling the method takes.
    pub(crate) fn working_bytes(&self) -> usize {
        const PER_BYTECODE_BYTE: usize = 32;
        PER_BYTECODE_BYTE * self.bytecode().len()
    }

    /// Whether there is room for that.
    pub fn has_room_to_run(&self) -> bool {
        self.holder().is_boot() || self.bytecode().is_empty() || Arena::has_room(self.working_bytes())
    }

    /// Whether the method is synchronized or has monitor instructions, so that its frames record a lock base.
    pub fn uses_locks(&self) -> bool {
        let code = self.bytecode();
        let is_monitor = |byte: u8| byte == Opcode::Monitorenter as u8 || byte == Opcode::Monitorexit as u8;
        let might = code.iter().fold(false, |found, &byte| found | is_monitor(byte));
        let next = |&bci: &u32| Some(bci + instruction_length(code, bci)).filter(|&next| (next as usize) < code.len());
        self.access.is_synchronized()
            || might && std::iter::successors(Some(0), next).any(|bci| is_monitor(code[bci as usize]))
    }

    /// The receiver included.
    pub fn argument_types(&self) -> impl Iterator<Item = BasicType> + use<> {
        let receiver = (!self.access.is_static()).then_some(BasicType::Reference);
        let parameters = MethodDescriptor(self.descriptor.as_slice()).parameters();
        receiver.into_iter().chain(parameters.map(|parameter| parameter.basic_type()))
    }

    /// The flags in the class file, where `Object.<init>` is not native.
    pub fn declared_access(&self) -> Access {
        if self.is_constructor() { Access(self.access.0 & !Access::NATIVE.0) } else { self.access }
    }

    pub fn is_constructor(&self) -> bool {
        *self.name == *b"<init>"
    }

    /// Whether the method takes part in virtual dispatch.
    pub fn is_virtual(&self) -> bool {
        !self.access.is_static() && !self.access.is_private() && self.name.first() != Some(&b'<')
    }

    /// Whether a call needs no dispatch.
    pub fn is_statically_bound(&self) -> bool {
        !self.is_virtual() || self.access.is_final() || self.holder().access.is_final()
    }

    /// Its intrinsic, unless this run has switched that off.
    pub fn enabled_intrinsic(&self) -> Option<Intrinsic> {
        self.intrinsic.filter(|intrinsic| !intrinsic.replaces_bytecode() || crate::vm().config.libm_intrinsics)
    }

    /// JVMS 2.9.3
    pub fn is_signature_polymorphic(&self) -> bool {
        let holder = self.holder();
        self.access.is_native()
            && self.access.is_varargs()
            && holder.is_boot()
            && matches!(&*holder.name, b"java/lang/invoke/MethodHandle" | b"java/lang/invoke/VarHandle")
    }

    pub(crate) fn has_signature_of(&self, other: &Method) -> bool {
        self.hash == other.hash && *self.name == *other.name && *self.descriptor == *other.descriptor
    }

    pub fn name_text(&self) -> Cow<'static, str> {
        mutf8::to_str(self.name.as_slice())
    }

    /// As in HotSpot's messages: `int p.C.m(java.lang.String)`.
    pub fn external_name(&self) -> String {
        external_name(self.holder(), &self.name, &self.descriptor)
    }

    /// The same without the class: `int m(java.lang.String)`.
    pub(crate) fn unqualified_name(&self) -> String {
        MethodDescriptor(&self.descriptor).as_in_source(&self.name_text())
    }
}

pub(crate) fn external_name(class: ClassRef, name: &[u8], descriptor: &[u8]) -> String {
    MethodDescriptor(descriptor).as_in_source(&format!("{class}.{}", mutf8::to_str(name)))
}

impl fmt::Debug for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}{}", self.holder(), self.name_text(), mutf8::to_str(&self.descriptor))
    }
}
