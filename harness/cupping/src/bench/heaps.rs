//! Measures programs that allocate heavily over a given live set, against each of HotSpot's three usual collectors.

use anyhow::{Result, ensure};
use serde::Serialize;

use super::{Jvms, whole_runs};
use crate::build::Program;
use crate::case::files;
use crate::process::{self, janitor};

const COLLECTORS: [&str; 3] = ["Serial", "Parallel", "G1"];
/// In MiB: what stays alive, how much of it is replaced, and `-Xmx`.
const SIZES: [[u32; 3]; 2] = [[50, 2048, 1024], [2048, 4096, 5120]];

#[derive(Serialize)]
pub struct Row {
    program: String,
    live_mib: u32,
    jvm: &'static str,
    wall_ms: f64,
    peak_mib: f64,
    pauses_ms: Vec<f64>,
}

/// The program reads its sizes from the properties `live` and `churn`.
pub fn measure(jvms: &Jvms, program: &Program) -> Result<Vec<Row>> {
    let folder = janitor::scratch_folder()?;
    files::write(folder.path(), &program.files)?;
    let mut rows = Vec::new();
    for [live_mib, churn, max] in SIZES {
        let hotspots =
            COLLECTORS.map(|name| (name, process::command(jvms.jdk.tool("java")), format!("-XX:+Use{name}GC")));
        let mut expected = None;
        for (jvm, mut command, flag) in [("ijen", jvms.ijen(), "-Xshare:off".to_owned())].into_iter().chain(hotspots) {
            command.args([flag, format!("-Xmx{max}m"), format!("-Dlive={live_mib}"), format!("-Dchurn={churn}")]);
            command.args(["-verbose:gc", "-cp", ".", &program.main]).current_dir(&folder);
            let ([wall_ms, _, peak_mib], output) = whole_runs::measure(jvm, &mut command)?;
            let output = String::from_utf8_lossy(&output);
            let (log, result): (Vec<&str>, Vec<&str>) = output.lines().partition(|line| line.starts_with('['));
            let result = result.join("\n");
            ensure!(
                *expected.get_or_insert_with(|| result.clone()) == result,
                "{jvm} and ijen disagree on {}",
                program.main
            );
            let pause = |line: &&str| line.split_once("Pause")?.1.rsplit(' ').next()?.strip_suffix("ms")?.parse().ok();
            let pauses_ms = log.iter().filter_map(pause).collect();
            rows.push(Row { program: program.main.clone(), live_mib, jvm, wall_ms, peak_mib, pauses_ms });
        }
    }
    Ok(rows)
}

pub fn table(rows: &[Row]) -> Vec<Vec<String>> {
    let heading = ["heaps", "live, MiB", "JVM", "wall", "pauses", "paused", "longest", "peak, MiB"];
    let line = |row: &Row| {
        let (paused, longest) = (row.pauses_ms.iter().sum(), row.pauses_ms.iter().copied().fold(0.0, f64::max));
        let figures = [row.wall_ms, row.pauses_ms.len() as f64, paused, longest, row.peak_mib];
        let names = [row.program.clone(), row.live_mib.to_string(), row.jvm.to_owned()];
        names.into_iter().chain(figures.map(|figure| format!("{figure:.0}"))).collect()
    };
    [heading.map(str::to_owned).to_vec()].into_iter().chain(rows.iter().map(line)).collect()
}
