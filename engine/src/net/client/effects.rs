//! Lets each event show once, however often its tick is simulated and whoever reports it first.

use std::collections::{BTreeMap, VecDeque};

use crate::sim::{Event, EventId, InputSeq, PlayerId, Tick};

const REMEMBERED_SECONDS: u32 = 10;
/// If nobody fetches them, older effects make way.
const MAX_WAITING: usize = 4096;

/// What to do about an event's sound or picture.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Effect<E> {
    /// Start it.
    Play(Event<E>),
    /// It was predicted, but did not happen. Stop it if it still runs.
    Withdraw(EventId),
}

#[derive(Debug)]
pub(super) struct Effects<E> {
    played: BTreeMap<EventId, Tick>,
    /// Those that the server has yet to confirm, each with the input whose step emitted it.
    unconfirmed: BTreeMap<EventId, InputSeq>,
    /// The server's events, until the view reaches their tick.
    early: VecDeque<(Tick, Event<E>)>,
    pub(super) ready: VecDeque<Effect<E>>,
    /// Every event of the server up to here has arrived.
    complete: Option<Tick>,
}

impl<E> Default for Effects<E> {
    fn default() -> Self {
        let (played, unconfirmed, early, ready, complete) = Default::default();
        Self { played, unconfirmed, early, ready, complete }
    }
}

impl<E> Effects<E> {
    fn deliver(&mut self, effect: Effect<E>) {
        if self.ready.len() == MAX_WAITING {
            self.ready.pop_front();
        }
        self.ready.push_back(effect);
    }

    pub(super) fn predicted(&mut self, tick: Tick, seq: InputSeq, event: Event<E>) {
        if self.played.insert(event.id, tick).is_none() {
            self.unconfirmed.insert(event.id, seq);
            self.deliver(Effect::Play(event));
        } else if let Some(emitted) = self.unconfirmed.get_mut(&event.id) {
            *emitted = seq;
        }
    }

    /// Takes the server's events after `since`, up to its snapshot of `tick`.
    pub(super) fn confirmed(
        &mut self,
        me: PlayerId,
        (since, tick): (Tick, Tick),
        events: Vec<(Tick, Event<E>)>,
    ) {
        if self.complete.is_none_or(|complete| since <= complete) {
            self.complete = Some(tick);
        }
        for (at, event) in events {
            self.unconfirmed.remove(&event.id);
            if self.played.insert(event.id, at).is_some() {
                continue;
            }
            // The own player is drawn ahead of the view, so what concerns them is already due.
            if event.others.iter().chain([&event.id.subject]).any(|e| e.owner() == Some(me)) {
                self.deliver(Effect::Play(event));
            } else if self.early.len() < MAX_WAITING {
                self.early.insert(self.early.partition_point(|(t, _)| *t <= at), (at, event));
            }
        }
    }

    /// The tick after which events are missing, if some before `newest` are.
    pub(super) fn missing_since(&self, newest: Tick) -> Option<Tick> {
        self.complete.filter(|&complete| complete < newest)
    }

    /// Withdraws what neither the server nor the present prediction has. An
    /// event of an applied input stays while the server's word on it may be missing.
    pub(super) fn review(
        &mut self,
        (newest, applied): (Tick, InputSeq),
        is_predicted: impl Fn(&EventId) -> bool,
    ) {
        let has_all = self.missing_since(newest).is_none();
        let is_void =
            |id: &EventId, seq: &mut InputSeq| (has_all || *seq > applied) && !is_predicted(id);
        for (id, _) in self.unconfirmed.extract_if(.., is_void).collect::<Vec<_>>() {
            self.played.remove(&id);
            self.deliver(Effect::Withdraw(id));
        }
    }

    pub(super) fn release(&mut self, view: Tick) {
        while let Some((_, event)) = self.early.pop_front_if(|(at, _)| *at <= view) {
            self.deliver(Effect::Play(event));
        }
    }

    pub(super) fn expire(&mut self, now: Tick, tick_rate: u32) {
        self.played.retain(|_, at| now.since(*at) < REMEMBERED_SECONDS * tick_rate);
    }
}
