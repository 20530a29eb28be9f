//! A host on a thread of its own, and the clients that walk on it.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use retick::PlayerId;
use retick::net::{QueuePolicy, Settings};
use retick::udp::{Connection, Connector, Host, Key, Notice};

use crate::walk::{Move, Walk};
use crate::{PATIENCE, wait_for};

pub(crate) fn any_port() -> SocketAddr {
    ([127, 0, 0, 1], 0).into()
}

pub(crate) fn settings(max_players: u8, timeout_seconds: u64) -> Settings {
    let mut settings = Settings::default();
    (settings.max_players, settings.timeout) = (max_players, Duration::from_secs(timeout_seconds));
    // The others discard inputs after a long stall, such as a busy machine has.
    settings.queue = QueuePolicy::Fifo;
    settings
}

pub(crate) fn roomy() -> Settings {
    settings(8, 60)
}

pub(crate) struct Served {
    pub(crate) address: SocketAddr,
    host: Arc<Mutex<Option<Host<Walk>>>>,
}

impl Served {
    pub(crate) fn new(settings: Settings, key: Option<&Key>) -> Self {
        Self::of(Host::bind(any_port(), Walk::default(), settings, key).unwrap())
    }

    pub(crate) fn of(host: Host<Walk>) -> Self {
        let (address, host) = (host.address(), Arc::new(Mutex::new(Some(host))));
        let shared = Arc::clone(&host);
        let update = move || Some(shared.lock().unwrap().as_mut()?.update(&mut ()).unwrap());
        thread::spawn(move || std::iter::from_fn(update).for_each(thread::sleep));
        Self { address, host }
    }

    pub(crate) fn with<T>(&self, look: impl FnOnce(&mut Host<Walk>) -> T) -> T {
        look(self.host.lock().unwrap().as_mut().unwrap())
    }

    /// Stops the host's thread. Unless the host is then closed, it says nothing more.
    pub(crate) fn halt(&self) -> Option<Host<Walk>> {
        self.host.lock().ok()?.take()
    }

    pub(crate) fn connector(&self) -> Connector {
        Connector::new(self.address).timeout(PATIENCE)
    }

    pub(crate) fn join(&self) -> Connection<Walk> {
        self.connector().connect().unwrap()
    }

    pub(crate) fn players(&self) -> Vec<PlayerId> {
        self.with(|host| host.server().players().collect())
    }

    pub(crate) fn await_leave_of(&self, slot: u8) {
        let has_left = |next: &Notice| matches!(next, Notice::Left { player, .. } if *player == PlayerId::new(slot));
        wait_for(|| self.with(Host::poll_notice).filter(has_left));
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.halt();
    }
}

pub(crate) fn player_of(connection: &Connection<Walk>) -> PlayerId {
    connection.header().peer.player().unwrap()
}

/// Makes exactly `count` strides, and waits until a snapshot shows every one of them.
#[track_caller]
pub(crate) fn stride(connection: &mut Connection<Walk>, count: u32, mut meanwhile: impl FnMut()) {
    let me = player_of(connection);
    let steps = |connection: &Connection<Walk>| {
        connection.client().snapshot().map_or(0, |(_, road)| road.steps(me))
    };
    let (goal, mut moves) = (steps(connection) + count, (0..count).map(|_| Move::Stride));
    wait_for(|| {
        meanwhile();
        let is_flowing = connection.client().is_predicting();
        let sample = || if is_flowing { moves.next().unwrap_or_default() } else { Move::Stand };
        connection.update(sample, &mut ()).unwrap();
        (steps(connection) == goal).then_some(())
    });
}
