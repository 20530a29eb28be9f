//! One machine of a peer-to-peer match.

use std::collections::VecDeque;
use std::hash::Hash;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use ggrs::{GgrsRequest, NonBlockingSocket};

use super::effects::RollbackEffects;
use super::evidence::EvidenceExchange;
use super::input::{GgrsConfig, PackedInput};
use super::link::LinkState;
use super::machine::Machine;
use super::mesh::Mesh;
use super::message::{Hello, check_mirror};
use super::role::Role;
use super::time_sync::TimeSync;
use super::{MatchError, Notice, Seats, Settings};
use crate::evidence::bookmark;
use crate::math::Fx;
use crate::replay::{
    Evidence, Header, Mark, MarkKind, Name, Peer, Record, RecordSink, Timeout, Traffic,
};
use crate::schema::Flat;
use crate::sim::{Effect, Frame, Networked, PlayerId, Simulation, Tamper, Tick, Ticker, ViewTime};

/// What a [`Session`] is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum SessionStatus {
    /// It has yet to hear from everyone. It waits for as long as it is polled.
    Connecting,
    /// The next [tick](Session::tick) advances the game.
    Playing,
    /// It has predicted as far as it may, and waits for the others' inputs.
    Waiting,
    /// Its leave is on its way to the others.
    Leaving,
    /// It has left or, as a spectator, has lost its host.
    Ended,
}

/// A player's or a spectator's machine.
///
/// [Poll](Self::poll) it until it has a [header](Self::header) to start a
/// recording with. From then on, [tick](Self::tick) it whenever the
/// [next tick](Self::next_tick) is due. Times are on the machine's own clock, from
/// any starting point.
///
/// Everyone joins on tick 1. A step cannot tell a guessed input from a confirmed
/// one, and each has its tick as its number. `A` is the address at which the socket finds a machine.
pub struct Session<G: Simulation, A: Clone + Eq + Hash + Send + Sync + 'static = SocketAddr> {
    me: Peer,
    settings: Settings,
    header: Header,
    machine: Machine<G>,
    /// The state that was the present before the latest tick.
    previous: Flat,
    role: Role<G>,
    mesh: Mesh<A>,
    /// `None` while connecting.
    ticker: Option<Ticker>,
    time_sync: TimeSync,
    wants_to_leave: bool,
    effects: RollbackEffects<G::Event>,
    notices: VecDeque<Notice>,
    /// The players whose leaves have been announced.
    gone: Vec<u8>,
    /// Those that have yet to be recorded, since a poll has no recorder.
    timeouts: Vec<Timeout>,
    next_traffic: Tick,
    evidence: EvidenceExchange,
}

impl<G: Simulation, A: Clone + Eq + Hash + Send + Sync + 'static> Session<G, A> {
    /// Starts to look for the others.
    ///
    /// # Errors
    /// If a setting or the seats are unusable, or one of the game's types cannot be described.
    #[allow(
        clippy::implied_bounds_in_impls,
        reason = "`Send` is implied only by a feature of ggrs"
    )]
    pub fn new(
        game: impl Into<Arc<G>>,
        settings: Settings,
        seats: Seats<A>,
        socket: impl NonBlockingSocket<A> + Send + 'static,
    ) -> Result<Self, MatchError> {
        settings.validate()?;
        seats.validate()?;
        check_mirror()?;
        let (machine, me) = (Machine::new(game.into())?, seats.me);
        let mut header = Header::of(&machine.model, seats.match_id, me, settings.tick_rate)?;
        header.settings.extend(settings.describe());
        let hello = Hello {
            game: G::ID.to_owned(),
            version: G::VERSION,
            tick_rate: settings.tick_rate,
            players: seats.players as u8,
            peer: me,
            match_id: seats.match_id,
            name: seats.name,
            types: header.fingerprint(),
        };
        let mesh = Mesh::new(Box::new(socket), hello, seats.others);
        Ok(Self {
            role: Role::new(me, seats.players, &settings, &mesh)?,
            me,
            settings,
            evidence: EvidenceExchange::new(&header, 0),
            header,
            previous: machine.flat.clone(),
            machine,
            mesh,
            ticker: None,
            time_sync: TimeSync::default(),
            wants_to_leave: false,
            effects: RollbackEffects::new(),
            notices: VecDeque::new(),
            gone: Vec::new(),
            timeouts: Vec::new(),
            next_traffic: Tick(0),
        })
    }

    /// Exchanges messages without advancing the game. A tick does so too.
    ///
    /// # Errors
    /// If another machine turns out to be set up for another match.
    pub fn poll(&mut self, now: Duration) -> Result<(), MatchError> {
        self.receive(now)?;
        self.send(now, |_| false);
        Ok(())
    }

    fn receive(&mut self, now: Duration) -> Result<(), MatchError> {
        if self.ticker.is_none() {
            // The greeting must be there before ggrs's handshake is.
            self.mesh.resend(now);
        }
        self.mesh.receive(now, self.ticker.is_some())?;
        let is_running = self.role.poll();
        self.mesh.note_receipts();
        if self.role.is_overrun() {
            self.mesh.cut(0);
        }
        if self.ticker.is_some() {
            self.mesh.review(now, self.settings.timeout);
        } else if let Some(match_id) = self.mesh.match_id().filter(|_| is_running) {
            self.header.match_id = match_id;
            // A spectator has no part in evidence.
            let seconds = self.me.player().map_or(0, |_| self.settings.evidence_seconds);
            self.evidence = EvidenceExchange::new(&self.header, seconds);
            self.ticker = Some(Ticker::new(self.settings.tick_rate, now));
            for link in &mut self.mesh.links {
                link.heard_at = now;
                link.allowed_deliveries = if seconds > 0 { Evidence::MAX_DELIVERIES } else { 0 };
            }
        }
        for peer in self.mesh.lost.drain(..) {
            self.notices.push_back(Notice::TimedOut { peer });
            self.timeouts.push(Timeout { tick: self.machine.tick(), peer });
        }
        Ok(())
    }

    fn send(&mut self, now: Duration, has_news: impl Fn(Peer) -> bool) {
        self.mesh.flush(now, has_news);
        self.mesh.resend(now);
    }

    /// When [`Session::tick`] is next due, unless it is still connecting or has ended.
    /// A machine that is ahead of the others gets longer pauses, until they have caught up.
    pub fn next_tick(&self) -> Option<Duration> {
        self.ticker.as_ref().filter(|_| self.status() != SessionStatus::Ended).map(Ticker::due)
    }

    /// Rolls back if a guess was wrong, and advances the game with `input`, which a
    /// spectator ignores. Returns whether the game advanced; if not, the input is unused.
    ///
    /// # Errors
    /// As for [`Session::poll`], and if a value of the game's cannot be sent or recorded.
    pub fn tick(
        &mut self,
        now: Duration,
        input: &G::Input,
        recorder: &mut dyn RecordSink,
    ) -> Result<bool, MatchError> {
        let input =
            if self.wants_to_leave { PackedInput::leave() } else { self.machine.pack(input)? };
        self.receive(now)?;
        let mut kept = std::mem::take(&mut self.evidence.own);
        let has_advanced = self.advance(now, input, &mut kept.beside(recorder));
        self.evidence.own = kept;
        self.evidence.tick(now, &mut self.mesh);
        has_advanced
    }

    fn advance(
        &mut self,
        now: Duration,
        input: PackedInput,
        recorder: &mut dyn RecordSink,
    ) -> Result<bool, MatchError> {
        self.timeouts.drain(..).for_each(|timeout| recorder.record(Record::Timeout(timeout)));
        let (before, mut periods) = (self.machine.tick(), 1);
        if self.status() == SessionStatus::Playing {
            let turn = self.role.advance(input, &self.settings, &mut self.mesh)?;
            self.mesh.is_leaving = self.wants_to_leave;
            self.send(now, |peer| peer.player().is_some() || turn.has_confirmed_more);
            self.previous = self.machine.flat.clone();
            self.serve(now, turn.requests, turn.confirmed, recorder)?;
            let advantages = self.mesh.links.iter_mut().map(|link| link.advantage.take());
            periods =
                self.time_sync.periods(self.settings.tick_rate, || advantages.max().unwrap_or(0));
        } else {
            self.send(now, |_| false);
        }
        self.ticker.iter_mut().for_each(|ticker| ticker.advance(now, periods));
        Ok(self.machine.tick() > before)
    }

    fn serve(
        &mut self,
        now: Duration,
        requests: Vec<GgrsRequest<GgrsConfig<G>>>,
        confirmed: Tick,
        recorder: &mut dyn RecordSink,
    ) -> Result<(), MatchError> {
        for request in requests {
            self.effects.follow(self.machine.serve(request, recorder)?);
        }
        let round_trip = self.round_trip().map(Into::into);
        let (machine, tick_rate) = (&mut self.machine, self.settings.tick_rate);
        self.effects.settle(machine.tick(), tick_rate);
        machine.confirm(confirmed, now.into(), round_trip, recorder);

        for (slot, tick) in machine.leavers() {
            if !self.gone.contains(&slot) {
                self.gone.push(slot);
                self.notices.push_back(Notice::Left { player: PlayerId::new(slot), tick });
                self.role.release(Peer::P2p(slot), &mut self.mesh);
            }
        }
        for (tick, peer) in self.role.mismatches(&mut self.mesh) {
            self.notices.push_back(Notice::Desync { peer, tick });
            let text = format!("the checksum differs from that of {peer}");
            recorder.record(Record::Mark(Mark::new(tick, MarkKind::Desync, &text)));
            // Many games end at this notice.
            recorder.record(Record::Flush);
            self.evidence.must_report = true;
        }
        if machine.tick() >= self.next_traffic.max(Tick(1)) {
            if self.next_traffic == Tick(0) {
                // The handshake is retried by the real clock, so its size does not repeat.
                self.mesh.traffic = Traffic::default();
                for (player, text) in self.mesh.names() {
                    recorder.record(Record::Name(Name::new(player, text)));
                }
            }
            let (tick, player) = (machine.tick(), self.me.player().unwrap_or_default());
            recorder.record(Record::Traffic(Traffic { tick, player, ..self.mesh.traffic }));
            self.next_traffic = tick + tick_rate;
        }
        Ok(())
    }

    /// The player says that something felt wrong. The moment gets a bookmark, and if
    /// [evidence](Settings::evidence_seconds) is on, the players exchange it.
    pub fn report(&mut self, text: &str, recorder: &mut dyn RecordSink) {
        self.report_at(self.current_tick(), text, recorder);
    }

    #[doc(hidden)]
    pub fn report_at(&mut self, tick: Tick, text: &str, recorder: &mut dyn RecordSink) {
        self.evidence.must_report = true;
        bookmark(tick, text, &mut self.evidence.own.beside(recorder));
    }

    /// The next evidence that has arrived, for an `EvidenceFolder`.
    pub fn poll_evidence(&mut self) -> Option<Evidence> {
        self.evidence.inbox.arrived.pop_front()
    }

    /// Whether evidence is on its way to or from this machine, which leaving now would lose.
    pub fn is_exchanging_evidence(&self) -> bool {
        self.evidence.is_busy(&self.mesh)
    }

    /// Leaves with the next tick. Go on ticking for as long as there is a
    /// [next](Self::next_tick), or the others may have to wait for a time-out.
    pub fn leave(&mut self) {
        self.wants_to_leave = true;
    }

    /// What it is doing, as of the last poll or tick.
    #[doc(hidden)]
    pub fn status(&self) -> SessionStatus {
        let mut players = self.mesh.links.iter().filter(|link| link.peer.player().is_some());
        match self.mesh.sent {
            _ if self.ticker.is_none() && self.wants_to_leave => SessionStatus::Ended,
            _ if self.ticker.is_none() => SessionStatus::Connecting,
            _ if self.me.player().is_none() => {
                let has_host = players.any(|link| link.state == LinkState::Open);
                match (self.role.can_advance(&self.settings, &self.mesh), has_host) {
                    _ if self.wants_to_leave => SessionStatus::Ended,
                    (true, _) => SessionStatus::Playing,
                    (false, true) => SessionStatus::Waiting,
                    (false, false) => SessionStatus::Ended,
                }
            }
            Some(sent) if self.mesh.is_leaving => {
                let is_told = players.all(|l| l.state != LinkState::Open || l.acked >= sent);
                if is_told { SessionStatus::Ended } else { SessionStatus::Leaving }
            }
            _ if self.role.can_advance(&self.settings, &self.mesh) => SessionStatus::Playing,
            _ => SessionStatus::Waiting,
        }
    }

    /// The header for this machine's replay, once it is connected and knows the match's id.
    pub fn header(&self) -> Option<Header> {
        self.ticker.as_ref().map(|_| self.header.clone())
    }

    /// The rules and map.
    pub fn game(&self) -> &G {
        &self.machine.model.game
    }

    #[doc(hidden)]
    pub fn shared_game(&self) -> &std::sync::Arc<G> {
        &self.machine.model.game
    }

    #[doc(hidden)]
    pub fn names(&self) -> impl Iterator<Item = (PlayerId, &str)> {
        self.mesh.names()
    }

    /// What `player` calls themselves, if they gave a name. It comes from a stranger.
    /// A spectator learns only player 0's.
    pub fn name(&self, player: PlayerId) -> Option<&str> {
        self.names().find(|(named, _)| *named == player).map(|(_, name)| name)
    }

    /// The present state, as predicted.
    pub fn state(&self) -> &G::State {
        &self.machine.state
    }

    /// The tick of that state.
    pub fn current_tick(&self) -> Tick {
        self.machine.tick()
    }

    /// The last tick that no rollback can change.
    pub fn confirmed(&self) -> Tick {
        self.machine.finality.confirmed()
    }

    /// How many of the [confirmed](Self::confirmed) ticks were predicted wrongly.
    pub fn corrections(&self) -> u64 {
        self.machine.finality.corrections
    }

    /// The smoothed round trip to the farthest player, good to about a tick. A spectator has none.
    pub fn round_trip(&self) -> Option<Duration> {
        let players = self.mesh.links.iter().filter(|link| link.is_open_player());
        let ticks = players.filter_map(|link| link.round_trip).reduce(f64::max)?;
        Some(Duration::from_secs_f64(ticks / f64::from(self.settings.tick_rate)))
    }

    /// The next sound or picture to start or to stop.
    pub fn poll_effect(&mut self) -> Option<Effect<G::Event>> {
        self.effects.queue.poll()
    }

    /// The next thing to tell the player.
    pub fn poll_notice(&mut self) -> Option<Notice> {
        self.notices.pop_front()
    }

    #[doc(hidden)]
    pub fn tampers(&mut self) -> &mut Vec<Tamper> {
        &mut self.machine.tampers
    }
}

impl<G: Networked, A: Clone + Eq + Hash + Send + Sync + 'static> Session<G, A> {
    /// The present state in the form that a client gives it, so that one window
    /// or one bot serves both. A spectator looks over player 0's shoulder.
    pub fn frame(&self) -> Frame<G> {
        self.frame_of(self.state().clone())
    }

    /// The same for a screen, with what moves put back by `lag` of the latest tick.
    #[doc(hidden)]
    pub fn smoothed_frame(&self, lag: Fx) -> Result<Frame<G>, MatchError> {
        let schema = &self.machine.model.state;
        Ok(self.frame_of(schema.restore(&schema.blend(&self.machine.flat, &self.previous, lag))?))
    }

    fn frame_of(&self, state: G::State) -> Frame<G> {
        let (tick, me) = (self.current_tick(), self.me.player().unwrap_or_default());
        let mut projectiles = self.game().projectiles(&state);
        projectiles.retain(|projectile| projectile.shot.owner() != me);
        Frame { state, me, tick, view: ViewTime::at(tick), projectiles }
    }
}
