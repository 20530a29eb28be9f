//! Passes errors and warnings on to the game. The recorder gives them to `tracing`, which C lacks.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

type Sink = Box<dyn Fn(&str) + Send>;

/// One message at a time goes to the sink, and none once it is closed.
#[derive(Clone)]
pub(crate) struct Log {
    sink: Arc<Mutex<Option<Sink>>>,
    /// Why a start has failed is told once, by the start itself.
    has_started: Arc<AtomicBool>,
}

impl Log {
    pub(crate) fn new(sink: impl Fn(&str) + Send + 'static) -> Self {
        Self { sink: Arc::new(Mutex::new(Some(Box::new(sink)))), has_started: Arc::default() }
    }

    /// From now on, the recorder's messages are passed on.
    pub(super) fn start(&self) {
        self.has_started.store(true, Ordering::Relaxed);
    }

    pub(super) fn say(&self, message: &str) {
        self.sink
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .for_each(|sink| sink(message));
    }

    /// A thread that waits for a stalled disk may outlive what the game's sink refers to.
    pub(super) fn close(&self) {
        *self.sink.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

impl Subscriber for Log {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_event() && *metadata.level() <= Level::WARN
    }

    fn event(&self, event: &Event<'_>) {
        if self.has_started.load(Ordering::Relaxed) {
            event.record(&mut |_: &Field, text: &dyn fmt::Debug| self.say(&format!("{text:?}")));
        }
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}
