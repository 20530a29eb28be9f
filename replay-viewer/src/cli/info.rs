//! `retick info`.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use retick::cli::{Status, progress};
use retick::internal::analysis::{self, Census, Checked, Desync, Holdings, Incident};
use retick::internal::replay::{Gap, Loss, MatchId, Mode, Peer, Replay, ReplayError, Timeline};
use retick::schema::printable;
use retick::{PlayerId, Tick};
use serde::Serialize;

use super::{Outcome, open, print_result};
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
        print_result(&Facts::read(&replay)?, self.json)?;
        Ok(Status::Success)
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
    gaps: Vec<Gap>,
    incidents: Vec<Incident>,
    /// Beside a server's file, this lacks the messages and source files in the clients'.
    holds: Holdings,
    checked: Checked,
    /// The steps that did not reproduce when they were run again.
    diagnosed: Vec<Desync>,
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
    build: Option<String>,
    target: Option<String>,
    profile: Option<String>,
    #[serde(skip)]
    is_finished: bool,
}

impl<'a> Facts<'a> {
    fn read(replay: &'a Replay) -> Result<Self, ReplayError> {
        let chunks = replay.timelines().iter().map(|timeline| timeline.chunk_ticks().len());
        let bar = progress("Reading", Some(chunks.sum()));
        let (mut names, mut census) = (Names::default(), Census::new(replay));
        let mut holds = Holdings::of_findings(replay);
        let peer = |timeline: &Timeline| {
            let (mut steps, mut snapshots, mut newest) = (0, 0, None);
            // Outlines are many times quicker, and a server's file has what its clients have in common.
            let is_whole = !timeline.header().imported
                && (timeline.peer() == Peer::Server || replay.timeline(Peer::Server).is_none());
            let chunks: Box<dyn Iterator<Item = _>> =
                if is_whole { Box::new(timeline.chunks()) } else { Box::new(timeline.outlines()) };
            for chunk in chunks {
                let chunk = chunk?;
                holds.add(timeline.header(), &chunk);
                chunk.names.iter().for_each(|name| names.learn(name));
                census.add(timeline.peer(), &chunk);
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
                build: timeline.header().build.clone(),
                target: timeline.header().target.clone(),
                profile: timeline.header().profile.clone(),
                is_finished: timeline.is_complete(),
            })
        };
        let mut peers: Vec<_> =
            replay.timelines().iter().map(peer).collect::<Result<_, ReplayError>>()?;
        let gaps = census.gaps();
        for peer in &mut peers {
            // A machine that timed out has still recorded all that it did.
            peer.complete &=
                gaps.iter().all(|gap| gap.peer != peer.name || gap.why == Loss::TimedOut);
        }
        let name = |(player, name): (PlayerId, &str)| NameFacts {
            player: player.to_string(),
            name: name.to_owned(),
        };
        let header = replay.header();
        let (ticks, diagnosed) = (replay.tick_count(), analysis::diagnosed(replay)?);
        Ok(Self {
            game: &header.game,
            simulation_version: header.simulation_version,
            format_version: replay.timelines()[0].format_version(),
            match_id: header.match_id,
            mode: header.mode(),
            started: header.started,
            tick_rate: header.tick_rate,
            ticks,
            seconds: f64::from(ticks) / f64::from(header.tick_rate),
            bytes: analysis::size_of_files(replay),
            complete: peers.iter().all(|peer| peer.complete),
            shared: header.shared,
            settings: &header.settings,
            peers,
            names: names.all().map(name).collect(),
            gaps,
            incidents: census.incidents(),
            holds,
            checked: if diagnosed.is_some() { Checked::Code } else { Checked::Files },
            diagnosed: diagnosed.unwrap_or_default(),
        })
    }
}

impl fmt::Display for Facts<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { simulation_version, format_version, match_id, mode, ticks, tick_rate, .. } =
            self;
        let mut row = |label: &str, text: &dyn fmt::Display| writeln!(f, "{label:<9} {text}");
        row("game", &format!("{}, simulation version {simulation_version}", printable(self.game)))?;
        let copy = if self.shared { ", a shared copy" } else { "" };
        row("format", &format!("{format_version}{copy}"))?;
        row("match", &format!("{match_id}, {mode} mode"))?;
        self.started.iter().try_for_each(|&started| row("started", &words::date(started)))?;
        let length = words::clock(self.seconds);
        row("length", &format!("{length}, {ticks} ticks at {tick_rate} a second"))?;
        let state = match self.peers.iter().all(|peer| peer.is_finished) {
            false => "cut off",
            true if self.gaps.is_empty() => "complete",
            true => "incomplete",
        };
        row("size", &format!("{}, {state}", words::bytes(self.bytes)))?;
        self.gaps.iter().try_for_each(|gap| row("missing", gap))?;
        self.incidents.iter().try_for_each(|incident| row("incident", incident))?;
        if self.checked == Checked::Code && self.diagnosed.is_empty() {
            row("diagnosed", &"the steps that were run again reproduce")?;
        }
        self.diagnosed.iter().try_for_each(|desync| row("diagnosed", desync))?;
        match self.holds.is_empty() {
            true => row("holds", &"states, inputs and events"),
            false => row("holds", &format!("states, inputs and events, with {}", self.holds)),
        }?;
        if self.peers.len() > 1 && self.peers[0].name == Peer::Server {
            row("", &"a client's file also has the messages that it was sent")?;
        }
        let mut builds = BTreeMap::<_, Vec<_>>::new();
        for peer in &self.peers {
            let parts = [&peer.build, &peer.target, &peer.profile].into_iter().flatten();
            let parts: Vec<_> = parts.map(|part| printable(part)).collect();
            builds.entry(parts.join(", ")).or_default().push(peer.name.to_string());
        }
        for (build, peers) in builds.iter().filter(|(build, _)| !build.is_empty()) {
            let peers = if builds.len() == 1 { "every machine".into() } else { peers.join(", ") };
            row("build", &format!("{build} on {peers}"))?;
        }
        if !self.settings.is_empty() {
            let settings: Vec<_> = self.settings.iter().map(|(k, v)| format!("{k}={v}")).collect();
            row("settings", &printable(&settings.join(" ")))?;
        }
        for NameFacts { player, name } in &self.names {
            row(&format!("player {player}"), name)?;
        }
        write!(f, "\n{:<11}{:>16}{:>9}{:>11}  file", "peer", "ticks", "steps", "snapshots")?;
        self.peers.iter().try_for_each(|peer| {
            let PeerFacts { name, file, steps, snapshots, .. } = peer;
            let ticks = peer.first_tick.zip(peer.last_tick);
            let ticks = ticks.map_or("-".to_owned(), |(first, last)| format!("{first} to {last}"));
            let cut = if peer.is_finished { "" } else { " (cut off)" };
            write!(f, "\n{name:<11}{ticks:>16}{steps:>9}{snapshots:>11}  {file}{cut}")
        })
    }
}
