//! What experiments have shown, and where in the code, in words.

use std::fmt::{self, Display, Formatter};

use super::{brief, contrasted, counted, field_name, listed, listed_and_more};
use crate::replay::Peer;
use crate::report::{
    Author, Contrast, Desync, FieldWrite, Flaw, Mechanism, Mismatch, NoLine, Part, Parting, Place,
    Rerun, Retry, StepId, Trace, WatchedRun, Why,
};
use crate::schema::{Path, Value, printable};

/// How many writes of one run are shown. The JSON has all.
const MAX_WRITES: usize = 8;

pub(crate) const TWO_RUNS: [&str; 2] = ["one run", "another"];
pub(crate) const UNSAVED_RUNS: [&str; 2] = ["when played on", "from a loaded state"];
pub(crate) const THIS_BUILD: &str = "this build";
pub(crate) const NO_RELAUNCH: &str =
    "For the line, let the diagnosis start this program again, with `Diagnosis::relaunch`.";
pub(crate) const FOR_THE_WRITERS: &str = "The game's `diagnose` can list the lines that write this \
    field. A planted `--fault` is on none of them.";
pub(crate) const FOR_THE_LINE: &str = "For the line, run the game's `diagnose`.";

/// What to call two runs of a step on these machines, which may be one.
pub(crate) fn run_names(peers: [Peer; 2]) -> [String; 2] {
    match peers {
        [one, same] if one == same => ["the first run", "the later one"].map(str::to_owned),
        peers => peers.map(|peer| peer.to_string()),
    }
}

pub(crate) fn of_retry((path, values): &Contrast, retry: Retry) -> String {
    let (opening, then) = match retry {
        Retry::AtOnce => ("Run twice here from one start and the same inputs", "then".to_owned()),
        Retry::AfterOtherSteps => (
            "Run here from one start and the same inputs",
            "after other steps have run in the process".to_owned(),
        ),
        Retry::InNewProcess => {
            ("Run here from one start and the same inputs", "in a new process".to_owned())
        }
        Retry::AfterLoading => ("Played on", "from a saved and loaded state".to_owned()),
        Retry::As(peer) => {
            ("From one start and the same inputs", format!("in the place of {peer}"))
        }
    };
    match (values, &contrasted(values)[..]) {
        ([None, None], _) => format!("{opening}, the step panics only sometimes."),
        (_, texts) => {
            let (path, values) = (field_name(path), texts.join(&format!(", and {then} as ")));
            format!("{opening}, the step gives {path} as {values}.")
        }
    }
}

pub(crate) fn of_flaw(StepId { tick, peer, .. }: StepId, flaw: &Flaw) -> String {
    let what = match flaw {
        Flaw::Panics(message) => format!("The step panics: {}", printable(message)),
        Flaw::Differs(contrast, retry) => of_retry(contrast, *retry),
    };
    format!("Tick {tick} of {peer}: {what}")
}

/// What running the step of `peers` again has shown.
pub(crate) fn of_failure(
    why: &Why,
    mismatch: Option<&Mismatch>,
    peers: &[Peer],
    is_start_seen: bool,
) -> String {
    let (result, has_field) = match mismatch {
        Some(Mismatch { panic: Some(text), .. }) => {
            (format!("panics: {:.200}", printable(text)), false)
        }
        Some(Mismatch { recorded: None, computed: None, .. }) | None => ("ends".to_owned(), false),
        Some(Mismatch { path, recorded, computed, .. }) => {
            let values = contrasted([computed, recorded]).join(" and not ");
            (format!("gives {} as {values}", field_name(path)), true)
        }
    };
    let who = listed(peers);
    let unseen =
        if is_start_seen { "" } else { " Or the state was written just before the step, unseen." };
    match why {
        Why::Unrepeatable(contrast, retry) => of_retry(contrast, *retry),
        Why::UnrepeatableOn(tick, _) => format!(
            "Run again here, the step of {who} {result}. That blames no machine: on tick {tick} the step gives two results in that field."
        ),
        Why::Unsaved => format!(
            "The step of {who} reproduces when the match is played on. From a saved and loaded state it {result}."
        ),
        _ if !has_field => format!("Run again here, the step of {who} {result}."),
        Why::Machine => format!(
            "Run again here, the step of {who} always {result}. So it ran other code than this build's, or read something outside the state.{unseen}"
        ),
        Why::Untried => format!(
            "Run again in this process, the step of {who} {result}. That blames no machine: the step may read something that is new in each process, such as a hash map's order, and it was not run in another.{unseen}"
        ),
        Why::Open => format!(
            "Run again here, the step of {who} always {result}. The cause may be that machine, or state that saving loses: only the game's own start and a recording from there can tell.{unseen}"
        ),
    }
}

/// Of machines that agree on a result which no run from a loaded state gives.
pub(crate) fn of_lost_in_saving(
    mismatch: &Mismatch,
    peers: &[Peer],
    twin: Option<&Path>,
) -> String {
    let values = contrasted([&mismatch.computed, &mismatch.recorded]).join(" and not ");
    let cause = match twin {
        Some(twin) => format!(
            "In the match it changed along with {}, and here only that does. So saving probably splits a pointer that the two share, such as an `Rc`.",
            field_name(twin)
        ),
        None => "So saving loses something that the step reads, such as a skipped field or that two fields share a pointer. Or the match was played with other code.".to_owned(),
    };
    format!(
        "{} agreed. But from a saved and loaded state, the step gives {} as {values}. {cause}",
        listed(peers),
        field_name(&mismatch.path)
    )
}

/// What follows if the steps of both `peers` reproduce, and still differ.
pub(crate) fn of_steady(
    [one, other]: [Peer; 2],
    are_rules: bool,
    mechanism: Option<Mechanism>,
    desync: &Desync,
) -> String {
    match mechanism {
        _ if are_rules => format!(
            "Both steps reproduce here, each by its own rules, and that of {one} changes under those of {other}."
        ),
        Some(Mechanism::ReadsInputStatus) => {
            "Both runs reproduce here on either machine, and only the inputs' status sets them apart.".to_owned()
        }
        Some(_) if !desync.starts_equal => format!(
            "From the very start that {one} had, the step gives something else in the place of {other}. So it reads which machine it is on."
        ),
        None if !desync.starts_equal => "Both steps reproduce here.".to_owned(),
        _ => "Both steps reproduce here, so the step reads which machine it is on.".to_owned(),
    }
}

impl Display for NoLine {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::InRand(field) => {
                let name = field_name(&field.last_name().unwrap_or_default());
                write!(
                    f,
                    "The draws from {} are recorded on a line of `rand_core`. For their own lines, \
                     dereference the `Tracked` itself where you draw, as in `(*world.{name}).random()` or \
                     `shuffle(&mut *world.{name})`.",
                    field_name(field)
                )
            }
            Self::Unhashed(field, lines) => write!(
                f,
                "The machines' accesses to {} are on the same lines, and what each left is not known: \
                 the value is large, unordered or gone. Track the field inside it. The lines are {}.",
                field_name(field),
                listed_and_more(
                    lines.iter().take(4).map(Place::to_string),
                    lines.len().saturating_sub(4)
                )
            ),
            Self::SameAccesses => f.write_str(
                "The recorded accesses to that field show no line. It may have been replaced as a \
                 whole, or changed through a cell or a lock.",
            ),
            Self::ShiftedLines => f.write_str(
                "The accesses to that field differ, but each run made some on lines that the other \
                 never came to, as after an edit. So none stands out. If the builds differ, record \
                 again with one.",
            ),
            Self::MissingItem => f.write_str(
                "One run lacks that item, so the accesses to its fields show no line. Track the \
                 list or map that holds it.",
            ),
            Self::ManyAccesses => f.write_str(
                "The machines' accesses agree as far as they are recorded, which is 16,384 changes \
                 of line.",
            ),
        }
    }
}

pub(crate) const RUNS_AGREE: &str = "Under the debugger no two runs differed in that field, so \
    there is no line. The step may depend on an address or on timing; try again.";
pub(crate) const SAME_LINES: &str = "Both runs write it on the same lines, and the debugger cannot \
    tell which of them first wrote something else.";
pub(crate) const MANY_WRITES: &str =
    "The runs agree in their first million writes, and later ones were not watched.";

pub(crate) const NO_DEBUG_INFO: &str = "For the line, build the game with \
    `debug = \"line-tables-only\"` in its Cargo profile, and without `strip`.";
pub(crate) const MOVED: &str =
    "The field moved in memory during the step, so later writes are missing.";
pub(crate) const NEEDS_LINUX: &str = "Watching the field takes Linux and gdb.";
pub(crate) const NEEDS_GDB: &str =
    "Install gdb, and `diagnose` shows each line that writes the field.";
pub(crate) const NO_PARTING: &str = "the report marks no write at which two runs part";
pub(crate) const NOT_ALL_WRITES: &str =
    "Those are the first of its writes. With no second run to compare, none stands out.";

/// Of the only run that this build can give, which may `pass` the value that `peer` recorded.
pub(crate) fn of_lone_run(peer: Peer, recorded: &Option<Value>, passes: bool) -> String {
    match (brief(recorded), passes) {
        (value, true) => format!(
            "{peer} recorded {value}, which the field holds here on the way. Nothing shows which write that machine left out."
        ),
        (value, false) => format!(
            "{peer} recorded {value}, and no write here gives that value. It came from other code, or from a branch that this build does not take."
        ),
    }
}

pub(crate) fn of_failed_watch(why: &str) -> String {
    format!("gdb could not watch the field: {:.200}.", why.trim_end_matches('.'))
}

pub(crate) fn of_failed_launch(error: impl Display) -> String {
    format!("This program could not be started again: {error}.")
}

/// How the values at one checkpoint differ, as far as they are known.
pub(crate) fn of_checkpoint_values(
    sides: &[String; 2],
    values: [Option<&Value>; 2],
) -> Option<String> {
    let [one, other] = match values {
        [Some(one), Some(other)] => [one, other],
        [_, known] => {
            return Some(format!("it is {} in {}", brief(&Some(known?.clone())), sides[1]));
        }
    };
    let path = one.first_difference(other, &Path::default());
    let texts = contrasted(&[one, other].map(|value| value.get(&path).cloned()));
    let name = if path.is_empty() { "it".to_owned() } else { field_name(&path) };
    Some(format!("{name} is {}", texts.join(" against ")))
}

fn safe(text: &str) -> String {
    format!("{:.300}", printable(text))
}

impl Display for Place {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let line = self.line.map_or(String::new(), |line| format!(":{line}"));
        match (self.label.as_deref().map(safe), self.file.as_deref().map(safe)) {
            (Some(label), Some(file)) => write!(f, "`{label}` ({file}{line})"),
            (Some(label), None) => write!(f, "`{label}`"),
            (None, file) => write!(f, "{}{line}", file.unwrap_or_default()),
        }
    }
}

impl Display for Author {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let fields = safe(&field_name(&self.fields));
        let by = match &self.place {
            Place { label: None, file: None, .. } => "by code that has no name here".to_owned(),
            place @ Place { label: None, .. } => format!("at {place}"),
            place => format!("by {place}"),
        };
        match self.part {
            Part::FirstToDiffer => write!(f, "The first write that differs is to {fields}, {by}"),
            Part::Extra => {
                let within = if self.place.label.is_some() { "in" } else { "at" };
                write!(f, "The accesses to {fields} part {within} {}", self.place)?;
                self.only_in.iter().try_for_each(|run| write!(f, ", where only {} came", safe(run)))
            }
            Part::Last => write!(f, "The step's last write to {fields} is {by}"),
            Part::Outside => write!(f, "The write to {fields} between the steps is {by}"),
            Part::Unordered => write!(f, "Here the later of the two writes was {by}"),
            Part::Uninitialised => {
                write!(f, "The object is made {by}, and {fields} is left uninitialised")?;
                self.only_in.iter().try_for_each(|run| write!(f, " {}", safe(run)))
            }
            Part::NotUndone if self.fields.is_empty() => {
                write!(f, "The load did not undo the write {by}")
            }
            Part::NotUndone => write!(f, "The load did not undo the write to {fields} {by}"),
        }?;
        match self.other_place.as_ref().filter(|other| **other != Place::default()) {
            Some(other) => write!(f, ". The other run came to {other}."),
            None => f.write_str("."),
        }
    }
}

impl Display for Parting {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [one, other] = self.sides.each_ref().map(|side| safe(side));
        let after =
            self.after.as_ref().map_or("the start of the step".to_owned(), Place::to_string);
        match &self.next {
            [None, None] => write!(f, "{one} and {other} parted after the last one, {after}."),
            [Some(next), _] if !self.is_branch() => {
                write!(f, "{one} and {other} parted between {after} and {next}")?;
                self.values.iter().try_for_each(|values| write!(f, ", where {}", safe(values)))?;
                f.write_str(".")
            }
            [None, Some(own)] if self.is_partial => {
                write!(f, "after {after}, {other} took a branch to {own}, which {one} did not.")
            }
            next => {
                let [first, second] = next.each_ref().map(|next| {
                    next.as_ref().map_or("the end of the step".to_owned(), Place::to_string)
                });
                write!(
                    f,
                    "after {after} the ways branched: {one} came to {first}, and {other} to {second}."
                )
            }
        }?;
        if self.is_partial {
            write!(
                f,
                " A checkpoint of something that {other} does not predict may differ anyway."
            )?;
        }
        Ok(())
    }
}

impl Display for FieldWrite {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mark = if self.is_first_to_differ { "->" } else { "  " };
        let Some((own, callers)) = self.stack.get(self.frame..).and_then(<[_]>::split_first) else {
            return Ok(());
        };
        write!(f, "  {mark} {own}")?;
        self.value.iter().try_for_each(|value| write!(f, " sets {}", safe(value)))?;
        if self.frame > 0 {
            write!(f, " through {}", self.stack[0])?;
        }
        callers.iter().take(2).try_for_each(|caller| write!(f, ", from {caller}"))?;
        match &self.code {
            Some(code) if self.is_first_to_differ => write!(f, "\n       | {}", safe(code)),
            _ => Ok(()),
        }
    }
}

impl WatchedRun {
    /// A heading, and a line each for at `most` so many writes round the first that differs.
    /// Without one, they are those round the position of the `parting` in the other run.
    fn text(&self, field: &str, most: usize, parting: Option<usize>) -> String {
        let heading = format!("Writes to {field} {}:", safe(&self.name));
        if self.writes.is_empty() {
            return heading + " none that changes it.";
        }
        let marked = self.writes.iter().position(|write| write.is_first_to_differ);
        let marked = marked.or(parting).unwrap_or(0).min(self.writes.len());
        let (skipped, mut lines) = (marked.saturating_sub(most / 2), vec![heading]);
        let more = self.writes.len().saturating_sub(skipped + most).saturating_add(self.later);
        if let earlier @ 1.. = skipped.saturating_add(self.earlier) {
            lines.push(format!("     {} that the runs share", counted(earlier, "write")));
        }
        lines.extend(self.writes[skipped..].iter().take(most).map(FieldWrite::to_string));
        lines.extend((more > 0).then(|| format!("     and {more} more")));
        lines.join("\n")
    }
}

impl Trace {
    /// A sentence for each place that it names, apart from the watched writes.
    pub fn sentences(&self) -> impl Iterator<Item = String> {
        let author = self.author.as_ref().map(Author::to_string);
        let parting = self.checkpoints.as_ref().map(|parting| format!("Checkpoints: {parting}"));
        let panic = self.panic.as_ref().map(|place| format!("It panics at {place}."));
        [author, parting, panic].into_iter().flatten()
    }

    /// A few lines for each watched run, with at `most` so many writes. An arrow marks the first that differs.
    pub fn writes(&self, most: usize) -> Vec<String> {
        let field = self.watched.as_ref().map_or("the field".to_owned(), field_name);
        let marked = |run: &WatchedRun| run.writes.iter().position(|it| it.is_first_to_differ);
        let parting = self.runs.iter().find_map(marked);
        self.runs.iter().take(2).map(|run| run.text(&field, most, parting)).collect()
    }
}

/// Each fact opens with a line break, so a trace with none prints as nothing.
impl Display for Trace {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let facts = self.sentences().chain(self.writes(MAX_WRITES));
        facts.chain(self.note.as_deref().map(safe)).try_for_each(|fact| write!(f, "\n{fact}"))
    }
}

impl Display for Rerun {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Ran {} again.", counted(self.steps, "step"))?;
        if self.skipped > 0 {
            write!(f, " The files lack what {} more would need.", self.skipped)?;
        }
        let Some(first) = &self.first_acquitted else { return Ok(()) };
        let (each, which) = if self.acquitted == 1 { ("it", "It") } else { ("each", "The first") };
        write!(
            f,
            "\nThe files alone leave {} unexplained, but {each} has a cause that no `touch` reports. \
             {which} is tick {} on {}: {}.{}",
            counted(self.acquitted, "step"),
            first.tick,
            first.peer,
            safe(&first.cause),
            first.trace
        )
    }
}
