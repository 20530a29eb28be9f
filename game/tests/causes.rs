//! A report on Shrine says no more than its files prove, and its advice works.

use std::fs;
use std::ops::{Range, RangeInclusive};
use std::path::Path;

use retick::internal::analysis::{self, Cause, Census, IncidentKind, Report, Verdict};
use retick::internal::replay::{Loss, Peer, Recovery, Replay};
use retick::lab::{Lab, Scenario};
use retick::{PlayerId, Tick};
use shrine::Shrine;
use tempfile::TempDir;

const CLIENT0: Peer = Peer::Client(PlayerId::new(0));

fn lab(toml: &str) -> Lab<'static, Shrine> {
    shrine::bot_match(&toml.parse::<Scenario>().unwrap())
}

fn explain(replay: &Replay) -> Report {
    let report = analysis::explain(replay).unwrap();
    println!("\n{report}");
    report
}

fn report(toml: &str) -> Report {
    explain(&lab(toml).record().unwrap())
}

/// A healthy match of two clients, with one key chunk in a file.
fn recorded() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    lab("players = 2\nseconds = 18\nrtt = 80").record_to(&folder).unwrap();
    folder
}

/// Changes `client0`'s file, given where its second chunk lies. Gives the ticks from that chunk on.
fn spoil(folder: &Path, change: impl FnOnce(&mut Vec<u8>, Range<usize>)) -> RangeInclusive<Tick> {
    let path = folder.join("client0.retick");
    let timeline = Replay::open(&path).unwrap().timelines()[0].clone();
    let ticks = *timeline.chunk_ticks().nth(1).unwrap().start()..=*timeline.ticks().unwrap().end();
    drop(timeline);
    let mut bytes = fs::read(&path).unwrap();
    // After 12 bytes come the header and the chunks, each behind 35 bytes that give its length.
    let frame = |start: usize| {
        let stored = u32::from_le_bytes(bytes[start + 15..start + 19].try_into().unwrap());
        start..start + 35 + stored as usize
    };
    let chunk = frame(frame(frame(12).end).end);
    change(&mut bytes, chunk);
    fs::write(path, bytes).unwrap();
    ticks
}

/// Demands that `explain`, a census and `verify` all find one gap, in `client0`, and gives its ticks.
#[track_caller]
fn the_gap(folder: &Path, why: Loss) -> RangeInclusive<Tick> {
    let replay = Replay::open(folder).unwrap();
    let report = explain(&replay);
    assert_eq!((report.verdict, &report.desync), (Verdict::Incomplete, &None));
    let [gap] = &report.coverage.gaps[..] else { panic!("{:?}", report.coverage.gaps) };
    assert_eq!((gap.peer, gap.why), (CLIENT0, why));
    assert!(report.to_string().contains(&gap.to_string()));

    let mut census = Census::new(&replay);
    for timeline in replay.timelines() {
        timeline.chunks().for_each(|chunk| census.add(timeline.peer(), &chunk.unwrap()));
    }
    assert_eq!(census.gaps(), report.coverage.gaps);

    let (files, mut gaps) = (Replay::find([folder]).unwrap(), Vec::new());
    for (_, verified) in analysis::verify_files::<Shrine>(&files, || ()) {
        let verified = verified.unwrap();
        println!("{verified}");
        let verdict = if verified.gaps.is_empty() { Verdict::Clean } else { Verdict::Incomplete };
        assert_eq!(verified.verdict, verdict);
        gaps.extend(verified.gaps);
    }
    assert_eq!(gaps, report.coverage.gaps);
    gap.from..=gap.to
}

/// A chunk's ticks overlap its neighbours' by the depth of the prediction.
#[track_caller]
fn assert_is_about(gap: RangeInclusive<Tick>, chunk: RangeInclusive<Tick>) {
    let is_near = |one: &Tick, other: &Tick| one.0.abs_diff(other.0) <= 15;
    assert!(is_near(gap.start(), chunk.start()) && is_near(gap.end(), chunk.end()), "{gap:?}");
}

#[test]
fn a_fault_in_a_players_health_on_the_server_is_a_desync_or_is_owned_up_to() {
    let toml = "players = 1\nseconds = 15\nrtt = 120\nfault = 'server:250:players[0].health'";
    let replay = lab(toml).record().unwrap();
    let (report, story) = (explain(&replay), analysis::story(&replay, Tick(250)).unwrap());
    println!("{story}");
    match &report.desync {
        Some(desync) => {
            let path = desync.fields[0].path.to_string();
            assert_eq!((desync.tick, &*path), (Tick(250), "players[0].health"));
            assert!(!desync.machines.contains(&CLIENT0));
        }
        None => {
            assert!(report.coverage.reasons.mispredicted > 0);
            assert_eq!(story.verdict, Verdict::Incomplete);
            assert!(report.next.iter().any(|step| step.contains("`diagnose`")));
        }
    }
}

#[test]
fn a_recovered_file_is_incomplete_by_the_ticks_that_it_lost() {
    let folder = recorded();
    let lost = spoil(folder.path(), |bytes, chunk| bytes[chunk.start + 100] ^= 0xff);
    let (path, mut saved) = (folder.path().join("client0.retick"), Vec::new());
    Recovery::run(&path, &mut saved).unwrap();
    fs::write(path, saved).unwrap();
    assert_is_about(the_gap(folder.path(), Loss::Damaged), lost);
}

#[test]
fn a_file_without_a_whole_chunk_is_incomplete_by_those_that_depend_on_it() {
    let folder = recorded();
    let lost = spoil(folder.path(), |bytes, chunk| drop(bytes.drain(chunk)));
    assert_is_about(the_gap(folder.path(), Loss::Damaged), lost);
}

#[test]
fn a_file_that_repeats_a_chunk_is_incomplete_at_that_chunk() {
    let folder = recorded();
    let repeated = spoil(folder.path(), |bytes, chunk| {
        let copy = bytes[chunk.clone()].to_vec();
        bytes.splice(chunk.end..chunk.end, copy);
    });
    let gap = the_gap(folder.path(), Loss::Damaged);
    assert!(gap.start() <= repeated.end() && repeated.start() <= gap.end(), "{gap:?}");
}

#[test]
fn a_match_without_a_clients_file_is_incomplete_for_that_clients_stay() {
    let folder = recorded();
    fs::remove_file(folder.path().join("client0.retick")).unwrap();
    assert_is_about(the_gap(folder.path(), Loss::NoFile), Tick(1)..=Tick(18 * 60));
}

#[test]
fn a_client_whose_link_dies_is_reported_as_timed_out() {
    let report = report("players = 2\nseconds = 30\noutage = '15:100'");
    assert_eq!(report.verdict, Verdict::Incomplete);
    let [gap] = &report.coverage.gaps[..] else { panic!("{:?}", report.coverage.gaps) };
    assert_eq!((gap.peer, gap.why), (CLIENT0, Loss::TimedOut));
    let mut incidents = report.incidents.iter();
    assert!(incidents.any(|it| (it.peer, it.kind) == (CLIENT0, IncidentKind::TimedOut)));
    assert!(report.to_string().contains("timed out"));
}

#[test]
fn clients_that_never_got_a_packet_are_reported_as_never_having_joined() {
    // The shorter match ends before anybody can time out.
    for seconds in [3, 30] {
        let report = report(&format!("players = 2\nseconds = {seconds}\nloss = 100"));
        assert_eq!((report.verdict, report.coverage.compared), (Verdict::Incomplete, 0));
        let gaps: Vec<_> = report.coverage.gaps.iter().map(|gap| gap.why).collect();
        assert_eq!(gaps, [Loss::TimedOut; 2]);
        assert!(report.to_string().contains("never"));
    }
}

#[test]
fn two_clients_alone_are_not_said_to_agree() {
    let folder = recorded();
    fs::remove_file(folder.path().join("server.retick")).unwrap();
    let replay = Replay::open(&folder).unwrap();
    let comparison = analysis::compare(&replay, Tick(301)).unwrap();
    println!("{comparison}");
    assert_eq!((comparison.has_overlap, comparison.predicted.len()), (false, 2));
    assert!(!comparison.to_string().to_lowercase().contains("no difference"));

    let report = explain(&replay);
    assert_eq!((report.verdict, report.coverage.compared), (Verdict::Incomplete, 0));
    assert!(report.coverage.gaps.iter().any(|g| (g.peer, g.why) == (Peer::Server, Loss::NoFile)));
}

#[test]
fn a_healthy_match_says_that_its_corrections_are_normal() {
    for scope in ["own", "all"] {
        let report = report(&format!("players = 4\nseconds = 30\nrtt = 80\npredict = '{scope}'"));
        assert_eq!((report.verdict, &report.coverage.gaps[..]), (Verdict::Clean, &[][..]));
        let count = |only_normal: bool| -> u64 {
            report.groups.iter().filter(|g| g.normal || !only_normal).map(|g| g.count).sum()
        };
        assert!(count(false) > 20 && count(false) == report.causes.total());
        assert!(report.groups.iter().all(|group| group.normal != group.advice.is_some()));
        assert!(2 * count(true) > count(false));
        assert!(report.to_string().contains("normal"));
    }
}

/// Plays on `link` with the `bad` setting and then the `good` one, which the advice names by `words`.
#[track_caller]
fn assert_advice_works(link: &str, [bad, good]: [&str; 2], words: &str) {
    let play = |setting| report(&format!("players = 2\nseconds = 20\n{link}\n{setting}"));
    let (before, after) = (play(bad), play(good));
    let advises = |advice: &Option<String>| advice.as_ref().is_some_and(|a| a.contains(words));
    let groups: Vec<_> = before.groups.iter().filter(|group| advises(&group.advice)).collect();
    let promised: u64 = groups.iter().map(|group| group.count).sum();
    assert!(promised >= 10 && groups.iter().all(|group| !group.normal), "{:?}", before.groups);

    let is_meant = |cause: &Cause| groups.iter().any(|group| group.cause == *cause);
    let left: u64 = after.groups.iter().filter(|g| is_meant(&g.cause)).map(|g| g.count).sum();
    assert!(10 * left <= promised, "{left} of {promised} corrections are left");
    assert!(!after.groups.iter().any(|group| advises(&group.advice)));
}

#[test]
fn the_queue_that_is_advised_removes_the_corrections_of_a_slow_clock() {
    let settings = ["queue = 'fifo'", "queue = 'upstream'"];
    assert_advice_works("rtt = 80\ndrift = -3", settings, "`upstream`");
}

#[test]
fn the_redundancy_that_is_advised_removes_the_corrections_of_lost_inputs() {
    let settings = ["redundancy = 0", "redundancy = 'unacked'"];
    assert_advice_works("rtt = 80\nloss = 10", settings, "`unacked`");
}

#[test]
fn the_longer_rewind_that_is_advised_removes_the_corrections_of_clamped_shots() {
    assert_advice_works("rtt = 200", ["max-rewind = 50", "max-rewind = 500"], "`max-rewind`");
}

#[test]
fn a_hit_whose_screens_are_missing_is_not_counted_as_unseen() {
    let folder = recorded();
    let unseen_hits = || explain(&Replay::open(&folder).unwrap()).shots.unseen_hits;
    let in_truth = unseen_hits();
    spoil(folder.path(), |bytes, chunk| drop(bytes.drain(chunk)));
    assert!(unseen_hits() <= in_truth);
}

#[test]
fn nobody_is_said_to_have_timed_out_in_a_match_too_short_for_that() {
    let report = report("players = 2\nseconds = 3\nloss = 100");
    assert!(report.incidents.is_empty() && !report.to_string().contains("timed out"));
}

#[test]
fn a_shot_at_a_target_that_waited_for_bandwidth_is_no_desync() {
    let replay = lab("players = 8\nseconds = 8\nrtt = 180\nloss = 5\nbandwidth = 3000").record();
    let report = analysis::diagnose::<Shrine>(&replay.unwrap()).unwrap();
    assert_eq!(report.verdict, Verdict::Clean, "{report}");
}
