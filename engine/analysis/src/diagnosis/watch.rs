//! Chooses the runs that show a finding's line, and has a debugger watch the field in them.

use super::child::{Launcher, PROCESSES};
use super::gdb::{self, REACHES, Reach};
use super::gdb_log::is_own;
use super::probes::parting_frame;
use super::writes::{self, Watched, in_workspace};
use crate::experiment::step::REPEATS;
use crate::prose;
use crate::replay::{Peer, Replay};
use crate::report::{Callee, Order, Place, StepId, Target, Trace, Way};
use crate::schema::Schema;

/// Which runs show a finding's line. Without a target, it is an event that differs.
#[derive(Clone)]
pub(super) enum Plan {
    /// The step, until it gives a second result.
    Repeat(StepId, Option<Target>),
    /// The step when the match is played on, and from a loaded state.
    PlayOn(StepId, Option<Target>),
    /// The steps of two machines.
    Machines([StepId; 2], Option<Target>),
    /// The step, and the same in the place of another machine.
    InPlaceOf(StepId, Peer, Target),
    /// The only run that this build can give.
    Alone(StepId, Option<Target>),
    Panic(StepId),
    /// No write is at fault.
    None,
}

impl Plan {
    /// Adds the lines to `trace`, or a note on why there are none.
    pub(super) fn carry_out(&self, launcher: &Launcher, replay: &Replay, trace: &mut Trace) {
        let traced = match self {
            Self::Panic(step) => panic_of(*step, launcher).map(|place| trace.panic = place),
            _ => self.find_line(launcher, replay, trace),
        };
        if let Err(note) = traced {
            trace.note = Some(note);
        }
    }

    fn find_line(
        &self,
        launcher: &Launcher,
        replay: &Replay,
        trace: &mut Trace,
    ) -> Result<(), String> {
        let schema = &replay.header().state;
        let is_open = |runs: &Vec<Watched>| match &runs[..] {
            [one, other] => {
                one.last != other.last
                    && (one.is_cut || other.is_cut)
                    && !writes::part([one, other])
            }
            _ => false,
        };
        match (&gdb::widening(|reach| self.watch(launcher, schema, reach, &[]), is_open)?[..], self)
        {
            ([run], Self::Alone(step, _)) => {
                let version = step.version_in(replay).map_err(|error| error.to_string())?;
                let recorded = version.as_ref().and_then(|it| run.value_in(schema, it.state()?));
                writes::compare_with_record(run, step.peer, recorded, trace)
            }
            ([one, other], _) if one.last != other.last => {
                let runs = [one, other];
                let enter = |side: usize, probed: &[Callee]| {
                    let again = self.watch(launcher, schema, REACHES[1], probed).ok()?;
                    // A step that varies may give its runs in another order, or give other ones.
                    let entered =
                        |run| Some(again.iter().find(|it| it.goes_as(run))?.entered.clone());
                    Some([entered(runs[side])?, entered(runs[1 - side])?])
                };
                let ask = |side, callees: &_| parting_frame(callees, |it| enter(side, it));
                writes::compare(runs, &ask, trace)
            }
            ([_, _], _) | ([_], Self::Repeat(..)) => Err(prose::RUNS_AGREE.to_owned()),
            _ => Ok(()),
        }
    }

    fn watch(
        &self,
        launcher: &Launcher,
        schema: &Schema,
        reach: Reach,
        probed: &[Callee],
    ) -> Result<Vec<Watched>, String> {
        let order = |step, way, target: &Target| Order {
            way,
            target: Some(target.clone()),
            ..Order::once(step)
        };
        let watch = |orders: &[Order]| -> Result<Vec<_>, String> {
            let runs = gdb::run(launcher, orders, reach, probed)?.into_iter();
            Ok(runs
                .filter_map(|(answer, seen)| Watched::of_step(schema, answer, seen, reach.stops))
                .collect())
        };
        let mut runs = match self {
            Self::Alone(step, Some(target)) => watch(&[order(*step, Way::Loaded, target)])?,
            Self::PlayOn(step, Some(target)) => {
                watch(&[Way::PlayedOn, Way::Loaded].map(|way| order(*step, way, target)))?
            }
            Self::Machines(steps, Some(target)) => {
                watch(&steps.map(|step| order(step, Way::Loaded, target)))?
            }
            Self::InPlaceOf(step, other, target) => watch(
                &[step.peer, *other]
                    .map(|peer| Order { peer, ..order(*step, Way::Loaded, target) }),
            )?,
            Self::Repeat(step, Some(target)) => {
                let mut runs: Vec<Watched> = Vec::new();
                // The second result may take earlier steps, or another process.
                let ways = [(Way::Loaded, REPEATS), (Way::InOrder, 2)].into_iter();
                for (way, count) in ways.chain([(Way::Loaded, REPEATS / 2); PROCESSES]) {
                    runs.extend(watch(&[Order { runs: count, ..order(*step, way, target) }])?);
                    let other = runs.iter().position(|run| run.last != runs[0].last);
                    let other = other.map(|other| runs.swap_remove(other));
                    runs.truncate(1);
                    runs.extend(other);
                    if runs.len() != 1 {
                        break;
                    }
                }
                runs
            }
            _ => Vec::new(),
        };
        for (side, run) in runs.iter_mut().take(2).enumerate() {
            run.name = match self {
                Self::Alone(..) => format!("in {}", prose::THIS_BUILD),
                Self::PlayOn(..) => prose::UNSAVED_RUNS[side].to_owned(),
                Self::Repeat(..) => format!("in {}", prose::TWO_RUNS[side]),
                Self::Machines(steps, _) => format!("as {}", steps[side].peer),
                Self::InPlaceOf(step, other, _) => format!("as {}", [step.peer, *other][side]),
                Self::Panic(_) | Self::None => String::new(),
            };
        }
        Ok(runs)
    }
}

/// Where `step` panics, if that is in the game's own code.
fn panic_of(step: StepId, launcher: &Launcher) -> Result<Option<Place>, String> {
    let answers = launcher.run(&[Order::once(step)]).map_err(prose::of_failed_launch)?;
    let place = answers.iter().find_map(|answer| answer.panic.as_ref());
    Ok(place.filter(|place| place.file.as_deref().is_some_and(is_own)).map(in_workspace))
}
