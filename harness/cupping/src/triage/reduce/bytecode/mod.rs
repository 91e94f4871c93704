//! Reduces class files through their text form: whole files, then classes and members, then runs of lines. What is
//! left of the helpers is then folded into its users.

mod members;

use anyhow::Result;

use super::{Accepts, replaced};
use crate::case::classes;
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
            let lines = drop_captions(lines, &mut keeps_failing)?;
            let lines = drop_runs(lines, &mut keeps_failing)?;
            let lines = members::fold(lines, &mut keeps_failing)?;
            let lines = push_constants(lines, &mut keeps_failing)?;
            text = if lines.concat() == before { drop_pairs(lines, keeps_failing)? } else { lines }.concat();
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
    let assembled = classes::assembled_from_text(files).unwrap_or_default();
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

/// Drops an instruction together with a later one, such as a store and its load, or an operand and its operation.
fn drop_pairs(mut lines: Vec<String>, mut enough: impl FnMut(&[String]) -> Result<bool>) -> Result<Vec<String>> {
    for first in (0..lines.len()).rev() {
        let in_method = lines.iter().skip(first).take(LONGEST_RUN).take_while(|line| !starts_member(line)).count();
        for second in first + 2..first + in_method {
            let rest = [&lines[..first], &lines[first + 1..second], &lines[second + 1..]].concat();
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

/// Prints a number by itself where it was appended to a text.
fn drop_captions(mut lines: Vec<String>, mut enough: impl FnMut(&[String]) -> Result<bool>) -> Result<Vec<String>> {
    for append in (0..lines.len()).rev() {
        if let Some(changed) = without_caption(&lines, append)
            && enough(&changed)?
        {
            lines = changed;
        }
    }
    Ok(lines)
}

fn without_caption(lines: &[String], append: usize) -> Option<Vec<String>> {
    const BUILDER: &str = "java/lang/StringBuilder";
    let ["invokevirtual", BUILDER, "append", descriptor] = words(lines.get(append)?)[..] else { return None };
    let print = append + lines[append..].iter().position(|line| line.contains("PrintStream println"))?;
    let new = lines[..append].iter().rposition(|line| words(line) == ["new", BUILDER])?;
    // The value is computed after the builder's previous call.
    let value = lines[..append].iter().rposition(|line| line.contains(BUILDER))? + 1;
    let println = format!("    invokevirtual java/io/PrintStream println {})V\n", descriptor.split_once(')')?.0);
    Some([&lines[..new], &lines[value..append], &[println], &lines[print + 1..]].concat())
}

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

/// Pushes a constant in place of each short run of lines that computes a value.
fn push_constants(mut lines: Vec<String>, mut enough: impl FnMut(&[String]) -> Result<bool>) -> Result<Vec<String>> {
    for start in (0..lines.len()).rev() {
        let mut constants = ["iconst_1", "lconst_1", "fconst_1", "dconst_1", "aconst_null"].map(str::to_owned).to_vec();
        // A loop that is to get hot needs a limit above one.
        constants
            .extend(lines.get(start + 1).filter(|next| words(next) == ["arraylength"]).map(|_| "bipush 10".to_owned()));
        let mut shortest = 2;
        if let ["getstatic", _, name, descriptor] = words(&lines[start])[..] {
            let initial = |line| match words(line)[..] {
                ["field", .., field, ty, "=", value] if (field, ty) == (name, descriptor) => Some(value),
                _ => None,
            };
            let opcode = if matches!(descriptor, "J" | "D") { "ldc2_w" } else { "ldc" };
            constants.extend(lines.iter().find_map(|line| initial(line)).map(|value| format!("{opcode} {value}")));
            shortest = 1;
        }
        'runs: for end in (start + shortest..=lines.len().min(start + LONGEST_RUN)).rev() {
            if lines[start..end].iter().any(|line| line.contains(':') || starts_member(line)) {
                continue;
            }
            for constant in &constants {
                let changed = [&lines[..start], &[format!("    {constant}\n")], &lines[end..]].concat();
                if enough(&changed)? {
                    lines = changed;
                    break 'runs;
                }
            }
        }
    }
    Ok(lines)
}

fn starts_member(line: &str) -> bool {
    matches!(line.split_whitespace().next(), Some("class" | "field" | "method"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_printed_without_its_caption() {
        let text = "new java/lang/StringBuilder\ndup\nldc \"sum=\"\n\
                    invokespecial java/lang/StringBuilder <init> (Ljava/lang/String;)V\nlload_1\n\
                    invokevirtual java/lang/StringBuilder append (J)Ljava/lang/StringBuilder;\n\
                    invokevirtual java/io/PrintStream println (Ljava/lang/Object;)V\nreturn\n";
        let lines = drop_captions(split_before(text, &[""]), |_| Ok(true)).unwrap();
        assert_eq!(lines.concat(), "lload_1\n    invokevirtual java/io/PrintStream println (J)V\nreturn\n");
    }
}
