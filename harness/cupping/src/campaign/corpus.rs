//! The folder of `--corpus`, which keeps each case that was the first to reach something in the target's compiler.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};

use crate::case::{Case, Lineage, discover};
use crate::compare::ModeRun;
use crate::engine::COMBINATION;
use crate::store;

pub struct Corpus {
    folder: PathBuf,
    reached: Mutex<HashSet<String>>,
}

impl Corpus {
    /// Gives the programs that the folder holds too. It is made if it is missing.
    pub fn open(folder: &Path) -> Result<(Corpus, Vec<Case>)> {
        std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let is_empty = store::visible_entries(folder)?.is_empty();
        let mut cases = if is_empty { Vec::new() } else { discover::cases(&[folder.to_owned()])? };
        let reached = cases.iter_mut().flat_map(|case| std::mem::take(&mut case.settings.reached)).collect();
        Ok((Corpus { folder: folder.to_owned(), reached: Mutex::new(reached) }, cases))
    }

    /// Stores a case if its runs have reached anything new, and gives it back as a parent.
    pub fn offer(&self, case: &Case, runs: &[ModeRun]) -> Result<Option<Case>> {
        let mut new = features(runs);
        {
            let mut reached = self.reached.lock().unwrap();
            new.retain(|feature| !reached.contains(feature));
            reached.extend(new.iter().cloned());
        }
        if new.is_empty() {
            return Ok(None);
        }
        let mut kept = Case { tree: None, ..case.clone() };
        let from_its_seed = case.tree.as_ref().map(|tree| Lineage::of(tree.generator(), case.settings.seed));
        kept.settings.lineage = kept.settings.lineage.or(from_its_seed);
        // These belong to this run.
        (kept.settings.flag_seed, kept.settings.target_flags) = (None, Vec::new());
        kept.settings.reached = new.into_iter().collect();
        store::replace_folder(&self.folder.join(&kept.name), |folder| kept.write(folder))?;
        kept.settings.reached.clear();
        Ok(Some(kept))
    }
}

/// Each pair of things that met in one compilation, and each counter of coverage with its order of magnitude.
fn features(runs: &[ModeRun]) -> BTreeSet<String> {
    let mut features = BTreeSet::new();
    for (name, &count) in runs.iter().flat_map(|run| &run.counters).filter(|&(_, &count)| count > 0) {
        if let Some(combination) = name.strip_prefix(COMBINATION) {
            let parts: Vec<&str> = combination.split('+').collect();
            for (position, first) in parts.iter().enumerate() {
                features.extend(parts[position + 1..].iter().map(|second| format!("{first}+{second}")));
            }
        } else if name.contains('.') && !name.starts_with("callers.") {
            features.insert(format!("{name} x{}", 10u64.pow(count.ilog10())));
        }
    }
    features
}
