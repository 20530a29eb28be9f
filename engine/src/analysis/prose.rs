//! The analysis in words. Everything that comes from a file is made safe to print.

use std::fmt::{self, Display, Formatter};

use super::{
    Cause, Comparison, Correction, Desync, Dispute, DisputeKind, Field, Finding, InputFate,
    InputStory, Mismatch, PeerReport, Report, Shots, Story, Verified,
};
use crate::replay::{Mode, Peer};
use crate::schema::{Value, printable};

/// A value, short enough for a sentence.
pub(super) fn brief(value: &Option<Value>) -> String {
    const MAX_CHARS: usize = 100;
    let text = value.as_ref().map_or("nothing".to_owned(), Value::to_string);
    if text.chars().count() > MAX_CHARS { format!("{text:.MAX_CHARS$}…") } else { text }
}

fn figure(value: Option<impl Display>) -> String {
    value.map_or("-".to_owned(), |value| value.to_string())
}

fn counted(count: impl Into<u64>, noun: &str) -> String {
    match count.into() {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

impl Display for Field {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut groups: Vec<(&Option<Value>, Vec<String>)> = Vec::new();
        for (peer, value) in &self.values {
            match groups.iter_mut().find(|(known, _)| *known == value) {
                Some((_, peers)) => peers.push(peer.to_string()),
                None => groups.push((value, vec![peer.to_string()])),
            }
        }
        let groups = groups
            .iter()
            .map(|(value, peers)| format!("{} on {}", brief(value), peers.join(" and ")));
        let path = self.path.to_string();
        let path = if path.is_empty() { "the whole".into() } else { printable(&path) };
        match &self.values[..] {
            [(peer, first), (same, second)] if peer == same => {
                let (first, second) = (brief(first), brief(second));
                write!(f, "{path} came out as {first} on {peer}, and after a rollback as {second}")
            }
            _ => write!(f, "{path} is {}", groups.collect::<Vec<_>>().join(", but ")),
        }
    }
}

impl Display for Desync {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Desync on tick {}: {}.", self.tick, figure(self.fields.first()))?;
        let is_predicted = matches!(self.suspect(), Peer::Client(_));
        f.write_str(match self.inputs_equal {
            _ if self.tick.0 == 0 => " The machines differed before their first step.",
            _ if !self.starts_equal => " It began earlier, on a tick that the files do not hold.",
            true if is_predicted => {
                " The predicted entities began equal and had equal inputs. So the step is not \
                 deterministic, or it read something unpredicted without a `touch`."
            }
            true => " The step began from equal states and had equal inputs, so the fault lies in it.",
            false => " The machines applied different inputs, though each took its own for the true ones.",
        })?;
        if let Some(peer) = self.odd_one_out {
            write!(f, " {peer} is the odd one out.")?;
        }
        match &self.rule {
            Some(rule) => write!(f, " They also play by different rules: {rule}."),
            None => Ok(()),
        }
    }
}

impl Display for Correction {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} mispredicted tick {}: {}.", self.peer, self.since, self.evidence)?;
        if let Some(field) = self.fields.first() {
            let (path, truth, guess) =
                (field.path.to_string(), brief(&field.left), brief(&field.right));
            write!(f, " On tick {}, {} was {truth} and not {guess}.", self.tick, printable(&path))?;
        }
        match self.resimulated {
            0 => Ok(()),
            ticks => write!(f, " It ran {} again.", counted(ticks, "tick")),
        }
    }
}

impl Display for Dispute {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { peer, shot, evidence, .. } = self;
        match self.kind {
            DisputeKind::DeniedHit => write!(f, "{peer} saw shot {shot} hit, but {evidence}."),
            DisputeKind::FalseDodge => {
                write!(f, "{peer} saw shot {shot} miss, and was hit: {evidence}.")
            }
            DisputeKind::UnseenHit => write!(f, "{peer} never saw shot {shot} coming: {evidence}."),
        }
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Desync(desync) => desync.fmt(f),
            Self::Correction(correction) => correction.fmt(f),
            Self::Dispute(dispute) => dispute.fmt(f),
        }
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let seconds = f64::from(self.ticks) / f64::from(self.tick_rate);
        let players = self.peers.iter().filter(|peer| peer.name.player().is_some()).count();
        let mut machines =
            counted(players as u64, if self.mode == Mode::P2p { "peer" } else { "client" });
        if let spectators @ 1.. = self.peers.len() - players {
            machines = format!("{machines}, {}", counted(spectators as u64, "spectator"));
        }
        writeln!(
            f,
            "{}: {machines}, {} ({seconds:.1} s)\n",
            printable(&self.game),
            counted(self.ticks, "tick")
        )?;
        peer_table(f, &self.peers)?;
        if self.causes.total() > 0 {
            writeln!(f, "\n{} by cause:", counted(self.causes.total(), "correction"))?;
            for &cause in Cause::ALL.iter().filter(|&&cause| self.causes.of(cause) > 0) {
                writeln!(f, "{:>7}  {cause:<13}  {}", self.causes.of(cause), cause.meaning())?;
            }
        }
        if self.shots.fired.is_some_and(|fired| fired > 0) {
            write!(f, "\n{}", self.shots)?;
        }
        match (&self.desync, &self.largest_correction) {
            (Some(desync), _) => {
                write!(f, "\n{desync}")?;
                desync.fields.iter().skip(1).try_for_each(|field| write!(f, "\n  also: {field}"))
            }
            (None, largest) => {
                largest.iter().try_for_each(|c| writeln!(f, "\nThe largest correction: {c}"))?;
                f.write_str(match (self.is_one_sided, self.mode) {
                    (false, _) => "\nNo desync.",
                    (true, Mode::Server) => "\nOne side's records cannot show a desync.",
                    (true, Mode::P2p) => "\nTo look for a desync, add another peer's replay.",
                })
            }
        }
    }
}

/// Columns that no machine has a figure for are left out.
fn peer_table(f: &mut Formatter<'_>, peers: &[PeerReport]) -> fmt::Result {
    type Column = (&'static str, fn(&PeerReport) -> String);
    let columns: [Column; 12] = [
        ("peer", |p| p.name.to_string()),
        ("corrections", |p| figure(p.corrections)),
        ("rollbacks", |p| figure(p.rollbacks)),
        ("deepest", |p| figure(p.deepest_rollback)),
        ("inputs", |p| figure(p.inputs.sent)),
        ("lost", |p| figure(p.inputs.lost)),
        ("repeated", |p| figure(p.inputs.repeated)),
        ("merged", |p| figure(p.inputs.merged)),
        ("wait", |p| figure(p.queue_wait_ticks.mean.map(|mean| format!("{mean:.1}")))),
        ("p99", |p| figure(p.queue_wait_ticks.p99)),
        ("up B/s", |p| figure(p.payload_bytes_per_s.up)),
        ("down B/s", |p| figure(p.payload_bytes_per_s.down)),
    ];
    let cells = |(title, cell): &Column| {
        [(*title).to_owned()].into_iter().chain(peers.iter().map(cell)).collect()
    };
    let mut columns: Vec<Vec<String>> = columns.iter().map(cells).collect();
    columns.retain(|column| column[1..].iter().any(|cell| cell != "-"));
    let widths: Vec<_> =
        columns.iter().map(|c| c.iter().map(String::len).max().unwrap_or(0)).collect();
    for row in 0..columns.first().map_or(0, Vec::len) {
        write!(f, "{:<width$}", columns[0][row], width = widths[0])?;
        for (column, width) in columns.iter().zip(&widths).skip(1) {
            write!(f, "  {:>width$}", column[row])?;
        }
        writeln!(f)?;
    }
    Ok(())
}

impl Display for Shots {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let parts = [
            (self.fired, "fired"),
            (self.rewound, "rewound"),
            (self.clamped, "clamped"),
            (self.moot, "moot"),
        ];
        let parts = parts.iter().filter_map(|(count, what)| Some(format!("{} {what}", (*count)?)));
        writeln!(f, "Shots: {}", parts.collect::<Vec<_>>().join(", "))?;
        for (seen, confirmed, what) in [
            (self.seen_hits, self.seen_hits_confirmed, "hits that shooters saw"),
            (self.seen_dodges, self.seen_dodges_confirmed, "dodges that victims saw"),
        ] {
            if let (Some(seen @ 1..), Some(confirmed)) = (seen, confirmed) {
                let percent = confirmed as f64 * 100.0 / seen as f64;
                writeln!(f, "{confirmed:>7}  of {seen} {what} counted ({percent:.1}%)")?;
            }
        }
        self.unseen_hits
            .iter()
            .try_for_each(|hits| writeln!(f, "{hits:>7}  hit someone who never saw them coming"))
    }
}

impl Display for InputStory {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}'s input {}", self.peer, self.seq)?;
        if let Some((at, tick)) = self.sampled_at.zip(self.predicted_for) {
            write!(
                f,
                ", sampled and sent at {:.3} s on its clock and meant for tick {tick},",
                at.0 as f64 / 1e3
            )?;
        }
        if let (Some(arrived), InputFate::Applied | InputFate::Merged) =
            (self.arrived_by, self.fate)
        {
            let (depth, wait) =
                (figure(self.queue_depth), self.tick.since(arrived).saturating_add(1));
            write!(
                f,
                " arrived before tick {arrived} in a queue of {depth}, waited {} and",
                counted(wait, "tick")
            )?;
        }
        let (tick, input) = (self.tick, brief(&Some(self.input.clone())));
        match (self.fate, self.arrived_by) {
            (InputFate::Applied, _) => {
                write!(f, " was applied on tick {tick}: {input}")?;
                for (peers, how) in [
                    (&self.guessed_right, "guessed it right"),
                    (&self.guessed_wrong, "guessed something else, and rolled back when it came"),
                ] {
                    let peers: Vec<_> = peers.iter().map(Peer::to_string).collect();
                    if !peers.is_empty() {
                        write!(f, "\n  {} {how}.", peers.join(" and "))?;
                    }
                }
                Ok(())
            }
            (InputFate::Predicted, _) => write!(f, " was predicted on tick {tick}: {input}"),
            (InputFate::Merged, _) => {
                write!(f, " was merged with its neighbour on tick {tick}: {input}")
            }
            (InputFate::Lost, _) => {
                write!(f, " was lost, so tick {tick} repeated the one before: {input}")
            }
            (InputFate::Repeated, Some(arrived)) => {
                write!(
                    f,
                    " came only in time for tick {arrived}, so tick {tick} repeated the one before: {input}"
                )
            }
            (InputFate::Repeated, None) => {
                write!(f, " had not arrived, so tick {tick} repeated the one before: {input}")
            }
        }
    }
}

impl Display for Story {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Tick {}\n", self.tick)?;
        if self.inputs.is_empty() {
            writeln!(f, "No input was applied.")?;
        }
        self.inputs.iter().try_for_each(|input| writeln!(f, "{input}"))?;
        if self.findings.is_empty() {
            write!(f, "\nNothing went wrong on this tick.")?;
        }
        self.findings.iter().try_for_each(|finding| write!(f, "\n{finding}"))
    }
}

impl Display for Comparison {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let peers: Vec<_> = self.peers.iter().map(Peer::to_string).collect();
        match self.fields.len() as u64 {
            0 => write!(f, "Tick {}: no difference between {}.", self.tick, peers.join(", ")),
            count => write!(f, "Tick {}: differences in {}.", self.tick, counted(count, "field")),
        }?;
        self.fields.iter().try_for_each(|field| write!(f, "\n  {field}"))
    }
}

impl Display for Mismatch {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(message) = &self.panic {
            return write!(f, "tick {} panics: {}", self.tick, printable(message));
        }
        let (path, recorded, computed) =
            (self.path.to_string(), brief(&self.recorded), brief(&self.computed));
        let path = printable(&path);
        write!(
            f,
            "tick {} does not reproduce: {path} was recorded as {recorded}, but comes out as {computed}",
            self.tick
        )
    }
}

impl Display for Verified {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (&self.mismatch, self.skipped) {
            (Some(mismatch), _) => write!(f, "{}: {mismatch}", self.peer),
            (None, 0) => write!(f, "{}: all {} steps reproduce", self.peer, self.steps),
            (None, skipped) => {
                write!(
                    f,
                    "{}: {} steps reproduce; the start of {skipped} more is not in the file",
                    self.peer, self.steps
                )
            }
        }
    }
}
