//! `retick info`.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use retick::replay::{FORMAT_VERSION, MatchId, Mode, Peer, Replay, ReplayError, Timeline};
use retick::schema::printable;
use retick::{PlayerId, Tick};
use serde::Serialize;

use super::output::{self, Status};
use super::{Outcome, open};
use crate::model::library::size_of;
use crate::model::names::Names;
use crate::words;

#[derive(clap::Args)]
pub(super) struct Info {
    /// The replays of one match
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Info {
    pub(super) fn run(self) -> Outcome {
        let replay = open(&self.paths)?;
        output::result(&Facts::read(&replay)?, self.json)?;
        Ok(Status::Well)
    }
}

#[derive(Serialize)]
struct Facts<'a> {
    game: &'a str,
    simulation_version: u32,
    format_version: u16,
    match_id: MatchId,
    mode: Mode,
    started: Option<u64>,
    tick_rate: u32,
    ticks: u32,
    seconds: f64,
    bytes: u64,
    complete: bool,
    shared: bool,
    settings: &'a BTreeMap<String, String>,
    peers: Vec<PeerFacts>,
    names: Vec<NameFacts>,
}

#[derive(Serialize)]
struct NameFacts {
    /// As it prints, such as `3`, or `3.1` for the slot's second user.
    player: String,
    name: String,
}

#[derive(Serialize)]
struct PeerFacts {
    name: Peer,
    file: String,
    first_tick: Option<Tick>,
    last_tick: Option<Tick>,
    steps: usize,
    snapshots: usize,
    complete: bool,
}

impl<'a> Facts<'a> {
    /// Reads every chunk, so that damage anywhere shows.
    fn read(replay: &'a Replay) -> Result<Self, ReplayError> {
        let chunks = replay.timelines().iter().map(|timeline| timeline.chunk_ticks().len());
        let bar = output::progress("Checking", Some(chunks.sum()));
        let mut names = Names::default();
        let peer = |timeline: &Timeline| {
            let (mut steps, mut snapshots, mut newest) = (0, 0, None);
            for chunk in timeline.chunks() {
                let chunk = chunk?;
                names.learn_from(&chunk);
                steps += chunk.versions.len();
                snapshots += chunk.snapshots.iter().filter(|s| Some(s.tick) > newest).count();
                newest = newest.max(chunk.snapshots.last().map(|snapshot| snapshot.tick));
                bar.inc(1);
            }
            Ok(PeerFacts {
                name: timeline.peer(),
                file: words::path(timeline.path()),
                first_tick: timeline.ticks().map(|ticks| *ticks.start()),
                last_tick: timeline.ticks().map(|ticks| *ticks.end()),
                steps,
                snapshots,
                complete: timeline.is_complete(),
            })
        };
        let peers = replay.timelines().iter().map(peer).collect::<Result<_, ReplayError>>()?;
        let name = |(player, name): (PlayerId, &str)| NameFacts {
            player: player.to_string(),
            name: name.to_owned(),
        };
        let header = replay.header();
        let ticks = replay.ticks().map_or(0, |ticks| ticks.end().since(*ticks.start()));
        Ok(Self {
            game: &header.game,
            simulation_version: header.simulation_version,
            format_version: FORMAT_VERSION,
            match_id: header.match_id,
            mode: header.mode(),
            started: header.started,
            tick_rate: header.tick_rate,
            ticks,
            seconds: f64::from(ticks) / f64::from(header.tick_rate),
            bytes: size_of(replay),
            complete: replay.timelines().iter().all(Timeline::is_complete),
            shared: header.shared,
            settings: &header.settings,
            peers,
            names: names.all().map(name).collect(),
        })
    }
}

impl fmt::Display for Facts<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { simulation_version, format_version, match_id, mode, ticks, tick_rate, .. } =
            self;
        writeln!(f, "game      {}, simulation version {simulation_version}", printable(self.game))?;
        writeln!(
            f,
            "format    {format_version}{}",
            if self.shared { ", a shared copy" } else { "" }
        )?;
        writeln!(f, "match     {match_id}, {mode} mode")?;
        if let Some(started) = self.started {
            writeln!(f, "started   {}", words::date(started))?;
        }
        let length = words::clock(self.seconds);
        writeln!(f, "length    {length}, {ticks} ticks at {tick_rate} a second")?;
        let state = |is_complete| if is_complete { "complete" } else { "cut off" };
        writeln!(f, "size      {}, {}", words::bytes(self.bytes), state(self.complete))?;
        if !self.settings.is_empty() {
            let settings: Vec<_> = self.settings.iter().map(|(k, v)| format!("{k}={v}")).collect();
            writeln!(f, "settings  {}", printable(&settings.join(" ")))?;
        }
        for NameFacts { player, name } in &self.names {
            writeln!(f, "player {player:<2} {name}")?;
        }
        write!(f, "\n{:<11}{:>16}{:>9}{:>11}  file", "peer", "ticks", "steps", "snapshots")?;
        self.peers.iter().try_for_each(|peer| {
            let PeerFacts { name, file, steps, snapshots, .. } = peer;
            let ticks = peer.first_tick.zip(peer.last_tick);
            let ticks = ticks.map_or("-".to_owned(), |(first, last)| format!("{first} to {last}"));
            let cut = if peer.complete { "" } else { " (cut off)" };
            write!(f, "\n{name:<11}{ticks:>16}{steps:>9}{snapshots:>11}  {file}{cut}")
        })
    }
}
