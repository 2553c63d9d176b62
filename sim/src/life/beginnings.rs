//! What citizens and households start out with, whether they found the city or come later.

use ashlar_ecs::{Bundle, CommandWriter, Entity, buffer};

use crate::components::{
    Age, Citizen, Earnings, HouseholdMember, Occupation, SeeksCollege, SeeksJob, SeeksSchool,
};
use crate::ports::Random;
use crate::vocabulary::{Chest, Experience, InSlot, Item, Level, Safe, Slot, SlotId};

const MOST_SAVINGS: i32 = 200;

/// Its enableable components all start enabled, so the caller sets their bits.
pub(crate) fn new_citizen(household: Entity, age: Age, random: &mut Random) -> impl Bundle + use<> {
    let education = match age {
        Age::Child => 0,
        Age::Student => 2,
        Age::Adult | Age::Elder => random.next_int(5) as u8,
    };
    (
        (Citizen { age, education }, HouseholdMember(household), Occupation(Entity::NULL)),
        (SeeksJob, SeeksSchool, SeeksCollege),
        (Experience::none(), Level::for_experience(0), Earnings { experience: 0 }),
    )
}

/// Fills the household's empty [`Slot`] buffer. One in four has a chest, and half of those a safe in it.
pub(crate) fn give_belongings(
    commands: &mut CommandWriter,
    household: Entity,
    random: &mut Random,
) {
    commands
        .append_to_buffer(household, Slot::of(Item::Coins, random.next_int(MOST_SAVINGS) as u32));
    if random.next_int(4) == 0 {
        let chest = put_second(commands, household, Chest, Slot::of(Item::Keepsakes, 3));
        if random.next_bool() {
            put_second(commands, chest, Safe, Slot::of(Item::Coins, 0));
        }
    }
}

/// Puts a new container, with one slot of its own, in the second slot of `inventory`.
fn put_second(
    commands: &mut CommandWriter,
    inventory: Entity,
    kind: impl Bundle,
    contents: Slot,
) -> Entity {
    let place = InSlot(SlotId { inventory, index: 1 });
    let container = commands.create_entity((kind, place, buffer([contents])));
    commands.append_to_buffer(inventory, Slot::holding(container));
    container
}
