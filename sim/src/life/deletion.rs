//! Idiom: deleting in two steps. Anyone may add `Deleted`; one system then removes every reference
//! to the entity, and destroys it.

use ashlar_ecs::{
    BufferLookup, BufferLookupMut, CommandWriter, ComponentLookup, ComponentLookupMut, Entity,
    SystemResult, SystemState, With, ticket,
};

use super::Turn;
use crate::components::{
    Chronicle, CurrentBuilding, Deleted, Employee, Household, HouseholdCitizen, Occupation, Pupil,
    Renter,
};
use crate::services::CitySystem;
use crate::vocabulary::{InSlot, Slot, SlotId};

type Leaver<'w> = (Entity, Option<&'w CurrentBuilding>, Option<&'w [HouseholdCitizen]>);
type Lists<'w> =
    (BufferLookupMut<'w, Renter>, BufferLookupMut<'w, Employee>, BufferLookupMut<'w, Pupil>);
type Inventories<'w> = (BufferLookup<'w, Slot>, ComponentLookup<'w, InSlot>);

/// Destroys `Deleted` households, their citizens and their containers. It follows the searches, which may have given
/// those citizens a place in this very turn.
pub(crate) fn delete_households(state: &mut SystemState) -> SystemResult {
    let city = state.system::<CitySystem>()?.city();
    let commands = state.create_command_buffer::<Turn>()?.writer();
    let lookups = ticket::<(Lists, ComponentLookup<Occupation>, ComponentLookupMut<Chronicle>)>();
    let job = state.entity_job::<(Leaver, With<Household>, With<Deleted>)>().named("DeletionJob");
    job.with((commands, lookups, ticket::<Inventories>())).schedule(
        move |(leaver, ..), views| {
            let (household, building, members) = leaver;
            let (commands, ((renters, employees, pupils), occupations, chronicles), inventories) =
                views;
            // A household that found no connection never had a building, or any citizens.
            if let Some(&CurrentBuilding(building)) = building {
                if let Some(mut renters) = renters.try_get_mut(building) {
                    renters.retain(|renter| renter.0 != household);
                    chronicles[city].moved_away += 1;
                } else {
                    chronicles[city].gave_up += 1;
                }
            }
            for &HouseholdCitizen(citizen) in members.unwrap_or_default() {
                let place = occupations.try_get(citizen).map_or(Entity::NULL, |place| place.0);
                if let Some(mut employees) = employees.try_get_mut(place) {
                    employees.retain(|employee| employee.0 != citizen);
                } else if let Some(mut pupils) = pupils.try_get_mut(place) {
                    pupils.retain(|pupil| pupil.0 != citizen);
                }
                commands.destroy_entity(citizen);
            }
            destroy_with_contents(commands, *inventories, household, household);
        },
    )?;
    Ok(())
}

/// Recurses into containers. Each sits in one slot only, so any cycle passes through `household`.
fn destroy_with_contents(
    commands: &mut CommandWriter,
    (slots, places): Inventories,
    household: Entity,
    inventory: Entity,
) {
    let contents = slots.try_get(inventory).unwrap_or_default();
    for (index, &Slot { container, .. }) in (0..).zip(contents) {
        let place = InSlot(SlotId { inventory, index });
        if container != household && places.try_get(container) == Some(&place) {
            destroy_with_contents(commands, (slots, places), household, container);
        }
    }
    commands.destroy_entity(inventory);
}
