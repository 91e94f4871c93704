//! Tells bugs apart without reducing each case that hits one.

use std::fmt;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Probe, opcodes, passes};
use crate::build::Program;
use crate::case::Case;
use crate::compare::Failure;
use crate::compare::rules::{Kind, Symptom};
use crate::engine::{Mode, Setup};
use crate::generate::mutate;

/// A failure under a random schedule is looked for with this many other seeds in each plainer stress mode.
const OTHER_SEEDS: u64 = 6;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cause {
    /// The kind of failure and the crash site, pass or part of the JVM to blame.
    pub place: String,
    pub pass: Option<String>,
    /// Where no pass is to blame, the opcode that is.
    pub opcode: Option<String>,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.place)?;
        self.opcode.iter().try_for_each(|opcode| write!(f, " at {opcode}"))
    }
}

/// The part of a symptom's detail that is the same for all cases that hit one bug.
pub fn essence(symptom: &Symptom) -> &str {
    let detail = symptom.detail.as_str();
    let (signal, place) = detail.split_once(" in ").unwrap_or((detail, ""));
    match symptom.kind {
        // Which exception a wrong value leads to is chance, but an error is the JVM's own word.
        Kind::WrongOutput if !detail.ends_with("Error") => "",
        // A function of HotSpot is named in one word.
        Kind::Crash if !place.is_empty() && !place.contains(' ') => detail,
        // So is who stumbles over a bad pointer first.
        Kind::Crash if matches!(signal, "SIGSEGV" | "SIGBUS") || detail.starts_with("panic at heap/") => "bad pointer",
        Kind::Crash => signal,
        _ => detail,
    }
}

/// The cause depends on the case alone, so that neither `--jobs` nor shards change the findings.
pub fn find(probe: Option<&Probe>, case: &Case, program: &Program, failure: &Failure) -> Result<Cause> {
    let (kind, mut mode) = (failure.symptom.kind, failure.mode);
    // Without compiled code or forced collections, a crash is close to its cause.
    let is_direct = kind == Kind::Crash && mode == Mode::Interp;
    let detail = if is_direct { &failure.symptom.detail } else { essence(&failure.symptom) };
    let has_site = kind == Kind::Assertion || detail.contains(" at ");

    let (mut pass, mut opcode) = (None, None);
    if let Some(probe) = probe {
        let setup;
        (mode, setup) = plainest_mode(probe, program)?;
        pass = passes::guilty(probe, program, &failure.expected, &setup)?;
        // A fault of these would show without stress.
        pass.take_if(|pass| passes::only_exposes(pass) && (has_site || mode > Mode::Warm));
        if pass.is_none() && !has_site {
            opcode = opcodes::guilty(probe, program)?;
        }
    }

    let mut place = format!("{}{kind}", if failure.flaky { "flaky " } else { "" });
    if !detail.is_empty() {
        place += &format!(" ({detail})");
    }
    if let Some(pass) = pass {
        place += &format!(" in pass {pass}");
    } else if !has_site {
        place += &format!(" in {}", mode.suspect());
        if opcode.is_none() && case.tree.is_none() && !case.name.starts_with(mutate::PREFIX) {
            // Programs that people wrote test different things.
            place += &format!(" with {}", case.stem());
        }
    }
    Ok(Cause { place, pass: pass.map(str::to_owned), opcode: opcode.map(|opcode| opcode.name().to_owned()) })
}

/// The mode that says most about a failure. One bug shows first in this mode or that, as the seeds fall.
fn plainest_mode(probe: &Probe, program: &Program) -> Result<(Mode, Setup)> {
    let Failure { mode, setup, expected, .. } = probe.failure;
    let mut plainer = Vec::new();
    if probe.rig.target.is_ijen() && *mode == Mode::Gc {
        let mut calm = setup.clone();
        calm.flags.retain(|flag| flag != "-XX:+ScavengeALot");
        plainer.push((Mode::Warm, calm));
    } else if probe.rig.target.is_ijen() && *mode == Mode::Schedule {
        let mut reseeded = program.with_files(Default::default());
        for (seed, mode) in (1..=OTHER_SEEDS).flat_map(|seed| [(seed, Mode::Deopt), (seed, Mode::Gc)]) {
            reseeded.settings.seed = seed;
            plainer.extend(probe.rig.target.setup(mode, &reseeded).map(|setup| (mode, setup)));
        }
    }
    for (mode, setup) in plainer {
        if probe.fails(program, expected, &setup)? {
            return Ok((mode, setup));
        }
    }
    Ok((*mode, setup.clone()))
}
