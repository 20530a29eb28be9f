//! The ranges of the words of a value that has a fixed width.

use super::{Node, Scalar, Shape};

/// All that there is to check of a value that has a fixed width, so that it need not be walked.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::schema) struct Bounds {
    /// The position and the greatest value of each word that has one.
    pub(in crate::schema) most: Vec<(usize, u64)>,
    /// How many fields it may unfold to.
    pub(in crate::schema) fields: usize,
}

impl Bounds {
    /// Those of a node with a width, if bounds are enough for it. They replace its fields'.
    pub(super) fn gather(node: &mut Node) -> Option<Self> {
        let word = |most: Option<u64>, fields| {
            Some(Self { most: most.map(|most| (0, most)).into_iter().collect(), fields })
        };
        match &node.shape {
            Shape::Scalar(Scalar::Char) | Shape::Unknown => None,
            Shape::Enum(_) if node.any(&Node::is_unknown) => None,
            Shape::Scalar(scalar) => word(scalar.most(), 1),
            Shape::Enum(variants) => {
                let largest = variants.iter().map(|(_, content)| content.size).max()?;
                word(Some(variants.len() as u64 - 1), 1 + largest)
            }
            _ => {
                let (children, mut at) = (node.children_mut(), 0);
                children.iter().try_for_each(|child| child.bounds.as_ref().map(drop))?;
                let mut all = Self { fields: 1, ..Self::default() };
                for child in children {
                    let Self { most, fields } = child.bounds.take()?;
                    all.most.extend(most.into_iter().map(|(word, most)| (at + word, most)));
                    (all.fields, at) = (all.fields + fields, at + child.width?);
                }
                Some(all)
            }
        }
    }
}
