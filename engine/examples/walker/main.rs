//! Plays the walker in the lab, explains the match and verifies it.
//!
//! `cargo run --example walker -- OUT [OPTION=VALUE …]` takes the options of a
//! scenario, such as `rtt=200` or `lag-comp=off`. `retick OUT` then shows the match.

mod bot;
mod game;

use std::error::Error;
use std::process::ExitCode;

use game::Yard;
use retick::analysis;
use retick::lab::{Lab, Scenario};
use retick::math::Fx;

fn play() -> Result<bool, Box<dyn Error>> {
    let mut args = std::env::args_os().skip(1);
    let folder = args.next().ok_or("give a folder for the replays, then any OPTION=VALUE")?;
    let mut scenario: Scenario = "players = 3\nrtt = 120\njitter = 15\nloss = 5".parse()?;
    for arg in args {
        let pair = arg.to_str().and_then(|arg| arg.split_once('='));
        let (option, value) = pair.ok_or("options are written OPTION=VALUE")?;
        scenario.set(option, value)?;
    }

    let yard = Yard { half_width: Fx::from_int(15) };
    let replay = Lab::new(yard, &scenario, bot::bot).record_to(folder)?;
    let report = analysis::explain(&replay)?;
    println!("{report}\n");

    let mut is_sound = report.desync.is_none();
    for timeline in replay.timelines() {
        let verified = analysis::verify::<Yard>(timeline)?;
        println!("{verified}");
        is_sound &= verified.mismatch.is_none();
    }
    Ok(is_sound)
}

fn main() -> ExitCode {
    match play() {
        Ok(is_sound) => ExitCode::from(u8::from(!is_sound)),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
