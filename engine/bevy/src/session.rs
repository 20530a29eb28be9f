//! Records one ggrs session, request by request.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use bevy::prelude::*;
use bevy_ggrs::ggrs::{Config, DesyncDetection, Frame, InputStatus};
use bevy_ggrs::{Checksum, PlayerInputs, RollbackFrameCount, RollbackFrameRate, Session};
use retick_record::internal::record::{Folder, last_final, tick_of};
use retick_record::{Input, Peer, Recording, Tick};

use crate::batch::{Call, Event};
use crate::catalog::Catalog;
use crate::events::UnreadEvents;
use crate::plan::StepPlan;
use crate::settings::Settings;
use crate::store::Store;
use crate::watch::Watch;
use crate::worker::{Job, Results, WorkerHandle};
use crate::{MatchId, value};

/// A frame's events are sent sooner than at its end once their values have so many tokens.
const MAX_TOKENS: usize = 1 << 16;

/// What a session says of itself.
pub(crate) struct SessionInfo {
    peer: Peer,
    is_sync_test: bool,
    /// The other players on this machine.
    other_local_players: Vec<u8>,
    pub(crate) frame: Frame,
    /// Every input up to this frame is known, and no rollback goes back before it.
    confirmed: Frame,
    compares_checksums: bool,
}

impl SessionInfo {
    pub(crate) fn of<C: Config>(world: &World) -> Option<Self> {
        let info = |peer, frame, confirmed, compares_checksums| Self {
            peer,
            is_sync_test: false,
            other_local_players: Vec::new(),
            frame,
            confirmed,
            compares_checksums,
        };
        Some(match world.get_resource::<Session<C>>()? {
            Session::P2P(session) => {
                let mut handles = slots(session.local_player_handles());
                let peer = handles.next().map_or(Peer::Spectator(0), Peer::P2p);
                let compares = session.desync_detection() != DesyncDetection::Off;
                let (frame, confirmed) = (session.current_frame(), session.confirmed_frame());
                Self {
                    other_local_players: handles.collect(),
                    ..info(peer, frame, confirmed, compares)
                }
            }
            Session::Spectator(session) => {
                info(Peer::Spectator(0), session.current_frame(), session.current_frame(), false)
            }
            Session::SyncTest(session) => {
                let frame = session.current_frame();
                let confirmed = frame - session.check_distance() as Frame - 1;
                let other_local_players = slots((1..session.num_players()).collect()).collect();
                Self {
                    other_local_players,
                    is_sync_test: true,
                    ..info(Peer::P2p(0), frame, confirmed, false)
                }
            }
        })
    }
}

fn slots(mut handles: Vec<usize>) -> impl Iterator<Item = u8> {
    handles.sort_unstable();
    handles.into_iter().filter_map(|handle| handle.try_into().ok())
}

pub(crate) struct RecordedSession {
    pub(crate) watch: Watch,
    pub(crate) worker: WorkerHandle,
    pub(crate) folder: Folder,
    pub(crate) results: Arc<Results>,
    /// Only a flight recorder needs them.
    pub(crate) events: Option<UnreadEvents>,
    compares_checksums: bool,
    /// The tick of the present state, and of the one that ggrs saved last.
    tick: Tick,
    saved: Option<Tick>,
    /// The tick whose load is under way.
    loading: Option<Tick>,
    /// Whether nothing but ggrs's requests has run since the world was last looked at.
    pub(crate) is_current: bool,
}

impl RecordedSession {
    /// Starts with the world as it is now, and gives a warning about what it cannot read.
    pub(crate) fn start(
        world: &mut World,
        info: &SessionInfo,
        settings: &Arc<Settings>,
        previous: Folder,
    ) -> io::Result<(Self, Option<String>)> {
        let match_id = world.get_resource::<MatchId>().map(|id| id.0);
        let prefix = match match_id {
            _ if info.is_sync_test => "sync-test-".to_owned(),
            Some(id) => format!("match-{id:x}-"),
            None => "match-".to_owned(),
        };
        let (peer, folder) = (info.peer, Folder::default());
        let (game, match_id) = (&settings.game, match_id.unwrap_or(0));
        let recording = match peer {
            Peer::P2p(handle) => Recording::new(game, match_id, handle),
            _ => Recording::spectator(game, match_id, 0),
        };
        let rate = world.get_resource::<RollbackFrameRate>().copied().unwrap_or_default();
        let recording = recording.tick_rate(rate.0.try_into().unwrap_or(u32::MAX));
        let recording =
            info.other_local_players.iter().copied().fold(recording, Recording::local_player);

        let recording = (settings.recording)(recording);
        let events = recording.is_flight_recorder().then(UnreadEvents::default);

        let plan = world.resource::<StepPlan>().clone();
        let catalog = Arc::new(Catalog::new(world, &plan, settings));
        let (warning, results) = (catalog.warning(), Arc::<Results>::default());
        let worker = WorkerHandle::spawn(Job {
            recording,
            hints: settings.hints.clone(),
            store: Store::new(settings, prefix, peer, [previous, folder.clone()]),
            catalog: catalog.clone(),
            is_sync_test: info.is_sync_test,
            results: results.clone(),
        })?;
        let mut watch = Watch::new(world, catalog, settings.clone());
        watch.out().events.push(Event::Start);
        let this = Self {
            watch,
            worker,
            folder,
            results,
            events,
            compares_checksums: info.compares_checksums,
            tick: Tick(0),
            saved: None,
            loading: None,
            is_current: true,
        };
        Ok((this, warning))
    }

    pub(crate) fn call(&mut self, call: Call) {
        self.watch.out().events.push(Event::Call(call));
    }

    /// Looks for what the game has changed since the last request.
    pub(crate) fn catch_up(&mut self, world: &mut World) {
        if !std::mem::replace(&mut self.is_current, true) {
            self.watch.between(world);
        }
    }

    pub(crate) fn saved(&mut self, world: &mut World) {
        let checksum = world.get_resource::<Checksum>().filter(|_| self.compares_checksums);
        self.call(Call::Saved(checksum.map(|checksum| checksum.0 as u32)));
        self.saved = Some(self.tick);
    }

    pub(crate) fn begin_load(&mut self, world: &World) {
        self.tick = tick_of(world.resource::<RollbackFrameCount>().0);
        self.loading = Some(self.tick);
    }

    pub(crate) fn loaded(&mut self, world: &mut World) {
        self.loading = None;
        self.watch.loaded(self.tick, world);
        self.call(Call::Loaded(self.tick));
    }

    pub(crate) fn begin<C: Config>(&mut self, world: &mut World) {
        let out = self.watch.out();
        for (input, status) in world.resource::<PlayerInputs<C>>().iter() {
            let mut copy = || value::serialize(input, &mut out.tape).is_ok();
            let input = match status {
                InputStatus::Confirmed if copy() => Input::Known(()),
                InputStatus::Predicted if copy() => Input::Guessed(()),
                _ => Input::Absent,
            };
            out.events.push(Event::Input(input));
        }
        self.call(Call::Begin);
        self.tick = self.tick + 1;
        self.watch.begin_step(world);
    }

    pub(crate) fn end(&mut self, world: &mut World) {
        self.watch.end_step(self.tick, world);
        self.call(Call::End);
        if self.watch.out().tape.tokens.len() > MAX_TOKENS {
            self.send();
        }
    }

    /// All requests of this frame have been served.
    pub(crate) fn confirm(&mut self, info: &SessionInfo) {
        self.call(Call::Confirm(last_final(info.confirmed, self.saved)));
    }

    pub(crate) fn send(&mut self) {
        self.worker.send(self.watch.out());
    }

    /// Returns when the worker has dealt with all so far, or after `patience`.
    pub(crate) fn await_worker(&mut self, patience: Duration) {
        self.worker.send_and_wait(self.watch.out(), patience);
    }
}

/// After a panic in a step or a load, the replay shows which began and never ended.
impl Drop for RecordedSession {
    fn drop(&mut self) {
        self.loading.into_iter().for_each(|tick| self.call(Call::LoadFailed(tick)));
        self.send();
    }
}
