//! Structural changes. Each first waits for all of the world's jobs.

use std::ffi::c_void;

use ashlar_ecs::Entity;

use crate::arguments::{AshlarEntity, Out};
use crate::status::AshlarStatus;
use crate::types::{AshlarType, component, components, values};
use crate::world::{AshlarWorld, in_world};

/// # Safety
/// `out` is null, or has room for `entities.len()` ids.
unsafe fn give_all(out: *mut AshlarEntity, entities: &[Entity]) {
    for (place, &entity) in entities.iter().enumerate().filter(|_| !out.is_null()) {
        // SAFETY: `out` is not null, and the caller promises room for every entity.
        unsafe { out.add(place).write(entity.into()) };
    }
}

/// Creates `count` entities whose components are zeroed. `out` has room for them, or is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_create_entities(
    world: Option<&AshlarWorld>,
    types: *const Option<&AshlarType>,
    type_count: usize,
    count: usize,
    out: *mut AshlarEntity,
) -> AshlarStatus {
    in_world(world, |target| {
        // SAFETY: C promises that `types` is null or points to `type_count` handles.
        let (types, world) =
            (unsafe { components(types, type_count, "types")? }, target.manager_mut()?);
        let created = world.create_entities_of_types(&types, count)?;
        // SAFETY: C promises that `out` is null or has room for `count` ids, and so many were
        // created.
        unsafe { give_all(out, &created) };
        Ok(())
    })
}

/// Clones an entity `count` times, with its linked group and without "ashlar::Prefab". `out` has room
/// for the clones, or is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_instantiate(
    world: Option<&AshlarWorld>,
    original: AshlarEntity,
    count: usize,
    out: *mut AshlarEntity,
) -> AshlarStatus {
    in_world(world, |target| {
        let clones = target.manager_mut()?.instantiate_many(original.into(), count)?;
        // SAFETY: C promises that `out` is null or has room for `count` ids, and so many were
        // cloned.
        unsafe { give_all(out, &clones) };
        Ok(())
    })
}

/// Destroys an entity, unless it is gone already.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_destroy_entity(
    world: Option<&AshlarWorld>,
    entity: AshlarEntity,
) -> AshlarStatus {
    in_world(world, |target| Ok(target.manager_mut()?.destroy_entity(entity.into()).map(drop)?))
}

/// Says whether an entity exists and, unless `type` is null, has that type.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_has(
    world: Option<&AshlarWorld>,
    entity: AshlarEntity,
    r#type: Option<&AshlarType>,
    out: Out<bool>,
) -> AshlarStatus {
    in_world(world, |target| {
        let (world, entity) = (target.manager(), entity.into());
        out.required("out")?.write(match r#type {
            Some(of) => world.component(entity, &of.0)?.is_some(),
            None => world.exists(entity),
        });
        Ok(())
    })
}

/// Adds a type if it is not there. Then it sets the component from `size` bytes, or appends them to the
/// buffer, unless `value` is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_add(
    world: Option<&AshlarWorld>,
    entity: AshlarEntity,
    r#type: Option<&AshlarType>,
    value: *const c_void,
    size: usize,
) -> AshlarStatus {
    in_world(world, |target| {
        let (world, entity, of) = (target.manager_mut()?, entity.into(), component(r#type)?);
        // SAFETY: C promises that `value` is null or points to `size` bytes. They are copied before
        // any row moves.
        let values = (!value.is_null()).then(|| unsafe { values(of, value, size) }).transpose()?;
        world.add_type(entity, of)?;
        let Some(values) = values else { return Ok(()) };
        match world.component_mut(entity, of)? {
            Some(mut buffer) if of.is_buffer() => buffer.append(&values)?,
            Some(mut data) => data.assign(&values)?,
            None => {}
        }
        Ok(())
    })
}

/// Removes a type, unless it or the entity is gone already.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_remove(
    world: Option<&AshlarWorld>,
    entity: AshlarEntity,
    r#type: Option<&AshlarType>,
) -> AshlarStatus {
    in_world(world, |target| {
        Ok(target.manager_mut()?.remove_type(entity.into(), component(r#type)?).map(drop)?)
    })
}
