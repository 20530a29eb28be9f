//! Plays a client/server match, from one event to the next.

use std::io::Write;
use std::time::Duration;

use super::{Lab, MatchError, ReplayFiles};
use crate::internal::scenario::{ClientPlan, DriftingClock, Exit, InFlight, SimulatedLink, Span};
use crate::net::{Client, Server};
use crate::replay::{Peer, Writer};
use crate::sim::{Networked, Pilot, PlayerId};

/// One client's stay: before it joins, while it plays, and after.
struct SimulatedClient<'a, G: Networked, W: Write> {
    plan: ClientPlan,
    clock: DriftingClock,
    up: SimulatedLink,
    down: SimulatedLink,
    player: Option<PlayerId>,
    machine: Option<RunningClient<'a, G, W>>,
    /// When it next acts, and how.
    next: Option<(Duration, Action)>,
}

struct RunningClient<'a, G: Networked, W: Write> {
    client: Client<G>,
    pilot: Box<dyn Pilot<G> + 'a>,
    writer: Writer<W>,
}

/// In the order in which acts of one moment happen: a slot is freed before it is taken.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Action {
    Exit,
    Join,
    Tick,
}

struct Datagram {
    stay: usize,
    is_upward: bool,
    bytes: Vec<u8>,
}

struct ServerMatch<'l, 'a, G: Networked, W: Write> {
    lab: &'l mut Lab<'a, G>,
    files: &'l mut ReplayFiles<W>,
    server: Server<G>,
    writer: Writer<W>,
    stays: Vec<SimulatedClient<'a, G, W>>,
    in_flight: InFlight<Datagram>,
}

pub(super) fn play<G: Networked, W: Write>(
    lab: &mut Lab<'_, G>,
    files: &mut ReplayFiles<W>,
) -> Result<(), MatchError> {
    let (scenario, seed) = (lab.scenario.clone(), lab.scenario.seed());
    let (game, settings) = (lab.game_of(Peer::Server), scenario.settings().clone());
    let mut server = Server::<G>::new(game, settings, lab.match_id(), Duration::ZERO)?;
    server.tampers = lab.tampers_of(Peer::Server);
    let writer = files.start(server.header(), &scenario)?;
    let stay = |(plan, number): (ClientPlan, u64)| SimulatedClient {
        clock: DriftingClock::new(&plan, seed, number),
        up: SimulatedLink::new(&plan.up, seed, &[number, 1]),
        down: SimulatedLink::new(&plan.down, seed, &[number, 2]),
        player: None,
        machine: None,
        next: Some((plan.join, Action::Join)),
        plan,
    };
    let stays = scenario.client_plans().into_iter().zip(0..).map(stay).collect();
    let mut this =
        ServerMatch { lab, files, server, writer, stays, in_flight: InFlight::default() };

    while this.server.current_tick().0 < scenario.ticks() {
        let server_due = Span::after(&scenario.server_stalls, this.server.next_tick());
        let acts = this.stays.iter().enumerate().filter_map(|(i, stay)| Some((stay.next?, i)));
        let act = acts.min().filter(|((time, _), _)| *time <= server_due);
        match (this.in_flight.pop(act.map_or(server_due, |((time, _), _)| time)), act) {
            (Some((now, datagram)), _) => this.deliver(now, datagram)?,
            (None, Some(((now, act), stay))) => this.act(now, stay, act)?,
            (None, None) => this.tick_server(server_due)?,
        }
    }
    this.finish()
}

impl<G: Networked, W: Write> ServerMatch<'_, '_, G, W> {
    fn send(&mut self, now: Duration, datagram: Datagram) {
        let stay = &mut self.stays[datagram.stay];
        // A frozen machine finds its datagrams waiting when it wakes.
        let (link, stalls) = match datagram.is_upward {
            true => (&mut stay.up, &self.lab.scenario.server_stalls),
            false => (&mut stay.down, &stay.plan.stalls),
        };
        for arrival in link.arrivals(now) {
            let copy = Datagram { bytes: datagram.bytes.clone(), ..datagram };
            self.in_flight.push(Span::after(stalls, arrival), copy);
        }
    }

    fn deliver(&mut self, now: Duration, datagram: Datagram) -> Result<(), MatchError> {
        let stay = &mut self.stays[datagram.stay];
        match (datagram.is_upward, stay.player, &mut stay.machine) {
            (true, Some(player), _) => self.server.handle_datagram(now, player, &datagram.bytes),
            (false, _, Some(RunningClient { client, writer, .. })) => {
                client.handle_datagram(stay.clock.local(now), &datagram.bytes, writer)?;
                stay.schedule(now);
                self.send_up(now, datagram.stay);
            }
            _ => {}
        }
        Ok(())
    }

    fn tick_server(&mut self, now: Duration) -> Result<(), MatchError> {
        self.server.tick(now, &mut self.writer)?;
        self.files.store(self.server.poll_evidence())?;
        while let Some((player, bytes)) = self.server.poll_datagram() {
            if let Some(stay) = self.stays.iter().position(|stay| stay.player == Some(player)) {
                self.send(now, Datagram { stay, is_upward: false, bytes });
            }
        }
        Ok(())
    }

    fn act(&mut self, now: Duration, position: usize, act: Action) -> Result<(), MatchError> {
        match act {
            Action::Join => self.join(now, position)?,
            Action::Tick => self.tick_client(now, position)?,
            Action::Exit => {
                let stay = &self.stays[position];
                if let (Some(player), Some((_, Exit::Leave))) = (stay.player, stay.plan.exit) {
                    self.server.remove(player);
                }
                self.stop(position)?;
                self.stays[position].plan.exit = None;
            }
        }
        self.stays[position].schedule(now);
        Ok(())
    }

    fn join(&mut self, now: Duration, position: usize) -> Result<(), MatchError> {
        let stay = &mut self.stays[position];
        let ticket = self.server.admit(Some(stay.plan.slot))?;
        let (player, peer) = (ticket.player, Peer::Client(ticket.player));
        let game = self.lab.game_of(peer);
        let mut pilot = (self.lab.pilots)(&game, player);
        self.server.greet(player, pilot.greeting());
        let mut client = Client::<G>::new(game, ticket, stay.clock.local(now))?;
        client.tampers = self.lab.tampers_of(peer);
        let writer = self.files.start(client.header(), &self.lab.scenario)?;
        (stay.player, stay.machine) = (Some(player), Some(RunningClient { client, pilot, writer }));
        Ok(())
    }

    fn tick_client(&mut self, now: Duration, position: usize) -> Result<(), MatchError> {
        let stay = &mut self.stays[position];
        let Some(RunningClient { client, pilot, writer }) = &mut stay.machine else {
            return Ok(());
        };
        let local = stay.clock.local(now);
        if client.has_timed_out(local) {
            return self.stop(position);
        }
        client.tick_piloted(local, &mut **pilot, writer)?;
        self.send_up(now, position);
        Ok(())
    }

    fn send_up(&mut self, now: Duration, stay: usize) {
        while let Some(bytes) =
            self.stays[stay].machine.as_mut().and_then(|machine| machine.client.poll_datagram())
        {
            self.send(now, Datagram { stay, is_upward: true, bytes });
        }
    }

    fn stop(&mut self, position: usize) -> Result<(), MatchError> {
        let stay = &mut self.stays[position];
        let Some((machine, player)) = stay.machine.take().zip(stay.player) else { return Ok(()) };
        let RunningClient { client, mut writer, .. } = machine;
        self.files.note_faults(Peer::Client(player), &client.tampers);
        client.finish(&mut writer);
        self.files.finish(Peer::Client(player), writer)
    }

    fn finish(mut self) -> Result<(), MatchError> {
        (0..self.stays.len()).try_for_each(|position| self.stop(position))?;
        self.files.note_faults(Peer::Server, &self.server.tampers);
        self.server.finish(&mut self.writer);
        self.files.finish(Peer::Server, self.writer)
    }
}

impl<G: Networked, W: Write> SimulatedClient<'_, G, W> {
    fn schedule(&mut self, now: Duration) {
        let due = self.machine.as_ref().and_then(|machine| machine.client.next_tick());
        let tick = due.map(|due| (self.clock.wakes_at(due, now), Action::Tick));
        let exit = self.plan.exit.map(|(at, _)| (at, Action::Exit));
        self.next = tick.into_iter().chain(exit).min();
    }
}
