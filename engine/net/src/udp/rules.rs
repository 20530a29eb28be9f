//! Gets the game's rules and map from a server to a client, in numbered parts.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::MatchError;
use super::message::{self, PART_BYTES, Part};
use crate::replay::{Header, MatchId, Peer};
use crate::schema::{Flat, Hints, Schema};
use crate::sim::Simulation;

const MAX_PARTS: u32 = 1024;
const MAX_BYTES: usize = PART_BYTES * MAX_PARTS as usize;
/// How many parts answer one request.
const WINDOW: u32 = 32;

/// The server's end.
pub(super) struct RulesUpload(Vec<u8>);

impl RulesUpload {
    pub(super) fn new(header: &Header) -> Result<Self, MatchError> {
        let bytes =
            message::encode(&(header.fingerprint(), header.rules.as_ref().map(|(_, rules)| rules)));
        if bytes.len() > MAX_BYTES {
            return Err(MatchError::Setting(format!(
                "the game's rules are larger than {MAX_BYTES} bytes"
            )));
        }
        Ok(Self(bytes))
    }

    pub(super) fn window(&self, first: u32) -> impl Iterator<Item = Part<'_>> {
        Part::split(&self.0).skip(first as usize).take(WINDOW as usize)
    }
}

/// The client's end.
#[derive(Default)]
pub(super) struct RulesDownload {
    parts: BTreeMap<u32, Vec<u8>>,
    count: Option<u32>,
}

impl RulesDownload {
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

    pub(super) fn finish<G: Simulation>(self) -> Result<Arc<G>, MatchError> {
        let schema = Schema::of::<G>(&Hints::new())?;
        let bytes: Vec<u8> = self.parts.into_values().flatten().collect();
        let Some((theirs, Some(rules))) = message::decode::<(u64, Option<Flat>)>(&bytes) else {
            return Err(MatchError::other_build());
        };
        let game = schema.check(rules.words()).and_then(|()| schema.restore(&rules));
        let game = Arc::new(game.map_err(|_| MatchError::other_build())?);
        let own = Header::new::<G>(Arc::clone(&game), MatchId(0), Peer::Server, 1)?;
        if own.fingerprint() == theirs { Ok(game) } else { Err(MatchError::other_build()) }
    }
}
