//! Tells Bevy's and `bevy_ggrs`'s types and systems by their names, where no `TypeId` can.
//!
//! A name holds private modules, which any release may move. So nothing here spells one out: it
//! goes by the crate, or by the name of a real instance of the same generic type.

use std::any::{TypeId, type_name};

use bevy::ecs::archetype::Archetype;
use bevy::ecs::component::ComponentInfo;
use bevy::prelude::*;
use bevy_ggrs::{GgrsConfig, GgrsSnapshots, PlayerInputs};

/// Bevy's crates whose types show the game, or keep Bevy's own books.
const NOT_STATE: [&str; 19] = [
    "bevy_animation",
    "bevy_asset",
    "bevy_audio",
    "bevy_camera",
    "bevy_ecs",
    "bevy_ggrs",
    "bevy_gizmos",
    "bevy_input",
    "bevy_light",
    "bevy_mesh",
    "bevy_pbr",
    "bevy_render",
    "bevy_sprite",
    "bevy_sprite_render",
    "bevy_text",
    "bevy_time",
    "bevy_transform",
    "bevy_ui",
    "bevy_window",
];

fn crate_of(name: &str) -> &str {
    name.split_once("::").map_or("", |(first, _)| first)
}

/// What follows the first `<` in `name`, if that is the generic type which `T` is an instance of.
fn arguments_if_like<T>(name: &str) -> Option<&str> {
    let (generic, _) = type_name::<T>().split_once('<')?;
    name.strip_prefix(generic)?.strip_prefix('<')
}

/// Whether it is one of Bevy's own that is no part of a game's state.
pub(crate) fn is_bevys(info: &ComponentInfo) -> bool {
    info.type_id() != Some(TypeId::of::<Transform>()) && NOT_STATE.contains(&crate_of(&info.name()))
}

/// Whether Bevy, `bevy_ggrs` or this plugin has put the system into `AdvanceWorld`.
pub(crate) fn is_framework_system(name: &str) -> bool {
    // A closure in a trait's method has a name that starts with `<`.
    ["bevy_ecs", "bevy_ggrs", "bevy_retick"].contains(&crate_of(name.trim_start_matches('<')))
}

pub(crate) fn is_messages(name: &str) -> bool {
    arguments_if_like::<Messages<AppExit>>(name).is_some()
}

pub(crate) fn is_player_inputs(name: &str) -> bool {
    arguments_if_like::<PlayerInputs<GgrsConfig<u8>>>(name).is_some()
}

/// The type whose snapshots a resource of this name holds. `bevy_ggrs` keeps no other list.
pub(crate) fn snapshot_of(resource: &str) -> Option<String> {
    let arguments = arguments_if_like::<GgrsSnapshots<()>>(resource)?;
    let mut depth = 0;
    let end = arguments.find(|c| {
        depth += i32::from("<([".contains(c)) - i32::from(">)]".contains(c));
        depth < 0 || depth == 0 && c == ','
    })?;
    Some(arguments[..end].to_owned())
}

/// Many games move their camera in the step, and each machine has its own. Naming the type would
/// make a headless game compile it.
pub(crate) fn has_camera(archetype: &Archetype, world: &World) -> bool {
    let mut names = archetype.iter_components().filter_map(|id| world.components().get_name(id));
    names.any(|name| crate_of(&name) == "bevy_camera" && name.ends_with("::Camera"))
}

#[cfg(test)]
mod tests {
    use bevy_ggrs::{Checksum, GgrsComponentSnapshots, GgrsResourceSnapshots};

    use super::*;

    #[derive(Component, Message)]
    struct Gold;

    #[test]
    fn a_generic_type_is_told_whatever_its_arguments() {
        assert!(is_messages(type_name::<Messages<Gold>>()));
        assert!(is_player_inputs(type_name::<PlayerInputs<GgrsConfig<u32, usize>>>()));
        let wrapped = type_name::<Option<Messages<Gold>>>();
        assert!(!is_messages(wrapped) && !is_player_inputs(wrapped));
    }

    #[test]
    fn a_store_of_snapshots_names_the_type_that_it_restores() {
        type Nested = Result<(u8, u8), [Gold; 2]>;
        let stores = [
            (type_name::<GgrsComponentSnapshots<Gold>>(), Some(type_name::<Gold>())),
            (type_name::<GgrsResourceSnapshots<Nested>>(), Some(type_name::<Nested>())),
            (type_name::<Checksum>(), None),
        ];
        for (store, restored) in stores {
            assert_eq!(snapshot_of(store).as_deref(), restored, "{store}");
        }
    }

    #[test]
    fn of_bevys_own_types_only_transform_is_state() {
        fn is_state<T: Component>() -> bool {
            let mut world = World::new();
            let id = world.register_component::<T>();
            !is_bevys(world.components().get_info(id).unwrap())
        }
        assert!(is_state::<Gold>() && is_state::<Transform>());
        assert!(!is_state::<GlobalTransform>() && !is_state::<Children>());
        assert!(!is_state::<Time>() && !is_state::<ButtonInput<u8>>());
        assert!(!is_state::<Checksum>());
    }
}
