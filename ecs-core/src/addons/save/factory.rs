//! Systems that a load creates and destroys, as the saved game had them.

use std::any::TypeId;
use std::sync::{Arc, Mutex, PoisonError};

use crate::error::{Error, Result};
use crate::systems::{IntoSystem, System, World, is_pointer};

struct Factory {
    name: String,
    type_path: &'static str,
    /// `None` if its type does not say what it does: it has settings, or is a function pointer.
    identity: Option<TypeId>,
    make: Box<dyn Fn() -> Box<dyn System> + Send>,
}

impl World {
    /// Makes known a system that comes and goes while the game runs. A [load](Self::load) then creates
    /// it if the save has it, and destroys it if not. `make` is called once here, for the name.
    /// A load refuses to choose between two closures of one name, or two settings of one function.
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
        let samples = make().into_config().into_systems();
        let (make, mut factories) = (Arc::new(Mutex::new(make)), self.addons.get::<Vec<Factory>>());
        for (place, sample) in samples.iter().enumerate() {
            let (name, type_path, make) = (sample.name(), sample.type_path(), Arc::clone(&make));
            let make = Box::new(move || {
                let make = make.lock().unwrap_or_else(PoisonError::into_inner);
                make().into_config().into_systems().swap_remove(place)
            });
            let identity =
                (sample.wrapped().is_none() && !is_pointer(type_path)).then(|| sample.identity());
            factories
                .retain(|own| identity.is_none() || (&own.name, own.identity) != (&name, identity));
            factories.push(Factory { name, type_path, identity, make });
        }
    }

    /// Calls `on_create` for systems that a load has inserted.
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

    /// Makes a registered system, if there is one. `name` may also be its type's path. `saved_path`
    /// tells apart systems of one name.
    pub(super) fn make_registered(
        &self,
        name: &str,
        saved_path: &str,
    ) -> Result<Option<Box<dyn System>>> {
        let factories = self.addons.get::<Vec<Factory>>();
        let named = factories.iter().filter(|own| own.name == name || own.type_path == name);
        let mut named = Vec::from_iter(named);
        if named.len() > 1 {
            named.retain(|own| own.type_path == saved_path);
        }
        match *named {
            [] => Ok(None),
            [only] => Ok(Some((only.make)())),
            _ => {
                let cause =
                    "several registered systems have this name; tell them apart by `with_name`";
                Err(Error::conversion(name, cause))
            }
        }
    }
}
