//! What the targets for replays start from, and what they do with a whole file.

use std::path::Path;

use retick::analysis::Pack;
use retick::internal::analysis;
use retick::record::Recording;
use retick::replay::{Replay, Timeline};
use shrine::Shrine;

/// The frozen files of a format.
pub fn frozen(format: u16) -> Vec<Replay> {
    let folder = format!("{}/../../fixtures/format-{format}", env!("CARGO_MANIFEST_DIR"));
    let files = Replay::find([Path::new(&folder)]).unwrap();
    files.iter().map(|file| Replay::open(file).unwrap()).collect()
}

/// So many ticks from the middle of a replay, as a file of today's format.
pub fn clip(replay: &Replay, ticks: u32) -> Vec<u8> {
    let (first, last) = replay.ticks().unwrap().into_inner();
    let (middle, mut file) = (first + last.since(first) / 2, Vec::new());
    Pack::new().ticks(middle..middle + ticks).write(replay, &mut file).unwrap();
    file
}

/// A few steps of `peer1` in a game that has each shape of value once.
pub fn tiny() -> Vec<u8> {
    let state = |tick: u8| {
        let item =
            |n: u8| if n == tick % 3 { Ok(f32::from(tick)) } else { Err("a".repeat(n.into())) };
        let (items, numbers) = ((tick / 2..3).map(item), vec![i16::from(tick); 2]);
        (items.collect::<Vec<_>>(), numbers, vec![tick; tick.into()], char::from(tick))
    };
    let mut recorder = Recording::new("tiny", 1, 1).in_memory(&state(0)).unwrap();
    for tick in 1..5 {
        recorder.begin([tick, 0]);
        recorder.mark("here");
        recorder.end(&state(tick));
    }
    clip(&Replay::from_bytes([("tiny", recorder.into_bytes().unwrap())]).unwrap(), 3)
}

pub fn tiny_timeline() -> Timeline {
    Replay::from_bytes([("tiny", tiny())]).unwrap().timelines()[0].clone()
}

/// The timelines of short clips of every frozen file.
pub fn clips() -> Vec<Timeline> {
    let open = |replay| Replay::from_bytes([("clip", clip(&replay, 3))]).unwrap();
    let clips = [1, 2].into_iter().flat_map(frozen).map(open);
    let timelines = clips.flat_map(|clip| clip.timelines().to_vec());
    timelines.filter(|timeline| timeline.ticks().is_some()).collect()
}

/// Every frozen file, and a clip of it.
pub fn files() -> impl Iterator<Item = Vec<u8>> {
    let whole = |replay: &Replay| std::fs::read(replay.timelines()[0].path()).unwrap();
    [1, 2].into_iter().flat_map(frozen).flat_map(move |replay| [whole(&replay), clip(&replay, 20)])
}

/// Does with a stranger's file all that the commands and the viewer do.
pub fn use_replay(bytes: &[u8]) {
    let Ok(replay) = Replay::from_bytes([("fuzz.retick", bytes.to_vec())]) else { return };
    let Some(ticks) = replay.ticks() else { return };
    let middle = *ticks.start() + ticks.end().since(*ticks.start()) / 2;

    _ = analysis::explain(&replay).map(|report| report.to_string());
    _ = analysis::story(&replay, middle).map(|story| story.to_string());
    _ = analysis::compare(&replay, middle).map(|comparison| comparison.to_string());
    _ = analysis::scan(&replay, &mut (Vec::new(), Vec::new()));
    for timeline in replay.timelines() {
        _ = analysis::verify::<Shrine>(timeline).map(|verified| verified.to_string());
        let (header, track) = (timeline.header(), analysis::Track::new(timeline));
        if let Ok(Some(state)) = track.world(f64::from(middle.0) + 0.5) {
            _ = header.state.value(&state).to_string();
            _ = header.scene.as_ref().map(|scene| scene.sprites(&header.state, &state));
        }
    }
    _ = Pack::new().ticks(middle..middle + 2).share().write(&replay, std::io::sink());
}
