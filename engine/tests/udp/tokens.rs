//! A token gets one seat, and no nonce serves twice under one key.

use std::collections::HashMap;
use std::sync::{Arc, Barrier, Mutex};
use std::thread;

use retick::udp::{Connector, Host, Key, Token};

use crate::relay::Relay;
use crate::served::{Served, roomy, settings, stride};
use crate::walk::Walk;
use crate::{PATIENCE, wait_for};

/// The kinds of packet, in the low half of the first byte.
const REQUEST: u8 = 0;
const KEEP_ALIVE: u8 = 4;
const DISCONNECT: u8 = 6;

fn token(key: &Key) -> Token {
    key.issue::<Walk>(PATIENCE * 4)
}

fn through(relay: &Relay, token: Token) -> Connector {
    Connector::new(relay.address).timeout(PATIENCE).token(token)
}

/// The nonce of a packet that is encrypted with a connection's key.
fn nonce(datagram: &[u8]) -> Option<u64> {
    let bytes = datagram.get(1..=usize::from(datagram[0] >> 4))?;
    let is_encrypted = datagram[0] != 0xff && datagram[0] % 16 != REQUEST;
    is_encrypted.then(|| bytes.iter().rfold(0, |nonce, &byte| nonce << 8 | u64::from(byte)))
}

type Heard = Arc<Mutex<Vec<Vec<u8>>>>;

#[test]
fn a_handshake_that_is_played_again_from_its_address_gets_no_seat_and_repeats_no_nonce() {
    let key = Key::generate();
    let (served, heard) = (Served::new(roomy(), Some(&key)), Heard::default());
    let (down, mut up) = (heard.clone(), Vec::new());
    let relay = Relay::by_direction(served.address, move |is_up, datagram| {
        let datagram = datagram.to_vec();
        if !is_up {
            down.lock().unwrap().push(datagram.clone());
        } else if datagram[0] % 16 == DISCONNECT {
            return [datagram].into_iter().chain(up.drain(..)).collect();
        } else {
            up.push(datagram.clone());
        }
        vec![datagram]
    });
    let mut connection = through(&relay, token(&key)).connect::<Walk>().unwrap();
    stride(&mut connection, 3, || {});
    drop(connection);
    served.await_leave_of(0);

    // The answer to the probe is the first that the repeat brings. A whole join then gives it time.
    let cards = || heard.lock().unwrap().iter().filter(|d| d.starts_with(b"\xffretick!")).count();
    wait_for(|| (cards() > 1).then_some(()));
    let _next = served.connector().token(token(&key)).connect::<Walk>().unwrap();
    let notices: Vec<_> = std::iter::from_fn(|| served.with(Host::poll_notice)).collect();
    assert_eq!((notices.len(), served.players().len()), (1, 1), "{notices:?}");

    let mut by_nonce = HashMap::new();
    for datagram in heard.lock().unwrap().iter() {
        let earlier = nonce(datagram).and_then(|nonce| by_nonce.insert(nonce, datagram.clone()));
        assert_eq!(earlier, None, "nonce {:?}", nonce(datagram));
    }
    assert!(by_nonce.len() > 4);
}

#[test]
fn a_full_server_leaves_a_token_good_and_the_next_attempt_has_other_keys() {
    let key = Key::generate();
    let (served, heard) = (Served::new(settings(1, 60), Some(&key)), Heard::default());
    let welcomes = heard.clone();
    let relay = Relay::by_direction(served.address, move |is_up, datagram| {
        if !is_up && datagram[0] % 16 == KEEP_ALIVE && nonce(datagram) == Some(0) {
            welcomes.lock().unwrap().push(datagram.to_vec());
        }
        vec![datagram.to_vec()]
    });
    let (seated, token) =
        (served.connector().token(token(&key)).connect::<Walk>().unwrap(), token(&key));
    for _ in 0..2 {
        let refusal = through(&relay, token.clone()).connect::<Walk>().err().unwrap();
        assert_eq!(refusal.to_string(), "the server is full");
    }
    // Both say the same under the same nonce, so only their keys can tell them apart.
    let welcomes = heard.lock().unwrap().clone();
    assert!(matches!(&welcomes[..], [first, second] if first != second), "{welcomes:?}");

    drop(seated);
    served.await_leave_of(0);
    let connection = served.connector().token(token.clone()).connect::<Walk>().unwrap();
    drop(connection);
    let refusal = served.connector().token(token).connect::<Walk>().err().unwrap();
    assert!(refusal.to_string().starts_with("the token was not accepted"));
}

#[test]
fn of_two_who_have_vouchers_for_one_token_only_one_is_seated() {
    let key = Key::generate();
    let (served, token) = (Served::new(roomy(), Some(&key)), token(&key));
    let both = Arc::new(Barrier::new(2));
    let join = || {
        let mut both = Some(both.clone());
        let relay = Relay::by_direction(served.address, move |is_up, datagram| {
            both.take_if(|_| is_up && datagram[0] % 16 == REQUEST).map(|both| both.wait());
            vec![datagram.to_vec()]
        });
        (through(&relay, token.clone()).connect::<Walk>(), relay)
    };
    let joined = thread::scope(|s| [s.spawn(join), s.spawn(join)].map(|t| t.join().unwrap()));
    let refusals: Vec<_> = joined.iter().filter_map(|(result, _)| result.as_ref().err()).collect();
    assert!(matches!(refusals[..], [one] if one.to_string().contains("not accepted")));
    assert_eq!(served.players().len(), 1);
}
