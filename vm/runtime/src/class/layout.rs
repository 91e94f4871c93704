//! Gives each field its offset.

use ijen_abi::{ObjectKind, object};
use ijen_classfile::BasicType;

use crate::{ClassRef, Field, vm};

/// A field of a boot class that has a fixed place right after the header, where `ijen_abi::object` expects it. One with
/// a descriptor is injected.
pub(super) type Leading = (&'static [u8], Option<&'static [u8]>);

pub(super) fn leading_fields(class: &[u8]) -> &'static [Leading] {
    const INT: Option<&[u8]> = Some(b"I");
    const OBJECT: Option<&[u8]> = Some(b"Ljava/lang/Object;");
    match class {
        b"java/lang/Class" => &[(b"vmclass", INT), (b"vmsize", INT), (b"vmslots", INT), (b"vmconstants", OBJECT)],
        b"java/lang/ClassLoader" => &[(b"vmloader", INT), (b"vmconstants", OBJECT)],
        b"java/lang/Module" => &[(b"vmmodule", INT)],
        b"java/lang/ref/Reference" => &[(b"referent", None), (b"queue", None), (b"next", None), (b"discovered", None)],
        b"java/lang/ref/SoftReference" => &[(b"timestamp", None)],
        b"java/lang/invoke/MethodHandle" => &[(b"form", None)],
        b"java/lang/invoke/LambdaForm" => &[(b"vmentry", None)],
        b"java/lang/invoke/MemberName" => &[(b"vmtarget", INT), (b"vmindex", INT)],
        b"java/lang/invoke/ResolvedMethodName" => &[(b"vmtarget", INT)],
        b"jdk/internal/foreign/abi/NativeEntryPoint" => &[(b"downcallStubAddress", None)],
        b"jdk/internal/vm/StackChunk" => &[(b"vmwords", Some(b"[J")), (b"vmreferences", Some(b"[Ljava/lang/Object;"))],
        _ => &[],
    }
}

pub(super) fn boot_object_kind(class: &[u8]) -> Option<ObjectKind> {
    match class {
        b"java/lang/Class" => Some(ObjectKind::Mirror),
        b"java/lang/ref/SoftReference" => Some(ObjectKind::SoftReference),
        b"java/lang/ref/WeakReference" => Some(ObjectKind::WeakReference),
        b"java/lang/ref/FinalReference" => Some(ObjectKind::FinalReference),
        b"java/lang/ref/PhantomReference" => Some(ObjectKind::PhantomReference),
        _ => None,
    }
}

/// Places the fields in order of size from `end` on, filling the gap that alignment leaves. Returns the new end.
fn pack<'a>(fields: impl Iterator<Item = &'a mut Field>, mut end: u32) -> u32 {
    let mut fields: Vec<&mut Field> = fields.collect();
    fields.sort_by_key(|field| std::cmp::Reverse(field.basic_type.size()));
    let mut gap = end..end.next_multiple_of(fields.first().map_or(1, |field| field.basic_type.size() as u32));
    end = gap.end;
    for field in fields {
        let size = field.basic_type.size() as u32;
        // The gap ends on a larger alignment, and sizes only shrink, so filling it from the top keeps them aligned.
        if gap.len() as u32 >= size {
            gap.end -= size;
            field.offset = gap.end;
        } else {
            field.offset = end;
            end += size;
        }
    }
    end
}

/// How `@Contended` is honoured.
#[derive(Clone, Copy, Debug)]
pub struct Padding {
    pub is_enabled: bool,
    /// Only in the JDK's classes.
    pub is_restricted: bool,
    /// In bytes.
    pub width: u32,
}

impl Default for Padding {
    fn default() -> Padding {
        // Processors fetch cache lines in pairs.
        Padding { is_enabled: true, is_restricted: true, width: 128 }
    }
}

/// What a class wants kept on cache lines of its own, so that threads which write to neighbours do not slow each other.
pub(super) struct Isolation {
    pub(super) whole_class: bool,
    /// Indices of instance fields.
    pub(super) groups: Vec<Vec<usize>>,
}

/// Packs the fields that have no place yet, with padding around whatever is to be isolated.
fn pack_isolating(fields: &mut [Field], start: u32, isolation: &Isolation) -> u32 {
    let Padding { is_enabled, width, .. } = vm().config.padding;
    let pad = |end: u32, wanted: bool| if wanted && is_enabled { end + width } else { end };
    // A provisional offset keeps the groups out of the first packing.
    isolation.groups.iter().flatten().for_each(|&index| fields[index].offset = u32::MAX);
    let plain = fields.iter_mut().filter(|field| !field.access.is_static() && field.offset == 0);
    let mut end = pack(plain, pad(start, isolation.whole_class));
    for group in &isolation.groups {
        let members = fields.iter_mut().filter(|field| group.binary_search(&field.index.into()).is_ok());
        end = pack(members, pad(end, true));
    }
    pad(end, isolation.whole_class || !isolation.groups.is_empty())
}

/// Returns where the fields end, and the offsets of all references that the collector treats as strong.
pub(super) fn place_instance_fields(
    fields: &mut [Field],
    superclass: Option<ClassRef>,
    leading: &[Leading],
    isolation: &Isolation,
) -> (u32, Vec<u32>) {
    let mut end = superclass.map_or(object::HEADER_SIZE, |class| class.fields_end);
    for (name, _) in leading {
        let field = fields.iter_mut().find(|field| *field.name == **name).expect("the JDK's class has the field");
        field.offset = end;
        end += field.basic_type.size() as u32;
    }
    let end = pack_isolating(fields, end, isolation);
    let is_referent = |field: &Field| !leading.is_empty() && *field.name == *b"referent";
    let strong =
        |field: &&Field| !field.access.is_static() && field.basic_type == BasicType::Reference && !is_referent(field);
    let mut references = superclass.map_or(Vec::new(), |class| class.header.layout.reference_offsets.to_vec());
    references.extend(fields.iter().filter(strong).map(|field| field.offset));
    references.sort_unstable();
    (end, references)
}

/// The shape of a mirror's static part.
#[derive(Clone, Copy)]
pub(super) struct Statics {
    pub(super) reference_count: u32,
    pub(super) mirror_size: u32,
}

/// Places the static fields after the `start` bytes of a plain `java.lang.Class`, references first.
pub(super) fn place_static_fields(fields: &mut [Field], start: u32) -> Statics {
    let is_reference = |field: &Field| field.basic_type == BasicType::Reference;
    let references_end = pack(fields.iter_mut().filter(|field| field.access.is_static() && is_reference(field)), start);
    let end = pack(fields.iter_mut().filter(|field| field.access.is_static() && !is_reference(field)), references_end);
    Statics {
        reference_count: (references_end - start) / 4,
        mirror_size: end.next_multiple_of(object::ALIGNMENT as u32),
    }
}
