//! Getting into a match, playing it and leaving it.

use std::net::{Ipv6Addr, UdpSocket};
use std::time::Duration;

use retick::PlayerId;
use retick::lab::Scenario;
use retick::math::Rng;
use retick::net::{BulletDrawing, MatchError};
use retick::sim::Frame;
use retick::udp::{Connector, Host, Key};

use crate::relay::Relay;
use crate::served::{Served, any_port, player_of, roomy, settings, stride};
use crate::walk::{Move, Walk};
use crate::{PATIENCE, wait_for};

#[test]
fn a_client_joins_plays_and_leaves() {
    let served = Served::new(roomy(), None);
    let mut connection = served.join();
    stride(&mut connection, 10, || {});
    let (ours, theirs) = (connection.header(), served.with(|host| host.header()));
    assert_eq!(ours.match_id, theirs.match_id);
    assert!(ours.started.is_some() && theirs.started.is_some());

    connection.close(&mut ());
    served.await_leave_of(0);
    assert_eq!(served.players(), []);
}

#[test]
fn names_reach_those_who_joined_before_and_after_over_a_link_that_loses() {
    let served = Served::new(roomy(), None);
    let relays = [1, 2, 3].map(Rng::new).map(|mut rng| {
        Relay::to(served.address, move |datagram| vec![datagram.to_vec(); rng.below(3) as usize])
    });
    let names = ["../early\u{1b}[2J", "", "遅い"];
    let mut connections = [0, 1, 2].map(|i| {
        Connector::new(relays[i].address)
            .timeout(PATIENCE)
            .name(names[i])
            .connect::<Walk>()
            .unwrap()
    });
    let players = connections.each_ref().map(player_of);
    let expected = names.map(|name| Some(name).filter(|name| !name.is_empty()));
    wait_for(|| {
        connections.iter_mut().for_each(|c| _ = c.update(|| Move::Stand, &mut ()).unwrap());
        connections.iter().all(|c| players.map(|player| c.name(player)) == expected).then_some(())
    });
    served.with(|host| assert_eq!(players.map(|player| host.name(player)), expected));
}

#[test]
fn ipv6_plays_where_the_system_has_it_and_is_refused_by_name_elsewhere() {
    let address = (Ipv6Addr::LOCALHOST, 0).into();
    match Host::bind(address, Walk::default(), roomy(), None) {
        Ok(host) => {
            let served = Served::of(host);
            stride(&mut served.join(), 10, || {});
        }
        Err(error) => {
            assert!(UdpSocket::bind(address).is_err());
            assert!(error.to_string().starts_with("cannot use the address [::1]:0"), "{error}");
        }
    }
}

#[test]
fn large_rules_arrive_whole_over_a_link_that_loses_and_repeats() {
    let mut rng = Rng::new(1);
    let game = Walk { scenery: (0..12_000).map(|_| rng.next_u32()).collect() };
    let served = Served::of(Host::bind(any_port(), game.clone(), roomy(), None).unwrap());
    let relay =
        Relay::to(served.address, move |datagram| vec![datagram.to_vec(); rng.below(3) as usize]);
    let mut connection = Connector::new(relay.address).timeout(PATIENCE).connect::<Walk>().unwrap();
    assert_eq!(*connection.client().game(), game);
    stride(&mut connection, 10, || {});
    assert_eq!(served.players().len(), 1);
}

#[test]
fn rules_that_take_many_answers_arrive_whole() {
    let mut rng = Rng::new(2);
    let game = Walk { scenery: (0..150_000).map(|_| rng.next_u32()).collect() };
    let served = Served::of(Host::bind(any_port(), game.clone(), roomy(), None).unwrap());
    assert!(*served.join().client().game() == game);
}

#[test]
fn a_token_admits_to_a_private_server_and_both_survive_being_written_down() {
    let key = Key::generate();
    let served = Served::new(roomy(), Some(&key.to_string().parse().unwrap()));
    let mut text = key.issue::<Walk>(PATIENCE * 2).to_string();
    text.insert_str(71, "\r\n");
    text.insert(0, '\u{feff}');
    let mut connection = served.connector().token(text.parse().unwrap()).connect().unwrap();
    stride(&mut connection, 5, || {});
    assert_eq!(format!("{key:?}"), "Key { .. }");
}

#[test]
fn a_scenario_slows_a_real_link_and_the_header_says_so() {
    let served = Served::new(roomy(), None);
    let scenario = Scenario::default().with("rtt", 200).unwrap();
    let connector = served.connector().simulate_link(&scenario).enemy_bullets(BulletDrawing::Ahead);
    let mut connection = connector.connect().unwrap();
    stride(&mut connection, 5, || {});
    assert!(connection.client().round_trip().unwrap() >= Duration::from_millis(190));
    let settings = connection.header().settings;
    assert_eq!((&*settings["rtt"], &*settings["enemy-bullets"]), ("200", "ahead"));
}

#[test]
fn bots_play_give_way_to_people_and_come_back() {
    let served = Served::new(settings(2, 30), None);
    served.with(|host| host.fill_with_bots(2, |_, _| |_: &Walk, _: &Frame<Walk>| Move::Stride));
    let has_walked = |player| served.with(|host| host.server().state().steps(player)) > 5;
    let [first, second] = [0, 1].map(PlayerId::new);
    wait_for(|| (has_walked(first) && has_walked(second)).then_some(()));

    let people = [served.join(), served.join()];
    assert_eq!(people.each_ref().map(player_of), [first.successor(), second.successor()]);
    assert!(matches!(served.connector().connect::<Walk>(), Err(MatchError::Full)));

    drop(people);
    wait_for(|| has_walked(second.successor().successor()).then_some(()));
}
