//! Keeps a machine's last seconds, to be sent to another machine when something has gone wrong.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use crate::replay::{
    Diagnostics, Evidence, Header, MarkKind, Peer, Record, RecordSink, Revision, Snapshot, Writer,
};
use crate::setting::BadSetting;

/// The bytes a second at which a machine sends evidence.
#[doc(hidden)]
pub const EVIDENCE_RATE: u32 = 32_000;
/// A machine records on for so long after it is asked, since the truth about a moment comes later.
const AFTERMATH: Duration = Duration::from_secs(1);
/// The least time from one delivery to the next.
#[doc(hidden)]
pub const EVIDENCE_INTERVAL: Duration = Duration::from_secs(5);

#[doc(hidden)]
pub fn check_evidence_seconds(seconds: u32) -> Result<(), BadSetting> {
    BadSetting::unless_within("evidence", seconds, crate::setting::EVIDENCE_SECONDS)
}

/// A flight recorder beside the machine's own recorder. The default keeps nothing.
#[derive(Default)]
#[doc(hidden)]
pub struct LastSeconds {
    buffer: Option<Box<EvidenceBuffer>>,
    /// Whether heavy mode has found something since this was last cleared.
    pub has_warning: bool,
    due: Option<Duration>,
    not_before: Duration,
    deliveries: u32,
}

struct EvidenceBuffer {
    header: Header,
    seconds: u32,
    writer: AssertUnwindSafe<Writer<Vec<u8>>>,
    /// A client's newest, from which the first steps after a delivery start.
    snapshot: Option<Snapshot>,
    /// The schemas' latest, by which the next delivery is laid out too.
    revision: Option<Revision>,
}

impl EvidenceBuffer {
    fn new(
        header: Header,
        seconds: u32,
        snapshot: Option<Snapshot>,
        revision: Option<Revision>,
    ) -> Option<Box<Self>> {
        let writer = Writer::keeping_last(seconds, Vec::new(), header.clone());
        let mut writer =
            writer.inspect_err(|error| tracing::error!("no evidence is kept: {error}")).ok()?;
        revision.iter().for_each(|revision| writer.record(Record::Revision(revision.clone())));
        snapshot.iter().for_each(|snapshot| writer.record(Record::Snapshot(snapshot.clone())));
        Some(Box::new(Self {
            header,
            seconds,
            writer: AssertUnwindSafe(writer),
            snapshot,
            revision,
        }))
    }
}

impl LastSeconds {
    /// With 0 seconds it keeps nothing.
    pub fn new(header: &Header, seconds: u32) -> Self {
        let buffer =
            (seconds > 0).then(|| EvidenceBuffer::new(header.clone(), seconds, None, None));
        Self { buffer: buffer.flatten(), ..Self::default() }
    }

    /// A recorder that feeds both this and `recorder`.
    pub fn beside<'a>(&'a mut self, recorder: &'a mut dyn RecordSink) -> impl RecordSink {
        Tee { last: self, recorder }
    }

    pub fn is_on(&self) -> bool {
        self.buffer.is_some()
    }

    /// Whether it has been asked, and has yet to deliver.
    pub fn is_asked(&self) -> bool {
        self.due.is_some()
    }

    pub fn ask(&mut self, now: Duration) {
        if self.is_on() {
            self.due.get_or_insert((now + AFTERMATH).max(self.not_before));
        }
    }

    /// Once it is due, a replay of the last seconds. It repeats nothing of the one before.
    pub fn poll(&mut self, now: Duration) -> Option<Vec<u8>> {
        self.due.take_if(|due| *due <= now)?;
        let EvidenceBuffer {
            header,
            seconds,
            writer: AssertUnwindSafe(mut writer),
            snapshot,
            revision,
        } = *self.buffer.take()?;
        (self.not_before, self.deliveries) = (now + EVIDENCE_INTERVAL, self.deliveries + 1);
        if self.deliveries < Evidence::MAX_DELIVERIES {
            self.buffer = EvidenceBuffer::new(header, seconds, snapshot, revision);
        }
        writer.flush();
        // A writer that fails has told `tracing`.
        let replay = writer.finish().ok()?;
        if replay.len() > Evidence::MAX_BYTES {
            tracing::warn!(
                "the last {seconds} seconds are over {} bytes, and are not sent",
                Evidence::MAX_BYTES
            );
            return None;
        }
        Some(replay)
    }
}

struct Tee<'a> {
    last: &'a mut LastSeconds,
    recorder: &'a mut dyn RecordSink,
}

impl RecordSink for Tee<'_> {
    fn record(&mut self, record: Record) {
        self.last.has_warning |=
            matches!(&record, Record::Mark(mark) if mark.kind == MarkKind::Warning);
        match (&mut self.last.buffer, &record) {
            (None, _) | (_, Record::Flush | Record::FlushSoon) => {}
            (Some(buffer), _) => {
                match (&record, buffer.header.peer) {
                    (Record::Snapshot(it), Peer::Client(_)) => buffer.snapshot = Some(it.clone()),
                    (Record::Revision(it), _) => {
                        (buffer.revision, buffer.snapshot) = (Some(it.clone()), None)
                    }
                    _ => {}
                }
                buffer.writer.record(record.clone());
            }
        }
        self.recorder.record(record);
    }

    fn diagnostics(&self) -> Diagnostics {
        self.recorder.diagnostics()
    }
}
