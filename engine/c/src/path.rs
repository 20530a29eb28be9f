//! Names such as `units[3].pos.x`: a member in a table, or a field in a report.

use retick_record::internal::schema::intern;

use crate::Result;

/// One part of such a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Name(&'static str),
    /// `None` is any item, which is written `[]`.
    Item(Option<usize>),
}

pub(crate) fn parse(text: &str) -> Result<Vec<Step>> {
    let (mut steps, mut rest) = (Vec::new(), text.trim());
    while !rest.is_empty() {
        let (step, tail) = first_step(rest)
            .ok_or_else(|| format!("{text:?} is no name such as units[0].pos.x"))?;
        steps.push(step);
        rest = tail.trim_start();
    }
    Ok(steps)
}

fn first_step(text: &str) -> Option<(Step, &str)> {
    if let Some(quoted) = text.strip_prefix("[\"") {
        return quoted.split_once("\"]").map(|(name, tail)| (Step::Name(intern(name)), tail));
    } else if let Some(inner) = text.strip_prefix('[') {
        let (index, tail) = inner.split_once(']')?;
        let index = Some(index.trim()).filter(|index| !index.is_empty());
        return Some((Step::Item(index.map(str::parse).transpose().ok()?), tail));
    }
    let text = text.strip_prefix('.').unwrap_or(text);
    let (name, tail) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
    (!name.trim().is_empty()).then(|| (Step::Name(intern(name.trim())), tail))
}

/// `game::Kind::Flyer` without its scopes.
pub(crate) fn unqualified(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name).trim()
}
