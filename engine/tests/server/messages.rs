//! Messages arrive once and in order, within limits, and those that change the state are recorded.

use retick::analysis::{Keep, Pack};
use retick::internal::analysis::Cause;
use retick::net::MatchError;
use retick::replay::Replay;
use retick::sim::{Chat, Envelope, Message};

use crate::rig::{Rig, settings};
use crate::station::{Station, stash};
use crate::{FIRST, SECOND, sound};

#[derive(serde::Serialize, serde::Deserialize)]
struct Essay(String);

impl Message for Essay {
    const KIND: &'static str = "essay";
}

fn two_players() -> Rig {
    let mut rig = Rig::new(Station { things: 1, ..Station::default() }, settings(|_| {}));
    rig.join(0, Some(stash(7)));
    rig.join(1, None);
    rig
}

fn lines(replay: &Replay, timeline: usize) -> Vec<String> {
    let messages = replay.timelines()[timeline].chunks().flat_map(|chunk| chunk.unwrap().messages);
    messages.map(|said| said.message.open::<Chat>().unwrap().text().to_owned()).collect()
}

#[test]
fn chat_reaches_everyone_once_and_in_order_at_30_percent_loss() {
    let mut rig = two_players();
    rig.loss_percent = 30;
    let said: Vec<_> = (0..100).map(|number| format!("line {number}")).collect();
    said.iter().for_each(|line| rig.machines[0].client.send(Chat::new(line)).unwrap());
    rig.server.outbox().send_to(SECOND, Chat::new("for you alone"));
    rig.run(600);
    let heard: Vec<_> = std::iter::from_fn(|| rig.machines[0].client.poll_message()).collect();
    assert!(heard.iter().all(|message| message.sender() == Some(FIRST)));
    assert!(
        heard.iter().map(|it| it.open::<Chat>().unwrap()).eq(said.iter().map(|it| Chat::new(it)))
    );

    let replay = rig.replay();
    assert_eq!([lines(&replay, 0), lines(&replay, 1)], [said.clone(), said.clone()]);
    assert_eq!(lines(&replay, 2)[..2], ["for you alone", "line 0"]);
    let mut shared = Vec::new();
    Pack::new().share().keep(Keep::Chat).write(&replay, &mut shared).unwrap();
    assert_eq!(lines(&Replay::from_bytes([("shared", shared)]).unwrap(), 0), said);
}

#[test]
fn a_greeting_and_commands_change_the_state_and_the_replays_verify() {
    let mut rig = two_players();
    rig.tick();
    assert_eq!(rig.server.state().member(FIRST).unwrap().pocket, 7);
    rig.run(60);
    rig.machines[1].client.send(stash(8)).unwrap();
    rig.server.outbox().command(stash(9));
    rig.run(60);
    assert_eq!(
        (rig.server.state().member(SECOND).unwrap().pocket, rig.server.state().vault),
        (8, 9)
    );
    let report = sound::<Station>(&rig.replay());
    assert_eq!(report.causes.of(Cause::OutsideEvent), 1);
    assert!(report.to_string().contains("a message"), "{report}");
}

#[test]
fn a_client_cannot_speak_as_another_or_as_the_server() {
    let mut rig = two_players();
    for sender in ["0", "null"] {
        let forged = format!(r#"{{"sender": {sender}, "kind": "stash", "json": "5"}}"#);
        rig.machines[1].client.send(serde_json::from_str::<Envelope>(&forged).unwrap()).unwrap();
    }
    rig.run(30);
    let deck = rig.server.state();
    assert_eq!((deck.crew[0].pocket, deck.crew[1].pocket, deck.vault), (7, 5, 0));
}

#[test]
fn a_flood_is_taken_at_the_stated_rates_and_then_refused_to_its_sender() {
    let essay = |length| Envelope::new(&Essay("x".repeat(length)));
    assert!(essay(Envelope::MAX_BYTES).unwrap_err().to_string().contains("16384 bytes"));
    for (length, taken) in [(1, 200..=240), (Envelope::MAX_BYTES - 2, 4..=5)] {
        let mut rig = two_players();
        let refusal =
            std::iter::repeat_with(|| rig.machines[1].client.send(essay(length).unwrap()))
                .find(Result::is_err);
        assert!(matches!(refusal, Some(Err(MatchError::Backlog))), "{refusal:?}");
        rig.run(600);
        let count = std::iter::from_fn(|| rig.server.poll_message())
            .filter(|it| it.kind() == "essay")
            .count();
        assert!(taken.contains(&count), "{count} of {length} bytes");
        assert_eq!(sound::<Station>(&rig.replay()).causes.total(), 0);
    }
}
