//! `retick export`.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;

use retick::analysis::{Fate, Track};
use retick::replay::{Header, Peer, ReplayError, Timeline, Version, VersionId};
use retick::schema::{Flat, Schema, StateHash, Value};
use retick::sim::{Origin, Scope};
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
    messages: Vec<retick::sim::Envelope>,
    events: Vec<Value>,
    state: Option<Value>,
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
            let mut track = Track::new(timeline);
            for ticks in stretches {
                for entry in self.entries(&mut track, ticks)? {
                    let mut text = serde_json::to_vec(&self.line(timeline.header(), entry))?;
                    text.push(b'\n');
                    if !output::delivered(out.write_all(&text))? {
                        return Ok(Status::Success);
                    }
                }
                bar.iter().for_each(|bar| bar.inc(1));
            }
        }
        output::delivered(out.flush())?;
        Ok(Status::Success)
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
        let value = |schema: &Schema, flat: &Flat| match schema.value(flat) {
            value if self.raw => value.raw(),
            value => value,
        };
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
