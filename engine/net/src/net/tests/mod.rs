//! Tests the codecs, and clients that break the protocol. The lab's tests cover the rest.

mod codecs;
#[path = "../../../../tests/games/flat_walker.rs"]
mod game;
mod rogue;

use game::Keys;

use crate::net::wire::SampledInput;
use crate::schema::{Hints, Schema};
use crate::sim::ViewTime;

fn sampled(keys: Keys, view: Option<ViewTime>) -> SampledInput {
    SampledInput { input: keys_schema().flatten(&keys).unwrap(), view }
}

fn keys_schema() -> Schema {
    Schema::of::<Keys>(&Hints::new()).unwrap()
}
