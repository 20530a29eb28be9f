//! Reads what gdb prints, line by line, into the writes of each run.

use std::collections::HashMap;
use std::path::{Component, Path};
use std::rc::Rc;

use crate::report::{Callee, Place};

/// How many of the game's own frames are kept of one stack.
const MAX_FRAMES: usize = 8;

/// The game's own frames at a write, from the innermost.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Stack {
    /// With whole paths.
    pub(super) places: Vec<Place>,
    /// The same in the form in which two runs are compared. In two builds the lines are matched up.
    pub(super) way: Vec<Place>,
    /// The number and the function that gdb has for each.
    pub(super) levels: Vec<u32>,
    pub(super) callees: Vec<Callee>,
    /// Whether it is only the allocator's work on memory that has been given back.
    pub(super) is_allocator: bool,
}

impl Stack {
    fn push(&mut self, place: Place, level: u32, callee: Callee) {
        self.places.push(place);
        self.levels.push(level);
        self.callees.push(callee);
    }
}

/// One change of watched memory.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Trap {
    /// Which of the run's watchpoints it is, from 0.
    pub(super) watchpoint: usize,
    /// How often gdb had stopped in the run, this time included.
    pub(super) stops: u32,
    /// What the memory held before, and what it holds now.
    pub(super) old: Option<u64>,
    pub(super) value: Option<u64>,
    pub(super) stack: Rc<Stack>,
}

/// What gdb has seen of one run of a step.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Seen {
    pub(super) traps: Vec<Trap>,
    /// Whether the run has entered each function that was probed.
    pub(super) entered: Vec<bool>,
}

#[derive(Default)]
pub(super) struct Log {
    pub(super) runs: Vec<Seen>,
    /// The last line that tells of a failure, and the last of all.
    pub(super) complaint: Option<String>,
    pub(super) last_line: String,
    /// For a program in C or C++, the functions that were running when it handed over its state.
    pub(super) game_loop: Option<Vec<String>>,
    /// The number of the run's first watchpoint, and the position of the one that was named last.
    first_watchpoint: Option<usize>,
    named: usize,
    old: Option<u64>,
    stops: u32,
    /// The traps of this stop, and the frames that have come since.
    open: Vec<Trap>,
    frames: String,
    /// By their frames. A million writes have only a few.
    stacks: HashMap<String, Rc<Stack>>,
}

impl Log {
    pub(super) fn read(&mut self, line: &str) {
        if line.starts_with('#') {
            return self.frames.extend([line, "\n"]);
        }
        if !self.frames.is_empty() {
            self.end_stop();
        }
        if line == "@run" {
            self.runs.push(Seen::default());
            (self.first_watchpoint, self.stops) = (None, 0);
        } else if let Some((flag, run)) = line.strip_prefix("@entered ").zip(self.runs.last_mut()) {
            run.entered.push(flag == "1");
        } else if let Some(value) = line.strip_prefix("Old value = ") {
            self.old = number(value);
        } else if let Some(value) = line.strip_prefix("New value = ") {
            let (watchpoint, old, value) = (self.named, self.old.take(), number(value));
            self.open.push(Trap { watchpoint, old, value, ..Trap::default() });
        } else if line.contains("ptrace") || line.starts_with("Could not") {
            self.complaint = Some(line.to_owned());
        } else if let Some((_, rest)) = line.split_once("atchpoint ")
            && let Some(Ok(number)) = rest.split(':').next().map(str::parse::<usize>)
        {
            self.named = number.saturating_sub(*self.first_watchpoint.get_or_insert(number));
        } else if !line.is_empty() {
            line.clone_into(&mut self.last_line);
        }
    }

    fn end_stop(&mut self) {
        let frames = std::mem::take(&mut self.frames);
        let read = |text: &String| Rc::new(stack(text, self.game_loop.as_deref()));
        let stack = self.stacks.entry(frames).or_insert_with_key(read);
        self.stops += 1;
        let stops = self.stops;
        let traps = self.open.drain(..).map(|trap| Trap { stops, stack: stack.clone(), ..trap });
        if let Some(run) = self.runs.last_mut() {
            run.traps.extend(traps);
        }
    }
}

fn number(value: &str) -> Option<u64> {
    value.split(' ').next()?.parse().ok()
}

/// The name of the function in a line of a backtrace.
pub(super) fn function(frame: &str) -> &str {
    let call = frame.split_once(' ').map_or("", |(_, call)| call.trim_start());
    let call = call.rsplit_once(" at ").map_or(call, |(call, _)| call);
    call.rsplit_once(" (").map_or(call, |(name, _)| name)
}

fn stack(frames: &str, game_loop: Option<&[String]>) -> Stack {
    let mut stack = Stack::default();
    for (level, frame) in (0..).zip(frames.lines()) {
        let place = frame.rsplit_once(" at ").and_then(|(_, place)| place.rsplit_once(':'));
        let callee = |file: &str, line| Callee {
            name: function(frame).to_owned(),
            file: file.to_owned(),
            line,
        };
        match place.and_then(|(file, line)| Some((file, line.parse().ok()?))) {
            Some((file, _)) if is_engine(file) && file.ends_with("stepper.rs") => break,
            Some((file, line)) if let Some(outer) = game_loop.filter(|_| is_own_c(file)) => {
                let callee = callee(file, line);
                // Two commands may come to the same step in different ways.
                let is_last = outer.contains(&callee.name) || stack.places.len() + 1 == MAX_FRAMES;
                let place = Place { label: Some(callee.name.clone()), ..Place::new(file, line) };
                stack.push(place, level, callee);
                if is_last {
                    break;
                }
            }
            Some((file, line)) if game_loop.is_none() && is_own(file) => {
                let place = Place::new(file, line);
                // A closure on the line that calls it is no caller worth naming.
                if stack.places.last() == Some(&place) {
                    stack.callees.pop();
                    stack.callees.push(callee(file, line));
                } else if stack.places.len() < MAX_FRAMES {
                    stack.push(place, level, callee(file, line));
                }
            }
            _ => stack.is_allocator |= stack.places.is_empty() && is_allocator(frame),
        }
    }
    Stack { way: stack.places.clone(), ..stack }
}

/// Of a frame that is not the game's own.
fn is_allocator(frame: &str) -> bool {
    let function = frame.split(" (").next().unwrap_or(frame);
    let names =
        ["malloc", "realloc", "calloc", "dealloc", "finish_grow", "grow_amortized", "grow_exact"];
    names.iter().any(|name| function.contains(name))
        || [" free", "libc_free", "_int_free", "mi_free"].iter().any(|name| function.contains(name))
            && !frame.contains(".rs:")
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

/// The same for C and C++. A system's libraries name their sources by relative paths.
fn is_own_c(file: &str) -> bool {
    let foreign = ["/usr/include/", "/usr/lib/", "/usr/local/include/", "/usr/src/debug/"];
    !file.ends_with(".rs")
        && !file.ends_with("/retick.h")
        && !file.contains("/include/c++/")
        && !foreign.iter().any(|folder| file.starts_with(folder))
        && (Path::new(file).is_absolute() || Path::new(file).exists())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_gives_each_write_with_the_games_own_frames() {
        let stepper = retick_record::internal::ROOT_FILE.replace("lib.rs", "record/stepper.rs");
        let math = retick_record::math::ROOT_FILE.replace("lib.rs", "rng.rs");
        let text = format!(
            "Breakpoint 1\n\n@run\nHardware watchpoint 4: a\nHardware watchpoint 5: b\n\n\
             Hardware watchpoint 5: b\n\nOld value = 0 '\\000'\nNew value = 7 '\\a'\n\
             #0  push<u8> (...) at /rustc/abc/library/alloc/src/vec/mod.rs:9\n\
             #1  next (...) at /x/{math}:5\n\
             #2  mark_free (...) at /my game/src/a.rs:12\n#3  step (...) at /my game/src/a.rs:12\n\
             #4  step<W> (...) at /x/{stepper}:3\n#5  main () at /my game/src/main.rs:1\n\
             Thread 2 hit Hardware watchpoint 4: a\n\nOld value = 1\nNew value = <unreadable>\n\
             #0  __libc_free (mem=...) at ./malloc/malloc.c:3385\n@entered 1\n\n@run\nHardware watchpoint 6: a\n"
        );
        let mut log = Log::default();
        text.lines().for_each(|line| log.read(line));
        let places = vec![Place::new("/my game/src/a.rs", 12)];
        let step = Callee { name: "step".into(), file: "/my game/src/a.rs".into(), line: 12 };
        let (levels, callees) = (vec![2], vec![step]);
        let stack =
            Stack { way: places.clone(), places, levels, callees, is_allocator: false }.into();
        let write = Trap { watchpoint: 1, stops: 1, old: Some(0), value: Some(7), stack };
        let stack = Stack { is_allocator: true, ..Stack::default() }.into();
        let freeing = Trap { stops: 2, old: Some(1), stack, ..Trap::default() };
        let first = Seen { traps: vec![write, freeing], entered: vec![true] };
        assert_eq!(log.runs, [first, Seen::default()]);
    }
}
