//! Brings up the class library: the first classes and the main thread, then the three phases of `java.lang.System`.

use ijen_runtime::{BootField, Executor, Global, JResult, Thread, Value, Vm, vm};

use crate::loading::BootPath;
use crate::system::{self, crash, faults, machine};
use crate::{ClassLibrary, Config, Introspection, LIBRARY, MainThread, c, cache, java, jdk_library, library, threads};

const SYSTEM: &str = "java/lang/System";
const THREAD_GROUP: &str = "java/lang/ThreadGroup";

/// Why the VM did not come up.
#[derive(Debug, thiserror::Error)]
#[error("Error occurred during initialization of VM\n{0}")]
pub struct BootError(String);

/// A VM whose memory is mapped, so that code can be generated, and that has run nothing yet.
pub struct Created(());

pub fn create(config: Config, introspection: Box<dyn Introspection>) -> Result<Created, BootError> {
    if LIBRARY.get().is_some() {
        return Err(BootError("A process can have only one VM".into()));
    }
    // The region comes first, while the low addresses are sure to be free.
    Vm::create(ijen_runtime::Config {
        max_heap: config.max_heap(),
        initial_heap: config.initial_heap(),
        collector_threads: config.collector_threads.or(config.repeatable.then_some(1)),
        processors: machine::processors(&config),
        soft_lifetime: config.soft_lifetime,
        max_metaspace: config.max_metaspace,
        preview_enabled: config.enable_preview,
        verify_boot_classes: config.verify_boot_classes,
        verify_other_classes: config.verify_other_classes,
        finalization: config.finalization,
        libm_intrinsics: config.libm_intrinsics,
        padding: config.padding,
        unloads_classes: config.unloads_classes,
    })
    .map_err(|error| BootError(error.to_string()))?;
    machine::log(&config);
    if config.raises_file_limit {
        machine::raise_file_limit();
    }
    let libjava = jdk_library(&config, "java").map_err(BootError)?;
    let boot_path = BootPath::open(&config).map_err(BootError)?;
    cache::open(&config);
    let (main_group, booted) = Default::default();
    LIBRARY.get_or_init(|| ClassLibrary { config, introspection, boot_path, libjava, main_group, booted });
    crash::report_panics();
    faults::install();
    Ok(Created(()))
}

impl Created {
    /// Makes the calling thread Java's `main` and initializes the library on it. Starts no other OS thread.
    pub fn boot(self, executor: &'static dyn Executor) -> Result<MainThread, BootError> {
        let mut thread = vm().start(executor, library(), library().config.stack_size.min(c::stack::usable()));
        let booted = threads::daemons::hold(&mut thread, |thread| thread.scope(initialize_library));
        if let Err(thrown) = booted {
            return Err(BootError(thread.describe_exception(thread.catch(thrown))));
        }
        library().booted.get_or_init(|| ());
        cache::after_boot(&mut thread);
        Ok(MainThread(thread))
    }
}

fn initialize_library(thread: &mut Thread) -> JResult<()> {
    for class in ["java/lang/String", SYSTEM, "java/lang/Class"] {
        java::initialize(thread, class)?;
    }
    create_main_thread(thread)?;
    java::initialize(thread, "java/lang/Module")?;
    describe_machine_to_unsafe(thread)?;
    // The first hands out access to reflection, and the second to references, before the first phase asks for it.
    for class in ["java/lang/reflect/Method", "java/lang/ref/Finalizer"] {
        java::initialize(thread, class)?;
    }
    java::call(thread, SYSTEM, "initPhase1()V", &[])?;
    // These are made when there is no stack or no heap left to initialize their classes.
    for class in ["java/lang/OutOfMemoryError", "java/lang/StackOverflowError"] {
        java::initialize(thread, class)?;
    }
    // Reflection refuses to touch fields until this class has declared method handles ready.
    java::initialize(thread, "java/lang/invoke/MethodHandleNatives")?;

    cache::module_graph::provide(thread)?;
    let (to_standard_error, with_trace) = (false.into(), false.into());
    if java::call(thread, SYSTEM, "initPhase2(ZZ)I", &[to_standard_error, with_trace])?.int() != 0 {
        // The library has said what is wrong with the modules.
        system::exit::halt(thread, 1);
    }
    java::call(thread, SYSTEM, "initPhase3()V", &[]).map(drop)
}

fn create_main_thread(thread: &mut Thread) -> JResult<()> {
    let system = java::construct(thread, THREAD_GROUP, "()V", &[])?;
    let name = thread.new_string("main")?;
    let arguments = [Value::from(system), name.into()];
    let main = java::construct(thread, THREAD_GROUP, "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", &arguments)?;
    library().main_group.get_or_init(|| Global::new(main));
    threads::adopt(thread, None, Some(name), false)
}

/// The class initializes its constants to zero and leaves the true values to the VM.
fn describe_machine_to_unsafe(thread: &mut Thread) -> JResult<()> {
    const CONSTANTS: &str = "jdk/internal/misc/UnsafeConstants";
    let statics = java::initialize(thread, CONSTANTS)?.get().mirror();
    statics.set(BootField::new(CONSTANTS, "ADDRESS_SIZE0").offset(), 8_i32);
    statics.set(BootField::new(CONSTANTS, "PAGE_SIZE").offset(), 4096_i32);
    statics.set(BootField::new(CONSTANTS, "UNALIGNED_ACCESS").offset(), 1_u8);
    Ok(())
}
