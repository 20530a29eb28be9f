//! The fields in which the machines differ on one tick.

use crate::findings::store::diagnosed;
use crate::index::track::Track;
use crate::missing::gaps_within;
use crate::replay::{Loss, Mode, Peer, Replay, ReplayError, Timeline};
use crate::report::{Comparison, Unseen, fields_among};
use crate::sim::{Entity, Scope, Tick};

/// Compares each machine's last version of `tick`. Of a client, only what it predicted
/// counts; of a peer, only a confirmed tick.
///
/// # Errors
/// If a chunk is corrupt, or fewer than two machines have the tick and no gap accounts for that.
pub fn compare(replay: &Replay, tick: Tick) -> Result<Comparison, ReplayError> {
    let mut states = Vec::new();
    for timeline in replay.timelines() {
        let track = Track::new(timeline);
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
    let gaps = gaps_within(replay, tick, tick);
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
