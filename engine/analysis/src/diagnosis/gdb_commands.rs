//! The commands by which a step's process tells gdb what to watch.

use std::{fs, io};

use std::path::Path;

/// The commands that the watched process has for gdb when it pauses.
pub(super) const NEXT: &str = "next.gdb";

pub(super) const DISARM: &str = "unwatch\n";

/// Has gdb carry out `commands`, which go through the file `next`.
///
/// It stops at a function of the C library that has no effect. One of our own would have another
/// name, or none, with each way of building a game.
pub(super) fn tell(next: &Path, commands: &str) -> io::Result<()> {
    fs::write(next, commands)?;
    #[cfg(unix)]
    std::hint::black_box(std::os::unix::process::parent_id());
    // The game may call that function too.
    fs::write(next, "")
}

pub(super) fn watch(address: &str, size: usize) -> String {
    let kind = match size {
        1 => "char",
        2 => "short",
        4 => "int",
        _ => "long long",
    };
    format!("watch *(unsigned {kind}*)({address})\n")
}

pub(super) fn arm(watches: &[String]) -> String {
    format!("echo \\n@run\\n\nset $writes = 0\n{}", watches.concat())
}
