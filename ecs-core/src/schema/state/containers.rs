//! A container of state is state, wherever it is held (F3).

use std::sync::Arc;

use ashlar_jobs::host::HostContainer;
use ashlar_jobs::{Access, JobError, JobHandle, NativeBox, ReadGuard};

use super::form::Form;
use super::handles::{Handle, HandleCollector, Holds, reference_to};
use super::hasher::StateHasher;
use super::lists::slice_to_state;
use super::references::{Fate, LoadedHandle, keep, load_handle};
use super::replacing::{Present, present_in_missing_field, replacing};
use super::values::State;
use crate::error::Result;
use crate::id::WorldId;
use crate::remapping::Remapping;
use crate::schema::value::{Mismatch, Value};

/// The variant that stands for the contents of a disposed container.
const DISPOSED: &str = "(disposed)";

/// The variant that stands before contents which could be taken for the container's own reference or
/// disposal, as those of a box that holds a query could.
const INNER: &str = "(inner)";

/// What a container of state holds: one value, or the elements of an array.
pub trait Contents: ToOwned<Owned: State> + Send + Sync + 'static {
    fn contain(owned: Self::Owned) -> NativeBox<Self>;
    fn save(&self) -> Value;
    fn hash(&self, hasher: &mut StateHasher<'_>);
    fn visit(&self, collector: &mut HandleCollector);
}

impl<T: State + Clone + Send + Sync + 'static> Contents for T {
    fn contain(owned: T) -> NativeBox<T> {
        NativeBox::new(owned)
    }

    fn save(&self) -> Value {
        self.to_part()
    }

    fn hash(&self, hasher: &mut StateHasher<'_>) {
        self.hash_state(hasher);
    }

    fn visit(&self, collector: &mut HandleCollector) {
        self.visit_handles(collector);
    }
}

impl<T: State + Clone + Send + Sync + 'static> Contents for [T] {
    fn contain(owned: Vec<T>) -> NativeBox<[T]> {
        owned.into()
    }

    fn save(&self) -> Value {
        slice_to_state(self)
    }

    fn hash(&self, hasher: &mut StateHasher<'_>) {
        self.len().hash_state(hasher);
        T::hash_slice(self, hasher);
    }

    fn visit(&self, collector: &mut HandleCollector) {
        self.iter().for_each(|element| element.visit_handles(collector));
    }
}

/// `None` if it is disposed. It completes no job, and so takes no job's panic away from the next
/// call that can report it (F9).
fn contents<T: ?Sized>(container: &NativeBox<T>) -> Result<Option<ReadGuard<'_, T>>, JobError> {
    match container.read() {
        Err(JobError::Disposed { .. }) => Ok(None),
        guard => guard.map(Some),
    }
}

fn completed<T: ?Sized>(container: &NativeBox<T>) -> Result<Option<ReadGuard<'_, T>>, JobError> {
    container.dependency(Access::Read).complete()?;
    contents(container)
}

fn is_variant(value: &Value, name: &str) -> bool {
    matches!(value, Value::Variant(own) if own == name)
}

/// What follows [`INNER`], if that is there.
fn inner(saved: &Value) -> Option<&Value> {
    let Value::List(pair) = saved else { return None };
    pair.as_array().and_then(|[mark, inner]| is_variant(mark, INNER).then_some(inner))
}

fn unambiguous(saved: Value) -> Value {
    let is_ambiguous = matches!(saved, Value::Reference(_)) || is_variant(&saved, DISPOSED);
    match is_ambiguous || inner(&saved).is_some() {
        true => Value::List(vec![Value::Variant(INNER.to_owned()), saved]),
        false => saved,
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
    const IS_BY_HAND: bool = false;

    fn to_state(&self) -> Value {
        reference_to(self).or_else(|| self.save_contents()).expect("a container has contents")
    }

    fn from_state(value: &Value) -> Result<Self, Mismatch> {
        load_handle(value)
    }

    fn blank_state() -> Self {
        let present =
            present_in_missing_field().map(|handle| Present { handle, is_from_on_create: false });
        keep(present, T::contain(T::Owned::blank_state()))
    }

    fn form() -> Form {
        T::Owned::form()
    }

    fn describe(holds: &mut Holds) {
        (holds.ids, holds.may_hold_handles) = (true, true);
        T::Owned::describe(holds);
    }

    fn visit_handles(&self, collector: &mut HandleCollector) {
        collector.handle(self);
    }

    /// The original's other holders must not see the new ids, so these get a copy.
    fn map_ids(&mut self, remapping: &mut Remapping<'_>) {
        let is_always_copied = remapping.copies_every_container();
        if !is_always_copied && !Holds::of(T::Owned::describe).ids {
            return;
        }
        let copy = remapping.container(self.safety_record().address(), self, |remapping| {
            let Some(mut copy) = completed(self)?.as_deref().map(T::to_owned) else {
                return Ok(is_always_copied.then(disposed));
            };
            let has_changed = remapping.changes_any(|remapping| copy.map_ids(remapping));
            Ok((has_changed || is_always_copied).then(|| T::contain(copy)))
        });
        if let Some(copy) = copy {
            *self = copy;
        }
    }
}

impl<T: Contents + ?Sized> Handle for NativeBox<T> {
    fn identity(&self) -> u64 {
        self.safety_record().address() as u64
    }

    fn share(&self) -> Arc<dyn Handle> {
        Arc::new(self.clone())
    }

    fn remapped(&self, remapping: &mut Remapping<'_>) -> Arc<dyn Handle> {
        let mut remapped = self.clone();
        remapped.map_ids(remapping);
        Arc::new(remapped)
    }

    fn claim_as_state(&self, world: WorldId) -> bool {
        self.safety_record().claim_as_state(world.to_bits())
    }

    fn visit_contents(&self, collector: &mut HandleCollector) -> Result<()> {
        if let Some(contents) = completed(self)?
            && Holds::of(T::Owned::describe).may_hold_handles
        {
            contents.visit(collector);
        }
        Ok(())
    }

    fn write_count(&self) -> Option<u64> {
        Some(self.safety_record().write_count())
    }

    fn save_contents(&self) -> Option<Value> {
        Some(match contents(self) {
            Ok(Some(contents)) => unambiguous(contents.save()),
            Ok(None) => Value::Variant(DISPOSED.to_owned()),
            // A hash or a save has failed before it gets here, so only reflection shows this.
            Err(_) => Value::Variant("(in use)".to_owned()),
        })
    }

    fn hash_contents(&self, hasher: &mut StateHasher<'_>) {
        let contents = contents(self).ok().flatten();
        contents.is_some().hash_state(hasher);
        contents.inspect(|contents| contents.hash(hasher));
    }

    fn copy(&self) -> Result<Arc<dyn Handle>> {
        let copy = completed(self)?.as_deref().map(T::to_owned);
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

    fn from_contents(saved: &Value, present: Option<&Self>) -> Result<Self, Mismatch> {
        if is_variant(saved, DISPOSED) {
            return Ok(disposed());
        }
        let saved = inner(saved).unwrap_or(saved);
        let present = present.filter(|_| Holds::of(T::Owned::describe).may_hold_handles);
        let present = || Some(contents(present?).ok()??.save());
        replacing(present, saved, false, || T::Owned::from_part(saved)).map(T::contain)
    }

    fn fate(&self, _: &Self, _: bool) -> Fate {
        Fate::Refilled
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
