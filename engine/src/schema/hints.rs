//! What serde cannot say about a state.

use super::layout::EntityList;
use super::node::{Node, Order, Scalar, Shape};
use super::path::Segment;
use super::{Path, SchemaError};

/// Optional facts about a type, by field path. A path that leads nowhere is an
/// error when the schema is built.
///
/// ```
/// let hints = retick::Hints::new()
///     .entities("players")
///     .life("players[].life")
///     .aim("players[].yaw")
///     .set("players[].keys")
///     .fixed("wind", 8);
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Hints(Vec<(Hint, String)>);

/// In the order of application: each may rely on those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Hint {
    Dynamic,
    Set,
    Fixed(u8),
    Id,
    Entities,
    Life,
    Aim,
}

impl Hints {
    /// No hints.
    pub fn new() -> Self {
        Self::default()
    }

    fn with(mut self, hint: Hint, path: &str) -> Self {
        self.0.push((hint, path.to_owned()));
        self
    }

    /// This field, such as `crates[].serial`, pairs up the items of its list
    /// in diffs and deltas. Without one they pair up by position.
    pub fn id(self, field: &str) -> Self {
        self.with(Hint::Id, field)
    }

    /// The order of this list means nothing. A `HashSet` needs no hint.
    pub fn set(self, list: &str) -> Self {
        self.with(Hint::Set, list)
    }

    /// This integer, or number of the `fixed` crate, has so many fraction bits.
    pub fn fixed(self, field: &str, fraction_bits: u8) -> Self {
        self.with(Hint::Fixed(fraction_bits), field)
    }

    /// The items of this list or map are [entities](super::Entity); any other
    /// field becomes one entity. It must not lie inside a list, option or enum.
    ///
    /// A list's id is its items' field `id`, unless [`Hints::id`] names another.
    pub fn entities(self, field: &str) -> Self {
        self.with(Hint::Entities, field)
    }

    /// This field of an entity changes whenever it respawns or teleports.
    /// Nothing is interpolated across such a change.
    pub fn life(self, field: &str) -> Self {
        self.with(Hint::Life, field)
    }

    /// This field of a player is their view direction, or a part of it: all that
    /// [`Prediction::Aim`](crate::net::Prediction::Aim) predicts.
    pub fn aim(self, field: &str) -> Self {
        self.with(Hint::Aim, field)
    }

    /// This field's values describe themselves, at some cost in size and time.
    /// It is the way out for a type that writes something else than it reads.
    pub fn dynamic(self, field: &str) -> Self {
        self.with(Hint::Dynamic, field)
    }

    pub(super) fn apply(&self, root: &mut Node) -> Result<Vec<EntityList>, SchemaError> {
        let mut hints: Vec<_> = self.0.iter().collect();
        hints.sort_by_key(|(hint, _)| *hint);
        let mut lists = Vec::new();
        for (hint, path) in hints {
            let path: Path = path.parse()?;
            apply(*hint, &path, root, &mut lists).map_err(|problem| {
                SchemaError::at(&path, format_args!("this hint is wrong: {problem}"))
            })?;
        }
        Ok(lists)
    }
}

type Applied = Result<(), String>;

const UNTRACED: &str = "it lies inside a tagged, flattened or recursive type, or one with aliases";

fn apply(hint: Hint, path: &Path, root: &mut Node, lists: &mut Vec<EntityList>) -> Applied {
    match (hint, &path.0[..]) {
        (Hint::Id, [list @ .., Segment::Each, Segment::Name(id)]) => {
            visit(root, list, hint, &mut |node| key_by(node, id))
        }
        (Hint::Id, _) => Err("an id is a field of a list's items, such as players[].id".into()),
        (Hint::Entities, segments) => {
            lists.push(EntityList::new(path.clone()));
            visit(root, segments, hint, &mut |node| match node.shape {
                Shape::List { order: Order::Position | Order::Set, .. } => key_by(node, "id"),
                _ => Ok(()),
            })
        }
        (Hint::Life | Hint::Aim, segments) => {
            let not_direct = "it must name a field directly inside a list of entities";
            let (owner, name) = match segments {
                [owner @ .., Segment::Each, Segment::Name(name)]
                | [owner @ .., Segment::Name(name)] => (owner, name),
                _ => return Err(not_direct.into()),
            };
            let list = lists.iter_mut().find(|list| list.path.0 == owner).ok_or(not_direct)?;
            visit(root, &segments[..segments.len() - 1], hint, &mut |item| {
                let field = item.field_position(name).ok_or_else(|| no_field(item, name))?;
                if hint == Hint::Life {
                    list.life = Some(field);
                } else {
                    list.aim.push(field);
                }
                Ok(())
            })
        }
        (Hint::Dynamic, segments) => visit(root, segments, hint, &mut |node| {
            *node = Node::dynamic();
            Ok(())
        }),
        (Hint::Set, segments) => visit(root, segments, hint, &mut |node| match &mut node.shape {
            Shape::List { order, .. } => {
                *order = Order::Set;
                Ok(())
            }
            _ => Err("it is not a list".into()),
        }),
        (Hint::Fixed(bits), segments) => visit(root, segments, hint, &mut |n| make_fixed(n, bits)),
    }
}

fn key_by(list: &mut Node, id: &str) -> Applied {
    let Shape::List { item, order } = &mut list.shape else {
        return Err("it is not a list".into());
    };
    let field = item.field_position(id).ok_or_else(|| no_field(item, id))?;
    *order = if order.is_set() { Order::SetById(field) } else { Order::Id(field) };
    Ok(())
}

fn make_fixed(node: &mut Node, fraction_bits: u8) -> Applied {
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

fn no_field(node: &Node, name: &str) -> String {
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

/// Calls `change` on every node that `path` leads to.
fn visit(
    node: &mut Node,
    path: &[Segment],
    hint: Hint,
    change: &mut dyn FnMut(&mut Node) -> Applied,
) -> Applied {
    match (&mut node.shape, path) {
        (Shape::Option(content), _) if !(path.is_empty() && hint == Hint::Dynamic) => {
            visit(content, path, hint, change)
        }
        (Shape::Dynamic { sets }, _) if hint == Hint::Set => {
            sets.push(Path(path.to_vec()));
            // A set of sets has one order only once the inner ones have.
            sets.sort_by_key(|set| std::cmp::Reverse(set.0.len()));
            Ok(())
        }
        (_, []) => change(node),
        (Shape::Dynamic { .. }, _) => Err(UNTRACED.into()),
        (Shape::List { item, .. } | Shape::Map { value: item, .. }, [Segment::Each, rest @ ..]) => {
            visit(item, rest, hint, change)
        }
        (Shape::Tuple(items), [Segment::Each, rest @ ..]) => {
            items.iter_mut().try_for_each(|item| visit(item, rest, hint, change))
        }
        (Shape::Tuple(items), [Segment::Index(i), rest @ ..]) if *i < items.len() => {
            visit(&mut items[*i], rest, hint, change)
        }
        (Shape::Struct(named) | Shape::Enum(named), [Segment::Name(name), rest @ ..]) => {
            match named.iter_mut().find(|(field, _)| field == name) {
                Some((_, child)) => visit(child, rest, hint, change),
                None => Err(no_field(node, name)),
            }
        }
        _ => Err("the type has no such field; the items of a list are written `list[]`".into()),
    }
}
