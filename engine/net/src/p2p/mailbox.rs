//! A ggrs socket in memory, whose owner carries the messages.

use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ggrs::{Message, NonBlockingSocket};

/// ggrs is given a clone of it.
#[derive(Clone)]
#[doc(hidden)]
pub struct Mailbox<A>(Arc<Mutex<Queues<A>>>);

/// What ggrs has yet to read, by sender, and what it has written, by receiver.
pub(super) struct Queues<A> {
    arrived: Vec<(A, Message)>,
    pub(super) sent: Vec<(A, Message)>,
}

impl<A> Default for Mailbox<A> {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(Queues { arrived: Vec::new(), sent: Vec::new() })))
    }
}

impl<A> Mailbox<A> {
    pub fn deliver(&self, messages: impl IntoIterator<Item = (A, Message)>) {
        self.lock().arrived.extend(messages);
    }

    pub fn take_sent(&self) -> Vec<(A, Message)> {
        std::mem::take(&mut self.lock().sent)
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Queues<A>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<A: Clone + Eq + Hash + Send + Sync> NonBlockingSocket<A> for Mailbox<A> {
    fn send_to(&mut self, message: &Message, to: &A) {
        self.lock().sent.push((to.clone(), message.clone()));
    }

    fn receive_all_messages(&mut self) -> Vec<(A, Message)> {
        std::mem::take(&mut self.lock().arrived)
    }
}
