//! The background writer, on a disk that stalls or fills, and in a game that panics.

use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex};

use retick::Tick;
use retick::analysis::{explain, verify};
use retick::internal::replay::{Loss, Mark, MatchId, Record, RecordSink, Replay};
use retick::net::{Client, Server, Settings};
use retick::replay::BackgroundWriter;

use crate::wait_for;
use crate::walk::{Move, Walk};

/// It stalls for as long as its bytes are locked.
#[derive(Clone)]
struct Disk {
    bytes: Arc<Mutex<Vec<u8>>>,
    room: usize,
}

impl Disk {
    fn new(room: usize) -> Self {
        Self { bytes: Arc::default(), room }
    }

    fn file(&self) -> (&'static str, Vec<u8>) {
        ("disk", self.bytes.lock().unwrap().clone())
    }

    fn replay(&self) -> Option<Replay> {
        Replay::from_bytes([self.file()]).ok()
    }
}

impl Write for Disk {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        let mut bytes = self.bytes.lock().unwrap();
        match more.len().min(self.room - bytes.len()) {
            0 => Err(io::ErrorKind::StorageFull.into()),
            fits => bytes.write(&more[..fits]),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A server and a client on virtual time, each with a writer.
struct Pair {
    server: Server<Walk>,
    client: Client<Walk>,
    writers: [BackgroundWriter; 2],
}

impl Pair {
    fn new(capacity: usize, disks: &[Disk; 2]) -> Self {
        let now = Default::default();
        let mut server =
            Server::new(Walk::default(), Settings::default(), MatchId(1), now).unwrap();
        let client = Client::new(Walk::default(), server.admit(None).unwrap(), now).unwrap();
        let writers = [(&disks[0], server.header()), (&disks[1], client.header())]
            .map(|(disk, header)| (disk.clone(), header))
            .map(|(disk, header)| BackgroundWriter::spawn(|| Ok(disk), header, Some(capacity)));
        Self { server, client, writers: writers.map(Result::unwrap) }
    }

    fn play(&mut self, ticks: u32, input: Move) {
        let Self { server, client, writers: [upper, lower] } = self;
        for _ in 0..ticks {
            let (now, player) = (server.next_tick(), server.players().next().unwrap());
            server.tick(now, upper).unwrap();
            while let Some((_, datagram)) = server.poll_datagram() {
                client.handle_datagram(now, &datagram, lower).unwrap();
            }
            while client.next_tick().is_some_and(|due| due <= now) {
                client.tick(now, &input, lower).unwrap();
            }
            while let Some(datagram) = client.poll_datagram() {
                server.handle_datagram(now, player, &datagram);
            }
        }
    }

    /// Marks and flushes as a session does when checksums differ.
    fn raise_alarm(&mut self) {
        for writer in &mut self.writers {
            writer.record(Record::Mark(Mark::bookmark(self.server.current_tick(), "alarm")));
            writer.record(Record::Flush);
        }
    }
}

const ROOMY: usize = 1 << 30;

fn disks(room: usize) -> [Disk; 2] {
    [Disk::new(room), Disk::new(room)]
}

/// Plays 200 seconds on disks that take nothing, and 10 more after they go on.
fn through_a_stall(capacity: usize) -> ([bool; 2], Replay) {
    let disks = disks(ROOMY);
    let stall = disks.each_ref().map(|disk| disk.bytes.lock().unwrap());
    let mut pair = Pair::new(capacity, &disks);
    for _ in 0..100 {
        pair.play(120, Move::Stride);
        pair.raise_alarm();
    }
    let has_gap = pair.writers.each_ref().map(BackgroundWriter::has_gap);
    drop(stall);
    pair.writers.iter_mut().for_each(|writer| assert!(writer.flush()));
    pair.play(600, Move::Stride);
    pair.writers.into_iter().for_each(|writer| writer.finish().unwrap());
    (has_gap, Replay::from_bytes(disks.each_ref().map(Disk::file)).unwrap())
}

#[test]
fn a_stalled_disk_holds_up_no_tick_or_flush_and_loses_nothing() {
    let (has_gap, replay) = through_a_stall(ROOMY);
    let report = explain(&replay).unwrap();
    assert_eq!((has_gap, &report.desync, report.coverage.gaps.len()), ([false; 2], &None, 0));
    assert_eq!(verify::<Walk>(&replay.timelines()[0]).unwrap().steps, 12_600);
}

#[test]
fn a_stall_that_outlasts_the_memory_leaves_a_gap_that_explains_and_verifies() {
    let (has_gap, replay) = through_a_stall(8000);
    let report = explain(&replay).unwrap();
    assert_eq!((has_gap, &report.desync), ([true; 2], &None));
    for timeline in replay.timelines() {
        let gaps = report.coverage.gaps.iter().filter(|gap| gap.peer == timeline.peer());
        let [gap] = gaps.collect::<Vec<_>>()[..] else { panic!("{report}") };
        assert!(gap.why == Loss::Dropped && gap.to < Tick(12_000), "{gap}");

        let verified = verify::<Walk>(timeline).unwrap();
        assert!(verified.complete && verified.mismatch.is_none(), "{verified}");
        assert!(verified.steps > 600 && verified.skipped <= 12, "{verified}");
    }
}

#[test]
fn a_full_disk_ends_the_recording_and_keeps_what_fitted() {
    let whole = disks(ROOMY);
    Pair::new(ROOMY, &whole).play(1800, Move::Stride);
    let disks = whole.map(|disk| Disk::new(disk.file().1.len() - 300));
    let mut pair = Pair::new(ROOMY, &disks);
    pair.play(3600, Move::Stride);
    wait_for(|| pair.writers[0].error().map(drop));
    pair.play(60, Move::Stride);
    assert_eq!(pair.server.current_tick(), Tick(3660));

    let [writer, _] = pair.writers;
    assert_eq!(writer.finish().unwrap_err().kind(), io::ErrorKind::StorageFull);
    let verified = verify::<Walk>(&disks[0].replay().unwrap().timelines()[0]).unwrap();
    assert!(!verified.complete && verified.steps > 0 && verified.mismatch.is_none(), "{verified}");
}

#[test]
fn a_panic_keeps_every_tick_and_the_step_that_raised_it() {
    let disks = disks(ROOMY);
    let mut pair = Pair::new(ROOMY, &disks);
    let game = AssertUnwindSafe(move || {
        pair.play(100, Move::Stride);
        pair.play(100, Move::Trip);
    });
    assert!(panic::catch_unwind(game).is_err());

    let [server, client] =
        disks.map(|disk| verify::<Walk>(&disk.replay().unwrap().timelines()[0]).unwrap());
    assert!(server.complete && server.steps >= 100 && server.mismatch.is_none(), "{server}");
    assert_eq!(client.mismatch.unwrap().panic.unwrap(), "a walker tripped");
}

#[test]
fn ticks_reach_the_disk_even_if_the_game_then_stands_still() {
    let disks = disks(ROOMY);
    let mut pair = Pair::new(ROOMY, &disks);
    pair.play(10, Move::Stride);
    let ticks = wait_for(|| disks[0].replay()?.ticks().filter(|ticks| *ticks.end() == Tick(10)));
    assert_eq!(*ticks.start(), Tick(0));
}
