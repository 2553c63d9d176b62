//! It ends at a structural change, at another write, and with its job.

use ashlar_ecs::mods::{ComponentType, DataMut, TypedField, Writer};
use ashlar_ecs::{Entity, Result, World};

fn structural_change(world: &mut World, entity: Entity, of: &ComponentType) -> Result<()> {
    let data = world.component(entity, of)?;
    world.remove_type(entity, of)?;
    Ok(drop(data))
}

fn another_write(world: &mut World, entity: Entity, field: &TypedField<u32>) -> Result<()> {
    let data = world.component_mut(entity, field.component())?;
    world.set_field(entity, field, 1)?;
    Ok(drop(data))
}

fn in_a_job(mut writer: Writer<Entity>, entity: Entity) {
    let read = writer.component(entity);
    writer.component_mut(entity);
    drop(read);
}

fn two_elements(mut buffer: DataMut) {
    let first = buffer.element_mut(0);
    buffer.element_mut(0);
    drop(first);
}

fn out_of_a_job(world: &mut World, of: &ComponentType) -> Result<()> {
    let mut kept = None;
    world.job(of.read_lookup()).run(|reader| kept = Some(reader))
}

fn main() {}
