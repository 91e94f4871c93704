//! A finding as its JVM's maintainers want it: a jtreg test and the text of a bug report.

mod asmtools;
mod bug_report;
mod jtreg;

use std::time::Duration;

use anyhow::{Result, bail};

use crate::build::Program;
use crate::case::Case;
use crate::case::files::Files;
use crate::compare::PATIENCE;
use crate::compare::rig::Rig;
use crate::compare::rules::{self, Kind};
use crate::engine::{CompilerStack, Engine, Run, Setup};
use crate::report::finding::Finding;
use crate::triage::cause::Cause;

pub const REPORT: &str = "report.txt";

/// A finding that has been run once more, in the way in which its test will run it.
pub struct Bug<'a> {
    rig: &'a Rig,
    finding: &'a Finding,
    case: &'a Case,
    program: &'a Program,
    /// The flags that every run gets.
    common_flags: Vec<String>,
    /// The flags that bring this failure about.
    flags: Vec<String>,
    limit: Duration,
    expected: Run,
    /// None if the target agrees with the reference now.
    actual: Option<Run>,
    /// Of a compiler that hangs.
    stack: Option<CompilerStack>,
}

impl<'a> Bug<'a> {
    pub fn observe(rig: &'a Rig, finding: &'a Finding, case: &'a Case, program: &'a Program) -> Result<Bug<'a>> {
        if finding.kind == Kind::Assertion {
            bail!("a `// CHECK` comment is about ijen's logs, so jtreg cannot test it");
        }
        let expected =
            rig.reference.run_alone(program, &rig.reference_setup(), rig.limit(program, Duration::ZERO) * PATIENCE)?;
        if let Some(reason) = rules::unusable(&expected) {
            bail!(reason);
        }
        let limit = rig.limit(program, expected.elapsed) * PATIENCE;

        // Bisection may have found its fewer flags in a warm process, and the test starts a fresh one.
        let mut setups: Vec<&Setup> = finding.blame.iter().map(|blame| &blame.setup).chain([&finding.setup]).collect();
        setups.dedup();
        let (mut setup, mut actual) = (&finding.setup, None);
        for candidate in setups {
            let run = rig.target.run_alone(program, candidate, limit)?;
            if rules::difference(&expected, &run).is_some_and(|symptom| symptom.kind == finding.kind) {
                (setup, actual) = (candidate, Some(run));
                break;
            }
        }

        let hangs = actual.is_some() && finding.kind == Kind::Hang;
        let stack = if hangs { rig.target.busy_compiler(program, setup, limit / PATIENCE)? } else { None };

        let is_own = |flag: &String| setup.flags.contains(flag) || program.settings.flags.contains(flag);
        let (mut flags, common_flags): (Vec<_>, _) = rig.target.flags(program, setup).into_iter().partition(is_own);
        flags.extend(setup.scope.options(program.class_names()));
        Ok(Bug { rig, finding, case, program, common_flags, flags, limit, expected, actual, stack })
    }

    pub fn still_fails(&self) -> bool {
        self.actual.is_some()
    }

    /// The report, and a test suite whose one test is the class `name` in the folder `name`.
    pub fn files(&self, name: &str) -> Result<Files> {
        let test = jtreg::Test::of(self, name)?;
        let mut files = Files::from([
            (REPORT.to_owned(), bug_report::write(self, &test)?.into_bytes()),
            ("TEST.ROOT".to_owned(), b"# This file makes its folder a test suite for jtreg.\n".to_vec()),
        ]);
        files.extend(test.files.into_iter().map(|(path, bytes)| (format!("{name}/{path}"), bytes)));
        Ok(files)
    }

    /// The cause without the program's path, which means nothing to the report's readers.
    fn synopsis(&self) -> String {
        Cause { program: None, ..self.finding.cause.clone() }.to_string()
    }

    /// The main class and its arguments.
    fn program_words(&self) -> Vec<String> {
        [std::slice::from_ref(&self.program.main), &self.program.settings.args].concat()
    }
}

/// A string literal for Java and for asmtools. Both read Unicode escapes before anything else, so the characters that
/// could end the literal or begin such an escape are given in octal.
fn quoted(utf16: impl Iterator<Item = u16>) -> String {
    let escape = |unit: u16| match unit {
        10 => "\\n".to_owned(),
        34 => "\\\"".to_owned(),
        0..32 | 92 | 127 => format!("\\{unit:03o}"),
        32..127 => char::from(unit as u8).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    format!("\"{}\"", utf16.map(escape).collect::<String>())
}
