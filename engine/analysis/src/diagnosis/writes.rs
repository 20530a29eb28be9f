//! Compares the writes that a debugger has seen, and finds the line at which two runs part.

use std::path::Path as FilePath;

use super::child::Answer;
use super::gdb_log::{Seen, Trap};
use super::watchpoint::Watchpoint;
use crate::judge::clues::differ_by_rounding;
use crate::judge::sequence::odd_ones;
use crate::prose::{self, brief};
use crate::replay::Peer;
use crate::report::{Breakpoint, Callee, FieldWrite, Launch, Place, Trace, WatchedRun};
use crate::schema::{Flat, Schema, Value};

/// How many writes of one run a report has.
const MAX_WRITES: usize = 128;
const MAX_SOURCE_BYTES: u64 = 16 << 20;

/// A run, and its writes to the field.
pub(super) struct Watched {
    pub(super) name: String,
    launch: Launch,
    /// What the field held in the end.
    pub(super) last: Option<Value>,
    /// Whether it had more writes than were watched.
    pub(super) is_cut: bool,
    watchpoint: Watchpoint,
    pub(super) writes: Vec<Trap>,
    /// Whether a write's bits are the field's value.
    has_values: bool,
    /// Whether it has entered each function that was probed.
    pub(super) entered: Vec<bool>,
}

impl Watched {
    /// A run that the debugger has watched for at most so many `stops`.
    pub(super) fn of_step(
        schema: &Schema,
        answer: Answer,
        Seen { traps, entered }: Seen,
        stops: u32,
    ) -> Option<Self> {
        let (watchpoint, is_cut) =
            (answer.watchpoint?, traps.last().is_some_and(|it| it.stops >= stops));
        let value = |state| Some(schema.value_ref(state).get(&watchpoint.path)?.to_value());
        let last = answer.ran.state().and_then(value);
        Some(Self {
            entered,
            ..Self::new(Launch::Step(answer.order), watchpoint, traps, last, is_cut)
        })
    }

    pub(super) fn new(
        launch: Launch,
        watchpoint: Watchpoint,
        traps: Vec<Trap>,
        last: Option<Value>,
        is_cut: bool,
    ) -> Self {
        let (name, writes) = (String::new(), changes(traps, watchpoint.shifted_from));
        let mut this = Self {
            name,
            launch,
            last,
            is_cut,
            watchpoint,
            writes,
            has_values: true,
            entered: Vec::new(),
        };
        // The bits are read as the last value's kind, if that gives the last value back.
        this.has_values = this.writes.last().is_none_or(|write| {
            this.value(write).is_some_and(|value| is_cut || Some(value) == this.last)
        });
        if !this.has_bits() {
            // A value of several words takes several writes.
            this.writes.dedup_by(|later, write| later.stack.places == write.stack.places);
        }
        this
    }

    /// Whether two runs that write the same value write the same bits.
    fn has_bits(&self) -> bool {
        let is_program = matches!(self.launch, Launch::Program(_));
        self.has_values || is_program && self.watchpoint.size.is_some()
    }

    pub(super) fn value_in(&self, schema: &Schema, state: &Flat) -> Option<Value> {
        Some(schema.value_ref(state).get(&self.watchpoint.path)?.to_value())
    }

    fn value(&self, write: &Trap) -> Option<Value> {
        let Watchpoint { size, is_signed, .. } = self.watchpoint;
        read(write.value, self.last.as_ref().filter(|_| self.has_values)?, size?, is_signed)
    }

    /// Whether both have been watched to their ends, and have made their writes from the same places.
    pub(super) fn goes_as(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|run| run.writes.iter().map(|it| &it.stack.way));
        !self.is_cut && !other.is_cut && own.eq(others)
    }

    fn has_one_line(&self) -> bool {
        self.writes.iter().all(|it| it.stack.places.first() == self.writes[0].stack.places.first())
    }

    /// Gives `trace` the writes round the one at `center`, with the last value as `last`. If there is
    /// a `frame`, that one is the first to differ.
    fn add_to(&self, trace: &mut Trace, center: usize, frame: Option<usize>, last: &str) {
        let earlier = center.saturating_sub(MAX_WRITES / 2).min(self.writes.len());
        let write = |(position, trap): (usize, &Trap)| {
            let marked = frame.filter(|_| position == center);
            let is_last = position + 1 == self.writes.len() && !self.is_cut && self.last.is_some();
            let (frame, places) = (marked.unwrap_or(0), &trap.stack.places);
            FieldWrite {
                value: if is_last {
                    Some(last.to_owned())
                } else {
                    self.value(trap).map(|it| brief(&Some(it)))
                },
                stack: places.iter().take(frame + 3).map(in_workspace).collect(),
                frame,
                code: marked.and_then(|frame| source(&places[frame])),
                is_first_to_differ: marked.is_some(),
            }
        };
        let writes: Vec<_> =
            self.writes.iter().enumerate().skip(earlier).take(MAX_WRITES).map(write).collect();
        let later = self.writes.len() - earlier - writes.len();
        trace.runs.push(WatchedRun { name: self.name.clone(), writes, earlier, later });
        trace.watched.get_or_insert_with(|| self.watchpoint.path.clone());
        if let (Some(frame), None) = (frame, &trace.breakpoint) {
            let (Trap { stops, stack, .. }, launch) = (&self.writes[center], self.launch.clone());
            trace.breakpoint =
                Some(Breakpoint { launch, stops: *stops, level: stack.levels[frame] });
        }
    }
}

pub(super) fn demand_lines(runs: &[&Watched]) -> Result<(), String> {
    let lacks_lines = |run: &&&Watched| run.writes.iter().any(|it| it.stack.places.is_empty());
    match runs.iter().find(lacks_lines).map(|run| &run.launch) {
        Some(Launch::Step(_)) => Err(prose::NO_DEBUG_INFO.to_owned()),
        Some(Launch::Program(_)) => Err(prose::NO_DEBUG_INFO_IN_C.to_owned()),
        None => Ok(()),
    }
}

/// How many writes two runs have in common, unless those are all that were seen.
fn common([one, other]: [&Watched; 2]) -> Option<usize> {
    let is_same = |(a, b): &(&Trap, &Trap)| {
        a.stack.way == b.stack.way && (a.value == b.value || !one.has_bits() || !other.has_bits())
    };
    let equal = one.writes.iter().zip(&other.writes).take_while(is_same).count();
    let is_over = |run: &Watched| run.writes.len() == equal;
    let is_unseen = |run: &&Watched| is_over(run) && (run.is_cut || run.watchpoint.is_lost);
    let is_open = is_over(one) && is_over(other) || [one, other].iter().any(is_unseen);
    (!is_open).then_some(equal)
}

/// Whether the writes that were seen show where two runs part.
pub(super) fn part(runs: [&Watched; 2]) -> bool {
    common(runs).is_some()
}

/// Of several fields that were watched at once, the position of the one in which two runs part first.
pub(super) fn first_to_part(runs: [&[Watched]; 2]) -> Option<usize> {
    let moment = |field: usize| {
        let pair = runs.map(|run| &run[field]);
        let position = common(pair).filter(|_| pair[0].last != pair[1].last)?;
        let next = pair.map(|run| run.writes.get(position));
        let earlier = |side: usize| {
            let (stops, writes) = (next[side]?.stops, runs[side].iter().flat_map(|it| &it.writes));
            Some(writes.filter(|write| write.stops < stops).count())
        };
        // After a write that only one run makes, the other's next may already have another value.
        let [one, other] = next.map(|write| write.map(|it| &it.stack.way));
        Some(([0, 1].into_iter().filter_map(earlier).min(), one == other, field))
    };
    (0..runs[0].len()).filter_map(moment).min().map(|(.., field)| field)
}

/// Gives `trace` the writes of two runs whose results differ, and marks the first in which they part.
/// An error says why none is marked. Where only one side makes a write and no other write shares its
/// frames, `ask` gets their functions, and may say in which that side has left the other's way.
pub(super) fn compare(
    runs: [&Watched; 2],
    ask: &dyn Fn(usize, &[Callee]) -> Option<usize>,
    trace: &mut Trace,
) -> Result<(), String> {
    demand_lines(&runs)?;
    let is_whole = runs.iter().all(|run| !run.is_cut && !run.watchpoint.is_lost);
    // Without the values, only a line that makes all the writes is known to make the wrong one.
    let by_one_line =
        (is_whole && !runs[0].writes.is_empty() && runs[0].has_one_line()).then_some(0);
    let position = common(runs).or(by_one_line);
    let mut frames = position.map_or([None; 2], |position| parting_frames(runs, position));
    if let (Some(position), [Some(0), None] | [None, Some(0)]) = (position, frames) {
        let side = usize::from(frames[0].is_none());
        frames[side] = ask(side, &runs[side].writes[position].stack.callees).or(frames[side]);
    }
    let lasts = prose::contrasted(runs.map(|run| &run.last));
    for ((run, frame), last) in runs.into_iter().zip(frames).zip(lasts) {
        run.add_to(trace, position.unwrap_or(0), frame, &last);
    }
    match position {
        Some(_) => Ok(()),
        None if runs.iter().any(|run| run.is_cut) => Err(prose::MANY_WRITES.to_owned()),
        None if is_whole => Err(prose::SAME_LINES.to_owned()),
        None => Err(prose::MOVED.to_owned()),
    }
}

/// Gives `trace` the writes of `runs`, with none marked.
pub(super) fn list(runs: &[&Watched], trace: &mut Trace) {
    let lasts = prose::contrasted(runs.iter().map(|run| &run.last));
    runs.iter().zip(lasts).for_each(|(run, last)| run.add_to(trace, 0, None, &last));
}

/// For each run whose write at `position` is an odd one, the innermost frame that sets it apart.
fn parting_frames(runs: [&Watched; 2], position: usize) -> [Option<usize>; 2] {
    let stacks = runs.map(|run| Vec::from_iter(run.writes.iter().map(|it| (&it.stack.way, 1))));
    let next = stacks.each_ref().map(|run| run.get(position).map(|(places, _)| *places));
    if next[0] == next[1] {
        return [Some(0); 2];
    }
    let odd = odd_ones([&stacks[0], &stacks[1]], [position; 2]);
    [0, 1].map(|side| {
        let own = next[side].filter(|_| odd[side])?;
        // The frames that it shares with another write, as a generator's, are not its own.
        let shared = |other: &Vec<Place>| own.iter().zip(other).take_while(|(a, b)| a == b).count();
        let others = stacks.iter().flatten().map(|(places, _)| *places).filter(|it| *it != own);
        let frame = next[1 - side].map(shared).filter(|&frame| frame > 0);
        Some(frame.or_else(|| others.map(shared).max()).unwrap_or(0).min(own.len() - 1))
    })
}

/// Gives `trace` the writes of the only run that this build can give. They cannot show what another
/// build did instead, so one is marked only if it has given the `recorded` value but for rounding.
pub(super) fn compare_with_record(
    run: &Watched,
    peer: Peer,
    recorded: Option<Value>,
    trace: &mut Trace,
) -> Result<(), String> {
    demand_lines(&[run])?;
    let is_rounding =
        recorded.as_ref().zip(run.last.as_ref()).is_some_and(|(a, b)| differ_by_rounding(a, b));
    let is_explained = is_rounding && !run.writes.is_empty() && run.has_one_line() && !run.is_cut;
    run.add_to(trace, 0, is_explained.then_some(0), &prose::contrasted([&run.last, &recorded])[0]);
    match run.watchpoint.is_lost {
        _ if is_explained => Ok(()),
        true => Err(prose::MOVED.to_owned()),
        false if run.is_cut => Err(prose::NOT_ALL_WRITES.to_owned()),
        false => {
            let passes =
                recorded.is_some() && run.writes.iter().any(|it| run.value(it) == recorded);
            Err(prose::of_lone_run(peer, &recorded, passes))
        }
    }
}

/// The traps that changed the field itself.
fn changes(mut traps: Vec<Trap>, shifted_from: Option<u64>) -> Vec<Trap> {
    // The allocator scribbles on a buffer that it has moved, and then the copy is seen again.
    let (mut has_scribbled, mut values) = (false, [None; 4]);
    traps.retain(|trap| {
        let is_noise = trap.stack.is_allocator || trap.value.is_none();
        let known = &mut values[trap.watchpoint.min(3)];
        let is_copy = std::mem::replace(&mut has_scribbled, is_noise) && *known == trap.value;
        *known = if is_noise { *known } else { trap.value };
        !is_noise && !is_copy
    });
    let Some(mut held) = shifted_from else { return traps };
    // The item is at its old position until its value arrives at the new one.
    let mut has_shifted = false;
    let is_shift = |trap: &Trap, held| trap.watchpoint == 0 && trap.value == Some(held);
    let mut kept = Vec::new();
    for (position, trap) in traps.iter().enumerate() {
        // One copy may change both positions, and gdb tells of them in their order.
        if !has_shifted && is_shift(trap, held) {
            has_shifted = true;
        } else if trap.watchpoint == usize::from(!has_shifted) {
            held = trap.value.unwrap_or(held);
            kept.push(position);
        }
    }
    kept.into_iter().map(|position| traps[position].clone()).collect()
}

/// The value of the same kind as `like` that has these bits.
fn read(bits: Option<u64>, like: &Value, size: usize, is_signed: bool) -> Option<Value> {
    let (bits, spare) = (bits?, 64 - 8 * size.clamp(1, 8) as u32);
    let whole = if is_signed { i128::from((bits << spare) as i64 >> spare) } else { bits.into() };
    Some(match *like {
        Value::Bool(_) => Value::Bool(bits != 0),
        Value::Int(_) => Value::Int(whole),
        Value::Fixed(_, fraction) => Value::Fixed(whole, fraction),
        Value::F32(_) => Value::F32(bits as u32),
        Value::F64(_) => Value::F64(bits),
        Value::Angle(_) => Value::Angle(bits as u16),
        _ => return None,
    })
}

/// A place as the compiler names it: from the root of its workspace or repository on, or else from its crate's.
pub(super) fn in_workspace(place: &Place) -> Place {
    let within = |file: &String| {
        let mark = if file.ends_with(".rs") { "Cargo.lock" } else { ".git" };
        let root = FilePath::new(file).ancestors().find(|folder| folder.join(mark).exists())?;
        Some(FilePath::new(file).strip_prefix(root).ok()?.to_string_lossy().into_owned())
    };
    let portable =
        |file| within(file).unwrap_or_else(|| crate::sim::portable_path(file).to_owned());
    Place { file: place.file.as_ref().map(portable), ..place.clone() }
}

pub(super) fn source_file(file: &str) -> Option<String> {
    std::fs::metadata(file).ok().filter(|it| it.is_file() && it.len() <= MAX_SOURCE_BYTES)?;
    Some(String::from_utf8_lossy(&std::fs::read(file).ok()?).into_owned())
}

fn source(place: &Place) -> Option<String> {
    let text = source_file(place.file.as_ref()?)?;
    Some(format!("{:.160}", text.lines().nth(place.line?.checked_sub(1)? as usize)?.trim()))
}
