//! Two machines share a generator, and one rolls it once more. The files alone name that line.
//!
//! ```text
//! cargo run --release -p retick --example extra_roll
//! ```

use retick::replay::Replay;
use retick_record::{Recording, Tracked};

#[derive(Default, serde::Serialize)]
struct Battle {
    dice: Tracked<u32>,
    damage: u32,
}

fn roll(dice: &mut u32) -> u32 {
    *dice = dice.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
    *dice >> 28
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    for slot in 0..2 {
        let mut battle = Battle::default();
        let mut recorder = Recording::new("battle", 1, slot).create(&folder, &battle)?;
        for tick in 1..=300 {
            recorder.begin([(), ()]);
            for unit in 0..400 {
                battle.damage += roll(&mut battle.dice);
                // The bug: one player selects a unit, whose marker flickers by the game's dice.
                if slot == 1 && tick == 200 && unit == 321 {
                    let _flicker = roll(&mut battle.dice);
                }
            }
            recorder.end(&battle);
        }
        recorder.finish()?;
    }
    println!("{}", retick::analysis::explain(&Replay::open(&folder)?)?);
    Ok(())
}
