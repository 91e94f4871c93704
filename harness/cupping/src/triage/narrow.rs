//! Finds the one test of a generated case that fails by itself.
//!
//! It takes a few runs. All later runs are then much shorter, and the operations of what is left point at the bug.

use anyhow::Result;

use super::Probe;
use crate::build::{self, Program};
use crate::case::Case;
use crate::compare::Failure;

pub struct Part {
    pub case: Case,
    pub program: Program,
    pub failure: Failure,
}

pub fn failing_part(probe: &Probe, whole: &Case) -> Result<Option<Part>> {
    let probe = probe.patient();
    for case in whole.parts() {
        let Ok(program) = build::build(&case, &probe.rig.javac)? else { continue };
        let Some(expected) = probe.expected(&program)? else { continue };
        let mut actual = probe.run(&program, &probe.failure.setup)?;
        if probe.shows_failure(&expected, &actual) && probe.repeats_alone(&program, &expected, &probe.failure.setup)? {
            if probe.seeks_a_hang() {
                // A reduced case has to hang for as long as the whole did.
                actual.elapsed = probe.failure.actual.elapsed;
            }
            return Ok(Some(Part { case, program, failure: Failure { expected, actual, ..probe.failure.clone() } }));
        }
    }
    Ok(None)
}
