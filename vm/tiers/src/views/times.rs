//! `-XX:+CITime`: what each level has compiled, and the CPU time that took.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use crate::log::Task;

thread_local! {
    static STARTED: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

fn thread_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

#[derive(Default)]
struct Totals {
    compilations: usize,
    /// With those of inlined methods.
    bytecode_bytes: usize,
    code_bytes: usize,
    time: Duration,
}

#[derive(Default)]
pub struct Times {
    levels: [Totals; 5],
    skipped: BTreeMap<String, usize>,
}

impl Times {
    pub fn start(&mut self, task: Task) {
        self.add_bytecode(task, task.method.bytecode().len());
        STARTED.set(thread_time());
    }

    pub fn add_bytecode(&mut self, task: Task, bytes: usize) {
        self.levels[usize::from(task.level)].bytecode_bytes += bytes;
    }

    /// On the thread that started the task.
    pub fn finish(&mut self, task: Task, code_bytes: usize) {
        let totals = &mut self.levels[usize::from(task.level)];
        totals.time += thread_time() - STARTED.get();
        totals.compilations += 1;
        totals.code_bytes += code_bytes;
    }

    pub fn skip(&mut self, reason: String) {
        *self.skipped.entry(reason).or_default() += 1;
    }
}

impl fmt::Display for Times {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Level  Compilations  Bytecode bytes  Code bytes  CPU seconds  Bytecode bytes/s")?;
        for (level, Totals { compilations, bytecode_bytes, code_bytes, time }) in self.levels.iter().enumerate().skip(1)
        {
            let seconds = time.as_secs_f64();
            let speed = if *compilations == 0 { 0.0 } else { *bytecode_bytes as f64 / seconds };
            write!(f, "\n{level:5}{compilations:14}{bytecode_bytes:16}{code_bytes:12}{seconds:13.3}{speed:18.0}")?;
        }
        self.skipped.iter().try_for_each(|(reason, count)| write!(f, "\nSkipped {count}: {reason}"))
    }
}
