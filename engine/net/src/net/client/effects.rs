//! Matches the events that a client predicts with those that its server reports.

use std::collections::{BTreeMap, VecDeque};

use crate::sim::{EffectQueue, Event, EventId, InputSeq, MAX_WAITING_EFFECTS, PlayerId, Tick};

#[derive(Debug)]
pub(super) struct PredictedEffects<E> {
    pub(super) queue: EffectQueue<E>,
    /// Those that the server has yet to confirm, each with the input whose step emitted it.
    unconfirmed: BTreeMap<EventId, InputSeq>,
    /// The server's events, until the view reaches their tick.
    early: VecDeque<(Tick, Event<E>)>,
    /// Every event of the server up to here has arrived.
    complete: Option<Tick>,
}

impl<E> Default for PredictedEffects<E> {
    fn default() -> Self {
        Self {
            queue: EffectQueue::default(),
            unconfirmed: BTreeMap::new(),
            early: VecDeque::new(),
            complete: None,
        }
    }
}

impl<E> PredictedEffects<E> {
    pub(super) fn predicted(&mut self, tick: Tick, seq: InputSeq, event: Event<E>) {
        if self.queue.note(event.id, tick) {
            self.unconfirmed.insert(event.id, seq);
            self.queue.play(event);
        } else if let Some(emitted) = self.unconfirmed.get_mut(&event.id) {
            *emitted = seq;
        }
    }

    /// Takes the server's events after `since`, up to its snapshot of `tick`.
    pub(super) fn confirmed(
        &mut self,
        me: PlayerId,
        since: Tick,
        tick: Tick,
        events: Vec<(Tick, Event<E>)>,
    ) {
        if self.complete.is_none_or(|complete| since <= complete) {
            self.complete = Some(tick);
        }
        for (at, event) in events {
            self.unconfirmed.remove(&event.id);
            if !self.queue.note(event.id, at) {
                continue;
            }
            // The own player is drawn ahead of the view, so what concerns them is already due.
            if event.others.iter().chain([&event.id.subject]).any(|e| e.owner() == Some(me)) {
                self.queue.play(event);
            } else if self.early.len() < MAX_WAITING_EFFECTS {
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
        newest: Tick,
        applied: InputSeq,
        is_predicted: impl Fn(&EventId) -> bool,
    ) {
        let has_all = self.missing_since(newest).is_none();
        let is_void =
            |id: &EventId, seq: &mut InputSeq| (has_all || *seq > applied) && !is_predicted(id);
        for (id, _) in self.unconfirmed.extract_if(.., is_void) {
            self.queue.withdraw(id);
        }
    }

    pub(super) fn release(&mut self, view: Tick) {
        while let Some((_, event)) = self.early.pop_front_if(|(at, _)| *at <= view) {
            self.queue.play(event);
        }
    }
}
