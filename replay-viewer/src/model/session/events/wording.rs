//! Reads events from the file, and puts them into the game's own words.
//!
//! A survey and its summary have only each event's kind and tick to go by. The words are read for
//! the few events on screen, so they cost the same in a match of any length.

use std::collections::BTreeMap;

use retick::internal::analysis::{EventLine, Track};
use retick::internal::replay::{Header, Peer, ReplayError, Timeline};
use retick::internal::scene::EventStyle;
use retick::schema::{Flat, Path, Value};
use retick::{Entity, Tick};

use crate::model::names::Names;
use crate::model::task::{Feed, pause};

/// A worker reads so many ticks, and the next those that are on screen by then.
const BATCH: usize = 32;
/// The events of so many ticks stay in memory.
const KEPT_TICKS: usize = 2048;

/// One event.
pub(super) struct Happening {
    pub(super) subject: Entity,
    line: EventLine,
    /// Its variant's fields.
    content: Value,
}

impl Happening {
    /// A client has those that the server told it of.
    pub(super) fn all_on(track: &Track, tick: Tick) -> Result<Vec<Self>, ReplayError> {
        let events = if matches!(track.timeline().peer(), Peer::Client(_)) {
            let heard = track.records((tick, tick), |it| &it.heard, |it| it.tick == tick)?;
            heard.into_iter().map(|heard| heard.event).collect()
        } else {
            let outcome = track.last_version(tick)?.and_then(|version| version.outcome);
            outcome.map_or(Vec::new(), |outcome| outcome.events)
        };
        let header = track.timeline().header();
        Ok(events.iter().map(|event| Self::new(header, event.id.subject, &event.what)).collect())
    }

    fn new(header: &Header, subject: Entity, what: &Flat) -> Self {
        let content = match header.event.value(what) {
            Value::Variant(_, content) => *content,
            whole => whole,
        };
        Self { subject, line: EventLine::of(header, what), content }
    }

    pub(super) fn is_of(&self, kind: &str) -> bool {
        self.line.kind == kind
    }

    /// In the game's wording, if it has one and the file has all that this names.
    pub(super) fn words(&self, header: &Header, names: &Names) -> String {
        let style = header.scene.as_ref().and_then(|scene| scene.event_style(&self.line.kind));
        let worded = style.and_then(|style| style.fill(|it| self.field(it, header, names)).ok());
        worded.unwrap_or_else(|| {
            let owner = self.subject.owner().map(|player| names.called(player));
            self.line.for_players(owner, |player| names.short(player))
        })
    }

    fn field(&self, path: &Path, header: &Header, names: &Names) -> Option<String> {
        let Some(value) = self.content.get(path) else {
            return EventStyle::is_subject(path).then(|| match self.subject.owner() {
                Some(player) => names.called(player),
                None => header.state.entity_name(self.subject),
            });
        };
        let value = value.present();
        Some(match value {
            Value::Player(player) => names.called(*player),
            Value::Shot(shot) => names.called(shot.owner()),
            // The zeros in a blanked copy are not what happened.
            _ if header.blanked => return None,
            Value::Text(text) => text.clone(),
            Value::Variant(name, _) => name.replace('_', " "),
            Value::F32(_) | Value::F64(_) | Value::Fixed(..) => format!("{:.1}", value.to_f64()?),
            _ => value.to_string(),
        })
    }
}

/// The events of ticks that may be far from the playhead, read by a worker.
#[derive(Default)]
pub(super) struct Script {
    read: BTreeMap<Tick, Vec<Happening>>,
    feed: Feed<(Tick, Vec<Happening>)>,
}

impl Script {
    pub(super) fn is_busy(&self) -> bool {
        self.feed.is_open()
    }

    pub(super) fn poll(&mut self) {
        while let Some((tick, events)) = self.feed.poll() {
            self.read.insert(tick, events);
        }
    }

    /// None until the tick has been read.
    pub(super) fn on(&self, tick: Tick) -> impl Iterator<Item = &Happening> {
        self.read.get(&tick).into_iter().flatten()
    }

    /// Has those of `ticks` read that are missing, unless others are being read.
    pub(super) fn ask(&mut self, timeline: &Timeline, ticks: impl Iterator<Item = Tick>) {
        let missing: Vec<_> = ticks.filter(|it| !self.read.contains_key(it)).take(BATCH).collect();
        if missing.is_empty() || self.is_busy() {
            return;
        }
        if self.read.len() > KEPT_TICKS {
            self.read.clear();
        }
        let timeline = timeline.clone();
        self.feed = Feed::spawn(async move |sender| {
            let track = Track::new(&timeline);
            for tick in missing {
                // The survey tells of damage, and the event goes by the name of its kind.
                let events = Happening::all_on(&track, tick).unwrap_or_default();
                if sender.send((tick, events)).is_err() {
                    return;
                }
                pause().await;
            }
        });
    }
}
