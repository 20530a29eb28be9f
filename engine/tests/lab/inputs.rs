//! Redundancy, queue policies and throttling.

use retick::internal::analysis::Cause;
use retick::internal::sim::Origin;
use retick::math::Fx;
use retick::replay::Peer;

use crate::game::{Keys, Yard};
use crate::{FIRST, Played, script};

const LINK: &str = "players = 1; rtt = 100; jitter = 10";

#[test]
fn redundancy_loses_no_input_where_a_tenth_of_packets_are_lost() {
    let with = Played::by_bots(&format!("{LINK}; loss = 10"));
    assert_eq!(with.first().inputs.lost, Some(0));

    let without = Played::by_bots(&format!("{LINK}; loss = 10; redundancy = 0"));
    assert!((300..420).contains(&without.first().inputs.lost.unwrap()), "{}", without.report);
    assert!(without.report.causes.of(Cause::InputLost) > 100);
    assert!(without.first().rollbacks.unwrap() > 100);

    let one = Played::by_bots(&format!("{LINK}; loss = 10; redundancy = 1"));
    assert!((15..70).contains(&one.first().inputs.lost.unwrap()), "{}", one.report);
}

#[test]
fn a_fast_clock_builds_up_ghost_inputs_unless_it_is_throttled() {
    let fifo = Played::by_bots(&format!("{LINK}; seconds = 120; drift = 2; queue = 'fifo'"));
    assert!(fifo.first().queue_wait_ticks.mean.unwrap() > 60.0, "{}", fifo.report);

    let upstream = Played::by_bots(&format!("{LINK}; seconds = 120; drift = 2"));
    let (wait, inputs) = (upstream.first().queue_wait_ticks, upstream.first().inputs);
    assert!(wait.mean.unwrap() <= 5.0 && wait.p99.unwrap() <= 7, "{wait:?}");
    assert!(inputs.repeated.unwrap() * 200 < inputs.sent.unwrap(), "{inputs:?}");
}

#[test]
fn throttling_upstream_spares_the_corrections_of_merging_and_repeating() {
    for (drift, cause) in [(2, Cause::InputMerged), (-2, Cause::InputLate)] {
        let corrections = |queue| {
            Played::by_bots(&format!("{LINK}; drift = {drift}; queue = '{queue}'")).report.causes
        };
        let (upstream, downstream) = (corrections("upstream"), corrections("downstream"));
        assert!(downstream.of(cause) > 50, "{downstream:?}");
        assert!(upstream.total() * 10 <= downstream.of(cause), "{upstream:?}");
    }
}

#[test]
fn the_throttle_does_not_oscillate() {
    for (drift, rtt) in [(0, 100), (0, 400), (2, 100), (-2, 300)] {
        let played =
            Played::by_bots(&format!("players = 1; jitter = 15; rtt = {rtt}; drift = {drift}"));
        let queues = played.all(Peer::Server, |chunk| chunk.queues);
        let throttle: Vec<_> = queues.iter().map(|queues| queues.players[0].throttle).collect();
        let changes = throttle.array_windows().map(|[a, b]| b - a).filter(|&change| change != 0);
        let changes: Vec<_> = changes.collect();
        let reversals = changes.array_windows().filter(|[a, b]| a != b).count();
        assert!(reversals <= 2, "drift {drift}, rtt {rtt}: {changes:?}");
        assert!((throttle[3599] + drift * 36).abs() <= 4, "drift {drift}: {}", throttle[3599]);
    }
}

#[test]
fn the_target_depth_follows_the_jitter() {
    let depth = |jitter| {
        Played::by_bots(&format!("players = 1; rtt = 200; jitter = {jitter}")).depth(40..60)
    };
    assert!(depth(0) <= 3.0, "{}", depth(0));
    assert!(depth(80) >= depth(0) + 1.0, "{} and {}", depth(0), depth(80));
}

#[test]
fn drain_applies_inputs_as_they_come_at_the_price_of_corrections() {
    let drain = Played::by_bots(&format!("{LINK}; seconds = 20; queue = 'drain'"));
    assert!(drain.first().queue_wait_ticks.mean.unwrap() < 1.1, "{}", drain.report);
    assert!(drain.report.causes.of(Cause::InputBatched) > 0);
    assert_eq!(drain.first().inputs.repeated, Some(0));
}

#[test]
fn sending_twice_as_fast_neither_moves_nor_fires_faster() {
    for queue in ["upstream", "downstream", "drain", "fifo"] {
        let options =
            format!("players = 2; seconds = 20; rtt = 50; drift = 100; queue = '{queue}'");
        let charge =
            |_: &Yard, _| script(|_| Keys { forward: true, fire: true, ..Keys::default() });
        let played = Played::on(Yard { half_width: Fx::from_int(1000) }, &options, charge);
        let steps = played.server_steps();
        let applied = steps.iter().map(|step| step.commands.of(FIRST).count()).sum::<usize>();
        assert!((1150..=1200).contains(&applied), "{queue}: {applied}");
        let walked = played.walker(1200, FIRST).pos.distance(played.walker(1, FIRST).pos);
        assert!(walked <= Fx::from_int(120), "{queue}: {walked}");
        let shots = played.all(Peer::Server, |chunk| chunk.rewinds).len();
        assert!((100..=2 * 60).contains(&shots), "{queue}: {shots}");
    }
}

#[test]
fn losing_the_release_of_the_trigger_fires_no_phantom_shot() {
    let options = "players = 2; seconds = 4; rtt = 100; redundancy = 0; \
                   [[client]]; player = 0; up.outage = '1:0.45'";
    let burst = |_: &Yard, player| {
        script(move |n| Keys { fire: player == FIRST && n <= 60, ..Keys::default() })
    };
    let played = Played::on(crate::yard(), options, burst);

    let steps = played.server_steps();
    let commands: Vec<_> = steps.iter().flat_map(|step| step.commands.of(FIRST)).collect();
    let first_repeat =
        commands.iter().position(|command| command.origin != Origin::Player).unwrap();
    assert!(commands[first_repeat - 1].seq.0 < 60, "the trigger was held when the link failed");
    assert!(commands.iter().filter(|command| command.origin != Origin::Player).count() > 20);
    let shots = played.all(Peer::Server, |chunk| chunk.rewinds);
    assert_eq!(shots.iter().map(|shot| shot.test.shot.input().0).collect::<Vec<_>>(), [1, 21, 41]);
}

#[test]
fn repeated_and_reordered_packets_apply_each_input_once_and_in_order() {
    let played = Played::by_bots(
        "players = 1; seconds = 20; rtt = 150; jitter = 60; duplicate = 50; redundancy = 2",
    );
    let steps = played.server_steps();
    let commands = steps.iter().flat_map(|step| step.commands.of(FIRST));
    let numbers: Vec<_> = commands.filter(|c| c.origin == Origin::Player).map(|c| c.seq).collect();
    assert!(numbers.len() > 1100 && numbers.is_sorted_by(|a, b| a < b));
    assert!(played.first().packets_dropped.unwrap() > 600);
    let queues = played.all(Peer::Server, |chunk| chunk.queues);
    assert!(queues.iter().any(|queues| !queues.players[0].stragglers.is_empty()));
}

#[test]
fn inputs_reach_the_server_exactly() {
    let played = Played::by_bots("players = 2; seconds = 20; rtt = 200; jitter = 30; loss = 20");
    let screens = played.all(Peer::Client(FIRST), |chunk| chunk.screens);
    let steps = played.server_steps();
    let commands = steps.iter().flat_map(|step| step.commands.of(FIRST));
    let sent: Vec<_> = commands.filter(|command| command.origin == Origin::Player).collect();
    assert!(sent.len() > 1100);
    for command in sent {
        let screen = &screens[command.seq.0 as usize - 1];
        assert_eq!((&command.input, command.view), (&screen.input, Some(screen.view)));
    }
}
