//! A walker in the plane, with a height of its own making: keys, yaw, pitch, a jump and a hitscan.
#![deny(clippy::float_arithmetic, clippy::disallowed_types, clippy::disallowed_methods)]

use retick::math::{Angle, Circle, Fx, Segment, Vec2};
use retick::scene::{Color, Figure, Layer, Scene};
use retick::sim::{Blend, Command, ShotResult, ShotTest};
use retick::{Hints, Networked, PlayerId, ShotId, Simulation, Step};
use serde::{Deserialize, Serialize};

const STRIDE: Fx = Fx::ratio(1, 10);
const JUMP: Fx = Fx::ratio(1, 8);
const GRAVITY: Fx = Fx::ratio(1, 160);
const RADIUS: Fx = Fx::HALF;
const HEIGHT: Fx = Fx::from_int(2);
const EYE: Fx = Fx::ratio(3, 2);
const RANGE: Fx = Fx::from_int(60);
const RELOAD_INPUTS: u8 = 20;
const HEALTH: u8 = 5;

/// The rules and the map. They never change, and every replay stores them.
#[derive(Serialize, Deserialize)]
pub(crate) struct Yard {
    pub(crate) half_width: Fx,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct World {
    pub(crate) walkers: Vec<Walker>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Walker {
    pub(crate) id: PlayerId,
    /// Counts respawns, so that nothing is interpolated or rewound across one.
    pub(crate) life: u16,
    pub(crate) pos: Vec2,
    pub(crate) height: Fx,
    pub(crate) rise: Fx,
    pub(crate) yaw: Angle,
    pub(crate) pitch: Angle,
    pub(crate) health: u8,
    /// Counted in the player's own inputs. A count of ticks would shift when one is late.
    pub(crate) reload: u8,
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

/// The one event: a shot struck someone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Hit {
    pub(crate) at: Vec2,
}

impl World {
    pub(crate) fn walker(&self, id: PlayerId) -> Option<&Walker> {
        self.walkers.iter().find(|walker| walker.id == id)
    }
}

impl Walker {
    fn body(&self) -> Circle {
        Circle::new(self.pos, RADIUS)
    }
}

/// What a shot needs of a walker between two snapshots.
impl Blend for Walker {
    fn blend(&self, to: &Self, fraction: Fx) -> Self {
        let height = self.height.blend(&to.height, fraction);
        Self { pos: self.pos.blend(&to.pos, fraction), height, ..*self }
    }
}

impl Yard {
    fn spawn(&self, id: PlayerId, life: u16) -> Walker {
        let angle = Angle::from_degrees(137 * (i32::from(id.slot()) + i32::from(life % 360)));
        let pos = angle.direction() * (self.half_width / 2);
        Walker { id, life, pos, health: HEALTH, ..Walker::default() }
    }

    fn walk(&self, walker: &mut Walker, keys: &Keys) {
        (walker.yaw, walker.pitch) = (keys.yaw, keys.pitch);
        let axis = |more: bool, less: bool| i32::from(more) - i32::from(less);
        let wish = Vec2::from_ints(axis(keys.forward, keys.back), axis(keys.right, keys.left));
        let to = walker.pos + wish.rotated(keys.yaw).with_length(STRIDE);
        let fenced = |value: Fx| value.min(self.half_width).max(-self.half_width);
        walker.pos = Vec2::new(fenced(to.x), fenced(to.y));

        walker.rise = match walker.height == Fx::ZERO {
            true if keys.jump => JUMP,
            true => Fx::ZERO,
            false => walker.rise - GRAVITY,
        };
        walker.height = (walker.height + walker.rise).max(Fx::ZERO);
        walker.reload = walker.reload.saturating_sub(1);
    }
}

/// Tests a shot against the others as its owner's screen showed them, and gives whom it hurts.
fn hitscan(
    world: &World,
    shooter: &Walker,
    (shot, command): (ShotId, &Command<Keys>),
    step: &mut Step<'_, Yard>,
) -> Option<Walker> {
    let seen = step.seen(command.view);
    let others = seen.map_or(world, |seen| seen.from).walkers.iter().filter(|w| w.id != shooter.id);
    let others = others.filter_map(|other| match seen {
        Some(seen) => seen.entity(|world| world.walker(other.id), |walker| walker.life),
        None => Some(*other),
    });
    let ray = Segment::new(shooter.pos, shooter.pos + shooter.yaw.direction() * RANGE);
    let strike = |other: &Walker| {
        let time =
            Circle::new(ray.from, Fx::ZERO).sweep_circle(ray.to - ray.from, other.body())?.time;
        let climb = RANGE * time * shooter.pitch.sin() / shooter.pitch.cos();
        (Fx::ZERO..=HEIGHT).contains(&(shooter.height + EYE + climb - other.height)).then_some(time)
    };
    // The first that it strikes, or else the one that it misses most narrowly.
    let target = others.min_by_key(|other| strike(other).ok_or_else(|| ray.distance(other.pos)))?;

    let now = world.walker(target.id).filter(|now| now.life == target.life);
    let result = match strike(&target) {
        None => ShotResult::Missed,
        // A client does not know the target's present, and reports what it saw.
        Some(_) if now.is_none() && step.simulates(target.id) => ShotResult::TargetDead,
        Some(_) => ShotResult::Hit,
    };
    let path = Segment::new(ray.from, ray.at(strike(&target).unwrap_or(Fx::ONE)));
    let test = ShotTest::new(shot, command.view, path, Fx::ZERO, result);
    step.tested(test.against(target.id, target.body(), now.map(Walker::body)));
    // The event is the evidence that explains the target's correction.
    (result == ShotResult::Hit).then(|| {
        step.emit(shot, 0, Hit { at: path.to }).touching(shooter.id).touching(target.id);
        target
    })
}

impl Simulation for Yard {
    const ID: &'static str = "walker";
    const VERSION: u32 = 1;

    type State = World;
    type Input = Keys;
    type Event = Hit;

    fn start(&self) -> World {
        World::default()
    }

    fn step(&self, world: &mut World, step: &mut Step<'_, Self>) {
        let commands = step.commands();
        world.walkers.retain(|walker| !commands.leaves.contains(&walker.id));
        world.walkers.extend(commands.joins.iter().map(|&id| self.spawn(id, 0)));

        // Hits are gathered first, so that the order of the players never decides a duel.
        let mut struck = Vec::new();
        for command in &commands.inputs {
            let Some(index) = world.walkers.iter().position(|w| w.id == command.player) else {
                continue;
            };
            let walker = &mut world.walkers[index];
            self.walk(walker, &command.input);
            if let (true, 0, Some(shot)) = (command.input.fire, walker.reload, command.shot()) {
                walker.reload = RELOAD_INPUTS;
                struck.extend(hitscan(world, &world.walkers[index], (shot, command), step));
            }
        }
        for walker in &mut world.walkers {
            let hits = struck.iter().filter(|target| target.id == walker.id).count();
            walker.health = walker.health.saturating_sub(hits.try_into().unwrap_or(u8::MAX));
            if walker.health == 0 {
                *walker = self.spawn(walker.id, walker.life.wrapping_add(1));
            }
        }
    }

    fn hints() -> Hints {
        let hints = Hints::new().entities("walkers").life("walkers[].life");
        hints.aim("walkers[].yaw").aim("walkers[].pitch")
    }

    fn scene(&self) -> Option<Scene> {
        let (far, near) =
            ((self.half_width + RADIUS).to_f64(), (-self.half_width - RADIUS).to_f64());
        let floor = Figure::polygon([[near, near], [far, near], [far, far], [near, far]]);
        let palette =
            [Color::rgb(86, 180, 233), Color::rgb(230, 159, 0), Color::rgb(204, 121, 167)];
        let walkers = Layer::new("walkers", "pos.x", "pos.y")
            .heading("yaw")
            .label("id")
            .color_by("id", &palette)
            .bar("health", HEALTH.into(), Color::rgb(0, 158, 115));
        Some(Scene::new([near; 2], [far; 2]).backdrop(floor, Color::rgb(40, 44, 52)).layer(walkers))
    }
}

impl Networked for Yard {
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

    fn body(&self, world: &World, player: PlayerId) -> Option<Circle> {
        world.walker(player).map(Walker::body)
    }
}
