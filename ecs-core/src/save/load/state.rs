//! From a save's records to resources and the systems' state.

use super::loader::Loader;
use crate::error::{Error, Result};
use crate::manager::{EntityManager, LastVersion};
use crate::query::FilterImage;
use crate::save::records::{QueryRecord, SystemRecord, WorldRecord};
use crate::state::{AnyState, State};
use crate::storage::Version;
use crate::systems::{
    FieldCopy, FieldImage, FieldRef, System, SystemImage, Systems, SystemsImage, Time, World,
    check_time,
};
use crate::value::{Malformed, Mismatch, Value};

impl Loader<'_> {
    /// By slot.
    pub(super) fn resources(
        &mut self,
        world: &EntityManager,
    ) -> Result<Vec<Option<Box<dyn AnyState>>>> {
        let mut values = Vec::from_iter(world.resources.slots.iter().map(|_| None));
        for (saved, value) in &self.contents.state.resources {
            let Some(name) = &self.options.name_now(saved) else { continue };
            let &slot = world
                .resources
                .by_name
                .get(name)
                .ok_or_else(|| Error::unknown("resource", name))?;
            let (value, load) =
                (self.migrated(saved, value.clone())?, world.resources.slots[slot].load);
            let loaded = self
                .budget
                .meter(|| load(&value))?
                .map_err(|cause| Error::conversion(name, cause))?;
            if values[slot].replace(loaded).is_some() {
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

        let (systems_now, manager) = world.systems_and_manager();
        let places = self.places_of_systems(systems_now)?;
        let owner_at = |place: usize| systems_now.entries[place].last_version.clone();
        let owners = Vec::from_iter(places.iter().map(|place| place.map(owner_at)));

        let mut images = Vec::new();
        for (place, entry, body) in systems_now.existing() {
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
            if let Some(saved) = places.iter().position(|&own| own == Some(place)) {
                self.fill_in(&mut image, manager, (&systems[saved], &*body.system), &owners)?;
            }
            images.resize_with(place, || None);
            images.push(Some(image));
        }
        let time = Time { elapsed, delta };
        Ok(SystemsImage { frame, time, maximum_delta_time, systems: images })
    }

    fn fill_in(
        &mut self,
        image: &mut SystemImage,
        world: &mut EntityManager,
        (saved, system): (&SystemRecord, &dyn System),
        owners: &[Option<LastVersion>],
    ) -> Result<()> {
        (image.enabled, image.running) = (saved.enabled, saved.running);
        image.last_version = Version::new(saved.last_version);
        if let Some(queries) = &saved.queries {
            image.queries = self.own_queries(world, queries)?;
        }
        let values = self.migrated(&saved.name, saved.fields.clone())?;
        for (name, field) in system.state_fields() {
            // A field that the save lacks stays as it is.
            let loaded =
                values.field(name).map(|value| self.field(world, field.as_field(), value, owners));
            let loaded = loaded
                .transpose()?
                .transpose()
                .map_err(|cause| Error::conversion(&system.name(), cause.within(name)))?;
            image.fields.push(loaded.unwrap_or_else(|| field.as_field().to_image()));
        }
        if !saved.waiting.is_empty() && system.waiting_commands().is_none() {
            return Err(Error::conversion(
                &system.name(),
                "commands wait at it, and it is no barrier now",
            ));
        }
        for commands in &saved.waiting {
            image.waiting.push(self.buffer(world, commands, owners)?);
        }
        Ok(())
    }

    /// A query that the program has built gets only the saved one's filter.
    fn field(
        &mut self,
        world: &mut EntityManager,
        field: FieldRef,
        saved: &Value,
        owners: &[Option<LastVersion>],
    ) -> Result<Result<FieldImage, Mismatch>> {
        let own = match field {
            FieldRef::State(state) => {
                return self
                    .budget
                    .meter(|| state.load(saved).map(FieldCopy::State).map(FieldImage));
            }
            FieldRef::Query(own) => own,
        };
        let record = match self.budget.meter(|| QueryRecord::from_state(saved))? {
            Ok(record) => record,
            Err(mismatch) => return Ok(Err(mismatch)),
        };
        let loaded = self.query(world, &record, owners)?.unwrap_or_default();
        let query = if own.index_in(world).is_ok() { own } else { &loaded };
        Ok(Ok(FieldImage(FieldCopy::Query(
            query.clone(),
            FilterImage::transferring(&loaded, query),
        ))))
    }

    /// For each saved system, the place of the world's. Those of one name pair up in order.
    fn places_of_systems(&self, systems: &Systems) -> Result<Vec<Option<usize>>> {
        let mut unpaired =
            Vec::from_iter(systems.existing().map(|(place, entry, _)| (place, &entry.name)));
        let pair = |saved: &SystemRecord| {
            let Some(name) = &self.options.name_now(&saved.name) else { return Ok(None) };
            let has_state = !saved.waiting.is_empty() || saved.fields != Value::Struct(Vec::new());
            match unpaired.iter().position(|&(_, own)| **own == **name) {
                Some(found) => Ok(Some(unpaired.remove(found).0)),
                None if has_state => Err(Error::unknown("system", name)),
                None => Ok(None),
            }
        };
        self.contents.state.systems.iter().map(pair).collect()
    }
}
