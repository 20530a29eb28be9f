//! Two machines' states as the rows of one tree, differences first.

use std::collections::{BTreeMap, BTreeSet};

use retick::Entity;
use retick::analysis::Sight;
use retick::schema::{Difference, Path, Schema, Value};

/// A state may have a million fields, and a search for a letter finds them all.
const MAX_ROWS: usize = 4000;

/// How the user wants the tree.
#[derive(Debug, Default)]
pub(crate) struct Unfolding {
    pub(crate) open: BTreeSet<Path>,
    pub(crate) search: String,
    pub(crate) is_raw: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Equal,
    Differs,
    /// One of the machines did not simulate it, so it is not compared.
    Unpredicted,
}

#[derive(Debug)]
pub(crate) struct Row {
    pub(crate) depth: usize,
    pub(crate) name: String,
    pub(crate) path: Path,
    pub(crate) entity: Entity,
    pub(crate) values: [Option<String>; 2],
    pub(crate) standing: Standing,
    /// For a row with others inside, whether they are shown.
    pub(crate) is_open: Option<bool>,
    pub(crate) is_number: bool,
}

pub(crate) struct Tree {
    pub(crate) differences: Vec<Row>,
    pub(crate) fields: Vec<Row>,
}

/// A value and its path on either machine. An entity may be elsewhere in the other's list.
type Pair<'a> = [Option<(Path, &'a Value)>; 2];

struct Builder<'a> {
    schema: &'a Schema,
    sights: [Option<&'a Sight>; 2],
    entities: [BTreeMap<Path, Entity>; 2],
    differences: &'a [Difference],
    unfolding: &'a Unfolding,
    search: String,
    rows: Vec<Row>,
}

impl Tree {
    pub(crate) fn new(schema: &Schema, sights: [Option<&Sight>; 2], unfolding: &Unfolding) -> Self {
        let differences = match sights {
            [Some(left), Some(right)] => left.differences(right, schema),
            _ => Vec::new(),
        };
        let entities = sights.map(|sight| {
            let entities = sight.into_iter().flat_map(|sight| schema.entities(&sight.state));
            entities.map(|(entity, path)| (path, entity)).collect()
        });
        let (search, rows) = (unfolding.search.trim().to_lowercase(), Vec::new());
        let differences = &differences[..differences.len().min(MAX_ROWS)];
        let mut builder =
            Builder { schema, sights, entities, differences, unfolding, search, rows };

        let roots = sights.map(|sight| sight.map(|sight| schema.value(&sight.state)));
        let roots = roots.each_ref().map(|root| root.as_ref().map(|root| (Path::default(), root)));
        match builder.children(&roots).as_slice() {
            [] => builder.add(&roots, Entity::World, &Path::default(), 0),
            _ => builder.unfold(&roots, Entity::World, 0),
        }
        let differences = differences.iter().filter_map(|d| builder.difference(d)).collect();
        Self { differences, fields: builder.rows }
    }
}

impl Builder<'_> {
    fn text(&self, value: &Value) -> String {
        let text = if self.unfolding.is_raw { raw(value) } else { value.to_string() };
        format!("{text:.200}")
    }

    fn difference(&self, difference: &Difference) -> Option<Row> {
        let (name, values) = (difference.path.to_string(), [&difference.left, &difference.right]);
        name.to_lowercase().contains(&self.search).then(|| Row {
            depth: 0,
            name,
            path: difference.path.clone(),
            entity: difference.entity,
            values: values.map(|value| value.as_ref().map(|value| self.text(value))),
            standing: Standing::Differs,
            is_open: None,
            is_number: values.into_iter().flatten().any(|value| value.to_f64().is_some()),
        })
    }

    /// Entities are paired by who they are, and all else by its name.
    fn children<'v>(&self, pair: &Pair<'v>) -> Vec<(Option<Entity>, Pair<'v>)> {
        let (mut children, mut positions) = (Vec::new(), BTreeMap::new());
        for (side, (path, value)) in
            pair.iter().enumerate().filter_map(|(i, p)| Some((i, p.as_ref()?)))
        {
            for ((name, _), (path, value)) in
                value.children(&Path::default()).into_iter().zip(value.children(path))
            {
                let entity = self.entities[side].get(&path).copied();
                let position = *positions.entry(entity.ok_or(name)).or_insert(children.len());
                if position == children.len() {
                    children.push((entity, [None, None]));
                }
                children[position].1[side] = Some((path, value));
            }
        }
        children
    }

    fn unfold(&mut self, pair: &Pair<'_>, entity: Entity, depth: usize) {
        let Some((parent, _)) = pair.iter().flatten().next() else { return };
        for (own, child) in self.children(pair) {
            if self.rows.len() < MAX_ROWS {
                self.add(&child, own.unwrap_or(entity), parent, depth);
            }
        }
    }

    fn add(&mut self, pair: &Pair<'_>, entity: Entity, parent: &Path, depth: usize) {
        let Some((path, value)) = pair.iter().flatten().next() else { return };
        let (full, is_searching) = (path.to_string(), !self.search.is_empty());
        let count = |value: &Value| value.children(&Path::default()).len();
        let is_branch = pair.iter().flatten().any(|(_, value)| count(value) > 0);
        if is_searching && is_branch {
            return self.unfold(pair, entity, 0);
        } else if is_searching && !full.to_lowercase().contains(&self.search) {
            return;
        }
        let mut name = match full.strip_prefix(&parent.to_string()).filter(|_| !is_searching) {
            Some(last) => last.trim_start_matches('.').to_owned(),
            None => full.clone(),
        };
        if self.entities.iter().any(|entities| entities.get(path) == Some(&entity)) {
            name = format!("{name} {}", self.schema.entity_name(entity));
        }
        let is_inside = |d: &Difference| {
            d.path.starts_with(path) && [d.entity, Entity::World].contains(&entity)
        };
        let is_simulated = self.sights.iter().flatten().all(|sight| sight.scope.contains(entity));
        let standing = match self.differences.iter().any(is_inside) {
            true => Standing::Differs,
            false if is_simulated => Standing::Equal,
            false => Standing::Unpredicted,
        };
        let summary = |value: &Value| match value {
            Value::List(_) | Value::Map(_) => crate::words::counted(count(value), "item"),
            Value::Variant(name, _) if is_branch => retick::schema::printable(name).into_owned(),
            _ if count(value) > 0 => String::new(),
            _ => self.text(value),
        };
        let is_open = is_branch.then(|| self.unfolding.open.contains(path));
        let values = pair.each_ref().map(|side| side.as_ref().map(|(_, value)| summary(value)));
        let (path, is_number) = (path.clone(), value.to_f64().is_some());
        self.rows.push(Row { depth, name, path, entity, values, standing, is_open, is_number });
        if is_open == Some(true) {
            self.unfold(pair, entity, depth + 1);
        }
    }
}

fn raw(value: &Value) -> String {
    match value {
        Value::F32(bits) => format!("{bits:#010x}"),
        Value::F64(bits) => format!("{bits:#018x}"),
        _ => value.clone().raw().to_string(),
    }
}
