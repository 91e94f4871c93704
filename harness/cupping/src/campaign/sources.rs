//! The cases of `cupping fuzz`: fresh ones from the generators, and offspring and mutants of earlier ones, in turn.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use anyhow::Result;

use super::corpus::Corpus;
use super::parents::Parents;
use super::{Cases, Counts};
use crate::case::{Case, discover};
use crate::compare::rig::Rig;
use crate::compare::{Judgement, Verdict};
use crate::engine::Mode;
use crate::generate::mutate::{self, Mutator};
use crate::generate::{self, Generator};
use crate::random::{Random, mix};
use crate::report::summary;

/// Rounds that take a case past the real thresholds, and how many generated cases there are to one that gets them.
const LONG_ROUNDS: u32 = 1000;
const CASES_PER_LONG_ONE: u64 = 64;
/// Rounds that give HotSpot a profile by which it prunes branches, and time to run the code. Half of its cases get them.
const MATURE_ROUNDS: u32 = 64;
/// Only a corpus needs to know what the compiler did with each case. For the closing table, a sample is enough.
const FIRST_LOGGED: u64 = 4;
const CASES_PER_LOGGED_ONE: u64 = 41;
/// The Vector API of older releases has other names.
const FIRST_RELEASE_WITH_VECTORS: u8 = 17;

/// The Ith of N equal parts of a run's cases, from zero.
#[derive(Clone, Copy)]
pub struct Shard {
    pub index: u64,
    pub count: u64,
}

impl Shard {
    /// The index among all cases of this shard's `position`th. A shard takes one case from each source in turn.
    fn case_index(self, position: u64, sources: u64) -> u64 {
        (position / sources * self.count + self.index) * sources + position % sources
    }

    /// How many of the first `cases` are this shard's.
    fn share(self, cases: u64, sources: u64) -> u64 {
        let round = self.count * sources;
        cases / round * sources + (cases % round).saturating_sub(self.index * sources).min(sources)
    }
}

/// What the user has asked for.
pub struct Wishes<'a> {
    pub generators: &'a [Generator],
    pub mutate: &'a [PathBuf],
    pub corpus: Option<&'a Path>,
    pub seed: u64,
    pub shard: Shard,
    pub rounds: Option<u32>,
    pub draws_flags: bool,
    /// The run is for a given time, so its cases may depend on how long others took.
    pub is_timed: bool,
}

#[derive(Clone, Copy)]
enum Source {
    Generator(Generator),
    /// Java source, now and then with tangles, threads or vectors.
    AnyJava,
    Offspring,
    Mutant,
}

pub struct Sources<'a> {
    wishes: Wishes<'a>,
    turns: Vec<Source>,
    /// One case in so many is long and runs in the mode `default` alone.
    cases_per_long_one: Option<u64>,
    parents: Parents,
    mutator: Option<Mutator>,
    corpus: Option<Corpus>,
    counts: Mutex<Counts>,
}

impl<'a> Sources<'a> {
    pub fn new(wishes: Wishes<'a>, rig: &Rig) -> Result<Sources<'a>> {
        let mut programs = discover::cases(wishes.mutate)?;
        let mut turns: Vec<Source> = wishes.generators.iter().copied().map(Source::Generator).collect();
        if turns.is_empty() && programs.is_empty() {
            turns = vec![Source::AnyJava, Source::Generator(Generator::Bytecode)];
        }
        let mut corpus = None;
        if let Some(folder) = wishes.corpus {
            let (opened, kept) = Corpus::open(folder)?;
            corpus = Some(opened);
            programs.extend(kept);
            turns.extend((!turns.is_empty()).then_some(Source::Offspring));
        }
        let mutates = corpus.is_some() || !programs.is_empty();
        turns.extend(mutates.then_some(Source::Mutant));
        let mutator = mutates.then(|| Mutator::new(&rig.jdk, &rig.javac)).transpose()?;
        let parents = Parents::default();
        programs.into_iter().for_each(|program| parents.add(program));

        let cases_per_long_one = match rig.modes()[..] {
            _ if wishes.rounds.is_some() => None,
            [Mode::Default] => Some(1),
            ref modes => modes.contains(&Mode::Default).then_some(CASES_PER_LONG_ONE),
        };
        Ok(Sources { wishes, turns, cases_per_long_one, parents, mutator, corpus, counts: Mutex::default() })
    }

    /// How many of the first `cases` are this shard's.
    pub fn share(&self, cases: u64) -> u64 {
        self.wishes.shard.share(cases, self.turns.len() as u64)
    }

    fn count(&self, name: &str) {
        summary::add(&mut self.counts.lock().unwrap().corpus, name, 1);
    }

    fn draw(&self, source: Source, rig: &Rig, seed: u64) -> Result<Case> {
        let random = &mut Random::new(!seed);
        let generated = match source {
            Source::Generator(generator) => generator.case(seed, rig.release),
            Source::AnyJava => java_generator(rig, random).case(seed, rig.release),
            Source::Offspring => {
                let wanted = self.wishes.generators;
                let parent =
                    self.parents.draw_lineage(random, |it| wanted.is_empty() || wanted.contains(&it.generator));
                let Some(parent) = parent else { return self.draw(self.turns[0], rig, seed) };
                self.count("offspring");
                parent.offspring(seed, rig.release).case(seed, rig.release)
            }
            Source::Mutant => match self.mutator.as_ref().filter(|_| !self.parents.is_empty()) {
                Some(mutator) => return self.mutant(mutator, rig, random, seed),
                None => return self.draw(self.turns[0], rig, seed),
            },
        };
        Ok(self.with_rounds(generated))
    }

    fn with_rounds(&self, mut case: Case) -> Case {
        let has_rounds = case
            .tree
            .as_ref()
            .is_some_and(|tree| matches!(tree.generator(), Generator::Java | Generator::Tangles | Generator::Bytecode));
        let is_long = self.cases_per_long_one.is_some_and(|cases| mix(!case.settings.seed).is_multiple_of(cases));
        if has_rounds && is_long {
            case.settings.modes = vec![Mode::Default];
        }
        let is_mature = self.wishes.draws_flags && mix(case.settings.seed ^ 1).is_multiple_of(2);
        let usual = if is_long { Some(LONG_ROUNDS) } else { is_mature.then_some(MATURE_ROUNDS) };
        let rounds = self.wishes.rounds.or(usual.filter(|_| has_rounds));
        case.settings.args.extend(rounds.map(|rounds| rounds.to_string()));
        case
    }

    fn mutant(&self, mutator: &Mutator, rig: &Rig, random: &mut Random, seed: u64) -> Result<Case> {
        let (name, parent) = self.parents.draw(rig, random)?;
        let (_, other) = self.parents.draw(rig, random)?;
        let mutant = mutator.mutant(&name, &parent, &other, seed);
        self.count("mutants");
        let coverage = &mut self.counts.lock().unwrap().coverage;
        for name in mutate::mutation_names() {
            summary::add(coverage, &format!("mutation.{name}"), mutant.mutations.contains(&name).into());
        }
        Ok(mutant.case)
    }
}

/// A case with threads costs as much as two others, and one with vectors as much as eight.
fn java_generator(rig: &Rig, random: &mut Random) -> Generator {
    let has_vectors = rig.release.is_none_or(|release| release >= FIRST_RELEASE_WITH_VECTORS);
    let vector_percent = if rig.target.abilities().compiles_vectors { 20 } else { 1 };
    match random.below(100) {
        0..7 => Generator::Threads,
        7..27 => Generator::Tangles,
        drawn if has_vectors && drawn >= 100 - vector_percent => Generator::Vectors,
        _ => Generator::Java,
    }
}

impl Cases for Sources<'_> {
    fn case(&self, rig: &Rig, position: u64) -> Result<Case> {
        let Wishes { seed, shard, draws_flags, .. } = self.wishes;
        let index = shard.case_index(position, self.turns.len() as u64);
        let source = self.turns[index as usize % self.turns.len()];
        let mut case = self.draw(source, rig, generate::case_seed(seed, index))?;
        // A process that has the Vector API is slow to start, and in the default mix it gets few of the cases.
        let is_rare = matches!(source, Source::AnyJava) && !case.settings.flags.is_empty();
        case.settings.flag_seed =
            draws_flags.then(|| generate::flag_seed(seed, if is_rare { index / 6 } else { index }));
        let is_sampled = position < FIRST_LOGGED || position.is_multiple_of(CASES_PER_LOGGED_ONE);
        case.settings.unlogged = self.corpus.is_none() && !is_sampled;
        Ok(case)
    }

    fn learn(&self, case: &Case, judgement: &Judgement, time: Duration) -> Result<()> {
        if let Some(parent) = case.settings.parent.as_ref().filter(|_| self.wishes.is_timed) {
            self.parents.charge(parent, time);
        }
        // The children of a case that fails would mostly fail in the same way, and those of a long one would be slow.
        let is_worthy = matches!(judgement.verdict, Verdict::Agree) && case.settings.modes != [Mode::Default];
        if let Some(corpus) = self.corpus.as_ref().filter(|_| is_worthy)
            && let Some(kept) = corpus.offer(case, &judgement.runs)?
        {
            self.count("kept");
            self.parents.add(kept);
        }
        Ok(())
    }

    fn take_counts(&self) -> Counts {
        let mut counts = std::mem::take(&mut *self.counts.lock().unwrap());
        if self.mutator.is_some() {
            summary::add(&mut counts.corpus, "skipped", self.parents.take_skipped());
        }
        counts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_hold_each_case_once() {
        for (cases, count, sources) in (0..480).map(|n| (n % 40, n / 40 % 4 + 1, n / 160 + 1)) {
            let shards = (0..count).map(|index| Shard { index, count });
            let indices = |shard: Shard| (0..shard.share(cases, sources)).map(move |at| shard.case_index(at, sources));
            let mut all: Vec<u64> = shards.flat_map(indices).collect();
            all.sort();
            assert_eq!(all, (0..cases).collect::<Vec<_>>());
        }
    }
}
