//! Sessions driven by hand, as a game's own loop would.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use retick::net::MatchError;
use retick::p2p::ggrs::{Message, NonBlockingSocket};
use retick::p2p::{Notice, Seats, Session, SessionStatus, Settings};
use retick::replay::{MatchId, Peer};
use retick::sim::Effect;
use retick::{PlayerId, Tick};

use crate::game::{Rowers, Stroke};

/// Letters with their sender and their receiver.
#[derive(Clone, Default)]
pub(crate) struct Post(Arc<Mutex<VecDeque<(u8, u8, Message)>>>);

pub(crate) struct Socket(pub(crate) u8, pub(crate) Post);

impl NonBlockingSocket<u8> for Socket {
    fn send_to(&mut self, message: &Message, to: &u8) {
        self.1.0.lock().unwrap().push_back((self.0, *to, message.clone()));
    }

    fn receive_all_messages(&mut self) -> Vec<(u8, Message)> {
        let mut letters = self.1.0.lock().unwrap();
        let (own, rest): (VecDeque<_>, _) = letters.drain(..).partition(|l| l.1 == self.0);
        *letters = rest;
        own.into_iter().map(|(from, _, message)| (from, message)).collect()
    }
}

const NOW: Duration = Duration::ZERO;

fn connect(slots: [u8; 2], tick_rates: [u32; 2]) -> Result<[Session<Rowers, u8>; 2], MatchError> {
    let post = Post::default();
    let mut sessions = [0_u8, 1].map(|address| {
        let (mut settings, at) = (Settings::default(), usize::from(address));
        (settings.tick_rate, settings.input_delay) = (tick_rates[at], 0);
        let seats = Seats::player(slots[at], [1 - address], MatchId(70 + u64::from(address)));
        Session::new(Rowers, settings, seats, Socket(address, post.clone())).unwrap()
    });
    for _ in 0..12 {
        sessions.iter_mut().try_for_each(|session| session.poll(NOW))?;
    }
    Ok(sessions)
}

fn row(session: &mut Session<Rowers, u8>, stroke: &Stroke) -> bool {
    session.tick(NOW, stroke, &mut ()).unwrap()
}

#[test]
fn every_replay_takes_the_match_id_of_player_0() {
    let sessions = connect([1, 0], [60, 60]).unwrap();
    assert_eq!(sessions.map(|session| session.header().unwrap().match_id), [MatchId(71); 2]);
}

#[test]
fn machines_that_are_set_up_differently_say_how() {
    let error = |slots, rates| connect(slots, rates).err().unwrap().to_string();
    assert_eq!(
        error([0, 1], [60, 30]),
        "cannot play with peer0: its tick rate is 60, and here it is 30"
    );
    assert!(error([0, 0], [60, 60]).ends_with("says that it is peer0"));
}

#[test]
fn unusable_seats_and_settings_are_refused() {
    let error = |settings, seats| {
        let socket = Socket(0, Post::default());
        Session::<Rowers, u8>::new(Rowers, settings, seats, socket).err().unwrap().to_string()
    };
    let player = |slot, others: &[u8]| Seats::player(slot, others.to_vec(), MatchId(1));
    for (seats, expected) in [
        (player(0, &[]), "players must be from 2 to 4, not 1"),
        (player(2, &[1]), "the player must be from 0 to 1, not 2"),
        (player(0, &[1, 1]), "peer1 and peer2 have the same address"),
        (player(1, &[1]).watched_by([2]), "only player 0 can serve spectators"),
        (Seats::spectator(0, 9, 1), "players must be from 2 to 4, not 9"),
    ] {
        assert!(error(Settings::default(), seats).ends_with(expected), "{expected}");
    }
    let mut settings = Settings::default();
    settings.input_delay = 13;
    assert!(error(settings, player(0, &[1])).starts_with("input-delay must be"));
}

#[test]
fn an_input_that_is_too_large_is_an_error() {
    let [mut session, _] = connect([0, 1], [60, 60]).unwrap();
    let stroke = Stroke { shout: "row".repeat(40), ..Stroke::default() };
    assert!(matches!(session.tick(NOW, &stroke, &mut ()), Err(MatchError::InputTooLarge { .. })));
}

#[test]
fn a_session_waits_at_the_limit_of_its_prediction_and_then_times_the_other_out() {
    let [mut session, _silent] = connect([0, 1], [60, 60]).unwrap();
    while row(&mut session, &Stroke::pull(1)) {}
    assert_eq!((session.status(), session.current_tick()), (SessionStatus::Waiting, Tick(20)));
    assert_eq!(session.confirmed(), Tick(0));

    assert!(session.tick(Duration::from_secs(11), &Stroke::pull(1), &mut ()).unwrap());
    assert!(matches!(session.poll_notice(), Some(Notice::TimedOut { peer: Peer::P2p(1), .. })));
    assert!(matches!(session.poll_notice(), Some(Notice::Left { tick: Tick(1), .. })));
    assert_eq!((session.confirmed(), session.state().boats.len()), (Tick(21), 1));
}

#[test]
fn a_guessed_effect_plays_once_and_is_withdrawn_if_it_did_not_happen() {
    let [mut ahead, mut behind] = connect([0, 1], [60, 60]).unwrap();
    let (splash, rest) = (Stroke { splash: true, ..Stroke::default() }, Stroke::default());
    row(&mut ahead, &rest);
    row(&mut behind, &splash);
    // Ticks 3 and 4 are guessed to splash like tick 2. Only tick 3 does.
    row(&mut ahead, &rest);
    row(&mut ahead, &rest);
    row(&mut behind, &Stroke { pull: 1, ..splash });
    row(&mut behind, &rest);
    row(&mut ahead, &rest);

    let effects = std::iter::from_fn(|| ahead.poll_effect()).map(|effect| match effect {
        Effect::Play(event) => (true, event.id.subject),
        Effect::Withdraw(id) => (false, id.subject),
    });
    let shot = |tick| retick::ShotId::new(PlayerId::new(1), retick::InputSeq(tick)).into();
    let expected = [(true, shot(2)), (true, shot(3)), (true, shot(4)), (false, shot(4))];
    assert_eq!(effects.collect::<Vec<_>>(), expected);
}

#[test]
fn a_leaver_ends_once_the_other_has_its_leave() {
    let [mut stayer, mut leaver] = connect([0, 1], [60, 60]).unwrap();
    row(&mut stayer, &Stroke::default());
    leaver.leave();
    row(&mut leaver, &Stroke::default());
    assert_eq!(leaver.status(), SessionStatus::Leaving);
    row(&mut stayer, &Stroke::default());
    row(&mut leaver, &Stroke::default());
    assert_eq!((leaver.status(), leaver.next_tick()), (SessionStatus::Ended, None));
    assert!(matches!(stayer.poll_notice(), Some(Notice::Left { tick: Tick(2), .. })));
}

#[test]
fn peers_with_equal_versions_and_other_types_say_so() {
    #[derive(serde::Serialize, serde::Deserialize)]
    struct Paddlers;

    impl retick::Simulation for Paddlers {
        const ID: &'static str = "rowers";
        const VERSION: u32 = 1;
        type State = u8;
        type Input = Stroke;
        type Event = ();

        fn start(&self) -> u8 {
            0
        }

        fn step(&self, _: &mut u8, _: &mut retick::Step<'_, Self>) {}
    }

    let (post, seats) = (Post::default(), |slot| Seats::player(slot, [1 - slot], MatchId(1)));
    let mut rowers =
        Session::<Rowers, _>::new(Rowers, Settings::default(), seats(0), Socket(0, post.clone()))
            .unwrap();
    let mut paddlers =
        Session::<Paddlers, _>::new(Paddlers, Settings::default(), seats(1), Socket(1, post))
            .unwrap();
    rowers.poll(NOW).unwrap();
    for error in [paddlers.poll(NOW), rowers.poll(NOW)].map(Result::unwrap_err) {
        assert!(error.to_string().contains("the same version, but other types"), "{error}");
    }
}
