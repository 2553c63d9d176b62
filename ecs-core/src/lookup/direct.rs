//! The main thread's access by entity.

use ashlar_jobs::Access;

use crate::error::{Error, Result};
use crate::id::Entity;
use crate::manager::EntityManager;
use crate::raw::{
    AnyComponent, AsBuffer, AsChunkValue, AsValue, BufferElement, BufferLookup, BufferLookupMut,
    ChunkComponent, Component, ComponentData, ComponentLookup, ComponentLookupMut, DynamicBuffer,
    Enableable, ErasedBundle, ErasedSlice, Locator, RowType, Shape, SharedComponent, TableAccess,
    TypeKey,
};
use crate::storage::{Bundle, BundleValues, LinkedEntityGroup, is_one_managed, is_one_plain};

/// Lookups. Inside a system these calls wait for conflicting jobs, and elsewhere a conflict is an
/// error (LKP-7). To hold a writable lookup beside others, [`borrow`](Self::borrow) them together.
impl EntityManager {
    /// Reads the `T` of any entity. It conflicts with a job that writes `T`.
    ///
    /// ```
    /// # use ashlar_ecs::{Component, World};
    /// # #[derive(Component, Clone, Copy)] struct Health(u32);
    /// # let mut world = World::new();
    /// let (knight, rock) = (world.create_entity(Health(10))?, world.create_entity(())?);
    ///
    /// let health = world.component_lookup::<Health>()?;
    /// assert_eq!(health[knight].0, 10);
    /// assert!(health.try_get(rock).is_none());
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    #[doc(alias = "GetComponentLookup")]
    #[inline]
    pub fn component_lookup<T: ComponentData>(&self) -> Result<ComponentLookup<'_, T>> {
        self.lookup(AsValue::NEW).map(|table| ComponentLookup(table.into_reader()))
    }

    /// Reads and writes the `T` of any entity. It conflicts with a job that uses `T`.
    #[inline]
    pub fn component_lookup_mut<T: ComponentData>(&mut self) -> Result<ComponentLookupMut<'_, T>> {
        self.lookup_mut(AsValue::NEW).map(ComponentLookupMut)
    }

    /// Reads the buffer of `T` of any entity. It conflicts with a job that writes `T`.
    ///
    /// ```
    /// # use ashlar_ecs::{BufferElement, Entity, World};
    /// #[derive(BufferElement, Clone, Copy)]
    /// struct Renter(Entity);
    ///
    /// # let mut world = World::new();
    /// let (house, family) = (world.create_entity(())?, world.create_entity(())?);
    /// world.add_buffer(house)?.push(Renter(family));
    ///
    /// let renters = world.buffer_lookup::<Renter>()?;
    /// assert_eq!(renters[house][0].0, family);
    /// assert!(!renters.has_buffer(family));
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    #[doc(alias = "GetBufferLookup")]
    #[inline]
    pub fn buffer_lookup<T: BufferElement>(&self) -> Result<BufferLookup<'_, T>> {
        self.lookup(AsBuffer::NEW).map(|table| BufferLookup(table.into_reader()))
    }

    /// Reads and writes the buffer of `T` of any entity. It conflicts with a job that uses `T`.
    #[inline]
    pub fn buffer_lookup_mut<T: BufferElement>(&mut self) -> Result<BufferLookupMut<'_, T>> {
        self.lookup_mut(AsBuffer::NEW).map(BufferLookupMut)
    }

    #[inline]
    fn lookup<R: RowType + 'static>(&self, rows: R) -> Result<TableAccess<'_, R>> {
        let (jobs, key) = (&self.jobs, rows.key());
        self.store
            .read_table(rows, |store, index| jobs.before_lookup(store, (key, index), Access::Read))
    }

    #[inline]
    fn lookup_mut<R: RowType + 'static>(&mut self, rows: R) -> Result<TableAccess<'_, R>> {
        let (jobs, key) = (&self.jobs, rows.key());
        self.store.write_table(rows, |store, index| {
            jobs.before_lookup(store, (key, index), Access::Write)
        })
    }

    /// Waits for the type's writer.
    #[inline]
    pub(crate) fn read_table<R: RowType + 'static>(&self, rows: R) -> Result<TableAccess<'_, R>> {
        self.store
            .read_table(rows, |store, index| self.jobs.before_access(store, index, Access::Read))
    }

    /// `T` names the type in an error.
    #[inline]
    fn read<T: AnyComponent, R: RowType + 'static>(
        &self,
        rows: R,
        entity: Entity,
    ) -> Result<R::Ref<'_>> {
        let table = self.read_table(rows)?;
        let locator = table.locator();
        table.into_ref(entity).ok_or_else(|| locator.failure::<T>(entity))
    }

    #[inline]
    fn write<T: AnyComponent, R: RowType + 'static>(
        &mut self,
        rows: R,
        entity: Entity,
    ) -> Result<R::Mut<'_>> {
        let jobs = &self.jobs;
        let table = self
            .store
            .write_table(rows, |store, index| jobs.before_access(store, index, Access::Write))?;
        let locator = table.locator();
        table.into_mut(entity, true).ok_or_else(|| locator.failure::<T>(entity))
    }

    /// For the enable bits of a type of any kind.
    fn bits<T: AnyComponent>(&self, access: Access) -> Result<Locator<'_>> {
        let index = self.store.types().find(TypeKey::of::<T>());
        self.jobs.before_access(&self.store, index, access)?;
        Ok(Locator::new(self.store.view(), index, None))
    }
}

/// One entity's components. These calls wait for conflicting jobs (DEP-6), and fail if the entity
/// does not exist or, unless they add it, lacks the type (CMP-5).
impl EntityManager {
    /// A copy of a component. A tag has none to give (CMP-6).
    #[doc(alias = "GetComponentData")]
    #[inline]
    pub fn get_component<T: Component>(&self, entity: Entity) -> Result<T> {
        self.get_component_ref(entity).copied()
    }

    /// Borrows a component, plain or managed.
    #[doc(alias = "GetComponentObject")]
    #[inline]
    pub fn get_component_ref<T: ComponentData>(&self, entity: Entity) -> Result<&T> {
        refuse_tag::<T>()?;
        self.read::<T, _>(AsValue::<T>::NEW, entity)
    }

    /// Borrows a component for writing, and stamps its chunk.
    #[doc(alias = "GetComponentDataRW")]
    #[inline]
    pub fn get_component_mut<T: ComponentData>(&mut self, entity: Entity) -> Result<&mut T> {
        refuse_tag::<T>()?;
        self.write::<T, _>(AsValue::<T>::NEW, entity)
    }

    /// Overwrites a component. It never adds one. For a [`Relation`](crate::Relation) this is a
    /// structural change, since the link's target may be another.
    #[doc(alias = "SetComponentData")]
    #[inline]
    pub fn set_component<T: ComponentData>(&mut self, entity: Entity, value: T) -> Result<()> {
        if const { T::RELATION.is_some() } {
            return self.change_structure(|store| {
                let index = store.register(TypeKey::of::<T>())?;
                store.set_plain(entity, index, ErasedSlice::of(&value))
            });
        }
        match self.get_component_mut(entity) {
            Ok(component) => *component = value,
            Err(error) => {
                // First, since an error that is being returned leaks if a drop panics.
                drop(value);
                return Err(error);
            }
        }
        Ok(())
    }

    /// Adds a component of any kind, or a [`Bundle`] of them, in one structural change (G3). What
    /// the entity has already is overwritten. False if it had all the types (CMP-3).
    #[doc(alias("AddComponentData", "insert"))]
    #[inline]
    pub fn add_component<B: Bundle>(&mut self, entity: Entity, components: B) -> Result<bool> {
        if const { is_one_plain::<B>() } {
            let plain = components.into_plain();
            self.change_structure(|store| {
                let value = ErasedBundle::only_value(&plain).expect("it is one component");
                store.add_plain(entity, value)
            })
        } else if const { is_one_managed::<B>() } {
            let key = B::ONLY_TYPE.expect("it is one component");
            self.change_structure(|store| store.add_unboxed(entity, key, components))
        } else if let Some(route) = self.route_adding::<B>(entity) {
            self.store.add_by(route, components);
            let reacted = self.react();
            self.store.drop_removed_values();
            reacted.map(|()| true)
        } else {
            let mut values = BundleValues::of(components);
            self.change_structure(|store| store.add_bundle(entity, &mut values))
        }
    }

    /// Borrows a buffer's elements.
    #[doc(alias = "GetBuffer")]
    #[inline]
    pub fn get_buffer<T: BufferElement>(&self, entity: Entity) -> Result<&[T]> {
        self.read::<T, _>(AsBuffer::<T>::NEW, entity)
    }

    /// Borrows a buffer for writing, and stamps its chunk.
    #[inline]
    pub fn get_buffer_mut<T: BufferElement>(
        &mut self,
        entity: Entity,
    ) -> Result<DynamicBuffer<'_, T>> {
        self.write::<T, _>(AsBuffer::<T>::NEW, entity)
    }

    /// Adds an empty buffer, which is a structural change, and borrows it. A buffer that is there
    /// already keeps its elements (BUF-2).
    #[doc(alias = "AddBuffer")]
    pub fn add_buffer<T: BufferElement>(&mut self, entity: Entity) -> Result<DynamicBuffer<'_, T>> {
        TypeKey::of::<T>().check_loan(Access::Write)?;
        self.add_zeroed::<T>(entity)?;
        self.get_buffer_mut(entity)
    }

    /// Adds `members` to the [`LinkedEntityGroup`] of `root`, so that they are instantiated, disabled
    /// and destroyed with it. It makes the group if there is none, and lists no entity twice. A member
    /// may have a group of its own, made before or after this call.
    ///
    /// # Errors
    /// If one of them does not exist.
    #[inline]
    pub fn link(&mut self, root: Entity, members: &[Entity]) -> Result<()> {
        members.iter().try_for_each(|&member| self.store.locate(member).map(drop))?;
        self.add_zeroed::<LinkedEntityGroup>(root)?;
        let mut index = self.store.take_group_index(root)?;
        index.link(root, self.get_buffer_mut::<LinkedEntityGroup>(root)?, members)?;
        self.store.keep_group_index(index);
        Ok(())
    }

    /// A clone of the entity's value of a shared component.
    #[doc(alias = "GetSharedComponent")]
    pub fn get_shared_component<T: SharedComponent>(&self, entity: Entity) -> Result<T> {
        self.read::<T, _>(AsChunkValue::<T>::SHARED, entity).cloned()
    }

    /// The value of the [`ChunkComponent<T>`] in the entity's chunk.
    #[doc(alias = "GetChunkComponentData")]
    pub fn get_chunk_component<T: Component>(&self, entity: Entity) -> Result<T> {
        self.read::<ChunkComponent<T>, _>(AsChunkValue::<T>::PER_CHUNK, entity).copied()
    }

    /// Sets the value of the [`ChunkComponent<T>`] in the entity's chunk. Nothing moves (CHC-2).
    #[doc(alias = "SetChunkComponentData")]
    pub fn set_chunk_component<T: Component>(&mut self, entity: Entity, value: T) -> Result<()> {
        *self.write::<ChunkComponent<T>, _>(AsChunkValue::<T>::PER_CHUNK, entity)? = value;
        Ok(())
    }

    /// The enable bit of a component or buffer.
    #[doc(alias = "IsComponentEnabled")]
    pub fn is_component_enabled<T: Enableable>(&self, entity: Entity) -> Result<bool> {
        self.bits::<T>(Access::Read)?.is_enabled::<T>(entity)
    }

    /// Sets the enable bit of a component or buffer. Nothing moves (ENB-2).
    #[doc(alias = "SetComponentEnabled")]
    pub fn set_component_enabled<T: Enableable>(
        &mut self,
        entity: Entity,
        enabled: bool,
    ) -> Result<()> {
        self.bits::<T>(Access::Write)?.set_enabled::<T>(entity, enabled)
    }
}

#[inline]
pub(crate) fn refuse_tag<T: ComponentData>() -> Result<()> {
    if TypeKey::of::<T>().shape == Shape::Tag {
        Err(Error::TagHasNoValue { component: T::stable_name() })
    } else {
        Ok(())
    }
}
