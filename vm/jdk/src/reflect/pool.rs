//! `jdk.internal.reflect.ConstantPool`, through which the library decodes annotations. Its `constantPoolOop` is the
//! class's mirror.

use ijen_classfile::{Constant, ConstantPool, MemberRef, Tag};
use ijen_runtime::errors::ILLEGAL_ARGUMENT;
use ijen_runtime::{Arguments, ClassRef, Handle, JResult, Thread, Value};

use super::{boot_fields, reflect_field, reflect_method};
use crate::java;
use crate::natives::{Natives, Parameter, natives};

boot_fields!("jdk/internal/reflect/ConstantPool": HOLDER "constantPoolOop");

pub const NATIVES: Natives = natives! {
    "java/lang/Class" {
        "getConstantPool" => pool_of,
    }
    "jdk/internal/reflect/ConstantPool" {
        "getSize0" => |_: &mut Thread, _: Handle, class: ClassRef| i32::from(class.pool().count()),
        "getTagAt0" => |thread: &mut Thread, at: Entry| at.get(thread, |_| true).map(|index| at.pool().tag(index) as u8),
        "getIntAt0" => constant::<{ Tag::Integer as u8 }>,
        "getLongAt0" => constant::<{ Tag::Long as u8 }>,
        "getFloatAt0" => constant::<{ Tag::Float as u8 }>,
        "getDoubleAt0" => constant::<{ Tag::Double as u8 }>,
        "getStringAt0" => constant::<{ Tag::String as u8 }>,
        "getClassAt0" => constant::<{ Tag::Class as u8 }>,
        "getUTF8At0" => |thread: &mut Thread, at: Entry| {
            at.get(thread, |tag| tag == Tag::Utf8).and_then(|index| thread.new_string_mutf8(at.pool().utf8(index)))
        },
        "getClassAtIfLoaded0" => |thread: &mut Thread, at: Entry| {
            at.get(thread, |tag| tag == Tag::Class).map(|index| at.class.loader().peek(at.pool().class_name(index)))
        },
        "getClassRefIndexAt0" => |thread: &mut Thread, at: Entry| {
            at.get(thread, is_member).map(|index| i32::from(at.pool().operand(index, 0)))
        },
        "getNameAndTypeRefIndexAt0" => |thread: &mut Thread, at: Entry| {
            let index = at.get(thread, |tag| is_member(tag) || tag == Tag::InvokeDynamic);
            index.map(|index| i32::from(at.pool().operand(index, 1)))
        },
        "getMethodAt0" => |thread: &mut Thread, at: Entry| member(thread, at, is_method, true),
        "getMethodAtIfLoaded0" => |thread: &mut Thread, at: Entry| member(thread, at, is_method, false),
        "getFieldAt0" => |thread: &mut Thread, at: Entry| member(thread, at, |tag| tag == Tag::Fieldref, true),
        "getFieldAtIfLoaded0" => |thread: &mut Thread, at: Entry| member(thread, at, |tag| tag == Tag::Fieldref, false),
        "getMemberRefInfoAt0" => |thread: &mut Thread, at: Entry| {
            let member = at.pool().member_ref(at.get(thread, is_member)?);
            strings(thread, &[at.pool().class_name(member.class), member.name, member.descriptor])
        },
        "getNameAndTypeRefInfoAt0" => |thread: &mut Thread, at: Entry| {
            let pair = at.pool().name_and_type(at.get(thread, |tag| tag == Tag::NameAndType)?);
            strings(thread, &[pair.name, pair.descriptor])
        },
    }
};

/// The arguments that these natives share: the receiver, its class and an index.
#[derive(Clone, Copy)]
struct Entry {
    class: ClassRef,
    index: i32,
}

impl Parameter for Entry {
    fn take(thread: &mut Thread, arguments: &mut Arguments) -> JResult<Entry> {
        arguments.object();
        Ok(Entry { class: ClassRef::take(thread, arguments)?, index: arguments.int() })
    }
}

impl Entry {
    fn pool(self) -> ConstantPool<'static> {
        self.class.pool()
    }

    fn get(self, thread: &mut Thread, is_expected: fn(Tag) -> bool) -> JResult<u16> {
        check(thread, self.pool(), self.index, is_expected)
    }
}

pub(super) fn check(thread: &mut Thread, pool: ConstantPool, index: i32, is_expected: fn(Tag) -> bool) -> JResult<u16> {
    match u16::try_from(index).ok().filter(|index| (1..pool.count()).contains(index)) {
        Some(index) if is_expected(pool.tag(index)) => Ok(index),
        Some(_) => Err(thread.throw(ILLEGAL_ARGUMENT, "Wrong type at constant pool index")),
        None => Err(thread.throw(ILLEGAL_ARGUMENT, "Constant pool index out of bounds")),
    }
}

fn is_method(tag: Tag) -> bool {
    matches!(tag, Tag::Methodref | Tag::InterfaceMethodref)
}

fn is_member(tag: Tag) -> bool {
    tag == Tag::Fieldref || is_method(tag)
}

fn pool_of(thread: &mut Thread, class: ClassRef) -> JResult<Option<Handle>> {
    if class.bytes.is_empty() {
        return Ok(None);
    }
    let pool = thread.new_instance(HOLDER.get().holder())?;
    pool.set_ref(HOLDER.offset(), Some(class.mirror()));
    Ok(Some(pool))
}

fn constant<const TAG: u8>(thread: &mut Thread, at: Entry) -> JResult<Value> {
    let index = at.get(thread, |tag| tag as u8 == TAG)?;
    Ok(thread.resolve_constant(at.class, index)?.value(thread))
}

fn strings(thread: &mut Thread, texts: &[&[u8]]) -> JResult<Handle> {
    java::array(thread, "java/lang/String", texts, |thread, text| thread.new_string_mutf8(text).map(Some))
}

fn member(thread: &mut Thread, at: Entry, is_expected: fn(Tag) -> bool, load: bool) -> JResult<Option<Handle>> {
    let index = at.get(thread, is_expected)?;
    let MemberRef { class, name, descriptor } = at.pool().member_ref(index);
    if !load && at.class.loader().peek(at.pool().class_name(class)).is_none() {
        return Ok(None);
    }
    let class = thread.resolve_class(at.class, class)?;
    let (kind, found) = match at.pool().get(index) {
        Constant::Fieldref(_) => ("field", class.find_field(name, descriptor).map(|it| reflect_field(thread, it))),
        _ => ("method", class.find_method(name, descriptor).map(|it| reflect_method(thread, it))),
    };
    let missing =
        || Err(thread.throw("java/lang/RuntimeException", format_args!("Unable to look up {kind} in target class")));
    found.unwrap_or_else(missing).map(Some)
}
