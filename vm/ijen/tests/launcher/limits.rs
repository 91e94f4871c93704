//! What the VM makes of the machine's memory, its processors and the limit on open files.

use std::os::unix::process::CommandExt;

use crate::support::{FOLDER, ijen, output, succeed, summary};

#[test]
fn the_heap_is_a_share_of_memory_and_at_most_28_gib() {
    for (flags, mebibytes) in [
        ("-XX:MaxRAM=2g", 512),
        ("-XX:MaxRAM=2g -XX:MaxRAMPercentage=75", 1536),
        ("-XX:MaxRAM=2g -XX:ErgoHeapSizeLimit=200m", 200),
        ("-XX:MaxRAM=2g -Xms1g", 1024),
        ("-XX:MaxRAM=2g -Xmx100m", 100),
        ("-XX:MaxRAM=300m", 124),
        ("-XX:MaxRAM=100m", 50),
        ("-XX:MaxRAM=100m -XX:MinRAMPercentage=80", 80),
        ("-XX:MaxRAM=1t", 28 << 10),
        ("-Xms31g -Xmx31g", 28 << 10),
    ] {
        assert_eq!(output(&format!("{flags} Flagged heap")), format!("{mebibytes}\n"), "{flags}");
    }
    let initial = output("-XX:MaxRAM=1g -XX:InitialRAMPercentage=12.5 Flagged options InitialHeapSize");
    assert!(initial.starts_with("InitialHeapSize 134217728 "), "{initial}");
}

#[test]
fn the_processors_are_those_of_the_affinity_mask_unless_a_flag_says_otherwise() {
    assert_eq!(output("-XX:ActiveProcessorCount=37 Flagged processors"), "37\n");
    let mut command = ijen();
    // SAFETY: the calls only change the new process, and allocate nothing.
    unsafe {
        command.pre_exec(|| {
            let mut mask = std::mem::zeroed();
            libc::CPU_SET(libc::sched_getcpu() as usize, &mut mask);
            libc::sched_setaffinity(0, size_of_val(&mask), &mask);
            Ok(())
        })
    };
    assert_eq!(summary(command.args(["Flagged", "processors"]).output().unwrap()).1, "1\n");
}

#[test]
fn the_soft_limit_on_open_files_is_raised_to_the_hard_one() {
    let opens_200_files = |flag| {
        let mut command = ijen();
        // SAFETY: the call only changes the new process, and allocates nothing.
        unsafe {
            command.pre_exec(|| {
                libc::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur: 100, rlim_max: 300 });
                Ok(())
            })
        };
        summary(command.args([flag, "Flagged", "files"]).output().unwrap()).1
    };
    assert_eq!([opens_200_files("-Xmixed"), opens_200_files("-XX:-MaxFDLimit")], ["true\n", "false\n"]);
}

#[test]
fn a_closed_standard_stream_does_not_lend_its_number_to_a_file() {
    let mut command = ijen();
    // SAFETY: the call only changes the new process, and allocates nothing.
    unsafe {
        command.pre_exec(|| {
            libc::close(libc::STDOUT_FILENO);
            Ok(())
        })
    };
    succeed(command.args(["-Xlog:gc:closed.log", "Flagged", "heap"]));
    assert_eq!(std::fs::read_to_string(FOLDER.join("closed.log")).unwrap(), "");
}
