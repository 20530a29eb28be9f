//! Drives a server over a socket.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::access::TokenId;
use super::bots::{HostedBots, PilotFactory};
use super::joining::{self, ANSWER_DATAGRAMS, HostMessage, SeatRequest};
use super::listener::{ConnectionId, Listener, ListenerEvent};
use super::message::{self, CloseReason, Payload};
use super::player_names::PlayerNames;
use super::{Key, MatchError, Notice, POLL_INTERVAL, random_u64, unix_time};
use crate::latest::Latest;
use crate::net::{Server, Settings};
use crate::reliable::{Channel, Lane};
use crate::replay::{Evidence, Header, MatchId, Name, Peer, Record, RecordSink};
use crate::sim::{Envelope, Networked, Outbox, Pilot, PlayerId};
use crate::token_bucket::TokenBucket;

/// Connections beyond the seats, for those who are joining or are to be told that it is full.
const SPARE_CONNECTIONS: usize = 32;
/// How long a connection may take to ask for its seat.
const MAX_JOINING: Duration = Duration::from_secs(30);
/// An honest client sends one or two packets a tick, a few more when it is told to hurry, and two
/// seconds' worth at once after a hiccup of the network.
const PACKETS_PER_TICK: u32 = 4;
/// How often a client without a seat is answered.
const ANSWERS_PER_SECOND: u32 = 20;
/// The KiB of greetings that are taken in a second, and at once. Leaving and joining again must
/// not be a way round the limits on messages.
const GREETING_KIB: (u32, u32) = (32, 1024);
/// If nobody fetches them, older notices make way.
const MAX_NOTICES: usize = 1024;

/// A [`Server`] that clients reach over UDP. Call [`Host::update`] in a loop.
pub struct Host<G: Networked> {
    server: Server<G>,
    settings: Settings,
    listener: Listener,
    /// The first message to every client.
    rules: Arc<[u8]>,
    clients: BTreeMap<ConnectionId, ConnectedClient>,
    greetings: TokenBucket,
    player_names: PlayerNames,
    unrecorded_names: Vec<Name>,
    bots: HostedBots<G>,
    notices: Latest<Notice, MAX_NOTICES>,
    start: Instant,
    started: Duration,
}

/// A connection, with or without a seat.
struct ConnectedClient {
    address: SocketAddr,
    token: TokenId,
    connected_at: Duration,
    channel: Channel,
    /// Its request, while that waits for its turn.
    request: Option<SeatRequest>,
    player: Option<PlayerId>,
    unsent_names: PlayerNames,
    packets: TokenBucket,
    answers: TokenBucket,
}

impl ConnectedClient {
    /// Sends up to `most` datagrams of its reliable channel.
    fn flush(&mut self, now: Duration, id: ConnectionId, listener: &mut Listener, most: usize) {
        // One list at a time, so that a client which acknowledges none takes no more memory.
        if self.channel.backlog(Lane::Messages) == 0
            && let Some(names) = self.unsent_names.take()
        {
            self.channel.send(Lane::Messages, message::encode(&HostMessage::Names(names)));
        }
        for datagram in std::iter::from_fn(|| self.channel.poll_datagram(now)).take(most) {
            listener.send(id, &Payload::Reliable(&datagram));
        }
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
            rules: joining::encode_rules(&server.header())?,
            server,
            settings,
            listener: Listener::bind::<G>(address, key, connections)?,
            clients: BTreeMap::new(),
            greetings: TokenBucket::new(GREETING_KIB.0, GREETING_KIB.1),
            player_names: PlayerNames::default(),
            unrecorded_names: Vec::new(),
            bots: HostedBots::new(game),
            notices: Latest::default(),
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
        self.fill_with_boxed_bots(players, Box::new(move |game, it| Box::new(pilots(game, it))));
    }

    #[doc(hidden)]
    pub fn fill_with_boxed_bots(&mut self, players: u8, pilots: PilotFactory<G>) {
        self.bots.fill(players.min(self.settings.max_players), pilots);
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
                let packets = PACKETS_PER_TICK * self.settings.tick_rate;
                let mut client = ConnectedClient {
                    address,
                    token,
                    connected_at: now,
                    channel: joining::host_channel(),
                    request: None,
                    player: None,
                    unsent_names: PlayerNames::default(),
                    packets: TokenBucket::new(packets, packets),
                    answers: TokenBucket::new(ANSWERS_PER_SECOND, ANSWERS_PER_SECOND),
                };
                client.channel.send(Lane::Messages, self.rules.clone());
                self.clients.insert(id, client);
            }
            ListenerEvent::Payload(payload) => self.receive(now, id, &payload),
            ListenerEvent::Disconnected => {
                if let Some(player) = self.clients.remove(&id).and_then(|client| client.player) {
                    self.server.remove(player);
                    self.notices
                        .push(Notice::Left { player, tick: self.server.current_tick() + 1 });
                }
            }
        }
    }

    fn receive(&mut self, now: Duration, id: ConnectionId, payload: &[u8]) {
        let Some(client) = self.clients.get_mut(&id) else { return };
        match (message::decode(payload).filter(|_| client.packets.allows(now)), client.player) {
            (Some(Payload::Play(datagram)), Some(player)) => {
                self.server.handle_datagram(now, player, datagram);
            }
            (Some(Payload::Reliable(datagram)), player) => {
                client.channel.handle_datagram(now, datagram);
                if player.is_none() && client.answers.allows(now) {
                    self.answer_joiner(now, id);
                }
            }
            _ => {}
        }
    }

    fn answer_joiner(&mut self, now: Duration, id: ConnectionId) {
        let Some(client) = self.clients.get_mut(&id) else { return };
        if let Some(bytes) = client.channel.take(Lane::Messages) {
            client.request = message::decode(&bytes);
        }
        let has_room = self.greetings.has_room(now);
        if let Some(request) = client.request.take_if(|it| it.greeting.is_none() || has_room) {
            let bytes = request.greeting.as_ref().map_or(0, |it| message::encode(it).len());
            self.greetings.spend(now, bytes.div_ceil(1024));
            self.seat(id, request);
        }
        if let Some(client) = self.clients.get_mut(&id) {
            client.flush(now, id, &mut self.listener, ANSWER_DATAGRAMS);
        }
    }

    fn seat(&mut self, id: ConnectionId, SeatRequest { name, greeting }: SeatRequest) {
        let Some(client) = self.clients.get_mut(&id) else { return };
        if self.listener.issuer.is_spent(client.token) {
            return self.disconnect(id, CloseReason::Spent);
        }
        self.bots.give_way(&mut self.server);
        let Ok(ticket) = self.server.admit_with(None, greeting) else {
            return self.disconnect(id, CloseReason::Full);
        };
        self.listener.issuer.spend(client.token);
        let (player, address) = (ticket.player, client.address);
        (client.player, client.unsent_names) = (Some(player), self.player_names.clone());
        client.channel.send(Lane::Messages, message::encode(&HostMessage::Seat(ticket)));
        if !name.is_empty() {
            let name = Name::new(player, &name);
            let seated = self.clients.values_mut().filter(|client| client.player.is_some());
            seated.for_each(|client| client.unsent_names.insert(&name));
            self.player_names.insert(&name);
            self.unrecorded_names.push(name);
        }
        self.notices.push(Notice::Joined { player, address });
    }

    fn tick(&mut self, now: Duration, recorder: &mut dyn RecordSink) -> Result<(), MatchError> {
        self.bots.balance(now, &mut self.server)?;
        self.server.tick(now, recorder)?;
        self.unrecorded_names.drain(..).for_each(|name| recorder.record(Record::Name(name)));
        self.bots.record(self.server.current_tick(), recorder);
        let mut for_bots = Vec::new();
        while let Some((player, datagram)) = self.server.poll_datagram() {
            match self.find(|client| client.player == Some(player)) {
                Some(id) => self.listener.send(id, &Payload::Play(&datagram)),
                None => for_bots.push((player, datagram)),
            }
        }
        for (&id, client) in self.clients.iter_mut().filter(|(_, client)| client.player.is_some()) {
            client.flush(now, id, &mut self.listener, 1);
        }
        // Last, so that nobody's snapshot waits for a bot's rollback.
        for (player, datagram) in for_bots {
            self.bots.deliver(now, player, &datagram)?;
        }
        self.disconnect_silent(now);
        Ok(())
    }

    fn disconnect_silent(&mut self, now: Duration) {
        self.listener.maintain(now);
        while let Some(player) = self.server.poll_timed_out() {
            self.bots.forget(player);
            if let Some(id) = self.find(|client| client.player == Some(player)) {
                self.disconnect(id, CloseReason::Silent);
                self.notices.push(Notice::TimedOut { peer: Peer::Client(player) });
            }
        }
        let lingers = |client: &ConnectedClient| {
            client.player.is_none() && now > client.connected_at + MAX_JOINING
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

    /// The next arrival or departure.
    pub fn poll_notice(&mut self) -> Option<Notice> {
        self.notices.pop()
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
