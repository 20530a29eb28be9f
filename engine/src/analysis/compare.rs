//! The fields in which the machines differ on one tick.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Field, Track};
use crate::replay::{Header, Mode, Peer, Replay, ReplayError};
use crate::schema::{Flat, Path, Schema, Value};
use crate::sim::{Entity, Scope, Tick};

/// What [`compare`] found. It prints for people, and serialises to the JSON of `retick diff`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The tick.
    pub tick: Tick,
    /// The machines that have it. The others are compared with the first.
    pub peers: Vec<Peer>,
    /// Each field that differs, with the values of the machines that simulated it.
    pub fields: Vec<Field>,
}

/// Compares each machine's last version of `tick`. Of a client, only what it predicted
/// counts; of a peer, only a confirmed tick.
///
/// # Errors
/// If a chunk is corrupt, or fewer than two machines have the tick.
pub fn compare(replay: &Replay, tick: Tick) -> Result<Comparison, ReplayError> {
    let mut states = Vec::new();
    for timeline in replay.timelines() {
        let mut track = Track::new(timeline);
        if timeline.header().mode() == Mode::P2p {
            let stepped = track.confirmed_version(tick)?.and_then(|v| v.state().cloned());
            let state = stepped.or(track.snapshot(tick)?);
            states.extend(state.map(|state| (timeline.peer(), state, Scope::All)));
            continue;
        }
        let scope = track.last_version(tick)?.filter(|v| v.outcome.is_some()).map(|v| v.scope);
        states.extend(
            track.state(tick)?.map(|state| (timeline.peer(), state, scope.unwrap_or_default())),
        );
    }
    if states.len() < 2 {
        let range =
            replay.ticks().map(|t| format!("; the match has ticks {} to {}", t.start(), t.end()));
        let has = if replay.header().mode() == Mode::P2p { "has confirmed" } else { "has" };
        return Err(replay.timelines()[0].unusable(match states.first() {
            Some((peer, ..)) => {
                format!("only {peer} {has} tick {tick}, and it takes two machines to differ")
            }
            None => format!("no machine {has} tick {tick}{}", range.unwrap_or_default()),
        }));
    }
    let peers = states.iter().map(|(peer, ..)| *peer).collect();
    Ok(Comparison { tick, peers, fields: fields_among(&replay.header().state, &states) })
}

/// The fields in which any state differs from the first, within the scopes of both.
pub(super) fn fields_among(schema: &Schema, states: &[(Peer, Flat, Scope)]) -> Vec<Field> {
    let Some(((first, reference, own), others)) = states.split_first() else { return Vec::new() };
    let mut fields: Vec<Field> = Vec::new();
    let mut known = BTreeMap::<_, usize>::new();
    for (peer, state, scope) in others {
        let differences = schema.diff_within(reference, state, scope).into_iter();
        for difference in differences.filter(|difference| own.contains(difference.entity)) {
            match known.get(&(difference.entity, difference.path.clone())) {
                Some(&position) => fields[position].values.push((*peer, difference.right)),
                None => {
                    known.insert((difference.entity, difference.path.clone()), fields.len());
                    fields.push(Field::between([*first, *peer], difference));
                }
            }
        }
    }
    for field in &mut fields {
        let agreed = field.values[0].1.clone();
        let simulates =
            |scope: &Scope| scope.contains(field.entity) && !matches!(scope, Scope::Aim(_));
        let agreeing = others.iter().filter(|(peer, _, scope)| {
            simulates(scope) && field.values.iter().all(|(p, _)| p != peer)
        });
        let agreeing: Vec<_> = agreeing.map(|(peer, ..)| (*peer, agreed.clone())).collect();
        field.values.extend(agreeing);
        field.values.sort_by_key(|(peer, _)| *peer);
    }
    fields
}

/// The first of the rules in which two machines differ.
pub(super) fn first_rule_between(left: &Header, right: &Header) -> Option<Field> {
    let ((schema, one), (other_schema, other)) = (left.rules.as_ref()?, right.rules.as_ref()?);
    if schema.is_compatible(other_schema) {
        let difference = schema.diff(one, other).into_iter().next()?;
        return Some(Field::between([left.peer, right.peer], difference));
    }
    let described = |header: &Header, text: &str| (header.peer, Some(Value::Text(text.to_owned())));
    let values = vec![described(left, "one type of rules"), described(right, "another")];
    Some(Field { path: Path::default(), entity: Entity::World, values })
}
