//! Makes a run of a program in which every chosen field is watched, and reads what it shows.

use super::super::gdb::{REACHES, Reach};
use super::super::gdb_log::Trap;
use super::super::watchpoint::Watchpoint;
use super::super::writes::{Watched, in_workspace};
use super::builds::as_built;
use super::fields::Choice;
use super::playback::Played;
use crate::prose;
use crate::replay::Replay;
use crate::report::{Author, Callee, Launch, Location, Part, Playback, Trace, diff_across};
use crate::schema::{Path, Value};

/// The match, and what is watched in it.
pub(super) struct Subject<'a> {
    pub(super) replay: &'a Replay,
    pub(super) choice: Choice,
    pub(super) starting: &'a dyn Fn(&str),
}

/// What is true of a new object's field that no write was seen to change.
pub(super) enum Unwritten {
    Never,
    /// A write gave it the value that its memory held already, as this run shows.
    SameValue(Box<Played>),
    Unknown,
}

impl Subject<'_> {
    fn run(&self, playback: &Playback, reach: Reach) -> Result<Played, String> {
        (self.starting)(&playback.name);
        playback.run(reach)
    }

    /// An object that the step makes or moves has no address to watch beforehand. Then addresses are
    /// fixed, and one run learns it for the next.
    pub(super) fn play(&self, playback: &Playback, reach: Reach) -> Result<Played, String> {
        let mut played = self.run(playback, reach)?;
        self.check_start(&played)?;
        if played.ended.iter().take(self.choice.differing).all(|it| it.address == 0)
            && self.values(&played).iter().all(Option::is_some)
        {
            return Err(prose::NOTHING_TO_WATCH.to_owned());
        }
        if (0..played.ended.len()).any(|field| is_lost(&played, field)) {
            played.ended.fill(Location::default());
            for _ in 0..2 {
                played =
                    self.run(&Playback { pinned: Some(played.ended), ..playback.clone() }, reach)?;
            }
            self.check_start(&played)?;
        }
        Ok(played)
    }

    /// Demands that the run has begun the step in a state that a machine of the match had.
    fn check_start(&self, played: &Played) -> Result<(), String> {
        let (schema, Some(own)) = (&self.replay.header().state, &played.before) else {
            return Ok(());
        };
        let mut first = None;
        for recorded in &self.choice.before {
            match diff_across([(schema, recorded), (&played.schema, own)])
                .and_then(|all| all.into_iter().next())
            {
                Some(field) => _ = first.get_or_insert(field),
                None => return Ok(()),
            }
        }
        let (name, tick) = (&played.playback.name, played.playback.tick - 1);
        first.map_or(Ok(()), |it| {
            Err(prose::of_other_match(name, tick, &it.path, [&it.right, &it.left]))
        })
    }

    pub(super) fn is_born(&self, field: usize) -> bool {
        self.choice.is_born(&self.replay.header().state, &self.choice.targets[field])
    }

    fn path(&self, played: &Played, field: usize) -> Option<Path> {
        self.choice.targets[field].path_in(&played.schema, &played.after)
    }

    /// What the run has left in each field that differs in the match.
    pub(super) fn values(&self, played: &Played) -> Vec<Option<Value>> {
        let value = |field| {
            Some(played.schema.value_ref(&played.after).get(&self.path(played, field)?)?.to_value())
        };
        (0..self.choice.differing).map(value).collect()
    }

    /// The writes to each of those.
    pub(super) fn watched(&self, played: &Played) -> Vec<Watched> {
        let watch = |(field, last)| {
            let Location { mask, is_signed, is_pointer, .. } = played.ended[field];
            let watchpoint = Watchpoint {
                path: self
                    .path(played, field)
                    .unwrap_or_else(|| self.choice.fields[field].0.clone()),
                size: (!is_pointer).then_some(mask.count_ones().div_ceil(8) as usize),
                is_signed,
                shifted_from: None,
                is_lost: is_lost(played, field),
            };
            let (launch, traps) =
                (Launch::Program(played.playback.clone()), self.traps(played, field));
            let mut watched = Watched::new(launch, watchpoint, traps, last, played.is_cut);
            watched.name = format!("in {}", played.playback.name);
            watched
        };
        self.values(played).into_iter().enumerate().map(watch).collect()
    }

    /// Whether clearing a new object changes a field depends on what its memory held, so that is left out.
    fn traps(&self, played: &Played, field: usize) -> Vec<Trap> {
        let mut traps =
            Vec::from_iter(played.traps.iter().filter(|it| it.watchpoint == field).cloned());
        let is_clearing = |trap: &Trap| trap.value == Some(0) || trap.stack.is_allocator;
        let cleared = traps.iter().take_while(|it| self.is_born(field) && is_clearing(it)).count();
        traps.drain(..cleared.min(traps.len().saturating_sub(1)));
        traps
    }

    /// Runs again with a pattern in the field's memory. gdb sees only a write that changes a value.
    pub(super) fn poison(&self, played: &Played, field: usize) -> Unwritten {
        let playback = Playback { poisoned: Some(field), ..played.playback.clone() };
        // The pattern may have struck the allocator's own data.
        let Some(run) = playback.pinned.as_ref().and_then(|_| self.run(&playback, REACHES[0]).ok())
        else {
            return Unwritten::Unknown;
        };
        let last = run.traps.iter().rfind(|it| it.watchpoint == field);
        match last.map(|write| write.stack.is_allocator) {
            _ if is_lost(&run, field) || run.is_cut => Unwritten::Unknown,
            Some(false) => Unwritten::SameValue(run.into()),
            Some(true) => Unwritten::Unknown,
            None => Unwritten::Never,
        }
    }

    /// Which of the `probed` functions each of two runs enters, when it is played again.
    pub(super) fn entered(&self, runs: [&Played; 2], probed: &[Callee]) -> Option<[Vec<bool>; 2]> {
        let entered = |run: &Played| {
            let playback = Playback { probed: probed.to_vec(), ..run.playback.clone() };
            Some(self.run(&playback, REACHES[1]).ok().filter(|run| !run.is_cut)?.entered)
        };
        Some([entered(runs[0])?, entered(runs[1])?])
    }

    /// The first of the game's lines to write to the new object that `field` lies in.
    pub(super) fn maker(&self, played: &Played, field: usize) -> Option<Author> {
        let witnesses = self.choice.differing..self.choice.targets.len();
        let firsts = witnesses.filter_map(|witness| self.traps(played, witness).into_iter().next());
        let first = firsts.min_by_key(|trap| trap.stops)?;
        let place = in_workspace(first.stack.places.first()?);
        let author = Author::new(place, self.path(played, field)?, Part::Uninitialised);
        Some(Author { only_in: Some(format!("in {}", played.playback.name)), ..author })
    }

    /// A source file that has changed since the build would give another line's text.
    pub(super) fn drop_stale_code(&self, runs: &[Played], trace: &mut Trace) {
        for (played, run) in runs.iter().zip(&mut trace.runs) {
            let places = played.traps.iter().flat_map(|trap| &trap.stack.places);
            let files =
                std::collections::BTreeSet::from_iter(places.filter_map(|it| it.file.as_deref()));
            if files.iter().any(|file| as_built(file, &played.playback.command[0]).is_none()) {
                run.writes.iter_mut().for_each(|write| write.code = None);
            }
        }
    }
}

/// Whether the field has ended up elsewhere than it was watched.
fn is_lost(played: &Played, field: usize) -> bool {
    let address = played.ended[field].address;
    address != 0 && played.watched.get(field).is_none_or(|watched| watched.address != address)
}
