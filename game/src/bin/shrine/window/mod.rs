//! The window that a person plays in.
//!
//! The session runs on a thread of its own, so inputs leave on time at any refresh rate, and
//! while the window is hidden or being dragged. Once a picture the window asks it what to
//! show, and hands over the keys. Nothing here changes the state.

mod arena;
mod bullets;
mod canvas;
mod controls;
mod effects;
mod fighters;
mod hud;
mod overlay;
mod panels;
mod render_state;
mod screen;

use std::panic::resume_unwind;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use anyhow::{anyhow, ensure};
pub(crate) use controls::Controls;
use render_state::RenderState;
pub(crate) use render_state::Visible;
use retick::Tick;
use retick::math::Angle;
use screen::Screen;
use shrine::Shrine;

use crate::Outcome;
use crate::live::{self, Hands, Stop};

pub(crate) fn check_display() -> anyhow::Result<()> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let needs_server = cfg!(all(unix, not(target_os = "macos")));
    ensure!(
        !needs_server || ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().any(is_set),
        "there is no display to open a window on; give --bot to play without one"
    );
    Ok(())
}

/// From the window to the session's thread.
enum Call {
    Look(Sender<Option<RenderState>>),
    Steer(Vec<egui::Event>, Option<Angle>),
    Bookmark(Tick),
}

/// Plays until the window is closed, the match is over or `stop` says so. If either thread fails
/// or panics, the other ends in good order.
pub(crate) fn play<S: Visible>(
    start: impl FnOnce() -> anyhow::Result<S> + Send,
    stop: &Stop,
) -> Outcome {
    let ((caller, calls), (announcer, game)) = (mpsc::channel(), mpsc::channel());
    thread::scope(|scope| {
        let session = scope.spawn(move || {
            let _closes_the_window = stop.guard();
            let session = start()?;
            _ = announcer.send(session.game().clone());
            attend(session, &calls, stop)
        });
        let shown = {
            let _ends_the_session = stop.guard();
            game.recv().map_or(Ok(()), |game| show(game, caller, stop))
        };
        let played = session.join().unwrap_or_else(|panic| resume_unwind(panic));
        shown.and(played)
    })
}

/// Runs the session, and answers the window while it would otherwise sleep.
fn attend(session: impl Visible, calls: &Receiver<Call>, stop: &Stop) -> Outcome {
    live::run(session, Hands::Person(Controls::default()), stop, |session, hands, pause| {
        if let Ok(call) = calls.recv_timeout(pause) {
            match (call, &mut *hands) {
                (Call::Look(window), _) => _ = window.send(session.render_state()?),
                (Call::Bookmark(tick), _) => session.bookmark(tick),
                (Call::Steer(events, aim), Hands::Person(controls)) => {
                    events.iter().for_each(|event| controls.handle(event));
                    controls.point(aim);
                }
                (Call::Steer(..), Hands::Bot(_)) => {}
            }
        }
        Ok(())
    })
}

fn show(game: Shrine, caller: Sender<Call>, stop: &Stop) -> anyhow::Result<()> {
    let viewport = egui::ViewportBuilder::default()
        .with_title("Shrine")
        .with_inner_size([1280.0, 800.0])
        .with_min_inner_size([860.0, 540.0]);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    let window = Window { caller, stop, screen: Screen::new(game) };
    eframe::run_native("shrine", options, Box::new(|_| Ok(Box::new(window))))
        .map_err(|error| anyhow!("cannot open a window ({error}); give --bot to play without one"))
}

struct Window<'a> {
    caller: Sender<Call>,
    stop: &'a Stop,
    screen: Screen,
}

impl Window<'_> {
    /// A session that has ended takes no calls, and has set off the stop.
    fn call(&self, call: Call) {
        _ = self.caller.send(call);
    }
}

impl eframe::App for Window<'_> {
    fn logic(&mut self, context: &egui::Context, _: &mut eframe::Frame) {
        if self.stop.is_due() {
            context.send_viewport_cmd(egui::ViewportCommand::Close);
        }
        context.request_repaint();
    }

    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        let (events, now) = ui.input(|input| (input.events.clone(), input.time));
        let (answer, shown) = mpsc::channel();
        self.call(Call::Look(answer));
        let requests =
            self.screen.advance((now, ui.max_rect()), &events, shown.recv().ok().flatten());
        self.call(Call::Steer(events, self.screen.aim()));
        if let Some(tick) = requests.bookmark {
            self.call(Call::Bookmark(tick));
        }
        if requests.quit {
            ui.ctx().send_viewport_cmd(egui::ViewportCommand::Close);
        }
        ui.ctx().set_cursor_icon(egui::CursorIcon::None);
        self.screen.paint(ui.painter());
    }
}
