//! `cupping calibrate`, with stand-ins for the build that has the faults.

use std::os::unix::fs::PermissionsExt;

use crate::support::{CUPPING, Sandbox, faulty_target};

/// A build in which `p.loud` changes what a program prints, `p.quiet` changes nothing, and `p.old` is always on.
fn sandbox_with_a_build() -> Sandbox {
    let sandbox = Sandbox::new();
    let fault = |name| format!("fault {name}\nin vm/lib.rs\n- {name}\n+ FAULT\n");
    sandbox.write("set.faults", ["p.loud", "p.quiet", "p.old", "p.absent"].map(fault).concat());
    sandbox.program(
        "Loud",
        r#"System.out.println(Boolean.getBoolean("faulty") && "p.loud".equals(System.getenv("IJEN_FAULTS")));"#,
    );
    sandbox.program("Old", r#"System.out.println(Boolean.getBoolean("faulty"));"#);
    let check = format!("--no-reduce --out \"$6\" {}", faulty_target());
    let script = format!(
        r#"#!/bin/sh
case "$1 $IJEN_FAULTS" in
"fuzz p.loud") exec '{CUPPING}' check Loud.java {check} ;;
"fuzz p.old") exec '{CUPPING}' check Old.java {check} ;;
"fuzz p.quiet") exec '{CUPPING}' "$@" --gen bytecode --modes interp ;;
*) exec '{CUPPING}' "$@" ;;
esac
"#
    );
    sandbox.write("planted", script);
    std::fs::set_permissions(sandbox.path("planted"), PermissionsExt::from_mode(0o755)).unwrap();
    sandbox
}

#[test]
fn a_fault_is_found_only_if_its_finding_goes_with_it() {
    let sandbox = sandbox_with_a_build();
    let calibrate =
        |arguments: &str| sandbox.cupping(&format!("calibrate {arguments} --cupping planted --faults set.faults"));
    calibrate("p.loud p.old").exits(1).says("p.loud  found").says("p.old   REAL BUG").says("1 of 2 found");
    calibrate("p.quiet --cpu 500ms --out kept").exits(1).says("p.quiet  SURVIVED");
    assert_eq!(sandbox.json("kept/p.quiet/summary.json")["finished"], true);

    calibrate("p.quiet --out kept").exits(2).says("kept is not empty");
    calibrate("p.absent").exits(2).says("was built without the fault p.absent");
    calibrate("p.loud,p.lod").exits(2).says("there is no fault `p.lod`");
    sandbox.cupping("calibrate").exits(2).says("run this in a checkout");
}
