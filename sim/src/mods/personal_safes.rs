//! Shows a query of the mod's own, buffers, and `slot_root`.

use ashlar_ecs::mods::{ComponentType, Link, Loader, Mod, Off, TypedField};
use ashlar_ecs::{Entity, EntityManager, Result};

use crate::vocabulary::{Item, SlotId, slot_root};

/// Visits are rare, because each one goes through every safe in the city.
const FRAMES_BETWEEN_VISITS: u64 = 4096;

/// A household that has a safe locks its coins away, where no storm takes them.
#[derive(Clone, Copy, Debug)]
pub struct PersonalSafes;

impl Mod for PersonalSafes {
    fn name(&self) -> &str {
        "personal-safes"
    }

    fn init(&self, loader: &mut Loader) -> Result<(), Off> {
        let payday = loader.system("ExperienceSystem")?;
        let component = |name| ComponentType::resolve(loader, name);
        let (safe, household, slot) =
            (component("city::Safe")?, component("city::Household")?, component("city::Slot")?);
        let coins = Coins { item: slot.field("item")?, count: slot.field("count")? };
        let safes = loader.query().all_types(&[&safe, &slot]).build()?;

        loader.hook(&payday, Link::default(), move |context, next| {
            next.run(context);
            if !context.is_server() || context.frame() % FRAMES_BETWEEN_VISITS != 0 {
                return Ok(());
            }
            for safe in safes.to_entity_array(context)? {
                // A safe is usually inside a chest, and that inside a household.
                let Some(owner) = slot_root(context, SlotId { inventory: safe, index: 0 }) else {
                    continue;
                };
                if context.component(owner, &household)?.is_some() {
                    coins.move_all(context, owner, safe)?;
                }
            }
            Ok(())
        })
    }
}

struct Coins {
    item: TypedField<Item>,
    count: TypedField<u32>,
}

impl Coins {
    fn move_all(&self, world: &mut EntityManager, from: Entity, to: Entity) -> Result<()> {
        if let (Some(loose @ (_, 1..)), Some(stored)) =
            (self.find(world, from)?, self.find(world, to)?)
        {
            let moved = loose.1.min(u32::MAX - stored.1);
            self.put(world, from, (loose.0, loose.1 - moved))?;
            self.put(world, to, (stored.0, stored.1 + moved))?;
        }
        Ok(())
    }

    /// The first slot with coins, and their number.
    fn find(&self, world: &EntityManager, inventory: Entity) -> Result<Option<(usize, u32)>> {
        let Some(slots) = world.component(inventory, self.item.component())? else {
            return Ok(None);
        };
        for (index, slot) in slots.elements().enumerate() {
            if slot.get(&self.item)? == Item::Coins {
                return Ok(Some((index, slot.get(&self.count)?)));
            }
        }
        Ok(None)
    }

    fn put(
        &self,
        world: &mut EntityManager,
        inventory: Entity,
        (index, count): (usize, u32),
    ) -> Result<()> {
        let mut slots = world.component_mut(inventory, self.count.component())?;
        let slot = slots.as_mut().and_then(|slots| slots.element_mut(index));
        slot.map_or(Ok(()), |mut slot| slot.set(&self.count, count))
    }
}
