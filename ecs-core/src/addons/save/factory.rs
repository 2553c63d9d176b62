//! Systems that a load creates and destroys, as the saved game had them.

use crate::error::{Error, Result};
use crate::systems::{IntoSystem, System, World};

struct Factory {
    name: String,
    type_path: &'static str,
    make: Box<dyn Fn() -> Box<dyn System> + Send>,
}

impl World {
    /// Makes known a system that comes and goes while the game runs. A [load](Self::load) then creates
    /// it if the save has it, and destroys it if not. `make` is called once here, for the name.
    ///
    /// ```
    /// use ashlar_ecs::{System, SystemResult, SystemState, World, state_fields};
    ///
    /// #[derive(Default)]
    /// struct BossFight { phase: u32 }
    ///
    /// impl System for BossFight {
    ///     state_fields!(phase);
    ///
    ///     fn on_update(&mut self, _: &mut SystemState) -> SystemResult {
    ///         self.phase += 1;
    ///         Ok(())
    ///     }
    /// }
    ///
    /// let mut world = World::new();
    /// world.register_system(BossFight::default);
    /// world.update()?;
    /// let before = world.save()?;
    /// world.add_system(BossFight::default())?;
    /// world.update()?;
    /// let during = world.save()?;
    ///
    /// world.load(&before)?;
    /// assert!(world.system::<BossFight>().is_err());
    /// world.load(&during)?;
    /// world.update()?;
    /// assert_eq!(world.system::<BossFight>()?.phase, 2);
    /// # Ok::<(), ashlar_ecs::Error>(())
    /// ```
    pub fn register_system<S: IntoSystem<M>, M>(&mut self, make: impl Fn() -> S + Send + 'static) {
        let make = Box::new(move || make().into_config().into_system());
        let sample = make();
        let (name, type_path) = (sample.name(), sample.type_path());
        let mut factories = self.addons.get::<Vec<Factory>>();
        factories.retain(|own| (&own.name, own.type_path) != (&name, type_path));
        factories.push(Factory { name, type_path, make });
    }

    /// Calls `on_create` for systems that [`Self::insert_registered`] gave.
    pub(super) fn create_inserted(&mut self, indices: &[usize]) -> Result<()> {
        // Systems that they create count as the game's, so those that the save lacks are destroyed.
        self.systems.is_updating = true;
        let failures =
            indices.iter().filter_map(|&index| self.driver().call_on_create(index).err());
        let outcome = Error::gather(failures.collect());
        self.systems.is_updating = false;
        outcome
    }

    pub(super) fn has_registered_systems(&self) -> bool {
        !self.addons.get::<Vec<Factory>>().is_empty()
    }

    pub(super) fn is_registered_system(&self, name: &str, type_path: &str) -> bool {
        let factories = self.addons.get::<Vec<Factory>>();
        factories.iter().any(|own| own.name == name && own.type_path == type_path)
    }

    /// Inserts a registered system without calling it, and gives its index. `name` may also be its
    /// type's path. `saved_path` tells apart systems of one name.
    pub(super) fn insert_registered(&mut self, name: &str, saved_path: &str) -> Option<usize> {
        let factories = self.addons.get::<Vec<Factory>>();
        let named = factories.iter().filter(|own| own.name == name || own.type_path == name);
        let named = Vec::from_iter(named);
        let factory = match *named {
            [only] => only,
            _ => named.into_iter().find(|own| own.type_path == saved_path)?,
        };
        let system = (factory.make)();
        drop(factories);
        Some(self.systems.insert(system))
    }
}
