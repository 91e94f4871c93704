//! The `ijen` command.

use std::convert::Infallible;
use std::ffi::OsString;
use std::io::Write;
use std::process::exit;
use std::time::Duration;
use std::{env, fs, io, thread};

use ijen_jdk::{Main, MainThread};
use ijen_runtime::{JResult, RESERVED_STACK};

use crate::options::{self, OptionError, Report, Settings, Stream, listing, logging};
use crate::{Error, Jdk, Vm, output};

/// Runs the command with these arguments, the program's name left out, and ends the process.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ! {
    let arguments: Vec<OsString> = arguments.into_iter().collect();
    if let [command, rest @ ..] = &arguments[..]
        && command == "javap"
        && let Some(status) = crate::javap::run(rest)
    {
        exit(status)
    }
    let mut settings = Settings::default();
    let parsed = options::parse_command_line(&mut settings, arguments, &|name| env::var(name).ok());
    settings.notes.iter().for_each(|note| eprintln!("{note}"));
    let Err(error) = parsed.map_err(Error::from).and_then(|()| with_enough_stack(&settings));
    // `java` reports on standard output what goes wrong once it has accepted the options.
    let is_late = matches!(error, Error::Boot(_) | Error::Option(OptionError::Initialization(_)));
    print(if is_late { Stream::Out } else { Stream::Err }, &format!("{error}\n"));
    exit(1)
}

fn print(stream: Stream, text: &str) {
    // A reader that has gone away is no reason to fail.
    let _ = match stream {
        Stream::Out => io::stdout().write_all(text.as_bytes()),
        Stream::Err => io::stderr().write_all(text.as_bytes()),
    };
}

/// The first thread serves unless `-Xss` asks for more than it has.
fn with_enough_stack(settings: &Settings) -> Result<Infallible, Error> {
    let stack_size = settings.library.stack_size;
    if stack_size <= ijen_jdk::usable_stack() {
        return launch(settings);
    }
    thread::scope(|scope| {
        let main =
            thread::Builder::new().stack_size(stack_size + 2 * RESERVED_STACK).spawn_scoped(scope, || launch(settings));
        let main =
            main.map_err(|error| OptionError::Initialization(format!("Could not start the main thread: {error}")))?;
        main.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn launch(settings: &Settings) -> Result<Infallible, Error> {
    if let Some((stream, text)) = settings.reports.iter().find_map(page) {
        print(stream, &text);
        exit(0);
    }
    output::begin(settings)?;
    let main = settings.main.as_ref().filter(|_| !settings.stop_after_reports);
    if main.is_none() && !settings.stop_after_reports && settings.reports.is_empty() {
        print(Stream::Err, &options::help());
        exit(1);
    }
    if let Some(Main::Jar(jar)) = main {
        check_jar(jar)?;
    }

    let jdk = Jdk::find(settings.jdk.as_deref())?;
    let mut vm = Vm::start(&jdk, settings)?;
    if settings.checkpoint {
        vm.checkpoint()?;
    }
    vm.main_thread.handle_signals();
    limit_time(settings.time_limit);
    let reported = settings.reports.iter().try_for_each(|what| report(&mut vm.main_thread, what, &jdk));
    let outcome = match main {
        Some(main) if reported.is_ok() && settings.dry_run => vm.main_thread.load_main(main).map(drop),
        Some(main) if reported.is_ok() => vm.run(main, &settings.program_arguments),
        _ => reported,
    };
    vm.main_thread.finish(outcome)
}

/// The text of a report that needs no VM.
fn page(report: &Report) -> Option<(Stream, String)> {
    Some(match report {
        Report::Help(stream) => (*stream, options::help()),
        Report::LogHelp => (Stream::Out, logging::help()),
        Report::InitialFlags => (Stream::Out, listing::table(&Settings::default()) + "\n"),
        Report::InternalVersion => (Stream::Out, format!("ijen ({}) for linux-amd64\n", env!("CARGO_PKG_VERSION"))),
        _ => return None,
    })
}

/// Zero is no limit.
fn limit_time(limit: Duration) {
    if !limit.is_zero() {
        thread::spawn(move || {
            thread::sleep(limit);
            ijen_runtime::log("VM self-destructed");
            ijen_jdk::exit_at_once(-1)
        });
    }
}

/// Tells a missing file and one that is no zip archive from the subtler faults, which the library reports.
fn check_jar(path: &str) -> Result<(), OptionError> {
    use std::os::unix::fs::FileExt;
    const END_RECORD: &[u8] = b"PK\x05\x06";
    const LONGEST_END_RECORD: u64 = 22 + u16::MAX as u64;

    let file = fs::File::open(path).map_err(|_| OptionError::Launcher(format!("Unable to access jarfile {path}")))?;
    let length = file.metadata().map_or(0, |metadata| metadata.len());
    let mut tail = vec![0; length.min(LONGEST_END_RECORD) as usize];
    let is_read = file.read_exact_at(&mut tail, length.saturating_sub(LONGEST_END_RECORD)).is_ok();
    if is_read && tail.windows(END_RECORD.len()).rev().any(|window| window == END_RECORD) {
        return Ok(());
    }
    Err(OptionError::Launcher(format!("Invalid or corrupt jarfile {path}")))
}

fn report(main_thread: &mut MainThread, what: &Report, jdk: &Jdk) -> JResult<()> {
    match what {
        Report::Version(stream) => {
            main_thread.print_version(*stream == Stream::Err)?;
            print(*stream, &format!("Class library: {jdk}\n"));
            Ok(())
        }
        Report::Settings(flag) => main_thread.show_settings(flag),
        Report::ListModules => main_thread.list_modules(),
        Report::DescribeModule(name) => main_thread.describe_module(name),
        Report::ResolvedModules => main_thread.show_resolved_modules(),
        Report::Help(_) | Report::LogHelp | Report::InitialFlags | Report::InternalVersion => Ok(()),
    }
}
