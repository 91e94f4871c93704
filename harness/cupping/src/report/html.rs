//! A run as one page that needs no other file and no script.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::finding::{self, Finding};
use super::output::SavedRun;
use super::summary::Summary;
use super::{escape, groups, table};
use crate::case::files;

pub fn render(run: &SavedRun) -> Result<String> {
    let (summary, groups) = (&run.summary, groups::of(run.findings.iter().map(|(_, finding)| finding)));
    let mut body = format!(
        "<h1>cupping</h1><p>{} against {} -Xint<br>{}, seed {}{}<br><strong class={}>{}</strong></p>",
        escape(&summary.target),
        escape(&summary.reference),
        escape(&summary.jdk),
        summary.seed,
        if summary.finished { "" } else { "; the run did not finish" },
        if run.findings.is_empty() { "good" } else { "bad" },
        table::headline(summary, groups.len()),
    );
    if !run.findings.is_empty() {
        let link = |finding: &&Finding| {
            format!("<a href=#{}>{}</a> &times; {}", finding.id(), escape(&finding.cause.to_string()), finding.count)
        };
        let item =
            |group: &Vec<&Finding>| format!("<li>{}", group.iter().map(link).collect::<Vec<_>>().join("<br>likewise "));
        body += &format!("<h2>Findings</h2><ol>{}</ol>", groups.iter().map(item).collect::<String>());
    }
    for (folder, finding) in &run.findings {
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

fn finding_section(folder: &Path, finding: &Finding) -> Result<String> {
    let facts = table::facts(finding).into_iter().chain([("folder", finding.entry().path)]);
    let facts: String = facts.map(|(label, value)| format!("<dt>{label}<dd>{}", escape(&value))).collect();
    let mut html = format!(
        "<section id={}><h3>{} &times; {}</h3><dl>{facts}</dl>",
        finding.id(),
        finding.count,
        escape(&finding.cause.to_string())
    );
    for (name, text) in files::read_folder(&Finding::smallest(folder), files::is_source)? {
        html += &listing(&name, &escape(&String::from_utf8_lossy(&text)), finding.reduction.is_some());
    }
    let read = |name: &str| fs::read_to_string(folder.join(name)).unwrap_or_default();
    let (before, after) = (read("before.ir"), read("after.ir"));
    html += &listing("Output", &coloured(&read("diff.txt")), true);
    html += &listing("Error output", &escape(&read("stderr.txt")), false);
    if !after.is_empty() {
        html +=
            &listing("What the pass changed", &coloured(&finding::diff(["before", "after"], &before, &after)), true);
    }
    html += &listing("IR before the pass", &escape(&before), false);
    html += &listing("IR after the pass", &escape(&after), false);
    Ok(html + "</section>")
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
        format!("<tr>{}", cells.iter().map(|cell| format!("<{tag}>{cell}")).collect::<String>())
    };
    format!("<table>{}</table>", table::mode_rows(summary).iter().enumerate().map(row).collect::<String>())
}

fn coverage(summary: &Summary) -> String {
    let group = |(group, counts): (&str, Vec<(&str, u64)>)| {
        let item = |&(name, count): &(&str, u64)| {
            format!("<li{}><span>{}</span>{count}", if count == 0 { " class=bad" } else { "" }, escape(name))
        };
        let title =
            format!("{}: {} of {}", escape(group), counts.iter().filter(|(_, count)| *count > 0).count(), counts.len());
        let items: String = counts.iter().map(item).collect();
        format!("<details><summary>{title}</summary><ul class=counts>{items}</ul></details>")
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
         <polyline points=\"{points}\" fill=none stroke=\"#0969da\" stroke-width=2 />\
         <g text-anchor=end><text x=34 y=16>{top:.0}</text><text x=34 y=164>0</text>\
         <text x=630 y=176>{end:.0} s</text></g></svg>"
    )
}
