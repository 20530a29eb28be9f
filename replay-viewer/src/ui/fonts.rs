//! Finds system fonts for the characters that the built-in ones lack, off the UI thread.
//!
//! Nothing is read until such a character is drawn. It is a box until its font is found.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use egui::epaint::text::{Fonts, TextOptions};
use egui::{
    Context, FallbackRequest, FontData, FontDefinitions, FontFamily, FontId, FontInsert,
    FontPriority, InsertFontFamily,
};

use crate::model::task::Feed;

/// A stranger's text chooses the fonts, so their number and their size are bounded.
const MAX_FONTS: usize = 8;
const MAX_FONT_BYTES: u64 = 32 << 20;

pub(super) struct FontFallback {
    lacking: Receiver<char>,
    /// Each character is looked for once.
    sought: BTreeSet<char>,
    found: Feed<FontInsert>,
    installed: usize,
}

impl FontFallback {
    pub(super) fn install(context: &Context) -> Self {
        let (sender, lacking) = channel();
        context.add_font_provider(Arc::new(move |request: &FallbackRequest<'_>| {
            sender.send(request.cluster.chars().next()?).ok().and(None)
        }));
        Self { lacking, sought: BTreeSet::new(), found: Feed::default(), installed: 0 }
    }

    /// Installs what has been found, and then looks for what the frames so far lacked.
    pub(super) fn poll(&mut self, context: &Context) {
        if let Some(font) = self.found.poll() {
            self.installed += 1;
            context.add_font(font);
        }
        if self.found.is_open() {
            return;
        }
        let wanted: Vec<_> = self.lacking.try_iter().filter(|&c| self.sought.insert(c)).collect();
        let room = MAX_FONTS - self.installed;
        if !wanted.is_empty() && room > 0 {
            self.found = Feed::spawn(async move |sender| {
                let mut found = search(system_fonts(), wanted).take(room);
                // Without a receiver the viewer has been closed.
                _ = found.try_for_each(|font| sender.send(font).ok());
            });
        }
    }

    pub(super) fn is_busy(&self) -> bool {
        self.found.is_open()
    }
}

/// The system's font files, in the order in which to try them.
#[cfg(not(target_family = "wasm"))]
fn system_fonts() -> Vec<PathBuf> {
    let mut database = fontdb::Database::new();
    database.load_system_fonts();
    plainest_first(&database)
}

#[cfg(target_family = "wasm")]
fn system_fonts() -> Vec<PathBuf> {
    Vec::new()
}

/// Upright faces of normal weight go first. Apple's last resort has a box for everything.
#[cfg(not(target_family = "wasm"))]
fn plainest_first(database: &fontdb::Database) -> Vec<PathBuf> {
    use fontdb::{Source, Stretch, Style, Weight};
    let ranked = database.faces().filter(|face| face.index == 0).filter_map(|face| {
        let Source::File(file) = &face.source else { return None };
        let name = face.post_script_name.to_lowercase();
        let form = (face.style, face.weight, face.stretch);
        let is_styled = form != (Style::Normal, Weight::NORMAL, Stretch::Normal);
        let [is_last_resort, is_sans] = ["lastresort", "sans"].map(|word| name.contains(word));
        Some((is_last_resort, is_styled, face.monospaced, !is_sans, file))
    });
    ranked.collect::<BTreeSet<_>>().into_iter().map(|(.., file)| file.clone()).collect()
}

/// Each of `files` that has a character of `wanted` which none before it had.
fn search(files: Vec<PathBuf>, mut wanted: Vec<char>) -> impl Iterator<Item = FontInsert> {
    let tried = files.into_iter().map_while(move |file| {
        (!wanted.is_empty()).then(|| read(&file).filter(|font| supplies(font, &mut wanted)))
    });
    tried.flatten()
}

fn read(file: &Path) -> Option<FontInsert> {
    file.metadata().ok().filter(|facts| facts.len() <= MAX_FONT_BYTES)?;
    let families = [FontFamily::Proportional, FontFamily::Monospace]
        .map(|family| InsertFontFamily { family, priority: FontPriority::Lowest });
    let data = FontData::from_owned(std::fs::read(file).ok()?);
    Some(FontInsert::new(&file.to_string_lossy(), data, families.into()))
}

/// Takes the characters that `font` has out of `wanted`, and says whether there were any.
fn supplies(font: &FontInsert, wanted: &mut Vec<char>) -> bool {
    // From a provider egui skips a file that is no font, where it would panic on a definition.
    let font = font.clone();
    let provider = Arc::new(move |_: &FallbackRequest<'_>| Some(font.clone()));
    let mut fonts = Fonts::new(TextOptions::default(), FontDefinitions::empty())
        .with_font_providers(vec![provider]);
    wanted.extract_if(.., |c| fonts.has_glyph(&FontId::default(), *c)).count() > 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_plainest_font_that_has_a_character_is_found_past_broken_ones() {
        let (folder, built_in) =
            (tempfile::tempdir().unwrap(), FontDefinitions::default().font_data);
        std::fs::create_dir(folder.path().join("deep")).unwrap();
        // Of the two only Hack has arrows, and neither has Hangul.
        for (name, bytes) in [
            ("broken.ttf", b"no font".as_slice()),
            ("arrowless.ttf", built_in["Ubuntu-Light"].bytes()),
            ("arrows.bold", built_in["Hack"].bytes()),
            ("deep/arrows.TTF", built_in["Hack"].bytes()),
        ] {
            std::fs::write(folder.path().join(name), bytes).unwrap();
        }
        let mut database = fontdb::Database::new();
        database.load_fonts_dir(folder.path());
        let hack = database.faces().find(|face| face.post_script_name.starts_with("Hack"));
        let mut bold = hack.unwrap().clone();
        bold.weight = fontdb::Weight::BOLD;
        bold.source = fontdb::Source::File(folder.path().join("arrows.bold"));
        database.push_face_info(bold);
        let found: Vec<_> =
            search(plainest_first(&database), vec!['→', '한']).map(|f| f.name).collect();
        assert!(matches!(&found[..], [only] if only.ends_with("arrows.TTF")), "{found:?}");
    }
}
