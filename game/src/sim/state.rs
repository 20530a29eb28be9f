//! Everything that changes during a match.

use retick::math::{Angle, Circle, Fx, Vec2};
use retick::sim::Blend;
use retick::{Entity, PlayerId, ShotId};
use serde::{Deserialize, Serialize};

use super::{Map, Rules, Team};

/// The world after a tick. Every list is sorted by id.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct State {
    /// The number of the round. The first is 1.
    pub round: u16,
    /// Each team's points in this round.
    pub score: Score,
    /// Who won this round, once it is over.
    pub winner: Option<Team>,
    /// The ticks until the shrines next score or, after a win, until the next round.
    pub countdown: u16,
    /// Kills and deaths. They are kept out of [`Player`], so that a kill, which
    /// only the server can know, does not correct the killer.
    pub standings: Vec<Standing>,
    /// The players, living and dead.
    pub players: Vec<Player>,
    /// The bullets in flight.
    pub bullets: Vec<Bullet>,
    /// The boulders.
    pub boulders: Vec<Boulder>,
    /// The capture points.
    pub shrines: Vec<CapturePoint>,
}

impl State {
    pub(super) fn new(rules: &Rules, map: &Map) -> Self {
        let boulder = |(id, &pos)| Boulder { id, life: 0, pos };
        let shrine = |(id, &pos)| CapturePoint { id, pos, ..CapturePoint::default() };
        Self {
            round: 1,
            countdown: rules.tribute_ticks,
            boulders: (0..=u8::MAX).zip(&map.boulders).map(boulder).collect(),
            shrines: (0..=u8::MAX).zip(&map.shrines).map(shrine).collect(),
            ..Self::default()
        }
    }

    /// The player with this id, if they are in the match.
    pub fn player(&self, id: PlayerId) -> Option<&Player> {
        self.position_of(id).map(|index| &self.players[index])
    }

    /// The player with this id, to change.
    pub fn player_mut(&mut self, id: PlayerId) -> Option<&mut Player> {
        self.position_of(id).map(|index| &mut self.players[index])
    }

    /// The boulder with this id.
    pub fn boulder(&self, id: u8) -> Option<&Boulder> {
        Some(&self.boulders[find(&self.boulders, id, (id, |boulder| boulder.id))?])
    }

    pub(super) fn position_of(&self, id: PlayerId) -> Option<usize> {
        find(&self.players, id.slot(), (id, |player| player.id))
    }
}

/// Where the item with `id` is in a sorted list. Unless some are missing, that is its `usual` place.
#[inline]
fn find<T, K: Ord>(list: &[T], usual: u8, (id, id_of): (K, impl Fn(&T) -> K)) -> Option<usize> {
    match list.get(usize::from(usual)) {
        Some(item) if id_of(item) == id => Some(usual.into()),
        _ => list.binary_search_by_key(&id, id_of).ok(),
    }
}

/// The points of both teams.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Score {
    /// Those of [`Team::Blue`].
    pub blue: u16,
    /// Those of [`Team::Orange`].
    pub orange: u16,
}

impl Score {
    pub(super) fn award(&mut self, team: Team, points: u16) {
        let score = match team {
            Team::Blue => &mut self.blue,
            Team::Orange => &mut self.orange,
        };
        *score = score.saturating_add(points);
    }
}

/// One player's record since they joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Standing {
    /// Whose it is.
    pub player: PlayerId,
    /// How often they landed the last hit.
    pub kills: u16,
    /// How often they died.
    pub deaths: u16,
}

/// A player's body, gun and shield.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Player {
    /// Who it is.
    pub id: PlayerId,
    /// How often they have respawned. It wraps.
    pub life: u16,
    /// The centre of the body. The dead stay where they fell.
    pub pos: Vec2,
    /// Where the gun and the shield point.
    pub aim: Angle,
    /// Zero while dead.
    pub health: u16,
    /// The inputs until a dead player respawns.
    pub respawn_in: u16,
    /// The inputs until the gun can fire again.
    pub cooldown: u16,
    /// The inputs until the gun is cold.
    pub heat: u16,
    /// Whether the gun is locked until it is cold.
    pub overheated: bool,
    /// What the shield has left.
    pub energy: u16,
    /// Whether the shield is up.
    pub shielding: bool,
}

impl Player {
    /// The player's side.
    pub const fn team(&self) -> Team {
        Team::of(self.id)
    }

    /// Whether they have health left.
    pub const fn is_alive(&self) -> bool {
        self.health > 0
    }

    /// Their shape.
    pub const fn body(&self, rules: &Rules) -> Circle {
        Circle::new(self.pos, rules.player_radius)
    }

    /// Whether their shield stops a bullet that flies along `velocity`.
    pub fn shields_against(&self, rules: &Rules, velocity: Vec2) -> bool {
        self.shielding && self.aim.distance((-velocity).angle()) <= rules.shield_half_arc
    }
}

impl Blend for Player {
    fn blend(&self, to: &Self, fraction: Fx) -> Self {
        Self {
            pos: self.pos.blend(&to.pos, fraction),
            aim: self.aim.blend(&to.aim, fraction),
            ..*self
        }
    }
}

/// A shot in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bullet {
    /// Its owner, and the input that fired it.
    pub id: ShotId,
    /// Its centre.
    pub pos: Vec2,
    /// Its motion in one tick.
    pub velocity: Vec2,
    /// The ticks that it has flown, counting the one on which it was fired.
    pub age: u16,
}

impl Bullet {
    /// Its shape.
    pub const fn body(&self, rules: &Rules) -> Circle {
        Circle::new(self.pos, rules.bullet_radius)
    }

    /// Where it was fired from.
    pub fn muzzle(&self) -> Vec2 {
        self.pos - self.velocity * i32::from(self.age)
    }
}

/// Cover that can be pushed. It has no momentum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Boulder {
    /// Its place in [`Map::boulders`].
    pub id: u8,
    /// How often a new round has put it back. It wraps.
    pub life: u16,
    /// Its centre.
    pub pos: Vec2,
}

impl Boulder {
    /// The engine's name for it.
    pub const fn entity(&self) -> Entity {
        Entity::of("boulders", self.id as i64)
    }

    /// Its shape.
    pub const fn body(&self, rules: &Rules) -> Circle {
        Circle::new(self.pos, rules.boulder_radius)
    }
}

impl Blend for Boulder {
    fn blend(&self, to: &Self, fraction: Fx) -> Self {
        Self { pos: self.pos.blend(&to.pos, fraction), ..*self }
    }
}

/// A shrine, and who holds it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CapturePoint {
    /// Its place in [`Map::shrines`].
    pub id: u8,
    /// Its centre, which never changes.
    pub pos: Vec2,
    /// The team that it scores for.
    pub owner: Option<Team>,
    /// The team that is taking it.
    pub claimant: Option<Team>,
    /// How far the claimant has got, in ticks.
    pub progress: u16,
    /// How often it has been taken in the match. It wraps.
    pub captures: u16,
}

impl CapturePoint {
    /// The engine's name for it.
    pub const fn entity(&self) -> Entity {
        Self::entity_of(self.id)
    }

    pub(super) const fn entity_of(id: u8) -> Entity {
        Entity::of("shrines", id as i64)
    }
}
