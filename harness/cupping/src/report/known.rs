//! The file of `--known`: the signatures of findings that nobody needs to look at again.

use std::path::Path;

use anyhow::Result;
use ijen::PASS_NAMES;

use super::finding::Finding;
use crate::case::files;
use crate::compare::rules::Kind;
use crate::triage::cause::USING;

/// What the commands say about `--known`.
pub const HELP: &str = "Findings that do not count as failures: one signature on each line, as summary.json has them; \
                        `*` at the end matches anything, and `#` starts a comment";

#[derive(Default)]
pub struct Known(Vec<String>);

impl Known {
    pub fn read(file: Option<&Path>) -> Result<Known> {
        Ok(Known::parse(&files::decode(&file.map(files::read).transpose()?.unwrap_or_default())))
    }

    fn parse(text: &str) -> Known {
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        // A program's name may hold a `#`, so a line counts both with and without what follows one.
        let readings = lines.flat_map(|line| line.match_indices('#').map(|(at, _)| &line[..at]).chain([line]));
        Known(readings.map(|line| line.trim_end().to_owned()).collect())
    }

    pub fn lists(&self, signature: &str) -> bool {
        self.0.iter().any(|line| line.strip_suffix('*').map_or(line == signature, |start| signature.starts_with(start)))
    }

    /// The passes of ijen in which a failure of this kind is listed.
    pub fn passes(&self, kind: Kind) -> Vec<&'static str> {
        PASS_NAMES.iter().copied().filter(|pass| self.lists(&format!("{kind} in pass {pass}"))).collect()
    }

    /// Marks the finding of one case if it is listed. A line that names operations holds for a case that has them all,
    /// since only a reduction could tell more.
    pub fn recognize(&self, finding: &mut Finding) {
        let signature = finding.cause.to_string();
        finding.known = self.lists(&signature);
        if finding.known {
            return;
        }
        let finer = self.0.iter().filter_map(|line| line.strip_prefix(&signature)?.strip_prefix(USING));
        let mut finer = finer.map(|names| names.split(", ").map(str::to_owned).collect::<Vec<_>>());
        if let Some(names) = finer.find(|names| names.iter().all(|name| finding.shared_operations.contains(name))) {
            (finding.cause.operations, finding.known) = (names, true);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_is_known_for_one_kind_of_failure() {
        let known = Known::parse("wrong-output in pass peel\nhang in pass un*\n");
        assert_eq!(known.passes(Kind::WrongOutput), ["peel"]);
        assert_eq!(known.passes(Kind::Hang), ["unswitch", "unroll"]);
    }

    #[test]
    fn comments_and_blank_lines_list_nothing() {
        let known =
            Known::parse("# *\r\n\r\n  crash (a) \t# fixed in 26 *\r\nhang*  # all\nwrong-output with #1.java\n");
        for signature in ["crash (a)", "hang in C2", "wrong-output with #1.java"] {
            assert!(known.lists(signature), "{signature}");
        }
        assert!(!known.lists("crash (a) in C2") && !known.lists(""));
    }
}
