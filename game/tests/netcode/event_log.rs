//! What a client's own recording knows of the server's events.

use retick::analysis::Pack;
use retick::internal::analysis::{Fact, scan};
use retick::replay::Replay;

use crate::scenario;

fn events(replay: &Replay) -> Vec<(u32, String)> {
    let mut told = (Vec::new(), Vec::new());
    scan(replay, &mut told).unwrap();
    let notes = told.1.into_iter();
    let events = notes.filter_map(|note| match note.fact {
        Fact::Event { text, .. } => Some((note.tick.0, text)),
        _ => None,
    });
    let mut events: Vec<_> = events.filter(|(tick, _)| (60..840).contains(tick)).collect();
    events.sort();
    events
}

#[test]
fn a_clients_file_alone_tells_each_of_the_servers_events_once_despite_loss() {
    let folder = tempfile::tempdir().unwrap();
    let options = scenario("players = 4; seconds = 15; rtt = 100; jitter = 20; loss = 15");
    shrine::bot_match(&options).record_to(folder.path()).unwrap();
    let open = |name| Replay::open(folder.path().join(name)).unwrap();
    let (truth, own) = (events(&open("server.retick")), open("client1.retick"));
    assert!(truth.iter().any(|(_, text)| text.starts_with("killed")));
    assert_eq!(events(&own), truth);

    let mut shared = Vec::new();
    Pack::new().share().write(&own, &mut shared).unwrap();
    assert_eq!(events(&Replay::from_bytes([("shared", shared)]).unwrap()), truth);
}
