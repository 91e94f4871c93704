//! What the VM takes beside the heap, and what it does when a limit is reached.

use std::process::Command;

use crate::support::{agree, ijen, output, summary};

fn number(arguments: &str) -> usize {
    output(arguments).trim().parse().unwrap()
}

#[test]
fn memory_is_writable_only_while_it_is_needed() {
    let mebibytes = number("-Xmx20g Footprint writable");
    assert!(mebibytes < 300, "{mebibytes} MiB");
}

fn assert_output_under(limit: &str, case: &str, expected: &str) {
    let template = ijen();
    let mut shell = Command::new("sh");
    shell.current_dir(template.get_current_dir().unwrap());
    shell.envs(template.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell.args(["-c", &format!("{limit} && exec \"$0\" Footprint {case}")]).arg(template.get_program());
    assert_eq!(summary(shell.output().unwrap()), (Some(0), expected.into(), String::new()));
}

#[test]
fn a_limit_on_data_or_addresses_ends_in_an_error_that_can_be_caught() {
    for limit in ["ulimit -d 400000", "ulimit -v 3145728"] {
        assert_output_under(limit, "fill", "1.000: Java heap space\n");
    }
}

#[test]
fn tables_of_interfaces_and_of_arrays_ask_for_their_room() {
    assert_output_under("ulimit -d 400000", "tables", "Metaspace\nMetaspace\n");
}

#[test]
fn full_metadata_is_an_error_that_can_be_caught_and_unloading_ends() {
    assert_eq!(output("Footprint metadata"), "Metaspace\nran 10\n");
    agree(0, &["-XX:MaxMetaspaceSize=32m", "Footprint", "metadata"]);
}

#[test]
fn loaders_that_define_nothing_are_freed() {
    let growth = number("-Xmx256m Footprint loaders");
    assert!(growth < 150, "{growth} MiB");
}

#[test]
fn a_thread_takes_two_mappings() {
    assert_eq!(number("Footprint threads"), 2);
}
