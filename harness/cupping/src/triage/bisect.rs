//! Shrinks the configuration: the fewest flags, the methods that must be compiled, the pass run that breaks them.

use anyhow::Result;
use ijen::PASS_NAMES;
use serde::{Deserialize, Serialize};

use super::{Probe, cause, first_true, graphs, minimize, passes};
use crate::build::{Program, classes};
use crate::engine::{Run, Scope, Setup};

/// Without these a failure would only repeat by luck.
const REPEATABILITY_FLAGS: [&str; 2] = ["-Xbatch", "-Xint"];
/// No case comes near this many pass runs.
const MOST_PASS_RUNS: usize = 1 << 16;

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
    /// Its number among the pass runs that `-XX:PassLimit` counts.
    pub run: Option<usize>,
    /// The method that this run was applied to.
    pub method: Option<String>,
    /// The other passes without which the failure goes away.
    pub also_needs: Vec<String>,
}

pub fn bisect(probe: &Probe, program: &Program, expected: &Run, setup: &Setup) -> Result<Blame> {
    let fails = |setup: &Setup| probe.fails(program, expected, setup);
    let mut setup = setup.clone();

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
    let Some(involved) = passes::involved(probe, program, expected, &cause::reseeded(&setup))? else {
        return Ok(Blame { setup, pass: None, graphs: None });
    };
    let (name, also_needs) = (&*involved.guilty, involved.also_needed.into_iter().map(str::to_owned).collect());
    let (mut pass, mut graphs) = (GuiltyPass { name: name.to_owned(), also_needs, ..GuiltyPass::default() }, None);
    if probe.rig.target.abilities().names_passes
        && let limit @ 1..MOST_PASS_RUNS = first_true(0..MOST_PASS_RUNS, |limit| fails(&limited(&setup, limit)))?
    {
        // The runs after the guilty one may only bring its mistake to light.
        for run in (1..=limit).rev().take(PASS_NAMES.len()) {
            let log = probe.run(program, &limited(&setup, run))?.stderr;
            let line = format!("pass run {run}: {name} on ");
            if let Some(method) = log.lines().find_map(|logged| logged.strip_prefix(&line)) {
                (pass.run, pass.method) = (Some(run), Some(method.to_owned()));
                let before = if run == limit { setup.clone() } else { passes::without(&setup, &[name]) };
                graphs = changed_graph(probe, program, method, [limited(&before, limit - 1), limited(&setup, limit)])?;
                break;
            }
        }
    }
    Ok(Blame { setup, pass: Some(pass), graphs })
}

fn limited(setup: &Setup, pass_runs: usize) -> Setup {
    setup.with_flag(format!("-XX:PassLimit={pass_runs}"))
}

/// The first graph of a method that differs between two setups.
fn changed_graph(probe: &Probe, program: &Program, method: &str, setups: [Setup; 2]) -> Result<Option<[String; 2]>> {
    let name = method.split('(').next().unwrap_or(method);
    let stages = |setup: &Setup| -> Result<_> {
        let log = probe.run(program, &setup.with_flag(format!("-XX:CompileCommand=print,{name}")))?.stdout;
        Ok(graphs::stages(&String::from_utf8_lossy(&log)))
    };
    Ok(graphs::first_change(&stages(&setups[0])?, &stages(&setups[1])?))
}
