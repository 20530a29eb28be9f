//! Runs a step under gdb: to take down its writes, or to leave the user at one.
//!
//! It needs no Python, reads no start-up file and fetches no symbols.

use std::path::Path;
use std::process::Command;
use std::{fs, io};

use super::child::{Answer, Launcher};
use super::gdb_log::{Log, Trap};
use super::watchpoint::NEXT;
use crate::report::{Breakpoint, Order};

/// How closely a run is watched.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    /// At how many writes gdb stops.
    pub(super) stops: u32,
    /// How many frames it reads at each.
    frames: u32,
}

/// Each write takes gdb about half a millisecond. So more are watched only if the runs agree so far.
pub(super) const REACHES: [Reach; 3] = [
    Reach { stops: 2_000, frames: 48 },
    Reach { stops: 40_000, frames: 24 },
    Reach { stops: 1 << 20, frames: 16 },
];

/// Runs the program, and `at_write` at each write. It ends with the program, or once `$done` is set.
/// Addresses stay random, or a step that sorts by them would repeat.
fn script(folder: &Path, at_write: &str) -> String {
    let next = folder.join(NEXT);
    format!(
        "set language c\nset width 0\nset height 0\nset confirm off\nset disable-randomization off
        set print frame-arguments none\nset print address off\nset filename-display absolute
        set breakpoint always-inserted on\nset inferior-tty /dev/null
        define unwatch
          while $unwatched < $bpnum
            set $unwatched = $unwatched + 1
            delete $unwatched
          end
        end
        set breakpoint pending on
        break getppid
        set $unwatched = $bpnum
        set $done = 0
        run
        set $pause = $pc
        while $_isvoid($_exitcode) && $_isvoid($_exitsignal) && !$done
          if $pc == $pause
            source {}
          else
            set $writes = $writes + 1
            {at_write}
          end
          if !$done
            continue
          end
        end\n",
        next.display()
    )
}

/// The trap comes after the write, so the stack is taken one byte earlier.
fn in_the_write(commands: &str) -> String {
    format!("set $back = $pc\nset $pc = (char*) $pc - 1\n{commands}\nset $pc = $back\n")
}

fn command(launcher: &Launcher, script: &str, mode: &str) -> io::Result<Command> {
    let path = launcher.folder().join("script.gdb");
    fs::write(&path, script)?;
    fs::write(launcher.folder().join(NEXT), "")?;
    let mut gdb = Command::new("gdb");
    gdb.args(["-nx", mode, "-iex", "set auto-load off", "-x"]).arg(path);
    gdb.arg("--args").arg(std::env::current_exe()?).env_remove("DEBUGINFOD_URLS");
    Ok(gdb)
}

/// Each answer that has a watchpoint, with its traps. An error is a sentence that says what to do.
pub(super) fn run(
    launcher: &Launcher,
    orders: &[Order],
    Reach { stops, frames }: Reach,
) -> Result<Vec<(Answer, Vec<Trap>)>, String> {
    if !cfg!(target_os = "linux") {
        return Err("Watching the field takes Linux and gdb.".to_owned());
    }
    let stack = in_the_write(&format!("backtrace {frames}"));
    let script = script(launcher.folder(), &format!("{stack}if $writes == {stops}\nunwatch\nend"));
    let mut log = Log::default();
    let answers = command(launcher, &script, "-batch")
        .and_then(|gdb| launcher.run_by(gdb, orders, &mut |line| log.read(line)));
    log.read("");
    match answers {
        Ok(mut answers) => {
            answers.retain(|answer| answer.watchpoint.is_some());
            match log.runs.len() == answers.len() {
                true => Ok(answers.into_iter().zip(log.runs).collect()),
                false => Err(failure(log.complaint.as_ref().unwrap_or(&log.last_line))),
            }
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            Err("Install gdb, and `diagnose` shows each line that writes the field.".to_owned())
        }
        Err(error) => Err(failure(&log.complaint.unwrap_or_else(|| error.to_string()))),
    }
}

fn failure(why: &str) -> String {
    format!("gdb could not watch the field: {:.200}.", why.trim_end_matches('.'))
}

/// Gives the terminal to gdb just after the write at `breakpoint`, until the user quits.
pub(super) fn debug(launcher: &Launcher, breakpoint: &Breakpoint) -> io::Result<()> {
    let Breakpoint { order, stops, level } = breakpoint;
    let run = script(launcher.folder(), &format!("set $done = $writes == {stops}"));
    let script = format!(
        "set logging file /dev/null\nset logging redirect on\nset logging enabled on\n{run}
        set logging enabled off\ndelete 1\nset print frame-arguments scalars
        set print address on\nset filename-display relative
        if $done
          echo The step has just made the first write that differs.\\n
          {}
          select-frame {level}
        else
          echo This time the step has not come to that write.\\n
        end
        set language auto\n",
        in_the_write(&format!("frame {level}"))
    );
    let mut gdb = command(launcher, &script, "-quiet")?;
    launcher.prepare(&mut gdb, std::slice::from_ref(order))?;
    gdb.status().map(drop)
}
