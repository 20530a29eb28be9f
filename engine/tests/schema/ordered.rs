//! A map that remembers the order in which it was filled keeps it.

use std::collections::HashMap;

use indexmap::IndexMap;
use retick::analysis::{self, Verdict};
use retick::internal::schema::{Data, Hints, Schema};
use retick::lab::{Lab, Scenario};
use retick::record::{Code, Recording};
use retick::replay::Replay;
use retick::sim::Frame;
use retick::{Networked, Simulation, Step};
use serde::{Deserialize, Serialize};

use crate::{assert_round_trips, changes, plain};

type Queue = IndexMap<u8, u32>;

fn queue() -> Queue {
    [(9, 0), (2, 0), (5, 0)].into()
}

fn sorted() -> Queue {
    queue().sorted_by(|a, _, b, _| a.cmp(b)).collect()
}

/// Serves the first, who then goes to the back.
fn serve(queue: &mut Queue) {
    let (first, served) = queue.shift_remove_index(0).unwrap();
    queue.insert(first, served + 1);
}

/// If it `IS_SORTED`, its replays hold the queue sorted, and by default its step ignores the order.
#[derive(Serialize, Deserialize)]
struct Shop<const IS_SORTED: bool, const IGNORES_ORDER: bool = IS_SORTED>;

impl<const IS_SORTED: bool, const IGNORES_ORDER: bool> Simulation
    for Shop<IS_SORTED, IGNORES_ORDER>
{
    const ID: &'static str = "shop";
    const VERSION: u32 = 1;
    type State = Queue;
    type Input = ();
    type Event = ();

    fn start(&self) -> Queue {
        queue()
    }

    fn step(&self, queue: &mut Queue, _: &mut Step<'_, Self>) {
        if IGNORES_ORDER { queue.reverse() } else { serve(queue) }
    }

    fn hints() -> Hints {
        if IS_SORTED { Hints::new().set("") } else { Hints::new() }
    }
}

impl<const IS_SORTED: bool> Networked for Shop<IS_SORTED> {}

fn played<G: Networked<Input = ()>>(game: G) -> Replay {
    let scenario: Scenario = "players = 2\nseconds = 2\nrtt = 80\npredict = 'all'".parse().unwrap();
    Lab::new(game, &scenario, |_, _| |_: &G, _: &Frame<G>| ()).record().unwrap()
}

#[test]
fn a_step_that_iterates_an_index_map_is_sound_after_a_restore() {
    analysis::check_determinism(Shop::<false>, 1, 10, |_, _| ()).unwrap();
    let replay = played(Shop::<false>);
    assert_eq!(analysis::explain(&replay).unwrap().desync, None);
    for timeline in replay.timelines() {
        assert_eq!(analysis::verify::<Shop<false>>(timeline).unwrap().mismatch, None);
    }
}

#[test]
fn a_replay_that_holds_it_sorted_still_verifies() {
    type Unhinted = Shop<false, true>;
    for timeline in played(Shop::<true>).timelines() {
        assert_eq!(analysis::verify::<Unhinted>(timeline).unwrap().mismatch, None);
    }
}

#[test]
fn a_game_that_only_records_is_restored_in_order_too() {
    let mut queue = queue();
    let mut recorder = Recording::new("shop", 1, 0).in_memory(&queue).unwrap();
    for _ in 0..100 {
        recorder.begin([0_u8]);
        serve(&mut queue);
        recorder.end(&queue);
    }
    let replay = Replay::from_bytes([("shop", recorder.into_bytes().unwrap())]).unwrap();
    let code =
        Code::from_fn(|queue: &mut Queue, _: &retick::record::RecordedStep<u8>| serve(queue));
    let verified = analysis::verify_with(&code, &replay.timelines()[0]).unwrap();
    assert_eq!((verified.mismatch, verified.verdict), (None, Verdict::Clean));
}

#[test]
fn its_order_is_a_difference_unless_a_hint_says_otherwise() {
    assert_round_trips(&[queue(), sorted()]);
    assert_eq!(changes(&plain::<Queue>(), &queue(), &sorted()), [": [9, 2, 5] -> [2, 5, 9]"]);
    for hints in [Hints::new(), Hints::new().dynamic("")] {
        let schema = Schema::of::<Queue>(&hints.set("")).unwrap();
        assert_eq!(schema.flatten(&queue()), schema.flatten(&sorted()));
    }
}

#[test]
fn it_keeps_its_order_inside_a_value_that_describes_itself() {
    fn restored<T: Data>(value: T) -> T {
        let schema = Schema::of::<T>(&Hints::new().dynamic("")).unwrap();
        schema.restore(&schema.flatten(&value).unwrap()).unwrap()
    }
    assert!(restored(vec![Box::new(queue())])[0].keys().eq(queue().keys()));
}

#[test]
fn a_hash_map_that_is_read_as_an_index_map_has_one_form() {
    let (schema, map) = (plain::<Queue>(), || (0..40).zip(0..).collect::<HashMap<u8, u32>>());
    assert_eq!(schema.flatten(&map()), schema.flatten(&map()));
}

#[test]
fn only_an_ordered_map_says_so_in_its_schema() {
    let is_marked = |schema: Schema| serde_json::to_string(&schema).unwrap().contains("ordered");
    assert!(is_marked(plain::<Queue>()) && !is_marked(plain::<HashMap<u8, u32>>()));
}
