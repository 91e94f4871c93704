//! The programs that a run mutates. Each is built when it is first drawn, since a folder may hold thousands.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, RwLock};
use std::time::Duration;

use anyhow::{Result, bail};

use crate::build::{self, Program};
use crate::case::{Case, Lineage};
use crate::compare::rig::Rig;
use crate::console;
use crate::random::Random;

struct Parent {
    case: Case,
    /// The inner value is missing if it does not build.
    program: Mutex<Option<Option<Arc<Program>>>>,
    /// What its mutants have taken.
    milliseconds: AtomicU64,
}

#[derive(Default)]
pub struct Parents {
    all: RwLock<Vec<Arc<Parent>>>,
    skipped: AtomicU64,
}

impl Parents {
    pub fn add(&self, case: Case) {
        self.all.write().unwrap().push(Arc::new(Parent { case, program: Mutex::default(), milliseconds: 0.into() }));
    }

    pub fn is_empty(&self) -> bool {
        self.all.read().unwrap().is_empty()
    }

    /// How many have turned out not to build since the last call.
    pub fn take_skipped(&self) -> u64 {
        self.skipped.swap(0, Ordering::Relaxed)
    }

    pub fn charge(&self, name: &str, time: Duration) {
        if let Some(parent) = self.all.read().unwrap().iter().find(|parent| parent.case.name == name) {
            parent.milliseconds.fetch_add(time.as_millis() as u64, Ordering::Relaxed);
        }
    }

    /// The name and the program of one that builds. Of two that are drawn, it is the one that has been charged less, so
    /// slow ones come up seldom and new ones often.
    pub fn draw(&self, rig: &Rig, random: &mut Random) -> Result<(String, Arc<Program>)> {
        let all = self.all.read().unwrap().clone();
        let drawn = [(); 2].map(|()| random.below(all.len()));
        let first = drawn.into_iter().min_by_key(|&index| all[index].milliseconds.load(Ordering::Relaxed));
        for parent in all.iter().cycle().skip(first.unwrap_or(0)).take(all.len()) {
            if let Some(program) = self.program(rig, parent)? {
                return Ok((parent.case.name.clone(), program));
            }
        }
        bail!("none of the programs to mutate can be built")
    }

    fn program(&self, rig: &Rig, parent: &Parent) -> Result<Option<Arc<Program>>> {
        let mut slot = parent.program.lock().unwrap();
        if slot.is_none() {
            let mut case = parent.case.clone();
            rig.adapt(&mut case);
            let built = build::build(&case, &rig.javac)?.inspect_err(|reason| {
                self.skipped.fetch_add(1, Ordering::Relaxed);
                console::note(&format!("{}: skipped: {}", case.name, reason.lines().next().unwrap_or_default()));
            });
            *slot = Some(built.ok().map(Arc::new));
        }
        Ok(slot.clone().flatten())
    }

    /// That of a generated one which passes the test, more likely of a recent one.
    pub fn draw_lineage(&self, random: &mut Random, test: impl Fn(&Lineage) -> bool) -> Option<Lineage> {
        let all = self.all.read().unwrap();
        let lineages: Vec<&Lineage> =
            all.iter().filter_map(|parent| parent.case.settings.lineage.as_ref()).filter(|it| test(it)).collect();
        let mut position = || random.below(lineages.len().max(1));
        lineages.get(position().max(position())).map(|&lineage| lineage.clone())
    }
}
