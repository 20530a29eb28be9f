//! What a game in a browser does with the engine. `.ci/web` runs it in Chromium.

#![cfg(target_family = "wasm")]

use retick::analysis;
use retick::record::Recording;
use retick::replay::Replay;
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
