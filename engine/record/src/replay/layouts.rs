//! What the rows of each table are. These layouts are the file format.

use std::sync::LazyLock;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::kind::Kind;
use crate::replay::{
    Broadcast, Check, Hosted, Mark, Millis, Name, Queue, Rewind, Screen, Snapshot, SourceRow,
    Timeout, Traffic, VersionId,
};
use crate::schema::{Flat, Hints, Schema};
use crate::sim::{
    Command, Envelope, Event, InputSeq, Origin, PlayerId, Scope, ShotInSpace, Site, Tick, Touch,
    ViewTime,
};

/// A type whose values, as serde describes them, are the rows of a table.
pub(super) trait Row: Serialize + DeserializeOwned {
    const KIND: Kind;

    fn schema() -> &'static Schema;
}

macro_rules! rows {
    ($($kind:ident: $type:ty $(, by $id:literal)?;)+) => {$(
        impl Row for $type {
            const KIND: Kind = Kind::$kind;

            fn schema() -> &'static Schema {
                static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
                    Schema::of::<$type>(&Hints::new()$(.id($id))?).expect("our own types describe")
                });
                &SCHEMA
            }
        }
    )+};
}

rows! {
    Snapshots: Snapshot;
    Versions: VersionRow;
    Outcomes: OutcomeRow;
    EventBodies: Event<Flat>;
    Checks: Check;
    Screens: Screen, by "projectiles[].shot";
    Rewinds: Rewind;
    Traffic: Traffic;
    Marks: Mark;
    Names: Name;
    Timeouts: Timeout;
    Sites: Site;
    Sources: SourceRow;
    RewindsInSpace: Attached<ShotInSpace>;
    MessageCommands: Attached<Envelope>;
    Messages: Broadcast;
    Hosted: Hosted;
}

/// How many words of a command's row come before its input.
pub(super) const COMMAND_WORDS: usize = 6;

pub(super) fn screen_schema() -> &'static Schema {
    Screen::schema()
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct VersionRow {
    pub(super) id: VersionId,
    pub(super) tick: Tick,
    pub(super) parent: Option<VersionId>,
    pub(super) snapshot: Option<Tick>,
    pub(super) scope: Scope,
    pub(super) leaves: Vec<PlayerId>,
    pub(super) joins: Vec<PlayerId>,
    /// Whose each command is. It is the next row of that slot's series.
    pub(super) players: Vec<PlayerId>,
    /// If not 0, the commands are instead those of the version so many rows back.
    pub(super) like: u32,
    pub(super) idle: Vec<(PlayerId, ViewTime)>,
}

/// What belongs to the row at a position of another table.
#[derive(Serialize, Deserialize)]
pub(super) struct Attached<T> {
    pub(super) to: u32,
    pub(super) value: T,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct OutcomeRow {
    /// The position of its version in the chunk.
    pub(super) version: u32,
    pub(super) stored: OutcomeForm,
    pub(super) touches: Vec<Touch>,
}

/// How an outcome is stored.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum OutcomeForm {
    #[default]
    Whole,
    /// Its state leaves out the entities that are as in the version's snapshot.
    Overlay,
    /// Not at all: it is that of the version whose commands it shares.
    Repeat,
}

pub(super) fn narrow<T: TryFrom<i64>>(word: i64) -> Option<T> {
    word.try_into().ok()
}

pub(super) fn player(word: i64) -> Option<PlayerId> {
    narrow(word).map(PlayerId::from_bits)
}

/// A view as its span, the span's phase and the moment in 256ths of a tick. While time passes
/// evenly these change at a steady rate, where the two ticks and the fraction would hop.
fn view_words(ViewTime { from, to, fraction }: ViewTime) -> [i64; 3] {
    let span = to.0.wrapping_sub(from.0);
    let (from, unit) = (from.0, span.max(1));
    let moment = 256 * i64::from(from) + i64::from(unit) * i64::from(fraction);
    [span.into(), (from % unit).into(), moment]
}

fn view([span, phase, moment]: [i64; 3]) -> Option<ViewTime> {
    let (span, phase) = (narrow::<u32>(span)?, i64::from(narrow::<u32>(phase)?));
    let unit = i64::from(span.max(1));
    let fractions = moment.checked_sub(256 * phase)? / unit;
    let from: u32 = narrow(fractions / 256 * unit + phase)?;
    Some(ViewTime::between(Tick(from), Tick(from.wrapping_add(span)), narrow(fractions % 256)?))
}

pub(super) fn put_command(command: &Command<Flat>, row: &mut Vec<i64>) {
    let (origin, shot) = match command.origin {
        Origin::Player => (0, 0),
        Origin::Late => (1, 0),
        Origin::Lost => (2, 0),
        Origin::Merged { shot } => (3, command.seq.0.wrapping_sub(shot.0).into()),
        Origin::Guessed => (4, 0),
    };
    let [span, phase, moment] = command.view.map_or([-1, 0, 0], view_words);
    row.extend([command.seq.0.into(), origin, shot, span, phase, moment]);
    row.extend(command.input.words());
}

pub(super) fn command(player: PlayerId, row: &[i64]) -> Option<Command<Flat>> {
    let (&[seq, origin, shot, span, phase, moment], input) = row.split_first_chunk()?;
    let seq = InputSeq(narrow(seq)?);
    let origin = match origin {
        0 => Origin::Player,
        1 => Origin::Late,
        2 => Origin::Lost,
        3 => Origin::Merged { shot: InputSeq(seq.0.wrapping_sub(narrow(shot)?)) },
        4 => Origin::Guessed,
        _ => return None,
    };
    let view = if span == -1 { None } else { Some(view([span, phase, moment])?) };
    let input = Flat::from(input);
    Some(Command { player, seq, origin, input, view })
}

/// The newest input less the depth is the last one applied, which rises steadily.
pub(super) fn put_queue(queue: &Queue, row: &mut Vec<i64>) {
    let (depth, newest) = (i64::from(queue.depth), i64::from(queue.newest.0));
    row.extend([depth, newest - depth, queue.newest_age.0 as i64, queue.throttle.into()]);
    row.extend(queue.stragglers.iter().map(|seq| newest - i64::from(seq.0)));
}

pub(super) fn queue(player: PlayerId, row: &[i64]) -> Option<Queue> {
    let (&[depth, applied, age, throttle], stragglers) = row.split_first_chunk()?;
    let newest = applied.wrapping_add(depth);
    let straggler = |&behind: &i64| narrow(newest.wrapping_sub(behind)).map(InputSeq);
    Some(Queue {
        player,
        depth: narrow(depth)?,
        newest: InputSeq(narrow(newest)?),
        newest_age: Millis(age as u64),
        stragglers: stragglers.iter().map(straggler).collect::<Option<_>>()?,
        throttle: narrow(throttle)?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_view_comes_back() {
        let ticks = [0, 1, 2, 7, 1000, u32::MAX - 1, u32::MAX].map(Tick);
        for (from, to) in ticks.into_iter().flat_map(|from| ticks.map(|to| (from, to))) {
            for original in [0, 1, 128, 255].map(|part| ViewTime::between(from, to, part)) {
                assert_eq!(view(view_words(original)), Some(original));
            }
        }
    }
}
