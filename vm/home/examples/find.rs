//! Prints the JDK that ijen and cupping would use, for scripts that need it before either is built.

use std::process::ExitCode;

fn main() -> ExitCode {
    match ijen_home::Jdk::find(None) {
        Ok(jdk) => {
            println!("{}", jdk.home().display());
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
