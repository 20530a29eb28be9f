//! A player's session among peers.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use anyhow::bail;

use super::{Destination, InputSource, LiveRecording, Picture, PlayerSession};
use crate::cli::game::BoxedPilot;
use crate::cli::{Game, Status, output};
use crate::math::Fx;
use crate::p2p::{self, Notice};
use crate::replay::MatchId;
use crate::sim::{Envelope, Networked, Tick};

const POLL_INTERVAL: Duration = Duration::from_millis(1);
/// How long the others have to start their programs.
const MAX_CONNECTING: Duration = Duration::from_secs(120);
/// How long a leave waits to be acknowledged. The others may have left as well.
const MAX_LEAVING: Duration = Duration::from_secs(1);

/// What was asked of the match.
pub(super) struct PeerPlan {
    /// How many other players it has.
    pub(super) others: usize,
    pub(super) tick_rate: u32,
    pub(super) length: Option<Duration>,
    /// What a bot's seed comes from.
    pub(super) seed: MatchId,
    pub(super) destination: Destination,
}

pub(super) struct PeerSession<G: Networked> {
    session: p2p::Session<G>,
    /// From the moment that the match has an id.
    recording: Option<LiveRecording>,
    /// When the latest tick ran.
    ticked: Instant,
    start: Instant,
    plan: PeerPlan,
    /// How many of the others have left.
    gone: usize,
    /// An input that was made while the game waited for the others.
    unused: Option<G::Input>,
    status: Status,
}

impl<G: Networked> PeerSession<G> {
    pub(super) fn new(session: p2p::Session<G>, plan: PeerPlan) -> Self {
        let (start, status) = (Instant::now(), Status::Success);
        Self { session, recording: None, ticked: start, start, plan, gone: 0, unused: None, status }
    }

    /// Exchanges messages, runs a tick if one is due, and says how long to sleep.
    fn advance(
        &mut self,
        sample: impl FnOnce(&p2p::Session<G>) -> G::Input,
    ) -> anyhow::Result<Duration> {
        let now = self.start.elapsed();
        self.session.poll(now)?;
        if self.recording.is_none()
            && let Some(mut header) = self.session.header()
        {
            header.started = SystemTime::UNIX_EPOCH.elapsed().ok().map(|time| time.as_secs());
            output::print(format_args!("playing as {}", header.peer))?;
            self.recording = Some(LiveRecording::start(&self.plan.destination, header));
        }
        if self.session.next_tick().is_some_and(|due| due <= now) {
            let input = self.unused.take().unwrap_or_else(|| sample(&self.session));
            match self.session.tick(now, &input, &mut self.recording)? {
                true => self.ticked = self.start + now,
                false => self.unused = Some(input),
            }
        }
        if let Some((recording, evidence)) =
            self.recording.as_mut().zip(self.session.poll_evidence())
        {
            recording.store(evidence);
        }
        let due = self.session.next_tick().unwrap_or(Duration::MAX);
        Ok(due.saturating_sub(self.start.elapsed()).min(POLL_INTERVAL))
    }

    /// Tells the player the news. Returns whether it leaves them alone in the match.
    fn announce(&mut self) -> anyhow::Result<bool> {
        while let Some(notice) = self.session.poll_notice() {
            match notice {
                Notice::TimedOut { peer, .. } => {
                    output::warn(format_args!("{peer} has fallen silent"))
                }
                Notice::Left { player, tick, .. } => {
                    self.gone += 1;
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
        Ok(self.gone >= self.plan.others)
    }
}

impl<G: Networked> PlayerSession<G> for PeerSession<G> {
    fn game(&self) -> &Arc<G> {
        self.session.shared_game()
    }

    fn bot(&self, game: &Game<G>) -> BoxedPilot<G> {
        game.bot(self.game(), self.session.frame().me, self.plan.seed.0)
    }

    fn update(&mut self, input_source: &mut InputSource<G>) -> anyhow::Result<Option<Duration>> {
        let pause = self.advance(|session| match input_source {
            InputSource::Bot(bot) => bot.act(session.game(), &session.frame()),
            InputSource::Person(sample) => sample(),
        })?;
        if let InputSource::Bot(bot) = input_source {
            std::iter::from_fn(|| self.session.poll_effect()).for_each(|it| bot.notice(it));
        }
        let is_connecting = self.session.status() == p2p::SessionStatus::Connecting;
        if is_connecting && self.start.elapsed() >= MAX_CONNECTING {
            bail!("not every peer has answered within {} seconds", MAX_CONNECTING.as_secs());
        }
        let is_over = self.announce()? || self.session.status() == p2p::SessionStatus::Ended;
        Ok((!is_over).then_some(pause))
    }

    fn is_time_up(&self) -> bool {
        let played = Duration::from_secs(self.session.confirmed().0.into()) / self.plan.tick_rate;
        self.plan.length.is_some_and(|length| played >= length)
    }

    fn picture(&mut self) -> anyhow::Result<Option<Picture<G>>> {
        let Some(recording) = &self.recording else { return Ok(None) };
        let silence = self.ticked.elapsed();
        let lag = 1.0 - silence.as_secs_f64() * f64::from(self.plan.tick_rate);
        Ok(Some(Picture {
            frame: self.session.smoothed_frame(Fx::from_f64(lag.max(0.0)))?,
            effects: std::iter::from_fn(|| self.session.poll_effect()).collect(),
            messages: Vec::new(),
            names: self.session.names().map(|(player, name)| (player, name.into())).collect(),
            certain: Some(self.session.confirmed()),
            snapshot: None,
            round_trip: self.session.round_trip(),
            queue_depth: None,
            corrections: self.session.corrections(),
            silence,
            is_recording: recording.is_running(),
        }))
    }

    fn report(&mut self, tick: Option<Tick>, text: &str) {
        let tick = tick.unwrap_or(self.session.current_tick());
        self.session.report_at(tick, text, &mut self.recording);
    }

    fn send(&mut self, _: Envelope) {}

    fn has_evidence_to_send(&self) -> bool {
        self.session.is_exchanging_evidence()
    }

    fn leave(mut self) -> Status {
        self.session.leave();
        let deadline = Instant::now() + MAX_LEAVING;
        while self.session.status() != p2p::SessionStatus::Ended
            && Instant::now() < deadline
            && let Ok(pause) = self.advance(|_| G::Input::default())
        {
            thread::sleep(pause);
        }
        if let Some(recording) = &mut self.recording {
            let (ticks, corrections) = (self.session.confirmed(), self.session.corrections());
            _ = output::print(format_args!("played {ticks} ticks, with {corrections} corrections"));
            recording.finish();
        }
        self.status
    }
}
