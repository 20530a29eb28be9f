//! Builds a struct's layout from members that are named by their paths.

use retick_record::internal::schema::intern;

use crate::Result;
use crate::layout::{Condition, Kind, Layout, Tag};
use crate::path::{Step, parse, unqualified};

/// How many names and indices a member may have.
const MAX_STEPS: usize = 16;

pub(super) struct Members {
    root: Layout,
    /// The names that have come from base classes, each with that of its class.
    inherited: Vec<(&'static str, String)>,
}

/// What one member says of another.
#[derive(Clone, Copy)]
pub(super) enum Dependence {
    Count,
    /// As a [`Condition`]'s value.
    Presence(Option<i64>),
}

fn steps(member: &str) -> Result<Vec<Step>> {
    let path = parse(member)?;
    if path.iter().any(|step| matches!(step, Step::Item(index) if *index != Some(0))) {
        return Err("every index must be 0, since the first item stands for all".into());
    }
    (1..=MAX_STEPS)
        .contains(&path.len())
        .then_some(path)
        .ok_or(format!("a member has 1 to {MAX_STEPS} names and indices"))
}

/// The way to the innermost item of an array in which `path` lies.
fn item_of(path: &[Step]) -> &[Step] {
    &path[..path.iter().rposition(|step| matches!(step, Step::Item(_))).map_or(0, |at| at + 1)]
}

impl Members {
    pub(super) fn new(size: usize) -> Self {
        Self { root: Layout::new(size, Kind::Struct(Vec::new())), inherited: Vec::new() }
    }

    pub(super) fn add(&mut self, member: &str, layout: Layout) -> Result {
        let path = steps(member)?;
        if let Step::Name(name) = path[0] {
            self.make_way_for(name);
        }
        insert(&mut self.root, &path, layout, true)
    }

    pub(super) fn inherit(&mut self, class: &str, base: Layout) -> Result {
        let Kind::Struct(members) = base.kind else { return Err("it is no class".into()) };
        let class = unqualified(class.split('<').next().unwrap_or(class));
        for (name, layout) in members {
            self.add(name, layout)?;
            self.inherited.push((name, class.to_owned()));
        }
        Ok(())
    }

    /// A base class's member gets that class's name in front, if another is called as it is.
    fn make_way_for(&mut self, name: &str) {
        let Some(position) = self.inherited.iter().position(|it| it.0 == name) else { return };
        let (_, class) = self.inherited.remove(position);
        if let Kind::Struct(members) = &mut self.root.kind {
            let hidden = members.iter_mut().filter(|it| it.0 == name);
            hidden.for_each(|it| it.0 = intern(&format!("{class}_{name}")));
        }
    }

    /// Changes a member that has been added.
    pub(super) fn get_mut(&mut self, member: &str) -> Result<&mut Layout> {
        let found = steps(member)?.into_iter().try_fold(&mut self.root, |layout, step| {
            match (&mut layout.kind, step) {
                (Kind::Array(item, _), Step::Item(_)) => Some(&mut **item),
                (Kind::Struct(members), Step::Name(name)) => {
                    members.iter_mut().find(|it| it.0 == name).map(|it| &mut it.1)
                }
                _ => None,
            }
        });
        found.ok_or("no entry describes it".into())
    }

    pub(super) fn depend(&mut self, member: &str, on: &str, how: Dependence) -> Result {
        let tag = self.tag(member, on)?;
        match (how, self.get_mut(member)?) {
            (Dependence::Presence(value), it) => it.conditions.push(Condition { tag, value }),
            (Dependence::Count, Layout { kind: Kind::Array(_, count), .. }) => *count = Some(tag),
            (Dependence::Count, _) => return Err("it is no array".into()),
        }
        Ok(())
    }

    fn tag(&self, member: &str, name: &str) -> Result<Tag> {
        let path = steps(name)?;
        if item_of(&path) != item_of(&steps(member)?) {
            return Err(format!("`{name}` must lie in the same item of an array as it does"));
        }
        let tag = self.root.at(&path).and_then(Layout::tag);
        tag.ok_or_else(|| format!("the table must list `{name}` as an integer, a bool or an enum"))
    }

    pub(super) fn finish(self) -> Result<Layout> {
        match undescribed(&self.root) {
            Some(path) => Err(format!("no entry describes `{}`", path.trim_start_matches('.'))),
            None => Ok(self.root),
        }
    }
}

fn undescribed(layout: &Layout) -> Option<String> {
    match &layout.kind {
        Kind::Undescribed => Some(String::new()),
        Kind::Array(item, _) => Some(format!("[0]{}", undescribed(item)?)),
        _ => layout.members().iter().find_map(|(n, it)| Some(format!(".{n}{}", undescribed(it)?))),
    }
}

/// Puts `new` at `path` below `outer`. Unless that `has_size` of its own, it grows to hold it.
fn insert(outer: &mut Layout, path: &[Step], new: Layout, has_size: bool) -> Result {
    let (end, new_end) = (outer.offset + outer.size, new.offset + new.size);
    if !has_size {
        outer.offset = outer.offset.min(new.offset);
        outer.size = end.max(new_end) - outer.offset;
    } else if new.offset < outer.offset || new_end > end {
        return Err("it does not lie inside the first item of its array".into());
    }
    if let (Kind::Undescribed, [Step::Name(_), ..]) = (&outer.kind, path) {
        outer.kind = Kind::Struct(Vec::new());
    }
    match (&mut outer.kind, path) {
        (Kind::Undescribed, []) if new.size == outer.size => *outer = new,
        (Kind::Undescribed, []) => return Err("it is smaller than an item of its array".into()),
        (Kind::Array(item, _), [Step::Item(_), rest @ ..]) => insert(item, rest, new, true)?,
        (Kind::Struct(members), [Step::Name(name), rest @ ..]) => {
            let position = members.iter().position(|it| it.0 == *name).unwrap_or_else(|| {
                members.push((name, Layout::new(new.size, Kind::Undescribed).moved(new.offset)));
                members.len() - 1
            });
            let member = &mut members[position].1;
            let has_size = matches!(member.kind, Kind::Array(..)) && !rest.is_empty();
            insert(member, rest, new, has_size)?;
        }
        (_, [Step::Item(_), ..]) => return Err("a RETICK_ARRAY must come before an item".into()),
        _ => return Err("it is listed twice".into()),
    }
    Ok(())
}
