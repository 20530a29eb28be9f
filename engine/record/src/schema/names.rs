//! Names that are only known while the program runs, in the form that serde takes.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

/// Serde wants names that last for ever. Each is kept once, however many recordings use it.
pub fn intern(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    names.get(name).copied().unwrap_or_else(|| {
        let name = &*name.to_owned().leak();
        names.insert(name);
        name
    })
}
