//! The `cupping` command.

use cupping::engine::fork_heap::ForkHeap;

#[global_allocator]
static ALLOCATOR: ForkHeap = ForkHeap;

fn main() -> std::process::ExitCode {
    cupping::cli::main()
}
