//! Runs the command as a shell would, and the viewer as a user would.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use egui::{Key, Modifiers, Pos2, Shape};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use retick_viewer::Viewer;
use tempfile::TempDir;

use crate::tag;

/// A folder with a match in `m`.
pub(crate) struct Shell(TempDir);

pub(crate) struct Ran {
    pub(crate) status: i32,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Shell {
    pub(crate) fn empty() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn with(scenario: &str) -> Self {
        let shell = Self::empty();
        tag::record(scenario, &shell.path("m"));
        shell
    }

    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn names(&self) -> Vec<String> {
        let entries = self.0.path().read_dir().unwrap();
        let mut names: Vec<_> =
            entries.map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_retick"));
        command
            .args(line.split_whitespace())
            .current_dir(&self.0)
            .env("RETICK_REPLAYS", self.0.path());
        command.env("RETICK_NO_DISPLAY", "1");
        command
    }

    pub(crate) fn run(&self, line: &str) -> Ran {
        let output = self.command(line).output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: output.status.code().unwrap(), out, err }
    }

    /// Expects the status, and gives a JSON value for each that was printed.
    #[track_caller]
    pub(crate) fn json(&self, line: &str, status: i32) -> Vec<serde_json::Value> {
        let ran = self.run(line);
        assert_eq!(ran.status, status, "retick {line}: {}", ran.err);
        serde_json::Deserializer::from_str(&ran.out).into_iter().map(Result::unwrap).collect()
    }

    #[track_caller]
    pub(crate) fn refuses(&self, line: &str, message: &str) {
        let (before, ran) = (self.names(), self.run(line));
        assert_eq!(ran.status, 2, "retick {line}: {}", ran.err);
        assert!(ran.err.contains(message), "retick {line}: {}", ran.err);
        assert_eq!(self.names(), before, "retick {line} left a file");
    }
}

/// A window in which nothing has to scroll.
pub(crate) const TALL: [f32; 2] = [1600.0, 1400.0];

pub(crate) struct User(pub(crate) Harness<'static, Viewer>);

impl User {
    pub(crate) fn opens(viewer: Viewer) -> Self {
        Self::sized(viewer, [1280.0, 720.0])
    }

    pub(crate) fn sized(viewer: Viewer, size: [f32; 2]) -> Self {
        let builder = Harness::builder().with_size(size).with_step_dt(0.05);
        let mut user =
            Self(builder.build_ui_state(|ui, viewer: &mut Viewer| viewer.ui(ui), viewer));
        user.waits();
        user
    }

    /// Until the threads are done and the panels are still.
    pub(crate) fn waits(&mut self) {
        let mut calm = 0;
        while calm < 3 {
            self.0.step();
            calm += 1;
            if self.0.state().is_busy() {
                calm = 0;
                std::thread::sleep(Duration::from_millis(2));
            }
        }
    }

    pub(crate) fn presses(&mut self, key: Key) {
        self.holds(Modifiers::NONE, key);
    }

    pub(crate) fn holds(&mut self, modifiers: Modifiers, key: Key) {
        self.0.key_press_modifiers(modifiers, key);
        self.waits();
    }

    pub(crate) fn clicks(&mut self, label: &str) {
        self.0.get_by_label(label).click();
        self.waits();
    }

    pub(crate) fn types(&mut self, label: &str, text: &str) {
        self.0.get_by_label(label).focus();
        self.waits();
        self.holds(Modifiers::COMMAND, Key::A);
        self.0.get_by_label(label).type_text(text);
        self.waits();
    }

    pub(crate) fn drags(&mut self, from: Pos2, to: Pos2) {
        self.0.hover_at(from);
        self.0.drag_at(from);
        self.0.hover_at(to);
        self.0.drop_at(to);
        self.waits();
    }

    /// Rests the pointer until a tooltip shows.
    pub(crate) fn points(&mut self, at: Pos2) {
        self.0.hover_at(at);
        self.0.run_steps(30);
    }

    /// The middle of the last text on screen that contains `part`.
    pub(crate) fn finds(&self, part: &str) -> Option<Pos2> {
        self.texts().into_iter().rfind(|(text, _)| text.contains(part)).map(|(_, at)| at)
    }

    pub(crate) fn texts(&self) -> Vec<(String, Pos2)> {
        fn gather(shape: &Shape, texts: &mut Vec<(String, Pos2)>) {
            match shape {
                Shape::Text(text) if text.visual_bounding_rect().is_finite() => texts
                    .push((text.galley.text().to_owned(), text.visual_bounding_rect().center())),
                Shape::Vec(shapes) => shapes.iter().for_each(|shape| gather(shape, texts)),
                _ => {}
            }
        }
        let mut texts = Vec::new();
        self.0.output().shapes.iter().for_each(|clipped| gather(&clipped.shape, &mut texts));
        texts
    }

    #[track_caller]
    pub(crate) fn sees(&self, part: &str) -> Pos2 {
        let all = || self.texts().into_iter().map(|(text, _)| text).collect::<Vec<_>>();
        self.finds(part).unwrap_or_else(|| panic!("no {part:?} among {:?}", all()))
    }

    /// Where the timeline's ruler has a label for `tick`.
    pub(crate) fn ruler(&self, tick: u32) -> Option<Pos2> {
        self.label(&tick.to_string())
    }

    /// The middle of the first text on screen that is exactly `whole`.
    pub(crate) fn label(&self, whole: &str) -> Option<Pos2> {
        self.texts().into_iter().find(|(text, _)| text == whole).map(|(_, at)| at)
    }

    /// The tick in the box beside the playhead's buttons.
    pub(crate) fn tick(&self) -> u32 {
        self.0.get_by_role(egui::Role::SpinButton).value().unwrap().parse().unwrap()
    }
}
