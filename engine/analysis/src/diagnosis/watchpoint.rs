//! In the process that gdb runs: works out what to watch, and tells gdb before each step.
//!
//! An item of a `Vec` is watched through the vector's pointer, which gdb watches too. So the
//! watchpoint follows a list that moves in memory, and sees an item that the step has yet to push.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path as FilePath, PathBuf};

use serde::{Deserialize, Serialize};

use crate::experiment::step::Experiment;
use crate::record::{Live, Stepper};
use crate::report::Target;
use crate::schema::{Holds, Locator, Path, Span};

/// The file with the commands that the watched process has for gdb when it pauses.
pub(super) const NEXT: &str = "next.gdb";

/// How many addresses a processor can watch, on x86-64 and on most others.
const REGISTERS: usize = 4;
/// A field that is further than this from a value of unknown size is taken to lie outside it.
const MAX_OFFSET: usize = 4096;
const WORD: usize = size_of::<usize>();

/// What was watched in one run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Watchpoint {
    /// The field, by its position after the step.
    pub(super) path: Path,
    /// Its size, if one watchpoint covered just that field.
    pub(super) size: Option<usize>,
    pub(super) is_signed: bool,
    /// If its entity changes its position in a list, what it held at the start. The second
    /// watchpoint is then on the old position.
    pub(super) shifted_from: Option<u64>,
    /// Whether it has moved in memory where the watchpoint could not follow.
    pub(super) is_lost: bool,
}

pub(super) struct Armed {
    watchpoint: Watchpoint,
    /// How deep the field lies and where, if the watchpoint is on a fixed address in a collection.
    pinned: Option<(usize, usize)>,
}

pub(super) struct Watchpoints {
    script: PathBuf,
    /// Safe code cannot follow a raw pointer, but it can read its own memory as a file.
    memory: Option<File>,
}

/// Where a field is, as an expression for gdb.
struct Address {
    expression: String,
    /// What that is the address of, in the model: the field, or the nearest thing that holds it.
    span: Span,
    depth: usize,
    /// How many pointers the expression reads, each of which takes a register.
    pointers: usize,
    pinned: Option<(usize, usize)>,
}

impl Watchpoints {
    pub(super) fn new(folder: &FilePath) -> Self {
        Self { script: folder.join(NEXT), memory: File::open("/proc/self/mem").ok() }
    }

    fn read(&self, address: usize, size: usize) -> Option<u64> {
        let (mut memory, mut bytes) = (self.memory.as_ref()?, [0; 8]);
        memory.seek(SeekFrom::Start(address as u64)).ok()?;
        memory.read_exact(bytes.get_mut(..size)?).ok()?;
        Some(u64::from_le_bytes(bytes))
    }

    fn pointer(&self, address: usize) -> Option<usize> {
        self.read(address, WORD).map(|word| word as usize)
    }

    /// The values on the way to `path`, whether they lead all the way, and whether that is to a
    /// number with a sign.
    fn locate(&self, game: &dyn Stepper, state: &Live, path: &Path) -> (Vec<Span>, bool, bool) {
        let read = |address| self.pointer(address);
        let mut locator = Locator::new(&read);
        game.locate(state, path, &mut locator);
        (locator.spans, locator.is_found, locator.is_signed)
    }

    /// Where in a `Vec` its pointer is, which the language leaves open.
    fn buffer_offset(&self) -> Option<usize> {
        let probe = Box::new(vec![0_u8]);
        let (header, buffer) = ((&raw const *probe).addr(), probe.as_ptr().addr());
        let mut offsets = (0..size_of::<Vec<u8>>()).step_by(WORD);
        let offset = offsets.find(|offset| self.pointer(header + offset) == Some(buffer));
        std::hint::black_box(probe);
        offset
    }

    /// The way through the `live` state to what `model`, a state that has the field, leads to.
    fn address(&self, live: &[Span], model: &[Span]) -> Option<Address> {
        let (expression, span) = (live.first()?.address.to_string(), *model.first()?);
        let mut at = Address { expression, span, depth: 0, pointers: 0, pinned: None };
        for (depth, &next) in model.iter().enumerate().skip(1) {
            let (outer, offset) = (&at.expression, next.address.wrapping_sub(at.span.address));
            at.expression = match (at.span.holds, live.get(depth)) {
                (Holds::Inline, _) if offset < at.span.size.unwrap_or(MAX_OFFSET) => {
                    format!("{outer}+{offset}")
                }
                (Holds::Buffer, _) if at.pointers + 2 < REGISTERS => {
                    let slot = self.buffer_offset()?;
                    let offset = next.address.wrapping_sub(self.pointer(at.span.address + slot)?);
                    at.pointers += 1;
                    format!("*(unsigned long*)({outer}+{slot})+{offset}")
                }
                (_, Some(own)) => {
                    (at.pointers, at.pinned) = (0, Some((depth, own.address)));
                    own.address.to_string()
                }
                (_, None) => break,
            };
            (at.span, at.depth) = (next, depth);
        }
        Some(at)
    }

    /// Has gdb watch `target` in `state`, which is the start of `experiment`.
    pub(super) fn arm(
        &self,
        experiment: &Experiment<'_>,
        state: &Live,
        target: &Target,
    ) -> Option<Armed> {
        let (game, [schema, _]) = (experiment.game, experiment.game.schemas());
        let before = target.path_in(schema, &experiment.start);
        let after = experiment
            .version
            .state()
            .and_then(|result| Some((result, target.path_in(schema, result)?)));
        let (model, path) = after.or(before.clone().map(|path| (&experiment.start, path)))?;
        let (model, (live, ..)) = (game.load(model).ok()?, self.locate(game, state, &path));
        let (spans, is_found, is_signed) = self.locate(game, &model, &path);
        let at = self.address(&live, &spans)?;

        let size = at.span.size.unwrap_or(WORD);
        let unit = [8, 4, 2, 1].into_iter().find(|unit| (size | at.span.address) % unit == 0)?;
        let mut offsets: Vec<_> = (0..size.min(MAX_OFFSET)).step_by(unit).collect();
        // Of a large value, the parts that the step changes. Counts come before pointers.
        offsets.sort_by_cached_key(|offset| {
            let now = live.get(at.depth).and_then(|own| self.read(own.address + offset, unit));
            let then = self.read(at.span.address + offset, unit);
            (now == then, then)
        });
        let watch = |offset| watch_command(&format!("{}+{offset}", at.expression), unit);
        let mut watches: Vec<_> =
            offsets.into_iter().take(REGISTERS - at.pointers).map(watch).collect();

        let is_exact = is_found && at.depth + 1 == spans.len() && unit == size;
        let mut watchpoint =
            Watchpoint { size: is_exact.then_some(size), is_signed, ..Watchpoint::default() };
        if let Some(before) = before.filter(|before| is_exact && *before != path) {
            let (old, ..) = self.locate(game, state, &before);
            watches
                .extend(self.address(&old, &old).map(|old| watch_command(&old.expression, unit)));
            watchpoint.shifted_from = self.read(old.last()?.address, unit);
        }
        self.tell(&format!("echo \\n@run\\n\nset $writes = 0\n{}probe\n", watches.concat()))?;
        Some(Armed { watchpoint: Watchpoint { path, ..watchpoint }, pinned: at.pinned })
    }

    /// Ends the watch, before the state's memory is given back.
    pub(super) fn disarm(
        &self,
        experiment: &Experiment<'_>,
        state: &Live,
        armed: Armed,
    ) -> Watchpoint {
        _ = self.tell("tell_probes\nunwatch\n");
        let Armed { watchpoint, pinned } = armed;
        let (now, ..) = self.locate(experiment.game, state, &watchpoint.path);
        let has_moved =
            |(depth, address)| now.get(depth).is_none_or(|now: &Span| now.address != address);
        Watchpoint { is_lost: pinned.is_some_and(has_moved), ..watchpoint }
    }

    /// Has gdb carry out `commands`.
    ///
    /// It stops at a function of the C library that has no effect. One of our own would have another
    /// name, or none, with each way of building a game.
    fn tell(&self, commands: &str) -> Option<()> {
        fs::write(&self.script, commands).ok()?;
        #[cfg(unix)]
        std::hint::black_box(std::os::unix::process::parent_id());
        // The game may call that function too.
        fs::write(&self.script, "").ok()
    }
}

fn watch_command(address: &str, size: usize) -> String {
    let kind = match size {
        1 => "char",
        2 => "short",
        4 => "int",
        _ => "long long",
    };
    format!("watch *(unsigned {kind}*)({address})\n")
}
