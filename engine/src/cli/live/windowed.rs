//! Joins a game's window to a session.
//!
//! The session runs on a thread of its own, so inputs leave on time at any refresh rate, and
//! while the window is hidden or being dragged. Once a picture the window asks it what to show.

use std::panic::resume_unwind;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use super::{InputSource, PlayerSession, ScriptedActions, Stop};
use crate::cli::CommandResult;
use crate::cli::window::{Seat, Window, WindowRequest};
use crate::sim::Networked;

/// If either thread fails or panics, the other ends in good order.
pub(super) fn play<G: Networked, S: PlayerSession<G>>(
    window: &dyn Window<G>,
    start: impl FnOnce() -> anyhow::Result<S> + Send,
    stop: &Stop,
    script: ScriptedActions,
) -> CommandResult {
    let ((requests, received), (announcer, game)) = (mpsc::channel(), mpsc::channel());
    thread::scope(|scope| {
        let session = scope.spawn(move || {
            let (_closes_the_window, _saving) = (stop.guard(), stop.work());
            let session = start()?;
            _ = announcer.send(session.game().clone());
            serve_window(session, &received, stop, script)
        });
        let shown = {
            let _ends_the_session = stop.guard();
            game.recv()
                .map_or(Ok(()), |game| window.show(Seat { game, requests, stop: stop.clone() }))
        };
        let played = session.join().unwrap_or_else(|panic| resume_unwind(panic));
        shown.and(played)
    })
}

/// Runs the session, and answers the window between its updates.
fn serve_window<G: Networked>(
    session: impl PlayerSession<G>,
    requests: &Receiver<WindowRequest<G>>,
    stop: &Stop,
    script: ScriptedActions,
) -> CommandResult {
    let idle = InputSource::Person(Box::new(G::Input::default));
    super::run(session, idle, stop, script, |session, input_source, pause| {
        // A timed wait for a call would last a whole tick of the system's timer: 15.6 ms on Windows.
        thread::sleep(pause);
        for request in requests.try_iter() {
            match request {
                WindowRequest::Picture(window) => _ = window.send(session.picture()?),
                WindowRequest::Steer(sample) => *input_source = InputSource::Person(sample),
                WindowRequest::Bookmark(tick, text) => session.report(Some(tick), &text),
                WindowRequest::Send(message) => session.send(message),
            }
        }
        Ok(())
    })
}
