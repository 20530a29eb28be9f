//! Streams the lines of a log into a recorder for each machine in it.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, anyhow, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use retick::Tick;
use retick::internal::schema::Json;
use retick::record::{MAX_ROLLBACK, RecordError, Recorder, Recording};
use retick::replay::Peer;
use serde::Serialize;

use super::line::{self, LineStatus, LogLine};

/// The longest line. It holds the largest state that a replay can.
const MAX_LINE_BYTES: u64 = 64 << 20;

/// What became of one machine's lines.
#[derive(Serialize)]
pub(super) struct Imported {
    pub(super) name: Peer,
    pub(super) log: String,
    pub(super) lines: usize,
    pub(super) first_tick: Tick,
    pub(super) last_tick: Tick,
}

pub(super) struct Importer<'a> {
    folder: &'a Path,
    /// For the peer in a slot.
    recording: &'a dyn Fn(u8) -> Recording,
    warn: &'a dyn Fn(String),
    pub(super) machines: Vec<Imported>,
}

/// A machine whose lines are being read.
struct Machine {
    /// What its lines call it, if they do.
    called: Option<String>,
    recorder: Recorder,
    imported: Imported,
}

/// How many machines of one log may be open at once, each with a thread.
const MAX_MACHINES: usize = 256;

impl<'a> Importer<'a> {
    pub(super) fn new(
        folder: &'a Path,
        recording: &'a dyn Fn(u8) -> Recording,
        warn: &'a dyn Fn(String),
    ) -> Self {
        Self { folder, recording, warn, machines: Vec::new() }
    }

    pub(super) fn read(&mut self, name: &str, log: impl Read) -> anyhow::Result<()> {
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(log);
        let (mut text, mut bytes) = (BufReader::with_capacity(1 << 16, text), Vec::new());
        let (mut machines, mut warnings) = (Vec::new(), Vec::new());
        for number in 1_u64.. {
            let place = || format!("{name}, line {number}");
            bytes.clear();
            let mut bounded = text.by_ref().take(MAX_LINE_BYTES + 1);
            if bounded.read_until(b'\n', &mut bytes).with_context(place)? == 0 {
                break;
            }
            ensure!(bytes.len() as u64 <= MAX_LINE_BYTES, "{}: a line may have 64 MiB", place());
            let line = match Json::parse_recordable(&bytes, "inputs") {
                _ if bytes.trim_ascii().is_empty() => continue,
                Ok(value) => LogLine::new(value).with_context(place)?,
                // A game that crashed was stopped in the middle of its last line.
                Err(error) if error.is_eof() && !bytes.ends_with(b"\n") => {
                    (self.warn)(format!("{}: the last line is cut off, and is left out", place()));
                    break;
                }
                Err(error) => bail!("{}: {}", place(), line::describe(&error, &bytes)),
            };
            if let Some(warning) = line.warning().filter(|warning| !warnings.contains(warning)) {
                warnings.push(warning);
                (self.warn)(format!("{}: {warning}", place()));
            }
            self.take(name, &line, &mut machines).with_context(place)?;
        }
        ensure!(!machines.is_empty(), "{name} has no line with a tick and a state");
        for Machine { recorder, imported, .. } in machines {
            recorder.finish()?;
            self.machines.push(imported);
        }
        Ok(())
    }

    fn take(
        &self,
        log: &str,
        line: &LogLine<'_>,
        machines: &mut Vec<Machine>,
    ) -> anyhow::Result<()> {
        let known = machines.iter().position(|machine| machine.called == line.peer);
        let machine = match known {
            _ if line.status == LineStatus::Superseded => return Ok(()),
            Some(position) => &mut machines[position],
            None => {
                let slot = u8::try_from(self.machines.len() + machines.len());
                let slot = slot.map_err(|_| anyhow!("a match may have {MAX_MACHINES} machines"))?;
                let mut recorder = (self.recording)(slot).create(self.folder, &line.state)?;
                // Nothing is final until the log has gone on, or ends.
                recorder.confirm(Tick(0));
                let (name, log, tick) = (Peer::P2p(slot), log.to_owned(), line.tick);
                let imported = Imported { name, log, lines: 0, first_tick: tick, last_tick: tick };
                machines.push_mut(Machine { called: line.peer.clone(), recorder, imported })
            }
        };
        machine.record(line)
    }
}

impl Machine {
    fn record(&mut self, line: &LogLine<'_>) -> anyhow::Result<()> {
        let (Self { recorder, imported, .. }, tick) = (self, line.tick);
        ensure!(
            imported.last_tick.since(tick) < MAX_ROLLBACK,
            "the tick goes back from {} to {tick}, and a rollback may go {MAX_ROLLBACK} ticks; \
             if this is another match, give it a log of its own",
            imported.last_tick
        );
        if tick == Tick(0) || line.status == LineStatus::Given {
            recorder.snapshot(tick, &line.state);
        } else {
            if imported.lines == 0 || recorder.tick() != tick - 1 {
                recorder.jump(tick - 1);
            }
            recorder.begin_with(line.inputs());
            if line.status != LineStatus::Unfinished {
                recorder.end(&line.state);
            }
        }
        imported.lines += 1;
        (imported.first_tick, imported.last_tick) =
            (imported.first_tick.min(tick), imported.last_tick.max(tick));
        match recorder.error() {
            Some(RecordError::OutOfOrder { .. }) => bail!("it follows a step that never ended"),
            Some(error) => bail!("{error}"),
            None => Ok(()),
        }
    }
}
