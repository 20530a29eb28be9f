//! Whatever else reaches a server, each input of an honest player counts once.

use std::net::UdpSocket;

use retick::lab::Scenario;
use retick::math::Rng;
use retick::net::MatchError;
use retick::udp::{Connector, Host, Notice};

use crate::relay::Relay;
use crate::served::{Served, any_port, player_of, roomy, settings, stride};
use crate::walk::{Move, Walk};
use crate::{PATIENCE, wait_for};

/// Of any first byte, and of the lengths round those that matter.
fn junk(rng: &mut Rng) -> Vec<u8> {
    let length =
        [0, 1, 17, 18, 19, 24, 25, 33, 128, 1078, 1232, 1233, 2000][rng.below(13) as usize];
    let is_saturated = rng.below(4) == 0;
    (0..length).map(|at| if is_saturated && at > 0 { 0xff } else { rng.next_u32() as u8 }).collect()
}

#[test]
fn stray_datagrams_keep_nobody_from_playing() {
    let served = Served::new(roomy(), None);
    let (stranger, mut rng) = (UdpSocket::bind(any_port()).unwrap(), Rng::new(1));
    let mut connection = served.join();
    stride(&mut connection, 60, || {
        (0..8).for_each(|_| _ = stranger.send_to(&junk(&mut rng), served.address));
    });
    assert_eq!(served.players().len(), 1);
}

#[test]
fn junk_and_repeats_from_the_other_ends_own_address_change_nothing() {
    let (served, mut rng) = (Served::new(roomy(), None), Rng::new(2));
    let relay = Relay::to(served.address, move |datagram| {
        let mut flipped = datagram.to_vec();
        // Not the answer to the probe, which nothing authenticates.
        if datagram[0] != 0xff {
            flipped[rng.below(datagram.len() as u32) as usize] ^= 1 << rng.below(8);
        }
        vec![datagram.to_vec(), junk(&mut rng), flipped, junk(&mut rng), datagram.to_vec()]
    });
    let mut connection = Connector::new(relay.address).timeout(PATIENCE).connect::<Walk>().unwrap();
    stride(&mut connection, 120, || {});
}

#[test]
fn a_client_that_floods_gains_nothing_and_costs_nothing() {
    let served = Served::new(roomy(), None);
    let twice_over: Scenario = "drift = 100\nduplicate = 100".parse().unwrap();
    let mut flooder = served.connector().simulate_link(&twice_over).connect::<Walk>().unwrap();
    let mut sent = 0;
    stride(&mut served.join(), 120, || {
        let sample = || {
            sent += 1;
            Move::Stride
        };
        flooder.update(sample, &mut ()).unwrap();
    });
    served.with(|host| {
        let (tick, road) = (host.server().current_tick(), host.server().state());
        let steps = road.steps(player_of(&flooder));
        assert!(0 < steps && steps < sent && steps <= tick.0, "{steps} of {sent} by tick {tick}");
    });
}

#[test]
fn a_client_that_stalls_is_dropped_and_told_so_while_the_others_play_on() {
    let served = Served::new(settings(8, 3), None);
    let (mut stalled, mut honest) = (served.join(), served.join());
    let victim = player_of(&stalled);
    let is_out =
        |notice| matches!(notice, Notice::TimedOut { peer, .. } if peer.player() == Some(victim));
    while !served.with(Host::poll_notice).is_some_and(is_out) {
        stride(&mut honest, 10, || {});
    }
    assert_eq!(served.players(), [player_of(&honest)]);
    let error = wait_for(|| stalled.update(Move::default, &mut ()).err());
    assert!(matches!(error, MatchError::Dropped), "{error}");
}
