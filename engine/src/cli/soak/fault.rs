//! Plants a fault in a soak's match, and checks that a diagnosis names it.

use anyhow::{Context, ensure};

use crate::internal::analysis::{Field, Report, Track};
use crate::internal::replay::{Mode, Peer, Replay};
use crate::internal::scenario::Fault;
use crate::internal::schema::{Path, Schema, ValueRef};
use crate::lab::Scenario;
use crate::math::Rng;
use crate::sim::{Commands, Entity, Networked, PlayerId, Step, Tick};

/// How many of a state's fields a fault may strike.
const MAX_FIELDS: usize = 4096;

/// Any machine, any tick of the trouble, and any number of a state that everyone has joined.
pub(super) fn draw<G: Networked>(
    game: &G,
    scenario: &Scenario,
    rng: &mut Rng,
) -> anyhow::Result<Fault> {
    let (schema, mut state) = (Schema::of::<G::State>(&G::hints())?, game.start());
    let joins = (0..scenario.players()).map(PlayerId::new).collect();
    Step::alone(game, &mut state, Tick(1), &Commands { joins, ..Commands::default() });
    let mut fields = Vec::new();
    gather(&schema.value_ref(&schema.flatten(&state)?), Path::default(), &mut fields);
    fields.retain(|path| schema.may_nudge(path) && !schema.is_cosmetic(path));
    ensure!(!fields.is_empty(), "the state has no number to plant a fault in");

    let slot = rng.below(scenario.players().into()) as u8;
    let peer = match scenario.mode() {
        Mode::P2p => Peer::P2p(slot),
        Mode::Server if rng.below(2) == 0 => Peer::Server,
        Mode::Server => Peer::Client(PlayerId::new(slot)),
    };
    let rate = scenario.settings().tick_rate;
    let tick = Tick(rate + rng.below((super::draw::HEAL_SECONDS - 1) * rate));
    Ok(Fault { peer, tick, path: fields.swap_remove(rng.below(fields.len() as u32) as usize) })
}

pub(super) fn check(fault: &Fault, replay: &Replay, report: &Report) -> anyhow::Result<()> {
    let desync =
        report.desync.as_ref().with_context(|| format!("the fault {fault} was not found"))?;
    let is_named = desync.tick == fault.tick
        && desync.machines == [fault.peer]
        && is_among(fault, &desync.fields, replay)?;
    ensure!(is_named, "the fault {fault} was taken for another: {desync}");
    Ok(())
}

/// Whether `fault` is the first of `fields`. A client that is not told of every entity has the rest
/// at other positions than the server's, and a changed id shows as an item that is missing.
fn is_among(fault: &Fault, fields: &[Field], replay: &Replay) -> anyhow::Result<bool> {
    let timeline = replay.timeline(fault.peer).context("the faulty machine has no replay")?;
    let (schema, runs) = (&timeline.header().state, Track::new(timeline).versions(fault.tick)?);
    let nudged = runs.iter().filter_map(|run| {
        Some([run.state()?.clone(), schema.nudge(run.state()?, &fault.path).ok()?])
    });
    let nudged: Vec<_> = nudged.collect();
    let strikes = |entity| {
        let mut firsts = nudged.iter().flat_map(|[a, b]| schema.diff(a, b).into_iter().next());
        firsts.any(|change| change.entity == entity)
    };
    let is_same = |first: &Field| {
        first.path == fault.path
            || first.entity != Entity::World
                && first.path.is_within(&fault.path.in_any_item())
                && strikes(first.entity)
    };
    let item = fault.path.parent();
    let is_missing = item.is_some_and(|item| {
        let ids = |state| ids_beside(&item, &schema.value_ref(state));
        nudged.iter().any(|[before, after]| ids(before) != ids(after))
            && fields.iter().any(|field| field.path == item)
    });
    Ok(fields.first().is_some_and(is_same) || is_missing)
}

/// The identities of all in the list that holds `item`.
fn ids_beside(item: &Path, state: &ValueRef<'_>) -> Option<Vec<Option<u64>>> {
    Some(state.get(&item.parent()?)?.children().map(|child| child.identity()).collect())
}

fn gather(value: &ValueRef<'_>, path: Path, fields: &mut Vec<Path>) {
    if !value.is_compound() {
        return fields.push(path);
    }
    for child in value.children() {
        if fields.len() < MAX_FIELDS {
            gather(child.value(), child.path(&path), fields);
        }
    }
}
