//! A field of the state, read out of every tick for a plot.

use std::collections::BTreeMap;

use retick::Tick;
use retick::internal::analysis::Route;
use retick::internal::replay::{Chunk, Peer, Timeline};
use retick::internal::schema::{Flat, Path};

use super::series::Series;
use super::task::{Feed, pause};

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
                    let (_, field) = route.follow(timeline.header().state.value_ref(state))?;
                    let value = field.to_f64()? as f32;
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
