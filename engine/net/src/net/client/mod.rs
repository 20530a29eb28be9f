//! A player's end of a match.

mod effects;
mod event_log;
mod frame;
mod messages;
mod predict;
mod projectiles;
mod smooth;
mod snapshots;
mod uplink;
mod view;

use std::sync::Arc;
use std::time::Duration;

use effects::PredictedEffects;
use event_log::EventLog;
use messages::MessageChannel;
use predict::{Predictor, StepContext};
use smooth::Smoothed;
use snapshots::Snapshots;
use uplink::Uplink;
use view::ViewClock;

use super::shot_log::ShotLog;
use super::wire::{DecodedSnapshot, Rejected, SNAPSHOT_HISTORY_SECONDS, SampledInput};
use super::{MatchError, Prediction, Settings, Ticket};
use crate::latest::Latest;
use crate::record::{Journal, LastSeconds};
use crate::reliable::{Channel, Lane};
use crate::replay::{Check, CheckResult, Header, Peer, Record, RecordSink, Screen, Traffic};
use crate::sim::{Command, Effect, Model, Networked, PlayerId, Tamper, Tick, Ticker};

/// If nobody fetches them, older datagrams make way.
const MAX_OUTBOX: usize = 64;

/// Sends a player's inputs, predicts what they do, and interpolates everyone else.
///
/// Feed it datagrams. Whenever [`Client::next_tick`] has come, sample an input
/// and call [`Client::tick`]. Draw a [`Client::frame`] as often as you like.
pub struct Client<G: Networked> {
    model: Model<G>,
    header: Header,
    me: PlayerId,
    settings: Settings,
    /// Runs from the first snapshot on.
    ticker: Option<Ticker>,
    heard_at: Duration,
    snapshots: Snapshots<G>,
    uplink: Uplink,
    outbox: Latest<Vec<u8>, MAX_OUTBOX>,
    messages: MessageChannel,
    evidence: LastSeconds,
    predictor: Predictor<G>,
    smoothed: Option<Smoothed>,
    view: ViewClock,
    /// The frame drawn last, if since the last tick: what the next input answers.
    screen: Option<Screen>,
    effects: PredictedEffects<G::Event>,
    event_log: EventLog,
    shots: ShotLog,
    traffic: Traffic,
    queue_depth: u32,
    corrections: u64,
    #[doc(hidden)]
    pub tampers: Vec<Tamper>,
}

impl<G: Networked> Client<G> {
    /// A client that waits for its first snapshot. `game` must be the server's.
    ///
    /// # Errors
    /// If a setting is out of range, or one of the game's types cannot be described.
    pub fn new(game: impl Into<Arc<G>>, ticket: Ticket, now: Duration) -> Result<Self, MatchError> {
        let Ticket { player: me, match_id, settings } = ticket;
        settings.validate()?;
        let model = Model::new(game.into())?;
        let mut header = Header::of(&model, match_id, Peer::Client(me), settings.tick_rate)?;
        header.settings.extend(settings.describe());
        Ok(Self {
            messages: MessageChannel::default(),
            evidence: LastSeconds::new(&header, settings.evidence_seconds),
            header,
            me,
            ticker: None,
            heard_at: now,
            snapshots: Snapshots::new(model.state.clone())?,
            uplink: Uplink::default(),
            outbox: Latest::default(),
            predictor: Predictor::new(me, &settings),
            smoothed: None,
            view: ViewClock::new(&settings),
            screen: None,
            effects: PredictedEffects::default(),
            event_log: EventLog::default(),
            shots: ShotLog::default(),
            traffic: Traffic { player: me, ..Traffic::default() },
            queue_depth: 0,
            corrections: 0,
            tampers: Vec::new(),
            model,
            settings,
        })
    }

    /// The header for this client's replay.
    pub fn header(&self) -> Header {
        self.header.clone()
    }

    /// The rules and map.
    pub fn game(&self) -> &G {
        &self.model.game
    }

    #[doc(hidden)]
    pub fn shared_game(&self) -> &std::sync::Arc<G> {
        &self.model.game
    }

    /// Takes a datagram from the server, and rolls back if it shows a prediction
    /// to be wrong. A bad one is dropped and counted.
    ///
    /// # Errors
    /// If the game's state cannot be flattened.
    pub fn handle_datagram(
        &mut self,
        now: Duration,
        datagram: &[u8],
        recorder: &mut dyn RecordSink,
    ) -> Result<(), MatchError> {
        self.traffic.received += datagram.len() as u64;
        self.recording(recorder, |this, recorder| this.receive(now, datagram, recorder))?;
        // Until the first state is here, no tick acknowledges its parts.
        let period = Duration::from_secs(1) / self.settings.tick_rate;
        if self.ticker.is_none() && self.messages.flushed_at.is_none_or(|last| last + period <= now)
        {
            self.flush_messages(now);
        }
        Ok(())
    }

    /// Has what `work` records kept as evidence too.
    fn recording<T>(
        &mut self,
        recorder: &mut dyn RecordSink,
        work: impl FnOnce(&mut Self, &mut dyn RecordSink) -> T,
    ) -> T {
        let mut evidence = std::mem::take(&mut self.evidence);
        let result = work(self, &mut evidence.beside(recorder));
        self.evidence = evidence;
        result
    }

    fn receive(
        &mut self,
        now: Duration,
        datagram: &[u8],
        recorder: &mut dyn RecordSink,
    ) -> Result<(), MatchError> {
        let decoded = if !Channel::owns(datagram) {
            self.snapshots.decode(datagram)
        } else if self.messages.channel.handle_datagram(now, datagram) {
            self.heard_at = now;
            self.read_messages(recorder);
            let whole = self.messages.channel.take(Lane::State);
            whole.map(|whole| self.snapshots.decode_whole(&whole)).transpose()
        } else {
            Err(Rejected::Malformed)
        };
        match decoded {
            Ok(Some((_, snapshot))) if snapshot.status.received > self.uplink.newest => {
                Rejected::Malformed.count(&mut self.traffic);
            }
            Ok(Some((tick, snapshot))) => self.accept(now, tick, snapshot, recorder)?,
            Ok(None) => {}
            Err(rejected) => rejected.count(&mut self.traffic),
        }
        Ok(())
    }

    fn accept(
        &mut self,
        now: Duration,
        tick: Tick,
        snapshot: DecodedSnapshot<G>,
        recorder: &mut dyn RecordSink,
    ) -> Result<(), MatchError> {
        let DecodedSnapshot { status, events_since, events, base, world, state, remotes } =
            snapshot;
        let truth = world.state.clone();
        Journal::receive(tick, truth.clone(), recorder);
        self.heard_at = now;
        self.ticker.get_or_insert_with(|| Ticker::new(self.settings.tick_rate, now));
        self.snapshots.keep(tick, base, world, state);
        self.snapshots.remotes = remotes;
        self.view.observe(now, tick);
        self.uplink.hear(now, &status);
        let reach = SNAPSHOT_HISTORY_SECONDS * self.settings.tick_rate;
        self.event_log.record(&self.model.event, tick, reach, &events, recorder)?;
        self.effects.confirmed(self.me, events_since, tick, events);

        let (verdict, version) =
            self.predictor.judge(&self.model, tick, &truth, &status, self.uplink.newest);
        self.queue_depth = status.received.since(status.applied);
        self.corrections += u64::from(verdict.is_correction());
        let (predictor, mut context) = self.step_context(recorder);
        let resimulated = predictor.catch_up(&mut context)?;
        let round_trip = self.uplink.round_trip.map(Into::into);
        let (at, applied) = (now.into(), status.applied);
        let check = Check { tick, at, version, verdict, resimulated, applied, round_trip };
        recorder.record(Record::Check(check));
        self.effects.review(tick, applied, |id| self.predictor.has_event(id));

        match (verdict, &mut self.smoothed, self.predictor.tip()) {
            (CheckResult::Confirmed, ..) | (CheckResult::Corrected, _, None) => {}
            (CheckResult::Corrected, Some(smoothed), Some(tip)) => {
                smoothed.correct(&self.model.state, tip)
            }
            (_, _, tip) => {
                self.smoothed = tip.map(|tip| Smoothed::new(tip, self.settings.tick_rate))
            }
        }

        let views = self.predictor.pending().front().and_then(|command| command.view);
        let views = views.into_iter().chain(self.screen.as_ref().map(|screen| screen.view));
        self.snapshots.forget_before(views.map(|view| view.from).fold(tick - reach, Tick::min));
        Ok(())
    }

    fn step_context<'a>(
        &'a mut self,
        recorder: &'a mut dyn RecordSink,
    ) -> (&'a mut Predictor<G>, StepContext<'a, G>) {
        let Self { predictor, model, snapshots, effects, shots, tampers, .. } = self;
        (predictor, StepContext { model, snapshots, effects, shots, tampers, recorder })
    }

    /// When [`Client::tick`] is next to be called. `None` until the first snapshot.
    pub fn next_tick(&self) -> Option<Duration> {
        self.ticker.as_ref().map(Ticker::due)
    }

    /// Sends one input and predicts its tick. Before the first snapshot it does nothing.
    ///
    /// # Errors
    /// If the input is larger than a datagram, or the game's state cannot be flattened.
    pub fn tick(
        &mut self,
        now: Duration,
        input: &G::Input,
        recorder: &mut dyn RecordSink,
    ) -> Result<(), MatchError> {
        self.recording(recorder, |this, recorder| this.advance(now, input, recorder))?;
        self.flush_messages(now);
        Ok(())
    }

    fn advance(
        &mut self,
        now: Duration,
        input: &G::Input,
        recorder: &mut dyn RecordSink,
    ) -> Result<(), MatchError> {
        if self.screen.is_none() {
            self.frame(now)?;
        }
        let (Some(screen), Some((newest, _))) = (self.screen.take(), self.snapshots.newest())
        else {
            return Ok(());
        };
        let flat = self.model.input.flatten(input)?;
        let view = (self.settings.predict != Prediction::All).then_some(screen.view);
        let sampled = SampledInput { input: flat.clone(), view };
        let events_since = self.effects.missing_since(newest);
        let (schema, redundancy) = (&self.model.input, self.settings.redundancy);
        let datagram = self.uplink.send(now, sampled, newest, events_since, schema, redundancy)?;
        self.queue(datagram);

        // Predicted as the server will read it, without what serde leaves out.
        let (seq, input) = (self.uplink.newest, self.model.input.restore(&flat)?);
        self.predictor.push(Command { view, ..Command::new(self.me, seq, input) });
        let tick = newest + self.predictor.pending().len() as u32;
        let screen = Screen { tick, at: now.into(), seq, input: flat, ..screen };
        recorder.record(Record::Screen(screen));
        self.predict(recorder)?;

        if seq.0.is_multiple_of(self.settings.tick_rate) {
            self.shots.expire(newest, self.settings.tick_rate, recorder);
            self.effects.queue.expire(newest, self.settings.tick_rate);
            recorder.record(Record::Traffic(Traffic { tick, ..self.traffic }));
        }
        let periods = self.uplink.periods_to_wait();
        self.ticker.iter_mut().for_each(|ticker| ticker.advance(now, periods));
        Ok(())
    }

    fn predict(&mut self, recorder: &mut dyn RecordSink) -> Result<(), MatchError> {
        let (smoothed, tick_rate) = (self.smoothed.take(), self.settings.tick_rate);
        let (predictor, mut context) = self.step_context(recorder);
        predictor.catch_up(&mut context)?;
        let (Some(tip), Some((_, base))) = (predictor.tip(), context.snapshots.newest()) else {
            return Ok(());
        };
        let mut smoothed = smoothed.unwrap_or_else(|| Smoothed::new(tip, tick_rate));
        let commands = || predictor.commands(predictor.pending().len() - 1, &context);
        smoothed.advance(context.model, tip, commands, base, &context.snapshots.states)?;
        self.smoothed = Some(smoothed);
        Ok(())
    }

    /// The next datagram to send to the server. Fetch them after each tick, and until the first
    /// after each datagram too.
    pub fn poll_datagram(&mut self) -> Option<Vec<u8>> {
        self.outbox.pop()
    }

    /// The next effect to start or stop. Each event plays once.
    pub fn poll_effect(&mut self) -> Option<Effect<G::Event>> {
        self.effects.queue.poll()
    }

    /// The newest snapshot: the server's word, a little old.
    pub fn snapshot(&self) -> Option<(Tick, &G::State)> {
        self.snapshots.states.newest()
    }

    /// The smoothed round trip, once an input has been acknowledged.
    pub fn round_trip(&self) -> Option<Duration> {
        self.uplink.round_trip
    }

    /// How many inputs waited on the server when it sent the newest snapshot.
    pub fn queue_depth(&self) -> u32 {
        self.queue_depth
    }

    /// How many snapshots have differed from the prediction.
    pub fn corrections(&self) -> u64 {
        self.corrections
    }

    /// Whether inputs are being predicted. They are not while joining or resynchronising.
    pub fn is_predicting(&self) -> bool {
        self.predictor.is_on()
    }

    /// How long the server has been silent.
    pub(crate) fn silence(&self, now: Duration) -> Duration {
        now.saturating_sub(self.heard_at)
    }

    /// Whether the server has been silent for longer than the timeout.
    pub fn has_timed_out(&self, now: Duration) -> bool {
        self.silence(now) > self.settings.timeout
    }

    /// Leaves, and records what is still open: shots in flight and the last counts.
    pub fn finish(mut self, recorder: &mut dyn RecordSink) {
        self.shots.finish(recorder);
        if let Some((newest, _)) = self.snapshots.newest() {
            let tick = newest + self.predictor.pending().len() as u32;
            recorder.record(Record::Traffic(Traffic { tick, ..self.traffic }));
        }
    }
}
