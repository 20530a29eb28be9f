//! Finds the line: has a debugger watch the field in two runs that differ, and compares their writes.

use std::path::Path as FilePath;

use super::child::{Answer, Launcher, Order, PROCESSES};
use super::gdb;
use super::gdb::Trap;
use super::target::Target;
use crate::experiment::approach::Way;
use crate::experiment::step::REPEATS;
use crate::prose;
use crate::prose::brief;
use crate::replay::Header;
use crate::report::{FieldWrite, Place, StepId, Trace, WatchedRun};
use crate::schema::{Schema, Value};

const MAX_SOURCE_BYTES: u64 = 16 << 20;
const NO_DEBUG_INFO: &str = "For the line, build the game with `debug = \"line-tables-only\"` in its \
                             Cargo profile, and without `strip`.";

/// Which runs show a finding's line. Without a target, it is an event that differs.
#[derive(Clone)]
pub(super) enum Plan {
    /// The step, until it gives a second result.
    Repeat(StepId, Option<Target>),
    /// The step when the match is played on, and from a loaded state.
    PlayOn(StepId, Option<Target>),
    /// The steps of two machines.
    Machines([StepId; 2], Option<Target>),
    /// The only run that this build can give.
    Alone(StepId, Option<Target>),
    Panic(StepId),
}

/// A run, and the traps that it set off.
type Watched = (Answer, Vec<Trap>);

impl Plan {
    /// Adds the lines to `trace`, or a note on why there are none.
    pub(super) fn carry_out(&self, launcher: &Launcher, header: &Header, trace: &mut Trace) {
        let traced = match self {
            Self::Panic(step) => panic_of(*step, launcher).map(|place| trace.panic = place),
            _ => self.watch(launcher, header).map(|runs| compare(&header.state, runs, trace)),
        };
        if let Err(note) = traced {
            trace.note = Some(note);
        }
    }

    /// Each run with its name.
    fn watch(
        &self,
        launcher: &Launcher,
        header: &Header,
    ) -> Result<Vec<(String, Watched)>, String> {
        let watch = |target: &Target, runs: &[(StepId, Way, usize)]| {
            let order =
                |&(step, way, runs)| Order { step, way, runs, target: Some(target.clone()) };
            gdb::run(launcher, &runs.iter().map(order).collect::<Vec<_>>())
        };
        let named =
            |names: &[String], runs: Vec<Watched>| names.iter().cloned().zip(runs).collect();
        Ok(match self {
            Self::Alone(step, Some(target)) => {
                named(&["in this build".to_owned()], watch(target, &[(*step, Way::Loaded, 1)])?)
            }
            Self::PlayOn(step, Some(target)) => {
                let runs = watch(target, &[(*step, Way::PlayedOn, 1), (*step, Way::Loaded, 1)])?;
                named(&prose::UNSAVED_RUNS.map(str::to_owned), runs)
            }
            Self::Machines(steps, Some(target)) => {
                let runs = watch(target, &steps.map(|step| (step, Way::Loaded, 1)))?;
                runs.into_iter().map(|run| (format!("as {}", run.0.step.peer), run)).collect()
            }
            Self::Repeat(step, Some(target)) => {
                let mut runs: Vec<Watched> = Vec::new();
                // The second result may take earlier steps, or another process.
                let ways = [(Way::Loaded, REPEATS), (Way::InOrder, 2)].into_iter();
                for (way, count) in ways.chain([(Way::Loaded, 1); PROCESSES]) {
                    runs.extend(watch(target, &[(*step, way, count)])?);
                    let differs = |run: &Watched| {
                        run.0.ran.contrast(&runs[0].0.ran, [&header.state, &header.event]).is_some()
                    };
                    let other = runs.iter().position(differs).map(|other| runs.swap_remove(other));
                    runs.truncate(1);
                    runs.extend(other);
                    if runs.len() != 1 {
                        break;
                    }
                }
                named(&["in one run", "in another"].map(str::to_owned), runs)
            }
            _ => Vec::new(),
        })
    }
}

/// Where `step` panics, if that is in the game's own code.
fn panic_of(step: StepId, launcher: &Launcher) -> Result<Option<Place>, String> {
    let answers = launcher.run(&[Order::once(step)]).map_err(prose::of_failed_launch)?;
    let place = answers.iter().find_map(|answer| answer.panic.as_ref());
    Ok(place.filter(|place| place.file.as_deref().is_some_and(gdb::is_own)).map(in_workspace))
}

/// Gives `trace` the writes of each run, and marks the first in which two differ.
fn compare(schema: &Schema, runs: Vec<(String, Watched)>, trace: &mut Trace) {
    let last = |answer: &Answer| {
        let path = &answer.watchpoint.as_ref()?.path;
        schema.value(answer.ran.state()?).get(path).cloned()
    };
    let lasts: Vec<_> = runs.iter().map(|(_, (answer, _))| last(answer)).collect();
    let lasts = prose::contrasted(&lasts).into_iter().zip(&lasts);
    for ((name, (answer, traps)), (last_text, last)) in runs.into_iter().zip(lasts) {
        let Some(watchpoint) = answer.watchpoint else { continue };
        let traps = changes(traps, watchpoint.shifted_from);
        if traps.iter().any(|trap| trap.stack.is_empty()) {
            (trace.runs, trace.note) = (Vec::new(), Some(NO_DEBUG_INFO.to_owned()));
            return;
        }
        if watchpoint.is_lost {
            let note = "The field moved in memory during the step, so later writes are missing.";
            trace.note = Some(note.to_owned());
        }
        let mut writes = writes(&traps, last.as_ref(), watchpoint.size);
        if let (Some(write), Some(_)) = (writes.last_mut(), last) {
            write.value = Some(last_text);
        }
        trace.runs.push(WatchedRun { name, writes });
        trace.watched.get_or_insert(watchpoint.path);
    }
    let [one, other] = &mut trace.runs[..] else { return };
    let is_same = |(a, b): &(&FieldWrite, &FieldWrite)| {
        a.stack == b.stack && a.value.as_ref().zip(b.value.as_ref()).is_none_or(|(a, b)| a == b)
    };
    let first = one.writes.iter().zip(&other.writes).take_while(is_same).count();
    // Where one run makes a write more and then goes on as the other does, that write is the one.
    let stack = |run: &WatchedRun, at: usize| run.writes.get(at).map(|write| write.stack.clone());
    let is_extra = |own: &WatchedRun, other: &WatchedRun| {
        stack(own, first) != stack(other, first) && stack(own, first + 1) == stack(other, first)
    };
    let spared = [is_extra(other, one), is_extra(one, other)];
    for (run, is_spared) in [one, other].into_iter().zip(spared) {
        if let Some(write) = run.writes.get_mut(first) {
            write.is_first_to_differ = !is_spared || spared == [true; 2];
        }
    }
}

/// The traps that changed the field itself.
fn changes(mut traps: Vec<Trap>, shifted_from: Option<u64>) -> Vec<Trap> {
    // The allocator scribbles on a buffer that it has moved, and then the copy is seen again.
    let (mut has_scribbled, mut values) = (false, [None; 4]);
    traps.retain(|trap| {
        let is_noise = trap.is_allocator || trap.value.is_none();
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

/// `last` is what the field held in the end, and `size` is known if a trap's value is the field's.
fn writes(traps: &[Trap], last: Option<&Value>, size: Option<usize>) -> Vec<FieldWrite> {
    // The bits are read as the last value's kind, if that gives the last value back.
    let reading = size.zip(last).zip(traps.last()).and_then(|((size, last), trap)| {
        let is_right =
            |&is_signed: &bool| read(trap.value, last, size, is_signed).as_ref() == Some(last);
        let is_signed = [size > 1, size == 1].into_iter().find(is_right)?;
        Some(move |trap: &Trap| read(trap.value, last, size, is_signed))
    });
    let mut all: Vec<FieldWrite> = Vec::new();
    for trap in traps {
        let stack: Vec<_> = trap.stack.iter().map(in_workspace).collect();
        let value = reading.and_then(|read| read(trap));
        // A value of several words takes several writes.
        if value.is_some() || all.last().is_none_or(|earlier| earlier.stack != stack) {
            let (value, code) = (value.map(|value| brief(&Some(value))), source(&trap.stack[0]));
            all.push(FieldWrite { value, stack, code, is_first_to_differ: false });
        }
    }
    all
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

/// A place as the compiler names it: from the root of its workspace on, or else from its crate's.
fn in_workspace(place: &Place) -> Place {
    let within = |file: &String| {
        let root =
            FilePath::new(file).ancestors().find(|folder| folder.join("Cargo.lock").is_file())?;
        Some(FilePath::new(file).strip_prefix(root).ok()?.to_string_lossy().into_owned())
    };
    let portable =
        |file| within(file).unwrap_or_else(|| crate::sim::portable_path(file).to_owned());
    Place { file: place.file.as_ref().map(portable), ..place.clone() }
}

fn source(place: &Place) -> Option<String> {
    let file = FilePath::new(place.file.as_ref()?);
    file.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_SOURCE_BYTES)?;
    let text = std::fs::read_to_string(file).ok()?;
    Some(format!("{:.160}", text.lines().nth(place.line?.checked_sub(1)? as usize)?.trim()))
}
