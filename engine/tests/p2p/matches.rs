//! Whole matches in the lab.

use retick::Tick;
use retick::analysis::Pack;
use retick::internal::analysis::{self, Finding, InputFate, Track};
use retick::internal::replay::{CheckResult, Peer, Replay};
use retick::internal::sim::{Frame, Origin};
use retick::lab::{Lab, Scenario};
use retick::math::Rng;

use crate::game::{self, Rowers, Stroke};
use crate::{checks, play, scenario};

fn packed(pack: Pack, replay: &Replay) -> Vec<u8> {
    let mut bytes = Vec::new();
    pack.write(replay, &mut bytes).unwrap();
    bytes
}

#[test]
fn healthy_matches_raise_no_alarm_up_to_300_ms_and_20_percent_loss() {
    let mut corrections = 0;
    for seed in 0..30 {
        let mut rng = Rng::new(seed);
        let (rtt, loss) = if seed < 6 { (300, 20) } else { (rng.below(301), rng.below(21)) };
        let (players, spectators, delay) = (2 + seed % 3, rng.below(3), rng.below(7));
        let (jitter, drift) = (rng.below(40), rng.below(5) as i32 - 2);
        let toml = format!(
            "seed = {seed}\nseconds = 6\nplayers = {players}\nspectators = {spectators}\n\
             input-delay = {delay}\nrtt = {rtt}\nloss = {loss}\njitter = {jitter}\n\
             duplicate = 3\ndrift = {drift}"
        );
        let (replay, report) = play(&toml);
        assert_eq!(replay.timelines().len() as u64, players + u64::from(spectators), "{toml}");
        for timeline in replay.timelines() {
            assert_eq!(checks(&replay, timeline.peer()).len(), 360, "in\n{toml}");
        }
        corrections += report.causes.total();
    }
    assert!(corrections > 1000, "only {corrections} rollbacks");
}

#[test]
fn one_scenario_gives_one_match_byte_for_byte() {
    let toml = "players = 3\nspectators = 1\nseconds = 30\nrtt = 200\nloss = 20\noutage = '4:2'";
    let [one, other] = [0, 300].map(|pause_ms| {
        // The pause lets ggrs's own timers fire in one of the two.
        let lab = Lab::new(Rowers, &scenario(toml), move |_, _| {
            move |_: &Rowers, frame: &Frame<Rowers>| {
                if frame.tick == Tick(100) {
                    std::thread::sleep(std::time::Duration::from_millis(pause_ms));
                }
                Stroke::pull((frame.state.wake % 5) as i8)
            }
        });
        packed(Pack::new(), &lab.record().unwrap())
    });
    assert!(one == other);
}

#[test]
fn peers_record_their_round_trip_to_within_a_tick() {
    for rtt in [50, 200] {
        let (replay, _) = play(&format!("seconds = 3\nrtt = {rtt}"));
        for timeline in replay.timelines() {
            let measured = checks(&replay, timeline.peer())[120].round_trip.unwrap().0;
            assert!(measured.abs_diff(rtt) <= 17, "{measured} for {rtt}");
        }
    }
}

#[test]
fn an_input_held_for_600_frames_is_confirmed_on_every_one() {
    let hold = |_: &Rowers, _: &Frame<Rowers>| Stroke { splash: true, ..Stroke::pull(1) };
    let replay =
        Lab::new(Rowers, &scenario("seconds = 10\nrtt = 100"), |_, _| hold).record().unwrap();
    for timeline in replay.timelines() {
        let checks = checks(&replay, timeline.peer());
        assert!(checks.iter().map(|check| check.tick.0).eq(1..=600));
        assert_eq!(checks.iter().filter(|c| c.verdict == CheckResult::Corrected).count(), 1);
        // The last tick is final with its guess in it, and that guess splashed like the real thing.
        let last = Track::new(timeline).confirmed_version(Tick(600)).unwrap().unwrap();
        assert!(last.commands.inputs.iter().any(|command| command.origin == Origin::Guessed));
        assert_eq!(last.outcome.unwrap().events.len(), 2);
        assert_eq!(analysis::verify::<Rowers>(timeline).unwrap().mismatch, None);
    }
    assert!(analysis::compare(&replay, Tick(600)).unwrap().fields.is_empty());
}

#[test]
fn input_delay_that_covers_the_latency_spares_the_rollbacks() {
    let rollbacks = |delay| {
        let (replay, _) = play(&format!("seconds = 5\nrtt = 100\ninput-delay = {delay}"));
        checks(&replay, Peer::P2p(0)).iter().filter(|check| check.resimulated > 0).count()
    };
    assert!(rollbacks(0) > 20);
    assert_eq!(rollbacks(6), 0);
}

#[test]
fn a_fast_clock_waits_instead_of_doing_all_the_rolling_back() {
    // Unchecked, 3% gains 54 ticks in this time, and so reaches the limit of 20.
    let (_, report) = play("seconds = 30\nrtt = 100\ndrift = 3\ninput-delay = 0");
    let depths = [0, 1].map(|slot| report.peers[slot].deepest_rollback.unwrap());
    assert!(depths.iter().all(|depth| (3..=7).contains(depth)), "{depths:?}");
}

#[test]
fn a_match_goes_on_after_an_outage_in_both_directions() {
    for toml in ["outage = '0:1'", "outage = '2:4'\nspectators = 1", "rtt = 2000\ninput-delay = 12"]
    {
        let (replay, report) = play(&format!("seconds = 4\nplayers = 3\n{toml}"));
        assert!(report.peers[1].deepest_rollback >= Some(8), "{toml}");
        assert!(crate::leaves(&replay, Peer::P2p(1)).is_empty(), "{toml}");
        assert_eq!(checks(&replay, Peer::P2p(0)).len(), 240, "{toml}");
    }
}

#[test]
fn each_rollback_names_the_guess_that_was_wrong() {
    let (replay, report) = play("seconds = 3\nrtt = 150");
    let mut findings = Vec::new();
    analysis::scan(&replay, &mut findings).unwrap();
    assert_eq!(findings.len() as u64, report.peers.iter().flat_map(|p| p.corrections).sum::<u64>());
    let Some(Finding::Correction(first)) = findings.iter().find(|f| f.place().0 == Peer::P2p(0))
    else {
        panic!("peer0 never rolled back");
    };
    assert!(first.evidence.starts_with("it guessed ") && first.resimulated > 0, "{first}");
    assert!(first.evidence.contains("player 1's"), "{first}");

    let story = analysis::story(&replay, first.tick).unwrap();
    assert_eq!(story.inputs[1].fate, InputFate::Applied);
    assert_eq!(story.inputs[1].guessed_wrong, [Peer::P2p(0)]);
    assert!(story.to_string().contains("peer0 guessed something else"), "{story}");
}

#[test]
fn one_peers_file_shows_its_rollbacks_and_asks_for_another() {
    let folder = tempfile::tempdir().unwrap();
    let whole = game::lab(&scenario("seconds = 3\nrtt = 150")).record_to(&folder).unwrap();
    let alone =
        analysis::explain(&Replay::open(folder.path().join("peer1.retick")).unwrap()).unwrap();
    assert_eq!(alone.peers, analysis::explain(&whole).unwrap().peers[1..]);
    assert!(alone.peers[0].rollbacks > Some(0) && alone.peers[0].payload_bytes_per_s.up > Some(0));
    assert!(alone.next.concat().ends_with("add another peer's replay."), "{alone}");
}

#[test]
fn a_shared_copy_has_each_confirmed_tick_once_and_verifies() {
    let (replay, report) = play("seconds = 12\nrtt = 150");
    assert!(report.peers[0].steps > Some(720));
    let shared = Replay::from_bytes([("shared", packed(Pack::new().share(), &replay))]).unwrap();
    let verified = analysis::verify::<Rowers>(&shared.timelines()[0]).unwrap();
    assert_eq!((verified.steps, verified.skipped, verified.mismatch), (720, 0, None));
}

#[test]
fn what_peers_cannot_do_is_refused() {
    let refusal = |scenario: Scenario| game::lab(&scenario).record().unwrap_err().to_string();
    for (toml, expected) in [
        ("players = 5", "from 2 to 4"),
        ("players = 1", "from 2 to 4"),
        ("queue = 'fifo'", "`queue` needs a server"),
        ("server-stall = '1:1'", "`server-stall` needs a server"),
        ("[[client]]\nplayer = 1\njoin = 2", "peers all start together"),
        ("fault = 'server:5:wake'", "this match has no server"),
        ("fault = 'spectator0:5:wake'", "this match has no spectator0"),
    ] {
        assert!(refusal(scenario(toml)).contains(expected), "{}", refusal(scenario(toml)));
    }
    assert!(refusal("spectators = 1".parse().unwrap()).contains("for mode p2p only"));
}
