//! A match ten times as long: time, and peak memory.
//!
//! Each job runs in a process of its own, so that its peak is its own.

use std::path::Path;
use std::process::Command;

use retick::Tick;
use retick::analysis::{self, Track};
use retick::replay::Replay;
use shrine::Shrine;

use crate::{heading, row, scenario, timed};

const SECONDS: [u32; 2] = [600, 60];
const CHILD: &str = "--scaling-job";
const SEEKS: u32 = 200;

fn work(job: &str, seconds: u32, folder: &Path) {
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

/// Known on Linux only.
fn peak_megabytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim().strip_suffix(" kB")?.parse::<f64>().ok()? / 1024.0)
}

pub(crate) fn run_as_child() -> bool {
    let args: Vec<_> = std::env::args().skip_while(|arg| arg != CHILD).collect();
    let [_, job, seconds, folder] = &args[..] else { return false };
    let (time, ()) = timed(|| work(job, seconds.parse().unwrap(), Path::new(folder)));
    println!("{} {}", time.as_secs_f64() * 1e3, peak_megabytes().unwrap_or(f64::NAN));
    true
}

pub(crate) fn measure() {
    heading("8 players, 10 minutes against 1");
    let folder = tempfile::tempdir().unwrap();
    for job in ["record", "verify", "explain", "seek"] {
        let [long, short] = SECONDS.map(|seconds| {
            let mut child = Command::new(std::env::current_exe().unwrap());
            child
                .args([CHILD, job, &seconds.to_string()])
                .arg(folder.path().join(seconds.to_string()));
            let output = String::from_utf8(child.output().unwrap().stdout).unwrap();
            output.split_whitespace().map(|figure| figure.parse().unwrap()).collect::<Vec<f64>>()
        });
        let title =
            if job == "seek" { format!("open, and seek {SEEKS} times") } else { job.to_owned() };
        row(&format!("{title}: time"), [long[0], short[0]], "ms");
        row(&format!("{title}: peak memory"), [long[1], short[1]], "MB");
    }
}
