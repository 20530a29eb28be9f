//! Peers that leave, vanish or are cut off.

use retick::Tick;
use retick::internal::analysis::Track;
use retick::math::Rng;
use retick::replay::Peer;

use crate::{checks, leaves, play};

const STAYERS: [Peer; 3] = [Peer::P2p(0), Peer::P2p(1), Peer::Spectator(0)];

#[test]
fn a_peer_leaves_at_frame_0() {
    let toml = "seconds = 2\nplayers = 3\nspectators = 1\nrtt = 80\ninput-delay = 0";
    let (replay, _) =
        play(&format!("{toml}\n[[client]]\nplayer = 2\nstall = '0:0.01'\nleave = 0.001"));
    for peer in STAYERS {
        assert_eq!(leaves(&replay, peer), [(Tick(2), 2)]);
        assert_eq!(checks(&replay, peer).len(), 120);
    }
}

#[test]
fn a_peer_that_vanishes_before_its_first_input_never_joins() {
    let toml = "seconds = 2\nplayers = 3\nspectators = 1\n[[client]]\nplayer = 2\nstall = '0:0.01'\nvanish = 0.001";
    let (replay, _) = play(toml);
    for peer in STAYERS {
        let track = Track::new(replay.timeline(peer).unwrap());
        let first = track.confirmed_version(Tick(1)).unwrap().unwrap();
        assert_eq!((first.commands.joins.len(), leaves(&replay, peer)), (2, vec![]));
    }
}

#[test]
fn a_peer_leaves_while_fully_caught_up() {
    for (slot, delay) in [0, 1].into_iter().flat_map(|slot| (0..4).map(move |delay| (slot, delay)))
    {
        let toml =
            format!("seconds = 2\ninput-delay = {delay}\n[[client]]\nplayer = {slot}\nleave = 1");
        let (replay, _) = play(&toml);
        let stayer = Peer::P2p(1 - slot);
        assert_eq!(leaves(&replay, stayer), [(Tick(62 + delay), slot)], "{toml}");
        // No time-out was needed.
        let checks = checks(&replay, stayer);
        assert!(checks[119].at.0 - checks[0].at.0 < 2500, "{toml}");
    }
}

#[test]
fn the_others_agree_on_the_tick_however_much_each_had_of_a_peer_that_vanished() {
    // For its last fifth of a second, nothing of player 2 reaches player 1.
    let toml = "seconds = 3\nplayers = 3\nspectators = 1\n\
                [[client]]\nplayer = 1\ndown = { outage = '0.8:0.3' }\n\
                [[client]]\nplayer = 2\nvanish = 1";
    let (replay, _) = play(toml);
    for peer in STAYERS {
        assert_eq!(leaves(&replay, peer), [(Tick(64), 2)], "{peer}");
        assert_eq!(checks(&replay, peer).len(), 180);
    }
}

#[test]
fn any_two_go_in_any_way_and_the_rest_agree() {
    for seed in 0..40 {
        let mut rng = Rng::new(seed);
        let (rtt, loss, delay) = (rng.below(300), rng.below(40), rng.below(5));
        let mut toml = format!(
            "seed = {seed}\nseconds = 3\nplayers = 4\nspectators = 1\nrtt = {rtt}\nloss = {loss}\n\
             jitter = 20\ninput-delay = {delay}\n"
        );
        for slot in [2, 3] {
            let (how, at) = (["leave", "vanish"][rng.below(2) as usize], 50 + rng.below(40));
            toml += &format!("[[client]]\nplayer = {slot}\n{how} = 0.{at}\n");
        }
        let (replay, _) = play(&toml);
        let agreed = leaves(&replay, Peer::P2p(0));
        assert_eq!(agreed.len(), 2, "in\n{toml}");
        for peer in STAYERS {
            assert_eq!(leaves(&replay, peer), agreed, "{peer} in\n{toml}");
            assert_eq!(checks(&replay, peer).len(), 180, "{peer} in\n{toml}");
        }
    }
}

#[test]
fn two_sides_that_time_each_other_out_have_not_desynced() {
    let (replay, _) = play("seconds = 4\nplayers = 3\nrtt = 60\noutage = '1:12'");
    let slots = |slot| leaves(&replay, Peer::P2p(slot)).iter().map(|l| l.1).collect::<Vec<_>>();
    assert_eq!([slots(0), slots(1), slots(2)], [vec![1, 2], vec![0], vec![0]]);
}

#[test]
fn a_match_ends_even_if_nothing_gets_through() {
    let (replay, _) = play("seconds = 1\nspectators = 1\nloss = 100");
    assert_eq!(checks(&replay, Peer::P2p(1)).len(), 60);
    assert!(checks(&replay, Peer::Spectator(0)).is_empty());
}
