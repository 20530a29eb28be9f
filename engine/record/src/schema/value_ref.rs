//! A look into a value that unfolds only what is asked for.

use std::borrow::Cow;
use std::fmt;

use xxhash_rust::xxh3::xxh3_64;

use super::buffer::Buffer;
use super::flat::Sparse;
use super::folded::Folded;
use super::node::{Node, Shape};
use super::path::Segment;
use super::shared_list::SharedList;
use super::words::{Cursor, ItemRef, content, is_absent};
use super::{Entity, Flat, Path, Schema, Value, hash_words};

/// A value, or a part of one, that is read in place. It is to a [`Value`] what `&str` is to
/// `String`, and costs nothing for the fields that are passed over.
///
/// ```
/// # use retick_record::internal as retick;
/// use retick::schema::{Hints, Schema};
///
/// let schema = Schema::of::<Vec<(u8, f32)>>(&Hints::new())?;
/// let flat = schema.flatten(&vec![(1_u8, 0.5_f32); 100_000])?;
/// let field = schema.value_ref(&flat).get(&"[70000][1]".parse()?);
/// assert_eq!(field.and_then(|field| field.to_f64()), Some(0.5));
/// # Ok::<(), retick::schema::SchemaError>(())
/// ```
#[derive(Clone)]
pub struct ValueRef<'a> {
    pub(super) held: Held<'a>,
    /// The large state that it is of, if some of its own lists are shared ones, and so empty in `held`.
    state: Option<&'a Sparse>,
}

#[derive(Clone)]
pub(super) enum Held<'a> {
    Words(&'a Node, &'a [i64]),
    /// A part of a value that describes itself.
    Unfolded(Value),
}

/// A value directly inside another. It prints as its step in a path: `.pos`, `[3]`, `["red team"]`.
#[derive(Clone)]
pub struct Child<'a> {
    step: Step<'a>,
    value: ValueRef<'a>,
}

#[derive(Clone)]
enum Step<'a> {
    Field(Cow<'a, str>),
    /// With the words of the item's id, if its list has those.
    Item(usize, Option<&'a [i64]>),
    Entry(&'a Node, &'a [i64]),
}

impl Schema {
    /// `flat`, to look into without unfolding all of it.
    #[doc(hidden)]
    pub fn value_ref<'a>(&'a self, flat: &'a Flat) -> ValueRef<'a> {
        let (root, state) = (&self.0.root, flat.sparse());
        let words = state.map_or_else(|| flat.words(), |state| &state.outline);
        ValueRef { held: Held::Words(root, words), state }
    }
}

impl<'a> ValueRef<'a> {
    pub(super) fn of(node: &'a Node, words: &'a [i64]) -> Self {
        Self { held: Held::Words(node, words), state: None }
    }

    /// Itself as a part of `state`.
    fn within(self, state: Option<&'a Sparse>) -> Self {
        let this = Self { state, ..self };
        Self { state: this.folded().and(state), ..this }
    }

    /// Itself, if it has shared lists.
    pub(super) fn folded(&self) -> Option<Folded<'a>> {
        let Held::Words(_, words) = self.held else { return None };
        self.state?.folded().part(words)
    }

    fn shared_list(&self, words: &'a [i64]) -> Option<&'a SharedList> {
        self.state?.folded().list(words)
    }

    /// Its node and all its words, unless it is a part of a value that describes itself.
    pub(super) fn words(&self) -> Result<(&'a Node, Cow<'a, [i64]>), &Value> {
        match (&self.held, self.folded()) {
            (Held::Unfolded(value), _) => Err(value),
            (&Held::Words(node, words), None) => Ok((node, words.into())),
            (&Held::Words(node, _), Some(folded)) => {
                let mut whole = Buffer::default();
                folded.unfold(&mut whole);
                let has_bytes = !whole.byte_lists.is_empty();
                Ok((node, if has_bytes { whole.stored().to_words() } else { whole.words }.into()))
            }
        }
    }

    /// Looks through `Some`, as paths do.
    pub(super) fn present(&self) -> Cow<'_, Held<'a>> {
        let Held::Words(mut node, mut words) = self.held else { return Cow::Borrowed(&self.held) };
        loop {
            node = node.unwrapped();
            match (&node.shape, words.split_first()) {
                (Shape::Option(_) | Shape::Either(_), Some((&tag, rest)))
                    if let Some(inner) = content(node, tag) =>
                {
                    (node, words) = (inner, rest);
                }
                (Shape::Dynamic { .. }, _) => {
                    let value = Self::of(node, words).within(self.state).to_value();
                    return Cow::Owned(Held::Unfolded(value));
                }
                _ => return Cow::Owned(Held::Words(node, words)),
            }
        }
    }

    /// Unfolds all of it.
    pub fn to_value(&self) -> Value {
        match self.words() {
            Ok((node, words)) => Value::read(node, &mut Cursor::new(&words)),
            Err(value) => value.clone(),
        }
    }

    /// As [`Value::to_f64`].
    pub fn to_f64(&self) -> Option<f64> {
        match &*self.present() {
            Held::Words(
                node @ Node { shape: Shape::Scalar(_) | Shape::I128 | Shape::U128, .. },
                words,
            ) => Value::read(node, &mut Cursor::new(words)).to_f64(),
            Held::Words(..) => None,
            Held::Unfolded(value) => value.to_f64(),
        }
    }

    /// How many items it has, if it is a list, a tuple or a map.
    pub fn item_count(&self) -> Option<usize> {
        match &*self.present() {
            Held::Words(node, words) => match &node.shape {
                Shape::List { .. } | Shape::Map { .. } => Some(match self.shared_list(words) {
                    Some(list) => list.count,
                    None => Cursor::new(words).length(),
                }),
                Shape::Tuple(items) => Some(items.len()),
                _ => None,
            },
            Held::Unfolded(value) => match value.present() {
                Value::List(items) => Some(items.len()),
                Value::Map(entries) => Some(entries.len()),
                _ => None,
            },
        }
    }

    /// The name of its variant, if it is of an enum.
    pub fn variant(&self) -> Option<Cow<'a, str>> {
        match &*self.present() {
            Held::Words(node, words) => Some(Cow::Borrowed(&*node.variant(*words.first()?)?.0)),
            Held::Unfolded(value) if let Value::Variant(name, _) = value.present() => {
                Some(name.clone().into())
            }
            _ => None,
        }
    }

    /// The field at `path`, if this value has one.
    pub fn get(&self, path: &Path) -> Option<Self> {
        path.0.iter().try_fold(self.clone(), |value, segment| match (&*value.present(), segment) {
            // A scene asks for a few fields of each of many items, so this way allocates nothing.
            (
                Held::Words(Node { shape: Shape::Struct(fields), .. }, words),
                Segment::Name(name),
            ) => {
                let mut cursor = Cursor::new(words);
                let mut all = fields.iter().map(|(own, field)| (own, field, cursor.value(field)));
                let (_, field, words) = all.find(|(own, ..)| *own == name)?;
                (!is_absent(field, words.first()))
                    .then(|| Self::of(field, words).within(value.state))
            }
            _ => value.children().find(|child| child.step.is(segment)).map(|child| child.value),
        })
    }

    /// The values directly inside this one, as [`Value::children`] has them.
    pub fn children(&self) -> impl Iterator<Item = Child<'a>> + use<'a> {
        let children: Box<dyn Iterator<Item = (Step<'a>, Self)>> = match self.present().into_owned()
        {
            Held::Words(
                node @ Node { shape: Shape::List { .. } | Shape::Map { .. }, .. },
                words,
            ) if let Some(list) = self.shared_list(words) => {
                let items = list.item_words().flat_map(move |words| {
                    let mut cursor = Cursor::new(words);
                    std::iter::from_fn(move || cursor.item(node))
                });
                Self::items_of(node, items.take(list.count))
            }
            Held::Words(node, words) => Self::children_of(node, Cursor::new(words)),
            Held::Unfolded(value) => {
                let children = value.children(&Path::default()).into_iter();
                let children = children.filter_map(|(Path(mut step), value)| {
                    let step = match step.pop()? {
                        Segment::Index(position) => Step::Item(position, None),
                        Segment::Name(name) => Step::Field(name.into()),
                        Segment::Each => return None,
                    };
                    Some((step, Self { held: Held::Unfolded(value.clone()), state: None }))
                });
                Box::new(children.collect::<Vec<_>>().into_iter())
            }
        };
        let state = self.state;
        children.map(move |(step, value)| Child { step, value: value.within(state) })
    }

    fn items_of(
        node: &'a Node,
        items: impl Iterator<Item = ItemRef<'a>> + 'a,
    ) -> Box<dyn Iterator<Item = (Step<'a>, Self)> + 'a> {
        Box::new(items.enumerate().map_while(move |(position, found)| match &node.shape {
            Shape::List { item, .. } => {
                Some((Step::Item(position, found.key), Self::of(item, found.words)))
            }
            Shape::Map { key, value, .. } => {
                let (name, words) = found.words.split_at_checked(found.key?.len())?;
                Some((Step::Entry(key, name), Self::of(value, words)))
            }
            _ => None,
        }))
    }

    fn children_of(
        node: &'a Node,
        mut cursor: Cursor<'a>,
    ) -> Box<dyn Iterator<Item = (Step<'a>, Self)> + 'a> {
        match &node.shape {
            Shape::Struct(fields) => Box::new(fields.iter().filter_map(move |(name, field)| {
                let words = cursor.value(field);
                let step = Step::Field(Cow::Borrowed(&**name));
                (!is_absent(field, words.first())).then(|| (step, Self::of(field, words)))
            })),
            Shape::Tuple(items) => {
                Box::new(items.iter().enumerate().map(move |(position, item)| {
                    (Step::Item(position, None), Self::of(item, cursor.value(item)))
                }))
            }
            Shape::List { .. } | Shape::Map { .. } => {
                Self::items_of(node, (0..cursor.length()).map_while(move |_| cursor.item(node)))
            }
            Shape::Enum(_) => {
                let variant = node.variant(cursor.word());
                let variant = variant.filter(|(_, inner)| inner.shape != Shape::Unit);
                Box::new(variant.into_iter().map(move |(name, inner)| {
                    (Step::Field(Cow::Borrowed(&**name)), Self::of(inner, cursor.rest()))
                }))
            }
            _ => Box::new(std::iter::empty()),
        }
    }

    /// Whether it has children.
    pub fn is_compound(&self) -> bool {
        match &*self.present() {
            Held::Words(Node { shape: Shape::Scalar(_) | Shape::Text, .. }, _) => false,
            _ => self.children().next().is_some(),
        }
    }

    /// A hash of it, which equal values of one field share.
    pub fn digest(&self) -> u64 {
        match self.words() {
            Ok((_, words)) => hash_words(&words),
            Err(value) => xxh3_64(value.to_string().as_bytes()),
        }
    }
}

impl Step<'_> {
    fn is(&self, segment: &Segment) -> bool {
        match (self, segment) {
            (Self::Item(position, _), Segment::Index(wanted)) => position == wanted,
            (_, Segment::Name(wanted)) => self.name().is_some_and(|name| name == *wanted),
            _ => false,
        }
    }

    fn name(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Field(name) => Some(Cow::Borrowed(name)),
            Self::Item(..) => None,
            Self::Entry(key, words) => Some(ValueRef::of(key, words).to_value().key_text().into()),
        }
    }
}

impl<'a> Child<'a> {
    /// The value.
    pub fn value(&self) -> &ValueRef<'a> {
        &self.value
    }

    /// The name of its field or variant, or its key in a map. An item of a list has none.
    pub fn name(&self) -> Option<Cow<'_, str>> {
        self.step.name()
    }

    /// Its path, given that of the value that holds it.
    pub fn path(&self, parent: &Path) -> Path {
        match &self.step {
            Step::Item(position, _) => parent.item(*position),
            named => parent.field(&named.name().unwrap_or_default()),
        }
    }

    /// The entity that it is, given its `path` in a state of `schema`.
    pub fn entity(&self, schema: &Schema, path: &Path) -> Option<Entity> {
        let (Step::Item(_, Some(key)) | Step::Entry(_, key)) = self.step else {
            return schema.entity_at(path, &[]);
        };
        schema.entity_at(path, key)
    }

    /// Whether `other`, which has its position in another state, has its [identity](Self::identity).
    pub fn is_counterpart(&self, other: &Self) -> bool {
        match (&self.step, &other.step) {
            (Step::Field(one), Step::Field(other)) => one == other,
            (Step::Item(_, one), Step::Item(_, other)) => one == other,
            (Step::Entry(_, one), Step::Entry(_, other)) => one == other,
            _ => false,
        }
    }

    /// What pairs it with itself in another state: a hash of its name, key or [id](super::Hints::id).
    /// An item without an id has none, and goes by its position.
    pub fn identity(&self) -> Option<u64> {
        match &self.step {
            Step::Field(name) => Some(xxh3_64(name.as_bytes())),
            Step::Item(_, id) => id.map(hash_words),
            Step::Entry(_, key) => Some(hash_words(key)),
        }
    }
}

impl fmt::Display for Child<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.step {
            Step::Item(position, _) => write!(f, "[{position}]"),
            named => super::path::write_name(f, ".", &named.name().unwrap_or_default()),
        }
    }
}
