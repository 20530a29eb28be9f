//! Makes records of the rows again, and trusts none of them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::echo::Context;
use crate::replay::bytes::Malformed;
use crate::replay::header::MAX_TEXT_BYTES;
use crate::replay::kind::Kind;
use crate::replay::layouts::{self, Attached, OutcomeForm, OutcomeRow, Row, VersionRow, narrow};
use crate::replay::record::command_words;
use crate::replay::rows::{Form, Rows};
use crate::replay::{
    Change, ChangeKind, Chunk, Heard, Millis, Name, Outcome, Queues, Reloaded, Revision, Source,
    SourceRow, Version, Written,
};
use crate::schema::{Flat, Schema};
use crate::sim::{
    Checkpoint, Command, Commands, Envelope, Event, MAX_CHECKPOINTS, PlayerId, ShotInSpace, Site,
    Tick,
};

type Read<T> = Result<T, Malformed>;
type Observed = (Option<Vec<Checkpoint>>, Option<Reloaded>);
/// By the position of a version, and the number of one of its changes or 0 for its step.
type Writes = BTreeMap<[i64; 2], Vec<Written>>;

struct Tables<'a> {
    schemas: &'a Revision,
    event: &'a Schema,
    rows: Rows,
}

pub(in crate::replay) fn decode(schemas: &Revision, event: &Schema, rows: Rows) -> Read<Chunk> {
    let mut tables = Tables { schemas, event, rows };
    let (versions, models) = tables.versions()?;
    let mut chunk = Chunk {
        snapshots: tables.rows()?,
        versions,
        checks: tables.rows()?,
        screens: tables.rows()?,
        queues: tables.queues()?,
        rewinds: tables.rows()?,
        traffic: tables.rows()?,
        marks: tables.rows()?,
        heard: tables.heard()?,
        names: tables.rows()?,
        timeouts: tables.rows()?,
        messages: tables.rows()?,
        hosted: tables.rows()?,
    };
    for Attached { to, value } in tables.rows::<Attached<ShotInSpace>>()? {
        chunk.rewinds.get_mut(to as usize).ok_or("a shape has no shot")?.test.space = Some(value);
    }
    for Attached { to, value } in tables.rows::<Attached<Envelope>>()? {
        let version = chunk.versions.get_mut(to as usize).ok_or("a message has no step")?;
        version.commands.messages.push(value);
    }
    for snapshot in &mut chunk.snapshots {
        snapshot.state = tables.state(Kind::SnapshotStates)?;
    }
    validate(&schemas.input, &chunk)?;
    let mut writes = tables.writes()?;
    tables.attach_starts(&mut chunk.versions, &mut writes)?;
    tables.attach_checksums(&mut chunk.versions)?;
    tables.attach_outcomes(&mut chunk, &models, &mut writes)?;
    Ok(chunk)
}

fn restore<T: Row>(words: &[i64]) -> Read<T> {
    T::schema().check(words)?;
    Ok(T::schema().restore_words(words)?)
}

impl Tables<'_> {
    fn state(&mut self, kind: Kind) -> Read<Flat> {
        self.rows.next_state(kind, &self.schemas.state)
    }

    fn each<T>(
        &mut self,
        kind: Kind,
        mut convert: impl FnMut(&mut Self, &[i64]) -> Read<T>,
    ) -> Read<Vec<T>> {
        let mut table = self.rows.take(kind);
        let mut all = Vec::with_capacity(table.len());
        while table.len() > 0 {
            all.push(convert(self, table.next_row()?)?);
        }
        Ok(all)
    }

    fn rows<T: Row>(&mut self) -> Read<Vec<T>> {
        self.each(T::KIND, |_, row| restore(row))
    }

    /// The versions without their outcomes, and for each the one whose commands it shares.
    fn versions(&mut self) -> Read<(Vec<Version>, Vec<Option<usize>>)> {
        let (mut versions, mut models) = (Vec::<Version>::new(), Vec::new());
        for row in self.rows::<VersionRow>()? {
            let VersionRow { id, tick, parent, snapshot, scope, leaves, joins, idle, .. } = row;
            let model = (row.like > 0).then(|| versions.len().checked_sub(row.like as usize));
            let model =
                model.map(|model| model.ok_or("a step repeats a missing one")).transpose()?;
            let inputs = match model.map(|model| &versions[model].commands.inputs) {
                Some(inputs) => {
                    self.rows.budget.spend(inputs.iter().map(command_words).sum())?;
                    inputs.clone()
                }
                None => self.commands(&row.players)?,
            };
            let commands = Commands { leaves, joins, inputs, idle, messages: Vec::new() };
            versions.push(Version { id, parent, snapshot, scope, ..Version::new(tick, commands) });
            models.push(model);
        }
        Ok((versions, models))
    }

    fn commands(&mut self, players: &[PlayerId]) -> Read<Vec<Command<Flat>>> {
        let mut commands = Vec::with_capacity(players.len().min(256));
        for &player in players {
            let command = layouts::command(player, self.rows.next(Kind::Commands, player.slot())?);
            let command = command.ok_or("a command is out of range")?;
            self.schemas.input.check(command.input.words())?;
            commands.push(command);
        }
        Ok(commands)
    }

    fn queues(&mut self) -> Read<Vec<Queues>> {
        const BAD: &str = "a queue is out of range";
        self.each(Kind::Queues, |tables, row| {
            let (&[tick, at], ids) = row.split_first_chunk().ok_or(BAD)?;
            let mut players = Vec::with_capacity(ids.len().min(256));
            for &id in ids {
                let player = layouts::player(id).ok_or(BAD)?;
                let row = tables.rows.next(Kind::PlayerQueues, player.slot())?;
                players.push(layouts::queue(player, row).ok_or(BAD)?);
            }
            Ok(Queues { tick: Tick(narrow(tick).ok_or(BAD)?), at: Millis(at as u64), players })
        })
    }

    /// Each event's outcome or tick, and the series that has its body.
    fn event_list(&mut self, kind: Kind) -> Read<Vec<(u32, u8)>> {
        self.each(kind, |_, row| {
            let entry =
                row.first_chunk().and_then(|&[when, series]| narrow(when).zip(narrow(series)));
            entry.ok_or_else(|| "an event is out of range".into())
        })
    }

    fn event(&mut self, bodies: Kind, series: u8, context: &Context<'_>) -> Read<Event<Flat>> {
        let event: Event<Flat> = restore(&context.decode(self.rows.next(bodies, series)?)?)?;
        self.event.check(event.what.words())?;
        Ok(event)
    }

    fn heard(&mut self) -> Read<Vec<Heard>> {
        let (list, context) = (self.event_list(Kind::Heard)?, Context::new(&[], &[]));
        let heard = |(tick, series)| {
            Ok(Heard { tick: Tick(tick), event: self.event(Kind::HeardBodies, series, &context)? })
        };
        list.into_iter().map(heard).collect()
    }

    fn writes(&mut self) -> Read<Writes> {
        const BAD: &str = "a write or its source is out of range";
        let source = |row: SourceRow| row.is_within_limits().then(|| Source(row.into()));
        let sources =
            self.rows()?.into_iter().map(source).collect::<Option<Vec<_>>>().ok_or(BAD)?;
        let written = |&[source, values, order]: &[i64; 3]| {
            let source = sources.get(narrow::<usize>(source)?)?.clone();
            Some(Written { source, values: narrow(values)?, order: narrow(order)? })
        };
        let all = self.each(Kind::Writes, |_, row| {
            let (&owner, writes) = row.split_first_chunk().ok_or(BAD)?;
            let (writes, []) = writes.as_chunks() else { return Err(BAD.into()) };
            let writes = writes.iter().take(Written::MAX).map(written);
            Ok((owner, writes.collect::<Option<_>>().ok_or(BAD)?))
        });
        Ok(all?.into_iter().collect())
    }

    fn attach_checksums(&mut self, versions: &mut [Version]) -> Read<()> {
        let mut attach = |row: &[i64]| {
            let &[position, checksum] = row.first_chunk()?;
            versions.get_mut(narrow::<usize>(position)?)?.checksum = Some(narrow(checksum)?);
            Some(())
        };
        self.each(Kind::Checksums, |_, row| Ok(attach(row).ok_or("a checksum is out of range")?))
            .map(drop)
    }

    fn attach_starts(&mut self, versions: &mut [Version], writes: &mut Writes) -> Read<()> {
        const BAD: &str = "the start of a step is out of range";
        let attach = |tables: &mut Self, row: &[i64]| {
            let (&[position, is_seen], kinds) = row.split_first_chunk().ok_or(BAD)?;
            let version = narrow(position).and_then(|at: usize| versions.get_mut(at)).ok_or(BAD)?;
            version.is_start_seen = is_seen != 0;
            for (number, &kind) in (1..).zip(kinds) {
                let mut known = [ChangeKind::Outside, ChangeKind::Restore].into_iter();
                let kind = known.find(|&known| known as i64 == kind);
                let kind = kind.filter(|_| version.changes.len() < Change::MAX).ok_or(BAD)?;
                let state = tables.state(Kind::StartStates)?;
                let writes = writes.remove(&[position, number]).unwrap_or_default();
                version.changes.push(Change { kind, state, writes });
            }
            Ok(())
        };
        self.each(Kind::Starts, attach).map(drop)
    }

    /// By the position of their version, the checkpoints and heavy mode's other results.
    fn diagnostics(&mut self) -> Read<BTreeMap<u32, Observed>> {
        const BAD: &str = "a checkpoint or a second run is out of range";
        let sites: Vec<_> = self.rows::<Site>()?.into_iter().map(Arc::new).collect();
        if sites.iter().any(|site| site.file.len().max(site.label.len()) > Site::MAX_BYTES) {
            return Err(BAD.into());
        }
        let mut all = BTreeMap::<u32, Observed>::new();
        self.each(Kind::Checkpoints, |tables, row| {
            let (&position, passed) = row.split_first().ok_or(BAD)?;
            let (passed, []) = passed.as_chunks() else { return Err(BAD.into()) };
            tables.rows.budget.spend(passed.len())?;
            let checkpoint = |&[site, hash]: &[i64; 2]| {
                let site = sites.get(narrow::<usize>(site)?)?.clone();
                Some(Checkpoint { site, hash: narrow(hash)?, value: None })
            };
            let passed = passed.iter().take(MAX_CHECKPOINTS).map(checkpoint);
            all.entry(narrow(position).ok_or(BAD)?).or_default().0 =
                Some(passed.collect::<Option<_>>().ok_or(BAD)?);
            Ok(())
        })?;
        self.each(Kind::Reloads, |tables, row| {
            let &[position, has_state] = row.first_chunk().ok_or(BAD)?;
            all.entry(narrow(position).ok_or(BAD)?).or_default().1 = Some(match has_state {
                0 => Reloaded::Failed,
                _ => Reloaded::Gave(tables.state(Kind::ReloadStates)?),
            });
            Ok(())
        })?;
        Ok(all)
    }

    fn attach_outcomes(
        &mut self,
        chunk: &mut Chunk,
        models: &[Option<usize>],
        writes: &mut Writes,
    ) -> Read<()> {
        let (schema, mut earlier) = (&self.schemas.state, Flat::default());
        let mut diagnostics = self.diagnostics()?;
        let mut list = self.event_list(Kind::Events)?.into_iter().peekable();
        for (number, row) in (0..).zip(self.rows::<OutcomeRow>()?) {
            let position = row.version as usize;
            let version = chunk.versions.get(position).ok_or("an outcome has no step")?;
            if row.stored == OutcomeForm::Repeat {
                let model =
                    models[position].and_then(|model| chunk.versions[model].outcome.as_ref());
                let model = model.ok_or("an outcome repeats a missing one")?;
                self.rows.budget.spend(model.words())?;
                chunk.versions[position].outcome = Some(model.clone());
                continue;
            }
            let mut state = self.state(Kind::OutcomeStates)?;
            if row.stored == OutcomeForm::Overlay && self.rows.form != Form::Outline {
                let base = version.snapshot.and_then(|tick| chunk.snapshot(tick));
                let base = base.ok_or("a prediction has no snapshot")?;
                self.rows.budget.spend(base.len())?;
                state = schema.complete(&state, base, &version.scope);
                schema.check(state.words())?;
            }
            let mut events = Vec::new();
            while let Some((_, series)) = list.next_if(|&(outcome, _)| outcome == number) {
                let context = match self.rows.form {
                    Form::Format1 => Context::new(state.words(), earlier.words()),
                    _ => Context::of(&state, &earlier),
                };
                events.push(self.event(Kind::EventBodies, series, &context)?);
            }
            earlier = state.clone();
            let (checkpoints, reloaded) = diagnostics.remove(&row.version).unwrap_or_default();
            let writes = writes.remove(&[row.version.into(), 0]).unwrap_or_default();
            let touches = row.touches;
            let outcome = Outcome { state, events, touches, checkpoints, writes, reloaded };
            chunk.versions[position].outcome = Some(outcome);
        }
        list.next().map_or(Ok(()), |_| Err("an event has no step".into()))
    }
}

/// What the rest of the engine relies on, beyond each row's shape.
fn validate(input: &Schema, chunk: &Chunk) -> Read<()> {
    for screen in &chunk.screens {
        input.check(screen.input.words())?;
    }
    if !chunk.snapshots.is_sorted_by(|a, b| a.tick < b.tick)
        || !chunk.checks.is_sorted_by(|a, b| a.tick < b.tick)
        || !chunk.versions.is_sorted_by(|a, b| a.id < b.id)
    {
        return Err("its records are out of order".into());
    }
    if chunk.marks.iter().any(|mark| mark.text.len() > MAX_TEXT_BYTES) {
        return Err(format!("a bookmark may have {MAX_TEXT_BYTES} bytes").as_str().into());
    }
    if chunk.names.iter().any(|name| name.text.len() > Name::MAX_BYTES) {
        return Err(format!("a player's name may have {} bytes", Name::MAX_BYTES).as_str().into());
    }
    Ok(())
}
