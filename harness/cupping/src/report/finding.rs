//! The folder of one finding.
//!
//! It holds `finding.json`, the case in `original/` and `reduced/`, and for the smaller of the two `expected.txt`,
//! `actual.txt`, `diff.txt`, `stderr.txt` and `repeat.sh`; after bisection also `before.ir` and `after.ir`.
//! `others/` holds further cases that are unlike the first.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use similar::TextDiff;

use super::script;
use super::summary::FindingEntry;
use crate::build::Program;
use crate::case::{Case, files};
use crate::compare::rig::Rig;
use crate::compare::rules::Kind;
use crate::compare::{self, Failure};
use crate::engine::{Mode, Run, Setup};
use crate::store::{self, Format};
use crate::triage::bisect::Blame;
use crate::triage::cause::{Cause, Diagnosis};
use crate::triage::operations::{self, Operations};
use crate::triage::reduce::Reduced;

pub const FILE: &str = "finding.json";
pub const ORIGINAL: &str = "original";
pub const REDUCED: &str = "reduced";
pub const OTHERS: &str = "others";
pub const STACK: &str = "stack.txt";
pub const SCRIPT: &str = "repeat.sh";

/// A flood of output is no more telling than its start.
const MOST_OUTPUT: usize = 1 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub format: Format,
    pub kind: Kind,
    pub cause: Cause,
    /// The passes besides the cause's that each of its cases needs.
    pub also_needs: Vec<String>,
    /// How many cases hit it.
    pub count: u64,
    /// The first of them; the very first is the one in the folder.
    pub cases: Vec<String>,
    pub flaky: bool,
    pub mode: Mode,
    /// Every mode in which the case failed.
    pub modes: Vec<Mode>,
    pub setup: Setup,
    /// The `java` command under test, or none for ijen.
    pub target_java: Option<PathBuf>,
    pub first_difference: String,
    pub original_lines: usize,
    pub reduction: Option<Reduction>,
    pub blame: Option<Blame>,
    /// It is listed in the file of `--known`.
    #[serde(default)]
    pub known: bool,
    /// The time that its cases took to run and to be recognized.
    #[serde(default)]
    pub seconds: f64,
    /// What all its cases have.
    #[serde(default)]
    pub shared_operations: Operations,
    /// The telling ones that all its reduced cases have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reduced_operations: Option<Operations>,
    /// The id of an earlier finding in the same place whose program has just the same operations.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub like: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Reduction {
    pub lines: usize,
    pub seconds: f64,
}

impl Finding {
    pub fn new(rig: &Rig, case: &Case, program: &Program, failure: &Failure, diagnosis: &Diagnosis) -> Finding {
        Finding {
            format: Format,
            kind: failure.symptom.kind,
            cause: diagnosis.cause.clone(),
            also_needs: diagnosis.also_needs.clone(),
            count: 1,
            cases: vec![case.name.clone()],
            flaky: failure.flaky,
            mode: failure.mode,
            modes: failure.modes.clone(),
            setup: failure.setup.clone(),
            target_java: rig.target.executable(),
            first_difference: failure.describe(),
            original_lines: case.lines(),
            reduction: None,
            blame: None,
            known: false,
            seconds: 0.0,
            shared_operations: operations::of(program),
            reduced_operations: None,
            like: None,
        }
    }

    pub fn read(folder: &Path) -> Result<Finding> {
        store::read_json(&folder.join(FILE))
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        store::write_file(&folder.join(FILE), &store::json(self))
    }

    /// A name for its folder that depends on the signature alone.
    pub fn id(&self) -> String {
        let signature = self.cause.to_string();
        let fnv =
            signature.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
        format!("{}-{fnv:08x}", self.kind)
    }

    pub fn entry(&self) -> FindingEntry {
        let (id, signature) = (self.id(), self.cause.to_string());
        FindingEntry {
            path: format!("findings/{id}"),
            id,
            kind: self.kind,
            signature,
            count: self.count,
            duplicate_of: None,
            known: self.known,
        }
    }

    /// The folder of its smallest case.
    pub fn smallest(folder: &Path) -> PathBuf {
        Some(folder.join(REDUCED)).filter(|reduced| reduced.is_dir()).unwrap_or_else(|| folder.join(ORIGINAL))
    }

    pub fn write_original(
        &self,
        folder: &Path,
        rig: &Rig,
        case: &Case,
        program: &Program,
        failure: &Failure,
    ) -> Result<()> {
        write_case(case, program, &folder.join(ORIGINAL))?;
        self.write_evidence(folder, ORIGINAL, rig, program, [&failure.expected, &failure.actual])
    }

    pub fn add_reduction(&mut self, folder: &Path, rig: &Rig, reduced: &Reduced, seconds: f64) -> Result<()> {
        self.reduction = Some(Reduction { lines: reduced.case.lines(), seconds });
        self.reduced_operations = Some(operations::telling(&reduced.program));
        self.setup.clone_from(&reduced.setup);
        if matches!(self.kind, Kind::WrongOutput | Kind::Linkage) {
            self.first_difference = compare::first_difference(&reduced.expected, &reduced.actual);
        }
        store::replace_folder(&folder.join(REDUCED), |staging| write_case(&reduced.case, &reduced.program, staging))?;
        self.write_evidence(folder, REDUCED, rig, &reduced.program, [&reduced.expected, &reduced.actual])
    }

    /// The folders of the further cases that it keeps.
    pub fn others(folder: &Path) -> Result<Vec<PathBuf>> {
        store::visible_entries(&folder.join(OTHERS))
    }

    pub fn add_other(folder: &Path, case: &Case, program: &Program) -> Result<()> {
        store::replace_folder(&folder.join(OTHERS).join(case.stem()), |staging| write_case(case, program, staging))
    }

    /// Takes out one of the further cases, which has become a finding of its own.
    pub fn give_up(&mut self, folder: &Path, case: &Case) -> Result<()> {
        self.count -= 1;
        self.cases.retain(|name| *name != case.name);
        std::fs::remove_dir_all(folder.join(OTHERS).join(case.stem()))?;
        self.save(folder)
    }

    pub fn add_blame(&mut self, folder: &Path, blame: Blame) -> Result<()> {
        for (index, path) in ["before.ir", "after.ir"].map(|name| folder.join(name)).iter().enumerate() {
            match &blame.graphs {
                Some(graphs) => store::write_file(path, graphs[index].as_bytes())?,
                // It is from an earlier bisection, of another case.
                None if path.exists() => std::fs::remove_file(path)?,
                None => {}
            }
        }
        self.blame = Some(blame);
        self.save(folder)
    }

    fn write_evidence(&self, folder: &Path, case: &str, rig: &Rig, program: &Program, runs: [&Run; 2]) -> Result<()> {
        let [expected, actual] = runs.map(Run::transcript);
        let script = script::repeat(rig, case, program, &self.setup)?;
        let diff = diff(["expected", "actual"], &expected, &actual);
        let stderr = &runs[1].stderr;
        for (name, text) in
            [("expected.txt", &expected), ("actual.txt", &actual), ("diff.txt", &diff), ("stderr.txt", stderr)]
        {
            store::write_file(&folder.join(name), &text.as_bytes()[..text.floor_char_boundary(MOST_OUTPUT)])?;
        }
        if let Some(earlier) = rig.target.earlier_version(program, &self.setup) {
            store::replace_folder(&folder.join(script::EARLIER), |staging| files::write(staging, &earlier))?;
        }
        store::write_file(&folder.join(SCRIPT), script.as_bytes())?;
        self.save(folder)
    }
}

fn write_case(case: &Case, program: &Program, folder: &Path) -> Result<()> {
    let mut case = case.clone();
    case.settings.main = Some(program.main.clone());
    case.write(folder)
}

pub fn diff(names: [&str; 2], old: &str, new: &str) -> String {
    let diff = TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(old, new);
    diff.unified_diff().header(names[0], names[1]).to_string()
}
