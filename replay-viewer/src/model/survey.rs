//! What the timeline shows of the whole match, gathered by a worker while it is on screen.

use std::collections::BTreeMap;
use std::sync::mpsc::SyncSender;

use retick::internal::analysis::{
    self, Fact, Finding, InputFate, Note, Observer, Report, ShotNote,
};
use retick::internal::replay::{MarkKind, Peer, Replay};
use retick::schema::printable;
use retick::{PlayerId, Tick};

use super::names::Names;
use super::problems::{Handle, Kind, Problem, Problems};
use super::series::{Measured, Series};
use super::task::Feed;

/// The bytes of sentences, and again of events' texts, after which only their kinds are kept.
pub(super) const TEXT_BUDGET: usize = 48 << 20;
/// A frame stops taking notes and problems when it has so many, so that it stays short.
const FRAME_BUDGET: usize = 60_000;
/// Further kinds of event are not shown.
const MAX_EVENT_KINDS: usize = 64;

/// One machine's row of the timeline.
#[derive(Default)]
pub(crate) struct Lane {
    pub(crate) problems: Series<Handle>,
    pub(crate) signs: Series<Sign>,
    pub(crate) rollbacks: Series<f32>,
    pub(crate) corrections: Series<f32>,
    pub(crate) queue: Series<f32>,
    pub(crate) round_trip: Series<f32>,
    pub(crate) lead: Series<f32>,
}

/// Something on a lane that is no problem.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Sign {
    Throttle(i32),
    Input(InputFate),
    Join,
    Leave,
    Gap,
    Bookmark(Box<str>),
}

impl Sign {
    /// Whether it happens all the time on a rough link.
    pub(crate) fn is_routine(&self) -> bool {
        matches!(self, Self::Throttle(_) | Self::Input(_))
    }
}

impl Measured for Sign {
    fn measure(&self) -> f32 {
        match self {
            Self::Throttle(_) => 0.0,
            Self::Input(InputFate::Lost) => 2.0,
            Self::Input(_) => 1.0,
            Self::Join | Self::Leave => 3.0,
            Self::Gap | Self::Bookmark(_) => 4.0,
        }
    }
}

impl Measured for ShotNote {
    fn measure(&self) -> f32 {
        f32::from(u8::from(self.is_hit) + 2 * u8::from(self.is_clamped))
    }
}

/// A line of chat, safe to print, and who said it, unless the server did.
pub(crate) struct Line(pub(crate) Option<PlayerId>, pub(crate) Box<str>);

impl Measured for Line {}

enum News {
    /// And how far along the scan is, from 0 to 1.
    Found(Vec<Note>, Vec<Problem>, f32),
    Report(Box<Report>),
    Damage(String),
}

#[derive(Default)]
pub(crate) struct Survey {
    pub(crate) lanes: BTreeMap<Peer, Lane>,
    pub(crate) problems: Problems,
    pub(crate) shots: Series<ShotNote>,
    /// By kind, in the order that the kinds first occur. A text is empty once their budget is spent.
    pub(crate) events: Vec<(String, Series<Box<str>>)>,
    /// Those of every machine.
    pub(crate) bookmarks: Series<Box<str>>,
    pub(crate) chat: Series<Line>,
    pub(crate) names: Names,
    /// The engine's verdict, once all is read.
    pub(crate) report: Option<Box<Report>>,
    pub(crate) damage: Option<String>,
    event_bytes: usize,
    feed: Feed<News>,
    done: f32,
}

impl Survey {
    pub(crate) fn start(replay: &Replay) -> Self {
        let lanes = replay.timelines().iter().map(|t| (t.peer(), Lane::default())).collect();
        let replay = replay.clone();
        let feed = Feed::spawn(async move |sender| scan(&replay, sender).await);
        Self { lanes, feed, ..Self::default() }
    }

    /// From 0 to 1, until all is read.
    pub(crate) fn progress(&self) -> Option<f32> {
        self.feed.is_open().then_some(self.done)
    }

    pub(crate) fn poll(&mut self) {
        let mut taken = 0;
        while taken < FRAME_BUDGET
            && let Some(news) = self.feed.poll()
        {
            match news {
                News::Found(notes, problems, done) => {
                    (taken, self.done) = (taken + notes.len() + 4 * problems.len(), done);
                    notes.into_iter().for_each(|note| self.note(note));
                    problems.into_iter().for_each(|problem| self.add(Handle::new(problem)));
                }
                News::Report(report) => self.report = Some(report),
                News::Damage(error) => self.damage = Some(error),
            }
        }
        self.settle(None);
    }

    /// Takes what a growing match has now, from `tick` on, in place of what it had.
    pub(crate) fn rewrite(&mut self, tick: Tick, notes: Vec<Note>, problems: Vec<Problem>) {
        self.problems.truncate(tick);
        self.settle(Some(tick));
        let is_new = |note: &Note| note.tick >= tick || matches!(note.fact, Fact::Name(_));
        notes.into_iter().filter(is_new).for_each(|note| self.note(note));
        problems.into_iter().filter(|p| p.tick >= tick).for_each(|p| self.add(Handle::new(p)));
        self.settle(None);
    }

    /// [Settles](Series::settle) every series.
    fn settle(&mut self, end: Option<Tick>) {
        for lane in self.lanes.values_mut() {
            let Lane { problems, signs, rollbacks, corrections, queue, round_trip, lead } = lane;
            [rollbacks, corrections, queue, round_trip, lead]
                .into_iter()
                .for_each(|it| it.settle(end));
            problems.settle(end);
            signs.settle(end);
        }
        self.events.iter_mut().for_each(|(_, events)| events.settle(end));
        self.problems.all.settle(end);
        self.shots.settle(end);
        self.bookmarks.settle(end);
        self.chat.settle(end);
    }

    fn add(&mut self, problem: Handle) {
        let lane = self.lanes.entry(problem.peer).or_default();
        lane.problems.insert(problem.tick, problem.clone());
        if matches!(problem.kind, Kind::Correction(_)) {
            lane.corrections.insert(problem.tick, problem.size);
        }
        self.problems.insert(problem);
    }

    fn note(&mut self, Note { peer, tick, fact, .. }: Note) {
        let lane = self.lanes.entry(peer).or_default();
        match fact {
            Fact::QueueDepth(depth) => lane.queue.insert(tick, depth as f32),
            Fact::RoundTrip(time) => lane.round_trip.insert(tick, time.0 as f32),
            Fact::Lead(ticks) => lane.lead.insert(tick, ticks),
            Fact::Rollback(depth) => lane.rollbacks.insert(tick, depth as f32),
            Fact::Throttle(ticks) => lane.signs.insert(tick, Sign::Throttle(ticks)),
            Fact::Input(fate) => lane.signs.insert(tick, Sign::Input(fate)),
            Fact::Join => lane.signs.insert(tick, Sign::Join),
            Fact::Leave => lane.signs.insert(tick, Sign::Leave),
            Fact::Mark(mark) if mark.kind == MarkKind::Gap => lane.signs.insert(tick, Sign::Gap),
            Fact::Mark(mark) => {
                let text = printable(&mark.text);
                let what = if mark.kind == MarkKind::Bookmark { "bookmark" } else { "warning" };
                self.bookmarks.insert(tick, format!("{peer}'s {what}: {text}").into());
                lane.signs.insert(tick, Sign::Bookmark(text.into()));
            }
            Fact::Chat { sender, line, .. } if self.event_bytes < TEXT_BUDGET => {
                self.event_bytes += line.text().len();
                self.chat.insert(tick, Line(sender, printable(line.text()).into()));
            }
            Fact::Name(name) => self.names.learn(&name),
            Fact::Shot(shot) => self.shots.insert(tick, *shot),
            Fact::Event { kind, text, .. } => {
                let position = self.events.iter().take_while(|(known, _)| *known != kind).count();
                if position == self.events.len() && position < MAX_EVENT_KINDS {
                    self.events.push((kind, Series::default()));
                }
                self.event_bytes = self.event_bytes.saturating_add(text.len());
                let text = if self.event_bytes < TEXT_BUDGET { text.into() } else { "".into() };
                if let Some((_, events)) = self.events.get_mut(position) {
                    events.insert(tick, text);
                }
            }
            _ => {}
        }
    }
}

async fn scan(replay: &Replay, sender: SyncSender<News>) {
    let mut scout = Scout { sender, notes: Vec::new(), found: Vec::new(), budget: TEXT_BUDGET };
    let result = analysis::scan_in_turns(replay, &mut scout).await;
    scout.progress(1, 1);
    let news = result
        .map_or_else(|error| News::Damage(error.to_string()), |report| News::Report(report.into()));
    // Without a receiver the match has been closed.
    _ = scout.sender.send(news);
}

struct Scout {
    sender: SyncSender<News>,
    notes: Vec<Note>,
    found: Vec<Problem>,
    budget: usize,
}

impl Observer for Scout {
    fn found(&mut self, finding: Finding) {
        self.found.extend(Problem::new(&finding, &mut self.budget));
    }

    fn wants_notes(&self) -> bool {
        true
    }

    fn noted(&mut self, notes: Vec<Note>) {
        self.notes.extend(notes);
    }

    fn progress(&mut self, done: usize, total: usize) -> bool {
        let (notes, found) = (std::mem::take(&mut self.notes), std::mem::take(&mut self.found));
        self.sender.send(News::Found(notes, found, done as f32 / total.max(1) as f32)).is_ok()
    }
}
