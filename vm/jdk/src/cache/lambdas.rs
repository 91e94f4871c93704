//! Keeps the class files that `LambdaMetafactory` spins, through the hooks that the library has for HotSpot's archive.
//!
//! Such a file follows from the call site and from the classes that its constants resolve to. The ids of archived
//! classes stand for exactly that, so an edit to any of them leads to another key.

use std::cell::Cell;

use ijen_runtime::loading::{Archive, Definition};
use ijen_runtime::{BootField, ClassRef, Handle, JResult, Thread, vm};

use crate::invoke::member_name;
use crate::natives::{Natives, natives};

static RESULT: BootField = BootField::new("java/lang/invoke/MethodType", "rtype");
static PARAMETERS: BootField = BootField::new("java/lang/invoke/MethodType", "ptypes");
static PROTECTION_DOMAIN: BootField = BootField::new("java/lang/Class", "protectionDomain");

/// Bits of `CDS.configStatus`.
const IS_DUMPING_ARCHIVE: i32 = 1;
const IS_USING_ARCHIVE: i32 = 16;

pub const NATIVES: Natives = natives! {
    "jdk/internal/misc/CDS" {
        "getCDSConfigStatus" => status,
    }
    "java/lang/invoke/LambdaProxyClassArchive" {
        "findFromArchive" => find,
        "addToArchive" => add,
    }
};

#[derive(Clone, Copy)]
struct Site {
    caller: ClassRef,
    index: u16,
    /// As it was before the class was spun.
    hash_state: u32,
}

thread_local! {
    static LINKING: Cell<Option<Site>> = const { Cell::new(None) };
}

fn status(_: &mut Thread) -> i32 {
    if super::is_spinning_watched() { 0 } else { IS_DUMPING_ARCHIVE | IS_USING_ARCHIVE }
}

/// Runs `link`, which calls the bootstrap method of the caller's entry `index`. That method is a member of `factory`.
pub fn linking<T>(caller: ClassRef, index: u16, factory: &[u8], link: impl FnOnce() -> T) -> T {
    let is_lambda = factory == b"java/lang/invoke/LambdaMetafactory";
    let outer = LINKING.replace(is_lambda.then_some(Site { caller, index, hash_state: 0 }));
    let linked = link();
    LINKING.set(outer);
    linked
}

/// `None` if the factory was not called for a call site, or a class that matters is not archived.
fn key(thread: &Thread, caller: ClassRef, target: Handle, types: [Handle; 3]) -> Option<Vec<u8>> {
    let site = LINKING.get().filter(|site| site.caller == caller)?;
    let lasting = |id: u32| Archive::holds(id).then_some(id);
    let mut words = vec![site.index.into(), lasting(caller.id())?, lasting(member_name::target_method(target)?.id())?];
    for of in types {
        let parameters = of.get_ref(thread, PARAMETERS.offset())?;
        let parameters = (0..parameters.length()).map(|index| parameters.element(thread, index));
        for mirror in parameters.chain([of.get_ref(thread, RESULT.offset())]) {
            // The site's descriptors say which are arrays or primitives.
            let element = mirror?.mirrored_class().element();
            words.push(if element.is_primitive() { 0 } else { lasting(element.id())? });
        }
    }
    Some(b"lambda ".iter().copied().chain(words.into_iter().flat_map(u32::to_le_bytes)).collect())
}

fn find(
    thread: &mut Thread,
    caller: ClassRef,
    _name: Handle,
    factory: Handle,
    interface: Handle,
    target: Handle,
    dynamic: Handle,
) -> JResult<Option<ClassRef>> {
    // The program's own initializers must run, and fail, from where the library runs them.
    let implemented = thread.non_null(factory.get_ref(thread, RESULT.offset()))?.mirrored_class();
    let is_inert = |class: ClassRef| class.is_initialized() || class.declared_method(b"<clinit>", b"()V").is_none();
    let site = LINKING.get().filter(|_| implemented.interfaces().chain([implemented]).all(is_inert));
    LINKING.set(site.map(|site| Site { hash_state: thread.hash_state.get(), ..site }));
    let key = key(thread, caller, target, [factory, interface, dynamic]);
    let Some(bytes) = key.and_then(|key| vm().archive.note(&key)) else { return Ok(None) };
    let name = [&*caller.name, b"$$Lambda"].concat();
    let definition = Definition {
        name: Some(&name),
        source: Some(super::SOURCE),
        protection_domain: caller.mirror().get_ref(thread, PROTECTION_DOMAIN.offset()),
        hidden: true,
        nest_host: Some(thread.nest_host(caller)?),
        ..Definition::default()
    };
    let class = thread.define_class(caller.loader(), bytes, definition)?;
    thread.initialize(class).map(|()| Some(class))
}

#[expect(clippy::too_many_arguments, reason = "the native has them")]
fn add(
    thread: &mut Thread,
    caller: ClassRef,
    _name: Handle,
    factory: Handle,
    interface: Handle,
    target: Handle,
    dynamic: Handle,
    class: ClassRef,
) {
    if let Some(key) = key(thread, caller, target, [factory, interface, dynamic]) {
        vm().archive.add_note(&key, &class.bytes);
    }
    if let Some(site) = LINKING.get() {
        // The program's identity hashes must not depend on whether the class had to be spun.
        thread.hash_state.set(site.hash_state);
    }
}
