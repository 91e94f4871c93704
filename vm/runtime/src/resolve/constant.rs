//! What `ldc` loads.

use std::sync::atomic::Ordering;

use ijen_abi::Meta;
use ijen_classfile::{BasicType, Constant, Kind};

use super::{Linker, Linking};
use crate::{ClassRef, ConstantSlot, Thread, Value, vm};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Loadable {
    /// The bits of an int, long, float or double, as a slot holds them.
    Primitive(Kind, u64),
    /// The class's mirror.
    Class(ClassRef),
    /// Null only for a dynamic constant. The slot never changes again, except as the collector moves the object.
    Object(ConstantSlot),
}

impl Loadable {
    pub fn value(self, thread: &Thread) -> Value {
        match self {
            // SAFETY: the value is not a reference.
            Loadable::Primitive(kind, bits) => unsafe { Value::from_bits(thread, kind.basic_type(), bits) },
            Loadable::Class(class) => class.mirror().into(),
            Loadable::Object(slot) => slot.get().into(),
        }
    }
}

impl Linker<'_> {
    pub(super) fn constant(&mut self, from: ClassRef, index: u16) -> Linking<Loadable> {
        let constant = from.pool().get(index);
        let primitive = match constant {
            Constant::Integer(value) => return Ok(Loadable::Primitive(Kind::Int, Value::Int(value).to_bits())),
            Constant::Long(value) => return Ok(Loadable::Primitive(Kind::Long, value as u64)),
            Constant::Float(value) => return Ok(Loadable::Primitive(Kind::Float, value.to_bits().into())),
            Constant::Double(value) => return Ok(Loadable::Primitive(Kind::Double, value.to_bits())),
            Constant::Class(_) => return self.class(from, index).map(Loadable::Class),
            Constant::Dynamic(dynamic) => {
                Some(BasicType::of(dynamic.descriptor)).filter(|&of| of != BasicType::Reference)
            }
            _ => None,
        };
        // The link is the offset of a constant slot, or of a primitive's bits in the arena.
        let link = &from.links[usize::from(index)];
        if link.load(Ordering::Acquire) == 0 {
            self.settle(from, index, |linker| {
                let thread = linker.thread()?;
                let object = match constant {
                    Constant::String(text) => Some(thread.intern_mutf8(text)?),
                    _ => thread.check_stack().and_then(|()| vm().library().link_constant(thread, from, index))?,
                };
                let Some(of) = primitive else { return Ok(thread.new_constant_slot(from.cohort(), object)?.offset()) };
                let boxed = thread.non_null(object)?;
                let field = boxed.class().field_named("value").expect("the library has boxed the value");
                Ok(from.cohort().arena().put(boxed.get_value(thread, field.offset, of).to_bits()).id())
            })?;
        }
        let offset = link.load(Ordering::Acquire);
        Ok(match primitive.and_then(BasicType::kind) {
            // SAFETY: the link was stored above.
            Some(kind) => Loadable::Primitive(kind, *unsafe { Meta::<u64>::from_id(offset) }.expect("the link is set")),
            None => Loadable::Object(ConstantSlot(offset)),
        })
    }
}
