//! What a save's names, ids and values become in the world that loads it.

use crate::addons::encoding::{Kind, LoadedIds, type_named};
use crate::addons::save::budget::{ARCHETYPE_BYTES, Budget};
use crate::addons::save::contents::{Contents, TypeEntry};
use crate::addons::save::{LoadOptions, Save};
use crate::error::{Error, Result};
use crate::manager::EntityManager;
use crate::map::Map;
use crate::raw::{Descriptor, SharedValue, TypeIndex, TypeList};
use crate::schema::value::Value;

pub(super) struct Loader<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) contents: &'a Contents,
    pub(super) options: &'a LoadOptions,
    pub(super) budget: Budget,
    /// For each of the save's types, the world's. `None` if it is discarded.
    pub(super) types: Vec<Option<TypeIndex>>,
    /// For each of those, whether its saved values are the world's type's as they stand.
    pub(super) is_unchanged: Vec<bool>,
    pub(super) ids: LoadedIds,
    /// The distinct managed shared values.
    pub(super) shared: crate::storage::NewSharedValues,
    /// Each of those by its type and its bytes in the save, which spares decoding and comparing it again.
    pub(super) shared_by_bytes: Map<(TypeIndex, Vec<u8>), SharedValue>,
}

impl<'a> Loader<'a> {
    /// It creates the save's archetypes in the world, where they stay invisible until they are used.
    pub(super) fn new(
        save: &'a Save,
        options: &'a LoadOptions,
        world: &mut EntityManager,
    ) -> Result<Self> {
        let (bytes, contents) = (&*save.bytes, save.contents());
        let (types, is_unchanged, ids, shared, shared_by_bytes) = Default::default();
        let budget = Budget::new(bytes.len(), options.memory_limit);
        let mut loader = Self {
            bytes,
            contents,
            options,
            budget,
            types,
            is_unchanged,
            ids,
            shared,
            shared_by_bytes,
        };
        for saved in &contents.types {
            let index = loader.type_named(world, &saved.name)?;
            index.map_or(Ok(()), |own| refuse_other_kind(saved.kind, &world.store.types()[own]))?;
            loader.types.push(index);
            let is_same =
                index.is_some_and(|own| has_same_form(saved, &world.store.types()[own], world));
            loader.is_unchanged.push(is_same && !options.has_migration(&saved.name));
        }
        loader.budget.spend(contents.archetypes.len(), ARCHETYPE_BYTES)?;
        for saved in &contents.archetypes {
            let mut types: TypeList =
                saved.types.iter().filter_map(|&place| loader.types[place]).collect();
            // A residue loses the types that are no longer cleanup ones, as it would have then.
            if types.contains(&TypeIndex::CLEANUP_ENTITY) {
                types.retain(|own| world.store.types()[*own].cleanup || !loader.was_cleanup(*own));
            }
            let id = world.store.intern_archetype(types)?;
            loader.ids.archetypes.push(world.store.archetype_handle(id));
        }
        Ok(loader)
    }

    fn was_cleanup(&self, index: TypeIndex) -> bool {
        let mut types = self.types.iter().zip(&self.contents.types);
        types.any(|(&own, saved)| own == Some(index) && saved.cleanup)
    }

    /// `None` if it is discarded.
    pub(super) fn type_named(
        &self,
        world: &EntityManager,
        saved: &str,
    ) -> Result<Option<TypeIndex>> {
        self.options.name_now(saved).map(|name| type_named(&world.store, &name)).transpose()
    }

    /// A saved value with the world's ids, after its migrations.
    pub(super) fn migrated(&mut self, saved_name: &str, mut value: Value) -> Result<Value> {
        value.map_ids(&mut self.ids);
        self.options.apply_migrations(saved_name, &mut value, &self.budget).map(|()| value)
    }

    /// Migrates values, and packs them as the program's type.
    pub(super) fn packed(
        &mut self,
        saved_name: &str,
        values: impl IntoIterator<Item = Value>,
        descriptor: &Descriptor,
    ) -> Result<Vec<u8>> {
        let (packing, mut packed) = (&descriptor.packing, Vec::new());
        for value in values {
            self.budget.spend(1, packing.size as u64)?;
            let mut value = self.migrated(saved_name, value)?;
            self.budget.meter(|| value.unpack_lists(|_| true))??;
            let outcome = value.pack(&packing.table, packing.size, &mut packed);
            outcome.map_err(|mismatch| Error::conversion(&descriptor.name, mismatch))?;
        }
        Ok(packed)
    }
}

fn has_same_form(saved: &TypeEntry, descriptor: &Descriptor, world: &EntityManager) -> bool {
    match (saved.kind.is_managed(), descriptor.key.is_managed) {
        (false, false) => saved.table == descriptor.packing.table,
        (true, true) => {
            let layout = || world.codecs.of(descriptor.key).ok()?.layout();
            saved.layout.is_some() && saved.layout == layout()
        }
        _ => false,
    }
}

/// A plain component may become a managed one, and the reverse.
fn refuse_other_kind(saved: Kind, descriptor: &Descriptor) -> Result<()> {
    let describe = |kind| match kind {
        Kind::Plain | Kind::Managed => "a component",
        Kind::Buffer => "a buffer",
        Kind::Shared | Kind::ManagedShared => "a shared component",
        Kind::PerChunk => "a chunk component",
    };
    let (before, now) = (describe(saved), describe(Kind::of(descriptor)));
    if before == now {
        return Ok(());
    }
    Err(Error::conversion(&descriptor.name, format!("it was saved as {before}, and is now {now}")))
}
