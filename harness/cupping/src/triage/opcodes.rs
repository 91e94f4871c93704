//! Finds the instruction to blame where no pass is.
//!
//! An opcode is only suspected if it also fails in a program that does nothing else. Many a failure goes away without
//! an opcode that merely supplies its values.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use anyhow::{Result, anyhow};
use ijen_classfile::{Kind, Opcode};

use super::{Probe, passes};
use crate::build::Program;
use crate::case::Settings;
use crate::case::classes;
use crate::compare::rules;
use crate::engine::{Mode, Setup};
use crate::generate::mutate;

/// The opcode that the failure needs, with every other faulty one replaced.
pub fn guilty(probe: &Probe, program: &Program) -> Result<Option<Opcode>> {
    // A stress mode has a new seed for each case.
    if probe.failure.mode > Mode::Warm
        || !matches!(probe.failure.symptom.kind, rules::Kind::WrongOutput | rules::Kind::Crash)
    {
        return Ok(None);
    }
    let mut suspects = faulty(probe, program)?;
    let sites = classes::sites(&program.files);
    let uses = |opcode: &Opcode| sites.iter().filter(|site| site.opcode == *opcode).count();
    suspects.retain(|opcode| uses(opcode) > 0);
    // The rarest goes first, or an opcode that is in every case would hide the others.
    suspects.sort_by_key(uses);
    if suspects.is_empty() || fails_with_only(probe, program, None)? {
        return Ok(None);
    }
    for &opcode in &suspects {
        if suspects.len() == 1 || fails_with_only(probe, program, Some(opcode))? {
            return Ok(Some(opcode));
        }
    }
    Ok(None)
}

/// Whether a program that fails does so because of `opcode`, as far as other faulty opcodes are concerned.
pub fn is_behind(probe: &Probe, program: &Program, opcode: Opcode) -> Result<bool> {
    let (faulty, sites) = (faulty(probe, program)?, classes::sites(&program.files));
    let has_rival = sites.iter().any(|site| site.opcode != opcode && faulty.contains(&site.opcode));
    Ok(sites.iter().any(|site| site.opcode == opcode) && (!has_rival || fails_with_only(probe, program, Some(opcode))?))
}

fn fails_with_only(probe: &Probe, program: &Program, kept: Option<Opcode>) -> Result<bool> {
    let faulty = faulty(probe, program)?;
    // These lose none of their operands' bits, so a wrong value from elsewhere still shows.
    let is_lossy =
        |other: &Opcode| !["add", "sub", "xor", "neg", "nop"].iter().any(|name| other.name().ends_with(name));
    let sound = |opcode| mutate::substitutes(opcode).into_iter().filter(|it| !faulty.contains(it)).min_by_key(is_lossy);
    let sites = classes::sites(&program.files).into_iter();
    let sites = sites.filter(|site| faulty.contains(&site.opcode) && Some(site.opcode) != kept);
    let changed =
        program.with_files(mutate::patch(&program.files, sites.filter_map(|site| Some((site, sound(site.opcode)?)))));
    let expected = probe.rig.run_reference(&changed, probe.limit)?;
    Ok(rules::unusable(&expected).is_none() && probe.fails(&changed, &expected, &probe.failure.setup)?)
}

/// The opcodes that go wrong by themselves, with no pass to blame for it.
fn faulty(probe: &Probe, program: &Program) -> Result<Vec<Opcode>> {
    static KNOWN: LazyLock<Mutex<HashMap<Setup, Vec<Opcode>>>> = LazyLock::new(Mutex::default);
    let (mut known, setup) = (KNOWN.lock().unwrap(), &passes::all_off(probe));
    if let Some(faulty) = known.get(setup) {
        return Ok(faulty.clone());
    }
    let fails = |opcodes: &[Opcode]| -> Result<bool> {
        let mut witness = program.with_files(classes::assemble(&witness(opcodes)).map_err(|error| anyhow!(error))?);
        (witness.main, witness.settings) = ("Main".to_owned(), Settings { contained: true, ..Settings::default() });
        let limit = probe.rig.limit(&witness, Duration::from_secs(2));
        let expected = probe.rig.run_reference(&witness, limit)?;
        Ok(rules::difference(&expected, &probe.rig.target.run(&witness, setup, limit)?).is_some())
    };
    let all: Vec<Opcode> = Opcode::ALL.into_iter().filter(|&opcode| mutate::computes(opcode)).collect();
    let (mut faulty, mut pending) = (Vec::new(), Vec::new());
    pending.extend((fails(&all)? && !fails(&[])?).then_some(&all[..]));
    while let Some(failing) = pending.pop() {
        if let [opcode] = failing {
            faulty.push(*opcode);
            continue;
        }
        let (low, high) = failing.split_at(failing.len() / 2);
        for half in [low, high] {
            pending.extend(fails(half)?.then_some(half));
        }
    }
    Ok(known.entry(setup.clone()).or_insert(faulty).clone())
}

/// A program that prints what each opcode makes of edge values, with a variable and with a constant last operand.
fn witness(opcodes: &[Opcode]) -> String {
    const OUT: &str = "getstatic java/lang/System out Ljava/io/PrintStream;";
    let letter = |kind: Kind| char::from(kind.basic_type().letter());
    let load = |kind: Kind, slot: usize| format!("{}load {slot}", &kind.basic_type().name()[..1]);
    let (mut methods, mut calls) = (String::new(), String::new());
    for opcode in opcodes {
        let (name, effect) = (opcode.name(), opcode.effect().expect("arithmetic has a fixed effect"));
        let result = letter(effect.push.expect("arithmetic has a result"));
        let print = |operands: &str| {
            format!("{OUT}\n{operands}\n{name}\ninvokevirtual java/io/PrintStream println ({result})V\n")
        };
        let (first, second) = (effect.pops[0], effect.pops.get(1).copied());
        // No divisor is zero.
        let seconds: Vec<String> = second.iter().flat_map(|&kind| edge_values(kind).into_iter().skip(1)).collect();
        let body: String = match second {
            Some(_) => seconds.iter().map(|value| print(&format!("{}\n{value}", load(first, 0)))).collect(),
            None => print(&load(first, 0)),
        };
        let unary = format!("{name} ({})V", letter(first));
        methods += &format!("method static {unary}\n{body}return\n");
        calls.extend(edge_values(first).iter().map(|value| format!("{value}\ninvokestatic Main {unary}\n")));
        if let Some(second) = second {
            let binary = format!("{name} ({}{})V", letter(first), letter(second));
            let operands = format!("{}\n{}", load(first, 0), load(second, first.slots()));
            methods += &format!("method static {binary}\n{}return\n", print(&operands));
            for left in edge_values(first) {
                calls.extend(seconds.iter().map(|right| format!("{left}\n{right}\ninvokestatic Main {binary}\n")));
            }
        }
    }
    format!(
        "class public super Main\nversion 52\n{methods}method public static main ([Ljava/lang/String;)V\n{calls}return\n"
    )
}

/// Instructions that push them, zero first.
fn edge_values(kind: Kind) -> Vec<String> {
    let (opcode, suffix, values) = match kind {
        Kind::Int => ("ldc", "", "0 -1 8 -77 40001 2147483647 -2147483648"),
        Kind::Long => ("ldc2_w", "L", "0 -1 8 -77 4295007297 9223372036854775807 -9223372036854775808"),
        Kind::Float => ("ldc", "f", "0.0 -0.0 -1.0 2.5 1e20 -inf NaN"),
        _ => ("ldc2_w", "d", "0.0 -0.0 -1.0 2.5 1e200 -inf NaN"),
    };
    values.split(' ').map(|value| format!("{opcode} {value}{suffix}")).collect()
}
