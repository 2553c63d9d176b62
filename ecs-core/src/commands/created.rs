//! What a playback gives back.

use std::fmt;
use std::ops::Deref;

use ashlar_jobs::host::RecycledVec;

use crate::id::Entity;
use crate::schema::state::{Form, State};
use crate::schema::value::{Mismatch, Value};

/// The entity that each creating command made, in the order they played. It dereferences to a
/// slice. Its memory is recycled, so a playback that ignores it allocates nothing.
#[derive(Clone, Default)]
pub struct CreatedEntities(pub(crate) RecycledVec<Entity>);

impl Deref for CreatedEntities {
    type Target = [Entity];

    fn deref(&self) -> &[Entity] {
        &self.0
    }
}

impl<'a> IntoIterator for &'a CreatedEntities {
    type Item = &'a Entity;
    type IntoIter = std::slice::Iter<'a, Entity>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl State for CreatedEntities {
    fn to_state(&self) -> Value {
        Value::List(self.iter().copied().map(Value::Entity).collect())
    }

    fn from_state(value: &Value) -> Result<Self, Mismatch> {
        Vec::from_state(value).map(|entities| Self(entities.into_iter().collect()))
    }

    fn blank_state() -> Self {
        Self::default()
    }

    fn form() -> Form {
        Vec::<Entity>::form()
    }

    crate::schema::state::holds_nothing!();
}

impl fmt::Debug for CreatedEntities {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
