//! A field was added to the arrows, but not to the code that loads them. Only a peer that rolls
//! back loses it. The fix: load the whole state.

use crate::harness::*;

#[derive(Clone, Default, Serialize)]
struct Range {
    arrows: [Arrow; 2],
}

#[derive(Clone, Default, Serialize)]
struct Arrow {
    height: u32,
    flies: bool,
}

impl Game for Range {
    fn step(&mut self, _: &[u8], on: &mut Machine) {
        self.arrows[1].flies |= on.tick == 100;
        self.arrows.iter_mut().for_each(|arrow| arrow.height += u32::from(arrow.flies));
    }

    fn load(&mut self, saved: Self, on: &Machine) {
        self.arrows = saved.arrows.map(|arrow| match on.has_bug {
            true => Arrow { height: arrow.height, ..Arrow::default() },
            false => arrow,
        });
    }
}

#[test]
fn the_peer_that_rolled_back_and_the_field_that_it_lost_are_named() {
    let case = hunt(|build| Peers::TWO.play::<Range>(build));
    case.is(Kind::BadRestore, 115, "arrows[1].flies").blames(&["peer0"]);
}

#[test]
fn a_sync_test_shows_it_on_one_machine() {
    hunt(sync_test::<Range>).is(Kind::BadRestore, 101, "arrows[1].flies").blames(&["peer0"]);
}

#[test]
fn a_client_that_loses_it_from_a_snapshot_is_named() {
    let case = hunt(client_and_server::<Range>);
    case.is(Kind::BadRestore, 101, "arrows[1].flies").blames(&["client0"]);
}

#[test]
fn a_field_that_stays_lost_is_not_said_to_have_healed() {
    hunt(sync_test::<Range>).never_says("healed");
}

#[test]
fn the_file_of_the_machine_that_lost_it_proves_that_alone() {
    let peers = hunt(|build| Peers::TWO.play::<Range>(build));
    peers.alone("peer0").is(Kind::BadRestore, 115, "arrows[1].flies").blames(&["peer0"]);
    let client = hunt(client_and_server::<Range>).alone("client0");
    client.is(Kind::BadRestore, 101, "arrows[1].flies").blames(&["client0"]);

    let mended = Peers::TWO.play::<Range>(Build::Fixed).only("peer0".parse().unwrap()).unwrap();
    assert_eq!(retick::analysis::explain(&mended).unwrap().verdict, Verdict::Incomplete);
}
