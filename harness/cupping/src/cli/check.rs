//! `cupping check`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;

use crate::campaign::{Campaign, CampaignOptions, Extent};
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
            campaign.rig.adapt(case);
        }
        let extent = Extent::Cases(cases.len() as u64);
        let (summary, status) = campaign.run(self.seed.unwrap_or(0), extent, |index| cases[index as usize].clone())?;
        ensure!(
            summary.invalid == 0 || !summary.findings.is_empty(),
            "{} of the programs could not be run",
            summary.invalid
        );
        Ok(status)
    }
}
