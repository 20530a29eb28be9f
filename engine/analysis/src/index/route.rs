//! Finds one field again in other states, when the item that has it moves in its list.

use std::collections::BTreeSet;

use crate::schema::{Child, Flat, Path, Schema, Value, ValueRef};
use crate::sim::Entity;

/// The way to a field by who has it: the same unit's, wherever that is in its list.
#[derive(Clone, Debug)]
pub struct Route {
    steps: Vec<Step>,
    /// Where the field was in the state that the route was made from.
    pub(crate) path: Path,
    pub(crate) entity: Entity,
    /// Whether it finds an item of a list by an id.
    pub(crate) follows_item: bool,
    /// The id of the outermost such item, where that can be read.
    pub(crate) id: Option<Value>,
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Identity(u64),
    Position(usize),
}

/// Without a hint, an item's field `id` is taken for what it seems.
fn identity(child: &Child<'_>, id_field: &Path) -> Option<u64> {
    child.identity().or_else(|| Some(child.value().get(id_field)?.digest()))
}

impl Route {
    /// The route to the field at `path`, if `state` has one. An item whose id is missing or not
    /// unique in its list goes by its position.
    pub fn to(schema: &Schema, state: &Flat, path: &Path) -> Option<Self> {
        let (mut value, id_field) = (schema.value_ref(state), Path::default().field("id"));
        // This is much quicker than the search below.
        value.get(path)?;
        let (mut steps, mut here, mut entity) = (Vec::new(), Path::default(), Entity::World);
        let (mut follows_item, mut id) = (false, None);
        while here != *path {
            let mut children = value.children().enumerate();
            let (position, child) =
                children.find(|(_, child)| path.starts_with(&child.path(&here)))?;
            let own = identity(&child, &id_field).filter(|&own| {
                value.children().filter(|it| identity(it, &id_field) == Some(own)).count() == 1
            });
            steps.push(own.map_or(Step::Position(position), Step::Identity));
            (here, value) = (child.path(&here), child.value().clone());
            let own_entity = child.entity(schema, &here);
            entity = own_entity.unwrap_or(entity);
            if own.is_some() && child.name().is_none() && !follows_item {
                follows_item = true;
                id = own_entity
                    .and_then(|it| schema.entity_ids(state, &BTreeSet::from([it])).remove(&it))
                    .or_else(|| value.get(&id_field).map(|it| it.to_value()));
            }
        }
        Some(Self { steps, path: here, entity, follows_item, id })
    }

    /// Whose field it is.
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// The field in the state at `root`, and its path there.
    pub fn follow<'a>(&self, root: ValueRef<'a>) -> Option<(Path, ValueRef<'a>)> {
        let id_field = Path::default().field("id");
        self.steps.iter().try_fold((Path::default(), root), |(here, value), step| {
            let mut children = value.children();
            let child = match *step {
                Step::Position(position) => children.nth(position),
                Step::Identity(own) => children.find(|it| identity(it, &id_field) == Some(own)),
            }?;
            Some((child.path(&here), child.value().clone()))
        })
    }
}
