//! Runs recorded steps again, with the game's code.
//!
//! A `Verifier` walks through a timeline and offers each step as an `Experiment`, and an `Approach`
//! leads it to a single one. `verify`, golden tests and `diagnose` run steps in no other way.

pub(crate) mod approach;
pub(crate) mod error;
pub(crate) mod results;
pub(crate) mod step;
pub(crate) mod verifier;
