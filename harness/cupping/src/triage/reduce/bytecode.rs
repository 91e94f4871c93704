//! Reduces class files through their text form: whole files, then classes and members, then runs of lines.

use anyhow::Result;

use super::{Accepts, replaced};
use crate::build::{self, classes};
use crate::case::files::{self, Files};
use crate::triage::minimize;

/// Instructions can only go together with those that use their values, which rarely makes a longer run than this.
const LONGEST_RUN: usize = 12;

pub fn reduce(files: Files, accepts: Accepts) -> Result<Files> {
    let as_text = as_text(&files);
    let files = if as_text == files || accepts(&as_text)? { as_text } else { files };
    let entries = minimize(files.into_iter().collect(), |entries| accepts(&entries.iter().cloned().collect()))?;
    let mut files: Files = entries.into_iter().collect();

    let paths: Vec<String> = files::with_extension(&files, ".jasm").map(|(path, _)| path.to_owned()).collect();
    for path in paths {
        let mut text = String::from_utf8_lossy(&files[&path]).into_owned();
        loop {
            let before = text.clone();
            let mut keeps_failing = |parts: &[String]| accepts(&replaced(&files, &path, &parts.concat()));
            for keywords in [&["class "][..], &["class ", "field ", "method "]] {
                text = minimize(split_before(&text, keywords), &mut keeps_failing)?.concat();
            }
            let lines = print_arguments(split_before(&text, &[""]), &mut keeps_failing)?;
            if lines.concat() != text {
                text = lines.concat();
                continue;
            }
            let lines = minimize(lines, &mut keeps_failing)?;
            text = drop_runs(lines, keeps_failing)?.concat();
            if text == before {
                break;
            }
        }
        files = replaced(&files, &path, &text);
    }
    Ok(files)
}

/// Text in place of each class file.
fn as_text(files: &Files) -> Files {
    let assembled = build::assembled_from_text(files).unwrap_or_default();
    let convert = |(path, bytes): (&String, &Vec<u8>)| {
        let text = path
            .strip_suffix(".class")
            .and_then(|class| Some((format!("{class}.jasm"), classes::disassemble(bytes)?.into())));
        text.unwrap_or_else(|| (path.clone(), bytes.clone()))
    };
    files.iter().filter(|(path, _)| !assembled.contains_key(*path)).map(convert).collect()
}

/// Splits before each line that starts with one of the keywords.
fn split_before(text: &str, keywords: &[&str]) -> Vec<String> {
    let mut parts: Vec<String> = Vec::new();
    for line in text.split_inclusive('\n') {
        let starts_part = !line.trim().is_empty() && keywords.iter().any(|word| line.trim_start().starts_with(word));
        match parts.last_mut() {
            Some(part) if !starts_part => part.push_str(line),
            _ => parts.push(line.to_owned()),
        }
    }
    parts
}

/// Tries each short run of lines. Most leave the stack wrong, and the assembler refuses those without running a JVM.
fn drop_runs(mut lines: Vec<String>, mut enough: impl FnMut(&[String]) -> Result<bool>) -> Result<Vec<String>> {
    for start in (0..lines.len()).rev() {
        for end in start + 2..=lines.len().min(start + LONGEST_RUN) {
            let rest = [&lines[..start], &lines[end..]].concat();
            if enough(&rest)? {
                lines = rest;
                break;
            }
        }
    }
    Ok(lines)
}

/// Prints the number that a call such as `mix (J)V` takes, after which that method and its checksum can go.
fn print_arguments(mut lines: Vec<String>, mut enough: impl FnMut(&[String]) -> Result<bool>) -> Result<Vec<String>> {
    for call in (0..lines.len()).rev() {
        let ["invokestatic", _, _, descriptor @ ("(I)V" | "(J)V" | "(F)V" | "(D)V")] =
            lines[call].split_whitespace().collect::<Vec<_>>()[..]
        else {
            continue;
        };
        let out = "    getstatic java/lang/System out Ljava/io/PrintStream;\n";
        let print = format!("    invokevirtual java/io/PrintStream println {descriptor}\n");
        let swap = if matches!(descriptor, "(J)V" | "(D)V") { "    dup_x2\n    pop\n" } else { "    swap\n" };
        // The stream goes under the value: before the code that computes it, if the assembler agrees, or else by a swap.
        let starts = (call.saturating_sub(LONGEST_RUN)..call).rev().map(|start| (start, "")).chain([(call, swap)]);
        for (start, swap) in starts {
            let changed = [&lines[..start].concat(), out, &lines[start..call].concat(), swap, &print];
            let changed = split_before(&(changed.concat() + &lines[call + 1..].concat()), &[""]);
            if enough(&changed)? {
                lines = changed;
                break;
            }
        }
    }
    Ok(lines)
}
