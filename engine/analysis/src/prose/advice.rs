//! What would remove a correction, and what to do about a desync.

use super::{field_name, logs};
use crate::replay::{Header, Loss, Mode};
use crate::report::{
    Blindness, Checked, Clue, Contrast, Desync, DesyncKind, Mechanism, Onset, Part, Party, Remedy,
    Report, Retry, Verdict,
};
use crate::schema::Path;

impl Party {
    pub(crate) fn words(&self) -> String {
        match self {
            Self::Player => "another player".to_owned(),
            Self::Shot => "another player's shot".to_owned(),
            Self::Item(list) => format!("`{list}`"),
            Self::World => "the state outside the entities".to_owned(),
            Self::JoinOrLeave => "a join or a leave".to_owned(),
            Self::Message => "a message".to_owned(),
        }
    }
}

impl Remedy {
    pub(crate) fn words(self, with: &str) -> String {
        match self {
            Self::Redundancy => {
                "Set `redundancy` to `unacked`, so that each input is sent until it has arrived"
                    .to_owned()
            }
            Self::Queue => {
                "Set `queue` to `upstream`, so that clients keep their queues level".to_owned()
            }
            Self::LagCompensation => "Set `lag-comp` to `on`".to_owned(),
            Self::MaxRewind => "Raise `max-rewind` above the players' round trip".to_owned(),
            Self::AlsoPredict => {
                format!("Have `also_predict` name the {with} that the player is about to touch")
            }
            Self::MoveField => {
                "Move the fields that a player's step reads from there into the player".to_owned()
            }
        }
    }
}

impl DesyncKind {
    const fn advice(self, has_floats: bool) -> &'static str {
        match self {
            Self::Start => {
                "Check how each machine gets its first state: the seed, the map, the order of the players, or what a joiner is sent."
            }
            Self::Inputs => {
                "Check that each machine applies just what was sent, and on the same tick. With rollback, check that every one is served."
            }
            Self::OutsideStep => {
                "Find the code that writes this field outside the step, such as a menu or the renderer. Make the change an input, or hint the field as cosmetic."
            }
            Self::BadRestore => {
                "Make saving and loading keep this field: look at its `Clone`, or at the code that copies the state."
            }
            Self::Unrepeatable => {
                "Look for what the step reads outside the saved state: a global, a cache, a generator, a clock, a hash map's order, an address or another thread's work."
            }
            Self::Rules => "Run the same build and rules on every machine, and try again.",
            Self::Unrecorded => {
                "Record the rest of what the checksum covers: look for skipped fields, such as by `#[serde(skip)]` or a hint. Or take that out of the checksum."
            }
            Self::Panic => "Run the step again from the recorded state, with these commands.",
            Self::Unsaved => {
                "Find what the step reads and serde does not keep: a skipped field, a cache or an arena's free list. Save it, or rebuild it in every step."
            }
            Self::Machine if has_floats => {
                "Look at what sets that machine apart: its build, its processor's floats, or a local setting that the step reads."
            }
            Self::Machine => {
                "Look at what sets that machine apart: its build, or a local setting that the step reads."
            }
            Self::Step if has_floats => {
                "Read the code that computes this field. Look for a hash map's order, floats, a clock, or state that is kept outside."
            }
            Self::Step => {
                "Read the code that computes this field. Look for a hash map's order, a clock, or state that is kept outside."
            }
            Self::Unordered => "Give the two systems an order, with `before`, `after` or `chain`.",
            Self::Unexplained => {
                "Add the other machines' replays of that tick, each with all of the state that its checksum covers."
            }
        }
    }
}

/// How a step that was run again differs, and what to do about that.
pub(crate) fn of_nondeterminism(contrast: &Contrast, retry: Retry) -> String {
    let is_unsaved = matches!(retry, Retry::AfterLoading);
    let kind = if is_unsaved { DesyncKind::Unsaved } else { DesyncKind::Unrepeatable };
    format!("{} {}", super::trace::of_retry(contrast, retry), kind.advice(false))
}

impl Mechanism {
    const fn advice(self) -> &'static str {
        match self {
            Self::Varies(Retry::AtOnce) => {
                "Look for what changes from one run to the next: a thread that races the step, a hash map's order, an address, a clock, or a global such as a generator."
            }
            Self::Varies(Retry::InNewProcess) => {
                "Look for what each process has of its own: the order of a hash map that outlives the step, an address, or a value that unsafe or foreign code leaves uninitialised."
            }
            Self::Varies(_) => {
                "Look for what earlier steps leave behind: a global, a cache, or a value that unsafe or foreign code leaves uninitialised."
            }
            Self::ReadsMachine => {
                "Keep what is local, such as the player, the camera or the selection, from changing the state."
            }
            Self::ReadsInputStatus => "Let only effects look at whether an input is a guess.",
            Self::LostInSaving => {
                "Make a loaded state behave as the saved one did: keep an index in place of a shared pointer, and save or rebuild each skipped field. It matters once a machine loads a state."
            }
            Self::UnevenChange => {
                "Make that change inside the step, on a tick that all machines agree on."
            }
            Self::Uninitialised => {
                "Set that field where the object is made, or clear the whole object there."
            }
            Self::Join => {
                "Run `retick history` with `--field` on that field. It shows whether the others' value went wrong earlier; if not, look at what a joiner is sent and how it loads that."
            }
            Self::BetweenSamples => {
                "Log every tick up to this one on each machine, to find the step in which it began."
            }
            Self::Unlogged => {
                "Log the rest of what the checksum covers, or take that out of the checksum."
            }
            Self::Uncorrected => {
                "Log each state that the client is sent, with `\"snapshot\": true`, and every player's input. That tells a misprediction from a desync."
            }
        }
    }
}

impl Desync {
    /// The change to the game's code that would give its line, if it has a field and no line.
    fn way_to_line(&self, header: &Header) -> Option<String> {
        use DesyncKind::{Machine, OutsideStep, Rules, Step, Unrepeatable, Unsaved};
        let is_written =
            matches!(self.kind, Machine | OutsideStep | Rules | Step | Unrepeatable | Unsaved);
        let has_line = self.is_tracked
            || self.trace.author.is_some()
            || self.trace.runs.iter().flat_map(|run| &run.writes).any(|it| it.is_first_to_differ);
        let group = &self.summary.by_field.first().filter(|_| is_written && !has_line)?.path;
        let path = self.path().filter(|path| path.is_within(group)).map_or(self.path()?, |_| group);
        if header.is_from_c() {
            return Some(super::of_way_to_line_in_c(path));
        }
        let outwards = |path: &Path| std::iter::successors(Some(path.clone()), Path::parent);
        let declared = outwards(self.path()?).find(|it| !header.state.is_part_of_a_value(it))?;
        let mut holders = outwards(path).filter(|it| declared.is_within(it));
        let (holder, name) =
            holders.find_map(|it| Some((it.clone(), field_name(&it.last_name()?))))?;
        let of = holder.parent().filter(|outer| !outer.is_empty());
        let of = of.map_or("the state".to_owned(), |outer| field_name(&outer));
        Some(format!(
            "For the line from the files alone, change `{name}: T` in {of} to `{name}: Tracked<T>`, \
             with `use retick_record::Tracked` or `retick::Tracked`, and record again."
        ))
    }

    /// What to do about it, as a sentence.
    pub fn advice(&self) -> &'static str {
        let has = |clue| self.clues.contains(&clue);
        if let Some(mechanism) = self.mechanism {
            return mechanism.advice();
        }
        match self.kind {
            DesyncKind::Unexplained if !self.runs.is_empty() => {
                "Run the game's `diagnose`. It runs the step again, which tells a bug from a missing `touch`."
            }
            DesyncKind::Unexplained if self.field_count > 0 => {
                "Add another peer's replay, which shows whether it made the same change."
            }
            DesyncKind::Unexplained if self.trace.author.is_some() => {
                "Have rollbacks restore it, or mark it as cosmetic if nothing depends on it. To have it compared, record it."
            }
            DesyncKind::Panic if self.is_load => {
                "Read the panic's message in that machine's log. Look for an entity that a step despawned or spawned without the rollback's knowledge."
            }
            DesyncKind::Step | DesyncKind::Unrepeatable if has(Clue::NotRestored) => {
                "Have rollbacks restore what the step carries from one tick to the next."
            }
            DesyncKind::BadRestore if has(Clue::NotRestored) || has(Clue::UntrackedEntity) => {
                "Have rollbacks restore it, or mark it as cosmetic if nothing depends on it."
            }
            DesyncKind::OutsideStep if self.trace.author.is_some() => {
                "Move that write into the step and make its cause an input, or mark the field as cosmetic."
            }
            DesyncKind::Step
                if self.trace.author.as_ref().is_some_and(|it| it.part == Part::Extra) =>
            {
                "Find what leads only one machine to that line just then. It is neither in the state nor among the inputs."
            }
            DesyncKind::Step if self.trace.place().is_some() => {
                "Follow the values in that code back to one that is neither in the state nor among the inputs."
            }
            kind => kind.advice(self.has_floats),
        }
    }
}

impl Report {
    pub(crate) fn next_steps(&self, header: &Header) -> Vec<String> {
        // Only a game in Rust has a `diagnose` of its own.
        let is_in_rust = !header.imported && !header.is_from_c();
        let can_rerun = self.coverage.checked == Checked::Files && is_in_rust;
        let is_unwatched = |desync: &Desync| {
            desync.is_watchable() && desync.trace.place().is_none() && self.findings.is_none()
        };
        let headlines = self.headlines();
        let mut steps: Vec<String> =
            headlines.iter().map(|onset| onset.desync.advice().to_owned()).collect();
        let recorded = headlines.iter().filter(|_| !header.imported);
        steps.extend(recorded.filter_map(|onset| onset.desync.way_to_line(header)));
        let lacks = |why| self.coverage.gaps.iter().any(|gap| gap.why == why);
        let is_open = |desync: &Desync| {
            matches!(desync.kind, DesyncKind::Step | DesyncKind::Unrepeatable | DesyncKind::Panic)
                && desync.trace.author.is_none()
                && !desync.is_load
        };
        let is_root = |Onset { desync, follows, .. }: &&Onset| {
            desync.field_count > 0 && desync.is_proven() && follows.is_none()
        };
        let is_reordered = |desync: &Desync| desync.clues.contains(&Clue::Reordered);
        let advice = [
            (self.coverage.unseen.iter().any(|it| it.why == Blindness::Rounded), logs::LOG_EXACTLY),
            (header.imported && self.desync.as_ref().is_some_and(is_reordered), logs::HINT_A_SET),
            (
                header.is_from_c() && self.desync.as_ref().is_some_and(is_unwatched),
                super::WATCH_THE_PROGRAM,
            ),
            (
                self.has_cosmetic_alarm,
                "The game's checksums differ on a tick on which only cosmetic or ignored fields do. Take those out of the checksum.",
            ),
            (
                can_rerun && self.desync.as_ref().is_some_and(is_open),
                "Run the game's `diagnose`. It runs the step again, to settle the cause and find the line.",
            ),
            (
                self.desyncs.iter().filter(is_root).count() > 1 && self.rerun.is_none(),
                "If one of these fields is allowed to differ, set it aside with `retick explain --ignore FIELD`.",
            ),
            (
                self.verdict == Verdict::Incomplete
                    && (lacks(Loss::NoFile)
                        || self.coverage.compared == 0
                            && self.coverage.gaps.is_empty()
                            && (self.mode == Mode::Server || self.peers.len() < 2)),
                match self.mode {
                    Mode::P2p => "To look for a desync, add another peer's replay.",
                    Mode::Server => {
                        "Add the missing machines' replays: it takes a server's and a client's to show a desync."
                    }
                },
            ),
            (
                self.verdict == Verdict::Incomplete
                    && !header.blanked
                    && self.coverage.unseen.iter().any(|part| part.why == Blindness::Unreadable),
                "Record what the files do not hold, or tell the recorder that nothing depends on it.",
            ),
            (lacks(Loss::RecorderFailed), "Mend what ended the recording, and record again."),
            (
                can_rerun
                    && header.is_of_simulation()
                    && self.desync.is_none()
                    && self.coverage.compared > 0
                    && (!self.unpredicted.is_empty() || self.coverage.not_compared > 0),
                "Run the game's `diagnose`, which also checks the steps and fields that files cannot compare.",
            ),
        ];
        steps.extend(
            advice.iter().filter(|(applies, _)| *applies).map(|(_, text)| (*text).to_owned()),
        );
        let mut seen = std::collections::BTreeSet::new();
        steps.retain(|step| seen.insert(step.clone()));
        steps
    }
}
