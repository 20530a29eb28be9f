//! Draws the model. Each panel is a function of it.

mod callout;
mod files;
mod fonts;
mod glyph;
mod grid;
mod guess;
mod help;
mod inspector;
mod keys;
mod kinds;
mod library;
mod panes;
mod theme;
mod thumb;
mod timeline;
mod title_bar;
mod transport;
mod watch;
mod world;
mod worlds;

use std::time::Duration;

use egui::{CentralPanel, Context, Frame, Margin, Panel, Theme, Ui, Vec2, ViewportCommand};
use files::Files;
use fonts::FontFallback;
use retick::schema::printable;
use theme::Palette;

use crate::model::follow::{self, Follow};
use crate::model::library::Library;
use crate::model::session::Session;

const IS_PAGE: bool = cfg!(target_family = "wasm");
/// How often the window is drawn while workers are reading. A page asks for further frames.
const BUSY_FRAME: Duration = Duration::from_millis(if IS_PAGE { 1000 } else { 30 });
/// Below this width, as on a phone, there are fewer buttons and larger ones.
const NARROW: f32 = 640.0;
/// Below this height, the screen is that of a phone that is held sideways.
const SHORT: f32 = 480.0;

pub(crate) struct App {
    /// Without one, the library shows.
    pub(crate) session: Option<Session>,
    /// While the files are being recorded.
    pub(crate) follow: Option<Follow>,
    matches: Library,
    files: Files,
    fonts: FontFallback,
    is_help_open: bool,
    title: String,
    /// Fonts and styles take effect on the frame after they are set.
    is_styled: bool,
}

impl App {
    pub(crate) fn new(context: &Context, theme: Theme) -> Self {
        theme::install(context, theme);
        Self {
            session: None,
            follow: None,
            matches: Library::default(),
            files: Files::default(),
            fonts: FontFallback::install(context),
            is_help_open: false,
            title: String::new(),
            is_styled: false,
        }
    }

    /// Says where the library is, and shows that unless there is a match.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn set_library(
        &mut self,
        folder: Option<std::path::PathBuf>,
        complaint: Option<String>,
    ) {
        (self.matches.folder, self.files.message) = (folder, complaint.map(Err));
        if self.session.is_none() && self.follow.is_none() {
            self.show_library();
        }
    }

    fn show_library(&mut self) {
        (self.session, self.follow) = (None, None);
        self.matches = Library::read(self.matches.folder.take());
    }

    #[cfg(target_family = "wasm")]
    pub(crate) fn title(&self) -> &str {
        &self.title
    }

    /// The verdict, or how far the reading is, for a screen reader.
    #[cfg(target_family = "wasm")]
    pub(crate) fn status(&self) -> String {
        self.session.as_ref().map_or(String::new(), title_bar::status)
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.session.as_ref().is_some_and(Session::is_busy)
            || self.follow.as_ref().is_some_and(Follow::is_busy)
            || self.matches.is_busy()
            || self.files.is_busy()
            || self.fonts.is_busy()
    }

    pub(crate) fn ui(&mut self, ui: &mut Ui) {
        if !std::mem::replace(&mut self.is_styled, true) {
            return ui.ctx().request_discard("the fonts have changed");
        }
        self.update(ui.ctx());
        let screen = ui.available_size();
        let is_watching = self.session.as_ref().is_some_and(|session| session.is_watching);
        if is_phone(screen) || is_watching && ui.input(|input| input.has_touch_screen()) {
            thumb::enlarge(ui);
        }
        let palette = Palette::of(ui);
        let bar = Frame::new().fill(palette.bar).inner_margin(Margin::symmetric(10, 5));
        Panel::top("title").frame(bar).show(ui, |ui| title_bar::show(ui, self));
        title_bar::messages(ui, self);
        match &mut self.session {
            Some(session) if session.is_watching => watch::show(ui, session, &mut self.files),
            Some(session) => debug(ui, session, &mut self.files, screen),
            None if let Some(follow) = &self.follow => library::waiting(ui, &follow.paths),
            None if IS_PAGE => {}
            None => library::show(ui, &mut self.matches, &mut self.files),
        }
        self.files.dialog(ui.ctx());
        help::show(ui.ctx(), &mut self.is_help_open);
        self.fonts.poll(ui.ctx());

        let is_moving = |session: &Session| session.playhead.is_playing() || session.has_leapt();
        if self.session.as_ref().is_some_and(is_moving) {
            ui.ctx().request_repaint();
        } else if self.is_busy() || self.files.is_browsing() {
            ui.ctx().request_repaint_after(BUSY_FRAME);
        } else if self.follow.is_some() {
            ui.ctx().request_repaint_after(follow::INTERVAL);
        }
    }

    fn update(&mut self, context: &Context) {
        if let Some((replay, start)) = self.files.poll(context, self.session.as_ref()) {
            (self.session, self.follow) = (Some(Session::new(replay, start)), None);
        }
        if self.follow.take_if(|follow| !follow.update(&mut self.session)).is_some() {
            self.files.message = Some(Ok("Stopped following at the desync.".to_owned()));
        }
        self.matches.poll();
        keys::handle(context, self);
        let mut title = "Retick".to_owned();
        if let Some(session) = &mut self.session {
            session.update(context.input(|input| input.stable_dt.min(0.25)).into());
            let game = printable(&session.header().game);
            title = match session.playhead.is_playing() {
                true => format!("{game}, playing - {title}"),
                false => format!("{game}, tick {} - {title}", session.playhead.tick()),
            };
        }
        if std::mem::replace(&mut self.title, title) != self.title && !IS_PAGE {
            context.send_viewport_cmd(ViewportCommand::Title(self.title.clone()));
        }
    }
}

fn is_phone(screen: Vec2) -> bool {
    screen.x < NARROW || screen.y < SHORT
}

/// A phone has no room for the worlds, which watch mode has.
fn debug(ui: &mut Ui, session: &mut Session, files: &mut Files, screen: Vec2) {
    let (palette, size) = (Palette::of(ui), ui.available_size());
    let frame = Frame::new().fill(palette.panel).inner_margin(Margin::symmetric(10, 6));
    let mut time = |ui: &mut Ui, session: &mut Session| {
        transport::show(ui, session, files);
        timeline::show(ui, session);
    };
    if screen.y < SHORT && screen.x >= NARROW {
        let right = Panel::right("sideways inspector").frame(frame).resizable(false);
        right.exact_size(size.x / 2.0).show(ui, |ui| inspector::show(ui, session, true));
        CentralPanel::default().frame(frame).show(ui, |ui| time(ui, session));
        return;
    }
    // The timeline grows with its plots, as long as the panes above keep a third of the window.
    let needed = timeline::height_needed(session) + ui.spacing().interact_size.y + 22.0;
    let needed = needed.min(size.y * 0.67).max(250.0);
    let heights = needed..=(size.y - 140.0).max(needed);
    let bottom = Panel::bottom("timeline").frame(frame).resizable(true).size_range(heights);
    // One or two peers have few rows, and their worlds can use the room.
    let is_sparse = session.header().mode() == retick::internal::replay::Mode::P2p
        && session.peers().len() <= 2;
    let (share, least) = if is_sparse { (0.36, 270.0) } else { (0.46, 348.0) };
    bottom.default_size((size.y * share).max(least).max(needed)).show(ui, |ui| time(ui, session));
    if is_phone(screen) {
        CentralPanel::default().frame(frame).show(ui, |ui| inspector::show(ui, session, true));
        return;
    }
    let right = Panel::right("inspector").frame(frame).resizable(true);
    let right = right.size_range(300.0..=(size.x * 0.5).max(300.0));
    right
        .default_size((size.x * 0.25).max(350.0))
        .show(ui, |ui| inspector::show(ui, session, false));
    CentralPanel::default().frame(frame).show(ui, |ui| worlds::show(ui, session));
}
