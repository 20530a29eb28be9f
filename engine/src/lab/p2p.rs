//! Plays a peer-to-peer match, from one machine's tick to the next.

use std::io::Write;
use std::time::Duration;

use super::{Lab, MatchError, ReplayFiles};
use crate::internal::replay::{Diagnostics, Peer, Record, RecordSink, Writer};
use crate::internal::scenario::{ClientPlan, DriftingClock, Exit, InFlight, SimulatedLink, Span};
use crate::p2p::ggrs::GgrsError;
use crate::p2p::{Mailbox, Seats, Session, SessionStatus};
use crate::sim::{Networked, Pilot, Tick};

/// Records up to the match's last tick. The machines play on until that is confirmed.
struct TruncatingRecorder<W: Write> {
    last: Tick,
    writer: Writer<W>,
    is_within: bool,
}

impl<W: Write> RecordSink for TruncatingRecorder<W> {
    fn record(&mut self, record: Record) {
        // An outcome goes with its step.
        if !matches!(record, Record::Outcome(_)) {
            self.is_within = record.tick().is_none_or(|tick| tick <= self.last);
        }
        if self.is_within {
            self.writer.record(record);
        }
    }

    fn diagnostics(&self) -> Diagnostics {
        self.writer.diagnostics()
    }
}

struct SimulatedPeer<'a, G: Networked> {
    peer: Peer,
    plan: ClientPlan,
    clock: DriftingClock,
    /// A machine's address is its position: the players, then the spectators.
    mailbox: Mailbox<usize>,
    /// To each machine.
    links: Vec<SimulatedLink>,
    session: Session<G, usize>,
    pilot: Option<Box<dyn Pilot<G> + 'a>>,
    /// When it ticks next, unless it has stopped.
    next: Option<Duration>,
}

pub(super) fn play<G: Networked, W: Write>(
    lab: &mut Lab<'_, G>,
    files: &mut ReplayFiles<W>,
) -> Result<(), MatchError> {
    let (plans, last) = (lab.scenario.p2p_plans(), Tick(lab.scenario.ticks()));
    let machines = (0..plans.len()).map(|position| SimulatedPeer::new(lab, &plans, position));
    let mut machines = machines.collect::<Result<Vec<_>, _>>()?;
    shake_hands(&mut machines)?;
    let mut recorders = Vec::new();
    for machine in &machines {
        let header =
            machine.session.header().ok_or(MatchError::Ggrs(GgrsError::NotSynchronized))?;
        let writer = files.start(header, &lab.scenario)?;
        recorders.push(TruncatingRecorder { last, writer, is_within: true });
    }

    let mut in_flight = InFlight::default();
    while machines.iter().any(|m| m.next.is_some() && m.session.confirmed() < last) {
        let due = machines.iter().enumerate().filter_map(|(i, machine)| Some((machine.next?, i)));
        let Some((now, from)) = due.min() else { break };
        while let Some((_, (to, message))) = in_flight.pop(now) {
            let receiver: &SimulatedPeer<'_, G> = &machines[to];
            receiver.mailbox.deliver(receiver.next.map(|_| message));
        }
        let machine = &mut machines[from];
        machine.tick(now, &mut recorders[from])?;
        while let Some(evidence) = machine.session.poll_evidence() {
            // The machines share one folder here, so one copy will do.
            files.store(Some(evidence).filter(|_| from == 0))?;
        }
        for (to, message) in machine.mailbox.take_sent() {
            for arrival in machine.links[to].arrivals(now) {
                in_flight.push(arrival, (to, (from, message.clone())));
            }
        }
    }

    for (mut machine, recorder) in machines.into_iter().zip(recorders) {
        files.note_faults(machine.peer, machine.session.tampers());
        files.finish(machine.peer, recorder.writer)?;
    }
    Ok(())
}

/// ggrs retries its handshake by the real clock, so that goes without loss, before the match.
fn shake_hands<G: Networked>(machines: &mut [SimulatedPeer<'_, G>]) -> Result<(), MatchError> {
    loop {
        let mut is_quiet = true;
        for from in 0..machines.len() {
            let machine = &mut machines[from];
            machine.session.poll(machine.clock.local(Duration::ZERO))?;
            for (to, message) in machine.mailbox.take_sent() {
                machines[to].mailbox.deliver([(from, message)]);
                is_quiet = false;
            }
        }
        if is_quiet {
            return Ok(());
        }
    }
}

impl<'a, G: Networked> SimulatedPeer<'a, G> {
    fn new(
        lab: &mut Lab<'a, G>,
        plans: &[ClientPlan],
        position: usize,
    ) -> Result<Self, MatchError> {
        let (scenario, plan) = (&lab.scenario, plans[position].clone());
        let (players, seed, number) = (scenario.players(), scenario.seed(), position as u64);
        let (peer, seats) = match (position as u8).checked_sub(players) {
            Some(number) => (Peer::Spectator(number), Seats::spectator(number, players, 0)),
            None => {
                let others = (0..players.into()).filter(|&other| other != position);
                let spectators = (players.into()..plans.len()).filter(|_| position == 0);
                let seats = Seats::player(plan.slot, others, lab.match_id());
                (Peer::P2p(plan.slot), seats.watched_by(spectators))
            }
        };
        let link = |(to, key): (&ClientPlan, u64)| {
            SimulatedLink::new(&plan.up.worse(&to.down), seed, &[number, 1, key])
        };
        let (game, mailbox) = (lab.game_of(peer), Mailbox::default());
        let mut session =
            Session::<G, _>::new(game.clone(), scenario.p2p_settings(), seats, mailbox.clone())?;
        *session.tampers() = lab.tampers_of(peer);
        Ok(Self {
            peer,
            clock: DriftingClock::new(&plan, seed, number),
            mailbox,
            links: plans.iter().zip(0..).map(link).collect(),
            session,
            pilot: peer.player().map(|player| (lab.pilots)(&game, player)),
            next: Some(Span::after(&plan.stalls, Duration::ZERO)),
            plan,
        })
    }

    fn tick(&mut self, now: Duration, recorder: &mut dyn RecordSink) -> Result<(), MatchError> {
        let (session, local) = (&mut self.session, self.clock.local(now));
        match self.plan.exit.filter(|&(at, _)| at <= now) {
            Some((_, Exit::Leave)) => session.leave(),
            Some((_, Exit::Vanish)) => {
                self.next = None;
                return Ok(());
            }
            None => {}
        }
        // A pilot acts only if its input will be used, which depends on what has arrived.
        if session.status() == SessionStatus::Waiting {
            session.poll(local)?;
        }
        let pilot = self.pilot.as_mut().filter(|_| session.status() == SessionStatus::Playing);
        let input = pilot.map(|pilot| pilot.act(session.game(), &session.frame()));
        session.tick(local, &input.unwrap_or_default(), recorder)?;
        while let Some(effect) = session.poll_effect() {
            if let Some(pilot) = &mut self.pilot {
                pilot.notice(effect);
            }
        }
        self.next = session.next_tick().map(|due| self.clock.wakes_at(due, now));
        Ok(())
    }
}
