//! `retick export`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufWriter, Write};
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;

use anyhow::bail;
use retick::cli::{Status, delivered, progress};
use retick::internal::analysis::{Fate, Track, chunks_to_read, no_such_ticks};
use retick::internal::replay::{
    self, Chunk, Header, MarkKind, Peer, Snapshot, Timeline, Version, VersionId,
};
use retick::internal::schema::{Flat, Schema, StateHash, Value};
use retick::internal::sim::{Commands, Envelope, Origin, Scope};
use retick::{InputSeq, PlayerId, Tick};
use serde::Serialize;

use super::{Outcome, open, tick_range, timeline};

#[derive(clap::Args)]
pub(super) struct Export {
    /// The replays of one match
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only this machine. By default each in turn
    #[arg(long, value_name = "NAME")]
    peer: Option<Peer>,
    /// Only these ticks: from A up to, but without, B
    #[arg(long, value_name = "A..B", value_parser = tick_range)]
    ticks: Option<Range<Tick>>,
    /// Print fixed-point numbers and angles as their integer bits
    #[arg(long)]
    raw: bool,
    /// Print every simulation of a tick, and not only the last
    #[arg(long)]
    all_versions: bool,
    /// Changes nothing: the lines are always JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Line {
    peer: Peer,
    tick: Tick,
    /// Absent for a step that never returned.
    hash: Option<StateHash>,
    /// Absent for a snapshot.
    version: Option<VersionId>,
    fate: &'static str,
    /// Absent where the whole state was simulated.
    predicted: Option<Vec<String>>,
    joins: Vec<PlayerId>,
    leaves: Vec<PlayerId>,
    inputs: Vec<Input>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    messages: Vec<Envelope>,
    events: Vec<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<Note>,
    state: Option<Value>,
}

/// Something that a file holds besides its steps.
#[derive(Serialize)]
struct Note {
    tick: Tick,
    #[serde(flatten)]
    what: Noted,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Noted {
    /// A server sent it to all, or a client received it.
    Message(Envelope),
    /// One of the server's events, as a client was told of it.
    Heard(Value),
    Bookmark(String),
    Warning(String),
    Name {
        player: PlayerId,
        text: String,
    },
}

#[derive(Serialize)]
struct Input {
    player: PlayerId,
    seq: InputSeq,
    origin: Origin,
    view: Option<f64>,
    input: Value,
}

impl Export {
    pub(super) fn run(self) -> Outcome {
        let replay = open(&self.paths)?;
        let timelines = match self.peer {
            Some(peer) => std::slice::from_ref(timeline(&replay, peer)?),
            None => replay.timelines(),
        };
        let asked = self.ticks.clone().unwrap_or(Tick(0)..Tick(u32::MAX));
        let ticks = asked.start..=asked.end - 1;
        let within =
            |it: &Timeline| it.chunks_within(ticks.clone()).filter(|_| !asked.is_empty()).count();
        let total = timelines.iter().map(within).sum();
        if total == 0 && self.ticks.is_some() {
            bail!(no_such_ticks(&replay, &format!("ticks {}..{}", asked.start, asked.end)));
        }
        // On a terminal the lines are their own sign of progress.
        let bar = (!io::IsTerminal::is_terminal(&io::stdout()))
            .then(|| progress("Exporting", Some(total)));

        let mut out = BufWriter::new(io::stdout().lock());
        for timeline in timelines.iter().filter(|timeline| within(timeline) > 0) {
            let mut write = |line: Line| {
                let mut text = serde_json::to_vec(&line)?;
                text.push(b'\n');
                delivered(out.write_all(&text))
            };
            // A note goes on the first line from its tick on, or else on the last, which is held back.
            let (mut notes, mut held, mut names) = (Vec::new(), None::<Line>, BTreeSet::new());
            let (track, mut entries) = (Track::new(timeline), BTreeMap::new());
            for (position, next) in chunks_to_read(timeline, &ticks) {
                let chunk = timeline.chunk(position)?;
                notes.extend(self.notes(timeline.header(), &chunk, &ticks, &mut names));
                notes.sort_by_key(|note| note.tick);
                self.add_entries(timeline.header(), chunk, &ticks, &mut entries);
                bar.iter().for_each(|bar| bar.inc(1));
                let later = entries.split_off(&(next, None));
                let settled = std::mem::replace(&mut entries, later);
                let ends = settled.keys().next().zip(settled.keys().next_back());
                let Some(((first, _), (last, _))) = ends else { continue };
                let attempts = track.attempts(*first..=*last)?;
                let fates: BTreeMap<_, _> = attempts.iter().map(|it| (it.id, it.fate)).collect();
                for entry in settled.into_values() {
                    let mut line = self.line(timeline.header(), entry, &fates);
                    let due = notes.partition_point(|note| note.tick <= line.tick);
                    line.notes.extend(notes.drain(..due));
                    if !held.replace(line).map_or(Ok(true), &mut write)? {
                        return Ok(Status::Success);
                    }
                }
            }
            if let Some(mut last) = held {
                last.notes.append(&mut notes);
                write(last)?;
            }
        }
        delivered(out.flush())?;
        Ok(Status::Success)
    }

    fn value(&self, schema: &Schema, flat: &Flat) -> Value {
        if self.raw { schema.value(flat).raw() } else { schema.value(flat) }
    }

    /// Each chunk repeats the names, so `names` has those told already.
    fn notes(
        &self,
        header: &Header,
        chunk: &Chunk,
        ticks: &RangeInclusive<Tick>,
        names: &mut BTreeSet<(PlayerId, String)>,
    ) -> Vec<Note> {
        let (mut notes, first) = (Vec::new(), chunk.ticks().map_or(Tick(0), |all| *all.start()));
        let mut note =
            |tick, what| notes.extend(ticks.contains(&tick).then_some(Note { tick, what }));
        for name in chunk.names.iter().filter(|it| names.insert((it.player, it.text.clone()))) {
            let (player, text) = (name.player, name.text.clone());
            note(first.max(*ticks.start()), Noted::Name { player, text });
        }
        chunk.messages.iter().for_each(|it| note(it.tick, Noted::Message(it.message.clone())));
        for heard in &chunk.heard {
            note(heard.tick, Noted::Heard(self.value(&header.event, &heard.event.what)));
        }
        for mark in &chunk.marks {
            match mark.kind {
                MarkKind::Bookmark => note(mark.tick, Noted::Bookmark(mark.text.clone())),
                _ => note(mark.tick, Noted::Warning(mark.text.clone())),
            }
        }
        notes
    }

    /// `entries` are by tick, and within a tick in the order that they ran.
    fn add_entries(
        &self,
        header: &Header,
        chunk: Chunk,
        ticks: &RangeInclusive<Tick>,
        entries: &mut BTreeMap<(Tick, Option<VersionId>), Entry>,
    ) {
        // Other snapshots are the server's states again, or the lead-in of a clip.
        let has_own_snapshots =
            header.imported || header.shared && matches!(header.peer, Peer::Client(_));
        for Snapshot { tick, state } in chunk.snapshots {
            if ticks.contains(&tick) && (has_own_snapshots || tick == Tick(0)) {
                let outcome = Some(replay::Outcome::new(state, Vec::new(), Vec::new()));
                let given = Version { outcome, ..Version::new(tick, Commands::default()) };
                entries.entry((tick, None)).or_insert((None, given));
            }
        }
        for version in chunk.versions.into_iter().filter(|it| ticks.contains(&it.tick)) {
            let key = (version.tick, self.all_versions.then_some(version.id));
            entries.insert(key, (Some(version.id), version));
        }
    }

    fn line(&self, header: &Header, entry: Entry, fates: &BTreeMap<VersionId, Fate>) -> Line {
        let (id, Version { tick, scope, commands, outcome, .. }) = entry;
        let state = outcome.as_ref().map(|outcome| &outcome.state);
        let events = outcome.iter().flat_map(|outcome| &outcome.events);
        let inputs = commands.inputs.iter().map(|command| Input {
            player: command.player,
            seq: command.seq,
            origin: command.origin,
            view: command.view.map(|view| view.to_f64()),
            input: self.value(&header.input, &command.input),
        });
        let predicted = state.filter(|_| scope != Scope::All).map(|state| {
            let entities = header.state.entities(state).into_iter();
            let own = entities.filter(|(entity, _)| scope.contains(*entity));
            own.map(|(_, path)| path.to_string()).collect()
        });
        let fate = |id: VersionId| fates.get(&id).copied().unwrap_or(Fate::Pending);
        Line {
            peer: header.peer,
            tick,
            hash: state.map(|state| header.state.hash(state)),
            version: id,
            fate: id.map_or(Fate::Confirmed, fate).name(),
            predicted,
            inputs: inputs.collect(),
            joins: commands.joins,
            leaves: commands.leaves,
            messages: commands.messages,
            events: events.map(|event| self.value(&header.event, &event.what)).collect(),
            notes: Vec::new(),
            state: state.map(|state| self.value(&header.state, state)),
        }
    }
}

/// A step with its id, or a snapshot as a step that has neither an id nor commands.
type Entry = (Option<VersionId>, Version);
