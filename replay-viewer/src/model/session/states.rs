//! Reads the two states that are compared, as a tree or as a picture of a grid.

use std::sync::Arc;

use retick::Tick;
use retick::internal::analysis::{Route, Sight};
use retick::internal::replay::{Peer, VersionId};
use retick::schema::Path;

use super::Session;
use crate::model::grid::{Choice, Picture};
use crate::model::tree::Tree;

/// Which two states are compared: the machine of each, and its tick and version if it has one.
pub(super) type Sides = [(Option<Peer>, Option<(Tick, Option<VersionId>)>); 2];

/// What has been made of two states, with their names. It may be of a moment ago, so only those
/// say what it compares.
pub(crate) type Named<T> = ([String; 2], Arc<T>);

impl Session {
    /// The reference's state and the focus's. States of different ticks differ everywhere, so
    /// this keeps to the focus's tick in either alignment.
    pub(crate) fn sights(&mut self) -> [Option<Sight>; 2] {
        let (focus, reference, tick) = (self.focus, self.reference(), self.tick_of(self.focus));
        let [left, right] = [reference, Some(focus)].map(|peer| {
            let (peer, as_of) = (peer?, self.version_of(peer?));
            self.reader.query(|index| index.sight(peer, tick, as_of))
        });
        [left.or_else(|| self.own_truth()), right]
    }

    /// The route to the field that the tree has at `path`.
    pub(super) fn route_to(&mut self, path: &Path) -> Option<Route> {
        let sights = self.sights();
        let schema = &self.header().state;
        sights.iter().flatten().find_map(|sight| Route::to(schema, &sight.state, path))
    }

    fn sides(&self, sights: &[Option<Sight>; 2]) -> Sides {
        let [left, right] = sights.each_ref().map(|it| it.as_ref().map(|it| (it.tick, it.version)));
        [(self.reference(), left), (Some(self.focus), right)]
    }

    /// Each state's machine, and its version if the tick has several.
    fn names(&mut self, sights: &[Option<Sight>; 2]) -> [String; 2] {
        self.sides(sights).map(|side| match side {
            (Some(peer), Some((tick, version))) => {
                let all = self.reader.read(peer, |track| track.attempts(tick..=tick));
                let shown = all.iter().find(|it| all.len() > 1 && Some(it.id) == version);
                shown.map_or(peer.to_string(), |it| format!("{peer} v{}", it.round + 1))
            }
            (Some(peer), None) => peer.to_string(),
            (None, Some(_)) => "snapshot".to_owned(),
            (None, None) => String::new(),
        })
    }

    /// The newest tree.
    pub(crate) fn tree(&mut self) -> Option<Named<Tree>> {
        let (sights, tick) = (self.sights(), self.tick_of(self.focus));
        let (schema, unfolding) = (self.header().state.clone(), self.unfolding.clone());
        let (question, names) = ((self.sides(&sights), unfolding.clone()), self.names(&sights));
        let build =
            move || Tree::new(&schema, tick, sights.each_ref().map(Option::as_ref), &unfolding);
        self.tree.ask(question, move || (names, Arc::new(build()))).cloned()
    }

    /// The newest picture.
    pub(crate) fn picture(&mut self, choice: Choice) -> Option<Named<Result<Picture, String>>> {
        let (sights, schema) = (self.sights(), self.header().state.clone());
        let (question, names) = ((self.sides(&sights), choice.clone()), self.names(&sights));
        let build = move || (names, Arc::new(Picture::new(&schema, &sights, &choice)));
        self.picture.ask(question, build).cloned()
    }
}
