//! The flags of live play. Those of the match and the link are a scenario's, by the same names.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;

use super::Destination;
use crate::cli::flags::{FlagGroup, Options};
use crate::internal::replay::{Name, shown};
use crate::net::MatchError;
use crate::udp::Connector;

const MAX_SECONDS: f64 = 366.0 * 86_400.0;

#[derive(clap::Args)]
pub(super) struct SessionFlags {
    /// Where the replay goes. By default a folder of its own in $RETICK_REPLAYS, or else in the data folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Stop after so long. By default play goes on until it is closed
    #[arg(long, value_name = "S", value_parser = seconds)]
    pub(super) seconds: Option<Duration>,
    #[command(flatten)]
    diagnostics: Options<DiagnosticOptions>,
}

#[derive(clap::Args)]
pub(super) struct PlayerFlags {
    /// What the others and the replays call you, in up to 64 bytes
    #[arg(long, value_parser = name, default_value = "", hide_default_value = true)]
    pub(super) name: String,
    /// Let a bot take your seat, without a window
    #[arg(long)]
    pub(super) bot: bool,
    #[command(flatten)]
    pub(super) script: ScriptedActions,
}

/// What a player would do with a key, for a bot or a script.
#[derive(Clone, clap::Args)]
pub(super) struct ScriptedActions {
    /// Say this in the server's chat on joining
    #[arg(long, value_name = "TEXT")]
    pub(super) say: Vec<String>,
    /// Report after so many seconds that something felt wrong
    #[arg(long, value_name = "S", value_parser = seconds)]
    pub(super) report_at: Option<Duration>,
}

/// An address with a port, or a host's name with one. Of a name's addresses IPv4 goes first, so
/// that `localhost` finds a server on the default address.
pub(super) fn resolve(text: &str) -> Result<SocketAddr, String> {
    let expected = "expected HOST:PORT, such as 127.0.0.1:7420 or [::1]:7420";
    let addresses = text.to_socket_addrs().map_err(|error| format!("{expected} ({error})"))?;
    addresses.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| expected.to_owned())
}

fn name(text: &str) -> Result<String, String> {
    match text.trim() {
        name if name.len() <= Name::MAX_BYTES => Ok(name.to_owned()),
        name => Err(format!("it has {} bytes, and may have {}", name.len(), Name::MAX_BYTES)),
    }
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.trim().parse().ok().filter(|seconds| (0.1..=MAX_SECONDS).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or_else(|| "must be from 0.1 seconds to a year".into())
}

/// Where matches are recorded, a folder for each: `RETICK_REPLAYS` if that is
/// set, or else `retick/replays` in the platform's data folder.
pub fn library_folder() -> Option<PathBuf> {
    let chosen = std::env::var_os("RETICK_REPLAYS").filter(|folder| !folder.is_empty());
    let usual = || directories::ProjectDirs::from("", "", "retick");
    chosen.map(PathBuf::from).or_else(|| Some(usual()?.data_dir().join("replays")))
}

impl SessionFlags {
    /// A folder that was asked for must be usable.
    pub(super) fn destination(&self) -> anyhow::Result<Destination> {
        let diagnostics = self.diagnostics.scenario()?.diagnostics();
        if let Some(out) = &self.out {
            let trial = std::fs::create_dir_all(out).and_then(|()| tempfile::tempfile_in(out));
            trial.with_context(|| format!("cannot write replays to {}", shown(out)))?;
        }
        let folder = self.out.clone().or_else(library_folder);
        let folder = folder.unwrap_or_else(|| std::env::temp_dir().join("retick-replays"));
        Ok(Destination { folder, is_library: self.out.is_none(), diagnostics })
    }
}

/// What each machine decides.
struct DiagnosticOptions;

impl FlagGroup for DiagnosticOptions {
    const HEADING: &'static str = "To narrow a desync down";
    const OPTIONS: Option<&'static [&'static str]> = Some(&["checkpoints", "heavy"]);
}

/// What a server decides.
pub(super) struct HostOptions;

impl FlagGroup for HostOptions {
    const HEADING: &'static str = "The match";
    const OPTIONS: Option<&'static [&'static str]> = Some(&[
        "players",
        "tick-rate",
        "snapshot-rate",
        "bandwidth",
        "queue",
        "predict",
        "lag-comp",
        "max-rewind",
        "favor",
        "evidence",
    ]);
}

/// What each peer decides.
pub(super) struct PeerOptions;

impl FlagGroup for PeerOptions {
    const HEADING: &'static str = "The match, whose tick rate must be the same for all";
    const OPTIONS: Option<&'static [&'static str]> =
        Some(&["tick-rate", "input-delay", "evidence"]);
}

/// What each client decides.
pub(super) struct LinkOptions;

impl FlagGroup for LinkOptions {
    const HEADING: &'static str = "Your link, on top of the real one";
    const OPTIONS: Option<&'static [&'static str]> = Some(&[
        "rtt",
        "jitter",
        "loss",
        "duplicate",
        "drift",
        "outage",
        "redundancy",
        "enemy-bullets",
    ]);
}

pub(super) type HostFlags = Options<HostOptions>;
pub(super) type PeerFlags = Options<PeerOptions>;
pub(super) type LinkFlags = Options<LinkOptions>;

impl LinkFlags {
    /// Sets on a connector those that were given.
    pub(super) fn apply(&self, connector: Connector) -> Result<Connector, MatchError> {
        let scenario = self.scenario()?;
        Ok(self.given().fold(connector, |connector, name| match name {
            "redundancy" => connector.redundancy(scenario.settings().redundancy),
            "enemy-bullets" => connector.enemy_bullets(scenario.settings().enemy_bullets),
            _ => connector.simulate_link(&scenario),
        }))
    }
}
