//! Reads a match while it is being recorded.
//!
//! Each look reads only the last seconds, so it costs the same after an hour. What those seconds
//! show is never the verdict: a desync in them, a new machine and the match's end each have the
//! whole match read again.

use std::path::PathBuf;
use std::sync::mpsc::SyncSender;
use std::time::Duration;

use retick::analysis::Pack;
use retick::internal::analysis::{self, Finding, Note, Verdict};
use retick::replay::{Peer, Replay, Timeline};
use retick::{Tick, schema};

use super::guess::Guess;
use super::problems::Problem;
use super::reader::Reader;
use super::session::{Session, Start};
use super::survey::{Survey, TEXT_BUDGET};
use super::task::Feed;

/// How often the files are looked at.
pub(crate) const INTERVAL: Duration = Duration::from_millis(500);
/// A file's last seconds are read again, since a tick is confirmed a while after it has run.
const OVERLAP_SECONDS: u32 = 3;
/// How far the playhead stays behind the newest tick. Files grow about once a second.
const DELAY_SECONDS: f64 = 2.0;
/// How much of the match the timeline shows at first.
const SPAN_SECONDS: f64 = 20.0;

enum News {
    Nothing,
    Trouble(String),
    Whole(Replay),
    Grown { replay: Replay, from: Tick, notes: Vec<Note>, problems: Vec<Problem> },
}

pub(crate) struct Follow {
    pub(crate) paths: Vec<PathBuf>,
    /// Why the files cannot be read just now.
    pub(crate) trouble: Option<String>,
    start: Start,
    feed: Feed<News>,
    has_looked: bool,
}

impl Follow {
    pub(crate) fn start(paths: Vec<PathBuf>, ignored: Vec<schema::Path>, start: Start) -> Self {
        let own = paths.clone();
        let feed = Feed::spawn(async move |sender| watch(&own, &ignored, &sender));
        Self { paths, trouble: None, start, feed, has_looked: false }
    }

    pub(crate) fn is_busy(&self) -> bool {
        !self.has_looked
    }

    /// Opens the session or brings it up to date. Says whether to go on: not after a desync.
    pub(crate) fn update(&mut self, session: &mut Option<Session>) -> bool {
        if let Some(session) = session {
            session.keep_up();
            let verdict = session.survey.report.as_ref().map(|report| report.verdict);
            if session.survey.progress().is_some() {
                return true;
            } else if verdict == Some(Verdict::Desync) {
                session.stop_at_desync();
                return false;
            }
        }
        // What comes after a reading of the whole waits for that, unless another replaces it.
        while let Some(news) = self.feed.poll() {
            (self.has_looked, self.trouble) = (true, None);
            match (news, &mut *session) {
                (News::Trouble(trouble), _) => self.trouble = Some(trouble),
                (News::Whole(replay), session) => {
                    let is_over = replay.timelines().iter().all(Timeline::is_complete);
                    match session {
                        Some(session) => session.reread(replay),
                        None => *session = Some(Session::new(replay, self.start.clone())),
                    }
                    session.iter_mut().for_each(|session| session.set_live(!is_over));
                    break;
                }
                (News::Grown { replay, from, notes, problems }, Some(session)) => {
                    session.grow(replay);
                    session.survey.rewrite(from, notes, problems);
                }
                (News::Nothing, _) | (News::Grown { .. }, None) => {}
            }
        }
        true
    }
}

fn watch(paths: &[PathBuf], ignored: &[schema::Path], sender: &SyncSender<News>) {
    let mut known: Option<Replay> = None;
    loop {
        let news = match open(paths, ignored) {
            Ok(Some(replay)) => compare(known.replace(replay.clone()).as_ref(), replay),
            Ok(None) => News::Nothing,
            Err(error) => News::Trouble(error),
        };
        if sender.send(news).is_err() {
            return;
        }
        std::thread::sleep(INTERVAL);
    }
}

/// A folder that is yet to be made, and a file that has no ticks yet, are waited for.
fn open(paths: &[PathBuf], ignored: &[schema::Path]) -> Result<Option<Replay>, String> {
    use retick::internal::replay::Problem::CutOff;
    let mut files = Vec::new();
    for file in paths.iter().flat_map(|path| Replay::find([path])).flatten() {
        match Replay::open(&file) {
            Ok(replay) => files.extend(replay.ticks().map(|_| file)),
            Err(error) if matches!(error.problem(), CutOff) => {}
            Err(_) if file.metadata().is_ok_and(|facts| facts.len() == 0) => {}
            Err(error) => return Err(error.to_string()),
        }
    }
    if files.is_empty() {
        return Ok(None);
    }
    let replay = Replay::open_all(files).map_err(|error| error.to_string())?;
    replay.ignoring(ignored).map(Some).map_err(|error| format!("cannot ignore a field: {error}"))
}

fn compare(known: Option<&Replay>, replay: Replay) -> News {
    let machines = |replay: &Replay| -> Vec<_> {
        let facts = |t: &Timeline| (t.peer(), t.header().match_id, t.header().started);
        replay.timelines().iter().map(facts).collect()
    };
    let Some(known) = known.filter(|known| machines(known) == machines(&replay)) else {
        return News::Whole(replay);
    };
    let pairs = known.timelines().iter().zip(replay.timelines());
    let grown = pairs.filter(|(before, now)| before.file_bytes() != now.file_bytes());
    let Some(end) = grown.map(|(before, _)| before.ticks().map_or(Tick(0), |t| *t.end())).min()
    else {
        return News::Nothing;
    };
    let overlap = OVERLAP_SECONDS * replay.header().tick_rate;
    let is_over = replay.timelines().iter().all(Timeline::is_complete);
    match (!is_over).then(|| read_from(&replay, end - 2 * overlap)).flatten() {
        Some((notes, problems)) => News::Grown { replay, from: end - overlap, notes, problems },
        None => News::Whole(replay),
    }
}

/// What the match has from `first` on, unless that holds a desync or cannot be read.
fn read_from(replay: &Replay, first: Tick) -> Option<(Vec<Note>, Vec<Problem>)> {
    let (mut clip, mut told, mut budget) = (Vec::new(), (vec![], vec![]), TEXT_BUDGET);
    Pack::new().ticks(first..Tick(u32::MAX)).write(replay, &mut clip).ok()?;
    let clip = Replay::from_bytes([("clip", clip)]).ok()?;
    analysis::scan(&clip, &mut told).ok().filter(|report| report.verdict != Verdict::Desync)?;
    let (findings, notes): (Vec<Finding>, _) = told;
    Some((notes, findings.iter().filter_map(|found| Problem::new(found, &mut budget)).collect()))
}

impl Session {
    fn set_live(&mut self, is_live: bool) {
        if is_live && self.live.is_none() {
            self.stay();
            self.live = Some(true);
            self.playhead.seek(self.live_edge());
        }
        self.live = self.live.filter(|_| is_live);
    }

    /// Takes the same match with more ticks.
    fn grow(&mut self, replay: Replay) {
        let (before, scene) = (self.reader.replay.tick_count(), self.reader.scene());
        let ticks = replay.ticks().unwrap_or(Tick(0)..=Tick(0));
        // The first seconds of a match say little about how large its world is.
        let has_doubled = replay.tick_count().max(1).ilog2() > before.max(1).ilog2();
        if has_doubled && !self.guess.as_ref().is_some_and(|guess| guess.is_edited) {
            self.guessing = Guess::start(&replay);
        }
        self.axis.extend(ticks.start().0.into(), ticks.end().0.into());
        let has_run_dry = self.playhead.tick() == *self.playhead.ticks.end();
        (self.playhead.ticks, self.reader, self.staged) = (ticks, Reader::new(replay), None);
        self.reader.set_scene(self.reader.scene().or(scene));
        if self.live == Some(true) && has_run_dry && !self.playhead.is_playing() {
            self.playhead.play();
        }
    }

    /// Takes a match that may have other machines, and reads all of it.
    fn reread(&mut self, replay: Replay) {
        (self.survey, self.problem) = (Survey::start(&replay), None);
        self.grow(replay);
        let (peers, count) = (self.peers(), self.panes.len().max(2));
        self.panes.retain(|peer| peers.contains(peer));
        self.panes.extend(self.panes.is_empty().then_some(peers[0]));
        self.panes.sort_by_key(|&peer| peer != Peer::Server);
        self.set_pane_count(count);
        if self.focus == Peer::Server || !peers.contains(&self.focus) {
            self.focus = self.panes[self.panes.len() - 1];
        }
    }

    /// The newest tick that every machine which is still recording is likely to have.
    fn live_edge(&self) -> f64 {
        f64::from(self.playhead.ticks.end().0) - DELAY_SECONDS * self.playhead.tick_rate
    }

    pub(crate) fn go_live(&mut self) {
        self.live = self.live.and(Some(true));
        self.playhead.seek(self.live_edge());
        self.playhead.play();
    }

    fn keep_up(&mut self) {
        if self.live != Some(true) {
            return;
        }
        let (moment, rate) = (self.playhead.moment(), self.playhead.tick_rate);
        if self.live_edge() - moment > DELAY_SECONDS * rate
            || moment <= self.live_edge().max(0.0) && !self.playhead.is_playing()
        {
            self.go_live();
        }
        if self.axis.visible() == self.axis.whole() && self.axis.span() > SPAN_SECONDS * rate {
            self.axis.center(moment, SPAN_SECONDS * rate);
        }
    }

    fn stop_at_desync(&mut self) {
        (self.live, self.start) = (None, Some(Start::default()));
        self.playhead.pause();
    }
}
