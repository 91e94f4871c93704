//! What `report.html` says. `ci/pages` tests how it looks.

use regex_lite::Regex;

use crate::support::{Outcome, Sandbox, faulty_target, java};

/// The text of a fact, as a reader would copy it.
fn fact(page: &str, label: &str) -> String {
    let html = Regex::new(&format!("<dt>{label}<dd>(.*?)<dt>")).unwrap().captures(page).unwrap()[1].to_owned();
    Regex::new("<[^>]*>").unwrap().replace_all(&html, "").replace("&#39;", "'")
}

#[test]
fn a_finding_has_flags_that_start_java_a_command_that_repeats_it_and_links_to_its_files() {
    let sandbox = Sandbox::new();
    sandbox.write("a #1.java", r#"class Wrong { void main() { IO.println(Boolean.getBoolean("faulty")); } }"#);
    let flags = "tier1=-Dfaulty=true -XX:+StressGCM '-Dwords=a b'";
    let target = format!("--target-java '{}' --modes tier1 --mode-flags \"{flags}\"", java());
    sandbox.cupping(&format!("check 'a #1.java' --out out --no-reduce {target}")).exits(1);
    sandbox.cupping("report out").exits(0);
    std::fs::rename(sandbox.path("out"), sandbox.path("moved")).unwrap();
    let page = sandbox.read("moved/report.html");

    let show_settings = format!("{} -XshowSettings:properties -version", fact(&page, "flags"));
    Outcome::of(&mut sandbox.command(java(), &show_settings)).exits(0).says("words = a b");
    let mut shell = sandbox.command("sh", "-c");
    Outcome::of(shell.arg(fact(&page, "repeat")).current_dir(sandbox.path("moved"))).exits(1).says("-false\n+true");
    let finding = sandbox.finding("moved", "wrong-output").replace("moved/", "");
    for link in ["diff.txt", "repeat.sh", "original/a%20%231.java"] {
        assert!(page.contains(&format!("<a href=\"{finding}/{link}\">")), "{link}");
    }
}

#[test]
fn a_known_finding_is_shown_as_known_and_not_in_red() {
    let sandbox = Sandbox::new();
    sandbox.program("Wrong", r#"System.out.println(Boolean.getBoolean("faulty"));"#);
    sandbox.cupping(&format!("check Wrong.java --out out --no-reduce {}", faulty_target())).exits(1);
    sandbox.cupping("report out").exits(0);
    assert!(sandbox.read("out/report.html").contains("<strong class=bad>1 case"));
    sandbox.write("known", "wrong-output*\n");
    sandbox.cupping("report out --known known").exits(0);
    let page = sandbox.read("out/report.html");
    assert!(page.contains("<strong class=good>1 case") && page.contains(": 0 findings"), "{page}");
    assert!(page.contains("<h2>Known findings") && !page.contains("<h2>Findings") && page.contains("class=known>"));
}

#[test]
fn an_unfinished_run_is_not_called_good_and_its_holes_show_without_a_click() {
    let sandbox = Sandbox::new();
    sandbox.write("out/summary.json", r#"{"format": 1, "coverage": {"opcode.iadd": 7, "opcode.jsr": 0}}"#);
    sandbox.cupping("report out").exits(0);
    let page = sandbox.read("out/report.html");
    assert!(page.contains("The run did not finish") && !page.contains("class=good"));
    assert!(page.contains("</details><p class=holes><strong class=bad>never:</strong> jsr</p>"), "{page}");
}
