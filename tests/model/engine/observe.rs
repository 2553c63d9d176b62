//! Translating what the engine holds and answers into the model's terms.

use ashlar_ecs::{BufferElement, Entity, Error, Result, World};

use super::components::ToValue;
use crate::model::language::{Id, Refusal, Reply, Value};
use crate::model::naive::{Cell, Chunk, Row};
use crate::model::types::{Kind, RELATIONS, Type};

/// The largest `max_chunk_capacity` among the types.
const LARGEST_LIMIT: usize = 6;

pub fn id_of(entity: Entity) -> Id {
    if entity.is_placeholder() {
        Id::STRAY
    } else {
        Id::Real { index: entity.index(), version: entity.version() }
    }
}

pub fn entity_of(id: Id) -> Entity {
    let Id::Real { index, version } = id else { panic!("{id:?} is outside its script") };
    Entity::from_bits(u64::from(index) << 32 | u64::from(version))
}

pub(super) fn created(entities: impl IntoIterator<Item = Entity>) -> Reply {
    Reply::Created(entities.into_iter().map(id_of).collect())
}

pub fn refusal_of(error: Error) -> Refusal {
    match error {
        Error::Command { cause, .. } => refusal_of(*cause),
        Error::System { cause, .. } => refusal_of(*cause.downcast().expect("a barrier has failed")),
        Error::DeadLink { member, .. } if member.is_placeholder() => Refusal::Placeholder,
        Error::DeadEntity { .. } | Error::DeadLink { .. } => Refusal::DeadEntity,
        Error::Placeholder => Refusal::Placeholder,
        Error::UnresolvedPlaceholder => Refusal::UnresolvedPlaceholder,
        Error::MissingComponent { .. } => Refusal::MissingComponent,
        Error::TagHasNoValue { .. } => Refusal::TagHasNoValue,
        Error::NoZeroValue { .. } => Refusal::NoZeroValue,
        Error::RootNotFirst { .. } => Refusal::RootNotFirst,
        Error::UnmatchedLink { .. } => Refusal::UnmatchedLink,
        Error::Residue { .. } => Refusal::Residue,
        Error::ResidueTag => Refusal::ResidueTag,
        Error::DropsCleanup { .. } => Refusal::DropsCleanup,
        Error::OutOfRange { .. } => Refusal::OutOfRange,
        Error::LinkBorrowed { .. } => Refusal::LinkBorrowed,
        Error::RelationCycle { .. } => Refusal::RelationCycle,
        Error::Observer { .. } => Refusal::Observer,
        // A command's failure counts before those of observers.
        Error::Several(all) => {
            let mut refusals = all.into_iter().map(refusal_of);
            refusals.find(|&refusal| refusal != Refusal::Observer).unwrap_or(Refusal::Observer)
        }
        other => panic!("no rule gives this error: {other}"),
    }
}

/// Everything in the world, in iteration order.
pub fn chunks(world: &mut World) -> Result<Vec<Chunk>> {
    let chunks = world.universal_query().to_chunk_array(world)?;
    let residents: Vec<_> = chunks.iter().map(|chunk| chunk.entities.to_vec()).collect();
    residents.iter().map(|entities| chunk(world, entities)).collect()
}

fn chunk(world: &mut World, entities: &[Entity]) -> Result<Chunk> {
    let (first, info) = (entities[0], world.chunk_of(entities[0])?);
    let mut chunk = Chunk {
        capacity: info.capacity,
        order_version: info.order_version.get(),
        rows: entities.iter().map(|&entity| Row { id: id_of(entity), cells: [].into() }).collect(),
        ..Chunk::default()
    };
    for ty in Type::ALL {
        if !with_type!(ty, any T => world.has_component::<T>(first)) {
            continue;
        }
        chunk.label.types.insert(ty);
        let version = with_type!(ty, any T => world.change_version::<T>(first))?;
        chunk.versions.insert(ty, version.get());
        // Lists have no limit of their own, so their bytes can decide (CHK-3), which the model leaves out.
        if ty.is_list() && chunk.capacity > LARGEST_LIMIT {
            chunk.capacity = 128;
        }
        match ty.kind() {
            Kind::Shared => {
                let value =
                    with_type!(ty, shared T => value(&world.get_shared_component::<T>(first)?));
                chunk.label.shared.insert(ty, value);
            }
            Kind::PerChunk => {
                let value = with_type!(ty, held_by_chunk T => value(&world.get_chunk_component::<T>(first)?));
                chunk.chunk_values.insert(ty, value);
            }
            _ => {
                for (row, &entity) in chunk.rows.iter_mut().zip(entities) {
                    row.cells.insert(ty, cell(world, entity, ty)?);
                }
            }
        }
    }
    Ok(chunk)
}

fn cell(world: &mut World, entity: Entity, ty: Type) -> Result<Cell> {
    let (values, capacity) = match ty.kind() {
        Kind::Data => {
            (vec![with_type!(ty, data T => value(world.get_component_ref::<T>(entity)?))], 0)
        }
        Kind::Buffer if ty.is_list() => (sources(world, entity, ty)?, 0),
        Kind::Buffer if ty.is_link() => with_type!(ty, [Likes Needs] T => {
            (world.get_buffer::<T>(entity)?.iter().map(value).collect(), 0)
        }),
        Kind::Buffer => with_type!(ty, buffer T => buffer::<T>(world, entity))?,
        _ => (Vec::new(), 0),
    };
    let enabled = !ty.is_enableable()
        || with_type!(ty, enableable T => world.is_component_enabled::<T>(entity))?;
    Ok(Cell { enabled, values, capacity })
}

fn sources(world: &World, target: Entity, list: Type) -> Result<Vec<Value>> {
    let relation = RELATIONS.iter().find(|relation| relation.list == list).expect("it is a list");
    with_type!(relation.link, link T => {
        Ok(world.related::<T>()?.sources(target).map(id_of).map(Value::Entity).collect())
    })
}

/// An entity's ancestors and descendants in a hierarchy.
pub fn walks(world: &World, id: Id, link: Type) -> Result<(Vec<Id>, Vec<Id>)> {
    with_type!(link, [ChildOf Under] T => {
        let (family, entity) = (world.related::<T>()?, entity_of(id));
        let ancestors = family.ancestors(entity).map(id_of).collect();
        Ok((ancestors, family.descendants(entity).map(id_of).collect()))
    })
}

/// Only a writable buffer tells its capacity, so the clock is turned back to keep the stamp as it is.
fn buffer<T: BufferElement + ToValue>(
    world: &mut World,
    entity: Entity,
) -> Result<(Vec<Value>, usize)> {
    let (now, version) = (world.global_system_version(), world.change_version::<T>(entity)?);
    world.set_global_system_version(version);
    let capacity = world.get_buffer_mut::<T>(entity)?.capacity();
    world.set_global_system_version(now);
    Ok((world.get_buffer::<T>(entity)?.iter().map(value).collect(), capacity))
}

fn value(component: &impl ToValue) -> Value {
    component.to_value().rename(id_of)
}
