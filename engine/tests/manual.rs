//! Every Rust block of the README and of `docs/` is a doctest of one of the libraries.

use std::fs;
use std::path::{Path, PathBuf};

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

#[test]
fn every_rust_block_is_compiled() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let libraries = ["engine/src", "engine/bevy/src", "game/src", "replay-viewer/src"];
    let sources = libraries.iter().flat_map(|folder| files_below(&root.join(folder)));
    let sources: String = sources.filter_map(|file| fs::read_to_string(file).ok()).collect();

    let pages = files_below(&root.join("docs")).into_iter().chain([root.join("README.md")]);
    for page in pages.filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let (name, text) =
            (page.file_name().unwrap().display(), fs::read_to_string(&page).unwrap());
        for fence in text.lines().filter(|line| line.trim_start().starts_with("```rust")) {
            assert!(!fence.contains("ignore"), "{name} has a block that is ignored");
            assert!(sources.contains(&format!("{name}\"")), "no library includes {name}");
        }
    }
}
