//! Two machines' states as the rows of one tree, differences first.
//!
//! Only open branches are unfolded, so a state's size costs little. A search does walk all of it,
//! which is why a tree is built beside the UI.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write as _;
use std::vec::IntoIter;

use retick::internal::analysis::{Sight, Withheld};
use retick::internal::schema::{Child, Difference, Path, Schema, Value, ValueRef, printable};
use retick::internal::sim::Scope;
use retick::{Entity, Tick};

use super::grid;
use crate::words;

/// How many differences are listed, and how many fields a search finds.
const MAX_FOUND: usize = 2000;
/// How many children a branch shows at first.
pub(crate) const PAGE: usize = 100;
/// And at most.
pub(crate) const MAX_ROWS: usize = PAGE << 14;

/// How the user wants the tree.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Unfolding {
    /// The open branches, each with how many children it shows.
    pub(crate) open: BTreeMap<Path, usize>,
    pub(crate) search: String,
    pub(crate) is_raw: bool,
    pub(crate) only_differences: bool,
}

impl Unfolding {
    /// A value as the table writes it.
    pub(super) fn text(&self, value: &Value) -> String {
        let text = if self.is_raw { raw(value) } else { value.to_string() };
        format!("{text:.200}")
    }
}

/// What the table writes of a field that the server kept from a client.
pub(super) fn in_place_of_value(why: Option<Withheld>, has_value: bool) -> Option<String> {
    match (why?, has_value) {
        (Withheld::Missing, false) => Some("hidden".to_owned()),
        (Withheld::Private, _) => Some("private".to_owned()),
        _ => None,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Equal,
    Differs,
    /// One of the machines did not simulate it or was not told of it, or it is cosmetic.
    NotCompared,
}

/// What a click on a row does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Nothing,
    Open,
    Close,
    /// It stands for the rest of the branch at its path.
    More,
    Pin,
    Picture,
}

#[derive(Debug)]
pub(crate) struct Row {
    pub(crate) depth: usize,
    pub(crate) name: String,
    pub(crate) path: Path,
    pub(crate) entity: Entity,
    pub(crate) values: [Option<String>; 2],
    pub(crate) standing: Standing,
    pub(crate) action: Action,
}

pub(crate) struct Tree {
    pub(crate) tick: Tick,
    /// Whether each machine has a state on that tick.
    pub(crate) has_state: [bool; 2],
    pub(crate) differences: Vec<Row>,
    /// How many there are in all, whatever the search.
    pub(crate) difference_count: usize,
    pub(crate) fields: Vec<Row>,
}

/// A value on either machine. An entity may be elsewhere in the other's list.
type Pair<'a> = [Option<Child<'a>>; 2];
type Values<'a> = [Option<ValueRef<'a>>; 2];

fn values<'a>(pair: &Pair<'a>) -> Values<'a> {
    pair.each_ref().map(|child| child.as_ref().map(|child| child.value().clone()))
}

/// Pairs the children of two values by who they are, those of the left first.
fn paired<'a>(values: &Values<'a>) -> impl Iterator<Item = Pair<'a>> + use<'a> {
    let children =
        |value: &Option<ValueRef<'a>>| value.clone().into_iter().flat_map(|it| it.children());
    let ([mut left, mut right], mut rest) = (values.each_ref().map(children), None::<IntoIter<_>>);
    std::iter::from_fn(move || match &mut rest {
        Some(rest) => rest.next(),
        // Lists are nearly always in one order, which needs no index.
        None => match [left.next(), right.next()] {
            [Some(one), Some(other)] if one.is_counterpart(&other) => {
                Some([Some(one), Some(other)])
            }
            [one, other] => {
                let (left, right) =
                    (one.into_iter().chain(&mut left), other.into_iter().chain(&mut right));
                rest.insert(paired_by_index(left, right).into_iter()).next()
            }
        },
    })
}

fn paired_by_index<'a>(
    left: impl Iterator<Item = Child<'a>>,
    right: impl Iterator<Item = Child<'a>>,
) -> Vec<Pair<'a>> {
    // A child without an identity goes by its position.
    let who = |at: usize, child: &Child<'_>| child.identity().ok_or(at);
    let mut pairs: Vec<_> = left.map(|left| [Some(left), None]).collect();
    let known =
        pairs.iter().enumerate().filter_map(|(at, [it, _])| Some((who(at, it.as_ref()?), at)));
    let index: HashMap<_, _> = known.collect();
    for (position, child) in right.enumerate() {
        let at = index.get(&who(position, &child)).copied();
        match at.map(|at| &mut pairs[at][1]).filter(|free| free.is_none()) {
            Some(free) => *free = Some(child),
            None => pairs.push([None, Some(child)]),
        }
    }
    pairs
}

/// The words of a search, which a path must hold in order. `*` and `[]` stand for anything.
struct Search(Vec<String>);

impl Search {
    fn new(text: &str) -> Self {
        let text = text.to_lowercase().replace("[]", "[*]");
        Self(text.split(['*', ' ']).filter(|word| !word.is_empty()).map(str::to_owned).collect())
    }

    fn finds(&self, lowercase: &str) -> bool {
        self.0
            .iter()
            .try_fold(lowercase, |rest, word| Some(rest.split_once(word.as_str())?.1))
            .is_some()
    }
}

struct Builder<'a> {
    schema: &'a Schema,
    sights: [Option<&'a Sight>; 2],
    /// Only where one of the machines simulated a part.
    partial: Option<&'a [Difference]>,
    unfolding: &'a Unfolding,
    search: Search,
    rows: Vec<Row>,
}

impl Tree {
    pub(super) fn new(
        schema: &Schema,
        tick: Tick,
        sights: [Option<&Sight>; 2],
        unfolding: &Unfolding,
    ) -> Self {
        let (differences, difference_count) = match sights {
            [Some(left), Some(right)] => left.differences(right, schema, MAX_FOUND),
            _ => Default::default(),
        };
        let is_partial = sights
            .iter()
            .flatten()
            .any(|sight| sight.scope != Scope::All || !sight.withheld.is_empty());
        let mut builder = Builder {
            schema,
            sights,
            partial: is_partial.then_some(&differences),
            unfolding,
            search: Search::new(&unfolding.search),
            rows: Vec::new(),
        };
        let roots = sights.map(|sight| Some(schema.value_ref(&sight?.state)));
        let root = Path::default();
        match builder.search.0.is_empty() {
            true => builder.unfold(&roots, &root, Entity::World, 0),
            false => builder.find(&roots, &mut Vec::new(), &mut String::new()),
        }
        // This is asked last, since it passes over the first field, which may be a long list.
        if builder.rows.is_empty() && !roots.iter().flatten().any(ValueRef::is_compound) {
            builder.add(&roots, "state".to_owned(), root, Entity::World, 0);
        }
        Self {
            tick,
            has_state: sights.map(|sight| sight.is_some()),
            differences: differences.iter().filter_map(|d| builder.difference(d)).collect(),
            difference_count,
            fields: builder.rows,
        }
    }
}

impl Builder<'_> {
    fn difference(&self, difference: &Difference) -> Option<Row> {
        let (name, values) = (difference.path.to_string(), [&difference.left, &difference.right]);
        let is_number = values.into_iter().flatten().any(|value| value.to_f64().is_some());
        self.search.finds(&name.to_lowercase()).then(|| Row {
            depth: 0,
            name,
            path: difference.path.clone(),
            entity: difference.entity,
            values: values.map(|value| value.as_ref().map(|value| self.unfolding.text(value))),
            standing: Standing::Differs,
            action: if is_number { Action::Pin } else { Action::Nothing },
        })
    }

    fn standing(&self, values: &Values<'_>, path: &Path, entity: Entity) -> Standing {
        let is_inside = |d: &Difference| {
            d.path.starts_with(path) && [d.entity, Entity::World].contains(&entity)
        };
        let differs = match (self.partial, values) {
            _ if self.schema.is_cosmetic(path) => return Standing::NotCompared,
            (Some(differences), _) => differences.iter().any(is_inside),
            (None, [Some(left), Some(right)]) => !self.schema.agree_at(path, left, right),
            (None, _) => self.sights.iter().all(Option::is_some),
        };
        let knows = |sight: &&Sight| {
            sight.scope.contains(entity) && sight.lacks(self.schema, entity, path).is_none()
        };
        match self.sights.iter().flatten().all(knows) {
            _ if differs => Standing::Differs,
            true => Standing::Equal,
            false => Standing::NotCompared,
        }
    }

    fn unfold(&mut self, parent: &Values<'_>, above: &Path, entity: Entity, depth: usize) {
        let (mut room, mut hidden) = (self.unfolding.open.get(above).copied().unwrap_or(PAGE), 0);
        let longest = parent.iter().flatten().filter_map(ValueRef::item_count).max().unwrap_or(0);
        for (position, pair) in paired(parent).enumerate() {
            let Some(child) = pair.iter().flatten().next() else { continue };
            if room == 0 && !self.unfolding.only_differences {
                // Far from a list's end, it is not walked to count what only the shorter one has.
                if longest > position + MAX_FOUND {
                    hidden = longest - position;
                    break;
                }
                hidden += 1;
                continue;
            }
            let (values, path) = (values(&pair), child.path(above));
            let own = child.entity(self.schema, &path);
            let entity = own.unwrap_or(entity);
            if self.unfolding.only_differences
                && self.standing(&values, &path, entity) != Standing::Differs
            {
                continue;
            } else if room == 0 {
                hidden += 1;
                continue;
            }
            room -= 1;
            let name = child.to_string().trim_start_matches('.').to_owned();
            let name = match own
                .filter(|_| child.name().is_none() || !matches!(entity, Entity::Other { .. }))
            {
                Some(own) => format!("{name} {}", self.schema.entity_name(own)),
                None => name,
            };
            if self.add(&values, name, path.clone(), entity, depth) == Action::Close {
                self.unfold(&values, &path, entity, depth + 1);
            }
        }
        if hidden > 0 {
            let (name, path) = (format!("{hidden} more…"), above.clone());
            let (values, standing) = ([String::new(), String::new()].map(Some), Standing::Equal);
            let action = Action::More;
            self.rows.push(Row { depth, name, path, entity, values, standing, action });
        }
    }

    /// Adds the fields below `parent` that the search finds. `way` leads there, and `text` spells it.
    fn find<'v>(&mut self, parent: &Values<'v>, way: &mut Vec<Child<'v>>, text: &mut String) {
        for pair in paired(parent) {
            let (values, length) = (values(&pair), text.len());
            let Some(child) = pair.into_iter().flatten().next() else { continue };
            if self.rows.len() >= MAX_FOUND {
                return;
            }
            _ = write!(text, "{child}");
            match text[length..].is_ascii() {
                true => text[length..].make_ascii_lowercase(),
                false => *text = text.to_lowercase(),
            }
            way.push(child);
            if values.iter().flatten().any(ValueRef::is_compound) {
                self.find(&values, way, text);
            } else if self.search.finds(text.trim_start_matches('.')) {
                let (mut path, mut entity) = (Path::default(), Entity::World);
                for step in &*way {
                    path = step.path(&path);
                    entity = step.entity(self.schema, &path).unwrap_or(entity);
                }
                if !self.unfolding.only_differences
                    || self.standing(&values, &path, entity) == Standing::Differs
                {
                    self.add(&values, path.to_string(), path, entity, 0);
                }
            }
            way.pop();
            text.truncate(length);
        }
    }

    fn add(
        &mut self,
        values: &Values<'_>,
        name: String,
        path: Path,
        entity: Entity,
        depth: usize,
    ) -> Action {
        let mut present = values.iter().flatten();
        let action = match present.clone().any(ValueRef::is_compound) {
            _ if present.clone().any(grid::is_grid) => Action::Picture,
            true if self.unfolding.open.contains_key(&path) => Action::Close,
            true => Action::Open,
            false if present.any(|value| value.to_f64().is_some()) => Action::Pin,
            false => Action::Nothing,
        };
        let summary = |value: &ValueRef<'_>| match (value.item_count(), value.is_compound()) {
            (Some(count), _) => words::counted(count, "item"),
            (None, true) => {
                value.variant().map_or(String::new(), |name| printable(&name).into_owned())
            }
            (None, false) => match value.to_value() {
                Value::Bytes(bytes) if action == Action::Picture => {
                    words::counted(bytes.len(), "byte")
                }
                value => self.unfolding.text(&value),
            },
        };
        let standing = self.standing(values, &path, entity);
        let values = [0, 1].map(|side| {
            let withheld = self.sights[side].and_then(|it| it.lacks(self.schema, entity, &path));
            let value = values[side].as_ref();
            in_place_of_value(withheld, value.is_some()).or_else(|| value.map(summary))
        });
        self.rows.push(Row { depth, name, path, entity, values, standing, action });
        action
    }
}

fn raw(value: &Value) -> String {
    match value {
        Value::F32(bits) => format!("{bits:#010x}"),
        Value::F64(bits) => format!("{bits:#018x}"),
        _ => value.clone().raw().to_string(),
    }
}
