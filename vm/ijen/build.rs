//! The launcher and the tests boot the VM.

fn main() {
    ijen_link::pose_as_libjvm();
}
