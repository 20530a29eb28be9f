//! Decides which components and resources are recorded, and how each is read.

use std::collections::{BTreeMap, HashSet};
use std::sync::Mutex;

use bevy::ecs::component::{ComponentId, ComponentInfo};
use bevy::ecs::resource::IS_RESOURCE;
use bevy::prelude::*;
use bevy::reflect::ReflectFromPtr;
use disqualified::ShortName;

use crate::batch::KindId;
use crate::reader::{Reader, Typed, by_reflection};
use crate::schedule::StepPlan;
use crate::type_names::{is_bevys, snapshot_of};

/// What a game has said about one type.
#[derive(Clone, Copy)]
pub(crate) struct TypeChoice {
    register: fn(&mut World) -> ComponentId,
    handling: Handling,
}

#[derive(Clone, Copy)]
pub(crate) enum Handling {
    Read(fn(&mut World) -> Typed),
    Cosmetic,
    LeaveOut,
}

impl Handling {
    pub(crate) fn of<T: Component>(self) -> TypeChoice {
        TypeChoice { register: |world| world.register_component::<T>(), handling: self }
    }
}

/// A type of component or resource that is recorded.
pub(crate) struct Kind {
    pub(crate) id: ComponentId,
    pub(crate) name: &'static str,
    pub(crate) reader: Reader,
    pub(crate) is_resource: bool,
    pub(crate) is_mutable: bool,
    /// Whether it is registered for rollback.
    pub(crate) is_restored: bool,
    pub(crate) is_cosmetic: bool,
    /// Whether a system of the step declares that it writes it.
    pub(crate) is_written: bool,
}

pub(crate) struct Catalog {
    /// In the order of their names, so the same on every machine.
    kinds: Vec<Kind>,
    /// The full names of the types that are registered for rollback.
    restored: HashSet<String>,
    /// The types that the game has said nothing depends on.
    pub(crate) ignored: Vec<ComponentId>,
    /// Those that ought to be recorded, and cannot be read.
    pub(crate) unread: Vec<ComponentId>,
}

impl Catalog {
    pub(crate) fn new(world: &mut World, plan: &StepPlan, choices: &[TypeChoice]) -> Self {
        let handlings: Vec<_> = choices.iter().map(|c| ((c.register)(world), c.handling)).collect();
        let [transform, child_of] =
            [world.register_component::<Transform>(), world.register_component::<ChildOf>()];
        let restored = world.iter_resources().filter_map(|(info, _)| snapshot_of(&info.name()));
        let ignored =
            handlings.iter().filter(|(_, w)| matches!(w, Handling::Cosmetic | Handling::LeaveOut));
        let mut catalog = Self {
            kinds: Vec::new(),
            restored: restored.collect(),
            ignored: ignored.map(|(id, _)| *id).collect(),
            unread: Vec::new(),
        };
        let mut chosen = BTreeMap::new();
        for info in world.components().iter_registered() {
            let id = info.id();
            let handlings =
                || handlings.iter().filter(|(of, _)| *of == id).map(|(_, handling)| *handling);
            let is_written = plan.0.iter().any(|system| system.writes.contains(id));
            let is_restored = catalog.is_restored(info);
            let is_state = (is_written || is_restored) && !is_bevys(info);
            let is_wanted =
                is_state || [transform, child_of].contains(&id) || handlings().count() > 0;
            if !is_wanted || handlings().any(|handling| matches!(handling, Handling::LeaveOut)) {
                continue;
            }
            let asked =
                handlings().find_map(|w| if let Handling::Read(f) = w { Some(f) } else { None });
            let typed = match asked {
                None if id == transform => Some(by_reflection::<Transform> as _),
                None if id == child_of => Some(by_reflection::<ChildOf> as _),
                asked => asked,
            };
            let Some(reader) = typed.map(Reader::Typed).or_else(|| reflected(world, info)) else {
                catalog.unread.push(id);
                continue;
            };
            // A game may keep positions of its own, and copy them to `Transform` to be drawn.
            let is_only_drawn = id == transform
                && handlings().next().is_none()
                && !plan.0.iter().any(|s| s.uses.contains(id) || s.is_opaque && is_restored);
            let is_cosmetic =
                is_only_drawn || handlings().any(|handling| matches!(handling, Handling::Cosmetic));
            let kind = Kind {
                id,
                name: "",
                reader,
                is_resource: info.required_components().iter_ids().any(|id| id == IS_RESOURCE),
                is_mutable: info.mutable(),
                is_restored,
                is_cosmetic,
                is_written,
            };
            chosen.insert((short_name(world, id), info.name().to_string()), kind);
        }
        let short: Vec<_> = chosen.keys().map(|(short, _)| short.clone()).collect();
        for ((own, full), kind) in chosen {
            let is_shared = short.iter().filter(|other| **other == own).count() > 1;
            catalog.kinds.push(Kind { name: intern(if is_shared { full } else { own }), ..kind });
        }
        catalog
    }

    pub(crate) fn kinds(&self) -> impl Iterator<Item = (KindId, &Kind)> + Clone {
        (0..).map(KindId).zip(&self.kinds)
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = KindId> + use<> {
        (0..self.kinds.len() as u32).map(KindId)
    }

    pub(crate) fn len(&self) -> usize {
        self.kinds.len()
    }

    pub(crate) fn is_restored(&self, info: &ComponentInfo) -> bool {
        self.restored.contains(&*info.name())
    }

    /// Says which types cannot be read, and what would mend that.
    pub(crate) fn warning(&self, world: &World) -> Option<String> {
        let mut names: Vec<_> = self.unread.iter().map(|&id| short_name(world, id)).collect();
        names.sort();
        let has_state = names.iter().any(|name| name.contains("State<"));
        let states = " For a state `S`, call `app.register_type_mutable_state::<S>()`.";
        (!names.is_empty()).then(|| {
            format!(
                "these cannot be read, so they are not recorded: {}. Derive `Reflect` on each, or \
                 add it with `RetickPlugin::with_serde`.{}",
                names.join(", "),
                if has_state { states } else { "" }
            )
        })
    }
}

impl std::ops::Index<KindId> for Catalog {
    type Output = Kind;

    fn index(&self, kind: KindId) -> &Kind {
        &self.kinds[kind.index()]
    }
}

pub(crate) fn short_name(world: &World, id: ComponentId) -> String {
    world.components().get_name(id).map(|name| ShortName(&name).to_string()).unwrap_or_default()
}

fn reflected(world: &World, info: &ComponentInfo) -> Option<Reader> {
    let (registry, id) = (world.get_resource::<AppTypeRegistry>()?.read(), info.type_id()?);
    let component = registry.get_type_data::<ReflectComponent>(id).cloned().map(Reader::Component);
    component.or_else(|| registry.get_type_data::<ReflectFromPtr>(id).map(|_| Reader::Registry(id)))
}

/// Serde wants a field's name to live for good. Each is kept once, however many sessions there are.
fn intern(name: String) -> &'static str {
    static NAMES: Mutex<Vec<&str>> = Mutex::new(Vec::new());
    let mut names = NAMES.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    let known = names.iter().copied().find(|known| *known == name);
    known.unwrap_or_else(|| *names.push_mut(name.leak()))
}
