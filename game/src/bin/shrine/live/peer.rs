//! A player's session among peers.

use std::thread;
use std::time::{Duration, Instant, SystemTime};

use anyhow::ensure;
use retick::PlayerId;
use retick::p2p::{self, Notice};
use retick::replay::{Header, MatchId, Record, Recorder};
use retick::sim::Pilot;
use shrine::{Bot, Input, Shrine};

use super::{Destination, Hands, Recording, Session, bot_for};
use crate::output::{self, Status};

const POLL_INTERVAL: Duration = Duration::from_millis(1);
/// How long the others have to start their programs.
const MAX_CONNECTING: Duration = Duration::from_secs(120);
/// How long a leave waits to be acknowledged. The others may have left as well.
const MAX_LEAVING: Duration = Duration::from_secs(1);

pub(crate) struct PeerSession {
    pub(crate) session: p2p::Session<Shrine>,
    pub(crate) ledger: Ledger,
    /// The state before the latest tick, to draw from, and when that tick ran.
    #[cfg(feature = "gui")]
    pub(crate) previous: (shrine::State, Instant),
    start: Instant,
    me: PlayerId,
    seed: MatchId,
    length: Option<Duration>,
    destination: Destination,
    /// An input that was made while the game waited for the others.
    unused: Option<Input>,
    status: Status,
}

/// The recording, from the moment that the match has an id, and a count of what passes into it.
#[derive(Default)]
pub(crate) struct Ledger {
    pub(crate) recording: Option<Recording>,
    pub(crate) corrections: u64,
}

impl Recorder for Ledger {
    fn record(&mut self, record: Record) {
        let is_correction = matches!(record, Record::Check(check) if check.verdict.is_correction());
        self.corrections += u64::from(is_correction);
        self.recording.record(record);
    }
}

impl PeerSession {
    pub(crate) fn new(
        session: p2p::Session<Shrine>,
        (slot, seed): (u8, MatchId),
        length: Option<Duration>,
        destination: Destination,
    ) -> Self {
        Self {
            #[cfg(feature = "gui")]
            previous: (session.state().clone(), Instant::now()),
            session,
            ledger: Ledger::default(),
            start: Instant::now(),
            me: PlayerId::new(slot),
            seed,
            length,
            destination,
            unused: None,
            status: Status::Well,
        }
    }

    fn begin(&mut self, mut header: Header) -> anyhow::Result<()> {
        header.started = SystemTime::UNIX_EPOCH.elapsed().ok().map(|time| time.as_secs());
        output::print(format_args!("playing as {}", header.peer))?;
        self.ledger.recording = Some(Recording::start(&self.destination, header));
        Ok(())
    }

    /// Exchanges messages, runs a tick if one is due, and says how long to sleep.
    fn advance(
        &mut self,
        sample: impl FnOnce(&p2p::Session<Shrine>) -> Input,
    ) -> anyhow::Result<Duration> {
        let now = self.start.elapsed();
        self.session.poll(now)?;
        if self.ledger.recording.is_none()
            && let Some(header) = self.session.header()
        {
            self.begin(header)?;
        }
        if self.session.next_tick().is_some_and(|due| due <= now) {
            let input = self.unused.take().unwrap_or_else(|| sample(&self.session));
            #[cfg(feature = "gui")]
            let before = (self.session.state().clone(), self.start + now);
            let has_advanced = self.session.tick(now, &input, &mut self.ledger)?;
            self.unused = (!has_advanced).then_some(input);
            #[cfg(feature = "gui")]
            if has_advanced {
                self.previous = before;
            }
        }
        let due = self.session.next_tick().unwrap_or(Duration::MAX);
        Ok(due.saturating_sub(self.start.elapsed()).min(POLL_INTERVAL))
    }

    /// Tells the player the news. Returns whether it leaves them alone in the match.
    fn report(&mut self) -> anyhow::Result<bool> {
        let mut has_anyone_left = false;
        while let Some(notice) = self.session.poll_notice() {
            match notice {
                Notice::TimedOut { peer, .. } => {
                    output::warn(format_args!("{peer} has fallen silent"))
                }
                Notice::Left { player, tick, .. } => {
                    has_anyone_left = true;
                    output::print(format_args!("peer{player} left on tick {tick}"))?;
                }
                Notice::Desync { peer, tick, .. } => {
                    self.status = Status::Found;
                    output::warn(format_args!(
                        "out of step with {peer} by tick {tick}; `retick explain` on both replays says why"
                    ));
                }
                _ => {}
            }
        }
        Ok(has_anyone_left && self.session.state().players.len() < 2)
    }
}

impl Session for PeerSession {
    fn bot(&self) -> Bot {
        bot_for(self.session.game(), self.seed, self.me)
    }

    fn update(&mut self, hands: &mut Hands) -> anyhow::Result<Option<Duration>> {
        let pause = self.advance(|session| match hands {
            Hands::Bot(bot) => Pilot::act(&mut **bot, session.game(), &session.frame()),
            #[cfg(feature = "gui")]
            Hands::Person(controls) => controls.sample(),
        })?;
        ensure!(
            self.session.status() != p2p::Status::Connecting
                || self.start.elapsed() < MAX_CONNECTING,
            "not every peer has answered within {} seconds",
            MAX_CONNECTING.as_secs()
        );
        let played = Duration::from_secs(self.session.confirmed().0.into());
        let is_time =
            self.length.is_some_and(|s| played / self.session.game().rules.tick_rate >= s);
        let is_over = self.report()? || is_time || self.session.status() == p2p::Status::Ended;
        Ok((!is_over).then_some(pause))
    }

    fn leave(mut self) -> Status {
        self.session.leave();
        let deadline = Instant::now() + MAX_LEAVING;
        while self.session.status() != p2p::Status::Ended
            && Instant::now() < deadline
            && let Ok(pause) = self.advance(|_| Input::default())
        {
            thread::sleep(pause);
        }
        if let Some(recording) = &mut self.ledger.recording {
            let (ticks, corrections) = (self.session.confirmed(), self.ledger.corrections);
            _ = output::print(format_args!("played {ticks} ticks, with {corrections} corrections"));
            recording.finish();
        }
        self.status
    }
}
