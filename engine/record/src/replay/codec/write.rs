//! Codes each record of one chunk as it comes.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::echo::Context;
use crate::replay::bytes::{Budget, MAX_CHUNK_WORDS, Malformed, charge};
use crate::replay::kind::Kind;
use crate::replay::layouts::{self, Attached, OutcomeForm, OutcomeRow, Row, VersionRow};
use crate::replay::stream::StreamWriter;
use crate::replay::{
    Chunk, Header, Heard, Mode, Name, Outcome, Peer, Queues, Record, Reloaded, Rewind, Snapshot,
    Source, Version, Written,
};
use crate::schema::{self, Buffer, Flat, Schema};
use crate::sim::{Checkpoint, Command, Event, Scope, Site, Tick};

type Done = Result<(), Malformed>;

/// The stream that takes the rows, and room to make one in.
struct Tables {
    stream: StreamWriter,
    /// How many rows of each kind the chunk has.
    counts: [u32; Kind::COUNT],
    /// What a reader would have left of its limit, so that no chunk is written which it refuses.
    budget: Budget,
    row: Buffer,
}

impl Tables {
    fn len(&self, kind: Kind) -> u32 {
        self.counts[kind as usize - 1]
    }

    #[inline]
    fn put_value(&mut self, kind: Kind, series: u8, value: schema::FlatRef<'_>) -> Done {
        self.counts[kind as usize - 1] += 1;
        self.budget.spend(charge([value.words.len(), value.bytes.len()]))?;
        self.stream.put(kind.series(series), value)
    }

    /// Adds the row that `fill` makes.
    #[inline]
    fn put(&mut self, kind: Kind, series: u8, fill: impl FnOnce(&mut Vec<i64>)) -> Done {
        let mut words = std::mem::take(&mut self.row.words);
        words.clear();
        fill(&mut words);
        let done = self.put_value(kind, series, schema::FlatRef::of(&words));
        self.row.words = words;
        done
    }

    fn put_row<T: Row>(&mut self, value: &T) -> Done {
        T::schema().flatten_into(value, &mut self.row)?;
        self.counts[T::KIND as usize - 1] += 1;
        self.budget.spend(charge([self.row.words.len(), 0]))?;
        self.stream.put(T::KIND.series(0), self.row.stored())
    }

    /// Gives `key` the next of `numbers` and adds its `row`, unless the chunk has it already.
    fn intern<K: Clone + Ord>(
        &mut self,
        numbers: &mut BTreeMap<K, i64>,
        key: &K,
        row: &impl Row,
    ) -> Done {
        if numbers.contains_key(key) {
            return Ok(());
        }
        numbers.insert(key.clone(), numbers.len() as i64);
        self.put_row(row)
    }
}

/// A larger state is not held on to for the sake of a repeat.
const MAX_REPEATABLE_WORDS: usize = 1 << 14;
/// No rollback is deeper.
const REPEATABLE_TICKS: usize = 128;

/// A sync test runs each tick many times over, and sparse saving some. Those are stored once.
#[derive(Clone, Default)]
struct Repeatable {
    /// Its row among the versions.
    row: u32,
    commands: Vec<Command<Flat>>,
    outcome: Option<Outcome>,
}

fn repeatable(all: &mut [Repeatable], tick: Tick) -> Option<&mut Repeatable> {
    all.get_mut(tick.0 as usize % REPEATABLE_TICKS)
}

/// One chunk after another.
pub(in crate::replay) struct Encoder {
    state: Schema,
    is_event_an_enum: bool,
    is_client: bool,
    is_peer: bool,
    tables: Tables,
    ticks: Option<(Tick, Tick)>,
    /// Only a client's have their states here.
    snapshots: Vec<Snapshot>,
    /// The last of each, whose memory the next reuses.
    version: VersionRow,
    outcome: OutcomeRow,
    is_in_step: bool,
    /// The last outcome's state, if events may echo it.
    earlier: Flat,
    event: Buffer,
    /// The number of each checkpoint's site in this chunk.
    sites: BTreeMap<Arc<Site>, i64>,
    /// The same for the sources of writes.
    sources: BTreeMap<Source, i64>,
    /// By tick, the steps that may be run again with the same result. It is empty until a peer
    /// first goes back.
    repeatable: Vec<Repeatable>,
}

impl Encoder {
    pub(in crate::replay) fn new(header: &Header, stream: StreamWriter) -> Self {
        let budget = Budget(MAX_CHUNK_WORDS);
        let tables = Tables { stream, counts: [0; Kind::COUNT], budget, row: Buffer::default() };
        Self {
            state: header.state.clone(),
            is_event_an_enum: header.event.is_enum(),
            is_client: matches!(header.peer, Peer::Client(_)),
            is_peer: header.mode() == Mode::P2p,
            tables,
            ticks: None,
            snapshots: Vec::new(),
            version: VersionRow::default(),
            outcome: OutcomeRow::default(),
            is_in_step: false,
            earlier: Flat::default(),
            event: Buffer::default(),
            sites: BTreeMap::new(),
            sources: BTreeMap::new(),
            repeatable: Vec::new(),
        }
    }

    pub(in crate::replay) fn stream(&mut self) -> &mut StreamWriter {
        &mut self.tables.stream
    }

    /// Takes all of `chunk`, each snapshot before the steps that follow it.
    pub(in crate::replay) fn chunk(&mut self, chunk: &Chunk) -> Done {
        self.ticks = chunk.ticks().map(RangeInclusive::into_inner);
        let mut snapshots = chunk.snapshots.iter().peekable();
        for version in &chunk.versions {
            let is_due = |given: &&Snapshot| {
                given.tick < version.tick || Some(given.tick) <= version.snapshot
            };
            std::iter::from_fn(|| snapshots.next_if(is_due))
                .try_for_each(|given| self.snapshot(given))?;
            self.begin(version)?;
        }
        snapshots.try_for_each(|snapshot| self.snapshot(snapshot))?;
        chunk.other_records().try_for_each(|record| self.record(&record))
    }

    pub(in crate::replay) fn record(&mut self, record: &Record) -> Done {
        if let Some(tick) = record.tick() {
            let (first, last) = self.ticks.unwrap_or((tick, tick));
            self.ticks = Some((first.min(tick), last.max(tick)));
        }
        match record {
            Record::Snapshot(snapshot) => self.snapshot(snapshot),
            Record::Begin(version) => self.begin(version),
            Record::Outcome(outcome) => self.outcome(outcome),
            Record::Heard(heard) => self.heard(heard),
            Record::Queues(queues) => self.queues(queues),
            Record::Check(check) => self.tables.put_row(check),
            Record::Screen(screen) => self.tables.put_row(screen),
            Record::Rewind(rewind) => self.rewind(rewind),
            Record::Message(said) => self.tables.put_row(said),
            Record::Hosted(bots) => self.tables.put_row(bots),
            Record::Traffic(traffic) => self.tables.put_row(traffic),
            Record::Mark(mark) => self.tables.put_row(mark),
            Record::Timeout(timeout) => self.tables.put_row(timeout),
            Record::Name(name) => self.name(name),
            Record::Gap(_) | Record::Revision(_) | Record::Flush | Record::FlushSoon => Ok(()),
        }
    }

    /// Between two chunks: goes on with grown schemas.
    pub(in crate::replay) fn revise(&mut self, state: &Schema) {
        self.state = state.clone();
    }

    /// From the earliest to the latest tick that a record of this chunk is about.
    pub(in crate::replay) fn ticks(&self) -> Option<RangeInclusive<Tick>> {
        self.ticks.map(|(first, last)| first..=last)
    }

    pub(in crate::replay) fn last_snapshot(&self) -> Option<Tick> {
        self.snapshots.last().map(|snapshot| snapshot.tick)
    }

    pub(in crate::replay) fn is_full(&self) -> bool {
        self.tables.stream.is_chunk_full()
    }

    pub(in crate::replay) fn screens(&self) -> u32 {
        self.tables.len(Kind::Screens)
    }

    pub(in crate::replay) fn name(&mut self, name: &Name) -> Done {
        self.tables.put_row(name)
    }

    fn rewind(&mut self, rewind: &Rewind) -> Done {
        let to = self.tables.len(Kind::Rewinds);
        self.tables.put_row(rewind)?;
        let Some(value) = rewind.test.space else { return Ok(()) };
        self.tables.put_row(&Attached { to, value })
    }

    fn snapshot(&mut self, snapshot: &Snapshot) -> Done {
        self.tables.put_row(snapshot)?;
        let series = u8::from(self.is_client);
        self.tables.put_value(Kind::SnapshotStates, series, snapshot.state.stored())?;
        let state = if self.is_client { snapshot.state.clone() } else { Flat::default() };
        self.snapshots.push(Snapshot { tick: snapshot.tick, state });
        Ok(())
    }

    fn begin(&mut self, version: &Version) -> Done {
        let (row, commands) = (&mut self.version, &version.commands);
        if self.is_peer && version.tick <= row.tick {
            self.repeatable.resize(REPEATABLE_TICKS, Repeatable::default());
        }
        (row.id, row.tick) = (version.id, version.tick);
        (row.parent, row.snapshot) = (version.parent, version.snapshot);
        row.scope.clone_from(&version.scope);
        row.leaves.clone_from(&commands.leaves);
        row.joins.clone_from(&commands.joins);
        row.idle.clone_from(&commands.idle);
        let position = self.tables.len(Kind::Versions);
        row.like = match repeatable(&mut self.repeatable, version.tick) {
            Some(earlier) if earlier.outcome.is_some() && earlier.commands == commands.inputs => {
                position - earlier.row
            }
            Some(earlier) => {
                (earlier.row, earlier.outcome) = (position, None);
                earlier.commands.clone_from(&commands.inputs);
                0
            }
            None => 0,
        };
        if row.like > 0 {
            self.tables.budget.spend(version.words())?;
        }
        let inputs = if row.like == 0 { &commands.inputs[..] } else { &[] };
        row.players.clear();
        row.players.extend(inputs.iter().map(|command| command.player));
        self.tables.put_row(row)?;
        for command in inputs {
            let slot = command.player.slot();
            self.tables.put(Kind::Commands, slot, |row| layouts::put_command(command, row))?;
        }
        for message in &commands.messages {
            self.tables.put_row(&Attached { to: position, value: message.clone() })?;
        }
        self.start(position, version)?;
        self.is_in_step = true;
        version.outcome.iter().try_for_each(|outcome| self.outcome(outcome))
    }

    fn start(&mut self, position: u32, version: &Version) -> Done {
        if version.is_start_seen || !version.changes.is_empty() {
            self.tables.put(Kind::Starts, 0, |row| {
                row.extend([position.into(), i64::from(version.is_start_seen)]);
                row.extend(version.changes.iter().map(|change| change.kind as i64));
            })?;
        }
        if let Some(checksum) = version.checksum {
            self.tables
                .put(Kind::Checksums, 0, |row| row.extend([position, checksum].map(i64::from)))?;
        }
        (1..).zip(&version.changes).try_for_each(|(number, change)| {
            self.writes([position.into(), number], &change.writes)?;
            self.tables.put_value(Kind::StartStates, 0, change.state.stored())
        })
    }

    /// `owner` is the row of a version, and the number of one of its changes or 0 for its step.
    fn writes(&mut self, owner: [i64; 2], writes: &[Written]) -> Done {
        if writes.is_empty() {
            return Ok(());
        }
        for Written { source, .. } in writes {
            self.tables.intern(&mut self.sources, source, &*source.0)?;
        }
        let words = |it: &Written| [self.sources[&it.source], it.values.into(), it.order.into()];
        self.tables.put(Kind::Writes, 0, |row| {
            row.extend(owner);
            row.extend(writes.iter().flat_map(words));
        })
    }

    fn outcome(&mut self, outcome: &Outcome) -> Done {
        if !std::mem::take(&mut self.is_in_step) {
            return Ok(());
        }
        self.outcome.version = self.tables.len(Kind::Versions) - 1;
        if let Some(earlier) = repeatable(&mut self.repeatable, self.version.tick) {
            if earlier.outcome.as_ref() == Some(outcome) {
                self.outcome.stored = OutcomeForm::Repeat;
                self.outcome.touches.clear();
                self.tables.budget.spend(outcome.words())?;
                return self.tables.put_row(&self.outcome);
            }
            if outcome.state.len() <= MAX_REPEATABLE_WORDS {
                earlier.outcome.get_or_insert_with(|| outcome.clone());
            }
        }
        self.diagnostics(outcome)?;
        let Outcome { state, events, touches, .. } = outcome;
        let (overlay, position) = (self.overlay(state), self.tables.len(Kind::Outcomes));
        self.outcome.stored =
            if overlay.is_some() { OutcomeForm::Overlay } else { OutcomeForm::Whole };
        self.outcome.touches.clone_from(touches);
        self.tables.put_row(&self.outcome)?;

        self.tables.budget.spend(overlay.as_ref().map_or(0, |_| 2 * state.len()))?;
        let written = overlay.as_ref().unwrap_or(state);
        self.tables.put_value(Kind::OutcomeStates, 0, written.stored())?;
        let echoed = if Context::takes(state) { state.clone() } else { Flat::default() };
        let earlier = std::mem::replace(&mut self.earlier, echoed);
        if events.is_empty() {
            return Ok(());
        }
        let mut context = Context::of(state, &earlier);
        let kinds = [Kind::Events, Kind::EventBodies];
        events.iter().try_for_each(|event| self.event(kinds, position, event, &mut context))
    }

    fn diagnostics(&mut self, outcome: &Outcome) -> Done {
        let position = i64::from(self.outcome.version);
        self.writes([position, 0], &outcome.writes)?;
        if let Some(checkpoints) = &outcome.checkpoints {
            for Checkpoint { site, .. } in checkpoints {
                self.tables.intern(&mut self.sites, site, &**site)?;
            }
            self.tables.put(Kind::Checkpoints, 0, |row| {
                row.push(position);
                row.extend(checkpoints.iter().flat_map(|c| [self.sites[&c.site], c.hash.into()]));
            })?;
            self.tables.budget.spend(checkpoints.len())?;
        }
        if let Some(reloaded) = &outcome.reloaded {
            let has_state = *reloaded != Reloaded::Failed;
            self.tables.put(Kind::Reloads, 0, |row| row.extend([position, has_state.into()]))?;
        }
        if let Some(Reloaded::Gave(state)) = &outcome.reloaded {
            self.tables.put_value(Kind::ReloadStates, 0, state.stored())?;
        }
        Ok(())
    }

    /// The predicted entities alone, if they and the snapshot give the state back exactly.
    fn overlay(&self, state: &Flat) -> Option<Flat> {
        let VersionRow { snapshot, scope, .. } = &self.version;
        let tick = snapshot.filter(|_| self.is_client && *scope != Scope::All)?;
        let base = Snapshot::find(&self.snapshots, tick)?;
        let overlay = self.state.extract(state, base, scope);
        (self.state.complete(&overlay, base, scope) == *state).then_some(overlay)
    }

    fn heard(&mut self, Heard { tick, event }: &Heard) -> Done {
        self.event([Kind::Heard, Kind::HeardBodies], tick.0, event, &mut Context::new(&[], &[]))
    }

    fn event(
        &mut self,
        [list, bodies]: [Kind; 2],
        when: u32,
        event: &Event<Flat>,
        context: &mut Context<'_>,
    ) -> Done {
        let variant = event.what.words().first().filter(|_| self.is_event_an_enum);
        let series = variant.map_or(0, |&variant| variant as u8);
        self.tables.put(list, 0, |row| row.extend([when.into(), i64::from(series)]))?;
        Event::<Flat>::schema().flatten_into(event, &mut self.event)?;
        self.tables.put(bodies, series, |row| context.encode(&self.event.words, row))
    }

    fn queues(&mut self, Queues { tick, at, players }: &Queues) -> Done {
        self.tables.put(Kind::Queues, 0, |row| {
            row.extend([tick.0.into(), at.0 as i64]);
            row.extend(players.iter().map(|queue| i64::from(queue.player.to_bits())));
        })?;
        players.iter().try_for_each(|queue| {
            self.tables
                .put(Kind::PlayerQueues, queue.player.slot(), |row| layouts::put_queue(queue, row))
        })
    }

    /// Forgets all that a reader of the next chunk alone would not know.
    pub(in crate::replay) fn begin_chunk(&mut self) {
        (self.tables.counts, self.tables.budget) = ([0; _], Budget(MAX_CHUNK_WORDS));
        (self.ticks, self.is_in_step, self.earlier) = Default::default();
        self.snapshots.clear();
        self.sites.clear();
        self.sources.clear();
        self.repeatable.iter_mut().for_each(|earlier| earlier.outcome = None);
    }
}
