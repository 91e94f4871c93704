//! What the flags ask for when the VM first runs out of memory.

use ijen_runtime::{Thread, log};
use parking_lot::Mutex;

use super::{crash, exit};
use crate::library;

pub fn act(thread: &mut Thread, message: &str) {
    static HAS_ACTED: Mutex<bool> = Mutex::new(false);
    let actions = &library().config.on_failure;
    let commands = &actions.out_of_memory_commands;
    if commands.is_empty() && !actions.crash_on_out_of_memory && !actions.exit_on_out_of_memory {
        return;
    }
    // Other threads that run out of memory wait here, so that none of them sees an error which is to end the process.
    thread.suspended(|| {
        let mut has_acted = HAS_ACTED.lock();
        if !std::mem::replace(&mut *has_acted, true) && !commands.is_empty() {
            log(format_args!("#\n# java.lang.OutOfMemoryError: {message}"));
            crash::run_commands("OnOutOfMemoryError", commands, &mut |line| log(line));
        }
        if actions.crash_on_out_of_memory || actions.exit_on_out_of_memory {
            std::mem::forget(has_acted);
        }
    });
    if actions.crash_on_out_of_memory {
        log(format_args!("Aborting due to java.lang.OutOfMemoryError: {message}"));
        crash::fatal_error(&format!("fatal error: OutOfMemory encountered: {message}"));
    }
    if actions.exit_on_out_of_memory {
        log(format_args!("Terminating due to java.lang.OutOfMemoryError: {message}"));
        exit::at_once(3);
    }
}
