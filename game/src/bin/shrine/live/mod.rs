//! What the commands of real play share: a player's session, its recording and its end.

mod address;
mod client;
mod flags;
mod hosting;
mod peer;
mod recording;
mod stop;

use std::thread;
use std::time::Duration;

pub(crate) use address::resolve;
pub(crate) use client::ClientSession;
pub(crate) use flags::{HostFlags, LinkFlags, PlayerFlags, SessionFlags};
pub(crate) use hosting::Hosting;
pub(crate) use peer::PeerSession;
pub(crate) use recording::{Destination, Recording};
use retick::PlayerId;
use retick::math::Rng;
use retick::replay::MatchId;
use shrine::{Bot, Shrine};
pub(crate) use stop::Stop;

use crate::Outcome;
use crate::output::Status;
#[cfg(feature = "gui")]
use crate::window;

/// One player's part in a match, with a server or among peers.
pub(crate) trait Session {
    /// A bot to play in this session's seat.
    fn bot(&self) -> Bot;

    /// Does what is due, and says how long to sleep. `None` once the match is over.
    fn update(&mut self, hands: &mut Hands) -> anyhow::Result<Option<Duration>>;

    /// Says goodbye, and closes the replay.
    fn leave(self) -> Status;
}

/// Who makes a session's inputs.
pub(crate) enum Hands {
    Bot(Box<Bot>),
    #[cfg(feature = "gui")]
    Person(window::Controls),
}

/// Where a session is played.
#[derive(Clone, Copy)]
pub(crate) enum Stage {
    Headless,
    #[cfg(feature = "gui")]
    Window,
}

#[cfg(not(feature = "gui"))]
use Session as Playable;
#[cfg(feature = "gui")]
use window::Visible as Playable;

impl Stage {
    /// Fails if a window is wanted and cannot be had: early, before a seat is taken or a file made.
    pub(crate) fn new(is_bot: bool) -> anyhow::Result<Self> {
        if is_bot {
            return Ok(Self::Headless);
        }
        #[cfg(feature = "gui")]
        return window::check_display().map(|()| Self::Window);
        #[cfg(not(feature = "gui"))]
        anyhow::bail!(
            "this build has no window; give --bot, or build `shrine` with its `gui` feature"
        );
    }

    /// Plays until the match is over or `stop` says so, and then leaves it. The session is
    /// started on the thread that runs it, since one of ggrs cannot move.
    pub(crate) fn play<S: Playable>(
        self,
        start: impl FnOnce() -> anyhow::Result<S> + Send,
        stop: &Stop,
    ) -> Outcome {
        match self {
            Self::Headless => {
                let session = start()?;
                let hands = Hands::Bot(Box::new(session.bot()));
                run(session, hands, stop, |_, _, pause| {
                    thread::sleep(pause);
                    Ok(())
                })
            }
            #[cfg(feature = "gui")]
            Self::Window => window::play(start, stop),
        }
    }
}

/// The loop of every session. `idle` passes the time between two updates.
pub(crate) fn run<S: Session>(
    mut session: S,
    mut hands: Hands,
    stop: &Stop,
    mut idle: impl FnMut(&mut S, &mut Hands, Duration) -> anyhow::Result<()>,
) -> Outcome {
    let mut play = || {
        while !stop.is_due()
            && let Some(pause) = session.update(&mut hands)?
        {
            idle(&mut session, &mut hands, pause)?;
        }
        Ok(())
    };
    let played: anyhow::Result<()> = play();
    let status = session.leave();
    played.map(|()| status)
}

/// A bot that plays differently in each match and seat.
pub(crate) fn bot_for(game: &Shrine, match_id: MatchId, player: PlayerId) -> Bot {
    Bot::new(game, Rng::keyed(match_id.0, &[player.to_bits().into()]).next_u64())
}
