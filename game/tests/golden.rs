//! The fixtures still reproduce, and each shows what it is there to show.
//!
//! To record them anew: `RETICK_BLESS=1 cargo test -p shrine --test golden`.

use std::error::Error;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Once;

use retick::analysis::Pack;
use retick::internal::analysis::{self, Cause, Golden, Report};
use retick::internal::replay::{Chunk, Peer, Replay, Rewind};
use retick::lab::Scenario;
use retick::sim::ShotResult;
use retick::{PlayerId, Tick};
use shrine::Shrine;

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures")
}

/// Plays a scenario, and cuts it to its moment if it has one.
fn record(file: &Path) -> Result<Replay, Box<dyn Error>> {
    let whole = shrine::bot_match(&Scenario::load(file)?).record()?;
    let flight = |wanted: fn(&Rewind) -> bool| {
        let shot = first_timeline(&whole, |chunk| chunk.rewinds).into_iter().find(wanted);
        shot.map(|shot| shot.fired - 2..shot.ended + 3).ok_or("no such shot; try another seed")
    };
    let ticks: Range<Tick> = match file.file_stem().and_then(|name| name.to_str()) {
        Some("rewound-hit") => flight(hit_only_the_past)?,
        Some("shield-block") => flight(|shot| shot.test.result == ShotResult::Blocked)?,
        Some("odd-one-out") => Tick(88)..Tick(93),
        _ => return Ok(whole),
    };
    let mut clip = Vec::new();
    Pack::new().ticks(ticks).write(&whole, &mut clip)?;
    Ok(Replay::from_bytes([(file, clip)])?)
}

fn hit_only_the_past(shot: &Rewind) -> bool {
    let now = shot.test.target.and_then(|target| target.now);
    let misses = |now: retick::math::Circle| {
        shot.test.path.distance(now.center) > now.radius + shot.test.radius
    };
    shot.test.result == ShotResult::Hit && now.is_some_and(misses)
}

fn first_timeline<T>(replay: &Replay, records: impl Fn(Chunk) -> Vec<T>) -> Vec<T> {
    replay.timelines()[0].chunks().flat_map(|chunk| records(chunk.unwrap())).collect()
}

/// Every test comes through here, so none reads a fixture before it is blessed.
fn assert_golden() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let folder = |name| Golden::<Shrine>::new(fixtures().join(name)).scenarios(record);
        folder("golden").assert();
        folder("desync").faulty(Peer::P2p(1)).assert();
    });
}

fn healthy(name: &str) -> (Replay, Report) {
    assert_golden();
    let replay = Replay::open(fixtures().join(format!("golden/{name}.retick"))).unwrap();
    let report = analysis::explain(&replay).unwrap();
    assert_eq!(report.desync, None);
    (replay, report)
}

#[test]
fn a_clean_match_has_no_correction() {
    let (_, report) = healthy("clean");
    assert_eq!((report.causes.total(), report.peers.len()), (0, 2), "{report}");
    assert!(report.peers.iter().all(|client| client.steps > Some(60)), "{report}");
}

#[test]
fn lost_inputs_are_counted_and_named_as_the_cause() {
    let (_, report) = healthy("loss");
    assert!(report.peers.iter().all(|client| client.inputs.lost > Some(0)), "{report}");
    assert!(report.causes.of(Cause::InputLost) > 0, "{report}");
    assert_eq!(report.causes.of(Cause::Unknown), 0, "{report}");
}

#[test]
fn upstream_throttles_the_client() {
    let (replay, report) = healthy("queue-upstream");
    let last = first_timeline(&replay, |chunk| chunk.queues).pop().unwrap();
    assert!(last.players.iter().all(|queue| queue.throttle < 0), "{last:?}");
    assert_eq!(report.peers[0].inputs.merged, Some(0));
}

#[test]
fn downstream_merges_inputs() {
    let (_, report) = healthy("queue-downstream");
    assert!(report.peers[0].inputs.merged > Some(0), "{report}");
    assert!(report.causes.of(Cause::InputMerged) > 0, "{report}");
}

#[test]
fn drain_applies_several_inputs_on_one_tick() {
    let (_, report) = healthy("queue-drain");
    assert!(report.causes.of(Cause::InputBatched) > 0, "{report}");
}

#[test]
fn fifo_lets_the_wait_grow() {
    let longest_wait = |name| healthy(name).1.peers[0].queue_wait_ticks.max.unwrap();
    assert!(longest_wait("queue-fifo") >= 15);
    assert!(longest_wait("queue-fifo") > longest_wait("queue-upstream"));
}

#[test]
fn a_rewound_shot_hits_where_its_target_no_longer_is() {
    let shots = first_timeline(&healthy("rewound-hit").0, |chunk| chunk.rewinds);
    let hit = shots.into_iter().find(hit_only_the_past).unwrap();
    assert!(hit.tick.since(hit.test.view.unwrap().from) >= 12, "{hit:?}");
}

#[test]
fn a_shield_blocks_a_shot() {
    let (replay, _) = healthy("shield-block");
    let outcomes =
        first_timeline(&replay, |chunk| chunk.versions).into_iter().flat_map(|v| v.outcome);
    let mut events = outcomes.flat_map(|outcome| outcome.events);
    let schema = &replay.header().event;
    assert!(events.any(|e| matches!(schema.restore(&e.what), Ok(shrine::Event::Blocked { .. }))));
}

#[test]
fn a_newcomer_takes_a_leavers_slot_under_another_id() {
    let steps = first_timeline(&healthy("join-leave").0, |chunk| chunk.versions);
    let (first, second) = (PlayerId::new(1), PlayerId::new(1).successor());
    let left = steps.iter().position(|step| step.commands.leaves == [first]).unwrap();
    assert!(steps[left..].iter().any(|step| step.commands.joins == [second]));
}

#[test]
fn peers_roll_back_for_wrong_guesses_alone() {
    let (_, report) = healthy("ggrs-rollbacks");
    assert!(report.peers.iter().all(|peer| peer.rollbacks > Some(10)), "{report}");
    assert_eq!(report.causes.of(Cause::RemoteInput), report.causes.total());
}

#[test]
fn a_clip_of_a_few_kilobytes_shows_a_desync() {
    assert_golden();
    let replay = Replay::open(fixtures().join("desync/odd-one-out.retick")).unwrap();
    let desync = analysis::explain(&replay).unwrap().desync.unwrap();
    let path = desync.fields[0].path.to_string();
    assert_eq!((desync.tick, path.as_str()), (Tick(90), "players[2].pos.x"));
    assert_eq!((desync.odd_one_out, desync.starts_equal), (Some(Peer::P2p(1)), true));
    assert!(replay.timelines()[0].file_bytes() < 12_000);
}
