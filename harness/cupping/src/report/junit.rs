//! A run as JUnit XML: a failed test for each finding, a skipped one if it is known, a passed one for each clean mode.

use std::fs;

use super::output::SavedRun;
use super::{escape, table};

pub fn render(run: &SavedRun) -> String {
    let test = |class: &str, name: &str, body: &str| {
        format!("  <testcase classname=\"cupping.{class}\" name=\"{}\">{body}</testcase>\n", escape(name))
    };
    let mut tests = Vec::new();
    for (folder, finding) in &run.findings {
        if finding.known {
            let skipped = format!("<skipped message=\"known: {} cases\"/>", finding.count);
            tests.push(test("findings", &finding.cause.to_string(), &skipped));
            continue;
        }
        let details =
            table::finding(finding, folder) + &fs::read_to_string(folder.join("diff.txt")).unwrap_or_default();
        let message = escape(&finding.first_difference);
        let failure =
            format!("<failure type=\"{}\" message=\"{message}\">{}</failure>", finding.kind, escape(&details));
        tests.push(test("findings", &finding.cause.to_string(), &failure));
    }
    let clean =
        run.summary.modes.keys().filter(|mode| !run.findings.iter().any(|(_, finding)| finding.modes.contains(mode)));
    tests.extend(clean.map(|mode| test("modes", &mode.to_string(), "")));
    let skipped = &run.summary.skipped;
    tests.extend(
        skipped
            .iter()
            .map(|case| test("skipped", &case.case, &format!("<skipped message=\"{}\"/>", escape(&case.reason)))),
    );
    let known = run.findings.iter().filter(|(_, finding)| finding.known).count();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
         <testsuite name=\"cupping\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\" time=\"{:.1}\">\n{}</testsuite>\n",
        tests.len(),
        run.findings.len() - known,
        skipped.len() + known,
        run.summary.seconds,
        tests.concat()
    )
}
