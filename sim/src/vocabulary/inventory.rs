//! Inventories, which may sit in each other's slots (M10).

use ashlar_ecs::{BufferElement, Component, Entity, EntityManager, Field};

/// What a [`Slot`] holds.
#[derive(Field, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Item {
    /// It is empty.
    Nothing,
    /// Wages.
    Coins,
    /// Things of no worth to anyone else.
    Keepsakes,
    /// Another inventory.
    Container,
}

/// An entity with this buffer is an inventory: a household, a chest or a safe.
#[derive(BufferElement, Clone, Copy, Debug, PartialEq, Eq)]
#[component(name = "city::Slot", internal_capacity = 2)]
#[non_exhaustive]
pub struct Slot {
    /// What it holds.
    pub item: Item,
    /// How many.
    pub count: u32,
    /// For [`Item::Container`], that inventory. Otherwise `Entity::NULL`.
    pub container: Entity,
}

impl Slot {
    /// A slot with so many of an item that is no container.
    pub fn of(item: Item, count: u32) -> Self {
        Self { item, count, container: Entity::NULL }
    }

    /// A slot with an inventory in it, which must have the [`InSlot`] to match.
    pub fn holding(container: Entity) -> Self {
        Self { item: Item::Container, count: 1, container }
    }
}

/// Names one slot.
#[derive(Field, Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotId {
    /// The inventory that it belongs to.
    pub inventory: Entity,
    /// Its place in that buffer.
    pub index: u32,
}

/// On an inventory that sits in another's slot.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(name = "city::InSlot")]
pub struct InSlot(pub SlotId);

/// Marks an inventory that is a chest.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::Chest")]
pub struct Chest;

/// Marks an inventory that is a safe.
#[derive(Component, Clone, Copy, Debug)]
#[component(name = "city::Safe")]
pub struct Safe;

/// The outermost inventory around a slot: the one that sits in no slot itself.
///
/// `None` if a slot on the way does not exist, or does not hold the inventory that claims to sit in
/// it, or if the way runs in a circle.
pub fn slot_root(world: &EntityManager, slot: SlotId) -> Option<Entity> {
    let contents =
        |slot: SlotId| world.get_buffer::<Slot>(slot.inventory).ok()?.get(slot.index as usize);
    contents(slot)?;
    let (mut inventory, mut milestone, mut steps) = (slot.inventory, Entity::NULL, 0_u32);
    while world.has_component::<InSlot>(inventory) {
        let InSlot(outer) = world.get_component(inventory).ok()?;
        contents(outer).filter(|held| held.container == inventory && inventory != milestone)?;
        // Brent's cycle detection: the milestone moves at powers of two, so any cycle comes back to
        // it.
        steps += 1;
        if steps.is_power_of_two() {
            milestone = inventory;
        }
        inventory = outer.inventory;
    }
    Some(inventory)
}
