//! A match ten times as long: time, and peak memory.

use std::path::Path;

use retick::Tick;
use retick::internal::analysis::{self, Track};
use retick::replay::Replay;
use shrine::Shrine;

use crate::{child, heading, row, scenario};

const SECONDS: [u32; 2] = [600, 60];
const SEEKS: u32 = 200;

pub(crate) fn work(job: &str, seconds: u32, folder: &Path) {
    if job == "record" {
        shrine::bot_match(&scenario(8, seconds)).record_to(folder).unwrap();
        return;
    }
    let replay = Replay::open(folder).unwrap();
    match job {
        "verify" => replay.timelines().iter().for_each(|timeline| {
            assert_eq!(analysis::verify::<Shrine>(timeline).unwrap().mismatch, None);
        }),
        "explain" => assert_eq!(analysis::explain(&replay).unwrap().desync, None),
        _ => (0..SEEKS).for_each(|seek| {
            let tick = Tick(seek * 7919 % SEEKS * seconds * 60 / SEEKS);
            assert!(Track::new(&replay.timelines()[0]).state(tick).unwrap().is_some());
        }),
    }
}

pub(crate) fn measure() {
    heading("8 players, 10 minutes against 1");
    let folder = tempfile::tempdir().unwrap();
    for job in ["record", "verify", "explain", "seek"] {
        let costs = SECONDS.map(|seconds| child::run("scaling", job, seconds, folder.path()));
        let title =
            if job == "seek" { format!("open, and seek {SEEKS} times") } else { job.to_owned() };
        row(&format!("{title}: time"), costs.each_ref().map(|cost| cost.millis), "ms");
        row(&format!("{title}: peak memory"), costs.map(|cost| cost.peak_megabytes), "MB");
    }
}
