//! Draws the verdict from all that a scan has found.

use std::sync::Arc;

use crate::prose::field_name;
use crate::replay::{Mode, Replay};
use crate::report::{
    Blindness, Checked, Desync, DesyncKind, Findings, Onset, Report, Rerun, Unseen, Verdict,
};
use crate::schema::Path;

impl Unseen {
    pub(crate) fn all(paths: &[Path], why: Blindness) -> impl Iterator<Item = Self> {
        paths.iter().map(move |path| Self { what: field_name(path), why })
    }

    /// What no comparison of these files can see.
    pub(crate) fn in_files(replay: &Replay) -> Vec<Self> {
        let schema = &replay.header().state;
        let is_blanked = replay.timelines().iter().any(|timeline| timeline.header().blanked);
        let blanked = if is_blanked { schema.private_fields() } else { &[] };
        let mut ignored = schema.ignored_fields();
        ignored.retain(|field| !blanked.contains(field));
        Self::all(blanked, Blindness::Unreadable)
            .chain(Self::all(&ignored, Blindness::Ignored))
            .collect()
    }
}

impl Report {
    /// Puts the desyncs in order, draws the verdict and says what to do next.
    pub(crate) fn conclude(&mut self, replay: &Replay, findings: Option<Arc<Findings>>) {
        self.desyncs.sort_by_key(|Onset { desync, .. }| {
            (!desync.is_proven(), desync.tick, desync.kind == DesyncKind::Step)
        });
        // One machine's two results are a finding of its own, which every log may have.
        let is_in_each_log = |one: &Onset, other: &Onset| {
            replay.header().imported
                && [one, other].iter().all(|it| it.desync.kind == DesyncKind::Unrepeatable)
        };
        // What heavy mode proves on one machine may show between two as well.
        self.desyncs.dedup_by(|later, proof| {
            let is_same = (later.desync.tick, later.desync.path())
                == (proof.desync.tick, proof.desync.path())
                && (proof.desync.runs.len() == 1 || is_in_each_log(proof, later))
                && [DesyncKind::Step, proof.desync.kind].contains(&later.desync.kind);
            if is_same {
                (proof.course, proof.until) =
                    (proof.course.max(later.course), proof.until.max(later.until));
                let others =
                    later.desync.machines.iter().filter(|m| !proof.desync.machines.contains(m));
                proof.desync.machines.extend(others.copied().collect::<Vec<_>>());
            }
            is_same
        });
        // Peers that differ from a clip's first tick on do so because of what was found before it.
        if let [first, rest @ ..] = &mut self.desyncs[..] {
            let is_inherited = |Onset { desync, .. }: &&mut Onset| {
                desync.kind == DesyncKind::Start
                    && desync.last_equal.is_none()
                    && replay.header().clip
            };
            rest.iter_mut()
                .filter(is_inherited)
                .for_each(|it| it.follows = Some(first.desync.tick));
        }
        self.desync = self.desyncs.first().map(|onset| onset.desync.clone());
        (self.rerun, self.findings) = (findings.as_deref().and_then(Findings::rerun), findings);
        let coverage = &mut self.coverage;
        coverage.unseen.extend(Unseen::in_files(replay));
        // The code checks every field of every step, whoever else simulated it.
        let is_all_rerun = self.rerun.as_ref().is_some_and(Rerun::is_whole);
        coverage.checked = if is_all_rerun { Checked::Code } else { Checked::Files };
        if !is_all_rerun {
            coverage.unseen.extend(Unseen::all(&self.unpredicted, Blindness::NotPredicted));
        }
        coverage.unseen.sort_by_key(|part| part.why);
        // A shared copy has lost what the other machines' files showed, and a server's its touches.
        let is_checked = match replay.header().shared {
            true => coverage.compared > 0 && self.mode == Mode::P2p,
            false => coverage.compared > 0 || is_all_rerun,
        };
        let is_lost =
            |part: &Unseen| matches!(part.why, Blindness::Unreadable | Blindness::Rounded);
        let is_readable = !coverage.unseen.iter().any(is_lost);
        let is_whole = is_checked && is_readable && coverage.gaps.is_empty() && !self.is_partial;
        let otherwise = if is_whole { Verdict::Clean } else { Verdict::Incomplete };
        self.verdict = self.desync.as_ref().map_or(otherwise, Desync::verdict);
        self.next = self.next_steps(replay.header());
    }
}
