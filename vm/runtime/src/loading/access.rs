//! Access to classes (JVMS 5.4.4), and how messages say where a class is.

use ijen_classfile::mutf8;

use crate::{ClassRef, Module, Thread};

#[derive(Clone, Copy, Debug)]
pub enum Denial {
    NotPublic,
    NotRead,
    NotExported,
}

pub fn check_class(from: ClassRef, to: ClassRef) -> Result<(), Denial> {
    let to = to.element();
    if to.is_primitive() || to.access.is_public() && from.same_module(&to) || from.same_package(&to) {
        Ok(())
    } else if !to.access.is_public() {
        Err(Denial::NotPublic)
    } else if !from.module().reads(to.module()) {
        Err(Denial::NotRead)
    } else if !to.module().exports(to.package(), from.module()) {
        Err(Denial::NotExported)
    } else {
        Ok(())
    }
}

impl Denial {
    pub fn for_reference(self, thread: &Thread, from: ClassRef, to: ClassRef) -> String {
        let to = to.element();
        self.module_reason(thread, from, to).unwrap_or_else(|| {
            format!("failed to access class {to} from class {from} ({})", describe_locations(to, from))
        })
    }

    pub(crate) fn for_supertype(self, thread: &Thread, class: ClassRef, supertype: ClassRef) -> String {
        let (role, check) = match supertype.access {
            access if access.is_interface() => ("superinterface", "superinterface check"),
            access if access.is_abstract() => ("abstract superclass", "superclass access check"),
            _ => ("superclass", "superclass access check"),
        };
        match self.module_reason(thread, class, supertype) {
            Some(reason) => format!("{check} failed: {reason}"),
            None => {
                format!("class {class} cannot access its {role} {supertype} ({})", describe_locations(class, supertype))
            }
        }
    }

    fn module_reason(self, thread: &Thread, from: ClassRef, to: ClassRef) -> Option<String> {
        let (source, target) = (with_identity(thread, from.module()), with_identity(thread, to.module()));
        let reason = match self {
            Denial::NotPublic => return None,
            Denial::NotRead => format!("{source} does not read {target}"),
            Denial::NotExported => {
                format!("{target} does not export {} to {source}", mutf8::to_str(to.package()).replace('/', "."))
            }
        };
        Some(format!("class {from} (in {source}) cannot access class {to} (in {target}) because {reason}"))
    }
}

fn with_identity(thread: &Thread, module: &Module) -> String {
    match (&module.name, module.object()) {
        (None, Some(object)) => format!("{module} @0x{:x}", thread.identity_hash(object)),
        _ => module.to_string(),
    }
}

fn place(class: ClassRef) -> String {
    let module = class.module();
    let is_jdk = module.location().is_none_or(|location| location.starts_with("jrt:"));
    let version = module.version().filter(|_| !is_jdk).map_or(String::new(), |version| format!("@{version}"));
    format!("{module}{version} of loader {}", class.loader())
}

/// `p.A is in unnamed module of loader 'app'`
pub fn describe_location(class: ClassRef) -> String {
    format!("{class} is in {}", place(class))
}

/// The same with the parent of the class's loader, for the errors that come of delegation.
pub(crate) fn describe_delegation(class: ClassRef) -> String {
    match class.loader().parent_name() {
        Some(parent) => format!("{}, parent loader {parent}", describe_location(class)),
        None => describe_location(class),
    }
}

pub fn describe_locations(first: ClassRef, second: ClassRef) -> String {
    if first.same_module(&second) {
        format!("{first} and {second} are in {}", place(first))
    } else {
        format!("{}; {}", describe_location(first), describe_location(second))
    }
}
