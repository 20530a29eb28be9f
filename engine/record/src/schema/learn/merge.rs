//! The least shape that holds the values of two others.

use std::collections::BTreeMap;

use crate::schema::SchemaError;
use crate::schema::error::Result;
use crate::schema::node::{FieldName, KeyKind, Node, Order, Scalar, Shape};
use crate::schema::path::Segment;

/// An object with more keys than this is a dictionary, and not a struct.
pub(super) const MAX_OBJECT_FIELDS: usize = 256;

type Named = Vec<(FieldName, Node)>;

pub(super) fn merge(one: Node, other: Node) -> Result<Node> {
    let keys = one.keys.max(other.keys);
    let shape = match (one.shape, other.shape) {
        (Shape::Unknown, shape) | (shape, Shape::Unknown) => shape,
        (Shape::Skipped, _) | (_, Shape::Skipped) => Shape::Skipped,
        (Shape::Dynamic { mut sets }, Shape::Dynamic { sets: more }) => {
            sets.extend(more.into_iter().filter(|set| !sets.contains(set)).collect::<Vec<_>>());
            Shape::Dynamic { sets }
        }
        (shape @ Shape::Dynamic { .. }, _) | (_, shape @ Shape::Dynamic { .. }) => shape,
        (a, b) if a.family().is_some() && a.family() == b.family() => merge_family(a, b, keys)?,
        (a, b) => return either(Node { shape: a, ..one }, Node { shape: b, ..other }),
    };
    Ok(Node { keys, ..shape.into() })
}

pub(super) fn merge_all(nodes: impl IntoIterator<Item = Node>) -> Result<Node> {
    nodes.into_iter().try_fold(Shape::Unknown.into(), merge)
}

fn either(one: Node, other: Node) -> Result<Node> {
    let alternatives = |node: Node| match node.shape {
        Shape::Either(alternatives) => alternatives,
        _ => vec![node],
    };
    let mut all = alternatives(one);
    for new in alternatives(other) {
        match all.binary_search_by_key(&new.shape.family(), |known| known.shape.family()) {
            Ok(position) => {
                let known = all.remove(position);
                all.insert(position, merge(known, new)?);
            }
            Err(position) => all.insert(position, new),
        }
    }
    Ok(Shape::Either(all).into())
}

/// Merges two shapes of one family.
fn merge_family(one: Shape, other: Shape, keys: KeyKind) -> Result<Shape> {
    Ok(match (one, other) {
        (Shape::Scalar(a), Shape::Scalar(b)) => scalars(a, b),
        (Shape::I128, _) | (_, Shape::I128) => Shape::I128,
        (Shape::Option(a), Shape::Option(b)) => Shape::Option(merge(*a, *b)?.into()),
        (Shape::Tuple(a), Shape::Tuple(b)) if a.len() == b.len() => {
            Shape::Tuple(a.into_iter().zip(b).map(|(a, b)| merge(a, b)).collect::<Result<_>>()?)
        }
        (a @ (Shape::Tuple(_) | Shape::List { .. }), b) => lists(a, b)?,
        (Shape::Struct(a), Shape::Struct(b)) => structs(a, b, keys)?,
        (Shape::Struct(_), _) | (_, Shape::Struct(_)) if keys != KeyKind::Open => {
            let problem = "it is a struct at one time and a map at another; \
                           name it in `Hints::dynamic`";
            return Err(SchemaError::new(problem));
        }
        (Shape::Struct(fields), map) | (map, Shape::Struct(fields)) => {
            merge_family(dictionary(fields)?, map, keys)?
        }
        (
            Shape::Map { key, value, ordered },
            Shape::Map { key: other_key, value: other_value, ordered: both },
        ) => {
            let value = merge(*value, *other_value).map_err(|e| e.inside(Segment::Each))?;
            let key = merge(*key, *other_key)?;
            Shape::Map { key: key.into(), value: value.into(), ordered: ordered && both }
        }
        (Shape::Enum(a), Shape::Enum(b)) => Shape::Enum(variants(a, b)?),
        (leaf, _) => leaf,
    })
}

fn scalars(one: Scalar, other: Scalar) -> Shape {
    match (one, other) {
        _ if one == other => Shape::Scalar(one),
        // JSON gives 1 as unsigned and -1 as signed. Two words hold every value of both.
        _ if one.written_as() != other.written_as() => Shape::I128,
        (fixed @ Scalar::Fixed { .. }, _) | (_, fixed @ Scalar::Fixed { .. }) => {
            Shape::Scalar(fixed)
        }
        _ => Shape::Scalar(one.written_as()),
    }
}

fn lists(one: Shape, other: Shape) -> Result<Shape> {
    let (mut items, mut id, mut is_set) = (Vec::new(), None, false);
    for shape in [one, other] {
        match shape {
            Shape::List { item, order } => {
                // By name, since merging moves fields.
                id = id.or_else(|| Some(item.fields().get(order.id()?)?.0.clone()));
                is_set |= order.is_set();
                items.push(*item);
            }
            Shape::Tuple(elements) => items.extend(elements),
            _ => {}
        }
    }
    let item = merge_all(items).map_err(|error| error.inside(Segment::Each))?;
    let order = match (id.and_then(|name| item.field_position(&name)), is_set) {
        (Some(field), true) => Order::SetById(field),
        (Some(field), false) => Order::Id(field),
        (None, true) => Order::Set,
        (None, false) => Order::Position,
    };
    Ok(Shape::List { item: item.into(), order })
}

fn structs(one: Named, other: Named, keys: KeyKind) -> Result<Shape> {
    let field = |name: FieldName, a, b| match merge(a, b) {
        Ok(node) => Ok((name, node)),
        Err(error) => Err(error.in_field(&name)),
    };
    if one.iter().map(|(name, _)| name).eq(other.iter().map(|(name, _)| name)) {
        let pairs = one.into_iter().zip(other).map(|((name, a), (_, b))| field(name, a, b));
        return Ok(Shape::Struct(pairs.collect::<Result<_>>()?));
    }
    let absent = || Node::from(Shape::Absent);
    let names: Vec<_> = other.iter().map(|(name, _)| name.clone()).collect();
    let (known, mut other) = (one.len(), other.into_iter().collect::<BTreeMap<_, _>>());
    let mut fields = Vec::new();
    for (name, a) in one {
        let b = other.remove(&name).unwrap_or_else(absent);
        fields.push(field(name, a, b)?);
    }
    for (name, b) in names.iter().filter_map(|name| other.remove_entry(name)) {
        fields.push(field(name, absent(), b)?);
    }
    let has_new_keys = fields.len() > known;
    if keys == KeyKind::Open
        && has_new_keys
        && (fields.len() > MAX_OBJECT_FIELDS || are_alike(&fields))
    {
        return dictionary(fields);
    }
    Ok(Shape::Struct(fields))
}

/// Whether these are several objects with a field in common, as entities by their names are.
fn are_alike(fields: &Named) -> bool {
    let objects: Vec<_> = fields.iter().map(|(_, node)| when_present(node.clone())).collect();
    let [first, others @ ..] = &objects[..] else { return false };
    let is_common = |name| others.iter().all(|other| other.field_position(name).is_some());
    !others.is_empty() && first.fields().iter().any(|(name, _)| is_common(name))
}

fn when_present(field: Node) -> Node {
    let Shape::Either(mut alternatives) = field.shape else { return field };
    alternatives.retain(|node| node.shape != Shape::Absent);
    match <[Node; 1]>::try_from(alternatives) {
        Ok([only]) => only,
        Err(several) => Shape::Either(several).into(),
    }
}

/// The map that holds what an object with these fields did.
pub(super) fn dictionary(fields: Named) -> Result<Shape> {
    let key = if fields.is_empty() { Shape::Unknown } else { Shape::Text };
    let values = fields.into_iter().map(|(_, field)| when_present(field));
    let value =
        merge_all(values.filter(|value| !matches!(value.shape, Shape::Skipped | Shape::Absent)))?;
    Ok(Shape::Map { key: Box::new(key.into()), value: value.into(), ordered: false })
}

/// A variant that no value has shown. It keeps the others at the positions that serde gives them.
pub(super) fn vacancy() -> (FieldName, Node) {
    (FieldName::default(), Shape::Unknown.into())
}

fn variants(mut all: Named, more: Named) -> Result<Named> {
    let known: BTreeMap<_, _> = all.iter().map(|(name, _)| name.clone()).zip(0..).collect();
    for (index, (name, node)) in more.into_iter().enumerate().filter(|(_, v)| !v.1.is_unknown()) {
        let position = match known.get(&name) {
            Some(&position) => position,
            None if all.get(index).is_none_or(|(_, taken)| taken.is_unknown()) => index,
            None => all.len(),
        };
        all.resize_with(all.len().max(position + 1), vacancy);
        let (_, earlier) = std::mem::replace(&mut all[position], vacancy());
        all[position] = (name.clone(), merge(earlier, node).map_err(|e| e.in_field(&name))?);
    }
    Ok(all)
}
