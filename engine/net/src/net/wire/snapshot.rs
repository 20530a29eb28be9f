//! Encodes and decodes a snapshot: one client's queue status, recent events, and the world.
//!
//! The last two are encoded apart, once for all the clients that need the same.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};

use super::baseline::Baseline;
use super::bits::{BitReader, Read, WriteCodes, narrow};
use super::{Rejected, delta};
use crate::bits::{BitPacker, unzigzag, zigzag};
use crate::schema::{Flat, Hints, MAX_WORDS, Schema, SchemaError};
use crate::sim::{Event, InputSeq, PlayerId, Simulation, Tick};

/// The round trip is only ever shown, so it need not be finer.
const HELD_UNIT_MS: u32 = 4;

/// Where one client stands with the server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct QueueStatus {
    /// Its last input that is used up.
    pub(crate) applied: InputSeq,
    /// Its highest that has arrived.
    pub(crate) received: InputSeq,
    /// How long ago that was, to be taken off the round trip.
    pub(crate) held_ms: u32,
    /// Whether its inputs are being applied, so that it can tell on which tick each will be.
    pub(crate) is_flowing: bool,
    /// How often its queue has started afresh.
    pub(crate) resyncs: u32,
    /// The throttle instructions so far: extra ticks minus skipped ones.
    pub(crate) throttle: i32,
}

/// What a client needs to know of a player besides the state.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RemotePlayer<I> {
    pub(crate) player: PlayerId,
    /// How far their shots are rewound, in quarters of a tick.
    pub(crate) rewind_quarters: u32,
    /// Their last input, where clients guess the next.
    pub(crate) input: Option<I>,
}

/// What a client is told of one tick.
#[derive(Clone, Debug)]
pub(crate) struct SnapshotWorld {
    pub(crate) state: Flat,
    /// A list of [`RemotePlayer`]s.
    pub(crate) remotes: Flat,
}

/// Two snapshots that a client has acknowledged, the later first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Bases(pub(crate) [Option<Tick>; 2]);

pub(crate) struct DecodedSnapshot<G: Simulation> {
    pub(crate) status: QueueStatus,
    /// `events` are all that came after this tick.
    pub(crate) events_since: Tick,
    pub(crate) events: Vec<(Tick, Event<G::Event>)>,
    /// The snapshot that it was coded against, which the next ones may be too.
    pub(crate) base: Option<Tick>,
    pub(crate) world: SnapshotWorld,
    pub(crate) state: G::State,
    pub(crate) remotes: Vec<RemotePlayer<G::Input>>,
}

pub(crate) struct SnapshotCodec<G> {
    state: Schema,
    remotes: Schema,
    /// Events, each with its age in ticks.
    events: Schema,
    game: PhantomData<fn() -> G>,
}

impl<G: Simulation> SnapshotCodec<G> {
    pub(crate) fn new(state: Schema) -> Result<Self, SchemaError> {
        let remotes = Schema::of::<Vec<RemotePlayer<G::Input>>>(&Hints::new().id("[].player"))?;
        let events = Schema::of::<Vec<(u32, Event<G::Event>)>>(&Hints::new())?;
        Ok(Self { state, remotes, events, game: PhantomData })
    }

    pub(crate) fn world(
        &self,
        state: Flat,
        remotes: &[RemotePlayer<G::Input>],
    ) -> Result<SnapshotWorld, SchemaError> {
        if state.len() > MAX_WORDS {
            let problem = format!("a state that is sent may have {MAX_WORDS} numbers");
            return Err(SchemaError::new(problem));
        }
        Ok(SnapshotWorld { state, remotes: self.remotes.flatten(remotes)? })
    }

    pub(crate) fn encode(
        tick: Tick,
        status: &QueueStatus,
        events: &BitPacker,
        world: &BitPacker,
    ) -> Vec<u8> {
        let mut out = BitPacker::default();
        out.large(zigzag(i64::from(tick.0) - i64::from(status.applied.0)));
        out.small(status.received.since(status.applied).into());
        out.small(((status.held_ms + HELD_UNIT_MS / 2) / HELD_UNIT_MS).into());
        out.bit(status.is_flowing);
        out.small(status.resyncs.into());
        out.large(zigzag(status.throttle.into()));
        out.append(events);
        out.append(world);
        out.finish()
    }

    pub(crate) fn encode_events(
        &self,
        tick: Tick,
        since: Tick,
        events: &[(u32, &Event<G::Event>)],
    ) -> Result<BitPacker, SchemaError> {
        let mut out = BitPacker::default();
        out.small(tick.since(since).into());
        out.bit(!events.is_empty());
        if !events.is_empty() {
            let flat = self.events.flatten(events)?;
            delta::encode(&self.events, &Baseline::default(), &flat, &mut out);
        }
        Ok(out)
    }

    /// Bases that `find` no longer has are left out.
    pub(crate) fn encode_world<'a>(
        &self,
        tick: Tick,
        world: &SnapshotWorld,
        bases: Bases,
        find: impl Fn(Tick) -> Option<&'a SnapshotWorld>,
    ) -> BitPacker {
        let bases = bases.0.map(|base| Some((base?, find(base?)?)));
        let (mut out, mut later) = (BitPacker::default(), tick);
        for base in bases {
            out.small(base.map_or(0, |(base, _)| later.since(base)).into());
            later = base.map_or(later, |(base, _)| base);
        }
        let [state, remotes] = self.baselines(tick, bases);
        delta::encode(&self.state, &state, &world.state, &mut out);
        let have_remotes_changed = bases[0].is_none_or(|(_, base)| base.remotes != world.remotes);
        out.bit(have_remotes_changed);
        if have_remotes_changed {
            delta::encode(&self.remotes, &remotes, &world.remotes, &mut out);
        }
        out
    }

    fn baselines(
        &self,
        tick: Tick,
        [base, earlier]: [Option<(Tick, &SnapshotWorld)>; 2],
    ) -> [Baseline; 2] {
        let Some((at, base)) = base else { return Default::default() };
        let earlier = earlier.map(|(at, world)| (at, &world.state));
        [
            Baseline::new(&self.state, tick, (at, &base.state), earlier),
            Baseline::new(&self.remotes, tick, (at, &base.remotes), None),
        ]
    }

    pub(crate) fn decode<'a>(
        &self,
        tick: Tick,
        body: &[u8],
        find: impl Fn(Tick) -> Option<&'a SnapshotWorld>,
    ) -> Read<DecodedSnapshot<G>> {
        let mut bits = BitReader::new(body);
        let applied: u32 = narrow(i64::from(tick.0).saturating_sub(unzigzag(bits.large()?)))?;
        let status = QueueStatus {
            applied: InputSeq(applied),
            received: InputSeq(applied.saturating_add(bits.small()?)),
            held_ms: bits.small::<u32>()?.saturating_mul(HELD_UNIT_MS),
            is_flowing: bits.bit()?,
            resyncs: bits.small()?,
            throttle: narrow(unzigzag(bits.large()?))?,
        };

        let events_since = tick - bits.small::<u32>()?;
        let mut events: Vec<(u32, Event<G::Event>)> = Vec::new();
        if bits.bit()? {
            let flat = delta::decode(&self.events, &Baseline::default(), &mut bits)?;
            events = self.events.restore(&flat)?;
        }
        let events = events.into_iter().map(|(age, event)| (tick - age, event)).collect();

        let (mut bases, mut later) = ([None; 2], tick);
        for base in &mut bases {
            let back = bits.small::<u32>()?;
            if back > 0 {
                later = later - back;
                *base = Some((later, find(later).ok_or(Rejected::Stale)?));
            }
        }
        let [state, remotes] = self.baselines(tick, bases);
        let state = delta::decode(&self.state, &state, &mut bits)?;
        let remotes = match bits.bit()? {
            true => delta::decode(&self.remotes, &remotes, &mut bits)?,
            false => bases[0].ok_or(Rejected::Malformed)?.1.remotes.clone(),
        };
        bits.finish()?;
        let world = SnapshotWorld { state, remotes };
        let (state, remotes) =
            (self.state.restore(&world.state)?, self.remotes.restore(&world.remotes)?);
        let base = bases[0].map(|(tick, _)| tick);
        Ok(DecodedSnapshot { status, events_since, events, base, world, state, remotes })
    }
}
