//! Folds methods and classes into their users, and shortens the descriptors of what stays.

use std::sync::LazyLock;

use anyhow::Result;
use ijen_classfile::{FieldType, MethodDescriptor};
use regex_lite::{Captures, Regex};

use super::{starts_member, words};

/// The changed text, if the edit applies to the line with this index.
type Edit = fn(&[String], usize) -> Option<Vec<String>>;

pub fn fold(mut lines: Vec<String>, mut enough: impl FnMut(&[String]) -> Result<bool>) -> Result<Vec<String>> {
    for edit in [inlined as Edit, without_result, without_last_parameter, merged_into_first_class] {
        let mut at = 0;
        while at < lines.len() {
            match edit(&lines, at) {
                Some(changed) if enough(&changed)? => (lines, at) = (changed, 0),
                _ => at += 1,
            }
        }
    }
    Ok(lines)
}

fn end_of_member(lines: &[String], start: usize) -> usize {
    (start + 1..lines.len()).find(|&at| starts_member(&lines[at])).unwrap_or(lines.len())
}

fn pop(of: FieldType) -> String {
    if of.basic_type().slots() == 2 { "    pop2\n" } else { "    pop\n" }.to_owned()
}

fn is_call_of(line: &str, name: &str, descriptor: &str) -> bool {
    !starts_member(line) && words(line).ends_with(&[name, descriptor])
}

/// Makes the method that starts on this line `void`, if each caller drops its result.
fn without_result(lines: &[String], head: usize) -> Option<Vec<String>> {
    let ["method", .., name, descriptor] = words(&lines[head])[..] else { return None };
    let (parameters, _) = descriptor.split_once(')').filter(|(_, result)| *result != "V")?;
    let pop = pop(MethodDescriptor(descriptor.as_bytes()).return_type());
    let (body, mut changed) = (head..end_of_member(lines, head), Vec::new());
    let mut rest = lines.iter().enumerate();
    while let Some((at, line)) = rest.next() {
        if is_call_of(line, name, descriptor) {
            rest.next().filter(|(_, next)| words(next) == words(&pop))?;
        }
        if at == head || is_call_of(line, name, descriptor) {
            changed.push(line.replace(descriptor, &format!("{parameters})V")));
        } else if body.contains(&at) && line.trim_end().ends_with("return") {
            changed.extend([pop.clone(), "    return\n".to_owned()]);
        } else {
            changed.push(line.clone());
        }
    }
    Some(changed)
}

/// Has the callers of the method that starts on this line drop its last argument. The assembler objects if it is read.
fn without_last_parameter(lines: &[String], head: usize) -> Option<Vec<String>> {
    let ["method", .., name, descriptor] = words(&lines[head])[..] else { return None };
    let (parameters, result) = descriptor.split_once(')').filter(|_| name != "main")?;
    let last = MethodDescriptor(descriptor.as_bytes()).parameters().last()?;
    let shorter = format!("{}){result}", &parameters[..parameters.len() - last.0.len()]);
    let change = |line: &String| match words(line).ends_with(&[name, descriptor]) {
        true if starts_member(line) => vec![line.replace(descriptor, &shorter)],
        true => vec![pop(last), line.replace(descriptor, &shorter)],
        false => vec![line.clone()],
    };
    Some(lines.iter().flat_map(change).collect())
}

/// Moves the members of the class that starts on this line to the first class, which takes its place.
fn merged_into_first_class(lines: &[String], head: usize) -> Option<Vec<String>> {
    let is_class = |at: &usize| words(&lines[*at]).first() == Some(&"class");
    let first = (0..head).find(is_class).filter(|_| is_class(&head))?;
    let end_of = |class: usize| (class + 1..lines.len()).find(is_class).unwrap_or(lines.len());
    let [kept, gone] = [first, head].map(|class| words(&lines[class]).pop().unwrap_or_default());
    let members = &lines[end_of_member(lines, head)..end_of(head)];
    let merged = [&lines[..end_of(first)], members, &lines[end_of(first)..head], &lines[end_of(head)..]].concat();
    let rename = |line: &String| {
        line.replace(&format!(" {gone} "), &format!(" {kept} "))
            .replace(&format!(" {gone}\n"), &format!(" {kept}\n"))
            .replace(&format!("L{gone};"), &format!("L{kept};"))
    };
    Some(merged.iter().map(rename).collect())
}

/// Moves a static method that is called only on this line into its caller.
fn inlined(lines: &[String], call: usize) -> Option<Vec<String>> {
    static LOCAL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b([ilfda](?:load|store)|iinc|ret)[_ ](\d+)").unwrap());
    static LABEL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\bL(\d+)\b").unwrap());

    let ["invokestatic", _, name, descriptor] = words(&lines[call])[..] else { return None };
    let mentions: Vec<usize> =
        (0..lines.len()).filter(|&at| words(&lines[at]).ends_with(&[name, descriptor])).collect();
    let head = *mentions.iter().find(|&&at| mentions.len() == 2 && starts_member(&lines[at]))?;
    let end_of = |at: usize| end_of_member(lines, at);
    let caller = &lines[lines[..call].iter().rposition(|line| starts_member(line))?..end_of(call)];
    let first_free = |pattern: &Regex, group: usize| {
        let numbers = caller.iter().flat_map(|line| pattern.captures_iter(line));
        numbers.filter_map(|found| found[group].parse::<usize>().ok()).max()
    };
    let (locals, labels) = (first_free(&LOCAL, 2).map_or(1, |last| last + 2), first_free(&LABEL, 1).unwrap_or(0) + 1);

    let (mut code, mut slot) = (Vec::new(), locals);
    for parameter in MethodDescriptor(descriptor.as_bytes()).parameters() {
        let kind = match parameter.0 {
            b"J" => 'l',
            b"D" => 'd',
            b"F" => 'f',
            [_] => 'i',
            _ => 'a',
        };
        code.insert(0, format!("    {kind}store {slot}\n"));
        slot += parameter.basic_type().slots();
    }
    let number = |digits: &str| digits.parse::<usize>().unwrap_or(0);
    for line in lines[head + 1..end_of(head)].iter().filter(|line| !line.trim().is_empty()) {
        let line = LOCAL.replace(line, |found: &Captures| format!("{} {}", &found[1], number(&found[2]) + locals));
        let line = LABEL.replace_all(&line, |found: &Captures| format!("L{}", number(&found[1]) + labels + 1));
        code.push(if line.trim_end().ends_with("return") {
            format!("    goto L{labels}\n")
        } else {
            line.into_owned()
        });
    }
    code.push(format!("   L{labels}:\n"));

    let callee = head..end_of(head);
    let rest = (0..lines.len()).filter(|at| !callee.contains(at));
    Some(rest.flat_map(|at| if at == call { code.clone() } else { vec![lines[at].clone()] }).collect())
}

#[cfg(test)]
mod tests {
    use super::super::split_before;
    use super::*;

    fn edited(edit: Edit, text: &str, at: usize) -> Option<String> {
        edit(&split_before(text, &[""]), at).map(|lines| lines.concat().replace("    ", ""))
    }

    const CALL: &str = "method static f (IJ)D\ndconst_0\ndreturn\nmethod static g ()V\ninvokestatic A f (IJ)D\npop2\n";

    #[test]
    fn a_result_goes_if_no_caller_uses_it() {
        let void = "method static f (IJ)V\ndconst_0\npop2\nreturn\nmethod static g ()V\ninvokestatic A f (IJ)V\n";
        assert_eq!(edited(without_result, CALL, 0).as_deref(), Some(void));
        assert_eq!(edited(without_result, &CALL.replace("pop2", "d2i"), 0), None);
    }

    #[test]
    fn callers_drop_the_last_argument() {
        let shorter = CALL.replace("(IJ)", "(I)").replace("invokestatic", "pop2\ninvokestatic");
        assert_eq!(edited(without_last_parameter, CALL, 0), Some(shorter));
    }

    #[test]
    fn a_class_gives_its_members_and_its_uses_to_the_first() {
        let text = "class A\nmethod f ()V\ngetstatic C x LC;\nclass B\nclass C\nversion 49\nfield static x LC;\n";
        let merged = "class A\nmethod f ()V\ngetstatic A x LA;\nfield static x LA;\nclass B\n";
        assert_eq!(edited(merged_into_first_class, text, 4).as_deref(), Some(merged));
    }
}
