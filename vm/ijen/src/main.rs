//! `ijen`, a stand-in for `java`.

fn main() {
    ijen::main(std::env::args_os().skip(1))
}
