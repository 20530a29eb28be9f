//! What serde cannot say about a state.

mod nodes;

use std::collections::BTreeMap;

use nodes::{UNTRACED, find_entities, key_by, make_fixed, name_values, no_field};

use super::cosmetic::leads_to_field;
use super::layout::{EntityList, check_place};
use super::node::{KeyKind, Node, Order, Shape};
use super::path::Segment;
use super::{Path, Schema, SchemaError};

/// Optional facts about a type, by field path. A path that leads nowhere is an
/// error when the schema is built.
///
/// ```
/// # use retick_record::internal as retick;
/// let hints = retick::Hints::new()
///     .entities("players")
///     .life("players[].life")
///     .aim("players[].yaw")
///     .set("players[].keys")
///     .fixed("wind", 8)
///     .cosmetic("players[].sparks");
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Hints {
    all: Vec<(Hint, Result<Path, SchemaError>)>,
    /// What each [`Hint::Names`] calls the values of its field.
    names: Vec<BTreeMap<usize, String>>,
}

/// The greatest value that can be given a name.
pub(crate) const MAX_NAMED_VALUE: usize = 4095;

/// In the order of application: each may rely on those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hint {
    Skip,
    Dynamic,
    Set,
    Fixed(u8),
    /// With its position in [`Hints::names`].
    Names(usize),
    Id,
    Entities,
    Life,
    Aim,
    FindEntities,
    Cosmetic,
    Private,
}

/// A hint that was not applied.
#[derive(Clone, Debug)]
pub(super) struct UnmetHint {
    pub(super) error: SchemaError,
    /// Whether it is wrong whatever values are still to come.
    pub(super) is_certain: bool,
}

/// What the hints say beyond the tree itself.
#[derive(Default)]
pub(super) struct AppliedHints {
    pub(super) entities: Vec<EntityList>,
    pub(super) cosmetic: Vec<Path>,
    pub(super) private: Vec<Path>,
    pub(super) unmet: Vec<UnmetHint>,
}

impl Hints {
    /// No hints.
    pub fn new() -> Self {
        Self::default()
    }

    fn with(mut self, hint: Hint, path: &str) -> Self {
        self.all.push((hint, path.parse()));
        self
    }

    /// This field, such as `crates[].serial`, pairs up the items of its list
    /// in diffs and deltas. Without one they pair up by position.
    pub fn id(self, field: &str) -> Self {
        self.with(Hint::Id, field)
    }

    /// The order of this list or map means nothing. A `HashSet` or a `HashMap` needs no hint.
    pub fn set(self, list: &str) -> Self {
        self.with(Hint::Set, list)
    }

    /// This integer, or number of the `fixed` crate, has so many fraction bits.
    pub fn fixed(self, field: &str, fraction_bits: u8) -> Self {
        self.with(Hint::Fixed(fraction_bits), field)
    }

    /// These values of this integer show as the variants of an enum, and any other as it is.
    pub(crate) fn names(mut self, field: Path, names: BTreeMap<usize, String>) -> Self {
        self.all.push((Hint::Names(self.names.len()), Ok(field)));
        self.names.push(names);
        self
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
    /// `Prediction::Aim` predicts.
    pub fn aim(self, field: &str) -> Self {
        self.with(Hint::Aim, field)
    }

    /// This field's values describe themselves, at some cost in size and time.
    /// It is the way out for a type that writes something else than it reads.
    pub fn dynamic(self, field: &str) -> Self {
        self.with(Hint::Dynamic, field)
    }

    /// This field is recorded and shown, but never compared: machines may differ in it.
    /// The rest of the state must not depend on it.
    pub fn cosmetic(self, field: &str) -> Self {
        self.with(Hint::Cosmetic, field)
    }

    /// A server sends this field only to the players who see its entity
    /// [whole](crate::sim::Networked::visibility): by default, the entity's owner. The others get it
    /// empty: 0, `None`, no items, the first variant. Outside the entities, it goes by [`Entity::World`](super::Entity::World).
    pub fn private(self, field: &str) -> Self {
        self.with(Hint::Private, field)
    }

    /// This field of a struct is left out of the recording, and is not even serialised.
    ///
    /// A [`Simulation`](crate::sim::Simulation)'s state must be restorable, so there it is
    /// an error: use `#[serde(skip)]`.
    pub fn skip(self, field: &str) -> Self {
        self.with(Hint::Skip, field)
    }

    /// Every list of structs with an id is paired up by that: a field called `id`, `Id`, `uid`,
    /// `entity_id` or the like, or `unit_id` in a list `units`. Such a list, and every map of
    /// structs, also holds [entities](Self::entities) if it lies where they may.
    pub fn find_entities(self) -> Self {
        self.with(Hint::FindEntities, "")
    }

    /// The hints that say where these schemas have their entities.
    pub(super) fn of_entities<'a>(schemas: impl IntoIterator<Item = &'a Schema>) -> Self {
        let mut hints = Vec::new();
        for section in schemas.into_iter().flat_map(|schema| &schema.0.sections) {
            let Some(EntityList { path, life, aim }) = &section.entities else { continue };
            let item =
                if section.is_collection() { path.with(Segment::Each) } else { path.clone() };
            let field = |&position: &usize| item.field(&section.body().fields()[position].0);
            let aims = aim.iter().map(|position| (Hint::Aim, field(position)));
            let lives = life.iter().map(|position| (Hint::Life, field(position)));
            hints.extend(aims.chain(lives).chain([(Hint::Entities, path.clone())]));
        }
        hints.sort();
        hints.dedup();
        let all = hints.into_iter().map(|(hint, path)| (hint, Ok(path))).collect();
        Self { all, ..Self::default() }
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = (Hint, &[Segment])> {
        self.all.iter().filter_map(|(hint, path)| Some((*hint, &path.as_ref().ok()?.0[..])))
    }

    pub(super) fn apply(&self, root: &mut Node, is_learnt: bool) -> AppliedHints {
        let mut hints: Vec<_> = self.all.iter().collect();
        hints.sort_by_key(|(hint, _)| *hint);
        let mut applied = AppliedHints::default();
        for (hint, path) in hints {
            let error = match path {
                Ok(path) => match apply(*hint, path, &self.names, root, &mut applied) {
                    Ok(()) => continue,
                    Err(why) => SchemaError::at(path, format_args!("this hint is wrong: {why}")),
                },
                Err(unreadable) => unreadable.clone(),
            };
            let is_apt =
                |path: &Path| *hint != Hint::Skip || matches!(path.0[..], [.., Segment::Name(_)]);
            let may_fit = is_learnt
                && path.as_ref().is_ok_and(|path| is_apt(path) && may_grow(root, &path.0));
            applied.unmet.push(UnmetHint { error, is_certain: !may_fit });
        }
        for list in std::mem::take(&mut applied.entities) {
            match check_place(root, &list, &applied.entities) {
                Ok(()) => applied.entities.push(list),
                Err(error) => applied.unmet.push(UnmetHint { error, is_certain: true }),
            }
        }
        applied
    }
}

/// Whether later values may still bring what a hint seeks at `path`.
fn may_grow(node: &Node, path: &[Segment]) -> bool {
    match (&node.shape, path) {
        (Shape::Unknown | Shape::Absent | Shape::Either(_), _) => true,
        (Shape::Option(inner), _) | (Shape::List { item: inner, .. }, []) => may_grow(inner, path),
        (Shape::List { item, .. } | Shape::Map { value: item, .. }, [_, rest @ ..]) => {
            may_grow(item, rest)
        }
        (Shape::Tuple(items), [_, rest @ ..]) => items.iter().any(|item| may_grow(item, rest)),
        (Shape::Struct(named) | Shape::Enum(named), [Segment::Name(name), rest @ ..]) => {
            match named.iter().find(|(known, _)| known == name) {
                Some((_, inner)) => may_grow(inner, rest),
                None => node.keys != KeyKind::Typed,
            }
        }
        (Shape::Struct(_), _) => node.keys != KeyKind::Typed,
        _ => false,
    }
}

fn apply(
    hint: Hint,
    path: &Path,
    names: &[BTreeMap<usize, String>],
    root: &mut Node,
    applied: &mut AppliedHints,
) -> Result<(), String> {
    let lists = &mut applied.entities;
    match (hint, &path.0[..]) {
        (Hint::FindEntities, _) => {
            find_entities(root, "", Some(Path::default()), lists);
            Ok(())
        }
        (Hint::Cosmetic, segments) => {
            // It counts even if it fits nothing yet, since another machine's values may have it.
            applied.cosmetic.push(path.clone());
            let why = "the type has no such field; the items of a list are written `list[]`";
            leads_to_field(root, segments).then_some(()).ok_or(why.into())
        }
        (Hint::Private, segments) => {
            // A path that leads nowhere would leak without a word, so no part of it may be untraced.
            visit(root, segments, hint, &mut |_| Ok(()))?;
            applied.private.push(path.clone());
            Ok(())
        }
        (Hint::Skip, [owner @ .., Segment::Name(name)]) => visit(root, owner, hint, &mut |node| {
            let field = node.field_position(name).ok_or_else(|| no_field(node, name))?;
            *node.children_mut().swap_remove(field) = Shape::Skipped.into();
            Ok(())
        }),
        (Hint::Skip, _) => Err("only a field of a struct can be left out".into()),
        (Hint::Id, [list @ .., Segment::Each, Segment::Name(id)]) => {
            visit(root, list, hint, &mut |node| key_by(node, id))
        }
        (Hint::Id, _) => Err("an id is a field of a list's items, such as players[].id".into()),
        (Hint::Entities, segments) => {
            visit(root, segments, hint, &mut |node| match node.shape {
                Shape::List { order: Order::Position | Order::Set, .. } => key_by(node, "id"),
                _ => Ok(()),
            })?;
            // Outer ones first, so that it is the inner one that is refused.
            let position = lists.partition_point(|list| list.path.0.len() <= segments.len());
            lists.insert(position, EntityList::new(path.clone()));
            Ok(())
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
            Shape::Map { ordered, .. } => {
                *ordered = false;
                Ok(())
            }
            _ => Err("it is not a list or a map".into()),
        }),
        (Hint::Fixed(bits), segments) => visit(root, segments, hint, &mut |n| make_fixed(n, bits)),
        (Hint::Names(which), segments) => {
            visit(root, segments, hint, &mut |node| name_values(node, &names[which]))
        }
    }
}

/// Calls `change` on every node that `path` leads to.
fn visit(
    node: &mut Node,
    path: &[Segment],
    hint: Hint,
    change: &mut dyn FnMut(&mut Node) -> Result<(), String>,
) -> Result<(), String> {
    match (&mut node.shape, path) {
        (Shape::Either(_), []) if matches!(hint, Hint::Names(_)) => change(node),
        (Shape::Either(alternatives), _) => {
            let results = alternatives.iter_mut().map(|node| visit(node, path, hint, change));
            results.reduce(|earlier, later| earlier.or(later)).unwrap_or(Ok(()))
        }
        (Shape::Unknown, _) => Err("no value has had this field".into()),
        (Shape::Option(content), _) if !(path.is_empty() && hint == Hint::Dynamic) => {
            visit(content, path, hint, change)
        }
        (Shape::Dynamic { sets }, _) if hint == Hint::Set => {
            sets.push(Path(path.to_vec()));
            // Replays store them with the inner ones first.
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
