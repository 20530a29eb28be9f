//! A car's top speed is cached in a field that serde skips, and an upgrade does not refresh it.
//! A loaded game is faster than one that was played on. The fix: compute it in every step.

use retick::{Entity, Networked, Simulation, Step, Tick};

use crate::harness::*;

#[derive(Serialize, Deserialize)]
struct Circuit(Build);

#[derive(Clone, Default, Serialize, Deserialize)]
struct PaceCar {
    upgrades: u32,
    distance: u32,
    #[serde(skip)]
    top_speed: Option<u32>,
}

impl Networked for Circuit {}

impl Simulation for Circuit {
    const ID: &'static str = "circuit";
    const VERSION: u32 = 1;
    type State = PaceCar;
    type Input = u8;
    type Event = ();

    fn start(&self) -> PaceCar {
        PaceCar::default()
    }

    fn step(&self, car: &mut PaceCar, step: &mut Step<'_, Self>) {
        if step.simulates(Entity::World) {
            car.top_speed.take_if(|_| self.0 == Build::Fixed);
            car.distance += *car.top_speed.get_or_insert(10 + car.upgrades);
            car.upgrades += u32::from(step.tick() == Tick(200));
        }
    }
}

#[test]
fn the_files_cannot_show_it_and_say_what_can() {
    hunt(|build| play(lab(Circuit(build)))).says("`diagnose`");
}

#[test]
fn a_cache_that_saving_loses_is_not_put_down_to_the_servers_build() {
    let case = diagnose(simulation::<Circuit>, |build| play(lab(Circuit(build))));
    case.is(Kind::Unsaved, 201, "distance").blames(&[]).says("played on").at("get_or_insert");
}

fn clip_from(tick: u32) -> Case {
    let (replay, mut clip) = (play(lab(Circuit(Build::Buggy))), Vec::new());
    retick::analysis::Pack::new().ticks(Tick(tick)..Tick(210)).write(&replay, &mut clip).unwrap();
    let replay = retick::replay::Replay::from_bytes([("clip.retick", clip)]).unwrap();
    Case { report: retick::analysis::diagnose::<Circuit>(&replay).unwrap(), replay }
}

#[test]
fn a_clip_shows_it_if_it_reaches_back_to_the_upgrade_and_otherwise_blames_nobody() {
    clip_from(190).is(Kind::Unsaved, 201, "distance");
    clip_from(204).is(Kind::Step, 204, "distance").blames(&[]).says("own start");
}
