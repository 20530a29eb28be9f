//! Runs a step under gdb: to take down its writes, or to leave the user at one.
//!
//! It needs no Python, reads no start-up file and fetches no symbols.

use std::path::Path;
use std::process::Command;
use std::{fs, io};

use super::child::{Answer, Launcher};
use super::gdb_log::{Log, Seen};
use super::probes;
use super::watchpoint::NEXT;
use crate::prose;
use crate::report::{Breakpoint, Callee, Order};

/// How closely a run is watched.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    /// At how many writes gdb stops.
    pub(super) stops: u32,
    /// How many frames it reads at each.
    frames: u32,
}

/// Each write takes gdb about a millisecond. So more are watched only if the runs agree so far.
pub(super) const REACHES: [Reach; 3] = [
    Reach { stops: 2_000, frames: 48 },
    Reach { stops: 40_000, frames: 24 },
    Reach { stops: 1 << 20, frames: 16 },
];

/// What `watch` gives at the first reach at which that is not `is_open`, or else at the last.
pub(super) fn widening<T>(
    watch: impl Fn(Reach) -> Result<T, String>,
    is_open: impl Fn(&T) -> bool,
) -> Result<T, String> {
    let [nearer @ .., furthest] = REACHES;
    let mut watched = nearer.into_iter().map(&watch);
    watched.find(|it| !it.as_ref().is_ok_and(&is_open)).unwrap_or_else(|| watch(furthest))
}

/// How every script opens. `unwatch` deletes what came after the breakpoint `$unwatched`.
pub(super) const SETTINGS: &str = "set language c\nset width 0\nset height 0\nset confirm off
    set print frame-arguments none\nset print address off\nset filename-display absolute
    set breakpoint always-inserted on\nset breakpoint pending on\nset inferior-tty /dev/null
    set $done = 0
    define unwatch
      while $unwatched < $bpnum
        set $unwatched = $unwatched + 1
        delete $unwatched
      end
    end\n";

/// What a script does each time that the program stops: `at_pause` if `is_pause`, or else
/// `at_write`. It ends with the program, or once `$done` is set.
pub(super) fn at_each_stop(is_pause: &str, at_pause: &str, at_write: &str) -> String {
    format!(
        "while $_isvoid($_exitcode) && $_isvoid($_exitsignal) && !$done
          if {is_pause}
            {at_pause}
          else
            set $writes = $writes + 1
            {at_write}
          end
          if !$done
            continue
          end
        end\n"
    )
}

/// Runs the program, and `at_write` at each write. Addresses stay random, or a step that sorts by
/// them would repeat.
fn script(folder: &Path, probed: &[Callee], at_write: &str) -> String {
    let at_pause = format!("source {}", folder.join(NEXT).display());
    format!(
        "{SETTINGS}{}set disable-randomization off\nbreak getppid\nset $unwatched = $bpnum
        run\nset $pause = $pc\n{}",
        probes::commands(probed),
        at_each_stop("$pc == $pause", &at_pause, at_write)
    )
}

/// The trap comes after the write, so the stack is taken one byte earlier.
fn in_the_write(commands: &str) -> String {
    format!("set $back = $pc\nset $pc = (char*) $pc - 1\n{commands}\nset $pc = $back\n")
}

impl Reach {
    /// The commands that take down a write.
    pub(super) fn at_write(self) -> String {
        let stack = in_the_write(&format!("backtrace {}", self.frames));
        format!("{stack}if $writes == {}\nunwatch\nend", self.stops)
    }
}

/// gdb with `script`, which is kept in `folder`. The program and its arguments are to follow.
pub(super) fn with_script(folder: &Path, script: &str, mode: &str) -> io::Result<Command> {
    if !cfg!(target_os = "linux") {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let path = folder.join("script.gdb");
    fs::write(&path, script)?;
    let mut gdb = Command::new("gdb");
    gdb.args(["-nx", mode, "-iex", "set auto-load off", "-x"]).arg(path);
    gdb.arg("--args").env_remove("DEBUGINFOD_URLS");
    Ok(gdb)
}

fn command(launcher: &Launcher, script: &str, mode: &str) -> io::Result<Command> {
    fs::write(launcher.folder().join(NEXT), "")?;
    let mut gdb = with_script(launcher.folder(), script, mode)?;
    gdb.arg(std::env::current_exe()?);
    Ok(gdb)
}

/// Each answer that has a watchpoint, with what gdb saw. An error is a sentence that says what to do.
pub(super) fn run(
    launcher: &Launcher,
    orders: &[Order],
    reach: Reach,
    probed: &[Callee],
) -> Result<Vec<(Answer, Seen)>, String> {
    let (script, mut log) = (script(launcher.folder(), probed, &reach.at_write()), Log::default());
    let answers = command(launcher, &script, "-batch")
        .and_then(|gdb| launcher.run_by(gdb, orders, &mut |line| log.read(line)));
    log.read("");
    let mut answers = answers.map_err(|error| failure(&error, &log))?;
    answers.retain(|answer| answer.watchpoint.is_some());
    match log.runs.len() == answers.len() {
        true => Ok(answers.into_iter().zip(log.runs).collect()),
        false => Err(failure(&io::Error::other(log.last_line.clone()), &log)),
    }
}

/// A sentence on why gdb has not done its job.
pub(super) fn failure(error: &io::Error, log: &Log) -> String {
    match error.kind() {
        io::ErrorKind::Unsupported => prose::NEEDS_LINUX.to_owned(),
        io::ErrorKind::NotFound => prose::NEEDS_GDB.to_owned(),
        _ => prose::of_failed_watch(log.complaint.as_ref().unwrap_or(&error.to_string())),
    }
}

/// A script that leaves the user just after the write at `breakpoint`. `run` makes the script that
/// runs the program, from what is to happen at each write.
pub(super) fn script_to(breakpoint: &Breakpoint, run: impl FnOnce(&str) -> String) -> String {
    let Breakpoint { stops, level, .. } = breakpoint;
    format!(
        "set logging file /dev/null\nset logging redirect on\nset logging enabled on\n{}
        set logging enabled off\ndelete 1\nset print frame-arguments scalars
        set print address on\nset filename-display relative
        if $done && $writes == {stops}
          echo The step has just made the first write that differs.\\n
          {}
          select-frame {level}
        else
          echo This time the step has not come to that write.\\n
        end
        set language auto\n",
        run(&format!("set $done = $writes == {stops}")),
        // `$pc` is that of the selected frame, and the innermost is to get its own back.
        in_the_write(&format!("frame {level}\nselect-frame 0"))
    )
}

/// Gives the terminal to gdb just after the write at `breakpoint`, until the user quits.
pub(super) fn debug(launcher: &Launcher, order: &Order, breakpoint: &Breakpoint) -> io::Result<()> {
    let script = script_to(breakpoint, |at_write| script(launcher.folder(), &[], at_write));
    let mut gdb = command(launcher, &script, "-quiet")?;
    launcher.prepare(&mut gdb, std::slice::from_ref(order))?;
    gdb.status().map(drop)
}
