//! Retick: a deterministic rollback engine.

pub mod analysis;
pub mod lab;
pub mod math;
pub mod net;
pub mod replay;
pub mod scene;
pub mod schema;
pub mod sim;

pub use schema::{Entity, Hints, InputSeq, PlayerId, ShotId};
pub use sim::{Networked, Simulation, Step, Tick};
