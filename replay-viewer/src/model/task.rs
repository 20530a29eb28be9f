//! Runs work beside the UI. Dropping the receiving end is what tells a worker to stop.
//!
//! Each piece of work has a thread. A browser has none, so there it runs for a short while
//! whenever its feed is polled, and long work must [`pause`] now and then. The page polls between
//! frames too, in `web/turns.js`.

use std::sync::mpsc::{Receiver, SyncSender, TryRecvError, sync_channel};

pub(crate) use futures_lite::future::yield_now as pause;
use worker::Worker;

/// How many messages a worker may be ahead of the UI.
const BACKLOG: usize = 256;

#[cfg(not(target_family = "wasm"))]
mod worker {
    pub(super) struct Worker;

    impl Worker {
        pub(super) fn start(work: impl AsyncFnOnce() + Send + 'static) -> Self {
            std::thread::spawn(move || futures_lite::future::block_on(work()));
            Self
        }

        pub(super) fn take_turn(&mut self) -> bool {
            false
        }
    }
}

#[cfg(target_family = "wasm")]
mod worker {
    use std::pin::Pin;
    use std::task::{Context, Waker};
    use std::time::Duration;

    use web_time::Instant;

    /// How long one piece of work may keep input and frames waiting.
    const SHARE: Duration = Duration::from_millis(15);

    pub(super) struct Worker {
        work: Option<Pin<Box<dyn Future<Output = ()>>>>,
        /// When it began on its present share.
        began: Option<Instant>,
    }

    impl Worker {
        pub(super) fn start(work: impl AsyncFnOnce() + 'static) -> Self {
            Self { work: Some(Box::pin(async move { work().await })), began: None }
        }

        /// Runs up to its next pause, and says so, unless it has just used up a share.
        pub(super) fn take_turn(&mut self) -> bool {
            let has_time = self.began.get_or_insert_with(Instant::now).elapsed() < SHARE;
            let Some(work) = self.work.as_mut().filter(|_| has_time) else {
                self.began = None;
                return false;
            };
            if work.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready() {
                self.work = None;
            }
            true
        }
    }
}

/// Messages from a worker.
pub(crate) struct Feed<T>(Option<(Receiver<T>, Worker)>);

impl<T> Default for Feed<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Send + 'static> Feed<T> {
    /// `work` must pause before it has sent `BACKLOG` messages.
    pub(crate) fn spawn(work: impl AsyncFnOnce(SyncSender<T>) + Send + 'static) -> Self {
        let (sender, receiver) = sync_channel(BACKLOG);
        Self(Some((receiver, Worker::start(async move || work(sender).await))))
    }

    /// A feed of one result.
    pub(crate) fn once(work: impl FnOnce() -> T + Send + 'static) -> Self {
        Self::spawn(async move |sender| drop(sender.send(work())))
    }

    pub(crate) fn poll(&mut self) -> Option<T> {
        let (receiver, worker) = self.0.as_mut()?;
        loop {
            match receiver.try_recv() {
                Err(TryRecvError::Empty) if worker.take_turn() => {}
                Err(TryRecvError::Disconnected) => return self.0.take().and(None),
                message => return message.ok(),
            }
        }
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
