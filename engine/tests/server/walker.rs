//! The example game, in the lab.

use retick::Tick;
use retick::internal::analysis::{Index, Shots, Track};
use retick::internal::replay::{Chunk, Replay};
use retick::lab::{Lab, Scenario};
use retick::math::{Angle, Fx, find_saturation};
use retick::sim::{Frame, ShotResult};

use crate::bot::Bot;
use crate::game::{Keys, World, Yard};
use crate::{FIRST, sound};

fn scenario(options: &str) -> Scenario {
    options.replace(';', "\n").parse().unwrap()
}

fn by_bots(options: &str) -> Replay {
    Lab::new(Yard::default(), &scenario(options), |_, me| Bot::new(me.to_bits().into()))
        .record()
        .unwrap()
}

fn all<T>(replay: &Replay, timeline: usize, records: fn(Chunk) -> Vec<T>) -> Vec<T> {
    replay.timelines()[timeline].chunks().flat_map(|chunk| records(chunk.unwrap())).collect()
}

#[test]
fn a_lone_walker_falls_pushes_the_crate_and_jumps_onto_it_without_a_correction() {
    let push = |_: &Yard, _| {
        |_: &Yard, frame: &Frame<Yard>| {
            let (forward, jump) = (frame.tick < Tick(136), frame.tick == Tick(110));
            Keys { forward, jump, yaw: Angle::HALF, ..Keys::default() }
        }
    };
    let replay = Lab::new(Yard::default(), &scenario("players = 1; seconds = 4; rtt = 100"), push)
        .record()
        .unwrap();
    assert_eq!(sound::<Yard>(&replay).causes.total(), 0);
    let last = Track::new(&replay.timelines()[0]).state(Tick(240)).unwrap().unwrap();
    let world: World = replay.header().state.restore(&last).unwrap();
    assert!(world.cargo.pos.x < Fx::from_int(3), "{}", world.cargo.pos.x);
    let height = world.walker(FIRST).unwrap().pos.z;
    assert!((height - Fx::ratio(5, 2)).abs() < Fx::ratio(1, 100), "{height}");
}

#[test]
fn bots_hide_shoot_and_chat_on_a_rough_link_without_a_false_desync() {
    for predict in ["own", "all", "aim"] {
        let options = format!(
            "players = 4; seconds = 15; rtt = 120; jitter = 15; loss = 5; predict = '{predict}'"
        );
        let (replay, saturated) = find_saturation(|| by_bots(&options));
        assert_eq!(saturated, []);
        sound::<Yard>(&replay);
        assert!(!all(&replay, 0, |chunk| chunk.messages).is_empty());
        let worlds = all(&replay, 1, |chunk| chunk.snapshots).into_iter();
        let worlds: Vec<World> =
            worlds.map(|it| replay.header().state.restore(&it.state).unwrap()).collect();
        assert!(
            [3, 4].iter().all(|&count| worlds.iter().any(|world| world.walkers.len() == count))
        );
        assert!(
            worlds
                .iter()
                .flat_map(|world| &world.walkers)
                .all(|it| it.id == FIRST || it.rounds == 0)
        );
    }
}

#[test]
fn shots_are_rewound_and_recorded_in_three_dimensions() {
    let shots = |lag_comp| {
        let replay =
            by_bots(&format!("players = 3; seconds = 20; rtt = 200; lag-comp = '{lag_comp}'"));
        (sound::<Yard>(&replay).shots, replay)
    };
    let ((with, replay), (without, _)) = (shots("on"), shots("off"));
    let share = |shots: &Shots| 100 * shots.seen_hits_confirmed.unwrap() / shots.seen_hits.unwrap();
    // The rest are of shooters who had died meanwhile, and fired from where they respawned.
    assert!(
        with.seen_hits > Some(20) && share(&with) >= 88 && share(&without) < 60,
        "{with:?} {without:?}"
    );
    assert_eq!(with.unseen_hits, Some(0), "a hitscan has no flight to see");

    // From above, a shot over someone's head looks like a hit.
    let overhead = all(&replay, 0, |chunk| chunk.rewinds).into_iter().find(|it| {
        let target = it.test.target.unwrap().then;
        it.test.result == ShotResult::Missed
            && it.test.path.distance(target.center) < target.radius / 2
    });
    let overhead = overhead.unwrap();
    let story = Index::new(&replay).shot_story(overhead.test.shot, overhead.tick).unwrap();
    assert!(story.server.unwrap().gap > Some(0.0));
}

#[test]
fn a_hidden_walker_who_joined_out_of_order_is_no_desync_to_a_client_that_predicts_all() {
    let replay = by_bots("players=5;seconds=3;rtt=100;predict='all';[[client]];player=2;join=1");
    let report = retick::analysis::diagnose::<Yard>(&replay).unwrap();
    assert!(report.desync.is_none(), "{report}");
}
