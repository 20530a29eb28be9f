//! A chunk as bytes, before compression: a table for each kind of record.
//!
//! Each table is its kind, its length and its bytes. Kinds ascend, empty tables
//! are left out, and a reader skips the kinds that it does not know.

use std::sync::LazyLock;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::bytes::{Bytes, Malformed, put, put_slice};
use super::header::MAX_TEXT_BYTES;
use super::table::{self, Budget, Encoder};
use super::{
    Check, Chunk, Header, Heard, Mark, Name, Outcome, Queues, Rewind, Screen, Snapshot, Traffic,
    Version,
};
use crate::schema::{Flat, Hints, Schema, SchemaError};
use crate::sim::{Event, Scope, Touch};

/// How many numbers a chunk may unfold to.
const MAX_CHUNK_WORDS: usize = 1 << 24;

/// The tables whose rows are the game's states: one for each snapshot, and for each outcome.
const SNAPSHOT_STATES: u64 = 2;
const OUTCOME_STATES: u64 = 5;

/// A type whose values are the rows of a table.
trait Row: Serialize + DeserializeOwned {
    const KIND: u64;

    fn schema() -> &'static Schema;
}

macro_rules! rows {
    ($($kind:literal $type:ty $(, by $id:literal)?;)+) => {$(
        impl Row for $type {
            const KIND: u64 = $kind;

            fn schema() -> &'static Schema {
                static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
                    Schema::of::<$type>(&Hints::new()$(.id($id))?).expect("our own types describe")
                });
                &SCHEMA
            }
        }
    )+};
}

rows! {
    1 Snapshot;
    3 Version, by "commands.inputs[].player";
    4 OutcomeRow;
    6 EventRow;
    7 Check;
    8 Screen, by "projectiles[].shot";
    9 Queues, by "players[].player";
    10 Rewind;
    11 Traffic;
    12 Mark;
    13 Heard;
    14 Name;
}

#[derive(Serialize, Deserialize)]
struct OutcomeRow {
    /// The position of its version in the chunk.
    version: u32,
    /// Whether its state leaves out the entities that are as in the version's snapshot.
    is_overlay: bool,
    touches: Vec<Touch>,
}

#[derive(Serialize, Deserialize)]
struct EventRow {
    version: u32,
    event: Event<Flat>,
}

pub(super) fn encode(header: &Header, chunk: &Chunk) -> Result<Vec<u8>, SchemaError> {
    let mut snapshot_states = Encoder::new(&header.state);
    chunk.snapshots.iter().for_each(|snapshot| snapshot_states.push(snapshot.state.words()));

    let (mut outcomes, mut events) = (Vec::new(), Vec::new());
    let mut outcome_states = Encoder::new(&header.state);
    for (version, record) in (0..).zip(&chunk.versions) {
        let Some(outcome) = &record.outcome else { continue };
        let overlay = overlay(&header.state, chunk, record, &outcome.state);
        outcome_states.push(overlay.as_ref().unwrap_or(&outcome.state).words());
        let touches = outcome.touches.clone();
        outcomes.push(OutcomeRow { version, is_overlay: overlay.is_some(), touches });
        events.extend(outcome.events.iter().map(|e| EventRow { version, event: e.clone() }));
    }

    let mut out = Vec::new();
    put_rows(&mut out, &chunk.snapshots)?;
    put_table(&mut out, SNAPSHOT_STATES, snapshot_states);
    put_rows(&mut out, &chunk.versions)?;
    put_rows(&mut out, &outcomes)?;
    put_table(&mut out, OUTCOME_STATES, outcome_states);
    put_rows(&mut out, &events)?;
    put_rows(&mut out, &chunk.checks)?;
    put_rows(&mut out, &chunk.screens)?;
    put_rows(&mut out, &chunk.queues)?;
    put_rows(&mut out, &chunk.rewinds)?;
    put_rows(&mut out, &chunk.traffic)?;
    put_rows(&mut out, &chunk.marks)?;
    put_rows(&mut out, &chunk.heard)?;
    put_rows(&mut out, &chunk.names)?;
    Ok(out)
}

/// The predicted entities alone, if they and the snapshot give the state back exactly.
fn overlay(schema: &Schema, chunk: &Chunk, version: &Version, state: &Flat) -> Option<Flat> {
    let base = chunk.snapshot(version.snapshot.filter(|_| version.scope != Scope::All)?)?;
    let overlay = schema.extract(state, base, &version.scope);
    (schema.complete(&overlay, base, &version.scope) == *state).then_some(overlay)
}

fn put_rows<T: Row>(out: &mut Vec<u8>, rows: &[T]) -> Result<(), SchemaError> {
    let (mut encoder, mut words) = (Encoder::new(T::schema()), Vec::new());
    for row in rows {
        T::schema().flatten_into(row, &mut words)?;
        encoder.push(&words);
    }
    put_table(out, T::KIND, encoder);
    Ok(())
}

fn put_table(out: &mut Vec<u8>, kind: u64, table: Encoder<'_>) {
    if !table.is_empty() {
        put(out, kind);
        put_slice(out, &table.finish());
    }
}

struct Tables<'a> {
    found: Vec<(u64, &'a [u8])>,
    budget: Budget,
}

impl Tables<'_> {
    fn read<T>(
        &mut self,
        kind: u64,
        schema: &Schema,
        convert: impl Fn(&[i64]) -> Result<T, SchemaError>,
    ) -> Result<Vec<T>, Malformed> {
        let mut rows = Vec::new();
        if let Some(&(_, bytes)) = self.found.iter().find(|(found, _)| *found == kind) {
            table::decode(Bytes(bytes), &mut self.budget, |words| {
                schema.check(words)?;
                rows.push(convert(words)?);
                Ok(())
            })?;
        }
        Ok(rows)
    }

    fn rows<T: Row>(&mut self) -> Result<Vec<T>, Malformed> {
        self.read(T::KIND, T::schema(), |words| T::schema().restore_words(words))
    }

    fn states(&mut self, kind: u64, schema: &Schema, count: usize) -> Result<Vec<Flat>, Malformed> {
        let states = self.read(kind, schema, |words| Ok(Flat::from(words)))?;
        if states.len() == count { Ok(states) } else { Err("states are missing".into()) }
    }
}

pub(super) fn decode(header: &Header, bytes: &[u8]) -> Result<Chunk, Malformed> {
    let mut tables = Tables { found: Vec::new(), budget: Budget(MAX_CHUNK_WORDS) };
    let mut bytes = Bytes(bytes);
    while !bytes.0.is_empty() {
        tables.budget.spend(1024)?;
        tables.found.push((bytes.unsigned()?, bytes.slice()?.0));
    }
    let mut chunk = Chunk {
        snapshots: tables.rows()?,
        versions: tables.rows()?,
        checks: tables.rows()?,
        screens: tables.rows()?,
        queues: tables.rows()?,
        rewinds: tables.rows()?,
        traffic: tables.rows()?,
        marks: tables.rows()?,
        heard: tables.rows()?,
        names: tables.rows()?,
    };
    let states = tables.states(SNAPSHOT_STATES, &header.state, chunk.snapshots.len())?;
    chunk.snapshots.iter_mut().zip(states).for_each(|(snapshot, state)| snapshot.state = state);
    attach_outcomes(header, &mut tables, &mut chunk)?;
    validate(header, &chunk)?;
    Ok(chunk)
}

fn attach_outcomes(
    header: &Header,
    tables: &mut Tables<'_>,
    chunk: &mut Chunk,
) -> Result<(), Malformed> {
    let outcomes: Vec<OutcomeRow> = tables.rows()?;
    let states = tables.states(OUTCOME_STATES, &header.state, outcomes.len())?;
    for (row, mut state) in outcomes.into_iter().zip(states) {
        let position = row.version as usize;
        let version = chunk.versions.get(position).ok_or("an outcome has no step")?;
        if row.is_overlay {
            let base = version.snapshot.and_then(|tick| chunk.snapshot(tick));
            let base = base.ok_or("a prediction has no snapshot")?;
            tables.budget.spend(base.words().len())?;
            state = header.state.complete(&state, base, &version.scope);
            header.state.check(state.words())?;
        }
        chunk.versions[position].outcome =
            Some(Outcome { state, events: Vec::new(), touches: row.touches });
    }
    for EventRow { version, event } in tables.rows()? {
        header.event.check(event.what.words())?;
        let version = chunk.versions.get_mut(version as usize);
        version.and_then(|v| v.outcome.as_mut()).ok_or("an event has no step")?.events.push(event);
    }
    Ok(())
}

/// What the rest of the engine relies on, beyond each row's shape.
fn validate(header: &Header, chunk: &Chunk) -> Result<(), Malformed> {
    let commands = chunk.versions.iter().flat_map(|version| &version.commands.inputs);
    let inputs = commands.map(|command| &command.input);
    for input in inputs.chain(chunk.screens.iter().map(|screen| &screen.input)) {
        header.input.check(input.words())?;
    }
    for heard in &chunk.heard {
        header.event.check(heard.event.what.words())?;
    }
    if !chunk.snapshots.is_sorted_by(|a, b| a.tick < b.tick)
        || !chunk.checks.is_sorted_by(|a, b| a.tick < b.tick)
        || !chunk.versions.is_sorted_by(|a, b| a.id < b.id)
    {
        return Err("its records are out of order".into());
    }
    if chunk.marks.iter().any(|mark| mark.text.len() > MAX_TEXT_BYTES) {
        return Err(Malformed(format!("a bookmark may have {MAX_TEXT_BYTES} bytes")));
    }
    if chunk.names.iter().any(|name| name.text.len() > Name::MAX_BYTES) {
        return Err(Malformed(format!("a player's name may have {} bytes", Name::MAX_BYTES)));
    }
    Ok(())
}
