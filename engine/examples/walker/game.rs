//! A first-person walker in three dimensions: gravity, walls, a crate to push, a hitscan, hidden
//! state and chat.
//!
//! This file is the whole game. It has no netcode and no math of its own: the server, the
//! predicting client and the verifier all call its one `step`.
#![deny(clippy::float_arithmetic, clippy::disallowed_types, clippy::disallowed_methods)]

use retick::internal::scene::{Color, Figure, Layer, Look, Scene};
use retick::math::{Angle, Capsule, Cuboid, Fx, Ray, Vec2, Vec3};
use retick::sim::{
    Blend, Chat, Command, Envelope, Message, Outbox, ShotResult, ShotTest, Visibility,
};
use retick::{Entity, Hints, Networked, PlayerId, ShotId, Simulation, Step};
use serde::{Deserialize, Serialize};

const STRIDE: Fx = Fx::ratio(1, 10);
const JUMP: Fx = Fx::ratio(1, 7);
const GRAVITY: Fx = Fx::ratio(1, 160);
const RADIUS: Fx = Fx::HALF;
/// From the middle of a body to its eye, and to each end of its capsule.
const EYE: Vec3 = Vec3::above(Vec2::ZERO, Fx::HALF);
const RANGE: Fx = Fx::from_int(60);
/// What is this near is known even through a wall, so that it does not pop up round a corner.
const NEAR: Fx = Fx::from_int(4);
const RELOAD_INPUTS: u8 = 20;
const HEALTH: u8 = 5;
const MAX_ROUNDS: u8 = 60;
const CRATE: Entity = Entity::of("cargo", 0);

/// The rules and the map. They never change, and every replay stores them.
#[derive(Serialize, Deserialize)]
pub(crate) struct Yard {
    floor: Cuboid,
    walls: Vec<Cuboid>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct World {
    pub(crate) walkers: Vec<Walker>,
    pub(crate) cargo: Crate,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Walker {
    pub(crate) id: PlayerId,
    /// Counts respawns, so that nothing is interpolated or rewound across one.
    life: u16,
    pub(crate) pos: Vec3,
    rise: Fx,
    yaw: Angle,
    pitch: Angle,
    health: u8,
    /// Counted in the player's own inputs. A count of ticks would shift when one is late.
    reload: u8,
    /// Private, as is the loadout: only its own player's client is told.
    pub(crate) rounds: u8,
    loadout: Loadout,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Crate {
    pub(crate) pos: Vec3,
}

/// Booleans cost a bit each on the wire, and angles go as small differences.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Keys {
    pub(crate) forward: bool,
    pub(crate) back: bool,
    pub(crate) left: bool,
    pub(crate) right: bool,
    pub(crate) jump: bool,
    pub(crate) fire: bool,
    pub(crate) yaw: Angle,
    pub(crate) pitch: Angle,
}

/// The scene words each variant for the viewer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Event {
    Hit { shooter: PlayerId, victim: PlayerId, at: Vec3 },
}

/// What a player joins with. It changes the state, so the server makes it a command.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Loadout {
    pub(crate) rounds: u8,
}

impl Message for Loadout {
    const KIND: &'static str = "loadout";
}

impl World {
    pub(crate) fn walker(&self, id: PlayerId) -> Option<&Walker> {
        self.walkers.iter().find(|walker| walker.id == id)
    }
}

impl Walker {
    fn spawn(id: PlayerId, life: u16, loadout: Loadout) -> Self {
        let angle = Angle::from_degrees(137 * (i32::from(id.slot()) + i32::from(life % 360)));
        let pos = Vec3::above(angle.direction() * 10, Fx::from_int(2));
        Self { id, life, pos, health: HEALTH, rounds: loadout.rounds, loadout, ..Self::default() }
    }

    fn body(&self) -> Capsule {
        Capsule::new(self.pos - EYE, self.eye(), RADIUS)
    }

    pub(crate) fn eye(&self) -> Vec3 {
        self.pos + EYE
    }

    /// Moves as far as it can, and then along what it has met. Gives the first such obstacle.
    fn slide(&mut self, mut motion: Vec3, obstacles: &[Cuboid]) -> Option<Cuboid> {
        let mut first = None;
        for _ in 0..3 {
            let contacts =
                obstacles.iter().filter_map(|&it| Some((it, self.body().sweep(motion, it)?)));
            let blocking = contacts.filter(|(_, contact)| contact.normal.dot(motion) < Fx::ZERO);
            let Some((obstacle, contact)) = blocking.min_by_key(|(_, contact)| contact.time) else {
                self.pos += motion;
                break;
            };
            first.get_or_insert(obstacle);
            self.pos += motion * contact.time;
            motion = (motion * (Fx::ONE - contact.time)).slide_along(contact.normal);
        }
        first
    }
}

/// What a shot needs of a walker between two snapshots.
impl Blend for Walker {
    fn blend(&self, to: &Self, fraction: Fx) -> Self {
        Self { pos: self.pos.blend(&to.pos, fraction), ..*self }
    }
}

impl Crate {
    fn shape(self) -> Cuboid {
        Cuboid::around(self.pos, Vec3::from_ints(3, 3, 3) / 4)
    }
}

impl Default for Yard {
    /// A fenced square with two walls in it.
    fn default() -> Self {
        let block = |[a, b, c]: [i32; 3], [d, e, f]: [i32; 3]| {
            Cuboid::new(Vec3::from_ints(a, b, c), Vec3::from_ints(d, e, f))
        };
        let fence = [-16, 15].into_iter().flat_map(|at| {
            [block([at, -16, 0], [at + 1, 16, 2]), block([-16, at, 0], [16, at + 1, 2])]
        });
        let walls = [block([-5, -7, 0], [-4, 4, 4]), block([2, 5, 0], [7, 6, 4])];
        Self { floor: block([-16, -16, -1], [16, 16, 0]), walls: fence.chain(walls).collect() }
    }
}

impl Yard {
    /// The line from one point to another, up to any wall or floor in its way.
    fn line(&self, from: Vec3, to: Vec3) -> Ray {
        let ray = Ray::new(from, to);
        let times =
            self.walls.iter().chain([&self.floor]).filter_map(|&wall| Some(ray.cast(wall)?.time));
        times.min().map_or(ray, |time| Ray::new(from, ray.at(time)))
    }

    fn walk(&self, walker: &mut Walker, cargo: &mut Crate, keys: &Keys, step: &mut Step<'_, Self>) {
        (walker.yaw, walker.pitch) = (keys.yaw, keys.pitch);
        walker.reload = walker.reload.saturating_sub(1);
        let axis = |more: bool, less: bool| i32::from(more) - i32::from(less);
        let wish = Vec2::from_ints(axis(keys.forward, keys.back), axis(keys.right, keys.left));
        let stride = Vec3::above(wish.rotated(keys.yaw).with_length(STRIDE), Fx::ZERO);

        let obstacles = [&self.walls[..], &[self.floor, cargo.shape()]].concat();
        let ahead = walker.slide(stride, &obstacles);
        let below = walker.slide(Vec3::UP * (walker.rise - GRAVITY), &obstacles);
        walker.rise = match below {
            Some(_) if keys.jump && walker.rise <= Fx::ZERO => JUMP,
            Some(_) => Fx::ZERO,
            None => walker.rise - GRAVITY,
        };
        if walker.pos.z < self.floor.min.z - RANGE {
            walker.health = 0;
        }
        // The touch is the evidence that explains a correction, if someone else has moved the crate.
        if walker.body().distance(cargo.shape()) <= RADIUS {
            step.touch(walker.id, CRATE);
        }
        let shove = stride / 2;
        let is_in_the_way = |&wall: &Cuboid| {
            cargo
                .shape()
                .sweep(shove, wall)
                .is_some_and(|contact| contact.normal.dot(shove) < Fx::ZERO)
        };
        if ahead == Some(cargo.shape()) && !self.walls.iter().any(is_in_the_way) {
            cargo.pos += shove;
        }
    }

    /// Tests a shot against the others as its owner's screen showed them, and gives whom it hurts.
    fn hitscan(
        &self,
        world: &World,
        shooter: &Walker,
        (shot, command): (ShotId, &Command<Keys>),
        step: &mut Step<'_, Self>,
    ) -> Option<PlayerId> {
        let seen = step.seen(command.view);
        let others =
            seen.map_or(world, |seen| seen.from).walkers.iter().filter(|w| w.id != shooter.id);
        let others = others.filter_map(|other| match seen {
            Some(seen) => seen.entity(|world| world.walker(other.id), |walker| walker.life),
            None => Some(*other),
        });
        let ray = self
            .line(shooter.eye(), shooter.eye() + Vec3::looking(shooter.yaw, shooter.pitch) * RANGE);
        let strike = |other: &Walker| Some(ray.cast(other.body())?.time);
        // The first that it strikes, or else the one that it misses most narrowly.
        let target =
            others.min_by_key(|other| strike(other).ok_or_else(|| other.body().distance(ray)))?;

        let now = world.walker(target.id).filter(|now| now.life == target.life);
        let result = match strike(&target) {
            None => ShotResult::Missed,
            // A client does not know the target's present, and reports what it saw.
            Some(_) if now.is_none() && step.simulates(target.id) => ShotResult::TargetDead,
            Some(_) => ShotResult::Hit,
        };
        let path = Ray::new(ray.from, ray.at(strike(&target).unwrap_or(Fx::ONE)));
        let test = ShotTest::in_space(shot, command.view, path, Fx::ZERO, result);
        step.tested(test.against_capsule(target.id, target.body(), now.map(Walker::body)));
        // The event is the evidence that explains the target's correction.
        (result == ShotResult::Hit).then(|| {
            let hit = Event::Hit { shooter: shooter.id, victim: target.id, at: path.to };
            step.emit(shot, 0, hit).touching(shooter.id).touching(target.id);
            target.id
        })
    }
}

impl Simulation for Yard {
    const ID: &'static str = "walker";
    const VERSION: u32 = 2;

    type State = World;
    type Input = Keys;
    type Event = Event;

    fn start(&self) -> World {
        World { walkers: Vec::new(), cargo: Crate { pos: Vec3::from_ints(20, 0, 3) / 4 } }
    }

    fn step(&self, world: &mut World, step: &mut Step<'_, Self>) {
        let commands = step.commands();
        world.walkers.retain(|walker| !commands.leaves.contains(&walker.id));
        for &id in &commands.joins {
            let loadout = commands.received::<Loadout>().find(|(sender, _)| *sender == Some(id));
            let rounds = loadout.map_or(MAX_ROUNDS, |(_, loadout)| loadout.rounds.min(MAX_ROUNDS));
            world.walkers.push(Walker::spawn(id, 0, Loadout { rounds }));
        }

        // Hits are gathered first, so that the order of the players never decides a duel.
        let mut struck = Vec::new();
        for command in &commands.inputs {
            let Some(index) = world.walkers.iter().position(|w| w.id == command.player) else {
                continue;
            };
            let walker = &mut world.walkers[index];
            self.walk(walker, &mut world.cargo, &command.input, step);
            if let (true, 0, 1.., Some(shot)) =
                (command.input.fire, walker.reload, walker.rounds, command.shot())
            {
                (walker.reload, walker.rounds) = (RELOAD_INPUTS, walker.rounds - 1);
                struck.extend(self.hitscan(world, &world.walkers[index], (shot, command), step));
            }
        }
        for walker in &mut world.walkers {
            let hits = struck.iter().filter(|&&target| target == walker.id).count();
            walker.health = walker.health.saturating_sub(hits.try_into().unwrap_or(u8::MAX));
            if walker.health == 0 {
                *walker = Walker::spawn(walker.id, walker.life.wrapping_add(1), walker.loadout);
            }
        }
    }

    fn hints() -> Hints {
        let hints = Hints::new().entities("walkers").entities("cargo").life("walkers[].life");
        let hints = hints.aim("walkers[].yaw").aim("walkers[].pitch");
        hints.private("walkers[].rounds").private("walkers[].loadout")
    }

    fn scene(&self) -> Option<Scene> {
        let corner = |Vec3 { x, y, z }| [x, y, z].map(Fx::to_f64);
        let block = |it: &Cuboid| Figure::block(corner(it.min), corner(it.max));
        let palette =
            [Color::rgb(86, 180, 233), Color::rgb(230, 159, 0), Color::rgb(204, 121, 167)];
        let at = |items| Layer::new(items, "pos.x", "pos.y").height("pos.z");
        let walkers =
            at("walkers").heading("yaw").pitch("pitch").label("id").color_by("id", &palette);
        let ([left, top, _], [right, bottom, _]) = (corner(self.floor.min), corner(self.floor.max));
        let scene = Scene::new([left, top], [right, bottom]).heights(-1.0, 5.0);
        let scene = scene.backdrop(block(&self.floor), Color::rgb(40, 44, 52));
        let scene = self
            .walls
            .iter()
            .fold(scene, |scene, wall| scene.backdrop(block(wall), Color::rgb(98, 104, 118)));
        let scene = scene.event("Hit", "{shooter} hit {victim}", Look::Disc, palette[1], 2);
        let cargo = at("cargo").look(Look::Square).radius(0.75).color(Color::rgb(176, 132, 82));
        Some(scene.layer(cargo).layer(walkers.bar(
            "health",
            HEALTH.into(),
            Color::rgb(0, 158, 115),
        )))
    }
}

impl Networked for Yard {
    fn also_predict(&self, world: &World, player: PlayerId) -> Vec<Entity> {
        let is_near = world.walker(player).is_some_and(|me| me.pos.within(world.cargo.pos, NEAR));
        is_near.then_some(CRATE).into_iter().collect()
    }

    fn repeat(&self, last: &Keys) -> Keys {
        Keys { jump: false, fire: false, ..*last }
    }

    fn merge(&self, earlier: &Keys, later: &Keys) -> Keys {
        let Keys { fire, yaw, pitch, .. } = if earlier.fire { *earlier } else { *later };
        Keys { jump: earlier.jump || later.jump, fire, yaw, pitch, ..*later }
    }

    fn fires(&self, keys: &Keys) -> bool {
        keys.fire
    }

    /// A walker behind a wall is not sent, so no client can look through one.
    fn visibility(&self, world: &World, player: PlayerId, entity: Entity) -> Visibility {
        let other = entity.owner().and_then(|owner| world.walker(owner));
        let Some((me, other)) = world.walker(player).zip(other) else { return Visibility::Public };
        let is_in_sight =
            me.pos.within(other.pos, NEAR) || self.line(me.eye(), other.eye()).to == other.eye();
        if is_in_sight { Visibility::Public } else { Visibility::Hidden }
    }

    fn on_message(&self, _: &World, message: Envelope, outbox: &mut Outbox) {
        match message.kind() {
            Chat::KIND => outbox.send_to_all(message),
            Loadout::KIND => outbox.command(message),
            _ => {}
        }
    }
}
