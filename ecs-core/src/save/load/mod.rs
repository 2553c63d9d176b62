//! Loading a save. All of it is converted and checked first, and only then put in the world.

mod commands;
mod entities;
mod loader;
mod state;

use super::Save;
use super::options::LoadOptions;
use crate::commands::Descriptors;
use crate::error::Result;
use crate::manager::EntityManager;
use crate::systems::World;
use loader::Loader;

impl World {
    /// Completes every job, and replaces the world's entities, resources, clock and systems' state
    /// with the save's.
    ///
    /// A save holds no code. So first create the systems, and register the
    /// [components](EntityManager::register_components) and
    /// [resources](EntityManager::register_resource) that the world has not met. No system is called.
    ///
    /// Types go by their stable names, and fields and variants by theirs. A field that the save
    /// lacks is zero or empty, and one that the program lacks is dropped.
    ///
    /// # Errors
    /// If the save has a component, a resource or a system with state that the world does not know
    /// (WLD-8), or a field whose type has changed. The world is then as it was.
    #[doc(alias = "DeserializeWorld")]
    pub fn load(&mut self, save: &Save) -> Result<()> {
        self.load_with(save, &LoadOptions::new())
    }

    /// Like [`load`](Self::load), with migrations.
    pub fn load_with(&mut self, save: &Save, options: &LoadOptions) -> Result<()> {
        self.settle()?;
        self.register_types_of_waiting_commands()?;
        let mut loader = Loader::new(save, options, self)?;
        let entities = loader.entities(self)?;
        let mut resources = loader.resources(self)?;
        let mut systems = loader.systems(self)?;

        entities.restore(self.store_at_sync_point()?)?;
        let EntityManager { store, resources: present, .. } = &mut **self;
        for (slot, value) in present.slots.iter_mut().zip(&mut resources) {
            slot.swap(value, store.dirty_epoch());
        }
        let _abandoned = systems.swap_into(&mut self.systems);
        self.store.drop_retired_values();
        Ok(())
    }

    /// So that a world can always load its own save.
    fn register_types_of_waiting_commands(&mut self) -> Result<()> {
        let ((systems, manager), descriptors) =
            (self.systems_and_manager(), &mut Descriptors::default());
        let barriers = systems.existing().filter_map(|(.., body)| body.system.waiting_commands());
        for buffer in barriers.flat_map(|waiting| &waiting.buffers) {
            for (command, _) in buffer.list(descriptors, |_, _| Ok(())).unwrap_or_default() {
                command
                    .parts
                    .iter()
                    .try_for_each(|(key, _)| manager.store.types.register(key).map(drop))?;
            }
        }
        Ok(())
    }
}
