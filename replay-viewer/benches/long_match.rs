//! The viewer's targets, on a match of an hour beside one of a minute: the first picture takes at
//! most twice as long, a seek and a frame at any zoom each fit in 16 ms, and memory stays under 500 MB.
//!
//! `cargo bench -p retick-viewer --bench long_match -- SHORT LONG` takes the two absolute paths.
//! A frame is all that the UI thread does, down to triangles, at 1920 by 1080.

mod timing;

use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

use egui::{Context, Event, Key, Modifiers, Pos2, RawInput, Rect, vec2};
use retick::Tick;
use retick::math::Rng;
use retick::replay::Replay;
use retick_viewer::Viewer;
use timing::{frames, spread, timed};

const OPENINGS: usize = 15;
const SEEKS: usize = 500;
/// At so many places the timeline is zoomed all the way out and in again.
const PLACES: usize = 16;
const MAX_MEGABYTES: f64 = 500.0;

struct Window {
    context: Context,
    viewer: Viewer,
}

impl Window {
    fn open(path: &Path) -> Result<Self, Box<dyn Error>> {
        let mut window =
            Self { context: Context::default(), viewer: Viewer::new(Replay::open(path)?) };
        window.frame(None);
        Ok(window)
    }

    fn frame(&mut self, key: Option<Key>) {
        let modifiers = Modifiers::NONE;
        let press =
            |key| Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers };
        let screen_rect = Some(Rect::from_min_size(Pos2::ZERO, vec2(1920.0, 1080.0)));
        let input = RawInput {
            screen_rect,
            events: key.map(press).into_iter().collect(),
            ..RawInput::default()
        };
        let mut output = self.context.run_ui(input, |ui| self.viewer.ui(ui));
        output.textures_delta.clear();
        std::hint::black_box(self.context.tessellate(output.shapes, 1.0));
    }

    /// The milliseconds of one frame.
    fn timed(&mut self, key: Option<Key>) -> f64 {
        timed(|| self.frame(key)).0
    }
}

/// The median, from opening the files to the triangles of the worlds.
fn first_picture(path: &Path) -> Result<f64, Box<dyn Error>> {
    let openings = (0..OPENINGS).map(|_| timed(|| Window::open(path)));
    let mut millis: Vec<_> =
        openings.map(|(ms, window)| window.map(|_| ms)).collect::<Result<_, _>>()?;
    let median = spread("first picture", &mut millis);
    println!();
    Ok(median)
}

/// Gives the time of the first picture.
fn measure(path: &Path) -> Result<f64, Box<dyn Error>> {
    let replay = Replay::open(path)?;
    let last = replay.ticks().ok_or("the match has no ticks")?.end().0;
    let (seconds, machines) = (last / replay.header().tick_rate, replay.timelines().len());
    println!("{}: {seconds} s on {machines} machines", path.display());
    let first = first_picture(path)?;

    let (mut window, start, mut reading) = (Window::open(path)?, Instant::now(), Vec::new());
    while reading.is_empty() || window.viewer.is_busy() {
        reading.push(window.timed(None));
        std::thread::sleep(Duration::from_millis(30));
    }
    println!("  {:<28} {:.1} s", "all read after", start.elapsed().as_secs_f64());
    frames("frame while reading", reading);

    // So many halvings lead from the whole match to the closest zoom, of eight ticks.
    let zooms = (last / 8).max(1).ilog2() as usize + 1;
    let mut rng = Rng::keyed(1, &[]);
    let mut anywhere = || Tick((rng.next_u64() % (u64::from(last) + 1)) as u32);
    let (mut seeks, mut details) = (Vec::new(), Vec::new());
    for zoom in (0..=zooms).cycle().take(SEEKS) {
        window.frame(Some(if zoom == 0 { Key::F } else { Key::Plus }));
        window.viewer.seek(anywhere());
        seeks.push(window.timed(None));
        details.push(window.timed(None));
    }
    frames("seek, at every zoom", seeks);
    frames("next frame, with the detail", details);

    let mut zooming = Vec::new();
    for _ in 0..PLACES {
        window.viewer.seek(anywhere());
        window.frame(Some(Key::F));
        let keys = [Key::Plus, Key::Minus].into_iter().flat_map(|key| vec![key; zooms]);
        zooming.extend(keys.map(|key| window.timed(Some(key))));
    }
    frames("frame at every zoom", zooming);

    match peak_megabytes() {
        Some(peak) => println!("  {:<28} {peak:.0} MB, of {MAX_MEGABYTES}", "peak memory so far"),
        None => println!("  this system does not tell its peak memory"),
    }
    Ok(first)
}

fn peak_megabytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<f64>().ok()? * 1024.0 / 1e6)
}

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<_> = std::env::args_os().skip(1).filter(|arg| arg != "--bench").collect();
    let [short, long] = &paths[..] else {
        println!(
            "Give the paths of a short and a long match; docs/viewer.md says how to make them."
        );
        return Ok(());
    };
    let (short, long) = (measure(Path::new(short))?, measure(Path::new(long))?);
    println!("The long match's first picture takes {:.2} times as long, of 2.", long / short);
    Ok(())
}
