//! What the fuzz targets for replays have in common. Nothing here may panic, hang or fill the memory.

use std::fs::File;
use std::path::Path;

use retick::analysis;
use retick::replay::{Pack, Replay};
use shrine::Shrine;

/// Puts the start of each fixture of format 1 into the target's corpus, in today's format.
pub fn sow(target: &str) {
    let own = Path::new(env!("CARGO_MANIFEST_DIR"));
    for path in Replay::find([own.join("../../fixtures/format-1")]).unwrap() {
        let replay = Replay::open(&path).unwrap();
        let first = *replay.ticks().unwrap().start();
        let name = format!("packed-{}", path.file_name().unwrap().display());
        let seed = File::create(own.join("corpus").join(target).join(name)).unwrap();
        Pack::new().ticks(first..first + 100).write(&replay, seed).unwrap();
    }
}

/// Does with a stranger's file all that the commands and the viewer do.
pub fn use_replay(bytes: &[u8]) {
    let Ok(replay) = Replay::from_bytes([("fuzz.retick", bytes.to_vec())]) else { return };
    let Some(ticks) = replay.ticks() else { return };
    let middle = *ticks.start() + ticks.end().since(*ticks.start()) / 2;

    _ = analysis::explain(&replay).map(|report| report.to_string());
    _ = analysis::story(&replay, middle).map(|story| story.to_string());
    _ = analysis::compare(&replay, middle).map(|comparison| comparison.to_string());
    analysis::outline(&replay).for_each(drop);
    for timeline in replay.timelines() {
        _ = analysis::verify::<Shrine>(timeline).map(|verified| verified.to_string());
        let (header, mut track) = (timeline.header(), analysis::Track::new(timeline));
        if let Ok(Some(state)) = track.world(f64::from(middle.0) + 0.5) {
            _ = header.state.value(&state).to_string();
            _ = header.scene.as_ref().map(|scene| scene.sprites(&header.state, &state));
        }
    }
    _ = Pack::new().ticks(middle..middle + 2).share().write(&replay, std::io::sink());
}
