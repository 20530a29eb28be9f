//! The interface previews a route with the step's pathfinder, whose cache is not in the state. After
//! a wall is built, that machine still has the old route. The fix: the interface caches its own.

use crate::harness::*;

#[derive(Clone, Default, Serialize)]
struct Front {
    has_wall: bool,
    route_length: u32,
}

impl Front {
    /// A `cache` of 0 is empty.
    fn find_route(&self, cache: &mut u32) -> u32 {
        if *cache == 0 {
            *cache = if self.has_wall { 14 } else { 9 };
        }
        *cache
    }
}

impl Game for Front {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        self.has_wall |= on.tick == 150;
        if on.tick == 220 {
            self.route_length = self.find_route(&mut on.global);
        }
    }

    fn draw(&mut self, on: &mut Machine) {
        if on.slot == 2 && on.tick == 100 {
            let mut own_cache = 0;
            self.find_route(if on.has_bug { &mut on.global } else { &mut own_cache });
        }
    }
}

#[test]
fn a_cache_that_the_interface_filled_shows_when_the_step_reads_it() {
    let case = hunt(|build| Lockstep::THREE.play::<Front>(build));
    case.is(Kind::Step, 220, "route_length").blames(&[]).clues(&[]);
    assert_eq!(case.desync().suspect().to_string(), "peer2");
}
