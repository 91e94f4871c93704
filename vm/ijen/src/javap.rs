//! `ijen javap`, without booting a VM.
//!
//! This serves the listing flags for class files, folders on the class path and the JDK's own classes. Anything else,
//! jars and mistakes included, is left to the JDK's `javap`, which the launcher then runs as a program.

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::{env, fs, io};

use ijen_javap::{Options, listing};

use crate::{Jdk, Library};

/// Prints the listings and returns the exit status; `None`, with no listing printed, if the JDK's tool is needed.
pub fn run(arguments: &[OsString]) -> Option<i32> {
    let (mut options, mut class_path, mut names) =
        (Options::default(), env::var("CLASSPATH").unwrap_or(".".into()), Vec::new());
    let mut arguments = arguments.iter().map(|argument| argument.to_str());
    while let Some(argument) = arguments.next() {
        match argument? {
            "-cp" | "-classpath" | "--class-path" => class_path = arguments.next()??.into(),
            "--help" => {
                let _ = writeln!(io::stdout(), "Example: ijen javap -c -p java.util.ArrayList\n");
                return None;
            }
            "--version" => {
                let _ = writeln!(io::stdout(), "ijen javap {}", env!("CARGO_PKG_VERSION"));
                return Some(0);
            }
            flag if flag.starts_with('-') => options.set(flag).then_some(())?,
            name => names.push(name),
        }
    }
    let library = Library::open(&Jdk::find(None).ok()?)?;
    let classes: Vec<_> = names.iter().map(|name| find(name, &library, &class_path)).collect::<Option<_>>()?;
    let (mut out, mut status) = (io::stdout().lock(), 0);
    for (origin, bytes) in &classes {
        match listing(bytes, origin, options).map(|text| out.write_all(text.as_bytes())) {
            Ok(Ok(())) => {}
            // The reader has seen enough, as `head` has.
            Ok(Err(error)) if error.kind() == io::ErrorKind::BrokenPipe => break,
            Ok(Err(error)) => {
                eprintln!("Error: cannot write the listing: {error}");
                return Some(1);
            }
            Err(error) => {
                eprintln!("Error: error while reading {origin}: {error}");
                status = 1;
            }
        }
    }
    (!classes.is_empty()).then_some(status)
}

fn read(path: &Path) -> Option<(String, Vec<u8>)> {
    Some((std::path::absolute(path).ok()?.display().to_string(), fs::read(path).ok()?))
}

/// Where a class is, and its bytes.
fn find(name: &str, library: &Library, class_path: &str) -> Option<(String, Vec<u8>)> {
    if name.ends_with(".class") {
        return read(name.as_ref());
    }
    let class = name.replace('.', "/");
    // An entry that is no folder could hide the class in a later one.
    let mut folders = class_path.split(':').map(Path::new).take_while(|entry| entry.is_dir());
    let in_library =
        library.find(&class).map(|(module, bytes)| (format!("jrt:/{module}/{class}.class"), bytes.to_vec()));
    in_library.or_else(|| folders.find_map(|folder| read(&folder.join(format!("{class}.class")))))
}
