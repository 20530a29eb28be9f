//! The fields in which the machines differ on one tick.

use std::collections::BTreeMap;

use serde::Serialize;

use super::finding::MAX_FIELDS;
use super::{Desync, Field, Track, Unseen, diagnosed};
use crate::replay::{Gap, Header, Loss, Mode, Peer, Replay, ReplayError, Timeline};
use crate::schema::{Flat, Path, Schema, Spot, Value, Widening};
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
    /// The clients that simulated only a part of the state, and the entities of that part.
    pub predicted: BTreeMap<Peer, Vec<String>>,
    /// Whether any two machines simulated the same thing. If not, nothing could be compared.
    #[serde(rename = "compared")]
    pub has_overlap: bool,
    /// The machines that ran ticks before and after this one, or whose records end early, and lack it.
    pub missing: Vec<Peer>,
    /// The gaps in which it lies, as far as the files state them.
    pub gaps: Vec<Gap>,
    /// What is never compared.
    pub unseen: Vec<Unseen>,
    /// What a diagnosis has found on this tick, whether or not two machines' records show it.
    pub diagnosed: Vec<Desync>,
}

impl Comparison {
    /// Whether anything differs, or did when the step was run again.
    pub fn has_difference(&self) -> bool {
        !self.fields.is_empty() || !self.diagnosed.is_empty()
    }
}

/// A differing field, with what groups it with others.
pub(super) struct Located {
    pub(super) field: Field,
    /// Its path with `[]` for every position and key.
    pub(super) group: Path,
    pub(super) reordered: bool,
}

/// Compares each machine's last version of `tick`. Of a client, only what it predicted
/// counts; of a peer, only a confirmed tick.
///
/// # Errors
/// If a chunk is corrupt, or fewer than two machines have the tick and no gap accounts for that.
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
    let is_lost = |gap: &&Gap| gap.from <= tick && (gap.is_final() || tick <= gap.to);
    let gaps = replay.timelines().iter().flat_map(Timeline::stated_gaps).filter(is_lost).cloned();
    let unreadable = replay.unreadable_peers().filter(|&peer| replay.timeline(peer).is_none());
    let gaps: Vec<_> =
        gaps.chain(unreadable.map(|peer| Gap::new(peer, tick..=tick, Loss::Damaged))).collect();
    let mut diagnosed = diagnosed(replay)?.unwrap_or_default();
    diagnosed.retain(|desync| desync.tick == tick);
    let is_damaged = gaps.iter().any(|gap| gap.why == Loss::Damaged);
    if states.len() < 2 && !is_damaged && diagnosed.is_empty() {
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
    let (schema, peers) =
        (&replay.header().state, states.iter().map(|(peer, ..)| *peer).collect::<Vec<_>>());
    let parts =
        states.iter().filter(|(.., scope)| *scope != Scope::All).map(|(peer, state, scope)| {
            let entities = schema.entities(state).into_iter().map(|(entity, _)| entity);
            (*peer, entities.filter(|&entity| scope.contains(entity)).collect::<Vec<_>>())
        });
    let parts: Vec<_> = parts.collect();
    let has_overlap = states.split_first().is_some_and(|((first, _, own), others)| {
        let is_shared = |(peer, entities): &(Peer, Vec<Entity>)| {
            peer != first && entities.iter().any(|&entity| own.contains(entity))
        };
        others.iter().any(|(.., scope)| *scope == Scope::All) || parts.iter().any(is_shared)
    });
    let names = |entities: Vec<Entity>| {
        entities.into_iter().map(|entity| schema.entity_name(entity)).collect()
    };
    let lacks_it = |timeline: &&Timeline| {
        !peers.contains(&timeline.peer())
            && (gaps.iter().any(|gap| gap.peer == timeline.peer())
                || timeline.ticks().is_some_and(|t| t.contains(&tick)))
    };
    Ok(Comparison {
        tick,
        fields: fields_among(schema, &states, &|_| true)
            .into_iter()
            .map(|located| located.field)
            .collect(),
        predicted: parts.into_iter().map(|(peer, entities)| (peer, names(entities))).collect(),
        has_overlap,
        missing: replay.timelines().iter().filter(lacks_it).map(Timeline::peer).collect(),
        peers,
        gaps,
        unseen: Unseen::in_files(replay),
        diagnosed,
    })
}

/// The `wanted` fields in which any state differs from the first, within the scopes of both.
pub(super) fn fields_among(
    schema: &Schema,
    states: &[(Peer, Flat, Scope)],
    wanted: &dyn Fn(&Spot<'_>) -> bool,
) -> Vec<Located> {
    let Some(((first, reference, own), others)) = states.split_first() else { return Vec::new() };
    let mut fields: Vec<Located> = Vec::new();
    let mut known = BTreeMap::<_, usize>::new();
    for (peer, state, scope) in others {
        schema.spots([reference, state], scope, &mut |spot| {
            if !own.contains(spot.entity) || !wanted(&spot) {
                return;
            }
            let difference = spot.difference();
            match known.get(&(difference.entity, difference.path.clone())) {
                Some(&position) => fields[position].field.values.push((*peer, difference.right)),
                None => {
                    known.insert((difference.entity, difference.path.clone()), fields.len());
                    let (group, reordered) = (spot.group.clone(), difference.reordered);
                    fields.push(Located {
                        field: Field::between([*first, *peer], difference),
                        group,
                        reordered,
                    });
                }
            }
        });
    }
    for Located { field, .. } in &mut fields {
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
    let states = states.iter().map(|(_, state, _)| state);
    Field::identify(fields.iter_mut().map(|located| &mut located.field), schema, states);
    fields
}

/// The first 16 rules in which two machines differ, and then their builds and simulation versions, if those do.
pub(super) fn differing_rules(left: &Header, right: &Header) -> Vec<Field> {
    let differing = |name: &str, [one, other]: [Option<Value>; 2]| {
        let (path, values) = (
            Path::default().field(name),
            vec![(left.peer, one.clone()), (right.peer, other.clone())],
        );
        one.zip(other).filter(|(one, other)| one != other).map(|_| Field::of_world(path, values))
    };
    let in_one_layout = |(own, one): &(Schema, Flat), (other_own, other): &(Schema, Flat)| {
        let (schema, mut one, mut other) = (own.unite(other_own)?, one.clone(), other.clone());
        Widening::new(own, &schema).apply(&mut one).ok()?;
        Widening::new(other_own, &schema).apply(&mut other).ok()?;
        Some(schema.diff(&one, &other))
    };
    let mut fields =
        match left.rules.as_ref().zip(right.rules.as_ref()).map(|(a, b)| in_one_layout(a, b)) {
            Some(Some(differences)) => {
                let first = differences.into_iter().take(MAX_FIELDS);
                first
                    .map(|difference| Field::between([left.peer, right.peer], difference))
                    .collect()
            }
            Some(None) => Vec::from_iter(differing(
                "rules",
                ["of one type", "of another"].map(|text| Some(Value::Text(text.to_owned()))),
            )),
            None => Vec::new(),
        };
    fields.extend(differing(
        "build",
        [left, right].map(|header| header.build.clone().map(Value::Text)),
    ));
    fields.extend(differing(
        "simulation_version",
        [left, right].map(|h| Some(Value::Int(h.simulation_version.into()))),
    ));
    fields
}
