//! What the sender of a link, a command or a page sees is what its receiver sees.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use egui::{Key, OutputCommand, Role};
use egui_kittest::kittest::Queryable;
use retick::analysis::Diagnosis;
use retick::math::Rng;
use retick::record::Code;
use retick::replay::Replay;
use retick_viewer::Viewer;
use serde_json::json;

use crate::driver::{Shell, TALL, User};
use crate::guess::recorded;
use crate::tag::{FAULTY, THREE_PEERS, Tag, play};

type View = Vec<(String, String)>;

fn view(user: &User) -> View {
    user.0.state().view().into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

/// Opens the sender's view afresh, and expects every word and number of the sender's screen.
#[track_caller]
fn received(sender: &mut User, replay: &Replay) -> User {
    let words = |user: &User| {
        let mut words: Vec<_> = user.texts().into_iter().map(|(text, _)| text).collect();
        words.sort();
        words
    };
    sender.0.remove_cursor();
    sender.waits();
    let sent = view(sender);
    let receiver = User::sized(Viewer::new(replay.clone()).with_view(sent.clone()).unwrap(), TALL);
    assert_eq!(view(&receiver), sent);
    assert_eq!(words(&receiver), words(sender), "{sent:?}");
    receiver
}

/// The flags of the command that `C` copies, as a shell would split them.
fn copied_flags(user: &mut User) -> Vec<String> {
    user.0.key_down(Key::C);
    user.0.step();
    let copied = user.0.output().platform_output.commands.iter().find_map(|it| match it {
        OutputCommand::CopyText(text) => Some(text.clone()),
        _ => None,
    });
    let command = copied.unwrap();
    let flags = command[command.find(" --").unwrap()..].split_whitespace();
    flags.map(|word| word.replace(['\'', '"'], "")).collect()
}

/// Packs the match in `m` into a page, and gives the view and the match that are in that.
fn page(shell: &Shell, flags: &[String]) -> (View, Replay) {
    std::fs::write(shell.path("single.html"), "</head><!--match-->").unwrap();
    let mut pack = shell.command("pack m -o m.html --force");
    let ran = pack.args(flags).env("RETICK_WEB", shell.path("")).output().unwrap();
    assert!(ran.status.success(), "{flags:?}: {}", String::from_utf8_lossy(&ran.stderr));
    let page = std::fs::read_to_string(shell.path("m.html")).unwrap();
    let (head, packed) = page.split_once("</head>").unwrap();
    let unescaped = |text: &str| {
        let mut parts = text.split('%');
        let first = parts.next().unwrap().to_owned();
        parts.fold(first, |text, part| {
            format!(
                "{text}{}{}",
                char::from(u8::from_str_radix(&part[..2], 16).unwrap()),
                &part[2..]
            )
        })
    };
    let keys = head.split('"').nth(3).unwrap().split("&amp;").filter_map(|it| it.split_once('='));
    let view = keys.map(|(key, value)| (key.to_owned(), unescaped(value))).collect();
    (view, Replay::from_bytes([("page", BASE64_STANDARD.decode(packed).unwrap())]).unwrap())
}

/// Presses a key, or clicks a button, a row or a lane.
fn act(user: &mut User, rng: &mut Rng) {
    use Key::*;
    const KEYS: [Key; 19] = [
        Period,
        ArrowLeft,
        ArrowRight,
        ArrowUp,
        N,
        OpenBracket,
        CloseBracket,
        A,
        I,
        O,
        Plus,
        Minus,
        F,
        Num1,
        Num2,
        Num3,
        Num4,
        Num5,
        Escape,
    ];
    const BUTTONS: [&str; 11] = [
        "1",
        "2",
        "3",
        "Overlay",
        "Ghosts",
        "Trails",
        "Fields",
        "Worlds",
        "State",
        "Raw bits",
        "Only differing",
    ];
    let mut below = |count: usize| rng.below(count as u32) as usize;
    let is_lane = |text: &str, at: egui::Pos2| {
        at.x < 100.0
            && at.y > TALL[1] * 0.6
            && ["client", "peer"].iter().any(|it| text.starts_with(it))
    };
    let middle = |node: egui_kittest::Node<'_>| node.rect().center();
    let places: Vec<_> = match below(8) {
        0 => user.texts().into_iter().filter(|it| is_lane(&it.0, it.1)).map(|it| it.1).collect(),
        1 | 2 => BUTTONS.iter().flat_map(|it| user.0.query_all_by_label(it)).map(middle).collect(),
        3 | 4 => {
            let parts = [" | ", " hit player", "v2"];
            parts.iter().flat_map(|it| user.0.query_all_by_label_contains(it)).map(middle).collect()
        }
        _ => Vec::new(),
    };
    match places.len() {
        0 => user.presses(KEYS[below(KEYS.len())]),
        count => {
            let at = places[below(count)];
            user.drags(at, at);
        }
    }
}

#[test]
fn a_random_view_comes_back_through_its_keys_its_command_and_its_page() {
    let rough = "players = 3\nseconds = 6\nrtt = 100\njitter = 30\nloss = 10";
    let mut seen = BTreeSet::new();
    for (seed, scenario) in [(1, rough), (2, THREE_PEERS)] {
        let (shell, mut rng) = (Shell::with(scenario), Rng::new(seed));
        let replay = Replay::open(shell.path("m")).unwrap();
        let mut sender = User::sized(Viewer::new(replay.clone()), TALL);
        for round in 0..10 {
            println!("seed {seed}, round {round}");
            (0..7).for_each(|_| act(&mut sender, &mut rng));
            let mut receiver = received(&mut sender, &replay);
            let mut sent = view(&sender);
            // A command and a page say by themselves which match they are of.
            sent.retain(|(key, _)| key != "match");
            assert_eq!(page(&shell, &copied_flags(&mut receiver)).0, sent);
            seen.extend(sent.into_iter().map(|(key, _)| key));
        }
    }
    assert!(seen.len() >= 14, "{seen:?}");
}

#[test]
fn a_link_on_a_desyncs_tick_keeps_the_machines_that_were_shown() {
    let replay = play(THREE_PEERS);
    let mut sender = User::sized(Viewer::new(replay.clone()), TALL);
    sender.clicks("State");
    sender.sees("1 difference");
    for (menu, peer) in [("World 1", "peer0"), ("World 2", "peer1")] {
        sender.clicks(menu);
        sender.0.get_by_role_and_label(Role::Button, peer).click();
        sender.waits();
    }
    let receiver = received(&mut sender, &replay);
    assert_eq!(receiver.tick(), 60);
    receiver.sees("No difference");
}

#[test]
fn a_link_keeps_the_version_of_its_tick_and_the_shot_that_was_chosen() {
    let replay = play(FAULTY);
    let start = [("tick", "302"), ("peer", "client1"), ("inspect", "state"), ("problem", "none")];
    let mut sender = User::sized(Viewer::new(replay.clone()).with_view(start).unwrap(), TALL);
    sender.sees("1 difference");
    sender.0.get_by_label_contains("v2 ").click();
    let receiver = received(&mut sender, &replay);
    receiver.sees("client1 v2");
    receiver.sees("No difference");

    sender.clicks("Shot");
    for shooter in [0, 1] {
        let row = format!("player {shooter} hit");
        sender.0.get_all_by_label_contains(&row).next().unwrap().click();
        received(&mut sender, &replay).sees(&format!("Shot {shooter}:"));
    }
}

#[test]
fn a_watched_view_keeps_its_player_and_its_clip() {
    let start = [("tick", "100"), ("mode", "watch"), ("peer", "client1")];
    let mut sender = User::sized(Viewer::new(play(FAULTY)).with_view(start).unwrap(), TALL);
    [Key::I, Key::ArrowRight, Key::O].into_iter().for_each(|key| sender.presses(key));
    let sent = view(&received(&mut sender, &play(FAULTY)));
    for (key, value) in [("mode", "watch"), ("track", "player1"), ("loop", "100-160")] {
        assert!(sent.contains(&(key.to_owned(), value.to_owned())), "{sent:?}");
    }
}

#[test]
fn a_view_keeps_what_is_ignored_and_pins_a_unit_that_has_moved_in_its_list() {
    let replay = recorded(60, |peer, tick| {
        let units: Vec<_> = (tick / 20..5).map(|id| json!({"id": id, "hp": 110 + id})).collect();
        json!({"units": units, "sparks": u32::from(peer) * tick})
    });
    let start = [("tick", "5"), ("ignore", "sparks"), ("pin", "units[3].hp")];
    let mut sender = User::sized(Viewer::new(replay.clone()).with_view(start).unwrap(), TALL);
    sender.0.state_mut().seek(retick::Tick(45));
    let receiver = received(&mut sender, &replay);
    receiver.sees("units[1].hp on peer0 (grey) and peer1: 113 | 113");
    receiver.sees("No difference");
}

#[test]
fn another_match_opens_at_its_own_moment_and_not_at_the_old_tick() {
    let mut sender = User::opens(Viewer::new(play(FAULTY)));
    sender.presses(Key::Home);
    let tick_in = |scenario| {
        User::opens(Viewer::new(play(scenario)).with_view(view(&sender)).unwrap()).tick()
    };
    assert_eq!([tick_in(FAULTY), tick_in(THREE_PEERS)], [0, 60]);
}

#[test]
fn a_page_of_a_diagnosed_match_names_the_machine_and_the_line() {
    let diagnosis = Diagnosis::new(Code::of::<Tag>()).relaunch_test();
    let shell = Shell::with(
        "mode = 'p2p'\nseconds = 2\ncheckpoints = 'on'\nfault = 'peer1:60:runners[1].pos.x'",
    );
    let opened = |flags: &[String], size| User::sized(Viewer::new(page(&shell, flags).1), size);
    opened(&[], TALL).sees("The records do not show which machine is at fault");

    let replay = Replay::open(shell.path("m")).unwrap();
    diagnosis.run(&replay).unwrap().save_findings(&replay).unwrap();
    for size in [TALL, [390.0, 780.0]] {
        let user = opened(&[], size);
        user.sees("Tick 60, on peer1.");
        user.sees("tag.rs:");
    }
    opened(&["--share".to_owned()], TALL).sees("Tick 60, on peer1.");
}

#[test]
fn a_view_of_what_is_not_there_is_refused() {
    let shell = Shell::with(FAULTY);
    for (line, message) in [
        ("view m --machines server,client9 --screenshot a.png", "has no client9"),
        ("view m --pin runners[0].speed --screenshot a.png", "no field runners[0].speed"),
        ("view m --shot soon --screenshot a.png", "takes PLAYER:INPUT@TICK"),
        ("pack m -o a.retick --tick 5", "only a page has a view"),
        ("pack m -o a.html --ticks 10..20 --tick 5", "not among the ticks"),
        ("pack m -o a.html --share --machines client0", "has only server"),
    ] {
        shell.refuses(line, message);
    }
    assert!(Viewer::library().with_view([("ticks", "5")]).is_err());
}
