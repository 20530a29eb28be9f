//! Worker threads add up a pile's impulses in the order in which they finish. One bit differs, and
//! the solver hands it to every body of the pile. The fix: add them up in a fixed order.

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Pile {
    bodies: Vec<Body>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Body {
    height: f64,
    speed: f64,
}

impl Game for Pile {
    fn set_up(&mut self, _: &Machine) {
        self.bodies = vec![Body::default(); 100];
    }

    fn step(&mut self, _: &[u8], on: &mut Machine) {
        let mut impulses = [0.1, 0.2, 0.3];
        if on.has_bug && on.slot == 1 {
            impulses.reverse();
        }
        // The first six lie apart from the pile.
        for body in self.bodies.iter_mut().skip(6).filter(|_| on.tick == 120) {
            body.speed = impulses.iter().sum();
            body.height += body.speed / 2.0;
        }
    }
}

#[test]
fn a_bit_that_spreads_through_94_bodies_is_counted_by_field_and_entity() {
    let case = hunt(|build| Lockstep::TWO.play::<Pile>(build));
    case.is(Kind::Step, 120, "bodies[6].height").blames(&[]).clues(&[Clue::LastBits]).says("(94)");
    let summary = &case.desync().summary;
    assert_eq!((case.desync().field_count, summary.entities, summary.groups), (188, 94, 2));
}

#[test]
fn the_line_is_found_for_one_body_of_the_pile() {
    let case = diagnose(code::<Pile>, |build| Lockstep::TWO.play::<Pile>(build));
    case.is(Kind::Step, 120, "bodies[6].height").at("body.height +=");
}
