//! A first state of any size arrives, and changes that exceed a client's bandwidth wait their turn.

use retick::math::Fx;

use crate::rig::{Rig, settings};
use crate::station::Station;
use crate::{FIRST, sound};

/// Joins so many idle things at 20 ticks a second, and gives the bytes and the seconds that it took.
fn join(things: u32, loss_percent: u32) -> (usize, f64) {
    let slow = settings(|it| (it.tick_rate, it.snapshot_rate) = (20, 10));
    let mut rig = Rig::unrecorded(Station { things, ..Station::default() }, slow);
    rig.loss_percent = loss_percent;
    rig.join(0, None);
    rig.machines[0].keys.stride = 1;
    let ticks =
        rig.run_until(|rig| rig.server.state().member(FIRST).is_some_and(|me| me.x > Fx::ZERO));
    let (bytes, seconds) = (rig.machines[0].downloaded.len(), f64::from(ticks) / 20.0);
    assert!(bytes as f64 <= 500_000.0 * (seconds + 0.2), "{bytes} bytes in {seconds} s");

    rig.run_until(|rig| rig.machines[0].client.is_predicting());
    assert_eq!(rig.machines[0].client.snapshot().unwrap().1.things, rig.server.state().things);
    let after = rig.machines[0].downloaded.len();
    rig.run(10);
    assert!(rig.machines[0].downloaded.len() - after < 200, "idle things cost nothing");
    (bytes, seconds)
}

#[test]
fn a_client_gets_into_a_match_of_40_000_idle_entities_at_a_bounded_rate() {
    let (bytes, seconds) = join(40_000, 3);
    assert!(bytes < 300_000 && seconds < 3.0, "{bytes} bytes in {seconds} s");
}

#[test]
fn a_client_joins_100_000_idle_entities_at_5_percent_loss() {
    let (bytes, seconds) = join(100_000, 5);
    println!("{bytes} bytes, and {seconds} s to the first input");
    assert!(bytes > 256 * 1200, "it is more than a snapshot's datagrams can hold");
    assert!(bytes < 800_000 && seconds < 5.0, "{bytes} bytes in {seconds} s");
}

#[test]
fn a_joiner_who_never_answers_costs_a_bounded_rate_and_stops_nobody() {
    let quick =
        settings(|it| (it.bandwidth, it.timeout) = (20_000, std::time::Duration::from_secs(3)));
    let mut rig = Rig::unrecorded(Station { things: 3000, ..Station::default() }, quick);
    (0..2).for_each(|slot| rig.join(slot, None));
    rig.machines[1].is_cut_off = true;
    rig.run_until(|rig| rig.server.players().len() == 1);
    assert!(rig.machines[1].downloaded.len() < 66_000);
    assert!(rig.machines[0].client.is_predicting());
}

#[test]
fn an_outage_longer_than_the_history_costs_no_second_download() {
    let mut rig =
        Rig::new(Station { things: 3000, movers: 3, ..Station::default() }, settings(|_| {}));
    rig.join(0, None);
    rig.run(60);
    let first = rig.machines[0].downloaded.len();
    rig.machines[0].is_cut_off = true;
    rig.run(200);
    let during = rig.machines[0].downloaded.len();
    rig.machines[0].is_cut_off = false;
    rig.run(120);
    assert!(rig.machines[0].client.is_predicting());
    assert!(rig.machines[0].downloaded.len() - during < first / 4);
    sound::<Station>(&rig.replay());
}

#[test]
fn changes_beyond_the_bandwidth_go_by_priority_and_none_starves() {
    let game = Station { things: 400, movers: 400, ..Station::default() };
    let mut rig = Rig::new(game, settings(|it| it.bandwidth = 8000));
    rig.loss_percent = 5;
    rig.join(0, None);
    rig.machines[0].keys.stride = 3;
    rig.run(120);
    let (before, mut updates) = (rig.machines[0].downloaded.len(), [0_u32; 400]);
    let mut known = rig.machines[0].client.snapshot().unwrap().1.things.clone();
    for _ in 0..600 {
        rig.tick();
        for (thing, old) in
            rig.machines[0].client.snapshot().unwrap().1.things.iter().zip(&mut known)
        {
            updates[thing.id as usize] += u32::from(std::mem::replace(old, *thing) != *thing);
        }
    }
    let bytes = rig.machines[0].downloaded.len() - before;
    assert!((40_000..=82_000).contains(&bytes), "{bytes} bytes in 10 s");
    let (urgent, rest) = updates.split_at(10);
    let (fewest, most) = (rest.iter().min().unwrap(), rest.iter().max().unwrap());
    assert!(
        *fewest > 0 && urgent.iter().all(|count| *count > 5 * most),
        "{urgent:?}, {fewest} to {most}"
    );
    // The player themselves is exact throughout.
    assert_eq!(rig.machines[0].client.corrections(), 0);
    sound::<Station>(&rig.replay());
}

#[test]
fn a_client_that_predicts_everything_gets_whole_states_less_often() {
    let game = Station { things: 400, movers: 400, ..Station::default() };
    let mut rig = Rig::new(
        game,
        settings(|it| (it.bandwidth, it.predict) = (8000, retick::net::Prediction::All)),
    );
    rig.join(0, None);
    rig.run(300);
    assert!(rig.machines[0].client.is_predicting() && rig.machines[0].downloaded.len() < 43_000);
    assert_eq!(sound::<Station>(&rig.replay()).causes.total(), 0);
}
