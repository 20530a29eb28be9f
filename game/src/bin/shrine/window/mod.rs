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
mod screen;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{anyhow, ensure};
use controls::Controls;
use retick::cli::{self, Seat};
use screen::Screen;
use shrine::Shrine;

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
        let app = App { screen: Screen::new(seat), controls };
        eframe::run_native("shrine", options, Box::new(|_| Ok(Box::new(app)))).map_err(|error| {
            anyhow!("cannot open a window ({error}); give --bot to play without one")
        })
    }
}

fn lock(controls: &Mutex<Controls>) -> MutexGuard<'_, Controls> {
    controls.lock().unwrap_or_else(PoisonError::into_inner)
}

struct App {
    controls: Arc<Mutex<Controls>>,
    screen: Screen,
}

impl eframe::App for App {
    fn logic(&mut self, context: &egui::Context, _: &mut eframe::Frame) {
        if self.screen.seat.is_over() {
            context.send_viewport_cmd(egui::ViewportCommand::Close);
        }
        context.request_repaint();
    }

    fn on_exit(&mut self, _: Option<&eframe::glow::Context>) {
        self.screen.seat.leave();
    }

    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        let events = ui.input(|input| input.events.clone());
        self.screen.advance(ui, &events);
        let mut controls = lock(&self.controls);
        match self.screen.is_typing() {
            true => controls.let_go(),
            false => events.iter().for_each(|event| controls.handle(event)),
        }
        controls.point(self.screen.aim());
        drop(controls);
        ui.ctx().set_cursor_icon(egui::CursorIcon::None);
        self.screen.paint(ui.painter());
    }
}
