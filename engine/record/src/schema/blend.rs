//! Interpolates between two states of any game.

use super::node::{Node, Order, Scalar, Shape};
use super::path::Paths;
use super::words::{Cursor, ItemRef, Pairing, content};
use super::{Flat, Schema};
use crate::math::{Angle, Fx, Quat};

impl Schema {
    /// The state `fraction` of the way from one to another.
    ///
    /// The entities are those of `from`. Their fixed-point numbers, angles and
    /// floats are interpolated, and all else stays as it was. So does an entity
    /// that is gone in `to`, or in another [life](super::Hints::life).
    pub fn blend(&self, from: &Flat, to: &Flat, fraction: Fx) -> Flat {
        if fraction == Fx::ZERO {
            return from.clone();
        }
        let mut out = from.words().to_vec();
        let mut start = 0;
        for ((section, from), (_, to)) in self.parts(from).zip(self.parts(to)) {
            // An entity that is a single field is emptied while it is hidden.
            let is_hidden = || {
                !section.is_collection() && [from, to].iter().any(|words| section.is_emptied(words))
            };
            if let (Some(list), true) = (&section.entities, from != to && !is_hidden()) {
                let mut later = Pairing::new(section.items(to).into_iter().map(|(_, item)| item));
                let same_life = |a: &ItemRef<'_>, b: &ItemRef<'_>| {
                    list.life.is_none_or(|life| section.field(a, life) == section.field(b, life))
                };
                for (_, item) in section.items(from) {
                    let Some((_, next)) = later.find(&item) else { continue };
                    if item.words == next.words || !same_life(&item, &next) {
                        continue;
                    }
                    let ((key, body), (_, target)) =
                        (section.key_and_body(&item), section.key_and_body(&next));
                    let out = &mut out[start + item.start + key.len()..][..body.len()];
                    // A private field that has just been shown or hidden must not glide from or to zero.
                    let has_flipped = !section.private.is_empty()
                        && section.is_public(&item) != section.is_public(&next);
                    let private = Paths::of(if has_flipped { &section.private } else { &[] });
                    blend_except(&private, section.body(), [body, target], fraction, out);
                }
            }
            start += from.len();
        }
        Flat::from(out)
    }
}

/// As [`blend_value`], but for the fields that `kept` lead to or into.
fn blend_except(
    kept: &Paths<'_>,
    node: &Node,
    [from, to]: [&[i64]; 2],
    fraction: Fx,
    out: &mut [i64],
) {
    if kept.is_empty() {
        return blend_value(node, from, to, fraction, out);
    }
    let (mut from, mut to) = (Cursor::new(from), Cursor::new(to));
    for (name, field) in node.fields().iter().filter(|_| !kept.end_here()) {
        let start = from.at;
        let ends = [from.value(field), to.value(field)];
        blend_except(&kept.field(name), field, ends, fraction, &mut out[start..][..ends[0].len()]);
    }
}

/// Blends into `out`, a copy of `from`, whatever has a counterpart in `to`.
fn blend_value(node: &Node, from: &[i64], to: &[i64], fraction: Fx, out: &mut [i64]) {
    if from == to {
        return;
    }
    let mut parts = |parts: &mut dyn Iterator<Item = &Node>, skip: usize| {
        let (mut from, mut to) = (Cursor::new(from), Cursor::new(to));
        (from.at, to.at) = (skip, skip);
        for part in parts {
            let start = from.at;
            let (from, to) = (from.value(part), to.value(part));
            if let Some(out) = out.get_mut(start..start + from.len()) {
                blend_value(part, from, to, fraction, out);
            }
        }
    };
    match (&node.shape, from, to) {
        (Shape::Scalar(scalar), &[from], &[to]) => out[0] = blend_word(*scalar, from, to, fraction),
        // A rotation and its negative are the same, and the way between them passes through zero.
        (_, &[a, b, c, d], &[e, f, g, h]) if is_rotation(node) => {
            let [from, to] = [[a, b, c, d], [e, f, g, h]]
                .map(|parts| Quat::from_array(parts.map(|part| Fx::from_bits(part as i32))));
            let blended = from.lerp(to, fraction).to_array();
            out.copy_from_slice(&blended.map(|part| i64::from(part.to_bits())));
        }
        (Shape::Struct(fields), ..) => parts(&mut fields.iter().map(|(_, field)| field), 0),
        (Shape::Tuple(items), ..) => parts(&mut items.iter(), 0),
        (Shape::Option(_) | Shape::Enum(_) | Shape::Either(_), [tag, ..], [other, ..])
            if tag == other =>
        {
            parts(&mut content(node, *tag).into_iter(), 1);
        }
        // Once such a list has grown or shrunk, a position may mean another item.
        (Shape::List { order: Order::Position, .. }, ..) if from.first() != to.first() => {}
        (Shape::List { item: body, .. } | Shape::Map { value: body, .. }, ..) => {
            let mut later = Pairing::new(Cursor::new(to).items(node));
            for item in Cursor::new(from).items(node) {
                let Some((_, next)) = later.find(&item) else { continue };
                let is_map = matches!(node.shape, Shape::Map { .. });
                let key = item.key.filter(|_| is_map).map_or(0, <[i64]>::len);
                let out = &mut out[item.start..][key..item.words.len()];
                blend_value(body, &item.words[key..], &next.words[key..], fraction, out);
            }
        }
        _ => {}
    }
}

/// Whether it is laid out as a [`Quat`].
fn is_rotation(node: &Node) -> bool {
    let parts = node.fields().iter().filter(|(_, part)| part.shape == Shape::Scalar(Scalar::FX));
    parts.map(|(name, _)| name).eq(["qx", "qy", "qz", "qw"])
}

fn blend_word(scalar: Scalar, from: i64, to: i64, fraction: Fx) -> i64 {
    let float = |from: f64, to: f64| {
        Some(from + (to - from) * fraction.to_f64()).filter(|number| number.is_finite())
    };
    match (scalar, i32::try_from(from), i32::try_from(to)) {
        (Scalar::FX, Ok(from), Ok(to)) => {
            Fx::from_bits(from).lerp(Fx::from_bits(to), fraction).to_bits().into()
        }
        (Scalar::Fixed { .. }, ..) => {
            let [from, to] = [from, to].map(|word| scalar.integer(word));
            (from + (to - from) * i128::from(fraction.to_bits()) / (1 << 16)) as i64
        }
        (Scalar::Angle, ..) => {
            let (from, to) = (Angle::from_bits(from as u16), Angle::from_bits(to as u16));
            from.lerp(to, fraction).to_bits().into()
        }
        (Scalar::F32, ..) => {
            let [a, b] = [from, to].map(|bits| f32::from_bits(bits as u32).into());
            float(a, b).map_or(from, |number| (number as f32).to_bits().into())
        }
        (Scalar::F64, ..) => {
            let [a, b] = [from, to].map(|bits| f64::from_bits(bits as u64));
            float(a, b).map_or(from, |number| number.to_bits() as i64)
        }
        _ => from,
    }
}
