//! A clip verifies by itself.

use retick::analysis::Pack;
use retick::replay::{Peer, Replay};
use retick::{Tick, analysis};

use crate::game::{Orchard, lab};
use crate::{desync, mismatches, place, repack};

fn clip(replay: &Replay, from: u32, to: u32) -> Replay {
    repack(Pack::new().ticks(Tick(from)..Tick(to)), replay)
}

/// Clips at the start and the end, within a chunk, and all around the edge of one.
fn every_step_of_a_clip_verifies(toml: &str) {
    let whole = lab(None, &format!("seconds = 8\nrtt = 160\njitter = 30\nloss = 10\n{toml}"));
    let whole = whole.record().unwrap();
    let around_the_edge = (285..330).step_by(3).map(|from| (from, from + 1 + from % 20));
    for (from, to) in [(0, 60), (1, 70), (100, 101), (470, 900)].into_iter().chain(around_the_edge)
    {
        let (clip, name) = (clip(&whole, from, to), format!("{from}..{to} of\n{toml}"));
        for timeline in whole.timelines() {
            let versions = timeline.chunks().flat_map(|chunk| chunk.unwrap().versions);
            let steps = versions.filter(|version| (from..to).contains(&version.tick.0)).count();
            let verified =
                analysis::verify::<Orchard>(clip.timeline(timeline.peer()).unwrap()).unwrap();
            assert!(verified.mismatch.is_none(), "{verified} in {name}");
            assert!(steps > 0 && verified.steps >= steps as u64, "{verified} of {steps} in {name}");
        }
        assert_eq!(desync(&clip), None, "in {name}");

        let shared = repack(Pack::new().share(), &clip);
        let verified = analysis::verify::<Orchard>(&shared.timelines()[0]).unwrap();
        assert!(verified.steps >= u64::from(to.min(481) - from.max(1)), "{verified} in {name}");
    }
}

#[test]
fn clips_of_a_server_and_its_clients_verify() {
    every_step_of_a_clip_verifies("players = 2");
    every_step_of_a_clip_verifies("players = 2\npredict = 'all'");
}

#[test]
fn clips_of_peers_verify() {
    every_step_of_a_clip_verifies("mode = 'p2p'\nplayers = 3\nspectators = 1");
}

#[test]
fn a_short_clip_still_shows_its_desync() {
    for (toml, peer) in
        [("mode = 'p2p'", "peer1"), ("players = 2", "client1"), ("players = 2", "server")]
    {
        for tick in [200, 201, 300, 301] {
            let toml =
                format!("{toml}\nseconds = 6\nrtt = 100\nfault = '{peer}:{tick}:pickers[1].x'");
            let whole = lab(None, &toml).record().unwrap();
            // A client is judged from the snapshot that it predicted from to the one that it checked by.
            let (before, after) = if peer == "peer1" { (0, 1) } else { (30, 5) };
            let clip = clip(&whole, tick - before, tick + after);
            assert_eq!(desync(&whole).as_ref().map(place), Some((tick, "pickers[1].x".into())));
            assert_eq!(desync(&clip), desync(&whole), "in\n{toml}");
            let wrong: Vec<_> = mismatches(&clip).into_iter().map(|(p, m)| (p, m.tick.0)).collect();
            assert_eq!(wrong, [(peer.parse::<Peer>().unwrap(), tick)], "in\n{toml}");
        }
    }
}

#[test]
fn a_clip_from_after_a_desync_does_not_blame_its_own_first_tick() {
    let whole = lab(None, "mode = 'p2p'\nseconds = 2\nfault = 'peer1:20:apples'").record().unwrap();
    let desync = desync(&clip(&whole, 50, 60)).unwrap();
    assert!(!desync.starts_equal && desync.to_string().contains("It began earlier"), "{desync}");
}
