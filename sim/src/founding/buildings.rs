//! Puts the scenario's buildings on plots in a random order, district by district.

use std::iter;

use ashlar_ecs::{BufferElement, Bundle, Entity, EntityManager, Result};

use super::plots::Plots;
use crate::components::{
    Building, Capacity, College, Company, Consumption, CurrentBuilding, Damaged, District,
    Employee, Meter, MeterRef, PrefabRef, Pupil, Renter, Residential, School,
    SpawnableBuildingData,
};
use crate::ports::Random;
use crate::prefab_names::PrefabNames;
use crate::scenario::{BuildingPrefab, Purpose};

pub(super) fn build(
    world: &mut EntityManager,
    prefabs: &[BuildingPrefab],
    random: &mut Random,
) -> Result<()> {
    let mut orders = Vec::new();
    for BuildingPrefab { name, count, purpose } in prefabs {
        let prefab = match *purpose {
            Purpose::Homes { level, .. } | Purpose::Company { level, .. } => {
                world.create_entity(SpawnableBuildingData { level })?
            }
            Purpose::School { .. } | Purpose::Plant(_) => world.create_entity(())?,
        };
        PrefabNames::give(world, prefab, name)?;
        orders.extend(iter::repeat_n((PrefabRef(prefab), purpose), *count as usize));
    }
    for last in (1..orders.len()).rev() {
        orders.swap(last, random.next_int(last as i32 + 1) as usize);
    }

    let plots = Plots::new(orders.len());
    world.insert_resource(plots.area())?;
    let mut district = Entity::NULL;
    for (plot, (prefab, &purpose)) in orders.into_iter().enumerate() {
        if plot % District::PLOTS == 0 {
            district = world.create_entity(District::default())?;
            world.add_buffer::<Meter>(district)?.ensure_capacity(District::PLOTS);
        }
        let shell = (Building, prefab, plots.centre(plot), Damaged { repair_frame: 0 });
        let building = create_building(world, shell, purpose, district)?;
        world.set_component_enabled::<Damaged>(building, false)?;
    }
    Ok(())
}

fn create_building(
    world: &mut EntityManager,
    shell: impl Bundle,
    purpose: Purpose,
    district: Entity,
) -> Result<Entity> {
    match purpose {
        Purpose::Homes { homes, density, .. } => {
            let building = create_consumer(world, (shell, Residential(density)), district)?;
            give_places::<Renter>(world, building, homes)
        }
        Purpose::Company { workplaces, .. } => {
            let building = create_consumer(world, shell, district)?;
            let company = world.create_entity((Company, CurrentBuilding(building)))?;
            give_places::<Employee>(world, company, workplaces)?;
            world.add_buffer(building)?.push(Renter(company));
            Ok(building)
        }
        Purpose::School { places, level } => {
            let building = match level.is_college() {
                true => world.create_entity((shell, level, College))?,
                false => world.create_entity((shell, level, School))?,
            };
            give_places::<Pupil>(world, building, places)
        }
        Purpose::Plant(plant) => world.create_entity((shell, plant)),
    }
}

fn create_consumer(
    world: &mut EntityManager,
    components: impl Bundle,
    district: Entity,
) -> Result<Entity> {
    let index = world.get_buffer::<Meter>(district)?.len() as u32;
    let consumption = Consumption::default();
    let building = world.create_entity((components, consumption, MeterRef { district, index }))?;
    world.get_buffer_mut(district)?.push(Meter { building, consumption });
    Ok(building)
}

/// The buffer gets its full size now, so that a running city does not allocate.
fn give_places<Occupant: BufferElement>(
    world: &mut EntityManager,
    holder: Entity,
    places: u32,
) -> Result<Entity> {
    world.add_component(holder, Capacity(places))?;
    world.add_buffer::<Occupant>(holder)?.ensure_capacity(places as usize);
    Ok(holder)
}
