//! A store's shared values.

use std::sync::Arc;

use super::shared_values::SharedValues;
use super::store::Store;
use crate::error::Result;
use crate::map::Map;
use crate::raw::{
    Descriptor, ErasedSlice, SharedComponent, SharedValue, TypeIndex, TypeKey, zeroed,
};

impl Store {
    /// The value in use that equals this one of a shared type, or else a new one (SHR-1).
    pub(crate) fn shared_value(&mut self, value: ErasedSlice) -> Result<SharedValue> {
        let SharedValue { index, value } = self.shared_value_with_bits(value)?;
        let equal = self.shared_values[&index].equal_in_use(&self.types()[index], &value);
        Ok(SharedValue { index, value: equal.unwrap_or(value) })
    }

    /// The same, but it goes by the value's bits and never calls `==`.
    pub(crate) fn shared_value_with_bits(&mut self, value: ErasedSlice) -> Result<SharedValue> {
        let index = self.raw.register(value.key())?;
        let (values, descriptor) = self.shared_values_of(index);
        Ok(SharedValue { index, value: values.intern_bits(descriptor, value) })
    }

    pub(super) fn default_shared_value(&mut self, index: TypeIndex) -> SharedValue {
        SharedValue { index, value: Arc::clone(&self.shared_values_of(index).0.default) }
    }

    fn shared_values_of(&mut self, index: TypeIndex) -> (&mut SharedValues, &Descriptor) {
        let descriptor = &self.raw.types()[index];
        let values = self.shared_values.entry(index);
        (values.or_insert_with(|| SharedValues::new(descriptor)), descriptor)
    }

    /// The address that a chunk's column has if the chunk's value equals this one, which is this
    /// store's. It holds until the next structural change.
    #[inline]
    pub(crate) fn address_in_chunks(&self, shared: &SharedValue) -> usize {
        if shared.value.is_in_a_chunk() { shared.address() } else { self.address_of_equal(shared) }
    }

    #[cold]
    fn address_of_equal(&self, shared: &SharedValue) -> usize {
        let equal = self.shared_values[&shared.index]
            .equal_in_use(&self.types()[shared.index], &shared.value);
        equal.map_or(shared.address(), |equal| equal.address().addr().get())
    }

    /// SHR-5. The order follows from where the chunks are, so a snapshot need not keep it.
    pub(crate) fn unique_shared_values<T: SharedComponent>(&self) -> Vec<T> {
        let mut unique = vec![zeroed()];
        let known = |index| Some((index, self.shared_values.get(&index)?));
        let Some((index, values)) = self.types().find(TypeKey::of::<T>()).and_then(known) else {
            return unique;
        };
        let mut seen = Map::from_iter([(values.default.address(), ())]);
        let archetypes = self.archetypes_in_order().filter(|(_, archetype)| archetype.has(index));
        for &chunk in archetypes.flat_map(|(_, archetype)| &archetype.chunks) {
            let value = self.shared_value_in(chunk, index).expect("the chunk has the type").value;
            let is_new = seen.insert(value.address(), ()).is_none();
            unique.extend(is_new.then(|| value.value().read::<T>()));
        }
        unique
    }
}
