//! Reading and writing by entity: through a world, which waits for the jobs that conflict, or through
//! the lookups that a job has declared.

use std::ffi::c_void;
use std::ptr::NonNull;

use ashlar_ecs::Entity;
use ashlar_ecs::reflect::{ComponentType, Data, DataMut, Reader, Writer};

use crate::arguments::{AshlarEntity, Out, given};
use crate::status::{
    ASHLAR_DEAD_ENTITY, ASHLAR_MISSING_COMPONENT, AshlarStatus, Failure, Result, call,
};
use crate::types::{AshlarType, check_size, component, values};
use crate::world::{AshlarWorld, Target, in_world};

/// A job's way to any entity, for the types that it has declared. It lasts for one call of the job,
/// on that thread.
pub struct AshlarLookups<'a, 'job> {
    /// Each type, and beside it its view.
    pub read: (&'a [ComponentType], &'a [Reader<'job, Entity>]),
    pub written: (&'a [ComponentType], &'a mut [Writer<'job, Entity>]),
}

trait Source {
    fn data<'a>(&'a self, entity: Entity, of: &'a ComponentType) -> Result<Data<'a>>;
    fn data_mut<'a>(&'a mut self, entity: Entity, of: &'a ComponentType) -> Result<DataMut<'a>>;
}

impl Source for Target<'_, '_, '_> {
    fn data<'a>(&'a self, entity: Entity, of: &'a ComponentType) -> Result<Data<'a>> {
        let world = self.manager();
        world.component(entity, of)?.ok_or_else(|| missing(entity, of, world.exists(entity)))
    }

    fn data_mut<'a>(&'a mut self, entity: Entity, of: &'a ComponentType) -> Result<DataMut<'a>> {
        let world = self.manager_mut()?;
        let exists = world.exists(entity);
        world.component_mut(entity, of)?.ok_or_else(|| missing(entity, of, exists))
    }
}

impl Source for AshlarLookups<'_, '_> {
    fn data<'a>(&'a self, entity: Entity, of: &'a ComponentType) -> Result<Data<'a>> {
        let read = self.read.0.iter().zip(self.read.1);
        let written = self.written.0.iter().zip(self.written.1.iter().map(|writer| &**writer));
        let (_, reader) = (read.chain(written).find(|(own, _)| *own == of))
            .ok_or_else(|| undeclared(of, "reading"))?;
        reader.component(entity).ok_or_else(|| missing(entity, of, true))
    }

    fn data_mut<'a>(&'a mut self, entity: Entity, of: &'a ComponentType) -> Result<DataMut<'a>> {
        let index = self.written.0.iter().position(|own| own == of);
        let writer = &mut self.written.1[index.ok_or_else(|| undeclared(of, "writing"))?];
        writer.component_mut(entity).ok_or_else(|| missing(entity, of, true))
    }
}

#[cold]
fn missing(entity: Entity, of: &ComponentType, may_exist: bool) -> Failure {
    match may_exist {
        true => {
            Failure::new(ASHLAR_MISSING_COMPONENT, format_args!("{entity} has no `{}`", of.name()))
        }
        false => Failure::new(ASHLAR_DEAD_ENTITY, format_args!("{entity} does not exist")),
    }
}

#[cold]
fn undeclared(of: &ComponentType, purpose: &str) -> Failure {
    Failure::invalid(format_args!("the job has no lookup of `{}` for {purpose}", of.name()))
}

/// Refuses a managed type: its bytes are not for C, and a job that only reads it can still change
/// it.
fn readable(handle: Option<&AshlarType>) -> Result<&ComponentType> {
    let of = component(handle)?;
    if of.is_managed() {
        let name = of.name();
        return Err(Failure::invalid(format_args!(
            "`{name}` is managed, so only Rust can read it"
        )));
    }
    Ok(of)
}

/// # Safety
/// `out` is null, or leads to `size` bytes that may be written.
unsafe fn get(
    source: &impl Source,
    (entity, of): (AshlarEntity, Option<&AshlarType>),
    out: *mut c_void,
    size: usize,
) -> Result {
    let (of, out) = (readable(of)?, given(NonNull::new(out), "out")?);
    if of.is_buffer() {
        return Err(Failure::invalid(format_args!(
            "`{}` is a buffer; read it with `ashlar_view` or `ashlar_lookup_view`",
            of.name()
        )));
    }
    check_size(of, size, 1)?;
    // SAFETY: the caller's promise, and the value is plain data of that size.
    unsafe { source.data(entity.into(), of)?.as_ptr().copy_to(out.cast(), size) };
    // SAFETY: the caller lets those bytes be written, and nothing else refers to them now.
    of.zero_padding(unsafe { NonNull::slice_from_raw_parts(out.cast(), size).as_mut() });
    Ok(())
}

fn view(
    source: &impl Source,
    (entity, of): (AshlarEntity, Option<&AshlarType>),
    first: Out<*const c_void>,
    count: Out<usize>,
) -> Result {
    let (of, first, count) = (readable(of)?, first.required("first")?, count.required("count")?);
    let data = source.data(entity.into(), of)?;
    first.write(data.as_ptr().as_ptr().cast());
    count.write(if of.is_buffer() { data.elements().len() } else { 1 });
    Ok(())
}

/// # Safety
/// As for [`values`].
unsafe fn write(
    source: &mut impl Source,
    (entity, of): (AshlarEntity, Option<&AshlarType>),
    (value, size): (*const c_void, usize),
    appends: bool,
) -> Result {
    let of = component(of)?;
    // SAFETY: the caller promises that `value` is null or points to `size` bytes.
    let values = unsafe { values(of, value, size)? };
    let mut data = source.data_mut(entity.into(), of)?;
    Ok(if appends { data.append(&values) } else { data.assign(&values) }?)
}

fn is_enabled(
    source: &impl Source,
    (entity, of): (AshlarEntity, Option<&AshlarType>),
    out: Out<bool>,
) -> Result {
    out.required("out")?.write(source.data(entity.into(), component(of)?)?.is_enabled());
    Ok(())
}

fn set_enabled(
    source: &mut impl Source,
    (entity, of): (AshlarEntity, Option<&AshlarType>),
    enabled: bool,
) -> Result {
    Ok(source.data_mut(entity.into(), component(of)?)?.set_enabled(enabled)?)
}

/// Copies a component, which must have `size` bytes, to `out`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_get(
    world: Option<&AshlarWorld>,
    entity: AshlarEntity,
    r#type: Option<&AshlarType>,
    out: *mut c_void,
    size: usize,
) -> AshlarStatus {
    // SAFETY: C promises that `out` is null or points to `size` bytes.
    in_world(world, |target| unsafe { get(target, (entity, r#type), out, size) })
}

/// Gives the address and the number of a buffer's elements, or of a component and 1. Read them before
/// the next call that changes the world or schedules a job.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_view(
    world: Option<&AshlarWorld>,
    entity: AshlarEntity,
    r#type: Option<&AshlarType>,
    first: Out<*const c_void>,
    count: Out<usize>,
) -> AshlarStatus {
    in_world(world, |target| view(target, (entity, r#type), first, count))
}

/// Overwrites a component, or replaces a buffer's elements, with `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_set(
    world: Option<&AshlarWorld>,
    entity: AshlarEntity,
    r#type: Option<&AshlarType>,
    value: *const c_void,
    size: usize,
) -> AshlarStatus {
    // SAFETY: C promises that `value` is null or points to `size` bytes.
    in_world(world, |target| unsafe { write(target, (entity, r#type), (value, size), false) })
}

/// Appends `size` bytes of elements to a buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_append(
    world: Option<&AshlarWorld>,
    entity: AshlarEntity,
    r#type: Option<&AshlarType>,
    elements: *const c_void,
    size: usize,
) -> AshlarStatus {
    // SAFETY: C promises that `elements` is null or points to `size` bytes.
    in_world(world, |target| unsafe { write(target, (entity, r#type), (elements, size), true) })
}

/// Gives a type's enable bit. One that has none counts as enabled.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_is_enabled(
    world: Option<&AshlarWorld>,
    entity: AshlarEntity,
    r#type: Option<&AshlarType>,
    out: Out<bool>,
) -> AshlarStatus {
    in_world(world, |target| is_enabled(target, (entity, r#type), out))
}

/// Sets a type's enable bit.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_set_enabled(
    world: Option<&AshlarWorld>,
    entity: AshlarEntity,
    r#type: Option<&AshlarType>,
    enabled: bool,
) -> AshlarStatus {
    in_world(world, |target| set_enabled(target, (entity, r#type), enabled))
}

/// `ashlar_get` inside a job. For these six, a dead entity is one that lacks the component.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_lookup_get(
    lookups: Option<&mut AshlarLookups>,
    entity: AshlarEntity,
    r#type: Option<&AshlarType>,
    out: *mut c_void,
    size: usize,
) -> AshlarStatus {
    // SAFETY: C promises that `out` is null or points to `size` bytes.
    call(|| unsafe { get(given(lookups, "lookups")?, (entity, r#type), out, size) })
}

/// `ashlar_view` inside a job. Read them before the job's call returns, or writes that type.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_lookup_view(
    lookups: Option<&mut AshlarLookups>,
    entity: AshlarEntity,
    r#type: Option<&AshlarType>,
    first: Out<*const c_void>,
    count: Out<usize>,
) -> AshlarStatus {
    call(|| view(given(lookups, "lookups")?, (entity, r#type), first, count))
}

/// `ashlar_set` inside a job.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_lookup_set(
    lookups: Option<&mut AshlarLookups>,
    entity: AshlarEntity,
    r#type: Option<&AshlarType>,
    value: *const c_void,
    size: usize,
) -> AshlarStatus {
    // SAFETY: C promises that `value` is null or points to `size` bytes.
    call(|| unsafe { write(given(lookups, "lookups")?, (entity, r#type), (value, size), false) })
}

/// `ashlar_append` inside a job.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ashlar_lookup_append(
    lookups: Option<&mut AshlarLookups>,
    entity: AshlarEntity,
    r#type: Option<&AshlarType>,
    elements: *const c_void,
    size: usize,
) -> AshlarStatus {
    // SAFETY: C promises that `elements` is null or points to `size` bytes.
    call(|| unsafe { write(given(lookups, "lookups")?, (entity, r#type), (elements, size), true) })
}

/// `ashlar_is_enabled` inside a job.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_lookup_is_enabled(
    lookups: Option<&mut AshlarLookups>,
    entity: AshlarEntity,
    r#type: Option<&AshlarType>,
    out: Out<bool>,
) -> AshlarStatus {
    call(|| is_enabled(given(lookups, "lookups")?, (entity, r#type), out))
}

/// `ashlar_set_enabled` inside a job.
#[unsafe(no_mangle)]
pub extern "C" fn ashlar_lookup_set_enabled(
    lookups: Option<&mut AshlarLookups>,
    entity: AshlarEntity,
    r#type: Option<&AshlarType>,
    enabled: bool,
) -> AshlarStatus {
    call(|| set_enabled(given(lookups, "lookups")?, (entity, r#type), enabled))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU32;

    use ashlar_ecs::{ManagedComponent, World};

    use super::*;

    #[derive(ManagedComponent)]
    #[component(name = "Hits", no_clone)]
    struct Hits(AtomicU32);

    #[test]
    fn a_managed_value_is_neither_copied_nor_viewed() {
        let mut world = World::new();
        let entity = world.create_entity(()).unwrap();
        world.add_component(entity, Hits(AtomicU32::new(7))).unwrap();
        let hits = AshlarType(ComponentType::resolve(&world, "Hits").unwrap());
        let (world, hits) = (Target::Own(world.into()), (entity.into(), Some(&hits)));

        let mut copy = 0_u32;
        // SAFETY: it has 4 bytes.
        let copied = unsafe { get(&world, hits, (&raw mut copy).cast(), 4) };
        for outcome in [copied, view(&world, hits, Out::NULL, Out::NULL)] {
            assert!(outcome.unwrap_err().to_string().contains("managed"));
        }
    }
}
