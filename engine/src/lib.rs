//! Retick: a deterministic rollback engine.

pub mod math;
