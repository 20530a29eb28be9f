//! Turns a tick into a snapshot for each client: what it may know, within its budget.
//!
//! Clients that see the same share one copy of the world, and those that also have the same bases
//! share its code.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use super::downlink::Downlink;
use super::events::RecentEvents;
use super::seat::ClientSeat;
use crate::bits::BitPacker;
use crate::net::wire::{self, RemotePlayer, SnapshotCodec, SnapshotWorld};
use crate::net::{MAX_DATAGRAM_BYTES, Prediction, Settings};
use crate::reliable::Lane;
use crate::schema::{Flat, Mask, Schema, SchemaError, Split};
use crate::sim::{Entity, Model, Networked, PlayerId, Tick, Visibility, visibility};

/// A snapshot of so many bytes is always sent as it is: if it is lost, the next stands in. A first
/// state that is larger would too seldom arrive whole.
const SMALL_BYTES: usize = 4 * MAX_DATAGRAM_BYTES;

pub(super) struct Broadcast<G: Networked> {
    codec: SnapshotCodec<G>,
    pub(super) events: RecentEvents<G>,
    /// The tick of the last snapshots.
    previous: Tick,
    /// The sections of the state that are known to load when their private fields are empty.
    checked: BTreeSet<usize>,
    pub(super) outbox: VecDeque<(PlayerId, Vec<u8>)>,
    /// How often a world has been coded.
    #[cfg(test)]
    pub(in crate::net) codings: usize,
}

/// The tick that is to be sent.
pub(super) struct CurrentTick<'a, G: Networked> {
    pub(super) now: Duration,
    pub(super) tick: Tick,
    pub(super) model: &'a Model<G>,
    pub(super) settings: &'a Settings,
    pub(super) state: &'a G::State,
    pub(super) flat: &'a Flat,
}

/// A copy of the world, by its address.
type CopyId = *const SnapshotWorld;
type BaseIds = [Option<(Tick, CopyId)>; 2];

/// What the clients of one tick may have in common.
#[derive(Default)]
struct SnapshotCache {
    /// By what is kept out of them: entities, and the slots of hidden players.
    worlds: BTreeMap<(Mask, Vec<u8>), Arc<SnapshotWorld>>,
    codes: BTreeMap<(CopyId, BaseIds), Rc<BitPacker>>,
    events: BTreeMap<(Tick, Vec<usize>), Rc<BitPacker>>,
}

impl<G: Networked> Broadcast<G> {
    pub(super) fn new(state: Schema) -> Result<Self, SchemaError> {
        Ok(Self {
            codec: SnapshotCodec::new(state)?,
            events: RecentEvents::new(),
            previous: Tick(0),
            checked: BTreeSet::new(),
            outbox: VecDeque::new(),
            #[cfg(test)]
            codings: 0,
        })
    }

    /// Replaces any datagrams that nobody has fetched, since these supersede them.
    pub(super) fn send(
        &mut self,
        current: &CurrentTick<'_, G>,
        seats: &mut [ClientSeat<G>],
    ) -> Result<(), SchemaError> {
        let &CurrentTick { now, tick, settings, .. } = current;
        let remote = |seat: &ClientSeat<G>| RemotePlayer {
            player: seat.player,
            rewind_quarters: seat.rewinder.quarters,
            input: (settings.predict == Prediction::All && seat.queue.is_flowing)
                .then(|| seat.queue.last.0.clone()),
        };
        let remotes: Vec<_> = seats.iter().map(remote).collect();
        let previous = std::mem::replace(&mut self.previous, tick);
        self.events.forget_up_to(previous.min(tick - settings.tick_rate));
        self.outbox.clear();

        let (split, mut cache) =
            (current.model.state.split(current.flat), SnapshotCache::default());
        for seat in seats {
            if !seat.downlink.is_ready(now, tick, seat.channel.backlog(Lane::State) > 0) {
                continue;
            }
            let sent = seat.downlink.sent.newest().map_or(previous, |(sent, _)| sent);
            let since = seat.missed_events(tick).unwrap_or(sent);
            let events = match cache.events.entry((since, self.events.visible_to(seat, since))) {
                Entry::Occupied(code) => code.get().clone(),
                Entry::Vacant(place) => {
                    let aged = self.events.aged(&place.key().1, tick);
                    place.insert(self.codec.encode_events(tick, since, &aged)?.into()).clone()
                }
            };
            let visible = self.visible(current, &split, &remotes, seat.player, &mut cache)?;
            let allowance = settings.snapshot_allowance().saturating_sub(events.bytes());
            let (world, code) =
                self.fit_to_allowance(current, seat, visible, allowance, &mut cache);
            let body = SnapshotCodec::<G>::encode(tick, &seat.status(now), &events, &code);

            let has_base = seat.downlink.bases.0[0].is_some();
            // What takes long to pay off would leave the client in silence. The channel spreads it out.
            let small = SMALL_BYTES.min(settings.bandwidth as usize / 2);
            let most = small.max(if has_base { 2 * settings.snapshot_allowance() } else { 0 });
            if body.len() <= most
                && let Some(datagrams) = wire::split(tick, &body)
            {
                let bytes = datagrams.iter().map(Vec::len).sum();
                seat.downlink.note_sent(now, tick, world, bytes);
                seat.traffic.sent += bytes as u64;
                self.outbox.extend(datagrams.into_iter().map(|datagram| (seat.player, datagram)));
            } else {
                seat.downlink.note_sent_reliably(tick, world);
                seat.channel.send(Lane::State, wire::encode_whole_snapshot(tick, &body));
            }
        }
        Ok(())
    }

    /// All that `player` may know.
    fn visible(
        &mut self,
        current: &CurrentTick<'_, G>,
        split: &Split<'_>,
        remotes: &[RemotePlayer<G::Input>],
        player: PlayerId,
        cache: &mut SnapshotCache,
    ) -> Result<Arc<SnapshotWorld>, SchemaError> {
        let visibility = |entity| visibility(&*current.model.game, current.state, player, entity);
        let hidden =
            remotes.iter().filter(|remote| visibility(remote.player.into()) == Visibility::Hidden);
        let hidden = hidden.map(|remote| remote.player.slot()).collect();
        let place = match cache.worlds.entry((split.mask(visibility), hidden)) {
            Entry::Occupied(world) => return Ok(world.get().clone()),
            Entry::Vacant(place) => place,
        };
        let ((mask, hidden), known) = (place.key(), self.checked.len());
        let state = split.apply(mask);
        self.checked.extend(split.emptied_by(mask));
        if self.checked.len() > known {
            // Otherwise every client would drop its snapshots as malformed, and nobody know why.
            let unfit = |error| {
                SchemaError::new(format_args!("a private field must be able to be empty: {error}"))
            };
            current.model.state.restore::<G::State>(&state).map_err(unfit)?;
        }
        let remotes: Vec<_> =
            remotes.iter().filter(|r| !hidden.contains(&r.player.slot())).cloned().collect();
        Ok(place.insert(self.codec.world(state, &remotes)?.into()).clone())
    }

    /// The world to send, and its code: all that is `visible`, unless that exceeds the `allowance`.
    fn fit_to_allowance(
        &mut self,
        current: &CurrentTick<'_, G>,
        seat: &mut ClientSeat<G>,
        visible: Arc<SnapshotWorld>,
        allowance: usize,
        cache: &mut SnapshotCache,
    ) -> (Arc<SnapshotWorld>, Rc<BitPacker>) {
        let (downlink, me, tick) = (&mut seat.downlink, seat.player, current.tick);
        // Without a base there is nothing that a part could be added to, and a client that
        // predicts everything needs all of it.
        let sent = downlink.bases.0[0].and(downlink.sent.newest()).map(|(_, sent)| sent.clone());
        let mut whole = || {
            let bases =
                downlink.bases.0.map(|base| Some((base?, Arc::as_ptr(downlink.sent.get(base?)?))));
            let code = cache.codes.entry((Arc::as_ptr(&visible), bases));
            code.or_insert_with(|| self.encode(tick, &visible, downlink)).clone()
        };
        let Some(sent) = sent.filter(|_| current.settings.predict != Prediction::All) else {
            return (visible.clone(), whole());
        };
        let whole = downlink.deferred.is_empty().then(whole);
        if let Some(code) = whole.clone().filter(|code| code.bytes() <= allowance) {
            return (visible, code);
        }

        let (game, changes) =
            (&*current.model.game, current.model.state.changes(&sent.state, &visible.state));
        let mut deferred = std::mem::take(&mut downlink.deferred);
        if let Some(code) = whole {
            let fitting = changes.entities.len() * allowance / code.bytes();
            deferred.estimate(fitting / (1 + downlink.unacknowledged()));
        }
        // A prediction is checked against these, so they must be exact.
        let predicted = game.also_predict(current.state, me);
        let priority = |entity: Entity| {
            let can_wait = entity.owner() != Some(me) && !predicted.contains(&entity);
            can_wait.then(|| game.send_priority(current.state, me, entity))
        };
        let chosen = deferred.choose(&changes.entities, priority, allowance, |left_out| {
            let state = changes.except(left_out);
            let world = Arc::new(SnapshotWorld { state, remotes: visible.remotes.clone() });
            let code = self.encode(tick, &world, downlink);
            ((world, code.clone()), code.bytes())
        });
        downlink.deferred = deferred;
        chosen
    }

    fn encode(&mut self, tick: Tick, world: &SnapshotWorld, downlink: &Downlink) -> Rc<BitPacker> {
        #[cfg(test)]
        {
            self.codings += 1;
        }
        let find = |base: Tick| downlink.sent.get(base).map(|world| &**world);
        self.codec.encode_world(tick, world, downlink.bases, find).into()
    }
}
