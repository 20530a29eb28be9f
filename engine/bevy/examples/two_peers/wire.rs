//! A network inside one process, so that the peers need no sockets.

use std::sync::{Arc, Mutex};

use bevy_ggrs::ggrs::{Message, NonBlockingSocket};

/// How many polls a message is under way. A frame polls twice.
const DELAY: u32 = 6;

struct Packet {
    from: usize,
    to: usize,
    polls_left: u32,
    message: Message,
}

/// One machine's end. Its address is its number.
#[derive(Clone, Default)]
pub(crate) struct Wire {
    address: usize,
    packets: Arc<Mutex<Vec<Packet>>>,
}

impl Wire {
    pub(crate) fn end(&self, address: usize) -> Self {
        Self { address, ..self.clone() }
    }
}

impl NonBlockingSocket<usize> for Wire {
    fn send_to(&mut self, message: &Message, &to: &usize) {
        let packet = Packet { from: self.address, to, polls_left: DELAY, message: message.clone() };
        self.packets.lock().unwrap().push(packet);
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let mut packets = self.packets.lock().unwrap();
        let arrived = packets.extract_if(.., |packet| {
            packet.polls_left -= u32::from(packet.to == self.address);
            packet.polls_left == 0
        });
        arrived.map(|packet| (packet.from, packet.message)).collect()
    }
}
