//! The story of one tick: each input's way to it, and what went wrong on it.

use crate::index::Index;
use crate::index::track::Track;
use crate::prose::gaps::no_such_ticks;
use crate::replay::{Replay, ReplayError};
use crate::report::{Desync, Finding, Story, Verdict};
use crate::scan::observer::Observer;
use crate::scan::scan;
use crate::sim::Tick;

/// Tells what happened on one tick. It reads the whole match, to know what came of it.
///
/// # Errors
/// If a chunk is corrupt, or no machine has the tick.
pub fn story(replay: &Replay, tick: Tick) -> Result<Story, ReplayError> {
    if replay.ticks().is_none_or(|ticks| !ticks.contains(&tick)) {
        let why = no_such_ticks(replay, &format!("tick {tick}"));
        return Err(replay.timelines()[0].unusable(why));
    }
    let mut players: Vec<_> = replay.timelines().iter().filter_map(|t| t.peer().player()).collect();
    if let Some(version) = Track::new(&replay.timelines()[0]).last_version(tick)? {
        players.extend(version.commands.inputs.iter().map(|command| command.player));
    }
    players.sort_by_key(|player| (player.slot(), player.generation()));
    players.dedup();

    let (index, mut inputs) = (Index::new(replay), Vec::new());
    for player in players {
        inputs.extend(index.input_stories(player, tick)?);
    }
    let mut involving = Involving { tick, findings: Vec::new() };
    let report = scan(replay, &mut involving)?;
    let (mut findings, mut standing) = (involving.findings, Vec::new());
    for onset in &report.desyncs {
        if onset.desync.tick == tick {
            let finding = Finding::Desync(onset.desync.clone());
            findings.extend((!findings.contains(&finding)).then_some(finding));
        } else if (onset.desync.tick..=onset.until).contains(&tick)
            && report.differing.contains(tick)
        {
            standing.push(onset.clone());
        }
    }
    let mut gaps = report.coverage.gaps;
    gaps.retain(|gap| (gap.from..=gap.to).contains(&tick));
    let has = |verdict| {
        findings.iter().any(|f| matches!(f, Finding::Desync(d) if d.verdict() == verdict))
    };
    let verdict = if report.differing.contains(tick) || has(Verdict::Desync) {
        Verdict::Desync
    } else if has(Verdict::Suspect) {
        Verdict::Suspect
    } else if gaps.is_empty() && report.compared.contains(tick) {
        Verdict::Clean
    } else {
        Verdict::Incomplete
    };
    let incidents = report.incidents.into_iter().filter(|incident| incident.tick == tick).collect();
    let first_desync = report.desync.filter(Desync::is_proven).map(|desync| desync.tick);
    let checked = report.coverage.checked;
    Ok(Story { tick, inputs, findings, verdict, checked, standing, gaps, incidents, first_desync })
}

struct Involving {
    tick: Tick,
    findings: Vec<Finding>,
}

impl Observer for Involving {
    fn found(&mut self, finding: Finding) {
        let first = finding.place().1;
        let last =
            if let Finding::Correction(correction) = &finding { correction.tick } else { first };
        if (first..=last).contains(&self.tick) {
            self.findings.push(finding);
        }
    }
}
