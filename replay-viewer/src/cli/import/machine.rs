//! Gives each line of one machine its place in a round.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::ensure;
use retick::Tick;
use retick::internal::replay::{Mark, MarkKind};
use retick::internal::schema::Json;
use retick::record::{Input, Recorder};
use retick::replay::Peer;

use super::line::{Guessed, Inputs, LineKind, LogLine, text_of};
use super::notes::Notes;
use super::roster::Roster;
use super::round::{Imported, Round, Step};

const MAX_ROUNDS: u32 = 1000;
/// So many fields of a machine's first state tell its later ones from other lines.
const MAX_KNOWN_FIELDS: usize = 64;

/// Where the replays go.
pub(super) trait Output: Sync {
    /// The fields that are `stamps` are recorded, and not compared.
    fn start(&self, of: &Imported, stamps: &[String], state: &Json<'_>)
    -> anyhow::Result<Recorder>;

    fn finish(&self, of: &Imported, recorder: Recorder) -> anyhow::Result<()>;
}

/// What the readers of a match's logs share.
pub(super) struct Match<'a> {
    output: &'a dyn Output,
    /// For how many ticks a rollback is awaited, where a log does not say what is confirmed.
    open_ticks: u32,
    roster: Mutex<Roster>,
}

impl<'a> Match<'a> {
    pub(super) fn new(output: &'a dyn Output, open_ticks: u32) -> Self {
        Self { output, open_ticks, roster: Mutex::default() }
    }

    pub(super) fn roster(&self) -> MutexGuard<'_, Roster> {
        self.roster.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct Machine<'a> {
    shared: &'a Match<'a>,
    log: &'a str,
    pub(super) called: Option<String>,
    peer: Peer,
    round: Option<Round>,
    pub(super) finished: Vec<Imported>,
    /// The slots whose names this round's replay has.
    named: BTreeSet<u8>,
    /// A line without that key has no state, once one has had it.
    has_state_key: bool,
    first_fields: Vec<String>,
    /// The fields that this round's replay does not compare.
    stamps: Vec<String>,
    /// The tick whose step will record the last checksum, if that came without a step of its own.
    checksum_awaits: Option<Tick>,
    is_marked_rounded: bool,
}

impl<'a> Machine<'a> {
    pub(super) fn new(
        shared: &'a Match<'a>,
        log: &'a str,
        called: Option<String>,
        peer: Peer,
    ) -> Self {
        Self {
            shared,
            log,
            called,
            peer,
            round: None,
            finished: Vec::new(),
            named: BTreeSet::new(),
            has_state_key: false,
            first_fields: Vec::new(),
            stamps: Vec::new(),
            checksum_awaits: None,
            is_marked_rounded: false,
        }
    }

    pub(super) fn take(&mut self, line: &mut LogLine<'_>, notes: &mut Notes) -> anyhow::Result<()> {
        let tick = line.tick.map(|tick| self.shared.roster().tick(tick)).transpose()?;
        let is_past = self.round.as_ref().is_some_and(|it| tick <= Some(it.imported.last_tick));
        // A state that a client calls confirmed, without running its tick again, is the server's.
        let is_confirmed = tick.is_some() && line.confirmed == line.tick && line.state.is_some();
        let is_client = matches!(self.peer, Peer::Client(_));
        if is_client && is_confirmed && is_past && !line.has_inputs() && line.kind == LineKind::Step
        {
            line.kind = LineKind::Snapshot;
        }
        if line.checksum.is_some() && matches!(self.peer, Peer::Server | Peer::Client(_)) {
            notes.not_compared.add("checksum");
        }
        // A game may log its checksums and no state at all.
        let (nothing, has_no_states) =
            (Json::Object(Default::default()), !self.has_state_key && self.first_fields.is_empty());
        let is_bare = has_no_states && line.checksum.is_some() && line.kind == LineKind::Step;
        let state = line.state.as_ref().filter(|_| self.has_state(line, is_past));
        match tick.zip(state.or(is_bare.then_some(&nothing))) {
            Some((tick, state)) => self.take_state(line, tick, state, notes)?,
            None => self.take_remark(line, tick, notes),
        }
        let Some(round) = &mut self.round else {
            line.mark.iter().for_each(|_| notes.left_out.add("mark"));
            return Ok(());
        };
        if let Some(confirmed) = line.confirmed {
            let confirmed = confirmed + self.shared.roster().shift();
            round.confirm(Tick(confirmed.clamp(0, u32::MAX.into()) as u32));
        }
        if let Some(text) = &line.mark {
            let tick = tick.unwrap_or(round.recorder.tick()).min(round.imported.last_tick);
            round.recorder.add_mark(Mark::bookmark(tick.max(round.imported.first_tick), text));
        }
        Ok(())
    }

    /// Whether the fields of `line` are a state, and not those of an event beside the states.
    fn has_state(&self, line: &LogLine<'_>, is_past: bool) -> bool {
        let is_known = |field: &str| self.first_fields.iter().any(|known| known == field);
        line.has_state_key
            || !self.has_state_key
                && (!is_past || self.first_fields.is_empty() || line.fields().any(is_known))
    }

    fn take_remark(&mut self, line: &LogLine<'_>, tick: Option<Tick>, notes: &mut Notes) {
        line.fields().for_each(|field| notes.left_out.add(field));
        let round = self.round.as_mut().zip(tick);
        let is_present = round.as_ref().is_some_and(|(round, tick)| round.recorder.tick() == *tick);
        let mut unused = vec![
            ("inputs", line.has_inputs()),
            ("checksum", line.checksum.is_some() && !is_present),
            ("snapshot", line.kind == LineKind::Snapshot),
            ("new_round", line.is_new_round.is_some()),
        ];
        match round {
            Some((round, tick))
                if line.kind == LineKind::Load && tick <= round.imported.last_tick =>
            {
                round.go_back(tick);
            }
            _ if line.kind == LineKind::Load => unused.push(("load", true)),
            Some((round, tick)) if is_present && let Some(checksum) = line.checksum => {
                round.recorder.checksum(checksum);
                self.checksum_awaits = Some(tick + 1);
            }
            _ => {}
        }
        unused.retain(|(_, is_unused)| *is_unused);
        unused.iter().for_each(|(key, _)| notes.left_out.add(key));
        notes.lines_without_state += u64::from(!unused.is_empty() || line.state.is_some());
    }

    fn take_state<'j>(
        &mut self,
        line: &LogLine<'j>,
        tick: Tick,
        state: &Json<'j>,
        notes: &mut Notes,
    ) -> anyhow::Result<()> {
        let (inputs, names) = self.inputs(line)?;
        let is_guess = match &line.guessed {
            Guessed::Some(players) => players.iter().any(|it| *it != Json::Bool(false)),
            guessed => matches!(guessed, Guessed::All),
        };
        let step = Step { line, tick, state, inputs, is_guess };
        if self.round.as_ref().map_or(Ok(false), |round| round.is_over(&step))? {
            self.finish_round(notes)?;
        }
        let round = match self.round.take() {
            Some(round) => round,
            None => self.start_round(&step, notes)?,
        };
        let round = self.round.insert(round);
        for (slot, name) in names.into_iter().filter(|(slot, _)| self.named.insert(*slot)) {
            round.recorder.player_name(slot, name);
        }
        self.has_state_key |= line.has_state_key;
        if self.first_fields.is_empty() && !self.has_state_key {
            let own = line.fields().filter(|field| line.stamps.iter().all(|stamp| stamp != field));
            self.first_fields = own.take(MAX_KNOWN_FIELDS).map(str::to_owned).collect();
        }
        let compared = line.beside.iter().filter(|name| self.stamps.iter().all(|it| it != *name));
        compared.for_each(|name| notes.beside_state.add(name));
        notes.has_idle_inputs |= !step.has_run() && !step.inputs.is_empty();
        let next = line.checksum.filter(|_| !step.has_run()).map(|_| tick + 1);
        if std::mem::replace(&mut self.checksum_awaits, next).is_some_and(|due| due < tick) {
            notes.left_out.add("checksum");
        }
        round.record(&step)
    }

    /// A line's inputs by slot, and the names of their players if it has those.
    #[expect(clippy::type_complexity, reason = "the two lists are taken apart at once")]
    fn inputs<'l, 'j>(
        &self,
        line: &'l LogLine<'j>,
    ) -> anyhow::Result<(Vec<Input<&'l Json<'j>>>, Vec<(u8, &'l str)>)> {
        let own = if let Peer::Client(player) = self.peer { Some(player.slot()) } else { None };
        let (mut by_slot, mut names) = (Vec::new(), Vec::new());
        let mut put = |slot: u8, input| {
            by_slot.resize(by_slot.len().max(usize::from(slot) + 1), None);
            by_slot[usize::from(slot)] = Some(input);
        };
        match &line.inputs {
            Inputs::None => {}
            Inputs::Own(input) => put(own.unwrap_or(0), input),
            Inputs::ByName(all) => {
                let players: Vec<_> = all.iter().map(|(name, _)| &**name).collect();
                names.extend(self.shared.roster().slots(&players)?.into_iter().zip(players));
                names.iter().zip(all).for_each(|((slot, _), (_, input))| put(*slot, input));
            }
            Inputs::BySlot(all) => {
                ensure!(all.len() <= 256, "a step may have 256 players");
                by_slot.extend(all.iter().map(Option::as_ref));
            }
        }
        let is_guess = |slot: u8| match &line.guessed {
            Guessed::Unsaid | Guessed::All if own.is_some() => own != Some(slot),
            Guessed::Unsaid => false,
            Guessed::All => true,
            Guessed::Some(players) => {
                let name = names.iter().find(|(named, _)| *named == slot).map(|(_, name)| *name);
                let is_meant = |player: &Json<'_>| match name {
                    Some(name) => text_of(player) == Some(name),
                    None => player.as_f64() == Some(slot.into()),
                };
                players.get(usize::from(slot)) == Some(&Json::Bool(true))
                    || players.iter().any(is_meant)
            }
        };
        let input = |(input, slot): (Option<_>, u8)| match input {
            Some(input) if is_guess(slot) => Input::Guessed(input),
            Some(input) => Input::Known(input),
            None => Input::Absent,
        };
        Ok((by_slot.into_iter().zip(0..=u8::MAX).map(input).collect(), names))
    }

    fn start_round(&mut self, step: &Step<'_, '_>, notes: &mut Notes) -> anyhow::Result<Round> {
        let round = self.finished.len() as u32 + 1;
        ensure!(
            round <= MAX_ROUNDS,
            "the tick counter starts again, and a log may have {MAX_ROUNDS} rounds"
        );
        let imported = Imported {
            name: self.peer,
            called: self.called.clone(),
            round,
            log: self.log.to_owned(),
            lines: 0,
            first_tick: step.tick,
            last_tick: step.tick,
            rollbacks: 0,
        };
        step.line.stamps.iter().for_each(|name| notes.not_compared.add(name));
        let mut recorder = self.shared.output.start(&imported, &step.line.stamps, step.state)?;
        if let shift @ 1.. = self.shared.roster().shift() {
            let text = format!("its log has ticks below 0, so {shift} is added to each");
            recorder.add_mark(Mark::bookmark(step.tick, &text));
        }
        (self.named, self.is_marked_rounded) = (BTreeSet::new(), false);
        self.stamps.clone_from(&step.line.stamps);
        Ok(Round::new(recorder, imported, self.shared.open_ticks))
    }

    /// Has this round's replay say that its floats look rounded.
    pub(super) fn mark_rounded(&mut self) {
        if let Some(round) = self.round.as_mut().filter(|_| !self.is_marked_rounded) {
            let tick = round.recorder.tick();
            round.recorder.add_mark(Mark::new(tick, MarkKind::Warning, Mark::ROUNDED));
            self.is_marked_rounded = true;
        }
    }

    pub(super) fn finish_round(&mut self, notes: &mut Notes) -> anyhow::Result<()> {
        self.checksum_awaits.take().into_iter().for_each(|_| notes.left_out.add("checksum"));
        let Some(mut round) = self.round.take() else { return Ok(()) };
        round.close();
        self.shared.output.finish(&round.imported, round.recorder)?;
        self.finished.push(round.imported);
        Ok(())
    }
}
