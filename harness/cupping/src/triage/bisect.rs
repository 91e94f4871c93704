//! Shrinks the configuration: the fewest flags, the methods that must be compiled, the pass run that breaks them.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Probe, minimize};
use crate::build::{Program, classes};
use crate::compare::rules::Kind;
use crate::engine::{Mode, Run, Scope, Setup};

/// Without these a failure would only repeat by luck.
const REPEATABILITY_FLAGS: [&str; 2] = ["-Xbatch", "-Xint"];
/// No case comes near this many pass runs.
const MOST_PASS_RUNS: u32 = 1 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Blame {
    /// The least with which it fails.
    pub setup: Setup,
    pub pass: Option<GuiltyPass>,
    /// The IR without the guilty pass run and with it.
    #[serde(skip)]
    pub graphs: Option<[String; 2]>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GuiltyPass {
    /// A pass of ijen, or the flag that switches the guilty optimization of another JVM off.
    pub name: String,
    /// The `-XX:PassLimit` from which on it fails.
    pub run: Option<u32>,
    /// The method that this run was applied to.
    pub method: Option<String>,
}

pub fn bisect(probe: &Probe, program: &Program, expected: &Run) -> Result<Blame> {
    let fails = |setup: &Setup| probe.fails(program, expected, setup);
    let mut setup = probe.failure.setup.clone();

    let (kept, optional): (Vec<_>, Vec<_>) =
        setup.flags.iter().cloned().partition(|flag| REPEATABILITY_FLAGS.contains(&&**flag));
    let with_flags = |flags: &[String]| Setup { flags: [&kept, flags].concat(), scope: setup.scope.clone() };
    setup = with_flags(&minimize(optional, |flags| fails(&with_flags(flags)))?);

    if setup.scope == Scope::Program {
        let with_methods =
            |methods: &[String]| Setup { flags: setup.flags.clone(), scope: Scope::Methods(methods.to_vec()) };
        let all = classes::methods(&program.files);
        if fails(&with_methods(&all))? {
            setup = with_methods(&minimize(all, |methods| Ok(!methods.is_empty() && fails(&with_methods(methods))?))?);
        }
    }
    let pass = guilty_pass(probe, program, expected, &setup)?;
    let graphs = pass.as_ref().map_or(Ok(None), |pass| changed_graph(probe, program, &setup, pass))?;
    Ok(Blame { setup, pass, graphs })
}

/// The optimization without which it does not fail, if there is one.
pub fn guilty_pass(probe: &Probe, program: &Program, expected: &Run, setup: &Setup) -> Result<Option<GuiltyPass>> {
    if probe.failure.mode < Mode::Tier4 || probe.failure.symptom.kind == Kind::Linkage {
        return Ok(None);
    }
    if !probe.rig.target.is_ijen() {
        for &switch in probe.rig.target.optimization_switches() {
            let run = probe.rig.target.run_alone(program, &setup.with_flag(switch.to_owned()), probe.limit)?;
            if !probe.shows_failure(expected, &run) {
                return Ok(Some(GuiltyPass { name: switch.to_owned(), ..GuiltyPass::default() }));
            }
        }
        return Ok(None);
    }
    let first = first_true(MOST_PASS_RUNS, |limit| probe.fails(program, expected, &limited(setup, limit)))?;
    let Some(run @ 1..) = first else { return Ok(None) };
    let log = probe.run(program, &limited(setup, run))?.stderr;
    let last = log.lines().find_map(|line| line.strip_prefix(&format!("pass run {run}: "))?.split_once(" on "));
    Ok(last.map(|(name, method)| GuiltyPass { name: name.to_owned(), run: Some(run), method: Some(method.to_owned()) }))
}

fn limited(setup: &Setup, pass_runs: u32) -> Setup {
    setup.with_flag(format!("-XX:PassLimit={pass_runs}"))
}

/// The first graph of the guilty method that its pass run changes: without that run, and with it.
fn changed_graph(probe: &Probe, program: &Program, setup: &Setup, pass: &GuiltyPass) -> Result<Option<[String; 2]>> {
    let (Some(run), Some(method)) = (pass.run, &pass.method) else { return Ok(None) };
    let name = method.split('(').next().unwrap_or(method);
    let graphs = |limit| -> Result<Vec<String>> {
        let log =
            probe.run(program, &limited(setup, limit).with_flag(format!("-XX:CompileCommand=print,{name}")))?.stdout;
        let log = String::from_utf8_lossy(&log);
        Ok(log
            .split("IR of ")
            .skip(1)
            .map(|graph| format!("{}\n", graph.split("\n\n").next().unwrap_or(graph)))
            .collect())
    };
    // If the pass crashes, there is a graph before it and none after.
    let (without, with) = (graphs(run - 1)?, graphs(run)?);
    let same = without.iter().zip(&with).take_while(|(without, with)| without == with).count();
    Ok(without.get(same).map(|before| [before.clone(), with.get(same).cloned().unwrap_or_default()]))
}

/// The least number up to `most` for which `holds`, given that it holds from there on.
pub fn first_true(most: u32, mut holds: impl FnMut(u32) -> Result<bool>) -> Result<Option<u32>> {
    let (mut low, mut high) = (0, 0);
    while !holds(high)? {
        if high >= most {
            return Ok(None);
        }
        (low, high) = (high + 1, (high * 4).max(16).min(most));
    }
    while low < high {
        let middle = low.midpoint(high);
        if holds(middle)? { high = middle } else { low = middle + 1 }
    }
    Ok(Some(high))
}
