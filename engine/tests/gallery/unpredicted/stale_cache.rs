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
fn a_cache_that_saving_loses_is_not_put_down_to_the_servers_build() {
    let case = hunt(|build| play(lab(Circuit(build))));
    case.says("`diagnose`");
    case.diagnosed::<Circuit>().is(Kind::Unsaved, 201, "distance").blames(&[]).says("played on");
}

#[test]
fn with_the_fix_every_step_is_run_again_and_reproduces() {
    let report = retick::analysis::diagnose::<Circuit>(&play(lab(Circuit(Build::Fixed)))).unwrap();
    assert_eq!(report.verdict, Verdict::Clean);
    assert!(report.rerun.is_some_and(|rerun| rerun.steps > 1100 && rerun.refused.is_empty()));
}

#[test]
fn a_clip_cannot_be_played_on_and_says_so() {
    let (replay, mut clip) = (play(lab(Circuit(Build::Buggy))), Vec::new());
    retick::replay::Pack::new().ticks(Tick(190)..Tick(210)).write(&replay, &mut clip).unwrap();
    let replay = retick::replay::Replay::from_bytes([("clip.retick", clip)]).unwrap();
    let report = retick::analysis::explain(&replay).unwrap();
    let case = Case { replay, report }.diagnosed::<Circuit>();
    case.is(Kind::Step, 201, "distance").blames(&[]).says("from the start");
}
