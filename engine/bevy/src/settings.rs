//! What a game has told the plugin, for each session that it records.

use std::any::{TypeId, type_name};
use std::path::PathBuf;
use std::sync::Arc;

use bevy::ecs::component::ComponentId;
use bevy::prelude::*;
use bevy_ggrs::ggrs::Config;
use bevy_ggrs::{PlayerInputs, Session};
use retick_record::{Hints, Recording};

use crate::reader::Typed;

/// The crates that are [libraries](crate::RetickPlugin::library) by default.
const LIBRARIES: [&str; 7] = [
    "avian2d",
    "avian3d",
    "bevy_rapier2d",
    "bevy_rapier3d",
    "bevy_roll_safe",
    "bevy_state",
    "bevy_transform_interpolation",
];

#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) game: String,
    pub(crate) folder: PathBuf,
    pub(crate) choices: Vec<TypeChoice>,
    pub(crate) libraries: Vec<String>,
    pub(crate) hints: Hints,
    pub(crate) recording: Arc<dyn Fn(Recording) -> Recording + Send + Sync>,
    /// The resources of `bevy_ggrs` that depend on the game's configuration.
    pub(crate) session: TypeId,
    pub(crate) inputs: TypeId,
    /// The plugin's own resource.
    pub(crate) own: Option<TypeId>,
}

impl Settings {
    pub(crate) fn new<C: Config>(game: &str) -> Self {
        Self {
            game: game.to_owned(),
            folder: "replays".into(),
            choices: Vec::new(),
            libraries: LIBRARIES.map(str::to_owned).into(),
            hints: Hints::new(),
            recording: Arc::new(|recording| recording),
            session: TypeId::of::<Session<C>>(),
            inputs: TypeId::of::<PlayerInputs<C>>(),
            own: None,
        }
    }
}

/// What a game has said about one type.
#[derive(Clone, Copy)]
pub(crate) struct TypeChoice {
    pub(crate) id: TypeId,
    pub(crate) name: &'static str,
    pub(crate) register: fn(&mut World) -> ComponentId,
    pub(crate) handling: Handling,
}

#[derive(Clone, Copy)]
pub(crate) enum Handling {
    Read(fn(&mut World) -> Typed),
    Cosmetic,
    LeaveOut,
}

impl Handling {
    pub(crate) fn of<T: Component>(self) -> TypeChoice {
        let (id, name) = (TypeId::of::<T>(), type_name::<T>());
        TypeChoice { id, name, register: |world| world.register_component::<T>(), handling: self }
    }
}
