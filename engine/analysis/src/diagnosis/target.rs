//! The field that a debugger is to watch.

use crate::experiment::results::Ran;
use crate::report::{Field, Target};
use crate::schema::{Flat, Path, Schema, Value};
use crate::sim::{Entity, Scope};

impl Target {
    /// The first number in which two states differ, or the list that one of them has more in.
    pub(super) fn between(
        schema: &Schema,
        [one, other]: [&Flat; 2],
        scope: &Scope,
    ) -> Option<Self> {
        let field = schema.diff_within(one, other, scope).into_iter().next()?;
        if field.reordered {
            let [one, other] = [one, other].map(|state| schema.value(state));
            let path = one.get(&field.path)?.first_difference(other.get(&field.path)?, &field.path);
            return Some(Self { entity: Entity::World, path });
        }
        Self::of_values(schema, one, &field.path, [field.left.as_ref(), field.right.as_ref()])
    }

    pub(super) fn of_values(
        schema: &Schema,
        state: &Flat,
        path: &Path,
        values: [Option<&Value>; 2],
    ) -> Option<Self> {
        let path = match values {
            [Some(one), Some(other)] => one.first_difference(other, path),
            _ => path.parent()?,
        };
        let within =
            |(entity, item): (Entity, Path)| Some(Self { entity, path: path.below(&item)? });
        let own = schema.entities(state).into_iter().find_map(within);
        Some(own.unwrap_or(Self { entity: Entity::World, path }))
    }

    /// The field of a desync, whose path is that in `state`.
    pub(super) fn of_field(schema: &Schema, state: &Flat, field: &Field) -> Option<Self> {
        let first = &field.values.first()?.1;
        let other = &field.values.iter().find(|(_, value)| value != first)?.1;
        Self::of_values(schema, state, &field.path, [first.as_ref(), other.as_ref()])
    }

    pub(super) fn of_runs(schema: &Schema, runs: [&Ran; 2]) -> Option<Self> {
        match runs {
            [Ran::Strayed(path, _), _] | [_, Ran::Strayed(path, _)] => {
                Some(Self { entity: Entity::World, path: path.clone() })
            }
            [one, other] => Self::between(schema, [one.state()?, other.state()?], &Scope::All),
        }
    }

    /// Its path in `state`, if that has its entity.
    pub(super) fn path_in(&self, schema: &Schema, state: &Flat) -> Option<Path> {
        match self.entity {
            Entity::World => Some(self.path.clone()),
            own => Some(
                schema.entities(state).into_iter().find(|(e, _)| *e == own)?.1.join(&self.path),
            ),
        }
    }
}
