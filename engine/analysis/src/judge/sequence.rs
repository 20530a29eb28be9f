//! Tells which of two runs left the common way, where their sequences of writes part.
//!
//! If one run has a write more, the other's next write is as different, and yet innocent.

use std::cmp::Reverse;

/// Writes in their order: where each is, and how many were made there in a row.
pub(crate) type Sequence<'a, K> = &'a [(K, u32)];

/// For each of two runs that agree up to these `positions` and then write in different places,
/// whether its write is the odd one. If nothing tells, both are.
pub(crate) fn odd_ones<K: PartialEq>(
    runs: [Sequence<'_, K>; 2],
    positions: [usize; 2],
) -> [bool; 2] {
    let next = |side: usize| runs[side].get(positions[side]).map(|(place, _)| place);
    let rank = |side: usize| {
        let place = next(side)?;
        let [own, other] = [side, 1 - side].map(|run| {
            let there = runs[run].iter().filter(|(known, _)| known == place);
            there.map(|(_, count)| u64::from(*count)).sum::<u64>()
        });
        let mut rest = runs[side][positions[side]..].iter().map(|(later, _)| later);
        let rejoins = rest.find(|later| *later != place) == next(1 - side);
        Some((other == 0, rejoins, own != other, Reverse(own + other)))
    };
    let [one, other] = [0, 1].map(rank);
    [one.is_some() && one >= other, other.is_some() && other >= one]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_odd_write_is_the_one_that_the_other_run_goes_on_without() {
        for (one, other, odd) in [
            ("aamaa", "aaaa", [true, false]),
            ("aaaa", "aaaam", [false, true]),
            // Each machine has a marker for its own army: in two blocks, and by turns.
            ("amamaa", "aaamam", [true, false]),
            ("amaamaama", "aamaamaam", [true, false]),
            ("maamaa", "amaama", [true, false]),
            // The extra roll changes which later ones are critical.
            ("amcaamac", "acacamca", [true, false]),
            // One loop runs once more.
            ("lllbllb", "llbllb", [true, false]),
            ("ab", "ba", [true, true]),
            ("axb", "ayb", [true, true]),
        ] {
            let runs = [one, other].map(|run| Vec::from_iter(run.chars().map(|place| (place, 1))));
            let equal = runs[0].iter().zip(&runs[1]).take_while(|(a, b)| a == b).count();
            assert_eq!(odd_ones([&runs[0], &runs[1]], [equal; 2]), odd, "{one} and {other}");
        }
    }
}
