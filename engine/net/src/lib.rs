//! Retick's netcode: a server with predicting clients, peers on ggrs, and a driver for real sockets.
//! A game uses it through the crate `retick`, which says what is a part of the API.
//!
//! A module uses only those in the rows below its own:
//!
//! | module | its job |
//! | --- | --- |
//! | `udp` | drives a match over real sockets |
//! | [`scenario`] | what a simulated match is, and its links and clocks |
//! | [`net`], `p2p` | client/server netcode; peers on ggrs |
//! | `begun_step`, `evidence` | runs and records a step; takes other machines' last seconds |
//! | `reliable` | a reliable channel over datagrams |
//! | `error`, `notice`, `ranges`, `token_bucket` | what every kind of match reports; limits of settings and rates |
//! | `latest`, `round_trip` | a bounded queue; smooths the samples of a round trip |

// The unit tests play a game that names the engine as any user's would.
#[cfg(test)]
extern crate self as retick;

mod begun_step;
mod error;
mod evidence;
mod latest;
pub mod net;
#[cfg(any(feature = "ggrs", feature = "udp"))]
mod notice;
#[cfg(feature = "ggrs")]
pub mod p2p;
mod ranges;
mod reliable;
mod round_trip;
pub mod scenario;
mod token_bucket;
#[cfg(feature = "udp")]
pub mod udp;

use retick_record::internal::{bits, math, range, record, replay, schema, setting, sim};
#[cfg(test)]
use retick_record::internal::{
    scene,
    sim::{Hints, Networked, PlayerId, ShotId, Simulation, Step},
};
