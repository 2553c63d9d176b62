//! Loading a save. All of it is converted and checked first, and only then put in the world.

mod commands;
mod entities;
mod groups;
mod loader;
mod pairing;
mod state;

use super::Save;
use super::options::LoadOptions;
use crate::error::{Error, Result};
use crate::manager::EntityManager;
use crate::schema::state::AnyState;
use crate::schema::state::references::{Refill, loading};
use crate::schema::value::Mismatch;
use crate::storage::ImageBuilder;
use crate::systems::{Systems, SystemsImage, World};
use loader::Loader;

impl World {
    /// Completes every job, and replaces the world's entities, resources, clock and systems' state
    /// with the save's.
    ///
    /// A save holds no code. So first create the systems, load the mods, and register the
    /// [components](EntityManager::register_components) and
    /// [resources](EntityManager::register_resource) that the world has not met.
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
        let inserted = self.insert_registered_systems(save, options)?;
        let remove_inserted =
            |systems: &mut Systems| inserted.iter().for_each(|&own| systems.remove(own));
        let mut loaded =
            self.convert(save, options).inspect_err(|_| remove_inserted(&mut self.systems))?;
        // The save is known to fit. But a system's calls may change the world, so it is converted anew.
        if !inserted.is_empty() {
            self.create_inserted(&inserted)?;
            loaded = self.convert(save, options)?;
        }
        let mut failures = self.destroy_systems(&loaded.surplus_systems);
        if !loaded.surplus_systems.is_empty() {
            loaded = self.convert(save, options)?;
        }
        let Converted { mut systems, mut resources, entities, refills, .. } = loaded;

        entities.restore(self.store_at_sync_point()?)?;
        let EntityManager { store, resources: present, .. } = &mut **self;
        for (slot, value) in present.slots.iter_mut().zip(&mut resources) {
            slot.swap(value, store.dirty_epoch());
        }
        let _abandoned = systems.swap_into(&mut self.systems);
        failures.extend(refills.iter().filter_map(|refill| refill.apply().err()));
        self.store.drop_retired_values();
        Error::gather(failures)
    }

    /// Gives the places of those that the save has and the world lacked. None has been called yet.
    fn insert_registered_systems(
        &mut self,
        save: &Save,
        options: &LoadOptions,
    ) -> Result<Vec<usize>> {
        if !self.systems.has_registered() {
            return Ok(Vec::new());
        }
        let loader = self.loader(save, options)?;
        let places = loader.places_of_systems(&self.systems);
        let missing = loader.missing_systems(&places);
        Ok(missing
            .filter_map(|(saved, name)| self.systems.insert_registered(&name, &saved.path))
            .collect())
    }

    fn loader<'a>(&mut self, save: &'a Save, options: &'a LoadOptions) -> Result<Loader<'a>> {
        self.settle()?;
        self.systems.refuse_changed_constants()?;
        for key in self.saved_types.take().into_values() {
            self.store.register(key)?;
        }
        Loader::new(save, options, self)
    }

    fn convert(&mut self, save: &Save, options: &LoadOptions) -> Result<Converted> {
        let mut loader = self.loader(save, options)?;
        let places = loader.places_of_systems(&self.systems);
        loader.refuse_missing_systems(&self.systems, &places)?;
        let (loaded, refills) = loading(loader.referents(self, &places)?, || {
            // These two come first, so that a container which they share with others is kept.
            let mut systems = loader.systems(self, &places)?;
            let resources = loader.resources(self)?;
            loader.waiting_commands(self, &places, &mut systems)?;
            Ok((systems, resources, loader.entities(self)?))
        });
        let (systems, resources, entities) = loaded.map_err(with_remedy)?;
        refills.iter().try_for_each(|refill| refill.kept.prepare_exchange())?;
        let surplus_systems = loader.surplus_systems(&self.systems, &places);
        Ok(Converted { systems, resources, entities, refills, surplus_systems })
    }
}

/// All of a save, checked and ready to go into one world.
struct Converted {
    systems: SystemsImage,
    /// By slot.
    resources: Vec<Option<Box<dyn AnyState>>>,
    entities: ImageBuilder,
    refills: Vec<Refill>,
    surplus_systems: Vec<usize>,
}

/// Adds to the error about a field that the program lacks what to do about it (F7).
fn with_remedy(error: Error) -> Error {
    match error {
        Error::Conversion { name, cause }
            if cause.downcast_ref().is_some_and(Mismatch::is_unknown_field) =>
        {
            Error::UnknownField { name, cause: cause.to_string() }
        }
        other => other,
    }
}
