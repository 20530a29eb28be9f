//! The memory that a game hands over: copied on its thread, and read as fields on another.

mod copier;
mod example;
mod fields;
mod memory;
mod targets;

pub(crate) use copier::Copier;
pub(crate) use fields::Reader;
pub(crate) use memory::{Copies, Extent, Form, Memory, Part, Piece};
