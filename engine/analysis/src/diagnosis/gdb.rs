//! Speaks gdb's language: the script that it runs, and the log that comes of it.
//!
//! It needs no Python, reads no start-up file and fetches no symbols.

use std::path::{Component, Path};
use std::process::Command;
use std::{fs, io};

use super::child::{Answer, Launcher, Order};
use super::watchpoint::NEXT;
use crate::report::Place;

/// How many writes of one run are taken down.
const MAX_WRITES: usize = 128;
const MAX_CALLERS: usize = 2;

/// The trap comes after the write, so the stack is taken one byte earlier. Addresses stay random,
/// or a step that sorts by them would repeat.
fn script(folder: &Path) -> String {
    let [log, next] = ["gdb.log", NEXT].map(|name| folder.join(name).display().to_string());
    format!(
        "set logging file {log}\nset logging overwrite on\nset logging redirect on\nset logging on
        set language c\nset width 0\nset confirm off\nset disable-randomization off
        set print frame-arguments none\nset print address off\nset filename-display absolute
        define unwatch
          while $unwatched < $bpnum
            set $unwatched = $unwatched + 1
            delete $unwatched
          end
        end
        set breakpoint pending on
        break getppid
        set $unwatched = $bpnum
        run
        set $pause = $pc
        while $_isvoid($_exitcode) && $_isvoid($_exitsignal)
          if $pc == $pause
            source {next}
          else
            set $back = $pc
            set $pc = (char*) $pc - 1
            backtrace 48
            set $pc = $back
            set $writes = $writes + 1
            if $writes == {MAX_WRITES}
              unwatch
            end
          end
          continue
        end\n"
    )
}

/// One change of watched memory.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Trap {
    /// Which of the run's watchpoints it is, from 0.
    pub(super) watchpoint: usize,
    pub(super) value: Option<u64>,
    /// The game's own frames, from the innermost, with whole paths.
    pub(super) stack: Vec<Place>,
    /// Whether it is only the allocator's work on memory that has been given back.
    pub(super) is_allocator: bool,
}

/// Each answer that has a watchpoint, with its traps. An error is a sentence that says what to do.
pub(super) fn run(
    launcher: &Launcher,
    orders: &[Order],
) -> Result<Vec<(Answer, Vec<Trap>)>, String> {
    if !cfg!(target_os = "linux") {
        return Err("Watching the field takes Linux and gdb.".to_owned());
    }
    let launch = || {
        let path = launcher.folder().join("script.gdb");
        fs::write(&path, script(launcher.folder()))?;
        fs::write(launcher.folder().join(NEXT), "")?;
        let mut gdb = Command::new("gdb");
        gdb.args(["-nx", "-batch", "-iex", "set auto-load off", "-x"]).arg(path);
        gdb.arg("--args").arg(std::env::current_exe()?).env_remove("DEBUGINFOD_URLS");
        launcher.run_by(gdb, orders)
    };
    let answers = launch();
    let log = fs::read(launcher.folder().join("gdb.log")).unwrap_or_default();
    let log = String::from_utf8_lossy(&log);
    match answers {
        Ok(mut answers) => {
            answers.retain(|answer| answer.watchpoint.is_some());
            let traps = parse(&log);
            match traps.len() == answers.len() {
                true => Ok(answers.into_iter().zip(traps).collect()),
                false => Err(failure(log.lines().last().unwrap_or("it said nothing"))),
            }
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            Err("Install gdb, and `diagnose` shows each line that writes the field.".to_owned())
        }
        Err(error) => {
            let complaint =
                log.lines().rfind(|line| line.contains("ptrace") || line.starts_with("Could not"));
            Err(failure(complaint.unwrap_or(&error.to_string())))
        }
    }
}

fn failure(why: &str) -> String {
    format!("gdb could not watch the field: {:.200}.", why.trim_end_matches('.'))
}

fn parse(log: &str) -> Vec<Vec<Trap>> {
    log.split("\n@run\n").skip(1).map(parse_run).collect()
}

fn parse_run(log: &str) -> Vec<Trap> {
    let mut traps = Vec::<Trap>::new();
    // The number of the run's first watchpoint, and of the one that the log has just named.
    let (mut first, mut named) = (None, 0);
    // The first trap of this stop, and whether its stack has left the step.
    let (mut stop, mut has_stack, mut has_left) = (0, false, false);
    for line in log.lines() {
        if let Some((_, rest)) = line.split_once("atchpoint ").filter(|_| !line.starts_with('#')) {
            let number = rest.split(':').next().and_then(|number| number.parse::<usize>().ok());
            named =
                number.map_or(named, |number| number.saturating_sub(*first.get_or_insert(number)));
        } else if let Some(value) = line.strip_prefix("New value = ") {
            if std::mem::take(&mut has_stack) {
                (stop, has_left) = (traps.len(), false);
            }
            let value = value.split(' ').next().and_then(|digits| digits.parse().ok());
            traps.push(Trap { watchpoint: named, value, ..Trap::default() });
        } else if line.starts_with('#') {
            has_stack = true;
            let place = line.rsplit_once(" at ").and_then(|(_, place)| place.rsplit_once(':'));
            let place = place.and_then(|(file, line)| Some((file, line.parse().ok()?)));
            has_left |=
                place.is_some_and(|(file, _)| is_engine(file) && file.ends_with("stepper.rs"));
            for trap in traps[stop..].iter_mut().filter(|_| !has_left) {
                trap.is_allocator |= trap.stack.is_empty() && is_allocator(line);
                let own = place.filter(|(file, _)| is_own(file) && trap.stack.len() <= MAX_CALLERS);
                let own = own.map(|(file, line)| Place::new(file, line));
                // A closure on the line that calls it is no caller worth naming.
                trap.stack.extend(own.filter(|own| trap.stack.last() != Some(own)));
            }
        }
    }
    traps
}

fn is_allocator(frame: &str) -> bool {
    let function = frame.split(" (").next().unwrap_or(frame);
    let names =
        ["malloc", "realloc", "calloc", "dealloc", "finish_grow", "grow_amortized", "grow_exact"];
    names.iter().any(|name| function.contains(name))
        || [" free", "_free"].iter().any(|name| function.ends_with(name))
}

fn is_engine(file: &str) -> bool {
    let parts: Vec<_> = Path::new(file).components().collect();
    // No step calls into the other crates.
    [retick_record::math::ROOT_FILE, retick_record::internal::ROOT_FILE].iter().any(|root| {
        let mut sources: Vec<Component<'_>> = Path::new(root).components().collect();
        sources.pop();
        parts.windows(sources.len().max(1)).any(|window| window == sources)
    })
}

/// Whether `file` is the game's, and not of the standard library, a dependency or the engine.
pub(super) fn is_own(file: &str) -> bool {
    let foreign = ["/rustc/", "/rust/deps/", "/rustlib/src/", "/registry/src/", "/git/checkouts/"];
    file.ends_with(".rs") && !foreign.iter().any(|part| file.contains(part)) && !is_engine(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_gives_each_write_with_the_games_own_frames() {
        let stepper = retick_record::internal::ROOT_FILE.replace("lib.rs", "record/stepper.rs");
        let math = retick_record::math::ROOT_FILE.replace("lib.rs", "rng.rs");
        let log = format!(
            "Breakpoint 1\n\n@run\nHardware watchpoint 4: a\nHardware watchpoint 5: b\n\n\
             Hardware watchpoint 5: b\n\nOld value = 0 '\\000'\nNew value = 7 '\\a'\n\
             #0  push<u8> (...) at /rustc/abc/library/alloc/src/vec/mod.rs:9\n\
             #1  next (...) at /x/{math}:5\n\
             #1  {{closure#0}} (...) at /my game/src/a.rs:12\n#2  step (...) at /my game/src/a.rs:12\n\
             #3  step<W> (...) at /x/{stepper}:3\n#4  main () at /my game/src/main.rs:1\n\
             Thread 2 hit Hardware watchpoint 4: a\n\nOld value = 1\nNew value = <unreadable>\n\
             #0  __libc_free (mem=...) at ./malloc/malloc.c:3385\n\n@run\nHardware watchpoint 6: a\n"
        );
        let stack = vec![Place::new("/my game/src/a.rs", 12)];
        let write = Trap { watchpoint: 1, value: Some(7), stack, is_allocator: false };
        let freeing = Trap { is_allocator: true, ..Trap::default() };
        assert_eq!(parse(&log), [vec![write, freeing], Vec::new()]);
    }
}
