//! `cupping check`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;

use crate::campaign::{Campaign, CampaignOptions, Extent, Plan};
use crate::case::discover;

/// Compare your own programs in every mode with the real `java`
#[derive(Args)]
#[command(after_help = "Example:\n  cupping check Loop.java corpus")]
pub struct Check {
    /// A .java, .jasm, .class or .jar file, or a folder of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Seeds the stress modes [default: each case's own seed, or 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    campaign: CampaignOptions,
}

impl Check {
    pub fn run(self) -> Result<ExitCode> {
        let mut cases = discover::cases(&self.paths)?;
        let campaign = Campaign::new(self.campaign)?;
        for case in &mut cases {
            case.settings.seed = self.seed.unwrap_or(case.settings.seed);
        }
        let mut hasher = DefaultHasher::new();
        cases.iter().for_each(|case| (&case.name, &case.files).hash(&mut hasher));
        let (sequence, extent) = (format!("programs {:x}", hasher.finish()), Extent::List(cases.len() as u64));
        let plan = Plan { seed: self.seed.unwrap_or(0), sequence, extent };
        let (status, invalid) = campaign.run(plan, &cases)?;
        ensure!(invalid == 0 || status != ExitCode::SUCCESS, "{invalid} of the programs could not be run");
        Ok(status)
    }
}
