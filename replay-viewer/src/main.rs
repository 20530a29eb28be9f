//! The `retick` command.

fn main() -> std::process::ExitCode {
    retick_viewer::run_command()
}
