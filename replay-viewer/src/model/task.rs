//! Runs work off the UI thread. Dropping the receiving end is what tells a worker to stop.

use std::sync::mpsc::{Receiver, SyncSender, TryRecvError, sync_channel};

/// How many messages a worker may be ahead of the UI.
const BACKLOG: usize = 256;

/// Messages from a thread.
pub(crate) struct Feed<T>(Option<Receiver<T>>);

impl<T> Default for Feed<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Send + 'static> Feed<T> {
    pub(crate) fn spawn(work: impl FnOnce(SyncSender<T>) + Send + 'static) -> Self {
        let (sender, receiver) = sync_channel(BACKLOG);
        std::thread::spawn(move || work(sender));
        Self(Some(receiver))
    }

    /// A feed of one result.
    pub(crate) fn once(work: impl FnOnce() -> T + Send + 'static) -> Self {
        Self::spawn(|sender| drop(sender.send(work())))
    }

    pub(crate) fn poll(&mut self) -> Option<T> {
        let message = self.0.as_ref()?.try_recv();
        if matches!(message, Err(TryRecvError::Disconnected)) {
            self.0 = None;
        }
        message.ok()
    }

    /// Whether more may come.
    pub(crate) fn is_open(&self) -> bool {
        self.0.is_some()
    }
}

/// The answer to a question that keeps changing. One is worked out at a time.
pub(crate) struct Latest<K, T> {
    answer: Option<T>,
    feed: Feed<T>,
    asked: Option<K>,
}

impl<K, T> Default for Latest<K, T> {
    fn default() -> Self {
        Self { answer: None, feed: Feed::default(), asked: None }
    }
}

impl<K: Clone + PartialEq, T: Send + 'static> Latest<K, T> {
    pub(crate) fn poll(&mut self) {
        while let Some(answer) = self.feed.poll() {
            self.answer = Some(answer);
        }
    }

    /// The newest answer, which is to an earlier question until `work` is done.
    pub(crate) fn ask(&mut self, key: K, work: impl FnOnce() -> T + Send + 'static) -> Option<&T> {
        if !self.feed.is_open() && self.asked.replace(key.clone()) != Some(key) {
            self.feed = Feed::once(work);
        }
        self.answer.as_ref()
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.feed.is_open()
    }
}
