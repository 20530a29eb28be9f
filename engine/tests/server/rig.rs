//! A server and its clients on a virtual clock, with every datagram in the test's hands.

use std::time::Duration;

use retick::math::Rng;
use retick::net::{Client, Server, Settings};
use retick::replay::{MatchId, Replay, Writer};
use retick::sim::{Envelope, Frame};
use retick::{PlayerId, Tick};

use crate::station::{Keys, Station};

pub(crate) struct Machine {
    pub(crate) player: PlayerId,
    pub(crate) client: Client<Station>,
    pub(crate) writer: Option<Writer<Vec<u8>>>,
    pub(crate) keys: Keys,
    pub(crate) frame: Option<Frame<Station>>,
    /// All that the server has sent it, and how much it has sent back.
    pub(crate) downloaded: Vec<u8>,
    pub(crate) uploaded: usize,
    /// Whether nothing reaches or leaves it.
    pub(crate) is_cut_off: bool,
}

struct Datagram {
    arrives: Tick,
    machine: usize,
    is_upward: bool,
    bytes: Vec<u8>,
}

pub(crate) struct Rig {
    game: Station,
    pub(crate) server: Server<Station>,
    writer: Option<Writer<Vec<u8>>>,
    pub(crate) machines: Vec<Machine>,
    pub(crate) loss_percent: u32,
    flying: Vec<Datagram>,
    rng: Rng,
}

/// Each way.
const DELAY_TICKS: u32 = 3;

pub(crate) fn settings(change: impl FnOnce(&mut Settings)) -> Settings {
    let mut settings = Settings::default();
    change(&mut settings);
    settings
}

impl Rig {
    pub(crate) fn unrecorded(game: Station, settings: Settings) -> Self {
        let server = Server::new(game, settings, MatchId(7), Duration::ZERO).unwrap();
        Self {
            game,
            server,
            writer: None,
            machines: Vec::new(),
            loss_percent: 0,
            flying: Vec::new(),
            rng: Rng::new(1),
        }
    }

    pub(crate) fn new(game: Station, settings: Settings) -> Self {
        let this = Self::unrecorded(game, settings);
        Self { writer: Some(Writer::new(Vec::new(), this.server.header()).unwrap()), ..this }
    }

    pub(crate) fn join(&mut self, slot: u8, greeting: Option<Envelope>) {
        let ticket = self.server.admit_with(Some(slot), greeting).unwrap();
        let player = ticket.player;
        let client = Client::new(self.game, ticket, self.server.next_tick()).unwrap();
        let writer =
            self.writer.as_ref().map(|_| Writer::new(Vec::new(), client.header()).unwrap());
        self.machines.push(Machine {
            player,
            client,
            writer,
            keys: Default::default(),
            frame: Default::default(),
            downloaded: Vec::new(),
            uploaded: 0,
            is_cut_off: false,
        });
    }

    fn send(&mut self, machine: usize, is_upward: bool, bytes: Vec<u8>) {
        if self.rng.below(100) >= self.loss_percent && !self.machines[machine].is_cut_off {
            let arrives = self.server.current_tick() + DELAY_TICKS;
            self.flying.push(Datagram { arrives, machine, is_upward, bytes });
        }
    }

    pub(crate) fn run(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.tick());
    }

    /// Runs until `is_done`, and says how many ticks that took.
    #[track_caller]
    pub(crate) fn run_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) -> u32 {
        let mut tick_unless_done = |_: &u32| is_done(self) || (self.tick(), false).1;
        (0..3000).find(&mut tick_unless_done).expect("it never happened")
    }

    pub(crate) fn tick(&mut self) {
        let (now, tick) = (self.server.next_tick(), self.server.current_tick());
        for Datagram { machine, is_upward, bytes, .. } in
            self.flying.extract_if(.., |it| it.arrives <= tick)
        {
            let Machine { player, client, writer, .. } = &mut self.machines[machine];
            match is_upward {
                true => self.server.handle_datagram(now, *player, &bytes),
                false => client.handle_datagram(now, &bytes, writer).unwrap(),
            }
        }
        self.server.tick(now, &mut self.writer).unwrap();
        while let Some((player, bytes)) = self.server.poll_datagram() {
            if let Some(machine) = self.machines.iter().position(|machine| machine.player == player)
            {
                self.machines[machine].downloaded.extend(&bytes);
                self.send(machine, false, bytes);
            }
        }
        for position in 0..self.machines.len() {
            let Machine { client, writer, keys, frame, .. } = &mut self.machines[position];
            while client.next_tick().is_some_and(|due| due <= now + Duration::from_millis(1)) {
                *frame = client.frame(now).unwrap();
                client.tick(now, keys, writer).unwrap();
                keys.hop = false;
            }
            while let Some(bytes) = self.machines[position].client.poll_datagram() {
                self.machines[position].uploaded += bytes.len();
                self.send(position, true, bytes);
            }
        }
    }

    /// The server's file, and then each client's.
    pub(crate) fn files(self) -> Vec<Vec<u8>> {
        let writers =
            self.writer.into_iter().chain(self.machines.into_iter().flat_map(|it| it.writer));
        writers.map(|writer| writer.finish().unwrap()).collect()
    }

    pub(crate) fn replay(self) -> Replay {
        Replay::from_bytes(self.files().into_iter().map(|bytes| ("rig", bytes))).unwrap()
    }
}
