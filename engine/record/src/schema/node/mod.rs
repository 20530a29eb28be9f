//! The tree that describes a type, and how its values lie in a list of words.
//!
//! | shape | words |
//! | --- | --- |
//! | scalar | 1 |
//! | 128-bit integer | low, high |
//! | text, bytes | length in bytes, then 8 bytes a word, little-endian |
//! | option | 0, or 1 and the content |
//! | enum | the variant's position, then its content |
//! | list | length, then the items; a set's are sorted by their id, then their words |
//! | map | length, then key and value of each entry; unless it is ordered, sorted by their words |
//! | struct, tuple | the fields in order |
//! | dynamic | length in words, then a value that describes itself |
//! | either | the alternative's position, then its content |
//! | unit, absent, skipped, unknown | none |

mod bounds;

use std::borrow::Cow;
use std::sync::atomic::{AtomicU64, Ordering};

use bounds::Bounds;
use serde::{Deserialize, Serialize, Serializer};

use super::path::Segment;
use super::{MAX_DEPTH, MAX_NODES, Path, SchemaError};

/// Unfolding a list copies its items' field names once for each item.
pub(super) const MAX_NAME_BYTES: usize = 128;

pub(super) type FieldName = Cow<'static, str>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Node {
    #[serde(serialize_with = "write_shape")]
    pub(super) shape: Shape,
    /// The number of words, if every value takes the same. Set by [`Node::measure`].
    #[serde(skip)]
    pub(super) width: Option<usize>,
    /// This node's position in a depth-first walk. Set by [`Node::measure`].
    #[serde(skip)]
    pub(super) number: usize,
    /// The number of nodes in this subtree. Set by [`Node::measure`].
    #[serde(skip)]
    pub(super) size: usize,
    /// Set by [`Node::measure`], on the outermost nodes that have any.
    #[serde(skip)]
    pub(super) bounds: Option<Bounds>,
    /// Whether it was learnt from values, so that the next may be of another kind.
    /// Set by [`Node::measure`].
    #[serde(skip)]
    pub(super) is_learnt: bool,
    /// What is known of a learnt struct's fields.
    #[serde(skip)]
    pub(super) keys: KeyKind,
    /// Set by [`Node::measure`].
    #[serde(skip)]
    pub(super) serial: Serial,
}

/// Tells a measured node from all others in this process. It is no part of what a node is.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Serial(pub(super) u64);

impl Serial {
    fn next() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(1);
        Self(xxhash_rust::xxh3::xxh3_64(&COUNT.fetch_add(1, Ordering::Relaxed).to_le_bytes()))
    }
}

impl PartialEq for Serial {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// Where the names of a learnt struct's fields come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum KeyKind {
    /// A map's keys, which may turn out to be data.
    #[default]
    Open,
    /// A map's keys, of which a hint names one. So they are fields, though more may come.
    Hinted,
    /// The fields of a Rust struct.
    Typed,
    /// The variants of an enum that a hint has made. Each stands for the integer of its position.
    Numbered,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Shape {
    Unit,
    Scalar(Scalar),
    I128,
    U128,
    Text,
    Bytes,
    Option(Box<Node>),
    List {
        item: Box<Node>,
        order: Order,
    },
    Map {
        key: Box<Node>,
        value: Box<Node>,
        /// Whether the order of its entries is a part of its value.
        #[serde(default)]
        ordered: bool,
    },
    Tuple(Vec<Node>),
    Struct(Vec<(FieldName, Node)>),
    Enum(Vec<(FieldName, Node)>),
    /// A type whose shape only its values reveal. `sets` are the unordered lists inside.
    Dynamic {
        sets: Vec<Path>,
    },
    /// A field that a hint leaves out.
    Skipped,
    /// What no value has shown yet, such as the items of a list that was always empty.
    #[default]
    Unknown,
    /// Values of several kinds, at most one of each [`Family`]. Paths look through it.
    Either(Vec<Node>),
    /// The alternative of a field that is not there.
    Absent,
}

/// The shapes that one shape can grow into. The order is that of an either's alternatives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Family {
    Absent,
    Unit,
    Option,
    Bool,
    Integer,
    U128,
    F32,
    F64,
    Char,
    Text,
    Bytes,
    /// Lists and tuples.
    Sequence,
    /// Structs and maps.
    Keyed,
    Enum,
}

impl Shape {
    /// `None` for the shapes that are never an alternative.
    pub(super) fn family(&self) -> Option<Family> {
        Some(match self {
            Self::Absent => Family::Absent,
            Self::Unit => Family::Unit,
            Self::Option(_) => Family::Option,
            Self::Scalar(scalar) => scalar.family(),
            Self::I128 => Family::Integer,
            Self::U128 => Family::U128,
            Self::Text => Family::Text,
            Self::Bytes => Family::Bytes,
            Self::List { .. } | Self::Tuple(_) => Family::Sequence,
            Self::Map { .. } | Self::Struct(_) => Family::Keyed,
            Self::Enum(_) => Family::Enum,
            Self::Dynamic { .. } | Self::Skipped | Self::Unknown | Self::Either(_) => return None,
        })
    }
}

/// How the items of two versions of a list are paired.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Order {
    Position,
    /// By the item's field at this position.
    Id(usize),
    Set,
    /// A set, sorted and paired by its items' field at this position.
    SetById(usize),
}

impl Order {
    /// The position of the items' id among their fields.
    pub(super) fn id(self) -> Option<usize> {
        match self {
            Self::Id(field) | Self::SetById(field) => Some(field),
            Self::Position | Self::Set => None,
        }
    }

    pub(super) fn is_set(self) -> bool {
        matches!(self, Self::Set | Self::SetById(_))
    }
}

/// JSON leaves out that a map is not ordered, since a schema's JSON names a build on the network.
fn write_shape<S: Serializer>(shape: &Shape, out: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    #[serde(rename_all = "snake_case")]
    enum Short<'a> {
        Map { key: &'a Node, value: &'a Node },
    }
    match shape {
        Shape::Map { key, value, ordered: false } if out.is_human_readable() => {
            Short::Map { key, value }.serialize(out)
        }
        _ => shape.serialize(out),
    }
}

/// What a single word means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Scalar {
    Bool,
    Signed,
    Unsigned,
    F32,
    F64,
    Char,
    Fixed { signed: bool, fraction_bits: u8 },
    Angle,
    Player,
    Shot,
}

impl Scalar {
    pub(super) const FX: Self = Self::Fixed { signed: true, fraction_bits: 16 };
    pub(super) const FX64: Self = Self::Fixed { signed: true, fraction_bits: 32 };

    /// The greatest word, for the kinds that have one. A schema does not know the width of
    /// an integer: restoring finds one that is too large.
    pub(super) fn most(self) -> Option<u64> {
        match self {
            Self::Bool => Some(1),
            Self::Angle => Some(u16::MAX.into()),
            Self::F32 | Self::Player | Self::Char => Some(u32::MAX.into()),
            _ => None,
        }
    }

    /// What serde is given for it.
    #[inline]
    pub(super) fn written_as(self) -> Self {
        match self {
            Self::Fixed { signed: true, .. } => Self::Signed,
            Self::Fixed { .. } | Self::Angle | Self::Player | Self::Shot => Self::Unsigned,
            plain => plain,
        }
    }

    pub(super) fn family(self) -> Family {
        match self {
            Self::Bool => Family::Bool,
            Self::F32 => Family::F32,
            Self::F64 => Family::F64,
            Self::Char => Family::Char,
            _ => Family::Integer,
        }
    }

    /// The integer that `word` stands for.
    pub(super) fn integer(self, word: i64) -> i128 {
        if self.written_as() == Self::Signed { word.into() } else { (word as u64).into() }
    }

    /// The engine's own numbers announce themselves by their serde name.
    pub(super) fn of_newtype(name: &str) -> Option<Self> {
        match name {
            "retick::Fx" => Some(Self::FX),
            "retick::Fx64" => Some(Self::FX64),
            "retick::Angle" => Some(Self::Angle),
            "retick::PlayerId" => Some(Self::Player),
            "retick::ShotId" => Some(Self::Shot),
            // The C library's signed and unsigned numbers, with so many fraction bits.
            _ => {
                let (kind, bits) = name.strip_prefix("retick::")?.split_at_checked(1)?;
                Some(Self::Fixed { signed: kind == "Q", fraction_bits: bits.parse().ok()? })
            }
        }
    }
}

impl From<Shape> for Node {
    fn from(shape: Shape) -> Self {
        Self { shape, ..Self::default() }
    }
}

impl Node {
    pub(super) fn dynamic() -> Self {
        Shape::Dynamic { sets: Vec::new() }.into()
    }

    pub(super) fn is_dynamic(&self) -> bool {
        matches!(self.shape, Shape::Dynamic { .. })
    }

    pub(super) fn is_unknown(&self) -> bool {
        matches!(self.shape, Shape::Unknown)
    }

    /// Whether it is a set or a map whose items are sorted, since their order means nothing.
    pub(super) fn is_sorted(&self) -> bool {
        match self.shape {
            Shape::List { order, .. } => order.is_set(),
            Shape::Map { ordered, .. } => !ordered,
            _ => false,
        }
    }

    /// Has each map sorted whose counterpart in `other` is.
    pub(super) fn sort_maps_as(&mut self, other: &mut Self) {
        if let Shape::Map { ordered, .. } = &mut self.shape {
            *ordered &= !other.is_sorted();
        }
        let pairs = self.children_mut().into_iter().zip(other.children_mut());
        pairs.for_each(|(own, other)| own.sort_maps_as(other));
    }

    /// The alternative of an either that takes values of `family`, and its position.
    pub(super) fn alternative(&self, family: Family) -> Option<(usize, &Self)> {
        let Shape::Either(alternatives) = &self.shape else { return None };
        alternatives.iter().enumerate().find(|(_, node)| node.shape.family() == Some(family))
    }

    /// The position of the alternative that has a name for the integer `value`, if one has.
    pub(super) fn naming(&self, value: i64) -> Option<usize> {
        let (position, names) = self.alternative(Family::Enum)?;
        (names.keys == KeyKind::Numbered && !names.variant(value)?.1.is_unknown())
            .then_some(position)
    }

    /// Whether this node, or any below it, passes `test`.
    pub(super) fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match &self.shape {
                Shape::Option(item) | Shape::List { item, .. } => item.any(test),
                Shape::Map { key, value, .. } => key.any(test) || value.any(test),
                Shape::Tuple(nodes) | Shape::Either(nodes) => nodes.iter().any(|n| n.any(test)),
                Shape::Struct(named) | Shape::Enum(named) => named.iter().any(|n| n.1.any(test)),
                _ => false,
            }
    }

    /// Adds the path of each outermost node that passes `test`, given the `path` of this one.
    pub(super) fn find(&self, test: &impl Fn(&Self) -> bool, path: &Path, found: &mut Vec<Path>) {
        let mut find = |node: &Self, path: Path| node.find(test, &path, found);
        match &self.shape {
            _ if test(self) => found.push(path.clone()),
            _ if !self.any(test) => {}
            Shape::Option(content) => find(content, path.clone()),
            Shape::Either(nodes) => nodes.iter().for_each(|node| find(node, path.clone())),
            Shape::Map { key, .. } if key.any(test) => find(key, path.clone()),
            Shape::List { item, .. } | Shape::Map { value: item, .. } => {
                find(item, path.with(Segment::Each));
            }
            Shape::Tuple(items) => (0..).zip(items).for_each(|(at, it)| find(it, path.item(at))),
            Shape::Struct(named) | Shape::Enum(named) => {
                named.iter().for_each(|(name, node)| find(node, path.field(name)));
            }
            _ => {}
        }
    }

    /// The fields of a struct; nothing for any other shape.
    pub(super) fn fields(&self) -> &[(FieldName, Node)] {
        match &self.shape {
            Shape::Struct(fields) => fields,
            _ => &[],
        }
    }

    /// The variant that `tag` stands for, if this is an enum that has it.
    #[inline]
    pub(super) fn variant(&self, tag: i64) -> Option<&(FieldName, Node)> {
        let Shape::Enum(variants) = &self.shape else { return None };
        variants.get(usize::try_from(tag).ok()?)
    }

    /// The field that tells its items apart, if this is a list that has one.
    pub(super) fn id_field(&self) -> Option<&(FieldName, Node)> {
        let Shape::List { item, order } = &self.shape else { return None };
        item.fields().get(order.id()?)
    }

    pub(super) fn field_position(&self, name: &str) -> Option<usize> {
        self.fields().iter().position(|(field, _)| field == name)
    }

    /// The `fixed` crate wraps its numbers in `{bits}`. Once hinted, they show as numbers.
    pub(super) fn unwrapped(&self) -> &Self {
        match self.fields() {
            [(name, inner)]
                if name == "bits" && matches!(inner.shape, Shape::Scalar(Scalar::Fixed { .. })) =>
            {
                inner
            }
            _ => self,
        }
    }

    /// The type of the field at `path`, looking through options.
    pub(super) fn at(&self, path: &Path) -> Option<&Self> {
        fn present(node: &Node) -> &Node {
            match &node.shape {
                Shape::Option(content) => present(content),
                _ => node.unwrapped(),
            }
        }
        path.0.iter().try_fold(present(self), |node, segment| {
            Some(present(match (&node.shape, segment) {
                (Shape::List { item, .. }, Segment::Index(_)) => item,
                (Shape::Map { value, .. }, Segment::Name(_)) => value,
                (Shape::Tuple(items), Segment::Index(position)) => items.get(*position)?,
                (Shape::Struct(named) | Shape::Enum(named), Segment::Name(name)) => {
                    &named.iter().find(|(known, _)| known == name)?.1
                }
                _ => return None,
            }))
        })
    }

    pub(super) fn is_laid_out_as(&self, other: &Self) -> bool {
        match (&self.shape, &other.shape) {
            (Shape::Scalar(_), Shape::Scalar(_)) => true,
            (Shape::Option(a), Shape::Option(b)) => a.is_laid_out_as(b),
            (Shape::List { item: a, order }, Shape::List { item: b, order: other }) => {
                order.is_set() == other.is_set() && a.is_laid_out_as(b)
            }
            (
                Shape::Map { key, value, .. },
                Shape::Map { key: other_key, value: other_value, .. },
            ) => key.is_laid_out_as(other_key) && value.is_laid_out_as(other_value),
            (Shape::Tuple(a), Shape::Tuple(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_laid_out_as(b))
            }
            (Shape::Struct(a), Shape::Struct(b)) | (Shape::Enum(a), Shape::Enum(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|((_, a), (_, b))| a.is_laid_out_as(b))
            }
            (a, b) => a == b,
        }
    }

    pub(super) fn children_mut(&mut self) -> Vec<&mut Node> {
        match &mut self.shape {
            Shape::Option(item) | Shape::List { item, .. } => vec![item],
            Shape::Map { key, value, .. } => vec![key, value],
            Shape::Tuple(items) | Shape::Either(items) => items.iter_mut().collect(),
            Shape::Struct(named) | Shape::Enum(named) => {
                named.iter_mut().map(|(_, node)| node).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Fills in the derived fields, and checks a tree that may come from a stranger's file.
    pub(super) fn measure(
        &mut self,
        number: usize,
        depth: usize,
        is_learnt: bool,
    ) -> Result<(), SchemaError> {
        if depth > MAX_DEPTH || number >= MAX_NODES {
            let problem = format!("a type may nest {MAX_DEPTH} deep and have {MAX_NODES} fields");
            return Err(SchemaError::new(problem));
        }
        if let Shape::Struct(named) | Shape::Enum(named) = &self.shape
            && named.iter().any(|(name, _)| name.len() > MAX_NAME_BYTES)
        {
            return Err(SchemaError::new(format_args!("a name may have {MAX_NAME_BYTES} bytes")));
        }
        // An either is no level of its own, since it can appear around any shape at any time.
        let below = match &self.shape {
            Shape::Either(alternatives) => {
                let families = || alternatives.iter().map(|node| node.shape.family());
                if families().any(|f| f.is_none()) || !families().is_sorted_by(|a, b| a < b) {
                    return Err(SchemaError::new("a field's alternatives are out of order"));
                }
                depth
            }
            _ => depth + 1,
        };
        let (mut size, mut sum) = (1, Some(0));
        for child in self.children_mut() {
            child.measure(number + size, below, is_learnt)?;
            size += child.size;
            sum = sum.zip(child.width).map(|(a, b)| a + b);
        }
        (self.number, self.size, self.is_learnt) = (number, size, is_learnt);
        self.serial = Serial::next();
        self.width = match &self.shape {
            Shape::Unit | Shape::Skipped | Shape::Unknown | Shape::Absent => Some(0),
            Shape::Scalar(Scalar::Fixed { fraction_bits: 65.., .. }) => {
                return Err(SchemaError::new("a number has at most 64 fraction bits"));
            }
            Shape::Scalar(_) => Some(1),
            Shape::I128 | Shape::U128 => Some(2),
            Shape::Tuple(_) | Shape::Struct(_) => sum,
            Shape::Enum(_) if sum == Some(0) => Some(1),
            Shape::List { item, order }
                if order.id().is_some_and(|id| id >= item.fields().len()) =>
            {
                return Err(SchemaError::new("a list's id is not a field of its items"));
            }
            _ => None,
        };
        self.bounds = self.width.and_then(|_| Bounds::gather(self));
        Ok(())
    }
}
