//! What a game's window implements, and its hold on the match.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use super::stop::Stop;
use crate::sim::{Effect, Envelope, Frame, Networked, PlayerId, Tick};

/// Where a person plays, in `play`, `join` and `p2p`.
pub trait Window<G: Networked>: Send + Sync {
    /// Asked before a seat is taken or a file is made.
    ///
    /// # Errors
    /// If no window can open.
    fn check(&self) -> anyhow::Result<()> {
        Ok(())
    }

    /// Runs the window on the main thread, until it is closed or the match [is over](Seat::is_over).
    ///
    /// # Errors
    /// If the window fails. The player then leaves in good order.
    fn show(&self, seat: Seat<G>) -> anyhow::Result<()>;
}

/// One picture's worth of a match.
#[non_exhaustive]
pub struct Picture<G: Networked> {
    /// What to draw, smoothed for this moment.
    pub frame: Frame<G>,
    /// Those since the last picture.
    pub effects: Vec<Effect<G::Event>>,
    /// The server's messages since the last picture.
    pub messages: Vec<Envelope>,
    /// What the players call themselves. Show them through [`printable`](crate::schema::printable).
    pub names: BTreeMap<PlayerId, String>,
    /// The latest tick that is certain.
    pub certain: Option<Tick>,
    /// With a server, its state of that tick.
    pub snapshot: Option<G::State>,
    /// The smoothed round trip, once it is known.
    pub round_trip: Option<Duration>,
    /// With a server, the inputs that wait there.
    pub queue_depth: Option<u32>,
    /// The predictions that have turned out wrong so far.
    pub corrections: u64,
    /// For how long the server has been silent, or the peers have stood still.
    pub silence: Duration,
    /// Whether the replay is being written.
    pub is_recording: bool,
}

/// From the window to the session's thread.
pub(super) enum WindowRequest<G: Networked> {
    Picture(Sender<Option<Picture<G>>>),
    Steer(Box<dyn FnMut() -> G::Input + Send>),
    Bookmark(Tick, String),
    Send(Envelope),
}

/// A window's hold on its match. Calls do nothing once that is over.
pub struct Seat<G: Networked> {
    pub(super) game: Arc<G>,
    pub(super) requests: Sender<WindowRequest<G>>,
    pub(super) stop: Stop,
}

impl<G: Networked> Seat<G> {
    /// The rules of the match.
    pub fn game(&self) -> &G {
        &self.game
    }

    /// Has `sample` called for the input of each tick from now on, on another thread.
    /// Until then the input is the default.
    pub fn steer(&self, sample: impl FnMut() -> G::Input + Send + 'static) {
        _ = self.requests.send(WindowRequest::Steer(Box::new(sample)));
    }

    /// What to show now. `None` until the match has begun.
    pub fn picture(&self) -> Option<Picture<G>> {
        let (answer, picture) = mpsc::channel();
        _ = self.requests.send(WindowRequest::Picture(answer));
        picture.recv().ok().flatten()
    }

    /// Marks a moment in the replay, and has evidence collected if that is on.
    pub fn bookmark(&self, tick: Tick, text: &str) {
        _ = self.requests.send(WindowRequest::Bookmark(tick, text.to_owned()));
    }

    /// Sends a message to the server. Among peers it does nothing.
    pub fn send(&self, message: impl Into<Envelope>) {
        _ = self.requests.send(WindowRequest::Send(message.into()));
    }

    /// Leaves the match, and waits until its replays are saved. Call it where the process may end
    /// without [`Window::show`] returning, as it does after Cmd-Q on macOS.
    pub fn leave(&self) {
        self.stop.and_wait();
    }

    /// Whether the window should close: the match has ended, its time is up, or there was a signal.
    pub fn is_over(&self) -> bool {
        self.stop.is_due()
    }
}
