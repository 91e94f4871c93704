//! `ijen javap`, without booting a VM.
//!
//! This serves the listing flags for class files, folders on the class path and the JDK's own classes. Anything else,
//! jars and mistakes included, is left to the JDK's `javap`, which the launcher then runs as a program.

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::{env, fs, io};

use ijen_javap::{Options, listing};
use ijen_jdk::Image;

use crate::Jdk;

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
    let library = Library::open()?;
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

struct Library {
    image: Image,
    modules: String,
}

impl Library {
    fn open() -> Option<Library> {
        let jdk = Jdk::find(None).ok()?;
        let release = fs::read_to_string(jdk.home().join("release")).ok()?;
        let modules = release.lines().find_map(|line| line.strip_prefix("MODULES="))?.trim_matches('"').to_owned();
        Some(Library { image: Image::open(&jdk.home().join("lib/modules")).ok()?, modules })
    }

    fn find(&self, class: &str) -> Option<(String, Vec<u8>)> {
        let in_module = |module: &str| {
            Some((
                format!("jrt:/{module}/{class}.class"),
                self.image.class(module.as_bytes(), class.as_bytes())?.to_vec(),
            ))
        };
        self.modules.split(' ').find_map(in_module)
    }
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
    library.find(&class).or_else(|| folders.find_map(|folder| read(&folder.join(format!("{class}.class")))))
}
