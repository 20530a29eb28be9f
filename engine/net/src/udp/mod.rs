//! Client/server play over real UDP, on IPv4 and IPv6.
//!
//! A [`Host`] drives a [`Server`](crate::net::Server) and a [`Connection`] a
//! [`Client`](crate::net::Client): the very ones that the lab drives. Neither starts a thread,
//! and only [`Connector::connect`] blocks. `renetcode2` supplies the handshake and the encryption.
//!
//! A server without a [`Key`] is open: anyone who can reach it may join, and anyone who sees a
//! handshake can read and forge that connection. One with a key admits only those who hold a
//! [`Token`] issued with it.
//!
//! Every size and rate that comes from outside has a limit, and nothing from outside fails a host.
//!
//! ```no_run
//! # mod retick { pub use {retick_net::{scenario as lab, *}, retick_record::internal::{*, record as replay}}; }
//! use std::thread::sleep;
//!
//! use retick::Networked;
//! use retick::net::{MatchError, Settings};
//! use retick::replay::BackgroundWriter;
//! use retick::udp::{Connector, Host};
//!
//! fn serve<G: Networked>(game: G) -> Result<(), Box<dyn std::error::Error>> {
//!     let mut host = Host::<G>::bind("127.0.0.1:7420".parse()?, game, Settings::default(), None)?;
//!     let file = std::fs::File::create_new("server.retick")?;
//!     let mut replay = BackgroundWriter::new(file, host.header())?;
//!     while host.server().current_tick().0 < 3600 {
//!         sleep(host.update(&mut replay)?);
//!     }
//!     host.close(&mut replay);
//!     Ok(replay.finish()?)
//! }
//!
//! fn join<G: Networked>(mut read_keys: impl FnMut() -> G::Input) -> Result<(), MatchError> {
//!     let mut connection = Connector::new(([127, 0, 0, 1], 7420).into()).connect::<G>()?;
//!     loop {
//!         sleep(connection.update(&mut read_keys, &mut ())?);
//!         if let Some(frame) = connection.frame()? {
//!             // Draw `frame.state`.
//!         }
//!     }
//! }
//! ```

mod access;
mod bots;
mod channel;
mod connection;
mod connector;
#[cfg(fuzzing)]
pub mod fuzz;
mod host;
mod joining;
mod listener;
mod message;
#[cfg(feature = "ggrs")]
mod peer_socket;
mod player_names;
mod probe;
mod socket;
mod voucher;

use std::time::{Duration, SystemTime};

pub use access::{Key, Token};
pub use connection::Connection;
pub use connector::Connector;
pub use host::Host;
#[cfg(feature = "ggrs")]
pub use peer_socket::PeerSocket;

use crate::error::MatchError;
pub use crate::notice::Notice;

/// Raised whenever a datagram changes its meaning, here or in `net`.
const PROTOCOL_VERSION: u32 = 5;

/// The longest pause between two looks at a socket. Sleeping is precise where a socket's
/// read timeout is not: that is rounded up to the kernel's tick.
const POLL_INTERVAL: Duration = Duration::from_millis(1);

/// A goodbye is not acknowledged, so it is sent so many times.
const CLOSE_COPIES: usize = 3;

fn unix_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

fn random_u64() -> u64 {
    u64::from_le_bytes(renetcode2::generate_random_bytes())
}
