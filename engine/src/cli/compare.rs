//! The `compare` command.

use std::time::Instant;

use crate::internal::analysis::{self, Cause, PeerReport, Report};
use crate::lab::Scenario;
use crate::schema::printable;
use anyhow::Context;
use serde::Serialize;

use super::{CommandResult, Game, MatchFlags, Status, output, verdict};
use crate::sim::Networked;

const MAX_VALUES: usize = 32;

#[derive(clap::Args)]
pub(super) struct Compare {
    /// The flag to vary, and up to 32 values: queue=fifo,upstream
    #[arg(long, value_name = "NAME=A,B,C")]
    vary: String,
    /// Print each match's whole report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: MatchFlags,
}

#[derive(Serialize)]
struct CompareOutput<'a> {
    vary: &'a str,
    runs: Vec<ComparedMatch<'a>>,
}

#[derive(Serialize)]
struct ComparedMatch<'a> {
    value: &'a str,
    /// The time that all machines took to play and record the match, on one core.
    seconds: f64,
    report: Report,
}

impl Compare {
    pub(super) fn run<G: Networked>(self, game: &Game<G>) -> CommandResult {
        let parts =
            self.vary.split_once('=').filter(|(_, values)| values.split(',').count() <= MAX_VALUES);
        let usage = "--vary must be NAME=A,B,C, such as queue=fifo,upstream, with up to 32 values";
        let (vary, values) = parts.context(usage)?;
        let (vary, base) =
            (vary.trim_start_matches('-'), self.flags.scenario(Scenario::default())?);
        let scenarios =
            values.split(',').map(|value| Ok((value.trim(), base.clone().with(vary, value)?)));

        let mut runs = Vec::new();
        for (value, scenario) in scenarios.collect::<anyhow::Result<Vec<_>>>()? {
            let start = Instant::now();
            let mut replay = game.lab(&scenario).play_in_memory()?;
            let seconds = start.elapsed().as_secs_f64();
            let (report, is_interrupted) = verdict::of::<G>(&mut replay)?;
            runs.push(ComparedMatch { value, seconds, report });
            if is_interrupted {
                break;
            }
        }
        let status =
            runs.iter().map(|run| Status::of(&run.report)).fold(Status::Success, Status::max);
        let results = CompareOutput { vary, runs };
        if self.json { output::print_json(&results) } else { output::print(table(&results)) }?;
        Ok(status)
    }
}

/// One match's figures, each with its title. It has `None` for those that it lacks.
fn figures(run: &ComparedMatch<'_>, first_seconds: f64) -> Vec<(String, Option<String>)> {
    let Report { verdict, peers, causes, shots, ticks, .. } = &run.report;
    let total = |figure: fn(&PeerReport) -> Option<u64>| {
        peers.iter().filter_map(figure).reduce(|a, b| a + b).map(|sum| sum.to_string())
    };
    let mean = |decimals: usize, figure: &dyn Fn(&PeerReport) -> Option<f64>| {
        let values: Vec<_> = peers.iter().filter_map(figure).collect();
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        (!values.is_empty()).then(|| format!("{mean:.decimals$}"))
    };
    let mut all = Vec::new();
    let mut add = |title: &str, cell: Option<String>| all.push((title.to_owned(), cell));
    add("verdict", Some(verdict.to_string()));
    add("corrections", total(|peer| peer.corrections));
    for &cause in Cause::ALL {
        let count = Some(causes.of(cause)).filter(|&count| count > 0);
        add(&format!("  {cause}"), count.map(|count| count.to_string()));
    }
    add("inputs sent", total(|peer| peer.inputs.sent));
    add("  lost", total(|peer| peer.inputs.lost));
    add("  repeated", total(|peer| peer.inputs.repeated));
    add("  merged", total(|peer| peer.inputs.merged));
    add("queue wait, mean ticks", mean(1, &|peer| peer.queue_wait_ticks.mean));
    let worst = peers.iter().filter_map(|peer| peer.queue_wait_ticks.p99).max();
    add("  worst client's p99", worst.map(|wait| wait.to_string()));
    add("input lag, mean ticks", mean(1, &|peer| peer.input_lag_ticks));
    add("payload up, B/s a client", mean(0, &|p| Some(p.payload_bytes_per_s.up? as f64)));
    add("payload down, B/s a client", mean(0, &|p| Some(p.payload_bytes_per_s.down? as f64)));
    add("seen hits confirmed", share(shots.seen_hits_confirmed, shots.seen_hits));
    add("seen dodges confirmed", share(shots.seen_dodges_confirmed, shots.seen_dodges));
    let hits: u64 = shots.by_range.iter().map(|band| band.hits).sum();
    add("hits unseen", share(shots.unseen_hits, Some(hits)));
    add("steps a tick, a client", mean(2, &|peer| Some(peer.steps? as f64 / f64::from(*ticks))));
    add("CPU, against the first", Some(format!("{:.2}", run.seconds / first_seconds)));
    all
}

fn share(part: Option<u64>, whole: Option<u64>) -> Option<String> {
    let (part, whole) = (part?, whole.filter(|&whole| whole > 0)?);
    Some(format!("{:.1}% of {whole}", part as f64 * 100.0 / whole as f64))
}

/// A column for each value, and a row for each figure that some match has.
fn table(CompareOutput { vary, runs }: &CompareOutput<'_>) -> String {
    let columns: Vec<_> = runs.iter().map(|run| figures(run, runs[0].seconds)).collect();
    let heading = [*vary].into_iter().chain(runs.iter().map(|run| run.value));
    let mut rows = vec![Vec::from_iter(heading.map(|text| printable(text).into_owned()))];
    for (row, (title, _)) in columns[0].iter().enumerate() {
        let cells = columns.iter().map(|column| column[row].1.as_deref());
        if cells.clone().any(|cell| cell.is_some()) {
            let cells = cells.map(|cell| cell.unwrap_or("-").to_owned());
            rows.push([title.clone()].into_iter().chain(cells).collect());
        }
    }
    let finding = |run: &ComparedMatch<'_>| {
        let (vary, value) = (printable(vary), printable(run.value));
        Some(format!("\n\nWith {vary}={value}: {}", run.report.desync.as_ref()?))
    };
    analysis::table(&rows) + &runs.iter().filter_map(finding).collect::<String>()
}
