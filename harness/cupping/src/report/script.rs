//! `repeat.sh`, which shows a finding with nothing but the JDK and the JVM under test.

use std::path::Path;

use anyhow::Result;

use crate::build::Program;
use crate::compare::rig::Rig;
use crate::engine::{Engine, Setup};

pub fn repeat(rig: &Rig, case_folder: &str, program: &Program, setup: &Setup) -> Result<String> {
    let words = |words: &[String]| shlex::try_join(words.iter().map(String::as_str));
    let path = |path: &Path| words(&[path.display().to_string()]);

    let javac = format!("{} {}", path(&rig.jdk.tool("javac"))?, words(&program.settings.javac_options())?);
    let java = path(&rig.reference.executable().unwrap_or_default())?;
    let reference_options = words(&rig.reference.options(program, &rig.reference_setup()))?;
    let target = match rig.target.executable() {
        Some(java) => format!("set -- {}", path(&java)?),
        None => {
            let finder = path(&std::env::current_exe()?)?;
            format!(
                "# $IJEN if it is set, else the ijen that found this, else the one on the PATH.\n\
                 if [ -z \"${{IJEN:-}}\" ] && [ -x {finder} ]; then set -- {finder} ijen; else set -- \"${{IJEN:-ijen}}\"; fi"
            )
        }
    };
    let target_options = words(&rig.target.options(program, setup))?;
    let main = words(&[std::slice::from_ref(&program.main), &program.settings.args].concat())?;
    Ok(format!(
        r#"#!/bin/sh
# Runs the case on the reference and on the JVM under test. Exits with 1 if they differ and with 0 if they agree.
set -u
work=$(mktemp -d) || exit 2
trap 'rm -rf "$work"' EXIT
cp -R "$(dirname "$0")/{case_folder}" "$work/case" || exit 2
{target}
cd "$work" || exit 2
find case -name '*.java' -exec {javac} -encoding UTF-8 -nowarn -cp case -d case {{}} + || exit 2

run() {{
    timeout 60 "$@" -cp case {main} </dev/null
    echo "[exit status $?]"
}}
run {java} {reference_options} >expected
run "$@" {target_options} >actual
diff -u expected actual
"#
    ))
}
