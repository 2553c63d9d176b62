//! Writing a world's entities and resources as a scene.

use std::collections::BTreeMap;

use super::catalogue::{Catalogue, key};
use super::expansion::{ENTITIES, PREFABS, RESOURCES, mixed_parts};
use super::limits::{MOST_DEPTH, too_deep};
use super::node::{NONE, Node};
use super::relations::other_end;
use super::schema::TypeRef;
use super::write_value::{Problem, ValueWriter};
use crate::error::{Error, Result};
use crate::id::Entity;
use crate::manager::EntityManager;
use crate::map::Map;
use crate::raw::{Location, Shape, TypeIndex};
use crate::schema::value::Value;
use crate::storage::{LinkedEntityGroup, Store};

/// The scene, a section, an entity and a buffer.
const LEVELS_ABOVE_VALUES: usize = 4;

type Keys = Vec<(Node, Node)>;

/// What a scene calls each entity.
struct Naming<'a> {
    store: &'a Store,
    given: &'a BTreeMap<String, Entity>,
    /// The given names, and those that have been made up so far.
    names: Map<Entity, String>,
    /// Of the entities that are written.
    places: Map<Entity, usize>,
}

impl Naming<'_> {
    fn name(&mut self, entity: Entity) -> Result<Node, Problem> {
        if row_of(self.store, entity).is_none() {
            return Ok(Node::text(NONE));
        }
        if !self.names.contains_key(&entity) {
            let place = self.places.get(&entity).ok_or_else(|| {
                format!("it refers to {entity}, which is not among those to write; add it to them, or give it a name")
            })?;
            let mut name = format!("entity-{place}");
            while self.given.contains_key(&name) {
                name.push('_');
            }
            self.names.insert(entity, name);
        }
        Ok(Node::text(&self.names[&entity]))
    }
}

/// `None` for an entity that has gone, as a residue has.
pub(super) fn row_of(store: &Store, entity: Entity) -> Option<Location> {
    store.location_of(entity).filter(|row| !store.has(row.chunk(), TypeIndex::CLEANUP_ENTITY))
}

/// The living members of the entity's linked group, each once and without the entity itself.
fn group_of(store: &Store, entity: Entity, row: Location) -> Option<Vec<Entity>> {
    let group = store.value(TypeIndex::LINKED_ENTITY_GROUP, row)?.buffer::<LinkedEntityGroup>();
    let mut listed = Map::from_iter([(entity, ())]);
    let is_new =
        |&member: &Entity| row_of(store, member).is_some() && listed.insert(member, ()).is_none();
    Some(group.iter().map(|member| member.0).filter(is_new).collect())
}

/// The sources in a relation's list, which the row has.
fn sources_in(store: &Store, index: TypeIndex, row: Location) -> impl Iterator<Item = Entity> {
    let (list, descriptor) = (store.row(index, row).values(), &store.types()[index]);
    list.iter().filter_map(|element| other_end(descriptor, &Value::of(element, descriptor)))
}

pub(super) struct Writer<'a> {
    world: &'a EntityManager,
    catalogue: Catalogue,
    naming: Naming<'a>,
    /// Prefabs first, as a load creates them.
    entities: Vec<(Entity, Location)>,
}

impl<'a> Writer<'a> {
    /// It takes their parts along. Every job must have been completed.
    pub(super) fn new(
        world: &'a EntityManager,
        chosen: &[Entity],
        given: &'a BTreeMap<String, Entity>,
    ) -> Result<Self> {
        let (store, mut waiting, mut next) = (&world.store, chosen.to_vec(), 0);
        let (mut entities, mut seen) = (Vec::new(), Map::default());
        while let Some(&entity) = waiting.get(next) {
            next += 1;
            let row = row_of(store, entity).ok_or_else(|| Error::not_alive(entity))?;
            if seen.insert(entity, ()).is_none() {
                entities.push((entity, row));
                let first_part = waiting.len();
                waiting.extend(group_of(store, entity, row).unwrap_or_default());
                for index in store.archetype_of_chunk(row.chunk()).types() {
                    if store.types()[index]
                        .key
                        .relation
                        .is_some_and(|own| own.is_reverse && own.has_parts)
                    {
                        waiting.extend(
                            sources_in(store, index, row)
                                .filter(|&own| row_of(store, own).is_some()),
                        );
                    }
                }
                let is_prefab = |row: Location| store.has(row.chunk(), TypeIndex::PREFAB);
                let differs = |part: &&Entity| {
                    row_of(store, **part).is_some_and(|own| is_prefab(own) != is_prefab(row))
                };
                if let Some(part) = waiting[first_part..].iter().find(differs) {
                    let problem = mixed_parts(&format!("its tie to {entity}"), is_prefab(row));
                    return Err(unwritable(&part.to_string(), problem));
                }
            }
        }
        entities.sort_by_key(|(_, row)| !store.has(row.chunk(), TypeIndex::PREFAB));
        let places = entities.iter().enumerate().map(|(place, own)| (own.0, place)).collect();
        let usable = given.iter().rev().filter(|(name, _)| *name != NONE);
        let names = usable.map(|(name, &entity)| (entity, name.clone())).collect();
        Ok(Self {
            world,
            catalogue: Catalogue::of(world),
            naming: Naming { store, given, names, places },
            entities,
        })
    }

    pub(super) fn write(mut self, with_resources: bool) -> Result<Node> {
        let entities = std::mem::take(&mut self.entities);
        let written = entities.iter().map(|&(entity, row)| self.entity(entity, row));
        let written = written.collect::<Result<Vec<_>>>()?;
        let resources = if with_resources { self.resources()? } else { Keys::new() };

        // Only now is it known which entities are referred to, and so need a name.
        let (mut prefabs, mut others) = (Vec::new(), Vec::new());
        for ((entity, row), mut keys) in entities.into_iter().zip(written) {
            let name = self.naming.names.remove(&entity);
            keys.splice(..0, name.map(|name| (Node::text(key::NAME), Node::Text(name))));
            let is_prefab = self.world.store.has(row.chunk(), TypeIndex::PREFAB);
            if is_prefab { &mut prefabs } else { &mut others }.push(Node::Map(keys));
        }
        let sections = [
            (!resources.is_empty()).then_some((RESOURCES, Node::Map(resources))),
            (!prefabs.is_empty()).then_some((PREFABS, Node::List(prefabs))),
            (!others.is_empty()).then_some((ENTITIES, Node::List(others))),
        ];
        Ok(Node::Map(
            sections.into_iter().flatten().map(|(name, own)| (Node::text(name), own)).collect(),
        ))
    }

    fn entity(&mut self, entity: Entity, row: Location) -> Result<Keys> {
        let (store, mut keys, mut disabled) = (&self.world.store, Keys::new(), Keys::new());
        if let Some(members) = group_of(store, entity, row) {
            let names =
                members.into_iter().map(|own| self.naming.name(own).expect("it is written too"));
            keys.push((Node::text(key::GROUP), Node::List(names.collect())));
        }
        let mut sources = Keys::new();
        let mut types = Vec::from_iter(store.archetype_of_chunk(row.chunk()).types());
        types.retain(|index| ![TypeIndex::PREFAB, TypeIndex::LINKED_ENTITY_GROUP].contains(index));
        types.sort_by_key(|&index| &store.types()[index].name);
        for index in types {
            let name = &store.types()[index].name;
            if let Some(side) = store.types()[index].key.relation.filter(|side| side.is_reverse) {
                let order = self.order_of_sources(index, row);
                let relation = || self.catalogue.components.shortest(&(side.other)().name());
                sources.extend(order.map(|order| (relation(), order)));
                continue;
            }
            let node = self
                .component(index, row)
                .map_err(|cause| unwritable(&format!("{entity}.{name}"), cause))?;
            let name = self.catalogue.components.shortest(name);
            if store.table(index).mask(row.chunk()).is_some_and(|mask| !mask.bit(row.row())) {
                disabled.push((name.clone(), Node::Bool(false)));
            }
            keys.push((name, node));
        }
        keys.extend((!sources.is_empty()).then(|| (Node::text(key::SOURCES), Node::Map(sources))));
        keys.extend(
            (!disabled.is_empty()).then(|| (Node::text(key::ENABLED), Node::Map(disabled))),
        );
        Ok(keys)
    }

    /// `None` if they are in the order in which they are written, which a load gives them anyway.
    fn order_of_sources(&mut self, index: TypeIndex, row: Location) -> Option<Node> {
        let sources = sources_in(&self.world.store, index, row);
        let sources = Vec::from_iter(sources.filter(|own| self.naming.places.contains_key(own)));
        let is_sorted = sources.is_sorted_by_key(|own| self.naming.places[own]);
        let names =
            sources.into_iter().map(|own| self.naming.name(own).expect("it is written too"));
        (!is_sorted).then(|| Node::List(names.collect()))
    }

    fn component(&mut self, index: TypeIndex, row: Location) -> Result<Node, Problem> {
        self.catalogue.describe(self.world, index).map_err(|cause| cause.to_string())?;
        let (row, of) = (self.world.store.row(index, row), self.catalogue.described[&index].of);
        let descriptor = row.descriptor();
        let value = match descriptor.shape {
            Shape::Buffer { .. } => {
                let elements =
                    row.values().iter().map(|own| self.value(&Value::of(own, descriptor), of));
                return elements.collect::<Result<_, _>>().map(Node::List);
            }
            _ if !descriptor.key.is_managed => Value::of(row.values(), descriptor),
            _ => match self.world.codecs.of(descriptor.key) {
                Err(_) if descriptor.key.is_local => Value::UNIT,
                codec => codec
                    .and_then(|own| own.encode(row.managed()))
                    .map_err(|own| own.to_string())?,
            },
        };
        self.value(&value, of)
    }

    fn resources(&mut self) -> Result<Keys> {
        let (world, mut keys) = (self.world, Keys::new());
        for (name, &slot) in &world.resources.by_name {
            if let (Some(state), Some(value)) =
                (world.resources.slots[slot].state, world.resource_state(slot))
            {
                let of = self.catalogue.schema.add_form(state.form);
                let node =
                    self.value(&value.save(), of).map_err(|cause| unwritable(name, cause))?;
                keys.push((self.catalogue.resources.shortest(name), node));
            }
        }
        Ok(keys)
    }

    fn value(&mut self, value: &Value, of: TypeRef) -> Result<Node, Problem> {
        let Self { world, catalogue, naming, .. } = self;
        let id = &mut |id: &Value| match *id {
            Value::Entity(entity) => naming.name(entity),
            Value::Archetype(archetype) if let Ok(names) = world.type_names_of(archetype) => Ok(
                Node::List(names.iter().map(|name| catalogue.components.shortest(name)).collect()),
            ),
            _ => Ok(Node::text(NONE)),
        };
        let node = ValueWriter { schema: &catalogue.schema, id }.write(value, of)?;
        if node.is_deeper_than(MOST_DEPTH - LEVELS_ABOVE_VALUES) {
            Err(too_deep())
        } else {
            Ok(node)
        }
    }
}

fn unwritable(place: &str, problem: Problem) -> Error {
    Error::Scene { place: place.to_owned(), problem }
}
