//! Lag compensation in a game that the engine has never heard of.

use retick::internal::analysis::Cause;
use retick::replay::Peer;
use retick::sim::ShotResult;

use crate::{FIRST, Played};

const LINK: &str = "players = 3; seconds = 40; rtt = 150; jitter = 10; loss = 5";

#[test]
fn a_hitscan_hits_what_the_shooter_saw() {
    let on = Played::by_bots(LINK).report.shots;
    assert!(on.seen_hits.unwrap() > 80, "{on}");
    assert!(on.seen_hits_confirmed.unwrap() * 100 >= on.seen_hits.unwrap() * 93, "{on}");

    let off = Played::by_bots(&format!("{LINK}; lag-comp = 'off'")).report.shots;
    assert!(off.seen_hits_confirmed.unwrap() * 2 < off.seen_hits.unwrap(), "{off}");
    assert_eq!(off.rewound, Some(0));
}

#[test]
fn the_server_rewinds_to_the_blend_that_was_drawn_across_lost_snapshots() {
    let played = Played::by_bots(
        "players = 2; seconds = 40; rtt = 100; [[client]]; player = 0; down.loss = 40",
    );
    let judged = played.all(Peer::Server, |chunk| chunk.rewinds);
    let seen = played.all(Peer::Client(FIRST), |chunk| chunk.rewinds);
    let mut across_gaps = 0;
    for seen in &seen {
        let Some(judged) = judged.iter().find(|judged| judged.test.shot == seen.test.shot) else {
            continue;
        };
        assert_eq!(judged.test.view, seen.test.view);
        assert_eq!(judged.test.target.map(|t| t.then), seen.test.target.map(|t| t.then));
        across_gaps += usize::from(seen.test.view.is_some_and(|view| view.to.since(view.from) > 2));
    }
    assert!(across_gaps > 10, "{across_gaps}");
}

#[test]
fn a_rewind_goes_no_further_than_the_limit() {
    let played = Played::by_bots("players = 2; seconds = 20; rtt = 300; max-rewind = 100");
    let rewinds = played.all(Peer::Server, |chunk| chunk.rewinds);
    assert!(rewinds.len() > 20);
    for rewind in rewinds {
        assert!(rewind.clamped && rewind.asked.unwrap().from < rewind.tick - 18);
        assert_eq!(rewind.test.view.unwrap().from, rewind.tick - 6);
    }
    assert!(played.report.shots.clamped.unwrap() > 20);
}

#[test]
fn nobody_is_hit_in_a_life_that_the_shooter_did_not_see() {
    let played = Played::by_bots("players = 6; seconds = 30; rtt = 300");
    let rewinds = played.all(Peer::Server, |chunk| chunk.rewinds);
    assert!(rewinds.iter().any(|rewind| rewind.test.result == ShotResult::TargetDead));
    for rewind in rewinds.iter().filter(|rewind| rewind.test.result == ShotResult::Hit).take(60) {
        let victim = rewind.test.target.unwrap().entity.owner().unwrap();
        let life = |tick: retick::Tick| played.walker(tick.0, victim).life;
        assert_eq!(life(rewind.test.view.unwrap().from), life(rewind.tick - 1));
    }
    assert!(played.report.causes.of(Cause::OutsideEvent) > 0);
}
