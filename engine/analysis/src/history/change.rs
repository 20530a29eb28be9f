//! Keeps a bounded part of a change: a small value, and a few of the places that wrote it.

use std::collections::BTreeSet;

use crate::index::field_changes::NewValue;
use crate::prose::history as words;
use crate::prose::{brief, counted};
use crate::replay::Written;
use crate::report::{ChangedBy, FieldChange, Place, RecordedWrite};
use crate::schema::{Path, Value, ValueRef};

const MAX_WRITES: usize = 4;
/// How many fields and items a value may have, itself included. Eight bytes of text count as one.
const MAX_PARTS: usize = 64;
/// Of a value that takes more characters, the part that changed is shown.
const MAX_CHARS: usize = 60;

pub(super) fn summarise(new: &NewValue<'_>) -> FieldChange {
    let (writes, more_writes) = writes_to(new.path, new.writes);
    let text = match &new.value {
        Some(value) => {
            let (part, value) = first_change(new.path.clone(), new.before.clone(), value.clone());
            if part == *new.path { text(&value) } else { words::part(&part, &text(&value)) }
        }
        None => brief(&None),
    };
    FieldChange {
        order: new.order,
        digest: new.value.as_ref().map(ValueRef::digest),
        how: new.how,
        is_first: new.last_seen.is_none(),
        after: new.last_seen.filter(|_| new.how == ChangedBy::Unknown),
        exists: new.value.is_some(),
        value: new.value.as_ref().and_then(small),
        text,
        writes,
        more_writes,
    }
}

/// The first distinct places that wrote anything which overlaps `field`, and how many more did.
fn writes_to(field: &Path, writes: &[Written]) -> (Vec<RecordedWrite>, usize) {
    let (mut first, mut known) = (Vec::new(), BTreeSet::new());
    for write in writes.iter().filter(|it| it.values != 0) {
        let source = &*write.source.0;
        if (source.line.is_some() || source.label.is_some())
            && field.overlaps(&source.fields)
            && known.insert((&source.line, &source.label, &source.fields))
            && first.len() < MAX_WRITES
        {
            let place = Place::of_source(&write.source);
            first.push(RecordedWrite { place, fields: source.fields.clone() });
        }
    }
    let more = known.len() - first.len();
    (first, more)
}

/// The value, unless it is too large to keep for every row.
fn small(value: &ValueRef<'_>) -> Option<Value> {
    let mut room = MAX_PARTS;
    fits(value, &mut room).then(|| value.to_value())
}

fn fits(value: &ValueRef<'_>, room: &mut usize) -> bool {
    let leaf = (!value.is_compound()).then(|| value.to_value());
    let bytes = match leaf.as_ref().map(Value::present) {
        Some(Value::Text(text)) => text.len(),
        Some(Value::Bytes(bytes)) => bytes.len(),
        _ => 0,
    };
    let Some(left) = room.checked_sub(1 + bytes / 8) else { return false };
    *room = left;
    value.children().all(|child| fits(child.value(), room))
}

fn short(value: &ValueRef<'_>) -> Option<String> {
    small(value).map(|value| value.to_string()).filter(|text| text.chars().count() <= MAX_CHARS)
}

/// Goes down to the first part that changed, until that is short. It stops at a list whose items
/// were added, removed or moved.
fn first_change<'a>(
    path: Path,
    before: Option<ValueRef<'a>>,
    after: ValueRef<'a>,
) -> (Path, ValueRef<'a>) {
    let before =
        before.filter(|it| short(&after).is_none() && it.item_count() == after.item_count());
    let changed = before.and_then(|before| {
        before.children().zip(after.children()).find(|(old, new)| {
            !old.is_counterpart(new) || old.value().digest() != new.value().digest()
        })
    });
    match changed {
        Some((old, new)) if old.is_counterpart(&new) => {
            first_change(new.path(&path), Some(old.value().clone()), new.value().clone())
        }
        _ => (path, after),
    }
}

fn text(value: &ValueRef<'_>) -> String {
    short(value).unwrap_or_else(|| match value.item_count() {
        Some(count) => counted(count, "item"),
        None if value.is_compound() && small(value).is_none() => "{…}".to_owned(),
        None => match value.to_value() {
            Value::Bytes(bytes) => counted(bytes.len(), "byte"),
            other => brief(&Some(other)),
        },
    })
}
