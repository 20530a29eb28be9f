//! Which part of a world is in view, and from where. The projection is parallel, so a gap of one
//! length looks the same wherever it is.

use std::f64::consts::FRAC_PI_2;

use retick::internal::scene::{Scene, Sprite};

/// A point of a scene, and a height.
pub(crate) type Place = [f64; 3];

pub(crate) fn place_of(sprite: &Sprite) -> Place {
    [sprite.center[0], sprite.center[1], sprite.height]
}

pub(crate) fn distance(a: Place, b: Place) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1]).hypot(a[2] - b[2])
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum View {
    Top,
    Side,
    /// In radians: how far it has gone round, and how steeply it looks down.
    Orbit {
        turn: f64,
        tilt: f64,
    },
}

impl View {
    pub(crate) const ORBIT: Self = Self::Orbit { turn: 0.45, tilt: 0.6 };

    pub(crate) const ALL: [Self; 3] = [Self::Top, Self::Side, Self::ORBIT];

    pub(crate) fn next(self) -> Self {
        match self {
            Self::Top => Self::Side,
            Self::Side => Self::ORBIT,
            Self::Orbit { .. } => Self::Top,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Top => "Top",
            Self::Side => "Side",
            Self::Orbit { .. } => "Orbit",
        }
    }
}

/// The directions of the world that are right and down on the screen, and towards the viewer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Basis([Place; 3]);

impl Basis {
    pub(crate) fn new(scene: &Scene, view: View) -> Self {
        let (turn, tilt) = match view {
            View::Orbit { turn, tilt } if scene.height_bounds().is_some() => (turn, tilt),
            View::Side if scene.height_bounds().is_some() => (0.0, 0.0),
            _ => (0.0, FRAC_PI_2),
        };
        let (flip, (sin, cos)) = (if scene.is_y_up() { -1.0 } else { 1.0 }, turn.sin_cos());
        let (steep, flat) = if tilt == FRAC_PI_2 { (1.0, 0.0) } else { tilt.sin_cos() };
        Self([
            [cos, -sin * flip, 0.0],
            [sin * steep, cos * flip * steep, -flat],
            [sin * flat, cos * flip * flat, steep],
        ])
    }

    /// How far right, down and towards the viewer `offset` leads.
    pub(crate) fn project(self, offset: Place) -> Place {
        self.0.map(|axis| axis[0] * offset[0] + axis[1] * offset[1] + axis[2] * offset[2])
    }

    pub(crate) fn unproject(self, [right, down]: [f64; 2]) -> Place {
        [0, 1, 2].map(|axis| right * self.0[0][axis] + down * self.0[1][axis])
    }

    /// Whether height shows at all.
    pub(crate) fn is_tilted(self) -> bool {
        self.0[1][2] != 0.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Camera {
    pub(crate) center: Place,
    /// Half the width and the height that must fit.
    pub(crate) reach: [f64; 2],
}

impl Camera {
    /// Shows all of `scene`.
    pub(crate) fn fit(scene: &Scene, view: View) -> Self {
        let ([min, max], [low, high]) = (scene.bounds(), scene.height_bounds().unwrap_or([0.0; 2]));
        let (min, max) = ([min[0], min[1], low], [max[0], max[1], high]);
        let Basis([right, down, _]) = Basis::new(scene, view);
        let reach = [right, down]
            .map(|way| (0..3).map(|axis| (way[axis] * (max[axis] - min[axis])).abs() * 0.51).sum());
        Self { center: [0, 1, 2].map(|axis| min[axis].midpoint(max[axis])), reach }.zoomed(1.0)
    }

    /// Shows at least `radius` world units on every side of `center`.
    pub(crate) fn around(center: Place, radius: f64) -> Self {
        Self { center, reach: [radius; 2] }.zoomed(1.0)
    }

    fn zoomed(self, factor: f64) -> Self {
        Self { reach: self.reach.map(|reach| (reach / factor).clamp(1e-6, 1e18)), ..self }
    }

    /// Zooms so that `anchor` stays where it is on the screen.
    pub(crate) fn zoomed_at(self, anchor: Place, factor: f64) -> Self {
        let center =
            [0, 1, 2].map(|axis| anchor[axis] + (self.center[axis] - anchor[axis]) / factor);
        Self { center, ..self.zoomed(factor) }
    }
}
