//! Joins a server: the probe, the voucher, the handshake, the rules and the seat, in that order.
//!
//! The seat comes last, so that nobody stands idle in a match that they are still loading.

use std::net::SocketAddr;
use std::thread;
use std::time::{Duration, Instant};

use super::access::{REFUSED, protocol_id};
use super::channel::{ClientSocket, EncryptedChannel};
use super::joining::{self, HostMessage, SeatRequest};
use super::message::{self, Payload};
use super::probe::{self, ServerInfo};
use super::voucher::VoucherRequest;
use super::{Connection, Key, MatchError, POLL_INTERVAL, Token, random_u64};
use crate::net::{BulletDrawing, Redundancy};
use crate::reliable::Lane;
use crate::replay::Name;
use crate::scenario::{LinkConditioner, Scenario};
use crate::sim::{Envelope, Networked};

const RESEND_INTERVAL: Duration = Duration::from_millis(100);
/// So much of a long message counts as an answer.
const ANSWER_BYTES: usize = 32 << 10;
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
        let nonce = random_u64();
        let info = self.ask(&socket, &probe::question(nonce), |it| ServerInfo::read(it, nonce))?;
        info.check::<G>()?;
        let mut channel = self.shake_hands::<G>(socket, &info)?;
        let game = joining::load_rules::<G>(self.await_message(&mut channel)?)?;
        let request = SeatRequest { name: self.name.clone(), greeting: self.greeting.clone() };
        channel.reliable.send(Lane::Messages, message::encode(&request));
        let HostMessage::Seat(mut ticket) = self.await_message(&mut channel)? else {
            return Err(MatchError::other_build());
        };
        let settings = &mut ticket.settings;
        settings.redundancy = self.redundancy.unwrap_or(settings.redundancy);
        settings.enemy_bullets = self.enemy_bullets.unwrap_or(settings.enemy_bullets);
        Connection::new(channel, game, ticket, LinkConditioner::new(self.network.as_ref()))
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

    /// Asks for answers until they hold the host's next message.
    fn await_message(&self, channel: &mut EncryptedChannel) -> Result<HostMessage, MatchError> {
        loop {
            if let Some(message) = channel.inbox.pop_front() {
                return Ok(message);
            }
            let enough = channel.reliable.partial_bytes(Lane::Messages) + ANSWER_BYTES;
            self.retry(|is_time_to_ask| {
                if is_time_to_ask {
                    channel.send(&Payload::Reliable(&[]));
                }
                channel.receive(|_| {})?;
                let has_enough = channel.reliable.partial_bytes(Lane::Messages) >= enough;
                Ok((has_enough || !channel.inbox.is_empty()).then_some(()))
            })?;
        }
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
