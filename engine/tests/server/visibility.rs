//! Nothing hidden reaches a client, and coming into view or leaving it disturbs nothing.

use retick::internal::analysis::{Track, Withheld};
use retick::internal::replay::{Peer, Replay, VersionId};
use retick::math::Fx;
use retick::net::Prediction;
use retick::schema::Schema;
use retick::{Entity, Hints, PlayerId, Tick};

use crate::rig::{Rig, settings};
use crate::station::{Deck, Station, stash};
use crate::{FIRST, SECOND, sound};
use retick::internal::analysis::Index;

/// All that player 0 is sent, and their replay, where `secret` is in a neighbour's pocket and
/// events, a stranger's pocket, the vault and a far thing, and decides how the stranger walks.
fn overheard(secret: u64, hides: bool, predict: Prediction) -> (Vec<u8>, Vec<u8>) {
    let game = Station { things: 30, movers: 30, hides, ..Station::default() };
    let mut rig = Rig::new(game, settings(|it| it.predict = predict));
    rig.join(0, None);
    [1, 10].into_iter().for_each(|slot| rig.join(slot, Some(stash(secret))));
    rig.server.outbox().command(stash(secret));
    rig.machines[1].keys.stride = secret as i8;
    for round in 0..10 {
        rig.run(12);
        // The neighbour goes round all the sectors, and so jingles in player 0's at the end.
        (rig.machines[1].keys.hop, rig.machines[2].keys.hop) = (round == 2, true);
    }
    rig.run(30);
    assert!(rig.machines[0].frame.as_ref().unwrap().state.member(PlayerId::new(10)).is_some());
    (rig.machines[0].downloaded.clone(), rig.files().swap_remove(1))
}

/// Whether any state or event of the replay holds the number.
fn holds(replay: Vec<u8>, secret: u64) -> bool {
    let replay = Replay::from_bytes([("client", replay)]).unwrap();
    let (header, secret) = (replay.header(), secret.to_string());
    replay.timelines()[0].chunks().map(Result::unwrap).any(|chunk| {
        let states = chunk
            .snapshots
            .iter()
            .map(|it| &it.state)
            .chain(chunk.versions.iter().flat_map(|it| it.state()));
        let events = chunk.heard.iter().map(|heard| header.event.value(&heard.event.what));
        let mut values = states.map(|state| header.state.value(state)).chain(events);
        values.any(|value| serde_json::to_string(&value).unwrap().contains(&secret))
    })
}

/// Packets and replays are entropy-coded, so a search alone would find nothing either way. That they
/// are the same whatever the secret is shows that no reading of them can.
#[test]
fn no_byte_that_a_client_gets_or_records_depends_on_what_is_hidden_from_it() {
    const SECRETS: [u64; 2] = [0x0123_4567_89ab_cd11, 0x0fed_cba9_8765_4377];
    for predict in [Prediction::Own, Prediction::All] {
        let [one, other] = SECRETS.map(|secret| overheard(secret, true, predict));
        assert!(one == other);
        assert!(!one.0.array_windows().any(|bytes| u64::from_le_bytes(*bytes) == SECRETS[0]));
        assert!(!holds(one.1, SECRETS[0]));

        let [one, other] = SECRETS.map(|secret| overheard(secret, false, predict));
        assert!(one.0 != other.0 && holds(one.1, SECRETS[0]));
    }
}

#[test]
fn coming_into_view_and_leaving_it_cause_no_false_desync_and_no_smear() {
    for predict in [Prediction::Own, Prediction::All, Prediction::Aim] {
        let game = Station { things: 30, movers: 30, hides: true, ..Station::default() };
        let mut rig = Rig::new(game, settings(|it| it.predict = predict));
        rig.loss_percent = 5;
        [0, 1, 10].into_iter().for_each(|slot| rig.join(slot, None));
        rig.machines[1].keys.stride = 100;
        let (mut charges, mut sightings) = (std::collections::BTreeSet::new(), 0);
        for tick in 0..600 {
            rig.machines[0].keys.stride = if tick % 100 < 50 { 4 } else { -4 };
            rig.machines[1].keys.hop = tick % 9 == 0;
            rig.tick();
            let (Some(frame), truth) = (&rig.machines[0].frame, rig.server.state()) else {
                continue;
            };
            charges.extend(frame.state.member(PlayerId::new(10)).map(|member| member.charge));
            if let Some(seen) = frame.state.member(SECOND) {
                sightings += 1;
                assert!(
                    (seen.x - truth.member(SECOND).unwrap().x).abs() < Fx::from_int(25),
                    "{predict}"
                );
            }
        }
        assert!((20..120).contains(&sightings), "{predict}: {sightings}");
        assert!(charges.into_iter().eq([Fx::ZERO, Fx::from_int(100)]), "{predict}");
        sound::<Station>(&rig.replay());
    }
}

#[test]
fn with_64_players_who_each_see_a_tenth_traffic_falls_fourfold() {
    let bytes = |hides| {
        let mut rig = Rig::unrecorded(
            Station { things: 200, movers: 200, hides, ..Station::default() },
            settings(|_| {}),
        );
        (0..64).for_each(|slot| rig.join(slot, None));
        let sent =
            |rig: &Rig| rig.machines.iter().map(|machine| machine.downloaded.len()).sum::<usize>();
        rig.run(30);
        let before = sent(&rig);
        for tick in 0..60 {
            rig.machines
                .iter_mut()
                .zip(0..)
                .for_each(|(it, slot)| it.keys.stride = ((tick + slot) / 20 % 3 - 1) as i8);
            rig.tick();
        }
        (sent(&rig) - before) / 64
    };
    let [all, tenth] = [false, true].map(bytes);
    println!("{all} bytes a second for each client, and {tenth} with a tenth");
    assert!(all >= 4 * tenth, "{all} against {tenth}");
}

#[test]
fn the_files_show_what_a_client_could_not_see() {
    let mut rig =
        Rig::new(Station { things: 2, hides: true, ..Station::default() }, settings(|_| {}));
    [0, 1, 10].into_iter().for_each(|slot| rig.join(slot, None));
    rig.run(60);
    let replay = rig.replay();
    let [server, client] =
        [Peer::Server, Peer::Client(FIRST)].map(|peer| Track::new(replay.timeline(peer).unwrap()));
    let sight = client.given(Tick(40)).unwrap().unwrap();
    let truth = server.sight(Tick(40), VersionId(0)).unwrap().unwrap();
    assert!(sight.differences(&truth, &replay.header().state, 0).1 > 0);

    let sight =
        Index::new(&replay).sight(Peer::Client(FIRST), Tick(40), VersionId(0)).unwrap().unwrap();
    let expected = [
        (SECOND.into(), Withheld::Missing),
        (PlayerId::new(10).into(), Withheld::Private),
        (Entity::of("things", 1), Withheld::Missing),
    ];
    assert_eq!(sight.withheld, expected.into());
    assert_eq!(sight.differences(&truth, &replay.header().state, 1).0, []);
}

#[test]
fn a_private_hint_that_would_hide_nothing_or_an_id_is_refused() {
    for path in ["crew[].pockett", "crew[].id", "crew", "crew[]"] {
        let error = Schema::of::<Deck>(&Hints::new().entities("crew").private(path)).unwrap_err();
        assert!(error.to_string().contains(path), "{error}");
    }
}
