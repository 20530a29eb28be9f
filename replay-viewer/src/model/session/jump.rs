//! Moves the playhead to the previous or the next change of the selected field.

use retick::Tick;
use retick::internal::analysis::{ChangeSearch, Route, Searched};
use retick::replay::Peer;
use retick::schema::Path;

use super::{Alignment, Inspector, Pane, Session};
use crate::model::pin::Anchor;
use crate::model::reader::LAST;
use crate::model::task::{Feed, pause};

#[derive(Default)]
pub(crate) struct Jump {
    pub(crate) field: Option<Route>,
    pub(super) anchor: Option<Anchor>,
    /// The machine whose changes count, if that is not whichever has the focus.
    machine: Option<Peer>,
    search: Option<Search>,
    /// What came of the last search. It holds while the playhead stays on that tick.
    note: Option<(Tick, String)>,
}

struct Search {
    peer: Peer,
    is_forward: bool,
    /// The search is given up if the playhead leaves this tick.
    from: Tick,
    feed: Feed<Result<Searched, String>>,
}

impl Jump {
    pub(super) fn is_busy(&self) -> bool {
        self.search.is_some()
    }
}

impl Session {
    /// Selects the field that the tree has at `path`, on `machine` or else on the focus.
    pub(crate) fn select_field(&mut self, path: &Path, machine: Option<Peer>) {
        self.select_anchor(&Anchor { path: path.clone(), at: None }, machine);
    }

    pub(super) fn select_anchor(&mut self, anchor: &Anchor, machine: Option<Peer>) {
        let (anchor, field) = self.locate(anchor).unzip();
        self.jump = Jump { field, anchor, machine, ..Jump::default() };
    }

    pub(crate) fn jump_machine(&self) -> Peer {
        self.jump.machine.unwrap_or(self.focus)
    }

    pub(crate) fn jump_status(&self) -> Option<&str> {
        if self.jump.is_busy() {
            return Some("Searching…");
        }
        let note = self.jump.note.as_ref().filter(|(tick, _)| *tick == self.playhead.tick());
        note.map(|(_, text)| text.as_str())
    }

    /// Starts the search. The playhead moves in a later frame.
    pub(crate) fn jump_to_change(&mut self, is_forward: bool) {
        self.stay();
        self.playhead.pause();
        self.show_fields();
        let (peer, tick) = (self.jump_machine(), self.tick_of(self.focus));
        let from = self.playhead.tick();
        let (Some(route), Some(timeline)) = (&self.jump.field, self.reader.replay.timeline(peer))
        else {
            let hint = "Click a field to go to its changes.";
            self.jump.note = Some((from, hint.to_owned()));
            return;
        };
        let (first, last) = self.playhead.ticks.clone().into_inner();
        let ticks = if is_forward { tick + 1..=last } else { first..=tick - 1 };
        let mut search = ChangeSearch::new(timeline, route.clone(), ticks, is_forward);
        let feed = Feed::<Result<Searched, String>>::spawn(async move |sender| {
            loop {
                let progress = search.advance().map_err(|error| error.to_string());
                let is_over = progress != Ok(Searched::NotYet);
                if sender.send(progress).is_err() || is_over {
                    return;
                }
                pause().await;
            }
        });
        self.jump.search = Some(Search { peer, is_forward, from, feed });
    }

    /// The result of a search is told below the fields.
    fn show_fields(&mut self) {
        let has_no_world = self.pane == Pane::Worlds && self.reader.scene().is_none();
        if self.pane != Pane::State && !has_no_world {
            self.inspector = Inspector::State;
        }
    }

    pub(super) fn poll_jump(&mut self) {
        let tick = self.playhead.tick();
        let Some(mut search) = self.jump.search.take().filter(|it| it.from == tick) else { return };
        let peer = search.peer;
        let note = loop {
            match search.feed.poll() {
                Some(Ok(Searched::NotYet)) => {}
                Some(Ok(Searched::Found(found, how))) => {
                    // The search reads each tick's last version, so that is the one to show.
                    self.alignment = Alignment::Tick;
                    self.seek(found.0.into());
                    self.as_of = Some(LAST);
                    break format!("On {peer}, the value of tick {found} was set {how}.");
                }
                Some(Ok(Searched::Nothing)) => {
                    let which = if search.is_forward { "later" } else { "earlier" };
                    break format!("No {which} change is recorded on {peer}.");
                }
                Some(Err(error)) => break error,
                None => {
                    self.jump.search = Some(search).filter(|it| it.feed.is_open());
                    return;
                }
            }
        };
        self.jump.note = Some((self.playhead.tick(), note));
    }
}
