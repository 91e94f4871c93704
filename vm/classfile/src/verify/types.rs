//! Verification types, and how they are assigned and merged (JVMS 4.10.1.2).

use super::{Checked, Classes};
use crate::{BasicType, ConstantPool, FieldType, Kind, mutf8};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::collections::hash_map::Entry;

/// A class name's number in [`Types`].
pub(super) type NameId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    Top,
    Int,
    Float,
    Long,
    Double,
    /// The slot after a long or a double.
    Second,
    Null,
    UninitializedThis,
    /// Made by the `new` at this index.
    Uninitialized(u16),
    /// An uninitialized object that has been through a `jsr` or a `ret`. It can be moved, but not used.
    Lost,
    /// Pushed by a `jsr` to this index.
    ReturnAddress(u16),
    /// A class with this many array dimensions.
    Class(u8, NameId),
    /// A primitive type with this many array dimensions, at least one.
    PrimitiveArray(u8, BasicType),
}

const WELL_KNOWN: [&str; 8] = [
    "java/lang/Object",
    "java/lang/Cloneable",
    "java/io/Serializable",
    "java/lang/Throwable",
    "java/lang/String",
    "java/lang/Class",
    "java/lang/invoke/MethodHandle",
    "java/lang/invoke/MethodType",
];
const OBJECT_NAME: NameId = 0;
const ARRAY_INTERFACES: [NameId; 2] = [1, 2];

impl Type {
    pub const OBJECT: Type = Type::Class(0, OBJECT_NAME);
    pub const THROWABLE: Type = Type::Class(0, 3);
    pub const STRING: Type = Type::Class(0, 4);
    pub const CLASS: Type = Type::Class(0, 5);
    pub const METHOD_HANDLE: Type = Type::Class(0, 6);
    pub const METHOD_TYPE: Type = Type::Class(0, 7);

    #[inline]
    pub fn of(kind: Kind) -> Type {
        [Type::Int, Type::Long, Type::Float, Type::Double, Type::OBJECT][kind as usize]
    }

    #[inline]
    pub fn is_wide(self) -> bool {
        matches!(self, Type::Long | Type::Double)
    }

    #[inline]
    pub fn is_initialized_reference(self) -> bool {
        matches!(self, Type::Null | Type::Class(..) | Type::PrimitiveArray(..))
    }

    #[inline]
    pub fn is_uninitialized(self) -> bool {
        matches!(self, Type::UninitializedThis | Type::Uninitialized(_))
    }

    #[inline]
    pub fn is_reference(self) -> bool {
        self.is_initialized_reference() || self.is_uninitialized()
    }

    pub fn dimensions(self) -> u8 {
        match self {
            Type::Class(dimensions, _) | Type::PrimitiveArray(dimensions, _) => dimensions,
            _ => 0,
        }
    }

    /// How many times a reference component can be taken.
    fn reference_depth(self) -> u8 {
        self.dimensions() - u8::from(matches!(self, Type::PrimitiveArray(..)))
    }

    /// The component of an array of references.
    pub fn component(self) -> Option<Type> {
        match self {
            Type::Class(dimensions @ 1.., name) => Some(Type::Class(dimensions - 1, name)),
            Type::PrimitiveArray(dimensions @ 2.., element) => Some(Type::PrimitiveArray(dimensions - 1, element)),
            _ => None,
        }
    }

    /// `None` past 255 dimensions.
    pub fn array(self) -> Option<Type> {
        match self {
            Type::Class(dimensions, name) => Some(Type::Class(dimensions.checked_add(1)?, name)),
            Type::PrimitiveArray(dimensions, element) => {
                Some(Type::PrimitiveArray(dimensions.checked_add(1)?, element))
            }
            _ => None,
        }
    }
}

/// The class names that the verification of one class has met, and what is known of them.
pub(super) struct Types<'a> {
    pool: ConstantPool<'a>,
    pub classes: &'a mut dyn Classes,
    pub this: Type,
    pub superclass: Option<Type>,
    /// Follow HotSpot's verifier for old class files, which differs on arrays and interfaces.
    pub has_old_rules: bool,
    names: Vec<Cow<'a, [u8]>>,
    ids: FxHashMap<Cow<'a, [u8]>, NameId>,
    interfaces: FxHashMap<NameId, bool>,
    subclasses: FxHashMap<(NameId, NameId), bool>,
    own_superclasses: Option<Vec<NameId>>,
    /// The types of the pool's class entries, `Top` until asked for.
    by_index: Vec<Type>,
}

impl<'a> Types<'a> {
    pub fn new(
        pool: ConstantPool<'a>,
        this: &'a [u8],
        superclass: Option<&'a [u8]>,
        classes: &'a mut dyn Classes,
    ) -> Self {
        let mut types = Types {
            pool,
            classes,
            this: Type::Top,
            superclass: None,
            has_old_rules: false,
            names: Vec::with_capacity(48),
            ids: FxHashMap::with_capacity_and_hasher(48, Default::default()),
            interfaces: FxHashMap::default(),
            subclasses: FxHashMap::default(),
            own_superclasses: None,
            by_index: vec![Type::Top; pool.count().into()],
        };
        for name in WELL_KNOWN {
            types.intern(name.as_bytes().into());
        }
        types.this = Type::Class(0, types.intern(this.into()));
        types.superclass = superclass.map(|name| Type::Class(0, types.intern(name.into())));
        types
    }

    pub fn set_this_entry(&mut self, index: u16) {
        self.by_index[usize::from(index)] = self.this;
    }

    fn intern(&mut self, name: Cow<'a, [u8]>) -> NameId {
        *self.ids.entry(name).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() as NameId - 1
        })
    }

    /// The type of a `Class` entry.
    pub fn class_at(&mut self, index: u16) -> Type {
        if self.by_index[usize::from(index)] == Type::Top {
            self.by_index[usize::from(index)] = match self.pool.class_name(index) {
                array @ [b'[', ..] => self.described(FieldType(array)),
                name => Type::Class(0, self.intern(name.into())),
            };
        }
        self.by_index[usize::from(index)]
    }

    /// The type that a descriptor's values have on the stack; `Top` for `void`.
    pub fn described(&mut self, descriptor: FieldType<'a>) -> Type {
        let dimensions = descriptor.dimensions();
        let element = FieldType(&descriptor.0[dimensions..]);
        match element.class_name() {
            Some(name) => Type::Class(dimensions as u8, self.intern(name.into())),
            None if dimensions > 0 => Type::PrimitiveArray(dimensions as u8, element.basic_type()),
            None => element.basic_type().kind().map_or(Type::Top, Type::of),
        }
    }

    /// The name that a `Class` entry for a reference type holds.
    pub fn class_name(&self, of: Type) -> Vec<u8> {
        let brackets = &b"[".repeat(of.dimensions().into())[..];
        match of {
            Type::Class(0, name) => self.names[name as usize].to_vec(),
            Type::Class(_, name) => [brackets, b"L", &self.names[name as usize], b";"].concat(),
            Type::PrimitiveArray(_, element) => [brackets, &[element.letter()]].concat(),
            _ => Vec::new(),
        }
    }

    pub fn display(&self, of: Type) -> String {
        match of {
            Type::Top => "top".into(),
            Type::Int => "integer".into(),
            Type::Float => "float".into(),
            Type::Long => "long".into(),
            Type::Double => "double".into(),
            Type::Second => "second half".into(),
            Type::Null => "null".into(),
            Type::UninitializedThis => "uninitializedThis".into(),
            Type::Uninitialized(bci) => format!("uninitialized {bci}"),
            Type::Lost => "uninitialized".into(),
            Type::ReturnAddress(_) => "returnAddress".into(),
            Type::Class(..) | Type::PrimitiveArray(..) => format!("'{}'", mutf8::to_str(&self.class_name(of))),
        }
    }

    fn is_interface(&mut self, name: NameId) -> Checked<bool> {
        Ok(match self.interfaces.entry(name) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(unknown) => *unknown.insert(self.classes.is_interface(&self.names[name as usize])?),
        })
    }

    fn is_subclass(&mut self, name: NameId, superclass: NameId) -> Checked<bool> {
        Ok(match self.subclasses.entry((name, superclass)) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(unknown) => {
                *unknown.insert(self.classes.is_subclass(&self.names[name as usize], &self.names[superclass as usize])?)
            }
        })
    }

    fn superclasses(&mut self, name: NameId) -> Checked<Vec<NameId>> {
        Ok(self
            .classes
            .superclasses(&self.names[name as usize])?
            .into_iter()
            .map(|name| self.intern(name.into()))
            .collect())
    }

    /// Whether a proper superclass of the class under verification has the name of `class`.
    pub fn is_superclass(&mut self, class: Type) -> Checked<bool> {
        let (Type::Class(0, this), Type::Class(0, name)) = (self.this, class) else { return Ok(false) };
        if self.own_superclasses.is_none() {
            self.own_superclasses = Some(self.superclasses(this)?);
        }
        Ok(self.own_superclasses.iter().flatten().any(|&superclass| superclass == name))
    }

    #[inline]
    pub fn is_assignable(&mut self, from: Type, to: Type) -> Checked<bool> {
        if from == to || to == Type::Top { Ok(true) } else { self.is_subtype(from, to) }
    }

    /// Loads the same classes as HotSpot in the same order, since programs rely on classes that are never loaded.
    fn is_subtype(&mut self, from: Type, to: Type) -> Checked<bool> {
        if !from.is_initialized_reference() {
            return Ok(false);
        }
        let Type::Class(dimensions, target) = to else {
            return Ok(from == Type::Null && to.is_initialized_reference());
        };
        if from == Type::Null {
            return Ok(true);
        }
        if from.reference_depth() < dimensions {
            return Ok(false);
        }
        if target == OBJECT_NAME {
            return Ok(true);
        }
        if self.has_old_rules && from.dimensions() > dimensions {
            // An array of primitives counts as an `Object`, and so passes for any interface.
            return Ok(ARRAY_INTERFACES.contains(&target)
                || from.reference_depth() == dimensions && self.is_interface(target)?);
        }
        let is_interface = self.is_interface(target)?;
        match from {
            Type::Class(same, source) if same == dimensions => Ok(is_interface || self.is_subclass(source, target)?),
            _ => Ok(ARRAY_INTERFACES.contains(&target)),
        }
    }

    /// The most specific type that both are assignable to, with interfaces taken as `Object`.
    pub fn merge(&mut self, one: Type, other: Type) -> Checked<Type> {
        Ok(match (one, other) {
            _ if one == other => one,
            _ if !one.is_initialized_reference() || !other.is_initialized_reference() => Type::Top,
            (Type::Null, reference) | (reference, Type::Null) => reference,
            // An interface absorbs any class, which is then not loaded.
            _ if self.has_old_rules && self.is_subtype(other, one)? => one,
            (Type::Class(dimensions, first), Type::Class(same, second)) if dimensions == same => {
                Type::Class(dimensions, self.common_superclass(first, second)?)
            }
            _ => Type::Class(one.reference_depth().min(other.reference_depth()), OBJECT_NAME),
        })
    }

    fn common_superclass(&mut self, one: NameId, other: NameId) -> Checked<NameId> {
        if one == OBJECT_NAME || other == OBJECT_NAME {
            return Ok(OBJECT_NAME);
        }
        for class in std::iter::once(one).chain(self.superclasses(one)?) {
            if self.is_subclass(other, class)? && self.is_subclass(one, class)? {
                return Ok(class);
            }
        }
        Ok(OBJECT_NAME)
    }
}
