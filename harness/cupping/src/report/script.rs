//! `repeat.sh`, which shows a finding with nothing but the JDK and the JVM under test.

use std::path::Path;

use anyhow::Result;

use crate::build::Program;
use crate::compare::rig::Rig;
use crate::engine::{Engine, NEVER_STARTED, Setup};
use crate::process::{FIXED_ENVIRONMENT, JAVA_ENVIRONMENT};

/// What the launcher says if the JVM does not start, and what `timeout` says if there is none.
const REFUSED: &str = "^(Error: Could not create the Java Virtual Machine|timeout: failed to run)";

/// The folder of a finding for the version of its program that fills the start-up cache.
pub const EARLIER: &str = "earlier";

const WARM_UP: &str = r#"# An earlier version of the program fills the start-up cache, and then the program itself.
export XDG_CACHE_HOME="$work/cache"
mv case current && cp -R "$finding/earlier" case || exit 2
run "$@" OPTIONS >/dev/null 2>&1
rm -r case && mv current case
run "$@" OPTIONS | diff -u expected - || exit
"#;

pub fn repeat(rig: &Rig, case_folder: &str, program: &Program, setup: &Setup) -> Result<String> {
    let home = rig.jdk.home().display().to_string();
    // A finding may come from another machine, where the JDK was somewhere else.
    let word = |word: &String| match word.strip_prefix(&home).filter(|rest| rest.is_empty() || rest.starts_with('/')) {
        Some("") => Ok("\"$jdk\"".to_owned()),
        Some(rest) => shlex::try_quote(rest).map(|rest| format!("\"$jdk\"{rest}")),
        None => shlex::try_quote(word).map(String::from),
    };
    let words = |words: &[String]| words.iter().map(word).collect::<Result<Vec<_>, _>>().map(|words| words.join(" "));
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
                 if [ -z \"${{IJEN:-}}\" ] && [ -x {finder} ]; then set -- {finder} ijen; else set -- \"${{IJEN:-ijen}}\"; fi\n\
                 case $1 in /*) ;; */*) set -- \"$PWD/$1\" ;; esac"
            )
        }
    };
    let target_options = words(&rig.target.options(program, setup))?;
    let main = words(&[std::slice::from_ref(&program.main), &program.settings.args].concat())?;
    let home = shlex::try_quote(&home)?;
    let refused = shlex::try_quote(REFUSED)?;
    let never_started = shlex::try_quote(NEVER_STARTED)?;
    let discard = if program.settings.judges_itself { " >/dev/null" } else { "" };
    let warm_up = if rig.target.earlier_version(program, setup).is_some() { WARM_UP } else { "" };
    let warm_up = warm_up.replace("OPTIONS", &target_options);
    let unset = JAVA_ENVIRONMENT.join(" ");
    let exported = FIXED_ENVIRONMENT.map(|(name, value)| format!("{name}={value}")).join(" ");
    Ok(format!(
        r#"#!/bin/sh
# Runs the case on the reference and on the JVM under test. Exits with 1 if they differ, with 0 if they agree,
# and with 2 if the case could not be run.
set -u
unset {unset}
export {exported}
jdk={home}
[ -d "$jdk" ] || jdk=${{JAVA_HOME:?name a JDK 25}}
work=$(mktemp -d) || exit 2
trap 'rm -rf "$work"' EXIT
finding=$(cd "$(dirname "$0")" && pwd)
cp -R "$finding/{case_folder}" "$work/case" || exit 2
{target}
cd "$work" || exit 2
find case -name '*.java' -exec {javac} -encoding UTF-8 -nowarn -cp case -d case {{}} + || exit 2

run() {{
    (cd "$(mktemp -d "$work/run.XXXXXX")" && exec timeout 60 "$@" -cp ../case {main}) </dev/null{discard} 2>errors
    echo "[exit status $?]"
    sed -n -E 's/^(Exception in thread "main" |Caused by: )([^: ]*).*/[uncaught \2]/p' errors | head -n 1
    cat errors >&2
}}
run {java} {reference_options} >expected
mv errors expected-errors
{warm_up}run "$@" {target_options} >actual
if grep -qE {refused} errors expected-errors; then
    echo "a JVM did not start" >&2
    exit 2
fi
diff -u expected actual || exit
if grep -qE {never_started} errors; then
    echo "the program never started" >&2
    exit 2
fi
"#
    ))
}
