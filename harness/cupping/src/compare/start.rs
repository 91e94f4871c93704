//! Tells a JVM that refuses to start from one that runs a program wrongly, by giving it a program that cannot fail.

use std::time::Duration;

use anyhow::Result;

use crate::build::Program;
use crate::case::Settings;
use crate::case::classes;
use crate::engine::{End, Engine, Setup};

const LIMIT: Duration = Duration::from_secs(60);

const GREETING: &str = "the program has started";

/// A program that prints one line, with a case's settings.
pub fn canary(settings: &Settings) -> Program {
    let text = format!(
        "class public super Canary
            version 52
            method public static main ([Ljava/lang/String;)V
                getstatic java/lang/System out Ljava/io/PrintStream;
                ldc \"{GREETING}\"
                invokevirtual java/io/PrintStream println (Ljava/lang/String;)V
                return"
    );
    let settings = Settings { judges_itself: false, ..settings.clone() };
    Program::new(classes::assemble(&text).expect("the canary assembles"), "Canary".to_owned(), settings)
}

/// What the JVM says if it does not run programs with these flags. A crash or a hang is a finding and no refusal.
pub fn refusal(engine: &dyn Engine, settings: &Settings, setup: &Setup) -> Result<Option<String>> {
    let run = engine.run_alone(&canary(settings), setup, LIMIT)?;
    let output = String::from_utf8_lossy(&run.stdout);
    if output.contains(GREETING) || !matches!(run.end, End::Exit(_) | End::Uncaught(_)) {
        return Ok(None);
    }
    let flags = [&setup.flags[..], &settings.flags].concat().join(" ");
    let message = format!("does not start with `{flags}` ({}):\n{}{output}", run.end, run.stderr);
    Ok(Some(message.trim_end().to_owned()))
}
