//! A field's history in words: a headline, a table, and what the table cannot show.

use std::fmt::{self, Display, Formatter};
use std::ops::RangeInclusive;

use super::{brief, by_value, field_name, listed_and_more};
use crate::index::route::Route;
use crate::replay::Peer;
use crate::report::{
    ChangedBy, FieldChange, FieldLocation, History, HistoryRow, MAX_HISTORY_ROWS, UnknownTicks,
    WhyUnknown,
};
use crate::schema::{Path, Value};
use crate::sim::{Tick, span};

/// How many machines a cell names, and how many lines or names a list has. The JSON has all.
const MAX_MACHINES: usize = 6;
const MAX_LISTED: usize = 16;
/// A longer cell does not widen its column.
const MAX_WIDTH: usize = 60;

pub(crate) fn has_any_item(path: &Path) -> bool {
    path.outermost_item(path).is_some()
}

pub(crate) fn no_such_field(field: &Path, holder: &Path, names: &[String]) -> String {
    let missing = format!("the state has no field `{}`", field_name(field));
    if names.is_empty() {
        return missing;
    }
    let paths = names.iter().take(MAX_LISTED).map(|name| field_name(&holder.field(name)));
    format!("{missing}; it has {}", listed_and_more(paths, names.len().saturating_sub(MAX_LISTED)))
}

pub(crate) fn not_one_field(field: &Path) -> String {
    let field = field_name(field);
    format!("`[]` in `{field}` stands for every item; name one item, or the whole list")
}

pub(crate) fn left_out(field: &Path) -> String {
    format!("`{}` is private, and was left out when this copy was shared", field_name(field))
}

pub(crate) fn never_there(field: &Path, ticks: &RangeInclusive<Tick>) -> String {
    format!("no machine has `{}` on {}", field_name(field), span(*ticks.start(), *ticks.end()))
}

/// Stands for a large value.
pub(crate) fn part(path: &Path, value: &str) -> String {
    format!("first change: {} is {value}", field_name(path))
}

pub(super) fn name_with_id(path: &Path, id: &Option<Value>) -> String {
    match id {
        Some(_) => format!("{} (id {})", field_name(path), brief(id)),
        None => field_name(path),
    }
}

fn machines(peers: &[Peer]) -> String {
    let names: Vec<_> = peers.iter().take(MAX_MACHINES).map(Peer::to_string).collect();
    match peers.len() - names.len() {
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    }
}

impl Display for Route {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&name_with_id(&self.path, &self.id))
    }
}

impl Display for ChangedBy {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::First => "first value",
            Self::Step => "in the step",
            Self::BetweenSteps => "between two steps",
            Self::Load => "by a load",
            Self::Snapshot => "by a snapshot",
            Self::Unknown => "at an unknown time",
        })
    }
}

impl Display for History {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n\n{}", self.headline(), self.table().join("\n"))?;
        let notes = self.notes();
        if !notes.is_empty() {
            write!(f, "\n\n{}", notes.join("\n"))?;
        }
        Ok(())
    }
}

impl History {
    fn headline(&self) -> String {
        let (name, ticks) = (name_with_id(&self.field, &self.entity), span(self.from, self.to));
        let changes = self.changes.iter().filter(|row| !row.change.is_first);
        let mut changed: Vec<_> = changes.map(|row| row.tick).collect();
        changed.dedup();
        let headline = match changed.len() {
            0 => format!("No change to {name} is recorded on {ticks}."),
            _ if self.from == self.to => format!("{name} changed on {ticks}."),
            count => format!("{name} changed on {count} of the {ticks}."),
        };
        match self.changes.iter().find(|row| row.differs) {
            Some(row) => {
                format!(
                    "{headline} Here the machines are first seen to differ on tick {}.",
                    row.tick
                )
            }
            None => headline,
        }
    }

    fn table(&self) -> Vec<String> {
        let has_writes = self.changes.iter().any(|row| !row.change.writes.is_empty());
        let writes = if has_writes { "recorded writes" } else { "" };
        let mut rows = vec![[" ", "tick", "machines", "value", "how", writes].map(String::from)];
        rows.extend(self.changes.iter().map(|row| self.cells(row)));
        let [ticks, peers, values, hows] = [1_usize, 2, 3, 4].map(|column| {
            let widths = rows.iter().map(|row| row[column].chars().count());
            widths.max().unwrap_or(0).min(MAX_WIDTH)
        });
        let line = |[mark, tick, peer, value, how, writes]: &[String; 6]| {
            let cells = format!("{tick:>ticks$}  {peer:peers$}  {value:values$}  {how:hows$}");
            format!("{mark} {cells}  {writes}").trim_end().to_owned()
        };
        rows.iter().map(line).collect()
    }

    fn cells(&self, row: &HistoryRow) -> [String; 6] {
        let is_all = row.peers.len() == self.peers.len() && self.peers.len() > 1;
        let how = match (row.change.how, row.change.after) {
            (ChangedBy::Snapshot, _) if row.change.is_first => "first value, by a snapshot".into(),
            (_, Some(tick)) => format!("some time after tick {tick}"),
            (how, None) => how.to_string(),
        };
        [
            String::from(if row.differs { "*" } else { " " }),
            row.tick.to_string(),
            if is_all { "all".to_owned() } else { machines(&row.peers) },
            row.change.text.clone(),
            how,
            self.writes(&row.change),
        ]
    }

    /// Code that is recorded to write other fields than just this one is named with those.
    fn writes(&self, change: &FieldChange) -> String {
        let places = change.writes.iter().map(|write| match write.fields == self.field {
            true => write.place.to_string(),
            false => format!("{} to {}", write.place, field_name(&write.fields)),
        });
        listed_and_more(places, change.more_writes)
    }

    fn notes(&self) -> Vec<String> {
        let mut writes = self.changes.iter().flat_map(|row| &row.change.writes);
        let legend = [
            (
                self.changes.iter().any(|row| row.differs),
                "* Another machine did not have this value on that tick.",
            ),
            (
                writes.any(|write| has_any_item(&write.fields)),
                "`[]` stands for any item: the files do not say which items that code wrote.",
            ),
            (
                self.peers.iter().any(|peer| matches!(peer, Peer::Client(_))),
                "A client's steps are its predictions, and its snapshots are what the server sent it.",
            ),
        ];
        let legend = legend.into_iter().filter(|(applies, _)| *applies);
        let mut notes: Vec<_> = legend.map(|(_, note)| note.to_owned()).collect();
        if let Some(FieldLocation { peer, tick }) = self.located {
            notes.push(format!(
                "This follows the item that {peer} had at that position on tick {tick}. \
                 `--at N` takes the position from tick N."
            ));
        }
        let unknown = self.unknown_lines();
        if !unknown.is_empty() {
            notes.push("Not known:".to_owned());
            notes.extend(unknown.iter().take(MAX_LISTED).map(|line| format!("  {line}")));
            let more = unknown.len().saturating_sub(MAX_LISTED);
            notes.extend((more > 0).then(|| format!("  and {more} more, which `--json` lists")));
        }
        if let Some(next) = self.continues_at {
            let at = self.located.map_or(String::new(), |it| format!(" --at {}", it.tick));
            notes.push(format!(
                "The list ends at its limit of {MAX_HISTORY_ROWS} rows. Narrow it with \
                 `--ticks A..B`, or go on with `--ticks {next}..{at}`."
            ));
        }
        notes
    }

    fn unknown_lines(&self) -> Vec<String> {
        let is_stated = |it: &UnknownTicks| {
            let mut gaps = self.gaps.iter().filter(|gap| gap.peer == it.peer);
            gaps.any(|gap| gap.from <= it.from && (gap.is_final() || it.to <= gap.to))
        };
        let ranges = self.unknown.iter().filter(|it| !is_stated(it)).map(|it| {
            let some = if it.is_partial { "some of the " } else { "" };
            let why = match it.why {
                WhyUnknown::Missing => "no state is recorded",
                WhyUnknown::Unconfirmed => "not confirmed",
                WhyUnknown::NotSimulated => "known only from snapshots",
            };
            (it.peer, format!("{some}{}: {why}", span(it.from, it.to)))
        });
        let ranges = by_value(ranges).into_iter();
        let ranges = ranges.map(|(text, peers)| format!("{}, {text}", machines(&peers)));
        self.gaps.iter().map(ToString::to_string).chain(ranges).collect()
    }
}
