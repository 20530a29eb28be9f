//! A shared copy is safe to post.

use retick::analysis::{Keep, Pack};
use retick::internal::analysis::{self, Blindness, Packed, Verdict};
use retick::record::{Recording, Source};
use retick::replay::{Header, Peer, Replay};
use retick::sim::Chat;
use retick::{Hints, Tick};

use crate::rig::{Rig, settings};
use crate::station::{Station, stash};

const POCKET: u64 = 71_717_171_717;
const VAULT: u64 = 93_939_393_939;
const CHAT: &str = "meet me at the bridge";

/// Player 0 has a secret in their pocket, which each hop's event gives away, and the server one in
/// its vault.
fn match_with_secrets() -> Replay {
    let mut rig = Rig::new(Station { things: 1, ..Station::default() }, settings(|_| {}));
    rig.join(0, Some(stash(POCKET)));
    rig.join(1, None);
    rig.run(30);
    rig.machines[0].client.send(Chat::new(CHAT)).unwrap();
    rig.server.outbox().command(stash(VAULT));
    rig.machines[0].keys.hop = true;
    rig.run(90);
    rig.replay()
}

fn share(replay: &Replay, keep: &[Keep]) -> (Replay, Packed) {
    let (pack, mut bytes) =
        (keep.iter().copied().fold(Pack::new().share(), Pack::keep), Vec::new());
    let packed = pack.write(replay, &mut bytes).unwrap();
    (Replay::from_bytes([("shared", bytes)]).unwrap(), packed)
}

/// All that a reader can get out of it, as text: the header, every record and the report.
fn decoded(replay: &Replay) -> String {
    let mut text = serde_json::to_string(&analysis::explain(replay).unwrap()).unwrap();
    for timeline in replay.timelines() {
        text += &serde_json::to_string(timeline.header()).unwrap();
        for chunk in timeline.chunks().map(Result::unwrap) {
            let outcomes = || chunk.versions.iter().flat_map(|version| &version.outcome);
            let given = chunk.snapshots.iter().map(|snapshot| &snapshot.state);
            let events = outcomes().flat_map(|outcome| &outcome.events);
            let events = events.chain(chunk.heard.iter().map(|heard| &heard.event));
            let Header { state, event, .. } = timeline.header();
            let states = given.chain(outcomes().map(|it| &it.state)).map(|it| state.value(it));
            let values: Vec<_> = states.chain(events.map(|it| event.value(&it.what))).collect();
            text += &format!("{chunk:?}{values:?}");
        }
    }
    text
}

fn found(replay: &Replay, secrets: &[&str]) -> Vec<bool> {
    let text = decoded(replay);
    secrets.iter().map(|secret| text.contains(secret)).collect()
}

#[test]
fn a_copy_of_a_server_or_a_client_has_no_private_field_message_or_chat_unless_they_are_kept() {
    let (replay, pocket) = (match_with_secrets(), POCKET.to_string());
    let secrets = [&*pocket, "stash", CHAT];
    assert_eq!(found(&replay, &secrets), [true; 3]);

    let (copy, packed) = share(&replay, &[]);
    assert_eq!(found(&copy, &secrets), [false; 3]);
    let vault = "vault".parse().unwrap();
    let last = analysis::Track::new(&copy.timelines()[0]).state(Tick(100)).unwrap().unwrap();
    assert_eq!(copy.header().state.value(&last).get(&vault).unwrap().to_string(), "0");
    assert_eq!(
        packed.to_string(),
        "It holds the states, inputs and events of server. Left out: 1 line of chat, 2 messages and \
         3 private fields (crew[].charge, crew[].pocket, vault). Events have only their kinds, \
         players and shots."
    );
    assert_eq!(found(&share(&replay, &[Keep::Chat]).0, &secrets), [false, false, true]);
    assert_eq!(found(&share(&replay, &[Keep::Private]).0, &secrets), [true, true, false]);

    let client = replay.only(Peer::Client(crate::FIRST)).unwrap();
    assert_eq!(found(&client, &secrets), [true, false, true]);
    assert_eq!(found(&share(&client, &[]).0, &secrets), [false; 3]);
}

#[test]
fn verify_says_why_it_cannot_run_a_blanked_copy_and_runs_one_that_kept_its_private_fields() {
    let replay = match_with_secrets();
    let verify = |keep| analysis::verify::<Station>(&share(&replay, keep).0.timelines()[0]);
    let refusal = verify(&[]).unwrap_err().to_string();
    assert!(refusal.contains("blanked") && refusal.contains("--keep private"), "{refusal}");
    assert_eq!(verify(&[Keep::Private]).unwrap().verdict, Verdict::Clean);

    let report = analysis::explain(&share(&replay, &[]).0).unwrap();
    assert_eq!(report.verdict, Verdict::Incomplete);
    assert!(
        report
            .coverage
            .unseen
            .iter()
            .any(|it| (&*it.what, it.why) == ("vault", Blindness::Unreadable))
    );
}

#[test]
fn a_copy_without_the_messages_that_its_steps_were_given_is_not_taken_for_a_desync() {
    #[derive(serde::Serialize, serde::Deserialize)]
    struct Tally;
    impl retick::Networked for Tally {
        fn on_message(&self, _: &u32, it: retick::sim::Envelope, out: &mut retick::sim::Outbox) {
            out.command(it);
        }
    }
    impl retick::Simulation for Tally {
        const ID: &'static str = "tally";
        const VERSION: u32 = 1;
        type State = u32;
        type Input = ();
        type Event = ();
        fn start(&self) -> u32 {
            0
        }
        fn step(&self, lines: &mut u32, step: &mut retick::Step<'_, Self>) {
            *lines += step.commands().received::<Chat>().count() as u32;
        }
    }
    struct Talker;
    impl retick::sim::Pilot<Tally> for Talker {
        fn act(&mut self, _: &Tally, _: &retick::sim::Frame<Tally>) {}
        fn greeting(&mut self) -> Option<retick::sim::Envelope> {
            Some(Chat::new(CHAT).into())
        }
    }
    let scenario = "players = 1\nseconds = 1".parse().unwrap();
    let replay = retick::lab::Lab::new(Tally, &scenario, |_, _| Talker).record().unwrap();
    let verify = |keep| analysis::verify::<Tally>(&share(&replay, keep).0.timelines()[0]);
    assert!(verify(&[]).unwrap_err().to_string().contains("messages that its steps were given"));
    assert_eq!(verify(&[Keep::Chat]).unwrap().verdict, Verdict::Clean);
}

#[test]
fn a_copy_of_peers_that_only_record_has_no_private_field_bookmark_or_source_path() {
    #[derive(serde::Serialize)]
    struct Table {
        turn: u32,
        seed: u64,
    }
    let record = |slot: u8| {
        let mut table = Table { turn: 0, seed: VAULT };
        let recording = Recording::new("cards", 1, slot).hints(Hints::new().private("seed"));
        let mut recorder = recording.in_memory(&table).unwrap();
        let dealer = Source::new("turn".parse().unwrap()).at("secret_project/src/deal.rs", 4);
        for _ in 0..20 {
            recorder.begin([0, 0]);
            table.turn += 1;
            recorder.wrote(&dealer, table.turn, 0);
            recorder.end(&table);
        }
        recorder.mark("my password");
        (format!("peer{slot}.retick"), recorder.into_bytes().unwrap())
    };
    let (replay, seed) = (Replay::from_bytes([0, 1].map(record)).unwrap(), VAULT.to_string());
    let secrets = [&*seed, "secret_project", "my password"];
    assert_eq!(found(&replay, &secrets), [true; 3]);

    let (copy, packed) = share(&replay, &[]);
    assert_eq!((found(&copy, &secrets), packed.peers), (vec![false; 3], vec![Peer::P2p(0)]));
    assert_eq!(analysis::explain(&copy).unwrap().incidents[0].tick, Tick(20));
    assert_eq!(found(&share(&replay, &[Keep::Bookmarks]).0, &secrets), [false, false, true]);
}

#[test]
fn a_blanked_copy_beside_a_clients_own_file_differs_in_nothing() {
    let (replay, folder) = (match_with_secrets(), tempfile::tempdir().unwrap());
    let client = replay.only(Peer::Client(crate::FIRST)).unwrap();
    for (name, pack, of) in [("a", Pack::new().share(), &replay), ("b", Pack::new(), &client)] {
        let file = std::fs::File::create(folder.path().join(format!("{name}.retick")));
        pack.write(of, file.unwrap()).unwrap();
    }
    let both = Replay::open(&folder).unwrap();
    assert!(!analysis::compare(&both, Tick(100)).unwrap().has_difference());
    assert_eq!(analysis::explain(&both).unwrap().verdict, Verdict::Incomplete);
}

#[test]
fn the_keys_and_variants_inside_a_private_field_are_secrets_too() {
    let table = |turn: u32| serde_json::json!({ "turn": turn, "hands": [{ "ace of cups": { "hidden in": "sleeve" } }] });
    let recording = Recording::new("cards", 1, 0).hints(Hints::new().private("hands"));
    let mut recorder = recording.in_memory(&table(0)).unwrap();
    recorder.begin([0]);
    recorder.end(&table(1));
    let replay = Replay::from_bytes([("cards", recorder.into_bytes().unwrap())]).unwrap();
    let names = ["ace of cups", "hidden in", "turn"];
    assert_eq!(found(&replay, &names), [true; 3]);
    assert_eq!(found(&share(&replay, &[]).0, &names), [false, false, true]);
    assert_eq!(found(&share(&replay, &[Keep::Private]).0, &names), [true; 3]);
}
