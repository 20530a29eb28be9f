//! Holds the engine to the table in `lib.rs`: a module uses only those in the rows below its own.
//!
//! Comments, doc links and modules called `tests` may name anything.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use proc_macro2::TokenTree::{Group, Ident, Punct};
use proc_macro2::{Delimiter, TokenStream, TokenTree};

const LIB: &str = include_str!("../src/lib.rs");

/// The modules in each row of the table in `text`, from the top.
fn rows(text: &str) -> Vec<Vec<&str>> {
    let lines = text.lines().map(|line| line.trim().trim_start_matches("//!").trim());
    let table = lines.skip_while(|line| !line.starts_with("| module |")).skip(2);
    let first_cells = table.map_while(|line| line.strip_prefix('|')?.split('|').next());
    first_cells.map(|cell| cell.split('`').skip(1).step_by(2).collect()).collect()
}

fn lex(source: &str) -> Vec<TokenTree> {
    source.parse::<TokenStream>().unwrap().into_iter().collect()
}

fn inside(group: &proc_macro2::Group) -> Vec<TokenTree> {
    group.stream().into_iter().collect()
}

fn is(token: &TokenTree, punctuation: char) -> bool {
    matches!(token, Punct(punct) if punct.as_char() == punctuation)
}

/// The modules that the crate's root declares.
fn modules(lib: &[TokenTree]) -> Vec<String> {
    let declared = lib.array_windows().filter_map(|pair| match pair {
        [Ident(keyword), Ident(name)] if keyword == "mod" => Some(name.to_string()),
        _ => None,
    });
    declared.filter(|name| name != "tests").collect()
}

/// Each name that the crate's root imports, with the module that it comes from.
fn reexports(lib: &[TokenTree]) -> BTreeMap<String, String> {
    fn words(token: &TokenTree) -> Vec<String> {
        match token {
            Ident(word) => vec![word.to_string()],
            Group(group) => inside(group).iter().flat_map(words).collect(),
            _ => Vec::new(),
        }
    }
    let mut homes = BTreeMap::new();
    for item in lib.split(|token| is(token, ';')) {
        let path = item.iter().flat_map(words).skip_while(|word| word != "use").skip(1);
        let mut path = path.filter(|word| word != "crate" && word != "self");
        if let Some(module) = path.next() {
            homes.extend(path.map(|name| (name, module.clone())));
        }
    }
    homes
}

/// Collects what the paths in `code`, which lies `depth` modules down, take from the crate's root.
fn scan(code: &[TokenTree], depth: usize, found: &mut Vec<String>) {
    for (position, token) in code.iter().enumerate() {
        match (&code[..position], token) {
            ([.., Ident(keyword), Ident(name)], _) if keyword == "mod" && name == "tests" => {}
            ([.., Ident(keyword), Ident(_)], Group(body)) if keyword == "mod" => {
                scan(&inside(body), depth + 1, found);
            }
            // A public path to an item is no use of it.
            ([.., Ident(public), Ident(keyword)], _) if public == "pub" && keyword == "use" => {}
            (_, Group(group)) => scan(&inside(group), depth, found),
            (_, Ident(_)) => follow(&code[position..], depth, found),
            _ => {}
        }
    }
}

/// Follows the path at the start of `code` for as long as it leads up, or branches.
fn follow(code: &[TokenTree], depth: usize, found: &mut Vec<String>) {
    match code {
        // Under another name, the root could not be followed.
        [Ident(word), Ident(next), ..] if word == "crate" && next == "as" => {
            found.push("self".to_owned());
        }
        [Ident(word), a, b, rest @ ..] if is(a, ':') && is(b, ':') && word == "crate" => {
            follow(rest, 0, found);
        }
        [Ident(word), a, b, rest @ ..] if is(a, ':') && is(b, ':') && word == "super" => {
            follow(rest, depth - 1, found);
        }
        [Group(list), ..] if list.delimiter() == Delimiter::Brace => {
            inside(list).split(|token| is(token, ',')).for_each(|path| follow(path, depth, found));
        }
        [name, ..] if depth == 0 => found.push(name.to_string()),
        _ => {}
    }
}

/// What breaks the table in `lib`. `files` are sources by their paths, such as `net/mod.rs`.
fn breaches(lib: &str, files: &[(String, String)]) -> Vec<String> {
    let (rows, root) = (rows(lib), lex(lib));
    let (modules, reexports) = (modules(&root), reexports(&root));
    let row_of = |module: &str| rows.iter().position(|row| row.contains(&module));

    let unlisted = modules.iter().filter(|module| row_of(module).is_none());
    let mut breaches: Vec<_> = unlisted.map(|module| format!("{module} is in no row")).collect();
    let missing = rows.iter().flatten().filter(|name| !modules.iter().any(|m| m == *name));
    breaches.extend(missing.map(|name| format!("{name} is in a row, but is no module")));

    for (file, source) in files {
        let path: Vec<_> =
            file.trim_end_matches(".rs").trim_end_matches("/mod").split('/').collect();
        let Some(own_row) = row_of(path[0]).filter(|_| !path.contains(&"tests")) else { continue };
        let mut names = Vec::new();
        scan(&lex(source), path.len(), &mut names);
        for name in &names {
            let module = if modules.contains(name) { Some(name) } else { reexports.get(name) };
            match module {
                Some(module) if module == path[0] || row_of(module) > Some(own_row) => {}
                Some(module) => breaches.push(format!("{file} uses {module}, which is not below")),
                None => breaches.push(format!("{file} uses crate::{name}, which is in no row")),
            }
        }
    }
    breaches
}

fn read_sources(folder: &Path, prefix: &str, files: &mut Vec<(String, String)>) {
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
        if entry.path().is_dir() {
            read_sources(&entry.path(), &format!("{name}/"), files);
        } else if name.ends_with(".rs") {
            files.push((name, fs::read_to_string(entry.path()).unwrap()));
        }
    }
}

#[test]
fn a_module_uses_only_the_rows_below_its_own() {
    let mut files = Vec::new();
    read_sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "", &mut files);
    assert!(files.iter().any(|(file, _)| file == "net/client/mod.rs"));
    let breaches = breaches(LIB, &files);
    assert!(breaches.is_empty(), "against the table in src/lib.rs:\n{}", breaches.join("\n"));
}

#[test]
fn the_manual_has_the_same_rows() {
    let manual = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/architecture.md");
    assert_eq!(rows(&fs::read_to_string(manual).unwrap()), rows(LIB));
}

const SMALL_LIB: &str = "
    //! | module | its job |
    //! | --- | --- |
    //! | [`top`] | uses `low` |
    //! | [`left`], `right` | |
    //! | `low` | |
    pub mod top; pub mod left; mod right; mod low;
    pub use low::Low;
    pub use crate::right::{Inner as Right, Other};";

fn breaches_of(source: &str) -> Vec<String> {
    breaches(SMALL_LIB, &[("left/part.rs".to_owned(), source.to_owned())])
}

#[test]
fn a_neighbour_is_noticed_however_it_is_named() {
    for source in [
        "use crate::right::Inner;",
        "use crate::{low::Low, right};",
        "use crate::{Low, {right::{A, B}}};",
        "use crate::Right;",
        "use super::super::right;",
        "use super::{super::Other, Sibling};",
        "mod inner { use super::super::super::right; }",
        "fn f(x: Vec<crate::right::Inner>) {}",
        "macro_rules! m { () => { $crate::right::f() } }",
    ] {
        assert_eq!(
            breaches_of(source),
            ["left/part.rs uses right, which is not below"],
            "{source}"
        );
    }
    assert_eq!(breaches_of("use crate::top;"), ["left/part.rs uses top, which is not below"]);
    for source in ["use crate::*;", "use crate as root;", "use crate::{self as root};"] {
        assert_eq!(breaches_of(source).len(), 1, "{source}");
    }
}

#[test]
fn lower_rows_comments_and_tests_are_let_be() {
    let source = r#"
        /// See [`crate::top`].
        pub(crate) use crate::{Low, left::Own, low}; // Not crate::right.
        const TEXT: &str = "crate::top";
        mod inner { use super::super::right; }
        mod tests { use crate::top; }"#;
    assert_eq!(breaches_of(source), [""; 0]);
}

#[test]
fn the_table_lists_every_module_and_no_other() {
    let lib = SMALL_LIB.replace("pub mod top;", "mod stray;");
    assert_eq!(breaches(&lib, &[]), ["stray is in no row", "top is in a row, but is no module"]);
}
