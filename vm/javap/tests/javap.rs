use ijen_home::Jdk;
use ijen_javap::{Options, listing};
use std::path::{Path, PathBuf};
use std::process::Command;

fn class_files(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { class_files(&path) } else { vec![path] }).collect()
}

/// `Sample.java`, which has what the library lacks, and a slice of the library.
fn samples(jdk: &Jdk, folder: &Path) -> Vec<PathBuf> {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/Sample.java");
    assert!(
        Command::new(jdk.tool("javac"))
            .args(["-g", "-parameters", source, "-d"])
            .arg(folder)
            .status()
            .unwrap()
            .success()
    );
    let slice = "regex:/java.base/java/(lang/(Double|Class|constant/|invoke/Invokers)|util/stream/Col).*,regex:/java.(base|sql|se)/module-info.class";
    let mut jimage = Command::new(jdk.tool("jimage"));
    assert!(
        jimage
            .args(["extract", "--include", slice, "--dir"])
            .arg(folder)
            .arg(jdk.home().join("lib/modules"))
            .status()
            .unwrap()
            .success()
    );
    class_files(folder).into_iter().filter(|path| path.extension().is_some_and(|it| it == "class")).collect()
}

#[test]
fn listings_match_the_jdk_and_damage_never_panics() {
    let (jdk, folder) = (Jdk::find(None).unwrap_or_else(|error| panic!("{error}")), tempfile::tempdir().unwrap());
    let files = samples(&jdk, folder.path());
    assert!(files.len() > 50);
    let mut options = Options::default();
    for flags in ["-package", "-s", "-c -p", "-protected -c -l -s -constants", "-v -p"] {
        options = Options::default();
        assert!(flags.split(' ').all(|flag| options.set(flag)));
        let mut javap = Command::new(jdk.tool("javap"));
        let theirs =
            javap.arg("-J-Dstdout.encoding=UTF-8").args(flags.split(' ')).args(&files).output().unwrap().stdout;
        let list = |path: &PathBuf| listing(&std::fs::read(path).unwrap(), path.to_str().unwrap(), options).unwrap();
        let (ours, theirs) = (files.iter().map(list).collect::<String>(), String::from_utf8(theirs).unwrap());
        let is_content =
            |line: &&str| !["  Last modified", "  SHA-256", "  size "].iter().any(|detail| line.starts_with(detail));
        let [ours, theirs] = [&ours, &theirs].map(|text| text.lines().filter(is_content).collect::<Vec<_>>());
        std::iter::zip(&ours, &theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs, "{flags}"));
        assert_eq!(ours.len(), theirs.len());
    }
    let bytes = std::fs::read(folder.path().join("A.class")).unwrap();
    let damaged = (0..bytes.len())
        .flat_map(|at| [1, 0x80].map(|bit| [&bytes[..at], &[bytes[at] ^ bit], &bytes[at + 1..]].concat()));
    assert!(damaged.filter(|bytes| listing(bytes, "", options).is_err()).count() > 1000);
}
