//! The events of the last few seconds, and their sparks.
//!
//! Every effect is drawn from its event and its age alone. So withdrawing one is forgetting its
//! event, and takes its sparks, its flash and its line in the kill feed with it.

use std::collections::VecDeque;
use std::f32::consts::TAU;
use std::hash::{DefaultHasher, Hash, Hasher};

use egui::{Color32, Pos2, Vec2};
use retick::math::Rng;
use retick::sim::{Effect, EventId};
use retick::{PlayerId, ShotId};
use shrine::{Event, Rules, Team};

use super::canvas::{Canvas, HEAT, MUTED, PALE, SHIELD, color_of, point};

/// How long an event is remembered, in seconds: as long as it stays in the kill feed.
pub(super) const MEMORY: f32 = 6.0;
const MAX_EVENTS: usize = 4096;
/// The most seconds by which an effect is dated back.
const MAX_SPREAD: f64 = 0.25;

#[derive(Default)]
pub(super) struct Effects {
    /// Oldest first, each with the time at which it began.
    playing: VecDeque<(EventId, Event, f64)>,
    now: f64,
}

impl Effects {
    pub(super) fn advance(&mut self, now: f64, effects: &[Effect<Event>]) {
        // Spread over the time since the last picture, so that on a slow screen they do not pile up.
        let elapsed = (now - std::mem::replace(&mut self.now, now)).min(MAX_SPREAD);
        for (position, effect) in effects.iter().enumerate() {
            let later = effects.len() - 1 - position;
            let began = now - elapsed * later as f64 / effects.len() as f64;
            match effect {
                Effect::Play(event) => self.playing.push_back((event.id, event.what, began)),
                Effect::Withdraw(id) => self.playing.retain(|(playing, ..)| playing != id),
            }
        }
        let old = self.playing.partition_point(|(.., began)| now - began > f64::from(MEMORY));
        self.playing.drain(..old.max(self.playing.len().saturating_sub(MAX_EVENTS)));
    }

    /// The events of the last `seconds`, newest first, each with the part of that time it has left.
    pub(super) fn within(&self, seconds: f32) -> impl Iterator<Item = (Event, f32)> {
        let left = move |began: f64| 1.0 - (self.now - began) as f32 / seconds;
        let all = self.playing.iter().rev().map(move |&(_, event, began)| (event, left(began)));
        all.take_while(|(_, left)| *left > 0.0)
    }

    /// Runs from 1 to 0 in the `seconds` after the latest event that `is_wanted`.
    pub(super) fn since(&self, seconds: f32, is_wanted: impl Fn(Event) -> bool) -> f32 {
        self.within(seconds).find(|(event, _)| is_wanted(*event)).map_or(0.0, |(_, left)| left)
    }

    pub(super) fn pain(&self, seconds: f32, player: PlayerId) -> f32 {
        self.since(seconds, |event| matches!(event, Event::Hit { victim, .. } if victim == player))
    }

    /// The shots that have just ended.
    pub(super) fn struck(&self) -> impl Iterator<Item = ShotId> {
        self.within(2.0).filter_map(|(event, _)| match event {
            Event::WallImpact { shot, .. }
            | Event::BoulderImpact { shot, .. }
            | Event::Hit { shot, .. }
            | Event::Blocked { shot, .. } => Some(shot),
            _ => None,
        })
    }

    pub(super) fn paint(&self, canvas: &Canvas<'_>, rules: &Rules) {
        for &(id, event, began) in &self.playing {
            let spark = |at, seconds: f32| {
                let progress = (self.now - began) as f32 / seconds;
                (progress < 1.0).then(|| Spark { canvas, id, at: point(at), progress })
            };
            paint_event(event, rules, spark);
        }
    }
}

/// `spark` gives a brush for an effect at a place and of a length in seconds, while that runs.
fn paint_event<'a>(
    event: Event,
    rules: &Rules,
    spark: impl Fn(retick::math::Vec2, f32) -> Option<Spark<'a>>,
) -> Option<()> {
    let color = |player| color_of(Team::of(player));
    match event {
        Event::Fired { at, aim, .. } => {
            spark(at + aim.direction() * rules.player_radius * 2, 0.09)?.flash(0.8, HEAT)
        }
        Event::WallImpact { shot, at } => {
            spark(at, 0.3)?.flash(0.9, color(shot.owner())).burst(5, 0.8, color(shot.owner()))
        }
        Event::BoulderImpact { at, .. } => spark(at, 0.4)?.flash(0.7, MUTED).burst(6, 0.9, MUTED),
        Event::Hit { victim, at, .. } => {
            let splinters = color(victim).lerp_to_gamma(PALE, 0.4);
            spark(at, 0.35)?.flash(1.4, color(victim)).burst(9, 1.4, splinters)
        }
        Event::Blocked { at, .. } => spark(at, 0.3)?.flash(1.1, SHIELD).wave(0.2, 1.1, SHIELD),
        Event::Killed { victim, at, .. } => spark(at, 0.8)?
            .flash(4.5, color(victim))
            .wave(0.5, 2.8, PALE)
            .burst(26, 3.6, color(victim)),
        Event::Respawned { player, at, .. } => spark(at, 0.5)?.wave(2.2, 0.5, color(player)),
        Event::Captured { team, at, .. } => {
            let (radius, color) = (rules.shrine_radius.to_f32(), color_of(team));
            spark(at, 0.9)?.flash(radius * 2.5, color).wave(radius, radius * 2.2, color)
        }
        Event::RoundWon { .. } | Event::RoundStarted { .. } => return None,
    };
    Some(())
}

/// One moment of one effect.
struct Spark<'a> {
    canvas: &'a Canvas<'a>,
    id: EventId,
    at: Pos2,
    /// From 0 to 1.
    progress: f32,
}

impl Spark<'_> {
    fn left(&self) -> f32 {
        1.0 - self.progress
    }

    /// How far something has got that starts fast and slows down.
    fn travel(&self) -> f32 {
        1.0 - self.left().powi(3)
    }

    fn flash(self, radius: f32, color: Color32) -> Self {
        self.canvas.glow(self.at, radius, color, 0.6 * self.left().powi(2));
        self
    }

    fn wave(self, from: f32, to: f32, color: Color32) -> Self {
        let radius = egui::lerp(from..=to, self.travel());
        let width = 0.03 + 0.1 * self.left();
        self.canvas.ring(self.at, radius, width, color.gamma_multiply(self.left()));
        self
    }

    fn burst(self, count: u32, reach: f32, color: Color32) -> Self {
        let mut hasher = DefaultHasher::new();
        self.id.hash(&mut hasher);
        let mut rng = Rng::new(hasher.finish());
        let mut random = || rng.below(1000) as f32 / 1000.0;
        for _ in 0..count {
            let way = Vec2::angled(TAU * random()) * reach * (0.35 + 0.65 * random());
            let ends = [self.travel(), self.travel() * (1.0 - 0.45 * self.left())];
            let ends = ends.map(|end| self.at + way * end);
            self.canvas.line(ends, 0.07, color.gamma_multiply(self.left()));
        }
        self
    }
}
