//! The walker, with every command that a game gets.
//!
//! `cargo run --example walker --features cli -- simulate --out yard --players 3 --rtt 120`
//! plays a match of bots, and `retick yard` then shows it. `--help` lists the rest.

mod bot;
mod game;

use retick::cli::{Game, Program};
use retick::math::Fx;

fn main() -> std::process::ExitCode {
    let rules = |_: &_| game::Yard { half_width: Fx::from_int(15) };
    Program::new(Game::new(rules, |_, me, seed| bot::bot(me, seed))).run()
}
