//! Runs a program on the C library under gdb, up to a tick, and takes down the writes of that tick.
//!
//! `RETICK_WATCH` tells the library the tick and the fields, and has it record into a folder of ours.
//! Whenever the game has handed over the state of that tick or the one before, the library fills
//! `retick_watched` and calls `retick_pause`. `engine/c/src/session/watch.rs` is the other side.

use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::super::gdb::{self, Reach, SETTINGS};
use super::super::gdb_log::{Log, Seen, Trap, function};
use super::super::probes;
use super::super::process::follow;
use crate::index::track::Track;
use crate::prose;
use crate::replay::{Peer, Replay};
use crate::report::{Breakpoint, Location, Playback};
use crate::schema::{Flat, Schema};

/// How many fields a processor can watch at once.
pub(super) const MAX_FIELDS: usize = 4;
/// For so long a game may play on its way to the tick.
const PATIENCE: Duration = Duration::from_secs(3600);
/// No number that a game is likely to write.
const POISON: u64 = 0xa5c3_96e1_b7d9_8ca7;

/// The bits of `retick_watched[1]`.
const ENDS_STEP: u64 = 1;
const IS_GUESS: u64 = 2;

/// What one run has shown.
pub(super) struct Played {
    pub(super) playback: Playback,
    /// The changes of each field. Their `watchpoint` is its position.
    pub(super) traps: Vec<Trap>,
    pub(super) is_cut: bool,
    /// Where each field was watched, and where it lay after the step.
    pub(super) watched: Vec<Location>,
    pub(super) ended: Vec<Location>,
    /// Whether it has entered each of the probed functions.
    pub(super) entered: Vec<bool>,
    /// The machines that the program records.
    pub(super) peers: Vec<Peer>,
    pub(super) schema: Schema,
    pub(super) before: Option<Flat>,
    pub(super) after: Flat,
}

impl Playback {
    /// The commands that begin the watch.
    fn arming(&self) -> String {
        let arm = |field: usize| match self.pinned.as_ref().map(|all| all[field]) {
            None => {
                format!("arm $w[{}] $w[{}] $w[{}]\n", 2 + 4 * field, 3 + 4 * field, 4 + 4 * field)
            }
            Some(Location { address, size, mask, .. }) => {
                let poison = (0..size).filter(|_| self.poisoned == Some(field)).map(|byte| {
                    let (at, [bits, mask]) =
                        (address + byte, [POISON, mask].map(|it| (it >> (8 * byte)) as u8));
                    format!("set {{char}}{at} = {{char}}{at} & ~{mask} | {}\n", bits & mask)
                });
                format!("{}arm {address} {size} {mask:#x}\n", String::from_iter(poison))
            }
        };
        let watches = String::from_iter((0..self.fields.len()).map(arm));
        format!("unwatch\necho \\n@run\\n\nset $writes = 0\nset $armed = 1\n{watches}probe\n")
    }

    fn script(&self, at_write: &str) -> String {
        let (tick, arming) = (self.tick.0, self.arming());
        // With a mask in it, gdb would step through every instruction until the memory is mapped.
        let watch = |(size, kind)| {
            format!(
                "if $arg0 && $arg1 == {size}
                  eval \"watch *(unsigned {kind}*)%#llx\", $arg0
                end\n"
            )
        };
        let watches = [(1, "char"), (2, "short"), (4, "int"), (8, "long long")].map(watch).concat();
        let ended = (0..self.fields.len()).map(|field| {
            let words = [2, 3, 4, 5].map(|word| format!("$w[{}]", word + 4 * field)).join(", ");
            format!("printf \"@field %llu %llu %llu %llu\\n\", {words}\n")
        });
        let at_pause = format!(
            "set $paused = 0
            set $w = (unsigned long long*) &retick_watched
            if $w[0] != {tick} && (!$armed || $w[1] & {ENDS_STEP})
              echo \\n@loop\\n
              backtrace 48
              {arming}
            end
            if $w[0] == {tick} && ({} || $armed && $w[1] & {ENDS_STEP})
              unwatch
              set $armed = 0
              tell_probes
              echo \\n@end\\n
              {}
              set $done = !($w[1] & {IS_GUESS})
            end",
            u8::from(self.is_start),
            String::from_iter(ended)
        );
        let is_pinned = self.pinned.is_some();
        format!(
            "{SETTINGS}{}set disable-randomization {}\nhandle all nostop noprint pass
            define arm
              printf \"@watch %llu %llu %llu\\n\", $arg0, $arg1, $arg2
              {watches}
            end
            set $armed = 0\nset $paused = 0\nset $writes = 0
            break retick_pause if ($paused = 1)
            set $unwatched = $bpnum
            {}\n{}",
            probes::commands(&self.probed),
            if is_pinned { "on" } else { "off" },
            if self.is_start && is_pinned {
                format!("starti\n{arming}continue")
            } else {
                "run".to_owned()
            },
            gdb::at_each_stop("$paused", &at_pause, at_write)
        )
    }

    fn gdb(&self, folder: &Path, script: &str, mode: &str) -> io::Result<Command> {
        let peer = self.peer.map_or(String::new(), |peer| peer.to_string());
        let mut order = folder.join("match").into_os_string();
        order.push(format!("\n{}\n{peer}", self.tick.0));
        for (path, id) in &self.fields {
            order.push(format!(
                "\n{path}\n{}",
                id.as_ref().map_or(String::new(), |id| id.to_string())
            ));
        }
        let mut gdb = gdb::with_script(folder, script, mode)?;
        gdb.args(&self.command).env("RETICK_WATCH", order);
        Ok(gdb)
    }

    /// Plays it. An error is a sentence that says why nothing was seen.
    pub(super) fn run(&self, reach: Reach) -> Result<Played, String> {
        let mut reader = Reader::default();
        reader.log.game_loop = Some(Vec::new());
        let folder = tempfile::Builder::new().prefix("retick-").tempdir();
        let folder = folder.map_err(|error| prose::of_failed_watch(&error.to_string()))?;
        let followed = self
            .gdb(folder.path(), &self.script(&reach.at_write()), "-batch")
            .and_then(|gdb| follow(gdb, PATIENCE, &mut |line| reader.read(line)));
        let Reader { log, finished, .. } = reader;
        let replay = Replay::open(folder.path().join("match"));
        let Some(Step { traps, stops, watched, ended, entered }) =
            finished.filter(|it| it.ended.len() == self.fields.len())
        else {
            followed.map_err(|error| gdb::failure(&error, &log))?;
            return Err(match &log.complaint {
                Some(complaint) => prose::of_failed_watch(complaint),
                None => prose::of_short_run(&self.name, self.tick, replay.is_ok(), &log.last_line),
            });
        };
        let unreadable = |error: &dyn std::fmt::Display| prose::of_failed_watch(&error.to_string());
        let replay = replay.map_err(|error| unreadable(&error))?;
        let timeline = self.peer.and_then(|peer| replay.timeline(peer));
        let track = Track::new(timeline.unwrap_or(&replay.timelines()[0]));
        let state = |tick| track.state(tick).map_err(|error| unreadable(&error));
        Ok(Played {
            playback: self.clone(),
            is_cut: stops >= reach.stops,
            peers: replay.timelines().iter().map(|timeline| timeline.peer()).collect(),
            schema: replay.header().state.clone(),
            before: if self.is_start { None } else { state(self.tick - 1)? },
            after: state(self.tick)?
                .ok_or_else(|| unreadable(&"the run's replay lacks the tick"))?,
            traps,
            watched,
            ended,
            entered,
        })
    }

    /// Gives the terminal to gdb just after the write at `breakpoint`, until the user quits.
    pub(super) fn debug(&self, breakpoint: &Breakpoint) -> io::Result<()> {
        let folder = tempfile::Builder::new().prefix("retick-").tempdir()?;
        let script = gdb::script_to(breakpoint, |at_write| self.script(at_write));
        self.gdb(folder.path(), &script, "-quiet")?.status().map(drop)
    }
}

/// One run of the tick. A rollback makes another.
struct Step {
    traps: Vec<Trap>,
    stops: u32,
    watched: Vec<Location>,
    ended: Vec<Location>,
    entered: Vec<bool>,
}

/// Reads the lines that the script adds to gdb's.
#[derive(Default)]
struct Reader {
    log: Log,
    is_in_loop: bool,
    watched: Vec<Location>,
    finished: Option<Step>,
}

impl Reader {
    fn read(&mut self, line: &str) {
        let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
        let location = || {
            let mut numbers = rest.split(' ').map(|number| number.parse().unwrap_or(0));
            let [address, size, mask, kind] = std::array::from_fn(|_| numbers.next().unwrap_or(0));
            Location {
                address,
                size: size.min(8),
                mask,
                is_signed: kind == 1,
                is_pointer: kind == 2,
            }
        };
        match word {
            "@loop" => (self.is_in_loop, self.log.game_loop) = (true, Some(Vec::new())),
            _ if self.is_in_loop && word.starts_with('#') => {
                self.log.game_loop.get_or_insert_default().push(function(line).to_owned());
            }
            "@run" => {
                self.is_in_loop = false;
                self.watched.clear();
                self.log.runs.clear();
                self.log.read(line);
            }
            "@watch" => self.watched.push(location()),
            "@end" => {
                self.log.read("");
                let Seen { mut traps, entered } = self.log.runs.pop().unwrap_or_default();
                let watched = self.watched.clone();
                let stops = traps.last().map_or(0, |trap| trap.stops);
                // gdb numbers only the fields that have an address.
                let fields =
                    Vec::from_iter((0..watched.len()).filter(|&it| watched[it].address != 0));
                traps.retain_mut(|trap| {
                    let Some(&field) = fields.get(trap.watchpoint) else { return false };
                    let mask = watched[field].mask;
                    let own = |bits: u64| (bits & mask).unbounded_shr(mask.trailing_zeros());
                    (trap.watchpoint, trap.value) = (field, trap.value.map(own));
                    // Memory that has just been mapped holds 0.
                    trap.value != Some(trap.old.map_or(0, own))
                });
                self.finished = Some(Step { traps, stops, watched, ended: Vec::new(), entered });
            }
            "@field" => self.finished.iter_mut().for_each(|step| step.ended.push(location())),
            _ => self.log.read(line),
        }
    }
}
