//! Checking, before a world is hashed, copied or saved, that nothing it holds is left out.

use crate::error::{Error, Result};
use crate::id::WorldId;
use crate::query::EntityQuery;

use crate::schema::state::{Found, HandleCollector};
use crate::systems::{SystemHandle, World};

impl World {
    /// Completes every job, also those that only record commands for a barrier.
    pub(crate) fn complete_jobs_and_producers(&self) -> Result<()> {
        if self.systems.world != self.store.id() {
            return Err(Error::WrongWorld { what: "entity manager" });
        }
        let mut barriers =
            self.systems.existing().filter_map(|(.., body)| body.system.waiting_commands());
        barriers.try_for_each(|waiting| waiting.complete_producers(self))?;
        self.store.in_flight().complete_all()
    }

    /// Completes every job, refuses whatever is neither state nor declared local, and finds the
    /// handles in the rest, in an order that is the same on every peer.
    pub(crate) fn check_state(&self) -> Result<HandleCollector> {
        self.complete_jobs_and_producers()?;
        self.complete_for_copy()?;
        self.systems.refuse_changed_constants()?;
        let collector = self.collect_handles()?;
        // Each is claimed, so that one error reports all that local systems have written.
        let refusals =
            Vec::from_iter(collector.handles.iter().filter_map(|found| self.claim(found).err()));
        refusals.into_iter().next().map_or(Ok(collector), Err)
    }

    /// Refuses a handle to what is not part of this world's state (F4).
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
        handle
            .claim_as_state(world)
            .then_some(())
            .ok_or_else(|| Error::LocalWrite { holder: holder() })
    }

    /// Finds the handles, and refuses what is neither state nor local. It claims nothing.
    pub(crate) fn collect_handles(&self) -> Result<HandleCollector> {
        let mut collector = HandleCollector::default();
        for (_, entry, body) in self.systems.stateful() {
            let undeclared = || Error::UndeclaredFields { system: entry.name.to_string() };
            let fields = body.system.declared_fields().ok_or_else(undeclared)?;
            let values = fields.into_iter().filter_map(|(_, field)| field?.as_state());
            collector
                .holder(&entry.name, |collector| values.for_each(|value| value.visit(collector)))?;
            for buffer in body.waiting_buffers() {
                buffer.visit_handles(&mut collector, &self.codecs)?;
            }
        }
        for (name, resource) in self.resource_states() {
            collector.holder(name, |collector| resource.visit(collector))?;
        }
        self.visit_queues(&mut collector)?;
        self.visit_managed(&mut collector).map(|()| collector)
    }

    fn visit_managed(&self, collector: &mut HandleCollector) -> Result<()> {
        let store = self.idle_store()?;
        for (_, archetype) in store.archetypes_in_order().filter(|(_, own)| !own.chunks.is_empty())
        {
            let types = archetype.types().map(|index| (index, &store.types()[index]));
            for (index, own) in types.filter(|(_, own)| own.managed.is_some() && !own.key.is_local)
            {
                let codec = self.codecs.of(own.key)?;
                if codec.may_hold_handles() {
                    let rows =
                        archetype.chunks.iter().flat_map(|&id| store.rows_of(id).locations());
                    collector.holder(&own.name, |collector| {
                        rows.for_each(|row| {
                            codec.visit_handles(store.managed(index, row), collector)
                        })
                    })?;
                }
            }
        }
        Ok(())
    }
}
