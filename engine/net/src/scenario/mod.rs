//! Describes a simulated match, and simulates the links and clocks that it asks for.
//!
//! The lab plays a whole [`Scenario`], and `udp` can add one's network to a real connection.
//! Of all this only `Scenario` is a part of the API, as `lab` exports it.

#[cfg(feature = "udp")]
mod conditioner;
mod file;
mod link;
mod options;
mod p2p;
mod plan;

use std::fmt;
use std::num::NonZeroU32;
use std::time::Duration;

#[cfg(feature = "udp")]
pub(crate) use conditioner::LinkConditioner;
pub use link::{DriftingClock, InFlight, SimulatedLink};
pub use options::{MatchOption, OPTIONS};
pub use plan::{ClientPlan, Exit, Fault, Span};
use plan::{Line, MAX_SECONDS, Parsed, quoted};

use crate::net::{BulletDrawing, MatchError, Prediction, QueuePolicy, Redundancy, Settings};
use crate::ranges::{BANDWIDTH, INPUT_DELAY, MAX_REWIND, MAX_SPECTATORS, SNAPSHOT_RATE, TICK_RATE};
use crate::replay::{Diagnostics, Mode, Peer};
use crate::schema::Schema;
use crate::setting::EVIDENCE_SECONDS;
use crate::sim::{Favor, PlayerId};

const MAX_PLAYERS: u8 = 64;

/// Who plays, for how long, over what network and by which netcode.
///
/// Options have the same names and values in code, in flags and in TOML files.
/// The default is 8 players for a minute on a perfect link.
///
/// ```
/// # mod retick { pub use {retick_net::{scenario as lab, *}, retick_record::internal::*}; }
/// use retick::lab::Scenario;
///
/// let scenario = Scenario::default().with("rtt", 100)?.with("queue", "fifo")?;
/// assert_eq!(scenario, "rtt = 100\nqueue = 'fifo'".parse()?);
/// # Ok::<(), retick::net::MatchError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Scenario {
    mode: Mode,
    players: Option<u8>,
    length: Duration,
    seed: u64,
    favor: Favor,
    settings: Settings,
    /// For every line, except that its outages are player 0's alone.
    line: Line,
    drift_percent: f64,
    input_delay: Option<u32>,
    spectators: u8,
    #[doc(hidden)]
    pub server_stalls: Vec<Span>,
    clients: Vec<ClientPlan>,
    #[doc(hidden)]
    pub faults: Vec<Fault>,
    diagnostics: Diagnostics,
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            mode: Mode::Server,
            players: None,
            length: Duration::from_secs(60),
            seed: 1,
            favor: Favor::Shooter,
            settings: Settings::default(),
            line: Line::default(),
            drift_percent: 0.0,
            input_delay: None,
            spectators: 0,
            server_stalls: Vec::new(),
            clients: Vec::new(),
            faults: Vec::new(),
            diagnostics: Diagnostics::default(),
        }
    }
}

fn bad_option(option: &str, problem: impl fmt::Display) -> MatchError {
    MatchError::Setting(format!("{} {problem}", quoted(option)))
}

/// Names match in any letter case, and with `_` for `-`.
fn canonical(name: &str) -> String {
    name.trim().to_ascii_lowercase().replace('_', "-")
}

fn one_of<T: Copy>(text: &str, choices: &[(&str, T)]) -> Parsed<T> {
    let found = choices.iter().find(|(name, _)| *name == canonical(text));
    found.map(|(_, value)| *value).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        format!("must be one of {}, not {}", names.join(", "), quoted(text))
    })
}

fn switch(text: &str) -> Parsed<bool> {
    one_of(text, &[("on", true), ("off", false), ("true", true), ("false", false)])
}

impl Scenario {
    /// Sets an option. One of the network replaces what a file said for single clients, too.
    ///
    /// # Errors
    /// If there is no such option, or the value is out of its range. The scenario is then unchanged.
    pub fn set(&mut self, option: &str, value: impl fmt::Display) -> Result<(), MatchError> {
        let (name, mut changed) = (canonical(option), self.clone());
        if OPTIONS.iter().all(|known| known.name != name) {
            let names: Vec<_> = OPTIONS.iter().map(|known| known.name).collect();
            let problem = format!("is not an option; those are {}", names.join(", "));
            return Err(bad_option(option, problem));
        }
        changed.assign(&name, &value.to_string()).map_err(|e| bad_option(&name, e))?;
        changed.settings.validate().map_err(|bad| bad_option(bad.name, bad.problem))?;
        *self = changed;
        Ok(())
    }

    /// The scenario with one more option [set](Scenario::set).
    ///
    /// # Errors
    /// As for [`Scenario::set`].
    pub fn with(mut self, option: &str, value: impl fmt::Display) -> Result<Self, MatchError> {
        self.set(option, value).map(|()| self)
    }

    fn assign(&mut self, name: &str, text: &str) -> Parsed<()> {
        let settings = &mut self.settings;
        match name {
            "mode" => self.mode = one_of(text, &[("server", Mode::Server), ("p2p", Mode::P2p)])?,
            "players" => self.players = Some(plan::whole(text, 1..=MAX_PLAYERS)?),
            "seconds" => {
                self.length =
                    Duration::from_secs_f64(plan::number(text, 0.1..=MAX_SECONDS, "seconds")?);
            }
            "seed" => self.seed = plan::whole(text, 0..=u64::MAX)?,
            "tick-rate" => settings.tick_rate = plan::whole(text, TICK_RATE)?,
            "snapshot-rate" => settings.snapshot_rate = plan::whole(text, SNAPSHOT_RATE)?,
            "bandwidth" => settings.bandwidth = plan::whole(text, BANDWIDTH)?,
            "evidence" => settings.evidence_seconds = plan::whole(text, EVIDENCE_SECONDS)?,
            "server-stall" => self.server_stalls = Span::list(text)?,
            "queue" => settings.queue = one_of(text, QueuePolicy::NAMED)?,
            "redundancy" if canonical(text) == "unacked" => {
                settings.redundancy = Redundancy::Unacked
            }
            "redundancy" => {
                let refuse = |_| format!("must be one of unacked, 0 to 63, not {}", quoted(text));
                settings.redundancy = Redundancy::Fixed(text.trim().parse().map_err(refuse)?);
            }
            "predict" => settings.predict = one_of(text, Prediction::NAMED)?,
            "lag-comp" => settings.lag_comp = switch(text)?,
            "checkpoints" => self.diagnostics.checkpoints = switch(text)?,
            "heavy" => self.diagnostics.heavy = NonZeroU32::new(plan::whole(text, 0..=1_000_000)?),
            "max-rewind" => {
                settings.max_rewind = plan::millis(text, MAX_REWIND.as_millis() as f64)?
            }
            "favor" => {
                let choices = [("shooter", Favor::Shooter), ("defender", Favor::Defender)];
                self.favor = one_of(text, &choices)?;
            }
            "enemy-bullets" => settings.enemy_bullets = one_of(text, BulletDrawing::NAMED)?,
            "input-delay" => self.input_delay = Some(plan::whole(text, INPUT_DELAY)?),
            "spectators" => self.spectators = plan::whole(text, 0..=MAX_SPECTATORS)?,
            "fault" => self.faults = Fault::list(text)?,
            "drift" => {
                self.drift_percent = plan::drift(text)?;
                self.clients.iter_mut().for_each(|client| client.drift_percent = None);
            }
            _ => {
                self.line.set(name, Some(text)).transpose()?;
                for client in self.clients.iter_mut().filter(|c| name != "outage" || c.slot == 0) {
                    client.up.set(name, None);
                    client.down.set(name, None);
                }
            }
        }
        Ok(())
    }

    /// How the machines keep in step.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// How many slots are played.
    pub fn players(&self) -> u8 {
        self.players.unwrap_or(if self.mode == Mode::P2p { 2 } else { 8 })
    }

    /// How many ticks are played.
    pub fn ticks(&self) -> u32 {
        self.settings.ticks(self.length + Duration::from_micros(1))
    }

    /// What decides the network's luck. Seed the pilots from it too.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// Whose view of a shield counts. It is a rule of the game, so pass it on to yours.
    pub fn favor(&self) -> Favor {
        self.favor
    }

    /// The netcode's settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// What each machine does besides recording.
    #[doc(hidden)]
    pub fn diagnostics(&self) -> Diagnostics {
        self.diagnostics
    }

    /// Every client's plan, with nothing left to inherit, by slot and then by time.
    #[doc(hidden)]
    pub fn client_plans(&self) -> Vec<ClientPlan> {
        let unplanned =
            (0..self.players()).filter(|&slot| self.clients.iter().all(|c| c.slot != slot));
        let mut plans = self.clients.clone();
        plans.extend(unplanned.map(|slot| ClientPlan { slot, ..ClientPlan::default() }));
        plans.sort_by_key(|plan| (plan.slot, plan.join));
        for plan in &mut plans {
            let outages = self.line.outages.clone().filter(|_| plan.slot == 0);
            let line = Line { outages, ..self.line.clone() };
            (plan.up, plan.down) = (plan.up.or(&line), plan.down.or(&line));
            plan.drift_percent.get_or_insert(self.drift_percent);
        }
        plans
    }

    /// Checks what no single option can: that they fit each other and the game's state.
    #[doc(hidden)]
    pub fn check(&self, state: &Schema) -> Result<(), MatchError> {
        self.check_mode()?;
        let (players, plans) = (self.players(), self.client_plans());
        if let Some(plan) = plans.iter().find(|plan| plan.slot >= players) {
            let problem = format!("is {players}, so there is no player {}", plan.slot);
            return Err(bad_option("players", problem));
        }
        self.check_times(&plans)?;
        for [first, second] in plans.array_windows().filter(|[a, b]| a.slot == b.slot) {
            let free = first.exit.map(|(at, exit)| match exit {
                Exit::Leave => at,
                Exit::Vanish => at + self.settings.timeout + Duration::from_secs(3),
            });
            if free.is_none_or(|free| second.join < free) {
                return Err(MatchError::Setting(format!(
                    "two clients are player {} at once; a slot is free when its client leaves, \
                     or 13 seconds after it vanishes",
                    first.slot
                )));
            }
        }
        self.faults.iter().try_for_each(|fault| {
            let is_planned = |player: PlayerId| {
                plans.iter().filter(|s| s.slot == player.slot()).count()
                    > usize::from(player.generation())
            };
            let exists = match (self.mode, fault.peer) {
                (Mode::Server, Peer::Server) => true,
                (Mode::Server, Peer::Client(player)) => is_planned(player),
                (Mode::P2p, Peer::P2p(slot)) => slot < players,
                (Mode::P2p, Peer::Spectator(number)) => number < self.spectators,
                _ => false,
            };
            let problem = match () {
                () if !exists => format!("this match has no {}", fault.peer),
                () if fault.tick.0 > self.ticks() => format!("the last tick is {}", self.ticks()),
                () if !state.may_nudge(&fault.path) => {
                    format!("`{}` is no number or boolean of the state, or is an id", fault.path)
                }
                () => return Ok(()),
            };
            Err(bad_option("fault", format!("{fault} can never fire: {problem}")))
        })
    }

    /// Refuses what would happen only after the end, and so be ignored.
    fn check_times(&self, plans: &[ClientPlan]) -> Result<(), MatchError> {
        let starts = |name, spans: &[Span]| {
            spans.iter().map(|span| (name, span.start())).collect::<Vec<_>>()
        };
        let mut times = starts("server-stall", &self.server_stalls);
        for plan in plans {
            let outages = [&plan.up, &plan.down].into_iter().flat_map(|line| &line.outages);
            times.extend(outages.flat_map(|spans| starts("outage", spans)));
            times.extend(starts("stall", &plan.stalls).into_iter().chain([("join", plan.join)]));
            let name_of = |exit: Exit| if exit == Exit::Leave { "leave" } else { "vanish" };
            times.extend(plan.exit.map(|(at, exit)| (name_of(exit), at)));
        }
        let Some((name, at)) = times.into_iter().find(|&(_, at)| at > self.length) else {
            return Ok(());
        };
        let [at, end] = [at, self.length].map(|time| time.as_secs_f64());
        Err(bad_option(name, format!("is at second {at}, but the match ends at second {end}")))
    }

    /// The network as a replay's header shows it. Faults are left for the analysis to find.
    #[doc(hidden)]
    pub fn describe(&self) -> Vec<(String, String)> {
        let ms =
            |time: Option<Duration>, times| (time.unwrap_or_default() * times).as_secs_f64() * 1e3;
        let mut described = vec![
            ("seed", self.seed.to_string()),
            ("rtt", ms(self.line.delay, 2).to_string()),
            ("jitter", ms(self.line.jitter, 1).to_string()),
            ("loss", self.line.loss_percent.unwrap_or(0.0).to_string()),
            ("duplicate", self.line.duplicate_percent.unwrap_or(0.0).to_string()),
            ("drift", self.drift_percent.to_string()),
        ];
        described
            .extend(self.line.outages.iter().flatten().take(1).map(|o| ("outage", o.to_string())));
        let short = |value: String| format!("{value:.40}");
        described.into_iter().map(|(name, value)| (name.to_owned(), short(value))).collect()
    }
}
