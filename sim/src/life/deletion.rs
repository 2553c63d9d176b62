//! Idiom: deleting in two steps. Anyone may add `Deleted`; one system then removes every reference
//! to the entity, and destroys it.

use ashlar_ecs::{
    Commands, Entity, EntityQuery, JobData, ReadBufferLookup, ReadLookup, System, SystemResult,
    SystemState, WriteBufferLookup, WriteLookup, state_fields,
};

use super::Turn;
use crate::calendar::{FRAMES_PER_TURN, updates_every};
use crate::components::{
    Chronicle, CurrentBuilding, Deleted, Employee, Household, HouseholdCitizen, Occupation, Pupil,
    Renter,
};
use crate::services::CitySystem;
use crate::vocabulary::{InSlot, Slot, SlotId};

/// Destroys `Deleted` households, their citizens and their containers. It follows the searches, which may have given
/// those citizens a place in this very turn.
#[derive(Default)]
pub(crate) struct DeletionSystem {
    deleted: EntityQuery,
}

impl System for DeletionSystem {
    state_fields!(deleted);
    updates_every!(FRAMES_PER_TURN);

    fn on_create(&mut self, state: &mut SystemState) -> SystemResult {
        self.deleted =
            state.query().all::<(Household, Deleted)>().named("deleted households").build()?;
        Ok(state.require_for_update(&self.deleted)?)
    }

    fn on_update(&mut self, state: &mut SystemState) -> SystemResult {
        let job = DeletionJob {
            occupations: ReadLookup::new(),
            slots: ReadBufferLookup::new(),
            places: ReadLookup::new(),
            renters: WriteBufferLookup::new(),
            employees: WriteBufferLookup::new(),
            pupils: WriteBufferLookup::new(),
            chronicles: WriteLookup::new(),
            commands: state.create_command_buffer::<Turn>()?.writer(),
            city: state.system::<CitySystem>()?.city(),
        };
        state
            .entity_job::<(Entity, Option<&CurrentBuilding>, Option<&[HouseholdCitizen]>)>()
            .matching(&self.deleted)
            .with(job)
            .named("DeletionJob")
            .schedule(|(household, building, members), job| {
                // A household that found no connection never had a building, or any citizens.
                building.inspect(|building| job.move_out(household, building.0));
                members.unwrap_or_default().iter().for_each(|member| job.remove_citizen(member.0));
                job.destroy_with_contents(household, household);
            })?;
        Ok(())
    }
}

#[derive(JobData)]
struct DeletionJob {
    occupations: ReadLookup<Occupation>,
    slots: ReadBufferLookup<Slot>,
    places: ReadLookup<InSlot>,
    renters: WriteBufferLookup<Renter>,
    employees: WriteBufferLookup<Employee>,
    pupils: WriteBufferLookup<Pupil>,
    chronicles: WriteLookup<Chronicle>,
    commands: Commands,
    #[job(value)]
    city: Entity,
}

impl DeletionJobView<'_> {
    fn move_out(&mut self, household: Entity, building: Entity) {
        let chronicle = &mut self.chronicles[self.city];
        match self.renters.try_get_mut(building) {
            Some(mut renters) => {
                renters.retain(|renter| renter.0 != household);
                chronicle.moved_away += 1;
            }
            None => chronicle.gave_up += 1,
        }
    }

    /// Recurses into containers. Each sits in one slot only, so any cycle passes through
    /// `household`.
    fn destroy_with_contents(&mut self, household: Entity, inventory: Entity) {
        for index in 0..self.slots.try_get(inventory).map_or(0, <[Slot]>::len) {
            let container = self.slots[inventory][index].container;
            let slot = SlotId { inventory, index: index as u32 };
            if container != household && self.places.try_get(container) == Some(&InSlot(slot)) {
                self.destroy_with_contents(household, container);
            }
        }
        self.commands.destroy_entity(inventory);
    }

    fn remove_citizen(&mut self, citizen: Entity) {
        if let Some(&Occupation(place)) = self.occupations.try_get(citizen) {
            if let Some(mut employees) = self.employees.try_get_mut(place) {
                employees.retain(|employee| employee.0 != citizen);
            } else if let Some(mut pupils) = self.pupils.try_get_mut(place) {
                pupils.retain(|pupil| pupil.0 != citizen);
            }
        }
        self.commands.destroy_entity(citizen);
    }
}
