//! Keeps the pinned fields on the machines and the versions that the table compares.

use retick::internal::analysis::Route;
use retick::schema::Path;

use super::Session;
use crate::model::pin::{Anchor, Pin};
use crate::model::reader::LAST;

const MAX_PINS: usize = 4;

impl Session {
    /// The route to a field, and an anchor that leads to the same from any view.
    pub(super) fn locate(&mut self, anchor: &Anchor) -> Option<(Anchor, Route)> {
        let schema = self.header().state.clone();
        if let Some((peer, tick)) = anchor.at {
            let sight = self.reader.read(peer, |track| track.sight(tick, LAST))?;
            return Some((anchor.clone(), Route::to(&schema, &sight.state, &anchor.path)?));
        }
        let (route, tick) = (self.route_to(&anchor.path)?, self.tick_of(self.focus));
        let mut peers = self.reference().into_iter().chain([self.focus]);
        let settled = peers.find_map(|peer| {
            let sight = self.reader.read(peer, |track| track.sight(tick, LAST))?;
            let (path, _) = route.follow(schema.value_ref(&sight.state))?;
            Some(Anchor { path, at: Some((peer, tick)) })
        });
        Some((settled.unwrap_or_else(|| anchor.clone()), route))
    }

    pub(super) fn pin(&mut self, anchor: &Anchor) {
        let Some((anchor, route)) = self.locate(anchor) else { return };
        if self.pins.len() == MAX_PINS {
            self.pins.remove(0);
        }
        self.pins.push(Pin::new(anchor, route));
    }

    /// Pins the field that the tree has at `path`, or lets it go.
    pub(crate) fn toggle_pin(&mut self, path: &Path) {
        if self.pins.extract_if(.., |pin| pin.path.as_ref() == Some(path)).count() == 0 {
            self.pin(&Anchor { path: path.clone(), at: None });
        }
    }

    pub(super) fn update_pins(&mut self) {
        let side = |peer| (peer, Some(self.version_of(peer)));
        let snapshots = self.is_alone().then_some((self.focus, None));
        let sides = [self.reference().map(side).or(snapshots), Some(side(self.focus))];
        let question = (sides, self.tick_of(self.focus), self.unfolding.is_raw);
        for pin in &mut self.pins {
            pin.update(&self.reader.replay, sides);
        }
        if self.pins.iter().any(|pin| pin.read_for != Some(question)) {
            let sights = self.sights();
            for pin in &mut self.pins {
                pin.read(&self.reader.replay.header().state, &sights, &self.unfolding);
                pin.read_for = Some(question);
            }
        }
    }
}
