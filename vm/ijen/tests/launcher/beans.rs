//! What the management beans say of options, memory and threads.

use crate::support::{agree, ijen, output, summary};

#[test]
fn options_have_their_values_and_origins() {
    let flags = ["-Xmx64m", "-XX:MaxRAMPercentage=40", "-XX:OnError=a", "-XX:OnError=b", "-XX:MinHeapFreeRatio=10"];
    let names = "MaxHeapSize MaxRAMPercentage OnError MinHeapFreeRatio MaxDirectMemorySize ObjectAlignmentInBytes \
        ThreadStackSize TieredStopAtLevel HeapDumpOnOutOfMemoryError HeapDumpPath NativeMemoryTracking MaxMetaspaceSize";
    agree(0, &[&flags[..], &["Flagged", "options"], &names.split(' ').collect::<Vec<_>>()].concat());
    let run =
        ijen().env("JAVA_TOOL_OPTIONS", "-XX:NewRatio=3").args(["Flagged", "options", "NewRatio", "Absent"]).output();
    let (_, out, err) = summary(run.unwrap());
    assert_eq!(out, "NewRatio 3 ENVIRON_VAR false\n");
    assert!(err.contains("IllegalArgumentException: VM option \"Absent\" does not exist"), "{err}");
}

#[test]
fn options_about_the_layout_of_objects_tell_the_truth() {
    let printed =
        output("-XX:-UseCompressedOops -XX:+UseZGC Flagged options UseCompressedOops UseCompactObjectHeaders UseZGC");
    let values: Vec<_> = printed.lines().map(|line| line.split(' ').nth(1).unwrap()).collect();
    assert_eq!(values, ["true", "true", "false"]);
}

#[test]
fn pools_have_use_peaks_and_thresholds() {
    agree(0, &["-XX:+UseSerialGC", "-Xmx256m", "-Xmn16m", "Gauges"]);
}

#[test]
fn threads_count_and_time_their_delays() {
    agree(0, &["Delays"]);
}
