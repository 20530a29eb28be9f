//! Whatever goes on the wire comes off it unchanged, and garbage is refused.

use super::game::{Keys, Walker, World, Yard};
use super::{keys_schema, sampled};
use crate::math::{Angle, Fx, Rng, Vec2};
use crate::net::MAX_DATAGRAM_BYTES;
use crate::net::wire::{
    self, Assembler, Bases, InputPacket, QueueStatus, Rejected, SampledInput, SnapshotCodec,
};
use crate::schema::Schema;
use crate::sim::{InputSeq, PlayerId, Simulation, Tick, ViewTime};

/// Just below the points at which a counter of 8, 16, 31 or 32 bits would wrap.
const STARTS: [u32; 5] = [1, 250, 65_530, (1 << 31) - 5, u32::MAX - 70];

fn packet(start: u32, inputs: Vec<SampledInput>) -> InputPacket {
    let newest = InputSeq(start + inputs.len() as u32);
    InputPacket {
        snapshot: Tick(start),
        events_since: Some(Tick(0)),
        obeyed: i32::MIN,
        newest,
        inputs,
    }
}

#[test]
fn inputs_come_back_exactly_across_the_wrap_of_any_short_counter() {
    let (schema, mut rng) = (keys_schema(), Rng::new(1));
    for start in STARTS.repeat(40) {
        let mut input = |_| {
            let keys = Keys {
                jump: rng.below(2) == 0,
                yaw: rng.angle(),
                pitch: rng.angle(),
                ..Keys::default()
            };
            let from = Tick(start) + rng.below(60);
            let view = ViewTime::between(from, from + rng.below(5), rng.next_u32() as u8);
            sampled(keys, (rng.below(9) > 0).then_some(view))
        };
        let (base, packet) = (input(0), packet(start, (0..20).map(input).collect()));
        let bytes = packet.encode(&schema, Some((InputSeq(start), &base)));
        let find = |seq| (seq == InputSeq(start)).then_some(&base);
        assert_eq!(InputPacket::decode(&schema, &bytes, find), Ok(packet));
        assert_eq!(InputPacket::decode(&schema, &bytes, |_| None), Err(Rejected::Stale));
    }
}

#[test]
fn a_boolean_costs_a_bit_and_an_angle_its_short_way_round() {
    let size = |keys: &dyn Fn(u16) -> Keys| {
        let inputs = |count| (0..count).map(|n| sampled(keys(n), None)).collect();
        let size = |count| packet(1000, inputs(count)).encode(&keys_schema(), None).len();
        (size(64) - size(33)).div_ceil(4)
    };
    // Six booleans, two unchanged angles and no view.
    assert_eq!(size(&|n| Keys { fire: n % 2 == 0, left: n % 3 == 0, ..Keys::default() }), 9);
    let across_zero =
        |n: u16| Keys { yaw: Angle::from_bits((n % 2).wrapping_neg()), ..Keys::default() };
    assert!(size(&across_zero) <= 14, "{}", size(&across_zero));
}

fn crowd(tick: u32, count: u8) -> World {
    let walker = |slot: u8| {
        let velocity = Rng::new(slot.into()).angle().direction() * Fx::ratio(1, 10);
        Walker { id: PlayerId::new(slot), pos: velocity * tick as i32, ..Walker::default() }
    };
    World { walkers: (0..count).map(walker).collect() }
}

fn codec() -> (Schema, SnapshotCodec<Yard>) {
    let schema = Schema::of::<World>(&Yard::hints()).unwrap();
    (schema.clone(), SnapshotCodec::new(schema).unwrap())
}

/// The size of the third world as a delta from the other two, having checked that it comes back.
fn round_trip(start: u32, worlds: [World; 3], bases: usize) -> Vec<u8> {
    let (schema, codec) = codec();
    let ticks = [0, 2, 10].map(|n| Tick(start + n));
    let worlds = worlds.map(|world| codec.world(schema.flatten(&world).unwrap(), &[]).unwrap());
    let find = |tick| Some(&worlds[ticks[..2].iter().position(|&t| t == tick)?]);
    let status = QueueStatus {
        applied: InputSeq(start),
        received: InputSeq(start + 9),
        throttle: -7,
        ..QueueStatus::default()
    };
    let bases = Bases([(bases > 0).then_some(ticks[1]), (bases > 1).then_some(ticks[0])]);
    let events = codec.encode_events(ticks[2], ticks[1], &[]).unwrap();
    let world = codec.encode_world(ticks[2], &worlds[2], bases, find);
    let body = SnapshotCodec::<Yard>::encode(ticks[2], &status, &events, &world);
    let decoded = codec.decode(ticks[2], &body, find).unwrap();
    assert_eq!((decoded.status, decoded.events_since), (status, ticks[1]));
    assert_eq!(decoded.world.state, worlds[2].state);
    body
}

#[test]
fn snapshots_come_back_exactly_however_the_world_changes() {
    let mut rng = Rng::new(2);
    for (start, bases) in STARTS.repeat(30).into_iter().zip((0..3).cycle()) {
        let worlds = [0, 2, 10].map(|tick| {
            let mut world = crowd(tick, 12);
            world.walkers.retain(|_| rng.below(5) > 0);
            for walker in &mut world.walkers {
                walker.pos += Vec2::from_ints(rng.below(9) as i32 / 8, 0);
            }
            let turn = (rng.below(3) as usize).min(world.walkers.len());
            world.walkers.rotate_left(turn);
            world
        });
        round_trip(start, worlds, bases);
    }
}

#[test]
fn what_keeps_moving_as_it_did_costs_next_to_nothing() {
    let size = |count, bases| round_trip(1, [0, 2, 10].map(|tick| crowd(tick, count)), bases).len();
    assert!(size(200, 2) <= size(2, 2) + 12);
    assert!(size(200, 1) > 20 * size(200, 2));
}

#[test]
fn a_few_changes_among_many_that_stand_still_come_back_and_cost_little() {
    let mut rng = Rng::new(4);
    for changes in [0, 1, 2, 5, 20] {
        let mut world = crowd(0, 250);
        let worlds = [(); 3].map(|()| {
            for _ in 0..changes {
                let walker = rng.below(world.walkers.len() as u32) as usize;
                match rng.below(4) {
                    0 => _ = world.walkers.remove(walker),
                    _ => world.walkers[walker].health += 1,
                }
            }
            world.clone()
        });
        let size = round_trip(1, worlds, 2).len();
        assert!(size <= 12 + 8 * changes, "{size} bytes for {changes} changes");
    }
}

#[test]
fn a_split_snapshot_is_joined_in_any_order_and_only_once() {
    let body: Vec<_> = (0..5000_u32).map(|n| (n % 251) as u8).collect();
    let mut parts = wire::split(Tick(u32::MAX), &body).unwrap();
    assert!(parts.len() == 5 && parts.iter().all(|part| part.len() <= MAX_DATAGRAM_BYTES));
    parts.swap(0, 3);
    let mut assembler = Assembler::default();
    parts[..4].iter().for_each(|part| assert_eq!(assembler.add(part, None), Ok(None)));
    assert_eq!(assembler.add(&parts[1], None), Err(Rejected::Stale));
    assert_eq!(assembler.add(&parts[4], None), Ok(Some((Tick(u32::MAX), body))));
    assert_eq!(assembler.add(&parts[4], Some(Tick(u32::MAX))), Err(Rejected::Stale));
    assert!(wire::split(Tick(1), &vec![0; 400_000]).is_none());
}

#[test]
fn garbled_snapshots_are_refused_or_are_states_of_the_game() {
    let ((schema, codec), mut rng, mut refused) = (codec(), Rng::new(3), 0);
    let body = round_trip(1, [0, 2, 10].map(|tick| crowd(tick, 6)), 0);
    for _ in 0..5000 {
        let mut garbled = body.clone();
        garbled[rng.below(body.len() as u32) as usize] ^= 1 << rng.below(8);
        match codec.decode(Tick(11), &garbled, |_| None) {
            Ok(decoded) => assert_eq!(schema.flatten(&decoded.state).unwrap(), decoded.world.state),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 1000, "{refused}");
}

#[test]
fn a_snapshot_that_is_cut_off_or_too_long_is_refused() {
    let (_, codec) = codec();
    let body = round_trip(1, [0, 2, 10].map(|tick| crowd(tick, 6)), 0);
    let is_refused = |body: &[u8]| codec.decode(Tick(11), body, |_| None).is_err();
    assert!((0..body.len()).all(|length| is_refused(&body[..length])));
    assert!(is_refused(&[&body[..], &[0]].concat()));
}
