//! A field of the state, read out of every tick for a plot.

use std::collections::BTreeMap;

use retick::Tick;
use retick::internal::replay::{Chunk, Peer, Timeline};
use retick::internal::schema::{Child, Flat, Path, ValueRef};

use super::series::Series;
use super::task::{Feed, pause};

/// The way to a field by who has it: the same unit's, wherever that is in its list.
#[derive(Clone, Debug)]
pub(crate) struct Route(Vec<Who>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Who {
    Identity(u64),
    Position(usize),
}

impl Route {
    pub(crate) fn to(mut value: ValueRef<'_>, path: &Path) -> Option<Self> {
        let (mut here, mut route, id) = (Path::default(), Vec::new(), Path::default().field("id"));
        while here != *path {
            let mut children = value.children().enumerate();
            let (position, child) =
                children.find(|(_, child)| path.starts_with(&child.path(&here)))?;
            route.push(Self::who(position, &child, &id));
            (here, value) = (child.path(&here), child.value().clone());
        }
        Some(Self(route))
    }

    /// Without a hint, an item's field `id` is taken for what it seems.
    fn who(position: usize, child: &Child<'_>, id: &Path) -> Who {
        let identity = child.identity().or_else(|| Some(child.value().get(id)?.digest()));
        identity.map_or(Who::Position(position), Who::Identity)
    }

    fn follow<'a>(&self, root: ValueRef<'a>) -> Option<ValueRef<'a>> {
        let id = Path::default().field("id");
        self.0.iter().try_fold(root, |value, &who| {
            let mut children = value.children().enumerate();
            let (_, child) =
                children.find(|(position, child)| Self::who(*position, child, &id) == who)?;
            Some(child.value().clone())
        })
    }
}

pub(crate) struct Pin {
    pub(crate) peer: Peer,
    /// Where the field was when it was pinned.
    pub(crate) path: Path,
    pub(crate) values: Series<f32>,
    feed: Feed<Vec<(Tick, f32)>>,
}

impl Pin {
    /// Follows the field through each tick's first simulation, which is what was drawn.
    pub(crate) fn start(timeline: &Timeline, path: Path, route: Route) -> Self {
        let (peer, timeline) = (timeline.peer(), timeline.clone());
        let feed = Feed::spawn(async move |sender| {
            let mut done = None;
            // The survey reports a chunk that cannot be read.
            for chunk in timeline.chunks().flatten() {
                let states = first_states(&chunk);
                let fresh = states.iter().filter(|(tick, _)| Some(**tick) > done);
                let values = fresh.filter_map(|(&tick, state)| {
                    let value =
                        route.follow(timeline.header().state.value_ref(state))?.to_f64()? as f32;
                    value.is_finite().then_some((tick, value))
                });
                if sender.send(values.collect()).is_err() {
                    return;
                }
                done = done.max(states.keys().next_back().copied());
                pause().await;
            }
        });
        Self { peer, path, values: Series::default(), feed }
    }

    pub(crate) fn poll(&mut self) {
        for (tick, value) in std::iter::from_fn(|| self.feed.poll()).flatten() {
            self.values.insert(tick, value);
        }
        self.values.settle(None);
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.feed.is_open()
    }
}

fn first_states(chunk: &Chunk) -> BTreeMap<Tick, &Flat> {
    let given = chunk.snapshots.iter().map(|snapshot| (snapshot.tick, &snapshot.state));
    let stepped = chunk.versions.iter().rev().filter_map(|v| Some((v.tick, v.state()?)));
    given.chain(stepped).collect()
}
