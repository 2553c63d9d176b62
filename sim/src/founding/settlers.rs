//! The starting population.

use ashlar_ecs::{Entity, EntityCommandBuffer, EntityManager, Result};

use super::allotment::Allotment;
use crate::components::{
    Age, CurrentBuilding, Earnings, Homeless, Household, HouseholdCitizen, HouseholdData,
    PrefabRef, SeeksCollege, SeeksJob, SeeksSchool,
};
use crate::life::{ForCollege, ForHome, ForJob, ForSchool, give_belongings, new_citizen};
use crate::ports::Random;
use crate::scenario::Scenario;
use crate::vocabulary::Slot;

/// `prefabs` has an entity for each of the scenario's households.
pub(super) fn settle(
    world: &mut EntityManager,
    scenario: &Scenario,
    prefabs: &[Entity],
    random: &mut Random,
) -> Result<()> {
    let kinds = (scenario.households.iter().zip(prefabs))
        .filter(|(household, _)| household.can_settle())
        .map(|(household, &prefab)| Kind { prefab, data: household.data });
    let mut kinds = Vec::from_iter(kinds);
    kinds.sort_by_key(|kind| kind.data.size());

    let population = scenario.starting_population as usize;
    let drawn = draw_households(&kinds, population, random);
    let mut by_age = [0; Age::ALL.len()];
    let everyone = drawn.iter().flat_map(|kind| kind.data.members()).take(population);
    everyone.for_each(|age| by_age[age as usize] += 1);

    let mut homes = Allotment::<ForHome>::new(world, drawn.len())?;
    let mut jobs = Allotment::<ForJob>::new(world, by_age[Age::Adult as usize])?;
    let mut schools = Allotment::<ForSchool>::new(world, by_age[Age::Child as usize])?;
    let mut colleges = Allotment::<ForCollege>::new(world, by_age[Age::Student as usize])?;
    let archetype = world.create_archetype::<(
        Household,
        PrefabRef,
        CurrentBuilding,
        Homeless,
        HouseholdCitizen,
        Slot,
    )>()?;

    let mut citizens_left = population;
    for kind in drawn {
        let household = world.create_entity_of(archetype)?;
        world.set_component(household, PrefabRef(kind.prefab))?;
        homes.place(world, household, random)?;
        let belongings = EntityCommandBuffer::new();
        give_belongings(&mut belongings.record()?, household, random);
        belongings.playback(world)?;
        for age in kind.data.members().take(citizens_left) {
            let member = add_member(world, household, age, random)?;
            match age {
                Age::Child => schools.place(world, member, random)?,
                Age::Student => colleges.place(world, member, random)?,
                Age::Adult => jobs.place(world, member, random)?,
                Age::Elder => {}
            }
            citizens_left -= 1;
        }
    }
    Ok(())
}

struct Kind {
    prefab: Entity,
    data: HouseholdData,
}

/// Draws by weight from the kinds that still fit into `population`. They are sorted by size. If none
/// fits, the smallest is the last household, and will lack some members.
fn draw_households<'k>(kinds: &'k [Kind], population: usize, random: &mut Random) -> Vec<&'k Kind> {
    let running_weights = Vec::from_iter(kinds.iter().scan(0, |sum, kind| {
        *sum += kind.data.weight;
        Some(*sum)
    }));
    let (mut drawn, mut room) = (Vec::new(), population);
    while room > 0 {
        let fitting = kinds.partition_point(|kind| kind.data.size() <= room).max(1);
        let ticket = random.next_int(running_weights[fitting - 1]);
        let kind = &kinds[running_weights.partition_point(|&sum| sum <= ticket)];
        room = room.saturating_sub(kind.data.size());
        drawn.push(kind);
    }
    drawn
}

fn add_member(
    world: &mut EntityManager,
    household: Entity,
    age: Age,
    random: &mut Random,
) -> Result<Entity> {
    let member = world.create_entity(new_citizen(household, age, random))?;
    world.set_component_enabled::<Earnings>(member, false)?;
    world.set_component_enabled::<SeeksJob>(member, false)?;
    world.set_component_enabled::<SeeksSchool>(member, false)?;
    world.set_component_enabled::<SeeksCollege>(member, false)?;
    world.get_buffer_mut(household)?.push(HouseholdCitizen(member));
    Ok(member)
}
