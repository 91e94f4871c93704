//! Keeps the class files that the library builds for string concatenations and for the species of bound method handles.
//! The one follows from the types of the operands, and the other from its name.

use ijen_classfile::BasicType;
use ijen_runtime::{Handle, JResult, Thread, vm};

use crate::invoke::member_name::descriptor_of;
use crate::java;
use crate::natives::{Natives, natives};

const BUILD: &str = "build(Ljava/lang/constant/ClassDesc;Ljava/util/function/Consumer;)[B";

pub const NATIVES: Natives = natives! {
    "java/lang/classfile/ClassFile" {
        "build" => build,
    }
};

fn build(
    thread: &mut Thread,
    context: Option<Handle>,
    name: Option<Handle>,
    builder: Handle,
) -> JResult<Option<Handle>> {
    let arguments = [context.into(), name.into(), builder.into()];
    let spin =
        |thread: &mut Thread| Ok(java::call(thread, "java/lang/classfile/ClassFile", BUILD, &arguments)?.object());
    let Some(key) = name.and_then(|name| key(thread, name, builder)) else { return spin(thread) };
    super::keeping_hashes(thread, |thread| {
        if let Some(bytes) = vm().archive.note(&key) {
            return thread.new_primitive_array(BasicType::Byte, bytes).map(Some);
        }
        let bytes = spin(thread)?;
        bytes.inspect(|bytes| vm().archive.add_note(&key, bytes.elements(thread)));
        Ok(bytes)
    })
}

fn key(thread: &Thread, name: Handle, builder: Handle) -> Option<Vec<u8>> {
    let offset = |object: Handle, field| Some(object.class().field_named(field)?.offset);
    let class = Some(builder.class()).filter(|class| class.is_boot() && !super::is_spinning_watched())?;
    let subject = if class.name.starts_with(b"java/lang/invoke/StringConcatFactory$InlineHiddenClassStrategy$") {
        // The static variant has the text of its constants built in.
        let is_general = builder.get::<u8>(offset(builder, "val$staticConcat")?) == 0;
        builder.get_ref(thread, offset(builder, "val$concatArgs")?).filter(|_| is_general)?
    } else if class.name.starts_with(b"java/lang/invoke/ClassSpecializer$Factory$") {
        name.get_ref(thread, offset(name, "descriptor")?)?
    } else {
        return None;
    };
    Some([b"class ", &descriptor_of(thread, subject)[..]].concat())
}
