//! Interpolates between two states of any game.

use super::node::{Node, Scalar};
use super::walk::walk;
use super::words::{Cursor, Item, Pairing};
use super::{Flat, Schema};
use crate::math::{Angle, Fx};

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
            if let (Some(list), true) = (&section.entities, from != to) {
                let mut later = Pairing::new(section.items(to).into_iter().map(|(_, item)| item));
                let life =
                    |item: &Item<'_>| list.life.map(|field| section.field(item, field).to_vec());
                for (_, item) in section.items(from) {
                    let Some((_, next)) = later.find(&item) else { continue };
                    if item.words == next.words || life(&item) != life(&next) {
                        continue;
                    }
                    let ((key, body), (_, target)) =
                        (section.key_and_body(&item), section.key_and_body(&next));
                    let out = &mut out[start + item.start + key.len()..][..body.len()];
                    blend_entity(section.body(), out, target, fraction);
                }
            }
            start += from.len();
        }
        Flat::from(out)
    }
}

/// Blends field by field, leaving out those whose two values differ in shape.
fn blend_entity(node: &Node, from: &mut [i64], to: &[i64], fraction: Fx) {
    if node.width.is_none() && !node.fields().is_empty() {
        let (mut at, mut to) = (0, Cursor::new(to));
        for (_, field) in node.fields() {
            let len = Cursor::new(&from[at..]).value(field).len();
            blend_entity(field, &mut from[at..at + len], to.value(field), fraction);
            at += len;
        }
        return;
    }
    let (mut at, mut same_shape) = (0, from.len() == to.len());
    walk(node, &mut |word| {
        let (value, target) = (from.get_mut(at)?, *to.get(at)?);
        at += 1;
        let earlier = *value;
        match word.scalar {
            Some(scalar) if same_shape && earlier != target => {
                *value = blend_word(scalar, earlier, target, fraction);
            }
            Some(_) => {}
            None => same_shape &= earlier == target,
        }
        Some(earlier)
    });
}

fn blend_word(scalar: Scalar, from: i64, to: i64, fraction: Fx) -> i64 {
    let float = |from: f64, to: f64| from + (to - from) * fraction.to_f64();
    match scalar {
        Scalar::FX => {
            Fx::from_bits(from as i32).lerp(Fx::from_bits(to as i32), fraction).to_bits().into()
        }
        Scalar::Fixed { .. } => {
            let step = (i128::from(to.wrapping_sub(from)) * i128::from(fraction.to_bits())) >> 16;
            from.wrapping_add(step as i64)
        }
        Scalar::Angle => {
            let (from, to) = (Angle::from_bits(from as u16), Angle::from_bits(to as u16));
            from.lerp(to, fraction).to_bits().into()
        }
        Scalar::F32 => {
            let [from, to] = [from, to].map(|bits| f32::from_bits(bits as u32).into());
            (float(from, to) as f32).to_bits().into()
        }
        Scalar::F64 => {
            float(f64::from_bits(from as u64), f64::from_bits(to as u64)).to_bits() as i64
        }
        _ => from,
    }
}
