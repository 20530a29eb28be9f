//! Lists the ticks on which one field changed, on each machine.
//!
//! The machines are read one after another, and only the rows are kept.

mod change;
mod rows;

use std::ops::{Range, RangeInclusive};

use self::rows::Rows;
use crate::index::field_changes::{FieldChanges, FieldEvent};
use crate::index::route::Route;
use crate::index::tick_order::TickReader;
use crate::missing::gaps_within;
use crate::prose::gaps::no_such_ticks;
use crate::prose::history as words;
use crate::replay::{Replay, ReplayError, Timeline, Version};
use crate::report::{FieldLocation, History};
use crate::schema::Path;
use crate::sim::Tick;

/// Each change to `field` within `ticks`, up to 10,000 rows.
///
/// The positions in `field` are those of tick `at`, or else of the first tick that has the field, on
/// the first machine that has it. On other ticks and machines, an item is found by its id.
///
/// # Errors
/// If a chunk is corrupt, the match has none of those ticks, or no machine has the field on them.
pub fn history(
    replay: &Replay,
    field: &Path,
    ticks: Range<Tick>,
    at: Option<Tick>,
) -> Result<History, ReplayError> {
    let refuse = |why: String| replay.timelines()[0].unusable(why);
    let timelines = timelines_with(replay, field).map_err(refuse)?;
    let asked = format!("ticks {}..{}", ticks.start, ticks.end);
    let ticks = replay
        .ticks()
        .map(|all| ticks.start.max(*all.start())..=(ticks.end - 1).min(*all.end()))
        .filter(|ticks| !ticks.is_empty())
        .ok_or_else(|| refuse(no_such_ticks(replay, &asked)))?;
    let searched = at.map_or(ticks.clone(), |tick| tick..=tick);
    let (route, location) = locate(&timelines, field, &searched)?
        .ok_or_else(|| refuse(words::never_there(field, &searched)))?;

    let (from, last) = ticks.into_inner();
    let mut rows = Rows::new(last);
    for timeline in &timelines {
        let mut changes = FieldChanges::new(timeline, route.clone(), from..=rows.last_tick());
        let mut has_more = true;
        while has_more && !changes.has_passed(rows.last_tick()) {
            has_more =
                changes.read(&mut |event: FieldEvent<'_>| rows.add(timeline.peer(), event))?;
        }
    }
    let to = rows.last_tick();
    let (changes, unknown) = rows.finish();
    Ok(History {
        field: field.clone(),
        entity: route.id,
        located: route.follows_item.then_some(location),
        peers: timelines.iter().map(|timeline| timeline.peer()).collect(),
        from,
        to,
        continues_at: (to < last).then_some(to + 1),
        changes,
        unknown,
        gaps: gaps_within(replay, from, to),
    })
}

/// The timelines that can have `field`, or why there is none.
fn timelines_with<'a>(replay: &'a Replay, field: &Path) -> Result<Vec<&'a Timeline>, String> {
    let schema = &replay.header().state;
    if !schema.has_field(field) {
        let mut holders = std::iter::successors(field.parent(), Path::parent);
        let holder = holders.find(|path| schema.has_field(path)).unwrap_or_default();
        let names = field_names(&replay.timelines()[0], &holder).unwrap_or_default();
        return Err(words::no_such_field(field, &holder, &names));
    }
    if words::has_any_item(field) {
        return Err(words::not_one_field(field));
    }
    let is_blanked = |timeline: &Timeline| timeline.header().blanked && schema.is_private(field);
    let timelines: Vec<_> = replay.timelines().iter().filter(|it| !is_blanked(it)).collect();
    if timelines.is_empty() { Err(words::left_out(field)) } else { Ok(timelines) }
}

/// The names of the fields inside `holder`, in an early state.
fn field_names(timeline: &Timeline, holder: &Path) -> Option<Vec<String>> {
    let chunk = timeline.chunk(0).ok()?;
    let stepped = chunk.versions.iter().rev().find_map(Version::state);
    let state = stepped.or(chunk.snapshots.first().map(|given| &given.state))?;
    let children = timeline.header().state.value_ref(state).get(holder)?.children();
    let names: Vec<_> = children.filter_map(|it| it.name().map(String::from)).collect();
    Some(names)
}

fn locate(
    timelines: &[&Timeline],
    field: &Path,
    ticks: &RangeInclusive<Tick>,
) -> Result<Option<(Route, FieldLocation)>, ReplayError> {
    for timeline in timelines {
        let (schema, peer) = (&timeline.header().state, timeline.peer());
        let mut reader = TickReader::new(timeline, ticks.clone());
        while let Some(read) = reader.read()? {
            for (tick, records) in read {
                let stepped = records.version.as_ref().and_then(Version::state);
                let mut states = stepped.into_iter().chain(&records.snapshot);
                if let Some(route) = states.find_map(|state| Route::to(schema, state, field)) {
                    return Ok(Some((route, FieldLocation { peer, tick })));
                }
            }
        }
    }
    Ok(None)
}
