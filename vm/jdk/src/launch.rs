//! What a launcher does with a booted VM. Like `java`, it leaves the work to the library's `LauncherHelper`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use ijen_classfile::BasicType;
use ijen_runtime::errors::NO_SUCH_METHOD;
use ijen_runtime::{BootField, ClassRef, Collection, Handle, JResult, Loader, Thread, Value, vm};

use crate::system::{exit, signals};
use crate::threads::daemons;
use crate::{java, library};

const HELPER: &str = "sun/launcher/LauncherHelper";
const SOURCE_LAUNCHER: &str = "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher";

/// What the helper has found out about the main method.
static IS_STATIC_MAIN: BootField = BootField::new(HELPER, "isStaticMain");
static IS_MAIN_WITHOUT_ARGUMENTS: BootField = BootField::new(HELPER, "noArgMain");

/// What to run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Main {
    Class(String),
    Jar(String),
    /// `MODULE` or `MODULE/CLASS`.
    Module(String),
    Source(String),
}

/// The thread that booted the VM, which is Java's `main`.
pub struct MainThread(pub(crate) Thread);

impl MainThread {
    pub fn thread(&mut self) -> &mut Thread {
        &mut self.0
    }

    /// From now on a termination signal runs the shutdown hooks and `SIGQUIT` prints the threads. Starts an OS thread.
    pub fn handle_signals(&self) {
        signals::start();
    }

    /// Runs the static `run(String)` of a class file and collects, without starting an OS thread. The class is defined
    /// in a package of its own by the application's loader. The error describes an exception.
    pub fn warm_up(&mut self, class_file: &[u8], argument: &OsStr) -> Result<(), String> {
        let warmed = daemons::hold(&mut self.0, |thread| {
            thread.scope(|thread| {
                let loader = java::system_loader(thread)?;
                let class = crate::loading::define(thread, loader, None, class_file, None, None)?;
                let run = class.declared_method(b"run", b"(Ljava/lang/String;)V").expect("the warm-up can run");
                let argument = platform_string(thread, argument)?;
                thread.call_static(run, &[argument.into()])?;
                let arguments = [class.get().mirror().into()];
                java::call(thread, HELPER, "validateMainMethod(Ljava/lang/Class;)V", &arguments)?;
                java::initialize(thread, "java/lang/Shutdown").map(drop)
            })?;
            thread.collect(Collection::Full);
            Ok(())
        });
        warmed.map_err(|thrown| self.0.describe_exception(self.0.catch(thrown)))
    }

    pub fn print_version(&mut self, to_standard_error: bool) -> JResult<()> {
        java::call(&mut self.0, "java/lang/VersionProps", "print(Z)V", &[to_standard_error.into()]).map(drop)
    }

    pub fn show_settings(&mut self, flag: &str) -> JResult<()> {
        let config = &library().config;
        let [initial, max] = [vm().config.initial_heap, config.heap.max.map_or(0, |_| vm().heap.max())]
            .map(|size| Value::Long(size as i64));
        let arguments =
            [true.into(), self.0.new_string(flag)?.into(), initial, max, Value::Long(config.stack_size as i64)];
        java::call(&mut self.0, HELPER, "showSettings(ZLjava/lang/String;JJJ)V", &arguments).map(drop)
    }

    pub fn list_modules(&mut self) -> JResult<()> {
        java::call(&mut self.0, HELPER, "listModules()V", &[]).map(drop)
    }

    pub fn show_resolved_modules(&mut self) -> JResult<()> {
        java::call(&mut self.0, HELPER, "showResolvedModules()V", &[]).map(drop)
    }

    pub fn describe_module(&mut self, name: &str) -> JResult<()> {
        let name = self.0.new_string(name)?;
        java::call(&mut self.0, HELPER, "describeModule(Ljava/lang/String;)V", &[name.into()]).map(drop)
    }

    /// Loads and checks the main class. If that fails, the library says why and exits.
    pub fn load_main(&mut self, main: &Main) -> JResult<ClassRef> {
        let (mode, name) = match main {
            Main::Class(name) => (1, name.as_str()),
            Main::Jar(name) => (2, name.as_str()),
            Main::Module(name) => (3, name.as_str()),
            Main::Source(_) => (4, SOURCE_LAUNCHER),
        };
        let arguments = [true.into(), Value::Int(mode), platform_string(&mut self.0, name.as_ref())?.into()];
        let class =
            java::call(&mut self.0, HELPER, "checkAndLoadMain(ZILjava/lang/String;)Ljava/lang/Class;", &arguments)?;
        Ok(self.0.non_null(class.object())?.mirrored_class())
    }

    pub fn run_main(&mut self, main: &Main, arguments: &[OsString]) -> JResult<()> {
        let class = self.load_main(main)?;
        let thread = &mut self.0;
        let source_file = if let Main::Source(file) = main { Some(file.as_ref()) } else { None };
        let arguments: Vec<&OsStr> = source_file.into_iter().chain(arguments.iter().map(AsRef::as_ref)).collect();
        let array = java::array(thread, "java/lang/String", &arguments, |thread, text| platform_string(thread, text))?;

        let helper = thread.load_class(Loader::boot(), HELPER.as_bytes())?.get().mirror();
        let [is_static, is_bare] =
            [&IS_STATIC_MAIN, &IS_MAIN_WITHOUT_ARGUMENTS].map(|flag| helper.get::<u8>(flag.offset()) != 0);
        let descriptor: &[u8] = if is_bare { b"()V" } else { b"([Ljava/lang/String;)V" };
        thread.initialize(class)?;
        let method = class.find_method(b"main", descriptor).ok_or_else(|| thread.throw(NO_SUCH_METHOD, "main"))?;
        let receiver = if is_static { None } else { Some(thread.construct(class, "()V", &[])?) };
        let arguments: Vec<Value> = receiver.into_iter().chain((!is_bare).then_some(array)).map(Value::from).collect();
        if is_static { thread.call(method, &arguments) } else { thread.call_virtual(method, &arguments) }.map(drop)
    }

    /// Ends the process as `java` does when `main` returns or throws.
    pub fn finish(mut self, outcome: JResult<()>) -> ! {
        exit::finish(&mut self.0, outcome)
    }
}

/// Decodes text from the command line as the locale says.
fn platform_string(thread: &mut Thread, text: &OsStr) -> JResult<Option<Handle>> {
    if text.is_ascii() {
        return thread.new_string_mutf8(text.as_bytes()).map(Some);
    }
    let arguments = [true.into(), thread.new_primitive_array(BasicType::Byte, text.as_bytes())?.into()];
    Ok(java::call(thread, HELPER, "makePlatformString(Z[B)Ljava/lang/String;", &arguments)?.object())
}
