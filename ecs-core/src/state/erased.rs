//! A resource, or a system's field, without its Rust type.

use std::any::Any;

use super::hasher::StateHasher;
use super::values::State;
use crate::value::{Mismatch, Value};

/// Every [`State`] that can be cloned and sent.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of the world's state",
    note = "derive `State` and `Clone` for it; queries and containers are no state"
)]
pub trait AnyState: Any + Send {
    /// See [`State::hash_state`].
    fn hash(&self, hasher: &mut StateHasher<'_>);

    /// See [`State::to_state`].
    fn save(&self) -> Value;

    /// A clone.
    fn clone_boxed(&self) -> Box<dyn AnyState>;

    /// Another value of this type.
    fn load(&self, saved: &Value) -> Result<Box<dyn AnyState>, Mismatch>;

    /// Does nothing unless `other` is of this type.
    fn swap(&mut self, other: &mut dyn AnyState);
}

impl<T: State + Clone + Send + 'static> AnyState for T {
    fn hash(&self, hasher: &mut StateHasher<'_>) {
        self.hash_state(hasher);
    }

    fn save(&self) -> Value {
        self.to_state()
    }

    fn clone_boxed(&self) -> Box<dyn AnyState> {
        Box::new(self.clone())
    }

    fn load(&self, saved: &Value) -> Result<Box<dyn AnyState>, Mismatch> {
        Ok(Box::new(T::from_state(saved)?))
    }

    fn swap(&mut self, other: &mut dyn AnyState) {
        if let Some(other) = (other as &mut dyn Any).downcast_mut() {
            std::mem::swap(self, other);
        }
    }
}
