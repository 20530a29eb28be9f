//! Paints the floor, shrines, walls and boulders.

use std::f32::consts::{FRAC_PI_2, TAU};

use egui::{Color32, Pos2, Vec2, vec2};
use retick::math::Rng;
use shrine::{Boulder, CapturePoint, Map, Rules, Shrine, State, Team};

use super::canvas::{Canvas, MUTED, PALE, bounds, color_of, point, share};

pub(super) const FLOOR: Color32 = Color32::from_rgb(25, 30, 42);
pub(super) const WALL: Color32 = Color32::from_rgb(96, 108, 134);
const WALL_TOP: Color32 = Color32::from_rgb(138, 151, 178);
const GRID: Color32 = Color32::from_rgb(32, 38, 53);
const STONE: Color32 = Color32::from_rgb(122, 112, 102);
const GRID_STEP: f32 = 2.0;
pub(super) const SHADOW: Color32 = Color32::from_black_alpha(90);
/// The light falls from the upper left.
pub(super) const SHADOW_OFFSET: Vec2 = vec2(0.12, 0.18);

/// What lies under the players.
pub(super) fn paint_ground(canvas: &Canvas<'_>, game: &Shrine, state: &State, now: f64) {
    canvas.polygon(game.map.outline.iter().copied().map(point), FLOOR);
    paint_grid(canvas, &game.map);
    for (team, spawns) in [Team::Blue, Team::Orange].into_iter().zip(&game.map.spawns) {
        for spawn in spawns.iter().copied().map(point) {
            canvas.glow(spawn, 3.0, color_of(team), 0.07);
            canvas.ring(spawn, 0.45, 0.05, color_of(team).gamma_multiply(0.25));
        }
    }
    state.shrines.iter().for_each(|shrine| paint_shrine(canvas, game, shrine, now));
}

/// What stops bullets.
pub(super) fn paint_cover(canvas: &Canvas<'_>, game: &Shrine, state: &State) {
    let radius = game.map.wall_radius.to_f32();
    let layers = [
        (SHADOW_OFFSET, radius, Color32::from_rgb(14, 17, 25)),
        (Vec2::ZERO, radius, WALL),
        (SHADOW_OFFSET * -0.3, radius * 0.45, WALL_TOP),
    ];
    for (offset, radius, color) in layers {
        for wall in &game.map.walls {
            canvas.capsule([wall.from, wall.to].map(|end| point(end) + offset), radius, color);
        }
    }
    let radius = game.rules.boulder_radius.to_f32();
    state.boulders.iter().for_each(|boulder| paint_boulder(canvas, boulder, radius));
}

/// Lines across the floor, which show that the camera moves.
fn paint_grid(canvas: &Canvas<'_>, map: &Map) {
    let area = canvas.camera.visible().intersect(bounds(map));
    let corners: Vec<_> = map.outline.iter().copied().map(point).collect();
    for axis in [0, 1] {
        let lines = (area.min[axis] / GRID_STEP) as i32..=(area.max[axis] / GRID_STEP) as i32;
        for at in lines.map(|line| line as f32 * GRID_STEP) {
            let edges = corners.iter().zip(corners.iter().cycle().skip(1));
            let mut crossings = edges
                .filter(|(a, b)| (a[axis] < at) != (b[axis] < at))
                .map(|(a, b)| a.lerp(*b, (at - a[axis]) / (b[axis] - a[axis])));
            if let (Some(from), Some(to)) = (crossings.next(), crossings.next()) {
                canvas.line([from, to], 0.04, GRID);
            }
        }
    }
}

fn paint_shrine(canvas: &Canvas<'_>, game: &Shrine, shrine: &CapturePoint, now: f64) {
    let (center, radius) = (point(shrine.pos), game.rules.shrine_radius.to_f32());
    let color = shrine.owner.map_or(MUTED, color_of);
    let pulse = (now * 2.0).sin() as f32;
    canvas.disc(center, radius, FLOOR.lerp_to_gamma(color, 0.09));
    let strength = if shrine.owner.is_some() { 0.3 + 0.04 * pulse } else { 0.1 };
    canvas.glow(center, radius * 1.7, color, strength);
    canvas.ring(center, radius - 0.04, 0.07, color.gamma_multiply(0.8));

    let turn = (now * 0.25 % f64::from(TAU)) as f32;
    for start in (0..6).map(|rune| turn + TAU * rune as f32 / 6.0) {
        canvas.arc((center, radius * 0.6), [start, start + 0.7], 0.06, color.gamma_multiply(0.4));
    }
    let gem = |x: f32, y: f32| center + vec2(x, y + 0.04 * pulse);
    let (top, bottom) = (gem(0.0, -0.62), gem(0.0, 0.62));
    let (left, right) = (gem(-0.4, 0.0), gem(0.4, 0.0));
    canvas.polygon([top, right, bottom, left], color.gamma_multiply(0.7));
    canvas.polygon([top, bottom, left], color.lerp_to_gamma(PALE, 0.3));

    paint_claim(canvas, &game.rules, shrine, (center, radius - 0.26), 0.28);
}

/// How far a team has got with taking `shrine`, as a part of `ring`.
pub(super) fn paint_claim(
    canvas: &Canvas<'_>,
    rules: &Rules,
    shrine: &CapturePoint,
    ring: (Pos2, f32),
    width: f32,
) {
    if let Some(claimant) = shrine.claimant {
        let end = TAU * share(shrine.progress, rules.capture_ticks) - FRAC_PI_2;
        canvas.arc(ring, [-FRAC_PI_2, end], width, color_of(claimant));
    }
}

/// A disc, since that is what bullets meet, with facets of its own.
fn paint_boulder(canvas: &Canvas<'_>, boulder: &Boulder, radius: f32) {
    const FACETS: usize = 7;
    let center = point(boulder.pos);
    canvas.disc(center + SHADOW_OFFSET * 1.3, radius, SHADOW);
    canvas.disc(center, radius, STONE.lerp_to_gamma(Color32::BLACK, 0.42));

    let mut rng = Rng::keyed(0, &[boulder.id.into()]);
    let rim: [Vec2; FACETS] = std::array::from_fn(|corner| {
        let turns = (corner as f32 + rng.below(60) as f32 / 100.0) / FACETS as f32;
        Vec2::angled(TAU * turns) * radius
    });
    let top = |corner: Vec2| -> Pos2 { center + corner * 0.55 - SHADOW_OFFSET * 0.6 };
    for (&a, &b) in rim.iter().zip(rim.iter().cycle().skip(1)) {
        let shade = 0.2 + 0.2 * (a + b).normalized().dot(SHADOW_OFFSET.normalized());
        let facet = [center + a * 0.97, center + b * 0.97, top(b), top(a)];
        canvas.polygon(facet, STONE.lerp_to_gamma(Color32::BLACK, shade));
    }
    canvas.polygon(rim.map(top), STONE.lerp_to_gamma(PALE, 0.12));
}
