//! The window that a person plays in. Nothing here changes the state.

mod arena;
mod bullets;
mod canvas;
mod chat;
mod controls;
mod effects;
mod fighters;
mod hud;
mod overlay;
mod panels;
mod render_state;
mod screen;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{anyhow, ensure};
use controls::Controls;
use render_state::RenderState;
use retick::cli::{self, Seat};
use screen::Screen;
use shrine::Shrine;

const BOOKMARK: &str = "That felt wrong";

pub(crate) struct Window;

impl cli::Window<Shrine> for Window {
    fn check(&self) -> anyhow::Result<()> {
        let missing = "there is no display to open a window on; give --bot to play without one";
        ensure!(retick_viewer::has_display(), missing);
        Ok(())
    }

    fn show(&self, seat: Seat<Shrine>) -> anyhow::Result<()> {
        let viewport = egui::ViewportBuilder::default()
            .with_title("Shrine")
            .with_inner_size([1280.0, 800.0])
            .with_min_inner_size([860.0, 540.0]);
        let options = eframe::NativeOptions { viewport, ..Default::default() };
        let controls = Arc::<Mutex<Controls>>::default();
        let sampled = Arc::clone(&controls);
        seat.steer(move || lock(&sampled).sample());
        let app = App { screen: Screen::new(seat.game().clone()), seat, controls };
        eframe::run_native("shrine", options, Box::new(|_| Ok(Box::new(app)))).map_err(|error| {
            anyhow!("cannot open a window ({error}); give --bot to play without one")
        })
    }
}

fn lock(controls: &Mutex<Controls>) -> MutexGuard<'_, Controls> {
    controls.lock().unwrap_or_else(PoisonError::into_inner)
}

struct App {
    seat: Seat<Shrine>,
    controls: Arc<Mutex<Controls>>,
    screen: Screen,
}

impl eframe::App for App {
    fn logic(&mut self, context: &egui::Context, _: &mut eframe::Frame) {
        if self.seat.is_over() {
            context.send_viewport_cmd(egui::ViewportCommand::Close);
        }
        context.request_repaint();
    }

    fn on_exit(&mut self, _: Option<&eframe::glow::Context>) {
        self.seat.leave();
    }

    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        let (events, now) = ui.input(|input| (input.events.clone(), input.time));
        let shown = self.seat.picture().map(|picture| RenderState::new(self.seat.game(), picture));
        let requests = self.screen.advance((now, ui.max_rect()), &events, shown);
        let mut controls = lock(&self.controls);
        match self.screen.is_typing() {
            true => controls.let_go(),
            false => events.iter().for_each(|event| controls.handle(event)),
        }
        controls.point(self.screen.aim());
        drop(controls);
        if let Some(tick) = requests.bookmark {
            self.seat.bookmark(tick, BOOKMARK);
        }
        requests.lines.into_iter().for_each(|line| self.seat.send(line));
        if requests.quit {
            ui.ctx().send_viewport_cmd(egui::ViewportCommand::Close);
        }
        ui.ctx().set_cursor_icon(egui::CursorIcon::None);
        self.screen.paint(ui.painter());
    }
}
