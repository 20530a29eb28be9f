//! The `retick` command. In a browser, the page starts the viewer.

/// A seek makes and frees thousands of records, on which the system's allocator can cost a frame.
#[cfg(not(target_family = "wasm"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[cfg(not(target_family = "wasm"))]
fn main() -> std::process::ExitCode {
    retick_viewer::run_command()
}

#[cfg(target_family = "wasm")]
fn main() {
    // The library is linked only if it is named.
    use retick_viewer as _;
}
