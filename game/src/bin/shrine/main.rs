//! The `shrine` command.

mod demo;
#[cfg(feature = "gui")]
mod window;

use std::process::ExitCode;

use retick::cli::Program;

#[cfg(feature = "gui")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ABOUT: &str =
    "Shrine, a top-down team shooter: the reference game of the Retick rollback engine";
const DEMO: &str =
    "Play a match of bots on a rough network, and open it in the viewer (the default)";

fn main() -> ExitCode {
    let game = shrine::game();
    #[cfg(feature = "gui")]
    let game = game.window(window::Window);
    Program::new(game)
        .about(ABOUT, env!("CARGO_PKG_VERSION"))
        .default_command("demo", DEMO, demo::Demo::run)
        .run()
}
