//! A game's code, in the form in which a recorded step can be run again.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::RecordedStep;
use super::stepper::{FnStepper, SimulationStepper, Stepper};
use crate::replay::Header;
use crate::sim::Simulation;

type Build = dyn Fn(&Header) -> Result<Box<dyn Stepper>, String> + Send + Sync;

/// A game's step, for whatever runs recorded steps again: a `Diagnosis`, `verify_with`, golden
/// tests and [heavy mode](super::Recording::heavy). Clones are cheap.
///
/// ```
/// # use retick_record::internal as retick;
/// use retick::record::{Code, RecordedStep};
///
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct World { score: u32 }
///
/// let code = Code::from_fn(|world: &mut World, step: &RecordedStep<u32>| {
///     world.score += step.inputs().iter().sum::<u32>();
/// });
/// ```
#[derive(Clone)]
#[must_use]
pub struct Code {
    build: Arc<AssertUnwindSafe<Box<Build>>>,
    /// A simulation's id, and the name of its type.
    #[doc(hidden)]
    pub simulation: Option<(&'static str, &'static str)>,
    #[doc(hidden)]
    pub version: Option<u32>,
}

impl Code {
    /// The step of a game that runs on the engine's netcode, with each machine's recorded rules.
    pub fn of<G: Simulation>() -> Self {
        let build = |header: &Header| Ok(Box::new(SimulationStepper::<G>::new(header)?) as _);
        Self {
            build: Arc::new(AssertUnwindSafe(Box::new(build))),
            simulation: Some((G::ID, std::any::type_name::<G>())),
            version: Some(G::VERSION),
        }
    }

    /// The step of a game that only records. Its state and inputs need `Deserialize` too.
    pub fn from_fn<S, I>(step: impl Fn(&mut S, &RecordedStep<I>) + Send + Sync + 'static) -> Self
    where
        S: Serialize + DeserializeOwned + 'static,
        I: DeserializeOwned + 'static,
    {
        let step = Arc::new(step);
        let build = move |header: &Header| Ok(Box::new(FnStepper::new(header, step.clone())) as _);
        Self { build: Arc::new(AssertUnwindSafe(Box::new(build))), simulation: None, version: None }
    }

    /// Runs only what was recorded with this [version](super::Recording::simulation_version).
    /// By default a closure runs any.
    pub fn simulation_version(self, version: u32) -> Self {
        Self { version: Some(version), ..self }
    }

    /// The game as the machine with this `header` ran it, or why this code cannot be that.
    #[doc(hidden)]
    pub fn stepper(&self, header: &Header) -> Result<Box<dyn Stepper>, String> {
        (self.build.0)(header)
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Code({})", self.simulation.map_or("a closure", |(_, name)| name))
    }
}
