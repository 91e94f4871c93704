//! The tags with which a test of OpenJDK's `jtreg` says how it is built and run.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use regex_lite::Regex;

use super::{Settings, files};

/// Marks the top of a test suite, and holds its properties.
const SUITE_FILE: &str = "TEST.ROOT";

/// Flags that contain one of these say when and by whom code is compiled, which is what a mode is there to say.
const TIER_FLAGS: [&str; 10] = [
    "-Xint",
    "-Xcomp",
    "-Xmixed",
    "-Xbatch",
    "BackgroundCompilation",
    "Tier",
    "CompileThreshold",
    "CompilationMode",
    "CompileOnly",
    "compileonly",
];

/// One `@run` of a class's `main` method.
pub struct Action {
    pub settings: Settings,
    /// Where `@library` says that further sources are.
    libraries: Vec<String>,
    /// The sources that the tags name, relative to the test's folder or to a library.
    pub sources: Vec<String>,
}

/// The actions of all comments that start with `@test`. Without a `@run`, a test runs `own_class`.
pub fn actions(source: &str, own_class: &str) -> Vec<Action> {
    static DESCRIPTION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?s)/\*[\s*]*(@test\b.*?)\*/").unwrap());
    DESCRIPTION.captures_iter(source).flat_map(|comment| described_actions(&tags(&comment[1]), own_class)).collect()
}

/// Each tag followed by its words, which may go on over several lines.
fn tags(comment: &str) -> Vec<Vec<&str>> {
    let lines = comment.lines().map(|line| line.trim_start().trim_start_matches('*'));
    let words: Vec<&str> = lines.flat_map(str::split_whitespace).collect();
    words.chunk_by(|_, next| !next.starts_with('@')).map(<[_]>::to_vec).collect()
}

fn described_actions(tags: &[Vec<&str>], own_class: &str) -> Vec<Action> {
    let (mut flags, mut libraries, mut sources, mut runs) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for tag in tags {
        match tag[..] {
            ["@library", ref paths @ ..] => libraries.extend(paths.iter().map(|&path| path.to_owned())),
            ["@modules", ref modules @ ..] => flags.extend(modules.iter().flat_map(|module| module_flags(module))),
            ["@enablePreview"] | ["@enablePreview", "true"] => flags.push("--enable-preview".to_owned()),
            ["@build", ref classes @ ..] | ["@run", "build", ref classes @ ..] => {
                sources.extend(classes.iter().map(|class| source_of(class)));
            }
            ["@compile", ref words @ ..] | ["@run", "compile", ref words @ ..] => {
                sources.extend(words.iter().filter(|word| word.ends_with(".java")).map(|&file| file.to_owned()));
            }
            ["@run", kind, ref words @ ..] => runs.push((kind, words)),
            _ => {}
        }
    }
    let implicit = [own_class];
    if runs.is_empty() {
        runs.push(("main", &implicit));
    }
    let action = |(kind, words): (&str, &[&str])| {
        let mut settings = run_settings(kind, words, own_class)?;
        settings.flags.splice(0..0, flags.iter().cloned());
        let sources = sources.iter().cloned().chain(settings.main.as_deref().map(source_of)).collect();
        Some(Action { settings, libraries: libraries.clone(), sources })
    };
    runs.into_iter().filter_map(action).collect()
}

/// The flags for `module`, `module/package`, `module/package:open` or `module/package:+open`.
fn module_flags(word: &str) -> Vec<String> {
    let (package, access) = word.split_once(':').unwrap_or((word, ""));
    let module = package.split('/').next().unwrap_or(package);
    let mut flags = Vec::new();
    if module != "java.base" {
        flags.push(format!("--add-modules={module}"));
    }
    if package != module && access != "open" {
        flags.push(format!("--add-exports={package}=ALL-UNNAMED"));
    }
    if access.ends_with("open") {
        flags.push(format!("--add-opens={package}=ALL-UNNAMED"));
    }
    flags
}

fn source_of(class: &str) -> String {
    format!("{}.java", class.split('$').next().unwrap_or(class).replace('.', "/"))
}

/// What jtreg allows a test that names no time.
const USUAL_TIMEOUT_SECONDS: u64 = 120;

/// Reads `main/othervm/timeout=60 FLAGS CLASS ARGUMENTS`. Other kinds of action, such as `junit`, call no `main`.
fn run_settings(kind: &str, words: &[&str], own_class: &str) -> Option<Settings> {
    let mut options = kind.split('/');
    let judges_itself = match options.next()? {
        "main" => false,
        // A driver starts other JVMs and prints what it finds out about them.
        "driver" => true,
        _ => return None,
    };
    let timeout_seconds = options.find_map(|option| option.strip_prefix("timeout=")?.parse().ok());
    let mut settings = Settings {
        timeout_seconds,
        reference_seconds: Some(USUAL_TIMEOUT_SECONDS),
        judges_itself,
        ..Settings::default()
    };
    let mut words = words.iter().map(|word| word.replace("${test.main.class}", own_class));
    while let Some(word) = words.next() {
        if !word.starts_with('-') {
            settings.main = Some(word);
            settings.args = words.collect();
            return Some(settings);
        }
        if word.starts_with("--add-") && !word.contains('=') {
            settings.flags.push(format!("{word}={}", words.next()?));
        } else if word.starts_with("-X") && TIER_FLAGS.iter().any(|part| word.contains(part)) {
            settings.tier_flags.push(word);
        } else {
            settings.flags.push(word);
        }
    }
    None
}

impl Action {
    /// The folders of its libraries. One that starts with a slash is in the suite, or in one of its external roots.
    pub fn library_folders(&self, test_folder: &Path) -> Result<Vec<PathBuf>> {
        let mut roots = Vec::new();
        if let Some(suite) = test_folder.ancestors().find(|folder| folder.join(SUITE_FILE).is_file()) {
            let properties = files::decode(&files::read(&suite.join(SUITE_FILE))?);
            let external = properties.lines().filter_map(|line| line.strip_prefix("external.lib.roots"));
            let external = external.flat_map(|value| value.trim_start_matches([' ', '=']).split_whitespace());
            roots.push(suite.to_owned());
            roots.extend(external.map(|root| suite.join(root)));
        }
        let folders = |library: &String| match library.strip_prefix('/') {
            Some(relative) => roots.iter().map(|root| root.join(relative)).collect(),
            None => vec![test_folder.join(library)],
        };
        Ok(self.libraries.iter().flat_map(folders).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_run_of_each_description_is_an_action() {
        let source = "/* Copyright: mail@test.org */
            /**
             * @test id=first
             * @modules java.base/jdk.internal.misc:+open
             *          jdk.incubator.vector
             * @run main/othervm/timeout=300 -Xbatch -Dn=7
             *      --add-opens java.base/java.lang=ALL-UNNAMED -XX:-TieredCompilation a.Other 1 -2
             * @run junit a.Own
             * @run driver ${test.main.class}
             */
            /* @test */";
        let actions = actions(source, "a.Own");
        let mains: Vec<_> = actions.iter().map(|action| action.settings.main.as_deref().unwrap()).collect();
        assert_eq!(mains, ["a.Other", "a.Own", "a.Own"]);
        let first = &actions[0].settings;
        assert_eq!(first.tier_flags, ["-Xbatch", "-XX:-TieredCompilation"]);
        assert_eq!(
            first.flags.join(" "),
            "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED --add-opens=java.base/jdk.internal.misc=ALL-UNNAMED \
             --add-modules=jdk.incubator.vector -Dn=7 --add-opens=java.base/java.lang=ALL-UNNAMED"
        );
        assert_eq!(first.args, ["1", "-2"]);
        assert_eq!(first.timeout_seconds, Some(300));
        assert!(actions[2].settings.flags.is_empty());
    }
}
