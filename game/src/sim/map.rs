//! The ground that a match is played on.

use retick::PlayerId;
use retick::math::{Circle, Contact, Fx, Rng, Segment, Vec2};
use serde::{Deserialize, Serialize};

use super::Team;

/// A point of the standard arena at its smallest, whose centre is the origin.
type GridPoint = (i32, i32);

const HALF_SIZE: GridPoint = (26, 17);
const OUTLINE: [GridPoint; 8] =
    [(-20, -17), (20, -17), (26, -11), (26, 11), (20, 17), (-20, 17), (-26, 11), (-26, -11)];

// One quarter of the arena. The others are its mirror images, so neither team is favoured.
const WALLS: [[GridPoint; 2]; 4] =
    [[(20, -4), (20, 4)], [(4, 6), (7, 3)], [(0, 9), (0, 12)], [(15, 5), (18, 8)]];
const SHRINES: [GridPoint; 2] = [(0, 0), (11, 11)];
const BOULDERS: [GridPoint; 2] = [(12, 2), (5, 13)];
const WALLS_FOR_A_CROWD: [[GridPoint; 2]; 2] = [[(9, 6), (12, 6)], [(16, 14), (18, 12)]];
const BOULDERS_FOR_A_CROWD: [GridPoint; 3] = [(10, 1), (3, 8), (22, 9)];
const SPAWNS: [GridPoint; 3] = [(22, 1), (23, 3), (24, 1)];

/// The walls, and where things start.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Map {
    /// The floor's corners: a convex polygon. It is only drawn; walls keep players in.
    pub outline: Vec<Vec2>,
    /// The centre lines of the walls.
    pub walls: Vec<Segment>,
    /// Half a wall's thickness. Its ends are round.
    pub wall_radius: Fx,
    /// Where blue's and orange's players appear. A team without any appears at the origin.
    pub spawns: [Vec<Vec2>; 2],
    /// The centres of the shrines.
    pub shrines: Vec<Vec2>,
    /// Where the boulders lie at the start of a round.
    pub boulders: Vec<Vec2>,
}

impl Map {
    /// The standard arena: 52 by 34 for up to 8 players, growing to twice that for 64.
    pub fn arena(players: u8) -> Self {
        let scale = Fx::ONE + Fx::ratio(i32::from(players.clamp(8, 64)) - 8, 56);
        let place = |(x, y): GridPoint| Vec2::from_ints(x, y) * scale;
        let (mut walls, mut boulders) = (WALLS.to_vec(), BOULDERS.to_vec());
        if players > 24 {
            walls.extend(WALLS_FOR_A_CROWD);
            boulders.extend(BOULDERS_FOR_A_CROWD);
        }
        let points = |quarter: &[GridPoint]| -> Vec<Vec2> {
            mirrored(quarter.iter().map(|&point| [point])).map(|[point]| place(point)).collect()
        };

        let outline = OUTLINE.map(place).to_vec();
        let inner = mirrored(walls).map(|[from, to]| Segment::new(place(from), place(to)));
        let (blue, orange) = points(&SPAWNS).into_iter().partition(|spawn| spawn.x < Fx::ZERO);
        Self {
            walls: edges(&outline).chain(inner).collect(),
            outline,
            spawns: [blue, orange],
            shrines: points(&SHRINES),
            boulders: points(&boulders),
            ..Self::range(Vec2::ZERO, Vec2::ZERO)
        }
    }

    /// Open ground with nothing on it but one spawn point a team: the start of a custom map.
    pub fn range(blue: Vec2, orange: Vec2) -> Self {
        let (x, y) = HALF_SIZE;
        let corners = [(-x, -y), (x, -y), (x, y), (-x, y)];
        Self {
            outline: corners.map(|(x, y)| Vec2::from_ints(x, y)).into(),
            walls: Vec::new(),
            wall_radius: Fx::ratio(1, 4),
            spawns: [vec![blue], vec![orange]],
            shrines: Vec::new(),
            boulders: Vec::new(),
        }
    }

    /// Where a life begins. It depends on nobody else, so a client predicts it.
    pub fn spawn_point(&self, player: PlayerId, life: u16) -> Vec2 {
        let points = &self.spawns[Team::of(player) as usize];
        let mut rng = Rng::keyed(0, &[player.to_bits().into(), life.into()]);
        points.get(rng.below(points.len() as u32) as usize).copied().unwrap_or_default()
    }

    /// Whether `body` can go straight to `to` without touching a wall.
    pub fn is_clear(&self, body: Circle, to: Vec2) -> bool {
        self.contacts(body, to - body.center).next().is_none()
    }

    /// The first touch with each wall that `body` meets as it moves.
    pub(super) fn contacts(&self, body: Circle, motion: Vec2) -> impl Iterator<Item = Contact> {
        let padded = Circle::new(body.center, body.radius + self.wall_radius);
        self.walls.iter().filter_map(move |&wall| padded.sweep_segment(motion, wall))
    }
}

fn edges(corners: &[Vec2]) -> impl Iterator<Item = Segment> {
    corners.iter().zip(corners.iter().cycle().skip(1)).map(|(&from, &to)| Segment::new(from, to))
}

/// The shapes and their images in both axes. One that is its own image comes once.
fn mirrored<const N: usize>(
    shapes: impl IntoIterator<Item = [GridPoint; N]>,
) -> impl Iterator<Item = [GridPoint; N]> {
    let mut images = Vec::new();
    for shape in shapes {
        for (flip_x, flip_y) in [(-1, -1), (1, -1), (-1, 1), (1, 1)] {
            let mut image = shape.map(|(x, y)| (x * flip_x, y * flip_y));
            image.sort_unstable();
            if !images.contains(&image) {
                images.push(image);
            }
        }
    }
    images.into_iter()
}
