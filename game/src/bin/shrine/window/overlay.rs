//! Paints the network overlay of F3: the figures of the link, and the player's ghost.

use std::collections::VecDeque;
use std::f32::consts::TAU;

use egui::{Align2, FontId, Painter, Rect, Stroke, pos2, vec2};
use retick::cli::Picture;
use shrine::Shrine;

use super::canvas::{Canvas, DANGER, HEALTH, MUTED, PALE, point};
use super::hud::{Hud, INSET, TRACK};

const SAMPLE_SECONDS: f64 = 0.05;
/// Ten seconds.
const SAMPLES: usize = 200;
const ROW_HEIGHT: f32 = 18.0;

#[derive(Default)]
pub(super) struct Overlay {
    pub(super) is_shown: bool,
    /// The round trip in milliseconds, and the corrections so far.
    history: VecDeque<(f32, u64)>,
    sampled_at: f64,
    /// Smoothed.
    frame_seconds: f32,
}

impl Overlay {
    pub(super) fn observe(&mut self, now: f64, elapsed: f32, shown: &Picture<Shrine>) {
        self.frame_seconds += (elapsed - self.frame_seconds) * 0.05;
        if now - self.sampled_at >= SAMPLE_SECONDS {
            self.sampled_at = now;
            let millis = shown.round_trip.unwrap_or_default().as_secs_f32() * 1e3;
            self.history.push_back((millis, shown.corrections));
            self.history.drain(..self.history.len().saturating_sub(SAMPLES));
        }
    }

    pub(super) fn paint(&self, canvas: &Canvas<'_>, hud: &Hud<'_>) {
        if !self.is_shown {
            return;
        }
        let (painter, shown, tick) = (hud.painter, hud.shown, hud.shown.frame.tick);
        if let Some(ghost) = shown.snapshot.as_ref().and_then(|state| state.player(hud.me)) {
            let body = (point(ghost.pos), hud.game.rules.player_radius.to_f32());
            for start in (0..8).map(|dash| TAU * dash as f32 / 8.0) {
                canvas.arc(body, [start, start + 0.5], 0.07, HEALTH);
            }
        }

        let round_trip = shown.round_trip.map(|time| format!("{} ms", time.as_millis()));
        let lead = shown.certain.map_or(0, |certain| tick.since(certain));
        let rows = [
            ("round trip", round_trip),
            ("queue depth", shown.queue_depth.map(|depth| depth.to_string())),
            ("corrections", Some(shown.corrections.to_string())),
            ("ahead of ghost", Some(format!("{lead} ticks"))),
            ("tick", Some(tick.to_string())),
            ("frames a second", Some(format!("{:.0}", self.frame_seconds.max(1e-3).recip()))),
        ];
        let size = vec2(208.0, 66.0 + ROW_HEIGHT * rows.len() as f32);
        let panel = hud.panel((hud.area.min + vec2(INSET, INSET), Align2::LEFT_TOP), size);
        let (inner, font) = (panel.shrink(10.0), FontId::monospace(12.0));
        for (row, (name, value)) in rows.into_iter().enumerate() {
            let (down, value) = (vec2(0.0, ROW_HEIGHT * row as f32), value.unwrap_or("-".into()));
            painter.text(inner.left_top() + down, Align2::LEFT_TOP, name, font.clone(), MUTED);
            painter.text(inner.right_top() + down, Align2::RIGHT_TOP, value, font.clone(), PALE);
        }
        self.paint_history(painter, inner.with_min_y(inner.bottom() - 40.0));
    }

    /// The round trip as a line, and each correction as a red stroke.
    fn paint_history(&self, painter: &Painter, area: Rect) {
        painter.rect_filled(area, 3.0, TRACK.gamma_multiply(0.5));
        let top = 1.25 * self.history.iter().map(|(millis, _)| *millis).fold(40.0, f32::max);
        let x = |age: usize| area.right() - area.width() * age as f32 / SAMPLES as f32;
        let newest_first = || self.history.iter().rev();
        for (age, (new, old)) in newest_first().zip(newest_first().skip(1)).enumerate() {
            if new.1 > old.1 {
                let foot = area.bottom() - 10.0..=area.bottom();
                painter.vline(x(age), foot, Stroke::new(1.5, DANGER));
            }
        }
        let place = |(age, (millis, _)): (usize, &(f32, u64))| {
            pos2(x(age), area.bottom() - area.height() * millis / top)
        };
        painter.line(newest_first().enumerate().map(place).collect(), Stroke::new(1.2, HEALTH));
    }
}
