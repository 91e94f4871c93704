//! The lines of `-XX:+PrintCompilation` and `-XX:+PrintInlining`, in HotSpot's format.

use std::fmt::Display;
use std::io::Write;
use std::time::Duration;

use ijen_runtime::MethodRef;

/// One compilation, as its lines name it.
#[derive(Clone, Copy)]
pub struct Task {
    pub id: u64,
    pub method: MethodRef,
    pub osr_bci: Option<u32>,
    pub level: u8,
}

/// A closed standard output is the program's concern, not the log's.
pub fn print(line: impl Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

fn name(method: MethodRef) -> String {
    format!("{}::{}", method.holder(), method.name_text())
}

impl Task {
    pub fn print(self, uptime: Duration, is_blocking: bool, remark: &str) {
        let Task { id, method, osr_bci, level } = self;
        let marks = [
            (osr_bci.is_some(), '%'),
            (method.access.is_synchronized(), 's'),
            (!method.handlers().is_empty(), '!'),
            (is_blocking, 'b'),
        ];
        let marks: String = marks.iter().map(|&(applies, mark)| if applies { mark } else { ' ' }).collect();
        let place = osr_bci.map_or(String::new(), |bci| format!(" @ {bci}"));
        let (millis, bytes, gap) =
            (uptime.as_millis(), method.bytecode().len(), if remark.is_empty() { "" } else { "   " });
        print(format_args!(
            "{millis:7} {id:4} {marks}  {level}       {}{place} ({bytes} bytes){gap}{remark}",
            name(method)
        ));
    }
}

pub fn print_inlining(bci: u32, callee: MethodRef, depth: usize, inlined: bool, why: &str) {
    let (indent, verdict) = (28 + 2 * depth, if inlined { "" } else { "failed to inline: " });
    print(format_args!(
        "{:indent$}@ {bci}   {} ({} bytes)   {verdict}{why}",
        "",
        name(callee),
        callee.bytecode().len()
    ));
}
