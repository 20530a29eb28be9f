//! Finds the field for which flattening has claimed a tracked value.

use super::node::{Node, Shape};
use super::path::Segment;
use super::{Path, Schema};

impl Schema {
    /// The path of the field with this `serial`, with `[]` for every item, and whether machines that
    /// agree in it serialise it alike. `None` if it is not compared, or is of another schema.
    pub(crate) fn claimed_field(&self, serial: u64) -> Option<(Path, bool)> {
        let mut path = Path::default();
        let node = find(&self.0.root, serial, &mut path).filter(|_| !self.is_cosmetic(&path))?;
        let is_alike = !self.has_cosmetic(&path) && has_one_form(node);
        Some((path, is_alike))
    }
}

/// The nodes inside `node`, each with its part of a path.
fn inner(node: &Node) -> Vec<(Option<Segment>, &Node)> {
    match &node.shape {
        Shape::Option(content) => vec![(None, content)],
        Shape::List { item, .. } | Shape::Map { value: item, .. } => {
            vec![(Some(Segment::Each), item)]
        }
        Shape::Tuple(items) => (0..).map(|at| Some(Segment::Index(at))).zip(items).collect(),
        Shape::Struct(named) | Shape::Enum(named) => {
            named.iter().map(|(name, node)| (Some(Segment::name(name)), node)).collect()
        }
        Shape::Either(nodes) => nodes.iter().map(|node| (None, node)).collect(),
        _ => Vec::new(),
    }
}

fn find<'a>(node: &'a Node, serial: u64, path: &mut Path) -> Option<&'a Node> {
    if node.serial.0 == serial {
        return Some(node);
    }
    inner(node).into_iter().find_map(|(segment, inner)| {
        let found = find(inner, serial, path)?;
        path.0.splice(..0, segment);
        Some(found)
    })
}

fn has_one_form(node: &Node) -> bool {
    match &node.shape {
        Shape::List { order, .. } if order.is_set() => false,
        Shape::Dynamic { .. } | Shape::Skipped => false,
        _ => inner(node).into_iter().all(|(_, inner)| has_one_form(inner)),
    }
}
