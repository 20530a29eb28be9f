//! Tells what a type or a system is called, and whose it is: Bevy's, a library's or the game's.
//!
//! A name holds private modules, which any release may move. So nothing here spells one out: it
//! goes by the crate, by a public type's own name, or by a real instance of the same generic type.

use std::any::{TypeId, type_name};

use bevy::ecs::archetype::Archetype;
use bevy::ecs::component::{ComponentId, ComponentInfo};
use bevy::ecs::resource::IS_RESOURCE;
use bevy::prelude::*;
use bevy_ggrs::{
    Checksum, ConfirmedFrameCount, GgrsTime, LocalPlayers, Rollback, RollbackDespawned,
    RollbackFrameCount, RollbackFrameRate, RollbackId, RollbackOrdered,
};
use disqualified::ShortName;

use crate::settings::Settings;

/// The crates whose types show the game, or keep Bevy's own books.
const NOT_STATE: [&str; 24] = [
    "bevy_animation",
    "bevy_app",
    "bevy_asset",
    "bevy_audio",
    "bevy_camera",
    "bevy_diagnostic",
    "bevy_ecs",
    "bevy_ggrs",
    "bevy_gizmos",
    "bevy_input",
    "bevy_light",
    "bevy_mesh",
    "bevy_pbr",
    "bevy_picking",
    "bevy_render",
    "bevy_retick",
    "bevy_sprite",
    "bevy_sprite_render",
    "bevy_text",
    "bevy_time",
    "bevy_transform",
    "bevy_ui",
    "bevy_window",
    "bevy_world_serialization",
];

/// What physics libraries call the components that say where a body is, and how it moves.
const BODY: [&str; 5] = ["Position", "Rotation", "LinearVelocity", "AngularVelocity", "Velocity"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    Bevy,
    Library(String),
    /// Or any other crate, or one that is not known.
    Game,
}

impl Owner {
    pub(crate) fn of(name: &str, settings: &Settings) -> Self {
        // A closure in a trait's method has a name that starts with `<`.
        let name = name.trim_start_matches('<');
        // A library's clock is its own, as is `Time<Substeps>`.
        let clock = name.strip_prefix("bevy_time::").and_then(|it| it.split_once('<'));
        if let Some(library @ Self::Library(_)) = clock.map(|(_, kind)| Self::of(kind, settings)) {
            return library;
        }
        let holds = |module: &str| name.strip_prefix(module).is_some_and(|it| it.starts_with("::"));
        match settings.libraries.iter().find(|library| holds(library)) {
            Some(library) => Self::Library(library.clone()),
            None if NOT_STATE.into_iter().any(holds) => Self::Bevy,
            None => Self::Game,
        }
    }
}

/// Whether Bevy was built with its feature `debug`.
pub(crate) fn has_names() -> bool {
    &*DebugName::type_name::<u8>() == type_name::<u8>()
}

/// A type of component or resource.
#[derive(Clone)]
pub(crate) struct Type {
    pub(crate) id: ComponentId,
    /// With its modules. It is empty if neither Bevy, reflection nor the game has told it.
    pub(crate) path: String,
    pub(crate) name: String,
    pub(crate) owner: Owner,
    pub(crate) is_resource: bool,
}

impl Type {
    pub(crate) fn of(info: &ComponentInfo, world: &World, settings: &Settings) -> Self {
        let reflected = || {
            let registry = world.get_resource::<AppTypeRegistry>()?.read();
            Some(registry.get_type_info(info.type_id()?)?.type_path())
        };
        let told = settings.choices.iter().find(|choice| Some(choice.id) == info.type_id());
        let path = match has_names() {
            true => info.name().to_string(),
            false => told.map(|it| it.name).or_else(reflected).unwrap_or_default().to_owned(),
        };
        let is_known = info.type_id().is_some_and(|id| is_bookkeeping(id, settings));
        Self {
            id: info.id(),
            name: match path.is_empty() {
                true => "a type without a name".to_owned(),
                false => ShortName(&path).to_string(),
            },
            owner: if is_known { Owner::Bevy } else { Owner::of(&path, settings) },
            is_resource: info.required_components().iter_ids().any(|id| id == IS_RESOURCE),
            path,
        }
    }

    pub(crate) fn is_body(&self) -> bool {
        matches!(self.owner, Owner::Library(_)) && !self.is_resource && BODY.contains(&&*self.name)
    }

    /// Whether it is a part of Bevy's states, which decide what systems run.
    pub(crate) fn is_of_states(&self) -> bool {
        matches!(&self.owner, Owner::Library(it) if it == "bevy_state" || it == "bevy_roll_safe")
    }

    /// Whether it is the game's to roll back, and no library's cache.
    pub(crate) fn is_games_state(&self) -> bool {
        self.owner == Owner::Game || self.is_of_states()
    }

    pub(crate) fn is_messages(&self) -> bool {
        let generic = |name| str::split_once(name, '<').map(|(generic, _)| generic);
        generic(&self.path) == generic(type_name::<Messages<AppExit>>())
    }
}

/// Whether `bevy_ggrs` gives it the right value before each step, whatever it is between them.
pub(crate) fn is_set_for_each_step(id: TypeId, settings: &Settings) -> bool {
    let types = [
        TypeId::of::<Time>(),
        TypeId::of::<Time<GgrsTime>>(),
        TypeId::of::<Rollback>(),
        TypeId::of::<RollbackFrameCount>(),
        TypeId::of::<RollbackFrameRate>(),
        TypeId::of::<RollbackId>(),
        TypeId::of::<RollbackOrdered>(),
        settings.inputs,
    ];
    types.contains(&id)
}

/// Whether it says where this machine is in the session, which no other machine shares.
pub(crate) fn is_of_this_machine(id: TypeId, settings: &Settings) -> bool {
    [settings.session, TypeId::of::<LocalPlayers>(), TypeId::of::<ConfirmedFrameCount>()]
        .contains(&id)
}

/// The types of Bevy and `bevy_ggrs` that every step meets, for a build in which they have no names.
fn is_bookkeeping(id: TypeId, settings: &Settings) -> bool {
    let others = [
        TypeId::of::<Schedules>(),
        TypeId::of::<Checksum>(),
        TypeId::of::<Children>(),
        TypeId::of::<RollbackDespawned>(),
        TypeId::of::<Time<Virtual>>(),
    ];
    is_set_for_each_step(id, settings)
        || is_of_this_machine(id, settings)
        || others.contains(&id)
        || settings.own == Some(id)
}

/// Many games move their camera in the step, and each machine has its own. Naming the type would
/// make a headless game compile it.
pub(crate) fn has_camera(archetype: &Archetype, world: &World) -> bool {
    let mut names = archetype.iter_components().filter_map(|id| world.components().get_name(id));
    names.any(|name| name.starts_with("bevy_camera::") && name.ends_with("::Camera"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Message)]
    struct Gold;

    fn describe<T: Component>() -> Type {
        let mut world = World::new();
        let id = world.register_component::<T>();
        let settings = Settings::new::<bevy_ggrs::GgrsConfig<u8>>("test");
        Type::of(world.components().get_info(id).unwrap(), &world, &settings)
    }

    #[test]
    fn a_generic_type_is_told_whatever_its_arguments() {
        assert!(describe::<Messages<Gold>>().is_messages());
        assert!(!describe::<ButtonInput<u8>>().is_messages());
    }

    #[test]
    fn bevys_types_are_no_state_but_for_its_states() {
        #[derive(States, Clone, Debug, PartialEq, Eq, Hash)]
        enum Phase {}

        let bevys = [describe::<GlobalTransform>(), describe::<ButtonInput<u8>>()];
        assert!(bevys.iter().all(|it| it.owner == Owner::Bevy));
        assert_eq!(describe::<State<Phase>>().owner, Owner::Library("bevy_state".to_owned()));
    }
}
