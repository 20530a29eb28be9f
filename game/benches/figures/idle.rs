//! What a server and a client spend on entities that stand still, against the same ones moving.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use retick::math::{Fx, Rng, Vec2};
use retick::net::{Client, Server, Settings};
use retick::replay::{MatchId, RecordSink, Writer};
use retick::schema::Entity;
use retick::{Hints, Networked, PlayerId, Simulation, Step};
use serde::{Deserialize, Serialize};

use crate::server::Link;
use crate::{heading, micros_a_tick, race, row, timed};

const SHEEP: u32 = 2000;
const TICKS: usize = 600;
const HALF_WIDTH: Fx = Fx::from_int(50);

/// The nanoseconds that the game's own steps have taken, which are not netcode.
static STEPPING: AtomicU64 = AtomicU64::new(0);

/// Sheep walk straight on and turn at the fence, which is the cheapest motion to code.
#[derive(Serialize, Deserialize)]
struct Pasture {
    is_moving: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Flock {
    shepherds: Vec<Shepherd>,
    sheep: Vec<Sheep>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Shepherd {
    id: PlayerId,
    pos: Vec2,
}

#[derive(Clone, Serialize, Deserialize)]
struct Sheep {
    id: u32,
    pos: Vec2,
    pace: Vec2,
    wool: u8,
}

impl Pasture {
    fn advance(&self, flock: &mut Flock, step: &Step<'_, Self>) {
        let commands = step.commands();
        flock.shepherds.extend(commands.joins.iter().map(|&id| Shepherd { id, pos: Vec2::ZERO }));
        for command in &commands.inputs {
            let own = flock.shepherds.iter_mut().filter(|shepherd| shepherd.id == command.player);
            own.for_each(|shepherd| shepherd.pos.x += Fx::ratio(command.input.into(), 10));
        }
        for sheep in
            flock.sheep.iter_mut().filter(|_| self.is_moving && step.simulates(Entity::World))
        {
            sheep.pos += sheep.pace;
            let turned = |at: Fx, pace: Fx| if at.abs() > HALF_WIDTH { -pace } else { pace };
            sheep.pace =
                Vec2::new(turned(sheep.pos.x, sheep.pace.x), turned(sheep.pos.y, sheep.pace.y));
        }
    }
}

impl Simulation for Pasture {
    const ID: &'static str = "pasture";
    const VERSION: u32 = 1;

    type State = Flock;
    type Input = i8;
    type Event = ();

    fn start(&self) -> Flock {
        let mut rng = Rng::new(3);
        let mut any = |most: i32, unit: i32| {
            let [x, y] =
                [(); 2].map(|()| Fx::ratio(rng.below(2 * most as u32) as i32 - most, unit));
            Vec2::new(x, y)
        };
        let sheep =
            (0..SHEEP).map(|id| Sheep { id, pos: any(5000, 100), pace: any(100, 1000), wool: 3 });
        Flock { shepherds: Vec::new(), sheep: sheep.collect() }
    }

    fn step(&self, flock: &mut Flock, step: &mut Step<'_, Self>) {
        STEPPING.fetch_add(timed(|| self.advance(flock, step)).0.as_nanos() as u64, Relaxed);
    }

    fn hints() -> Hints {
        Hints::new().entities("shepherds").entities("sheep")
    }
}

impl Networked for Pasture {}

fn netcode(is_moving: bool, is_recorded: bool) -> Duration {
    let (game, now) = (Arc::new(Pasture { is_moving }), Duration::ZERO);
    let mut server =
        Server::<Pasture>::new(game.clone(), Settings::default(), MatchId(1), now).unwrap();
    let mut client = Client::<Pasture>::new(game, server.admit(None).unwrap(), now).unwrap();
    let [mut up, mut down] = [0, 1].map(|seed| Link::new(Duration::from_millis(100), seed));
    let recorder = |header| -> Box<dyn RecordSink> {
        if is_recorded {
            Box::new(Writer::new(std::io::sink(), header).unwrap())
        } else {
            Box::new(())
        }
    };
    let [mut theirs, mut ours] = [server.header(), client.header()].map(recorder);
    let (time, ()) = timed(|| {
        for tick in 0..TICKS {
            let now = server.next_tick();
            up.arrivals(now)
                .for_each(|bytes| server.handle_datagram(now, PlayerId::new(0), &bytes));
            server.tick(now, &mut *theirs).unwrap();
            std::iter::from_fn(|| server.poll_datagram())
                .for_each(|(_, bytes)| down.send(now, bytes));
            down.arrivals(now)
                .for_each(|bytes| client.handle_datagram(now, &bytes, &mut *ours).unwrap());
            while client.next_tick().is_some_and(|due| due <= now + Duration::from_millis(1)) {
                client.frame(now).unwrap();
                client.tick(now, &[1, -1][tick / 40 % 2], &mut *ours).unwrap();
                up.send(now, client.poll_datagram().unwrap());
            }
        }
    });
    assert!(client.is_predicting());
    time - Duration::from_nanos(STEPPING.swap(0, Relaxed))
}

pub(crate) fn measure() {
    heading(&format!("{SHEEP} idle entities, against moving ones"));
    for (title, is_recorded) in [("a server and a client", false), ("  both recording", true)] {
        let times = race(|| netcode(false, is_recorded), || netcode(true, is_recorded));
        row(title, micros_a_tick(times, TICKS), "µs");
    }
}
