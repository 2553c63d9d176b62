//! Making sure, before a world is hashed, copied or saved, that nothing it holds is left out.

use super::handle::SystemHandle;
use super::world::World;
use crate::error::{Error, Result};
use crate::id::WorldId;
use crate::query::EntityQuery;
use crate::raw::Shape;
use crate::schema::state::{Found, Survey};
use crate::storage::Location;

impl World {
    /// Completes every job, refuses whatever is neither state nor declared local, and finds the
    /// handles in the rest, in an order that is the same on every peer.
    pub(crate) fn survey(&self) -> Result<Survey> {
        self.settle()?;
        self.complete_for_copy()?;
        self.systems.refuse_changed_constants()?;
        let survey = self.survey_values()?;
        // Each is claimed, so that one error reports all that local systems have written.
        let refusals =
            Vec::from_iter(survey.handles.iter().filter_map(|found| self.claim(found).err()));
        refusals.into_iter().next().map_or(Ok(survey), Err)
    }

    /// Refuses a handle to what is no part of this world's state (F4).
    fn claim(&self, Found { handle, holder, .. }: &Found) -> Result<()> {
        let world = self.systems.world;
        let is_foreign_system = |&system: &SystemHandle| match system.world == world {
            true => self.systems.entries[system.index].is_local,
            false => system.world != WorldId::default(),
        };
        let holder = || holder.to_string();
        if handle.downcast().is_some_and(is_foreign_system)
            || handle.downcast().is_some_and(|query: &EntityQuery| query.is_foreign_to(world))
        {
            return Err(Error::ForeignHandle { holder: holder() });
        }
        if handle.claim_as_state(world) {
            Ok(())
        } else {
            Err(Error::LocalWrite { holder: holder() })
        }
    }

    /// Only finds the handles, and what is neither state nor local.
    pub(crate) fn survey_values(&self) -> Result<Survey> {
        let mut survey = Survey::default();
        for (_, entry, body) in self.systems.stateful() {
            let undeclared = || Error::UndeclaredFields { system: entry.name.to_string() };
            let fields = body.system.declared_fields().ok_or_else(undeclared)?;
            let values = fields.into_iter().filter_map(|(_, field)| field?.as_state());
            survey.holder(&entry.name, |survey| values.for_each(|value| value.show(survey)))?;
            for buffer in body.system.waiting_commands().iter().flat_map(|own| &own.buffers) {
                buffer.survey(&mut survey, &self.codecs)?;
            }
        }
        for (name, resource) in self.resources.iter() {
            survey.holder(name, |survey| resource.show(survey))?;
        }
        self.survey_managed(&mut survey).map(|()| survey)
    }

    fn survey_managed(&self, survey: &mut Survey) -> Result<()> {
        let store = self.settled_store()?;
        for (_, archetype) in store.archetypes_in_order().filter(|(_, own)| !own.chunks.is_empty())
        {
            for member in archetype.members.iter().filter(|member| member.shape == Shape::Managed) {
                let descriptor = &store.types()[member.index];
                if descriptor.key.is_local {
                    continue;
                }
                let codec = self.codecs.of(descriptor.key)?;
                if !codec.needs_survey() {
                    continue;
                }
                let rows = archetype.chunks.iter().flat_map(|&chunk| {
                    let len = store.chunks()[chunk.as_usize()].len();
                    (0..len).map(move |row| store.managed(member.index, Location::new(chunk, row)))
                });
                survey.holder(&descriptor.name, |survey| {
                    rows.for_each(|value| codec.survey(value, survey))
                })?;
            }
        }
        Ok(())
    }
}
