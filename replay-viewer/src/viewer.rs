//! The viewer as a window, a picture, or a part of another egui program.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context as _;
use egui::{Context, Pos2, RawInput, Rect, Theme, ViewportBuilder, vec2};
use retick::Tick;
use retick::internal::analysis::FileDraft;
use retick::replay::{Peer, Replay};

use crate::model::follow::Follow;
use crate::model::session::{KEYS, Session, Start};
use crate::raster::{self, Raster};
use crate::ui::App;
use crate::{library_folder, save};

/// Panels find their sizes, and questions their answers, over a few frames.
const SETTLING_FRAMES: u32 = 4;

/// Why the viewer could not be shown.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ViewerError {
    /// The system gave no window, or no OpenGL to draw in it with.
    #[error("cannot open a window: {0}")]
    Window(String),
    /// The replay is damaged, or the picture cannot be written.
    #[error("{0}")]
    Screenshot(String),
    /// A view has a key that does not exist, or a value that its key does not take.
    #[error("{0}")]
    View(String),
}

/// Whether a window can be expected to open. None can while `RETICK_NO_DISPLAY` is set.
pub fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let is_there = cfg!(any(windows, target_os = "macos"))
        || ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().any(is_set);
    is_there && !is_set("RETICK_NO_DISPLAY")
}

/// The viewer. It reads nothing until it is shown.
#[must_use]
pub struct Viewer {
    replay: Option<Replay>,
    followed: Option<Vec<PathBuf>>,
    pub(crate) start: Start,
    size: [u32; 2],
    pub(crate) theme: Theme,
    folder: Option<PathBuf>,
    /// Why the match that was asked for is not shown.
    pub(crate) complaint: Option<String>,
    app: Option<App>,
}

impl Viewer {
    /// Opens a match at its [highlight](retick::analysis::Report::highlight): the first desync, or
    /// else the largest correction.
    pub fn new(replay: Replay) -> Self {
        Self { replay: Some(replay), ..Self::library() }
    }

    /// Shows the match in these files or folders while it is being recorded, a few seconds behind.
    /// It waits for one to begin, takes in new machines' files, and stops at a desync.
    pub fn follow(paths: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        Self { followed: Some(paths.into_iter().map(Into::into).collect()), ..Self::library() }
    }

    /// Opens the list of the matches in the [`library_folder`].
    pub fn library() -> Self {
        Self {
            replay: None,
            followed: None,
            start: Start::default(),
            size: [1600, 900],
            theme: Theme::Dark,
            folder: library_folder(),
            complaint: None,
            app: None,
        }
    }

    /// Takes the library from this folder instead.
    pub fn matches_in(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// Opens at this machine and tick instead.
    pub fn at(mut self, peer: Peer, tick: Tick) -> Self {
        (self.start.peer, self.start.tick) = (Some(peer), Some(tick));
        self
    }

    /// Opens at this view instead. Its keys are the flags of `retick view`, such as `tick` and
    /// `machines`.
    ///
    /// # Errors
    /// If a key does not exist, or does not take its value.
    pub fn with_view(
        mut self,
        view: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Self, ViewerError> {
        for (name, value) in view {
            let name = name.as_ref();
            let key = KEYS.iter().find(|key| key.name == name);
            let key = key.ok_or_else(|| format!("a view has no key {name:?}"));
            key.and_then(|key| key.set(&mut self.start, value.as_ref()))
                .map_err(ViewerError::View)?;
        }
        Ok(self)
    }

    /// All that decides which numbers are on the screen, as [`with_view`](Self::with_view) takes it.
    pub fn view(&self) -> Vec<(&'static str, String)> {
        let session = self.app.as_ref().and_then(|app| app.session.as_ref());
        session.map_or_else(|| self.start.clone(), Session::as_start).to_keys()
    }

    /// The size of the window or the picture, up to 8,192 either way. By default it is 1600 by 900.
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { size: [width, height].map(|length| length.clamp(1, 8192)), ..self }
    }

    /// Draws one frame into `ui`. The first sets the style and fonts of its context.
    pub fn ui(&mut self, ui: &mut egui::Ui) {
        let app = self.app.get_or_insert_with(|| {
            let mut app = App::new(ui.ctx(), self.theme);
            let start = &self.start;
            app.session = self.replay.take().map(|replay| Session::new(replay, start.clone()));
            let follow = |paths| Follow::start(paths, start.ignored.clone(), start.clone());
            app.follow = self.followed.take().map(follow);
            app.set_library(self.folder.take(), self.complaint.take());
            app
        });
        app.ui(ui);
    }

    /// Moves the playhead.
    pub fn seek(&mut self, tick: Tick) {
        match self.app.as_mut().and_then(|app| app.session.as_mut()) {
            Some(session) => session.seek(tick.0.into()),
            None => self.start.tick = Some(tick),
        }
    }

    /// Whether it is still reading, so that a later frame will show more.
    pub fn is_busy(&self) -> bool {
        self.app.as_ref().is_none_or(App::is_busy)
    }

    /// Shows a window until it is closed. Call it from the main thread.
    ///
    /// # Errors
    /// If no window can be opened.
    pub fn run(self) -> Result<(), ViewerError> {
        let viewport = ViewportBuilder::default()
            .with_inner_size(self.size.map(|length| length as f32))
            .with_min_inner_size([800.0, 500.0])
            .with_drag_and_drop(true);
        let options = eframe::NativeOptions { viewport, ..Default::default() };
        // Without its X11 or Wayland libraries, winit panics instead of failing.
        let run =
            || eframe::run_native("Retick", options, Box::new(|_| Ok(Box::new(Window(self)))));
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)) {
            Ok(result) => result.map_err(|error| ViewerError::Window(error.to_string())),
            Err(_) => Err(ViewerError::Window("the window system failed".to_owned())),
        }
    }

    /// Reads the whole match and draws the viewer into a PNG file, with no display or GPU.
    /// It replaces an earlier picture, but no other file.
    ///
    /// # Errors
    /// If the replay is damaged or the file cannot be written.
    pub fn screenshot(mut self, path: impl AsRef<Path>) -> Result<(), ViewerError> {
        self.save_picture(path.as_ref())
            .map_err(|error| ViewerError::Screenshot(format!("{error:#}")))
    }

    fn save_picture(&mut self, path: &Path) -> anyhow::Result<()> {
        // Reading may take minutes. So a bad path fails first, and no draft lies about meanwhile.
        drop(FileDraft::new(path, is_picture(path)).with_context(|| save::failed(path))?);
        let (image, mut png) = (self.picture(), Vec::new());
        if let Some(damage) = self.app.as_ref().and_then(|app| app.session.as_ref()?.damage()) {
            anyhow::bail!("{damage}");
        }
        raster::write_png(&image, &mut png)?;
        save::atomically(path, is_picture(path), |out| out.write_all(&png))
    }

    fn picture(&mut self) -> egui::ColorImage {
        let (context, mut raster, mut calm) = (Context::default(), Raster::default(), 0);
        let screen =
            Rect::from_min_size(Pos2::ZERO, vec2(self.size[0] as f32, self.size[1] as f32));
        loop {
            let input =
                RawInput { screen_rect: Some(screen), predicted_dt: 1.0, ..RawInput::default() };
            let output = context.run_ui(input, |ui| self.ui(ui));
            raster.update(output.textures_delta);
            calm = if self.is_busy() { 0 } else { calm + 1 };
            match calm {
                0 => std::thread::sleep(Duration::from_millis(15)),
                SETTLING_FRAMES => {
                    let primitives = context.tessellate(output.shapes, 1.0);
                    return raster.paint(self.size.map(|length| length as usize), &primitives);
                }
                _ => {}
            }
        }
    }
}

/// An empty file counts, since scripts make one to get a name.
fn is_picture(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = |file: std::fs::File| file.take(4).read_to_end(&mut start);
    path.is_file()
        && std::fs::File::open(path).and_then(read).is_ok()
        && b"\x89PNG".starts_with(&start)
}

struct Window(Viewer);

impl eframe::App for Window {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.0.ui(ui);
    }
}
