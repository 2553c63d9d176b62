//! A store's shared values.

use super::shared_values::{NewSharedValues, SharedValues};
use super::store::Store;
use crate::error::Result;
use crate::map::Map;
use crate::raw::{
    Boxed, Descriptor, ErasedSlice, SharedComponent, SharedValue, TypeIndex, TypeKey,
};

impl Store {
    /// The value in use that equals this one, or else a new one (SHR-1).
    pub(crate) fn shared_value_of<T: SharedComponent>(&mut self, value: T) -> Result<SharedValue> {
        match const { TypeKey::of::<T>().is_managed } {
            true => self.managed_shared_value(TypeKey::of::<T>(), Box::new(value)),
            false => self.shared_value(ErasedSlice::of(&value)),
        }
    }

    /// The same for a managed value of the key's type. One that is not kept is dropped after the change.
    pub(crate) fn managed_shared_value(
        &mut self,
        key: &TypeKey,
        value: Boxed,
    ) -> Result<SharedValue> {
        let index = self.raw.register(key)?;
        let new = self.new_managed_shared(index, value);
        let (values, descriptor) = self.shared_values_of(index);
        Ok(match values.equal_in_use(descriptor, &new.value) {
            Some(value) => SharedValue { index, value },
            None => self.remember_shared(new),
        })
    }

    /// Lets a new managed value be found, once a chunk has it.
    pub(crate) fn remember_shared(&mut self, shared: SharedValue) -> SharedValue {
        if !shared.value.is_in_a_chunk() {
            let (values, descriptor) = self.shared_values_of(shared.index);
            values.remember(descriptor, &shared.value);
        }
        shared
    }

    /// The first of `earlier` that equals `new`, which joins them if there is none. It serves a change
    /// that makes several managed values before any chunk has one.
    pub(crate) fn first_equal(
        &self,
        new: SharedValue,
        earlier: &mut NewSharedValues,
    ) -> SharedValue {
        earlier.first_equal(&self.types()[new.index], new)
    }

    /// As [`shared_value_of`](Self::shared_value_of), for plain data.
    pub(crate) fn shared_value(&mut self, value: ErasedSlice) -> Result<SharedValue> {
        let index = self.raw.register(value.key())?;
        let (values, descriptor) = self.shared_values_of(index);
        let value = values.intern_bits(descriptor, value);
        let equal = values.equal_in_use(descriptor, &value);
        Ok(SharedValue { index, value: equal.unwrap_or(value) })
    }

    /// The same, but it goes by the value's bits and never calls `==`.
    pub(crate) fn shared_value_with_bits(&mut self, value: ErasedSlice) -> Result<SharedValue> {
        let index = self.raw.register(value.key())?;
        let (values, descriptor) = self.shared_values_of(index);
        Ok(SharedValue { index, value: values.intern_bits(descriptor, value) })
    }

    /// Panics if the type is managed.
    pub(super) fn default_shared_value(&mut self, index: TypeIndex) -> SharedValue {
        let default = self.shared_values_of(index).0.default.clone();
        SharedValue { index, value: default.expect("a managed type is added with a value") }
    }

    #[inline]
    pub(super) fn shared_values_of(
        &mut self,
        index: TypeIndex,
    ) -> (&mut SharedValues, &Descriptor) {
        if self.shared_values.len() <= index.as_usize() {
            self.shared_values.resize_with(index.as_usize() + 1, || None);
        }
        let (values, descriptor) =
            (&mut self.shared_values[index.as_usize()], &self.raw.types()[index]);
        (values.get_or_insert_with(|| Box::new(SharedValues::new(descriptor))), descriptor)
    }

    #[inline]
    pub(super) fn shared_values_met(&self, index: TypeIndex) -> Option<&SharedValues> {
        self.shared_values.get(index.as_usize())?.as_deref()
    }

    /// The address that a chunk's column has if the chunk's value equals this one, which is this
    /// store's. It holds until the next structural change.
    #[inline]
    pub(crate) fn address_in_chunks(&self, shared: &SharedValue) -> usize {
        if shared.value.is_in_a_chunk() { shared.address() } else { self.address_of_equal(shared) }
    }

    #[cold]
    fn address_of_equal(&self, shared: &SharedValue) -> usize {
        let values = self.shared_values_met(shared.index);
        let equal =
            values.and_then(|own| own.equal_in_use(&self.types()[shared.index], &shared.value));
        equal.map_or(shared.address(), |equal| equal.address().addr().get())
    }

    /// SHR-5. The order follows from where the chunks are, so a snapshot need not keep it.
    pub(crate) fn unique_shared_values<T: SharedComponent>(&self) -> Vec<T> {
        let (key, mut unique, mut seen) = (TypeKey::of::<T>(), Vec::new(), Map::default());
        let index = self.types().find(key);
        let default = match index.and_then(|index| Some((index, self.shared_values_met(index)?))) {
            Some((index, values)) => values.zero(&self.types()[index]),
            None => {
                let descriptor = key.describe();
                SharedValues::new(&descriptor).zero(&descriptor)
            }
        };
        if let Some(default) = &default {
            seen.insert(default.address(), ());
            unique.push(default.get::<T>().clone());
        }
        let Some(index) = index else { return unique };
        let archetypes = self.archetypes_in_order().filter(|(_, archetype)| archetype.has(index));
        for &chunk in archetypes.flat_map(|(_, archetype)| &archetype.chunks) {
            let value = self.shared_value_in(chunk, index).expect("the chunk has the type").value;
            let is_new = seen.insert(value.address(), ()).is_none();
            unique.extend(is_new.then(|| value.get::<T>().clone()));
        }
        unique
    }
}
