//! Predicts the paths of the incoming shots that a bot has noticed.

use retick::math::{Angle, Fx, Rng, Segment, Vec2};
use retick::sim::Projectile;

use super::BotView;
use crate::Team;

/// A shot must be this old before a bot can react to it.
const REACTION_MILLIS: u32 = 200;
/// How far ahead a bot follows a shot.
const FORESIGHT_MILLIS: u32 = 600;
const NOTICE_CHANCE: Fx = Fx::ratio(1, 2);
/// Of the shots noticed, the share that a bot would rather block than dodge.
const BLOCK_CHANCE: Fx = Fx::ratio(1, 4);

/// Enemy shots, relative to the bot.
pub(super) struct Threats {
    shots: Vec<Threat>,
    /// How far the bot walks within its foresight.
    walk: Fx,
    /// The gap between centres that feels safe.
    berth: Fx,
}

struct Threat {
    /// Where the shot goes within the bot's foresight.
    path: Segment,
    rather_block: bool,
}

impl Threats {
    pub(super) fn notice(view: &BotView<'_>, incoming: &[Projectile], seed: u64) -> Self {
        let rules = &view.game.rules;
        let foresight = view.inputs(FORESIGHT_MILLIS) as i32;
        let walk = rules.player_step * foresight;
        let berth = (rules.player_radius + rules.bullet_radius) * Fx::ratio(5, 4);
        let notice = |shot: &Projectile| {
            // Keyed by the shot, so that a second glance does not give a second chance.
            let mut rng = Rng::keyed(seed, &[shot.shot.to_bits()]);
            let from = shot.body.center - view.me.pos;
            let path = Segment::new(from, from + shot.velocity * foresight);
            let noticed = rng.chance(NOTICE_CHANCE)
                && path.distance(Vec2::ZERO) < walk + berth
                && view.game.map.is_clear(shot.body, view.me.pos);
            noticed.then(|| Threat { path, rather_block: rng.chance(BLOCK_CHANCE) })
        };
        let hostile = incoming.iter().filter(|shot| {
            Team::of(shot.shot.owner()) != view.me.team()
                && shot.age >= view.inputs(REACTION_MILLIS)
        });
        Self { shots: hostile.filter_map(notice).collect(), walk, berth }
    }

    /// Whether walking along `heading` meets a shot that the bot means to dodge.
    pub(super) fn bar(&self, heading: Vec2) -> bool {
        self.met(heading).any(|threat| !threat.rather_block)
    }

    /// The way to face a shield, if walking along `heading` meets a shot.
    pub(super) fn to_shield(&self, heading: Vec2) -> Option<Angle> {
        self.met(heading).next().map(|threat| (threat.path.from - threat.path.to).angle())
    }

    fn met(&self, heading: Vec2) -> impl Iterator<Item = &Threat> {
        self.shots.iter().filter(move |Threat { path, .. }| {
            Segment::new(path.from, path.to - heading * self.walk).distance(Vec2::ZERO) < self.berth
        })
    }
}
