//! Seeded random numbers.

use proptest::prelude::any;
use retick_math::{Angle, Fx, Rng};

use crate::cases::{for_all, fx};

#[test]
fn random_numbers_stay_in_range() {
    for_all((any::<u64>(), fx(), fx()), |(seed, lo, hi)| {
        let mut rng = Rng::new(seed);
        let n = hi.to_bits().cast_unsigned();
        assert!(rng.below(n) < n.max(1));
        let drawn = rng.between(lo, hi);
        assert!(drawn == lo || (lo..hi).contains(&drawn));
        assert!(rng.chance(Fx::ONE) && !rng.chance(Fx::ZERO));
    });
}

#[test]
fn random_numbers_are_unbiased() {
    let assert_a_third = |event: fn(&mut Rng) -> bool| {
        let count = (0..30_000).filter(|&key| event(&mut Rng::keyed(1, &[key, 5]))).count();
        assert!(count.abs_diff(10_000) < 300, "{count}");
    };
    // Without redrawing, scaling gives the first of these half the time and a remainder the second.
    assert_a_third(|rng| rng.below(3 << 30) % 3 == 0);
    assert_a_third(|rng| rng.below(3 << 30) < 1 << 30);
    assert_a_third(|rng| rng.chance(Fx::ratio(1, 3)));
    assert_a_third(|rng| rng.between(-Fx::ONE, Fx::from_int(2)) < Fx::ZERO);
    assert_a_third(|rng| rng.angle() < Angle::from_degrees(120));
}

#[test]
fn every_key_and_its_place_matter() {
    let keys: [&[u64]; 7] = [&[], &[0], &[1], &[0, 0], &[0, 1], &[1, 0], &[1, 1]];
    let draws = (0..2).flat_map(|seed| keys.map(|keys| Rng::keyed(seed, keys).next_u64()));
    assert_eq!(draws.collect::<std::collections::BTreeSet<_>>().len(), 14);
}
