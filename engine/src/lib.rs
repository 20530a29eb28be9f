//! A deterministic rollback engine whose replays name the tick, the field, the
//! machine and the cause of a desync.
//!
//! A game implements [`Simulation`]: one step function, over a state that
//! derives serde's traits. With [`Networked`] as well, it gets a server and
//! predicting clients. Every machine records every step, and the records can be
//! read, compared and drawn without the game's code.
//!
//! Where to start:
//!
//! - With netcode of your own: [`record::Recording`] and [`record::Recorder`], or on ggrs
//!   `p2p::GgrsRecorder`. [`Hints`] say which fields are entities, cosmetic or left out.
//! - With the engine's: [`Simulation`], [`Step`] and [`Networked`], and [`lab::Lab`] to try it.
//! - With the files: [`replay::Replay`] and [`analysis::explain`].
//! - From the field to the line: [`Tracked`], or [`analysis::Diagnosis`] with the game's [`record::Code`].
//!
//! This crate has the [`lab`] and a game's command line. The rest is exported from four others:
//!
//! | crate | its job | here |
//! | --- | --- | --- |
//! | `retick-net` | client/server netcode, peers on ggrs, real sockets | [`net`], `p2p`, `udp` |
//! | `retick-analysis` | what replays say | [`analysis`] |
//! | `retick-record` | the recorder and the file: all that a game needs which only records | [`record`], [`replay`], [`sim`], [`scene`], [`schema`] |
//! | `retick-math` | fixed-point numbers, vectors, angles, swept tests, random numbers | [`math`] |
//!
//! The features `udp` and `ggrs`, both on by default, add the modules `udp` and `p2p`. The feature
//! `cli` adds `cli`.
//!
//! # A whole game, a planted desync, and its name
//!
//! ```
//! use retick::lab::{Lab, Scenario};
//! use retick::sim::Frame;
//! use retick::{Hints, Networked, PlayerId, Simulation, Step, analysis};
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Serialize, Deserialize)]
//! struct Race { stride: i32 }
//!
//! #[derive(Clone, Default, Serialize, Deserialize)]
//! struct Track { runners: Vec<Runner> }
//!
//! #[derive(Clone, Serialize, Deserialize)]
//! struct Runner { id: PlayerId, distance: i32 }
//!
//! impl Simulation for Race {
//!     const ID: &'static str = "race";
//!     const VERSION: u32 = 1;
//!     type State = Track;
//!     type Input = bool;
//!     type Event = ();
//!
//!     fn start(&self) -> Track {
//!         Track::default()
//!     }
//!
//!     fn step(&self, track: &mut Track, step: &mut Step<'_, Self>) {
//!         let commands = step.commands();
//!         track.runners.retain(|runner| !commands.leaves.contains(&runner.id));
//!         track.runners.extend(commands.joins.iter().map(|&id| Runner { id, distance: 0 }));
//!         for runner in &mut track.runners {
//!             for _ in commands.of(runner.id).filter(|command| command.input) {
//!                 runner.distance += self.stride;
//!             }
//!         }
//!     }
//!
//!     fn hints() -> Hints {
//!         Hints::new().entities("runners")
//!     }
//! }
//!
//! impl Networked for Race {}
//!
//! let scenario = Scenario::default()
//!     .with("players", 2)?
//!     .with("seconds", 3)?
//!     .with("rtt", 100)?
//!     .with("fault", "client1:90:runners[1].distance")?;
//! let always_run = |_: &Race, _: PlayerId| |_: &Race, _: &Frame<Race>| true;
//! let replay = Lab::new(Race { stride: 3 }, &scenario, always_run).record()?;
//!
//! let desync = analysis::explain(&replay)?.desync.unwrap();
//! assert_eq!(desync.tick.0, 90);
//! assert_eq!(desync.fields[0].path.to_string(), "runners[1].distance");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "cli")]
pub mod cli;
pub mod lab;

#[doc(inline)]
pub use retick_net::net;
#[cfg(feature = "ggrs")]
#[doc(inline)]
pub use retick_net::p2p;
#[cfg(feature = "udp")]
#[doc(inline)]
pub use retick_net::udp;
#[doc(inline)]
pub use retick_record::Tracked;
#[doc(inline)]
pub use retick_record::math;
pub use schema::{Entity, Hints, InputSeq, PlayerId, ShotId};
pub use sim::{Networked, Simulation, Step, Tick, checkpoint};

/// What replays say: desyncs and their causes from the files alone, and with the game's code the line.
pub mod analysis {
    #[doc(inline)]
    pub use retick_analysis::{
        Checked, Clue, Coverage, Desync, DesyncKind, Diagnosis, Field, Golden, Keep, Mismatch,
        Pack, Report, Verdict, Verified, VerifyError, check_determinism, diagnose, explain, verify,
        verify_files, verify_with,
    };
}

/// Records any game, on any netcode. A game that only records needs just the crate `retick-record`.
pub mod record {
    #[doc(inline)]
    pub use retick_record::internal::record::{
        Code, Hazard, Input, MAX_ROLLBACK, RecordError, RecordedStep, Recorder, Recording, Source,
    };
}

/// Replay files: how the engine's netcode writes them, and how they are opened.
pub mod replay {
    #[doc(inline)]
    pub use retick_record::internal::record::{BackgroundWriter, EvidenceFolder};
    #[doc(inline)]
    pub use retick_record::internal::replay::{
        EXTENSION, Evidence, FORMAT_VERSION, Header, MatchId, Peer, RecordSink, Replay,
        ReplayError, Timeline, Writer,
    };
}

/// How the viewer draws a state, without the game's code.
pub mod scene {
    #[doc(inline)]
    pub use retick_record::internal::scene::{Color, Figure, Layer, Look, Scene};
}

/// Any serde value as described fields: flatten, hash, diff.
pub mod schema {
    #[doc(inline)]
    pub use retick_record::internal::schema::{
        Entity, Flat, Hints, InputSeq, Path, PlayerId, Schema, SchemaError, ShotId, Value,
        Visibility, printable,
    };
}

/// The traits that a game implements, what its step is given, and what a screen shows.
pub mod sim {
    #[doc(inline)]
    pub use retick_record::internal::sim::{
        Blend, Chat, Command, Commands, Effect, Entity, Envelope, Event, EventId, Favor, Frame,
        Hints, InputSeq, Message, Networked, Outbox, Pilot, PlayerId, Projectile, Seen, ShotId,
        ShotResult, ShotTest, Simulation, Step, Tick, ViewTime, Visibility, checkpoint,
    };
}

/// For Retick's own viewer, tests and benchmarks. Nothing here is a part of the API.
#[doc(hidden)]
pub mod internal {
    pub use retick_analysis as analysis;
    pub use retick_net::scenario;
    pub use retick_record::internal::{record, replay, scene, schema, sim};
}

/// Runs the manual's examples.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident: $file:literal),+ $(,)?) => {$(
            #[doc = include_str!(concat!("../../docs/", $file))]
            struct $name;
        )+};
    }

    pages! {
        Commands: "commands.md", Desync: "desync.md", Diagnose: "diagnose.md", Ggrs: "ggrs.md",
        Golden: "golden.md", Record: "record.md", ServerGame: "server-game.md", State: "state.md",
        Tutorial: "tutorial.md", Watch: "watch.md",
    }
}
