//! Loading a save. All of it is converted and checked first, and only then put in the world.

mod commands;
mod entities;
mod groups;
mod loader;
mod pairing;
mod queues;
mod state;
mod store;

use self::store::LoadedStore;
use super::Save;
use super::options::LoadOptions;
use super::write_entities::UnmetTypes;
use crate::addons::queues::{Lineage, QueuesReplacement};
use crate::addons::restore::Replacement;
use crate::error::{Error, Result};
use crate::schema::state::references::loading;
use crate::schema::value::Mismatch;
use crate::systems::World;
use loader::Loader;

impl World {
    /// Completes every job, and replaces the world's entities, resources, clock and systems' state
    /// with the save's.
    ///
    /// A save holds no code. So first create the systems, load the mods, and register the
    /// [components](crate::EntityManager::register_components) and
    /// [resources](crate::EntityManager::register_resource) that the world has not met.
    ///
    /// A system that the saved game had destroyed, or whose updates had not created it yet, is
    /// destroyed. A [registered](Self::register_system) one is created or destroyed to match the save.
    /// No other is called.
    ///
    /// Types go by their stable names, and fields and variants by theirs. A field that the save
    /// lacks is zero or empty, and nothing that it has is dropped unless the options say so. What is
    /// local stays as it is, but for the values of local components, which become zero or `Default`.
    ///
    /// # Errors
    /// If the save has a component, a resource, a mod, a system with state or a field that the world
    /// does not know (WLD-8), or a field whose type has changed. The world is then as it was.
    #[doc(alias = "DeserializeWorld")]
    pub fn load(&mut self, save: &Save) -> Result<()> {
        self.load_with(save, &LoadOptions::new())
    }

    /// Like [`load`](Self::load), with migrations.
    pub fn load_with(&mut self, save: &Save, options: &LoadOptions) -> Result<()> {
        let inserted = self.insert_saved_systems(save, options)?;
        let mut converted = self.convert(save, options).inspect_err(|_| {
            inserted.iter().for_each(|&index| self.systems.remove(index));
        })?;
        // The save is known to fit, so systems may be called. Their calls can change the world,
        // and so the save is converted again after them.
        if !inserted.is_empty() {
            self.create_inserted(&inserted)?;
            converted.surplus_systems = self.loader(save, options)?.surplus_systems(self);
        }
        let surplus = &converted.surplus_systems;
        let mut failures = self.destroy_surplus_systems(|index| surplus.contains(&index));
        if !inserted.is_empty() || !surplus.is_empty() {
            converted = self.convert(save, options)?;
        }
        converted.entities.replace(self.store_at_sync_point()?);
        let _old = converted.rest.swap_into(self, &mut failures);
        failures.extend(self.store.repair_relations().err());
        self.store.drop_removed_values();
        Error::gather(failures)
    }

    /// Gives the indices of those that the save has and the world lacked. None has been called yet.
    fn insert_saved_systems(&mut self, save: &Save, options: &LoadOptions) -> Result<Vec<usize>> {
        if !self.has_registered_systems() {
            return Ok(Vec::new());
        }
        let loader = self.loader(save, options)?;
        let indices = loader.pair_systems(&self.systems);
        let missing = loader.missing_systems(&indices);
        let made = missing.map(|(saved, name)| self.make_registered(&name, &saved.path));
        let made = made.collect::<Result<Vec<_>>>()?;
        Ok(made.into_iter().flatten().map(|system| self.systems.insert(system)).collect())
    }

    fn loader<'a>(&mut self, save: &'a Save, options: &'a LoadOptions) -> Result<Loader<'a>> {
        self.complete_jobs_and_producers()?;
        self.systems.refuse_changed_constants()?;
        #[cfg(feature = "replication")]
        self.register_resource::<crate::addons::replication::ReplicaLists>()?;
        let UnmetTypes(unmet) = std::mem::take(&mut *self.addons.get());
        for key in unmet.into_values() {
            self.store.register(key)?;
        }
        Loader::new(save, options, self)
    }

    fn convert<'a>(&mut self, save: &'a Save, options: &'a LoadOptions) -> Result<Converted<'a>> {
        let mut loader = self.loader(save, options)?;
        let indices = loader.pair_systems(&self.systems);
        loader.refuse_missing_systems(&self.systems, &indices)?;
        let (loaded, refills) = loading(loader.referents(self, &indices)?, || {
            // These two come first, so that a container which they share with others is kept.
            let systems = loader.systems(self, &indices)?;
            let resources = loader.resources(self)?;
            let queues = loader.queues(self, &indices)?;
            let waiting = loader.waiting_commands(self, &indices)?;
            Ok((systems, resources, queues, waiting, loader.entities(self)?))
        });
        let (systems, resources, queues, waiting, entities) = loaded.map_err(with_remedy)?;
        refills.iter().try_for_each(|refill| refill.kept.prepare_exchange())?;
        let resources = resources.into_iter().enumerate().collect();
        let queues = QueuesReplacement::new(self, queues, Lineage::Loaded);
        let rest = Replacement { systems, waiting, resources, queues, refills };
        Ok(Converted { entities, rest, surplus_systems: loader.surplus_systems(self) })
    }
}

/// All of a save, checked and ready to go into one world.
struct Converted<'a> {
    entities: LoadedStore<'a>,
    rest: Replacement,
    surplus_systems: Vec<usize>,
}

/// Adds the remedy to an error about a field that the program lacks (F7).
fn with_remedy(error: Error) -> Error {
    match error {
        Error::Conversion { name, cause }
            if matches!(cause.downcast_ref(), Some(Mismatch { is_unknown_field: true, .. })) =>
        {
            Error::UnknownField { name, cause: cause.to_string() }
        }
        other => other,
    }
}
