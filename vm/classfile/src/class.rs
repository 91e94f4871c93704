//! A parsed class file (JVMS 4.1). Every `u16` that names something is a pool index, checked by the parser.

use crate::reader::Reader;
use crate::{
    Access, ConstantPool, EnclosingMethod, Handler, InnerClass, LineNumber, LocalVariable, MethodParameter, Table,
};
use std::borrow::Cow;

#[derive(Clone, Debug, Default)]
pub struct ClassFile<'a> {
    pub bytes: &'a [u8],
    pub minor_version: u16,
    pub major_version: u16,
    /// Where in `bytes` each pool entry starts; see [`ConstantPool::from_parts`].
    pub pool_offsets: Vec<u32>,
    pub access: Access,
    pub this_class: u16,
    /// `None` only for `java/lang/Object`.
    pub super_class: Option<u16>,
    pub interfaces: Table<'a, u16>,
    pub fields: Vec<Field<'a>>,
    pub methods: Vec<Method<'a>>,
    pub source_file: Option<u16>,
    pub bootstrap_methods: Vec<BootstrapMethod<'a>>,
    pub inner_classes: Table<'a, InnerClass>,
    pub enclosing_method: Option<EnclosingMethod>,
    pub nest_host: Option<u16>,
    pub nest_members: Table<'a, u16>,
    /// `Some` for a sealed class.
    pub permitted_subclasses: Option<Table<'a, u16>>,
    /// `Some` if there is a `Record` attribute.
    pub record_components: Option<Vec<RecordComponent<'a>>>,
    pub metadata: Metadata<'a>,
}

impl<'a> ClassFile<'a> {
    #[inline]
    pub fn pool(&self) -> ConstantPool<'_> {
        ConstantPool::from_parts(self.bytes, &self.pool_offsets)
    }

    /// A `Utf8` entry, which outlives the `ClassFile`.
    pub fn utf8(&self, index: u16) -> &'a [u8] {
        let length = self.pool().utf8(index).len();
        &self.bytes[self.pool_offsets[usize::from(index)] as usize + 3..][..length]
    }

    /// The name in a `Class` entry, which outlives the `ClassFile`.
    pub fn class_name(&self, index: u16) -> &'a [u8] {
        self.utf8(self.pool().operand(index, 0))
    }

    pub fn name(&self) -> &'a [u8] {
        self.class_name(self.this_class)
    }

    pub fn super_name(&self) -> Option<&'a [u8]> {
        self.super_class.map(|index| self.class_name(index))
    }

    pub fn method(&self, name: &[u8], descriptor: &[u8]) -> Option<&Method<'a>> {
        self.methods.iter().find(|method| method.name == name && method.descriptor == descriptor)
    }
}

/// The attributes that classes, fields, methods and record components have in common.
#[derive(Clone, Copy, Debug, Default)]
pub struct Metadata<'a> {
    /// The generic signature.
    pub signature: Option<u16>,
    /// The body of `RuntimeVisibleAnnotations`.
    pub annotations: Option<&'a [u8]>,
    /// The body of `RuntimeVisibleTypeAnnotations`.
    pub type_annotations: Option<&'a [u8]>,
    /// Every attribute, known or not.
    pub attributes: Attributes<'a>,
}

#[derive(Clone, Debug, Default)]
pub struct Field<'a> {
    pub access: Access,
    pub name_index: u16,
    pub descriptor_index: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    /// Only static fields have one.
    pub constant_value: Option<u16>,
    pub metadata: Metadata<'a>,
}

#[derive(Clone, Debug, Default)]
pub struct Method<'a> {
    pub access: Access,
    pub name_index: u16,
    pub descriptor_index: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    /// `None` for abstract and native methods.
    pub code: Option<Code<'a>>,
    /// The classes of the `throws` clause.
    pub exceptions: Table<'a, u16>,
    /// The name indices are not checked: reflection reports bad ones.
    pub parameters: Option<Table<'a, MethodParameter>>,
    /// The body of `RuntimeVisibleParameterAnnotations`.
    pub parameter_annotations: Option<&'a [u8]>,
    /// The body of `AnnotationDefault`.
    pub annotation_default: Option<&'a [u8]>,
    pub metadata: Metadata<'a>,
}

#[derive(Clone, Debug, Default)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytecode: &'a [u8],
    pub handlers: Table<'a, Handler>,
    /// The rows of all `LineNumberTable` attributes; owned only if there are several.
    pub line_number_bytes: Cow<'a, [u8]>,
    /// The rows of all `LocalVariableTable` attributes; owned only if there are several.
    pub local_variable_bytes: Cow<'a, [u8]>,
    /// The body of `StackMapTable`.
    pub stack_map: Option<&'a [u8]>,
    pub attributes: Attributes<'a>,
}

impl Code<'_> {
    pub fn line_numbers(&self) -> Table<'_, LineNumber> {
        Table::from_bytes(&self.line_number_bytes)
    }

    pub fn local_variables(&self) -> Table<'_, LocalVariable> {
        Table::from_bytes(&self.local_variable_bytes)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct BootstrapMethod<'a> {
    /// A `MethodHandle` entry.
    pub method: u16,
    pub arguments: Table<'a, u16>,
}

#[derive(Clone, Debug)]
pub struct RecordComponent<'a> {
    pub name_index: u16,
    pub descriptor_index: u16,
    pub metadata: Metadata<'a>,
}

/// An undecoded list of attributes, from its count on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes<'a>(pub &'a [u8]);

impl<'a> Attributes<'a> {
    /// The name index and body of each attribute.
    pub fn iter(self) -> impl Iterator<Item = (u16, &'a [u8])> {
        let mut reader = Reader::new(self.0);
        (0..reader.u16().unwrap_or(0)).map_while(move |_| {
            let (name, length) = (reader.u16().ok()?, reader.u32().ok()?);
            Some((name, reader.take(length as usize).ok()?))
        })
    }

    /// The body of the first attribute called `name`.
    pub fn find(self, pool: ConstantPool, name: &[u8]) -> Option<&'a [u8]> {
        self.iter().find(|&(index, _)| pool.utf8(index) == name).map(|(_, body)| body)
    }
}
