//! Decides which components and resources are recorded, and how each is read.
//!
//! It goes only by the game's code, and not by what has happened, so every machine decides alike.

use std::any::TypeId;
use std::collections::BTreeMap;

use bevy::ecs::archetype::Archetype;
use bevy::ecs::component::{ComponentId, ComponentInfo};
use bevy::ecs::query::ComponentIdSet;
use bevy::prelude::*;
use bevy::reflect::ReflectFromPtr;
use bevy_ggrs::RollbackId;
use retick_record::Path;
use retick_record::internal::replay::Remark;
use retick_record::internal::schema::intern;

use crate::batch::{KindId, Section};
use crate::plan::{Plan, StepSystem};
use crate::reader::{Reader, by_reflection};
use crate::settings::{Handling, Settings};
use crate::types::{Owner, Type, is_of_this_machine, is_set_for_each_step};

/// Why a type is recorded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// It is registered for rollback.
    Restored,
    /// The step uses it, and no load restores it. It is compared unless the machines never agree in it.
    Unregistered,
    /// It is a resource that the step only reads, or that is about this machine. It is never
    /// compared, but is named if it differs where a desync began.
    Given,
    Cosmetic,
}

/// A type of component or resource that is recorded.
pub(crate) struct Kind {
    pub(crate) id: ComponentId,
    pub(crate) name: &'static str,
    pub(crate) reader: Reader,
    pub(crate) role: Role,
    pub(crate) is_resource: bool,
    pub(crate) is_mutable: bool,
    pub(crate) is_games: bool,
    /// It is left out of the entities that have this.
    unless: Option<ComponentId>,
}

impl Kind {
    pub(crate) fn is_compared(&self) -> bool {
        matches!(self.role, Role::Restored | Role::Unregistered)
    }

    /// Whether it is recorded in the entities of `archetype`.
    pub(crate) fn is_in(&self, archetype: &Archetype) -> bool {
        archetype.contains(self.id) && !self.unless.is_some_and(|id| archetype.contains(id))
    }

    /// Where it is recorded, but for entities without `Rollback`.
    pub(crate) fn section(&self) -> Section {
        match (self.is_resource, self.role) {
            (true, Role::Given) => Section::Given,
            (true, _) => Section::Resources,
            (false, _) => Section::Entities,
        }
    }

    pub(crate) fn path(&self) -> Path {
        self.section().path(Some(self.name))
    }
}

#[derive(Default)]
pub(crate) struct Catalog {
    /// In the order of their names, so the same on every machine.
    kinds: Vec<Kind>,
    /// The types that the game has said nothing depends on, and those that are about this machine.
    pub(crate) ignored: ComponentIdSet,
    /// The game's own types that the step uses, and that cannot be read.
    pub(crate) unread: ComponentIdSet,
    /// What is state, and is not compared.
    pub(crate) unseen: Vec<(Remark, String)>,
}

impl Catalog {
    pub(crate) fn new(world: &mut World, plan: &Plan, settings: &Settings) -> Self {
        settings.choices.iter().for_each(|choice| _ = (choice.register)(world));
        world.register_bundle::<(Transform, ChildOf, Name)>();
        let rollback = world.register_component::<RollbackId>();
        let infos = || world.components().iter_registered();
        let types: Vec<_> = infos().map(|info| (info, Type::of(info, world, settings))).collect();
        let position = types.iter().map(|(_, it)| it).find(|it| {
            it.is_body()
                && it.name == "Position"
                && plan.systems.iter().any(|s| s.writes.contains(it.id))
        });
        let local = local_resources(&types, plan, settings);
        let chooser =
            Chooser { world, plan, settings, rollback, position: position.map(|it| it.id), local };

        let (mut catalog, mut chosen) = (Self::default(), BTreeMap::new());
        let mut internal = BTreeMap::<_, Vec<_>>::new();
        for (info, it) in &types {
            let is_restored = plan.restored.contains(it.id);
            let is_set_aside = chooser.says(info, |said| !matches!(said, Handling::Read(_)));
            let is_local = chooser.local.contains(it.id);
            catalog.ignored.extend((is_set_aside || is_local).then_some(it.id));
            catalog.unseen.extend(is_local.then(|| (Remark::Local, it.name.clone())));
            let role = chooser.role(info, it);
            let role_is_wanted = role.is_some();
            let read = role.zip(role.and_then(|_| chooser.reader(info)));
            let is_tag = read.is_none() && !is_set_aside && chooser.is_tag(info, it);
            if let Some((role, reader)) =
                read.or(is_tag.then_some((Role::Cosmetic, Reader::Marker)))
            {
                catalog.unread.extend((is_tag && role_is_wanted).then_some(it.id));
                let is_drawn =
                    info.type_id() == Some(TypeId::of::<Transform>()) && role == Role::Cosmetic;
                let kind = Kind {
                    id: it.id,
                    name: "",
                    reader,
                    role,
                    is_resource: it.is_resource,
                    is_mutable: info.mutable(),
                    is_games: it.owner == Owner::Game,
                    unless: chooser.position.filter(|_| is_drawn),
                };
                chosen.insert((it.name.clone(), it.path.clone()), kind);
                continue;
            }
            let is_ggrs = info.type_id().is_some_and(|id| is_set_for_each_step(id, settings))
                || it.path.starts_with("bevy_ggrs::")
                || it.path.starts_with("bevy_ecs::");
            match &it.owner {
                Owner::Game if role.is_some() && !catalog.ignored.contains(it.id) => {
                    catalog.unread.insert(it.id);
                    catalog
                        .unseen
                        .extend(is_restored.then(|| (Remark::Unreadable, it.name.clone())));
                }
                Owner::Library(library) if is_restored => {
                    internal.entry(library).or_default().push(it.name.as_str());
                }
                _ if is_restored && !is_ggrs || is_set_aside => {
                    catalog.unseen.push((Remark::Ignored, it.name.clone()));
                }
                _ => {}
            }
        }
        let internal =
            internal.into_iter().map(|(of, names)| format!("{} of {of}", listed(names, 3)));
        catalog.unseen.extend(internal.map(|what| (Remark::Ignored, what)));
        let short: Vec<_> = chosen.keys().map(|(short, _)| short.clone()).collect();
        for ((own, full), kind) in chosen {
            let is_shared = short.iter().filter(|other| **other == own).count() > 1;
            catalog.kinds.push(Kind { name: intern(&if is_shared { full } else { own }), ..kind });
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

    pub(crate) fn compares(&self, id: ComponentId) -> bool {
        self.kinds.iter().any(|kind| kind.id == id && kind.is_compared())
    }

    /// Says which registered types cannot be read, and what would mend that.
    pub(crate) fn warning(&self) -> Option<String> {
        let unread = self.unseen.iter().filter(|(why, _)| *why == Remark::Unreadable);
        let names: Vec<_> = unread.map(|(_, name)| name.as_str()).collect();
        (!names.is_empty()).then(|| {
            format!(
                "these cannot be read, so they are not recorded: {}. Derive `Reflect` on each, or \
                 add it with `RetickPlugin::with_serde`.",
                listed(names, 12)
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

/// The first so many `names`, and how many more there are.
pub(crate) fn listed(mut names: Vec<&str>, most: usize) -> String {
    let more = names.drain(most.min(names.len())..).count();
    names.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}

struct Chooser<'a> {
    world: &'a World,
    plan: &'a Plan,
    settings: &'a Settings,
    rollback: ComponentId,
    /// A physics library's own `Position`, of which `Transform` is only a copy.
    position: Option<ComponentId>,
    local: ComponentIdSet,
}

impl Chooser<'_> {
    fn handlings(&self, info: &ComponentInfo) -> impl Iterator<Item = Handling> {
        let choices = self.settings.choices.iter();
        choices.filter(|choice| Some(choice.id) == info.type_id()).map(|choice| choice.handling)
    }

    fn says(&self, info: &ComponentInfo, test: impl Fn(Handling) -> bool) -> bool {
        self.handlings(info).any(test)
    }

    /// `None` for a type that is not wanted.
    fn role(&self, info: &ComponentInfo, it: &Type) -> Option<Role> {
        let any = |test: &dyn Fn(&StepSystem) -> bool| self.plan.systems.iter().any(test);
        let is = |id| info.type_id() == Some(id);
        let is_restored = self.plan.restored.contains(it.id);
        let (is_used, is_written) =
            (any(&|s| s.uses.contains(it.id)), any(&|s| s.writes.contains(it.id)));
        let is_wanted = match &it.owner {
            _ if self.says(info, |said| matches!(said, Handling::LeaveOut)) => return None,
            _ if self.says(info, |said| matches!(said, Handling::Cosmetic)) => {
                return Some(Role::Cosmetic);
            }
            _ if self.says(info, |_| true) || is(TypeId::of::<ChildOf>()) => true,
            // A game may name its entities after whose they are.
            _ if is(TypeId::of::<Name>()) => return Some(Role::Cosmetic),
            // A game may keep positions of its own, and copy them to `Transform` to be drawn.
            _ if is(TypeId::of::<Transform>()) => {
                let is_read = any(&|system| {
                    (system.is_games || self.position.is_none())
                        && system.may_read_in(it.id, self.rollback, self.world)
                });
                if !is_read {
                    return Some(Role::Cosmetic);
                }
                true
            }
            Owner::Bevy => false,
            // Its caches are many and large, and what they do shows in its bodies.
            Owner::Library(_) => {
                is_used && (it.is_body() || it.is_resource && !is_written)
                    || is_restored
                        && (it.is_of_states() || any(&|s| s.is_games && s.writes.contains(it.id)))
            }
            Owner::Game => is_restored || is_used,
        };
        let is_given = it.is_resource
            && (self.local.contains(it.id) || !is_written && !self.says(info, |_| true));
        is_wanted.then_some(match (is_restored, is_given) {
            (true, _) => Role::Restored,
            (false, true) => Role::Given,
            (false, false) => Role::Unregistered,
        })
    }

    /// Whether a type that is not recorded otherwise says what kind of entity its holders are. Who has
    /// it is then recorded for the viewer.
    fn is_tag(&self, info: &ComponentInfo, it: &Type) -> bool {
        let any = |test: &dyn Fn(&StepSystem) -> bool| self.plan.systems.iter().any(test);
        let mut archetypes = self.world.archetypes().iter();
        it.owner == Owner::Game
            && !it.path.is_empty()
            && !self.plan.restored.contains(it.id)
            && !any(&|system| system.writes.contains(it.id))
            && (info.layout().size() == 0 || any(&|system| system.uses.contains(it.id)))
            && archetypes.any(|holders| holders.contains(it.id) && holders.contains(self.rollback))
    }

    fn reader(&self, info: &ComponentInfo) -> Option<Reader> {
        let id = info.type_id()?;
        let asked = |said| if let Handling::Read(read) = said { Some(read) } else { None };
        let typed = match self.handlings(info).find_map(asked) {
            None if id == TypeId::of::<Transform>() => Some(by_reflection::<Transform> as _),
            None if id == TypeId::of::<ChildOf>() => Some(by_reflection::<ChildOf> as _),
            None if id == TypeId::of::<Name>() => Some(by_reflection::<Name> as _),
            asked => asked,
        };
        let registry = self.world.get_resource::<AppTypeRegistry>().map(|registry| registry.read());
        let reflected = || {
            let registration = registry.as_ref()?.get(id)?;
            let component = registration.data::<ReflectComponent>().cloned().map(Reader::Component);
            component
                .or_else(|| registration.data::<ReflectFromPtr>().map(|_| Reader::Registry(id)))
        };
        // Machines could not tell which of two markers without a name is which.
        let is_marker =
            info.layout().size() == 0 && !Type::of(info, self.world, self.settings).path.is_empty();
        typed.map(Reader::Typed).or(is_marker.then_some(Reader::Marker)).or_else(reflected)
    }
}

/// The game's resources that are computed only from where this machine is in the session, as is a
/// flag that says whether a rollback is under way.
fn local_resources(
    types: &[(&ComponentInfo, Type)],
    plan: &Plan,
    settings: &Settings,
) -> ComponentIdSet {
    let those = |test: &dyn Fn(TypeId, &Type) -> bool| -> ComponentIdSet {
        let typed = types.iter().filter(|(info, it)| info.type_id().is_some_and(|id| test(id, it)));
        typed.map(|(_, it)| it.id).collect()
    };
    let shared = those(&|id, it| {
        id == settings.inputs
            || id == TypeId::of::<Transform>()
            || it.owner != Owner::Bevy && (plan.restored.contains(it.id) || !it.is_resource)
    });
    let candidates = those(&|_, it| it.owner == Owner::Game && !shared.contains(it.id));
    let mut known = those(&|id, _| is_of_this_machine(id, settings));
    let is_local = |id, known: &ComponentIdSet| {
        let mut writers =
            plan.systems.iter().filter(|system| system.writes.contains(id)).peekable();
        writers.peek().is_some()
            && writers.all(|it| !it.uses.is_disjoint(known) && it.uses.is_disjoint(&shared))
    };
    while let Some(id) = candidates.iter().find(|&id| !known.contains(id) && is_local(id, &known)) {
        known.insert(id);
    }
    known.intersect_with(&candidates);
    known
}
