//! Where the entities of a state are.
//!
//! Nested structs lie end to end in the words, so a state is a row of
//! sections: lists of entities, and the fields of the world between them.

use serde::{Deserialize, Serialize};

use super::entity::list_hash;
use super::node::{Node, Scalar, Shape};
use super::path::Segment;
use super::words::{Cursor, ItemRef, field_words};
use super::{Entity, Flat, Path, PlayerId, Schema, SchemaError, ShotId, Value, printable};

pub(super) const MAX_ENTITY_LISTS: usize = 256;

/// A field that the hints name as holding entities.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct EntityList {
    pub(super) path: Path,
    /// The position of the entity's life among its fields.
    pub(super) life: Option<usize>,
    /// The positions of its view direction.
    pub(super) aim: Vec<usize>,
}

impl EntityList {
    pub(super) fn new(path: Path) -> Self {
        Self { path, life: None, aim: Vec::new() }
    }
}

/// A choice of entities. With [`Entity::World`] it is the whole state.
#[doc(hidden)]
pub trait Selection {
    fn contains(&self, entity: Entity) -> bool;

    /// Whether it may contain an [`Entity::Other`] of this list.
    fn reaches(&self, _list: u32) -> bool {
        true
    }

    /// Whether only the chosen entities' view direction counts.
    fn aim_only(&self) -> bool;
}

#[derive(Debug)]
pub(super) struct Section {
    pub(super) path: Path,
    pub(super) node: Node,
    pub(super) entities: Option<EntityList>,
    /// The private fields, from one entity on.
    pub(super) private: Vec<Path>,
    list_hash: u32,
}

pub(super) fn sections(root: &Node, lists: &[EntityList]) -> Result<Vec<Section>, SchemaError> {
    if lists.len() > MAX_ENTITY_LISTS {
        let problem = format!("a state may have {MAX_ENTITY_LISTS} lists of entities");
        return Err(SchemaError::new(problem));
    }
    let mut sections = Vec::new();
    split(root, Path::default(), lists, &mut sections);
    lists.iter().try_for_each(|list| check_place(root, list, lists))?;
    Ok(sections)
}

/// Whether `list` can be a section of `root`, beside `others`.
pub(super) fn check_place(
    root: &Node,
    list: &EntityList,
    others: &[EntityList],
) -> Result<(), SchemaError> {
    let field = |node: &'_ Node, segment: &Segment| match segment {
        Segment::Name(name) => node.field_position(name),
        _ => None,
    };
    let mut steps = list.path.0.iter();
    let node = steps.try_fold(root, |node, step| Some(&node.fields()[field(node, step)?].1));
    let is_inside =
        |other: &EntityList| other.path != list.path && list.path.starts_with(&other.path);
    let Some(node) = node.filter(|_| !others.iter().any(is_inside)) else {
        let problem = "entities must not lie inside a list, map, option, enum or another entity";
        return Err(SchemaError::at(&list.path, problem));
    };
    if list.aim.iter().chain(&list.life).any(|&field| field >= body(node).fields().len()) {
        let problem =
            "only an entity that is a struct, not an option or an array, has a life or an aim";
        return Err(SchemaError::at(&list.path, problem));
    }
    Ok(())
}

/// The type of one of the entities that `node` holds.
fn body(node: &Node) -> &Node {
    match &node.shape {
        Shape::List { item, .. } | Shape::Map { value: item, .. } => item,
        _ => node,
    }
}

fn split(node: &Node, path: Path, lists: &[EntityList], sections: &mut Vec<Section>) {
    let entities = lists.iter().find(|list| list.path == path).cloned();
    let holds_entities = lists.iter().any(|list| list.path.starts_with(&path));
    if entities.is_none() && holds_entities && !node.fields().is_empty() {
        for (name, field) in node.fields() {
            split(field, path.field(name), lists, sections);
        }
    } else {
        let (node, list_hash) = (node.clone(), list_hash(&path.to_string()));
        sections.push(Section { path, node, entities, private: Vec::new(), list_hash });
    }
}

impl Section {
    /// Whether entities can come and go here.
    pub(super) fn is_collection(&self) -> bool {
        matches!(self.node.shape, Shape::List { .. } | Shape::Map { .. })
    }

    /// The type of one entity.
    pub(super) fn body(&self) -> &Node {
        body(&self.node)
    }

    /// An item's words, split into a map's key and the entity itself.
    pub(super) fn key_and_body<'a>(&self, item: &ItemRef<'a>) -> (&'a [i64], &'a [i64]) {
        match (&self.node.shape, item.key) {
            (Shape::Map { .. }, Some(key)) => item.words.split_at(key.len()),
            _ => (&[], item.words),
        }
    }

    pub(super) fn field<'a>(&self, item: &ItemRef<'a>, position: usize) -> &'a [i64] {
        field_words(self.body(), self.key_and_body(item).1, position)
    }

    pub(super) fn aim(&self) -> &[usize] {
        self.entities.as_ref().map_or(&[], |list| &list.aim)
    }

    /// The type of its items' ids, if they have any.
    pub(super) fn id_node(&self) -> Option<&Node> {
        match &self.node.shape {
            Shape::Map { key, .. } => Some(key),
            _ => self.node.id_field().map(|(_, id)| id),
        }
    }

    fn id_shape(&self) -> &Shape {
        self.id_node().map_or(&Shape::Unit, |id| &id.shape)
    }

    /// Whether `entity` is of the sort that it holds.
    pub(super) fn may_hold(&self, entity: Entity) -> bool {
        match entity {
            _ if self.entities.is_none() => entity == Entity::World,
            Entity::World => false,
            Entity::Player(_) => *self.id_shape() == Shape::Scalar(Scalar::Player),
            Entity::Shot(_) => *self.id_shape() == Shape::Scalar(Scalar::Shot),
            Entity::Other { list, .. } => list == self.list_hash,
        }
    }

    /// Whether it may hold an entity of `selection`. If not, its items need not be looked at.
    pub(super) fn is_reached_by(&self, selection: &impl Selection) -> bool {
        let has_own_ids = matches!(self.id_shape(), Shape::Scalar(Scalar::Player | Scalar::Shot));
        self.entities.is_some() && (has_own_ids || selection.reaches(self.list_hash))
    }

    #[inline]
    fn entity(&self, id_shape: &Shape, key: &[i64]) -> Entity {
        match (id_shape, key) {
            (Shape::Scalar(Scalar::Player), &[id]) => PlayerId::from_bits(id as u32).into(),
            (Shape::Scalar(Scalar::Shot), &[id]) => ShotId::from_bits(id as u64).into(),
            (_, &[id]) => Entity::Other { list: self.list_hash, id },
            _ => Entity::Other { list: self.list_hash, id: super::hash_words(key) as i64 },
        }
    }

    /// The entities in this section's words.
    pub(super) fn items<'a>(&self, words: &'a [i64]) -> Vec<(Entity, ItemRef<'a>)> {
        if !self.is_collection() {
            let entity = Entity::Other { list: self.list_hash, id: 0 };
            return vec![(entity, ItemRef { start: 0, words, key: None })];
        }
        let id_shape = self.id_shape();
        let mut cursor = Cursor::new(words);
        let length = cursor.length();
        let mut items = Vec::with_capacity(length.min(words.len()));
        // Prediction spends much of its time here, and adapters would pass each item through memory.
        for _ in 0..length {
            let Some(item) = cursor.item(&self.node) else { break };
            items.push((self.entity(id_shape, item.key.unwrap_or(&[])), item));
        }
        items
    }

    pub(super) fn item_path(&self, position: usize, item: &ItemRef<'_>) -> Path {
        match &self.node.shape {
            Shape::List { .. } => self.path.item(position),
            Shape::Map { key, .. } => {
                self.path.field(&Value::read(key, &mut Cursor::new(item.words)).key_text())
            }
            _ => self.path.clone(),
        }
    }
}

impl Schema {
    pub(super) fn parts<'a>(&self, flat: &'a Flat) -> impl Iterator<Item = (&Section, &'a [i64])> {
        let mut cursor = Cursor::new(flat.words());
        self.0.sections.iter().map(move |section| (section, cursor.value(&section.node)))
    }

    /// Every entity of a state, with its path.
    pub fn entities(&self, state: &Flat) -> Vec<(Entity, Path)> {
        let mut found = Vec::new();
        for (section, words) in self.parts(state).filter(|(s, _)| s.entities.is_some()) {
            for (position, (entity, item)) in section.items(words).iter().enumerate() {
                found.push((*entity, section.item_path(position, item)));
            }
        }
        found
    }

    /// The entity that is at `path`, where `key` is its id or its key in a map.
    pub(crate) fn entity_at(&self, path: &Path, key: &[i64]) -> Option<Entity> {
        let mut sections = self.0.sections.iter().filter(|section| section.entities.is_some());
        sections.find_map(|section| match path.0.strip_prefix(&section.path.0[..])?.len() {
            0 if !section.is_collection() => Some(Entity::Other { list: section.list_hash, id: 0 }),
            1 if section.is_collection() => Some(section.entity(section.id_shape(), key)),
            _ => None,
        })
    }

    /// What to call the list that holds `entity`.
    #[doc(hidden)]
    pub fn list_name(&self, entity: Entity) -> String {
        let section = match entity {
            Entity::Other { list, .. } => self.section_with_hash(list),
            _ => None,
        };
        section.map_or("entities".to_owned(), |section| section.path.to_string())
    }

    fn section_with_hash(&self, list: u32) -> Option<&Section> {
        self.0.sections.iter().find(|section| section.list_hash == list)
    }

    /// What to call an entity in a sentence: `player 3`, `shot 3:120`, `boulders #2`.
    pub fn entity_name(&self, entity: Entity) -> String {
        match entity {
            Entity::World => "the world".to_owned(),
            Entity::Player(player) => format!("player {player}"),
            Entity::Shot(shot) => format!("shot {shot}"),
            Entity::Other { list, id } => match self.section_with_hash(list) {
                Some(section) if section.is_collection() => format!("{} #{id}", section.path),
                Some(section) => printable(&section.path.to_string()).into_owned(),
                None => format!("entity #{id}"),
            },
        }
    }
}
