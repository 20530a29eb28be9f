//! The viewer in a page. `web/page.js` loads files and keeps the address, and this draws.

// `wasm_bindgen` exports to the page only what is `pub`.
#![allow(unreachable_pub)]

use std::cell::RefMut;
use std::time::Duration;

use eframe::web_sys::HtmlCanvasElement;
use eframe::web_sys::js_sys::Uint8Array;
use eframe::{WebOptions, WebRunner};
use egui::{Context, Theme};
use retick::internal::analysis::size_of_files;
use retick::replay::Replay;
use wasm_bindgen::prelude::*;

use crate::address::Address;
use crate::host::{keep_working, moved, tell};
use crate::model::library::joined;
use crate::model::session::{Session, Start};
use crate::ui::App;

/// As for the files that the page reads at once.
const MAX_BYTES: u64 = 1 << 30;

/// The viewer on a canvas.
#[wasm_bindgen]
pub struct Viewer(WebRunner);

struct Page {
    app: App,
    context: Context,
    /// The address at which the match was opened. Files that join it go there too.
    opened_at: String,
    /// What the page was last told.
    start: Option<Start>,
    words: [String; 2],
}

impl eframe::App for Page {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.app.ui(ui);
        let Some(session) = &self.app.session else { return };
        if session.is_busy() {
            keep_working();
        }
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
            Ok(Box::new(Page {
                app,
                context,
                opened_at: String::new(),
                start: None,
                words: Default::default(),
            }) as _)
        };
        runner.start(canvas, WebOptions::default(), Box::new(create)).await?;
        Ok(Self(runner))
    }

    /// Opens the files of one match at `address`, which is JSON. If `adds`, more files of the
    /// open match join it.
    ///
    /// # Errors
    /// If they are no readable match, or the address is damaged. What was open stays so.
    pub fn open(
        &self,
        names: Vec<String>,
        files: Vec<Uint8Array>,
        address: &str,
        watches: bool,
        adds: bool,
    ) -> Result<(), String> {
        let files = names.into_iter().zip(files.iter().map(Uint8Array::to_vec));
        let replay = Replay::from_bytes(files).map_err(|error| error.to_string())?;
        let (replay, address) = match if adds { self.joined(&replay)? } else { None } {
            Some(all) => (all, self.page()?.opened_at.clone()),
            None => (replay, address.to_owned()),
        };
        self.change(&address, watches, |open, start| *open = Some(Session::new(replay, start)))?;
        self.page()?.opened_at = address;
        keep_working();
        Ok(())
    }

    /// Gives the reading one turn outside any frame, and says whether there is more to do. A frame
    /// follows if there is not, or if `draws`.
    pub fn work(&self, draws: bool) -> bool {
        let Ok(mut page) = self.page() else { return false };
        let Some(session) = &mut page.app.session else { return false };
        session.update(0.0);
        let is_busy = session.is_busy();
        if !is_busy {
            page.context.request_repaint();
        } else if draws {
            // With no delay at all, egui would draw twice.
            page.context.request_repaint_after(Duration::from_millis(1));
        }
        is_busy
    }

    /// The message of the panic that has stopped the viewer, if one has.
    pub fn panic(&self) -> Option<String> {
        self.0.panic_summary().map(|panic| panic.message())
    }

    /// Goes to `address` in the open match.
    ///
    /// # Errors
    /// If the address is damaged.
    pub fn go(&self, address: &str, watches: bool) -> Result<(), String> {
        self.change(address, watches, |open, start| {
            if let Some(open) = open {
                open.go(start);
            }
        })
    }

    fn change(
        &self,
        address: &str,
        watches: bool,
        change: impl FnOnce(&mut Option<Session>, Start),
    ) -> Result<(), String> {
        let address: Address = serde_json::from_str(address).map_err(|error| error.to_string())?;
        let start = address.start(watches)?;
        let mut page = self.page()?;
        change(&mut page.app.session, start);
        page.start = None;
        page.context.request_repaint();
        Ok(())
    }
}

impl Viewer {
    fn page(&self) -> Result<RefMut<'_, Page>, &'static str> {
        self.0.app_mut::<Page>().ok_or("The viewer has stopped. Load the page again.")
    }

    fn joined(&self, more: &Replay) -> Result<Option<Replay>, String> {
        let page = self.page()?;
        let open = page.app.session.as_ref().map(|session| &session.source);
        match joined(open, more).map_err(|error| error.to_string())? {
            Some(all) if size_of_files(&all) > MAX_BYTES => Err("A match may have 1 GiB.".into()),
            all => Ok(all),
        }
    }
}
