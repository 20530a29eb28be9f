//! How each part of a view is written in a flag or an address.

use clap::ValueEnum;
use retick::internal::replay::{Peer, VersionId};
use retick::schema::{InputSeq, Path};
use retick::{Entity, PlayerId, ShotId, Tick};

use super::start::{Mode, Selection, Switch};
use super::{Alignment, Inspector, Pane};
use crate::camera::{Camera, View};
use crate::model::grid::{Choice, MAX_WIDTH};
use crate::model::pin::Anchor;
use crate::model::problems::{Kind, ProblemId};
use crate::model::reader::LAST;
use crate::model::tree::{MAX_ROWS, PAGE};

/// What `to_text` writes, `from_text` reads.
pub(super) trait Text: Sized {
    fn from_text(text: &str) -> Option<Self>;
    fn to_text(&self) -> String;
}

macro_rules! as_it_prints {
    ($($type:ty),+) => {$(
        impl Text for $type {
            fn from_text(text: &str) -> Option<Self> {
                text.parse().ok()
            }

            fn to_text(&self) -> String {
                ToString::to_string(self)
            }
        }
    )+};
}

macro_rules! by_name {
    ($($type:ty),+) => {$(
        impl Text for $type {
            fn from_text(text: &str) -> Option<Self> {
                <Self as ValueEnum>::from_str(text, true).ok()
            }

            fn to_text(&self) -> String {
                self.to_possible_value().map_or_else(String::new, |it| it.get_name().to_owned())
            }
        }
    )+};
}

as_it_prints!(String, Peer, Path);
by_name!(Mode, Inspector, Alignment, Switch);

impl Text for f64 {
    fn from_text(text: &str) -> Option<Self> {
        text.parse::<Self>().ok().filter(|number| number.is_finite())
    }

    fn to_text(&self) -> String {
        self.to_string()
    }
}

fn numbers<const N: usize>(text: &str) -> Option<[f64; N]> {
    text.split(',').map(f64::from_text).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// With up to so many decimals.
fn listed(numbers: &[f64], decimals: i32) -> String {
    let scale = 10_f64.powi(decimals);
    // Adding zero drops the sign of a negative zero.
    let text = |number: &f64| ((number * scale).round() / scale + 0.0).to_string();
    numbers.iter().map(text).collect::<Vec<_>>().join(",")
}

impl Text for Tick {
    fn from_text(text: &str) -> Option<Self> {
        text.parse().ok().map(Tick)
    }

    fn to_text(&self) -> String {
        self.to_string()
    }
}

impl Text for [Tick; 2] {
    fn from_text(text: &str) -> Option<Self> {
        let (first, last) = text.split_once('-')?;
        Some([Tick::from_text(first)?, Tick::from_text(last)?])
    }

    fn to_text(&self) -> String {
        format!("{}-{}", self[0], self[1])
    }
}

impl Text for VersionId {
    fn from_text(text: &str) -> Option<Self> {
        if text == "last" { Some(LAST) } else { text.parse().ok().map(VersionId) }
    }

    fn to_text(&self) -> String {
        if *self == LAST { "last".to_owned() } else { self.0.to_string() }
    }
}

impl Text for Selection {
    fn from_text(text: &str) -> Option<Self> {
        if text == "none" {
            return Some(Self::Nothing);
        }
        let (peer, rest) = text.split_once('@')?;
        let (tick, number) = rest.split_once('/').unwrap_or((rest, "1"));
        let (peer, tick) = (Peer::from_text(peer)?, Tick::from_text(tick)?);
        let position = number.parse::<usize>().ok()?.checked_sub(1)?;
        Some(Self::Problem(ProblemId { peer, tick, position }))
    }

    fn to_text(&self) -> String {
        match *self {
            Self::Nothing => "none".to_owned(),
            Self::Problem(ProblemId { peer, tick, position: 0 }) => format!("{peer}@{tick}"),
            Self::Problem(ProblemId { peer, tick, position }) => {
                format!("{peer}@{tick}/{}", position + 1)
            }
        }
    }
}

impl Text for Kind {
    fn from_text(text: &str) -> Option<Self> {
        Self::all().find(|kind| kind.to_text().eq_ignore_ascii_case(text))
    }

    fn to_text(&self) -> String {
        self.title().to_lowercase().replace(' ', "-")
    }
}

fn player(text: &str) -> Option<PlayerId> {
    Peer::from_text(&format!("client{text}"))?.player()
}

/// As a [`ShotId`] prints.
fn shot(text: &str) -> Option<ShotId> {
    let (owner, rest) = text.split_once(':')?;
    let (input, pellet) = rest.split_once('/').unwrap_or((rest, "0"));
    Some(ShotId::new(player(owner)?, InputSeq(input.parse().ok()?)).pellet(pellet.parse().ok()?))
}

impl Text for (ShotId, Tick) {
    fn from_text(text: &str) -> Option<Self> {
        let (id, tick) = text.split_once('@')?;
        Some((shot(id)?, Tick::from_text(tick)?))
    }

    fn to_text(&self) -> String {
        format!("{}@{}", self.0, self.1)
    }
}

impl Text for Entity {
    fn from_text(text: &str) -> Option<Self> {
        match text.split_at(text.find(|c: char| c.is_ascii_digit()).unwrap_or(text.len())) {
            ("world", "") => Some(Self::World),
            ("player", id) => player(id).map(Self::Player),
            ("shot", id) => shot(id).map(Self::Shot),
            ("item", id) => {
                let (list, id) = id.split_once(':')?;
                Some(Self::Other { list: list.parse().ok()?, id: id.parse().ok()? })
            }
            _ => None,
        }
    }

    fn to_text(&self) -> String {
        match self {
            Self::World => "world".to_owned(),
            Self::Player(player) => format!("player{player}"),
            Self::Shot(shot) => format!("shot{shot}"),
            Self::Other { list, id } => format!("item{list}:{id}"),
        }
    }
}

impl Text for Pane {
    fn from_text(text: &str) -> Option<Self> {
        let (width, path) = match text {
            "worlds" => return Some(Self::Worlds),
            "fields" => return Some(Self::State),
            _ => text.strip_prefix("grid")?.split_once(':')?,
        };
        let width = match width {
            "" => None,
            _ => Some(width.parse::<usize>().ok().filter(|it| (1..=MAX_WIDTH).contains(it))?),
        };
        Some(Self::Grid(Choice { path: Path::from_text(path)?, width }))
    }

    fn to_text(&self) -> String {
        match self {
            Self::Worlds => "worlds".to_owned(),
            Self::State => "fields".to_owned(),
            Self::Grid(Choice { path, width: None }) => format!("grid:{path}"),
            Self::Grid(Choice { path, width: Some(width) }) => format!("grid{width}:{path}"),
        }
    }
}

/// A path, and what follows it after an `@`. A quoted name in the path may hold one too.
fn path_and_rest(text: &str) -> Option<(Path, Option<&str>)> {
    Path::from_text(text).map(|path| (path, None)).or_else(|| {
        let (path, rest) = text.rsplit_once('@')?;
        Some((Path::from_text(path)?, Some(rest)))
    })
}

impl Text for Anchor {
    fn from_text(text: &str) -> Option<Self> {
        let (path, rest) = path_and_rest(text)?;
        let Some(rest) = rest else { return Some(Self { path, at: None }) };
        let (peer, tick) = rest.split_once(':')?;
        Some(Self { path, at: Some((Peer::from_text(peer)?, Tick::from_text(tick)?)) })
    }

    fn to_text(&self) -> String {
        let at = self.at.map_or_else(String::new, |(peer, tick)| format!("@{peer}:{tick}"));
        format!("{}{at}", self.path)
    }
}

/// An open branch, and how many children it shows.
impl Text for (Path, usize) {
    fn from_text(text: &str) -> Option<Self> {
        let (path, rows) = path_and_rest(text)?;
        let rows = rows.map_or(Some(PAGE), |rows| rows.parse().ok())?;
        (1..=MAX_ROWS).contains(&rows).then_some((path, rows))
    }

    fn to_text(&self) -> String {
        let (path, rows) = self;
        if *rows == PAGE { path.to_string() } else { format!("{path}@{rows}") }
    }
}

impl Text for View {
    fn from_text(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|view| view.name().eq_ignore_ascii_case(text)).or_else(|| {
            let [turn, tilt] = numbers::<2>(text.strip_prefix("orbit,")?)?;
            Some(Self::Orbit { turn, tilt })
        })
    }

    fn to_text(&self) -> String {
        match *self {
            Self::Orbit { turn, tilt } if *self != Self::ORBIT => {
                format!("orbit,{}", listed(&[turn, tilt], 3))
            }
            _ => self.name().to_lowercase(),
        }
    }
}

impl Text for Camera {
    fn from_text(text: &str) -> Option<Self> {
        let [x, y, z, across, down] = numbers::<5>(text)?;
        let is_valid = [across, down].iter().all(|reach| (1e-6..=1e18).contains(reach));
        is_valid.then_some(Self { center: [x, y, z], reach: [across, down] })
    }

    /// To four digits of its reach, which is finer than a pixel.
    fn to_text(&self) -> String {
        let Self { center: [x, y, z], reach: [across, down] } = *self;
        let decimals = 3 - across.min(down).log10().floor() as i32;
        listed(&[x, y, z, across, down], decimals.max(0))
    }
}
