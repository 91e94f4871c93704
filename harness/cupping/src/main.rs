//! The `cupping` command.

fn main() -> std::process::ExitCode {
    cupping::cli::main()
}
