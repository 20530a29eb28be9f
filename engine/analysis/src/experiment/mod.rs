//! Runs recorded steps again, with the game's code.
//!
//! A `Verifier` walks through a timeline and offers each step as an `Experiment`, and an `Approach`
//! leads it to a single one. `verify`, golden tests, `check_determinism` and `diagnose` all run
//! steps so.

pub(crate) mod approach;
pub(crate) mod error;
pub(crate) mod play_on;
pub(crate) mod results;
pub(crate) mod step;
pub(crate) mod verifier;
