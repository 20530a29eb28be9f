//! A small game, with the bugs that real ones have shipped.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use retick::lab::Lab;
use retick::math::Rng;
use retick::sim::Frame;
use retick::{Entity, Hints, Networked, PlayerId, Simulation, Step, Tick};
use serde::{Deserialize, Serialize};

/// The tick of the harvest, on which most bugs strike.
pub(crate) const HARVEST: u32 = 90;

/// `BONUS` changes a result, as an edit of the code would.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Orchard<const VERSION: u32 = 1, const BONUS: u64 = 0> {
    pub(crate) bug: Option<Bug>,
    pub(crate) stride: i32,
    pub(crate) trees: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Bug {
    HashOrder,
    SkippedField,
    WallClock,
    GlobalCounter,
    /// Wind that only blows where the whole world is simulated.
    ServerOnlyRule,
}

impl<const VERSION: u32, const BONUS: u64> Orchard<VERSION, BONUS> {
    pub(crate) fn with(bug: Option<Bug>) -> Self {
        Self { bug, stride: 2, trees: 40 }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Grove {
    pickers: Vec<Picker>,
    apples: u64,
    #[serde(skip)]
    ripeness: u64,
}

#[derive(Clone, Serialize, Deserialize)]
struct Picker {
    id: PlayerId,
    x: i32,
    /// The apples on the tree as this picker last saw it.
    seen: u64,
}

impl<const VERSION: u32, const BONUS: u64> Simulation for Orchard<VERSION, BONUS> {
    const ID: &'static str = "orchard";
    const VERSION: u32 = VERSION;

    type State = Grove;
    type Input = i8;
    type Event = ();

    fn start(&self) -> Grove {
        Grove { pickers: Vec::new(), apples: self.trees, ripeness: 0 }
    }

    fn step(&self, grove: &mut Grove, step: &mut Step<'_, Self>) {
        let (commands, is_harvest) = (step.commands(), step.tick() == Tick(HARVEST));
        grove.pickers.retain(|picker| !commands.leaves.contains(&picker.id));
        grove.pickers.extend(commands.joins.iter().map(|&id| Picker { id, x: 0, seen: 0 }));
        let has_wind = self.bug != Some(Bug::ServerOnlyRule) || step.simulates(Entity::World);
        for picker in grove.pickers.iter_mut().filter(|picker| step.simulates(picker.id)) {
            for command in commands.of(picker.id) {
                picker.x += i32::from(command.input) * self.stride;
                picker.seen = step.seen(command.view).map_or(0, |seen| seen.from.apples);
            }
            picker.x += i32::from(is_harvest && has_wind);
        }
        retick::checkpoint("walked", &grove.pickers);
        grove.ripeness += 1;
        if is_harvest {
            grove.apples = self.harvest(grove) + BONUS;
        }
        retick::checkpoint("harvested", &grove.apples);
    }

    fn hints() -> Hints {
        Hints::new().entities("pickers")
    }
}

impl<const VERSION: u32, const BONUS: u64> Orchard<VERSION, BONUS> {
    fn harvest(&self, grove: &Grove) -> u64 {
        static PICKED: AtomicU64 = AtomicU64::new(0);
        match self.bug {
            Some(Bug::HashOrder) => {
                let trees: HashSet<_> = (0..self.trees).collect();
                trees.iter().fold(0, |apples, tree| apples.wrapping_mul(41).wrapping_add(*tree))
            }
            Some(Bug::SkippedField) => grove.ripeness,
            Some(Bug::WallClock) => {
                // A coarse clock could give two runs the same time.
                let first = SystemTime::now();
                while SystemTime::now() == first {}
                SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64
            }
            Some(Bug::GlobalCounter) => PICKED.fetch_add(1, Ordering::Relaxed),
            Some(Bug::ServerOnlyRule) | None => 2 * self.trees,
        }
    }
}

impl<const VERSION: u32, const BONUS: u64> Networked for Orchard<VERSION, BONUS> {}

pub(crate) fn lab_of<G: Networked<Input = i8>>(game: G, toml: &str) -> Lab<'static, G> {
    Lab::new(game, &toml.parse().unwrap(), |_, player| {
        let (mut rng, mut way) = (Rng::new(player.slot().into()), 1);
        move |_: &G, _: &Frame<G>| {
            if rng.below(8) == 0 {
                way = -way;
            }
            way
        }
    })
}

pub(crate) fn lab(bug: Option<Bug>, toml: &str) -> Lab<'static, Orchard> {
    lab_of(Orchard::with(bug), toml)
}
