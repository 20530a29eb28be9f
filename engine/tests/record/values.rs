//! What a recording takes: any value that serialises, hints about it, and what tells builds apart.

use retick::analysis::Pack;
use retick::internal::analysis::{self, Course, DesyncKind, Track, Verdict};
use retick::internal::replay::{Recovery, Replay};
use retick::record::{RecordError, Recording};
use retick::{Hints, Tick};
use serde::ser::{Serialize, SerializeStruct, Serializer};
use serde_json::{Value, json};

use crate::{Mine, explain, open, place, played, recording};

fn last_state(replay: &Replay, tick: u32) -> Value {
    let state = Track::new(&replay.timelines()[0]).state(Tick(tick)).unwrap().unwrap();
    json!(replay.header().state.value(&state))
}

/// A state whose fields, entities and types of number come and go.
fn restless(tick: u32) -> Value {
    let unit = |id: u32| json!({"id": id, "x": if id.is_multiple_of(2) { json!(tick) } else { json!(0.5 * f64::from(tick)) }});
    let mut state = json!({"units": (tick / 50..tick / 20).map(unit).collect::<Vec<_>>(), "seed": u64::MAX - u64::from(tick)});
    if tick % 400 > 350 {
        state["boss"] = if tick.is_multiple_of(2) { json!({"hp": -3}) } else { Value::Null };
    }
    state
}

fn restless_match(slot: u8, meddle: impl Fn(u32, &mut Value)) -> Vec<u8> {
    let mut recorder =
        recording(slot).hints(Hints::new().find_entities()).in_memory(&restless(0)).unwrap();
    for tick in 1..=900 {
        let mut state = restless(tick);
        meddle(tick, &mut state);
        recorder
            .begin([json!(tick % 3), if tick == 500 { json!({"chat": "gg"}) } else { json!(0) }]);
        recorder.end(&state);
    }
    recorder.into_bytes().unwrap()
}

#[test]
fn values_of_no_fixed_shape_come_back_as_they_were_also_from_a_pack() {
    let (replay, mut packed) = (open([restless_match(0, |_, _| {})]), Vec::new());
    Pack::new().write(&replay, &mut packed).unwrap();
    for replay in [replay, open([packed])] {
        for tick in (0..=900).step_by(13) {
            assert_eq!(last_state(&replay, tick), restless(tick));
        }
    }
}

#[test]
fn machines_that_have_learnt_different_shapes_are_still_compared_field_by_field() {
    let odd = |tick, state: &mut Value| {
        if tick == 700 {
            state["units"][1]["poisoned"] = json!(true);
        }
    };
    let report = explain([restless_match(0, |_, _| {}), restless_match(1, odd)]);
    assert_eq!(place(&report), Some((700, "units[1].poisoned".into())));
    assert!(report.to_string().contains("is nothing on peer0, but true on peer1"), "{report}");
}

#[test]
fn a_chunk_whose_list_of_fields_is_lost_is_never_read_by_another() {
    let (mut bytes, folder) = (restless_match(0, |_, _| {}), tempfile::tempdir().unwrap());
    let lists: Vec<_> =
        (0..bytes.len()).filter(|&at| bytes[at..].starts_with(b"RTKF\x04")).collect();
    bytes[lists[lists.len() - 1]] = b'X';
    let (damaged, mut saved) = (folder.path().join("damaged"), Vec::new());
    std::fs::write(&damaged, bytes).unwrap();
    let gaps = retick::internal::analysis::Census::new(&Replay::open(&damaged).unwrap()).gaps();
    assert!(gaps.iter().any(|gap| (gap.from, gap.to) == (Tick(500), Tick(900))), "{gaps:?}");

    let lost = Recovery::run(&damaged, &mut saved).unwrap().remove(0).lost;
    assert_eq!(lost, [Tick(500)..=Tick(900)]);
    assert_eq!(last_state(&open([saved]), 499), restless(499));
}

/// One serialiser for values of every type, as reflection has.
struct Reflected(&'static str, Vec<(&'static str, Result<f32, Reflected>)>);

impl Serialize for Reflected {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut fields = out.serialize_struct(self.0, self.1.len())?;
        for (name, value) in &self.1 {
            match value {
                Ok(number) => fields.serialize_field(name, number),
                Err(inner) => fields.serialize_field(name, inner),
            }?;
        }
        fields.end()
    }
}

#[test]
fn reflected_values_get_real_columns() {
    let transform =
        Reflected("Transform", vec![("translation", Err(Reflected("Vec3", vec![("x", Ok(1.5))])))]);
    let replay = open([recording(0).in_memory(&transform).unwrap().into_bytes().unwrap()]);
    let schema = json!({"struct": [["translation", {"struct": [["x", {"scalar": "f32"}]]}]]});
    assert_eq!(json!(replay.header().state)["type"], schema);
}

fn sparkling(hints: &Hints, slot: u8) -> Vec<u8> {
    played(recording(slot).hints(hints.clone()), |mine| {
        mine.sparks = u32::from(slot) * mine.turn.saturating_sub(49);
        mine.gold += i64::from(slot == 1 && mine.turn == 400);
    })
}

#[test]
fn a_cosmetic_field_is_recorded_and_a_skipped_one_is_not_and_neither_is_compared() {
    let onsets = |replay: &Replay| {
        let desyncs = analysis::explain(replay).unwrap().desyncs;
        desyncs
            .iter()
            .map(|o| (o.desync.tick.0, o.desync.fields[0].path.to_string()))
            .collect::<Vec<_>>()
    };
    let with = |hints: Hints| open([sparkling(&hints, 1), sparkling(&hints, 0)]);
    let (gold, plain) = ((400, "gold".to_owned()), with(Hints::new()));
    assert_eq!(onsets(&plain), [(50, "sparks".to_owned()), gold.clone()]);
    assert_eq!(analysis::story(&plain, Tick(400)).unwrap().verdict, Verdict::Desync);
    let ignoring = plain.ignoring(&["sparks".parse().unwrap()]).unwrap();
    let [cosmetic, skipped] =
        [Hints::new().cosmetic("sparks"), Hints::new().skip("sparks")].map(with);
    for replay in [&ignoring, &cosmetic, &skipped] {
        assert_eq!(onsets(replay), std::slice::from_ref(&gold));
        assert_eq!(analysis::compare(replay, Tick(399)).unwrap().fields, []);
    }
    assert_eq!(
        [&cosmetic, &skipped].map(|replay| last_state(replay, 60).get("sparks").is_some()),
        [true, false]
    );
}

#[test]
fn a_skipped_field_is_not_even_serialised() {
    #[derive(serde::Serialize)]
    struct Held {
        gold: u8,
        cache: std::cell::RefCell<u8>,
    }
    let state = Held { gold: 1, cache: 0.into() };
    let _in_use = state.cache.borrow_mut();
    let refusal = recording(0).in_memory(&state).err().unwrap();
    assert!(refusal.to_string().contains("`cache`: already mutably borrowed"), "{refusal}");
    assert!(recording(0).hints(Hints::new().skip("cache")).in_memory(&state).is_ok());
}

#[test]
fn a_desync_between_two_builds_or_two_sets_of_rules_is_put_down_to_that() {
    type Setup = fn(Recording, u8) -> Recording;
    let setups: [(Setup, Option<&str>); 4] = [
        (|recording, _| recording.build_id("a1").rules(&json!({"vein": 1})), None),
        (|recording, slot| recording.build_id(&format!("a{slot}")), Some("build")),
        (|recording, slot| recording.simulation_version(slot.into()), Some("simulation_version")),
        (
            |recording, slot| recording.rules(&json!({"mods": vec!["rich"; slot.into()]})),
            Some("mods[0]"),
        ),
    ];
    for (setup, rule) in setups {
        let machine =
            |slot, bonus: i64| played(setup(recording(slot), slot), |mine| mine.gold += bonus);
        let desync = explain([machine(0, 0), machine(1, 1)]).desync.unwrap();
        assert_eq!(desync.kind, if rule.is_some() { DesyncKind::Rules } else { DesyncKind::Step });
        assert_eq!(
            (desync.rule.map(|rule| rule.path.to_string()).as_deref(), desync.machines),
            (rule, vec![])
        );
        assert_eq!(explain([machine(0, 0), machine(1, 0)]).verdict, Verdict::Clean);
    }
}

#[test]
fn the_header_has_the_platform_and_the_chunks_the_names() {
    let replay = open([played(recording(0).player_name(1, "Mole"), |_| {})]);
    let header = replay.header();
    assert!(header.target.as_ref().unwrap().starts_with(std::env::consts::ARCH));
    assert_eq!(
        header.profile.as_deref(),
        Some(if cfg!(debug_assertions) { "debug" } else { "release" })
    );
    assert_eq!(replay.timelines()[0].chunk(1).unwrap().names[0].text, "Mole");
}

#[test]
fn a_bad_setting_or_hint_is_refused_before_there_is_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let start = |recording: Recording| recording.create(&folder, &Mine::default()).err().unwrap();
    assert!(matches!(start(recording(0).tick_rate(0)), RecordError::Setting(_)));
    assert!(matches!(start(recording(0).build_id(&"x".repeat(257))), RecordError::Setting(_)));
    assert!(
        start(recording(0).hints(Hints::new().cosmetic("spark"))).to_string().contains("`spark`")
    );
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_scene_and_a_message_keep_every_bit_of_their_floats() {
    use retick::scene::{Color, Figure, Scene};
    use retick::sim::{Envelope, Message};

    #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    struct Radii(Vec<f64>);
    impl Message for Radii {
        const KIND: &'static str = "radii";
    }

    let radii = Radii((1..200).map(|n| f64::from(n).sqrt() / 7.0).collect());
    let scene = radii.0.iter().fold(Scene::new([0.0; 2], [1.0; 2]), |scene, &radius| {
        scene.backdrop(Figure::disc([0.0; 2], radius), Color::rgb(0, 0, 0))
    });
    let replay = open([played(recording(0).scene(scene.clone()), |_| {})]);
    assert_eq!(replay.header().scene, Some(scene));
    assert_eq!(Envelope::new(&radii).unwrap().open(), Some(radii));
}

#[test]
fn one_machine_among_many_that_goes_wrong_is_named_beside_all_the_others() {
    let record = |peer: u8| {
        let mut recorder = retick::record::Recording::new("count", 1, peer).in_memory(&0).unwrap();
        for tick in 1..=20 {
            recorder.begin([0]);
            recorder.end(&(tick + u32::from(peer == 17 && tick >= 9)));
        }
        recorder.into_bytes().unwrap()
    };
    let desync =
        crate::explain(std::array::from_fn::<_, 40, _>(|peer| record(peer as u8))).desync.unwrap();
    assert_eq!((desync.tick, desync.odd_one_out), (Tick(9), Some(retick::replay::Peer::P2p(17))));
    assert_eq!(desync.fields[0].values.len(), 40);
}

#[test]
fn a_difference_that_may_live_on_in_another_field_is_not_said_to_have_healed() {
    let course = |is_paid_for: bool| {
        let file = |slot: u8| {
            played(recording(slot), |mine| match mine.turn {
                100 => mine.sparks = slot.into(),
                300 if is_paid_for => mine.gold += i64::from(mine.sparks),
                400 => mine.sparks = 0,
                _ => {}
            })
        };
        explain([file(0), file(1)]).desyncs[0].course
    };
    assert_eq!([course(false), course(true)], [Course::Healed, Course::Unknown]);
}
