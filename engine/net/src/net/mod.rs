//! Client/server netcode: input queues, prediction and lag compensation.
//!
//! [`Server`] and [`Client`] are state machines without I/O. Time and datagrams
//! go in through `handle_datagram` and `tick`; datagrams come out through
//! `poll_datagram`, and records go to a [`RecordSink`](crate::replay::RecordSink).
//! Times are [`Duration`](std::time::Duration)s on the machine's own clock,
//! from any starting point.
//!
//! Datagrams may be lost, repeated and reordered. The transport must say whose
//! each one is, and carry a [`Ticket`] to each client.
//!
//! Snapshots are exact in what a client predicts, and inputs are predicted as they are sent, so a
//! client that nothing disturbs is never corrected. A snapshot holds what the game lets that player
//! [know](crate::sim::Networked::visibility), within their [bandwidth](Settings::bandwidth).
//!
//! A reliable channel runs beside them, for [messages](crate::sim::Message), a large first state
//! and [evidence](Settings::evidence_seconds).

mod client;
#[cfg(fuzzing)]
pub mod fuzz;
mod server;
mod settings;
mod shot_log;
#[cfg(test)]
mod tests;
mod wire;

pub use client::Client;
pub use server::Server;
pub use settings::{BulletDrawing, Prediction, QueuePolicy, Redundancy, Settings, Ticket};

pub use crate::error::MatchError;

/// The most bytes in one datagram. It leaves room for a transport's headers
/// within the 1,280 bytes that every IPv6 path carries.
pub const MAX_DATAGRAM_BYTES: usize = 1200;
