//! What a real server game needs: large worlds, visibility, messages and evidence. The walker has them all.

#[path = "../../examples/walker/bot.rs"]
mod bot;
mod evidence;
#[path = "../../examples/walker/game.rs"]
mod game;
mod large_worlds;
mod messages;
#[cfg(feature = "udp")]
mod over_udp;
mod rig;
mod sharing;
#[path = "../games/station.rs"]
mod station;
mod visibility;
mod walker;

use retick::internal::analysis::{self, Cause, Report};
use retick::replay::Replay;
use retick::{PlayerId, Simulation};

const FIRST: PlayerId = PlayerId::new(0);
const SECOND: PlayerId = PlayerId::new(1);

/// The report on a match that has no desync by its files, a cause for each correction, and verifies.
#[track_caller]
fn sound<G: Simulation>(replay: &Replay) -> Report {
    let report = analysis::explain(replay).unwrap();
    assert!(report.desync.is_none() && report.causes.of(Cause::Unknown) == 0, "{report}");
    for timeline in replay.timelines() {
        assert_eq!(analysis::verify::<G>(timeline).unwrap().mismatch, None);
    }
    report
}
