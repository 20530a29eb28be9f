//! What a game in a browser does with the engine. `.ci/web` runs it in Chromium.

#![cfg(target_family = "wasm")]

use retick::math::Rng;
use retick::record::Recording;
use retick::replay::Replay;
use retick::{Tracked, analysis};
use serde::Serialize;
use shrine::Shrine;
use wasm_bindgen::prelude::*;

/// Runs every step of a replay of Shrine again, and gives their number.
///
/// # Errors
/// If the replay cannot be read, or a step gives another result than was recorded.
#[wasm_bindgen]
pub fn verify(name: &str, bytes: Vec<u8>) -> Result<u32, JsError> {
    let mut steps = 0;
    for timeline in Replay::from_bytes([(name, bytes)])?.timelines() {
        let verified = analysis::verify::<Shrine>(timeline)?;
        if let Some(mismatch) = verified.mismatch {
            return Err(JsError::new(&mismatch.to_string()));
        }
        steps += verified.steps as u32;
    }
    Ok(steps)
}

#[derive(Default, Serialize)]
struct Ball {
    x: f32,
    y: f32,
}

/// Plays a few seconds of a ball as the peer in `slot`, and gives the file for the page to offer.
///
/// # Errors
/// If the recording fails.
#[wasm_bindgen]
pub fn record(slot: u8) -> Result<Vec<u8>, JsError> {
    let mut ball = Ball::default();
    let mut recorder = Recording::new("ball", 1, slot).in_memory(&ball)?;
    for tick in 0..300_u16 {
        let pushes = [tick % 3, tick % 5];
        recorder.begin(pushes);
        ball = Ball { x: ball.x + f32::from(pushes[0]), y: ball.y * 0.9 + f32::from(pushes[1]) };
        recorder.end(&ball);
    }
    Ok(recorder.into_bytes()?)
}

#[derive(Serialize)]
struct Storm {
    dice: Rng,
    charge: Tracked<u32>,
}

/// Plays a storm in which the peer in `slot` 1 goes astray on tick 200, and gives its file. With
/// `is_draw` it draws once more from the generator, and else it accesses a tracked field once more.
///
/// # Errors
/// If the recording fails.
#[wasm_bindgen]
pub fn record_storm(slot: u8, is_draw: bool) -> Result<Vec<u8>, JsError> {
    let mut storm = Storm { dice: Rng::new(1), charge: Tracked::new(0) };
    let mut recorder = Recording::new("storm", 1, slot).in_memory(&storm)?;
    for tick in 1..=300 {
        recorder.begin([(), ()]);
        for cloud in 0..40 {
            let _rain = storm.dice.below(6);
            *storm.charge += 1;
            match (slot, tick, cloud, is_draw) {
                (1, 200, 30, true) => _ = storm.dice.next_u32(),
                (1, 200, 30, false) => *storm.charge *= 2,
                _ => {}
            }
        }
        recorder.end(&storm);
    }
    Ok(recorder.into_bytes()?)
}
