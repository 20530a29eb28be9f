//! What a replay says once, before its ticks.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, OS};
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Diagnostics, Peer};
use crate::scene::Scene;
use crate::schema::{Flat, Hints, Schema, SchemaError, Value};
use crate::sim::{Model, PlayerId, Simulation};

/// The longest name of a game, a player or a setting, and the longest setting, in bytes.
pub(super) const MAX_TEXT_BYTES: usize = 256;
const MAX_TICK_RATE: u32 = 1000;

/// Tells the files of one match from those of another. It prints as 16 hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct MatchId(pub u64);

impl fmt::Display for MatchId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl TryFrom<String> for MatchId {
    type Error = std::num::ParseIntError;

    fn try_from(digits: String) -> Result<Self, Self::Error> {
        u64::from_str_radix(&digits, 16).map(Self)
    }
}

impl From<MatchId> for String {
    fn from(id: MatchId) -> Self {
        id.to_string()
    }
}

/// How the machines of a match kept in step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// An authoritative server and predicting clients.
    #[default]
    Server,
    /// Peers that exchange inputs and roll back.
    P2p,
}

impl Mode {
    /// The machine that `player` plays on.
    pub const fn machine_of(self, player: PlayerId) -> Peer {
        match self {
            Self::Server => Peer::Client(player),
            Self::P2p => Peer::P2p(player.slot()),
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Server => "server",
            Self::P2p => "p2p",
        })
    }
}

/// All that is needed to read one machine's timeline without the game's code.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    /// The game's [id](Simulation::ID).
    pub game: String,
    /// The [version](Simulation::VERSION) of its simulation.
    pub simulation_version: u32,
    /// The same on every machine of the match.
    pub match_id: MatchId,
    /// The machine that recorded this.
    pub peer: Peer,
    /// Ticks a second, from 1 to 1,000.
    pub tick_rate: u32,
    /// When the recording began, in seconds since 1970. A match on virtual time has no date.
    #[serde(default)]
    pub started: Option<u64>,
    /// How the match was set up, for people to read.
    #[serde(default)]
    pub settings: BTreeMap<String, String>,
    /// Whether this is a copy for sharing: one timeline, without network diagnostics.
    #[serde(default)]
    pub shared: bool,
    /// Whether its private fields were emptied when it was shared.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub blanked: bool,
    /// Whether messages that its steps were given were left out when it was shared.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lacks_messages: bool,
    /// The fingerprint of the recording that it was recovered from, by which findings know it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub copy_of: Option<u64>,
    /// The game's own name for its build, such as a commit's hash.
    #[serde(default)]
    pub build: Option<String>,
    /// The processor and system that it ran on, such as `x86_64-linux`.
    #[serde(default)]
    pub target: Option<String>,
    /// `debug` if it was built with debug assertions, and else `release`.
    #[serde(default)]
    pub profile: Option<String>,
    /// Whether it was made from a log, which says nothing of saves and loads.
    #[serde(default)]
    pub imported: bool,
    /// Whether it was cut from a longer recording on purpose.
    #[serde(default)]
    pub clip: bool,
    /// Whether it holds only the seconds that the machine sent to another as [evidence](super::Evidence).
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub evidence: bool,
    /// The slots of further players on this machine, besides the one that it is named after.
    #[serde(default)]
    pub local_players: Vec<u8>,
    /// What the machine does besides recording. Set it before the header goes to a writer.
    #[serde(default, skip_serializing_if = "Diagnostics::is_off")]
    pub diagnostics: Diagnostics,
    /// Describes states.
    pub state: Schema,
    /// Describes inputs.
    pub input: Schema,
    /// Describes events.
    pub event: Schema,
    /// How to draw a state.
    pub scene: Option<Scene>,
    #[doc(hidden)]
    pub rules: Option<(Schema, Flat)>,
}

impl Header {
    /// The header for `peer`'s recording of `game`.
    ///
    /// # Errors
    /// If one of the game's types, or a hint, cannot be described.
    pub fn new<G: Simulation>(
        game: impl Into<std::sync::Arc<G>>,
        match_id: MatchId,
        peer: Peer,
        tick_rate: u32,
    ) -> Result<Self, SchemaError> {
        Self::of(&Model::new(game.into())?, match_id, peer, tick_rate)
    }

    #[doc(hidden)]
    pub fn of<G: Simulation>(
        model: &Model<G>,
        match_id: MatchId,
        peer: Peer,
        tick_rate: u32,
    ) -> Result<Self, SchemaError> {
        let rules = Schema::of_restorable::<G>(&Hints::new())?;
        let values = rules.check_round_trip(&*model.game)?;
        let schemas = [&model.state, &model.input, &model.event].map(Schema::clone);
        let scene = model.game.scene();
        let check = |it: &Scene| it.check(&model.state).and(it.check_events(&model.event));
        if let Some(Err(error)) = scene.as_ref().map(check) {
            tracing::warn!("{error}");
        }
        Ok(Self {
            simulation_version: G::VERSION,
            scene,
            rules: Some((rules, values)),
            ..Self::bare(G::ID, match_id, peer, tick_rate, schemas)
        })
    }

    /// A header of this build's platform, with nothing that is optional.
    pub(crate) fn bare(
        game: &str,
        match_id: MatchId,
        peer: Peer,
        tick_rate: u32,
        [state, input, event]: [Schema; 3],
    ) -> Self {
        let system = if OS.is_empty() { "unknown" } else { OS };
        Self {
            game: game.to_owned(),
            simulation_version: 0,
            match_id,
            peer,
            tick_rate,
            started: None,
            settings: BTreeMap::new(),
            shared: false,
            blanked: false,
            lacks_messages: false,
            copy_of: None,
            build: None,
            target: Some(format!("{ARCH}-{system}")),
            profile: Some(if cfg!(debug_assertions) { "debug" } else { "release" }.to_owned()),
            imported: false,
            clip: false,
            evidence: false,
            local_players: Vec::new(),
            diagnostics: Diagnostics::default(),
            state,
            input,
            event,
            scene: None,
            rules: None,
        }
    }

    /// Whether the engine ran the steps itself. Then it knows what each started from, and the
    /// game can report what touched what.
    #[doc(hidden)]
    pub fn is_of_simulation(&self) -> bool {
        self.rules.as_ref().is_some_and(|(schema, _)| !schema.is_learnt())
    }

    /// The setting by which a replay says that the C library has recorded it.
    pub(crate) const C_LIBRARY: (&str, &str) = ("library", "C");

    /// Whether the game is on the C library.
    #[doc(hidden)]
    pub fn is_from_c(&self) -> bool {
        self.settings.get(Self::C_LIBRARY.0).is_some_and(|library| library == Self::C_LIBRARY.1)
    }

    /// A hash of the game's types and hints. It tells two builds apart when somebody has changed
    /// one and forgotten to raise the version.
    #[doc(hidden)]
    pub fn fingerprint(&self) -> u64 {
        let schemas =
            (self.rules.as_ref().map(|(schema, _)| schema), &self.state, &self.input, &self.event);
        let json = serde_json::to_vec(&schemas).expect("a header is stored as JSON");
        xxhash_rust::xxh3::xxh3_64(&json)
    }

    /// How the machines kept in step.
    #[doc(hidden)]
    pub fn mode(&self) -> Mode {
        match self.peer {
            Peer::Server | Peer::Client(_) => Mode::Server,
            Peer::P2p(_) | Peer::Spectator(_) => Mode::P2p,
        }
    }

    /// The rules and map that this machine played by, if it recorded them.
    pub fn rules(&self) -> Option<Value> {
        self.rules.as_ref().map(|(schema, rules)| schema.value(rules))
    }

    /// The writer checks this too, so that it never writes what cannot be read.
    #[doc(hidden)]
    pub fn validate(&self) -> Result<(), String> {
        if !(1..=MAX_TICK_RATE).contains(&self.tick_rate) {
            return Err(format!("the tick rate must be from 1 to {MAX_TICK_RATE}"));
        }
        let settings = self.settings.iter().flat_map(|(name, value)| [name, value]);
        let names = [&self.build, &self.target, &self.profile].into_iter().flatten();
        if settings.chain(names).chain([&self.game]).any(|text| text.len() > MAX_TEXT_BYTES) {
            return Err(format!(
                "a name, a build's id or a setting may have {MAX_TEXT_BYTES} bytes"
            ));
        }
        match &self.rules {
            Some((schema, rules)) => schema.check(rules.words()).map_err(|e| e.to_string()),
            None => Ok(()),
        }
    }
}
