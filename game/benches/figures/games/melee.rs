//! Matches of Super Smash Bros. Melee that people played, from replays that hold their numbers.

use std::path::Path;

use retick::replay::Replay;
use retick::schema::Hints;
use serde::{Deserialize, Serialize};

use super::Played;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Pad {
    stick: [f32; 2],
    c_stick: [f32; 2],
    trigger: f32,
    buttons: u32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Fighter {
    id: u8,
    character: u8,
    action: u16,
    x: f32,
    y: f32,
    facing: f32,
    percent: f32,
    shield: f32,
    last_attack: u8,
    combo: u8,
    last_hit_by: u8,
    stocks: u8,
    action_age: f32,
    flags: [u8; 5],
    misc: f32,
    airborne: u8,
    ground: u16,
    jumps: u8,
    l_cancel: u8,
    hurtbox: u8,
    speeds: [f32; 5],
}

#[derive(Clone, Serialize, Deserialize)]
struct Item {
    id: u32,
    kind: u16,
    state: u8,
    facing: f32,
    speed: [f32; 2],
    x: f32,
    y: f32,
    damage: u16,
    timer: f32,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Frame {
    seed: u32,
    fighters: Vec<Fighter>,
    items: Vec<Item>,
}

pub(crate) fn real_match(path: &Path) -> Played<Pad, Frame> {
    let (replay, mut ticks) = (Replay::open(path).unwrap(), Vec::new());
    let header = replay.header();
    for chunk in replay.timelines()[0].chunks().map(Result::unwrap) {
        if ticks.is_empty() {
            ticks.push((Vec::new(), header.state.restore(&chunk.snapshots[0].state).unwrap()));
        }
        for version in chunk.versions {
            let pads = version.commands.inputs.iter().map(|pad| header.input.restore(&pad.input));
            let state = header.state.restore(&version.outcome.unwrap().state).unwrap();
            ticks.push((pads.map(Result::unwrap).collect(), state));
        }
    }
    Played::new(Hints::new().entities("fighters").entities("items"), ticks)
}
