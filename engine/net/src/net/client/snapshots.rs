//! Decodes the server's snapshots, and keeps the recent ones.

use crate::net::wire::{
    Assembler, DecodedSnapshot, Rejected, RemotePlayer, SnapshotCodec, SnapshotWorld,
    decode_whole_snapshot,
};
use crate::schema::{Flat, Schema, SchemaError};
use crate::sim::{Past, PlayerId, Simulation, Tick};

pub(super) struct Snapshots<G: Simulation> {
    codec: SnapshotCodec<G>,
    assembler: Assembler,
    worlds: Past<SnapshotWorld>,
    /// The base of the newest snapshot. The server keeps to it until it hears of a later one.
    base: Option<(Tick, SnapshotWorld)>,
    pub(super) states: Past<G::State>,
    /// As of the newest snapshot.
    pub(super) remotes: Vec<RemotePlayer<G::Input>>,
}

impl<G: Simulation> Snapshots<G> {
    pub(super) fn new(state: Schema) -> Result<Self, SchemaError> {
        Ok(Self {
            codec: SnapshotCodec::new(state)?,
            assembler: Assembler::default(),
            worlds: Past::default(),
            base: None,
            states: Past::default(),
            remotes: Vec::new(),
        })
    }

    /// The snapshot that this datagram completes, if any. It is not yet kept.
    pub(super) fn decode(
        &mut self,
        datagram: &[u8],
    ) -> Result<Option<(Tick, DecodedSnapshot<G>)>, Rejected> {
        let newest = self.newest().map(|(tick, _)| tick);
        let Some((tick, body)) = self.assembler.add(datagram, newest)? else { return Ok(None) };
        Ok(Some((tick, self.codec.decode(tick, &body, |base| self.world(base))?)))
    }

    /// The same for one that has come over the reliable channel.
    pub(super) fn decode_whole(
        &self,
        bytes: &[u8],
    ) -> Result<(Tick, DecodedSnapshot<G>), Rejected> {
        let (tick, body) = decode_whole_snapshot(bytes).ok_or(Rejected::Malformed)?;
        if self.newest().is_some_and(|(newest, _)| tick <= newest) {
            return Err(Rejected::Stale);
        }
        Ok((tick, self.codec.decode(tick, body, |base| self.world(base))?))
    }

    fn world(&self, tick: Tick) -> Option<&SnapshotWorld> {
        let base = self.base.as_ref().filter(|(base, _)| *base == tick);
        base.map(|(_, world)| world).or_else(|| self.worlds.get(tick))
    }

    pub(super) fn keep(
        &mut self,
        tick: Tick,
        base: Option<Tick>,
        world: SnapshotWorld,
        state: G::State,
    ) {
        self.base = base.and_then(|base| Some((base, self.world(base)?.clone())));
        self.worlds.insert(tick, world);
        self.states.insert(tick, state);
    }

    pub(super) fn forget_before(&mut self, oldest: Tick) {
        self.worlds.forget_before(oldest);
        self.states.forget_before(oldest);
    }

    pub(super) fn flat(&self, tick: Tick) -> Option<&Flat> {
        self.worlds.get(tick).map(|world| &world.state)
    }

    pub(super) fn newest(&self) -> Option<(Tick, &Flat)> {
        self.worlds.newest().map(|(tick, world)| (tick, &world.state))
    }

    /// How far back the server tests `player`'s shots, in quarters of a tick.
    pub(super) fn rewind_quarters(&self, player: PlayerId) -> u32 {
        self.remotes.iter().find(|r| r.player == player).map_or(0, |r| r.rewind_quarters)
    }
}
