//! Tests of what the schema offers to the rest of the engine only.

mod align;
mod arena;
mod blend;
mod differing;
mod malformed;
mod nudge;
mod splice;
mod walk;
