//! The report that the VM prints when it crashes or panics, and the commands that it runs then. The process aborts.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io::{Write, stderr, stdout};
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::time::Duration;

use ijen_abi::region;
use ijen_runtime::{Frame, Thread, vm};

use super::{exit, signals};
use crate::library;
use crate::threads::dump::place;

const MAX_FRAMES: usize = 50;
/// How long a second thread that crashes waits for the first one's report and commands.
const PATIENCE: Duration = Duration::from_secs(30);

const REGISTERS: [&str; 16] =
    ["r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "rdi", "rsi", "rbp", "rbx", "rdx", "rax", "rcx", "rsp"];

pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| die(&format!("The VM {panic}"), None, Backtrace::capture)));
}

pub fn fatal_error(what: &str) -> ! {
    die(what, None, Backtrace::disabled)
}

pub fn fatal_signal(signal: c_int, info: &libc::siginfo_t, context: &libc::ucontext_t) -> ! {
    let name = signals::name(signal).map_or_else(|| format!("Signal {signal}"), |name| format!("SIG{name}"));
    let registers = context.uc_mcontext.gregs.map(|register| register as usize);
    let (fp, pc) = (registers[libc::REG_RBP as usize], registers[libc::REG_RIP as usize]);
    let areas = [
        (region::STUB_CODE, "the interpreter or a stub"),
        (region::TEMPLATE_CODE, "code of levels 1-3"),
        (region::OPTIMIZED_CODE, "level 4 code"),
    ];
    let area =
        areas.into_iter().find(|(range, _)| range.contains(&pc.wrapping_sub(region::base()))).map(|(_, area)| area);
    // SAFETY: these signals come with an address.
    let address: *mut c_void = unsafe { info.si_addr() };
    let mut what = format!("{name} in {}\npc={pc:#x}, address={address:p}", area.unwrap_or("Rust or C code"));
    for (index, (name, value)) in REGISTERS.iter().zip(registers).enumerate() {
        what += &format!("{}{name}={value:#x}", if index % 8 == 0 { "\n" } else { " " });
    }
    die(&what, area.map(|_| [fp, pc]), if area.is_some() { Backtrace::disabled } else { Backtrace::force_capture })
}

/// `in_java` is the frame pointer and the program counter of generated code that was running.
fn die(what: &str, in_java: Option<[usize; 2]>, backtrace: fn() -> Backtrace) -> ! {
    static DYING_THREAD: AtomicI32 = AtomicI32::new(0);
    static HAS_REPORTED: AtomicBool = AtomicBool::new(false);
    static HAS_RUN_COMMANDS: AtomicBool = AtomicBool::new(false);
    // SAFETY: `gettid` has no preconditions.
    let own_id = unsafe { libc::gettid() };
    let first = DYING_THREAD.compare_exchange(0, own_id, Ordering::SeqCst, Ordering::SeqCst);
    let actions = &library().config.on_failure;
    if first.is_err_and(|first| first != own_id) {
        // The first thread ends the process, unless it needs a lock that this one holds.
        std::thread::sleep(PATIENCE);
        std::process::abort();
    }
    // A step may crash in its turn and come back here. Then the next one is due.
    if !HAS_REPORTED.swap(true, Ordering::SeqCst) && !actions.without_report {
        report(&mut Report::open(), what, in_java, backtrace);
    }
    if !HAS_RUN_COMMANDS.swap(true, Ordering::SeqCst) && !actions.crash_commands.is_empty() {
        run_commands("OnError", &actions.crash_commands, &mut |line| Report { copy: None }.line(line));
    }
    if actions.without_core_dump { exit::at_once(1) } else { std::process::abort() }
}

/// Is written line by line, since walking a broken stack may crash again.
struct Report {
    copy: Option<File>,
}

impl Report {
    fn open() -> Report {
        let mut report = Report { copy: None };
        let name = with_process_id(&library().config.on_failure.error_file);
        if !name.is_empty() {
            let created = File::create(&name);
            report.copy = created.inspect_err(|error| report.line(&format!("# Cannot write {name}: {error}"))).ok();
        }
        report
    }

    fn line(&mut self, text: &str) {
        let to_standard_output = library().config.on_failure.report_to_standard_output;
        let _ = if to_standard_output { writeln!(stdout(), "{text}") } else { writeln!(stderr(), "{text}") };
        if let Some(file) = &mut self.copy {
            let _ = writeln!(file, "{text}");
        }
    }
}

fn report(out: &mut Report, what: &str, in_java: Option<[usize; 2]>, backtrace: fn() -> Backtrace) {
    out.line(concat!("# A fatal error has been detected in ijen ", env!("CARGO_PKG_VERSION"), ":"));
    what.lines().for_each(|line| out.line(&format!("#  {line}")));
    out.line(&format!("# Options: {}", library().config.arguments.join(" ")));
    let backtrace = backtrace();
    if backtrace.status() == BacktraceStatus::Captured {
        out.line(&format!("# Native frames:\n{backtrace}"));
    }
    // SAFETY: nothing else runs on this thread any more.
    if let Some(thread) = unsafe { Thread::current() } {
        // To the walker, the pair looks like the start of a callee's frame.
        in_java.iter().for_each(|pair| thread.header.exit_frame.set(pair.as_ptr() as usize));
        out.line("# Java frames:");
        let frames = thread.frames().take(MAX_FRAMES).enumerate();
        frames.for_each(|(depth, frame)| report_frame(out, frame, depth > 0 || in_java.is_none()));
    }
}

fn report_frame(out: &mut Report, frame: Frame, is_at_call: bool) {
    let level = match frame {
        _ if frame.is_optimized() => "level 4",
        _ if frame.is_interpreted() => "level 0",
        _ => "level 1-3",
    };
    // Optimized code knows what it has inlined only at its calls.
    if frame.is_optimized() && !is_at_call {
        return out.line(&format!("#  [{level}] {:?}, or a method inlined in it", vm().code.find(frame.pc).root()));
    }
    for activation in frame.activations() {
        out.line(&format!("#  [{level}] {} @ {}", place(activation), activation.bci));
    }
}

/// Runs the commands of the flag `-XX:OnError` or `-XX:OnOutOfMemoryError` in the shell, one after the other.
pub fn run_commands(flag: &str, commands: &str, print: &mut dyn FnMut(&str)) {
    print(&format!("# -XX:{flag}=\"{commands}\""));
    for command in commands.split([';', '\n']).map(str::trim).filter(|command| !command.is_empty()) {
        let command = with_process_id(command);
        print(&format!("#   Executing /bin/sh -c \"{command}\"..."));
        if let Err(error) = Command::new("/bin/sh").args(["-c", &command]).status() {
            print(&format!("#   Could not run it: {error}"));
        }
    }
}

/// `%p` stands for the process, and `%%` for `%`.
fn with_process_id(text: &str) -> String {
    let id = std::process::id().to_string();
    text.split("%%").map(|part| part.replace("%p", &id)).collect::<Vec<_>>().join("%")
}
