//! A player's session with a server.

use std::time::Duration;

use retick::PlayerId;
use retick::replay::MatchId;
use retick::udp::{Connection, Connector, UdpError};
use shrine::{Bot, Shrine};

use super::{Destination, Hands, Recording, Session, bot_for};
use crate::output::{self, Status};

pub(crate) struct ClientSession {
    pub(crate) connection: Connection<Shrine>,
    pub(crate) recording: Recording,
    pub(crate) me: PlayerId,
    match_id: MatchId,
}

impl ClientSession {
    pub(crate) fn join(connector: Connector, destination: &Destination) -> anyhow::Result<Self> {
        let connection = connector.connect::<Shrine>()?;
        let header = connection.header();
        let (me, match_id) = (header.peer.player().expect("a client plays"), header.match_id);
        Ok(Self { connection, recording: Recording::start(destination, header), me, match_id })
    }
}

impl Session for ClientSession {
    fn bot(&self) -> Bot {
        bot_for(self.connection.client().game(), self.match_id, self.me)
    }

    fn update(&mut self, hands: &mut Hands) -> anyhow::Result<Option<Duration>> {
        let pause = match hands {
            Hands::Bot(bot) => self.connection.update_piloted(&mut **bot, &mut self.recording),
            #[cfg(feature = "gui")]
            Hands::Person(keys) => self.connection.update(|| keys.sample(), &mut self.recording),
        };
        match pause {
            Err(end @ UdpError::Ended) => output::print(end).map(|()| None),
            pause => Ok(Some(pause?)),
        }
    }

    fn leave(mut self) -> Status {
        self.connection.close(&mut self.recording);
        self.recording.finish();
        Status::Well
    }
}
