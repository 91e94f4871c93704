//! `cupping fuzz` and `cupping gen`.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::Args;

use crate::campaign::sources::{Shard, Sources, Wishes};
use crate::campaign::{Campaign, CampaignOptions, Extent, Plan};
use crate::case::{Case, files};
use crate::engine::Mode;
use crate::generate::Generator;
use crate::store;

/// Generate programs and compare them with the real `java`
#[derive(Args)]
#[command(after_help = "Examples:
  cupping fuzz --time 60s
  cupping fuzz --gen bytecode --modes osr,deopt --seed 7 --cases 500")]
pub struct Fuzz {
    /// Generators, separated by commas [default: java and bytecode, and now and then threads and vectors]
    #[arg(long = "gen", value_name = "KIND", value_delimiter = ',')]
    generators: Vec<Generator>,
    /// Mutate the programs in this file or folder, in place of the default generators; may be repeated
    #[arg(long, value_name = "PATH")]
    mutate: Vec<PathBuf>,
    /// Keep the cases that reach something new in this folder, and breed from all programs in it
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// The same seed gives the same cases [default: that of a resumed run, or a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Run this many cases, all shards together, and each in every mode
    #[arg(long, value_name = "N", conflicts_with = "time")]
    cases: Option<u64>,
    /// Run for this long, each case in a few of the modes unless --modes names them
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
    #[arg(long, value_name = "FILE", requires = "generators", conflicts_with_all = ["seed", "cases", "time", "mutate", "corpus", "shard"])]
    artifact: Option<PathBuf>,
    #[command(flatten)]
    campaign: CampaignOptions,
}

fn parse_shard(text: &str) -> Result<Shard> {
    match text.split_once('/').map(|(index, count)| (index.parse::<u32>(), count.parse::<u32>())) {
        Some((Ok(index), Ok(count @ 1..))) if index <= count => {
            Ok(Shard { index: index.checked_sub(1).unwrap_or(count - 1).into(), count: count.into() })
        }
        _ => bail!("expected I/N with I from 1 to N"),
    }
}

impl Fuzz {
    pub fn run(self) -> Result<ExitCode> {
        let mut campaign = Campaign::new(self.campaign)?;
        if !campaign.rig.modes_are_fixed {
            Mode::OF_USERS.into_iter().for_each(|mode| campaign.rig.add_mode(mode));
        }
        if let Some(artifact) = &self.artifact {
            let mut case = Case::from_fuzzer_input(self.generators[0], &files::read(artifact)?, campaign.rig.release);
            case.settings.args.extend(self.rounds.map(|rounds| rounds.to_string()));
            let plan =
                Plan { seed: case.settings.seed, sequence: artifact.display().to_string(), extent: Extent::List(1) };
            return Ok(campaign.run(plan, &vec![case])?.0);
        }

        let seed =
            self.seed.or_else(|| campaign.earlier_seed()).unwrap_or_else(|| RandomState::new().hash_one(()) >> 32);
        let wishes = Wishes {
            generators: &self.generators,
            mutate: &self.mutate,
            corpus: self.corpus.as_deref(),
            seed,
            shard: self.shard,
            rounds: self.rounds,
            draws_flags: !self.fixed_flags && campaign.rig.target.abilities().draws_flags,
            is_timed: self.cases.is_none(),
        };
        let sources = Sources::new(wishes, &campaign.rig)?;
        let extent = self.cases.map_or(Extent::Time(self.time), |cases| Extent::Cases(sources.share(cases)));
        let sequence = format!("seed {seed}, shard {}/{}", self.shard.index + 1, self.shard.count);
        Ok(campaign.run(Plan { seed, sequence, extent }, &sources)?.0)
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
