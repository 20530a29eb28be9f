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

use super::gdb::{Reach, widening};
use super::probes::parting_frame;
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
        let blank = Settled {
            step: desync.runs.first().copied().unwrap_or(step),
            peers: desync.fields[0].values.iter().map(|(peer, _)| *peer).collect(),
            kind: desync.kind,
            evidence: String::new(),
            trace: Trace::default(),
            failure: None,
            mechanism: None,
        };
        let mut subject = Subject { replay, choice: Choice::of(replay, desync)?, starting };
        // A processor watches only a few fields. The one that parts first meets the next few.
        let (mut settled, mut lead) = self.find_line(&subject, desync, blank.clone());
        while let Some(field) = lead.filter(|_| settled.mechanism.is_none())
            && subject.choice.go_on(&replay.header().state, field)
        {
            let (next, next_lead) = self.find_line(&subject, desync, blank.clone());
            lead = next_lead.map(|_| 0);
            if next_lead.is_some_and(|field| field > 0) {
                (settled, lead) = (next, next_lead);
            }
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

    /// Gives `settled` the line, or a note. With it comes the field that it is about, if two runs differ in that.
    fn find_line(
        &self,
        subject: &Subject<'_>,
        desync: &Desync,
        mut settled: Settled,
    ) -> (Settled, Option<usize>) {
        let watch = self.watch(subject, desync, &settled);
        let lead = watch.as_ref().ok().and_then(|watch| watch.lead(subject));
        let concluded = watch.and_then(|mut watch| {
            let field = lead.or((0..subject.choice.differing).find(|&it| subject.is_born(it)));
            let concluded = self.conclude(subject, &mut watch, field.unwrap_or(0), &mut settled);
            subject.drop_stale_code(&watch.runs, &mut settled.trace);
            concluded
        });
        settled.trace.note = concluded.err();
        (settled, lead)
    }

    /// Watches the chosen fields, as far as it takes for two runs to part.
    fn watch(
        &self,
        subject: &Subject<'_>,
        desync: &Desync,
        settled: &Settled,
    ) -> Result<Watch, String> {
        if subject.choice.differing == 0 {
            return Err(prose::NOTHING_TO_WATCH.to_owned());
        }
        let playback = Playback {
            command: self.command.clone(),
            name: prose::of_command(&self.command, self.against.as_deref()),
            peer: None,
            tick: desync.tick,
            is_start: desync.last_equal.is_none(),
            fields: subject.choice.fields.clone(),
            pinned: None,
            poisoned: None,
            probed: Vec::new(),
        };
        widening(
            |reach| Ok(Watch::of(subject, self.runs(subject, &playback, settled, reach)?)),
            |watch| watch.parted.is_none() && watch.runs.iter().any(|run| run.is_cut),
        )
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
            let name = prose::of_command(&command, Some(&self.command));
            let other = subject.play(&Playback { command, name, ..playback.clone() }, reach)?;
            return Ok(vec![first, other]);
        }
        // A program that plays several machines at once has both runs in it.
        if let [one, other, ..] = settled.peers[..]
            && one != other
            && [one, other].iter().all(|peer| first.peers.contains(peer))
        {
            let play = |peer| {
                let name = format!("{peer} of {}", playback.name);
                subject.play(&Playback { peer: Some(peer), name, ..playback.clone() }, reach)
            };
            return [one, other].into_iter().map(play).collect();
        }
        for _ in 1..RUNS {
            let name = format!("another run of {}", playback.name);
            let other = subject.play(&Playback { name, ..playback.clone() }, reach)?;
            if subject.values(&other) != subject.values(&first) {
                return Ok(vec![first, other]);
            }
        }
        Ok(vec![first])
    }

    /// Gives `settled` the writes to `field` and the line, or says why there is none.
    fn conclude(
        &self,
        subject: &Subject<'_>,
        watch: &mut Watch,
        field: usize,
        settled: &mut Settled,
    ) -> Result<(), String> {
        let (mut doubt, mut uninitialised, mut is_replaced) = (None, None, false);
        let sides = watch.runs.iter_mut().zip(watch.fields.iter().map(|fields| &fields[field]));
        for (run, side) in
            sides.filter(|(run, _)| subject.is_born(field) && run.ended[field].address != 0)
        {
            match side.writes.is_empty().then(|| subject.poison(run, field)) {
                Some(Unwritten::Never) => {
                    uninitialised = Some((prose::of_poison(&side.name), subject.maker(run, field)));
                    break;
                }
                Some(Unwritten::SameValue(poisoned)) => (*run, is_replaced) = (*poisoned, true),
                Some(Unwritten::Unknown) => {
                    doubt = Some(prose::of_unwritten(&side.name, &subject.choice.fields[field].0));
                }
                None => {}
            }
        }
        if is_replaced {
            *watch = Watch::of(subject, std::mem::take(&mut watch.runs));
        }
        let Watch { runs, fields, is_by_line, .. } = &*watch;
        let (sides, trace) =
            (Vec::from_iter(fields.iter().map(|it| &it[field])), &mut settled.trace);
        writes::demand_lines(&sides)?;
        match (&sides[..], uninitialised, doubt) {
            (_, Some((evidence, author)), _) => {
                writes::list(&sides, trace);
                trace.author = author;
                (settled.evidence, settled.mechanism) = (evidence, Some(Mechanism::Uninitialised));
                Ok(())
            }
            (&[one, other], _, None) if one.last != other.last => {
                if self.against.is_none() && runs[0].playback.peer.is_none() {
                    settled.evidence = prose::RUNS_DIFFER.to_owned();
                }
                let ask = |side: usize, callees: &_| {
                    parting_frame(callees, |it| subject.entered([&runs[side], &runs[1 - side]], it))
                };
                // A command that varies need not go the same way when it is asked.
                let is_steady = settled.evidence.is_empty();
                writes::compare(
                    [one, other],
                    &|side, callees| is_steady.then(|| ask(side, callees))?,
                    trace,
                )?;
                if *is_by_line { Ok(()) } else { Err(prose::BY_FUNCTION_ONLY.to_owned()) }
            }
            (.., doubt) => {
                writes::list(&sides, trace);
                let agree = match self.against {
                    Some(_) => prose::COMMANDS_AGREE,
                    None => prose::RUNS_OF_ONE_BUILD_AGREE,
                };
                Err(doubt.unwrap_or(agree.to_owned()))
            }
        }
    }
}

/// One or two runs, and the writes to each chosen field in each.
struct Watch {
    runs: Vec<Played>,
    fields: Vec<Vec<Watched>>,
    /// Whether the runs' stacks are comparable line by line, which those of two builds may not be.
    is_by_line: bool,
    /// The field whose writes part first.
    parted: Option<usize>,
}

impl Watch {
    fn of(subject: &Subject<'_>, mut runs: Vec<Played>) -> Self {
        let is_by_line = match &mut runs[..] {
            [one, other] if one.playback.command[0] != other.playback.command[0] => {
                let programs = [&one.playback.command[0], &other.playback.command[0]];
                builds::match_up(programs, [&mut one.traps, &mut other.traps])
            }
            _ => true,
        };
        let fields = Vec::from_iter(runs.iter().map(|run| subject.watched(run)));
        let parted = match &fields[..] {
            [one, other] => writes::first_to_part([one, other]),
            _ => None,
        };
        Self { runs, fields, is_by_line, parted }
    }

    /// That field, or else the first in which the runs end differently.
    fn lead(&self, subject: &Subject<'_>) -> Option<usize> {
        let differs = |&field: &usize| {
            self.fields.iter().any(|run| run[field].last != self.fields[0][field].last)
        };
        self.parted.or((0..subject.choice.differing).find(differs))
    }
}
