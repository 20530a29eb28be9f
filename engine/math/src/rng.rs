//! Seeded random numbers.

use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize, Serializer};

use super::access::{DRAW, Trail};
use super::{Angle, Fx};

/// 2⁶⁴ over the golden ratio. It is odd, so the state visits every value.
const INCREMENT: u64 = 0x9E37_79B9_7F4A_7C15;

/// A SplitMix64 generator: eight bytes of state, and no use for secrets.
///
/// A seed gives the same numbers on every platform and in every release.
///
/// If it is a part of a recorded state, the line of each draw is recorded too. A report then names
/// the draw that one machine made and another did not.
#[derive(Clone, Deserialize)]
pub struct Rng {
    state: u64,
    #[serde(skip)]
    trail: Trail,
}

impl Serialize for Rng {
    #[inline]
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Rng {
            state: u64,
        }
        self.trail.serialize(&Rng { state: self.state }, || DRAW, out)
    }
}

impl PartialEq for Rng {
    fn eq(&self, other: &Self) -> bool {
        self.state == other.state
    }
}

impl Eq for Rng {}

impl Hash for Rng {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.state.hash(hasher);
    }
}

impl fmt::Debug for Rng {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rng").field("state", &self.state).finish()
    }
}

impl Rng {
    /// The generator for `seed`. Every seed is as good as any other.
    #[inline]
    pub const fn new(seed: u64) -> Self {
        Self { state: seed, trail: Trail::NONE }
    }

    /// A generator of its own for each list of `keys`, whose order matters.
    ///
    /// Predicted code needs this: a shared generator is advanced by players whom the client does
    /// not predict.
    ///
    /// ```
    /// use retick_math::Rng;
    ///
    /// let (match_seed, player, input) = (7, 3, 1200);
    /// let on_client = Rng::keyed(match_seed, &[player, input]).angle();
    /// let on_server = Rng::keyed(match_seed, &[player, input]).angle();
    /// assert_eq!(on_client, on_server);
    /// ```
    pub fn keyed(seed: u64, keys: &[u64]) -> Self {
        let mix = |value| Self::new(value).advance();
        Self::new(keys.iter().fold(mix(seed), |state, key| mix(state ^ key)))
    }

    /// 64 uniform bits.
    #[inline]
    #[track_caller]
    pub fn next_u64(&mut self) -> u64 {
        self.trail.note(|| DRAW);
        self.advance()
    }

    #[inline]
    fn advance(&mut self) -> u64 {
        self.state = self.state.wrapping_add(INCREMENT);
        let mut bits = self.state;
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        bits ^ (bits >> 31)
    }

    /// 32 uniform bits.
    #[inline]
    #[track_caller]
    pub fn next_u32(&mut self) -> u32 {
        (self.next_u64() >> 32) as u32
    }

    /// A number in `0..n`, without bias, or 0 if `n` is 0.
    #[track_caller]
    pub fn below(&mut self, n: u32) -> u32 {
        // Lemire's method: redraw the 2³² mod n cases that would favour some results.
        loop {
            let scaled = u64::from(self.next_u32()) * u64::from(n);
            let fraction = scaled as u32;
            if fraction >= n || fraction >= n.wrapping_neg() % n {
                return (scaled >> 32) as u32;
            }
        }
    }

    /// A number in `lo..hi`, without bias, or `lo` if that range is empty.
    #[track_caller]
    pub fn between(&mut self, lo: Fx, hi: Fx) -> Fx {
        let count = (hi.wide() - lo.wide()).max(0) as u32;
        Fx::saturate(lo.wide() + i64::from(self.below(count)))
    }

    /// True with probability `p`: never at 0 or less, always at 1 or more.
    #[inline]
    #[track_caller]
    pub fn chance(&mut self, p: Fx) -> bool {
        Fx::from_bits((self.next_u32() >> 16) as i32) < p
    }

    /// A uniform angle.
    #[inline]
    #[track_caller]
    pub fn angle(&mut self) -> Angle {
        Angle::from_bits((self.next_u32() >> 16) as u16)
    }
}
