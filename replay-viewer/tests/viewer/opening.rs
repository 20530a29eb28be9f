//! The Open button, with and without the system's file dialog.

use retick_viewer::Viewer;

use crate::driver::{Shell, User};
use crate::tag::FAULTY;

/// It runs itself again with no portal and no `zenity`, so that no real dialog can open.
#[cfg(target_os = "linux")]
#[test]
fn without_a_system_dialog_browse_says_so_and_a_typed_path_opens() {
    const BARE: &str = "RETICK_TEST_BARE_DESKTOP";
    if std::env::var_os(BARE).is_none() {
        let empty = tempfile::tempdir().unwrap();
        let again = std::process::Command::new(std::env::current_exe().unwrap())
            .arg("without_a_system_dialog")
            .env(BARE, "1")
            .env("PATH", empty.path())
            .env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}/bus", empty.path().display()))
            .output()
            .unwrap();
        let out = String::from_utf8_lossy(&again.stdout);
        return assert!(out.contains("ok. 1 passed"), "{out}");
    }
    let shell = Shell::with(FAULTY);
    let mut user = User::opens(Viewer::library().matches_in(shell.path("none")));
    user.clicks("Open…");
    user.clicks("Browse…");
    for _ in 0..2000 {
        if user.finds("Nothing was chosen").is_none() {
            std::thread::sleep(std::time::Duration::from_millis(10));
            user.waits();
        }
    }
    user.sees("this desktop has none: type the path here");
    user.types("Path", shell.path("m").to_str().unwrap());
    user.presses(egui::Key::Enter);
    user.sees("Desync on tick 300");
}
