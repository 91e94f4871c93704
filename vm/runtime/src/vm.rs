//! The one VM of the process, and the two traits through which it calls upward.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use ijen_heap::{Heap, ReserveError};

use crate::assumptions::Assumptions;
use crate::loading::{Archive, Loaders};
use crate::memory::Memory;
use crate::stack::CodeTable;
use crate::threads::Threads;
use crate::{Arguments, ClassRef, Collection, Handle, JResult, MethodRef, TemplateFrame, Thread, Unloaded, Value};

#[derive(Debug)]
pub struct Config {
    pub max_heap: usize,
    pub initial_heap: usize,
    /// `-XX:ParallelGCThreads`
    pub collector_threads: Option<usize>,
    /// How many processors the VM's own threads may keep busy.
    pub processors: usize,
    /// `-XX:SoftRefLRUPolicyMSPerMB`
    pub soft_lifetime: u64,
    /// `-XX:MaxMetaspaceSize`, which is held against the class files of all loaders but the boot loader.
    pub max_metaspace: Option<usize>,
    pub preview_enabled: bool,
    /// `-Xverify:all`
    pub verify_boot_classes: bool,
    /// Off for `-Xverify:none`.
    pub verify_other_classes: bool,
    /// Off for `--finalization=disabled`.
    pub finalization: bool,
    /// Off for `-XX:-UseLibmIntrinsic`.
    pub libm_intrinsics: bool,
    pub padding: crate::Padding,
    /// Off for `-Xnoclassgc`.
    pub unloads_classes: bool,
}

/// What a method's prologue does after its call budget ran out.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum HotMethod {
    Continue,
    /// Drop the frame and make the call again, through the entry cell.
    EnterAgain,
}

/// What a loop does after its method's loop budget ran out.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum HotLoop {
    Continue,
    /// Go on at this address in method code, with the same frame.
    Switch(usize),
    /// Mark the frame replaced, call this level 4 code with the method id and frame pointer, and return its result.
    Osr(usize),
}

/// Runs Java code and decides at which level.
pub trait Executor: Send + Sync {
    /// Calls `method` with one raw word per argument, receiver first. If it throws, the exception is left in the thread.
    fn call(&self, thread: &mut Thread, method: MethodRef, arguments: &[u64]) -> u64;

    /// The address that Java code returns to in an entry frame.
    fn entry_return_address(&self) -> usize;

    /// Drops everything below the frame pointer `fp` and lays `words` there. With none, returns zero from the frame at
    /// `fp`. Otherwise an exit frame's pointer is at the fifth: calls [`Thread::finish_thaw`] from it, then returns zero or throws.
    ///
    /// # Safety
    /// The frame at `fp` was called from the innermost entry frame, and no Rust frame below it has anything to drop.
    unsafe fn replace_frames(&self, thread: &Thread, fp: usize, words: &[u64]) -> !;

    /// The address of an entry that makes the call.
    fn c_call_stub(&self, call: crate::CCall) -> usize;

    /// Sets a method's budgets before it first runs, if it has bytecode. Must not collect or throw.
    fn on_first_call(&self, method: MethodRef);

    fn on_hot_method(&self, thread: &mut Thread, frame: TemplateFrame) -> HotMethod;

    /// The frame stands at a loop header.
    fn on_hot_loop(&self, thread: &mut Thread, frame: TemplateFrame) -> HotLoop;

    /// Stops the optimized code with these ids from running any further, since what it assumed no longer holds.
    fn invalidate(&self, thread: &mut Thread, code: &[u64]);

    /// The classes that must stay loaded because their methods are about to be compiled. The world is stopped.
    fn classes_in_use(&self, visit: &mut dyn FnMut(ClassRef));

    /// Frees the code that belongs to these classes or relies on them, none of which is running. The world is stopped.
    fn unload(&self, unloaded: &Unloaded);

    /// Asked at each allocation in the runtime and at each poll while [`Vm::set_stressed`] is on; may invalidate code.
    fn stress(&self, thread: &mut Thread) -> Option<Collection>;
}

pub struct BootClassFile {
    pub bytes: Cow<'static, [u8]>,
    /// For `-verbose:class`, such as `jrt:/java.base`.
    pub source: Cow<'static, str>,
}

/// What `java.lang.invoke` links a call to: a static method, and an extra last argument.
pub struct Linked {
    pub adapter: MethodRef,
    pub appendix: Option<Handle>,
}

/// The class library's side of the VM.
pub trait Library: Send + Sync {
    /// Must not run Java code.
    fn boot_class(&self, name: &[u8]) -> Option<BootClassFile>;

    /// Runs a native method. The runtime has taken its lock, if any, and frees the handles made meanwhile.
    fn call_native(&self, thread: &mut Thread, method: MethodRef, arguments: Arguments) -> JResult<Value>;

    /// Runs the bootstrap method of the `InvokeDynamic` entry `index`.
    fn link_call_site(&self, thread: &mut Thread, caller: ClassRef, index: u16) -> JResult<Linked>;

    /// Links a call of a public signature-polymorphic method of `MethodHandle` or `VarHandle`.
    fn link_polymorphic(
        &self,
        thread: &mut Thread,
        caller: ClassRef,
        declared: MethodRef,
        descriptor: &[u8],
    ) -> JResult<Linked>;

    /// Makes the value of a `MethodType`, `MethodHandle` or `Dynamic` entry. A primitive comes boxed.
    fn link_constant(&self, thread: &mut Thread, class: ClassRef, index: u16) -> JResult<Option<Handle>>;

    /// Called after a collection that left references pending, once the world runs again.
    fn on_pending_references(&self, thread: &mut Thread);

    /// Called before the VM throws an `OutOfMemoryError`. May end the process.
    fn on_out_of_memory(&self, thread: &mut Thread, message: &str);
}

pub struct Vm {
    pub config: Config,
    pub heap: Heap,
    pub assumptions: Assumptions,
    pub code: CodeTable,
    pub archive: Archive,
    pub(crate) loaders: Loaders,
    pub(crate) memory: Memory,
    pub(crate) threads: Threads,
    created: Instant,
    parts: OnceLock<(&'static dyn Executor, &'static dyn Library)>,
}

static VM: OnceLock<Vm> = OnceLock::new();

#[inline]
pub fn vm() -> &'static Vm {
    VM.get().expect("the VM has been created")
}

impl Vm {
    /// Maps the region, after which stubs can be generated. [`Vm::start`] comes next.
    pub fn create(config: Config) -> Result<&'static Vm, ReserveError> {
        assert!(VM.get().is_none(), "a process has at most one VM");
        let heap = Heap::new(ijen_heap::Config {
            max_bytes: config.max_heap,
            initial_bytes: config.initial_heap,
            workers: config.collector_threads,
            processors: config.processors,
            soft_lifetime: config.soft_lifetime,
        })?;
        Ok(VM.get_or_init(|| Vm {
            config,
            heap,
            assumptions: Assumptions::default(),
            code: CodeTable::default(),
            archive: Archive::new(),
            loaders: Loaders::new(),
            memory: Memory::default(),
            threads: Threads::default(),
            created: Instant::now(),
            parts: OnceLock::new(),
        }))
    }

    /// Attaches the calling thread and loads the first classes, running no Java code. See [`Thread::attach`].
    pub fn start(&self, executor: &'static dyn Executor, library: &'static dyn Library, stack_bytes: usize) -> Thread {
        assert!(self.parts.set((executor, library)).is_ok(), "the VM starts once");
        let mut thread = Thread::attach(stack_bytes);
        crate::loading::load_first_classes(&mut thread);
        thread
    }

    pub fn uptime(&self) -> Duration {
        self.created.elapsed()
    }

    #[inline]
    pub fn executor(&self) -> &'static dyn Executor {
        self.parts.get().expect("the VM has been started").0
    }

    #[inline]
    pub fn library(&self) -> &'static dyn Library {
        self.parts.get().expect("the VM has been started").1
    }
}
