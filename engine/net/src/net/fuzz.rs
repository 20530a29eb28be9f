//! The decoders of datagrams without a match around them, for the targets in `engine/fuzz`.

use std::time::Duration;

use super::Settings;
use super::wire::{
    self, Bases, InputPacket, QueueStatus, SampledInput, SnapshotCodec, SnapshotWorld,
};
use crate::reliable::{Channel, Lane};
use crate::schema::{Flat, Schema};
use crate::sim::{Chat, Envelope, InputSeq, Simulation, Tick};

const NOW: Tick = Tick(3);

/// A client that has the states of ticks 1 and 2, and is sent that of tick 3.
pub struct Snapshots<G> {
    codec: SnapshotCodec<G>,
    worlds: [SnapshotWorld; 3],
}

impl<G: Simulation> Snapshots<G> {
    /// For three states of `G`.
    pub fn new(schema: Schema, states: [Flat; 3]) -> Self {
        let codec = SnapshotCodec::new(schema).unwrap();
        Self { worlds: states.map(|state| codec.world(state, &[]).unwrap()), codec }
    }

    fn find(&self, tick: Tick) -> Option<&SnapshotWorld> {
        self.worlds[..2].get(tick.0.checked_sub(1)? as usize)
    }

    /// The snapshot as a server codes it against none, one and two bases.
    pub fn samples(&self) -> [Vec<u8>; 3] {
        let events = self.codec.encode_events(NOW, Tick(0), &[]).unwrap();
        [[None, None], [Some(Tick(2)), None], [Some(Tick(2)), Some(Tick(1))]].map(|bases| {
            let find = |tick| self.find(tick);
            let world = self.codec.encode_world(NOW, &self.worlds[2], Bases(bases), find);
            SnapshotCodec::<G>::encode(NOW, &QueueStatus::default(), &events, &world)
        })
    }

    /// Says whether the client takes it.
    pub fn read(&self, body: &[u8]) -> bool {
        self.codec.decode(NOW, body, |tick| self.find(tick)).is_ok()
    }
}

/// Reads an input packet. One that is taken must come back from being written again.
pub fn read_inputs(schema: &Schema, base: &Flat, bytes: &[u8]) -> bool {
    let base = SampledInput { input: base.clone(), view: None };
    InputPacket::decode(schema, bytes, |_| Some(&base)).is_ok_and(|packet| {
        let again = InputPacket::decode(schema, &packet.encode(schema, None), |_| None).unwrap();
        assert_eq!((again.newest, again.inputs), (packet.newest, packet.inputs));
        true
    })
}

/// An input packet with these inputs.
pub fn input_sample(schema: &Schema, inputs: impl Iterator<Item = Flat>) -> Vec<u8> {
    let inputs = inputs.map(|input| SampledInput { input, view: None }).collect();
    let packet =
        InputPacket { snapshot: NOW, events_since: None, obeyed: 0, newest: InputSeq(99), inputs };
    packet.encode(schema, None)
}

/// Has a client and a server send each other a short and a long message, through `tamper`.
/// Gives how many arrive.
pub fn exchange_messages(mut tamper: impl FnMut(Vec<u8>) -> Vec<Vec<u8>>) -> usize {
    let settings = Settings { evidence_seconds: 1, ..Settings::default() };
    let mut ends: [Channel; 2] = [wire::client_channel(), wire::server_channel(&settings)];
    for end in &mut ends {
        let message = Envelope::new(&Chat::from("hello".to_owned())).unwrap();
        end.send(Lane::Messages, wire::encode_message(NOW, &message));
        end.send(Lane::Evidence, [7; 1500]);
        end.send(Lane::State, wire::encode_whole_snapshot(NOW, &[7; 1500]));
    }
    let mut arrived = 0;
    for now in (0..8).map(|step| Duration::from_millis(200) * step) {
        let [from, to] = &mut ends;
        for datagram in std::iter::from_fn(|| from.poll_datagram(now)).flat_map(&mut tamper) {
            to.handle_datagram(now, &datagram);
        }
        while let Some(bytes) = to.take(Lane::Messages) {
            arrived +=
                wire::decode_message(&bytes).and_then(|(_, it)| it.open::<Chat>()).iter().len();
        }
        arrived +=
            to.take(Lane::State).iter().filter_map(|it| wire::decode_whole_snapshot(it)).count();
        arrived += to.take(Lane::Evidence).iter().len();
        ends.reverse();
    }
    arrived
}
