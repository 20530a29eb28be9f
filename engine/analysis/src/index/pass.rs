//! How a shot went by on its victim's screen. A dispute and a shot's story both take it from here.

use crate::math::{Circle, Fx, Segment, Vec2};
use crate::replay::{Drawn, Screen};
use crate::sim::{InputSeq, Tick};

/// A shot that passes within so many body radii was dodged.
const DODGE_RADII: i32 = 3;

/// How one shot went by on one victim's screen.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pass {
    /// Where it was last drawn, from the victim's body.
    offset: Vec2,
    /// How it last moved, and how near it may come without touching.
    motion: Vec2,
    reach: Fx,
    nearest: Fx,
    /// The screen of the nearest approach.
    pub(crate) tick: Tick,
    pub(crate) seq: InputSeq,
    pub(crate) body: Circle,
    pub(crate) caught_up: bool,
    pub(crate) has_approached: bool,
    has_receded: bool,
    has_touched: bool,
}

impl Pass {
    pub(crate) fn new(screen: &Screen, body: Circle, drawn: &Drawn) -> Self {
        let offset = drawn.body.center - body.center;
        Self {
            offset,
            motion: Vec2::ZERO,
            reach: body.radius + drawn.body.radius,
            nearest: offset.length(),
            tick: screen.tick,
            seq: screen.seq,
            body,
            caught_up: drawn.caught_up,
            has_approached: false,
            has_receded: false,
            has_touched: offset.length() <= body.radius + drawn.body.radius,
        }
    }

    pub(crate) fn follow(&mut self, screen: &Screen, body: Circle, drawn: &Drawn) {
        let offset = drawn.body.center - body.center;
        let nearest = Segment::new(self.offset, offset).distance(Vec2::ZERO);
        if nearest < self.nearest {
            (self.nearest, self.tick, self.body, self.caught_up) =
                (nearest, screen.tick, body, drawn.caught_up);
            (self.seq, self.has_approached, self.has_receded) = (screen.seq, true, false);
        }
        self.has_receded |= offset.length() > self.nearest + drawn.body.radius;
        self.has_touched |= nearest <= body.radius + drawn.body.radius;
        (self.offset, self.motion) = (offset, offset - self.offset);
    }

    /// The least room between the body and a shot of that `radius`, also between two frames.
    pub(crate) fn gap(&self, radius: Fx) -> f64 {
        (self.nearest - self.body.radius - radius).to_f64()
    }

    /// A shot that hit ends at the last snapshot before its impact, so its course counts too.
    pub(crate) fn looks_like_a_hit(&self) -> bool {
        let onward = self.offset + self.motion.with_length(self.body.radius * DODGE_RADII);
        let is_on_course = Segment::new(self.offset, onward).distance(Vec2::ZERO) <= self.reach;
        self.has_touched || (is_on_course && !self.has_receded)
    }

    pub(crate) fn is_dodge(&self) -> bool {
        let is_near = self.nearest <= self.body.radius * DODGE_RADII;
        self.has_approached && is_near && !self.looks_like_a_hit()
    }
}
