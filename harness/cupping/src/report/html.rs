//! A run as one page that needs no other file and no script.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::finding::{self, Finding};
use super::output::SavedRun;
use super::summary::Summary;
use super::{escape, groups, shell_words, table};
use crate::case::{Case, files};
use crate::compare::rules::Kind;

/// HotSpot and ijen refuse a diagnostic or experimental flag unless these come before it.
const UNLOCK_FLAGS: [&str; 2] = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+UnlockExperimentalVMOptions"];

pub fn render(run: &SavedRun) -> Result<String> {
    let summary = &run.summary;
    let findings = run.findings.iter().map(|(_, finding)| finding);
    let [groups, known] = [false, true].map(|known| groups::of(findings.clone().filter(move |it| it.known == known)));
    let mut body = format!(
        "<h1>cupping</h1><p>{} against {} -Xint<br>{}, seed {}<br><strong class={}>{}</strong></p>",
        escape(&summary.target),
        escape(&summary.reference),
        escape(&summary.jdk),
        summary.seed,
        verdict(run),
        table::headline(summary, groups.len()),
    );
    if !summary.finished {
        body += "<p class=notice>The run did not finish: it is still going, or it was killed. \
                 This is what it had saved.</p>";
    }
    body += &index("Findings", &groups);
    body += &index("Known findings", &known);
    if !run.findings.is_empty() {
        body += "<p>Run the commands below in the folder of this page.</p>";
    }
    let (old, new): (Vec<_>, Vec<_>) = run.findings.iter().partition(|(_, finding)| finding.known);
    for (folder, finding) in new.into_iter().chain(old) {
        body += &finding_section(folder, finding)?;
    }
    if !summary.skipped.is_empty() {
        body += "<h2>Invalid and not comparable</h2>";
        body.extend(summary.skipped.iter().map(|skipped| listing(&skipped.case, &escape(&skipped.reason), false)));
    }
    body += &format!("<h2>Modes</h2>{}<h2>Coverage</h2>{}{}", modes(summary), coverage(summary), throughput(summary));
    Ok(format!(
        "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport content=\"width=device-width\">\
         <title>cupping report</title><style>{}</style>{body}</html>\n",
        include_str!("page.css")
    ))
}

/// The class of the headline. A run that was cut short is not known to be good.
fn verdict(run: &SavedRun) -> &'static str {
    if run.findings.iter().any(|(_, finding)| !finding.known) {
        "bad"
    } else if run.summary.finished {
        "good"
    } else {
        "unsure"
    }
}

fn index(title: &str, groups: &[Vec<&Finding>]) -> String {
    if groups.is_empty() {
        return String::new();
    }
    let link = |finding: &&Finding| {
        format!("<a href=#{}>{}</a> &times;&nbsp;{}", finding.id(), escape(&finding.cause.to_string()), finding.count)
    };
    let item =
        |group: &Vec<&Finding>| format!("<li>{}", group.iter().map(link).collect::<Vec<_>>().join("<br>likewise "));
    format!("<h2>{title}</h2><ol>{}</ol>", groups.iter().map(item).collect::<String>())
}

fn finding_section(folder: &Path, finding: &Finding) -> Result<String> {
    // The page is at the top of the output folder, which may be moved or downloaded, so all paths start there.
    let path = format!("findings/{}", folder.file_name().unwrap_or_default().to_string_lossy());
    let mut facts = String::new();
    for (label, value) in table::facts(finding) {
        let value = if label == "flags" { command(&flags(folder, finding)?)? } else { escape(&value) };
        facts += &format!("<dt>{label}<dd>{value}");
    }
    // An archive may lose the script's permission to be run.
    facts += &format!("<dt>repeat<dd>{}", command(&["sh", &format!("{path}/{}", finding::SCRIPT)])?);
    if finding.kind != Kind::Assertion {
        facts += &format!("<dt>export<dd>{}", command(&["cupping", "export", &path, "--out", &finding.id()])?);
    }
    let mut html = format!(
        "<section id={}><h3>{}{} &times; {}</h3><dl>{facts}<dt>files<dd>{}</dl>",
        finding.id(),
        if finding.known { "<span class=known>known</span> " } else { "" },
        finding.count,
        escape(&finding.cause.to_string()),
        links(folder, &path)?,
    );
    for (name, text) in files::read_folder(&Finding::smallest(folder), files::is_source)? {
        html += &listing(&name, &escape(&String::from_utf8_lossy(&text)), finding.reduction.is_some());
    }
    let read = |name: &str| fs::read_to_string(folder.join(name)).unwrap_or_default();
    let (before, after) = (read("before.ir"), read("after.ir"));
    html += &listing("Output", &coloured(&read("diff.txt")), !finding.known);
    html += &listing("Stack of the busy compiler", &escape(&read(finding::STACK)), !finding.known);
    html += &listing("Error output", &escape(&read("stderr.txt")), false);
    if !after.is_empty() {
        html +=
            &listing("What the pass changed", &coloured(&finding::diff(["before", "after"], &before, &after)), true);
    }
    html += &listing("IR before the pass", &escape(&before), false);
    html += &listing("IR after the pass", &escape(&after), false);
    Ok(html + "</section>")
}

/// The flags that bring a finding about, such that `java` starts with them.
fn flags(folder: &Path, finding: &Finding) -> Result<Vec<String>> {
    let setup = finding.blame.as_ref().map_or(&finding.setup, |blame| &blame.setup);
    let own = Case::read_folder(&Finding::smallest(folder))?.settings.flags;
    // Keeping compilation to the program's classes only saves time, so no class is named.
    let flags = [setup.options(std::iter::empty()), own].concat();
    let may_be_locked = flags.iter().any(|flag| flag.starts_with("-XX:"));
    Ok(UNLOCK_FLAGS.iter().filter(|_| may_be_locked).map(|&flag| flag.to_owned()).chain(flags).collect())
}

/// Words for a shell, which one click selects.
fn command(words: &[impl AsRef<str>]) -> Result<String> {
    if words.is_empty() {
        return Ok("none".to_owned());
    }
    // A line may break between words, but not after the dash of a flag.
    let spans = words.iter().map(|word| Ok(format!("<span>{}</span>", escape(&shell_words(&[word])?))));
    Ok(format!("<code>{}</code>", spans.collect::<Result<Vec<_>>>()?.join(" ")))
}

/// A link to each file of a finding that a person can read.
fn links(folder: &Path, path: &str) -> Result<String> {
    let mut links = Vec::new();
    for entry in files::walk(folder) {
        let entry = entry?;
        let name = entry.path().strip_prefix(folder)?.to_string_lossy();
        if entry.file_type().is_file() && !name.ends_with(".class") && entry.metadata()?.len() > 0 {
            links.push(format!("<a href=\"{}\">{}</a>", url(&format!("{path}/{name}")), escape(&name)));
        }
    }
    Ok(format!("<span class=files>{}</span>", links.join(" ")))
}

fn url(path: &str) -> String {
    let encode = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"/.-_".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    path.bytes().map(encode).collect()
}

fn listing(title: &str, html: &str, open: bool) -> String {
    if html.is_empty() {
        return String::new();
    }
    format!(
        "<details{}><summary>{}</summary><pre>{html}</pre></details>",
        if open { " open" } else { "" },
        escape(title)
    )
}

fn coloured(diff: &str) -> String {
    let line = |line: &str| match line.bytes().next() {
        Some(b'+') => format!("<ins>{}</ins>\n", escape(line)),
        Some(b'-') => format!("<del>{}</del>\n", escape(line)),
        _ => escape(line) + "\n",
    };
    diff.lines().map(line).collect()
}

fn modes(summary: &Summary) -> String {
    let row = |(index, cells): (usize, &Vec<String>)| {
        let tag = if index == 0 { "th" } else { "td" };
        format!("<tr>{}", cells.iter().map(|cell| format!("<{tag}>{}", escape(cell))).collect::<String>())
    };
    let rows: String = table::mode_rows(summary).iter().enumerate().map(row).collect();
    format!("<div class=scrolls tabindex=0><table>{rows}</table></div>")
}

fn coverage(summary: &Summary) -> String {
    let group = |(group, counts): (&str, Vec<(&str, u64)>)| {
        let (holes, covered): (Vec<_>, Vec<_>) = counts.iter().partition(|(_, count)| *count == 0);
        let item = |&(name, count): &(&str, u64)| format!("<li><span>{}</span>{count}", escape(name));
        let mut html = format!(
            "<details><summary>{}: {} of {}</summary><ul class=counts>{}</ul></details>",
            escape(group),
            covered.len(),
            counts.len(),
            covered.iter().map(item).collect::<String>()
        );
        if !holes.is_empty() {
            let names: Vec<String> = holes.iter().map(|(name, _)| escape(name)).collect();
            html += &format!("<p class=holes><strong class=bad>never:</strong> {}</p>", names.join(", "));
        }
        html
    };
    summary.coverage_groups().into_iter().map(group).collect()
}

fn throughput(summary: &Summary) -> String {
    let rate = |pair: &[(f64, u64)]| (pair[1].0, pair[1].1.saturating_sub(pair[0].1) as f64 / (pair[1].0 - pair[0].0));
    let rates: Vec<(f64, f64)> = summary.timeline.windows(2).map(rate).collect();
    let [_, .., (end, _)] = rates[..] else { return String::new() };
    let top = rates.iter().map(|rate| rate.1).fold(1.0, f64::max);
    let point =
        |(time, rate): &(f64, f64)| format!("{:.1},{:.1} ", 40.0 + time / end * 590.0, 160.0 - rate / top * 150.0);
    let points: String = rates.iter().map(point).collect();
    format!(
        "<h2>Cases per second</h2><svg viewBox=\"0 0 640 180\" role=img aria-label=\"Cases per second over time\">\
         <path d=\"M40 10V160H630\" fill=none stroke=gray />\
         <polyline points=\"{points}\" fill=none class=rate stroke-width=2 />\
         <g text-anchor=end><text x=34 y=16>{top:.0}</text><text x=34 y=164>0</text>\
         <text x=630 y=176>{end:.0} s</text></g></svg>"
    )
}
