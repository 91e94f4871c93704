//! Finds an installed JDK whose class library `ijen` can run.
//!
//! A JDK is recognized by its `release` file, so nothing is executed to learn its version.

#![forbid(unsafe_code)]

use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

/// The feature release whose class library the VM supports.
pub const SUPPORTED_RELEASE: u32 = 25;

const HOW_TO_INSTALL: &str = "Install one, for example with one of
  sudo apt install openjdk-25-jdk-headless
  conda install -c conda-forge openjdk=25
  sdk install java 25-tem
or name an installed one with --jdk DIR or JAVA_HOME.";

/// An installed JDK.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Jdk {
    home: PathBuf,
    version: String,
}

/// Why no JDK can be used.
#[derive(Debug, thiserror::Error)]
pub enum JdkError {
    #[error("{} is not a JDK: it lacks a `release` file with a version, or `lib/modules`", .0.display())]
    NotAJdk(PathBuf),
    #[error("{0} is not supported: JDK {SUPPORTED_RELEASE} is needed.\n{HOW_TO_INSTALL}")]
    Unsupported(Jdk),
    #[error("no JDK {SUPPORTED_RELEASE} was found.\n{}{HOW_TO_INSTALL}", list_others(.0))]
    NotFound(Vec<Jdk>),
}

fn list_others(others: &[Jdk]) -> String {
    others.iter().map(|jdk| format!("Found, but not supported: {jdk}\n")).collect()
}

impl Jdk {
    /// The JDK in `explicit` if given; otherwise the first supported one among `JAVA_HOME`, the `java` commands on
    /// `PATH` and the usual install folders.
    pub fn find(explicit: Option<&Path>) -> Result<Jdk, JdkError> {
        let Some(folder) = explicit else { return first_supported(candidates()) };
        let jdk = Jdk::at(folder).ok_or_else(|| JdkError::NotAJdk(folder.to_owned()))?;
        if jdk.is_supported() { Ok(jdk) } else { Err(JdkError::Unsupported(jdk)) }
    }

    /// The JDK's root folder, with links resolved.
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// The version, such as `25.0.3`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The path of a command such as `java` or `javac`.
    pub fn tool(&self, name: &str) -> PathBuf {
        self.home.join("bin").join(name)
    }

    /// Conda keeps the JDK in `lib/jvm` under the environment's prefix, which is what its users know.
    fn at(folder: &Path) -> Option<Jdk> {
        Jdk::read(folder).or_else(|| Jdk::read(&folder.join("lib/jvm")))
    }

    fn read(folder: &Path) -> Option<Jdk> {
        let release = fs::read_to_string(folder.join("release")).ok()?;
        let version = release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION="))?;
        let jdk = Jdk { home: folder.canonicalize().ok()?, version: version.trim().trim_matches('"').to_owned() };
        (!jdk.is_supported() || jdk.home.join("lib/modules").is_file()).then_some(jdk)
    }

    fn is_supported(&self) -> bool {
        let feature = self.version.split(|c: char| !c.is_ascii_digit()).next();
        feature.and_then(|digits| digits.parse().ok()) == Some(SUPPORTED_RELEASE)
    }
}

impl fmt::Display for Jdk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "JDK {} at {}", self.version, self.home.display())
    }
}

fn first_supported(folders: impl Iterator<Item = PathBuf>) -> Result<Jdk, JdkError> {
    let mut others = Vec::new();
    for jdk in folders.filter_map(|folder| Jdk::at(&folder)) {
        if jdk.is_supported() {
            return Ok(jdk);
        }
        if !others.contains(&jdk) {
            others.push(jdk);
        }
    }
    Err(JdkError::NotFound(others))
}

/// Folders that may hold a JDK, in order of preference. Lazy, because every start of the VM pays for the search.
fn candidates() -> impl Iterator<Item = PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let on_path = path.into_iter().map(|bin| bin.join("java")).filter(|java| java.exists()).filter_map(|java| {
        let java = java.canonicalize().ok()?;
        Some(java.parent()?.parent()?.to_owned())
    });

    let system = ["/usr/lib/jvm", "/usr/lib64/jvm", "/usr/java", "/opt/java", "/opt"].map(PathBuf::from);
    let personal = [".sdkman/candidates/java", ".jdks", ".conda/envs", "miniforge3/envs", "micromamba/envs"]
        .into_iter()
        .filter_map(|folder| Some(env::home_dir()?.join(folder)));
    let managed = [("SDKMAN_DIR", "candidates/java"), ("MAMBA_ROOT_PREFIX", "envs")]
        .into_iter()
        .filter_map(move |(root, folder)| Some(variable(root)?.join(folder)));
    let installed = system.into_iter().chain(managed).chain(personal).flat_map(|parent| newest_first(&parent));

    variable("JAVA_HOME").into_iter().chain(on_path).chain(variable("CONDA_PREFIX")).chain(installed)
}

fn newest_first(parent: &Path) -> Vec<PathBuf> {
    let mut folders: Vec<_> = fs::read_dir(parent).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    folders.sort_by(|a, b| b.cmp(a));
    folders
}

#[cfg(test)]
mod tests {
    use super::*;

    fn install(folder: PathBuf, version: &str) -> PathBuf {
        fs::create_dir_all(folder.join("lib")).unwrap();
        fs::write(folder.join("lib/modules"), "").unwrap();
        fs::write(folder.join("release"), format!("IMPLEMENTOR=\"x\"\r\nJAVA_VERSION=\"{version}\"\r\n")).unwrap();
        folder
    }

    #[test]
    fn skips_other_releases() {
        let root = tempfile::tempdir().unwrap();
        let folders = ["17.0.2", "250", "25-ea", "25.0.1"].map(|version| install(root.path().join(version), version));
        assert_eq!(first_supported(folders.into_iter()).unwrap().version(), "25-ea");
    }

    #[test]
    fn lists_each_unsupported_jdk_once_and_says_how_to_install() {
        let root = tempfile::tempdir().unwrap();
        let old = install(root.path().join("old"), "1.8.0_392");
        let message = first_supported([old.clone(), root.path().to_owned(), old].into_iter()).unwrap_err().to_string();
        assert_eq!(message.matches("JDK 1.8.0_392 at").count(), 1, "{message}");
        assert!(message.contains("openjdk=25"), "{message}");
    }

    #[test]
    fn an_explicit_folder_is_never_replaced_by_another() {
        let root = tempfile::tempdir().unwrap();
        assert!(matches!(Jdk::find(Some(root.path())), Err(JdkError::NotAJdk(_))));
        install(root.path().join("lib/jvm"), "21.0.1");
        assert!(matches!(Jdk::find(Some(root.path())), Err(JdkError::Unsupported(_))));
    }
}
