//! A player for the lab, who sees only what their own client draws.

use retick::math::{Angle, Fx, Rng};
use retick::sim::{Chat, Effect, Envelope, Frame, Pilot};

use super::game::{Event, Keys, Loadout, Yard};

/// Strafes, jumps, and shoots at whoever is nearest. With nobody in sight it pushes the crate.
pub(crate) struct Bot {
    rng: Rng,
    keys: Keys,
    has_seen_a_hit: bool,
}

impl Bot {
    pub(crate) fn new(seed: u64) -> Self {
        Self { rng: Rng::new(seed), keys: Keys::default(), has_seen_a_hit: false }
    }
}

impl Pilot<Yard> for Bot {
    fn act(&mut self, _: &Yard, frame: &Frame<Yard>) -> Keys {
        let (Self { rng, keys, .. }, world) = (self, &frame.state);
        let Some(own) = world.walker(frame.me) else { return *keys };
        let others = world.walkers.iter().filter(|other| other.id != frame.me);
        let nearest = others.map(|other| other.eye() - own.eye()).min_by_key(|way| way.length());
        if rng.below(30) == 0 {
            keys.left = nearest.is_some() && rng.below(2) == 0;
            keys.right = !keys.left && (nearest.is_some() || rng.below(3) == 0);
            keys.forward = nearest.is_none_or(|way| way.length() > Fx::from_int(10));
            keys.back = nearest.is_some_and(|way| way.length() < Fx::from_int(5));
        }
        (keys.yaw, keys.pitch) = nearest.unwrap_or(world.cargo.pos - own.eye()).angles();
        (keys.jump, keys.fire) = (rng.below(120) == 0, nearest.is_some() && rng.below(30) == 0);
        if keys.fire {
            keys.pitch += Angle::from_degrees(rng.below(13) as i32 - 6);
        }
        *keys
    }

    fn notice(&mut self, effect: Effect<Event>) {
        self.has_seen_a_hit |= matches!(effect, Effect::Play(_));
    }

    fn greeting(&mut self) -> Option<Envelope> {
        Envelope::new(&Loadout { rounds: 30 + self.rng.below(30) as u8 }).ok()
    }

    fn speak(&mut self) -> Option<Envelope> {
        let lines = ["Nice shot.", "That went through the wall!", "Who has the crate?"];
        let speaks = std::mem::take(&mut self.has_seen_a_hit) && self.rng.below(6) == 0;
        speaks.then(|| Chat::new(lines[self.rng.below(3) as usize]).into())
    }
}
