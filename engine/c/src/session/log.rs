//! Passes errors and warnings on to the game. The recorder gives them to `tracing`, which C lacks.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

type Sink = Box<dyn Fn(&str) + Send>;

/// One message at a time goes to the sink, and none once it is closed.
#[derive(Clone)]
pub(crate) struct Log(Arc<Mutex<Option<Sink>>>);

impl Log {
    pub(crate) fn new(sink: impl Fn(&str) + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(Some(Box::new(sink)))))
    }

    pub(super) fn say(&self, message: &str) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().for_each(|sink| sink(message));
    }

    /// A thread that waits for a stalled disk may outlive what the game's sink refers to.
    pub(super) fn close(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

impl Subscriber for Log {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_event() && *metadata.level() <= Level::WARN
    }

    fn event(&self, event: &Event<'_>) {
        event.record(&mut |_: &Field, message: &dyn fmt::Debug| self.say(&format!("{message:?}")));
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}
