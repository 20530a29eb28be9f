//! What cannot be done is said plainly, with exit status 2.

use tempfile::tempdir;

use crate::process::Process;

#[test]
fn a_port_in_use_a_full_server_and_one_that_vanishes_are_named() {
    let library = tempdir().unwrap();
    let run = |arguments: String| Process::start(library.path(), &arguments);
    let (server, address) = Process::serve(library.path(), "--players 1 --timeout 3");
    let mut seated = run(format!("join {address} --bot"));
    seated.await_line("joined");
    run(format!("serve --bind {address}")).fails_with("the port is in use");
    run(format!("join {address} --bot")).fails_with("the server is full");

    drop(server);
    seated.fails_with("the server is gone");
    seated.await_line("saved");
}

#[test]
fn bad_arguments_are_refused_before_anything_is_recorded() {
    let library = tempdir().unwrap();
    std::fs::write(library.path().join("note"), b"\xff not a secret").unwrap();
    let cases = [
        ("join 127.0.0.1 --bot", "expected HOST:PORT"),
        ("join 127.0.0.1:0 --bot --token note", "note: the token is damaged"),
        ("join 127.0.0.1:0 --bot --token missing", "cannot read missing"),
        ("serve --bind 127.0.0.1:0 --key note", "a key is 64 hex digits"),
        ("serve --bind 127.0.0.1:0 --bots 9", "raise --players"),
        ("serve --bind 127.0.0.1:0 --timeout 0", "timeout must be from 1s to 60s"),
        ("serve --bind 127.0.0.1:0 --seconds nan", "must be from 0.1 seconds"),
        ("serve --bind 127.0.0.1:0 --out note", "cannot write replays to note"),
        ("play --bot --rtt -1", "`rtt` must be from 0"),
        ("key note", "cannot make note"),
    ];
    for (arguments, message) in cases {
        Process::start(library.path(), arguments).fails_with(message);
    }
    assert_eq!(library.path().read_dir().unwrap().count(), 1);
}

#[test]
fn without_a_window_to_play_in_the_message_names_the_way_out() {
    let library = tempdir().unwrap();
    Process::start(library.path(), "play").fails_with("give --bot");
    assert_eq!(library.path().read_dir().unwrap().count(), 0);
}

/// Not even root can make a file in `/proc`.
#[cfg(target_os = "linux")]
#[test]
fn a_server_refuses_at_the_start_a_folder_that_it_cannot_write_to() {
    let library = tempdir().unwrap();
    Process::start(library.path(), "serve --bind 127.0.0.1:0 --out /proc")
        .fails_with("cannot write replays to /proc");
}
