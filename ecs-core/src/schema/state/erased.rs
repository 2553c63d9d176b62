//! A resource, or a system's field, without its Rust type.

use std::any::Any;

use super::handles::{HandleCollector, Holds};
use super::hasher::StateHasher;
use super::values::State;
use crate::schema::value::{Mismatch, Value};

/// Every [`State`] that can be cloned and sent.
pub trait AnyState: Any + Send {
    /// See [`State::hash_state`].
    fn hash(&self, hasher: &mut StateHasher<'_>);

    /// A hash of all that its clone would have, within this process. `None` if a hash cannot see all that.
    fn exact_digest(&self) -> Option<u128>;

    /// See [`State::to_state`].
    fn save(&self) -> Value;

    /// Whether its type may hold a handle, or a value whose `State` is written by hand.
    fn may_hold_handles(&self) -> bool;

    /// Gives the collector each handle that it holds.
    fn visit(&self, collector: &mut HandleCollector);

    /// Its state, if it may hold a handle.
    fn save_if_holder(&self) -> Option<Value>;

    /// Exchanges it with another value of this type.
    fn swap(&mut self, other: &mut dyn AnyState);

    /// A clone.
    fn clone_boxed(&self) -> Box<dyn AnyState>;

    /// Another value of this type.
    fn load(&self, saved: &Value) -> Result<Box<dyn AnyState>, Mismatch>;
}

impl Clone for Box<dyn AnyState> {
    fn clone(&self) -> Self {
        self.clone_boxed()
    }
}

impl<T: State + Clone + Send + 'static> AnyState for T {
    fn hash(&self, hasher: &mut StateHasher<'_>) {
        self.hash_state(hasher);
    }

    fn exact_digest(&self) -> Option<u128> {
        let holds = Holds::of(T::describe);
        (!holds.may_hold_handles && !holds.is_by_hand && !holds.has_skipped_fields).then(|| {
            let mut hasher = StateHasher::exact();
            self.hash_state(&mut hasher);
            hasher.finish()
        })
    }

    fn save(&self) -> Value {
        self.to_part()
    }

    fn may_hold_handles(&self) -> bool {
        Holds::of(T::describe).may_hold_handles
    }

    fn visit(&self, collector: &mut HandleCollector) {
        if self.may_hold_handles() {
            self.visit_handles(collector);
        }
    }

    fn save_if_holder(&self) -> Option<Value> {
        self.may_hold_handles().then(|| self.to_part())
    }

    fn swap(&mut self, other: &mut dyn AnyState) {
        std::mem::swap(self, (other as &mut dyn Any).downcast_mut().expect("it is of this type"));
    }

    fn clone_boxed(&self) -> Box<dyn AnyState> {
        Box::new(self.clone())
    }

    fn load(&self, saved: &Value) -> Result<Box<dyn AnyState>, Mismatch> {
        Ok(Box::new(T::from_part(saved)?))
    }
}
