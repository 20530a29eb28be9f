//! The `retick` command.

/// A seek makes and frees thousands of records, on which the system's allocator can cost a frame.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    retick_viewer::run_command()
}
