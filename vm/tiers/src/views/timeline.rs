//! `-XX:TimelineFile`: one self-contained page with each hot method's way through the levels.

use std::collections::BTreeMap;
use std::io::{Result, Write};

use ijen_classfile::MethodDescriptor;

use super::escaped;
use super::journal::{Compilation, Journal, Method, Seconds, now};

const HEAD: &str = include_str!("timeline.html");
const FILTER: &str = "<input type=search placeholder='Filter by method or reason' oninput='filter(this.value)'>";
/// More rows than this make a browser slow.
const MAX_METHODS: usize = 2000;

fn name(method: &Method) -> String {
    let simple = |name: String| name.rsplit('.').next().unwrap_or_default().to_owned();
    let parameters: Vec<String> =
        MethodDescriptor(&method.descriptor).parameters().map(|each| simple(each.source_name())).collect();
    escaped(&format!("{}::{}({})", method.holder, method.name, parameters.join(", ")))
}

fn millis(at: Seconds) -> String {
    format!("{:.1} ms", at * 1e3)
}

pub fn write(journal: &Journal, out: &mut dyn Write) -> Result<()> {
    let mut by_method: BTreeMap<&Method, Vec<&Compilation>> = BTreeMap::new();
    journal
        .compilations
        .values()
        .filter(|compilation| compilation.level > 0)
        .for_each(|compilation| by_method.entry(&compilation.method).or_default().push(compilation));
    let (compiled, mut rows) = (by_method.len(), by_method.into_values().collect::<Vec<_>>());
    // The methods with the most to tell come first.
    let rank = |row: &[&Compilation]| {
        (row.iter().map(|each| each.deoptimizations.len()).sum::<usize>(), row.iter().map(|each| each.level).max())
    };
    rows.sort_by(|one, other| rank(other).cmp(&rank(one)).then(one[0].started.total_cmp(&other[0].started)));
    rows.truncate(MAX_METHODS);

    let mut page = Page { out, end: now() };
    let count = |of: fn(&Compilation) -> usize| journal.compilations.values().map(of).sum::<usize>();
    write!(page.out, "{HEAD}<p>{} · {compiled} methods compiled, {} shown · ", millis(page.end), rows.len())?;
    write!(page.out, "{} compilations at level 4 · ", count(|each| usize::from(each.level == 4)))?;
    writeln!(
        page.out,
        "{} OSR entries · {} deoptimizations</p>",
        count(|each| each.loop_entries.len()),
        count(|each| each.deoptimizations.len())
    )?;
    page.code_size(journal)?;
    rows.iter().try_for_each(|row| page.row(row))
}

struct Page<'o> {
    out: &'o mut dyn Write,
    end: Seconds,
}

impl Page<'_> {
    fn percent(&self, at: Seconds) -> f64 {
        100.0 * at / self.end
    }

    fn code_size(&mut self, journal: &Journal) -> Result<()> {
        let mut fill: Vec<_> =
            journal.compilations.values().filter_map(|each| Some((each.code()?.0, each.cache_used))).collect();
        fill.extend(&journal.sweeps);
        fill.sort_by(|one, other| one.0.total_cmp(&other.0));
        let peak = fill.iter().map(|&(_, used)| used).max().unwrap_or(0).max(1);
        let [fullest, limit] = [peak, journal.cache_limit].map(|bytes| bytes.div_ceil(1024));
        write!(self.out, "<div class=row><span>Code cache: {fullest} of {limit} KiB at its fullest, ")?;
        write!(self.out, "{} sweeps, full {} times</span>", journal.sweeps.len(), journal.times_full.len())?;
        write!(self.out, "<svg viewBox='0 0 100 {peak}' preserveAspectRatio=none><path d='M0 {peak}")?;
        fill.iter().try_for_each(|&(at, used)| write!(self.out, "H{:.2}V{}", self.percent(at), peak - used))?;
        write!(self.out, "H100V{}z'/></svg></div>\n<div class='row axis'>{FILTER}<div>", peak)?;
        (0..4)
            .try_for_each(|quarter| write!(self.out, "<span>{}</span>", millis(self.end * f64::from(quarter) / 4.0)))?;
        writeln!(self.out, "</div></div>")
    }

    fn bar(&mut self, class: &str, from: Seconds, until: Seconds) -> Result<()> {
        let (left, right) = (self.percent(from), 100.0 - self.percent(until));
        write!(self.out, "<i class='{class}' style='left:{left:.2}%;right:{right:.2}%'></i>")
    }

    fn mark(&mut self, class: &str, at: Seconds, title: &str) -> Result<()> {
        write!(self.out, "<i class={class} style='left:{:.2}%' title='{title}'></i>", self.percent(at))
    }

    /// What shows at each moment is the code that new calls enter.
    fn row(&mut self, compilations: &[&Compilation]) -> Result<()> {
        write!(
            self.out,
            "<details><summary class=row><span title='{0}'>{0}</span><div class=lane>",
            name(&compilations[0].method)
        )?;
        let mut story: Vec<(Seconds, String)> = Vec::new();
        let mut marks = Vec::new();
        for &compilation in compilations {
            let Compilation { level, osr_bci, .. } = *compilation;
            let what =
                format!("level {level}{}", osr_bci.map(|bci| format!(" for the loop @ {bci}")).unwrap_or_default());
            match &compilation.outcome {
                Some((at, Ok(code))) => {
                    let lane = if osr_bci.is_some() { " loop" } else { "" };
                    let until = compilation.retired.map_or(self.end, |(at, _)| at);
                    self.bar(&format!("level{level}{lane}"), *at, until)?;
                    story.push((
                        *at,
                        format!("{what}: {} bytes, compiled in {}", code.len(), millis(at - compilation.started)),
                    ));
                    story.extend(compilation.retired.map(|(at, why)| (at, format!("{what} made not entrant: {why}"))));
                }
                Some((at, Err(why))) => story.push((*at, format!("{what} skipped: {}", escaped(why)))),
                None => {}
            }
            marks.extend(compilation.loop_entries.iter().map(|&at| ("entry", at, "OSR entry")));
            story.extend(
                compilation
                    .loop_entries
                    .first()
                    .map(|&at| (at, format!("OSR entry, first of {}", compilation.loop_entries.len()))),
            );
            for trap in &compilation.deoptimizations {
                marks.push(("trap", trap.at, trap.reason));
                story.push((
                    trap.at,
                    format!("<b>deoptimized: {}</b> in {} @ {}", trap.reason, name(&trap.method), trap.bci),
                ));
            }
        }
        marks.into_iter().try_for_each(|(class, at, title)| self.mark(class, at, title))?;
        write!(self.out, "</div></summary><table>")?;
        story.sort_by(|one, other| one.0.total_cmp(&other.0));
        story.iter().try_for_each(|(at, what)| write!(self.out, "<tr><td>{}<td>{what}", millis(*at)))?;
        writeln!(self.out, "</table></details>")
    }
}
