//! Names source files without the folders of the machine that built them.

const SEPARATORS: [char; 2] = ['/', '\\'];

/// A source file's path from its crate's folder on, which is how replays store it.
///
/// The compiler names the files of the game's workspace from its root, and those stay as they are.
/// It names all others in full, with the builder's home folder. Where no crate's folder can be
/// told, only the file's name is left.
///
/// ```
/// # use retick_record::internal as retick;
/// use retick::sim::portable_path;
///
/// assert_eq!(portable_path("/home/ann/physics/src/body.rs"), "physics/src/body.rs");
/// assert_eq!(portable_path("game/src/combat.rs"), "game/src/combat.rs");
/// ```
pub fn portable_path(path: &str) -> &str {
    let has_drive = path.as_bytes().get(1) == Some(&b':');
    if !has_drive && !path.starts_with(SEPARATORS) && !path.starts_with('~') {
        return path;
    }
    let parts: Vec<&str> = path.split(SEPARATORS).collect();
    let folders = &parts[..parts.len() - 1];
    let private = crate_folder(folders).unwrap_or(folders.len());
    &path[parts[..private].iter().map(|part| part.len() + 1).sum()..]
}

/// The position of the folder that is named after the crate.
fn crate_folder(folders: &[&str]) -> Option<usize> {
    let last = |is_crate: fn(&[&str], &[&str]) -> bool| {
        (1..folders.len()).rev().find(|&at| {
            is_crate(&folders[..at], &folders[at + 1..]) && !is_home_or_above(&folders[..=at])
        })
    };
    let managed_by_cargo = last(|above, below| {
        matches!(above, [.., "registry", "src", _] | [.., "git", "checkouts"])
            || matches!((above, below), ([.., "build"], ["out", ..]))
    });
    managed_by_cargo
        .or_else(|| last(|_, below| matches!(below, ["src", ..])))
        .or_else(|| last(|_, below| matches!(below, ["tests" | "examples" | "benches", ..])))
}

/// People keep their projects in `~/src`, which makes a home folder look like a crate.
fn is_home_or_above(folders: &[&str]) -> bool {
    let holds_homes = |name: &&str| ["home", "users"].iter().any(|h| name.eq_ignore_ascii_case(h));
    folders.iter().rev().take(2).any(holds_homes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_kept_from_its_crates_folder_on() {
        let cases = [
            ("/home/ann/.cargo/registry/src/index-1949/", "avian-0.4.1/src/solver/src/mod.rs"),
            ("/home/ann/.cargo/registry/src/index-1949/", "fnv-1.0.7/lib.rs"),
            ("~/.cargo/registry/src/index-1949/", "fnv-1.0.7/lib.rs"),
            ("/home/ann/.cargo/git/checkouts/", "avian-5a22/0f3c1d2/src/lib.rs"),
            ("/rustc/59807616e/library/", "core/src/ops/function.rs"),
            ("/home/ann/.rustup/toolchains/stable/lib/rustlib/src/rust/library/", "std/src/rt.rs"),
            ("/rust/deps/", "hashbrown-0.15.5/src/map.rs"),
            ("/home/ann/src/", "physics/src/sim/tests/body.rs"),
            ("/home/ann/src/", "physics/examples/ball.rs"),
            ("/home/ann/code/src/game/target/debug/build/", "tables-77aa/out/tables.rs"),
            ("/Users/ann/src/physics/", "lib.rs"),
            ("/home/src/", "lib.rs"),
            ("C:/Users/ann/", "physics/src/körper.rs"),
            ("//server/share/ann/", "physics/src/body.rs"),
            ("/", ""),
            ("", "game/src/registry/src/items/sword/mod.rs"),
            ("", ""),
        ];
        for separator in ["/", "\\"] {
            for (private, kept) in cases {
                let [private, kept] = [private, kept].map(|path| path.replace('/', separator));
                assert_eq!(portable_path(&format!("{private}{kept}")), kept, "below {private}");
                assert_eq!(portable_path(&kept), kept);
            }
        }
    }
}
