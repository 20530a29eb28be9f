//! Opens and saves files, off the UI thread.
//!
//! The dialog takes a typed path, with the system's own one button away, because that one silently
//! fails on desktops without a portal.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use egui::{Context, Key, TextEdit, Ui};
use retick::internal::analysis::{Pack, Packed};
use retick::replay::{EXTENSION, Replay, ReplayError};

use super::theme::{self, Palette};
use crate::model::library::joined;
use crate::model::session::{Session, Start};
use crate::model::task::Feed;
use crate::{save, words};

/// Writes a match to the path that the user has chosen.
type Save = Box<dyn FnOnce(&Path) -> anyhow::Result<Packed> + Send>;

#[derive(Default)]
struct Dialog {
    title: String,
    /// Without one, the dialog opens a match.
    saves: Option<Save>,
    path: String,
    picked: Feed<Option<Vec<PathBuf>>>,
    /// The system's dialog gave nothing. Whether it was cancelled or never opened is not known.
    has_picked_nothing: bool,
}

impl Dialog {
    /// Gives the paths once the user has settled on them.
    fn show(&mut self, ui: &mut Ui) -> Option<Vec<PathBuf>> {
        let picked = self.picked.poll().map(Option::unwrap_or_default);
        self.has_picked_nothing |= picked.as_ref().is_some_and(Vec::is_empty);
        let mut chosen = picked.filter(|paths| !paths.is_empty());

        ui.set_width(520.0);
        ui.heading(&self.title);
        let field = TextEdit::singleline(&mut self.path).desired_width(f32::INFINITY);
        let field = ui.add(field.hint_text("Type a path")).accessible_name("Path");
        let is_entered = ui.input(|input| input.key_pressed(Key::Enter)) && field.lost_focus();
        if ui.memory(|memory| memory.focused().is_none()) {
            field.request_focus();
        }
        if self.has_picked_nothing {
            let text = "Nothing was chosen. If no dialog opened, this desktop has none: type the path here.";
            ui.colored_label(Palette::of(ui).orange, text);
        }
        ui.horizontal(|ui| {
            let verb = if self.saves.is_some() { "Save" } else { "Open" };
            if (ui.button(verb).clicked() || is_entered) && !self.path.trim().is_empty() {
                chosen = Some(vec![resolve(self.path.trim())]);
            }
            #[cfg(not(target_family = "wasm"))]
            if ui.add_enabled(!self.picked.is_open(), egui::Button::new("Browse…")).clicked() {
                self.picked = browse(self.saves.is_some(), self.path.clone().into());
            }
            if ui.button("Cancel").clicked() {
                ui.close();
            }
        });
        chosen
    }
}

/// As in a shell, `~/` is the home folder.
fn resolve(typed: &str) -> PathBuf {
    let at_home = Path::new(typed).strip_prefix("~").ok();
    at_home.and_then(|rest| Some(std::env::home_dir()?.join(rest))).unwrap_or(typed.into())
}

#[derive(Default)]
pub(super) struct Files {
    /// How the last thing went that the user asked for.
    pub(super) message: Option<Result<String, String>>,
    dialog: Option<Dialog>,
    /// Each drop waits for the one before it, to which it may add.
    dropped: VecDeque<Vec<PathBuf>>,
    opening: Feed<Result<(Replay, Start), String>>,
    saving: Feed<Result<String, String>>,
}

impl Files {
    pub(super) fn is_busy(&self) -> bool {
        !self.dropped.is_empty() || self.opening.is_open() || self.saving.is_open()
    }

    pub(super) fn is_asking(&self) -> bool {
        self.dialog.is_some()
    }

    pub(super) fn is_browsing(&self) -> bool {
        self.dialog.as_ref().is_some_and(|dialog| dialog.picked.is_open())
    }

    pub(super) fn open(&mut self, paths: Vec<PathBuf>, start: Start) {
        self.dropped.clear();
        self.add(None, paths, start);
    }

    /// Opens `paths`, together with the `open` match if they are more of its files.
    fn add(&mut self, open: Option<Replay>, paths: Vec<PathBuf>, start: Start) {
        let read = move || -> Result<Replay, ReplayError> {
            let more = Replay::open_all(paths)?;
            Ok(joined(open.as_ref(), &more)?.unwrap_or(more))
        };
        let read = move || read().map(|replay| (replay, start)).map_err(|error| error.to_string());
        (self.opening, self.message) = (Feed::once(read), None);
    }

    fn ask(&mut self, title: String, saves: Option<Save>, path: String) {
        self.dialog = Some(Dialog { title, saves, path, ..Dialog::default() });
    }

    pub(super) fn ask_to_open(&mut self) {
        cfg_select! {
            target_family = "wasm" => { crate::host::pick(); }
            _ => { self.ask("Open a replay or a folder of them".to_owned(), None, String::new()); }
        }
    }

    /// Copies what reopens this moment: a command, or in a page its link.
    pub(super) fn copy_moment(&mut self, context: &Context, session: &Session) {
        cfg_select! {
            target_family = "wasm" => {
                _ = (context, session);
                crate::host::copy_link();
            }
            _ => {
                let command = session.command();
                self.message = Some(Ok(format!("Copied: {command}")));
                context.copy_text(command);
            }
        }
    }

    /// A player gets a copy to share, and a developer all that was recorded.
    pub(super) fn ask_to_clip(&mut self, session: &Session) {
        let Some(ticks) = session.playhead.looped() else { return };
        let (first, last) = ticks.into_inner();
        let pack = Pack::new().ticks(first..last + 1);
        let pack = if session.is_watching { pack.share() } else { pack };
        let name = format!("{}-{first}-{last}", words::file_stem(&session.header().game));
        cfg_select! {
            target_family = "wasm" => {
                let mut clip = Vec::new();
                let packed = pack.write(&session.reader.replay, &mut clip);
                if packed.is_ok() {
                    crate::host::save(&format!("{name}.{EXTENSION}"), &clip);
                }
                self.message = Some(packed.map(|it| it.to_string()).map_err(|it| it.to_string()));
            }
            _ => {
                let replay = session.reader.replay.clone();
                let save: Save = Box::new(move |to| save::pack(&replay, &pack, to, false));
                let title = format!("Save ticks {first} to {last} as a clip");
                self.ask(title, Some(save), suggestion(&name));
            }
        }
    }

    pub(super) fn ask_to_export(&mut self, path: PathBuf, name: &str) {
        let name = words::file_stem(name.trim_end_matches(&format!(".{EXTENSION}")));
        let save: Save =
            Box::new(move |to| save::pack(&Replay::open(path)?, &Pack::new().share(), to, false));
        self.ask("Export one file to share".to_owned(), Some(save), suggestion(&name));
    }

    /// Takes dropped files and finished work, and gives a match once it has opened.
    pub(super) fn poll(
        &mut self,
        context: &Context,
        session: Option<&Session>,
    ) -> Option<(Replay, Start)> {
        let dropped: Vec<_> =
            context.input(|i| i.raw.dropped_files.iter().map(|f| f.path().to_owned()).collect());
        if !dropped.is_empty() {
            self.dialog = None;
            self.dropped.push_back(dropped);
        }
        if !self.opening.is_open()
            && let Some(paths) = self.dropped.pop_front()
        {
            let open = session.map(|session| session.source.clone());
            self.add(open, paths, Start::default());
        }
        if let Some(saved) = self.saving.poll() {
            self.message = Some(saved);
        }
        self.opening.poll()?.map_err(|error| self.message = Some(Err(error))).ok()
    }

    pub(super) fn dialog(&mut self, context: &Context) {
        let Some(mut dialog) = self.dialog.take() else { return };
        let modal = theme::modal(context, "files").show(context, |ui| dialog.show(ui));
        let Some(paths) = &modal.inner else {
            self.dialog = Some(dialog).filter(|_| !modal.should_close());
            return;
        };
        match dialog.saves {
            Some(save) => self.save(save, paths[0].clone()),
            None => self.open(paths.clone(), Start::default()),
        }
    }

    fn save(&mut self, save: Save, path: PathBuf) {
        let save = move || -> anyhow::Result<String> {
            let packed = save(&path)?;
            let size = words::bytes(path.metadata()?.len());
            Ok(format!("Saved {} ({size}). {packed}", words::path(&path)))
        };
        self.saving = Feed::once(move || save().map_err(|error| format!("{error:#}")));
    }
}

#[cfg(not(target_family = "wasm"))]
fn browse(is_saving: bool, path: PathBuf) -> Feed<Option<Vec<PathBuf>>> {
    Feed::once(move || {
        let dialog = rfd::FileDialog::new().add_filter("Retick replay", &[EXTENSION]);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if is_saving {
            Some(vec![dialog.set_file_name(name).save_file()?])
        } else {
            dialog.pick_files()
        }
    })
}

fn suggestion(name: &str) -> String {
    let downloads =
        directories::UserDirs::new().and_then(|dirs| Some(dirs.download_dir()?.to_owned()));
    downloads.unwrap_or_default().join(format!("{name}.{EXTENSION}")).to_string_lossy().into_owned()
}
