//! Removed values, as a queue keeps them (G14).

use std::any::Any;
use std::ops::Deref;
use std::sync::Arc;

use ashlar_jobs::host::RecycledVec;

use super::queue::{ItemCodec, Schema};
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::raw::{
    AnyComponent, BufferElement, ChunkValue, Component, Descriptor, ErasedSlice, ErasedVec,
    ManagedComponent, Shape, SharedComponent, TypeKey, kind,
};
use crate::schema::state::State;
use crate::schema::value::Value;
use crate::storage::RemovedValue;

/// How a kind of component keeps a removed `T`. All but chunk components have it.
#[diagnostic::on_unimplemented(
    message = "the removed values of `{T}` cannot be listed",
    note = "a chunk component has no value for each entity; use `Removed<T>`"
)]
#[allow(private_interfaces)]
pub trait KeptAs<T>: 'static {
    /// A `T`, or a buffer's `[T]`.
    type Value: ?Sized + 'static;

    #[doc(hidden)]
    type Kept: Deref<Target = Self::Value> + Clone + Send + Sync + 'static;

    #[doc(hidden)]
    fn keep(value: RemovedValue) -> Self::Kept;

    /// One for each element.
    #[doc(hidden)]
    fn save(value: &Self::Value, schema: Schema) -> Result<Vec<Value>>;

    #[doc(hidden)]
    fn load(values: &[Value], schema: Schema) -> Result<Self::Kept>;
}

/// An item of the queue.
pub(crate) type Removal<T> = (Entity, <<T as AnyComponent>::Kind as KeptAs<T>>::Kept);

/// A value that needs no box.
#[derive(Clone)]
pub struct Inline<T>(T);

impl<T> Deref for Inline<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

#[allow(private_interfaces)]
impl<T: Component> KeptAs<T> for kind::Plain {
    type Value = T;
    type Kept = Inline<T>;

    fn keep(value: RemovedValue) -> Inline<T> {
        let RemovedValue::Plain(value) = value else { unreachable!("it is plain") };
        Inline(value.read())
    }

    fn save(value: &T, schema: Schema) -> Result<Vec<Value>> {
        Ok(save_plain(ErasedSlice::of(value), schema))
    }

    fn load(values: &[Value], schema: Schema) -> Result<Inline<T>> {
        let value = load_plain(TypeKey::of::<T>(), only(values)?, schema)?;
        Ok(Inline(value.as_slice().read()))
    }
}

#[allow(private_interfaces)]
impl<T: BufferElement> KeptAs<T> for kind::Buffer {
    type Value = [T];
    type Kept = RecycledVec<T>;

    fn keep(value: RemovedValue) -> RecycledVec<T> {
        let RemovedValue::Plain(elements) = value else { unreachable!("it is plain") };
        elements.iter().map(|element| element.read()).collect()
    }

    fn save(elements: &[T], schema: Schema) -> Result<Vec<Value>> {
        Ok(save_plain(ErasedSlice::new(elements), schema))
    }

    fn load(values: &[Value], schema: Schema) -> Result<RecycledVec<T>> {
        let elements = load_plain(TypeKey::of::<T>(), values, schema)?;
        Ok(Self::keep(RemovedValue::Plain(elements.as_slice())))
    }
}

#[allow(private_interfaces)]
impl<T: ManagedComponent> KeptAs<T> for kind::Managed {
    type Value = T;
    type Kept = Arc<T>;

    fn keep(value: RemovedValue) -> Arc<T> {
        let RemovedValue::Managed(value) = value else { unreachable!("it is managed") };
        Arc::clone(value).downcast().expect("the entry is of this type")
    }

    fn save(value: &T, schema: Schema) -> Result<Vec<Value>> {
        save_managed(TypeKey::of::<T>(), value, schema)
    }

    fn load(values: &[Value], schema: Schema) -> Result<Arc<T>> {
        load_managed(values, schema).map(Arc::new)
    }
}

#[allow(private_interfaces)]
impl<T: SharedComponent> KeptAs<T> for kind::Shared {
    type Value = T;
    type Kept = Inline<T>;

    fn keep(value: RemovedValue) -> Inline<T> {
        let RemovedValue::Shared(shared) = value else { unreachable!("it is shared") };
        Inline(shared.value.get::<T>().clone())
    }

    fn save(value: &T, schema: Schema) -> Result<Vec<Value>> {
        match TypeKey::of::<T>() {
            key if key.is_managed => save_managed(key, value, schema),
            _ => Ok(save_plain(ErasedSlice::of(value), schema)),
        }
    }

    fn load(values: &[Value], schema: Schema) -> Result<Inline<T>> {
        let key = TypeKey::of::<T>();
        if key.is_managed {
            return load_managed(values, schema).map(Inline);
        }
        let value = load_plain(key, only(values)?, schema)?;
        Ok(Inline(ChunkValue::new(descriptor(key, schema), value.as_slice()).get::<T>().clone()))
    }
}

/// A removal is saved as a pair: the entity, and a list of the values.
pub(crate) fn removal_codec<T: AnyComponent<Kind: KeptAs<T>>>() -> ItemCodec<Removal<T>> {
    ItemCodec {
        clone: Clone::clone,
        hash: |item, schema, hasher| save::<T>(item, schema).map(|saved| saved.hash_state(hasher)),
        save: save::<T>,
        load: |saved, schema, name| {
            let (entity, values): (Entity, Vec<Value>) =
                State::from_state(saved).map_err(|cause| Error::conversion(name, cause))?;
            Ok((entity, T::Kind::load(&values, schema)?))
        },
        visit: |items, schema, collector| {
            let key = TypeKey::of::<T>();
            if key.is_managed && schema.codecs.of(key).ok().is_none_or(|own| own.may_hold_handles())
            {
                items.for_each(|item| collector.opaque(|| save::<T>(item, schema)));
            }
        },
    }
}

fn save<T: AnyComponent<Kind: KeptAs<T>>>(
    (entity, value): &Removal<T>,
    schema: Schema,
) -> Result<Value> {
    Ok(Value::List(vec![entity.to_state(), Value::List(T::Kind::save(value, schema)?)]))
}

fn descriptor<'w>(key: &TypeKey, schema: Schema<'w>) -> &'w Descriptor {
    let types = schema.store.types();
    &types[types.find(key).expect("a watched type is registered")]
}

fn only(values: &[Value]) -> Result<&[Value]> {
    let is_one = values.len() == 1;
    is_one.then_some(values).ok_or_else(|| Error::conversion("a removed value", "it was a buffer"))
}

fn save_plain(values: ErasedSlice, schema: Schema) -> Vec<Value> {
    let (descriptor, mut packed) = (descriptor(values.key(), schema), Vec::new());
    let save = |value: ErasedSlice| {
        packed.clear();
        value.pack(descriptor, &mut packed);
        Value::unpack(&descriptor.packing.table, &packed).expect("it is valid by its table")
    };
    // A tag has no size, and so its slice has no length.
    match descriptor.shape {
        Shape::Buffer { .. } => values.iter().map(save).collect(),
        _ => [values].map(save).into(),
    }
}

fn load_plain(key: &TypeKey, values: &[Value], schema: Schema) -> Result<ErasedVec> {
    let (descriptor, mut packed) = (descriptor(key, schema), Vec::new());
    let (name, packing) = (&descriptor.name, &descriptor.packing);
    for value in values {
        let outcome = value.pack(&packing.table, packing.size, &mut packed);
        outcome.map_err(|cause| Error::conversion(name, cause))?;
    }
    let loaded = ErasedVec::unpack(descriptor, &packed, values.len());
    loaded.map_err(|_| Error::conversion(name, "a value is not valid for its type"))
}

fn save_managed(key: &TypeKey, value: &dyn Any, schema: Schema) -> Result<Vec<Value>> {
    Ok(vec![schema.codecs.of(key)?.encode(value)?])
}

fn load_managed<T: AnyComponent>(values: &[Value], schema: Schema) -> Result<T> {
    let value = schema.codecs.of(TypeKey::of::<T>())?.decode(&only(values)?[0])?;
    Ok(*value.downcast().expect("the codec was found by its type"))
}
