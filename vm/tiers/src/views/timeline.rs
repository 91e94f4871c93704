//! `-XX:TimelineFile`: one self-contained page with each hot method's way through the levels.

use std::collections::BTreeMap;
use std::io::{Result, Write};

use ijen_classfile::MethodDescriptor;

use super::escaped;
use super::journal::{Compilation, Journal, MAX_MOMENTS, Method, Seconds, now};

const HEAD: &str = include_str!("timeline.html");
const FILTER: &str =
    "<input type=search aria-label=Filter placeholder='Filter by method or reason' oninput='filter()'>";
/// More rows than this make a browser slow, so the others are hidden until a filter or a click asks for them.
const ROWS_AT_FIRST: usize = 2000;

/// The package, the class, the method and its parameters, escaped. They add up to `java.util.Map::get(Object)`.
fn name_parts(method: &Method) -> [String; 4] {
    let simple = |name: String| name.rsplit('.').next().unwrap_or_default().to_owned();
    let parameters: Vec<String> =
        MethodDescriptor(&method.descriptor).parameters().map(|each| simple(each.source_name())).collect();
    let (package, class) = method.holder.split_at(method.holder.rfind('.').map_or(0, |dot| dot + 1));
    [package, class, &format!("::{}", method.name), &format!("({})", parameters.join(", "))].map(escaped)
}

fn name(method: &Method) -> String {
    name_parts(method).concat()
}

/// The sum of the lengths of some lists of the journal, with a `+` if one of them is full.
fn moments(lengths: impl Iterator<Item = usize> + Clone) -> String {
    let more = if lengths.clone().any(|length| length == MAX_MOMENTS) { "+" } else { "" };
    format!("{}{more}", lengths.sum::<usize>())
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
    let mut rows: Vec<_> = by_method.into_values().collect();
    // The methods with the most to tell come first.
    let rank = |row: &[&Compilation]| {
        (row.iter().map(|each| each.deoptimizations.len()).sum::<usize>(), row.iter().map(|each| each.level).max())
    };
    rows.sort_by(|one, other| rank(other).cmp(&rank(one)).then(one[0].started.total_cmp(&other[0].started)));

    let mut page = Page { out, end: now() };
    page.heading(journal, rows.len())?;
    page.code_size(journal)?;
    write!(page.out, "<main data-limit={ROWS_AT_FIRST}>")?;
    for (index, row) in rows.iter().enumerate() {
        page.row(row, index >= ROWS_AT_FIRST)?;
    }
    writeln!(page.out, "</main><script>filter()</script>")
}

struct Page<'o> {
    out: &'o mut dyn Write,
    end: Seconds,
}

impl Page<'_> {
    fn percent(&self, at: Seconds) -> f64 {
        100.0 * at / self.end
    }

    fn heading(&mut self, journal: &Journal, methods: usize) -> Result<()> {
        let program = escaped(journal.program.as_deref().unwrap_or("An embedded VM"));
        let compilations = journal.compilations.values();
        let at_level_4 = compilations.clone().filter(|each| each.level == 4).count();
        let entries = moments(compilations.clone().map(|each| each.loop_entries.len()));
        let deoptimizations = moments(compilations.map(|each| each.deoptimizations.len()));
        writeln!(self.out, "{}", HEAD.replace("{program}", &program))?;
        write!(
            self.out,
            "<p>{} · {methods} methods compiled · {at_level_4} compilations at level 4",
            millis(self.end)
        )?;
        writeln!(self.out, " · {entries} OSR entries · {deoptimizations} deoptimizations</p>")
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
        writeln!(
            self.out,
            "</div><p role=status><span></span> <button hidden onclick='showAll()'>Show all</button></div>"
        )
    }

    fn bar(&mut self, class: &str, from: Seconds, until: Seconds) -> Result<()> {
        let (left, right) = (self.percent(from), 100.0 - self.percent(until));
        write!(self.out, "<i class='{class}' style='left:{left:.2}%;right:{right:.2}%'></i>")
    }

    fn mark(&mut self, class: &str, at: Seconds, title: &str) -> Result<()> {
        write!(self.out, "<i class={class} style='left:{:.2}%' title='{title}'></i>", self.percent(at))
    }

    fn label(&mut self, compilations: &[&Compilation]) -> Result<()> {
        let parts = name_parts(&compilations[0].method);
        write!(self.out, "<div class=name title='{}'>", parts.concat())?;
        parts.iter().try_for_each(|part| write!(self.out, "<span>{part}</span>"))?;
        let deoptimizations = moments(compilations.iter().map(|each| each.deoptimizations.len()));
        if deoptimizations != "0" {
            write!(self.out, " <b title=deoptimizations>{deoptimizations}</b>")?;
        }
        write!(self.out, "</div>")
    }

    /// What shows at each moment is the code that new calls enter.
    fn row(&mut self, compilations: &[&Compilation], hidden: bool) -> Result<()> {
        write!(self.out, "<details{}><summary class=row>", if hidden { " hidden" } else { "" })?;
        self.label(compilations)?;
        write!(self.out, "<div class=lane>")?;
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
