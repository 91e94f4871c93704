//! `cupping fuzz` and `cupping gen`.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::Args;

use crate::build;
use crate::campaign::{Campaign, CampaignOptions, Extent, Plan};
use crate::case::{Case, discover, files};
use crate::generate::{self, Generator, mutate};
use crate::store;

/// Generate programs and compare each in every mode with the real `java`
#[derive(Args)]
#[command(after_help = "Examples:
  cupping fuzz --time 60s
  cupping fuzz --gen bytecode --modes osr,deopt --seed 7 --cases 500")]
pub struct Fuzz {
    /// Generators, separated by commas [default: java,bytecode]
    #[arg(long = "gen", value_name = "KIND", value_delimiter = ',')]
    generators: Vec<Generator>,
    /// Mutate the programs in this file or folder, in place of the default generators; may be repeated
    #[arg(long, value_name = "PATH")]
    mutate: Vec<PathBuf>,
    /// The same seed gives the same cases [default: that of a resumed run, or a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Run this many cases, all shards together
    #[arg(long, value_name = "N", conflicts_with = "time")]
    cases: Option<u64>,
    /// Run for this long
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = humantime::parse_duration)]
    time: Duration,
    /// Run only the Ith of N equal parts of the cases; parts 0 and N are the same
    #[arg(long, value_name = "I/N", default_value = "1/1", value_parser = parse_shard, hide_default_value = true)]
    shard: Shard,
    /// Rounds that each case runs for; another JVM needs more than ijen to warm up
    #[arg(long, value_name = "N")]
    rounds: Option<u32>,
    /// On HotSpot, run each mode with its built-in flags alone, and draw no others
    #[arg(long)]
    fixed_flags: bool,
    /// Run the one case that a `cargo fuzz` target made from this input; needs --gen
    #[arg(long, value_name = "FILE", requires = "generators", conflicts_with_all = ["seed", "cases", "time", "mutate", "shard"])]
    artifact: Option<PathBuf>,
    #[command(flatten)]
    campaign: CampaignOptions,
}

#[derive(Clone, Copy)]
struct Shard {
    index: u64,
    count: u64,
}

fn parse_shard(text: &str) -> Result<Shard> {
    match text.split_once('/').map(|(index, count)| (index.parse::<u32>(), count.parse::<u32>())) {
        Some((Ok(index), Ok(count @ 1..))) if index <= count => {
            Ok(Shard { index: index.checked_sub(1).unwrap_or(count - 1).into(), count: count.into() })
        }
        _ => bail!("expected I/N with I from 1 to N"),
    }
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

impl Fuzz {
    pub fn run(self) -> Result<ExitCode> {
        let campaign = Campaign::new(self.campaign)?;
        let release = campaign.rig.release;
        let adapted = |mut case: Case| {
            case.settings.args.extend(self.rounds.map(|rounds| rounds.to_string()));
            case
        };
        if let Some(artifact) = &self.artifact {
            let case = adapted(Case::from_fuzzer_input(self.generators[0], &files::read(artifact)?, release));
            let plan =
                Plan { seed: case.settings.seed, sequence: artifact.display().to_string(), extent: Extent::List(1) };
            return Ok(campaign.run(plan, |_| case.clone())?.0);
        }

        let mut parents = discover::cases(&self.mutate)?;
        parents.iter_mut().for_each(|case| campaign.rig.adapt(case));
        let parents = build::build_all(&parents, &campaign.rig.javac)?;
        let defaults = self.generators.is_empty() && parents.is_empty();
        let generators = if defaults { vec![Generator::Java, Generator::Bytecode] } else { self.generators };
        let sources = generators.len() as u64 + u64::from(!parents.is_empty());
        let seed =
            self.seed.or_else(|| campaign.earlier_seed()).unwrap_or_else(|| RandomState::new().hash_one(()) >> 32);
        let extent =
            self.cases.map_or(Extent::Time(self.time), |cases| Extent::Cases(self.shard.share(cases, sources)));
        let draws_flags = !self.fixed_flags && campaign.rig.target.abilities().draws_flags;
        let sequence = format!("seed {seed}, shard {}/{}", self.shard.index + 1, self.shard.count);
        let (status, _) = campaign.run(Plan { seed, sequence, extent }, |position| {
            let index = self.shard.case_index(position, sources);
            let case_seed = generate::case_seed(seed, index);
            let mut case = match generators.get((index % sources) as usize) {
                Some(generator) => adapted(generator.case(case_seed, release)),
                None => mutate::mutant(&parents, case_seed),
            };
            case.settings.flag_seed = draws_flags.then(|| generate::flag_seed(seed, index));
            case
        })?;
        Ok(status)
    }
}

/// Write one generated case: Main.java, or class files and their text form
#[derive(Args)]
#[command(after_help = "Example:\n  cupping gen --gen java --seed 7 --out case && java case/Main.java")]
pub struct Gen {
    #[arg(long = "gen", value_name = "KIND")]
    generator: Generator,
    /// The number in the name of a case, such as java-7
    #[arg(long, value_name = "N")]
    seed: u64,
    /// The newest Java release that the case may need [default: 25]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(8..=25))]
    release: Option<u8>,
    /// A new or empty folder
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Gen {
    pub fn run(self) -> Result<()> {
        let case = self.generator.case(self.seed, self.release);
        match self.out.read_dir() {
            Ok(mut entries) => {
                ensure!(entries.next().is_none(), "{} is not empty; name another --out", self.out.display());
                case.write(&self.out)
            }
            Err(_) => store::create_folder(&self.out, |folder| case.write(folder)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_hold_each_case_once() {
        for (cases, count, sources, first) in (0..960).map(|n| (n % 40, n / 40 % 4 + 1, n / 160 % 3 + 1, n / 480)) {
            let shards = (first..first + count).map(|index| parse_shard(&format!("{index}/{count}")).unwrap());
            let indices = |shard: Shard| (0..shard.share(cases, sources)).map(move |at| shard.case_index(at, sources));
            let mut all: Vec<u64> = shards.flat_map(indices).collect();
            all.sort();
            assert_eq!(all, (0..cases).collect::<Vec<_>>());
        }
    }
}
