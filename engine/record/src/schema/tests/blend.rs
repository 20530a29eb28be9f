//! What a client draws is what the server rewinds to.

use serde::{Deserialize, Serialize};

use crate::math::{Angle, Fx, Rng, Vec2};
use crate::schema::{Hints, Schema};
use crate::sim::{Blend, Seen};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Body {
    id: u32,
    life: u32,
    pos: Vec2,
    aim: Angle,
}

impl Blend for Body {
    fn blend(&self, to: &Self, fraction: Fx) -> Self {
        let (pos, aim) = (self.pos.blend(&to.pos, fraction), self.aim.blend(&to.aim, fraction));
        Self { pos, aim, ..*self }
    }
}

fn bodies(rng: &mut Rng) -> Vec<Body> {
    let body = |id| {
        let [x, y] = [(); 2].map(|()| Fx::from_bits(rng.next_u32() as i32 >> rng.below(32)));
        let body = Body { id, life: rng.below(2), pos: Vec2::new(x, y), aim: rng.angle() };
        (rng.below(4) != 0).then_some(body)
    };
    (0..6).filter_map(body).collect()
}

#[test]
fn a_blend_agrees_with_what_a_step_sees() {
    let schema = Schema::of::<Vec<Body>>(&Hints::new().entities("").life("[].life")).unwrap();
    for seed in 0..256 {
        let mut rng = Rng::new(seed);
        let (from, to) = (bodies(&mut rng), bodies(&mut rng));
        let fraction = Fx::ratio(seed as i32, 256);
        let seen = Seen { from: &from, to: &to, fraction };
        let find = |id| seen.entity(|all| all.iter().find(|body| body.id == id), |body| body.life);
        let [from, to] = [&from, &to].map(|state| schema.flatten(state).unwrap());
        let drawn: Vec<Body> = schema.restore(&schema.blend(&from, &to, fraction)).unwrap();
        assert_eq!(drawn, (0..6).filter_map(find).collect::<Vec<_>>(), "seed {seed}");
    }
}
