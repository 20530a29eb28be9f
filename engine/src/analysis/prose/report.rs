//! The report in words: figures first, and the verdict last, where a terminal leaves the eye.

use std::fmt::{self, Display, Formatter};

use super::{counted, figure, listed};
use crate::analysis::{
    CorrectionGroup, Coverage, Desync, Onset, PeerReport, Report, Shots, Verdict,
};
use crate::replay::Mode;
use crate::schema::printable;

/// How many lines a list has. The JSON has all.
const MAX_LINES: usize = 12;
/// Up to so many fields are each given with their values, and more are counted.
const MAX_FIELDS: usize = 6;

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
        corrections(f, self)?;
        if self.shots.fired.is_some_and(|fired| fired > 0) {
            write!(f, "\n{}", self.shots)?;
        }
        list(f, "What happened", &self.incidents)?;
        list(f, "Builds and rules that differ", &self.rules)?;
        writeln!(f, "\n{}", self.coverage)?;
        if self.coverage.compared > 0 && self.compares_in_part {
            writeln!(f, "Of a client's step, only what it predicted is compared.")?;
        }
        if let Some(rerun) = &self.rerun {
            writeln!(f, "{rerun}")?;
            list(f, "Not run again", &rerun.refused)?;
        }
        list(f, "Missing", &self.coverage.gaps)?;
        if self.desyncs.len() > 1 {
            list(f, "Fields began to differ on", &self.desyncs)?;
        }
        match self.verdict {
            Verdict::Desync => self.headlines().try_for_each(|onset| desync(f, onset))?,
            Verdict::Clean if self.rerun.as_ref().is_some_and(|r| r.refused.is_empty()) => {
                write!(f, "\nNo desync: those steps reproduce, and no records are missing.")?
            }
            Verdict::Clean => {
                write!(f, "\nNo desync in what was compared, and no records are missing.")?
            }
            Verdict::Incomplete => write!(f, "\nIncomplete: {}", self.why_incomplete())?,
        }
        self.next.iter().try_for_each(|step| write!(f, "\nNext: {step}"))
    }
}

impl Report {
    fn why_incomplete(&self) -> &'static str {
        match self.coverage.compared {
            _ if self.has_open_alarm => {
                "the game reported that checksums differ, and these records cannot show why."
            }
            0 => "nothing could be compared, so these files cannot show a desync.",
            _ => "what was compared agrees, but a desync may lie in what is missing.",
        }
    }
}

fn list(f: &mut Formatter<'_>, title: &str, items: &[impl Display]) -> fmt::Result {
    if !items.is_empty() {
        writeln!(f, "\n{title}:")?;
    }
    items.iter().take(MAX_LINES).try_for_each(|item| writeln!(f, "  {item}"))?;
    match items.len().saturating_sub(MAX_LINES) {
        0 => Ok(()),
        more => writeln!(f, "  and {more} more"),
    }
}

fn desync(f: &mut Formatter<'_>, onset: &Onset) -> fmt::Result {
    let Desync { field_count, summary, clue_texts, .. } = &onset.desync;
    writeln!(f)?;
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
    clue_texts.iter().try_for_each(|clue| write!(f, "\nClue: {clue}"))?;
    write!(f, "{}", onset.desync.trace)
}

fn corrections(f: &mut Formatter<'_>, report: &Report) -> fmt::Result {
    let normal: u64 =
        report.groups.iter().filter(|group| group.normal).map(|group| group.count).sum();
    let all = counted(report.causes.total(), "correction");
    match report.causes.total() - normal {
        _ if report.groups.is_empty() => return Ok(()),
        0 => writeln!(f, "\n{all}, all normal for this way of predicting:"),
        _ if normal == 0 => writeln!(f, "\n{all}:"),
        _ => writeln!(f, "\n{all}, {normal} of them normal for this way of predicting:"),
    }?;
    report.groups.iter().try_for_each(|group| writeln!(f, "{group}"))
}

/// A row of a table, and below it any advice.
impl Display for CorrectionGroup {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { count, cause, .. } = self;
        write!(f, "{count:>7}  {cause:<14} {}", cause.meaning())?;
        self.with.iter().try_for_each(|with| write!(f, ": {with}"))?;
        match &self.advice {
            Some(advice) => write!(
                f,
                "\n{:9}{advice}. That removes up to {:.0}% of all.",
                "",
                (self.share * 100.0).ceil()
            ),
            None if self.normal => f.write_str(" (normal)"),
            None => Ok(()),
        }
    }
}

impl Display for Coverage {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Compared {}", counted(self.compared, "step"))?;
        let reasons = [
            (self.reasons.missing, "missing from the files"),
            (self.reasons.mispredicted, "predicted from other premises"),
            (self.reasons.unconfirmed, "with no second run to compare"),
        ];
        let reasons = reasons.iter().filter(|(count, _)| *count > 0);
        match self.not_compared {
            0 => f.write_str(", which is all."),
            _ => write!(
                f,
                ". Not compared: {}.",
                listed(reasons.map(|(count, why)| format!("{count} {why}")))
            ),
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
