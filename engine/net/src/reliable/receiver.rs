//! Puts one lane's segments back in order, and joins them into messages.

use std::collections::VecDeque;

use super::{Ack, Lane, Segment, WINDOW};

pub(super) struct Receiver {
    /// The window, whose first segment has the number `next`. Each says whether it ends a message.
    window: VecDeque<Option<(Vec<u8>, bool)>>,
    next: u32,
    /// What has been joined of the next message. `None` once one has been too long.
    pub(super) message: Option<Vec<u8>>,
    max_bytes: usize,
    owes_ack: bool,
}

impl Receiver {
    pub(super) fn new(max_bytes: usize) -> Self {
        let message = Some(Vec::new());
        Self { window: VecDeque::new(), next: 0, message, max_bytes, owes_ack: false }
    }

    pub(super) fn insert(&mut self, segment: &Segment<'_>) {
        self.owes_ack = true;
        if segment.bytes.len() > self.max_bytes {
            self.message = None;
        }
        let position = segment.number.wrapping_sub(self.next) as usize;
        if position < WINDOW && self.message.is_some() {
            self.window.resize(self.window.len().max(position + 1), None);
            self.window[position]
                .get_or_insert_with(|| (segment.bytes.to_vec(), segment.ends_message));
        }
    }

    pub(super) fn take(&mut self) -> Option<Vec<u8>> {
        loop {
            let (bytes, ends_message) = self.window.pop_front_if(|first| first.is_some())??;
            (self.next, self.owes_ack) = (self.next.wrapping_add(1), true);
            self.message.take_if(|message| message.len() + bytes.len() > self.max_bytes);
            let message = self.message.as_mut()?;
            message.extend(bytes);
            if ends_message {
                return Some(std::mem::take(message));
            }
        }
    }

    #[cfg(feature = "ggrs")]
    pub(super) fn is_busy(&self) -> bool {
        self.message.as_ref().is_some_and(|message| !message.is_empty() || !self.window.is_empty())
    }

    pub(super) fn poll_ack(&mut self, lane: Lane) -> Option<Ack> {
        std::mem::take(&mut self.owes_ack).then(|| {
            let mut held = vec![0; self.window.len().div_ceil(8)];
            for (position, segment) in self.window.iter().enumerate() {
                held[position / 8] |= u8::from(segment.is_some()) << (position % 8);
            }
            Ack { lane, next: self.next, held }
        })
    }
}
