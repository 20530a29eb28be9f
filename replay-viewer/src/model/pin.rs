//! A field of the state, read out of every version of every tick for a plot.
//!
//! Its figures at the playhead come from the very states that the table shows. Its curves choose
//! among each tick's versions by the same rule.

use retick::Tick;
use retick::internal::analysis::{Route, Sight};
use retick::internal::replay::{Chunk, Peer, Replay, Timeline, VersionId};
use retick::internal::schema::{Flat, Path, Schema};

use super::series::{Measured, Series};
use super::task::{Feed, pause};
use super::tree::{Unfolding, in_place_of_value};

/// Names a field whose entity may move in its list: by its path in one state.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Anchor {
    pub(crate) path: Path,
    /// The machine and the tick, as last simulated. Without them it is the state that is shown.
    pub(crate) at: Option<(Peer, Tick)>,
}

/// A machine as of a version, or without one the snapshots that it got.
pub(crate) type Side = (Peer, Option<VersionId>);

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Point {
    value: f64,
    /// Tells numbers apart that are too large for `value` to.
    digest: u64,
}

impl Measured for Point {
    fn exact(&self) -> f64 {
        self.value
    }
}

struct Sample {
    tick: Tick,
    /// Without one it is a snapshot.
    version: Option<VersionId>,
    /// Absent where that state has no such number.
    point: Option<Point>,
}

/// The field on one machine.
pub(crate) struct Curve {
    pub(crate) side: Side,
    pub(crate) points: Series<Point>,
    /// By tick and version.
    samples: Vec<Sample>,
    feed: Feed<Vec<Sample>>,
}

pub(crate) struct Pin {
    pub(crate) anchor: Anchor,
    route: Route,
    /// The reference's and the focus's, if they have files.
    pub(crate) curves: [Option<Curve>; 2],
    /// The ticks on which those have different values.
    pub(crate) apart: Series<f32>,
    /// Where the table has the field now, and the two values that it shows.
    pub(crate) path: Option<Path>,
    pub(crate) figures: [Option<String>; 2],
    /// The sides and the tick that those are of, and whether they are raw.
    pub(super) read_for: Option<([Option<Side>; 2], Tick, bool)>,
}

impl Pin {
    pub(super) fn new(anchor: Anchor, route: Route) -> Self {
        Self {
            anchor,
            route,
            curves: [None, None],
            apart: Series::default(),
            path: None,
            figures: [None, None],
            read_for: None,
        }
    }

    /// Puts its curves on `sides`, and takes what has been read.
    pub(super) fn update(&mut self, replay: &Replay, sides: [Option<Side>; 2]) {
        let shown = |curves: &[Option<Curve>; 2]| {
            curves.each_ref().map(|curve| curve.as_ref().map(|curve| curve.side))
        };
        let sides = sides.map(|side| side.filter(|(peer, _)| replay.timeline(*peer).is_some()));
        let mut changed = None;
        if shown(&self.curves) != sides {
            let mut old = std::mem::take(&mut self.curves);
            self.curves = sides.map(|side| {
                let (side, timeline) = (side?, replay.timeline(side?.0)?);
                let kept = old.iter_mut().find_map(|it| it.take_if(|it| it.side.0 == side.0));
                let mut curve = kept.unwrap_or_else(|| Curve::start(timeline, self.route.clone()));
                if std::mem::replace(&mut curve.side, side) != side {
                    curve.choose(Tick(0));
                }
                Some(curve)
            });
            changed = Some(Tick(0));
        }
        let polled = self.curves.iter_mut().flatten().filter_map(Curve::poll);
        if let Some(from) = polled.chain(changed).min() {
            self.compare(from);
        }
    }

    fn compare(&mut self, from: Tick) {
        self.apart.settle(Some(from));
        let [Some(left), Some(right)] = &self.curves else { return };
        let end = left.points.items().last().map_or(0.0, |(tick, _)| f64::from(tick.0) + 1.0);
        let mut others = left.points.within(f64::from(from.0)..end).iter().peekable();
        for (tick, point) in right.points.within(f64::from(from.0)..end) {
            while others.next_if(|(other, _)| other < tick).is_some() {}
            if others.peek().is_some_and(|other| other.0 == *tick && other.1 != *point) {
                self.apart.insert(*tick, 1.0);
            }
        }
        self.apart.settle(None);
    }

    /// Takes its path and its figures from the two states that are compared.
    pub(super) fn read(&mut self, schema: &Schema, sights: &[Option<Sight>; 2], how: &Unfolding) {
        let fields = sights
            .each_ref()
            .map(|sight| self.route.follow(schema.value_ref(&sight.as_ref()?.state)));
        self.path = fields.iter().flatten().next().map(|(path, _)| path.clone());
        let path = self.path.as_ref().unwrap_or(&self.anchor.path);
        self.figures = [0, 1].map(|side| {
            let why = sights[side].as_ref()?.lacks(schema, self.route.entity(), path);
            let value = fields[side].as_ref().map(|(_, value)| how.text(&value.to_value()));
            in_place_of_value(why, value.is_some()).or(value)
        });
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.curves.iter().flatten().any(|curve| curve.feed.is_open())
    }
}

impl Curve {
    fn start(timeline: &Timeline, route: Route) -> Self {
        let (side, timeline) = ((timeline.peer(), None), timeline.clone());
        let feed = Feed::spawn(async move |sender| {
            // The survey reports a chunk that cannot be read.
            for chunk in timeline.chunks().flatten() {
                if sender.send(samples_in(&chunk, &timeline.header().state, &route)).is_err() {
                    return;
                }
                pause().await;
            }
        });
        Self { side, points: Series::default(), samples: Vec::new(), feed }
    }

    /// Gives the first tick of which something new has been read.
    fn poll(&mut self) -> Option<Tick> {
        let fresh: Vec<_> = std::iter::from_fn(|| self.feed.poll()).flatten().collect();
        let from = fresh.iter().map(|sample| sample.tick).min()?;
        let known = self.samples.partition_point(|sample| sample.tick < from);
        self.samples.extend(fresh);
        self.samples[known..].sort_by_key(|sample| (sample.tick, sample.version));
        self.choose(from);
        Some(from)
    }

    /// Takes for each tick from `from` on the version that a [`Sight`] would be of.
    fn choose(&mut self, from: Tick) {
        self.points.settle(Some(from));
        let (as_of, start) = (self.side.1, self.samples.partition_point(|it| it.tick < from));
        for all in self.samples[start..].chunk_by(|a, b| a.tick == b.tick) {
            let (given, stepped) = all.split_at(all.partition_point(|it| it.version.is_none()));
            let version = stepped.iter().rfind(|it| it.version <= as_of).or(stepped.first());
            let chosen = version.filter(|_| as_of.is_some()).or(given.last());
            if let Some(&Sample { tick, point: Some(point), .. }) = chosen {
                self.points.insert(tick, point);
            }
        }
        self.points.settle(None);
    }
}

/// A version that has what the one before it had is left out, so rollbacks cost little memory.
fn samples_in(chunk: &Chunk, schema: &Schema, route: &Route) -> Vec<Sample> {
    let point = |state: &Flat| {
        let (_, field) = route.follow(schema.value_ref(state))?;
        let value = field.to_f64().filter(|value| value.is_finite())?;
        Some(Point { value, digest: if value.abs() < 9e15 { 0 } else { field.digest() } })
    };
    let given = chunk.snapshots.iter().map(|it| (it.tick, None, &it.state));
    let stepped = chunk.versions.iter().filter_map(|it| Some((it.tick, Some(it.id), it.state()?)));
    let all = given.chain(stepped);
    let mut samples: Vec<_> =
        all.map(|(tick, version, state)| Sample { tick, version, point: point(state) }).collect();
    samples.sort_by_key(|sample| (sample.tick, sample.version));
    samples.dedup_by(|later, earlier| {
        earlier.version.is_some() && (later.tick, later.point) == (earlier.tick, earlier.point)
    });
    samples
}
