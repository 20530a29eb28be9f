//! The commands of real play, and what they share: a player's session, its recording and its end.

mod client_session;
mod flags;
mod host_session;
mod join;
mod p2p;
mod peer_session;
mod play;
mod recording;
mod serve;
mod tokens;
mod windowed;

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Context;
use client_session::ClientSession;
pub use flags::library_folder;
use flags::{HostFlags, LinkFlags, PeerFlags, PlayerFlags, ScriptedActions, SessionFlags, resolve};
use host_session::{HostSession, fill_with_bots};
pub(super) use join::Join;
pub(super) use p2p::P2p;
use peer_session::PeerSession;
pub(super) use play::Play;
use recording::{Destination, LiveRecording};
pub(super) use serve::Serve;
pub(super) use tokens::{IssueToken, MakeKey};

use super::game::BoxedPilot;
use super::stop::Stop;
use super::{CommandResult, Game, Picture, Status, Window};
use crate::sim::{Chat, Envelope, Networked, Tick};

/// How long a machine that is leaving stays for its evidence to get through.
const MAX_LINGERING: Duration = Duration::from_secs(10);

/// One player's part in a match, with a server or among peers.
trait PlayerSession<G: Networked> {
    fn game(&self) -> &Arc<G>;

    /// A bot to play in this session's seat.
    fn bot(&self, game: &Game<G>) -> BoxedPilot<G>;

    /// Does what is due, and says how long to sleep. `None` once the match is over.
    fn update(&mut self, input_source: &mut InputSource<G>) -> anyhow::Result<Option<Duration>>;

    /// Whether it has played for as long as was asked, if it measures that in ticks.
    fn is_time_up(&self) -> bool {
        false
    }

    /// What to show now. `None` until the match has begun.
    fn picture(&mut self) -> anyhow::Result<Option<Picture<G>>>;

    /// The player says that something felt wrong, on `tick` or else now.
    fn report(&mut self, tick: Option<Tick>, text: &str);

    /// Sends a message to the server, if there is one.
    fn send(&mut self, message: Envelope);

    /// Whether evidence is on its way.
    fn has_evidence_to_send(&self) -> bool;

    /// Says goodbye, and closes the replay.
    fn leave(self) -> Status;
}

/// Who makes a session's inputs.
enum InputSource<G: Networked> {
    Bot(BoxedPilot<G>),
    Person(Box<dyn FnMut() -> G::Input + Send>),
}

/// Where a session is played: in the game's window, or by a bot with none.
struct Frontend<'a, G: Networked> {
    game: &'a Game<G>,
    window: Option<&'a dyn Window<G>>,
    script: ScriptedActions,
}

impl<'a, G: Networked> Frontend<'a, G> {
    /// Fails if a window is wanted and cannot be had: early, before a seat is taken or a file made.
    fn new(game: &'a Game<G>, player: &PlayerFlags) -> anyhow::Result<Self> {
        let script = player.script.clone();
        if player.bot {
            return Ok(Self { game, window: None, script });
        }
        let window = game.window.as_deref().context("this build has no window; give --bot")?;
        window.check().map(|()| Self { game, window: Some(window), script })
    }

    /// Plays until the match is over or `stop` says so, and then leaves it. The session is
    /// started on the thread that runs it, since one of ggrs cannot move.
    fn play<S: PlayerSession<G>>(
        self,
        start: impl FnOnce() -> anyhow::Result<S> + Send,
        stop: &Stop,
    ) -> CommandResult {
        if let Some(window) = self.window {
            return windowed::play(window, start, stop, self.script);
        }
        let session = start()?;
        let input_source = InputSource::Bot(session.bot(self.game));
        run(session, input_source, stop, self.script, |_, _, pause| {
            thread::sleep(pause);
            Ok(())
        })
    }
}

/// The loop of every session. `idle` passes the time between two updates.
fn run<G: Networked, S: PlayerSession<G>>(
    mut session: S,
    mut input_source: InputSource<G>,
    stop: &Stop,
    ScriptedActions { say, mut report_at }: ScriptedActions,
    mut idle: impl FnMut(&mut S, &mut InputSource<G>, Duration) -> anyhow::Result<()>,
) -> CommandResult {
    say.iter().for_each(|line| session.send(Chat::new(line).into()));
    let start = Instant::now();
    let mut play = || {
        let mut stopped = None;
        while let Some(pause) = session.update(&mut input_source)? {
            if report_at.take_if(|at| start.elapsed() >= *at).is_some() {
                session.report(None, "that felt wrong");
            }
            if (stop.is_due() || session.is_time_up())
                && (!session.has_evidence_to_send()
                    || stopped.get_or_insert_with(Instant::now).elapsed() > MAX_LINGERING)
            {
                break;
            }
            idle(&mut session, &mut input_source, pause)?;
        }
        Ok(())
    };
    let played: anyhow::Result<()> = play();
    let status = session.leave();
    played.map(|()| status)
}
