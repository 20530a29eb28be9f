//! How the viewer draws the game, and tells of its events.

use retick::math::{Fx, Vec2};
use retick::scene::{Color, Figure, Layer, Look, Scene};

use super::Shrine;

/// Blue and orange, which stay apart in the common kinds of colour blindness.
const TEAMS: [Color; 2] = [Color::rgb(86, 180, 233), Color::rgb(230, 159, 0)];
const FLOOR: Color = Color::rgb(32, 36, 44);
const WALL: Color = Color::rgb(112, 120, 136);
const BOULDER: Color = Color::rgb(138, 126, 112);
const HEALTH: Color = Color::rgb(0, 158, 115);
const PALE: Color = Color::rgb(232, 236, 244);
const KILL: Color = Color::rgb(240, 116, 48);
const CAPTURE: Color = Color::rgb(44, 199, 154);
const ROUND: Color = Color::rgb(240, 228, 66);

pub(super) fn describe(Shrine { rules, map }: &Shrine) -> Scene {
    let corners = map.outline.iter().chain(map.walls.iter().flat_map(|w| [&w.from, &w.to]));
    let corners = corners.chain(map.spawns.iter().flatten()).copied();
    let extreme = |pick: fn(Fx, Fx) -> Fx| {
        let both = |a: Vec2, b: Vec2| Vec2::new(pick(a.x, b.x), pick(a.y, b.y));
        corners.clone().reduce(both).unwrap_or_default()
    };
    let border = Vec2::from_ints(1, 1);
    let mut scene = Scene::new(point(extreme(Fx::min) - border), point(extreme(Fx::max) + border))
        .backdrop(Figure::polygon(map.outline.iter().copied().map(point)), FLOOR);
    for wall in &map.walls {
        let width = (map.wall_radius * 2).to_f64();
        scene = scene.backdrop(Figure::line(point(wall.from), point(wall.to), width), WALL);
    }

    let layer = |items, radius: Fx| Layer::new(items, "pos.x", "pos.y").radius(radius.to_f64());
    let shield_degrees = (u32::from(rules.shield_half_arc.to_bits()) * 720 + (1 << 15)) >> 16;
    let shrines = layer("shrines", rules.shrine_radius).look(Look::Ring).color_by("owner", &TEAMS);
    let players = layer("players", rules.player_radius)
        .heading("aim")
        .color_by("id", &TEAMS)
        .label("id")
        .present_while("health")
        .bar("health", rules.max_health.into(), HEALTH)
        .arc("shielding", shield_degrees.into(), PALE);
    word_events(scene)
        .layer(shrines.bar("progress", rules.capture_ticks.into(), PALE))
        .layer(layer("boulders", rules.boulder_radius).color(BOULDER))
        .layer(players)
        .layer(layer("bullets", rules.bullet_radius).color_by("id", &TEAMS))
        .readout("Round", "round")
        .readout("Blue", "score.blue")
        .readout("Orange", "score.orange")
}

/// A round's end outranks a kill, and that a capture. Single bullets are hidden.
fn word_events(scene: Scene) -> Scene {
    scene
        .event("round_won", "Team {team} won round {round}", Look::Square, ROUND, 4)
        .event("killed", "{killer} killed {victim}", Look::Disc, KILL, 3)
        .event("captured", "Team {team} took a shrine", Look::Ring, CAPTURE, 2)
        .event("round_started", "Round {round} began", Look::Ring, ROUND, 1)
        .event("respawned", "{player} is back", Look::Square, HEALTH, 0)
        .event("hit", "{shot} hit {victim}", Look::Ring, KILL, 0)
        .event("blocked", "{defender} blocked a shot by {shot}", Look::Ring, PALE, 0)
        .event("fired", "{shot} fired", Look::Disc, PALE, 0)
        .event("wall_impact", "{shot} hit a wall", Look::Square, WALL, 0)
        .event("boulder_impact", "{shot} hit a boulder", Look::Disc, BOULDER, 0)
}

fn point(vector: Vec2) -> [f64; 2] {
    [vector.x.to_f64(), vector.y.to_f64()]
}
