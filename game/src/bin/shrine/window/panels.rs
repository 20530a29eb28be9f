//! Paints the score, the small map and the table of players.

use std::cmp::Reverse;

use egui::text::{LayoutJob, TextWrapping};
use egui::{Align2, FontId, Pos2, Rect, Stroke, StrokeKind, vec2};
use shrine::Team;

use super::arena::{FLOOR, WALL, paint_claim};
use super::canvas::{Camera, Canvas, MUTED, PALE, bounds, color_of, point, share};
use super::hud::{Hud, INSET, TRACK};

/// Each team, and the side of the window that is theirs.
const SIDES: [(Team, f32); 2] = [(Team::Blue, -1.0), (Team::Orange, 1.0)];
const MAX_PIPS: usize = 5;
const MAX_ROWS: usize = 10;

impl Hud<'_> {
    pub(super) fn paint_score(&self) {
        let (state, rules) = (self.state, &self.game.rules);
        let top = self.area.center_top() + vec2(0.0, INSET);
        self.panel((top, Align2::CENTER_TOP), vec2(340.0, 62.0));
        for ((team, side), score) in SIDES.into_iter().zip([state.score.blue, state.score.orange]) {
            let at = |x: f32, y: f32| top + vec2(side * x, y);
            self.text((at(116.0, 25.0), Align2::CENTER_CENTER), score, 30.0, color_of(team));
            let filled = share(score, rules.winning_score);
            self.bar([at(154.0, 47.0), at(78.0, 52.0)], filled, color_of(team));
        }
        let goal = format!("Round {} · first to {}", state.round, rules.winning_score);
        self.text((top + vec2(0.0, 49.0), Align2::CENTER_CENTER), goal, 11.0, MUTED);

        let mut shrines: Vec<_> = state.shrines.iter().take(MAX_PIPS).collect();
        shrines.sort_by_key(|shrine| (shrine.pos.x, shrine.pos.y));
        let area = Rect::from_center_size(top + vec2(0.0, 24.0), vec2(0.0, 0.0));
        let middle = Pos2::new(13.0 * (shrines.len() as f32 - 1.0), 0.0);
        let pips =
            Canvas { painter: self.painter, camera: Camera { area, center: middle, scale: 1.0 } };
        for (place, shrine) in shrines.into_iter().enumerate() {
            let center = Pos2::new(26.0 * place as f32, 0.0);
            pips.disc(center, 7.0, shrine.owner.map_or(TRACK, color_of));
            paint_claim(&pips, rules, shrine, (center, 10.0), 2.5);
        }
    }

    /// `visible` is the part of the world that the window shows.
    pub(super) fn paint_map(&self, visible: Rect) {
        let (world, width) = (bounds(&self.game.map), (self.area.width() * 0.15).min(220.0));
        let corner = self.area.right_bottom() - vec2(INSET, INSET);
        let panel = self.panel((corner, Align2::RIGHT_BOTTOM), vec2(width, width * 0.68));
        let scale = (panel.shrink(8.0).size() / world.size()).min_elem();
        let camera = Camera { area: panel, center: world.center(), scale };
        let map = Canvas { painter: self.painter, camera };

        map.polygon(self.game.map.outline.iter().copied().map(point), FLOOR);
        for wall in &self.game.map.walls {
            map.line([wall.from, wall.to].map(point), 1.2 / scale, WALL);
        }
        for shrine in &self.state.shrines {
            let color = shrine.owner.map_or(MUTED, color_of).gamma_multiply(0.4);
            map.disc(point(shrine.pos), self.game.rules.shrine_radius.to_f32(), color);
        }
        for player in self.state.players.iter().filter(|player| player.is_alive()) {
            map.disc(point(player.pos), 2.6 / scale, self.color(player.id));
        }
        let seen = visible.intersect(world);
        let frame = Rect::from_min_max(camera.project(seen.min), camera.project(seen.max));
        let stroke = Stroke::new(1.0, PALE.gamma_multiply(0.18));
        self.painter.rect_stroke(frame, 2.0, stroke, StrokeKind::Middle);
    }

    /// Each team's best, and the player whatever their rank.
    pub(super) fn paint_standings(&self) {
        let tables = SIDES.map(|(team, _)| {
            let mut rows = self.state.standings.clone();
            rows.retain(|row| Team::of(row.player) == team);
            rows.sort_by_key(|row| (Reverse(row.kills), row.deaths));
            let ranked = rows.into_iter().enumerate();
            let shown = ranked.filter(|(rank, row)| *rank < MAX_ROWS || row.player == self.me);
            shown.map(|(_, row)| row).collect::<Vec<_>>()
        });
        let height = 58.0 + 24.0 * tables.iter().map(Vec::len).max().unwrap_or(0) as f32;
        let top = self.area.center_top() + vec2(0.0, 150.0);
        self.panel((top, Align2::CENTER_TOP), vec2(540.0, height));

        for ((_, side), rows) in SIDES.into_iter().zip(tables) {
            let line = |y: f32, [who, kills, deaths]: [String; 3], size, color| {
                let left = top + vec2(side * 135.0 - 113.0, y);
                let mut who = LayoutJob::simple_singleline(who, FontId::proportional(size), color);
                who.wrap = TextWrapping::truncate_at_width(126.0);
                let who = self.painter.layout_job(who);
                self.painter.galley(left - vec2(0.0, who.size().y / 2.0), who, color);
                self.text((left + vec2(160.0, 0.0), Align2::RIGHT_CENTER), kills, size, color);
                self.text((left + vec2(226.0, 0.0), Align2::RIGHT_CENTER), deaths, size, color);
            };
            line(24.0, ["PLAYER", "KILLS", "DEATHS"].map(String::from), 11.0, MUTED);
            for (rank, row) in rows.into_iter().enumerate() {
                let cells = [self.name(row.player), row.kills.to_string(), row.deaths.to_string()];
                line(52.0 + 24.0 * rank as f32, cells, 16.0, self.color(row.player));
            }
        }
    }
}
