//! Runs a job in a process of its own, so that its peak memory is its own.

use std::path::Path;
use std::process::Command;

use crate::timed;

const FLAG: &str = "--job";

/// Does the job of this name and size, with its files in a folder.
pub(crate) type Work = fn(&str, u32, &Path);

pub(crate) struct Cost {
    pub(crate) millis: f64,
    /// Known on Linux only.
    pub(crate) peak_megabytes: f64,
}

fn peak_megabytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim().strip_suffix(" kB")?.parse::<f64>().ok()? / 1024.0)
}

/// Whether this process is a child. If so, it has done its job.
pub(crate) fn work(sections: &[(&str, Work)]) -> bool {
    let args: Vec<_> = std::env::args().skip_while(|arg| arg != FLAG).collect();
    let [_, section, job, size, folder] = &args[..] else { return false };
    let (_, work) = sections.iter().find(|(name, _)| name == section).unwrap();
    let (time, ()) = timed(|| work(job, size.parse().unwrap(), Path::new(folder)));
    println!("{} {}", time.as_secs_f64() * 1e3, peak_megabytes().unwrap_or(f64::NAN));
    true
}

pub(crate) fn run(section: &str, job: &str, size: u32, folder: &Path) -> Cost {
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args([FLAG, section, job, &size.to_string()]).arg(folder.join(size.to_string()));
    let output = child.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let output = String::from_utf8(output.stdout).unwrap();
    let (millis, peak) = output.trim().split_once(' ').unwrap();
    Cost { millis: millis.parse().unwrap(), peak_megabytes: peak.parse().unwrap() }
}
