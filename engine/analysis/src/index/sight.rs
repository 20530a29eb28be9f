//! What a machine held, and what it drew, on one tick.

use std::collections::BTreeMap;

use super::Index;
use super::track::Track;
use crate::math::{Circle, Fx};
use crate::replay::{Chunk, Drawn, Peer, ReplayError, Screen, Version, VersionId};
use crate::report::Withheld;
use crate::schema::{Difference, Flat, Path, Schema};
use crate::sim::{Entity, Scope, Tick, ViewTime, Visibility};

/// One machine's world on one tick.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sight {
    /// The tick.
    pub tick: Tick,
    /// The version that gave it. Without one it is a snapshot.
    pub version: Option<VersionId>,
    /// What the machine simulated of it.
    pub scope: Scope,
    /// The state.
    pub state: Flat,
    /// The state with all that is unpredicted where the screen had it.
    pub drawn: Flat,
    /// The moment at which that was.
    pub view: Option<ViewTime>,
    /// Other players' projectiles, where a client's screen had them.
    pub projectiles: Option<Vec<Drawn>>,
    /// The player's body with its smoothing, if this version was ever drawn.
    pub body: Option<Circle>,
    /// What the server had kept from a client, if the [`Index`] was asked.
    /// None of it counts as a difference.
    pub withheld: BTreeMap<Entity, Withheld>,
}

impl Sight {
    pub(crate) fn whole(tick: Tick, state: Flat) -> Self {
        Self {
            tick,
            version: None,
            scope: Scope::All,
            drawn: state.clone(),
            state,
            view: None,
            projectiles: None,
            body: None,
            withheld: BTreeMap::new(),
        }
    }

    /// Why the machine does not know the field of `entity` at `path`, if the server kept that from it.
    pub fn lacks(&self, schema: &Schema, entity: Entity, path: &Path) -> Option<Withheld> {
        let why = self.withheld.get(&entity).copied();
        why.filter(|why| *why != Withheld::Private || schema.is_private(path))
    }

    /// The first `limit` fields that both machines simulated and in which they differ, with this one
    /// on the left, and how many there are in all.
    pub fn differences(
        &self,
        other: &Self,
        schema: &Schema,
        limit: usize,
    ) -> (Vec<Difference>, usize) {
        let [narrow, wide] = match self.scope {
            Scope::Aim(_) => [&self.scope, &other.scope],
            _ => [&other.scope, &self.scope],
        };
        let (mut first, mut count) = (Vec::new(), 0);
        schema.spots([&self.state, &other.state], narrow, &mut |spot| {
            let is_withheld = |it: &Self| it.lacks(schema, spot.entity, spot.path).is_some();
            if wide.contains(spot.entity) && !is_withheld(self) && !is_withheld(other) {
                first.extend((count < limit).then(|| spot.difference()));
                count += 1;
            }
        });
        (first, count)
    }
}

impl Track {
    /// The tick as the machine had it once it had run version `as_of`, or else
    /// as it first simulated it. A tick that it never simulated is its snapshot.
    ///
    /// # Errors
    /// If a chunk is corrupt or cannot be read.
    pub fn sight(&self, tick: Tick, as_of: VersionId) -> Result<Option<Sight>, ReplayError> {
        let mut versions = self.versions(tick)?;
        versions.retain(|version| version.outcome.is_some());
        let Some(version) = versions.iter().rfind(|v| v.id <= as_of).or(versions.first()) else {
            return self.given(tick);
        };
        let Peer::Client(me) = self.timeline().peer() else { return self.compose(version, None) };
        let seq = version.commands.of(me).next().map(|command| command.seq);
        let sampled = |chunk: &Chunk| chunk.screens.iter().find(|s| Some(s.seq) == seq).cloned();
        let screen = self.find((tick, tick), sampled)?;
        self.compose(version, screen.as_ref())
    }

    /// The snapshot of `tick`, as a sight.
    ///
    /// # Errors
    /// If a chunk is corrupt or cannot be read.
    pub fn given(&self, tick: Tick) -> Result<Option<Sight>, ReplayError> {
        Ok(self.snapshot(tick)?.map(|state| Sight::whole(tick, state)))
    }

    pub(crate) fn compose(
        &self,
        version: &Version,
        screen: Option<&Screen>,
    ) -> Result<Option<Sight>, ReplayError> {
        let Some(state) = version.state() else { return Ok(None) };
        let mut sight = Sight::whole(version.tick, state.clone());
        (sight.version, sight.scope) = (Some(version.id), version.scope.clone());
        let Some(screen) = screen else { return Ok(Some(sight)) };

        let drew_it = |c: &Chunk| c.screens.iter().find(|s| s.version == Some(version.id))?.body;
        sight.body = self.find((version.tick, version.tick + 1), drew_it)?;
        if version.scope != Scope::All
            && let Some(world) = self.seen(screen.view)?
        {
            sight.drawn = self.timeline().header().state.splice(&world, state, &version.scope);
            (sight.view, sight.projectiles) = (Some(screen.view), Some(screen.projectiles.clone()));
        }
        Ok(Some(sight))
    }

    /// What this machine knows to be true of `tick`. A client's predictions are not.
    fn truth(&self, tick: Tick) -> Result<Option<Flat>, ReplayError> {
        match self.timeline().peer() {
            Peer::Client(_) => self.snapshot(tick),
            _ => self.state(tick),
        }
    }

    pub(crate) fn seen(&self, view: ViewTime) -> Result<Option<Flat>, ReplayError> {
        let ends = self.truth(view.from)?.zip(self.truth(view.to)?);
        Ok(ends.map(|(from, to)| self.timeline().header().state.blend(&from, &to, view.weight())))
    }

    /// The true world at `moment`, in ticks, blended from the states within a second of it.
    ///
    /// # Errors
    /// If a chunk is corrupt or cannot be read.
    pub fn world(&self, moment: f64) -> Result<Option<Flat>, ReplayError> {
        let (tick, reach) = (Tick(moment as u32), self.timeline().header().tick_rate);
        let nearest = |step: &dyn Fn(u32) -> Tick| {
            let known = |tick| self.truth(tick).map(|s| s.map(|state| (tick, state))).transpose();
            (0..=reach).map(step).find_map(known).transpose()
        };
        Ok(match (nearest(&|back| tick - back)?, nearest(&|on| tick + on + 1)?) {
            (Some((first, from)), Some((last, to))) if first < last => {
                let fraction = (moment - f64::from(first.0)) / f64::from(last.since(first));
                Some(self.timeline().header().state.blend(&from, &to, Fx::from_f64(fraction)))
            }
            (before, after) => before.or(after).map(|(_, state)| state),
        })
    }
}

impl Withheld {
    pub(crate) fn between(
        schema: &Schema,
        truth: &Flat,
        snapshot: &Flat,
    ) -> BTreeMap<Entity, Self> {
        let why = |visibility| match visibility {
            Some(Visibility::Hidden) => Self::Missing,
            Some(_) => Self::Private,
            None => Self::Deferred,
        };
        let withheld = schema.withheld(truth, snapshot).into_iter();
        withheld.map(|(entity, how)| (entity, why(how))).collect()
    }
}

impl Index {
    /// As [`Track::sight`], and for a client with what the server had kept from it.
    ///
    /// # Errors
    /// If a chunk is corrupt or cannot be read.
    pub fn sight(
        &self,
        peer: Peer,
        tick: Tick,
        as_of: VersionId,
    ) -> Result<Option<Sight>, ReplayError> {
        let Some(track) = self.track(peer) else { return Ok(None) };
        let (Some(mut sight), header) = (track.sight(tick, as_of)?, track.timeline().header())
        else {
            return Ok(None);
        };
        let is_filtered = matches!(peer, Peer::Client(_)) && header.is_of_simulation();
        let Some(server) = self.track(Peer::Server).filter(|_| is_filtered) else {
            return Ok(Some(sight));
        };
        let base = match sight.version {
            Some(id) => track.find((tick, tick), |chunk: &Chunk| chunk.version(id)?.snapshot)?,
            None => Some(tick),
        };
        if let Some(base) = base
            && let Some((truth, snapshot)) = server.state(base)?.zip(track.snapshot(base)?)
        {
            sight.withheld = Withheld::between(&header.state, &truth, &snapshot);
        }
        Ok(Some(sight))
    }
}
