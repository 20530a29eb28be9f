//! Stands between ggrs and the socket, to do what ggrs cannot.
//!
//! ggrs's timers read the real clock, so what they send is dropped here, and
//! resends and time-outs run on the caller's clock.
//!
//! When a player falls silent, the others may have different amounts of their
//! input, and ggrs has no way to agree on it. So each stops listening to that
//! player and says how much it has; whoever has more relays it. When all have the
//! same, ggrs is told, and the player leaves on the same tick everywhere.

use std::time::Duration;

use ggrs::{Frame, NonBlockingSocket};

use super::link::{LinkState, PeerLink};
use super::mailbox::Mailbox;
use super::message::{Body, ControlMessage, Hello, Inputs, WireMessage};
use super::{Address, MatchError};
use crate::replay::{MatchId, Name, Peer, Traffic};
use crate::sim::PlayerId;

/// How long a link may lie idle before its last inputs are sent again.
const RESEND_INTERVAL: Duration = Duration::from_millis(50);

pub(super) struct Mesh<A: Address> {
    socket: Box<dyn NonBlockingSocket<A>>,
    pub(super) mailbox: Mailbox<Peer>,
    pub(super) links: Vec<PeerLink<A>>,
    hello: Hello,
    /// The last frame of the own inputs. Until there is one, others' inputs must wait.
    pub(super) sent: Option<Frame>,
    /// The own leave is on its way, so this machine has no say about others any more.
    pub(super) is_leaving: bool,
    pub(super) traffic: Traffic,
    /// The machines that were cut since this was last emptied.
    pub(super) lost: Vec<Peer>,
}

impl<A: Address> Mesh<A> {
    pub(super) fn new(
        socket: Box<dyn NonBlockingSocket<A>>,
        hello: Hello,
        others: Vec<(Peer, A)>,
    ) -> Self {
        Self {
            socket,
            mailbox: Mailbox::default(),
            links: others.into_iter().map(|(peer, address)| PeerLink::new(peer, address)).collect(),
            hello,
            sent: None,
            is_leaving: false,
            traffic: Traffic::default(),
            lost: Vec::new(),
        }
    }

    /// Player 0's, once they have been heard.
    pub(super) fn match_id(&self) -> Option<MatchId> {
        self.hellos().find(|hello| hello.peer == Peer::P2p(0)).map(|hello| hello.match_id)
    }

    /// Those of the players who have been heard, this one included.
    pub(super) fn names(&self) -> impl Iterator<Item = (PlayerId, &str)> {
        let named = self.hellos().filter(|hello| !hello.name.is_empty());
        named.filter_map(|hello| Some((hello.peer.player()?, Name::cut(&hello.name))))
    }

    fn hellos(&self) -> impl Iterator<Item = &Hello> {
        self.links.iter().filter_map(|link| link.hello.as_ref()).chain([&self.hello])
    }

    pub(super) fn position(&self, peer: Peer) -> Option<usize> {
        self.links.iter().position(|link| link.peer == peer)
    }

    fn send(&mut self, to: usize, message: &WireMessage) {
        self.traffic.sent += message.bytes();
        self.socket.send_to(&message.seal(), &self.links[to].address);
    }

    fn send_control(&mut self, to: usize, control: &ControlMessage) {
        self.send(to, &WireMessage::from_control(control));
    }

    fn cut_message(&self, about: usize) -> ControlMessage {
        let PeerLink { peer, received: last, state, .. } = self.links[about];
        ControlMessage::Cut { peer, last, is_settled: state >= LinkState::Settled }
    }

    /// Reads the socket, and leaves in the mailbox what ggrs should see.
    pub(super) fn receive(&mut self, now: Duration, is_running: bool) -> Result<(), MatchError> {
        for (address, message) in self.socket.receive_all_messages() {
            let Some(from) = self.links.iter().position(|link| link.address == address) else {
                continue;
            };
            let message = WireMessage::open(&message);
            self.traffic.received += message.bytes();
            match (self.links[from].state, message.control()) {
                (LinkState::Open, Some(ControlMessage::Hello(hello))) => {
                    self.greet(now, from, hello, is_running)?;
                }
                (LinkState::Open, Some(ControlMessage::Reliable(datagram)))
                    if self.links[from].is_open_player() =>
                {
                    self.links[from].channel.handle_datagram(now, &datagram);
                }
                (LinkState::Open, Some(control)) if is_running => {
                    self.handle_control(from, control)
                }
                (LinkState::Open, None) => self.pass_on(now, from, message),
                (LinkState::Open, Some(_)) | (_, Some(ControlMessage::Cut { .. })) => {}
                // It has not noticed that it is out.
                _ => self.send_control(from, &self.cut_message(from)),
            }
        }
        Ok(())
    }

    fn greet(
        &mut self,
        now: Duration,
        from: usize,
        hello: Hello,
        is_running: bool,
    ) -> Result<(), MatchError> {
        let peer = self.links[from].peer;
        if !is_running && self.links[from].hello.as_ref() != Some(&hello) {
            // The answer lets the other side go on, or give the same error.
            self.send_control(from, &ControlMessage::Hello(self.hello.clone()));
            if let Some(why) = self.hello.incompatibility(&hello, peer) {
                return Err(MatchError::Incompatible(format!("cannot play with {peer}: {why}")));
            }
            self.links[from].hello = Some(hello.clone());
        }
        if self.links[from].hello == Some(hello) {
            self.links[from].heard_at = now;
        }
        Ok(())
    }

    fn pass_on(&mut self, now: Duration, from: usize, message: WireMessage) {
        let (me, link) = (self.hello.peer, &mut self.links[from]);
        if link.hello.is_none() || !link.recognises(&message) {
            return;
        }
        link.heard_at = now;
        let message = match (message.body, self.sent) {
            (Body::Inputs(inputs), _) if me.player().is_none() => {
                Some(WireMessage { body: Body::Inputs(inputs), ..message })
            }
            (Body::Inputs(inputs), Some(sent)) if link.peer.player().is_some() => {
                let [theirs, ours] =
                    [link.peer, me].map(|peer| PeerLink::<A>::last_of(peer, &inputs));
                if theirs > link.received {
                    let [sent, theirs, ours] = [sent, theirs, ours].map(i64::from);
                    link.advantage.sample(sent - theirs, theirs - ours);
                    link.time_round_trip(sent - ours);
                }
                link.acked = link.acked.max(inputs.ack);
                link.admit(inputs)
            }
            (Body::Inputs(_), _) => None,
            (Body::Ack(frame), _) => {
                link.acked = link.acked.max(frame);
                Some(WireMessage { body: Body::Ack(frame), ..message })
            }
            (Body::Checksum(..), _) if me.player().is_none() => None,
            (body, _) => Some(WireMessage { body, ..message }),
        };
        self.mailbox.deliver(message.map(|message| (link.peer, message.seal())));
    }

    fn handle_control(&mut self, from: usize, control: ControlMessage) {
        match control {
            ControlMessage::Cut { peer, .. } if peer == self.hello.peer => self.cut(from),
            _ if self.links[from].peer.player().is_none() => {}
            ControlMessage::Cut { peer, last, is_settled } => {
                let Some(about) = self.position(peer).filter(|&about| about != from) else {
                    return;
                };
                self.cut(about);
                let sender = self.links[from].peer;
                let report = self.links[about].reports.entry(sender).or_insert((last, is_settled));
                *report = (*report).max((last, is_settled));
                if !is_settled && self.links[about].state >= LinkState::Settled {
                    self.send_control(from, &self.cut_message(about));
                }
                for inputs in self.links[about].inputs_after(last) {
                    self.send_control(from, &ControlMessage::Relay { peer, inputs });
                }
            }
            ControlMessage::Relay { peer, inputs } => self.take_relayed(peer, inputs),
            ControlMessage::Hello(_) | ControlMessage::Reliable(_) => {}
        }
    }

    fn take_relayed(&mut self, peer: Peer, inputs: Inputs) {
        let is_wanted = |link: &&mut PeerLink<A>| link.peer == peer && link.state == LinkState::Cut;
        let link = self.links.iter_mut().find(is_wanted).filter(|_| self.sent.is_some());
        let message = link.and_then(|link| link.admit(inputs));
        self.mailbox.deliver(message.map(|message| (peer, message.seal())));
    }

    /// Stops listening to a machine.
    pub(super) fn cut(&mut self, position: usize) {
        let link = &mut self.links[position];
        if link.state == LinkState::Open {
            let needs_agreement = link.peer.player().is_some() && !self.is_leaving;
            link.state = if needs_agreement { LinkState::Cut } else { LinkState::Settled };
            self.lost.extend((!self.is_leaving).then_some(link.peer));
        }
    }

    /// Learns from ggrs's acknowledgements how much of each player's input it has.
    pub(super) fn note_receipts(&mut self) {
        for (peer, message) in &self.mailbox.lock().sent {
            let link = self.links.iter_mut().find(|link| link.peer == *peer);
            if let (Some(link), Body::Ack(frame)) = (link, WireMessage::open(message).body) {
                link.received = frame;
            }
        }
    }

    /// Sends what ggrs has written. Inputs go only to the peers for which `has_news`
    /// holds: any others are the work of its timers.
    pub(super) fn flush(&mut self, now: Duration, has_news: impl Fn(Peer) -> bool) {
        let written = self.mailbox.take_sent();
        for to in 0..self.links.len() {
            let (peer, mut inputs, mut ack) = (self.links[to].peer, None, None);
            let is_open = self.links[to].state == LinkState::Open;
            for (_, message) in written.iter().filter(|(to, _)| *to == peer) {
                let message = WireMessage::open(message);
                match message.body {
                    Body::Inputs(_) => inputs = Some(message).filter(|_| has_news(peer)),
                    Body::Ack(_) => ack = Some(message),
                    Body::QualityReport(..) | Body::KeepAlive => {}
                    _ if is_open => self.send(to, &message),
                    _ => {}
                }
            }
            // Inputs carry an acknowledgement, and each message repeats those before it.
            if let Some(message) = inputs.as_ref().or(ack.as_ref()).filter(|_| is_open) {
                self.send(to, message);
            }
            if inputs.is_some() {
                (self.links[to].latest, self.links[to].resend_at) = (inputs, now + RESEND_INTERVAL);
            }
        }
    }

    /// Gives each reliable channel its turn: one datagram, so that it never crowds out an input.
    pub(super) fn flush_channels(&mut self, now: Duration) {
        for to in 0..self.links.len() {
            let link = &mut self.links[to];
            if link.is_open_player()
                && let Some(datagram) = link.channel.poll_datagram(now)
            {
                self.send_control(to, &ControlMessage::Reliable(datagram));
            }
        }
    }

    /// Gives up on the silent, and settles those about whom the others agree.
    pub(super) fn review(&mut self, now: Duration, timeout: Duration) {
        for position in 0..self.links.len() {
            if now.saturating_sub(self.links[position].heard_at) > timeout {
                self.cut(position);
            }
        }
        for position in 0..self.links.len() {
            let lost = &self.links[position];
            let agrees = |other: &PeerLink<A>| {
                let Some(&(last, is_settled)) = lost.reports.get(&other.peer) else { return false };
                last == lost.received || is_settled && last < lost.received
            };
            let mut others = self.links.iter().filter(|link| link.is_open_player());
            if lost.state == LinkState::Cut && others.all(agrees) {
                self.links[position].state = LinkState::Settled;
            }
        }
    }

    /// Repeats what may have been lost. That also shows that this machine is alive.
    pub(super) fn resend(&mut self, now: Duration) {
        let cut = (0..self.links.len()).filter(|&i| self.links[i].state == LinkState::Cut);
        let controls: Vec<_> = cut.map(|about| self.cut_message(about)).collect();
        for to in 0..self.links.len() {
            if self.links[to].is_open_player() {
                controls.iter().for_each(|control| self.send_control(to, control));
            }
            let link = &mut self.links[to];
            if link.state == LinkState::Open && link.resend_at <= now {
                link.resend_at = now + RESEND_INTERVAL;
                let hello =
                    || WireMessage::from_control(&ControlMessage::Hello(self.hello.clone()));
                let message = link.latest.clone().unwrap_or_else(hello);
                self.send(to, &message);
            }
        }
    }
}
