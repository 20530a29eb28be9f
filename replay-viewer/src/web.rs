//! The viewer in a page. `web/page.js` loads files and keeps the address, and this draws.

// `wasm_bindgen` exports to the page only what is `pub`.
#![allow(unreachable_pub)]

use eframe::web_sys::HtmlCanvasElement;
use eframe::web_sys::js_sys::Uint8Array;
use eframe::{WebOptions, WebRunner};
use egui::{Context, Theme};
use retick::replay::Replay;
use wasm_bindgen::prelude::*;

use crate::address::Address;
use crate::host::{moved, tell};
use crate::model::session::{Session, Start};
use crate::ui::App;

/// The viewer on a canvas.
#[wasm_bindgen]
pub struct Viewer(WebRunner);

struct Page {
    app: App,
    context: Context,
    /// What the page was last told.
    start: Option<Start>,
    words: [String; 2],
}

impl eframe::App for Page {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.app.ui(ui);
        let Some(session) = &self.app.session else { return };
        let start = session.as_start();
        if self.start.as_ref() != Some(&start) {
            self.start = Some(start.clone());
            moved(&serde_json::to_string(&Address::from(start)).unwrap_or_default());
        }
        let words = [self.app.title().to_owned(), self.app.status()];
        if words != self.words {
            tell(&words[0], &words[1]);
            self.words = words;
        }
    }

    fn as_any_mut(&mut self) -> Option<&mut dyn std::any::Any> {
        Some(self)
    }
}

#[wasm_bindgen]
impl Viewer {
    /// Starts with nothing open.
    ///
    /// # Errors
    /// If the canvas gives no WebGL.
    pub async fn start(canvas: HtmlCanvasElement, is_light: bool) -> Result<Self, JsValue> {
        let (runner, theme) = (WebRunner::new(), if is_light { Theme::Light } else { Theme::Dark });
        let create = move |creation: &eframe::CreationContext<'_>| {
            let context = creation.egui_ctx.clone();
            let app = App::new(&context, theme);
            Ok(Box::new(Page { app, context, start: None, words: Default::default() }) as _)
        };
        runner.start(canvas, WebOptions::default(), Box::new(create)).await?;
        Ok(Self(runner))
    }

    /// Opens the files of one match at `address`, which is JSON.
    ///
    /// # Errors
    /// If they are no readable match, or the address is damaged. What was open stays so.
    pub fn open(
        &self,
        names: Vec<String>,
        files: Vec<Uint8Array>,
        address: &str,
        watches: bool,
    ) -> Result<(), String> {
        let files = names.into_iter().zip(files.iter().map(Uint8Array::to_vec));
        let replay = Replay::from_bytes(files).map_err(|error| error.to_string())?;
        self.change(address, watches, |session, start| *session = Some(Session::new(replay, start)))
    }

    /// Goes to `address` in the open match.
    ///
    /// # Errors
    /// If the address is damaged.
    pub fn go(&self, address: &str, watches: bool) -> Result<(), String> {
        self.change(address, watches, |open, start| open.iter_mut().for_each(|open| open.go(start)))
    }

    fn change(
        &self,
        address: &str,
        watches: bool,
        change: impl FnOnce(&mut Option<Session>, Start),
    ) -> Result<(), String> {
        let address: Address = serde_json::from_str(address).map_err(|error| error.to_string())?;
        let start = address.start(watches)?;
        let mut page =
            self.0.app_mut::<Page>().ok_or("The viewer has stopped. Load the page again.")?;
        change(&mut page.app.session, start);
        page.start = None;
        page.context.request_repaint();
        Ok(())
    }
}
