//! Making types known by name, and how managed values become [`Value`]s and back.

use std::any::{Any, TypeId};
use std::marker::PhantomData;

use super::EntityManager;
use crate::error::{Cause, Error, Result};
use crate::state::State;
use crate::types::{Boxed, ComponentSet, IdMap, ManagedComponent, TypeKey, keys_of};
use crate::value::{Mismatch, Value};

#[derive(Default)]
pub(crate) struct Codecs(IdMap<TypeId, Box<dyn Codec>>);

pub(crate) trait Codec: Send {
    fn encode(&self, value: &dyn Any) -> Result<Value>;
    fn decode(&self, value: &Value) -> Result<Boxed>;
}

struct Functions<T, E, D> {
    encode: E,
    decode: D,
    _type: PhantomData<fn(T)>,
}

impl<T, E, D> Codec for Functions<T, E, D>
where
    T: ManagedComponent,
    E: Fn(&T) -> Result<Value, Cause> + Send,
    D: Fn(&Value) -> Result<T, Cause> + Send,
{
    fn encode(&self, value: &dyn Any) -> Result<Value> {
        let value = value.downcast_ref().expect("the codec was found by its type");
        (self.encode)(value).map_err(|cause| Error::conversion(&T::stable_name(), cause))
    }

    fn decode(&self, value: &Value) -> Result<Boxed> {
        let decoded = (self.decode)(value).map(|decoded| Box::new(decoded) as Boxed);
        decoded.map_err(|cause| Error::conversion(&T::stable_name(), cause))
    }
}

impl Codecs {
    pub(crate) fn of(&self, key: &TypeKey) -> Result<&dyn Codec> {
        self.0.get(&key.id).map(Box::as_ref).ok_or_else(|| Error::NoCodec { component: key.name() })
    }
}

impl EntityManager {
    /// Makes a type, or a tuple of them, known by name, so that a save which has it can be loaded.
    /// Any other use of a type does this too.
    ///
    /// # Errors
    /// If the world has met another type with the same stable name.
    pub fn register_components<S: ComponentSet>(&mut self) -> Result<()> {
        self.store.types.register_all(&keys_of::<S>()).map(drop)
    }

    /// Registers a managed component that is saved and replicated field by field, as a resource is.
    /// It fails as [`register_components`](Self::register_components) does.
    pub fn register_derived_codec<T: ManagedComponent + State>(&mut self) -> Result<()> {
        self.add_codec(|value: &T| Ok(value.to_state()), |value| Ok(T::from_state(value)?))
    }

    /// Registers a managed component that is saved and replicated as the bytes that `encode` gives.
    /// Equal values should give equal bytes. The engine maps no entities in them.
    ///
    /// ```
    /// # use ashlar_ecs::{ManagedComponent, World};
    /// #[derive(ManagedComponent, Clone)]
    /// struct Name(String);
    ///
    /// let mut world = World::new();
    /// world.register_codec(
    ///     |name: &Name| Ok(name.0.clone().into_bytes()),
    ///     |bytes| Ok(Name(str::from_utf8(bytes)?.to_owned())),
    /// )?;
    /// let ship = world.create_entity(())?;
    /// world.add_component(ship, Name("Argo".into()))?;
    ///
    /// let save = world.save()?;
    /// world.destroy_entity(ship)?;
    /// world.load(&save)?;
    /// assert_eq!(world.get_component_ref::<Name>(ship)?.0, "Argo");
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`register_components`](Self::register_components).
    pub fn register_codec<T: ManagedComponent>(
        &mut self,
        encode: impl Fn(&T) -> Result<Vec<u8>, Box<dyn std::error::Error + Send + Sync>>
        + Send
        + 'static,
        decode: impl Fn(&[u8]) -> Result<T, Box<dyn std::error::Error + Send + Sync>> + Send + 'static,
    ) -> Result<()> {
        self.add_codec(
            move |value| encode(value).map(Value::Bytes),
            move |value| match value {
                Value::Bytes(bytes) => decode(bytes),
                _ => Err(Mismatch::new("the bytes of its codec", value).into()),
            },
        )
    }

    fn add_codec<T: ManagedComponent>(
        &mut self,
        encode: impl Fn(&T) -> Result<Value, Cause> + Send + 'static,
        decode: impl Fn(&Value) -> Result<T, Cause> + Send + 'static,
    ) -> Result<()> {
        self.register_components::<T>()?;
        self.codecs
            .0
            .insert(TypeId::of::<T>(), Box::new(Functions { encode, decode, _type: PhantomData }));
        Ok(())
    }
}
