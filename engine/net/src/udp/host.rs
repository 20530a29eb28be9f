//! Drives a server over a socket.

use std::collections::{BTreeMap, VecDeque};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::access::TokenId;
use super::bots::HostedBots;
use super::greeting::Greeting;
use super::listener::{ConnectionId, Listener, ListenerEvent};
use super::message::{self, ClientMessage, CloseReason, ServerMessage};
use super::player_names::PlayerNames;
use super::rules::RulesUpload;
use super::{Key, MatchError, Notice, POLL_INTERVAL, random_u64, unix_time};
use crate::net::{Server, Settings, Ticket};
use crate::replay::{Evidence, Header, MatchId, Peer, RecordSink};
use crate::sim::{Envelope, Networked, Outbox, Pilot, PlayerId};
use crate::token_bucket::TokenBucket;

/// Connections beyond the seats, for those who are joining or are to be told that it is full.
const SPARE_CONNECTIONS: usize = 32;
/// How long a connection may take to ask for its seat.
const MAX_JOINING: Duration = Duration::from_secs(30);
/// An honest client sends one or two packets a tick, a few more when it is told to hurry, and two
/// seconds' worth at once after a hiccup of the network.
const PACKETS_PER_TICK: u32 = 4;
const REQUESTS_PER_SECOND: u32 = 20;
/// The parts of greetings that are taken in a second, and at once. Leaving and joining again must
/// not be a way round the limits on messages.
const GREETING_PARTS: (u32, u32) = (32, 1024);
const NAME_PAGES_PER_SECOND: u32 = 5;
/// If nobody fetches them, older notices make way.
const MAX_NOTICES: usize = 1024;

/// A [`Server`] that clients reach over UDP. Call [`Host::update`] in a loop.
pub struct Host<G: Networked> {
    server: Server<G>,
    settings: Settings,
    listener: Listener,
    rules: RulesUpload,
    clients: BTreeMap<ConnectionId, ConnectedClient>,
    greetings: TokenBucket,
    player_names: PlayerNames,
    bots: HostedBots<G>,
    notices: VecDeque<Notice>,
    start: Instant,
    started: Duration,
}

/// A connection, with or without a seat.
struct ConnectedClient {
    address: SocketAddr,
    token: TokenId,
    connected_at: Duration,
    greeting: Greeting,
    ticket: Option<Ticket>,
    /// The number of the latest name that it has.
    names: u32,
    packets: TokenBucket,
    requests: TokenBucket,
}

impl ConnectedClient {
    fn player(&self) -> Option<PlayerId> {
        self.ticket.as_ref().map(|ticket| ticket.player)
    }
}

impl<G: Networked> Host<G> {
    /// Starts a match on `address`, whose port may be 0 for any. With a `key` it is private.
    ///
    /// # Errors
    /// If the address cannot be had, a setting is out of range, or the game cannot be sent.
    pub fn bind(
        address: SocketAddr,
        game: impl Into<Arc<G>>,
        settings: Settings,
        key: Option<&Key>,
    ) -> Result<Self, MatchError> {
        let (game, match_id) = (game.into(), MatchId(random_u64()));
        let connections = usize::from(settings.max_players) + SPARE_CONNECTIONS;
        let server = Server::new(game.clone(), settings.clone(), match_id, Duration::ZERO)?;
        Ok(Self {
            rules: RulesUpload::new(&server.header())?,
            server,
            settings,
            listener: Listener::bind::<G>(address, key, connections)?,
            clients: BTreeMap::new(),
            greetings: TokenBucket::new(GREETING_PARTS.0, GREETING_PARTS.1),
            player_names: PlayerNames::default(),
            bots: HostedBots::new(game),
            notices: VecDeque::new(),
            start: Instant::now(),
            started: unix_time(),
        })
    }

    /// Where it listens, with the port that it was given.
    pub fn address(&self) -> SocketAddr {
        self.listener.address()
    }

    /// The header for its replay: the server's, with the date. It holds no address or key.
    pub fn header(&self) -> Header {
        Header { started: Some(self.started.as_secs()), ..self.server.header() }
    }

    /// The server, for its state and its players.
    pub fn server(&self) -> &Server<G> {
        &self.server
    }

    /// What `player` calls themselves, if they gave a name. It comes from a stranger.
    pub fn name(&self, player: PlayerId) -> Option<&str> {
        self.player_names.name(player)
    }

    /// Keeps the match at `players` by adding bots, who give their seats to people and take them
    /// back afterwards. `pilots` is called for each bot that joins.
    pub fn fill_with_bots<P: Pilot<G> + Send + 'static>(
        &mut self,
        players: u8,
        mut pilots: impl FnMut(&G, PlayerId) -> P + Send + 'static,
    ) {
        let players = players.min(self.settings.max_players);
        self.bots.fill(players, Box::new(move |game, player| Box::new(pilots(game, player))));
    }

    /// Reads the socket, and runs a tick if one is due. Returns how long to sleep until the next
    /// call: a millisecond at most.
    ///
    /// # Errors
    /// As for [`Server::tick`].
    pub fn update(&mut self, recorder: &mut dyn RecordSink) -> Result<Duration, MatchError> {
        let now = self.start.elapsed();
        for (id, event) in self.listener.receive(now) {
            self.handle(now, id, event);
        }
        let bots_due = self.bots.play(now, &mut self.server)?;
        if self.server.next_tick() <= now {
            self.tick(now, recorder)?;
        }
        let due = bots_due.into_iter().fold(self.server.next_tick(), Duration::min);
        let longest = if self.listener.is_behind { Duration::ZERO } else { POLL_INTERVAL };
        Ok(due.saturating_sub(self.start.elapsed()).min(longest))
    }

    fn handle(&mut self, now: Duration, id: ConnectionId, event: ListenerEvent) {
        match event {
            ListenerEvent::Connected(address, token) => {
                let rate = self.settings.tick_rate;
                let packets = TokenBucket::new(PACKETS_PER_TICK * rate, PACKETS_PER_TICK * rate);
                let requests = TokenBucket::new(REQUESTS_PER_SECOND, REQUESTS_PER_SECOND);
                let client = ConnectedClient {
                    address,
                    token,
                    connected_at: now,
                    greeting: Greeting::default(),
                    ticket: None,
                    names: 0,
                    packets,
                    requests,
                };
                self.clients.insert(id, client);
            }
            ListenerEvent::Payload(payload) => self.answer(now, id, &payload),
            ListenerEvent::Disconnected => {
                if let Some(player) = self.clients.remove(&id).and_then(|client| client.player()) {
                    self.server.remove(player);
                    self.announce(Notice::Left { player, tick: self.server.current_tick() + 1 });
                }
            }
        }
    }

    fn answer(&mut self, now: Duration, id: ConnectionId, payload: &[u8]) {
        let Some(client) = self.clients.get_mut(&id) else { return };
        let Some(message) = message::decode(payload) else { return };
        let budget = match message {
            ClientMessage::Play(_) | ClientMessage::Greeting(_) => &mut client.packets,
            ClientMessage::WantRules(_)
            | ClientMessage::WantSeat(..)
            | ClientMessage::HaveNames(_) => &mut client.requests,
        };
        if !budget.allows(now) {
            return;
        }
        match (message, &client.ticket) {
            (ClientMessage::Play(datagram), Some(ticket)) => {
                self.server.handle_datagram(now, ticket.player, datagram);
            }
            (ClientMessage::WantRules(first), None) => {
                self.rules
                    .window(first)
                    .for_each(|part| self.listener.send(id, &ServerMessage::Rules(part)));
            }
            (ClientMessage::WantSeat(..), Some(ticket)) => {
                self.listener.send(id, &ServerMessage::Seat(ticket.clone()))
            }
            (ClientMessage::Greeting(part), None) => client.greeting.add(part),
            (ClientMessage::WantSeat(name, parts), None)
                if client.greeting.has(parts) && (parts == 0 || self.greetings.has_room(now)) =>
            {
                self.greetings.spend(now, parts as usize);
                self.seat(id, name);
            }
            (ClientMessage::HaveNames(number), _) => client.names = client.names.max(number),
            (ClientMessage::Play(_) | ClientMessage::WantSeat(..), None)
            | (ClientMessage::WantRules(_) | ClientMessage::Greeting(_), Some(_)) => {}
        }
    }

    fn seat(&mut self, id: ConnectionId, name: &str) {
        let Some(client) = self.clients.get_mut(&id) else { return };
        if self.listener.issuer.is_spent(client.token) {
            return self.disconnect(id, CloseReason::Spent);
        }
        self.bots.give_way(&mut self.server);
        let Ok(ticket) = self.server.admit_with(None, client.greeting.take()) else {
            return self.disconnect(id, CloseReason::Full);
        };
        self.listener.issuer.spend(client.token);
        let notice = Notice::Joined { player: ticket.player, address: client.address };
        self.player_names.add(ticket.player, name);
        client.ticket = Some(ticket.clone());
        self.listener.send(id, &ServerMessage::Seat(ticket));
        self.announce(notice);
    }

    fn tick(&mut self, now: Duration, recorder: &mut dyn RecordSink) -> Result<(), MatchError> {
        self.bots.balance(now, &mut self.server)?;
        self.server.tick(now, recorder)?;
        self.player_names.record(recorder);
        self.bots.record(self.server.current_tick(), recorder);
        let mut for_bots = Vec::new();
        while let Some((player, datagram)) = self.server.poll_datagram() {
            match self.find(|client| client.player() == Some(player)) {
                Some(id) => self.listener.send(id, &ServerMessage::Play(&datagram)),
                None => for_bots.push((player, datagram)),
            }
        }
        self.send_names();
        // Last, so that nobody's snapshot waits for a bot's rollback.
        for (player, datagram) in for_bots {
            self.bots.deliver(now, player, &datagram)?;
        }
        self.disconnect_silent(now);
        Ok(())
    }

    fn send_names(&mut self) {
        let tick = self.server.current_tick();
        if tick.0.is_multiple_of(self.settings.tick_rate.div_ceil(NAME_PAGES_PER_SECOND)) {
            for (&id, client) in self.clients.iter().filter(|(_, client)| client.ticket.is_some()) {
                if let Some(page) = self.player_names.page(client.names) {
                    self.listener.send(id, &ServerMessage::Names(page));
                }
            }
        }
    }

    fn disconnect_silent(&mut self, now: Duration) {
        self.listener.maintain(now);
        while let Some(player) = self.server.poll_timed_out() {
            self.bots.forget(player);
            if let Some(id) = self.find(|client| client.player() == Some(player)) {
                self.disconnect(id, CloseReason::Silent);
                self.announce(Notice::TimedOut { peer: Peer::Client(player) });
            }
        }
        let lingers = |client: &ConnectedClient| {
            client.ticket.is_none() && now > client.connected_at + MAX_JOINING
        };
        while let Some(id) = self.find(lingers) {
            self.disconnect(id, CloseReason::Silent);
        }
    }

    fn find(&self, is_wanted: impl Fn(&ConnectedClient) -> bool) -> Option<ConnectionId> {
        self.clients.iter().find(|(_, client)| is_wanted(client)).map(|(id, _)| *id)
    }

    fn disconnect(&mut self, id: ConnectionId, why: CloseReason) {
        self.clients.remove(&id);
        self.listener.disconnect(id, why);
    }

    fn announce(&mut self, notice: Notice) {
        if self.notices.len() == MAX_NOTICES {
            self.notices.pop_front();
        }
        self.notices.push_back(notice);
    }

    /// The next arrival or departure.
    pub fn poll_notice(&mut self) -> Option<Notice> {
        self.notices.pop_front()
    }

    /// As [`Server::outbox`].
    pub fn outbox(&mut self) -> &mut Outbox {
        self.server.outbox()
    }

    /// As [`Server::poll_message`].
    pub fn poll_message(&mut self) -> Option<Envelope> {
        self.server.poll_message()
    }

    /// As [`Server::collect_evidence`].
    pub fn collect_evidence(&mut self) {
        self.server.collect_evidence();
    }

    /// As [`Server::poll_evidence`].
    pub fn poll_evidence(&mut self) -> Option<Evidence> {
        self.server.poll_evidence()
    }

    /// Tells every client that the match is over, and records what is still open.
    pub fn close(mut self, recorder: &mut dyn RecordSink) {
        self.clients.keys().for_each(|&id| self.listener.disconnect(id, CloseReason::Ended));
        self.server.finish(recorder);
    }
}
