//! Shows attribute sets, other entities, and `mark_changed`.

use ashlar_ecs::mods::{ComponentType, Loader, Mod, Off, TypedField};
use ashlar_ecs::{Entity, EntityManager, Result};

use crate::vocabulary::{AttributeRegistry, AttributeSet, Level, subscribe_to_experience};

/// The rest of a household gains half of the experience that a member earns.
#[derive(Clone, Copy, Debug)]
pub struct SharedExperience;

impl Mod for SharedExperience {
    fn name(&self) -> &str {
        "shared-experience"
    }

    fn init(&self, loader: &mut Loader) -> Result<(), Off> {
        let component = |name| ComponentType::resolve(loader, name);
        let earned = component("city::Earnings")?.field::<i32>("experience")?;
        let household = component("city::HouseholdMember")?.field::<Entity>("0")?;
        let member = component("city::HouseholdCitizen")?.field::<Entity>("0")?;
        let experience = component("city::Experience")?.field::<AttributeSet>("0")?;
        let level = component("city::Level")?.field::<AttributeSet>("0")?;
        let points = AttributeRegistry::GAME.resolve("experience")?;

        subscribe_to_experience(loader, move |mut row| {
            let (earner, share, household) =
                (row.entity(), row.get(&earned)? / 2, row.get(&household)?);
            let world = row.world();
            // A client gets the outcome from its server.
            if !world.is_server() {
                return Ok(());
            }
            let Some(members) = world.component(household, member.component())? else {
                return Ok(());
            };
            let members = members.elements().map(|element| element.get(&member));
            for other in
                members.collect::<Result<Vec<_>>>()?.into_iter().filter(|&one| one != earner)
            {
                let mut attributes = world.get_field(other, &experience)?;
                if let Some(total) = attributes.add(points, share) {
                    write_and_mark(world, other, &experience, attributes)?;
                    write_and_mark(world, other, &level, Level::for_experience(total).0)?;
                }
            }
            Ok(())
        })
    }
}

/// It marks only a real change, so most shifts wake no filter on `Level`.
fn write_and_mark(
    world: &mut EntityManager,
    citizen: Entity,
    field: &TypedField<AttributeSet>,
    attributes: AttributeSet,
) -> Result<()> {
    if world.get_field(citizen, field)? != attributes
        && let Some(mut data) = world.component_unmarked(citizen, field.component())?
    {
        data.set(field, attributes)?;
        world.mark_changed(citizen, field.component())?;
    }
    Ok(())
}
