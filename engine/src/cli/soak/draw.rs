//! Draws a scenario from a seed.

use crate::math::Rng;

/// The network heals at this second. Every outage, stall, join and leave lies before it.
pub(super) const HEAL_SECONDS: u32 = 10;
/// The bots let go of their keys at this second, and the last bullet lands before the end.
pub(super) const REST_SECONDS: u32 = 12;
const SECONDS: u32 = 17;

struct Dice(Rng);

impl Dice {
    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.below(choices.len() as u32) as usize]
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.0.below(odds) == 0
    }

    /// Up to `most`, to a hundredth.
    fn up_to(&mut self, most: u32) -> f64 {
        f64::from(self.0.below(most * 100 + 1)) / 100.0
    }

    /// `AT:FOR`, over before the network heals.
    fn span(&mut self) -> String {
        let length = self.one_of(&[0.1, 0.3, 0.6, 1.5, 3.0]);
        format!("'{}:{length}'", 1.0 + self.up_to(HEAL_SECONDS - 5))
    }
}

/// The text of a scenario file: any mode, policy and scope, on links of up to 300 ms and 20% loss.
pub(super) fn scenario(seed: u64) -> String {
    let mut dice = Dice(Rng::new(seed));
    let is_p2p = dice.one_in(4);
    let players = if is_p2p { dice.one_of(&[2, 3, 4]) } else { dice.one_of(&[2, 3, 4, 6, 8]) };
    let mut lines = vec![
        format!("seed = {seed}\nplayers = {players}\nseconds = {SECONDS}\nheal = {HEAL_SECONDS}"),
        format!("tick-rate = {}", dice.one_of(&[20, 30, 60, 60, 60, 128])),
        format!("rtt = {}\njitter = {}", dice.up_to(300), dice.up_to(40)),
        format!("loss = {}\nduplicate = {}", dice.up_to(20), dice.up_to(10)),
        format!("drift = {}", dice.one_of(&[0.0, 0.0, 0.1, -0.5, 2.0, -2.0])),
        format!("favor = '{}'", dice.one_of(&["shooter", "defender"])),
        format!("evidence = {}", dice.one_of(&[0, 0, 3])),
        format!("heavy = {}", dice.one_of(&[0, 0, 0, 50])),
    ];
    if is_p2p {
        lines.extend(peer_lines(&mut dice, players));
    } else {
        lines.extend(server_lines(&mut dice, players));
    }
    lines.join("\n") + "\n"
}

fn peer_lines(dice: &mut Dice, players: u8) -> Vec<String> {
    let mut lines = vec![
        "mode = 'p2p'".to_owned(),
        format!("input-delay = {}", dice.one_of(&[0, 1, 2, 4])),
        format!("spectators = {}", dice.one_of(&[0, 0, 1])),
    ];
    if dice.one_in(4) {
        lines.push(format!("outage = '{}:0.4'", 1.0 + dice.up_to(6)));
    }
    if players > 2 && dice.one_in(2) {
        let (last, at) = (players - 1, 0.5 + dice.up_to(8));
        lines.push(format!("[[client]]\nplayer = {last}\nleave = {at}"));
    }
    lines
}

fn server_lines(dice: &mut Dice, players: u8) -> Vec<String> {
    let queue = dice.one_of(&["upstream", "upstream", "downstream", "drain", "fifo"]);
    let mut lines = vec![
        format!("queue = '{queue}'"),
        format!("predict = '{}'", dice.one_of(&["own", "own", "all", "aim"])),
        format!("redundancy = '{}'", dice.one_of(&["unacked", "unacked", "0", "2"])),
        format!("snapshot-rate = {}", dice.one_of(&[10, 20, 30, 30, 60])),
        format!("lag-comp = '{}'", dice.one_of(&["on", "on", "on", "off"])),
        format!("max-rewind = {}", dice.one_of(&[0, 150, 500, 500, 1000])),
        format!("enemy-bullets = '{}'", dice.one_of(&["catch-up", "delay", "ahead"])),
        format!("bandwidth = {}", dice.one_of(&[1500, 4000, 500_000, 500_000, 500_000])),
    ];
    if dice.one_in(5) {
        lines.push(format!("server-stall = {}", dice.span()));
    }
    for player in 0..players {
        let (client, at) = (format!("[[client]]\nplayer = {player}"), 0.5 + dice.up_to(6));
        lines.push(match dice.0.below(12) {
            0 => format!("{client}\noutage = {}", dice.span()),
            1 => format!("{client}\nup.outage = {}", dice.span()),
            2 => format!("{client}\ndown.outage = {}", dice.span()),
            3 => format!("{client}\nstall = {}", dice.span()),
            4 => format!("{client}\njoin = {at}"),
            5 => format!("{client}\n{} = {at}", dice.one_of(&["leave", "vanish"])),
            6 => {
                let back = at + dice.one_of(&[0.0, 0.02, 2.0]);
                format!("{client}\nleave = {at}\n{client}\njoin = {back}")
            }
            _ => continue,
        });
    }
    lines
}
