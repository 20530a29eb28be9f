//! Encodes and decodes a client's packet: its latest inputs and its acknowledgements.
//!
//! The oldest input goes as its difference from one that the server has
//! acknowledged, and each other from the one before. A boolean costs one bit,
//! and so does any other field that has not changed. Angles take the short way round.

use super::Rejected;
use super::bits::{BitReader, Read, WriteCodes, narrow};
use crate::bits::{BitPacker, unzigzag, zigzag};
use crate::net::settings::MAX_INPUTS_PER_PACKET;
use crate::schema::{Flat, Schema};
use crate::sim::{InputSeq, Tick, ViewTime};

/// An input, and what the player saw.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct SampledInput {
    pub(crate) input: Flat,
    pub(crate) view: Option<ViewTime>,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct InputPacket {
    /// The newest snapshot that the client has.
    pub(crate) snapshot: Tick,
    /// Some events after this tick are missing.
    pub(crate) events_since: Option<Tick>,
    /// The throttle instructions carried out: extra ticks minus skipped ones.
    pub(crate) obeyed: i32,
    /// The number of the last of `inputs`.
    pub(crate) newest: InputSeq,
    /// Consecutive, and at least one.
    pub(crate) inputs: Vec<SampledInput>,
}

impl InputPacket {
    pub(crate) fn oldest(&self) -> InputSeq {
        InputSeq(self.newest.0 - (self.inputs.len() as u32 - 1))
    }

    /// `base` is an acknowledged input, older than all of these.
    pub(crate) fn encode(
        &self,
        schema: &Schema,
        base: Option<(InputSeq, &SampledInput)>,
    ) -> Vec<u8> {
        let mut out = BitPacker::default();
        out.large(self.newest.0.into());
        out.small(self.inputs.len() as u64 - 1);
        out.small(base.map_or(0, |(seq, _)| self.oldest().since(seq)).into());
        out.large(self.snapshot.0.into());
        out.small(self.events_since.map_or(0, |since| self.snapshot.since(since)).into());
        out.large(zigzag(self.obeyed.into()));

        let (nothing, mut usual) = (SampledInput::default(), vec![None; schema.field_count()]);
        let mut previous = base.map_or(&nothing, |(_, base)| base);
        for sampled in &self.inputs {
            let mut words = sampled.input.words().iter();
            let mut old = previous.input.words().iter().copied();
            schema.walk(|kind| {
                let (word, old) = (*words.next()?, old.next().unwrap_or(0));
                let change = word.wrapping_sub(old);
                let change = if kind.is_angle() { (change as i16).into() } else { change };
                out.bit(if kind.is_bool() { word != 0 } else { change != 0 });
                if !kind.is_bool() && change != 0 {
                    out.miss(zigzag(change), &mut usual[kind.field]);
                }
                Some(word)
            });
            put_view(&mut out, sampled.view, previous.view);
            previous = sampled;
        }
        out.finish()
    }

    pub(crate) fn decode<'a>(
        schema: &Schema,
        bytes: &[u8],
        find_base: impl FnOnce(InputSeq) -> Option<&'a SampledInput>,
    ) -> Read<Self> {
        let mut bits = BitReader::new(bytes);
        let (newest, earlier) = (bits.large::<u32>()?, bits.small::<u32>()?);
        if earlier >= newest.min(MAX_INPUTS_PER_PACKET as u32) {
            return Err(Rejected::Malformed);
        }
        let mut previous = match bits.small::<u32>()? {
            0 => SampledInput::default(),
            back => {
                let base = (newest - earlier).checked_sub(back).ok_or(Rejected::Malformed)?;
                find_base(InputSeq(base)).ok_or(Rejected::Stale)?.clone()
            }
        };
        let snapshot = Tick(bits.large()?);
        let events_since = Some(bits.small::<u32>()?).filter(|&n| n > 0).map(|n| snapshot - n);
        let obeyed = narrow(unzigzag(bits.large()?))?;

        let (mut inputs, mut usual) = (Vec::new(), vec![None; schema.field_count()]);
        for _ in 0..=earlier {
            let mut words = Vec::with_capacity(previous.input.words().len());
            let walked = schema.walk(|kind| {
                let old = previous.input.words().get(words.len()).copied().unwrap_or(0);
                let word = match bits.bit().ok()? {
                    bit if kind.is_bool() => bit.into(),
                    false => old,
                    true => old.wrapping_add(unzigzag(bits.miss(&mut usual[kind.field])?)),
                };
                Some(*words.push_mut(if kind.is_angle() { word & 0xffff } else { word }))
            });
            walked.ok_or(Rejected::Malformed)?;
            schema.check(&words)?;
            previous =
                SampledInput { input: Flat::from(words), view: view(&mut bits, previous.view)? };
            inputs.push(previous.clone());
        }
        bits.finish()?;
        Ok(Self { snapshot, events_since, obeyed, newest: InputSeq(newest), inputs })
    }
}

/// The fraction at which a view between these snapshots is one tick after `previous`.
fn expected_fraction(from: Tick, to: Tick, previous: ViewTime) -> i64 {
    let ahead = previous.subticks() + ViewTime::SUBTICKS - ViewTime::at(from).subticks();
    ahead.checked_div(to.since(from).into()).unwrap_or(0).clamp(0, 255)
}

fn put_view(out: &mut BitPacker, view: Option<ViewTime>, previous: Option<ViewTime>) {
    out.bit(view.is_some());
    let Some(view) = view else { return };
    let previous = previous.unwrap_or(ViewTime::at(Tick(0)));
    // The view either stays between two snapshots, or moves on to the next two.
    let has_moved = (view.from, view.to) != (previous.from, previous.to);
    out.bit(has_moved);
    if has_moved {
        out.large(zigzag(i64::from(view.from.0) - i64::from(previous.to.0)));
        out.small(view.to.since(view.from).into());
    }
    out.small(zigzag(i64::from(view.fraction) - expected_fraction(view.from, view.to, previous)));
}

fn view(bits: &mut BitReader<'_>, previous: Option<ViewTime>) -> Read<Option<ViewTime>> {
    if !bits.bit()? {
        return Ok(None);
    }
    let previous = previous.unwrap_or(ViewTime::at(Tick(0)));
    let (mut from, mut to) = (previous.from, previous.to);
    if bits.bit()? {
        from = Tick(narrow(unzigzag(bits.large()?).saturating_add(previous.to.0.into()))?);
        to = from + bits.small::<u32>()?;
    }
    let fraction = unzigzag(bits.small()?).saturating_add(expected_fraction(from, to, previous));
    Ok(Some(ViewTime::between(from, to, narrow(fraction)?)))
}
