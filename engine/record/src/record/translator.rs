//! Turns a game's calls into records, and writes them. It runs on the writer thread, or on the
//! game's for a recording in memory.
//!
//! The calls are in order: the recorder has checked that.

use std::io::{self, Write};
use std::sync::PoisonError;
use std::time::Duration;

use super::calls::{Call, Calls, QueuedState};
use super::exchange::Deliveries;
use super::reconciler::Reconciler;
use super::{CheckTime, Finality, Input, Journal, LastSeconds};
use crate::replay::{
    Header, Mark, MarkKind, Millis, Outcome, Peer, Record, RecordSink, Revision, Source, Writer,
    Written,
};
use crate::schema::{Flat, SchemaError};
use crate::sim::Tick;

/// A note is repeated after so many ticks, so that a clip or a flight recorder's last seconds have it.
const NOTE_TICKS: u32 = 16;
const MAX_NOTES: usize = 256;

pub(super) struct Translator<W: Write> {
    peer: Peer,
    tick_rate: u32,
    revision: Revision,
    /// The state that it was started with, until the game shows that it goes on from there.
    first: Option<Flat>,
    journal: Journal,
    finality: Finality,
    reconciler: Reconciler,
    /// Until a game guesses, rolls back or confirms, it is taken to run in lockstep.
    is_lockstep: bool,
    /// The time, if a driver with a clock has told it. Otherwise ticks stand in for it.
    clock: Option<Millis>,
    /// What the game has said of the next state.
    writes: Vec<Written>,
    notes: Vec<Source>,
    has_new_note: bool,
    /// How often the game has asked for evidence, which is all the clock that there is.
    polls: u32,
    deliveries: Deliveries,
    pub(super) out: Sinks<W>,
}

/// The replay, and the last seconds that are kept as evidence.
pub(super) struct Sinks<W: Write> {
    pub(super) writer: Writer<W>,
    last: LastSeconds,
}

impl<W: Write> RecordSink for Sinks<W> {
    fn record(&mut self, record: Record) {
        self.last.beside(&mut self.writer).record(record);
    }
}

/// What a recorder's calls begin from. The engine's own records need none of it.
#[derive(Default)]
pub(super) struct Beginning {
    pub(super) first: Option<Flat>,
    pub(super) evidence_seconds: u32,
    pub(super) deliveries: Deliveries,
}

impl<W: Write> Translator<W> {
    /// Empties the batch.
    pub(super) fn translate(&mut self, Calls { calls, inputs, words }: &mut Calls) {
        let (mut rest, mut lengths) = (&words[..], inputs.drain(..));
        let mut copy = |len: usize| {
            Flat::from(rest.split_off(..len).expect("a call's words are in its batch"))
        };
        for call in calls.drain(..) {
            let mut state = |state| match state {
                QueuedState::Copied(len) => copy(len),
                QueuedState::Shared(flat) => flat,
            };
            match call {
                Call::Begin(count) => {
                    self.begin(lengths.by_ref().take(count).map(|input| input.map(&mut copy)))
                }
                Call::End(given, probed) => self.end(state(given), probed),
                Call::Observe(given) => {
                    self.record_first();
                    let writes = std::mem::take(&mut self.writes);
                    self.journal.seen(&self.revision.state, state(given), writes, &mut self.out);
                }
                Call::Unchanged => {
                    self.record_first();
                    self.journal.seen_unchanged();
                }
                Call::Wrote(written) if self.writes.len() < Written::MAX => {
                    self.writes.push(written)
                }
                Call::Wrote(_) => {}
                Call::Accessed(accessed) => {
                    self.writes
                        .extend(accessed.into_writes().take(Written::MAX - self.writes.len()));
                }
                Call::Note(note) if self.notes.len() < MAX_NOTES && !self.notes.contains(&note) => {
                    self.notes.push(note);
                    self.has_new_note = true;
                }
                Call::Note(_) => {}
                Call::PollEvidence => {
                    self.polls = self.polls.saturating_add(1);
                    let delivery = self.out.last.poll(self.poll_time());
                    self.deliveries.lock().unwrap_or_else(PoisonError::into_inner).extend(delivery);
                }
                Call::Checksum(checksum) => {
                    self.record_first();
                    self.journal.checksum(checksum);
                }
                Call::Restore(tick, given) => {
                    self.go_to(tick);
                    let writes = std::mem::take(&mut self.writes);
                    self.journal.loaded(&self.revision.state, state(given), writes, &mut self.out);
                }
                Call::Snapshot(tick, given) => self.snapshot(tick, state(given)),
                Call::Jump(tick, discards_first) => {
                    self.first.take_if(|_| discards_first);
                    self.go_to(tick);
                }
                Call::Confirm(tick, clock) => {
                    (self.is_lockstep, self.clock) = (false, clock.or(self.clock));
                    self.finality.claim(tick);
                    self.record_checks(false);
                }
                Call::Close(last) => self.finality.close(last),
                Call::Revise(grown) => self
                    .revise(*grown)
                    .unwrap_or_else(|error| self.out.writer.fail(io::Error::other(error))),
                Call::Record(record) => {
                    if let Record::Mark(_) = *record {
                        self.out.last.ask(self.poll_time());
                    }
                    self.out.record(*record);
                }
                Call::Settle => {
                    self.record_first();
                    self.record_checks(true);
                    self.reconciler.close(&mut self.out);
                }
                Call::Fail(gap) => {
                    self.record_first();
                    self.record_checks(true);
                    self.out.record(Record::Gap(*gap));
                }
            }
        }
        drop(lengths);
        words.clear();
    }

    pub(super) fn new(header: &Header, beginning: Beginning, writer: Writer<W>) -> Self {
        let Beginning { first, evidence_seconds, deliveries } = beginning;
        let mut journal = Journal::without_probes(header.peer);
        if let Peer::Client(_) = header.peer {
            // Enough to check the first snapshots, which tell how far back they are.
            journal.keep(header.tick_rate / 2);
        }
        Self {
            peer: header.peer,
            tick_rate: header.tick_rate,
            revision: Revision::first(header),
            first,
            journal,
            finality: Finality::default(),
            reconciler: Reconciler::default(),
            is_lockstep: true,
            clock: None,
            writes: Vec::new(),
            notes: Vec::new(),
            has_new_note: false,
            polls: 0,
            deliveries,
            out: Sinks { writer, last: LastSeconds::new(header, evidence_seconds) },
        }
    }

    fn poll_time(&self) -> Duration {
        Duration::from_secs(self.polls.into()) / self.tick_rate
    }

    fn record_first(&mut self) {
        if let Some(state) = self.first.take() {
            self.journal.start(Tick(0), state, &mut self.out);
        }
    }

    fn begin(&mut self, inputs: impl Iterator<Item = Input<Flat>>) {
        self.record_first();
        let tick = self.journal.tick() + 1;
        if tick > self.journal.furthest() {
            self.finality.trust_claims();
            self.record_checks(false);
            self.reconciler.close(&mut self.out);
        }
        let inputs =
            inputs.inspect(|input| self.is_lockstep &= !matches!(input, Input::Guessed(_)));
        let commands = self.finality.commands(tick, inputs);
        self.finality.note(tick, self.journal.next_id(), &commands, &mut self.out);
        self.journal.begin(commands, &mut self.out);
    }

    fn end(&mut self, state: Flat, probed: Option<Box<Outcome>>) {
        let outcome = match probed {
            Some(probed) => Outcome { state, ..*probed },
            None => Outcome::new(state, Vec::new(), Vec::new()),
        };
        let mut writes = std::mem::take(&mut self.writes);
        if std::mem::take(&mut self.has_new_note)
            || self.journal.tick().0.is_multiple_of(NOTE_TICKS)
        {
            let notes = self.notes.iter().take(Written::MAX - writes.len()).cloned();
            writes.extend(notes.map(|source| Written { source, values: 0, order: 0 }));
        }
        self.journal.close(Outcome { writes, ..outcome }, &mut self.out);
        self.record_checks(self.is_lockstep);
    }

    fn snapshot(&mut self, tick: Tick, state: Flat) {
        // Whatever stood in for the match's state until now was none of its ticks.
        self.first = None;
        if let Peer::Client(_) = self.peer {
            let now = self.check_time();
            let Self { reconciler, journal, revision, out, .. } = self;
            reconciler.receive(journal, &revision.state, tick, state, now, out);
        } else {
            self.go_to(tick);
            self.journal.start(tick, state, &mut self.out);
        }
    }

    fn go_to(&mut self, tick: Tick) {
        let (now, furthest) = (self.journal.tick(), self.journal.furthest());
        match self.first.take() {
            Some(state) if tick == Tick(0) => self.journal.start(tick, state, &mut self.out),
            _ if tick > furthest && furthest > Tick(0) => {
                self.out.record(Record::Mark(Mark::new(tick, MarkKind::Gap, "ticks were skipped")));
            }
            _ => {}
        }
        if tick < now {
            self.is_lockstep = false;
            self.finality.rolled_back(now.since(tick));
        }
        self.journal.jump(tick);
        if let Some(truth) = self.reconciler.roll_back(tick, now.since(tick)) {
            self.journal.rebase(tick, truth);
        }
    }

    /// Brings all that is held, and the output, up to date with grown schemas.
    fn revise(&mut self, grown: Revision) -> Result<(), SchemaError> {
        let [states, inputs] =
            std::mem::replace(&mut self.revision, grown.clone()).widenings(&grown);
        self.first.iter_mut().try_for_each(|first| states.apply(first))?;
        self.journal.widen(&states)?;
        self.reconciler.widen(&states)?;
        self.finality.widen(&inputs)?;
        self.out.record(Record::Revision(grown));
        Ok(())
    }

    fn check_time(&self) -> CheckTime {
        let tick = self.journal.tick() - u32::from(self.journal.is_in_step());
        let nominal =
            || Millis(u64::from(self.journal.furthest().0) * 1000 / u64::from(self.tick_rate));
        CheckTime { tick, at: self.clock.unwrap_or_else(nominal), round_trip: None }
    }

    /// With `is_all_known`, the ticks without guesses are final whether or not they are confirmed.
    fn record_checks(&mut self, is_all_known: bool) {
        let now = self.check_time();
        let known = if is_all_known { now.tick } else { Tick(0) };
        match self.peer {
            // A client's checks are of snapshots, and all that a server does is final.
            Peer::Server | Peer::Client(_) => self.finality.record_checks(known, now, &mut ()),
            _ => self.finality.record_checks(known, now, &mut self.out),
        }
    }
}
