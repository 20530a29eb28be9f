//! A player for the lab, who sees only what their own client draws.

use retick::PlayerId;
use retick::math::{Angle, Fx, Rng};
use retick::sim::{Frame, Pilot};

use super::game::{Keys, Yard};

/// Strafes, jumps, and shoots at whoever is nearest.
pub(crate) fn bot(me: PlayerId, seed: u64) -> impl Pilot<Yard> {
    let (mut rng, mut keys) = (Rng::new(seed), Keys::default());
    move |_: &Yard, frame: &Frame<Yard>| {
        let Some(own) = frame.state.walker(me) else { return keys };
        let others = frame.state.walkers.iter().filter(|other| other.id != me);
        let nearest = others.map(|other| other.pos - own.pos).min_by_key(|way| way.length());
        if rng.below(30) == 0 {
            keys.left = rng.below(2) == 0;
            keys.right = !keys.left;
            keys.forward = nearest.is_none_or(|way| way.length() > Fx::from_int(10));
            keys.back = nearest.is_some_and(|way| way.length() < Fx::from_int(5));
            keys.pitch = Angle::from_degrees(rng.below(5) as i32 - 3);
        }
        keys.yaw = nearest.map_or(keys.yaw + Angle::from_degrees(1), |way| way.angle());
        (keys.jump, keys.fire) = (rng.below(120) == 0, rng.below(30) == 0);
        keys
    }
}
