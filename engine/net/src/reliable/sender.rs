//! Sends one lane's segments until each is acknowledged, at no more than the lane's rate.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::{Ack, Lane, SEGMENT_BYTES, SEGMENT_OVERHEAD, Segment, WINDOW};
use crate::token_bucket::TokenBucket;

struct PendingSegment {
    message: Arc<[u8]>,
    part: Range<usize>,
    has_arrived: bool,
}

pub(super) struct Sender {
    /// The segments from the start of the window on, whose first has the number `first`.
    pending: VecDeque<PendingSegment>,
    first: u32,
    /// How many of them have been sent.
    sent: usize,
    /// When each of those was last sent, the earliest first.
    timers: VecDeque<(Duration, u32)>,
    pub(super) backlog: usize,
    is_answered: bool,
    budget: TokenBucket,
}

impl Sender {
    pub(super) fn new(rate: u32) -> Self {
        Self {
            pending: VecDeque::new(),
            first: 0,
            sent: 0,
            timers: VecDeque::new(),
            backlog: 0,
            is_answered: false,
            // The slowest match has a tick, and so a chance to send, each tenth of a second.
            budget: TokenBucket::new(rate, rate / 10),
        }
    }

    pub(super) fn push(&mut self, message: Arc<[u8]>) {
        self.backlog += message.len();
        for start in (0..message.len().max(1)).step_by(SEGMENT_BYTES) {
            let part = start..message.len().min(start + SEGMENT_BYTES);
            let segment = PendingSegment { message: message.clone(), part, has_arrived: false };
            self.pending.push_back(segment);
        }
    }

    fn position(&self, number: u32) -> usize {
        number.wrapping_sub(self.first) as usize
    }

    pub(super) fn acknowledge(&mut self, ack: &Ack) {
        let taken = self.position(ack.next);
        // It has been overtaken, or is of what was never sent.
        if taken > self.sent {
            return;
        }
        self.backlog -= self.pending.drain(..taken).map(|done| done.part.len()).sum::<usize>();
        (self.first, self.sent, self.is_answered) = (ack.next, self.sent - taken, true);
        let is_taken = |number: u32| number.wrapping_sub(ack.next) as usize >= WINDOW;
        while self.timers.pop_front_if(|(_, number)| is_taken(*number)).is_some() {}
        let bits = ack.held.iter().flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1 == 1));
        for (pending, is_held) in self.pending.range_mut(..self.sent).zip(bits) {
            pending.has_arrived |= is_held;
        }
    }

    /// The number of the next segment to send, if one is due and fits the `room`, which it then takes.
    ///
    /// Repeats go first, since the reader waits for them. But until the first answer new segments do,
    /// so that a window's worth reaches a client that sends nothing before it has a state.
    pub(super) fn poll(
        &mut self,
        now: Duration,
        resend_timeout: Duration,
        room: &mut usize,
    ) -> Option<u32> {
        if self.pending.is_empty() || !self.budget.has_room(now) {
            return None;
        }
        let new = Some(self.sent).filter(|&next| next < self.pending.len().min(WINDOW));
        let may_repeat = self.is_answered || new.is_none();
        let repeat = if may_repeat { self.overdue(now, resend_timeout) } else { None };
        let (position, is_new) = (repeat.or(new)?, repeat.is_none());
        let size = self.pending[position].part.len() + SEGMENT_OVERHEAD;
        *room = room.checked_sub(size)?;
        self.budget.spend(now, size);
        if is_new {
            self.sent += 1;
        } else {
            self.timers.pop_front();
        }
        let number = self.first.wrapping_add(position as u32);
        self.timers.push_back((now, number));
        Some(number)
    }

    /// The position of the segment whose timer is the first, once that has run out.
    fn overdue(&mut self, now: Duration, resend_timeout: Duration) -> Option<usize> {
        loop {
            let &(sent_at, number) = self.timers.front()?;
            let position = self.position(number);
            match self.pending.get(position) {
                None => _ = self.timers.pop_front(),
                Some(_) if now < sent_at + resend_timeout => return None,
                // The first is repeated until it is taken, or news of the window could be lost for good.
                Some(pending) if !pending.has_arrived || position == 0 => return Some(position),
                Some(_) => {
                    self.timers.pop_front();
                    self.timers.push_back((now, number));
                }
            }
        }
    }

    pub(super) fn segment(&self, lane: Lane, number: u32) -> Segment<'_> {
        let PendingSegment { message, part, .. } = &self.pending[self.position(number)];
        let ends_message = part.end == message.len();
        Segment { lane, number, ends_message, bytes: &message[part.clone()] }
    }
}
