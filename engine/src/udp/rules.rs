//! Gets the game's rules and map from a server to a client, in numbered parts.

use std::collections::BTreeMap;

use super::UdpError;
use super::message::{self, Part};
use crate::net::NetError;
use crate::schema::{Flat, Hints, Schema, SchemaError};
use crate::sim::Simulation;

const PART_BYTES: usize = 1024;
const MAX_PARTS: u32 = 1024;
pub(super) const MAX_BYTES: usize = PART_BYTES * MAX_PARTS as usize;
/// How many parts answer one request.
const WINDOW: u32 = 32;

/// The server's end.
pub(super) struct Offer(Vec<u8>);

impl Offer {
    pub(super) fn new<G: Simulation>(game: &G) -> Result<Self, UdpError> {
        let (schema, fingerprint) = describe::<G>().map_err(NetError::from)?;
        let rules = schema.flatten(game).map_err(NetError::from)?;
        let bytes = message::encode(&(fingerprint, rules));
        if bytes.len() <= MAX_BYTES { Ok(Self(bytes)) } else { Err(UdpError::RulesTooLarge) }
    }

    pub(super) fn window(&self, first: u32) -> impl Iterator<Item = Part<'_>> {
        let count = self.0.len().div_ceil(PART_BYTES) as u32;
        let parts = self.0.chunks(PART_BYTES).zip(0..).skip(first as usize).take(WINDOW as usize);
        parts.map(move |(bytes, number)| Part { number, count, bytes })
    }
}

/// The client's end.
#[derive(Default)]
pub(super) struct Download {
    parts: BTreeMap<u32, Vec<u8>>,
    count: Option<u32>,
}

impl Download {
    /// Keeps a part, unless it breaks a limit.
    pub(super) fn add(&mut self, Part { number, count, bytes }: Part<'_>) {
        if number < count
            && count <= MAX_PARTS
            && bytes.len() <= PART_BYTES
            && *self.count.get_or_insert(count) == count
        {
            self.parts.insert(number, bytes.to_vec());
        }
    }

    /// The first part that is still to come.
    pub(super) fn missing(&self) -> Option<u32> {
        (0..self.count.unwrap_or(1)).find(|number| !self.parts.contains_key(number))
    }

    /// Whether nothing more is to be had from the request for `first`.
    pub(super) fn has_window(&self, first: u32) -> bool {
        self.missing().is_none_or(|missing| missing >= first + WINDOW)
    }

    pub(super) fn finish<G: Simulation>(self) -> Result<G, UdpError> {
        let (schema, ours) = describe::<G>().map_err(NetError::from)?;
        let bytes: Vec<u8> = self.parts.into_values().flatten().collect();
        let rules = message::decode::<(u64, Flat)>(&bytes)
            .filter(|(theirs, rules)| *theirs == ours && schema.check(rules.words()).is_ok());
        rules.and_then(|(_, rules)| schema.restore(&rules).ok()).ok_or(UdpError::OtherBuild)
    }
}

/// The schema of the rules, and a hash of every type that crosses the network. It tells two
/// builds apart when somebody has changed a type and forgotten to raise the version.
fn describe<G: Simulation>() -> Result<(Schema, u64), SchemaError> {
    let rules = Schema::of::<G>(&Hints::new())?;
    let state = Schema::of::<G::State>(&G::hints())?;
    let input = Schema::of::<G::Input>(&Hints::new())?;
    let event = Schema::of::<G::Event>(&Hints::new())?;
    let text = serde_json::to_vec(&[&rules, &state, &input, &event]);
    Ok((rules, xxhash_rust::xxh3::xxh3_64(&text.expect("headers store schemas as JSON too"))))
}
