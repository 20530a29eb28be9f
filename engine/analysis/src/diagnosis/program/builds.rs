//! Matches up the lines of two builds, so that an edit above a line does not make it another line.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::rc::Rc;

use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::super::gdb_log::{Stack, Trap};
use super::super::writes::source_file;
use crate::report::Place;

/// Makes the stacks of two runs comparable, which these `programs` have made. It says whether that
/// could be done line by line, and not only by function.
pub(super) fn match_up(programs: [&OsString; 2], mut runs: [&mut [Trap]; 2]) -> bool {
    let places = runs.each_ref().map(|run| {
        let places = run.iter().flat_map(|trap| &trap.stack.places);
        BTreeSet::from_iter(places.filter_map(|it| it.label.clone().zip(it.file.clone())))
    });
    // A function tells which file of one build is which of the other.
    let (mut lines, mut unknown) = (HashMap::new(), BTreeSet::new());
    for (function, own) in &places[1] {
        let is_its = |(name, file): &&(String, String)| name == function && same_name(file, own);
        let Some((_, first)) = places[0].iter().find(is_its) else { continue };
        let matched = lines.entry(own.clone()).or_insert_with(|| {
            Some(line_numbers(&as_built(first, programs[0])?, &as_built(own, programs[1])?))
        });
        if matched.is_none() {
            unknown.extend([first.clone(), own.clone()]);
        }
    }
    for (side, run) in runs.iter_mut().enumerate() {
        let key = |place: &Place| {
            let file = place.file.as_deref().unwrap_or_default();
            let line = match lines.get(file).and_then(Option::as_ref).filter(|_| side == 1) {
                _ if unknown.contains(file) => None,
                // A new line gets a number that no old one has.
                Some(lines) => place.line.map(|line| lines.get(&line).copied().unwrap_or(!line)),
                None => place.line,
            };
            Place { file: None, line, label: place.label.clone() }
        };
        // A million writes have only a few stacks.
        let mut known: HashMap<*const Stack, (Rc<Stack>, Rc<Stack>)> = HashMap::new();
        for Trap { stack, .. } in run.iter_mut() {
            let (_, matched) = known.entry(Rc::as_ptr(stack)).or_insert_with(|| {
                let way = stack.places.iter().map(key).collect();
                (stack.clone(), Rc::new(Stack { way, ..Stack::clone(stack) }))
            });
            *stack = matched.clone();
        }
    }
    unknown.is_empty()
}

fn same_name(one: &str, other: &str) -> bool {
    Path::new(one).file_name() == Path::new(other).file_name()
}

/// The text of a source file, unless it has changed since `program` was built.
pub(super) fn as_built(file: &str, program: &OsString) -> Option<String> {
    let changed = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
    let is_stale =
        changed(file.as_ref()).zip(changed(program.as_ref())).is_some_and(|(a, b)| a > b);
    source_file(file).filter(|_| !is_stale)
}

/// For each line of `new` that `old` has too, perhaps edited, its number there.
fn line_numbers(old: &str, new: &str) -> HashMap<u32, u32> {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.lines().map(str::trim)));
    let edits = capture_diff_slices(Algorithm::Patience, &old, &new);
    let pairs = edits.iter().flat_map(|edit: &DiffOp| edit.new_range().zip(edit.old_range()));
    pairs.map(|(new, old)| (new as u32 + 1, old as u32 + 1)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_keeps_its_number_when_it_is_shifted_or_edited_and_a_new_one_has_none() {
        let numbers = line_numbers("a\nb\nc\nd\n", "a\nnew\n  b\nedited\nd\n");
        assert_eq!(numbers, HashMap::from([(1, 1), (3, 2), (4, 3), (5, 4)]));
    }
}
