//! Joining, leaving, outages and stalls.

use retick::internal::analysis::Cause;
use retick::internal::replay::{CheckResult, Peer};
use retick::math::Fx;
use retick::sim::Frame;
use retick::{PlayerId, Tick};

use crate::game::{Keys, Yard};
use crate::{FIRST, Played, script, yard};

const LINK: &str = "players = 1; seconds = 20; rtt = 100; jitter = 10";

fn last_verdict(played: &Played) -> CheckResult {
    played.all(Peer::Client(FIRST), |chunk| chunk.checks).last().unwrap().verdict
}

#[test]
fn after_an_outage_the_backlog_is_dropped_and_the_wait_is_as_before() {
    for queue in ["upstream", "downstream", "drain"] {
        let played = Played::by_bots(&format!("{LINK}; outage = '10:3'; queue = '{queue}'"));
        assert!((played.depth(15..16) - played.depth(5..10)).abs() <= 2.0, "{queue}");
        assert!((170..=190).contains(&played.first().inputs.lost.unwrap()), "{}", played.report);
        assert_eq!(played.report.causes.of(Cause::Resync), 1, "{queue}");
    }
    let fifo = Played::by_bots(&format!("{LINK}; outage = '10:3'; queue = 'fifo'"));
    assert!(fifo.depth(15..16) > 100.0);
}

#[test]
fn a_short_outage_is_throttled_away_without_losing_an_input() {
    let played = Played::by_bots(&format!("{LINK}; outage = '10:0.3'"));
    assert!(played.depth(10..11) > played.depth(5..10) + 3.0);
    assert!((played.depth(13..14) - played.depth(5..10)).abs() <= 2.0);
    assert_eq!(played.first().inputs.lost, Some(0));
}

#[test]
fn a_freeze_past_every_history_window_ends_in_one_resynchronisation() {
    for trouble in
        ["[[client]]; player = 0; stall = '5:8'", "outage = '5:8'", "server-stall = '5:1'"]
    {
        let played = Played::by_bots(&format!("{LINK}; {trouble}"));
        assert_eq!(played.report.causes.of(Cause::Resync), 1, "{trouble}: {}", played.report);
        assert!((played.depth(15..19) - played.depth(1..5)).abs() <= 2.0, "{trouble}");
        assert!(played.first().deepest_rollback.unwrap() <= 30, "{trouble}: {}", played.report);
        assert_eq!(last_verdict(&played), CheckResult::Confirmed, "{trouble}");
    }
}

#[test]
fn a_link_that_fails_one_way_recovers() {
    for way in ["up", "down"] {
        let played =
            Played::by_bots(&format!("{LINK}; [[client]]; player = 0; {way}.outage = '5:6'"));
        assert_eq!(played.report.causes.of(Cause::Resync), 1, "{way}: {}", played.report);
        assert_eq!(last_verdict(&played), CheckResult::Confirmed, "{way}");
    }
}

#[test]
fn a_client_that_stays_silent_is_timed_out_at_both_ends() {
    let played = Played::by_bots(&format!("{LINK}; outage = '3:12'"));
    let steps = played.server_steps();
    let left = steps.iter().find(|step| step.commands.leaves == [FIRST]).unwrap().tick;
    assert!((Tick(775)..Tick(785)).contains(&left), "{left}");
    assert!(played.first().inputs.sent.unwrap() < 13 * 60 + 5);
    assert!(played.world(1200).walkers.is_empty());
}

#[test]
fn players_come_and_go_under_every_scope() {
    for predict in ["own", "all", "aim"] {
        let played = Played::by_bots(&format!(
            "players = 5; seconds = 6; rtt = 100; predict = '{predict}'
             [[client]]; player = 0; leave = 1.995
             [[client]]; player = 1; leave = 1.996
             [[client]]; player = 2; leave = 2.01
             [[client]]; player = 0; join = 2.01
             [[client]]; player = 3; join = 3"
        ));
        let steps = played.server_steps();
        let [p0, p1, p2, p3, p4] = [0, 1, 2, 3, 4].map(PlayerId::new);
        assert_eq!(steps[120].commands.leaves, [p0, p1]);
        assert_eq!(steps[121].commands.leaves, [p2]);
        assert_eq!(steps[121].commands.joins, [p0.successor()]);
        let ids: Vec<_> = played.world(360).walkers.iter().map(|walker| walker.id).collect();
        assert_eq!(ids, [p4, p0.successor(), p3]);
        let newcomer = played.report.peer("client0.1".parse().unwrap()).unwrap();
        assert_eq!(newcomer.inputs.lost, Some(0));
        assert!(newcomer.inputs.sent.unwrap() > 220);
    }
}

#[test]
fn an_entity_that_idles_for_40_000_ticks_does_not_change() {
    let options = "players = 1; tick-rate = 240; seconds = 170; rtt = 20";
    let played = Played::on(yard(), options, |_, _| script(|_| Keys::default()));
    assert_eq!(played.first().corrections, Some(0));
    assert_eq!(played.walker(40_800, FIRST).pos, played.walker(1, FIRST).pos);
}

/// The longest way that `watched` moves between two of the first player's frames, within one life.
fn largest_step_on_screen(options: &str, watched: PlayerId) -> (Fx, Played) {
    let largest = std::cell::Cell::new(Fx::ZERO);
    let pilots = |_: &Yard, player| {
        let (largest, mut last, mut number) = (&largest, None, 0);
        move |_: &Yard, frame: &Frame<Yard>| {
            number += 1;
            let drawn = frame.state.walker(watched).filter(|_| player == FIRST && number > 60);
            let drawn = drawn.map(|walker| walker.pos);
            if let Some((from, to)) = std::mem::replace(&mut last, drawn).zip(drawn) {
                largest.set(largest.get().max(from.distance(to)));
            }
            Keys { forward: true, ..Keys::default() }
        }
    };
    let played = Played::on(Yard { half_width: Fx::from_int(1000) }, options, pilots);
    (largest.get(), played)
}

#[test]
fn interpolation_rides_out_lost_snapshots() {
    let options = "players = 2; seconds = 6; rtt = 100
                   [[client]]; player = 0; down.outage = '2.01:0.01,3.01:0.01,4.01:0.01'";
    let (largest, played) = largest_step_on_screen(options, PlayerId::new(1));
    let screens = played.all(Peer::Client(FIRST), |chunk| chunk.screens);
    assert!(screens.iter().any(|screen| screen.view.to.since(screen.view.from) == 4));
    assert!(largest < Fx::ratio(11, 100), "{largest}");
}

#[test]
fn a_correction_is_eased_in_on_the_screen() {
    // Ten inputs come late, so the server walks on by itself for a whole unit.
    let options = "players = 1; seconds = 6; rtt = 100; outage = '3:0.2'";
    let (largest, played) = largest_step_on_screen(options, FIRST);
    let checks = played.all(Peer::Client(FIRST), |chunk| chunk.checks);
    let versions = played.all(Peer::Client(FIRST), |chunk| chunk.versions);
    let check = checks.iter().find(|check| check.verdict == CheckResult::Corrected).unwrap();
    let x_by_seq = |seq| {
        let of_seq = versions.iter().filter(move |version| version.commands.inputs[0].seq.0 == seq);
        of_seq.map(|v| {
            played
                .replay
                .header()
                .state
                .restore::<crate::World>(v.state().unwrap())
                .unwrap()
                .walkers[0]
                .pos
                .x
        })
    };
    let xs: Vec<_> = x_by_seq(check.applied.0 + check.resimulated).collect();
    let jump = xs[xs.len() - 1] - xs[0];
    assert!(jump > Fx::HALF, "{jump}");
    assert!(largest < Fx::ratio(1, 10) + jump / 3, "{largest} for {jump}");
}
