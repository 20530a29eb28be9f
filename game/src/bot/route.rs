//! Finds a bot's path round walls.
//!
//! A shortest path bends only at the ends of walls, so a few points beside each
//! end are all the graph there is. Unlike a grid, it does not grow with the map.

use retick::math::{Circle, Fx, Vec2};

use crate::Shrine;

/// Points beside the ends of the walls, and which of them see each other.
#[derive(Clone, Debug)]
pub(super) struct Waypoints {
    points: Vec<Vec2>,
    /// For each point, its neighbours and how far they are.
    links: Vec<Vec<(usize, Fx)>>,
}

/// A goal, and how far it is from each waypoint that leads there.
#[derive(Clone, Debug)]
pub(super) struct Route {
    goal: Vec2,
    remaining: Vec<(Vec2, Fx)>,
}

impl Waypoints {
    pub(super) fn new(game: &Shrine) -> Self {
        let clearance = game.rules.player_radius * 2 + game.map.wall_radius;
        let mut points = Vec::new();
        for wall in &game.map.walls {
            let along = (wall.to - wall.from).with_length(clearance);
            for beyond in [wall.to + along, wall.from - along] {
                points.extend([beyond + along.perp(), beyond - along.perp()]);
            }
        }
        points.retain(|&point| can_walk(game, point, point));

        let mut links = vec![Vec::new(); points.len()];
        for (a, &from) in points.iter().enumerate() {
            for (b, &to) in points[..a].iter().enumerate() {
                if can_walk(game, from, to) {
                    links[a].push((b, from.distance(to)));
                    links[b].push((a, from.distance(to)));
                }
            }
        }
        Self { points, links }
    }

    /// Dijkstra's algorithm, outwards from the goal.
    pub(super) fn route_to(&self, game: &Shrine, goal: Vec2) -> Route {
        let direct = |&point: &Vec2| can_walk(game, point, goal).then(|| point.distance(goal));
        let mut open: Vec<Option<Fx>> = self.points.iter().map(direct).collect();
        let mut settled = vec![false; open.len()];
        let mut remaining = Vec::new();
        while let Some((distance, nearest)) =
            open.iter().enumerate().filter_map(|(index, &d)| Some((d?, index))).min()
        {
            (open[nearest], settled[nearest]) = (None, true);
            remaining.push((self.points[nearest], distance));
            for &(next, length) in self.links[nearest].iter().filter(|(next, _)| !settled[*next]) {
                open[next] = Some(open[next].unwrap_or(Fx::MAX).min(distance + length));
            }
        }
        Route { goal, remaining }
    }
}

impl Route {
    /// The point to walk towards from `pos`. With no way there, it is the goal itself.
    pub(super) fn next(&self, game: &Shrine, pos: Vec2) -> Vec2 {
        if can_walk(game, pos, self.goal) {
            return self.goal;
        }
        let is_reached = |point: Vec2| point.within(pos, game.rules.player_radius);
        let ahead = self.remaining.iter().filter(|(point, _)| !is_reached(*point));
        let mut options: Vec<(Vec2, Fx)> =
            ahead.map(|&(point, rest)| (point, pos.distance(point) + rest)).collect();
        options.sort_by_key(|&(_, total)| total);
        let mut points = options.into_iter().map(|(point, _)| point);
        points.find(|&point| can_walk(game, pos, point)).unwrap_or(self.goal)
    }
}

/// Tests a body thinner than a player's, since one that brushes a wall slides past it.
pub(super) fn can_walk(game: &Shrine, from: Vec2, to: Vec2) -> bool {
    game.map.is_clear(Circle::new(from, game.rules.player_radius * Fx::ratio(3, 4)), to)
}
