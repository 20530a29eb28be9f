//! What the keys of a line mean, under the names that games give them.

use std::collections::BTreeSet;

use retick::internal::schema::{Json, printable};
use serde::Serialize;

/// How many keys of each sort a summary names.
const MAX_NAMED: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Key {
    /// With its rank. Of several on a line the lowest counts, and the others are fields.
    Tick(u8),
    State,
    Inputs,
    /// That of the machine's own player.
    Input,
    Peer,
    Guessed,
    Confirmed,
    Checksum,
    Load,
    Snapshot,
    NewRound,
    Mark,
    Exact,
    /// What a logging library adds. Machines differ in it.
    Stamp,
    /// The same if it stands beside a `state`. Without one it may be the game's own.
    StampBesideState,
}

impl Key {
    /// Letter case and punctuation make no difference: C# writes `NewRound`.
    pub(super) fn of(name: &[u8]) -> Option<Self> {
        let (mut plain, mut length) = ([0; 16], 0);
        for byte in name.iter().filter(|byte| !b"_-@ ".contains(byte)) {
            *plain.get_mut(length)? = byte.to_ascii_lowercase();
            length += 1;
        }
        Some(match &plain[..length] {
            b"tick" => Self::Tick(0),
            b"tic" | b"tickid" | b"ticknumber" | b"tickindex" | b"tickcount" => Self::Tick(1),
            b"frame" => Self::Tick(2),
            b"frameid" | b"framenumber" | b"frameindex" | b"framecount" => Self::Tick(3),
            b"step" => Self::Tick(4),
            b"turn" => Self::Tick(5),
            b"state" => Self::State,
            b"inputs" => Self::Inputs,
            b"input" => Self::Input,
            b"peer" | b"peerid" | b"machine" => Self::Peer,
            b"guessed" | b"predicted" => Self::Guessed,
            b"confirmed" => Self::Confirmed,
            b"checksum" | b"crc" | b"crc32" | b"hash" | b"statehash" => Self::Checksum,
            b"load" | b"loaded" => Self::Load,
            b"snapshot" => Self::Snapshot,
            b"newround" => Self::NewRound,
            b"mark" => Self::Mark,
            b"exact" => Self::Exact,
            b"timestamp" | b"ts" | b"datetime" | b"utc" | b"walltime" | b"realtime" | b"pid"
            | b"hostname" => Self::Stamp,
            b"time" | b"date" | b"now" | b"t" | b"ms" | b"timems" | b"elapsed" | b"fps"
            | b"ping" | b"rtt" | b"host" | b"thread" => Self::StampBesideState,
            _ => return None,
        })
    }

    /// Whether it can mean that with this `value`. If not, it is a field like any other.
    pub(super) fn takes(self, value: &Json<'_>) -> bool {
        use Json::{Bool, List, Null, Number, Text};
        match self {
            Self::Tick(0) | Self::State | Self::Inputs | Self::Input => true,
            Self::Tick(_) => whole_number(value).is_some(),
            Self::Peer | Self::Checksum => matches!(value, Number(..) | Text(_) | Null),
            Self::Guessed => matches!(value, Bool(_) | List(_) | Null),
            Self::Confirmed => matches!(value, Bool(_) | Null) || whole_number(value).is_some(),
            Self::Load | Self::Snapshot | Self::NewRound | Self::Exact => matches!(value, Bool(_)),
            Self::Mark => matches!(value, Text(_) | Null),
            Self::Stamp | Self::StampBesideState => false,
        }
    }

    /// Whether `text` has the quoted name of a tick, and so was meant for a line of the game's log.
    pub(super) fn has_tick(text: &[u8]) -> bool {
        let mut keys = text.split(|byte| b"\"'".contains(byte)).filter_map(Self::of);
        keys.any(|key| matches!(key, Self::Tick(_)))
    }
}

/// Some engines have only floats, and some loggers quote every value.
pub(super) fn whole_number(value: &Json<'_>) -> Option<i64> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
    (number.fract() == 0.0 && number.abs() < 1e15).then_some(number as i64)
}

/// The first few of some keys.
#[derive(Debug, Default, Serialize)]
pub(super) struct KeyNames(BTreeSet<String>);

impl KeyNames {
    pub(super) fn add(&mut self, key: &str) {
        if self.0.len() < MAX_NAMED && !self.0.contains(key) {
            self.0.insert(key.chars().take(64).collect());
        }
    }

    /// Such as `` `a`, `b` ``, safe to print. None if there are none.
    pub(super) fn listed(&self) -> Option<String> {
        let names: Vec<_> = self.0.iter().map(|key| format!("`{}`", printable(key))).collect();
        let more = if names.len() == MAX_NAMED { " and perhaps more" } else { "" };
        (!names.is_empty()).then(|| names.join(", ") + more)
    }
}
