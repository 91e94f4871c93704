//! What the JDK's class library and native libraries expect of a VM: the boot sequence, JNI, and the natives that
//! HotSpot would supply.

mod boot;
mod boxes;
mod c;
mod cache;
mod config;
mod cryptography;
mod foreign;
pub mod image;
mod invoke;
mod java;
mod jni;
mod launch;
mod loading;
mod management;
mod natives;
mod reflect;
mod system;
mod threads;
mod traces;

use std::sync::OnceLock;

use ijen_runtime::{Arguments, BootClassFile, ClassRef, Global, Handle, JResult, Linked, MethodRef, Thread, Value};

pub use boot::{BootError, Created, create};
pub use c::stack::usable as usable_stack;
pub use config::{Assertions, Config, FailureActions, HeapSizing, SignalUse, Traces};
pub use image::Image;
pub use launch::{Main, MainThread};
pub use loading::jar::Jar;
pub use management::{Introspection, OptionValue, Origin, VmOption};
pub use system::exit::{at_exit, at_once as exit_at_once};

use c::library::SharedLibrary;

/// The library's side of the process's VM.
struct ClassLibrary {
    config: Config,
    introspection: Box<dyn Introspection>,
    boot_path: loading::BootPath,
    libjava: SharedLibrary,
    main_group: OnceLock<Global>,
    booted: OnceLock<()>,
}

static LIBRARY: OnceLock<ClassLibrary> = OnceLock::new();

fn library() -> &'static ClassLibrary {
    LIBRARY.get().expect("the VM has been created")
}

/// Opens one of the JDK's native libraries, such as `zip`.
fn jdk_library(config: &Config, name: &str) -> Result<SharedLibrary, String> {
    SharedLibrary::open(&config.java_home.join(format!("lib/lib{name}.so")))
}

impl ClassLibrary {
    fn is_booted(&self) -> bool {
        self.booted.get().is_some()
    }
}

impl ijen_runtime::Library for ClassLibrary {
    fn boot_class(&self, name: &[u8]) -> Option<BootClassFile> {
        library().boot_path.find(name)
    }

    fn call_native(&self, thread: &mut Thread, method: MethodRef, arguments: Arguments) -> JResult<Value> {
        natives::binding::call(thread, method, arguments)
    }

    fn link_call_site(&self, thread: &mut Thread, caller: ClassRef, index: u16) -> JResult<Linked> {
        invoke::link_call_site(thread, caller, index)
    }

    fn link_polymorphic(
        &self,
        thread: &mut Thread,
        caller: ClassRef,
        declared: MethodRef,
        descriptor: &[u8],
    ) -> JResult<Linked> {
        invoke::link_polymorphic(thread, caller, declared, descriptor)
    }

    fn link_constant(&self, thread: &mut Thread, class: ClassRef, index: u16) -> JResult<Option<Handle>> {
        invoke::link_constant(thread, class, index)
    }

    fn on_pending_references(&self, thread: &mut Thread) {
        threads::daemons::wake(thread);
    }

    fn on_out_of_memory(&self, thread: &mut Thread, message: &str) {
        system::out_of_memory::act(thread, message);
    }
}
