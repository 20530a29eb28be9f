//! [`Hints`] and a scene as a file holds them, for games that are not written in Rust.
//!
//! The keys are the names of the methods of `Hints`, `Scene` and `Layer`. An unknown key or a
//! malformed path is an error of the deserialiser, which knows where in the file it is.

mod scene;

use std::collections::BTreeMap;

use scene::SceneTable;
use serde::Deserialize;

use super::Recording;
use crate::scene::Scene;
use crate::schema::{Hints, MAX_NAMED_VALUE, Path, Schema, SchemaError};

/// The contents of a hints file, such as this TOML:
///
/// ```toml
/// id = ["units[].serial"]
/// set = ["units"]
/// cosmetic = ["units[].sparks"]
/// fixed = { "units[].x" = 16, "units[].y" = 16 }
/// names = { "units[].kind" = ["worker", "archer"], phase = { 1 = "build", 4 = "fight" } }
///
/// [scene]
/// min = [0, 0]
/// max = [40, 30]
/// layer = [{ items = "units", x = "x", y = "y", color_by = "kind" }]
/// ```
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HintsFile {
    id: Vec<Path>,
    set: Vec<Path>,
    entities: Vec<Path>,
    life: Vec<Path>,
    aim: Vec<Path>,
    dynamic: Vec<Path>,
    cosmetic: Vec<Path>,
    private: Vec<Path>,
    skip: Vec<Path>,
    /// With the number of fraction bits.
    fixed: BTreeMap<Path, u8>,
    names: BTreeMap<Path, ValueNames>,
    scene: Option<SceneTable>,
}

impl HintsFile {
    /// Adds the hints to those that `recording` has. A scene replaces the one that it has.
    pub fn apply(self, recording: Recording) -> Recording {
        let recording = match self.scene.clone() {
            Some(scene) => recording.scene(scene.into()),
            None => recording,
        };
        recording.map_hints(|hints| self.add_to(hints))
    }

    /// Checks that its scene, if it has one, can draw something of a state of `schema`.
    ///
    /// # Errors
    /// With the path that leads nowhere.
    pub fn check_scene(&self, schema: &Schema) -> Result<(), SchemaError> {
        self.scene.clone().map_or(Ok(()), |scene| Scene::from(scene).check(schema))
    }

    fn add_to(self, mut hints: Hints) -> Hints {
        let plain = [
            (self.id, Hints::id as fn(Hints, &str) -> Hints),
            (self.set, Hints::set),
            (self.entities, Hints::entities),
            (self.life, Hints::life),
            (self.aim, Hints::aim),
            (self.dynamic, Hints::dynamic),
            (self.cosmetic, Hints::cosmetic),
            (self.private, Hints::private),
            (self.skip, Hints::skip),
        ];
        for (paths, hint) in plain {
            hints = paths.iter().fold(hints, |hints, path| hint(hints, &path.to_string()));
        }
        for (path, fraction_bits) in self.fixed {
            hints = hints.fixed(&path.to_string(), fraction_bits);
        }
        self.names.into_iter().fold(hints, |hints, (path, names)| hints.names(path, names.0))
    }
}

/// The names of an integer's values.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "WrittenNames")]
struct ValueNames(BTreeMap<usize, String>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "a list of names from 0 on, or a table of names by their values")]
enum WrittenNames {
    FromZero(Vec<String>),
    ByValue(BTreeMap<String, String>),
}

impl TryFrom<WrittenNames> for ValueNames {
    type Error = String;

    fn try_from(written: WrittenNames) -> Result<Self, String> {
        let names: Vec<(Option<usize>, String)> = match written {
            WrittenNames::FromZero(names) => (0..).map(Some).zip(names).collect(),
            WrittenNames::ByValue(names) => {
                names.into_iter().map(|(value, name)| (value.parse().ok(), name)).collect()
            }
        };
        let mut by_name = BTreeMap::new();
        for (value, name) in names {
            let value = value.filter(|&value| value <= MAX_NAMED_VALUE).ok_or_else(|| {
                format!("the value of {name:?} must be a whole number from 0 to {MAX_NAMED_VALUE}")
            })?;
            if name.is_empty() || by_name.insert(name, value).is_some() {
                return Err(format!("the value {value} needs a name of its own"));
            }
        }
        Ok(Self(by_name.into_iter().map(|(name, value)| (value, name)).collect()))
    }
}
