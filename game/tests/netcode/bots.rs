//! Whole matches of bots.

use retick::Tick;
use retick::internal::analysis::{self, Track};
use retick::lab::Lab;
use retick::sim::Favor;
use shrine::{Bot, Shrine, State};

use crate::{healthy, scenario};

#[test]
fn a_player_alone_who_pushes_boulders_is_never_corrected() {
    for (seed, rtt) in [(1, 100), (2, 300), (3, 900)] {
        let scenario = scenario(&format!(
            "players = 1; seconds = 40; rtt = {rtt}; jitter = 10; seed = {seed}"
        ));
        let pusher = |game: &Shrine, _| Bot::pusher(game, seed);
        let replay =
            Lab::new(Shrine::new(8, 60, Favor::Shooter), &scenario, pusher).record().unwrap();
        assert_eq!(healthy(&replay).causes.total(), 0, "seed {seed}, rtt {rtt}");

        let steps = replay.timelines()[0].chunks().flat_map(|chunk| chunk.unwrap().versions);
        let touches: Vec<_> = steps.flat_map(|step| step.outcome.unwrap().touches).collect();
        let between_boulders = touches.iter().filter(|touch| touch.0.owner().is_none()).count();
        assert!(
            touches.len() > 200 && between_boulders > 0,
            "{} and {between_boulders}",
            touches.len()
        );
    }
}

#[test]
fn snapshots_are_a_quarter_of_whole_states_and_inputs_are_small() {
    let scenario = scenario("seconds = 120; rtt = 100; jitter = 10; loss = 2");
    let replay = shrine::bot_match(&scenario).record().unwrap();
    let server = Track::new(&replay.timelines()[0]);
    let whole = |tick| {
        let state: State =
            replay.header().state.restore(&server.state(Tick(tick)).unwrap().unwrap()).unwrap();
        postcard::to_stdvec(&state).unwrap().len() as u64
    };
    let whole_per_second = (2..=7200).step_by(2).map(whole).sum::<u64>() / 120;
    for peer in analysis::explain(&replay).unwrap().peers {
        let bytes = peer.payload_bytes_per_s;
        println!("{}: {bytes:?}; whole states: {whole_per_second}", peer.name);
        assert!(
            bytes.down.unwrap() * 4 <= whole_per_second,
            "{bytes:?} against {whole_per_second}"
        );
        assert!(bytes.up.unwrap() <= 3000, "{bytes:?}");
    }
}

#[test]
fn bots_hit_what_they_see_only_with_lag_compensation() {
    let shots = |lag_comp| {
        let options =
            format!("seconds = 25; rtt = 150; jitter = 10; loss = 5; lag-comp = '{lag_comp}'");
        healthy(&shrine::bot_match(&scenario(&options)).record().unwrap()).shots
    };
    let (on, off) = (shots("on"), shots("off"));
    assert!(on.seen_hits.unwrap() >= 50, "{on}");
    assert!(on.seen_hits_confirmed.unwrap() * 100 >= on.seen_hits.unwrap() * 99, "{on}");
    assert!(on.moot.unwrap() * 100 <= on.fired.unwrap() * 15, "{on}");
    assert!(off.seen_hits_confirmed.unwrap() * 100 <= off.seen_hits.unwrap() * 80, "{off}");
}
