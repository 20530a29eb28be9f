//! Places and turns an item in the game's own axes, and gives the result in the scene's.

/// Which of the game's `x`, `y` and `z` is the scene's first coordinate, its second and its height.
#[derive(Clone, Copy)]
pub(super) struct Axes([usize; 3]);

impl Axes {
    pub(super) fn of(position: [&String; 2], height: Option<&str>) -> Self {
        let axis = |field: &str| {
            let last = field.trim_end_matches(']').chars().next_back()?;
            "xyz".find(last.to_ascii_lowercase()).or("012".find(last))
        };
        match position.map(|field| axis(field)) {
            [Some(first), Some(second)] if first != second => {
                let third = 3 - first - second;
                let fits = height.is_none_or(|height| axis(height) == Some(third));
                Self(if fits { [first, second, third] } else { [0, 1, 2] })
            }
            _ => Self([0, 1, 2]),
        }
    }
}

/// In the game's axes.
#[derive(Clone, Copy)]
pub(super) struct Pose {
    axes: Axes,
    translation: [f64; 3],
    ahead: Option<[f64; 3]>,
    /// The item's own, by which its children turn.
    rotation: Option<[f64; 4]>,
}

impl Pose {
    pub(super) fn new(axes: Axes, place: [f64; 3], rotation: Option<[f64; 4]>) -> Self {
        let mut translation = [0.0; 3];
        axes.0.iter().zip(place).for_each(|(&axis, along)| translation[axis] = along);
        let rotation = rotation.filter(|parts| parts.iter().all(|part| part.is_finite()));
        let ahead = if axes.0[2] == 1 { [0.0, 0.0, -1.0] } else { [1.0, 0.0, 0.0] };
        Self { axes, translation, ahead: rotation.map(|by| turned(ahead, by)), rotation }
    }

    /// The same pose, given that it was relative to `parent`.
    pub(super) fn within(self, parent: Self) -> Self {
        let turn = |vector| parent.rotation.map_or(vector, |by| turned(vector, by));
        let offset = turn(self.translation);
        let translation = [0, 1, 2].map(|axis| parent.translation[axis] + offset[axis]);
        Self { translation, ahead: self.ahead.map(turn), ..self }
    }

    pub(super) fn is_finite(&self) -> bool {
        self.translation.iter().all(|along| along.is_finite())
    }

    /// A point of the scene, and a height.
    pub(super) fn place(&self) -> [f64; 3] {
        self.axes.0.map(|axis| self.translation[axis])
    }

    /// Heading and pitch.
    pub(super) fn direction(&self) -> Option<(f64, f64)> {
        let [x, y, up] = self.ahead.map(|ahead| self.axes.0.map(|axis| ahead[axis]))?;
        Some((y.atan2(x), up.atan2(x.hypot(y))))
    }
}

fn turned(vector: [f64; 3], [x, y, z, w]: [f64; 4]) -> [f64; 3] {
    let cross = |b: [f64; 3]| [y * b[2] - z * b[1], z * b[0] - x * b[2], x * b[1] - y * b[0]];
    let once = cross(vector);
    let twice = cross(once);
    [0, 1, 2].map(|axis| vector[axis] + 2.0 * (w * once[axis] + twice[axis]))
}
