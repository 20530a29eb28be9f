//! Paints the HUD: gauges, the kill feed, messages and the crosshair.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};
use std::time::Duration;

use egui::{Align2, Color32, FontId, Mesh, Painter, Pos2, Rect, Stroke, Vec2, vec2};
use retick::cli::Picture;
use retick::schema::printable;
use retick::{PlayerId, Tick};
use shrine::{Event, Player, Shrine, State, Team};

use super::canvas::{DANGER, HEAT, MUTED, PALE, SHIELD, VOID, color_of, share};
use super::effects::{Effects, MEMORY};
use super::fighters::health_color;

const PANEL: Color32 = Color32::from_rgba_premultiplied(8, 10, 16, 215);
pub(super) const TRACK: Color32 = Color32::from_rgb(42, 48, 64);
/// The gap between a panel and the window's edge.
pub(super) const INSET: f32 = 14.0;
const HELP_SECONDS: f64 = 12.0;
const HELP: &str = "WASD move   ·   left button fire   ·   right button shield   ·   \
                    Enter chat   ·   Tab standings   ·   F3 network   ·   F8 bookmark";
const MAX_FEED_LINES: usize = 5;
/// The kill feed has room for no more.
const SHOWN_NAME_CHARS: usize = 16;
/// A server that has been silent for so long is worth telling the player about.
const WORRYING_SILENCE: Duration = Duration::from_millis(500);

pub(super) struct Hud<'a> {
    pub(super) painter: &'a Painter,
    pub(super) area: Rect,
    pub(super) game: &'a Shrine,
    pub(super) shown: &'a Picture<Shrine>,
    pub(super) state: &'a State,
    pub(super) me: PlayerId,
    /// Their body, once their join is in view.
    pub(super) player: Option<&'a Player>,
    pub(super) effects: &'a Effects,
}

pub(super) fn paint_waiting(painter: &Painter, area: Rect) {
    let font = FontId::proportional(22.0);
    painter.text(area.center(), Align2::CENTER_CENTER, "Waiting for the match…", font, MUTED);
}

impl Hud<'_> {
    /// What the HUD calls a player.
    pub(super) fn name(&self, player: PlayerId) -> String {
        match self.shown.names.get(&player) {
            _ if player == self.me => "You".to_owned(),
            Some(name) => format!("{:.SHOWN_NAME_CHARS$}", printable(name)),
            None => format!("{:?} {}", Team::of(player), player.slot()),
        }
    }

    pub(super) fn color(&self, player: PlayerId) -> Color32 {
        if player == self.me { PALE } else { color_of(Team::of(player)) }
    }

    /// Paints an empty panel, and says where it is.
    pub(super) fn panel(&self, (at, anchor): (Pos2, Align2), size: Vec2) -> Rect {
        let panel = anchor.anchor_size(at, size);
        self.painter.rect_filled(panel, 8.0, PANEL);
        panel
    }

    /// A bar between two corners, `filled` from the side of the first.
    pub(super) fn bar(&self, [from, to]: [Pos2; 2], filled: f32, color: Color32) {
        let end = Pos2::new(egui::lerp(from.x..=to.x, filled), to.y);
        self.painter.rect_filled(Rect::from_two_pos(from, to), 3.0, TRACK);
        self.painter.rect_filled(Rect::from_two_pos(from, end), 3.0, color);
    }

    pub(super) fn text(
        &self,
        (at, anchor): (Pos2, Align2),
        text: impl ToString,
        size: f32,
        color: Color32,
    ) {
        self.painter.text(at, anchor, text, FontId::proportional(size), color);
    }

    /// Words of several colours on a panel that fits them.
    pub(super) fn label(
        &self,
        (at, anchor): (Pos2, Align2),
        words: &[(&str, Color32)],
        size: f32,
        opacity: f32,
    ) {
        let mut painter = self.painter.clone();
        painter.set_opacity(opacity);
        let mut job = egui::text::LayoutJob::default();
        for &(word, color) in words {
            job.append(word, 0.0, egui::TextFormat::simple(FontId::proportional(size), color));
        }
        let (galley, padding) = (painter.layout_job(job), vec2(0.7, 0.3) * size);
        let panel = anchor.anchor_size(at, galley.size() + 2.0 * padding);
        painter.rect_filled(panel, 6.0, PANEL);
        painter.galley(panel.min + padding, galley, PALE);
    }

    /// `bookmark` is the latest one, and its age in seconds.
    pub(super) fn paint(&self, now: f64, bookmark: Option<(Tick, f32)>) {
        if let Some(me) = self.player {
            let dread = if share(me.health, self.game.rules.max_health) > 0.3 { 0.0 } else { 0.14 };
            let pain = self.effects.pain(0.4, me.id);
            self.paint_vignette(DANGER.gamma_multiply(dread + 0.25 * pain));
            self.paint_gauges(me);
        }
        self.paint_score();
        self.paint_feed();
        self.paint_headline();

        let above_gauges = (self.area.center_bottom() - vec2(0.0, 76.0), Align2::CENTER_BOTTOM);
        if let Some((tick, age)) = bookmark.filter(|(_, age)| *age < 3.0) {
            let text = format!("Bookmarked tick {tick} in the replay");
            self.label(above_gauges, &[(&text, PALE)], 15.0, 3.0 - age);
        } else if let Some(advice) = self.advice() {
            self.label(above_gauges, &[(advice, HEAT)], 15.0, 1.0);
        } else if now < HELP_SECONDS {
            self.label(above_gauges, &[(HELP, PALE)], 13.0, (HELP_SECONDS - now) as f32);
        }
        if !self.shown.is_recording {
            let corner = (self.area.left_bottom() + vec2(INSET, -INSET), Align2::LEFT_BOTTOM);
            self.label(corner, &[("Not recording", DANGER)], 13.0, 1.0);
        }
    }

    /// Why the gun does not fire.
    fn advice(&self) -> Option<&'static str> {
        match self.player.filter(|me| me.is_alive())? {
            me if me.overheated => Some("Overheated"),
            me if self.game.on_shrine(me.pos) => Some("Nobody fires on a shrine"),
            _ => None,
        }
    }

    fn paint_vignette(&self, color: Color32) {
        let corners = |r: Rect| [r.left_top(), r.right_top(), r.right_bottom(), r.left_bottom()];
        let inner = corners(self.area.shrink(self.area.height() / 7.0));
        let mut mesh = Mesh::default();
        for ((outer, inner), side) in corners(self.area).into_iter().zip(inner).zip(0..) {
            mesh.colored_vertex(outer, color);
            mesh.colored_vertex(inner, Color32::TRANSPARENT);
            let (this, next) = (2 * side, 2 * ((side + 1) % 4));
            mesh.add_triangle(this, next, this + 1);
            mesh.add_triangle(next, next + 1, this + 1);
        }
        self.painter.add(mesh);
    }

    fn paint_gauges(&self, me: &Player) {
        let rules = &self.game.rules;
        let health = share(me.health, rules.max_health);
        let can_shield = me.shielding || me.energy >= rules.energy_to_raise;
        let gauges = [
            ("HEAT", share(me.heat, rules.max_heat), if me.overheated { DANGER } else { HEAT }),
            ("HEALTH", health, health_color(health)),
            ("SHIELD", share(me.energy, rules.max_energy), if can_shield { SHIELD } else { MUTED }),
        ];
        let bottom = self.area.center_bottom() - vec2(0.0, INSET);
        let panel = self.panel((bottom, Align2::CENTER_BOTTOM), vec2(436.0, 52.0));
        for ((title, filled, color), place) in gauges.into_iter().zip([16.0, 156.0, 296.0]) {
            let bar = Rect::from_min_size(panel.min + vec2(place, 30.0), vec2(124.0, 10.0));
            self.text((bar.left_top() - vec2(0.0, 5.0), Align2::LEFT_BOTTOM), title, 11.0, MUTED);
            let percent = format!("{:.0}", 100.0 * filled);
            let corner = (bar.right_top() - vec2(0.0, 3.0), Align2::RIGHT_BOTTOM);
            self.text(corner, percent, 16.0, color);
            self.bar([bar.min, bar.max], filled, color);
        }
    }

    fn paint_feed(&self) {
        let kills = self.effects.within(MEMORY).filter_map(|(event, left)| match event {
            Event::Killed { victim, killer, .. } => Some(([killer, victim], left)),
            _ => None,
        });
        for (line, (players, left)) in kills.take(MAX_FEED_LINES).enumerate() {
            let [killer, victim] = players.map(|player| (self.name(player), self.color(player)));
            let place = self.area.right_top() + vec2(-INSET, INSET + 30.0 * line as f32);
            let words = [(&*killer.0, killer.1), ("  killed  ", MUTED), (&*victim.0, victim.1)];
            self.label((place, Align2::RIGHT_TOP), &words, 14.0, left * MEMORY);
        }
    }

    /// The one thing that matters most right now.
    fn paint_headline(&self) {
        let (me, state) = (self.me, self.state);
        let news = |(event, left): (Event, f32)| {
            let (text, color) = match event {
                Event::Killed { victim, killer, .. } if killer == me => {
                    (format!("You killed {}", self.name(victim)), PALE)
                }
                Event::Captured { team, .. } => (format!("{team:?} took a shrine"), color_of(team)),
                Event::RoundStarted { round } => (format!("Round {round}"), PALE),
                _ => return None,
            };
            Some((text, color, 4.0 * left))
        };
        let seconds = |ticks: u16| u32::from(ticks).div_ceil(self.game.rules.tick_rate.max(1));
        let headline = match (state.winner, self.player) {
            _ if self.shown.silence > WORRYING_SILENCE => {
                Some(("Connection interrupted".to_owned(), DANGER, 1.0))
            }
            (Some(team), _) => {
                Some((format!("{team:?} wins round {}", state.round), color_of(team), 1.0))
            }
            (_, Some(me)) if !me.is_alive() => {
                Some((format!("Back in {}", seconds(me.respawn_in)), PALE, 1.0))
            }
            _ => self.effects.within(2.0).find_map(news),
        };
        if let Some((text, color, opacity)) = headline {
            let place = (self.area.center_top() + vec2(0.0, 92.0), Align2::CENTER_TOP);
            self.label(place, &[(&text, color)], 22.0, opacity);
        }
    }

    /// It opens as the gun heats, and gains a cross when a shot lands.
    pub(super) fn paint_crosshair(&self, cursor: Pos2) {
        let heat = self.player.map_or(0.0, |me| share(me.heat, self.game.rules.max_heat));
        let color = if self.advice().is_some() { DANGER } else { PALE };
        let lands = |event| matches!(event, Event::Hit { shot, .. } if shot.owner() == self.me);
        let hit = self.effects.since(0.25, lands);
        let ticks = |turn: f32, from: f32, stroke: Stroke| {
            for way in (0..4).map(|arm| Vec2::angled(turn + FRAC_PI_2 * arm as f32)) {
                self.painter
                    .line_segment([cursor + way * from, cursor + way * (from + 7.0)], stroke);
            }
        };
        ticks(0.0, 5.0 + 6.0 * heat, Stroke::new(4.0, VOID));
        ticks(0.0, 5.0 + 6.0 * heat, Stroke::new(2.0, color));
        ticks(FRAC_PI_4, 9.0, Stroke::new(2.5, DANGER.gamma_multiply(hit)));
        self.painter.circle_filled(cursor, 1.3, color);
    }
}
