//! `retick export`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufWriter, Write};
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;

use retick::internal::analysis::{Fate, Track};
use retick::internal::replay::{Header, MarkKind, Peer, ReplayError, Timeline, Version, VersionId};
use retick::internal::schema::{Flat, Schema, StateHash, Value};
use retick::internal::sim::{Envelope, Origin, Scope};
use retick::{InputSeq, PlayerId, Tick};
use serde::Serialize;

use super::output::{self, Status};
use super::{Outcome, no_such_ticks, open, tick_range, timeline};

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
    fate: Fate,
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
        let work: Vec<_> = timelines.iter().map(|t| (t, stretches(t, &asked))).collect();
        let total = work.iter().map(|(_, stretches)| stretches.len()).sum();
        if total == 0 && self.ticks.is_some() {
            return Err(no_such_ticks(&replay, &format!("ticks {}..{}", asked.start, asked.end)));
        }
        // On a terminal the lines are their own sign of progress.
        let bar = (!io::IsTerminal::is_terminal(&io::stdout()))
            .then(|| output::progress("Exporting", Some(total)));

        let mut out = BufWriter::new(io::stdout().lock());
        for (timeline, stretches) in work {
            let (mut track, mut names) = (Track::new(timeline), BTreeSet::new());
            let mut write = |line: Line| {
                let mut text = serde_json::to_vec(&line)?;
                text.push(b'\n');
                output::delivered(out.write_all(&text))
            };
            // A note goes on the first line from its tick on, or else on the last, which is held back.
            let (mut notes, mut held) = (Vec::new(), None::<Line>);
            for ticks in stretches {
                notes.extend(self.notes(&mut track, &ticks, &mut names)?);
                for entry in self.entries(&mut track, ticks)? {
                    let mut line = self.line(timeline.header(), entry);
                    let due = notes.partition_point(|note| note.tick <= line.tick);
                    line.notes.extend(notes.drain(..due));
                    if !held.replace(line).map_or(Ok(true), &mut write)? {
                        return Ok(Status::Success);
                    }
                }
                bar.iter().for_each(|bar| bar.inc(1));
            }
            if let Some(mut last) = held {
                last.notes.append(&mut notes);
                write(last)?;
            }
        }
        output::delivered(out.flush())?;
        Ok(Status::Success)
    }

    fn value(&self, schema: &Schema, flat: &Flat) -> Value {
        if self.raw { schema.value(flat).raw() } else { schema.value(flat) }
    }

    /// In the order of their ticks. Each chunk repeats the names, so `names` has those told already.
    fn notes(
        &self,
        track: &mut Track,
        ticks: &RangeInclusive<Tick>,
        names: &mut BTreeSet<(PlayerId, String)>,
    ) -> Result<Vec<Note>, ReplayError> {
        let (timeline, mut notes) = (track.timeline().clone(), Vec::new());
        for position in timeline.chunks_within(ticks.clone()) {
            let chunk = track.chunk(position)?;
            let mut note = |tick, what| notes.push(Note { tick, what });
            for name in chunk.names.iter().filter(|it| names.insert((it.player, it.text.clone()))) {
                note(*ticks.start(), Noted::Name { player: name.player, text: name.text.clone() });
            }
            chunk.messages.iter().for_each(|it| note(it.tick, Noted::Message(it.message.clone())));
            for heard in &chunk.heard {
                note(
                    heard.tick,
                    Noted::Heard(self.value(&timeline.header().event, &heard.event.what)),
                );
            }
            for mark in &chunk.marks {
                match mark.kind {
                    MarkKind::Bookmark => note(mark.tick, Noted::Bookmark(mark.text.clone())),
                    _ => note(mark.tick, Noted::Warning(mark.text.clone())),
                }
            }
        }
        notes.retain(|note| ticks.contains(&note.tick));
        notes.sort_by_key(|note| note.tick);
        Ok(notes)
    }

    /// By tick, and within a tick in the order that they ran.
    fn entries(
        &self,
        track: &mut Track,
        ticks: RangeInclusive<Tick>,
    ) -> Result<Vec<Entry>, ReplayError> {
        let fates = track.attempts(ticks.clone())?.into_iter().map(|a| (a.id, a.fate));
        let fates: BTreeMap<_, _> = fates.collect();
        // Other snapshots are the server's states again, or the lead-in of a clip.
        let header = track.timeline().header();
        let has_own_snapshots =
            header.imported || header.shared && matches!(header.peer, Peer::Client(_));
        let mut entries = BTreeMap::new();
        track.find((*ticks.start(), *ticks.end()), |chunk| {
            for given in chunk.snapshots.iter().filter(|s| ticks.contains(&s.tick)) {
                if has_own_snapshots || given.tick == Tick(0) {
                    entries
                        .insert((given.tick, None), Entry::Given(given.tick, given.state.clone()));
                }
            }
            for version in &chunk.versions {
                if let Some(&fate) = fates.get(&version.id) {
                    let entry = Entry::Stepped(Box::new(version.clone()), fate);
                    entries.insert((version.tick, Some(version.id)), entry);
                }
            }
            None::<()>
        })?;
        if self.all_versions {
            return Ok(entries.into_values().collect());
        }
        let last: BTreeMap<_, _> = entries.into_iter().map(|((tick, _), e)| (tick, e)).collect();
        Ok(last.into_values().collect())
    }

    fn line(&self, header: &Header, entry: Entry) -> Line {
        let value = |schema: &Schema, flat: &Flat| self.value(schema, flat);
        let of_state = |tick, state: Option<&Flat>| Line {
            peer: header.peer,
            tick,
            hash: state.map(|state| header.state.hash(state)),
            version: None,
            fate: Fate::Confirmed,
            predicted: None,
            joins: Vec::new(),
            leaves: Vec::new(),
            inputs: Vec::new(),
            messages: Vec::new(),
            events: Vec::new(),
            notes: Vec::new(),
            state: state.map(|state| value(&header.state, state)),
        };
        let (version, fate) = match entry {
            Entry::Given(tick, state) => return of_state(tick, Some(&state)),
            Entry::Stepped(version, fate) => (version, fate),
        };
        let inputs = version.commands.inputs.iter().map(|command| Input {
            player: command.player,
            seq: command.seq,
            origin: command.origin,
            view: command.view.map(|view| view.to_f64()),
            input: value(&header.input, &command.input),
        });
        let events = version.outcome.iter().flat_map(|outcome| &outcome.events);
        let predicted = version.state().filter(|_| version.scope != Scope::All).map(|state| {
            let entities = header.state.entities(state).into_iter();
            let own = entities.filter(|(entity, _)| version.scope.contains(*entity));
            own.map(|(_, path)| path.to_string()).collect()
        });
        Line {
            version: Some(version.id),
            fate,
            predicted,
            joins: version.commands.joins.clone(),
            leaves: version.commands.leaves.clone(),
            inputs: inputs.collect(),
            messages: version.commands.messages.clone(),
            events: events.map(|event| value(&header.event, &event.what)).collect(),
            ..of_state(version.tick, version.state())
        }
    }
}

enum Entry {
    Given(Tick, Flat),
    Stepped(Box<Version>, Fate),
}

/// The recorded ticks among those asked for, in ascending stretches of about a chunk.
fn stretches(timeline: &Timeline, asked: &Range<Tick>) -> Vec<RangeInclusive<Tick>> {
    let mut chunks: Vec<_> = timeline.chunk_ticks().map(RangeInclusive::into_inner).collect();
    chunks.sort_unstable();
    let mut next = asked.start;
    let stretch = |(first, last): (Tick, Tick)| {
        let ticks = first.max(next)..=last.min(asked.end - 1);
        next = next.max(*ticks.end() + 1);
        (!ticks.is_empty()).then_some(ticks)
    };
    chunks.into_iter().filter_map(stretch).collect()
}
