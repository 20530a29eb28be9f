//! What each hint does to the node that its path leads to.

use std::collections::BTreeMap;

use crate::schema::Path;
use crate::schema::layout::{EntityList, MAX_ENTITY_LISTS};
use crate::schema::node::{Family, KeyKind, Node, Order, Scalar, Shape};

pub(super) const UNTRACED: &str =
    "it lies inside a tagged, flattened or recursive type, or one with aliases";

/// What an id is called, the likeliest first, in lower case and without underscores.
const ID_NAMES: [&str; 11] = [
    "id",
    "entityid",
    "uid",
    "uuid",
    "guid",
    "eid",
    "netid",
    "networkid",
    "objectid",
    "instanceid",
    "uniqueid",
];

/// The field that looks like the id of the items of the list `node`, which is called `name`.
fn likely_id(node: &Node, name: &str) -> Option<String> {
    let Shape::List { item, .. } = &node.shape else { return None };
    let plain = |name: &str| name.to_lowercase().replace('_', "");
    let own = format!("{}id", plain(name).trim_end_matches('s'));
    let fields = || item.fields().iter().map(|(field, _)| field);
    let mut names = ID_NAMES.into_iter().chain([own.as_str()]);
    let exact = fields().find(|field| *field == "id");
    let found = exact.or_else(|| names.find_map(|id| fields().find(|field| plain(field) == id)));
    found.map(|field| field.to_string())
}

/// `path` is that of `node`, for as long as it leads through structs alone.
pub(super) fn find_entities(
    node: &mut Node,
    name: &str,
    path: Option<Path>,
    lists: &mut Vec<EntityList>,
) {
    let has_entities = match &node.shape {
        Shape::List { order, .. } => {
            order.id().is_some()
                || likely_id(node, name).is_some_and(|id| key_by(node, &id).is_ok())
        }
        Shape::Map { value, .. } => !value.fields().is_empty(),
        _ => false,
    };
    let path = path.filter(|path| lists.iter().all(|list| list.path != *path));
    if has_entities && lists.len() < MAX_ENTITY_LISTS {
        lists.extend(path.clone().filter(|path| !path.is_empty()).map(EntityList::new));
    }
    if let Shape::Struct(fields) = &mut node.shape {
        for (name, field) in fields {
            find_entities(field, name, path.as_ref().map(|path| path.field(name)), lists);
        }
    } else {
        node.children_mut().into_iter().for_each(|child| find_entities(child, name, None, lists));
    }
}

pub(super) fn key_by(list: &mut Node, id: &str) -> Result<(), String> {
    let Shape::List { item, order } = &mut list.shape else {
        return Err("it is not a list".into());
    };
    let field = item.field_position(id).ok_or_else(|| no_field(item, id))?;
    *order = if order.is_set() { Order::SetById(field) } else { Order::Id(field) };
    Ok(())
}

pub(super) fn make_fixed(node: &mut Node, fraction_bits: u8) -> Result<(), String> {
    match &mut node.shape {
        _ if fraction_bits > 64 => Err("a number has at most 64 fraction bits".into()),
        Shape::Scalar(scalar @ (Scalar::Signed | Scalar::Unsigned)) => {
            *scalar = Scalar::Fixed { signed: *scalar == Scalar::Signed, fraction_bits };
            Ok(())
        }
        Shape::Struct(fields) if fields.len() == 1 => make_fixed(&mut fields[0].1, fraction_bits),
        _ => Err("it is not an integer of at most 64 bits".into()),
    }
}

/// Gives an integer an enum as its alternative.
pub(super) fn name_values(node: &mut Node, names: &BTreeMap<usize, String>) -> Result<(), String> {
    let mut alternatives = match &node.shape {
        Shape::Either(alternatives) => alternatives.clone(),
        _ => vec![node.clone()],
    };
    let has = |family| alternatives.iter().any(|it| it.shape.family() == Some(family));
    if !has(Family::Integer) || has(Family::Enum) {
        return Err("it is not an integer".into());
    }
    let variant = |value| match names.get(&value) {
        Some(name) => (name.clone().into(), Shape::Unit.into()),
        None => Default::default(),
    };
    let count = names.last_key_value().map_or(0, |(last, _)| last + 1);
    let variants = Shape::Enum((0..count).map(variant).collect());
    alternatives.push(Node { keys: KeyKind::Numbered, ..variants.into() });
    *node = Shape::Either(alternatives).into();
    Ok(())
}

pub(super) fn no_field(node: &Node, name: &str) -> String {
    let names: Vec<&str> = match &node.shape {
        Shape::Struct(named) | Shape::Enum(named) => named.iter().map(|(n, _)| &**n).collect(),
        Shape::Dynamic { .. } => return UNTRACED.into(),
        _ => Vec::new(),
    };
    match names[..] {
        [] => format!("there is no field `{name}`"),
        _ => format!("there is no field `{name}`, only {}", names.join(", ")),
    }
}
