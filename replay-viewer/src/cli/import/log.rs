//! Streams one log into a recorder for each machine in it.

use std::io::BufRead;

use anyhow::{Context, bail};
use retick::internal::schema::{Json, JsonLine, LineError};

use super::entries::{Entries, Entry};
use super::keys::Key;
use super::line::{LineKind, LogLine};
use super::machine::{Machine, Match};
use super::notes::Notes;
use super::round::Imported;
use super::values::Values;

pub(super) struct LogReader<'a> {
    shared: &'a Match<'a>,
    name: &'a str,
    /// The number that its machine takes if it has no name.
    number: u8,
    warn: &'a (dyn Fn(String) + Sync),
    /// What the latest line with a `peer` has called its machine. That holds for those after it.
    called: Option<String>,
    machines: Vec<Machine<'a>>,
    values: Values,
    notes: Notes,
    has_warned_of_clients: bool,
}

impl<'a> LogReader<'a> {
    pub(super) fn new(
        shared: &'a Match<'a>,
        name: &'a str,
        number: u8,
        warn: &'a (dyn Fn(String) + Sync),
    ) -> Self {
        Self {
            shared,
            name,
            number,
            warn,
            called: None,
            machines: Vec::new(),
            values: Values::default(),
            notes: Notes { log: name.to_owned(), ..Notes::default() },
            has_warned_of_clients: false,
        }
    }

    /// The replays are finished even if a line is bad.
    pub(super) fn read(mut self, text: impl BufRead) -> anyhow::Result<(Vec<Imported>, Notes)> {
        let (mut entries, name) = (Entries::new(text), self.name);
        let read = self.read_entries(&mut entries);
        let read = read.with_context(|| format!("{name}, line {}", entries.line));
        if entries.is_cut_off {
            (self.warn)(format!("{name} is cut off after line {}", entries.line - 1));
        }
        self.notes.looks_rounded = self.values.look_rounded(true);
        self.notes.has_vectors_as_text = self.values.has_vectors;
        let finish = |machine: &mut Machine<'_>| {
            if self.notes.looks_rounded {
                machine.mark_rounded();
            }
            machine.finish_round(&mut self.notes)
        };
        read.and(self.machines.iter_mut().try_for_each(finish))?;
        let all: Vec<_> = self.machines.into_iter().flat_map(|machine| machine.finished).collect();
        if all.is_empty() {
            let keys = self.notes.left_out.listed().map(|keys| format!("; its keys are {keys}"));
            let text =
                self.notes.first_skipped.map(|(line, text)| format!("; line {line} is {text}"));
            bail!(
                "{name} has no line with a `tick` and a state{}",
                keys.or(text).unwrap_or_default()
            );
        }
        Ok((all, self.notes))
    }

    fn read_entries(&mut self, entries: &mut Entries<impl BufRead>) -> anyhow::Result<()> {
        let mut scratch = Vec::new();
        loop {
            let number = entries.next_line();
            let Some(entry) = entries.next()? else { return Ok(()) };
            let had_vast_number = self.values.has_vast_number;
            self.read_entry(number, &entry, &mut scratch)?;
            if self.values.has_vast_number && !had_vast_number {
                let text = "a number beyond 64 bits is kept as the nearest float; to keep it \
                            exact, write it as text";
                self.warn_at(number, text);
            }
        }
    }

    fn warn_at(&self, line: u64, text: &str) {
        (self.warn)(format!("{}, line {line}: {text}", self.name));
    }

    fn read_entry(
        &mut self,
        number: u64,
        entry: &Entry<'_>,
        scratch: &mut Vec<u8>,
    ) -> anyhow::Result<()> {
        let text = entry.text;
        let start = match text {
            // The lines may be the items of one long list.
            [] | [b'[' | b']'] => return Ok(()),
            [b'{', ..] => Some(0),
            [b'[', rest @ .., b']'] if rest.trim_ascii_start().starts_with(b"{") => Some(0),
            _ => memchr::memchr_iter(b'{', text)
                .find(|&at| text[at + 1..].trim_ascii_start().starts_with(b"\""))
                .filter(|&start| Key::has_tick(&text[start..])),
        };
        let Some(start) = start else {
            self.notes.skip(number, text, "");
            return Ok(());
        };
        let JsonLine { value, repeated_key } = match JsonLine::parse(&text[start..], scratch) {
            Ok(line) => line,
            Err(LineError::TooLarge(error)) => bail!("the game's data cannot be recorded: {error}"),
            Err(LineError::Syntax(error)) => {
                if entry.is_unended && (error.is_eof() || !text.ends_with(b"}")) {
                    self.warn_at(number, "the last line is cut off, and is left out");
                } else if start == 0 && Key::has_tick(text) {
                    bail!("{}", describe(&error));
                } else {
                    self.notes.skip(number, text, ", which is not JSON");
                }
                return Ok(());
            }
        };
        self.notes.prefixed_lines += u64::from(start > 0);
        repeated_key.iter().for_each(|key| self.notes.repeated.add(key));
        match value {
            Json::List(lines) => lines.into_iter().try_for_each(|line| self.take(number, line)),
            line => self.take(number, line),
        }
    }

    fn take(&mut self, number: u64, line: Json<'_>) -> anyhow::Result<()> {
        let mut line = LogLine::new(line, &mut self.notes.left_out)?;
        if line.tick.is_none() && line.has_state_key && line.has_inputs() {
            bail!("it has a `state` and `inputs`, but no `tick` or `frame`");
        }
        self.values.is_exact |= line.is_exact;
        if let Some(state) = line.state.as_mut().filter(|_| line.tick.is_some()) {
            self.values.read(state, line.is_exported);
        }
        if let Some(peer) = line.peer.take() {
            self.called = Some(peer);
        }
        let is_prediction =
            line.is_exported && self.called.as_ref().is_some_and(|it| it.starts_with("client"));
        if is_prediction && !std::mem::replace(&mut self.has_warned_of_clients, true) {
            self.warn_at(
                number,
                "a client's lines are predictions, so they are kept but not compared",
            );
        }
        let known = self.machines.iter().position(|machine| machine.called == self.called);
        let machine = match known {
            _ if line.kind == LineKind::Superseded => return Ok(()),
            Some(position) => &mut self.machines[position],
            None if line.tick.is_none() => {
                line.fields().for_each(|field| self.notes.left_out.add(field));
                line.mark.iter().for_each(|_| self.notes.left_out.add("mark"));
                self.notes.lines_without_state += u64::from(line.state.is_some());
                return Ok(());
            }
            None => {
                // The lines of an export become peers, since those of its clients are not whole steps.
                let name = self.called.as_deref().filter(|_| !line.is_exported);
                let peer = self.shared.roster().admit(name, self.number)?;
                self.machines.push_mut(Machine::new(
                    self.shared,
                    self.name,
                    self.called.clone(),
                    peer,
                ))
            }
        };
        machine.take(&mut line, &mut self.notes)?;
        if self.values.look_rounded(false) {
            machine.mark_rounded();
        }
        Ok(())
    }
}

/// Why a line is not JSON.
fn describe(error: &serde_json::Error) -> String {
    let text = error.to_string();
    let problem = text.rsplit_once(" at line ").map_or(&*text, |(problem, _)| problem);
    match (problem, error.line()) {
        ("recursion limit exceeded", _) => "a line may nest 127 levels deep".to_owned(),
        ("invalid unicode code point", _) => "this is not UTF-8; write the log as that".to_owned(),
        _ if error.is_eof() => {
            format!("this is not JSON: {problem}; an object must end on its line")
        }
        (_, 1) => format!("this is not JSON: {problem} at column {}", error.column()),
        (_, line) => format!("this is not JSON: {problem}, {} lines further on", line - 1),
    }
}
