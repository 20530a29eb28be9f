//! The plugin's builder, and the places where it joins `bevy_ggrs`'s schedules.

use std::any::TypeId;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::Arc;

use bevy::prelude::*;
use bevy_ggrs::ggrs::Config;
use bevy_ggrs::{
    AdvanceWorld, AdvanceWorldSystems, LoadWorld, LoadWorldSystems, ReadInputs, RunGgrsSystems,
    SaveWorld, SaveWorldSystems, Session, SyncTestMismatch,
};
use retick_record::internal::record::tick_of;
use retick_record::{Hints, Recording};
use serde::Serialize;

use crate::Retick;
use crate::batch::Call;
use crate::control::Control;
use crate::reader::{by_reflection, by_serde};
use crate::schedule::{Instruments, Probe};
use crate::settings::{Handling, Settings};

/// Records every session of the ggrs configuration `C`, each into a new replay.
///
/// It records each component and resource that is registered for rollback, or that a system of
/// the step uses, if it has `Reflect`. The step is `GgrsSchedule`, with any schedule that it runs.
#[must_use]
pub struct RetickPlugin<C> {
    settings: Settings,
    config: PhantomData<fn(C)>,
}

impl<C: Config> RetickPlugin<C> {
    /// Records the game of this name into the folder `replays`.
    pub fn new(game: &str) -> Self {
        let settings = Settings { own: Some(TypeId::of::<Retick>()), ..Settings::new::<C>(game) };
        Self { settings, config: PhantomData }
    }

    /// Where the matches' folders are made.
    pub fn folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.settings.folder = folder.into();
        self
    }

    fn handling<T: Component>(mut self, handling: Handling) -> Self {
        self.settings.choices.push(handling.of::<T>());
        self
    }

    /// Records this component or resource through reflection, whatever the step does with it.
    /// A type that is named here is also read more quickly.
    pub fn with<T: Component + Reflect>(self) -> Self {
        self.handling::<T>(Handling::Read(by_reflection::<T>))
    }

    /// The same through serde.
    pub fn with_serde<T: Component + Serialize>(self) -> Self {
        self.handling::<T>(Handling::Read(by_serde::<T>))
    }

    /// Leaves this component or resource out.
    pub fn without<T: Component>(self) -> Self {
        self.handling::<T>(Handling::LeaveOut)
    }

    /// Records and shows this component or resource, but never compares it.
    pub fn cosmetic<T: Component>(self) -> Self {
        self.handling::<T>(Handling::Cosmetic)
    }

    /// Takes the crate or module with this `path` for a library, as avian, rapier, `bevy_roll_safe`
    /// and Bevy's states are by default. Of its types, only bodies' positions and velocities and what
    /// the game's own systems write are compared. Its caches are named if a desync begins in it.
    pub fn library(mut self, path: &str) -> Self {
        self.settings.libraries.push(path.to_owned());
        self
    }

    /// Facts about single fields, such as `Hints::new().cosmetic("entities[].Ship.sparks")`.
    pub fn hints(mut self, hints: Hints) -> Self {
        self.settings.hints = hints;
        self
    }

    /// Changes the settings of each recording, such as its build id, rules or scene.
    /// Its hints are those of [`hints`](Self::hints).
    pub fn recording(
        mut self,
        change: impl Fn(Recording) -> Recording + Send + Sync + 'static,
    ) -> Self {
        self.settings.recording = Arc::new(change);
        self
    }
}

impl<C: Config> Plugin for RetickPlugin<C> {
    fn build(&self, app: &mut App) {
        let settings = Arc::new(self.settings.clone());
        let retick = Retick::new(settings.clone());
        let hook = |work: fn(&mut Control, &mut World)| {
            let retick = retick.clone();
            move |world: &mut World| work(&mut retick.lock(), world)
        };
        let own = retick.clone();
        let probe: Probe = Arc::new(move |world, moment| {
            own.lock().recorded.iter_mut().for_each(|recorded| recorded.watch.probe(world, moment));
        });
        let mut instruments = Instruments::new(probe, settings);
        let instrument = move |world: &mut World| {
            if world.contains_resource::<Session<C>>() {
                instruments.update(world);
            }
        };
        let step = AdvanceWorldSystems::First;
        app.insert_resource(retick.clone())
            .add_systems(First, hook(mark_stale).ambiguous_with_all())
            .add_systems(
                PreUpdate,
                (instrument, hook(before_ggrs::<C>))
                    .chain()
                    .before(RunGgrsSystems)
                    .ambiguous_with_all(),
            )
            .add_systems(ReadInputs, hook(mark_stale).ambiguous_with_all())
            .add_systems(
                LoadWorld,
                (
                    hook(begin_load::<C>).before(LoadWorldSystems::EntityResurrect),
                    hook(loaded).after(LoadWorldSystems::Mapping),
                ),
            )
            .add_systems(SaveWorld, hook(saved::<C>).after(SaveWorldSystems::Snapshot))
            .add_systems(
                AdvanceWorld,
                (hook(begin::<C>).before(step), hook(end).after(AdvanceWorldSystems::Last)),
            )
            .add_systems(PreUpdate, hook(catch_up::<C>).after(RunGgrsSystems).ambiguous_with_all())
            .add_systems(Last, hook(end_frame::<C>).ambiguous_with_all())
            .add_observer(mismatch);
    }
}

fn before_ggrs<C: Config>(control: &mut Control, world: &mut World) {
    if let Some(recorded) = &mut control.recorded
        && let Some(frame) = recorded.events.as_mut().and_then(|it| it.before_ggrs::<C>(world))
    {
        recorded.call(Call::Desync(tick_of(frame)));
    }
}

/// The game's own systems are about to run.
fn mark_stale(control: &mut Control, _: &mut World) {
    control.recorded.iter_mut().for_each(|recorded| recorded.is_current = false);
}

/// A system is known by its last run, so the world is looked at in frames without a step too.
fn catch_up<C: Config>(control: &mut Control, world: &mut World) {
    if control.follow::<C>(world).is_some() {
        control.recorded.iter_mut().for_each(|recorded| recorded.catch_up(world));
    }
    control.recorded.iter_mut().flat_map(|it| &mut it.events).for_each(|it| it.after_ggrs(world));
    mark_stale(control, world);
}

fn begin_load<C: Config>(control: &mut Control, world: &mut World) {
    control.request::<C>(world).into_iter().for_each(|recorded| recorded.begin_load(world));
}

fn saved<C: Config>(control: &mut Control, world: &mut World) {
    control.request::<C>(world).into_iter().for_each(|recorded| recorded.saved(world));
}

fn loaded(control: &mut Control, world: &mut World) {
    control.recorded.iter_mut().for_each(|recorded| recorded.loaded(world));
}

fn begin<C: Config>(control: &mut Control, world: &mut World) {
    control.request::<C>(world).into_iter().for_each(|recorded| recorded.begin::<C>(world));
}

fn end(control: &mut Control, world: &mut World) {
    control.recorded.iter_mut().for_each(|recorded| recorded.end(world));
}

fn end_frame<C: Config>(control: &mut Control, world: &mut World) {
    if let (Some(info), Some(recorded)) = (control.follow::<C>(world), &mut control.recorded) {
        recorded.confirm(&info);
        recorded.send();
    }
    if world.get_resource::<Messages<AppExit>>().is_some_and(|exits| !exits.is_empty()) {
        control.finish(world);
        control.closed.clear();
    }
}

fn mismatch(mismatch: On<SyncTestMismatch>, retick: Res<Retick>) {
    retick
        .desync(mismatch.mismatched_frames.iter().copied().min().unwrap_or(mismatch.current_frame));
}
