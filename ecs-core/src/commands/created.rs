//! What a playback gives back.

use std::fmt;
use std::ops::Deref;

use ashlar_jobs::host::RecycledVec;

use crate::id::Entity;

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

impl fmt::Debug for CreatedEntities {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
