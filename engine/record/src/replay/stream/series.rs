//! The series of rows in a stream: which comes next, when it is, and by which plan it is coded.

use std::collections::BTreeMap;

use super::fields::{Budgets, Done, Fields, Literals, misshapen};
use super::item::Item;
use super::memory::Memory;
use super::number::Sizes;
use super::value::Row;
use super::word::Moment;
use super::{MAX_HELD, MAX_NODES, MAX_WORK, check_size};
use crate::range::{Coder, Odds};
use crate::replay::Revision;
use crate::replay::bytes::Budget;
use crate::replay::kind::{Key, Kind};
use crate::replay::layouts::{COMMAND_WORDS, screen_schema};
use crate::replay::rows::Rows;
use crate::schema::plan::{Number, Plan};
use crate::schema::{Buffer, FlatRef, MAX_WORDS};

/// How many tables are remembered to have followed each.
const SUCCESSORS: usize = 4;
/// In a row without a schema, the words from this one on count as one field.
const LAST_FIELD: usize = 47;
const TABLE_WORDS: usize = 256;

/// The plans of the rows that have a schema.
struct Plans {
    state: Plan,
    command: Plan,
    screen: Plan,
}

/// The rows of one kind and series.
#[derive(Default)]
struct Table {
    key: Key,
    kind: Option<Kind>,
    series: usize,
    /// The tables that came next, the latest first, and whether that was the same twice.
    successors: Vec<usize>,
    was_regular: bool,
    is_successor: [[Odds; SUCCESSORS]; 2],
}

/// A value that changes from row to row.
#[derive(Default)]
struct Series {
    /// `None` until its first row.
    item: Option<Item>,
    fields: usize,
    moment: Moment,
    furthest: i64,
    /// Which of the last two rows were not as expected.
    history: usize,
    is_changed: [Odds; 4],
    lengths: Sizes,
    /// Whether a reader has found that its states must be unfolded whole.
    cannot_share: bool,
}

/// All that a writer and a reader both know.
pub(super) struct Model {
    plans: Plans,
    /// The number of the schemas that they are of.
    pub(super) revision: u32,
    /// The outline's, and that of the rest.
    memories: [Memory; 2],
    tables: Vec<Table>,
    last: usize,
    series: Vec<Series>,
    fields: Vec<Fields>,
    /// The positions of tables, series and fields. Some tables share the latter two.
    positions: [BTreeMap<Key, usize>; 3],
    /// The ticks of the last snapshot and of the last version.
    ticks: [i64; 2],
    pub(super) budgets: Budgets,
}

impl Model {
    pub(super) fn new(schemas: &Revision) -> Self {
        let (state, command) =
            (Plan::new(&schemas.state, 0), Plan::new(&schemas.input, COMMAND_WORDS));
        let (plans, revision) =
            (Plans { state, command, screen: Plan::new(screen_schema(), 0) }, schemas.number);
        let budgets = Budgets { held: Budget(MAX_HELD), work: Budget(MAX_WORK) };
        Self {
            plans,
            revision,
            memories: Memory::pair(),
            tables: Vec::new(),
            last: 0,
            series: Vec::new(),
            fields: Vec::new(),
            positions: Default::default(),
            ticks: [0; 2],
            budgets,
        }
    }

    pub(super) fn revise(&mut self, schemas: &Revision) -> bool {
        if std::mem::replace(&mut self.revision, schemas.number) == schemas.number {
            return true;
        }
        let Plans { state, command, .. } = &mut self.plans;
        let grown =
            state.grown(&schemas.state, 0).zip(command.grown(&schemas.input, COMMAND_WORDS));
        grown.map(|grown| (*state, *command) = grown).is_some()
    }

    #[inline]
    pub(super) fn is_outline(&self, table: usize) -> bool {
        self.tables[table].kind.is_some_and(Kind::is_outline)
    }

    /// Codes which table the next row is of, and gives its position.
    #[inline]
    pub(super) fn code_key<C: Coder>(&mut self, coder: &mut C, key: Key) -> Done<usize> {
        let mut found = None;
        for rank in 0..self.tables.get(self.last).map_or(0, |last| last.successors.len()) {
            let table = self.tables[self.last].successors[rank];
            let (is_it, last) = (self.tables[table].key == key, &mut self.tables[self.last]);
            if coder.answer(&mut last.is_successor[usize::from(last.was_regular)][rank], is_it) {
                last.successors[..=rank].rotate_right(1);
                (last.was_regular, found) = (rank == 0, Some(table));
                break;
            }
        }
        self.last = found.map_or_else(|| self.spell_key(coder, key), Ok)?;
        Ok(self.last)
    }

    #[inline(never)]
    fn spell_key<C: Coder>(&mut self, coder: &mut C, key: Key) -> Done<usize> {
        let kind = coder.few_bits(6, key.kind);
        let has_series = coder.few_bits(1, (key.series > 0).into()) == 1;
        let key = Key { kind, series: if has_series { coder.few_bits(8, key.series) } else { 0 } };
        let is_first = self.tables.is_empty();
        let table = match self.positions[0].get(&key) {
            Some(&table) => table,
            None => self.add_table(key)?,
        };
        if let Some(last) = self.tables.get_mut(self.last).filter(|_| !is_first) {
            last.successors.truncate(SUCCESSORS - 1);
            last.successors.insert(0, table);
            last.was_regular = false;
        }
        Ok(table)
    }

    fn add_table(&mut self, key: Key) -> Done<usize> {
        self.budgets.held.spend(TABLE_WORDS)?;
        let kind = Kind::of(key.kind);
        // A state is set against the last one, of whichever kind that was.
        let series = if kind.is_some_and(Kind::is_state) {
            Kind::OutcomeStates.series(key.series as u8)
        } else {
            key
        };
        // What one player's rows teach holds for the others' too.
        let is_by_slot = matches!(kind, Some(Kind::Commands | Kind::PlayerQueues));
        let fields = if is_by_slot { Key { series: 0, ..series } } else { series };
        let fields = *self.positions[2].entry(fields).or_insert_with(|| {
            self.fields.push(Fields::new(fields.kind << 8 | fields.series));
            self.fields.len() - 1
        });
        let series = *self.positions[1].entry(series).or_insert_with(|| {
            self.series.push(Series { fields, ..Series::default() });
            self.series.len() - 1
        });
        self.tables.push(Table { key, kind, series, ..Table::default() });
        self.positions[0].insert(key, self.tables.len() - 1);
        Ok(self.tables.len() - 1)
    }

    pub(super) fn code_row<C: Coder>(
        &mut self,
        coder: &mut C,
        literals: &mut Literals<'_>,
        table: usize,
        value: FlatRef<'_>,
    ) -> Done {
        let Table { key, kind, series, .. } = self.tables[table];
        let (series, Plans { state, command, screen }) = (&mut self.series[series], &self.plans);
        let [snapshot, version] = self.ticks;
        let (plan, clock) = match kind {
            Some(Kind::SnapshotStates) => (Some(state), snapshot),
            Some(Kind::StartStates) => (Some(state), version - 1),
            Some(Kind::OutcomeStates | Kind::ReloadStates) => (Some(state), version),
            Some(Kind::Commands) => (Some(command), version),
            Some(Kind::Screens) => (Some(screen), series.moment.clock + 1),
            _ => (None, series.moment.clock + 1),
        };
        series.tick(clock);
        let is_outline = kind.is_some_and(Kind::is_outline);
        let (memory, fields) =
            (&mut self.memories[usize::from(!is_outline)], &mut self.fields[series.fields]);
        let (budgets, moment) = (&mut self.budgets, series.moment);
        let mut row = Row { coder, memory, fields, literals, budgets, moment, value, at: 0 };
        series.code(&mut row, plan, key.series as u32)?;
        if is_outline {
            let word = |at: usize| {
                series
                    .item
                    .as_ref()
                    .and_then(|item| item.words.get(at))
                    .map_or(0, |&tick| i64::from(tick as u32))
            };
            match kind {
                Some(Kind::Snapshots) => self.ticks[0] = word(0),
                Some(Kind::Versions) => self.ticks[1] = word(1),
                _ => {}
            }
            let [outline, rest] = &mut self.memories;
            outline
                .news
                .iter_mut()
                .flat_map(|news| news.drain(..))
                .for_each(|(place, step)| rest.publish(place, step));
        }
        Ok(())
    }

    /// Adds the table's last row to `rows`, by way of `buffer`.
    pub(super) fn unfold(&mut self, table: usize, buffer: &mut Buffer, rows: &mut Rows) -> Done {
        let Table { key, kind, series, .. } = self.tables[table];
        let Series { item, moment, cannot_share, .. } = &mut self.series[series];
        let (item, is_state) =
            (item.as_mut().ok_or_else(misshapen)?, kind.is_some_and(Kind::is_state));
        if is_state && !*cannot_share && item.has_long_list() {
            match item.share(moment.clock, &mut Budget(MAX_NODES)) {
                Some(state) => return check_size(state.size()).and(rows.push_state(key, state)),
                None => *cannot_share = true,
            }
        }
        buffer.clear();
        item.unfold(moment.clock, buffer, &mut Budget(MAX_NODES))?;
        check_size([buffer.words.len(), buffer.bytes.len()])?;
        if is_state { rows.push_state(key, buffer.to_flat()) } else { rows.push(key, buffer) }
    }
}

impl Series {
    #[inline]
    fn tick(&mut self, clock: i64) {
        let Moment { row, clock: last, goes_back, .. } = self.moment;
        let is_again = row > 0 && clock <= self.furthest;
        let goes_back = goes_back || clock < last;
        self.moment =
            Moment { row: row.wrapping_add(1), clock, elapsed: clock - last, goes_back, is_again };
        self.furthest = self.furthest.max(clock);
    }

    #[inline]
    fn code<C: Coder>(
        &mut self,
        row: &mut Row<'_, '_, C>,
        plan: Option<&Plan>,
        number: u32,
    ) -> Done {
        let (value, clock) = (row.value, row.moment.clock);
        let group = plan.map(|plan| plan.root.as_ref().ok_or_else(misshapen)).transpose()?;
        if let Some(item) = &mut self.item {
            // A value with lists is not compared twice: they say for themselves whether they changed.
            let has_lists = item.more.as_ref().is_some_and(|more| !more.children.is_empty());
            let is_changed = C::WRITES
                && (has_lists || item.end_in(&value, 0, clock) != Some(value.words.len()));
            let is_changed = row.coder.answer(&mut self.is_changed[self.history], is_changed);
            self.history = (2 * self.history + usize::from(is_changed)) % 4;
            if !is_changed {
                item.advance(clock);
                return Ok(());
            }
        }
        match (group, &mut self.item) {
            (Some(group), Some(item)) => row.change(item, group)?,
            (Some(group), None) => self.item = Some(Item { key: number, ..row.birth(group)? }),
            (None, item) => {
                let item = item.get_or_insert_default();
                let len = self.lengths.code_change(row.coder, item.words.len(), value.words.len());
                let len = len.filter(|&len| len <= MAX_WORDS).ok_or_else(misshapen)?;
                row.numbers(item, len, |at| (at.min(LAST_FIELD) as u32, Number::Integer, None))?;
            }
        }
        (!C::WRITES || row.at == value.words.len()).then_some(()).ok_or_else(misshapen)
    }
}
