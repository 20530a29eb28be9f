//! The local player alone is paid a bounty, and much later is the only one to be healed. The gold
//! also buys a horse. The fix: treat all players alike.

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Quest {
    gold: u32,
    horses: u32,
    miles: u32,
    health: u32,
}

impl Game for Quest {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        let is_favoured = on.slot == 1 || !on.has_bug;
        if on.tick == 50 && is_favoured {
            self.gold += 5;
        }
        if on.tick == 200 {
            self.horses += self.gold / 5;
        }
        self.miles += self.horses;
        if on.tick == 450 && is_favoured {
            self.health += 9;
        }
    }
}

#[test]
fn each_bug_is_told_in_full_and_what_follows_is_counted() {
    let case = diagnose(code::<Quest>, |build| Lockstep::TWO.play::<Quest>(build));
    case.is(Kind::Step, 50, "gold").at("self.gold += 5");
    case.says("Desync on tick 450: health").never_says("Desync on tick 200");
    case.says("may follow from that, from tick 200 on");
    let second = case.report.desyncs.iter().find(|onset| onset.desync.tick.0 == 450).unwrap();
    is_at(&second.desync.trace, "self.health += 9");
}
