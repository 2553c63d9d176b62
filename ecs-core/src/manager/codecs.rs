//! Making types known by name, and registering codecs for managed ones.

use super::EntityManager;
use crate::error::{Cause, Result};
use crate::raw::{ComponentSet, ManagedComponent, TypeKey, keys_of};
use crate::schema::state::{State, StateCodec};

impl EntityManager {
    /// Makes a type, or a tuple of them, known by name, so that a save which has it can be loaded.
    /// Any other use of a type does this too.
    ///
    /// # Errors
    /// If the world has met another type with the same stable name.
    pub fn register_components<S: ComponentSet>(&mut self) -> Result<()> {
        self.store.register_all(&keys_of::<S>()).map(drop)
    }

    /// Has a managed component hashed, saved, remapped and replicated by its [`State`]. Its derive sees to
    /// that by itself, unless the type is generic and its `State` has bounds that the type has not.
    /// It fails as [`register_components`](Self::register_components) does.
    pub fn register_derived_codec<T: ManagedComponent + State>(&mut self) -> Result<()> {
        let index = self.store.register(TypeKey::of::<T>())?;
        self.store.set_managed_info(index, StateCodec::of::<T>().complete(T::managed_info()));
        self.codecs.use_state::<T>();
        Ok(())
    }

    /// Has a managed component hashed, saved and replicated as the bytes that `encode` gives, which
    /// must be equal for equal values. The bytes are opaque, so entities in them reach a client as
    /// the server's ids; a type that holds entities should be [`State`] instead.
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
        encode: impl Fn(&T) -> Result<Vec<u8>, Cause> + Send + 'static,
        decode: impl Fn(&[u8]) -> Result<T, Cause> + Send + 'static,
    ) -> Result<()> {
        self.register_components::<T>().map(|()| self.codecs.use_bytes(encode, decode))
    }
}
