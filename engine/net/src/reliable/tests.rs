//! Two ends of a channel, on a virtual clock and a rough link.

use super::*;
use crate::math::Rng;

const RATE: u32 = 200_000;
const TICK: Duration = Duration::from_millis(16);

struct Pair {
    ends: [Channel; 2],
    /// When each datagram arrives, and at which end.
    flying: Vec<(Duration, usize, Vec<u8>)>,
    now: Duration,
    loss_percent: u32,
    rng: Rng,
    sent: [usize; 2],
}

impl Pair {
    fn new(loss_percent: u32, seed: u64) -> Self {
        let ends =
            [(); 2].map(|()| Channel::new([LaneLimits { rate: RATE, max_bytes: 1 << 21 }; 3]));
        Self {
            ends,
            flying: Vec::new(),
            now: Duration::ZERO,
            loss_percent,
            rng: Rng::new(seed),
            sent: [0; 2],
        }
    }

    fn tick(&mut self) {
        self.now += TICK;
        for (_, to, datagram) in self.flying.extract_if(.., |(at, ..)| *at <= self.now) {
            assert!(self.ends[to].handle_datagram(self.now, &datagram));
        }
        for from in 0..2 {
            while let Some(datagram) = self.ends[from].poll_datagram(self.now) {
                self.sent[from] += datagram.len();
                for _ in 0..1 + self.rng.below(20) / 19 {
                    let delay = Duration::from_millis((30 + self.rng.below(40)).into());
                    if self.rng.below(100) >= self.loss_percent {
                        self.flying.push((self.now + delay, 1 - from, datagram.clone()));
                    }
                }
            }
        }
    }

    /// Ticks until the second end has a message.
    fn await_message(&mut self, lane: Lane) -> Vec<u8> {
        loop {
            match self.ends[1].take(lane) {
                Some(message) => return message,
                None => self.tick(),
            }
            assert!(self.now < Duration::from_secs(120), "nothing arrives");
        }
    }
}

fn noise(length: u32, rng: &mut Rng) -> Vec<u8> {
    (0..length).map(|_| rng.next_u32() as u8).collect()
}

#[test]
fn messages_arrive_once_and_in_order_and_then_the_link_falls_silent() {
    for seed in 0..20 {
        let (mut pair, mut rng) = (Pair::new(2 * seed as u32, seed), Rng::new(seed));
        let lengths = [0, 1, 1023, 1024, 1025, 5000, 30].repeat(6);
        let messages: Vec<_> = lengths.iter().map(|&length| noise(length, &mut rng)).collect();
        messages.iter().for_each(|message| pair.ends[0].send(Lane::Messages, message.clone()));
        for message in &messages {
            assert_eq!(pair.await_message(Lane::Messages), *message, "seed {seed}");
        }
        (0..400).for_each(|_| pair.tick());
        let sent = pair.sent;
        (0..100).for_each(|_| pair.tick());
        assert_eq!(pair.ends[1].take(Lane::Messages), None);
        assert_eq!(pair.ends[0].backlog(Lane::Messages), 0);
        assert_eq!(pair.sent, sent);
    }
}

#[test]
fn a_long_transfer_keeps_to_its_rate_repeats_little_and_holds_up_no_other_lane() {
    let (mut pair, state) = (Pair::new(10, 1), noise(2_000_000, &mut Rng::new(1)));
    pair.ends[0].send(Lane::State, state.clone());
    pair.ends[0].send(Lane::Messages, *b"hello");
    assert_eq!(pair.await_message(Lane::Messages), b"hello");
    assert!(pair.now < Duration::from_secs(1));
    assert_eq!(pair.await_message(Lane::State), state);
    assert!(pair.sent[0] as f64 <= 1.02 * f64::from(RATE) * pair.now.as_secs_f64());
    assert!(pair.sent[0] < 2_400_000, "{}", pair.sent[0]);
}

#[test]
fn a_slow_reader_holds_the_sender_back_and_loses_nothing() {
    let mut pair = Pair::new(20, 2);
    (0..3000_u32).for_each(|number| pair.ends[0].send(Lane::Messages, number.to_le_bytes()));
    (0..300).for_each(|_| pair.tick());
    assert_eq!(pair.ends[0].backlog(Lane::Messages), 12_000);
    for number in 0..3000_u32 {
        assert_eq!(pair.await_message(Lane::Messages), number.to_le_bytes());
    }
}

#[test]
fn a_message_over_the_limit_closes_its_lane_alone() {
    let mut pair = Pair::new(0, 3);
    pair.ends[1] = Channel::new([LaneLimits { rate: RATE, max_bytes: 2000 }; 3]);
    [2001, 5].into_iter().for_each(|length| pair.ends[0].send(Lane::State, vec![7; length]));
    pair.ends[0].send(Lane::Messages, vec![7; 2000]);
    assert_eq!(pair.await_message(Lane::Messages).len(), 2000);
    for _ in 0..50 {
        pair.tick();
        assert_eq!(pair.ends[1].take(Lane::State), None);
    }
}
