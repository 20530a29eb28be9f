//! The plugin's builder, and the places where it joins `bevy_ggrs`'s schedules.

use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::Arc;

use bevy::prelude::*;
use bevy_ggrs::ggrs::Config;
use bevy_ggrs::{
    AdvanceWorld, AdvanceWorldSystems, LoadWorld, LoadWorldSystems, ReadInputs, RunGgrsSystems,
    SaveWorld, SaveWorldSystems, Session, SyncTestMismatch,
};
use retick_record::{Hints, Recording};
use serde::Serialize;

use crate::Retick;
use crate::catalog::Handling;
use crate::control::Control;
use crate::reader::{by_reflection, by_serde};
use crate::schedule::{self, Probe};
use crate::settings::Settings;

/// Records every session of the ggrs configuration `C`, each into a new replay.
///
/// It records each component and resource that is registered for rollback, or that a system of
/// `GgrsSchedule` may write, if it has `Reflect`.
#[must_use]
pub struct RetickPlugin<C> {
    settings: Settings,
    config: PhantomData<fn(C)>,
}

impl<C: Config> RetickPlugin<C> {
    /// Records the game of this name into the folder `replays`.
    pub fn new(game: &str) -> Self {
        let settings = Settings {
            game: game.to_owned(),
            folder: "replays".into(),
            choices: Vec::new(),
            hints: Hints::new(),
            recording: Arc::new(|recording| recording),
        };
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

    /// Leaves this component or resource out. Without `Name`, entities go by their numbers alone.
    pub fn without<T: Component>(self) -> Self {
        self.handling::<T>(Handling::LeaveOut)
    }

    /// Records and shows this component or resource, but never compares it.
    pub fn cosmetic<T: Component>(self) -> Self {
        self.handling::<T>(Handling::Cosmetic)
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
        let retick = Retick::new(self.settings.clone());
        let hook = |work: fn(&mut Control, &mut World)| {
            let retick = retick.clone();
            move |world: &mut World| work(&mut retick.lock(), world)
        };
        let own = retick.clone();
        let probe: Probe = Arc::new(move |world, moment| {
            own.lock().recorded.iter_mut().for_each(|recorded| recorded.watch.probe(world, moment));
        });
        let instrument = move |world: &mut World| schedule::instrument(world, &probe);
        let step = AdvanceWorldSystems::First;
        app.insert_resource(retick.clone())
            .add_systems(First, hook(begin_frame::<C>).ambiguous_with_all())
            .add_systems(ReadInputs, hook(mark_stale).ambiguous_with_all())
            .add_systems(
                LoadWorld,
                (
                    hook(|control, world| _ = control.request::<C>(world))
                        .before(LoadWorldSystems::EntityResurrect),
                    hook(loaded).after(LoadWorldSystems::Mapping),
                ),
            )
            .add_systems(
                SaveWorld,
                (instrument.clone(), hook(saved::<C>)).chain().after(SaveWorldSystems::Snapshot),
            )
            .add_systems(
                AdvanceWorld,
                (
                    (instrument, hook(begin::<C>)).chain().before(step),
                    hook(end).after(AdvanceWorldSystems::Last),
                ),
            )
            .add_systems(PreUpdate, hook(catch_up::<C>).after(RunGgrsSystems).ambiguous_with_all())
            .add_systems(Last, hook(end_frame::<C>).ambiguous_with_all())
            .add_observer(mismatch);
    }
}

/// `bevy_ggrs` takes its schedules out of the world while it serves requests, so they are read here.
fn begin_frame<C: Config>(control: &mut Control, world: &mut World) {
    mark_stale(control, world);
    schedule::note_side_systems(world);
    // A spectator never saves, and so would not know every type that is registered for rollback.
    if control.recorded.is_none() && world.contains_resource::<Session<C>>() {
        _ = world.try_schedule_scope(SaveWorld, |world, schedule| schedule.initialize(world));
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
    mark_stale(control, world);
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
