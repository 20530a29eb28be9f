//! The `compare` command.

use std::time::Instant;

use crate::internal::analysis::{Cause, PeerReport, Report};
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
        let (vary, values) = parts.context(
            "--vary must be NAME=A,B,C, such as queue=fifo,upstream, with up to 32 values",
        )?;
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

/// A figure over all clients.
fn over(run: &ComparedMatch<'_>, figure: impl Fn(&PeerReport) -> Option<f64>) -> Vec<f64> {
    run.report.peers.iter().filter_map(figure).collect()
}

fn total(run: &ComparedMatch<'_>, figure: fn(&PeerReport) -> Option<u64>) -> Option<String> {
    run.report.peers.iter().filter_map(figure).reduce(|a, b| a + b).map(|sum| sum.to_string())
}

fn mean(values: &[f64], decimals: usize) -> Option<String> {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    (!values.is_empty()).then(|| format!("{mean:.decimals$}"))
}

fn share(part: Option<u64>, whole: Option<u64>) -> Option<String> {
    let (part, whole) = (part?, whole.filter(|&whole| whole > 0)?);
    Some(format!("{:.1}% of {whole}", part as f64 * 100.0 / whole as f64))
}

/// A column for each value, and a row for each figure that some match has.
fn table(results: &CompareOutput<'_>) -> String {
    let mut rows: Vec<Vec<String>> = Vec::new();
    let mut row = |title: &str, cell: &dyn Fn(&ComparedMatch<'_>) -> Option<String>| {
        let cells: Vec<_> = results.runs.iter().map(cell).collect();
        if cells.iter().any(Option::is_some) {
            let cells = cells.into_iter().map(|cell| cell.unwrap_or_else(|| "-".to_owned()));
            rows.push([title.to_owned()].into_iter().chain(cells).collect());
        }
    };
    row(&printable(results.vary), &|run| Some(printable(run.value).into_owned()));
    row("verdict", &|run| Some(run.report.verdict.to_string()));
    row("corrections", &|run| total(run, |peer| peer.corrections));
    for &cause in Cause::ALL {
        row(&format!("  {cause}"), &|run| {
            Some(run.report.causes.of(cause)).filter(|&n| n > 0).map(|n| n.to_string())
        });
    }
    row("inputs sent", &|run| total(run, |peer| peer.inputs.sent));
    row("  lost", &|run| total(run, |peer| peer.inputs.lost));
    row("  repeated", &|run| total(run, |peer| peer.inputs.repeated));
    row("  merged", &|run| total(run, |peer| peer.inputs.merged));
    row("queue wait, mean ticks", &|run| mean(&over(run, |peer| peer.queue_wait_ticks.mean), 1));
    row("  worst client's p99", &|run| {
        run.report.peers.iter().filter_map(|p| p.queue_wait_ticks.p99).max().map(|n| n.to_string())
    });
    row("input lag, mean ticks", &|run| mean(&over(run, |peer| peer.input_lag_ticks), 1));
    row("payload up, B/s a client", &|run| {
        mean(&over(run, |peer| Some(peer.payload_bytes_per_s.up? as f64)), 0)
    });
    row("payload down, B/s a client", &|run| {
        mean(&over(run, |peer| Some(peer.payload_bytes_per_s.down? as f64)), 0)
    });
    row("seen hits confirmed", &|run| {
        share(run.report.shots.seen_hits_confirmed, run.report.shots.seen_hits)
    });
    row("seen dodges confirmed", &|run| {
        share(run.report.shots.seen_dodges_confirmed, run.report.shots.seen_dodges)
    });
    row("hits unseen", &|run| {
        share(
            run.report.shots.unseen_hits,
            Some(run.report.shots.by_range.iter().map(|band| band.hits).sum()),
        )
    });
    row("steps a tick, a client", &|run| {
        mean(&over(run, |peer| Some(peer.steps? as f64 / f64::from(run.report.ticks))), 2)
    });
    let first = results.runs.first().map_or(1.0, |run| run.seconds);
    row("CPU, against the first", &|run| Some(format!("{:.2}", run.seconds / first)));

    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let line = |row: &Vec<String>| {
        let cells =
            row.iter().enumerate().skip(1).map(|(i, cell)| format!("  {cell:>0$}", width(i)));
        format!("{:<1$}{2}", row[0], width(0), cells.collect::<String>())
    };
    let finding = |run: &ComparedMatch<'_>| {
        let (vary, value) = (printable(results.vary), printable(run.value));
        Some(format!("\nWith {vary}={value}: {}", run.report.desync.as_ref()?))
    };
    let findings = results.runs.iter().filter_map(finding);
    rows.iter().map(line).chain(findings).collect::<Vec<_>>().join("\n")
}
