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

use super::link::{Link, Standing};
use super::mailbox::Mailbox;
use super::message::{Body, Hello, Inputs, Message, Note};
use super::{Address, MatchError};
use crate::replay::{MatchId, Name, Peer, Traffic};
use crate::sim::PlayerId;

/// How long a link may lie idle before its last inputs are sent again.
const RESEND_INTERVAL: Duration = Duration::from_millis(50);

pub(super) struct Mesh<A: Address> {
    socket: Box<dyn NonBlockingSocket<A>>,
    pub(super) mailbox: Mailbox<Peer>,
    pub(super) links: Vec<Link<A>>,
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
            links: others.into_iter().map(|(peer, address)| Link::new(peer, address)).collect(),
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

    fn send(&mut self, to: usize, message: &Message) {
        self.traffic.sent += message.bytes();
        self.socket.send_to(&message.seal(), &self.links[to].address);
    }

    fn tell(&mut self, to: usize, note: &Note) {
        self.send(to, &Message::carrying(note));
    }

    fn cut_note(&self, about: usize) -> Note {
        let Link { peer, received: last, standing, .. } = self.links[about];
        Note::Cut { peer, last, is_settled: standing >= Standing::Settled }
    }

    /// Reads the socket, and leaves in the mailbox what ggrs should see.
    pub(super) fn receive(&mut self, now: Duration, is_running: bool) -> Result<(), MatchError> {
        for (address, message) in self.socket.receive_all_messages() {
            let Some(from) = self.links.iter().position(|link| link.address == address) else {
                continue;
            };
            let message = Message::open(&message);
            self.traffic.received += message.bytes();
            match (self.links[from].standing, message.note()) {
                (Standing::Open, Some(Note::Hello(hello))) => {
                    self.greet(now, from, hello, is_running)?;
                }
                (Standing::Open, Some(Note::Reliable(datagram)))
                    if self.links[from].is_open_player() =>
                {
                    self.links[from].channel.handle_datagram(now, &datagram);
                }
                (Standing::Open, Some(note)) if is_running => self.heed(from, note),
                (Standing::Open, None) => self.pass_on(now, from, message),
                (Standing::Open, Some(_)) | (_, Some(Note::Cut { .. })) => {}
                // It has not noticed that it is out.
                _ => self.tell(from, &self.cut_note(from)),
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
            self.tell(from, &Note::Hello(self.hello.clone()));
            if let Some(why) = self.hello.objection(&hello, peer) {
                return Err(MatchError::Incompatible(format!("cannot play with {peer}: {why}")));
            }
            self.links[from].hello = Some(hello.clone());
        }
        if self.links[from].hello == Some(hello) {
            self.links[from].heard_at = now;
        }
        Ok(())
    }

    fn pass_on(&mut self, now: Duration, from: usize, message: Message) {
        let (me, link) = (self.hello.peer, &mut self.links[from]);
        if link.hello.is_none() || !link.recognises(&message) {
            return;
        }
        link.heard_at = now;
        let message = match (message.body, self.sent) {
            (Body::Inputs(inputs), _) if me.player().is_none() => {
                Some(Message { body: Body::Inputs(inputs), ..message })
            }
            (Body::Inputs(inputs), Some(sent)) if link.peer.player().is_some() => {
                let [theirs, ours] = [link.peer, me].map(|peer| Link::<A>::last_of(peer, &inputs));
                if theirs > link.received {
                    let [sent, theirs, ours] = [sent, theirs, ours].map(i64::from);
                    link.lead.sample(sent - theirs, theirs - ours);
                    link.time_round_trip(sent - ours);
                }
                link.acked = link.acked.max(inputs.ack);
                link.admit(inputs)
            }
            (Body::Inputs(_), _) => None,
            (Body::Ack(frame), _) => {
                link.acked = link.acked.max(frame);
                Some(Message { body: Body::Ack(frame), ..message })
            }
            (Body::Checksum(..), _) if me.player().is_none() => None,
            (body, _) => Some(Message { body, ..message }),
        };
        self.mailbox.deliver(message.map(|message| (link.peer, message.seal())));
    }

    fn heed(&mut self, from: usize, note: Note) {
        match note {
            Note::Cut { peer, .. } if peer == self.hello.peer => self.cut(from),
            _ if self.links[from].peer.player().is_none() => {}
            Note::Cut { peer, last, is_settled } => {
                let Some(about) = self.position(peer).filter(|&about| about != from) else {
                    return;
                };
                self.cut(about);
                let sender = self.links[from].peer;
                let report = self.links[about].reports.entry(sender).or_insert((last, is_settled));
                *report = (*report).max((last, is_settled));
                if !is_settled && self.links[about].standing >= Standing::Settled {
                    self.tell(from, &self.cut_note(about));
                }
                for inputs in self.links[about].inputs_after(last) {
                    self.tell(from, &Note::Relay { peer, inputs });
                }
            }
            Note::Relay { peer, inputs } => self.take_relayed(peer, inputs),
            Note::Hello(_) | Note::Reliable(_) => {}
        }
    }

    fn take_relayed(&mut self, peer: Peer, inputs: Inputs) {
        let is_wanted = |link: &&mut Link<A>| link.peer == peer && link.standing == Standing::Cut;
        let link = self.links.iter_mut().find(is_wanted).filter(|_| self.sent.is_some());
        let message = link.and_then(|link| link.admit(inputs));
        self.mailbox.deliver(message.map(|message| (peer, message.seal())));
    }

    /// Stops listening to a machine.
    pub(super) fn cut(&mut self, position: usize) {
        let link = &mut self.links[position];
        if link.standing == Standing::Open {
            let needs_agreement = link.peer.player().is_some() && !self.is_leaving;
            link.standing = if needs_agreement { Standing::Cut } else { Standing::Settled };
            self.lost.extend((!self.is_leaving).then_some(link.peer));
        }
    }

    /// Learns from ggrs's acknowledgements how much of each player's input it has.
    pub(super) fn note_receipts(&mut self) {
        for (peer, message) in &self.mailbox.lock().sent {
            let link = self.links.iter_mut().find(|link| link.peer == *peer);
            if let (Some(link), Body::Ack(frame)) = (link, Message::open(message).body) {
                link.received = frame;
            }
        }
    }

    /// Sends what ggrs has written. Inputs go only to the peers for which `has_news`
    /// holds: any others are the work of its timers.
    pub(super) fn flush(&mut self, now: Duration, has_news: impl Fn(Peer) -> bool) {
        let letters = self.mailbox.take_sent();
        for to in 0..self.links.len() {
            let (peer, mut inputs, mut ack) = (self.links[to].peer, None, None);
            let is_open = self.links[to].standing == Standing::Open;
            for (_, message) in letters.iter().filter(|(to, _)| *to == peer) {
                let message = Message::open(message);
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
            if let Some(datagram) =
                link.is_open_player().then(|| link.channel.poll_datagram(now)).flatten()
            {
                self.tell(to, &Note::Reliable(datagram));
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
            let agrees = |other: &Link<A>| match lost.reports.get(&other.peer) {
                Some(&(last, is_settled)) => {
                    last == lost.received || is_settled && last < lost.received
                }
                None => false,
            };
            let mut others = self.links.iter().filter(|link| link.is_open_player());
            if lost.standing == Standing::Cut && others.all(agrees) {
                self.links[position].standing = Standing::Settled;
            }
        }
    }

    /// Repeats what may have been lost. That also shows that this machine is alive.
    pub(super) fn resend(&mut self, now: Duration) {
        let cut = (0..self.links.len()).filter(|&i| self.links[i].standing == Standing::Cut);
        let notes: Vec<_> = cut.map(|about| self.cut_note(about)).collect();
        for to in 0..self.links.len() {
            if self.links[to].is_open_player() {
                notes.iter().for_each(|note| self.tell(to, note));
            }
            let link = &mut self.links[to];
            if link.standing == Standing::Open && link.resend_at <= now {
                link.resend_at = now + RESEND_INTERVAL;
                let hello = || Message::carrying(&Note::Hello(self.hello.clone()));
                let message = link.latest.clone().unwrap_or_else(hello);
                self.send(to, &message);
            }
        }
    }
}
