//! One tick in words: its inputs, and the fields in which the machines differ.

use std::fmt::{self, Display, Formatter};

use super::report::unseen;
use super::{brief, counted, figure, listed};
use crate::index::shot_story::Witness;
use crate::replay::{Peer, Rewind};
use crate::report::{Comparison, InputFate, InputStory, Story, Verdict};
use crate::sim::ShotResult;

/// How many fields a comparison prints. Its JSON has all.
const MAX_FIELDS: usize = 200;

impl Display for InputStory {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}'s input {}", self.peer, self.seq)?;
        if let Some((at, tick)) = self.sampled_at.zip(self.predicted_for) {
            let at = at.0 as f64 / 1e3;
            write!(f, ", sampled and sent at {at:.3} s on its clock and meant for tick {tick},")?;
        }
        if let (Some(arrived), InputFate::Applied | InputFate::Merged) =
            (self.arrived_by, self.fate)
        {
            let depth = figure(self.queue_depth);
            let wait = counted(self.tick.since(arrived).saturating_add(1), "tick");
            write!(f, " arrived before tick {arrived} in a queue of {depth}, waited {wait} and")?;
        }
        let (tick, input) = (self.tick, brief(&Some(self.input.clone())));
        let repeated = format!("so tick {tick} repeated the one before: {input}");
        match (self.fate, self.arrived_by) {
            (InputFate::Applied, _) => {
                write!(f, " was applied on tick {tick}: {input}")?;
                for (peers, how) in [
                    (&self.guessed_right, "guessed it right"),
                    (&self.guessed_wrong, "guessed something else, and rolled back when it came"),
                ] {
                    if !peers.is_empty() {
                        write!(f, "\n  {} {how}.", listed(peers))?;
                    }
                }
                self.applied_instead.iter().try_for_each(|(peer, other)| {
                    write!(f, "\n  {peer} applied {} instead, and never rolled back.", brief(other))
                })
            }
            (InputFate::Predicted, _) => write!(f, " was predicted on tick {tick}: {input}"),
            (InputFate::Merged, _) => {
                write!(f, " was merged with its neighbour on tick {tick}: {input}")
            }
            (InputFate::Lost, _) => write!(f, " was lost, {repeated}"),
            (InputFate::Repeated, Some(arrived)) => {
                write!(f, " came only in time for tick {arrived}, {repeated}")
            }
            (InputFate::Repeated, None) => write!(f, " had not arrived, {repeated}"),
        }
    }
}

impl Display for Story {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Tick {}: {}, {}.\n", self.tick, self.verdict, self.checked)?;
        if self.inputs.is_empty() {
            writeln!(f, "No input was applied.")?;
        }
        self.inputs.iter().try_for_each(|input| writeln!(f, "{input}"))?;
        self.incidents.iter().try_for_each(|incident| write!(f, "\nOn {incident}."))?;
        self.findings.iter().try_for_each(|finding| write!(f, "\n{finding}"))?;
        self.standing
            .iter()
            .try_for_each(|onset| write!(f, "\nThe machines differ since {onset}."))?;
        self.gaps.iter().try_for_each(|gap| write!(f, "\nIncomplete: {gap}."))?;
        match self.verdict {
            Verdict::Incomplete if self.gaps.is_empty() => {
                write!(
                    f,
                    "\nThis tick was not compared: no two machines ran it from equal premises."
                )
            }
            Verdict::Clean if self.findings.is_empty() => {
                write!(f, "\nNothing that was compared differs on this tick.")
            }
            _ => Ok(()),
        }?;
        match self.first_desync.filter(|_| self.verdict != Verdict::Desync) {
            Some(tick) => write!(f, " The match has a desync on tick {tick}."),
            None => Ok(()),
        }
    }
}

impl Display for Comparison {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (tick, peers) = (self.tick, listed(&self.peers));
        match self.fields.len() {
            0 if self.peers.len() < 2 => write!(f, "Tick {tick}: nothing could be compared."),
            0 if !self.has_overlap => write!(
                f,
                "Tick {tick}: nothing could be compared, since no two machines simulated the same thing."
            ),
            0 => write!(f, "Tick {tick}: no difference between {peers}."),
            count => write!(f, "Tick {tick}: differences in {}.", counted(count, "field")),
        }?;
        self.fields.iter().take(MAX_FIELDS).try_for_each(|field| write!(f, "\n  {field}"))?;
        if let more @ 1.. = self.fields.len().saturating_sub(MAX_FIELDS) {
            write!(f, "\n  and {more} more, which the JSON has")?;
        }
        self.diagnosed.iter().try_for_each(|desync| write!(f, "\n{desync}"))?;
        unseen(f, &self.unseen)?;
        for (peer, entities) in &self.predicted {
            let entities =
                if entities.is_empty() { "nothing".to_owned() } else { listed(entities) };
            write!(f, "\nOf {peer}, only what it predicted counts: {entities}.")?;
        }
        self.gaps.iter().try_for_each(|gap| write!(f, "\nIncomplete: {gap}."))?;
        let has_gap = |peer: &&Peer| self.gaps.iter().any(|gap| gap.peer == **peer);
        match listed(self.missing.iter().filter(|peer| !has_gap(peer))) {
            none if none.is_empty() => Ok(()),
            peers => write!(f, "\nIncomplete: there is no final record of this tick from {peers}."),
        }
    }
}

impl Display for Witness {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (peer, tick) = (self.peer, self.tick);
        let Some(Rewind { test, asked, clamped, .. }) = self.rewind else {
            return match self.gap {
                Some(0.0) => write!(f, "{peer} saw it touch on tick {tick}."),
                Some(gap) => write!(f, "{peer} saw it no nearer than {gap:.2}, on tick {tick}."),
                None => write!(f, "{peer} never had it on screen."),
            };
        };
        write!(f, "On tick {tick}, {peer} tested it against ")?;
        match test.view {
            Some(view) => {
                let back = f64::from(tick.0) - view.to_f64();
                write!(f, "the world of tick {view}, {back:.1} ticks earlier")
            }
            None => f.write_str("the present"),
        }?;
        match (test.result, self.gap) {
            (ShotResult::Hit, _) => f.write_str(": a hit."),
            (ShotResult::Blocked, _) => f.write_str(": it struck a shield."),
            (ShotResult::Saved, _) => f.write_str(": it struck, but the present saved the target."),
            (ShotResult::TargetDead, _) => f.write_str(": it struck a target who had died since."),
            (ShotResult::ShooterDead, _) => f.write_str(": the shooter had died before firing."),
            (_, Some(gap)) => write!(f, ": it missed by {gap:.2}."),
            (_, None) => f.write_str(": no target was near."),
        }?;
        if let Some(target) = test.target.filter(|_| peer == Peer::Server && test.view.is_some())
            && let Some(now) = target.now
        {
            let in_space = test
                .space
                .and_then(|space| Some(space.now?.center().distance(space.then?.center())));
            let moved = in_space.unwrap_or(now.center.distance(target.then.center)).to_f64();
            write!(f, " The target had moved {moved:.2} since.")?;
        }
        match asked.filter(|&asked| Some(asked) != test.view) {
            Some(asked) if clamped => write!(f, " The shooter asked for tick {asked}: clamped."),
            _ if clamped => f.write_str(" The rewind was clamped during the flight."),
            _ => Ok(()),
        }
    }
}
