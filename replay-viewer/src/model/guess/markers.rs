//! Finds the optional fields that tell kinds of item apart, as an ECS's marker components do.

use std::collections::{BTreeMap, BTreeSet};

use retick::internal::schema::{Path, Value, ValueRef};

/// As many as there are colours.
const MAX_MARKERS: usize = 6;
/// Every kind of entity may have these, or lack them.
const NO_MARKERS: [&str; 8] = [
    "Name",
    "ChildOf",
    "Transform",
    "Position",
    "Rotation",
    "Velocity",
    "LinearVelocity",
    "AngularVelocity",
];

pub(super) fn is_present(value: &ValueRef<'_>) -> bool {
    value.is_compound() || value.to_value() != Value::Option(None)
}

/// Each marks some of the `items` that those before it do not. Fields without a value come first.
pub(super) fn find<'a>(items: impl Iterator<Item = ValueRef<'a>>) -> Vec<Path> {
    let (mut holders, mut count) = (BTreeMap::<_, (bool, BTreeSet<usize>)>::new(), 0);
    for (position, item) in items.enumerate() {
        count += 1;
        for child in item.children().filter(|child| is_present(child.value())) {
            // Components are named after their types.
            let name = child.name().filter(|name| name.starts_with(char::is_uppercase));
            let Some(name) = name.filter(|name| !NO_MARKERS.contains(&&**name)) else { continue };
            let has_value =
                child.value().is_compound() || *child.value().to_value().present() != Value::Unit;
            holders
                .entry(name.into_owned())
                .or_insert((has_value, BTreeSet::new()))
                .1
                .insert(position);
        }
    }
    let mut candidates: Vec<_> =
        holders.into_iter().filter(|(_, (_, own))| own.len() < count).collect();
    candidates.sort_by_key(|(name, (has_value, own))| (*has_value, own.len(), name.len()));
    let mut marked = BTreeSet::new();
    candidates.retain(|(_, (_, own))| own.iter().filter(|&&item| marked.insert(item)).count() > 0);
    candidates.iter().take(MAX_MARKERS).map(|(name, _)| Path::default().field(name)).collect()
}
