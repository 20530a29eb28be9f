//! Tells from a collection's type whether the order of its items means anything.
//!
//! Serde presents every set as a list and every map alike, so only the type's name tells. The names
//! are matched at their ends, which takes in wrappers such as `FxHashSet` and `EntityIndexMap`.

const ORDERED_MAPS: [&str; 5] = ["IndexMap", "OrderMap", "RingMap", "LinkedHashMap", "LinearMap"];
const UNORDERED_SETS: [&str; 2] = ["HashSet", "DashSet"];

/// `type_name` is that of [`std::any::type_name`].
fn is_named(type_name: &str, names: &[&str]) -> bool {
    let outermost = type_name.split('<').next().unwrap_or(type_name);
    names.iter().any(|name| outermost.ends_with(name))
}

/// Whether it is a set whose order differs between runs.
pub(super) fn is_unordered_set(type_name: &str) -> bool {
    is_named(type_name, &UNORDERED_SETS) && !is_named(type_name, &["LinkedHashSet"])
}

/// Whether it is a map that remembers the order in which it was filled.
pub(super) fn is_ordered_map(type_name: &str) -> bool {
    is_named(type_name, &ORDERED_MAPS)
}

/// Whether it is a map whose order differs between runs.
pub(super) fn is_hash_map(type_name: &str) -> bool {
    is_named(type_name, &["HashMap"]) && !is_ordered_map(type_name)
}

#[cfg(test)]
mod tests {
    use std::any::type_name;
    use std::collections::{BTreeMap, HashMap, HashSet};

    use indexmap::{IndexMap, IndexSet};

    use super::*;

    #[test]
    fn the_collections_of_other_crates_are_known_by_their_names() {
        assert!(is_ordered_map(type_name::<&IndexMap<u8, HashMap<u8, u8>>>()));
        assert!(is_hash_map(type_name::<&HashMap<u8, IndexMap<u8, u8>>>()));
        assert!(!is_ordered_map(type_name::<BTreeMap<u8, IndexMap<u8, u8>>>()));
        assert!(is_unordered_set(type_name::<&HashSet<u8>>()));
        assert!(!is_unordered_set(type_name::<IndexSet<u8>>()));
        assert!(!is_unordered_set("hashlink::LinkedHashSet<u8>"));
        assert!(!is_hash_map("hashlink::LinkedHashMap<u8, u8>"));
    }
}
