//! Finds the line of a desync in a program on the C library, which can play the match again.
//!
//! Two runs are watched through the desync's tick: of two commands, or of one that varies. A run
//! counts only if it came to that tick in the state that the match had.

mod builds;
mod fields;
mod playback;
mod run;

use std::ffi::OsString;
use std::io;
use std::sync::Arc;

use super::gdb::{REACHES, Reach};
use super::writes::{self, Watched};
use crate::prose;
use crate::replay::{Replay, ReplayError, VersionId};
use crate::report::{
    Breakpoint, Desync, Findings, Launch, Mechanism, Playback, Report, Settled, StepId, Trace,
};
use crate::scan::summarise;
use fields::Choice;
use playback::Played;
use run::{Subject, Unwritten};

/// How often one command is run, to see whether it varies.
const RUNS: usize = 4;

/// The commands that play a match again. Each is a program and its arguments.
#[derive(Clone, Debug)]
pub struct Programs {
    /// One machine's.
    pub command: Vec<OsString>,
    /// Another machine's, if it has another build or other options.
    pub against: Option<Vec<OsString>>,
}

impl Programs {
    /// The report of [`explain`](crate::explain), with the line of its first desync, or a note on
    /// why there is none. `starting` is told of each run.
    ///
    /// # Errors
    /// If a chunk is corrupt.
    pub fn diagnose(
        &self,
        replay: &Replay,
        starting: &dyn Fn(&str),
    ) -> Result<Report, ReplayError> {
        let report = summarise(replay, None, None, &mut ())?;
        let Some(desync) = report.desync.as_ref().filter(|it| it.is_watchable()) else {
            return Ok(report);
        };
        let step =
            StepId { tick: desync.tick, peer: desync.suspect(), version: VersionId::default() };
        let mut settled = Settled {
            step: desync.runs.first().copied().unwrap_or(step),
            peers: desync.fields[0].values.iter().map(|(peer, _)| *peer).collect(),
            kind: desync.kind,
            evidence: String::new(),
            trace: Trace::default(),
            failure: None,
            mechanism: None,
        };
        let subject = Subject { replay, choice: Choice::of(replay, desync)?, starting };
        if let Err(note) = self.find_line(&subject, desync, &mut settled) {
            settled.trace.note = Some(note);
        }
        let findings =
            Findings { settled: vec![settled], is_of_program: true, ..Findings::on(replay) };
        summarise(replay, Some(Arc::new(findings)), None, &mut ())
    }

    /// Starts `gdb` on the terminal, just after the first write that differs in `report`. It returns
    /// when the user quits.
    ///
    /// # Errors
    /// If the report marks no such write, or `gdb` cannot be started.
    pub fn debug(report: &Report) -> io::Result<()> {
        match Breakpoint::first_in(report) {
            Some(at @ Breakpoint { launch: Launch::Program(playback), .. }) => playback.debug(at),
            _ => Err(io::Error::other(prose::NO_PARTING)),
        }
    }

    fn find_line(
        &self,
        subject: &Subject<'_>,
        desync: &Desync,
        settled: &mut Settled,
    ) -> Result<(), String> {
        if subject.choice.differing == 0 {
            return Err(prose::NOTHING_TO_WATCH.to_owned());
        }
        let playback = Playback {
            command: self.command.clone(),
            peer: None,
            tick: desync.tick,
            is_start: desync.last_equal.is_none(),
            fields: subject.choice.fields.clone(),
            pinned: None,
            poisoned: None,
        };
        for (position, reach) in REACHES.into_iter().enumerate() {
            let mut runs = self.runs(subject, &playback, settled, reach)?;
            let is_exact = match &mut runs[..] {
                [one, other] if one.playback.command[0] != other.playback.command[0] => {
                    let programs = [&one.playback.command[0], &other.playback.command[0]];
                    builds::match_up(programs, [&mut one.traps, &mut other.traps])
                }
                _ => true,
            };
            let watched = Vec::from_iter(runs.iter().map(|run| subject.watched(run)));
            let parted = match &watched[..] {
                [one, other] => writes::first_to_part([one, other]),
                _ => None,
            };
            if parted.is_none() && runs.iter().any(|run| run.is_cut) && position + 1 < REACHES.len()
            {
                continue;
            }
            let concluded = self.conclude(subject, &runs, &watched, parted, settled);
            subject.drop_stale_code(&runs, &mut settled.trace);
            return concluded.and(if is_exact {
                Ok(())
            } else {
                Err(prose::BY_FUNCTION_ONLY.to_owned())
            });
        }
        Ok(())
    }

    /// Two runs to compare, or one if every run of the only command gives the same values.
    fn runs(
        &self,
        subject: &Subject<'_>,
        playback: &Playback,
        settled: &Settled,
        reach: Reach,
    ) -> Result<Vec<Played>, String> {
        let first = subject.play(playback, reach)?;
        if let Some(command) = self.against.clone() {
            return Ok(vec![
                first,
                subject.play(&Playback { command, ..playback.clone() }, reach)?,
            ]);
        }
        // A program that plays several machines at once has both runs in it.
        if let [one, other, ..] = settled.peers[..]
            && one != other
            && [one, other].iter().all(|peer| first.peers.contains(peer))
        {
            let play =
                |peer| subject.play(&Playback { peer: Some(peer), ..playback.clone() }, reach);
            return [one, other].into_iter().map(play).collect();
        }
        for _ in 1..RUNS {
            let other = subject.play(playback, reach)?;
            if subject.values(&other) != subject.values(&first) {
                return Ok(vec![first, other]);
            }
        }
        Ok(vec![first])
    }

    /// Gives `settled` the writes of the field that has `parted` first, or says why none has.
    fn conclude(
        &self,
        subject: &Subject<'_>,
        runs: &[Played],
        watched: &[Vec<Watched>],
        parted: Option<usize>,
        settled: &mut Settled,
    ) -> Result<(), String> {
        let differs =
            |&field: &usize| watched.iter().any(|run| run[field].last != watched[0][field].last);
        let mut fields = 0..subject.choice.differing;
        let field = parted
            .or(fields.clone().find(differs))
            .or(fields.find(|&it| subject.is_born(it)))
            .unwrap_or(0);
        let trace = &mut settled.trace;
        let sides = Vec::from_iter(watched.iter().map(|run| &run[field]));
        writes::demand_lines(&sides)?;
        let unwritten = runs.iter().zip(&sides).filter(|(_, side)| side.writes.is_empty());
        let mut doubt = None;
        for (run, side) in
            unwritten.filter(|(run, _)| subject.is_born(field) && run.ended[field].address != 0)
        {
            match subject.poison(run, field) {
                Unwritten::Never => {
                    writes::list(&sides, trace);
                    trace.author = subject.maker(run, field);
                    (settled.evidence, settled.mechanism) =
                        (prose::of_poison(&side.name), Some(Mechanism::Uninitialised));
                    return Ok(());
                }
                Unwritten::SameValue => {}
                Unwritten::Unknown => {
                    doubt = Some(prose::of_unwritten(&side.name, &subject.choice.fields[field].0))
                }
            }
        }
        match (&sides[..], doubt) {
            (&[one, other], None) if one.last != other.last => {
                if runs[0].playback.name() == runs[1].playback.name() {
                    settled.evidence = prose::RUNS_DIFFER.to_owned();
                }
                writes::compare([one, other], trace)
            }
            (_, doubt) => {
                writes::list(&sides, trace);
                let agree = if self.against.is_some() {
                    prose::COMMANDS_AGREE
                } else {
                    prose::RUNS_OF_ONE_BUILD_AGREE
                };
                Err(doubt.unwrap_or(agree.to_owned()))
            }
        }
    }
}
