//! Each way in which play cannot begin or go on has its own message.

use std::net::UdpSocket;
use std::time::Duration;

use retick::udp::{Connection, Connector, Host, Key, Token};
use retick::{Networked, Simulation, Step};
use serde::{Deserialize, Serialize};

use crate::served::{Served, any_port, roomy, settings, stride};
use crate::wait_for;
use crate::walk::{Move, Walk};

const HOUR: Duration = Duration::from_secs(3600);

/// Another game, or with `IS_NAMESAKE` one that claims to be `Walk`.
#[derive(Serialize, Deserialize)]
struct Other<const IS_NAMESAKE: bool>;

impl<const IS_NAMESAKE: bool> Simulation for Other<IS_NAMESAKE> {
    const ID: &'static str = if IS_NAMESAKE { "walk" } else { "chess" };
    const VERSION: u32 = 1;

    type State = u8;
    type Input = bool;
    type Event = ();

    fn start(&self) -> u8 {
        0
    }

    fn step(&self, _: &mut u8, _: &mut Step<'_, Self>) {}
}

impl<const IS_NAMESAKE: bool> Networked for Other<IS_NAMESAKE> {}

#[track_caller]
fn refusal<G: Networked>(connector: Connector) -> String {
    connector.connect::<G>().err().expect("it was let in").to_string()
}

fn last_words(mut connection: Connection<Walk>) -> String {
    wait_for(|| connection.update(Move::default, &mut ()).err()).to_string()
}

#[test]
fn another_game_version_or_build_is_named_and_takes_no_seat() {
    let served = Served::new(roomy(), None);
    assert_eq!(refusal::<Other<false>>(served.connector()), "the server plays `walk`, not `chess`");
    assert_eq!(
        refusal::<Walk<2>>(served.connector()),
        "the server has version 1 of the game, and this is version 2"
    );
    assert!(refusal::<Other<true>>(served.connector()).contains("another build"));
    assert_eq!(served.with(Host::poll_notice), None);
}

#[test]
fn a_full_server_says_so() {
    let served = Served::new(settings(1, 60), None);
    let _seated = served.join();
    assert_eq!(refusal::<Walk>(served.connector()), "the server is full");
}

#[test]
fn a_token_that_is_missing_expired_or_out_of_place_is_named() {
    let key = Key::generate();
    let [private, open] = [Some(&key), None].map(|key| Served::new(roomy(), key));
    let with = |served: &Served, token| refusal::<Walk>(served.connector().token(token));
    assert!(refusal::<Walk>(private.connector()).contains("takes a token"));
    assert!(with(&private, key.issue::<Walk<2>>(HOUR)).contains("another game or version"));
    assert!(with(&open, key.issue::<Walk>(HOUR)).contains("this one is open"));
    assert_eq!(with(&private, key.issue::<Walk>(Duration::ZERO)), "the token has expired");
}

#[test]
fn a_token_admits_once_and_only_with_its_own_key() {
    let key = Key::generate();
    let served = Served::new(settings(8, 60), Some(&key));
    let token = key.issue::<Walk>(HOUR);
    let _seated = served.connector().token(token.clone()).connect::<Walk>().unwrap();
    for token in [token, Key::generate().issue::<Walk>(HOUR)] {
        let connector = served.connector().token(token).timeout(Duration::from_secs(2));
        assert!(refusal::<Walk>(connector).starts_with("the token was not accepted"));
    }
    assert_eq!(served.players().len(), 1);
}

#[test]
fn damaged_keys_and_tokens_do_not_parse() {
    for text in ["", "é", &"0".repeat(64), &"a".repeat(63), &"a".repeat(66), &"g".repeat(64)] {
        assert!(text.parse::<Key>().is_err(), "{text}");
    }
    let text = Key::generate().issue::<Walk>(HOUR).to_string();
    assert!((0..text.len()).all(|length| text[..length].parse::<Token>().is_err()));

    for at in 0..text.len() {
        let mut damaged = text.clone();
        damaged.replace_range(at..=at, if text[at..].starts_with('0') { "1" } else { "0" });
        assert!(damaged.parse::<Token>().is_err(), "at {at}");
    }
}

#[test]
fn a_port_in_use_and_a_port_without_a_server_are_named() {
    let socket = UdpSocket::bind(any_port()).unwrap();
    let address = socket.local_addr().unwrap();
    let error = Host::<Walk>::bind(address, Walk::default(), roomy(), None).err();
    assert_eq!(
        error.unwrap().to_string(),
        format!("cannot listen on {address}: the port is in use")
    );
    let connector = Connector::new(address).timeout(Duration::from_millis(200));
    assert_eq!(refusal::<Walk>(connector), format!("no server answers at {address}"));
}

#[test]
fn rules_that_no_client_would_take_are_refused_at_the_start() {
    let game = Walk { scenery: vec![u32::MAX; 250_000] };
    let error = Host::<Walk>::bind(any_port(), game, roomy(), None).err().unwrap();
    assert_eq!(error.to_string(), "the game's rules are larger than 1048576 bytes");
}

#[test]
fn a_server_that_ends_the_match_is_told_from_one_that_vanishes() {
    let served = Served::new(roomy(), None);
    let mut connection = served.join();
    stride(&mut connection, 1, || {});
    served.halt().unwrap().close(&mut ());
    assert_eq!(last_words(connection), "the server ended the match");

    let served = Served::new(settings(8, 2), None);
    let connection = served.join();
    let _keeps_the_port = served.halt();
    assert_eq!(last_words(connection), "the server is gone: it has been silent for 2 s");
}
