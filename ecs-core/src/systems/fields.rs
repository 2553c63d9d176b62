//! The fields that a system names as its state.

use crate::manager::EntityManager;
use crate::query::{EntityQuery, FilterImage};
use crate::state::{AnyState, State, StateHasher};

/// What [`state_fields!`](crate::state_fields) can name.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of a system's state",
    note = "derive `State` and `Clone` for it; a container or a job's handle is no state"
)]
pub trait SystemField {
    /// For reading.
    fn as_field(&self) -> FieldRef<'_>;

    /// Exchanges it with a copy of the same field.
    fn swap_with(&mut self, image: &mut FieldImage);
}

#[derive(Clone, Copy)]
pub enum FieldRef<'a> {
    State(&'a dyn AnyState),
    /// Its state is its filter.
    Query(&'a EntityQuery),
}

pub struct FieldImage(pub(crate) FieldCopy);

pub(crate) enum FieldCopy {
    State(Box<dyn AnyState>),
    Query(EntityQuery, FilterImage),
}

impl<T: State + Clone + Send + 'static> SystemField for T {
    fn as_field(&self) -> FieldRef<'_> {
        FieldRef::State(self)
    }

    fn swap_with(&mut self, FieldImage(copy): &mut FieldImage) {
        if let FieldCopy::State(copy) = copy
            && let Some(copy) = (&mut **copy as &mut dyn std::any::Any).downcast_mut()
        {
            std::mem::swap(self, copy);
        }
    }
}

impl SystemField for EntityQuery {
    fn as_field(&self) -> FieldRef<'_> {
        FieldRef::Query(self)
    }

    fn swap_with(&mut self, FieldImage(copy): &mut FieldImage) {
        if let FieldCopy::Query(query, filter) = copy {
            std::mem::swap(self, query);
            filter.put_back();
        }
    }
}

impl FieldRef<'_> {
    pub(crate) fn to_image(self) -> FieldImage {
        FieldImage(match self {
            Self::State(state) => FieldCopy::State(state.clone_boxed()),
            Self::Query(query) => FieldCopy::Query(query.clone(), FilterImage::of(query)),
        })
    }

    pub(super) fn hash(self, manager: &EntityManager, hasher: &mut StateHasher<'_>) {
        match self {
            Self::State(state) => state.hash(hasher),
            Self::Query(query) => query.hash_filter(manager, hasher),
        }
    }
}

impl Clone for FieldImage {
    fn clone(&self) -> Self {
        Self(match &self.0 {
            FieldCopy::State(state) => FieldCopy::State(state.clone_boxed()),
            FieldCopy::Query(query, filter) => FieldCopy::Query(query.clone(), filter.clone()),
        })
    }
}
