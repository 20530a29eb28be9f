//! The walker, with every command that a game gets.
//!
//! `cargo run --example walker --features cli -- simulate --out yard --players 3 --rtt 120`
//! plays a match of bots, and `retick yard` then shows it. `--help` lists the rest.

mod bot;
mod game;

use retick::cli::{Game, Program};

fn main() -> std::process::ExitCode {
    Program::new(Game::new(|_| game::Yard::default(), |_, _, seed| bot::Bot::new(seed))).run()
}
