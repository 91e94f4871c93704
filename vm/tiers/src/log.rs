//! The lines of `-XX:+PrintCompilation`, `-XX:+PrintInlining` and `-Xlog:deoptimization`, in HotSpot's formats.

use ijen_classfile::mutf8;
pub use ijen_runtime::log::{log as print, warn};
use ijen_runtime::{Activation, MethodRef, Topic, vm};

use crate::Options;

/// One compilation, as its lines name it.
#[derive(Clone, Copy)]
pub struct Task {
    pub id: u64,
    pub method: MethodRef,
    pub osr_bci: Option<u32>,
    /// Zero for the stub of a native method.
    pub level: u8,
}

fn name(method: MethodRef) -> String {
    format!("{}::{}", method.holder(), method.name_text())
}

fn marks<const N: usize>(marks: [(bool, char); N]) -> String {
    marks.iter().map(|&(applies, mark)| if applies { mark } else { ' ' }).collect()
}

impl Task {
    /// Prints the line that starts the task if there is no remark.
    pub fn print(self, options: &Options, remark: &str) {
        let Task { id, method, osr_bci, level } = self;
        let marks = marks([
            (osr_bci.is_some(), '%'),
            (method.access.is_synchronized(), 's'),
            (!method.handlers().is_empty(), '!'),
            (options.blocks() && level > 0 && remark.is_empty(), 'b'),
            (level == 0, 'n'),
        ]);
        let level_column = if options.tiered { format!("{level} ") } else { String::new() };
        let place = osr_bci.map_or(String::new(), |bci| format!(" @ {bci}"));
        let size = if level == 0 { "native".into() } else { format!("{} bytes", method.bytecode().len()) };
        let remark = if level == 0 && method.access.is_static() { "(static)" } else { remark };
        let (millis, gap) = (vm().uptime().as_millis(), if remark.is_empty() { "" } else { "   " });
        print(format_args!(
            "{millis} {id:4} {marks} {level_column}      {}{place} ({size}){gap}{remark}",
            name(method)
        ));
    }

    /// `action` says what becomes of the code.
    pub fn print_deoptimization(self, reason: &str, action: &str, at: Activation) {
        let Task { id, osr_bci, .. } = self;
        let (osr, entry) = osr_bci.map_or(("   ", String::new()), |bci| ("osr", format!(" osr_bci={bci}")));
        let (method, descriptor) = (at.method, mutf8::to_str(&at.method.descriptor));
        let place = format!("{}.{}{descriptor} trap_bci={}{entry}", method.holder(), method.name_text(), at.bci);
        Topic::Deoptimization.log(format_args!("cid={id:4} {osr} level=4 {place} {reason} {action}"));
    }
}

pub fn print_inlining(options: &Options, bci: u32, callee: MethodRef, depth: usize, verdict: Result<&str, &str>) {
    let is_synchronized = callee.access.is_synchronized();
    let marks = marks([
        (is_synchronized, 's'),
        (!callee.handlers().is_empty(), '!'),
        (!is_synchronized && callee.uses_locks(), 'm'),
    ]);
    let indent = if options.tiered { 13 } else { 11 } + 2 * depth;
    let verdict = verdict.map_or_else(|why| format!("failed to inline: {why}"), String::from);
    let bytes = callee.bytecode().len();
    print(format_args!("{:14}{marks}{:indent$}@ {bci}   {} ({bytes} bytes)   {verdict}", "", "", name(callee)));
}
