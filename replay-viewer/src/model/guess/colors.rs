//! Picks the field by which the items of a list are coloured: their side, or else their kind.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use retick::internal::schema::{Path, Value, ValueRef};

/// The likeliest first, in lower case and without underscores.
pub(super) const SIDES: [&str; 7] =
    ["team", "faction", "owner", "player", "side", "port", "handle"];
pub(super) const KINDS: [&str; 9] =
    ["kind", "type", "class", "archetype", "prefab", "species", "unittype", "entitytype", "typeid"];
/// How many kinds are listed. Rarer ones are grey.
const MAX_KINDS: usize = 24;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Coloring {
    pub(super) field: Path,
    /// Its values, the commonest first. A side that is a number or a variant needs no list.
    pub(super) kinds: Vec<String>,
}

/// By the first of the fields in which some `items` differ, or else by the first of the `sides`.
pub(super) fn pick(items: &[ValueRef<'_>], sides: &[&Path], kinds: &[&Path]) -> Option<Coloring> {
    let survey = |field: &Path, is_side: bool| {
        let (mut counts, mut has_text) = (BTreeMap::<_, usize>::new(), false);
        for value in items.iter().filter_map(|item| item.get(field)).map(|it| it.to_value()) {
            has_text |= matches!(value.present(), Value::Text(_));
            if value != Value::Option(None) {
                *counts.entry(value.key_text()).or_default() += 1;
            }
        }
        let mut values = Vec::from_iter(counts);
        values.sort_by_key(|(_, count)| Reverse(*count));
        let (differ, room) = (values.len() > 1, if is_side && !has_text { 0 } else { MAX_KINDS });
        let kinds = values.into_iter().take(room).map(|(value, _)| value).collect();
        (differ, Coloring { field: field.clone(), kinds })
    };
    let all =
        sides.iter().map(|it| survey(it, true)).chain(kinds.iter().map(|it| survey(it, false)));
    let telling = all.filter(|(differ, _)| *differ).map(|(_, coloring)| coloring).next();
    telling.or_else(|| Some(survey(sides.first()?, true).1))
}
