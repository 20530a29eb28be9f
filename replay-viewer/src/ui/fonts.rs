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
const MAX_FOLDER_DEPTH: usize = 4;

pub(super) struct Fallback {
    lacking: Receiver<char>,
    /// Each character is looked for once.
    sought: BTreeSet<char>,
    found: Feed<FontInsert>,
    installed: usize,
}

impl Fallback {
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
                // Without a receiver the viewer has been closed.
                _ = search(&folders(), wanted).take(room).try_for_each(|f| sender.send(f).ok());
            });
        }
    }

    pub(super) fn is_busy(&self) -> bool {
        self.found.is_open()
    }
}

/// Those of Linux, macOS and Windows.
fn folders() -> Vec<PathBuf> {
    let shared =
        ["/usr/share/fonts", "/usr/local/share/fonts", "/System/Library/Fonts", "/Library/Fonts"];
    let windows = std::env::var_os("WINDIR").map(|folder| Path::new(&folder).join("Fonts"));
    let own = directories::UserDirs::new().and_then(|dirs| Some(dirs.font_dir()?.to_owned()));
    shared.into_iter().map(PathBuf::from).chain(windows).chain(own).collect()
}

fn gather(folder: &Path, depth: usize, files: &mut Vec<PathBuf>) {
    for path in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
        let Ok(facts) = path.metadata() else { continue };
        let is = |kind| path.extension().is_some_and(|e| e.eq_ignore_ascii_case(kind));
        if facts.is_dir() && depth < MAX_FOLDER_DEPTH {
            gather(&path, depth + 1, files);
        } else if facts.is_file()
            && facts.len() <= MAX_FONT_BYTES
            && ["ttf", "otf", "ttc"].into_iter().any(is)
        {
            files.push(path);
        }
    }
}

/// Plain upright faces go first. Apple's last resort has a box for everything.
fn rank(file: &Path) -> (bool, usize, bool) {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let styles = ["bold", "black", "italic", "oblique", "light", "thin", "condensed", "mono"];
    let styled = styles.into_iter().filter(|style| name.contains(style)).count();
    (name.contains("lastresort"), styled, !name.contains("sans"))
}

/// Each font in `folders` that has a character of `wanted` which none before it had.
fn search(folders: &[PathBuf], mut wanted: Vec<char>) -> impl Iterator<Item = FontInsert> + use<> {
    let mut files = Vec::new();
    folders.iter().for_each(|folder| gather(folder, 0, &mut files));
    files.sort_by_cached_key(|file| (rank(file), file.clone()));
    let tried = files.into_iter().map_while(move |file| {
        (!wanted.is_empty()).then(|| read(&file).filter(|font| supplies(font, &mut wanted)))
    });
    tried.flatten()
}

fn read(file: &Path) -> Option<FontInsert> {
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
            ("arrows-Bold.ttf", built_in["Hack"].bytes()),
            ("deep/arrows.TTF", built_in["Hack"].bytes()),
        ] {
            std::fs::write(folder.path().join(name), bytes).unwrap();
        }
        let found: Vec<_> =
            search(&[folder.path().into()], vec!['→', '한']).map(|f| f.name).collect();
        assert!(matches!(&found[..], [only] if only.ends_with("arrows.TTF")), "{found:?}");
    }
}
