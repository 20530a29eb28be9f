//! A recording as the game's threads see it.
//!
//! Every call goes through [`Session::attempt`], after which it has either been queued or has ended
//! the recording with an error. None panics, and any thread may make them.

use std::borrow::Cow;
use std::cell::Cell;
use std::ffi::CStr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::sync_channel;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use retick_record::internal::record::HintsFile;
use retick_record::{Hints, Peer, Recording, Tick};

use super::calls::{Call, Inputs, Occasion, Reply};
use super::lines::{Lines, Site};
use super::log::Log;
use super::queue::{Open, Queue};
use super::watch::{Pause, Watch};
use super::worker::Worker;
use crate::Result;
use crate::layout::Layout;
use crate::path::parse;
use crate::state::{Copier, Reader};
use crate::table::{Described, Type, describe};

/// How long a running game waits for a mark to be written.
const BRIEFLY: Duration = Duration::from_millis(240);

thread_local! {
    /// Whether this thread is in a call, and so may hold a recording's lock.
    static IS_IN_CALL: Cell<bool> = const { Cell::new(false) };
}

/// Does `work`, whose panic becomes an error.
#[inline]
pub(crate) fn caught<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("the library has panicked".into()))
}

/// What a recording starts from.
pub(crate) struct Settings {
    pub(crate) recording: Recording,
    pub(crate) folder: PathBuf,
    pub(crate) peer: Peer,
    pub(crate) keep_last: u32,
    pub(crate) hints: String,
    pub(crate) input: Type,
}

pub(crate) struct Session {
    queue: Arc<Queue<Game>>,
    /// It changes under the queue's lock, and is read without.
    tick: AtomicU32,
    log: Log,
    thread: Mutex<Option<JoinHandle<()>>>,
}

/// What the calls so far have told.
#[derive(Default)]
struct Game {
    /// The running step's.
    step: Option<Inputs>,
    is_client: bool,
    input: Option<Described>,
    /// Of the layout of inputs that the worker has.
    input_size: Option<usize>,
    /// How many of the parts it has.
    parts: usize,
    lines: Lines,
    watch: Option<Watch>,
}

impl Session {
    /// A recording that has yet to [start](Self::start).
    pub(crate) fn new(log: Log) -> Self {
        Self {
            queue: Queue::new(Game::default()).into(),
            tick: 0.into(),
            log,
            thread: Mutex::default(),
        }
    }

    /// Starts with the state that `show` hands over.
    pub(crate) fn start(
        &self,
        settings: Settings,
        show: impl FnOnce(&mut Copier),
    ) -> Result<Option<Pause>> {
        #[derive(serde::Deserialize)]
        struct Ids {
            #[serde(default)]
            id: Vec<String>,
        }
        let text = settings.hints.trim_start_matches('\u{feff}');
        let unreadable = |error| format!("the hints cannot be read: {error}");
        let hints: HintsFile = toml::from_str(text).map_err(unreadable)?;
        let watch = Watch::from_environment(
            &settings.peer.to_string(),
            &toml::from_str::<Ids>(text).map_err(unreadable)?.id,
        )?;
        let mut recording = hints.apply(settings.recording.hints(Hints::new().find_entities()));
        if settings.keep_last > 0 && watch.is_none() {
            recording = recording.keep_last(settings.keep_last);
        }
        let folder = watch.as_ref().map_or(settings.folder, |watch| watch.folder.clone());
        let input = Some(describe(settings.input)?);

        let mut copier = Copier::default();
        let first = copier.copy(show)?;
        let (parts, copies) = (copier.parts.clone(), std::mem::take(&mut copier.copies));
        let pause =
            watch.as_ref().and_then(|it| it.look(Tick(0), None, copies.memory(&parts, first)));
        let game = Game {
            is_client: matches!(settings.peer, Peer::Client(_)),
            input,
            parts: parts.len(),
            watch,
            ..Game::default()
        };
        let mut open = self.queue.lock();
        (open.copier, open.game) = (copier, game);
        drop(open);
        self.queue.prepare();

        let (started, start) = sync_channel(1);
        self.spawn(move || {
            let mut reader = Reader::default();
            let memory = copies.memory(&parts, first);
            let recording = recording.from_c(&reader.example(memory));
            let created = recording.create(folder, &reader.state(memory));
            _ = started.send(created.as_ref().map(drop).map_err(ToString::to_string));
            Some(Worker::new(created.ok()?, reader, parts))
        })?;
        start.recv().map_err(|_| "the library has panicked")??;
        // The debugger may kill the program there.
        if pause.is_some() {
            self.flush();
        }
        Ok(pause)
    }

    fn spawn(&self, create: impl FnOnce() -> Option<Worker> + Send + 'static) -> Result {
        let (queue, log) = (self.queue.clone(), self.log.clone());
        let work = move || {
            let _logging = tracing::subscriber::set_default(log.clone());
            let served = caught(|| Ok(create().inspect(|_| log.start()).map(|it| queue.serve(it))));
            served.err().filter(|why| queue.set_error(why)).inspect(|why| log.say(why));
            queue.abandon();
        };
        let thread = thread::Builder::new().name("retick-fields".into()).spawn(work);
        *self.thread.lock().unwrap_or_else(PoisonError::into_inner) =
            Some(thread.map_err(|error| format!("no thread can be started: {error}"))?);
        Ok(())
    }

    /// The start has failed.
    pub(crate) fn refuse(&self, why: &str) {
        self.queue.set_error(why);
        self.queue.abandon();
        self.log.say(&format!("nothing is recorded: {why}"));
    }

    /// Does the `work` of the function `name`, unless the recording has ended. An error ends it.
    #[inline]
    pub(crate) fn attempt<T>(
        &self,
        name: &str,
        work: impl FnOnce(&Self) -> Result<T>,
    ) -> Option<T> {
        if self.error().is_some() {
            return None;
        } else if IS_IN_CALL.replace(true) {
            // The lock may be held, so the outer call has to tell the worker.
            self.queue
                .set_error(&format!("{name}: it was called from the function that shows a state"));
            return None;
        }
        let done = caught(|| work(self));
        IS_IN_CALL.set(false);
        done.map_err(|why| self.fail(name, why)).ok()
    }

    #[cold]
    fn fail(&self, name: &str, why: String) {
        self.queue.set_error(&format!("{name}: {why}"));
        let why = self.error().map(CStr::to_string_lossy).unwrap_or_default();
        self.ask(|reply| Call::Fail(why.into(), reply), BRIEFLY);
    }

    /// Gives the worker's reply, if that comes in time.
    fn ask(&self, call: impl FnOnce(Reply) -> Call, patience: Duration) -> bool {
        let (reply, replied) = sync_channel(1);
        self.queue.push_urgent(call(reply));
        replied.recv_timeout(patience).unwrap_or(false)
    }

    #[inline]
    fn queue<T: Default>(&self, add: impl FnOnce(&mut Open<Game>) -> Result<T>) -> Result<T> {
        self.queue.with_room().map_or_else(|| Ok(T::default()), |mut open| add(&mut open))
    }

    fn push(&self, call: Call) -> Result {
        self.queue(|open| {
            open.calls.push(call);
            Ok(())
        })
    }

    pub(crate) fn error(&self) -> Option<&CStr> {
        self.queue.error().map(|error| &**error)
    }

    pub(crate) fn tick(&self) -> Tick {
        Tick(self.tick.load(Relaxed))
    }

    #[inline]
    pub(crate) fn begin(&self, inputs: Inputs, bytes: &[u8]) -> Result {
        self.queue(|Open { calls, copier, game, .. }| {
            self.expect_step(game, false)?;
            let fits = |size| size == inputs.size || size == Layout::ANY_SIZE;
            if inputs.players > 0 && !game.input_size.is_some_and(fits) {
                let described = game.input.as_ref().unwrap_or(&Described::Bytes);
                let layout =
                    described.whole(Some(inputs.size)).map_err(|why| format!("an input: {why}"))?;
                game.input_size = Some(layout.size);
                calls.push(Call::InputLayout(layout.into()));
            }
            calls.push(Call::Begin(inputs, copier.copies.bytes.len()));
            copier.copies.bytes.extend_from_slice(bytes);
            game.step = Some(inputs);
            self.tick.store((self.tick() + 1).0, Relaxed);
            Ok(())
        })
    }

    /// Copies the state that `show` hands over, and says whether the game is to pause at it.
    #[inline]
    pub(crate) fn show(
        &self,
        occasion: Occasion,
        show: impl FnOnce(&mut Copier),
    ) -> Result<Option<Pause>> {
        let (pause, is_last) = self.queue(|Open { calls, copier, game, .. }| {
            self.expect_step(game, occasion == Occasion::End)?;
            let extent = copier.copy(show)?;
            if let Some(error) = self.error() {
                return Err(error.to_string_lossy().into());
            }
            calls.extend(copier.parts[game.parts..].iter().cloned().map(Call::Part));
            game.parts = copier.parts.len();
            game.lines.end_state(calls);
            calls.push(Call::State(occasion, extent));
            match occasion {
                // It is the server's state, and not the game's own.
                Occasion::Snapshot(_) if game.is_client => return Ok((None, false)),
                Occasion::Restore(tick) | Occasion::Snapshot(tick) => {
                    self.tick.store(tick.0, Relaxed)
                }
                Occasion::End | Occasion::Observe => {}
            }
            let step = game.step.take();
            let Some(watch) = &game.watch else { return Ok((None, false)) };
            let memory = copier.copies.memory(&copier.parts, extent);
            let pause = watch.look(self.tick(), step.map(|inputs| inputs.has_guess()), memory);
            Ok((pause, pause.is_some() && self.tick() == watch.tick))
        })?;
        // The debugger may kill the program there.
        if is_last {
            self.flush();
        }
        Ok(pause)
    }

    /// `texts` gives the field and the file of a site that is new.
    #[inline]
    pub(crate) fn wrote<'a>(
        &self,
        site: Site,
        texts: impl FnOnce() -> Result<[Cow<'a, str>; 2]>,
        value: &[u8],
    ) -> Result {
        self.queue(|Open { calls, copier, game, .. }| {
            let source = game.lines.source_of(site).map(Ok).unwrap_or_else(|| {
                let [field, file] = texts()?;
                if !copier.has_field(&parse(&field)?) {
                    self.log
                        .say(&format!("{file}:{}: the state has no field {field:?}", site.line));
                }
                game.lines.add_site(site, &field, &file, calls)
            })?;
            game.lines.note(source, value, calls);
            Ok(())
        })
    }

    /// Whether this thread is showing a state, whose writes are no part of the game.
    pub(crate) fn is_showing() -> bool {
        IS_IN_CALL.get()
    }

    pub(crate) fn confirm(&self, tick: Tick) -> Result {
        self.push(Call::Confirm(tick))
    }

    pub(crate) fn checksum(&self, checksum: u32) -> Result {
        self.queue(|Open { calls, game, .. }| {
            self.expect_step(game, false).map(|()| calls.push(Call::Checksum(checksum)))
        })
    }

    pub(crate) fn player_name(&self, slot: u8, name: &str) -> Result {
        self.push(Call::PlayerName(slot, name.into()))
    }

    pub(crate) fn take_evidence(&self) -> Result<Option<Vec<u8>>> {
        self.queue(|open| {
            open.calls.push(Call::PollEvidence);
            Ok(open.evidence.pop_front())
        })
    }

    pub(crate) fn receive_evidence(&self, sender: Peer, piece: &[u8]) -> Result {
        self.push(Call::Evidence(sender, piece.into()))
    }

    pub(crate) fn mark(&self, text: &str) {
        self.ask(|reply| Call::Mark(text.into(), reply), BRIEFLY);
    }

    pub(crate) fn desync(&self, tick: Tick) {
        self.ask(|reply| Call::Desync(tick, reply), BRIEFLY);
    }

    /// The recorder itself gives up on a stalled disk.
    pub(crate) fn flush(&self) -> bool {
        self.ask(Call::Flush, Duration::MAX) && self.error().is_none()
    }

    /// Completes the replay, and says whether there has been no error. Later calls do nothing.
    pub(crate) fn finish(&self) -> bool {
        // The game may exit while it shows a state, and so holds the lock.
        if IS_IN_CALL.get() || self.queue.is_forked() {
            return false;
        }
        self.queue.close();
        let thread = self.thread.lock().unwrap_or_else(PoisonError::into_inner).take();
        // It catches its own panics.
        _ = thread.map(JoinHandle::join);
        self.log.close();
        self.error().is_none()
    }

    #[inline]
    fn expect_step(&self, game: &Game, is_expected: bool) -> Result {
        match (is_expected, game.step) {
            (true, None) => {
                Err(format!("it came without a retick_begin, after tick {}", self.tick()))
            }
            (false, Some(_)) => {
                Err(format!("it came before the retick_end of tick {}", self.tick()))
            }
            _ => Ok(()),
        }
    }
}
