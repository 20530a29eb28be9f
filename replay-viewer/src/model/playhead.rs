//! The moment that is shown, and how it moves.

use std::ops::RangeInclusive;

use retick::Tick;

pub(crate) const SPEEDS: [f64; 8] = [0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0];
/// A new loop lasts up to so many seconds, and a dragged end leaves at least so many.
const NEW_LOOP_SECONDS: f64 = 10.0;
const LEAST_LOOP_SECONDS: f64 = 0.5;

#[derive(Clone, Debug)]
pub(crate) struct Playhead {
    /// In ticks. It is whole unless the match is playing.
    moment: f64,
    pub(crate) ticks: RangeInclusive<Tick>,
    pub(crate) tick_rate: f64,
    pub(crate) speed: f64,
    is_playing: bool,
    /// The two ends of the loop, in either order.
    pub(crate) loop_ends: Option<[Tick; 2]>,
}

impl Playhead {
    pub(crate) fn new(ticks: RangeInclusive<Tick>, tick_rate: u32) -> Self {
        let (moment, tick_rate) = (ticks.start().0.into(), tick_rate.into());
        Self { moment, ticks, tick_rate, speed: 1.0, is_playing: false, loop_ends: None }
    }

    pub(crate) fn moment(&self) -> f64 {
        self.moment
    }

    pub(crate) fn tick(&self) -> Tick {
        Tick(self.moment as u32)
    }

    pub(crate) fn is_playing(&self) -> bool {
        self.is_playing
    }

    /// The tick of the match that is nearest to `moment`.
    pub(crate) fn nearest(&self, moment: f64) -> Tick {
        Tick(moment.round() as u32).min(*self.ticks.end()).max(*self.ticks.start())
    }

    pub(crate) fn seek(&mut self, moment: f64) {
        self.moment = self.nearest(moment).0.into();
    }

    pub(crate) fn looped(&self) -> Option<RangeInclusive<Tick>> {
        self.loop_ends.filter(|[a, b]| a != b).map(|[a, b]| a.min(b)..=a.max(b))
    }

    /// Moves the start (0) or the end (1) of the loop to the playhead.
    pub(crate) fn set_loop_end(&mut self, end: usize) {
        let mut ends: [Tick; 2] = self.looped().unwrap_or(self.ticks.clone()).into_inner().into();
        ends[end] = self.tick();
        self.loop_ends = Some(ends);
    }

    /// Ends the loop, or makes one of at `most` so many ticks round the playhead. Near the match's
    /// start or end it is moved and not cut.
    pub(crate) fn toggle_loop(&mut self, most: f64) {
        let length = most.min(NEW_LOOP_SECONDS * self.tick_rate);
        let latest = f64::from(self.ticks.end().0) - length;
        let start = self.nearest((self.moment - length / 2.0).min(latest));
        let ends = [start, self.nearest(f64::from(start.0) + length)];
        self.loop_ends = self.looped().is_none().then_some(ends);
    }

    /// Moves the start (0) or the end (1) of the loop to `moment`, but never past the other.
    pub(crate) fn trim_loop(&mut self, end: usize, moment: f64) {
        let Some(ticks) = self.looped() else { return };
        let mut ends: [Tick; 2] = ticks.into_inner().into();
        let (other, least) = (f64::from(ends[1 - end].0), LEAST_LOOP_SECONDS * self.tick_rate);
        ends[end] = self.nearest(match end {
            0 => moment.min(other - least.ceil()),
            _ => moment.max(other + least.ceil()),
        });
        self.loop_ends = Some(ends);
    }

    pub(crate) fn pause(&mut self) {
        (self.is_playing, self.moment) = (false, self.moment.floor());
    }

    pub(crate) fn toggle(&mut self) {
        if self.is_playing {
            return self.pause();
        }
        if self.tick() == *self.ticks.end() {
            self.seek(0.0);
        }
        self.play();
    }

    pub(crate) fn play(&mut self) {
        self.is_playing = true;
    }

    pub(crate) fn change_speed(&mut self, steps: isize) {
        let position = SPEEDS.partition_point(|&speed| speed < self.speed);
        self.speed = SPEEDS[position.saturating_add_signed(steps).min(SPEEDS.len() - 1)];
    }

    pub(crate) fn advance(&mut self, seconds: f64) {
        if !self.is_playing {
            return;
        }
        self.moment += seconds * self.speed * self.tick_rate;
        match self.looped() {
            Some(ticks) if !ticks.contains(&self.tick()) => self.moment = ticks.start().0.into(),
            None if self.tick() >= *self.ticks.end() => {
                self.pause();
                self.seek(f64::MAX);
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slow_motion_moves_between_ticks_and_a_pause_lands_on_one() {
        let mut playhead = Playhead::new(Tick(0)..=Tick(100), 60);
        playhead.change_speed(-9);
        playhead.toggle();
        playhead.advance(0.25);
        assert!((playhead.moment() - 1.5).abs() < 1e-9);
        playhead.toggle();
        assert_eq!(playhead.moment(), 1.0);
    }

    #[test]
    fn a_new_loop_keeps_its_length_at_the_matchs_ends_and_its_own_never_cross() {
        let mut playhead = Playhead::new(Tick(100)..=Tick(1000), 60);
        for (moment, start) in [(100.0, 100), (500.0, 200), (990.0, 400)] {
            playhead.seek(moment);
            playhead.loop_ends = None;
            playhead.toggle_loop(f64::INFINITY);
            assert_eq!(playhead.looped(), Some(Tick(start)..=Tick(start + 600)));
        }
        playhead.trim_loop(1, 0.0);
        assert_eq!(playhead.looped(), Some(Tick(400)..=Tick(430)));
        playhead.trim_loop(0, -50.0);
        assert_eq!(playhead.looped(), Some(Tick(100)..=Tick(430)));
        playhead.toggle_loop(f64::INFINITY);
        assert_eq!(playhead.looped(), None);
    }

    #[test]
    fn play_stops_at_the_end_unless_it_loops() {
        let mut playhead = Playhead::new(Tick(0)..=Tick(100), 60);
        playhead.toggle();
        playhead.advance(5.0);
        assert_eq!((playhead.tick(), playhead.is_playing()), (Tick(100), false));
        playhead.loop_ends = Some([Tick(40), Tick(20)]);
        playhead.toggle();
        playhead.advance(5.0);
        assert_eq!((playhead.tick(), playhead.is_playing()), (Tick(20), true));
    }
}
