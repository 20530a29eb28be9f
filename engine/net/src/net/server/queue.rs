//! Holds one player's inputs from their arrival until their tick: the server's jitter buffer.
//!
//! Whatever a client sends, each of its inputs is applied at most once, in
//! order, and over time at most one a tick.

use std::collections::BTreeMap;

use super::depth_controller::{DepthChange, DepthController};
use crate::net::{QueuePolicy, Settings};
use crate::sim::{Command, InputSeq, Networked, Origin, PlayerId, ViewTime};

/// How many throttle instructions may be on their way.
const MAX_IN_FLIGHT: i64 = 32;

/// An input, and the view time that it asks for.
pub(super) type QueuedInput<I> = (I, Option<ViewTime>);

/// The bounds of a queue, in ticks.
#[derive(Clone, Copy, Debug, Default)]
struct QueueLimits {
    /// After so many repeats in a row the player stands still, and the queue starts afresh.
    starvation: u32,
    /// A queue that is this far over its target drops its backlog.
    backlog: u32,
    /// All that holds `fifo` back.
    fifo_cap: u32,
    /// How many inputs `drain` may save up for.
    burst: u32,
}

#[derive(Debug, Default)]
pub(super) struct InputQueue<I> {
    player: PlayerId,
    policy: QueuePolicy,
    limits: QueueLimits,
    controller: DepthController,
    waiting: BTreeMap<InputSeq, QueuedInput<I>>,
    /// Whether `newest` has risen since the last tick.
    has_arrivals: bool,
    /// For how many ticks in a row the queue has been empty.
    starved: u32,
    /// How many inputs `drain` may still apply.
    budget: u32,
    /// The last input that was applied, or stood in for one.
    pub(super) last: QueuedInput<I>,
    pub(super) applied: InputSeq,
    pub(super) newest: InputSeq,
    /// False while the queue fills to its target, at the start and after starving.
    pub(super) is_flowing: bool,
    pub(super) resyncs: u32,
    /// The throttle instructions given and carried out: extra ticks minus skipped ones.
    pub(super) throttle: i32,
    pub(super) obeyed: i32,
}

impl<I: Clone + Default> InputQueue<I> {
    pub(super) fn new(player: PlayerId, settings: &Settings) -> Self {
        let (rate, policy) = (settings.tick_rate, settings.queue);
        let limits = QueueLimits {
            starvation: rate / 2,
            backlog: rate / 2,
            fifo_cap: 4 * rate,
            burst: rate / 4,
        };
        Self { player, policy, limits, controller: DepthController::new(rate), ..Self::default() }
    }

    /// The inputs that wait, and the gaps between them.
    pub(super) fn depth(&self) -> u32 {
        self.newest.since(self.applied)
    }

    pub(super) fn wants(&self, seq: InputSeq) -> bool {
        seq > self.applied && !self.waiting.contains_key(&seq)
    }

    pub(super) fn push(&mut self, seq: InputSeq, input: QueuedInput<I>) {
        self.waiting.insert(seq, input);
        // A straggler fills a gap. It adds no depth, and says nothing of the client's pace.
        self.has_arrivals |= seq > self.newest;
        self.newest = self.newest.max(seq);
        // Under every policy, so that a flood between two ticks takes bounded memory.
        self.trim_to(self.limits.fifo_cap);
    }

    /// Passes over the oldest inputs for good.
    fn trim_to(&mut self, depth: u32) {
        if self.depth() > depth {
            self.applied = InputSeq(self.newest.0 - depth);
            self.waiting = self.waiting.split_off(&self.applied.next());
        }
    }

    /// The depth that the throttle has asked for and the client has yet to deliver.
    fn in_flight(&self) -> i64 {
        // `obeyed` is the client's word, so it may be anything.
        (i64::from(self.throttle) - i64::from(self.obeyed)).clamp(-MAX_IN_FLIGHT, MAX_IN_FLIGHT)
    }

    /// Appends this tick's commands, with their view times as asked for.
    pub(super) fn take<G: Networked<Input = I>>(&mut self, game: &G, out: &mut Vec<Command<I>>) {
        let has_arrivals = std::mem::take(&mut self.has_arrivals);
        if !self.regulate() {
            return;
        }
        // An instruction takes a round trip to work. Counting it as done keeps it from being
        // given again on every tick until then.
        let advice =
            self.controller.observe(i64::from(self.depth()) + self.in_flight(), has_arrivals);
        self.starved = if self.depth() == 0 { self.starved + 1 } else { 0 };
        match (self.policy, advice) {
            (QueuePolicy::Drain, _) => {
                // A tick earns one input, so a client that sends faster does not move faster.
                self.budget = (self.budget + 1).min(self.limits.burst);
                let count = self.depth().min(self.budget);
                self.budget -= count;
                return out.extend((0..count).map(|_| self.next(game)));
            }
            (QueuePolicy::Downstream, Some(DepthChange::Shorten)) => {
                // With one of the two missing, the advice will come again on a later tick.
                if let Some(merged) = self.merged(game) {
                    return out.push(merged);
                }
            }
            (QueuePolicy::Upstream, Some(advice)) if self.in_flight().abs() < MAX_IN_FLIGHT => {
                let change = if advice == DepthChange::Lengthen { 1 } else { -1 };
                // A running total: each snapshot repeats it, so a lost one loses no instruction.
                self.throttle = self.throttle.saturating_add(change);
                self.controller.expect(advice);
            }
            _ => {}
        }
        out.push(self.next(game));
    }

    /// Starts, stops or resynchronises the flow, and says whether there is one.
    fn regulate(&mut self) -> bool {
        // `drain` keeps nothing in hand, so it starts with the first input.
        let target = if self.policy == QueuePolicy::Drain { 1 } else { self.controller.target() };
        if self.is_flowing && self.depth() == 0 && self.starved >= self.limits.starvation {
            // Repeating for ever would walk an absent player on. Stopping also lets the queue
            // fill to its target before it is used again.
            (self.is_flowing, self.starved) = (false, 0);
            self.resyncs += 1;
        }
        // A queue that only starts has less reason to keep a backlog.
        let allowed = target + self.limits.backlog / if self.is_flowing { 1 } else { 2 };
        let overflows = self.policy != QueuePolicy::Fifo && self.depth() > allowed;
        if overflows {
            // The throttle sheds one input in several ticks, and the player would lag until
            // it was done. One correction is the lesser evil.
            self.trim_to(target);
            self.resyncs += u32::from(self.is_flowing);
        }
        if overflows || (!self.is_flowing && self.depth() >= target) {
            self.is_flowing = true;
            self.controller.restart(i64::from(self.depth()) + self.in_flight());
        }
        self.is_flowing
    }

    /// The next input, or a repeat in its place.
    fn next<G: Networked<Input = I>>(&mut self, game: &G) -> Command<I> {
        let origin = if self.depth() == 0 {
            // The late input keeps its turn, so this repeat makes the queue one longer.
            self.controller.expect(DepthChange::Lengthen);
            Origin::Late
        } else {
            self.applied = self.applied.next();
            match self.waiting.remove(&self.applied) {
                Some(input) => return self.command(Origin::Player, input),
                // Later inputs are here. Waiting for this one would delay them all.
                None => Origin::Lost,
            }
        };
        self.command(origin, (game.repeat(&self.last.0), self.last.1))
    }

    fn merged<G: Networked<Input = I>>(&mut self, game: &G) -> Option<Command<I>> {
        let seqs = [self.applied.next(), self.applied.next().next()];
        let (earlier, later) = (self.waiting.get(&seqs[0])?, self.waiting.get(&seqs[1])?);
        // A shot keeps the number and view time with which its client predicted it.
        let (shot, view) =
            if game.fires(&earlier.0) { (seqs[0], earlier.1) } else { (seqs[1], later.1) };
        let input = game.merge(&earlier.0, &later.0);
        self.applied = seqs[1];
        self.waiting = self.waiting.split_off(&self.applied.next());
        self.controller.expect(DepthChange::Shorten);
        Some(self.command(Origin::Merged { shot }, (input, view)))
    }

    fn command(&mut self, origin: Origin, (input, view): QueuedInput<I>) -> Command<I> {
        self.last = (input.clone(), view);
        Command { player: self.player, seq: self.applied, origin, input, view }
    }
}
