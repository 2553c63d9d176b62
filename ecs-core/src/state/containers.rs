//! A container of state is state, wherever it is held (F3).

use std::sync::Arc;

use ashlar_jobs::host::HostContainer;
use ashlar_jobs::{Access, JobError, JobHandle, NativeBox, ReadGuard};

use super::handles::{Handle, Holds, Survey};
use super::hasher::StateHasher;
use super::references::{LoadedHandle, load_blank, load_handle, reference_to};
use super::values::{State, sequence_to_state};
use crate::error::Result;
use crate::types::{IdMapping, Watched};
use crate::value::{Mismatch, Value};

/// The variant that stands for the contents of a disposed container.
const DISPOSED: &str = "(disposed)";

/// What a container of state holds: one value, or the elements of an array.
pub trait Contents: Send + Sync + 'static {
    /// The same, outside a container.
    type Owned: State;

    fn to_owned(&self) -> Self::Owned;
    fn contain(owned: Self::Owned) -> NativeBox<Self>;
    fn save(&self) -> Value;
    fn hash(&self, hasher: &mut StateHasher<'_>);
    fn show(&self, survey: &mut Survey);
}

impl<T: State + Clone + Send + Sync + 'static> Contents for T {
    type Owned = T;

    fn to_owned(&self) -> T {
        self.clone()
    }

    fn contain(owned: T) -> NativeBox<T> {
        NativeBox::new(owned)
    }

    fn save(&self) -> Value {
        self.to_state()
    }

    fn hash(&self, hasher: &mut StateHasher<'_>) {
        self.hash_state(hasher);
    }

    fn show(&self, survey: &mut Survey) {
        self.survey(survey);
    }
}

impl<T: State + Clone + Send + Sync + 'static> Contents for [T] {
    type Owned = Vec<T>;

    fn to_owned(&self) -> Vec<T> {
        self.to_vec()
    }

    fn contain(owned: Vec<T>) -> NativeBox<[T]> {
        owned.into()
    }

    fn save(&self) -> Value {
        sequence_to_state(self.iter())
    }

    fn hash(&self, hasher: &mut StateHasher<'_>) {
        self.len().hash_state(hasher);
        self.iter().for_each(|element| element.hash_state(hasher));
    }

    fn show(&self, survey: &mut Survey) {
        self.iter().for_each(|element| element.survey(survey));
    }
}

/// Its contents once their writer is completed, or `None` if it is disposed.
fn contents<T: ?Sized>(container: &NativeBox<T>) -> Result<Option<ReadGuard<'_, T>>, JobError> {
    container.dependency(Access::Read).complete()?;
    match container.read() {
        Err(JobError::Disposed { .. }) => Ok(None),
        guard => guard.map(Some),
    }
}

fn disposed<T: Contents + ?Sized>() -> NativeBox<T> {
    let container = T::contain(T::Owned::blank_state());
    // It fails only inside a job, where no world is loaded or copied.
    _ = container.dispose();
    container
}

/// The contents are state, and a restore or a load puts them back into the same container. Holders
/// that share a container still do so afterwards.
impl<T: Contents + ?Sized> State for NativeBox<T> {
    fn to_state(&self) -> Value {
        reference_to(self).or_else(|| self.save_contents()).expect("a container has contents")
    }

    fn from_state(value: &Value) -> Result<Self, Mismatch> {
        load_handle(value)
    }

    fn blank_state() -> Self {
        load_blank(T::contain(T::Owned::blank_state()))
    }

    fn describe(holds: &mut Holds) {
        holds.needs_survey = true;
        T::Owned::describe(holds);
    }

    fn survey(&self, survey: &mut Survey) {
        survey.handle(self);
    }

    /// Other holders must not see the new ids, so this one gets a container of its own.
    fn map_ids(&mut self, mapping: &mut dyn IdMapping) {
        if !Holds::of(T::Owned::describe).ids {
            return;
        }
        let Some(mut copy) = contents(self).ok().flatten().as_deref().map(T::to_owned) else {
            return;
        };
        let mut watched = Watched::new(mapping);
        copy.map_ids(&mut watched);
        if watched.has_changed {
            *self = T::contain(copy);
        }
    }
}

impl<T: Contents + ?Sized> Handle for NativeBox<T> {
    fn identity(&self) -> u64 {
        self.address() as u64
    }

    fn share(&self) -> Arc<dyn Handle> {
        Arc::new(self.clone())
    }

    fn survey_contents(&self, survey: &mut Survey) -> Result<()> {
        if let Some(contents) = contents(self)?
            && Holds::of(T::Owned::describe).needs_survey
        {
            contents.show(survey);
        }
        self.mark_as_state();
        Ok(())
    }

    fn write_count(&self) -> Option<u64> {
        Some(self.mark_as_state())
    }

    fn save_contents(&self) -> Option<Value> {
        Some(match contents(self) {
            Ok(Some(contents)) => contents.save(),
            Ok(None) => Value::Variant(DISPOSED.to_owned()),
            // A survey refuses this before any hash or save, so only reflection shows it.
            Err(_) => Value::Variant("(in use)".to_owned()),
        })
    }

    fn hash_contents(&self, hasher: &mut StateHasher<'_>) {
        let contents = contents(self).ok().flatten();
        contents.is_some().hash_state(hasher);
        contents.inspect(|contents| contents.hash(hasher));
    }

    fn copy(&self) -> Result<Arc<dyn Handle>> {
        let copy = contents(self)?.as_deref().map(T::to_owned);
        Ok(Arc::new(copy.map_or_else(disposed, T::contain)))
    }

    fn prepare_exchange(&self) -> Result<()> {
        self.dependency(Access::Write).complete()?;
        Ok(self.check_replaceable()?)
    }

    fn exchange(&self, other: &dyn Handle) -> Result<()> {
        Ok(HostContainer::exchange(self, other.downcast().expect("it is of this type"))?)
    }
}

impl<T: Contents + ?Sized> LoadedHandle for NativeBox<T> {
    const EXPECTED: &'static str = "a container of the type that its other holders have";

    fn from_contents(contents: &Value) -> Result<Self, Mismatch> {
        match contents {
            Value::Variant(name) if name == DISPOSED => Ok(disposed()),
            _ => T::Owned::from_state(contents).map(T::contain),
        }
    }

    fn can_stand_for(&self, _: &Self) -> bool {
        true
    }
}

/// It holds nothing, since every job is completed before a world is hashed, copied or saved.
impl State for JobHandle {
    fn to_state(&self) -> Value {
        Value::UNIT
    }

    fn from_state(value: &Value) -> Result<Self, Mismatch> {
        value.refuse_other_fields(&[]).map(|()| Self::default())
    }

    fn blank_state() -> Self {
        Self::default()
    }

    super::values::holds_nothing!();
}
