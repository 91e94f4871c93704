//! The JDK's libraries have to find their `libjvm.so` in the `cupping` executable.

fn main() {
    ijen_link::pose_as_libjvm();
}
