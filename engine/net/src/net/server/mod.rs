//! The authority of a match.

mod broadcast;
mod collector;
mod depth_controller;
mod downlink;
mod events;
mod priority;
mod queue;
mod rewind;
mod router;
mod seat;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use broadcast::{Broadcast, CurrentTick};
use collector::EvidenceCollector;
use rewind::Rewinder;
use router::MessageRouter;
use seat::ClientSeat;

use super::shot_log::ShotLog;
use super::{MatchError, Settings, Ticket};
use crate::begun_step::BegunStep;
use crate::record::{Journal, LastSeconds};
use crate::reliable::Lane;
use crate::replay::{
    Evidence, Header, MatchId, Peer, Queues, Record, RecordSink, Timeout, Traffic,
};
use crate::schema::Flat;
use crate::sim::{
    Commands, Envelope, Model, Networked, Outbox, Output, Past, PlayerId, Scope, Tamper, Tick,
    Ticker, ViewTime,
};

/// A client that has yet to take so many bytes of messages is given up, as a silent one is.
const MAX_BACKLOG_BYTES: usize = 4 << 20;

/// Runs the one true simulation: takes inputs, ticks, and sends snapshots.
///
/// Nothing that one client sends can fail it or cost another an input.
pub struct Server<G: Networked> {
    model: Model<G>,
    header: Header,
    settings: Settings,
    ticker: Ticker,
    tick: Tick,
    state: G::State,
    /// The same, flattened.
    flat: Flat,
    past: Past<G::State>,
    journal: Journal,
    /// Sorted by slot.
    seats: Vec<ClientSeat<G>>,
    /// The id for each slot's next user.
    next_ids: Vec<PlayerId>,
    joins: Vec<PlayerId>,
    /// The last counts of those who leave on the next tick.
    leaves: Vec<Traffic>,
    timed_out: VecDeque<PlayerId>,
    broadcast: Broadcast<G>,
    router: MessageRouter,
    collector: EvidenceCollector,
    shots: ShotLog,
    #[doc(hidden)]
    pub tampers: Vec<Tamper>,
}

/// A player, a view time that they were granted, and the one that they asked for.
type ViewGrant = (PlayerId, Option<ViewTime>, Option<ViewTime>);

impl<G: Networked> Server<G> {
    /// A server at state 0, whose first tick is due at `now`.
    ///
    /// # Errors
    /// If a setting is out of range, or one of the game's types cannot be described.
    pub fn new(
        game: impl Into<Arc<G>>,
        settings: Settings,
        match_id: MatchId,
        now: Duration,
    ) -> Result<Self, MatchError> {
        settings.validate()?;
        let model = Model::new(game.into())?;
        let mut header = Header::of(&model, match_id, Peer::Server, settings.tick_rate)?;
        header.settings.extend(settings.describe());
        let state = model.game.start();
        Ok(Self {
            router: MessageRouter::new(),
            collector: EvidenceCollector::new(&header),
            header,
            ticker: Ticker::new(settings.tick_rate, now),
            tick: Tick(0),
            flat: model.state.flatten(&state)?,
            state,
            past: Past::default(),
            journal: Journal::new(Peer::Server),
            seats: Vec::new(),
            next_ids: (0..settings.max_players).map(PlayerId::new).collect(),
            joins: Vec::new(),
            leaves: Vec::new(),
            timed_out: VecDeque::new(),
            broadcast: Broadcast::new(model.state.clone())?,
            shots: ShotLog::default(),
            tampers: Vec::new(),
            model,
            settings,
        })
    }

    /// The header for this server's replay.
    pub fn header(&self) -> Header {
        self.header.clone()
    }

    /// Seats a player, who joins on the next tick: in `slot`, or else in the lowest that is free.
    ///
    /// # Errors
    /// [`MatchError::Full`] if there is no such slot.
    pub fn admit(&mut self, slot: Option<u8>) -> Result<Ticket, MatchError> {
        self.admit_with(slot, None)
    }

    /// The same, for a player who brings a `greeting`, such as a loadout. The game
    /// [sees it](Networked::on_message) just before the step in which they join.
    ///
    /// # Errors
    /// As for [`Server::admit`].
    pub fn admit_with(
        &mut self,
        slot: Option<u8>,
        greeting: Option<Envelope>,
    ) -> Result<Ticket, MatchError> {
        let is_free = |slot: &u8| self.seats.iter().all(|seat| seat.player.slot() != *slot);
        let mut slots = (0..self.settings.max_players).filter(|&any| slot.is_none_or(|s| s == any));
        let free = slots.find(is_free).ok_or(MatchError::Full)?;
        let next = &mut self.next_ids[usize::from(free)];
        let player = std::mem::replace(next, next.successor());
        let position = self.seats.partition_point(|seat| seat.player.slot() < player.slot());
        let seat = ClientSeat::new(player, &self.settings, self.ticker.due(), self.tick);
        self.seats.insert(position, seat);
        self.greet(player, greeting);
        self.joins.push(player);
        Ok(Ticket { player, match_id: self.header.match_id, settings: self.settings.clone() })
    }

    /// Gives a player who has just been admitted their greeting. A pilot has one only once it knows whom it plays.
    #[doc(hidden)]
    pub fn greet(&mut self, player: PlayerId, greeting: Option<Envelope>) {
        if let Some(seat) = self.seats.iter_mut().find(|seat| seat.player == player) {
            seat.greeting = greeting;
        }
    }

    /// Makes a player leave on the next tick. One who is not there is ignored.
    pub fn remove(&mut self, player: PlayerId) {
        for seat in self.seats.extract_if(.., |seat| seat.player == player) {
            if self.joins.extract_if(.., |joins| *joins == player).count() == 0 {
                self.leaves.push(seat.traffic);
            }
        }
    }

    /// Takes a datagram from `player`. A bad one is dropped and counted.
    pub fn handle_datagram(&mut self, now: Duration, player: PlayerId, datagram: &[u8]) {
        let Some(seat) = self.seats.iter_mut().find(|seat| seat.player == player) else { return };
        seat.traffic.received += datagram.len() as u64;
        if let Err(rejected) = seat.receive(&self.model, now, self.tick, datagram) {
            rejected.count(&mut seat.traffic);
        }
    }

    /// When [`Server::tick`] is next to be called.
    pub fn next_tick(&self) -> Duration {
        self.ticker.due()
    }

    /// Runs one tick, and prepares snapshots if they are due.
    ///
    /// # Errors
    /// If the game's state cannot be flattened, or has over 2²² numbers. No client can cause that.
    pub fn tick(&mut self, now: Duration, recorder: &mut dyn RecordSink) -> Result<(), MatchError> {
        self.ticker.advance(now, 1);
        if self.tick == Tick(0) {
            self.journal.start(Tick(0), self.flat.clone(), recorder);
        }
        self.remove_silent(recorder);
        self.past.insert(self.tick, self.state.clone());
        self.tick = self.tick + 1;
        let tick = self.tick;
        self.past.forget_before(tick - Rewinder::past_ticks(&self.settings));

        let players = self.seats.iter_mut().map(|seat| seat.begin_tick(now)).collect();
        // They take turns to go first, in case there is not room for all.
        let first = tick.0 as usize % self.seats.len().max(1);
        let (later, sooner) = self.seats.split_at_mut(first);
        for seat in sooner.iter_mut().chain(later) {
            self.router.receive(now, &*self.model.game, &self.state, seat);
        }
        let (commands, grants) = self.gather(recorder);
        // The server keeps no evidence but its replay, and only listens for heavy mode's warnings.
        let mut listener = LastSeconds::default();
        let output = self.step(&commands, &mut listener.beside(recorder))?;
        self.collector.wants_all |= listener.has_warning;
        recorder.record(Record::Queues(Queues { tick, at: now.into(), players }));
        for test in output.shots {
            let grant = grants.iter().rfind(|g| (g.0, g.1) == (test.shot.owner(), test.view));
            self.shots.observe(tick, test, grant.map_or(test.view, |grant| grant.2), recorder);
        }
        if tick.0.is_multiple_of(self.settings.tick_rate) {
            self.shots.expire(tick, self.settings.tick_rate, recorder);
            self.record_traffic(recorder);
        }

        self.broadcast.events.add(&self.model.game, &self.state, tick, output.events, &self.seats);
        self.send(now, recorder)
    }

    fn send(&mut self, now: Duration, recorder: &mut dyn RecordSink) -> Result<(), MatchError> {
        let Self { model, settings, state, flat, seats, broadcast, tick, .. } = self;
        if tick.0.is_multiple_of(settings.snapshot_interval()) {
            broadcast
                .send(&CurrentTick { now, tick: *tick, model, settings, state, flat }, seats)?;
        }
        self.router.send(*tick, seats, recorder);
        if settings.evidence_seconds > 0 {
            self.collector.tick(now, seats, recorder);
        }
        for seat in seats {
            while let Some(datagram) = seat.channel.poll_datagram(now) {
                seat.traffic.sent += datagram.len() as u64;
                broadcast.outbox.push_back((seat.player, datagram));
            }
        }
        Ok(())
    }

    fn remove_silent(&mut self, recorder: &mut dyn RecordSink) {
        let limit = self.settings.ticks(self.settings.timeout);
        let is_lost = |seat: &&ClientSeat<G>| {
            seat.silent_ticks >= limit || seat.channel.backlog(Lane::Messages) > MAX_BACKLOG_BYTES
        };
        while let Some(seat) = self.seats.iter().find(is_lost) {
            let player = seat.player;
            recorder
                .record(Record::Timeout(Timeout { tick: self.tick, peer: Peer::Client(player) }));
            self.timed_out.retain(|earlier| earlier.slot() != player.slot());
            self.timed_out.push_back(player);
            self.remove(player);
        }
    }

    /// Takes this tick's commands from the queues, and clamps their view times.
    fn gather(&mut self, recorder: &mut dyn RecordSink) -> (Commands<G::Input>, Vec<ViewGrant>) {
        let tick = self.tick;
        let (joins, messages) =
            (std::mem::take(&mut self.joins), std::mem::take(&mut self.router.outbox.to_step));
        let mut commands = Commands { joins, messages, ..Commands::default() };
        for traffic in self.leaves.drain(..) {
            commands.leaves.push(traffic.player);
            recorder.record(Record::Traffic(Traffic { tick, ..traffic }));
        }
        commands.leaves.sort_by_key(|player| player.slot());
        commands.joins.sort_by_key(|player| player.slot());

        let mut grants = Vec::with_capacity(self.seats.len());
        for seat in &mut self.seats {
            let first = commands.inputs.len();
            seat.queue.take(&*self.model.game, &mut commands.inputs);
            for command in &mut commands.inputs[first..] {
                let asked = command.view;
                command.view = seat.rewinder.grant(asked, tick);
                grants.push((seat.player, command.view, asked));
            }
            if let (true, Some(asked)) = (commands.inputs.len() == first, seat.queue.last.1) {
                let granted = seat.rewinder.grant(Some(asked), tick);
                commands.idle.extend(granted.map(|view| (seat.player, view)));
                grants.push((seat.player, granted, Some(asked)));
            }
        }
        (commands, grants)
    }

    fn step(
        &mut self,
        commands: &Commands<G::Input>,
        recorder: &mut dyn RecordSink,
    ) -> Result<Output<G::Event>, MatchError> {
        let Self { model, state, flat, past, journal, tampers, .. } = self;
        journal.begin(model.flatten_commands(commands)?, recorder);
        let step = BegunStep::<G> { model, start: flat, commands, scope: &Scope::All, past };
        let (result, output) = step.run(state, tampers, journal, recorder)?;
        *flat = result;
        Ok(output)
    }

    fn record_traffic(&self, recorder: &mut dyn RecordSink) {
        for seat in &self.seats {
            recorder.record(Record::Traffic(Traffic { tick: self.tick, ..seat.traffic }));
        }
    }

    /// The next datagram to send, and to whom. Fetch them all after each tick.
    pub fn poll_datagram(&mut self) -> Option<(PlayerId, Vec<u8>)> {
        self.broadcast.outbox.pop_front()
    }

    /// The next player who was removed for being silent.
    pub fn poll_timed_out(&mut self) -> Option<PlayerId> {
        self.timed_out.pop_front()
    }

    /// Sends the server's own messages and commands.
    pub fn outbox(&mut self) -> &mut Outbox {
        &mut self.router.outbox
    }

    /// The clients' next message, which the game has [seen](Networked::on_message) already.
    /// The latest 1,024 are kept.
    pub fn poll_message(&mut self) -> Option<Envelope> {
        self.router.inbox.pop()
    }

    /// Asks every client for its last seconds, if [evidence](Settings::evidence_seconds) is on.
    pub fn collect_evidence(&mut self) {
        self.collector.wants_all = true;
    }

    /// The next evidence that has arrived, for an `EvidenceFolder`.
    pub fn poll_evidence(&mut self) -> Option<Evidence> {
        self.collector.inbox.arrived.pop_front()
    }

    #[cfg(test)]
    pub(super) fn codings(&self) -> usize {
        self.broadcast.codings
    }

    /// The latest state.
    pub fn state(&self) -> &G::State {
        &self.state
    }

    /// The tick of that state.
    pub fn current_tick(&self) -> Tick {
        self.tick
    }

    /// Who is seated, by slot.
    pub fn players(&self) -> impl ExactSizeIterator<Item = PlayerId> {
        self.seats.iter().map(|seat| seat.player)
    }

    /// Ends the match, and records what is still open: shots in flight and the last counts.
    pub fn finish(mut self, recorder: &mut dyn RecordSink) {
        self.shots.finish(recorder);
        self.record_traffic(recorder);
    }
}
