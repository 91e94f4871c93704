//! The targets that boot the VM have to stand in for `libjvm.so`.

fn main() {
    ijen_link::pose_as_libjvm();
    println!("cargo::rustc-check-cfg=cfg(fuzzing)");
}
