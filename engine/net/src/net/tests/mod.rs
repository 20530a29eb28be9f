//! Tests the codecs, and clients that break the protocol. The lab's tests cover the rest.

mod codecs;
#[path = "../../../../tests/games/flat_walker.rs"]
mod game;
mod rogue;

use game::{Keys, Yard};

use crate::math::Fx;
use crate::schema::{Hints, Schema};

fn yard() -> Yard {
    Yard { half_width: Fx::from_int(1000) }
}

fn keys_schema() -> Schema {
    Schema::of::<Keys>(&Hints::new()).unwrap()
}
