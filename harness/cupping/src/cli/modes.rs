//! `cupping modes`.

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::compare::rig::{Rig, RigOptions};
use crate::console;
use crate::engine::{Mode, Scope};

/// Show the flags that the target gets in each mode
#[derive(Args)]
#[command(after_help = "Example:\n  cupping modes --target-java /opt/jdk-21/bin/java --target-flags -XX:+UseZGC")]
pub struct Modes {
    #[command(flatten)]
    rig: RigOptions,
}

impl Modes {
    pub fn run(self) -> Result<()> {
        let rig = Rig::new(&self.rig, Vec::new(), 1)?;
        let program = rig.canary();
        let own_modes = self.rig.mode_flags.iter().map(|&(mode, _)| mode).filter(|mode| matches!(mode, Mode::Own(_)));
        let mut modes: Vec<Mode> = Mode::value_variants().iter().copied().chain(own_modes).collect();
        modes.dedup();
        let always = rig.target.flags(&program, &Default::default());
        console::print_line(&format!("{:<9} {}", "always", always.join(" ")))?;
        for mode in modes {
            let Some(setup) = rig.setup(mode, &program) else { continue };
            let scope = if setup.scope == Scope::Program { " (compiles only the case's classes)" } else { "" };
            console::print_line(format!("{mode:<9} {}{scope}", setup.flags.join(" ")).trim_end())?;
        }
        Ok(())
    }
}
