//! Makes a game's calls to the recorder, on the recording's own thread.

use std::sync::Arc;

use retick_record::{Input, RecordError, Recorder, Source};

use super::calls::{Call, Inputs, Occasion, Writes, has_slot};
use crate::layout::{Kind, Layout};
use crate::state::{Copies, Extent, Part, Reader};

pub(super) struct Worker {
    pub(super) recorder: Recorder,
    /// The pieces of evidence that are ready for the game.
    pub(super) evidence: Vec<Vec<u8>>,
    reader: Reader,
    parts: Vec<Arc<Part>>,
    sources: Vec<Source>,
    input: Layout,
    /// Those that have led to the next state.
    writes: Vec<Writes>,
}

impl Worker {
    pub(super) fn new(recorder: Recorder, reader: Reader, parts: Vec<Arc<Part>>) -> Self {
        Self {
            recorder,
            evidence: Vec::new(),
            reader,
            parts,
            sources: Vec::new(),
            input: Layout::new(Layout::ANY_SIZE, Kind::Bytes),
            writes: Vec::new(),
        }
    }

    /// `note_error` is given the recorder before the game is told that a call is done.
    pub(super) fn serve(&mut self, call: Call, copies: &Copies, note_error: impl Fn(&Recorder)) {
        let recorder = &mut self.recorder;
        let (reply, is_done) = match call {
            Call::Part(part) => return self.parts.push(part),
            Call::Source(source) => return self.sources.push(source),
            Call::InputLayout(layout) => return self.input = *layout,
            Call::Begin(inputs, start) => return self.begin(inputs, &copies.bytes[start..]),
            Call::State(occasion, extent) => return self.show(occasion, copies, extent),
            Call::Wrote(writes) => return self.writes.push(writes),
            Call::Confirm(tick) => return recorder.confirm(tick),
            Call::Checksum(checksum) => return recorder.checksum(checksum),
            Call::PlayerName(slot, name) => return recorder.player_name(slot, &name),
            Call::PollEvidence => return self.evidence.extend(recorder.take_evidence()),
            Call::Evidence(sender, piece) => {
                recorder.receive_evidence(sender, &piece);
                return;
            }
            Call::Flush(reply) => (reply, recorder.flush().is_ok()),
            Call::Mark(text, reply) => {
                recorder.mark(&text);
                (reply, true)
            }
            Call::Desync(tick, reply) => {
                recorder.desync(tick);
                (reply, true)
            }
            Call::Fail(why, reply) => {
                recorder.fail(RecordError::Setting(why.into()));
                (reply, true)
            }
        };
        note_error(recorder);
        // The game may have stopped waiting.
        _ = reply.send(is_done);
    }

    fn begin(&mut self, Inputs { size, players, guessed, absent }: Inputs, bytes: &[u8]) {
        self.recorder.begin_with((0..players).map(|slot| {
            let input = self.reader.value(&self.input, &bytes[slot * size..][..size]);
            match (has_slot(absent, slot), has_slot(guessed, slot)) {
                (true, _) => Input::Absent,
                (_, true) => Input::Guessed(input),
                _ => Input::Known(input),
            }
        }));
    }

    fn show(&mut self, occasion: Occasion, copies: &Copies, extent: Extent) {
        // A load has undone what was written before it.
        let writes = self.writes.drain(..);
        for run in writes.filter(|_| matches!(occasion, Occasion::End | Occasion::Observe)) {
            // As for a tracked value: 16 bits of the hash, above the two that mean something else.
            self.recorder.wrote(
                &self.sources[run.source as usize],
                2 + (run.hash >> 16),
                run.count,
            );
        }
        let state = self.reader.state(copies.memory(&self.parts, extent));
        match occasion {
            Occasion::End => self.recorder.end(&state),
            Occasion::Observe => self.recorder.observe(&state),
            Occasion::Restore(tick) => self.recorder.restore(tick, &state),
            Occasion::Snapshot(tick) => self.recorder.snapshot(tick, &state),
        }
    }
}
