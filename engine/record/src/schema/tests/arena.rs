//! A small game's state, and seeded values of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::math::{Angle, Fx, Rng, Vec2};
use crate::schema::{Entity, Flat, Hints, InputSeq, Path, PlayerId, Schema, ShotId};
use crate::sim::Scope;

pub(super) const ME: PlayerId = PlayerId::new(1);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Arena {
    pub(super) round: u32,
    pub(super) players: Vec<Player>,
    pub(super) things: Things,
    pub(super) weather: Option<Weather>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Things {
    pub(super) shots: Vec<Shot>,
    pub(super) paused: bool,
    pub(super) crates: BTreeMap<u8, Vec2>,
    pub(super) ball: Vec2,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Player {
    pub(super) name: String,
    pub(super) id: PlayerId,
    pub(super) action: Action,
    pub(super) aim: Angle,
    pub(super) pos: Vec2,
    pub(super) items: Vec<u8>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Action {
    #[default]
    Idle,
    Charge(u8),
    Dash {
        to: Vec2,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Shot {
    pub(super) id: ShotId,
    pub(super) pos: Vec2,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
pub(super) enum Weather {
    Calm,
    Wind { speed: Fx },
}

pub(super) fn schema() -> Schema {
    let lists = ["players", "things.shots", "things.crates", "things.ball"];
    let hints = lists.into_iter().fold(Hints::new(), Hints::entities);
    Schema::of::<Arena>(&hints.aim("players[].aim")).unwrap()
}

pub(super) fn path(text: &str) -> Path {
    text.parse().unwrap()
}

pub(super) fn scopes() -> [Scope; 4] {
    let near =
        vec![PlayerId::new(2).into(), Entity::of("things.crates", 1), Entity::of("things.ball", 0)];
    [Scope::All, Scope::own(ME, Vec::new()), Scope::own(ME, near), Scope::Aim(ME)]
}

/// Some of the numbers below `count`, out of order one time in three.
fn some(rng: &mut Rng, count: u8) -> Vec<u8> {
    let mut chosen: Vec<u8> = (0..count).filter(|_| rng.below(4) != 0).collect();
    if rng.below(3) == 0 {
        chosen.sort_by_cached_key(|_| rng.next_u32());
    }
    chosen
}

/// Fields take few values, so that two states share many.
pub(super) fn arena(rng: &mut Rng) -> Arena {
    let point = |rng: &mut Rng| Vec2::from_ints(rng.below(2) as i32, -1);
    let player = |rng: &mut Rng, slot| Player {
        name: "bot".repeat(rng.below(2) as usize * 4),
        id: PlayerId::new(slot),
        action: match rng.below(6) {
            0 => Action::Charge(rng.below(2) as u8),
            1 => Action::Dash { to: point(rng) },
            _ => Action::Idle,
        },
        aim: Angle::from_degrees(rng.below(2) as i32 * 90),
        pos: point(rng),
        items: vec![7; rng.below(2) as usize],
    };
    let shot = |rng: &mut Rng, n: u8| Shot {
        id: ShotId::new(PlayerId::new(n % 3), InputSeq((n / 3).into())),
        pos: point(rng),
    };
    Arena {
        round: rng.below(2),
        players: some(rng, 4).into_iter().map(|slot| player(rng, slot)).collect(),
        things: Things {
            shots: some(rng, 7).into_iter().map(|n| shot(rng, n)).collect(),
            paused: rng.below(2) == 0,
            crates: some(rng, 3).into_iter().map(|id| (id, point(rng))).collect(),
            ball: point(rng),
        },
        weather: match rng.below(3) {
            0 => None,
            1 => Some(Weather::Calm),
            _ => Some(Weather::Wind { speed: point(rng).x }),
        },
    }
}

/// Pairs of states, each with the seed that makes it.
pub(super) fn pairs(schema: &Schema) -> impl Iterator<Item = (u64, Flat, Flat)> {
    (0..400).map(|seed| {
        let mut rng = Rng::new(seed);
        let [a, b] = [(); 2].map(|()| schema.flatten(&arena(&mut rng)).unwrap());
        (seed, a, b)
    })
}

/// A state with default players in these slots.
pub(super) fn with_players(slots: &[u8]) -> Arena {
    let player = |&slot| Player { id: PlayerId::new(slot), ..Player::default() };
    Arena { players: slots.iter().map(player).collect(), ..Arena::default() }
}
