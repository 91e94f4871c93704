//! The text of a bug report, in the sections that OpenJDK's form asks for.

use std::time::Duration;

use anyhow::Result;

use super::Bug;
use super::jtreg::Test;
use crate::engine::End;
use crate::process;
use crate::report::{shell_words, table};

/// These only serve to read a run's output, so a person who repeats it needs none of them.
const PLUMBING_FLAGS: [&str; 4] =
    ["-Dstdout.encoding=UTF-8", "-Dstderr.encoding=UTF-8", "-XX:-UsePerfData", "-XX:+DisplayVMOutputToStderr"];
/// These facts are about the run that found the bug, or the report has them elsewhere.
const FACTS_LEFT_OUT: [&str; 6] = ["case", "fails in", "reduced", "flags", "symptom", "cured by"];
/// A longer listing is cut. The test's folder has all of it.
const MOST_LINES: usize = 150;
const LINES_OF_OUTPUT: usize = 20;

pub fn write(bug: &Bug, test: &Test) -> Result<String> {
    let sections = [
        ("SYNOPSIS", bug.synopsis()),
        ("SYSTEM", system(bug)?),
        ("DESCRIPTION", description(bug)),
        ("STEPS TO REPRODUCE", steps(bug, test)?),
        ("EXPECTED", around_difference(bug, &bug.expected.transcript())),
        ("ACTUAL", actual(bug)),
        ("STACK OF THE BUSY COMPILER", bug.stack.as_ref().map(|stack| stack.text.clone()).unwrap_or_default()),
        ("FREQUENCY", if bug.finding.flaky { "Occasionally" } else { "Always" }.to_owned()),
        ("WORKAROUND", workaround(bug)),
        ("SOURCE", source(test)),
    ];
    let sections = sections.iter().filter(|(_, text)| !text.is_empty());
    let section = |(title, text): &(&str, String)| format!("{title}:\n{}\n", text.trim_end());
    Ok(sections.map(section).collect::<Vec<_>>().join("\n"))
}

fn system(bug: &Bug) -> Result<String> {
    let mut command = match bug.rig.target.executable() {
        Some(java) => process::command(java),
        None => {
            let mut built_in = process::command(process::SELF);
            built_in.args(["ijen", "--jdk"]).arg(bug.rig.jdk.home());
            built_in
        }
    };
    let version = process::run(command.arg("-version"), Duration::from_secs(60))?;
    let banner = String::from_utf8_lossy(&[version.stderr, version.stdout].concat()).into_owned();
    Ok(format!("{} {}\n{banner}", std::env::consts::OS, std::env::consts::ARCH))
}

fn description(bug: &Bug) -> String {
    let what = match bug.actual.as_ref().map(|run| &run.end) {
        None => format!("It was found as: {}", bug.finding.first_difference),
        Some(End::Timeout) => format!(
            "The program ends after {:.1} s with -Xint. With the flags below, it is still running after {} s.",
            bug.expected.elapsed.as_secs_f64(),
            bug.limit.as_secs()
        ),
        Some(End::Crash(site)) => format!("The JVM crashes on a program that it runs with -Xint: {site}."),
        Some(_) => {
            "The program below is deterministic, but its result is not the one that it has with -Xint.".to_owned()
        }
    };
    let facts = table::facts(bug.finding).into_iter().filter(|(label, _)| !FACTS_LEFT_OUT.contains(label));
    facts.fold(what + "\n", |text, (label, value)| format!("{text}  {label}: {value}\n"))
}

fn steps(bug: &Bug, test: &Test) -> Result<String> {
    let command = |tool: &str, words: &[String]| anyhow::Ok(format!("  {tool} {}\n", shell_words(words)?));
    let mut text = format!("In the folder {}:\n", test.name);
    for (extension, tool) in [(".jasm", "jasm"), (".jcod", "jcoder")] {
        let paths: Vec<String> = test.bytecode.iter().filter(|path| path.ends_with(extension)).cloned().collect();
        if !paths.is_empty() {
            text += &command(&format!("java -jar asmtools.jar {tool} -d ."), &paths)?;
        }
    }
    if !test.sources.is_empty() {
        let options = bug.program.settings.javac_options();
        text += &command("javac -encoding UTF-8 -cp . -d .", &[options, test.sources.clone()].concat())?;
    }
    let mut flags = bug.common_flags.clone();
    flags.retain(|flag| !PLUMBING_FLAGS.contains(&flag.as_str()));
    text +=
        &command("java", &[flags, bug.flags.clone(), vec!["-cp".into(), ".".into()], bug.program_words()].concat())?;
    Ok(format!(
        "{text}Or as a jtreg test, which passes with -vmoption:-Xint:\n  jtreg -jdk:\"$JAVA_HOME\" {}.java",
        test.name
    ))
}

fn actual(bug: &Bug) -> String {
    let Some(run) = &bug.actual else { return "It did not fail when this report was written.".to_owned() };
    let mut text = around_difference(bug, &run.transcript());
    // HotSpot's summary of a crash is in the output, and other JVMs write theirs to the error output.
    if matches!(run.end, End::Crash(_)) {
        text.extend(
            run.stderr
                .lines()
                .filter(|line| line.starts_with('#'))
                .take(LINES_OF_OUTPUT)
                .map(|line| format!("{line}\n")),
        );
    }
    text
}

/// The lines of a transcript from just before the first in which the two runs differ.
fn around_difference(bug: &Bug, transcript: &str) -> String {
    let (expected, actual) = (bug.expected.transcript(), bug.actual.as_ref().map(|run| run.transcript()));
    let alike = expected.lines().zip(actual.as_deref().unwrap_or_default().lines()).take_while(|(a, b)| a == b).count();
    excerpt(transcript, alike.saturating_sub(2), LINES_OF_OUTPUT)
}

fn excerpt(text: &str, start: usize, length: usize) -> String {
    let left_out = |count: usize| if count == 0 { String::new() } else { format!("[{count} more lines]\n") };
    let lines: String = text.lines().skip(start).take(length).map(|line| format!("{line}\n")).collect();
    left_out(start) + &lines + &left_out(text.lines().count().saturating_sub(start + length))
}

fn workaround(bug: &Bug) -> String {
    let cure =
        bug.finding.blame.as_ref().and_then(|blame| blame.pass.as_ref()).filter(|pass| pass.name.starts_with("-XX:"));
    cure.map(|cure| format!("-XX:+UnlockDiagnosticVMOptions {}", cure.name)).unwrap_or_default()
}

fn source(test: &Test) -> String {
    let listing = |path: &String| {
        format!("---------- {path} ----------\n{}", excerpt(&String::from_utf8_lossy(&test.files[path]), 0, MOST_LINES))
    };
    test.sources.iter().chain(&test.bytecode).map(listing).collect()
}
