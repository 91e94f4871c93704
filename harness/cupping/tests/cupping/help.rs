//! What each command says about itself.

use crate::support::Sandbox;

#[test]
fn every_command_has_an_example_and_a_version() {
    let sandbox = Sandbox::new();
    let overview = sandbox.cupping("--help").exits(0).says("Example:\n  cupping ").text;
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<&str> = listed.filter_map(|line| line.split_whitespace().next()).collect();
    assert!(commands.contains(&"fuzz"), "{overview}");
    for command in commands.into_iter().filter(|&command| command != "help").chain(["ijen javap"]) {
        let help = sandbox.cupping(&format!("{command} --help")).exits(0).text;
        assert!(
            help.split_once("Example").is_some_and(|(_, example)| example.contains(&format!(" {command} "))),
            "{help}"
        );
        sandbox.cupping(&format!("{command} --version")).exits(0).says(env!("CARGO_PKG_VERSION"));
    }
}
