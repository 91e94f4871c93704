//! Which fields level 4 may take to keep their values.

use ijen_classfile::{Instruction, instructions};
use ijen_optimizer::ir::Trust;
use ijen_runtime::{ClassRef, FieldFlags, FieldRef};

use super::environment::Compilation;

/// From this version on, the VM lets only initializers write final fields.
const STRICT_FINALS_VERSION: u16 = 53;

impl Compilation<'_> {
    pub(super) fn trust(&self, field: FieldRef) -> Trust {
        let holder = field.holder();
        let is_set_by_the_vm =
            holder.is_boot() && matches!((&*holder.name, &*field.name), (b"java/lang/System", b"in" | b"out" | b"err"));
        if holder.is_boot() && matches!((&*holder.name, &*field.name), (b"java/lang/invoke/CallSite", b"target")) {
            return Trust::CallSiteTarget;
        }
        let keeps_finals = || {
            holder.major_version >= STRICT_FINALS_VERSION
                || *self
                    .keeps_finals
                    .borrow_mut()
                    .entry(holder)
                    .or_insert_with(|| only_initializers_write_finals(holder))
        };
        let is_final = (field.is_trusted_final() || field.access.is_final() && has_trusted_finals(holder))
            && (holder.is_initialized() || !field.access.is_static());
        match field.flags.has(FieldFlags::STABLE) {
            _ if is_set_by_the_vm => Trust::Mutable,
            true => Trust::Stable,
            false if is_final && keeps_finals() => Trust::Final,
            false => Trust::Mutable,
        }
    }
}

/// The library relies on the final fields of these classes as HotSpot does, and never changes them by reflection. Nor
/// does it those of streams, whose stages and sinks must be known for a pipeline to fuse.
fn has_trusted_finals(class: ClassRef) -> bool {
    let name = class.name.strip_prefix(b"java/lang/").unwrap_or_default();
    let is_value = matches!(
        name,
        b"String" | b"Boolean" | b"Byte" | b"Character" | b"Short" | b"Integer" | b"Long" | b"Float" | b"Double"
    );
    let packages: [&[u8]; 5] =
        [b"java/lang/invoke", b"java/util/stream", b"sun/invoke", b"jdk/internal/foreign", b"jdk/internal/reflect"];
    class.is_boot()
        && (is_value
            || packages.contains(&class.package())
            || class.name.starts_with(b"java/util/concurrent/atomic/Atomic") && class.name.ends_with(b"Impl"))
}

fn only_initializers_write_finals(class: ClassRef) -> bool {
    let pool = class.pool();
    class.methods.iter().all(|method| {
        instructions(method.bytecode()).all(|(_, instruction)| {
            let (index, initializer): (_, &[u8]) = match instruction {
                Instruction::PutStatic(index) => (index, b"<clinit>"),
                Instruction::PutField(index) => (index, b"<init>"),
                _ => return true,
            };
            let member = pool.member_ref(index);
            *method.name == *initializer
                || class.declared_field(member.name, member.descriptor).is_none_or(|field| !field.access.is_final())
        })
    })
}
