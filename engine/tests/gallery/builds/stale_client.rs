//! A client has an old `stride` in its rules. The step always touches the world, which could pass
//! for an excuse. The fix: the server sends its rules.

use retick::replay::{Peer, Replay};
use retick::{Entity, Hints, Networked, PlayerId, Simulation, Step, Tick};

use crate::harness::*;

#[derive(Serialize, Deserialize)]
struct Sprint {
    stride: u32,
    has_clock: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Track {
    runners: Vec<Runner>,
    clock: u32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Runner {
    id: PlayerId,
    x: u32,
}

impl Networked for Sprint {}

impl Simulation for Sprint {
    const ID: &'static str = "sprint";
    const VERSION: u32 = 1;
    type State = Track;
    type Input = u8;
    type Event = ();

    fn start(&self) -> Track {
        Track::default()
    }

    fn step(&self, track: &mut Track, step: &mut Step<'_, Self>) {
        track.runners.extend(step.commands().joins.iter().map(|&id| Runner { id, x: 0 }));
        track.clock += u32::from(self.has_clock);
        for runner in &mut track.runners {
            runner.x += if step.tick() >= Tick(60) { self.stride } else { 0 };
            step.touch(runner.id, Entity::World);
        }
    }

    fn hints() -> Hints {
        Hints::new().entities("runners")
    }
}

fn sprint(has_clock: bool) -> impl Fn(Build) -> Replay {
    move |build| {
        let client = Sprint { stride: if build == Build::Buggy { 3 } else { 2 }, has_clock };
        play(lab(Sprint { stride: 2, has_clock }).rules_on(Peer::Client(PlayerId::new(0)), client))
    }
}

#[test]
fn a_touch_with_a_world_that_is_equal_excuses_nothing() {
    let case = hunt(sprint(false));
    case.is(Kind::Unexplained, 60, "runners[0].x").blames(&[]).clues(&[]).says("stride");
}

#[test]
fn the_rule_is_named_even_where_the_world_differs() {
    let case = hunt(sprint(true));
    assert_eq!(case.report.rules[0].path.to_string(), "stride");
    case.says("stride").never_says("This is normal");
}

#[test]
fn the_code_proves_that_the_rule_is_the_cause_even_there() {
    let case = diagnose(simulation::<Sprint>, sprint(true));
    case.is(Kind::Rules, 60, "runners[0].x").says("stride").at("runner.x +=");
}
