//! Joins a game's window to a session.
//!
//! The session runs on a thread of its own, so inputs leave on time at any refresh rate, and
//! while the window is hidden or being dragged. Once a picture the window asks it what to show.

use std::panic::resume_unwind;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use super::{Cues, Hands, Session, Stop};
use crate::cli::Outcome;
use crate::cli::window::{Call, Seat, Window};
use crate::sim::Networked;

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
                Call::Steer(sample) => *hands = Hands::Person(sample),
                Call::Bookmark(tick, text) => session.report(Some(tick), &text),
                Call::Send(message) => session.send(message),
            }
        }
        Ok(())
    })
}
