//! `// CHECK` comments, with which a test asserts what the compilers did with it.

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use regex_lite::Regex;

use super::rig::Rig;
use super::rules::{Kind, Symptom};
use super::{Failure, PATIENCE, Verdict};
use crate::build::Program;
use crate::case::files::Files;
use crate::case::{Case, directives};
use crate::engine::{Counters, End, Mode, Run, Setup};

/// One `CHECK-RUN` and the assertions after it.
struct CheckedRun {
    mode: Option<Mode>,
    flags: Vec<String>,
    assertions: Vec<Assertion>,
}

enum Assertion {
    /// A line after the previous match.
    Next(Regex),
    /// No line between the matches around it.
    Not(Regex),
    Count(usize, Regex),
    Statistic {
        name: String,
        operator: String,
        bound: u64,
    },
}

pub fn check(rig: &Rig, case: &Case, program: &Program, expected: &Run) -> Result<Verdict> {
    if !rig.target.abilities().logs_decisions || case.tree.is_some() {
        return Ok(Verdict::Agree);
    }
    let checked_runs = match parse(&case.files) {
        Ok(checked_runs) => checked_runs,
        Err(error) => return Ok(Verdict::Invalid(format!("{error:#}"))),
    };
    for CheckedRun { mode, flags, assertions } in checked_runs {
        let mut setup: Setup = mode.and_then(|mode| rig.setup(mode, program)).unwrap_or_default();
        setup.flags.extend(flags);
        let limit = rig.limit(program, expected.elapsed) * PATIENCE;
        let actual = match mode {
            Some(_) => rig.target.run(program, &setup, limit)?,
            None => rig.target.run_alone(program, &setup, limit)?,
        };
        if let Err(error) = verify(&assertions, &expected.end, &actual) {
            let symptom = Symptom { kind: Kind::Assertion, detail: format!("{}: {error}", case.stem()) };
            let (mode, expected) = (mode.unwrap_or(Mode::Default), expected.clone());
            let failure = Failure { symptom, mode, modes: vec![mode], setup, expected, actual, flaky: false };
            return Ok(Verdict::Failed(Box::new(failure)));
        }
    }
    Ok(Verdict::Agree)
}

fn parse(files: &Files) -> Result<Vec<CheckedRun>> {
    let mut runs: Vec<CheckedRun> = Vec::new();
    for (key, value) in directives::comments(files).filter(|(key, _)| *key == "CHECK" || key.starts_with("CHECK-")) {
        let pattern = || Regex::new(value).with_context(|| format!("bad pattern in `{key}: {value}`"));
        let assertion = match key {
            "CHECK-RUN" => {
                let mut flags = directives::words(value)?;
                let mode = flags.first().and_then(|name| Mode::from_str(name, false).ok());
                flags.drain(..usize::from(mode.is_some()));
                runs.push(CheckedRun { mode, flags, assertions: Vec::new() });
                continue;
            }
            "CHECK" => Assertion::Next(pattern()?),
            "CHECK-NOT" => Assertion::Not(pattern()?),
            "CHECK-STAT-AVX2" if !is_x86_feature_detected!("avx2") => continue,
            "CHECK-STAT-NO-AVX2" if is_x86_feature_detected!("avx2") => continue,
            "CHECK-STAT" | "CHECK-STAT-AVX2" | "CHECK-STAT-NO-AVX2" => {
                match value.split_whitespace().collect::<Vec<_>>()[..] {
                    [name, operator @ ("==" | "<=" | ">="), bound] if let Ok(bound) = bound.parse() => {
                        Assertion::Statistic { name: name.to_owned(), operator: operator.to_owned(), bound }
                    }
                    _ => bail!("`{key}: {value}` is not of the form `NAME ==|<=|>= NUMBER`"),
                }
            }
            _ => match key.strip_prefix("CHECK-COUNT-").and_then(|count| count.parse().ok()) {
                Some(count) => Assertion::Count(count, pattern()?),
                None => bail!("`{key}` is not an assertion"),
            },
        };
        runs.last_mut().with_context(|| format!("`{key}` comes before any CHECK-RUN"))?.assertions.push(assertion);
    }
    Ok(runs)
}

fn verify(assertions: &[Assertion], expected_end: &End, run: &Run) -> Result<()> {
    ensure!(run.end == *expected_end, "the checked run ended with {}", run.end);
    verify_log(assertions, &format!("{}\n{}", String::from_utf8_lossy(&run.stdout), run.stderr), &run.counters)
}

fn verify_log(assertions: &[Assertion], log: &str, counters: &Counters) -> Result<()> {
    let lines: Vec<&str> = log.lines().collect();
    let mut rest = &lines[..];
    let mut forbidden = Vec::new();
    for assertion in assertions {
        match assertion {
            Assertion::Not(pattern) => forbidden.push(pattern),
            Assertion::Next(pattern) => {
                let found = rest.iter().position(|line| pattern.is_match(line));
                let found = found.with_context(|| format!("no line matches `{pattern}`"))?;
                verify_absent(&std::mem::take(&mut forbidden), &rest[..found])?;
                rest = &rest[found + 1..];
            }
            Assertion::Count(count, pattern) => {
                let found = lines.iter().filter(|line| pattern.is_match(line)).count();
                ensure!(found == *count, "{found} lines match `{pattern}`, not {count}");
            }
            Assertion::Statistic { name, operator, bound } => {
                let value = counters.get(name).with_context(|| format!("there is no statistic `{name}`"))?;
                let holds = value == bound || operator == if value < bound { "<=" } else { ">=" };
                ensure!(holds, "{name} is {value}, not {operator} {bound}");
            }
        }
    }
    verify_absent(&forbidden, rest)
}

fn verify_absent(patterns: &[&Regex], lines: &[&str]) -> Result<()> {
    match patterns.iter().find(|pattern| lines.iter().any(|line| pattern.is_match(line))) {
        Some(pattern) => bail!("a line matches `{pattern}`"),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::files;

    fn holds(comments: &str) -> bool {
        let runs = parse(&files::from_text([("T.java", &format!("// CHECK-RUN: warm\n{comments}"))])).unwrap();
        verify_log(&runs[0].assertions, "parse\ninline a\ninline b\nemit\n", &Counters::from([("deopts".into(), 2)]))
            .is_ok()
    }

    #[test]
    fn matches_come_in_order() {
        assert!(holds("// CHECK: parse\n// CHECK: emit"));
        assert!(!holds("// CHECK: emit\n// CHECK: parse"));
    }

    #[test]
    fn absence_is_checked_between_the_neighbours() {
        assert!(holds("// CHECK: inline b\n// CHECK-NOT: inline"));
        assert!(!holds("// CHECK: parse\n// CHECK-NOT: inline\n// CHECK: emit"));
    }

    #[test]
    fn counts_and_statistics_are_exact() {
        assert!(holds("// CHECK-COUNT-2: inline\n// CHECK-STAT: deopts >= 1\n// CHECK-STAT: deopts <= 2"));
        for wrong in ["COUNT-1: inline", "STAT: deopts == 1", "STAT: deopts >= 3", "STAT: deopt >= 0"] {
            assert!(!holds(&format!("// CHECK-{wrong}")), "{wrong}");
        }
    }
}
