//! The step writes a number into a long text, in the format of the machine's locale.
//! The fix: keep the number in the state, and format it when it is drawn.

use crate::harness::*;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Chronicle {
    text: String,
}

impl Game for Chronicle {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        let point = if on.has_bug && on.slot == 1 { ',' } else { '.' };
        match on.tick {
            1..=10 => self.text += "A quiet year went by. ",
            75 => self.text += &format!("The tax rose to 2{point}5 percent."),
            _ => {}
        }
    }
}

#[test]
fn of_two_long_texts_the_part_that_differs_is_shown() {
    let case = hunt(|build| Lockstep::TWO.play::<Chronicle>(build));
    case.is(Kind::Step, 75, "text").blames(&[]).clues(&[]).says("2.5").says("2,5");
}

#[test]
fn the_line_of_a_text_is_found_too() {
    let case = diagnose(code::<Chronicle>, |build| Lockstep::TWO.play::<Chronicle>(build));
    case.is(Kind::Step, 75, "text").at("The tax rose").says("-> engine/");
}
