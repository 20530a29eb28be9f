//! The report in words: the verdict and its finding, what to do, what that rests on, and figures last.

use std::fmt::{self, Display, Formatter};

use super::{counted, figure, listed, listed_and_more, table};
use crate::replay::Mode;
use crate::report::{
    Blindness, Checked, CorrectionGroup, Coverage, Desync, Onset, PeerReport, Report, Shots,
    Unseen, Verdict,
};
use crate::schema::printable;

/// How many lines a list has. The JSON has all.
const MAX_LINES: usize = 12;
/// Up to so many fields are each given with their values, and more are counted.
const MAX_FIELDS: usize = 6;

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write_verdict(f)?;
        self.next.iter().try_for_each(|step| write!(f, "\nNext: {step}"))?;
        write!(f, "\n\n{}", self.coverage)?;
        if let Some(rerun) = &self.rerun {
            write!(f, "\n{rerun}")?;
            list(f, "Not run again", &rerun.refused)?;
        }
        list(f, "Missing", &self.coverage.gaps)?;
        list(f, "Builds and rules that differ", &self.rules)?;
        list(f, "What happened", &self.incidents)?;
        self.write_figures(f)
    }
}

impl Report {
    fn write_verdict(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let is_all_rerun = self.coverage.checked == Checked::Code;
        f.write_str(match (self.verdict, self.coverage.compared) {
            (Verdict::Desync | Verdict::Suspect, _) => return self.write_findings(f),
            (Verdict::Clean, _) if is_all_rerun => {
                "Clean: every step reproduces, and no records are missing."
            }
            (Verdict::Clean, _) => {
                "Clean: no desync in what was compared, and no records are missing."
            }
            (Verdict::Incomplete, _) if self.lacks_rerun => {
                "Incomplete: the files show no desync, but what running the steps again shows is not known."
            }
            (Verdict::Incomplete, 0) if is_all_rerun => {
                "Incomplete: the steps that were run again reproduce, but no two machines could be compared."
            }
            (Verdict::Incomplete, 0) => {
                "Incomplete: nothing could be compared, so these files cannot show a desync."
            }
            (Verdict::Incomplete, _) => {
                "Incomplete: what was compared agrees, but a desync may lie in what is missing."
            }
        })
    }

    /// The headlines in full, the other findings a line each, and the consequences as a count.
    fn write_findings(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let headlines = self.headlines();
        for (position, onset) in headlines.iter().enumerate() {
            f.write_str(if position == 0 { "" } else { "\n\n" })?;
            desync(f, onset)?;
        }
        let is_told = |onset: &&Onset| headlines.iter().any(|told| std::ptr::eq(*told, *onset));
        let untold = self.desyncs.iter().filter(|onset| !is_told(onset));
        let (consequences, others): (Vec<_>, Vec<_>) =
            untold.partition(|onset| self.is_consequence(onset));
        let (proven, suspects): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|onset| onset.desync.is_proven());
        if let Some(first) = consequences.iter().map(|onset| onset.desync.tick).min() {
            let more = counted(consequences.len(), "more difference");
            write!(f, "\n{more} may follow from that, from tick {first} on. The JSON has each.")?;
        }
        if !suspects.is_empty() {
            write!(f, "\nThe JSON has {}.", counted(suspects.len(), "more suspect"))?;
        }
        list(f, "Fields also began to differ on", &proven)
    }

    fn write_figures(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let seconds = f64::from(self.ticks) / f64::from(self.tick_rate);
        let players = self.peers.iter().filter(|peer| peer.name.player().is_some()).count();
        let mut machines = counted(players, if self.mode == Mode::P2p { "peer" } else { "client" });
        if let spectators @ 1.. = self.peers.len() - players {
            machines = format!("{machines}, {}", counted(spectators, "spectator"));
        }
        let (game, ticks) = (printable(&self.game), counted(self.ticks, "tick"));
        write!(f, "\n\n{game}: {machines}, {ticks} ({seconds:.1} s)")?;
        peer_table(f, &self.peers)?;
        corrections(f, self)?;
        match self.shots.fired {
            Some(1..) => write!(f, "\n\n{}", self.shots.to_string().trim_end()),
            _ => Ok(()),
        }
    }
}

fn list(f: &mut Formatter<'_>, title: &str, items: &[impl Display]) -> fmt::Result {
    if !items.is_empty() {
        write!(f, "\n{title}:")?;
    }
    items.iter().take(MAX_LINES).try_for_each(|item| write!(f, "\n  {item}"))?;
    match items.len().saturating_sub(MAX_LINES) {
        0 => Ok(()),
        more => write!(f, "\n  and {more} more"),
    }
}

fn desync(f: &mut Formatter<'_>, onset: &Onset) -> fmt::Result {
    let Desync { field_count, summary, clue_texts, .. } = &onset.desync;
    onset.desync.write_facts(f)?;
    if let Some(outcome) = onset.outcome().filter(|_| *field_count > 0) {
        write!(f, " The difference {outcome}.")?;
    }
    if *field_count > MAX_FIELDS {
        write!(f, "\n{summary}")?;
    } else {
        let mut others = onset.desync.differing().iter().skip(1);
        others.try_for_each(|field| write!(f, "\n  also: {field}"))?;
    }
    write!(f, "{}", onset.desync.trace)?;
    clue_texts.iter().try_for_each(|clue| write!(f, "\nClue: {clue}"))
}

fn corrections(f: &mut Formatter<'_>, report: &Report) -> fmt::Result {
    let normal: u64 =
        report.groups.iter().filter(|group| group.normal).map(|group| group.count).sum();
    let all = counted(report.causes.total(), "correction");
    match report.causes.total() - normal {
        _ if report.groups.is_empty() => return Ok(()),
        0 => write!(f, "\n\n{all}, all normal for this way of predicting:"),
        _ if normal == 0 => write!(f, "\n\n{all}:"),
        _ => write!(f, "\n\n{all}, {normal} of them normal for this way of predicting:"),
    }?;
    report.groups.iter().try_for_each(|group| write!(f, "\n{group}"))
}

/// A row of a table, and below it any advice.
impl Display for CorrectionGroup {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { count, cause, .. } = self;
        write!(f, "{count:>7}  {cause:<14} {}", cause.meaning())?;
        self.with.iter().try_for_each(|with| write!(f, ": {with}"))?;
        let percent = (self.share * 100.0).ceil();
        match &self.advice {
            Some(advice) => {
                write!(f, "\n{:9}{advice}. That removes up to {percent:.0}% of all.", "")
            }
            None if self.normal => f.write_str(" (normal)"),
            None => Ok(()),
        }
    }
}

impl Display for Coverage {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Checked {}. Compared {}", self.checked, counted(self.compared, "step"))?;
        let reasons = [
            (self.reasons.missing, "missing from the files"),
            (self.reasons.mispredicted, "mispredicted"),
            (self.reasons.unconfirmed, "with no second run to compare"),
        ];
        let reasons = reasons.iter().filter(|(count, _)| *count > 0);
        let reasons = listed(reasons.map(|(count, why)| format!("{count} {why}")));
        match self.not_compared {
            0 => f.write_str(", and left none out."),
            _ => write!(f, ". Not compared: {reasons}."),
        }?;
        unseen(f, &self.unseen)
    }
}

impl Display for Checked {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Files => "from the files alone",
            Self::Code => "with the game's code",
        })
    }
}

/// A line for each reason, which opens with a line break.
pub(crate) fn unseen(f: &mut Formatter<'_>, all: &[Unseen]) -> fmt::Result {
    for parts in all.chunk_by(|one, other| one.why == other.why) {
        let why = match parts[0].why {
            Blindness::Unreadable => "the files do not hold the values",
            Blindness::NotPredicted => "only the server simulates it",
            Blindness::Local => "it is not rolled back, and each machine has its own",
            Blindness::Unordered => "only one of the orders that the game allows was run",
            Blindness::Ignored => "it is cosmetic, skipped or ignored",
            Blindness::Rounded => "a log has rounded them",
        };
        let names = parts.iter().take(MAX_LINES).map(|part| part.what.clone());
        let names = listed_and_more(names, parts.len().saturating_sub(MAX_LINES));
        write!(f, "\nNever compared, since {why}: {names}.")?;
    }
    Ok(())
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
    let has_figure = |(_, cell): &Column| peers.iter().any(|peer| cell(peer) != "-");
    let columns: Vec<Column> = columns.into_iter().filter(has_figure).collect();
    let titles = Vec::from_iter(columns.iter().map(|&(title, _)| title.to_owned()));
    let row = |peer: &PeerReport| Vec::from_iter(columns.iter().map(|(_, cell)| cell(peer)));
    let rows: Vec<_> = [titles].into_iter().chain(peers.iter().map(row)).collect();
    if peers.is_empty() { Ok(()) } else { write!(f, "\n{}", table(&rows)) }
}

impl Display for Shots {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let parts = [
            (self.fired, "fired"),
            (self.rewound, "rewound"),
            (self.clamped, "clamped"),
            (self.moot.filter(|&moot| moot > 0), "left out because the shooter or target had died"),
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
