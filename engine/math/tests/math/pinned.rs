//! What replays rely on, bit for bit.

use retick_math::{Angle, Circle, Fx, Rng, Segment, Vec2};

#[test]
fn values_serialise_as_their_bits() {
    let value = (Circle::new(Vec2::from_ints(1, -2), Fx::HALF), Angle::HALF, Rng::new(7));
    let json = r#"[{"center":{"x":65536,"y":-131072},"radius":32768},32768,{"state":7}]"#;
    assert_eq!(serde_json::to_string(&value).unwrap(), json);
    assert_eq!(value, serde_json::from_str(json).unwrap());
    assert_eq!(value, postcard::from_bytes(&postcard::to_stdvec(&value).unwrap()).unwrap());
}

/// A change to any of these stops old replays from re-simulating.
#[test]
fn results_are_pinned() {
    assert_eq!(Fx::ratio(-1, 3).to_bits(), -21_845);
    assert_eq!(Fx::from_int(2).sqrt().to_bits(), 92_681);
    assert_eq!(Angle::from_degrees(45).sin().to_bits(), 46_341);
    assert_eq!(Vec2::from_ints(3, 4).angle().to_bits(), 9_672);
    assert_eq!(Rng::new(0).next_u64(), 0xE220_A839_7B1D_CDAF);

    let mut results = Vec::new();
    for key in 0..2_000 {
        let mut rng = Rng::keyed(1, &[key]);
        let limit = Fx::from_bits(i32::MAX >> rng.below(24));
        let [a, b, c, d] =
            [(); 4].map(|()| Vec2::new(rng.between(-limit, limit), rng.between(-limit, limit)));
        let (circle, wall, angle) = (Circle::new(a, d.x / 2), Segment::new(b, c), rng.angle());
        let sweeps = [circle.sweep_segment(d, wall), circle.sweep_circle(d, Circle::new(b, c.x))];
        let values = (
            [a.x * b.x, a.x / b.x, a.x.sqrt(), a.length(), a.dot(b), a.cross(b)],
            [angle.direction(), a.rotated(angle), a.with_length(b.x), a.lerp(b, c.x)],
            (a.angle(), angle.lerp(b.angle(), c.x), rng.chance(Fx::HALF)),
            (wall.closest_point(a), wall.crossing(Segment::new(a, d))),
            sweeps.map(|sweep| sweep.map(|hit| (hit.time, hit.normal))),
        );
        results.extend(postcard::to_stdvec(&values).unwrap());
    }
    assert_eq!(xxhash_rust::xxh3::xxh3_64(&results), 0xF2FE_3F48_959D_CC28);
}
