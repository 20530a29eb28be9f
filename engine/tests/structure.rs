//! No modules that lie side by side import each other in a circle.
//!
//! Cargo keeps the crates in order, and this the modules inside each. A folder counts as one module
//! among its siblings. Comments and modules called `tests` may name anything.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::TokenTree::{Group, Ident, Punct};
use proc_macro2::{Delimiter, TokenStream, TokenTree};

const CRATES: [&str; 9] = [
    "engine",
    "engine/math",
    "engine/record",
    "engine/analysis",
    "engine/net",
    "engine/bevy",
    "engine/c",
    "replay-viewer",
    "game",
];

type Name = Vec<String>;

/// One crate's modules, each with the paths that it imports or spells out from `crate` or `super`.
#[derive(Default)]
struct Modules(BTreeMap<Name, Vec<Name>>);

fn is(token: &TokenTree, punctuation: char) -> bool {
    matches!(token, Punct(punct) if punct.as_char() == punctuation)
}

fn tokens(stream: TokenStream) -> Vec<TokenTree> {
    stream.into_iter().collect()
}

/// Adds the path at the start of `code` to `found`, or each of its branches.
fn follow(code: &[TokenTree], mut path: Name, found: &mut Vec<Name>) {
    match code {
        [Group(list), ..] if list.delimiter() == Delimiter::Brace => {
            for branch in tokens(list.stream()).split(|token| is(token, ',')) {
                follow(branch, path.clone(), found);
            }
        }
        [Ident(word), rest @ ..] => {
            match &*word.to_string() {
                "crate" => path.clear(),
                "super" => _ = path.pop(),
                "self" => {}
                name => path.push(name.to_owned()),
            }
            match rest {
                [a, b, rest @ ..] if is(a, ':') && is(b, ':') => follow(rest, path, found),
                _ => found.push(path),
            }
        }
        _ => {}
    }
}

fn scan(code: &[TokenTree], module: &Name, found: &mut Vec<Name>) {
    for (position, token) in code.iter().enumerate() {
        match (&code[..position], token) {
            ([.., Ident(keyword), Ident(name)], _) if keyword == "mod" && name == "tests" => {}
            ([.., Ident(keyword)], Ident(_)) if keyword == "use" => {
                follow(&code[position..], module.clone(), found);
            }
            (before, Ident(word))
                if (word == "crate" || word == "super")
                    && !matches!(before, [.., a, b] if is(a, ':') && is(b, ':')) =>
            {
                follow(&code[position..], module.clone(), found);
            }
            (_, Group(group)) => scan(&tokens(group.stream()), module, found),
            _ => {}
        }
    }
}

impl Modules {
    fn add(&mut self, module: Name, source: &str) {
        let mut found = Vec::new();
        scan(&tokens(source.parse().unwrap()), &module, &mut found);
        self.0.insert(module, found);
    }

    fn read(&mut self, folder: &Path, module: &Name) {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let stem = path.file_stem().unwrap().to_string_lossy().into_owned();
            let inner = [&module[..], std::slice::from_ref(&stem)].concat();
            match &*stem {
                "tests" | "bin" | "main" => {}
                "mod" | "lib" => self.add(module.clone(), &fs::read_to_string(path).unwrap()),
                _ if path.is_dir() => self.read(&path, &inner),
                _ => self.add(inner, &fs::read_to_string(path).unwrap()),
            }
        }
    }

    /// The module that defines what `path` names, through the imports of the modules on the way.
    fn home(&self, path: &[String]) -> Name {
        let depth = (0..=path.len()).rfind(|&depth| self.0.contains_key(&path[..depth])).unwrap();
        let (module, imports) = (&path[..depth], &self.0[&path[..depth]]);
        let (name, rest) = (path.get(depth), depth + 1);
        let is_it = |it: &&Name| it.len() > rest && it.last() == name && it.get(depth) != name;
        imports.iter().find(is_it).map_or_else(|| module.to_vec(), |import| self.home(import))
    }

    /// Each import that is a part of a circle.
    fn circles(&self) -> Vec<String> {
        let mut edges = BTreeSet::new();
        for (module, paths) in &self.0 {
            for home in paths.iter().map(|path| self.home(path)) {
                let fork = module.iter().zip(&home).position(|(own, other)| own != other);
                edges.extend(fork.map(|at| (module[..=at].join("/"), home[..=at].join("/"))));
            }
        }
        let leads = |from: &String, to: &String| {
            let (mut seen, mut open) = (BTreeSet::new(), vec![from]);
            while let Some(next) = open.pop() {
                let onward = edges.iter().filter(|(own, _)| own == next).map(|(_, other)| other);
                open.extend(onward.filter(|other| seen.insert(*other)));
            }
            seen.contains(to)
        };
        let circular = edges.iter().filter(|(from, to)| leads(to, from));
        circular.map(|(from, to)| format!("{from} uses {to}")).collect()
    }
}

#[test]
fn no_siblings_import_each_other_in_a_circle() {
    let mut circles = Vec::new();
    for name in CRATES {
        let mut modules = Modules::default();
        modules
            .read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../{name}/src")), &vec![]);
        circles.extend(modules.circles().iter().map(|circle| format!("{name}: {circle}")));
    }
    assert!(circles.is_empty(), "{}", circles.join("\n"));
}

#[test]
fn a_circle_is_noticed_however_its_imports_are_spelt() {
    let circles = |left: &str| {
        let mut modules = Modules::default();
        modules.add(vec![], "mod left; mod right; pub use right::{Right, Other};");
        modules.add(vec!["left".into()], left);
        modules.add(vec!["right".into()], "use super::left::Left;");
        modules.circles().len()
    };
    for left in ["use crate::right::A;", "use super::{Other, left};", "fn f(_: crate::Right) {}"] {
        assert_eq!(circles(left), 2, "{left}");
    }
    assert_eq!(circles("/// See [`crate::right`].\nmod tests { use crate::Right; }"), 0);
}
