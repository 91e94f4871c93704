//! Shrinks the configuration: the fewest flags, the methods that must be compiled, the pass run that breaks them.

use anyhow::Result;
use ijen::{Event, PASS_NAMES};
use serde::{Deserialize, Serialize};

use super::{PRINT_EVENTS, Probe, cause, first_true, graphs, minimize, passes};
use crate::build::Program;
use crate::case::classes;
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
    /// It fails only where a deoptimization rebuilds what the pass removed, so the pass may just expose the fault.
    #[serde(default)]
    pub needs_rebuilding: bool,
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
    let needs_rebuilding = passes::needs_rebuilding(probe, program, expected, &involved)?;
    let (name, also_needs) = (&*involved.guilty, involved.also_needed.into_iter().map(str::to_owned).collect());
    let mut pass = GuiltyPass { name: name.to_owned(), also_needs, needs_rebuilding, ..GuiltyPass::default() };
    let mut graphs = None;
    if probe.rig.target.abilities().names_passes
        && let limit @ 1..MOST_PASS_RUNS = first_true(0..MOST_PASS_RUNS, |limit| fails(&limited(&setup, limit)))?
    {
        let of_guilty_pass = |event| match event {
            Event::PassRun { number, pass, method } if pass == name => Some((number as usize, method)),
            _ => None,
        };
        // The runs after the guilty one may only bring its mistake to light.
        let last_run = events(probe, program, &limited(&setup, limit))?.into_iter().rev().find_map(of_guilty_pass);
        if let Some((run, method)) = last_run.filter(|(run, _)| run + PASS_NAMES.len() > limit) {
            let before = if run == limit { setup.clone() } else { passes::without(&setup, &[name]) };
            graphs = changed_graph(probe, program, &method, [limited(&before, limit - 1), limited(&setup, limit)])?;
            (pass.run, pass.method) = (Some(run), Some(method));
        }
    }
    Ok(Blame { setup, pass: Some(pass), graphs })
}

fn events(probe: &Probe, program: &Program, setup: &Setup) -> Result<Vec<Event>> {
    Ok(Event::read_all(&probe.run(program, &setup.with_flag(PRINT_EVENTS.to_owned()))?.stderr))
}

fn limited(setup: &Setup, pass_runs: usize) -> Setup {
    setup.with_flag(format!("-XX:PassLimit={pass_runs}"))
}

/// The first graph of a method that differs between two setups.
fn changed_graph(probe: &Probe, program: &Program, method: &str, setups: [Setup; 2]) -> Result<Option<[String; 2]>> {
    let name = method.split('(').next().unwrap_or(method);
    let print = format!("-XX:CompileCommand=print,{name}");
    let stages = |setup: &Setup| events(probe, program, &setup.with_flag(print.clone())).map(graphs::stages);
    Ok(graphs::first_change(&stages(&setups[0])?, &stages(&setups[1])?))
}
