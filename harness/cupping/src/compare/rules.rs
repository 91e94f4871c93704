//! What counts as a difference between two runs.
//!
//! The output and the way a run ends are compared exactly. The error output is not compared: stack traces name hidden
//! frames and lambda classes, which the specification leaves open.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::engine::{End, Run};

/// The errors with which a JVM refuses a class.
const REJECTIONS: [&str; 9] = [
    "AbstractMethodError",
    "ClassCircularityError",
    "ClassFormatError",
    "IllegalAccessError",
    "IncompatibleClassChangeError",
    "LinkageError",
    "NoClassDefFoundError",
    "UnsupportedClassVersionError",
    "VerifyError",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    WrongOutput,
    Crash,
    Hang,
    /// One JVM refuses a class that the other accepts, or refuses it with another error.
    Linkage,
    /// A test's assertion on compilation does not hold.
    Assertion,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// How a run fails, without the values that differ from one program to the next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symptom {
    pub kind: Kind,
    /// The place of a crash or the wrong ending; empty if only the output is wrong.
    pub detail: String,
}

pub fn difference(expected: &Run, actual: &Run) -> Option<Symptom> {
    let (kind, detail) = match &actual.end {
        End::Crash(site) => (Kind::Crash, site.clone()),
        End::Timeout => (Kind::Hang, String::new()),
        end if *end == expected.end && actual.stdout == expected.stdout => return None,
        end if *end == expected.end => (Kind::WrongOutput, String::new()),
        end if is_rejection(end) || is_rejection(&expected.end) => {
            (Kind::Linkage, format!("{end} instead of {}", expected.end))
        }
        end => (Kind::WrongOutput, end.to_string()),
    };
    Some(Symptom { kind, detail })
}

pub fn is_rejection(end: &End) -> bool {
    matches!(end, End::Uncaught(class) if class.strip_prefix("java.lang.").is_some_and(|name| REJECTIONS.contains(&name)))
}

/// Why a run of the reference says nothing about what a JVM must do.
pub fn unusable(reference: &Run) -> Option<String> {
    match &reference.end {
        End::Uncaught(class) if class == "java.lang.OutOfMemoryError" => Some("the reference ran out of memory".into()),
        End::Exit(_) | End::Uncaught(_) => None,
        end => Some(format!("the reference did not finish: {end}")),
    }
}
