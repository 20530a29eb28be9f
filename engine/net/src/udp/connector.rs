//! Joins a server: the probe, the voucher, the handshake, the rules and the seat, in that order.
//!
//! The seat comes last, so that nobody stands idle in a match that they are still loading.

use std::net::SocketAddr;
use std::thread;
use std::time::{Duration, Instant};

use super::access::{REFUSED, protocol_id};
use super::channel::{ClientSocket, EncryptedChannel};
use super::message::{self, ClientMessage, Part, ServerMessage};
use super::probe::{self, ServerInfo};
use super::rules::RulesDownload;
use super::voucher::VoucherRequest;
use super::{Connection, Key, MatchError, POLL_INTERVAL, Token, random_u64};
use crate::net::{BulletDrawing, Redundancy, Ticket};
use crate::replay::Name;
use crate::scenario::{LinkConditioner, Scenario};
use crate::sim::{Envelope, Networked};

const RESEND_INTERVAL: Duration = Duration::from_millis(100);
/// For the token that a client of an open server issues to itself.
const OPEN_TOKEN_LIFETIME: Duration = Duration::from_secs(60);

/// How to join a server.
#[derive(Clone, Debug)]
#[must_use]
pub struct Connector {
    server: SocketAddr,
    token: Option<Token>,
    name: String,
    greeting: Option<Envelope>,
    timeout: Duration,
    network: Option<Scenario>,
    redundancy: Option<Redundancy>,
    enemy_bullets: Option<BulletDrawing>,
}

impl Connector {
    /// For the open server at `server`.
    pub fn new(server: SocketAddr) -> Self {
        Self {
            server,
            token: None,
            name: String::new(),
            greeting: None,
            timeout: Duration::from_secs(5),
            network: None,
            redundancy: None,
            enemy_bullets: None,
        }
    }

    /// For a private server. With a token, a client never settles for an open one.
    pub fn token(self, token: Token) -> Self {
        Self { token: Some(token), ..self }
    }

    /// What the other players and the replays call this one. It is cut to 64 bytes.
    pub fn name(self, name: &str) -> Self {
        Self { name: Name::cut(name).to_owned(), ..self }
    }

    /// A message that the game sees just before this player joins, such as a loadout.
    pub fn greeting(self, message: Envelope) -> Self {
        Self { greeting: Some(message), ..self }
    }

    /// How long to wait for each of the server's answers. The default is 5 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Once joined, adds the delay, jitter, loss, duplicates, outages and clock drift that
    /// `scenario` has for its first client to those of the real network.
    pub fn simulate_link(self, scenario: &Scenario) -> Self {
        Self { network: Some(scenario.clone()), ..self }
    }

    /// Overrides the server's choice of which inputs a packet repeats.
    pub fn redundancy(self, redundancy: Redundancy) -> Self {
        Self { redundancy: Some(redundancy), ..self }
    }

    /// Overrides the server's choice of where other players' projectiles are drawn.
    pub fn enemy_bullets(self, drawing: BulletDrawing) -> Self {
        Self { enemy_bullets: Some(drawing), ..self }
    }

    /// Joins, and blocks until that is done: six round trips, for rules of up to 32 kB.
    ///
    /// # Errors
    /// If the server does not answer, is full, has another game or version, or wants another token.
    pub fn connect<G: Networked>(self) -> Result<Connection<G>, MatchError> {
        let socket = ClientSocket::towards(self.server)?;
        let info = self.probe(&socket)?;
        info.check::<G>()?;
        let mut channel = self.shake_hands::<G>(socket, &info)?;
        let game = self.fetch_rules(&mut channel)?.finish::<G>()?;
        let mut ticket = self.take_seat(&mut channel)?;
        let settings = &mut ticket.settings;
        settings.redundancy = self.redundancy.unwrap_or(settings.redundancy);
        settings.enemy_bullets = self.enemy_bullets.unwrap_or(settings.enemy_bullets);
        Connection::new(channel, game, ticket, self.network.as_ref().map(LinkConditioner::new))
    }

    fn probe(&self, socket: &ClientSocket) -> Result<ServerInfo, MatchError> {
        let nonce = random_u64();
        self.ask(socket, &probe::question(nonce), |datagram| ServerInfo::read(datagram, nonce))
    }

    /// Repeats `question` until `read` takes a datagram for its answer.
    fn ask<T>(
        &self,
        socket: &ClientSocket,
        question: &[u8],
        read: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<T, MatchError> {
        self.retry(|is_time_to_ask| {
            if is_time_to_ask {
                socket.send(question);
            }
            let mut answer = None;
            socket.receive(|datagram| answer = answer.take().or_else(|| read(datagram)));
            Ok(answer)
        })
    }

    fn shake_hands<G: Networked>(
        &self,
        socket: ClientSocket,
        info: &ServerInfo,
    ) -> Result<EncryptedChannel, MatchError> {
        let token = match (&self.token, info.is_private) {
            (None, false) => Key::OPEN.issue_at::<G>(info.clock(), OPEN_TOKEN_LIFETIME),
            (Some(token), true) => token.clone(),
            (None, true) => return Err(MatchError::TokenNeeded),
            (Some(_), false) => {
                return Err(MatchError::BadToken("is for a private server, and this one is open"));
            }
        };
        token.claims.check(protocol_id::<G>(), info.clock())?;
        let request = VoucherRequest::new(&token);
        let voucher = match self.ask(&socket, &request.datagram(), |answer| request.read(answer)) {
            // It answered the probe, and meets a token of another key with silence.
            Err(MatchError::NoAnswer(_)) if info.is_private => Err(REFUSED),
            answer => answer?,
        };
        let mut channel = EncryptedChannel::open(socket, voucher?)?;
        self.retry(|_| channel.receive(|_| {}).map(|()| channel.is_connected().then_some(())))?;
        Ok(channel)
    }

    fn fetch_rules(&self, channel: &mut EncryptedChannel) -> Result<RulesDownload, MatchError> {
        let mut download = RulesDownload::default();
        while let Some(first) = download.missing() {
            self.retry(|is_time_to_ask| {
                if is_time_to_ask && let Some(missing) = download.missing() {
                    channel.send(&ClientMessage::WantRules(missing));
                }
                channel.receive(|message| {
                    if let ServerMessage::Rules(part) = message {
                        download.add(part);
                    }
                })?;
                Ok(download.has_window(first).then_some(()))
            })?;
        }
        Ok(download)
    }

    fn take_seat(&self, channel: &mut EncryptedChannel) -> Result<Ticket, MatchError> {
        let greeting = self.greeting.as_ref().map(message::encode).unwrap_or_default();
        self.retry(|is_time_to_ask| {
            if is_time_to_ask {
                Part::split(&greeting)
                    .for_each(|part| channel.send(&ClientMessage::Greeting(part)));
                channel.send(&ClientMessage::WantSeat(
                    &self.name,
                    Part::split(&greeting).len() as u32,
                ));
            }
            let mut seat = None;
            channel.receive(|message| {
                if let ServerMessage::Seat(ticket) = message {
                    seat = Some(ticket);
                }
            })?;
            Ok(seat)
        })
    }

    /// Calls `attempt` until it has the answer, and tells it when to repeat its request.
    fn retry<T>(
        &self,
        mut attempt: impl FnMut(bool) -> Result<Option<T>, MatchError>,
    ) -> Result<T, MatchError> {
        let (start, mut ask_at) = (Instant::now(), Duration::ZERO);
        loop {
            let now = start.elapsed();
            let is_time_to_ask = now >= ask_at;
            if is_time_to_ask {
                ask_at = now + RESEND_INTERVAL;
            }
            match attempt(is_time_to_ask)? {
                Some(answer) => return Ok(answer),
                None if now > self.timeout => return Err(MatchError::NoAnswer(self.server)),
                None => thread::sleep(POLL_INTERVAL),
            }
        }
    }
}
