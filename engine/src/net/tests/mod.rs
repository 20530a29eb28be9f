//! Stories that need a client who does not follow the protocol. The lab's tests tell the others.

mod codecs;
#[path = "../../../examples/walker/game.rs"]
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
