//! Cuts two large states down to the items in which they may differ, before they are compared.
//!
//! The narrowed states are values of the schema too, so the one diff serves both. Wherever it
//! could then say something else, as when items have changed places, the states are left whole.

use std::ops::ControlFlow;

use super::flat::Sparse;
use super::node::{Node, Order, Shape};
use super::path::Segment;
use super::words::{Cursor, content};
use super::{Flat, Schema};

/// Where the items of narrowed lists were.
#[derive(Default)]
pub(super) struct Origins(Vec<Origin>);

struct Origin {
    /// The number of the list's node.
    list: usize,
    items_per_block: usize,
    blocks: Vec<usize>,
}

impl Origins {
    /// The position in the whole `list` of the item that is at `position` now.
    pub(super) fn position(&self, list: &Node, position: usize) -> usize {
        self.0.iter().find(|origin| origin.list == list.number).map_or(position, |origin| {
            let size = origin.items_per_block;
            origin.blocks[position / size] * size + position % size
        })
    }
}

impl Schema {
    /// Two values in their [compared](Self::compared) form, perhaps without items that both have.
    pub(super) fn to_compare(&self, values: [&Flat; 2]) -> ([Flat; 2], Origins) {
        let both = values[0].sparse().zip(values[1].sparse());
        match both.and_then(|both| self.narrow(both.into())) {
            Some((narrowed, origins)) => (narrowed.map(|value| self.compared(&value)), origins),
            None => (values.map(|value| self.compared(value)), Origins::default()),
        }
    }

    fn narrow(&self, values: [&Sparse; 2]) -> Option<([Flat; 2], Origins)> {
        let mut cosmetic = self.0.cosmetic.iter().flat_map(|path| &path.0);
        let [nodes, others] = values.map(|value| self.shared_lists(value));
        let (nodes, others) = nodes.zip(others)?;
        if cosmetic.any(|step| matches!(step, Segment::Index(_)))
            || !nodes.iter().map(|node| node.number).eq(others.iter().map(|node| node.number))
        {
            return None;
        }
        let (mut out, mut done, mut origins) = ([vec![], vec![]], [0; 2], Origins::default());
        for (number, node) in nodes.into_iter().enumerate() {
            let [left, right] = values.map(|value| &value.lists[number].1);
            let is_resorted = matches!(node.shape, Shape::List { order, .. } if order.is_set());
            if left.packing != right.packing || is_resorted && self.0.is_lenient {
                return None;
            }
            let mut blocks = Vec::new();
            _ = left.visit_unequal(right, &mut |position| {
                blocks.push(position);
                ControlFlow::Continue(())
            });
            let starts = [0, 1].map(|side| {
                let ((at, list), out) = (&values[side].lists[number], &mut out[side]);
                out.extend(&values[side].outline[std::mem::replace(&mut done[side], at + 1)..=*at]);
                let start = out.len() - 1;
                out[start] = list.append_blocks(&blocks, out) as i64;
                start
            });
            let [mut one, mut other] = [0, 1].map(|side| Cursor::new(&out[side][starts[side]..]));
            if !matches!(node.shape, Shape::List { order: Order::Position, .. })
                && one.items(node).zip(other.items(node)).any(|(one, other)| one.key != other.key)
            {
                return None;
            }
            let items_per_block = left.items_per_block();
            origins.0.push(Origin { list: node.number, items_per_block, blocks });
        }
        (0..2).for_each(|side| out[side].extend(&values[side].outline[done[side]..]));
        Some((out.map(Flat::from), origins))
    }

    /// The node of each shared list of `value`.
    fn shared_lists(&self, value: &Sparse) -> Option<Vec<&Node>> {
        let mut all = Vec::new();
        outermost_lists(&self.0.root, &mut Cursor::new(&value.outline), &mut all);
        let node = |(at, _): &(usize, _)| all.binary_search_by_key(at, |list| list.0).ok();
        value.lists.iter().map(|list| Some(all[node(list)?].1)).collect()
    }
}

/// Finds the lists and maps that lie in no other, each with the place of its length.
fn outermost_lists<'a>(node: &'a Node, cursor: &mut Cursor<'_>, all: &mut Vec<(usize, &'a Node)>) {
    match &node.shape {
        _ if node.width.is_some() => _ = cursor.value(node),
        Shape::Struct(fields) => fields.iter().for_each(|it| outermost_lists(&it.1, cursor, all)),
        Shape::Tuple(items) => items.iter().for_each(|item| outermost_lists(item, cursor, all)),
        Shape::Option(_) | Shape::Enum(_) | Shape::Either(_) => {
            if let Some(content) = content(node, cursor.word()) {
                outermost_lists(content, cursor, all);
            }
        }
        shape => {
            let is_list = matches!(shape, Shape::List { .. } | Shape::Map { .. });
            all.extend(is_list.then_some((cursor.at, node)));
            cursor.value(node);
        }
    }
}
