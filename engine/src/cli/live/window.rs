//! Joins a game's window to a session.
//!
//! The session runs on a thread of its own, so inputs leave on time at any refresh rate, and
//! while the window is hidden or being dragged. Once a picture the window asks it what to show.

use std::collections::BTreeMap;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use super::{Cues, Hands, Session, Stop};
use crate::cli::Outcome;
use crate::math::Fx;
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
    /// What to draw. A client's is smoothed, and a peer's is its latest tick.
    pub frame: Frame<G>,
    /// Among peers, the state before that tick, and how far from there to blend towards the frame's.
    pub previous: Option<(G::State, Fx)>,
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
enum Call<G: Networked> {
    Look(Sender<Option<Picture<G>>>),
    Steer(Hands<G>),
    Bookmark(Tick, String),
    Send(Envelope),
}

/// A window's hold on its match. Calls do nothing once that is over.
pub struct Seat<G: Networked> {
    game: Arc<G>,
    calls: Sender<Call<G>>,
    stop: Stop,
}

impl<G: Networked> Seat<G> {
    /// The rules of the match.
    pub fn game(&self) -> &G {
        &self.game
    }

    /// Has `sample` called for the input of each tick from now on, on another thread.
    /// Until then the input is the default.
    pub fn steer(&self, sample: impl FnMut() -> G::Input + Send + 'static) {
        _ = self.calls.send(Call::Steer(Hands::Person(Box::new(sample))));
    }

    /// What to show now. `None` until the match has begun.
    pub fn picture(&self) -> Option<Picture<G>> {
        let (answer, picture) = mpsc::channel();
        _ = self.calls.send(Call::Look(answer));
        picture.recv().ok().flatten()
    }

    /// Marks a moment in the replay, and has evidence collected if that is on.
    pub fn bookmark(&self, tick: Tick, text: &str) {
        _ = self.calls.send(Call::Bookmark(tick, text.to_owned()));
    }

    /// Sends a message to the server. Among peers it does nothing.
    pub fn send(&self, message: impl Into<Envelope>) {
        _ = self.calls.send(Call::Send(message.into()));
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

/// If either thread fails or panics, the other ends in good order.
pub(super) fn play<G: Networked, S: Session<G>>(
    window: &dyn Window<G>,
    start: impl FnOnce() -> anyhow::Result<S> + Send,
    stop: &Stop,
    cues: Cues,
) -> Outcome {
    let ((calls, called), (announcer, game)) = (mpsc::channel(), mpsc::channel());
    thread::scope(|scope| {
        let session = scope.spawn(move || {
            let (_closes_the_window, _saving) = (stop.guard(), stop.work());
            let session = start()?;
            _ = announcer.send(session.game().clone());
            attend(session, &called, stop, cues)
        });
        let shown = {
            let _ends_the_session = stop.guard();
            game.recv().map_or(Ok(()), |game| window.show(Seat { game, calls, stop: stop.clone() }))
        };
        let played = session.join().unwrap_or_else(|panic| resume_unwind(panic));
        shown.and(played)
    })
}

/// Runs the session, and answers the window between its updates.
fn attend<G: Networked>(
    session: impl Session<G>,
    calls: &Receiver<Call<G>>,
    stop: &Stop,
    cues: Cues,
) -> Outcome {
    let idle = Hands::Person(Box::new(G::Input::default));
    super::run(session, idle, stop, cues, |session, hands, pause| {
        // A timed wait for a call would last a whole tick of the system's timer: 15.6 ms on Windows.
        thread::sleep(pause);
        for call in calls.try_iter() {
            match call {
                Call::Look(window) => _ = window.send(session.picture()?),
                Call::Steer(person) => *hands = person,
                Call::Bookmark(tick, text) => session.report(Some(tick), &text),
                Call::Send(message) => session.send(message),
            }
        }
        Ok(())
    })
}
