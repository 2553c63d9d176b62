//! The program that loads saves and applies deltas. It has the model's types, and those of
//! `format-1.save`.

use ashlar_ecs::{Entity, Result, Save, World};

use crate::model::engine;
use crate::model::language::Op;
use crate::model::picks::Pick;
use crate::{Checked, everything};

pub fn empty_world() -> Result<World> {
    let mut world = everything::empty()?;
    engine::register_all(&mut world).map(|()| world)
}

pub fn entities(world: &World) -> Result<Vec<Entity>> {
    world.universal_query().to_entity_array(world)
}

/// For a world that has no model. The operation may be refused.
pub fn attempt(world: &mut World, op: &Op<Pick>) -> Result<()> {
    let living = entities(world)?;
    let name = |pick| {
        let place = match pick {
            Pick::Living(number) | Pick::Having(_, number) => number.checked_rem(living.len()),
            _ => None,
        };
        engine::id_of(place.map_or(Entity::NULL, |place| living[place]))
    };
    _ = engine::apply(world, &op.rename(name, name));
    Ok(())
}

/// Checks the invariants, and reads every value by its table, which refuses one that is not valid.
pub fn validated_save(world: &World) -> Checked<Save> {
    world.check_invariants()?;
    let save = world.save()?;
    assert_eq!(save.entities().count(), world.entity_count());
    save.entities().try_for_each(|entity| save.components_of(entity).map(drop))?;
    Ok(save)
}

#[track_caller]
pub fn assert_saves_as(world: &World, expected: &Save) {
    world.check_invariants().unwrap();
    let actual = world.save().unwrap();
    assert!(actual.as_bytes() == expected.as_bytes(), "{:#?}", actual.diff(expected, 3));
}
