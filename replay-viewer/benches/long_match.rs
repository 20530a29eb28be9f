//! How the viewer copes with a long match, beside a short one.
//!
//! `cargo bench -p retick-viewer -- SHORT LONG` takes the absolute paths of two matches.
//! A frame is all that the UI thread does, down to triangles, at 1920 by 1080.

use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

use egui::{Context, Event, Key, Modifiers, Pos2, RawInput, Rect, vec2};
use retick::Tick;
use retick::math::Rng;
use retick::replay::Replay;
use retick_viewer::Viewer;

const OPENINGS: usize = 15;
const SEEKS: usize = 500;
/// Enough halvings to go from a day to single ticks.
const ZOOMS: usize = 20;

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
}

/// Milliseconds, without those that Linux says the thread waited for a processor.
fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let waited = || {
        let figures = std::fs::read_to_string("/proc/thread-self/schedstat").ok()?;
        figures.split(' ').nth(1)?.parse().ok().map(Duration::from_nanos)
    };
    let (start, before) = (Instant::now(), waited().unwrap_or_default());
    let result = work();
    let waited = waited().unwrap_or_default() - before;
    (start.elapsed().saturating_sub(waited).as_secs_f64() * 1e3, result)
}

fn report(what: &str, mut millis: Vec<f64>) {
    millis.sort_by(f64::total_cmp);
    let [median, p99, max] =
        [50, 99, 100].map(|percent| millis[(millis.len() - 1) * percent / 100]);
    println!("  {what:<28} median {median:6.2} ms   p99 {p99:6.2} ms   max {max:6.2} ms");
}

fn measure(path: &Path) -> Result<(), Box<dyn Error>> {
    let last = Replay::open(path)?.ticks().ok_or("the match has no ticks")?.end().0;
    println!("{}: {last} ticks", path.display());
    let openings = (0..OPENINGS).map(|_| timed(|| Window::open(path)));
    report(
        "first picture",
        openings.map(|(ms, window)| window.map(|_| ms)).collect::<Result<_, _>>()?,
    );

    let (mut window, start, mut frames) = (Window::open(path)?, Instant::now(), Vec::new());
    while frames.is_empty() || window.viewer.is_busy() {
        frames.push(timed(|| window.frame(None)).0);
        std::thread::sleep(Duration::from_millis(30));
    }
    println!("  {:<28} {:.1} s", "all read after", start.elapsed().as_secs_f64());
    report("frame while reading", frames);

    // A match without problems opens zoomed out, where a seek has less to read.
    [Key::Plus; ZOOMS].into_iter().chain([Key::Minus; 4]).for_each(|key| window.frame(Some(key)));
    let mut rng = Rng::keyed(1, &[]);
    let seek = |_| {
        window.viewer.seek(Tick((rng.next_u64() % (u64::from(last) + 1)) as u32));
        (timed(|| window.frame(None)).0, timed(|| window.frame(None)).0)
    };
    let (seeks, details) = (0..SEEKS).map(seek).unzip();
    report("seek, with its frame", seeks);
    report("next frame, with the detail", details);

    let keys = [Key::Minus, Key::Plus].into_iter().cycle().take(20).flat_map(|key| [key; ZOOMS]);
    report("frame at each zoom", keys.map(|key| timed(|| window.frame(Some(key))).0).collect());

    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    println!("  {:<28} {}", "peak memory", peak.map_or("unknown", str::trim));
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<_> = std::env::args_os().skip(1).filter(|arg| arg != "--bench").collect();
    if paths.is_empty() {
        println!(
            "Give the paths of a short and a long match; docs/viewer.md says how to make them."
        );
    }
    paths.iter().try_for_each(|path| measure(Path::new(path)))
}
