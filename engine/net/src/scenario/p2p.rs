//! Adapts a scenario to peers, and refuses the options that its mode cannot use.

use std::time::Duration;

#[cfg(feature = "ggrs")]
use super::plan::{ClientPlan, Line};
use super::{MatchError, Scenario, bad_option};
use crate::net::Settings;
use crate::replay::Mode;

impl Scenario {
    /// Refuses what only the other mode can do, which would otherwise be ignored.
    pub(super) fn check_mode(&self) -> Result<(), MatchError> {
        if self.mode() == Mode::Server {
            return match (self.input_delay, self.spectators) {
                (Some(_), _) => Err(bad_option("input-delay", "is for mode p2p only")),
                (_, 1..) => Err(bad_option("spectators", "is for mode p2p only")),
                (None, 0) => Ok(()),
            };
        }
        if cfg!(not(feature = "ggrs")) {
            return Err(bad_option("mode", "p2p needs retick's `ggrs` feature"));
        }
        if !(2..=4).contains(&self.players()) {
            let problem = format!("must be from 2 to 4 for mode p2p, not {}", self.players());
            return Err(bad_option("players", problem));
        }
        let plans = self.client_plans();
        if let Some(plan) = plans.iter().find(|plan| plan.join > Duration::ZERO) {
            let problem = format!("cannot be for player {}: peers all start together", plan.slot);
            return Err(bad_option("join", problem));
        }
        let defaults: Vec<_> = Settings::default().describe().collect();
        let changed = self.settings.describe().find(|setting| !defaults.contains(setting));
        let stall = (!self.server_stalls.is_empty()).then(|| "server-stall".to_owned());
        match changed.map(|(name, _)| name).or(stall) {
            Some(name) => Err(bad_option(&name, "needs a server, and mode p2p has none")),
            None => Ok(()),
        }
    }

    /// The settings of each peer. It may predict a third of a second.
    #[cfg(feature = "ggrs")]
    #[doc(hidden)]
    pub fn p2p_settings(&self) -> crate::p2p::Settings {
        use crate::p2p::Settings as PeerSettings;

        let Settings { tick_rate, timeout, evidence_seconds, .. } = self.settings;
        let input_delay = self.input_delay.unwrap_or(PeerSettings::default().input_delay);
        let max_prediction = (tick_rate / 3).min(PeerSettings::MAX_PREDICTION);
        PeerSettings { tick_rate, input_delay, max_prediction, timeout, evidence_seconds }
    }

    /// The players by slot, and then the spectators. Drift is measured against
    /// player 0, since peers whose clocks all ran fast would never notice.
    #[cfg(feature = "ggrs")]
    #[doc(hidden)]
    pub fn p2p_plans(&self) -> Vec<ClientPlan> {
        let mut plans = self.client_plans();
        plans[0].drift_percent =
            self.clients.iter().find(|client| client.slot == 0).and_then(|c| c.drift_percent);
        let line = Line { outages: None, ..self.line.clone() };
        let spectator = ClientPlan { up: line.clone(), down: line, ..ClientPlan::default() };
        plans.extend(std::iter::repeat_n(spectator, self.spectators.into()));
        plans
    }
}

#[cfg(feature = "ggrs")]
impl Line {
    /// The way between two peers: in each respect the worse of the sender's and the receiver's.
    pub fn worse(&self, other: &Self) -> Self {
        let more = |a: Option<f64>, b: Option<f64>| a.into_iter().chain(b).reduce(f64::max);
        let outages = self.outages.iter().chain(&other.outages).flatten().copied();
        Self {
            delay: self.delay.max(other.delay),
            jitter: self.jitter.max(other.jitter),
            loss_percent: more(self.loss_percent, other.loss_percent),
            duplicate_percent: more(self.duplicate_percent, other.duplicate_percent),
            outages: Some(outages.collect()),
            heal: self.heal.max(other.heal),
        }
    }
}
