//! What the writer keeps when things go wrong.

use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use retick::internal::replay::{MatchId, Record, RecordSink, Writer};
use retick::net::{Server, Settings};
use retick::{Networked, Simulation, Step, Tick, analysis};
use serde::{Deserialize, Serialize};

use crate::{chunks, open, yard};

fn server<G: Networked>(game: G) -> Server<G> {
    Server::new(game, Settings::default(), MatchId(1), Duration::ZERO).unwrap()
}

fn run<G: Networked>(server: &mut Server<G>, ticks: u32, recorder: &mut dyn RecordSink) {
    (0..ticks).for_each(|_| server.tick(server.next_tick(), recorder).unwrap());
}

/// Counts ticks, up to a limit.
#[derive(Serialize, Deserialize)]
struct Fuse(u32);

impl Simulation for Fuse {
    const ID: &'static str = "fuse";
    const VERSION: u32 = 1;

    type State = u32;
    type Input = ();
    type Event = ();

    fn start(&self) -> u32 {
        0
    }

    fn step(&self, count: &mut u32, _: &mut Step<'_, Self>) {
        *count += 1;
        assert!(*count < self.0, "the fuse has burnt down");
    }
}

impl Networked for Fuse {}

#[test]
fn a_tick_that_panics_is_kept_and_can_be_replayed() {
    let (mut server, mut bytes) = (server(Fuse(400)), Vec::new());
    let play = || {
        let mut writer = Writer::new(&mut bytes, server.header()).unwrap();
        run(&mut server, 500, &mut writer);
    };
    assert!(panic::catch_unwind(AssertUnwindSafe(play)).is_err());

    let replay = open(&bytes).unwrap();
    assert!(replay.timelines()[0].is_complete());
    let mismatch = analysis::verify::<Fuse>(&replay.timelines()[0]).unwrap().mismatch.unwrap();
    assert_eq!(
        (mismatch.tick, mismatch.panic.as_deref()),
        (Tick(400), Some("the fuse has burnt down"))
    );
}

struct Disk {
    free: usize,
}

impl Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.free = self.free.checked_sub(bytes.len()).ok_or(io::ErrorKind::StorageFull)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_full_disk_ends_the_recording_and_not_the_game() {
    let mut server = server(Fuse(u32::MAX));
    let mut writer = Writer::new(Disk { free: 1000 }, server.header()).unwrap();
    run(&mut server, 6000, &mut writer);
    assert_eq!(*server.state(), 6000);
    assert_eq!(writer.finish().err().map(|error| error.kind()), Some(io::ErrorKind::StorageFull));
}

/// Passes records on, and keeps a copy.
struct Tee<'a>(&'a mut dyn RecordSink, Vec<Record>);

impl RecordSink for Tee<'_> {
    fn record(&mut self, record: Record) {
        self.1.push(record.clone());
        self.0.record(record);
    }
}

#[test]
fn what_is_read_is_what_was_recorded_in_chunks_of_one_and_a_half_seconds() {
    let mut server = server(yard());
    server.admit(None).unwrap();
    let mut writer = Writer::new(Vec::new(), server.header()).unwrap();
    let mut tee = Tee(&mut writer, Vec::new());
    run(&mut server, 200, &mut tee);
    let recorded = tee.1;

    let chunks = chunks(&open(&writer.finish().unwrap()).unwrap()).unwrap();
    let ticks: Vec<_> = chunks.iter().map(|chunk| chunk.ticks().unwrap()).collect();
    assert_eq!(ticks, [Tick(0)..=Tick(90), Tick(91)..=Tick(180), Tick(181)..=Tick(200)]);
    let steps = chunks.into_iter().flat_map(|chunk| chunk.versions).flat_map(|mut version| {
        let outcome = version.outcome.take().unwrap();
        [Record::Begin(version), Record::Outcome(outcome)]
    });
    assert!(
        steps.eq(recorded
            .into_iter()
            .filter(|r| matches!(r, Record::Begin(_) | Record::Outcome(_))))
    );
}

#[test]
fn a_step_that_panicked_then_and_succeeds_now_is_a_mismatch() {
    let (mut burning, mut bytes) = (server(Fuse(40)), Vec::new());
    let play = || {
        run(
            &mut burning,
            50,
            &mut Writer::new(&mut bytes, server(Fuse(u32::MAX)).header()).unwrap(),
        )
    };
    assert!(panic::catch_unwind(AssertUnwindSafe(play)).is_err());
    let mismatch =
        analysis::verify::<Fuse>(&open(&bytes).unwrap().timelines()[0]).unwrap().mismatch.unwrap();
    assert_eq!((mismatch.tick, mismatch.panic), (Tick(40), None));
}
