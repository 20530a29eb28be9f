//! Folds each record into its tables as it comes.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::Kind;
use super::echo::Context;
use super::rows::{self, OutcomeRow, Row, Stored, VersionRow};
use crate::replay::table::{Key, Table, TableWriter};
use crate::replay::{
    Change, Chunk, Header, Heard, Mode, Name, Outcome, Queues, Record, Reloaded, Screen, Snapshot,
    Version,
};
use crate::schema::{Flat, Run, Schema, SchemaError};
use crate::sim::{Checkpoint, Command, Event, Scope, Site, Tick};

type Done = Result<(), SchemaError>;

/// A chunk before compression.
pub(in crate::replay) struct Encoded {
    /// From the earliest to the latest tick that a record is about.
    pub(in crate::replay) ticks: RangeInclusive<Tick>,
    /// Its bytes, in parts that compress best each by itself.
    pub(in crate::replay) parts: Vec<Vec<u8>>,
}

/// The tables by kind and series, and room to make a row in.
#[derive(Default)]
struct Tables {
    tables: [Vec<Table>; Kind::COUNT],
    row: Vec<i64>,
    runs: Vec<Run>,
}

impl Tables {
    fn of(tables: &mut [Vec<Table>], kind: Kind, series: u8) -> &mut Table {
        let (all, series) = (&mut tables[kind as usize - 1], usize::from(series));
        if all.len() <= series {
            all.resize_with(series + 1, Table::default);
        }
        &mut all[series]
    }

    fn len(&self, kind: Kind) -> u32 {
        self.tables[kind as usize - 1].first().map_or(0, Table::len)
    }

    /// Adds the row that `fill` makes, set word by word against the last of its series.
    #[inline]
    fn put(&mut self, kind: Kind, series: u8, fill: impl FnOnce(&mut Vec<i64>)) {
        self.row.clear();
        fill(&mut self.row);
        Self::of(&mut self.tables, kind, series).push(&self.row);
    }

    fn put_row<T: Row>(&mut self, value: &T) -> Done {
        T::schema().flatten_into(value, &mut self.row)?;
        Self::of(&mut self.tables, T::KIND, 0).push(&self.row);
        Ok(())
    }

    /// Adds a value whose lists' items are set against those with their ids in the row before.
    fn put_aligned(&mut self, kind: Kind, schema: &Schema, value: &Flat, previous: &[i64]) {
        schema.align(value.words(), previous, &mut self.runs);
        Self::of(&mut self.tables, kind, 0).push_aligned(value.words(), &mut self.runs);
    }
}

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

/// One chunk in the making.
pub(in crate::replay) struct Encoder {
    state: Schema,
    is_event_an_enum: bool,
    tables: Tables,
    ticks: Option<(Tick, Tick)>,
    snapshots: Vec<Snapshot>,
    /// The last of each, whose memory the next reuses.
    version: VersionRow,
    outcome: OutcomeRow,
    is_in_step: bool,
    /// The last outcome's state, whole and as stored.
    last: (Flat, Flat),
    screen: Flat,
    /// The last state that was not the expected one.
    change: Flat,
    event_words: Vec<i64>,
    /// The number of each checkpoint's site in this chunk.
    sites: BTreeMap<Arc<Site>, i64>,
    /// On a peer, by tick, the steps that may be run again with the same result.
    repeatable: Vec<Repeatable>,
}

impl Encoder {
    pub(in crate::replay) fn new(header: &Header) -> Self {
        Self {
            state: header.state.clone(),
            is_event_an_enum: header.event.is_enum(),
            tables: Tables::default(),
            ticks: None,
            snapshots: Vec::new(),
            version: VersionRow::default(),
            outcome: OutcomeRow::default(),
            is_in_step: false,
            last: Default::default(),
            screen: Flat::default(),
            change: Flat::default(),
            event_words: Vec::new(),
            sites: BTreeMap::new(),
            repeatable: vec![
                Repeatable::default();
                if header.mode() == Mode::P2p { REPEATABLE_TICKS } else { 0 }
            ],
        }
    }

    /// An encoder that has taken all of `chunk`.
    pub(in crate::replay) fn of(header: &Header, chunk: &Chunk) -> Result<Self, SchemaError> {
        let mut this = Self::new(header);
        this.ticks = chunk.ticks().map(RangeInclusive::into_inner);
        chunk.snapshots.iter().try_for_each(|snapshot| this.snapshot(snapshot))?;
        chunk.versions.iter().try_for_each(|version| this.begin(version))?;
        chunk.heard.iter().try_for_each(|heard| this.heard(heard))?;
        chunk.queues.iter().for_each(|queues| this.queues(queues));
        chunk.checks.iter().try_for_each(|check| this.tables.put_row(check))?;
        chunk.screens.iter().try_for_each(|screen| this.screen(screen))?;
        chunk.rewinds.iter().try_for_each(|rewind| this.tables.put_row(rewind))?;
        chunk.traffic.iter().try_for_each(|traffic| this.tables.put_row(traffic))?;
        chunk.marks.iter().try_for_each(|mark| this.tables.put_row(mark))?;
        chunk.timeouts.iter().try_for_each(|timeout| this.tables.put_row(timeout))?;
        chunk.names.iter().try_for_each(|name| this.name(name))?;
        Ok(this)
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
            Record::Queues(queues) => {
                self.queues(queues);
                Ok(())
            }
            Record::Check(check) => self.tables.put_row(check),
            Record::Screen(screen) => self.screen(screen),
            Record::Rewind(rewind) => self.tables.put_row(rewind),
            Record::Traffic(traffic) => self.tables.put_row(traffic),
            Record::Mark(mark) => self.tables.put_row(mark),
            Record::Timeout(timeout) => self.tables.put_row(timeout),
            Record::Name(name) => self.name(name),
            Record::Gap(_) | Record::Revision(_) | Record::Flush => Ok(()),
        }
    }

    /// Goes on with schemas that read the words so far as they are.
    pub(in crate::replay) fn revise(&mut self, header: &Header) {
        self.state = header.state.clone();
    }

    /// Names the revision of the schemas that the chunk is to be read by.
    pub(in crate::replay) fn revision(&mut self, number: u32) {
        if number > 0 {
            self.tables.put(Kind::Revision, 0, |row| row.push(number.into()));
        }
    }

    pub(in crate::replay) fn last_tick(&self) -> Tick {
        self.ticks.map_or(Tick(0), |(_, last)| last)
    }

    pub(in crate::replay) fn last_snapshot(&self) -> Option<Tick> {
        self.snapshots.last().map(|snapshot| snapshot.tick)
    }

    pub(in crate::replay) fn screens(&self) -> u32 {
        self.tables.len(Kind::Screens)
    }

    pub(in crate::replay) fn name(&mut self, name: &Name) -> Done {
        self.tables.put_row(name)
    }

    fn snapshot(&mut self, snapshot: &Snapshot) -> Done {
        self.tables.put_row(snapshot)?;
        let previous = self.snapshots.last().map_or(&[][..], |last| last.state.words());
        self.tables.put_aligned(Kind::SnapshotStates, &self.state, &snapshot.state, previous);
        self.snapshots.push(snapshot.clone());
        Ok(())
    }

    fn begin(&mut self, version: &Version) -> Done {
        let (row, commands) = (&mut self.version, &version.commands);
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
        let inputs = if row.like == 0 { &commands.inputs[..] } else { &[] };
        row.players.clear();
        row.players.extend(inputs.iter().map(|command| command.player));
        self.tables.put_row(row)?;
        for command in inputs {
            let slot = command.player.slot();
            self.tables.put(Kind::Commands, slot, |row| rows::put_command(command, row));
        }
        self.start(position, version);
        self.is_in_step = true;
        version.outcome.iter().try_for_each(|outcome| self.outcome(outcome))
    }

    fn start(&mut self, position: u32, version: &Version) {
        if version.is_start_seen || !version.changes.is_empty() {
            self.tables.put(Kind::Starts, 0, |row| {
                row.extend([position.into(), i64::from(version.is_start_seen)]);
                row.extend(version.changes.iter().map(|change| change.kind as i64));
            });
        }
        for Change { state, .. } in &version.changes {
            self.tables.put_aligned(Kind::StartStates, &self.state, state, self.change.words());
            self.change = state.clone();
        }
    }

    fn outcome(&mut self, outcome: &Outcome) -> Done {
        if !std::mem::take(&mut self.is_in_step) {
            return Ok(());
        }
        self.outcome.version = self.tables.len(Kind::Versions) - 1;
        if let Some(earlier) = repeatable(&mut self.repeatable, self.version.tick) {
            if earlier.outcome.as_ref() == Some(outcome) {
                self.outcome.stored = Stored::Repeat;
                self.outcome.touches.clear();
                return self.tables.put_row(&self.outcome);
            }
            earlier.outcome.get_or_insert_with(|| outcome.clone());
        }
        self.diagnostics(outcome)?;
        let Outcome { state, events, touches, .. } = outcome;
        let (overlay, position) = (self.overlay(state), self.tables.len(Kind::Outcomes));
        self.outcome.stored = if overlay.is_some() { Stored::Overlay } else { Stored::Whole };
        self.outcome.touches.clone_from(touches);
        self.tables.put_row(&self.outcome)?;

        let stored = overlay.unwrap_or_else(|| state.clone());
        self.tables.put_aligned(Kind::OutcomeStates, &self.state, &stored, self.last.1.words());
        let (earlier, _) = std::mem::replace(&mut self.last, (state.clone(), stored));
        let mut context = Context::new(state.words(), earlier.words());
        let kinds = [Kind::Events, Kind::EventBodies];
        events.iter().try_for_each(|event| self.event(kinds, position, event, &mut context))
    }

    fn diagnostics(&mut self, outcome: &Outcome) -> Done {
        let position = i64::from(self.outcome.version);
        if let Some(checkpoints) = &outcome.checkpoints {
            for Checkpoint { site, .. } in checkpoints {
                if !self.sites.contains_key(site) {
                    self.sites.insert(site.clone(), self.sites.len() as i64);
                    self.tables.put_row(&**site)?;
                }
            }
            self.tables.put(Kind::Checkpoints, 0, |row| {
                row.push(position);
                row.extend(checkpoints.iter().flat_map(|c| [self.sites[&c.site], c.hash.into()]));
            });
        }
        if let Some(reloaded) = &outcome.reloaded {
            let has_state = *reloaded != Reloaded::Failed;
            self.tables.put(Kind::Reloads, 0, |row| row.extend([position, has_state.into()]));
        }
        if let Some(Reloaded::Gave(state)) = &outcome.reloaded {
            self.tables.put(Kind::ReloadStates, 0, |row| row.extend(state.words()));
        }
        Ok(())
    }

    /// The predicted entities alone, if they and the snapshot give the state back exactly.
    fn overlay(&self, state: &Flat) -> Option<Flat> {
        let VersionRow { snapshot, scope, .. } = &self.version;
        let tick = snapshot.filter(|_| *scope != Scope::All)?;
        let base = Snapshot::find(&self.snapshots, tick)?;
        let overlay = self.state.extract(state, base, scope);
        (self.state.complete(&overlay, base, scope) == *state).then_some(overlay)
    }

    fn screen(&mut self, screen: &Screen) -> Done {
        let row = Screen::schema().flatten(screen)?;
        self.tables.put_aligned(Kind::Screens, Screen::schema(), &row, self.screen.words());
        self.screen = row;
        Ok(())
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
        self.tables.put(list, 0, |row| row.extend([when.into(), i64::from(series)]));
        Event::<Flat>::schema().flatten_into(event, &mut self.event_words)?;
        self.tables.put(bodies, series, |row| context.encode(&self.event_words, row));
        Ok(())
    }

    fn queues(&mut self, Queues { tick, at, players }: &Queues) {
        self.tables.put(Kind::Queues, 0, |row| {
            row.extend([tick.0.into(), at.0 as i64]);
            row.extend(players.iter().map(|queue| i64::from(queue.player.to_bits())));
        });
        for queue in players {
            let slot = queue.player.slot();
            self.tables.put(Kind::PlayerQueues, slot, |row| rows::put_queue(queue, row));
        }
    }

    /// `None` if no record was about a tick.
    pub(in crate::replay) fn finish(self) -> Option<Encoded> {
        let ((first, last), mut writer) = (self.ticks?, TableWriter::default());
        for (kind, tables) in (1..).zip(self.tables.tables) {
            for (series, table) in (0..).zip(tables) {
                writer.write(Key { kind, series }, table);
            }
        }
        Some(Encoded { ticks: first..=last, parts: writer.finish() })
    }
}
