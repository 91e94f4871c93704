//! Tells bugs apart without reducing each case that hits one.

use std::fmt;

use anyhow::Result;
use ijen_classfile::Opcode;
use serde::{Deserialize, Serialize};

use super::{Probe, bisect};
use crate::build::{Program, classes};
use crate::case::Case;
use crate::compare::Failure;
use crate::compare::rules::Kind;
use crate::engine::{Mode, Run};
use crate::generate::mutate;

/// An opcode is needed if the failure goes away with each of this many substitutes; with one it may do so by chance.
const SUBSTITUTES_TRIED: usize = 3;
/// Loops count with these, and would not end without them.
const COUNTING_OPCODES: [&str; 5] = ["iadd", "isub", "ladd", "lsub", "lcmp"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cause {
    /// The kind of failure and the crash site, pass or part of the JVM to blame.
    pub place: String,
    pub pass: Option<String>,
    /// Where no pass is to blame, the one opcode that the failure cannot do without.
    pub opcode: Option<String>,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.place)?;
        self.opcode.iter().try_for_each(|opcode| write!(f, " at {opcode}"))
    }
}

/// The cause depends on the case alone, so that neither `--jobs` nor shards change the findings.
pub fn find(probe: Option<&Probe>, case: &Case, program: &Program, failure: &Failure) -> Result<Cause> {
    let (kind, detail) = (failure.symptom.kind, &failure.symptom.detail);
    let pass = match probe {
        // Each step of a bisection would wait for the hang.
        Some(probe) if kind != Kind::Hang => bisect::guilty_pass(probe, program, &failure.expected, &failure.setup)?,
        _ => None,
    };
    let mut place = format!("{}{kind}", if failure.flaky { "flaky " } else { "" });
    // Which exception a wrong value leads to is chance, but an error is the JVM's own word.
    if !detail.is_empty() && (kind != Kind::WrongOutput || detail.ends_with("Error")) {
        place += &format!(" ({detail})");
    }
    let has_site = kind == Kind::Assertion || detail.contains(" at ");
    let mut opcode = None;
    if let Some(pass) = &pass {
        place += &format!(" in pass {}", pass.name);
    } else if !has_site {
        place += &format!(" in {}", failure.mode.suspect());
        if case.tree.is_none() && !case.name.starts_with(mutate::PREFIX) {
            // Programs that people wrote test different things.
            place += &format!(" with {}", case.stem());
        } else if let Some(probe) = probe.filter(|_| kind == Kind::WrongOutput && failure.mode <= Mode::Warm) {
            opcode = needed_opcode(probe, program)?;
        }
    }
    Ok(Cause { place, pass: pass.map(|pass| pass.name), opcode })
}

fn needed_opcode(probe: &Probe, program: &Program) -> Result<Option<String>> {
    let sites = classes::sites(&program.files);
    let lines = |output: &[u8]| output.iter().filter(|&&byte| byte == b'\n').count();
    let agreeing = |expected: &Run, actual: &Run| {
        lines(&expected.stdout[..expected.stdout.iter().zip(&actual.stdout).take_while(|(a, b)| a == b).count()])
    };
    let first_wrong_line = agreeing(&probe.failure.expected, &probe.failure.actual);
    let cured_by = |opcode: Opcode, substitute: Opcode| -> Result<bool> {
        let changes = sites.iter().filter(|site| site.opcode == opcode).map(|&site| (site, substitute));
        let changed = program.with_files(mutate::patch(&program.files, changes));
        // A program that now stops early proves nothing.
        let expected =
            probe.expected(&changed)?.filter(|run| lines(&run.stdout) == lines(&probe.failure.expected.stdout));
        let Some(expected) = expected else { return Ok(false) };
        let actual = probe.run(&changed, &probe.failure.setup)?;
        // Later lines may be wrong because of another bug.
        Ok(!probe.shows_failure(&expected, &actual) || agreeing(&expected, &actual) > first_wrong_line)
    };

    let mut needed = None;
    let candidates = Opcode::ALL.into_iter().filter(|opcode| !COUNTING_OPCODES.contains(&opcode.name()));
    'opcodes: for opcode in candidates.filter(|&opcode| sites.iter().any(|site| site.opcode == opcode)) {
        let mut substitutes = mutate::substitutes(opcode);
        // These lose none of their operands' bits, so a wrong value from elsewhere still shows.
        substitutes
            .sort_by_key(|other| !["add", "sub", "xor", "neg", "nop"].iter().any(|name| other.name().ends_with(name)));
        for &substitute in substitutes.iter().take(SUBSTITUTES_TRIED) {
            if !cured_by(opcode, substitute)? {
                continue 'opcodes;
            }
        }
        if !substitutes.is_empty() && needed.replace(opcode.name().to_owned()).is_some() {
            // A failure that needs several opcodes depends on rare values, and any of them may only supply those.
            return Ok(None);
        }
    }
    Ok(needed)
}
