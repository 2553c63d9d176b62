//! From a save's records to resources and the systems' state.

use super::loader::Loader;
use crate::error::{Error, Result};
use crate::manager::{EntityManager, LastVersion};
use crate::save::records::{SystemRecord, WorldRecord};
use crate::state::AnyState;
use crate::storage::Version;
use crate::systems::{System, SystemImage, SystemsImage, Time, World, check_time};
use crate::value::{Malformed, Value};

impl Loader<'_> {
    /// By slot.
    pub(super) fn resources(
        &mut self,
        world: &EntityManager,
    ) -> Result<Vec<Option<Box<dyn AnyState>>>> {
        let mut values = Vec::from_iter(world.resources.slots.iter().map(|_| None));
        for (saved, value) in &self.contents.state.resources {
            let Some(name) = self.options.name_now(saved) else { continue };
            let &slot = world
                .resources
                .by_name
                .get(name)
                .ok_or_else(|| Error::unknown("resource", name))?;
            let loaded = (world.resources.slots[slot].load)(&self.migrated(saved, value.clone())?);
            if values[slot]
                .replace(loaded.map_err(|mismatch| Error::conversion(name, mismatch))?)
                .is_some()
            {
                return Err(Error::conversion(name, "two saved resources would both become it"));
            }
        }
        Ok(values)
    }

    pub(super) fn systems(&mut self, world: &mut World) -> Result<SystemsImage> {
        let WorldRecord { frame, elapsed, delta, maximum_delta_time, ref systems, .. } =
            self.contents.state;
        let times = [elapsed, delta.into(), maximum_delta_time.into()];
        times
            .into_iter()
            .try_for_each(|time| check_time("", time))
            .map_err(|_| Malformed("its time is negative or not finite"))?;

        let places = self.places_of_systems(world)?;
        let version_at = |place| {
            world
                .systems
                .existing()
                .find(|&(own, ..)| own == place)
                .map(|(_, entry, _)| entry.last_version.clone())
        };
        let owners: Vec<Option<LastVersion>> =
            places.iter().map(|place| place.and_then(version_at)).collect();

        let mut images = Vec::new();
        for (place, entry, body) in world.systems.existing() {
            images.resize_with(place, || None);
            // One that is new to the save has never run in it, so all is changed to its filters.
            let mut image = SystemImage {
                enabled: entry.enabled,
                running: entry.running,
                last_version: Version::NEVER,
                queries: body.jobs.queries.clone(),
                fields: Vec::new(),
                waiting: Vec::new(),
                setup: None,
            };
            if let Some(saved) =
                places.iter().position(|&own| own == Some(place)).map(|saved| &systems[saved])
            {
                (image.enabled, image.running) = (saved.enabled, saved.running);
                image.last_version = Version::new(saved.last_version);
                image.fields = self.fields(saved, &*body.system)?;
                if let Some(queries) = &saved.queries {
                    image.queries = self.own_queries(world, queries)?;
                }
                if !saved.waiting.is_empty() && body.system.waiting_commands().is_none() {
                    return Err(Error::conversion(
                        &entry.name,
                        "commands wait at it, and it is no longer a barrier",
                    ));
                }
            }
            images.push(Some(image));
        }
        for (saved, place) in systems.iter().zip(places) {
            if let Some(image) = place.and_then(|place| images[place].as_mut()) {
                image.waiting = saved
                    .waiting
                    .iter()
                    .map(|commands| self.buffer(world, commands, &owners))
                    .collect::<Result<_>>()?;
            }
        }
        Ok(SystemsImage {
            frame,
            time: Time { elapsed, delta },
            maximum_delta_time,
            systems: images,
        })
    }

    /// For each saved system, the place of the world's. Those of one name pair up in order.
    fn places_of_systems(&self, world: &World) -> Result<Vec<Option<usize>>> {
        let mut unpaired =
            Vec::from_iter(world.systems.existing().map(|(place, entry, _)| (place, &entry.name)));
        let pair = |saved: &SystemRecord| {
            let Some(name) = self.options.name_now(&saved.name) else { return Ok(None) };
            let has_state = !saved.waiting.is_empty() || saved.fields != Value::Struct(Vec::new());
            match unpaired.iter().position(|&(_, own)| own == name) {
                Some(found) => Ok(Some(unpaired.remove(found).0)),
                None if has_state => Err(Error::unknown("system", name)),
                None => Ok(None),
            }
        };
        self.contents.state.systems.iter().map(pair).collect()
    }

    /// A field that the save lacks stays as it is.
    fn fields(
        &mut self,
        saved: &SystemRecord,
        system: &dyn System,
    ) -> Result<Vec<Box<dyn AnyState>>> {
        let values = self.migrated(&saved.name, saved.fields.clone())?;
        let load = |(name, field): (&str, &dyn AnyState)| {
            let loaded = values
                .field(name)
                .map_or_else(|| Ok(field.clone_boxed()), |value| field.load(value));
            loaded.map_err(|mismatch| Error::conversion(&system.name(), mismatch.within(name)))
        };
        system.state_fields().into_iter().map(load).collect()
    }
}
